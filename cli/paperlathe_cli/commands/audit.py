"""`audit`: the mechanical checks again, on a repository that the user has edited."""

import asyncio
from collections import Counter
from pathlib import Path

import click

from paperlathe.settings import load_settings
from paperlathe_cli.terminal import emit, one_line, say
from paperlathe_coder.evidence.reaudit import audit_folder

PARTIAL = 3


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Print the whole report as JSON.")
def audit(folder: Path, as_json: bool) -> int:
    """Trace, test and mutate a generated repository again. It needs no model and changes no file.

    DIR is the repository, or the --out folder that holds it.
    """
    say("Running the tests, the mutants and the quick run in the sandbox")
    report = asyncio.run(audit_folder(load_settings(), folder))
    if as_json:
        emit(report.model_dump_json())
    else:
        for each in report.requirements:
            emit(one_line(f"{each.id}: {each.status}. {each.reason or each.text} {each.remedy}"))
        for problem in report.problems:
            emit(one_line(f"Problem: {problem.path or ''} {problem.message}"))
    statuses = Counter(each.status for each in report.requirements)
    for warning in report.warnings:
        say(warning)
    say(f"{report.outcome}: {', '.join(f'{n} {status}' for status, n in statuses.items())}")
    return 0 if report.outcome == "complete" else PARTIAL
