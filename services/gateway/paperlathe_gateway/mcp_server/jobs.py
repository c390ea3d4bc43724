"""The tools that start, follow and steer a job, and fetch its results."""

import asyncio
import io
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from paperlathe import api
from paperlathe.changing.git import start_history
from paperlathe.errors import Conflict, InputError, NotFound, Unavailable
from paperlathe.events import Progressed, StepDone
from paperlathe.formats import Value
from paperlathe.net.transfer import check_folder, unpack
from paperlathe.rendering.wording import run_progress, verdict_tally
from paperlathe.report import Report
from paperlathe.reproduction.repository import pack_repository
from paperlathe.request import Effort, License
from paperlathe.state import STOPPED_EARLY
from paperlathe_gateway import jobs, results, review
from paperlathe_gateway.forks import fork_job
from paperlathe_gateway.history import read_history
from paperlathe_gateway.mcp_server.access import (
    ACCESS,
    caller,
    opened,
    opened_data,
    opened_repository,
)
from paperlathe_gateway.mcp_server.papers import PAGE_CHARS, WAIT_SECONDS
from paperlathe_gateway.reproductions import reproduce_job, reproduce_repository
from paperlathe_gateway.submission import submit
from paperlathe_gateway.supplied_data import Upload

LATEST_EVENTS = 10
Offset = Annotated[int, Field(ge=0)]


class Progress(Value):
    job: api.JobView
    latest: list[str]
    """What its steps have said last."""
    runs: dict[str, str] = {}
    """By step, how far each run that is under way has come."""
    results: str = ""
    """Once it has ended, the tally of its verdicts on the paper's claims."""


async def start_job(
    kind: Literal["paper", "spec", "research"] = "paper",
    sources: Annotated[list[str], Field(max_length=20)] | None = None,
    content_base64: str = "",
    filename: str = "",
    text: str = "",
    question: str = "",
    demo: bool = False,
    instructions: str = "",
    review: bool = False,
    offline: bool = False,
    effort: Effort = "normal",
    model: str | None = None,
    max_calls: int | None = None,
    max_cost: float | None = None,
    license: License | None = None,
    allow_unchecked: bool = False,
    data: dict[str, str] | None = None,
    compute: float | None = None,
    gpu: bool = False,
    claims: list[str] | None = None,
    into: str = "",
) -> api.JobView:
    """Turn a paper or a spec into a tested repository, or answer a research `question`.

    This calls a model, which costs money; `max_cost` caps it, in US dollars. The input is
    `sources` (URLs, DOIs, arXiv ids or, if local, paths), `content_base64` with `filename`,
    or `text`. `demo` runs a bundled paper on recorded replies, for nothing. With `review` the job
    waits for `decide_plan`. It returns at once: go on with `follow_job`. `data` names the data
    sets and models for the paper's experiments: each is `@registered` or, if local, a path.
    `compute` is their run time in seconds, and `claims` limits them to those ids. With `into`, a
    repository's URL or, if local, its folder, the paper's method is added to that codebase
    instead: the result is the file `change.patch`, and the folder is not altered.
    """
    asked = api.Submission(
        kind=kind,
        text=text,
        question=question,
        demo=demo,
        instructions=instructions,
        review=review,
        offline=offline,
        effort=effort,
        license=license,
        allow_unchecked=allow_unchecked,
        model=model,
        max_calls=max_calls,
        max_cost=max_cost,
        compute=compute,
        gpu=gpu,
        claims=claims or [],
    )
    url, codebase = await asyncio.to_thread(opened_repository, into)
    with (
        opened(sources or [], content_base64, filename) as attached,
        opened_data(data) as (registered, uploads),
    ):
        asked = asked.model_copy(update={"data": registered, "repository": url})
        view = await submit(caller(), asked, attached, data_files=uploads, repository=codebase)
        return _working_on(view)


async def follow_job(
    job: str, wait_seconds: Annotated[float, Field(ge=0, le=600)] = WAIT_SECONDS
) -> Progress:
    """Wait until the job ends or awaits review, or for `wait_seconds`, and say where it stands."""
    found, state = await caller().find(job)
    with suppress(TimeoutError):
        async with asyncio.timeout(wait_seconds):
            while state.exists and state.status == "running":
                await found.wait(state.seq, wait_seconds)
                state = await found.state()
    said = []
    for record in await found.backends.log.read(job):
        match record.event:
            case Progressed(step=step, message=message):
                said.append(f"{step}: {message}")
            case StepDone() as done:
                said.append(f"{done.step.id}: {done.status}. {done.summary}".strip())
    under_way = [each for each in state.run_progress.values() if each.step not in state.done]
    runs = {each.step: run_progress(each) for each in under_way if not state.finished}
    view, tally = await jobs.read_job(caller(), job), ""
    if view.has_experiments and view.status in ("complete", "partial"):
        with suppress(Unavailable):
            report = Report.model_validate_json(await results.read_report(caller(), job))
            tally = verdict_tally(report.claims)
    return Progress(job=view, latest=said[-LATEST_EVENTS:], runs=runs, results=tally)


