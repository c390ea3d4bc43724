"""The commands that show jobs."""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import suppress

import click

from paperlathe.api import JobPage, JobView
from paperlathe.errors import Unavailable
from paperlathe.rendering.wording import verdict_tally
from paperlathe.report import MeasuredClaim
from paperlathe_cli.flags import job_argument, json_option, server_option
from paperlathe_cli.session import connect
from paperlathe_cli.terminal import emit, one_line, say, terminal_safe
from paperlathe_cli.wording import dollars, history, listing, plan_lines, usage_line


@click.command()
@click.option("--limit", type=click.IntRange(1), default=20, show_default=True, help="How many.")
@server_option
@json_option
def jobs(limit: int, server: str | None, as_json: bool) -> None:
    """List jobs, newest first."""
    with connect(server) as client:
        views = list(itertools.islice(client.jobs(min(limit, 100)), limit))
    if as_json:
        emit(JobPage(jobs=views, next=None).model_dump_json(indent=2, exclude={"next"}))
    elif views:
        emit("\n".join(_table(("JOB", "KIND", "STATUS", "STARTED", "COST", "TITLE"), _rows(views))))
    else:
        say("There are no jobs yet. Try `paperlathe demo`.")


@click.command()
@job_argument
@click.option("--plan", is_flag=True, help="Print the plan as JSON, to edit for --plan FILE.")
@server_option
@json_option
def status(job: str, plan: bool, server: str | None, as_json: bool) -> None:
    """Show a job, what each stage has used, and the plan if it awaits review."""
    with connect(server) as client:
        if plan or as_json:
            emit((client.plan(job).plan if plan else client.job(job)).model_dump_json(indent=2))
            return
        view = client.job(job)
        claims: list[MeasuredClaim] = []
        if view.has_experiments and view.status in ("complete", "partial"):
            with suppress(Unavailable):  # The rest is in the log, and outlives a lost report.
                claims = client.report(job).claims
        lines = list(_status_lines(view, claims))
        if view.status == "awaiting_review":
            lines += ["", *plan_lines(client.plan(job))]
    emit(terminal_safe("\n".join(lines)))


@click.command()
@job_argument
@click.option("--follow", "-f", is_flag=True, help="Print new events until the job ends.")
@server_option
@json_option
def events(job: str, follow: bool, server: str | None, as_json: bool) -> None:
    """Show a job's history, with the stages and steps that `fork --from` takes.

    With --json, each line is one event.
    """
    with connect(server) as client:
        for record in client.events(job, follow=follow):
            if as_json:
                emit(record.model_dump_json())
            elif told := history(record.event):
                label, text = map(one_line, told)
                emit(f"{record.at.astimezone():%H:%M:%S}  {label:22} {text}")


def _rows(views: Sequence[JobView]) -> Iterator[Sequence[str]]:
    for view in views:
        started = f"{view.created.astimezone():%Y-%m-%d %H:%M}" if view.created else ""
        cost = dollars(view.usage.cost).removeprefix("cost ")
        yield view.id, view.kind, view.status, started, cost, one_line(view.title, 60)


def _status_lines(view: JobView, claims: Sequence[MeasuredClaim]) -> Iterator[str]:
    yield f"Job {view.id} ({view.kind}): {one_line(view.title)}"
    yield f"Status: {view.status}" + (
        f", at stage {view.stage}" if view.status == "running" else ""
    )
    if claims:
        yield f"Results: {verdict_tally(claims)}"
    if view.machine_fault:
        yield view.machine_fault
    if view.budget_stop:
        yield view.budget_stop.message
    if view.parent:
        yield f"Forked from: {view.parent}"
    if view.successor:
        yield f"Resumed as: {view.successor}"
    if view.error:
        yield f"Error: {view.error}"
    yield from listing("Warnings", view.warnings)
    yield ""
    rows = (
        (stage, *(f"{n:,}" for n in (u.calls, u.input_tokens, u.output_tokens)), dollars(u.cost))
        for stage, u in [*view.usage_by_stage.items(), ("total", view.usage)]
    )
    yield from _table(("STAGE", "CALLS", "TOKENS IN", "TOKENS OUT", "COST"), rows)
    if view.total_usage != view.usage:
        yield f"\nWith the jobs before it: {usage_line(view.total_usage)}"


def _table(heads: Sequence[str], rows: Iterator[Sequence[str]]) -> Iterator[str]:
    lines = [heads, *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        yield "  ".join(map(str.ljust, line, widths)).rstrip()
