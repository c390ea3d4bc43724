"""A repository's git history: a commit for the job, and one for each job that it comes from."""

import asyncio
from contextlib import suppress

from paperlathe.changes import ChangeOrder
from paperlathe.changing.history import Commit, commit_message, fast_import
from paperlathe.errors import Damaged, MachineFault, NotFound
from paperlathe.events import Outputs
from paperlathe.mining import Findings
from paperlathe.runtime.job import Job
from paperlathe.state import JobState
from paperlathe.user_repository import files_of, is_taken
from paperlathe_gateway.jobs import Caller


async def read_history(caller: Caller, job_id: str) -> bytes:
    """Empty if the job has handed over no repository. A deleted or damaged one ends the line.

    A fork has a copy of its parent's blobs, so all are read from the job itself.
    """
    job, own = await caller.find(job_id)
    line = [own]
    with suppress(NotFound, Damaged):
        while parent := line[0].parent:
            line.insert(0, (await caller.find(parent))[1])
    commits: list[Commit] = []
    started_from, blobs = set[str | None]([None]), dict[str, bytes]()
    for state in line:
        try:
            files = await _repository(job, state, blobs)
            if not files and state is own:
                return b""
            archive, subject = await _origin(job, state) if files else (None, "")
            packed = None if archive in started_from else await job.get(archive or "")
        except MachineFault:
            if state is own:
                raise
            continue  # Only this ancestor's commit is lost.
        if not files:
            continue
        assert state.created and state.updated
        if packed:
            started_from.add(archive)
            before = commits[-1].files if commits else {}
            given = {path: data for path, data in before.items() if not is_taken(path)}
            given |= await asyncio.to_thread(files_of, packed)
            message = "Keep the user's edits\n" if commits else "Take the repository as it was\n"
            commits += [Commit(message, state.created, given)] if given != before else []
        commits.append(Commit(commit_message(subject, state.id), state.updated, files))
    return await asyncio.to_thread(fast_import, commits)


async def _repository(job: Job, state: JobState, blobs: dict[str, bytes]) -> dict[str, bytes]:
    """`blobs` gathers the contents, most of which the jobs of a line share."""
    if not (state.finished and state.finished.outputs):
        return {}
    outputs = (await job.load(Outputs, state.finished.outputs)).files
    files = {
        path[len("repo/") :]: blob for path, blob in outputs.items() if path.startswith("repo/")
    }
    for blob in set(files.values()) - blobs.keys():
        blobs[blob] = await job.get(blob)
    return {path: blobs[blob] for path, blob in files.items()}


async def _origin(job: Job, state: JobState) -> tuple[str | None, str]:
    """The archive of the code that the job was given, if any, and what it did in words."""
    request, archive, subject = state.request, None, f"Implement “{state.title}”"
    if request.change:
        order = await job.load(ChangeOrder, request.change)
        archive, subject = order.archive, order.instruction
    elif request.adds_to_codebase:
        codebase = (await job.load(Findings, state.mined)).user_repository
        archive = codebase.archive if codebase else None
    return archive, "Run the experiments" if request.keep_code else subject
