"""A synchronous client for the gateway."""

import io
import json
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, Literal, Self, TypeVar
from urllib.parse import quote

import httpx
from httpx_sse import EventSource
from pydantic import BaseModel, ValidationError

from paperlathe import api
from paperlathe.changes import PATCH
from paperlathe.changing.git import commit_change, start_history
from paperlathe.errors import InputError, LimitExceeded, NotFound, PaperlatheError, Unavailable
from paperlathe.events import EVENT_TYPES, Deleted, Finished, PlanProposed, Record
from paperlathe.names import checked_job
from paperlathe.net.data_upload import Data, FormPart, data_parts
from paperlathe.net.transfer import (
    check_folder,
    is_loopback,
    open_source,
    over_upload_limit,
    source_of,
    unpack,
)
from paperlathe.plan import CodePlan, ResearchPlan
from paperlathe.report import Report
from paperlathe.reproduction.repository import pack_repository, root_of
from paperlathe.request import JobKind, JobOptions
from paperlathe.user_repository import pack_path

WORTH_ASKING_BYTES = 2**20
"""A smaller upload is sent sooner than the server could be asked for its limit."""
M = TypeVar("M", bound=BaseModel)
Attachment = str | Path | tuple[str, bytes | Path]
"""A file's path, a URL, DOI or arXiv id, or a name with the content to send under it."""


