"""The options that several commands share."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import click

Command = Callable[..., Any]


@dataclass(frozen=True)
class Flags:
    """Those of a command that starts a job or carries one on."""

    out: Path | None = None
    model: str | None = None
    api_base: str | None = None
    max_cost: float | None = None
    max_calls: int | None = None
    server: str | None = None
    detach: bool = False
    as_json: bool = False
    verbose: bool = False


server_option = click.option(
    "--server", metavar="URL", help="Use this gateway, and not this machine's own jobs."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON on stdout.")
job_argument = click.argument("job")
review_option = click.option("--review", is_flag=True, help="Wait for a decision on the plan.")
offline_option = click.option(
    "--offline", is_flag=True, help="Fetch no reference code and search no web."
)
out_option = click.option(
    "--out",
    metavar="DIR",
    type=click.Path(path_type=Path, readable=False),
    help="A new or empty folder for the results.  [default: paperlathe-JOB]",
)
model_option = click.option("--model", metavar="NAME", help="A LiteLLM model, or replay:DIR.")
api_base_option = click.option(
    "--api-base", metavar="URL", help="The endpoint of a local or custom model."
)
plan_option = click.option(
    "--plan",
    "plan_file",
    metavar="FILE",
    type=click.Path(path_type=Path),
    help="Run this plan instead. `status JOB --plan` prints the one to edit.",
)
_JOB_OPTIONS = [
    out_option,
    model_option,
    api_base_option,
    click.option(
        "--max-cost",
        metavar="USD",
        type=click.FloatRange(0),
        help="The most that the job may spend, in US dollars.",
    ),
    click.option(
        "--max-calls",
        metavar="N",
        type=click.IntRange(0),
        help="The most model calls that the job may make.",
    ),
    server_option,
    click.option("--detach", is_flag=True, help="Print the job's id and leave it running."),
    json_option,
    click.option("--verbose", is_flag=True, help="Also write the services' logs to stderr."),
]


def job_flags(command: Command) -> Command:
    """Add the options, and hand them to the command as its first argument."""

    @functools.wraps(command)
    def gathered(**given: Any) -> Any:
        flags = Flags(**{field.name: given.pop(field.name) for field in fields(Flags)})
        return command(flags, **given)

    decorated: Command = gathered
    for option in reversed(_JOB_OPTIONS):
        decorated = option(decorated)
    return decorated
