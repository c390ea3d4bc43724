"""Takes in a repository that the user hands back, with the runs that they made elsewhere."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from pydantic import ValidationError

from paperlathe.events import StepDone
from paperlathe.formats import digest_of
from paperlathe.plan import CodePlan
from paperlathe.report import RunRecord
from paperlathe.reproduction.runs import Imported, RunResult, sources_digest
from paperlathe.runtime.step_handlers import handles
from paperlathe.steps import IMPORT
from paperlathe_coder.context import StepContext
from paperlathe_coder.evidence import Files
from paperlathe_coder.python.scaffold import runnable
from paperlathe_coder.python.scaffold.experiments import is_kit_file

RESULT = re.compile(r"results/runs/[^/]+/result\.json")
PLOTS = (".png", ".svg")
RECORDED = {"experiment", "seed", "scale", "readings", "stand_ins", "code", "resources", "metrics"}
"""What every `result.json` says. It may also give the command, the hardware and the seconds."""
SCOPE = (
    "This job started from a repository. Its tests, mutants, kept second readings and controls "
    "were run again. The review was not, and the paper was not read again: its quotes and "
    "numbers are those in paperlathe-plan.json."
)


@handles(IMPORT)
async def import_repository(context: StepContext) -> StepDone:
    job, plan, given = context.job, context.plan, await context.given_files()
    scaffold = runnable(context.inputs, {})
    files = {
        path: data
        for path, data in given.items()
        if path.startswith(("src/", "tests/", "web/")) and path not in scaffold
    }
    replaced = [
        path
        for path, data in scaffold.items()
        if path.startswith("src/") and path.endswith(".py")
        if given.get(path, data).splitlines() != data.splitlines()
        if not is_kit_file(path, given[path])
    ]
    warnings = [SCOPE]
    warnings += (f"{path} is not as Paperlathe writes it, so it was replaced." for path in replaced)
    runs, uncovered = [], _uncovered(plan, files, replaced)
    records = list(filter(RESULT.fullmatch, given))
    for path in records:
        run = _record(given[path])
        why = uncovered or (next(_objections(run, plan, files), "") if run else "")
        if run is None or why:
            why = why or "It is not the record of a run at full or small scale."
            warnings.append(f"{path} was not imported. {why}")
            continue
        folder = PurePosixPath(path).parent
        beside = (each for each in map(PurePosixPath, given) if each.parent == folder)
        plots = {p.name: await job.put(given[str(p)]) for p in beside if p.suffix in PLOTS}
        runs.append(RunResult(record=run, files=plots))
        files[path] = given[path]
    for warning in warnings:
        await job.warn(warning)
    summary = f"{len(runs)} of {len(records)} runs made elsewhere fit this code"
    return await context.done(summary, files, Imported(runs=runs, warnings=warnings))


def _record(content: bytes) -> RunRecord | None:
    try:
        run = RunRecord.model_validate_json(content)
    except ValidationError:
        return None
    if not run.model_fields_set >= RECORDED:
        return None
    fields = run.model_dump(include=RECORDED | {"command", "hardware", "seconds"})
    return RunRecord(**fields, imported=True)


def _uncovered(plan: CodePlan, files: Files, replaced: list[str]) -> str:
    """A run's digest covers the plan's files, so it cannot vouch for any other source."""
    planned = {path for module in plan.modules for path in module.files}
    unplanned = [path for path in files if path.startswith("src/") and path not in planned]
    if replaced:
        return f"It may have run with another {replaced[0]}. Restore that file, and run it again."
    if unplanned:
        return (
            f"Its digest of the code does not cover {unplanned[0]}. Remove that file, or list it "
            "in a module's `extra_files` in paperlathe-plan.json and in `sources` in "
            "experiments.json, and run it again."
        )
    return ""


def _objections(run: RunRecord, plan: CodePlan, files: Files) -> Iterator[str]:
    experiment = next((each for each in plan.experiments if each.name == run.experiment), None)
    if run.code != _code_digest(plan, files):
        yield "The code has changed since it ran."
    if run.stand_ins:
        yield f"It ran on a stand-in for {', '.join(run.stand_ins)}."
    if experiment is None:
        yield f"The plan has no experiment {run.experiment[:60]}."
        return
    if run.seed not in range(experiment.seeds):
        yield f"Only seeds 0 to {experiment.seeds - 1} count, so that none can be picked."
    if run.scale == "small" and not experiment.smaller_scale:
        yield "The plan gives this experiment no smaller scale."
    numbers = [run.seconds, *run.metrics.values()]
    if not all(abs(each) < 1e150 for each in numbers) or set(experiment.claims) - set(run.metrics):
        yield "It lacks a finite number for one of the experiment's claims."


def _code_digest(plan: CodePlan, files: Files) -> str:
    package = f"src/{plan.project.package}/"
    paths = (p for each in plan.modules for p in each.files if p.startswith(package) and p in files)
    return sources_digest({p.removeprefix(package): digest_of(files[p]) for p in paths})
