"""Tries an experiment at a tiny size on the real data, runs its controls, and times it."""

import asyncio

from paperlathe.events import StepDone, StepStatus
from paperlathe.report import Scale
from paperlathe.reproduction.runs import Controls, Fetched, Piloted, RunInputs
from paperlathe.reproduction.verdicts import duration
from paperlathe.resources.description import describe
from paperlathe.runtime.step_handlers import handles
from paperlathe.steps import PILOT
from paperlathe_runner.context import StepContext
from paperlathe_runner.controls import ControlRuns
from paperlathe_runner.execution import Execution, execute
from paperlathe_runner.resources import mount

UNTIMED_FACTOR = 3
"""A run that reported no progress is taken to need at least this many times what it was given."""


@handles(PILOT)
async def pilot(context: StepContext[RunInputs]) -> StepDone:
    job, experiment = context.job, context.inputs.experiment
    prepared = await job.load(Controls, context.inputs.controls)
    runs = ControlRuns(context)
    first = await runs.at_quick_scale()
    if first.cause:
        return await _stopped(context, first, runs.seconds)
    controls = await runs.controls(first, prepared.broken_methods.get(experiment.name, []))
    if runs.interruption:
        return await _stopped(context, runs.interruption, runs.seconds)
    estimates: dict[Scale, float] = {}
    seconds, limit = runs.seconds, job.settings.pilot_seconds + first.seconds
    scales: list[Scale] = ["full", "small"] if experiment.smaller_scale else ["full"]
    for scale in scales:
        timed = await execute(context, scale=scale, time_limit=limit)
        seconds += timed.seconds
        if timed.cause not in (None, "time"):
            return await _stopped(context, timed, seconds)
        guess = experiment.estimated_seconds if scale == "full" else None
        estimates[scale] = round(estimate(timed, guess), 1)
        if timed.cause is None:
            break
    result = Piloted(
        seconds=round(seconds, 3),
        estimates=estimates,
        controls=controls,
        numbers_in_code={c: prepared.numbers_in_code.get(c, {}) for c in experiment.claims},
    )
    return await context.done(f"A full run takes about {duration(estimates['full'])}", result)


def estimate(timed: Execution, guess: float | None) -> float:
    """The seconds of a whole run, from one that may have been stopped early."""
    if timed.cause is None:
        return timed.seconds
    lines = timed.progress
    # The first units of work are often the slowest, so the pace is that of the later half.
    earlier = next(
        (line for line in reversed(lines[: len(lines) // 2]) if line.done < lines[-1].done), None
    )
    if earlier is None:
        return max(guess or 0.0, UNTIMED_FACTOR * timed.seconds)
    last = lines[-1]
    pace = (last.seconds - earlier.seconds) / (last.done - earlier.done)
    return timed.seconds + max(last.total - last.done, 0) * pace


async def _described(context: StepContext[RunInputs]) -> dict[str, str]:
    described = {}
    for name, blob in context.inputs.resources.items():
        async with mount(context.job, await context.job.load(Fetched, blob)) as folder:
            described[name] = await asyncio.to_thread(describe, folder)
    return described


async def _stopped(context: StepContext[RunInputs], ran: Execution, seconds: float) -> StepDone:
    """Running out of budget is no fault of the experiment, so it leaves no error."""
    starved = ran.cause == "budget"
    status: StepStatus = "starved" if starved else "failed"
    log = context.job.settings.redact(ran.log)
    held = await _described(context) if ran.cause == "crash" else {}
    result = Piloted(
        seconds=seconds,
        cause=ran.cause,
        error=None if starved else ran.error,
        log=log,
        resources=held,
    )
    return await context.done(ran.error or "", result, status)
