"""The REST routes: HTTP on the outside, one operation on the inside."""

from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Header, Query, Request, Response
from fastapi.responses import StreamingResponse
from starlette.exceptions import HTTPException

from paperlathe import api
from paperlathe.events import Record
from paperlathe.report import Report
from paperlathe_gateway import jobs, rendering, results, review
from paperlathe_gateway.allowance import check_choice, model_fault, offer_of
from paperlathe_gateway.bodies import (
    FORM,
    MAX_FILES,
    data_uploads,
    media_type,
    optional_repository,
    read_form,
    read_json,
    request_with_data,
    request_with_repository,
)
from paperlathe_gateway.changes import change_job, change_repository
from paperlathe_gateway.forks import fork_job
from paperlathe_gateway.history import read_history
from paperlathe_gateway.openapi import (
    binary,
    change_body,
    fork_body,
    json_body,
    problems,
    repository_body,
    reproduction_body,
    schema,
    submission_body,
)
from paperlathe_gateway.reproductions import reproduce_job, reproduce_repository
from paperlathe_gateway.spending import pricing_of
from paperlathe_gateway.stream import is_last, stream_events
from paperlathe_gateway.submission import submit

INERT = {
    "Content-Security-Policy": (
        "sandbox allow-popups allow-popups-to-escape-sandbox; default-src 'none'; "
        "style-src 'unsafe-inline'; img-src data:"
    ),
    "X-Content-Type-Options": "nosniff",
}
"""For anything that a model or a paper wrote: no script, no request, and an origin of its own."""
REPORT_TYPES = {"json": "application/json", "html": "text/html", "md": "text/markdown"}
PICTURES = {b"\x89PNG\r\n": "image/png", b"\xff\xd8\xff": "image/jpeg"}
OCTETS = "application/octet-stream"
LAST_SEQ = 2**53


async def _caller(request: Request) -> jobs.Caller:
    return jobs.Caller(request.app.state.backends, request.state.owner)


Caller = Annotated[jobs.Caller, Depends(_caller)]
router = APIRouter(prefix="/v1", responses=problems(401, 403, 429))
job_router = APIRouter(prefix="/v1/jobs/{id}", responses=problems(401, 403, 404, 422, 429, 503))


@router.get("/models")
async def read_models(caller: Caller) -> api.Offer:
    """The models and the budget that a request may choose within."""
    offer = offer_of(caller.backends.settings)
    return offer.model_copy(update={"model_fault": model_fault(caller.backends)})


@router.get("/models/pricing", responses=problems(422))
async def read_pricing(caller: Caller, model: str | None = None) -> api.Pricing:
    """Whether a budget in dollars can hold for one of those models, or for the default."""
    check_choice(api.Fork(model=model), caller.backends.settings)
    return await pricing_of(caller.backends.settings, model)


@router.post(
    "/jobs",
    status_code=202,
    responses=problems(400, 409, 413, 415, 422, 503),
    openapi_extra=submission_body(),
)
async def submit_job(
    caller: Caller,
    request: Request,
    response: Response,
    key: Annotated[str | None, Header(alias="Idempotency-Key", max_length=255)] = None,
) -> api.JobView:
    """Start a job. The same key and body give the same job."""
    sent = media_type(request.headers)
    if sent == "application/json":
        view = await submit(caller, await read_json(request, api.Submission), (), (), key)
    elif sent == FORM:
        async with request.form(max_files=MAX_FILES) as form:
            data = data_uploads(form, request.app.state.open_files)
            view = await submit(caller, *read_form(form), key, data, optional_repository(form))
    else:
        raise HTTPException(415, "Send application/json or multipart/form-data.")
    return _located(view, response)


@router.post(
    "/reproductions",
    status_code=202,
    responses=problems(400, 413, 415, 422, 503),
    openapi_extra=repository_body(api.Reproduction),
)
async def submit_repository(caller: Caller, request: Request, response: Response) -> api.JobView:
    """Start a job that checks a generated repository again and runs its experiments."""
    async with request_with_repository(request, api.Reproduction) as sent:
        return _located(await reproduce_repository(caller, *sent), response)


@router.post(
    "/changes",
    status_code=202,
    responses=problems(400, 413, 415, 422, 503),
    openapi_extra=repository_body(api.ChangeRequest),
)
async def submit_change(caller: Caller, request: Request, response: Response) -> api.JobView:
    """Start a job that changes a generated repository, and keeps the edits made to it since."""
    async with request_with_repository(request, api.ChangeRequest) as sent:
        return _located(await change_repository(caller, *sent), response)


