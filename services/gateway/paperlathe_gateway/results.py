"""What a job has to hand over, whether or not it got as far as packaging."""

import asyncio
import io
import stat
import zipfile
from collections.abc import Mapping

from paperlathe.api import DocumentView
from paperlathe.document import Document, Segments
from paperlathe.errors import Conflict, NotFound
from paperlathe.events import Finished, Outputs
from paperlathe.model.recording import recording_files
from paperlathe.plan import CodePlan
from paperlathe.report import Problem, Report, TracedRequirement
from paperlathe.runtime.job import Job
from paperlathe.state import JobState
from paperlathe_gateway.jobs import Caller

REPORT = "report.json"
UNCHECKED = "The job stopped before its code was located or checked."


async def list_files(caller: Caller, job_id: str) -> list[str]:
    return sorted(await _contents(*await caller.find(job_id)))


async def read_file(caller: Caller, job_id: str, path: str) -> bytes:
    job, state = await caller.find(job_id)
    contents = await _contents(job, state)
    content = contents.get(path, contents.get(f"repo/{path}"))
    if content is None:
        raise NotFound(f"Job {job_id} has no file {path[:200]}. Its `files` route lists them.")
    return await _bytes_of(job, content)


async def read_report(caller: Caller, job_id: str, format: str = "json") -> bytes:
    job, state = await caller.find(job_id)
    if not state.finished:
        raise Conflict(f"Job {job_id} is {state.status}. It has a report once it has ended.")
    contents = await _contents(job, state)
    content = contents.get(f"report.{format}")
    if format == "md" and state.finished.outputs:
        # A code job's Markdown report is part of its repository.
        content = content or contents.get("repo/REPORT.md")
    if content is None:
        raise NotFound(f"Job {job_id} wrote no report.{format}. Ask for the JSON report.")
    return await _bytes_of(job, content)


async def read_archive(caller: Caller, job_id: str) -> bytes:
    job, state = await caller.find(job_id)
    contents = await _contents(job, state)
    files = {path: await _bytes_of(job, content) for path, content in contents.items()}
    return await asyncio.to_thread(_zipped, files)


async def read_recording(caller: Caller, job_id: str) -> bytes:
    job, _ = await caller.find(job_id)
    return await asyncio.to_thread(_zipped, await recording_files(job))


async def read_document(caller: Caller, job_id: str) -> DocumentView:
    job, state = await caller.find(job_id)
    document = await job.load(Document, state.document)
    return DocumentView.of(document, await job.load(Segments, state.segments))


async def read_crop(caller: Caller, job_id: str, block_id: str) -> bytes:
    job, state = await caller.find(job_id)
    block = (await job.load(Document, state.document)).by_id.get(block_id)
    if not (block and block.crop):
        raise NotFound(f"Block {block_id[:40]} has no crop. The document shows which blocks do.")
    return await job.get(block.crop)


async def _contents(job: Job, state: JobState) -> dict[str, str | bytes]:
    """By path: a blob's digest, or bytes that are made on the spot."""
    finished = state.finished
    contents: dict[str, str | bytes] = {f"repo/{path}": blob for path, blob in state.files.items()}
    if finished and finished.outputs:
        contents = dict((await job.load(Outputs, finished.outputs)).files)
    if finished and REPORT not in contents:
        report = await _unpackaged_report(job, state, finished)
        contents[REPORT] = report.model_dump_json(indent=2).encode()
    return contents


async def _bytes_of(job: Job, content: str | bytes) -> bytes:
    return await job.get(content) if isinstance(content, str) else content


async def _unpackaged_report(job: Job, state: JobState, finished: Finished) -> Report:
    plan = await job.load_plan(state.plan) if state.plan else None
    code = plan if isinstance(plan, CodePlan) else None
    problems = [
        Problem(message=f"{step} {done.status}. {done.summary}".strip())
        for step, done in state.done.items()
        if done.status != "ok"
    ]
    problems += [
        Problem(message="It was not written.", path=path)
        for module in (code.modules if code else [])
        for path in module.files
        if path not in state.files
    ]
    return Report(
        title=state.request.question or state.title,
        outcome=finished.outcome,
        error=finished.error,
        usage=state.usage,
        assumptions=plan.assumptions if plan else [],
        open_questions=plan.open_questions if plan else [],
        requirements=[
            TracedRequirement(**dict(requirement), status="missing", reason=UNCHECKED)
            for requirement in (code.requirements if code else [])
        ],
        set_aside=code.set_aside if code else [],
        problems=problems,
        warnings=state.warnings,
        models=sorted({call.model for call in state.calls.values()}),
        replayed=any(call.model.startswith("replay:") for call in state.calls.values()),
    )


def _zipped(files: Mapping[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path in sorted(files):
            member = zipfile.ZipInfo(path)
            member.external_attr = (stat.S_IFREG | (0o755 if path.endswith(".sh") else 0o644)) << 16
            archive.writestr(member, files[path], zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