async def list_jobs(cursor: str | None = None) -> api.JobPage:
    """Your jobs and the papers that you have read, newest first."""
    return await jobs.list_jobs(caller(), cursor or None, 20)


async def read_plan(job: str) -> dict[str, Any]:
    """The job's requirements, modules or research tasks, assumptions and estimated cost."""
    return (await review.read_plan(caller(), job)).model_dump(mode="json")


async def decide_plan(
    job: str,
    decision: api.Verdict,
    feedback: str = "",
    plan: dict[str, Any] | None = None,
    round: int | None = None,
) -> api.JobView:
    """Decide on the plan that awaits review.

    `approve` runs it, `revise` asks for the changes in `feedback`, and `replace` runs `plan`, an
    edited copy of that from `read_plan`. `round` is the round that you read.
    """
    asked = {"decision": decision, "feedback": feedback, "plan": plan, "round": round}
    return _working_on(await review.decide(caller(), job, api.Decision.model_validate(asked)))


async def cancel_job(job: str) -> api.JobView:
    """Stop a job. What it has written stays readable."""
    return await jobs.cancel_job(caller(), job)


async def resume_job(
    job: str, max_calls: int | None = None, max_cost: float | None = None
) -> api.JobView:
    """Carry on with a job, repeating no finished model call.

    One that failed, was cancelled or is partial goes on as a new job, with a budget of its own.
    Resuming it again gives that same job.
    One that was running when a local server stopped goes on as itself.
    """
    view = await jobs.read_job(caller(), job)
    if view.status in STOPPED_EARLY:
        asked = api.Fork(max_calls=max_calls, max_cost=max_cost, resume=True)
        view = await fork_job(caller(), job, asked)
    elif (max_calls, max_cost) != (None, None):
        raise Conflict(f"Job {job} is {view.status}. Only one that stopped early takes a budget.")
    return _working_on(view)


async def reproduce(
    job: str = "",
    folder: str = "",
    compute: float | None = None,
    data: dict[str, str] | None = None,
    claims: list[str] | None = None,
    gpu: bool | None = None,
    offline: bool | None = None,
    model: str | None = None,
    max_calls: int | None = None,
    max_cost: float | None = None,
) -> api.JobView:
    """Run a paper's experiments with more data or time, without paying for the code again.

    Give a `job` that has ended or, if local, the `folder` of a generated repository, which is
    checked again and not altered. The other arguments are those of `start_job`. A model is called
    only to diagnose a crash or a miss. It returns a new job at once: go on with `follow_job`.
    """
    if bool(job) == bool(folder) or (folder and not ACCESS.get().local):
        raise InputError("Give either `job` or, to a local server, `folder`.")
    archive, own_data = b"", dict[str, Path]()
    if folder:
        archive, own_data = await asyncio.to_thread(pack_repository, Path(folder).expanduser())
    given = {name: str(path) for name, path in own_data.items()} | (data or {})
    with opened_data(given) as (registered, uploads):
        asked = api.Reproduction(
            compute=compute,
            data=registered,
            claims=claims or [],
            gpu=gpu,
            offline=offline,
            model=model,
            max_calls=max_calls,
            max_cost=max_cost,
        )
        if job:
            return _working_on(await reproduce_job(caller(), job, asked, uploads))
        repository = Upload(folder, io.BytesIO(archive))
        return _working_on(await reproduce_repository(caller(), asked, repository, uploads))


async def cancel_run(job: str, step: str) -> api.JobView:
    """Stop one of the runs that `follow_job` lists. The job goes on without it."""
    return await jobs.cancel_run(caller(), job, step)


async def read_report(job: str, format: Literal["md", "json"] = "md", offset: Offset = 0) -> str:
    """The report of a job that has ended: each requirement's status, code and tests, or the answer.

    A job that stopped early has only JSON, whichever format is asked for.
    """
    try:
        report = await results.read_report(caller(), job, format)
    except NotFound:
        report = await results.read_report(caller(), job, "json")
    return _part(report.decode(), offset)


async def list_files(job: str) -> api.FileList:
    """The job's outputs or, before it has ended, what it has written so far."""
    return api.FileList(files=await results.list_files(caller(), job))


async def read_file(job: str, path: str, offset: Offset = 0) -> str:
    """One of the job's text files."""
    try:
        return _part((await results.read_file(caller(), job, path)).decode(), offset)
    except UnicodeDecodeError:
        raise InputError(f"{path} is not text. Download the job's files to get it.") from None


async def download_job(job: str, folder: str) -> api.FileList:
    """Write the job's repository and report into a folder that is new or empty."""
    target = Path(folder).expanduser().absolute()
    check_folder(target)
    archive = io.BytesIO(await results.read_archive(caller(), job))
    files = await asyncio.to_thread(unpack, archive, target)
    await asyncio.to_thread(start_history, target / "repo", await read_history(caller(), job))
    return api.FileList(files=list(map(str, files)))


def _working_on(view: api.JobView) -> api.JobView:
    ACCESS.get().work_on(view.id)
    return view


def _part(text: str, offset: int) -> str:
    end = offset + PAGE_CHARS
    more = f"\n[Cut short. Call again with `offset` {end}.]" if end < len(text) else ""
    return text[offset:end] + more