class Client:
    """Each method is one route, and raises the exceptions of `paperlathe.errors`."""

    def __init__(
        self,
        url: str = "http://127.0.0.1:8000",
        token: str | None = None,
        *,
        timeout: float = 120.0,
        patience: float = 120.0,
    ) -> None:
        """`token` defaults to `PAPERLATHE_TOKEN`. `events` reconnects for `patience` seconds."""
        token = (token or os.environ.get("PAPERLATHE_TOKEN", "")).strip()
        if not (token.isascii() and token.isprintable()):
            raise InputError("The token has characters that no token has. Copy it again.")
        base = _base_url(url)
        self.url = str(base).rstrip("/")
        self._patience = patience
        self._http = httpx.Client(
            base_url=base,
            headers={"Authorization": f"Bearer {token}"} if token else {},
            timeout=httpx.Timeout(timeout, connect=10),
            trust_env=not is_loopback(base.host),
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the connections. Leaving a `with` block does so too."""
        self._http.close()

    def submit(
        self,
        *sources: Attachment,
        kind: JobKind = "paper",
        text: str = "",
        question: str = "",
        options: JobOptions | None = None,
        reference_archives: Sequence[Attachment] = (),
        idempotency_key: str | None = None,
        data: Data | None = None,
        repository: str | Path | None = None,
    ) -> api.JobView:
        """Start a job and return at once; `wait` gives its outcome.

        A source is a path, a URL, a DOI, an arXiv id or `(name, bytes)`. `text` is a source typed
        in place, `question` is for a research job, and `reference_archives` are tar or zip files
        of code to learn from. A repeated `idempotency_key` returns the first job and starts none.
        `data` gives data sets and models by name: a file, a folder or `@registered`.
        `repository` is the user's own code: a folder, an archive or a forge's URL. A paper's
        method is then added to it, as the patch `change.patch`.
        """
        fields: dict[str, Any] = {"kind": kind, "text": text, "question": question}
        fields |= (options or JobOptions()).model_dump(exclude_defaults=True, exclude_none=True)
        parts: list[FormPart] = [
            (name, (None, str(item).encode(errors="replace")))
            for name, value in fields.items()
            for item in (value if isinstance(value, list) else [value])
        ]
        with ExitStack() as files:
            parts += [_part("file", source, files) for source in sources]
            parts += [_part("reference", archive, files) for archive in reference_archives]
            self._refuse_oversized(parts)
            parts += [self._repository_part(repository)] if repository else []
            headers = {"Idempotency-Key": quote(idempotency_key)} if idempotency_key else {}
            return self._upload("/v1/jobs", parts, data or {}, headers)

    def check_repository(
        self, *sources: Attachment, repository: str | Path, options: JobOptions | None = None
    ) -> api.JobView:
        """Start a job that finds where a folder, an archive or a URL differs from a paper.

        The report's `findings` have the result. The repository is never altered.
        """
        return self.submit(*sources, kind="check", repository=repository, options=options)

    def demo(self, options: JobOptions | None = None) -> api.JobView:
        """Start the bundled example, which replays recorded replies and needs no model."""
        body = (options or JobOptions()).model_dump() | {"demo": True}
        return self._ask(api.JobView, "POST", "/v1/jobs", json=body)

    def job(self, job: str) -> api.JobView:
        """The job's present status, stage, usage and warnings."""
        return self._ask(api.JobView, "GET", _route(job))

    def jobs(self, page_size: int = 50) -> Iterator[api.JobView]:
        """Newest first. Pages are fetched as they are needed."""
        query: dict[str, str | int] = {"limit": page_size}
        while True:
            page = self._ask(api.JobPage, "GET", "/v1/jobs", params=query)
            yield from page.jobs
            if page.next is None:
                return
            query["cursor"] = page.next

    def events(self, job: str, after: int = 0, *, follow: bool = True) -> Iterator[Record]:
        """Each event once and in order, to the job's end or, without `follow`, to the present."""
        deadline = time.monotonic() + (self._patience if follow else 0)
        while True:
            pause = 0.25
            try:
                headers = {"Last-Event-ID": str(after)}
                query = {"follow": follow, "all_types": True}
                with self._open("GET", _route(job, "events"), headers=headers, params=query) as got:
                    if got.status_code == httpx.codes.NO_CONTENT:
                        return
                    deadline = float("inf") if follow else deadline
                    for message in EventSource(got).iter_sse():
                        if not message.data or message.event not in EVENT_TYPES:
                            continue  # A keep-alive, or an event of a later release.
                        record = self._parse(Record, message.data)
                        after = record.seq
                        yield record
                        if isinstance(record.event, Finished | Deleted):
                            return
                if not follow:
                    return
            except Unavailable as error:
                if time.monotonic() >= deadline:
                    raise
                pause = error.retry_after if isinstance(error, api.Throttled) else pause
            deadline = min(deadline, time.monotonic() + self._patience)
            time.sleep(pause)

    def wait(self, job: str) -> api.JobView:
        """The job, once it has an outcome or awaits review."""
        view = self.job(job)
        if view.status != "running":
            return view
        for record in self.events(job, view.seq):
            if isinstance(record.event, PlanProposed) and record.event.needs_review:
                break
        return self.job(job)

    def plan(self, job: str) -> api.PlanView:
        """The latest plan, with its review round and estimated cost."""
        return self._ask(api.PlanView, "GET", _route(job, "plan"))

    def approve(self, job: str, *, round: int | None = None) -> api.JobView:
        """Let the plan that awaits review run. With `round`, a later plan raises `Conflict`."""
        return self._post(job, "plan", api.Decision, decision="approve", round=round)

    def revise(self, job: str, feedback: str, *, round: int | None = None) -> api.JobView:
        """Have the plan that awaits review changed as `feedback` says, and proposed again."""
        fields = {"decision": "revise", "feedback": feedback, "round": round}
        return self._post(job, "plan", api.Decision, **fields)

    def replace_plan(
        self, job: str, plan: CodePlan | ResearchPlan, *, round: int | None = None
    ) -> api.JobView:
        """Run this plan in place of the one that awaits review."""
        return self._post(job, "plan", api.Decision, decision="replace", plan=plan, round=round)

    def cancel(self, job: str) -> api.JobView:
        """Stop the job. Its finished work is kept, and `fork` can carry on from it."""
        return self._ask(api.JobView, "POST", _route(job, "cancel"))

    def cancel_run(self, job: str, step: str) -> api.JobView:
        """Stop one run or pilot, named by its step's id. The job goes on without it."""
        return self._ask(api.JobView, "POST", _route(job, "runs", step, "cancel"))

    def reproduce(
        self,
        source: str | Path,
        *,
        compute: float | None = None,
        data: Data | None = None,
        claims: Sequence[str] = (),
        gpu: bool | None = None,
        offline: bool | None = None,
        model: str | None = None,
        max_calls: int | None = None,
        max_cost: float | None = None,
    ) -> api.JobView:
        """Start a job that runs the experiments of code that is already written.

        `source` is a job's id or, as a `Path`, a generated repository or the folder that holds it.
        `compute` is in seconds. A model is called only to diagnose a crash or a miss.
        """
        fields: dict[str, Any] = {
            "compute": compute,
            "claims": claims,
            "gpu": gpu,
            "offline": offline,
        }
        fields |= {"model": model, "max_calls": max_calls, "max_cost": max_cost}
        if isinstance(source, str):
            return self._post(source, "reproduce", api.Reproduction, data, **fields)
        archive, own_data = pack_repository(source)
        parts: list[FormPart] = [
            ("request", (None, json.dumps(_body(api.Reproduction, fields)).encode())),
            ("repository", ("repository.zip", archive)),
        ]
        return self._upload("/v1/reproductions", parts, {**own_data, **(data or {})}, {})

    def change(
        self,
        source: str | Path,
        instruction: str,
        *,
        review: bool | None = None,
        compute: float | None = None,
        data: Data | None = None,
        claims: Sequence[str] = (),
        gpu: bool | None = None,
        offline: bool | None = None,
        model: str | None = None,
        max_calls: int | None = None,
        max_cost: float | None = None,
    ) -> api.JobView:
        """Start a job that changes a generated repository as the instruction says.

        `source` is as in `reproduce`. A folder is not altered, and the edits in it are kept. The
        report's `change` has the difference. `compute` seconds measure the results again.
        """
        fields: dict[str, Any] = {"instruction": instruction, "review": review, "claims": claims}
        fields |= {"compute": compute, "gpu": gpu, "offline": offline}
        fields |= {"model": model, "max_calls": max_calls, "max_cost": max_cost}
        fields = {name: value for name, value in fields.items() if value is not None}
        if isinstance(source, str):
            return self._post(source, "change", api.ChangeRequest, data, **fields)
        request: FormPart = (
            "request",
            (None, json.dumps(_body(api.ChangeRequest, fields)).encode()),
        )
        parts = [request, self._repository_part(root_of(source))]
        return self._upload("/v1/changes", parts, data or {}, {})

    def apply(self, job: str, folder: str | Path, *, branch: str | None = None) -> str:
        """Commit a job's change in the git repository that it started from, and return the id.

        With `branch`, the commit is that new branch and no file changes. A folder with uncommitted
        work is refused.
        """
        report = self.report(job)
        patch = self.file(job, PATCH) if report.change else b""
        return commit_change(job, report, patch, Path(folder), branch)

    def fork(
        self,
        job: str,
        start: str | None = None,
        *,
        plan: CodePlan | ResearchPlan | None = None,
        model: str | None = None,
        max_calls: int | None = None,
        max_cost: float | None = None,
        review: bool | None = None,
        data: Data | None = None,
        compute: float | None = None,
        gpu: bool | None = None,
        claims: Sequence[str] | None = None,
        instructions: str | None = None,
    ) -> api.JobView:
        """Start a new job that reuses this one's finished work.

        `start` names the stage or step to do again; by default the fork carries on where the job
        stopped. An option that is left out stays as it was.
        """
        fields = {"model": model, "max_calls": max_calls, "max_cost": max_cost, "review": review}
        given = {"compute": compute, "gpu": gpu, "claims": claims, "instructions": instructions}
        return self._post(job, "fork", api.Fork, data, start=start, plan=plan, **fields, **given)

    def resume(
        self,
        job: str,
        *,
        model: str | None = None,
        max_calls: int | None = None,
        max_cost: float | None = None,
        instructions: str | None = None,
    ) -> api.JobView:
        """The job that carries on from one that stopped early, which is started only once.

        Its budget is for its own calls, on top of what the earlier job spent.
        """
        fields = {"model": model, "max_calls": max_calls, "max_cost": max_cost}
        return self._post(
            job, "fork", api.Fork, None, resume=True, instructions=instructions, **fields
        )

    def delete(self, job: str) -> None:
        """Erase the job and its files for good."""
        self._get("DELETE", _route(job))

    def report(self, job: str) -> Report:
        """The job's report: its outcome, and the evidence for each requirement or claim."""
        return self._ask(Report, "GET", _route(job, "report"))

    def report_text(self, job: str, format: Literal["md", "html", "json"] = "md") -> str:
        """The report as the text of a Markdown, HTML or JSON file."""
        return self._get("GET", _route(job, "report"), params={"format": format}).decode()

    def files(self, job: str) -> list[str]:
        """The paths of the job's results, as `file` takes them."""
        return self._ask(api.FileList, "GET", _route(job, "files")).files

    def file(self, job: str, path: str) -> bytes:
        """The content of one of the paths that `files` lists."""
        return self._get("GET", _route(job, "files", path))

    def archive(self, job: str) -> bytes:
        """A zip of everything that `files` lists."""
        return self._get("GET", _route(job, "archive"))

    def download(self, job: str, folder: str | Path, *, git: bool = False) -> list[Path]:
        """Unpack the archive into a folder that is new or empty.

        With `git`, and if git is installed, its `repo` becomes a git repository with `history`.
        """
        check_folder(Path(folder))
        files = unpack(io.BytesIO(self.archive(job)), Path(folder))
        if git:
            with suppress(NotFound):  # An older gateway has no such route.
                start_history(Path(folder, "repo"), self.history(job))
        return files

    def history(self, job: str) -> bytes:
        """The repository with a commit for each job so far, as input for `git fast-import`."""
        return self._get("GET", _route(job, "history"))

    def download_recording(self, job: str, folder: str | Path) -> list[Path]:
        """Export the model's replies, to be played back as `replay:FOLDER`."""
        check_folder(Path(folder))
        return unpack(io.BytesIO(self._get("GET", _route(job, "recording"))), Path(folder))

    def document(self, job: str) -> api.DocumentView:
        """The job's sources as they were read: Markdown, blocks, segments and references."""
        return self._ask(api.DocumentView, "GET", _route(job, "document"))

    def crop(self, job: str, block: str) -> bytes:
        """A PNG of the block as it is printed."""
        return self._get("GET", _route(job, "crops", block))

    def document_html(self, job: str) -> api.DocumentHtml:
        """The document as HTML that is safe to show."""
        return self._ask(api.DocumentHtml, "GET", _route(job, "html", "document"))

    def prose_html(self, job: str) -> api.ProseHtml:
        """The sentences of the plan and the report as HTML that is safe to show."""
        return self._ask(api.ProseHtml, "GET", _route(job, "html", "prose"))

    def requirement_html(self, job: str, requirement: str) -> api.RequirementHtml:
        """One requirement's checks, code, tests and deliberate faults, as safe HTML."""
        route = _route(job, "html", "requirements", requirement)
        return self._ask(api.RequirementHtml, "GET", route)

    def results_html(self, job: str) -> api.ResultsHtml:
        """The paper's numbers beside the job's, with the runs behind them, as safe HTML."""
        return self._ask(api.ResultsHtml, "GET", _route(job, "html", "results"))

    def findings_html(self, job: str) -> api.FindingsHtml:
        """Where the checked code differs from the paper, as safe HTML."""
        return self._ask(api.FindingsHtml, "GET", _route(job, "html", "findings"))

    def change_html(self, job: str) -> api.ChangeHtml:
        """The difference that the job made to the plan and the code, as safe HTML."""
        return self._ask(api.ChangeHtml, "GET", _route(job, "html", "change"))

    def file_html(self, job: str, path: str) -> api.FileHtml:
        """One of the job's files as highlighted HTML that is safe to show."""
        return self._ask(api.FileHtml, "GET", _route(job, "html", "files", path))

    def pricing(self, model: str | None = None) -> api.Pricing:
        """Whether a budget in dollars can hold for this model, or for the server's default."""
        params = {"model": model} if model else {}
        return self._ask(api.Pricing, "GET", "/v1/models/pricing", params=params)

    def models(self) -> api.Offer:
        """The models and budgets that the operator allows."""
        return self._ask(api.Offer, "GET", "/v1/models")

    def check(self) -> None:
        """Raise `Unavailable` unless the gateway, its log and its store answer."""
        self._get("GET", "/readyz")

    def _post(
        self,
        job: str,
        route: str,
        kind: type[BaseModel],
        data: Data | None = None,
        /,
        **fields: Any,
    ) -> api.JobView:
        body = _body(kind, fields)
        if data:
            request: FormPart = ("request", (None, json.dumps(body).encode()))
            return self._upload(_route(job, route), [request], data, {})
        return self._ask(api.JobView, "POST", _route(job, route), json=body)

    def _upload(
        self, route: str, parts: list[FormPart], data: Data, headers: dict[str, str]
    ) -> api.JobView:
        # The gateway answers only once it has stored the data, which may be gigabytes.
        large = {"data"} if data else {"repository"} & {name for name, _ in parts}
        slow = {"params": dict.fromkeys(large, "true"), "timeout": httpx.Timeout(3600, connect=10)}
        with ExitStack() as opened:
            files = [*parts, *self._data_parts(data, opened)]
            details = {"files": files, "headers": headers} | (slow if large else {})
            return self._ask(api.JobView, "POST", route, **details)

    def _refuse_oversized(self, parts: list[FormPart]) -> None:
        """Before any of it is read or sent."""
        size = sum(
            len(content) if isinstance(content, bytes) else os.fstat(content.fileno()).st_size
            for _, (name, content) in parts
            if name
        )
        if size > WORTH_ASKING_BYTES and size > (limit := self.models().max_upload_mb) * 2**20:
            raise LimitExceeded(over_upload_limit(limit))

    def _repository_part(self, repository: str | Path) -> FormPart:
        if isinstance(repository, str) and "://" in repository:
            return "repository", (None, repository.encode(errors="replace"))
        name, content = pack_path(Path(repository), self.models().repository_limits)
        return "repository", (name.encode(errors="replace").decode() or "repository", content)

    def _data_parts(self, data: Data, opened: ExitStack) -> list[FormPart]:
        return data_parts(data, opened)

    def _ask(self, kind: type[M], method: str, route: str, **details: Any) -> M:
        return self._parse(kind, self._get(method, route, **details))

    def _parse(self, kind: type[M], body: str | bytes) -> M:
        try:
            return kind.model_validate_json(body)
        except ValidationError:
            raise InputError(
                f"{self.url} does not answer as this release's gateway does. "
                "Check the URL, and that both ends run the same release."
            ) from None

    def _get(self, method: str, route: str, **details: Any) -> bytes:
        with self._open(method, route, **details) as response:
            return response.read()

    @contextmanager
    def _open(self, method: str, route: str, **details: Any) -> Iterator[httpx.Response]:
        try:
            with self._http.stream(method, route, **details) as response:
                if not response.is_success:
                    raise _error_of(response)
                yield response
        except httpx.RequestError as error:
            raise Unavailable(
                f"The gateway at {self.url} does not answer ({error or type(error).__name__}). "
                "Check the URL, and that `paperlathe serve` is running."
            ) from None


def _body(kind: type[BaseModel], fields: dict[str, Any]) -> dict[str, Any]:
    """Without what is not set, so that an older gateway meets no field that it lacks."""
    unset = {name for name in kind.model_fields if fields.get(name) is None}
    try:
        return kind(**fields).model_dump(mode="json", exclude=unset)
    except ValidationError as error:
        raise InputError(f"Bad request. {api.explain(error.errors())}") from None


def _base_url(url: str) -> httpx.URL:
    try:
        base = httpx.URL(url)
    except httpx.InvalidURL:
        base = httpx.URL()
    if base.scheme not in ("http", "https") or not base.host or base.userinfo:
        raise InputError(
            "A gateway's URL looks like http://127.0.0.1:8000, with no password in it."
        )
    return base


def _route(job: str, *parts: str) -> str:
    if {"", ".", ".."} & set(parts):
        raise NotFound("That path is empty or only dots. `files` lists the job's paths.")
    quoted = (quote(part, safe="", errors="replace") for part in parts)
    return "/".join(["/v1/jobs", checked_job(job), *quoted])


def _part(field: str, source: Attachment, files: ExitStack) -> FormPart:
    if isinstance(source, str) and field == "file" and isinstance(source_of(source), str):
        return "url", (None, source.encode(errors="replace"))
    name, content = source if isinstance(source, tuple) else (Path(source).name, Path(source))
    name = name.encode(errors="replace").decode()
    if isinstance(content, Path):
        return field, (name, files.enter_context(open_source(content)))
    return field, (name, content)


def _error_of(response: httpx.Response) -> PaperlatheError:
    status = response.status_code
    try:
        detail = api.ProblemDetails.model_validate_json(response.read()).detail
    except ValidationError:
        detail = f"{response.url} answered {status} {response.reason_phrase}. Check the server."
    kind = api.ERRORS.get(status, Unavailable if response.is_server_error else InputError)
    if kind is api.Throttled:
        wait = response.headers.get("Retry-After", "")
        return api.Throttled(detail, int(wait) if wait.isdecimal() else 1)
    return kind(detail)
