"""Runs the repository's command for one experiment and seed, on the job's compute budget."""

import re
from collections.abc import Collection, Mapping
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from pydantic import FiniteFloat, ValidationError

from paperlathe.errors import InputError
from paperlathe.formats import Value
from paperlathe.reproduction.ledger import Meter
from paperlathe.reproduction.runs import Cause, RunInputs
from paperlathe.sandbox.allowance import Allowance
from paperlathe.sandbox.files import read_output
from paperlathe.text import shorten
from paperlathe_runner.checkpoints import Checkpoints
from paperlathe_runner.context import StepContext
from paperlathe_runner.faults import cause_of, explain
from paperlathe_runner.progress import EarlierProgress, Progress, ProgressLine
from paperlathe_runner.watching import Watch
from paperlathe_runner.workspace import Workspace, workspace

RunScale = Literal["full", "small", "quick"]
LOG_CHARS = 20_000
RESULT_BYTES, PLOT_BYTES, MAX_PLOTS = 1_000_000, 2_000_000, 6
PLOT = re.compile(r"[\w-][\w.-]{0,80}\.(?:png|svg)")


@dataclass(frozen=True)
class Execution:
    metrics: dict[str, float] = field(default_factory=dict)
    progress: list[ProgressLine] = field(default_factory=list)
    log: str = ""
    seconds: float = 0.0
    """Its running time, with that before the checkpoint that it resumed from."""
    cause: Cause | None = None
    """Why there are no metrics."""
    error: str | None = None
    """The same in words, with the remedy."""
    hardware: str = ""
    plots: dict[str, bytes] = field(default_factory=dict)


class _Result(Value):
    metrics: dict[str, FiniteFloat]
    hardware: str = ""


async def execute(
    context: StepContext[RunInputs],
    *,
    files: Mapping[str, bytes] = {},
    stand_ins: Collection[str] = (),
    resources: Mapping[str, Path] = {},
    scale: RunScale | None = None,
    time_limit: float | None = None,
    resumable: bool = False,
) -> Execution:
    """Whatever goes wrong with the run is in the result. Only an outage raises.

    `files` and `resources` take the place of those in the inputs. The program makes up the
    resources in `stand_ins`. A `resumable` run keeps checkpoints and publishes its progress.
    """
    job, step = context.job, context.step
    if step.id in (await job.live_state()).cancelled_runs:
        return Execution(cause="cancelled", error=explain("cancelled", job.settings))
    async with AsyncExitStack() as stack:
        try:
            place = await stack.enter_async_context(
                workspace(context, files, {*stand_ins, *resources})
            )
            checkpoints = (
                Checkpoints(job, step, context.inputs, place.folder) if resumable else None
            )
            earlier = await checkpoints.restore() if checkpoints else EarlierProgress()
        except InputError as error:
            return Execution(cause="setup", error=job.settings.redact(str(error)))
        place.resources.update(resources)
        meter, progress = Meter(job, step.id), Progress(place.folder, earlier)
        if not await meter.reserve():
            error_text = explain("budget", job.settings)
            return Execution({}, earlier.lines, "", earlier.seconds, "budget", error_text)
        watch = Watch(job, step.id, place.folder, meter, progress, checkpoints)
        words = arguments(context.inputs, scale, place.resources, stand_ins)
        return await _run(context, place, watch, words, time_limit)


def arguments(
    inputs: RunInputs,
    scale: RunScale | None = None,
    resources: Mapping[str, Path] = {},
    stand_ins: Collection[str] = (),
) -> list[str]:
    """What tells the repository's command which run is meant."""
    words = ["--experiment", inputs.experiment.name, "--seed", str(inputs.seed)]
    words += ["--scale", scale or inputs.scale, "--device", "cuda" if inputs.gpu else "cpu"]
    words += [f"--reading={name}={option}" for name, option in inputs.readings.items()]
    words += [f"--data={name}={path}" for name, path in resources.items()]
    return words + [f"--stand-in={name}" for name in stand_ins]


async def _run(
    context: StepContext[RunInputs],
    place: Workspace,
    watch: Watch,
    words: list[str],
    time_limit: float | None,
) -> Execution:
    settings, folder = context.job.settings, place.folder
    program = [str(place.environment.python), "-P", "-m", str(context.inputs.project.entry)]
    with Allowance() as allowance:
        command = place.sandbox.run_metered(
            [*program, *words, "--run-folder", folder, "--out", folder],
            allowance,
            folder=folder,
            read=[*place.environment.read, place.code, *place.resources.values()],
            env={
                "PYTHONPATH": str(place.code / "src"),
                "CHECKPOINT_SECONDS": str(settings.checkpoint_seconds),
                "LOKY_MAX_CPU_COUNT": str(context.share.cores),
                "HF_HUB_OFFLINE": "1",
            },
            timeout=time_limit,
            cores=context.share.cores,
            gpu=context.share.gpu,
        )
        ran, stopped = await watch.over(command, allowance)
    so_far, log = watch.progress.so_far(allowance.used or 0.0), _log(ran.output, place)
    seconds = round(so_far.seconds, 3)
    # A run that was stopped on its way out has done its work.
    if (ran.ok or stopped) and (result := _result(folder)):
        hardware, plots = result.hardware[:200], _plots(folder)
        return Execution(result.metrics, so_far.lines, log, seconds, None, None, hardware, plots)
    cause = stopped or cause_of(ran)
    if watch.checkpoints:
        # The store may be on the full disk, which clears only once this run's folder is gone.
        await watch.checkpoints.save(so_far, 0.0 if cause == "disk" else context.job.patience)
    error = _log(explain(cause, settings, ran, watch.silence), place)
    return Execution({}, so_far.lines, log, seconds, cause, error)


def _result(folder: Path) -> _Result | None:
    try:
        data = read_output(folder, "result.json", max_bytes=RESULT_BYTES)
        return _Result.model_validate_json(data or b"")
    except ValidationError:
        return None


def _plots(folder: Path) -> dict[str, bytes]:
    names = sorted(path.name for path in folder.iterdir() if PLOT.fullmatch(path.name))
    found = {name: read_output(folder, name, max_bytes=PLOT_BYTES) for name in names[:MAX_PLOTS]}
    return {name: data for name, data in found.items() if data}


def _log(output: str, place: Workspace) -> str:
    """Its head and tail, with paths as they are in the repository."""
    names = {f"{place.code}/": "", str(place.folder): "results"}
    names |= {str(path): f"data/{name}" for name, path in place.resources.items()}
    names[str(place.environment.python.parents[1])] = ".venv"
    for path, name in names.items():
        output = output.replace(path, name)
    return shorten(output, LOG_CHARS)