@router.get("/jobs", responses=problems(422, 503))
async def list_jobs(
    caller: Caller,
    cursor: Annotated[str | None, Query(max_length=200)] = None,
    limit: Annotated[int, Query(ge=1, le=100)] = 50,
) -> api.JobPage:
    """The owner's jobs, newest first."""
    return await jobs.list_jobs(caller, cursor or None, limit)


@job_router.get("")
async def read_job(caller: Caller, id: str) -> api.JobView:
    return await jobs.read_job(caller, id)


@job_router.delete("", status_code=204)
async def delete_job(caller: Caller, id: str) -> None:
    """Stop the job and erase it. Its forks are not touched."""
    await jobs.delete_job(caller, id)


@job_router.get(
    "/events",
    response_class=StreamingResponse,
    responses={
        200: {"content": {"text/event-stream": {"x-data": schema(Record)}}},
        204: {"description": "The job has ended, and the reader has seen all of it."},
    },
)
async def read_events(
    caller: Caller,
    request: Request,
    id: str,
    after: Annotated[int, Header(alias="Last-Event-ID", ge=0, le=LAST_SEQ)] = 0,
    follow: bool = True,
    all_types: bool = False,
) -> Response:
    """Server-sent events, each a Record, up to `finished`; without `follow`, up to the present.

    Those of transcription, runs and compute are sent only with `all_types`.
    """
    job, state = await caller.find(id)
    # The reader may be ahead of this log, by a mistake or because a replica is a moment behind.
    start = min(after, state.seq)
    records = await caller.backends.log.read(id, start)
    if state.finished and not any(is_last(record) and record.seq > after for record in records):
        return Response(status_code=204)
    closing = request.app.state.closing if follow else None
    return StreamingResponse(
        stream_events(job, records, start, after, closing, all_types),
        headers={"Cache-Control": "no-store", "X-Accel-Buffering": "no"},
        media_type="text/event-stream",
    )


@job_router.get("/plan")
async def read_plan(caller: Caller, id: str) -> api.PlanView:
    return await review.read_plan(caller, id)


@job_router.post(
    "/plan",
    responses=problems(409, 413),
    openapi_extra=json_body(api.Decision, {"decision": "approve"}),
)
async def decide_plan(caller: Caller, request: Request, id: str) -> api.JobView:
    """Approve, revise or replace the plan that awaits review. One decision wins each round."""
    await caller.find(id)
    return await review.decide(caller, id, await read_json(request, api.Decision))


@job_router.post("/cancel", responses=problems(409))
async def cancel_job(caller: Caller, id: str) -> api.JobView:
    return await jobs.cancel_job(caller, id)


@job_router.post(
    "/fork",
    status_code=202,
    responses=problems(400, 409, 413),
    openapi_extra=fork_body(),
)
async def fork(caller: Caller, request: Request, response: Response, id: str) -> api.JobView:
    """Start a new job from one that has ended or awaits review."""
    await caller.find(id)
    async with request_with_data(request, api.Fork) as sent:
        return _located(await fork_job(caller, id, *sent), response)


@job_router.post(
    "/reproduce",
    status_code=202,
    responses=problems(400, 409, 413),
    openapi_extra=reproduction_body(),
)
async def reproduce(caller: Caller, request: Request, response: Response, id: str) -> api.JobView:
    """Start a fork that keeps the job's code and finished runs, and runs what is left."""
    await caller.find(id)
    async with request_with_data(request, api.Reproduction) as sent:
        return _located(await reproduce_job(caller, id, *sent), response)


@job_router.post(
    "/change",
    status_code=202,
    responses=problems(400, 409, 413),
    openapi_extra=change_body(),
)
async def change(caller: Caller, request: Request, response: Response, id: str) -> api.JobView:
    """Start a job that changes this one's repository as an instruction says."""
    await caller.find(id)
    async with request_with_data(request, api.ChangeRequest) as sent:
        return _located(await change_job(caller, id, *sent), response)


@job_router.post("/runs/{step}/cancel", responses=problems(409))
async def cancel_run(caller: Caller, id: str, step: str) -> api.JobView:
    """Stop one run or pilot. Its checkpoint is kept, and the job goes on without it."""
    return await jobs.cancel_run(caller, id, step)


