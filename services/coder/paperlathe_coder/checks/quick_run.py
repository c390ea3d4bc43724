"""Builds the repository's wheel, installs it, and starts the program as its README says."""

import json
import math
import re
import shlex
from pathlib import Path

from paperlathe.plan import Host
from paperlathe.report import QuickRun
from paperlathe.sandbox import CommandResult, Sandbox
from paperlathe.sandbox.environment import Environment
from paperlathe.sandbox.files import collect
from paperlathe.sandbox.folders import laid_out
from paperlathe.text import shorten
from paperlathe_coder.checks.browser import check_server
from paperlathe_coder.context import StepContext
from paperlathe_coder.evidence import Files
from paperlathe_coder.python.runner.clocks import crowding

SECONDS = 180
OUTPUT_CHARS = 6000
MAX_RESULTS, MAX_RESULT_BYTES = 12, 2_000_000
RESULT = re.compile(r"results/[\w-][\w.-]{0,80}\.(?:png|svg|json|csv)")
# The sources are removed once they are installed, so that only what the wheel holds can be used.
INSTALL_THEN = """
"$PYTHON" -c '
import shutil, zipfile, flit_core.buildapi as backend
zipfile.ZipFile(backend.build_wheel(".")).extractall("site")
shutil.rmtree("src")' && exec "$@"
"""


async def quick_run(
    context: StepContext, sandbox: Sandbox, environment: Environment, repository: Files
) -> tuple[QuickRun, Files]:
    """What happened, and the files that it made."""
    project, python = context.plan.project, str(environment.python)
    experiment = context.inputs.kind == "paper" and project.entry
    if experiment:
        argv, command = ["sh", "reproduce.sh", "--quick"], "./reproduce.sh --quick"
    elif project.entry and not project.app:
        argv, command = [python, "-m", project.entry, "--help"], f"python -m {project.entry} --help"
    else:
        modules = ", ".join(each.import_name for each in context.plan.modules if each.is_python)
        argv, command = [python, "-c", f"import {modules}"], "pip install ."
    with laid_out(repository) as folder:
        ran = await sandbox.run(
            ["sh", "-c", INSTALL_THEN, "sh", *argv],
            folder=folder,
            read=environment.read,
            env={"PYTHON": python, "PYTHONPATH": str(folder / "site")},
            timeout=SECONDS * crowding(),
        )
        output = _transcript(ran, folder, environment)
        made = _results(folder) if experiment else {}
    if ran.ok and project.app:
        with laid_out(repository) as folder:
            if served := await check_server(sandbox, environment, folder, project.app):
                ran, command = served, f"uvicorn {project.app}"
                output = _transcript(ran, folder, environment)
    metrics = _metrics(made.get("results/metrics.json", b""))
    silent = ran.ok and experiment and not metrics
    if silent:
        output += "\nIt wrote no results/metrics.json with a flat object of finite numbers."
    images = [path for path in made if path.endswith((".png", ".svg"))]
    passed = ran.ok and not silent
    run = QuickRun(command=command, passed=passed, output=output, metrics=metrics, images=images)
    return run, made


async def host_run(
    host: Host, sandbox: Sandbox, environment: Environment, repository: Files
) -> QuickRun | None:
    """A user's own program, started from its folder with the method switched on."""
    if not host.command:
        return None
    with laid_out(repository) as folder:
        ran = await sandbox.run(
            [str(environment.python), *host.command],
            folder=folder,
            read=environment.read,
            env={"PYTHONPATH": f"{folder}/src:{folder}", "MPLBACKEND": "Agg"},
            timeout=SECONDS * crowding(),
        )
        output = _transcript(ran, folder, environment)
    return QuickRun(command=shlex.join(["python", *host.command]), passed=ran.ok, output=output)


def _transcript(ran: CommandResult, folder: Path, environment: Environment) -> str:
    output = ran.output.replace(f"{folder}/site/", "src/").replace(f"{folder}/", "")
    output = output.replace(str(environment.python.parents[1]), ".venv")
    if ran.timed_out:
        output += "\nIt was stopped for taking too long."
    if ran.out_of_memory:
        output += "\nIt was stopped for using too much memory."
    return shorten(output, OUTPUT_CHARS)


def _results(folder: Path) -> Files:
    found = collect(folder, "results")
    wanted = [
        p for p, data in found.items() if RESULT.fullmatch(p) and len(data) < MAX_RESULT_BYTES
    ]
    wanted.sort(key=lambda path: (path != "results/metrics.json", path))
    return {path: found[path] for path in wanted[:MAX_RESULTS]}


def _metrics(data: bytes) -> dict[str, float]:
    try:
        values = json.loads(data, parse_int=float)
    except (ValueError, RecursionError):
        return {}
    if not isinstance(values, dict):
        return {}
    numbers = {name: value for name, value in values.items() if isinstance(value, float)}
    return numbers if all(map(math.isfinite, numbers.values())) else {}