@job_router.get(
    "/report",
    response_class=Response,
    responses=problems(409)
    | {
        200: {
            "content": {
                "application/json": {"schema": schema(Report)},
                "text/html": {},
                "text/markdown": {},
            }
        }
    },
)
async def read_report(
    caller: Caller, id: str, format: Literal["json", "html", "md"] = "json"
) -> Response:
    """The report of a job that has ended. One that stopped early has only the JSON."""
    return Response(await results.read_report(caller, id, format), 200, INERT, REPORT_TYPES[format])


@job_router.get("/files")
async def list_files(caller: Caller, id: str) -> api.FileList:
    """The job's outputs or, before packaging, what it has written so far."""
    return api.FileList(files=await results.list_files(caller, id))


@job_router.get(
    "/files/{path:path}",
    response_class=Response,
    responses=binary("text/plain", *PICTURES.values(), OCTETS),
)
async def read_file(caller: Caller, id: str, path: str) -> Response:
    """One file; `repo/` may be left off its path. HTML and SVG come as plain text."""
    content = await results.read_file(caller, id, path)
    return Response(content, 200, INERT, _media_type(content))


@job_router.get("/archive", response_class=Response, responses=binary("application/zip"))
async def read_archive(caller: Caller, id: str) -> Response:
    """All of the files, as a zip."""
    return _zip(await results.read_archive(caller, id), f"paperlathe-{id}")


@job_router.get("/recording", response_class=Response, responses=binary("application/zip"))
async def read_recording(caller: Caller, id: str) -> Response:
    """The model's replies, as a zip that unpacks to a folder for `replay:`."""
    return _zip(await results.read_recording(caller, id), f"paperlathe-{id}-recording")


@job_router.get("/history", response_class=Response, responses=binary(OCTETS))
async def read_git_history(caller: Caller, id: str) -> Response:
    """The repository with a commit for each job so far, as input for `git fast-import`."""
    return Response(await read_history(caller, id), 200, INERT, OCTETS)


@job_router.get("/document")
async def read_document(caller: Caller, id: str) -> api.DocumentView:
    """The sources as they were read."""
    return await results.read_document(caller, id)


@job_router.get("/crops/{block}", response_class=Response, responses=binary("image/png"))
async def read_crop(caller: Caller, id: str, block: str) -> Response:
    """A block of the document as it is printed."""
    return Response(await results.read_crop(caller, id, block), 200, INERT, "image/png")


@job_router.get("/html/document")
async def render_document(caller: Caller, id: str) -> api.DocumentHtml:
    """Each block of the document as safe HTML, with its maths in MathML."""
    return await rendering.render_document(caller, id)


@job_router.get("/html/prose")
async def render_prose(caller: Caller, id: str) -> api.ProseHtml:
    """The same for the sentences of the plan and the report."""
    return await rendering.render_prose(caller, id)


@job_router.get("/html/requirements/{requirement}")
async def render_requirement(caller: Caller, id: str, requirement: str) -> api.RequirementHtml:
    """A requirement's checks, code, tests and deliberate faults as safe HTML."""
    return await rendering.render_requirement(caller, id, requirement)


@job_router.get("/html/results", responses=problems(409))
async def render_results(caller: Caller, id: str) -> api.ResultsHtml:
    """The paper's numbers beside the job's, with the runs behind them, as safe HTML."""
    return await rendering.render_results(caller, id)


@job_router.get("/html/findings", responses=problems(409))
async def render_findings(caller: Caller, id: str) -> api.FindingsHtml:
    """Where the checked code differs from the paper, beside the paper's crops, as safe HTML."""
    return await rendering.render_findings(caller, id)


@job_router.get("/html/change", responses=problems(409))
async def render_change(caller: Caller, id: str) -> api.ChangeHtml:
    """The difference that the job made to the plan and the code, as safe HTML."""
    return await rendering.render_change(caller, id)


@job_router.get("/html/files/{path:path}")
async def render_file(caller: Caller, id: str, path: str) -> api.FileHtml:
    """A text file's lines as safe, highlighted HTML."""
    return await rendering.render_file(caller, id, path)


def _located(view: api.JobView, response: Response) -> api.JobView:
    response.headers["Location"] = f"/v1/jobs/{view.id}"
    return view


def _zip(content: bytes, name: str) -> Response:
    headers = INERT | {"Content-Disposition": f'attachment; filename="{name}.zip"'}
    return Response(content, 200, headers, "application/zip")


def _media_type(content: bytes) -> str:
    try:
        content.decode()
    except UnicodeDecodeError:
        return next((kind for start, kind in PICTURES.items() if content.startswith(start)), OCTETS)
    return "text/plain"
