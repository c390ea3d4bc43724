"""One experiment with one seed."""

import json
import shlex

from paperlathe.events import StepDone, StepStatus
from paperlathe.report import RunRecord
from paperlathe.reproduction.runs import Fetched, RunInputs, RunResult, sources_digest
from paperlathe.runtime.job import Job
from paperlathe.runtime.step_handlers import handles
from paperlathe.steps import RUN
from paperlathe_runner.checkpoints import discard
from paperlathe_runner.context import StepContext
from paperlathe_runner.execution import Execution, arguments, execute
from paperlathe_runner.progress import curves_of


@handles(RUN)
async def run(context: StepContext[RunInputs]) -> StepDone:
    job = context.job
    ran = await execute(context, resumable=True)
    if ran.cause in ("crash", "nan"):
        # The checkpoint may be what is wrong, so another try starts afresh.
        await discard(job, context.inputs)
    result = RunResult(
        record=await _record(job, context.inputs, ran),
        log=job.settings.redact(ran.log),
        files={name: await job.put(data) for name, data in ran.plots.items()},
        cause=ran.cause,
    )
    status: StepStatus = "starved" if ran.cause == "budget" else "failed" if ran.cause else "ok"
    return await context.done(ran.error or f"{ran.seconds:.1f} seconds", result, status)


async def _record(job: Job, inputs: RunInputs, ran: Execution) -> RunRecord:
    fetched = {name: await job.load(Fetched, blob) for name, blob in inputs.resources.items()}
    stopped = ran.cause in ("budget", "cancelled")
    return RunRecord(
        experiment=inputs.experiment.name,
        seed=inputs.seed,
        scale=inputs.scale,
        ending="stopped" if stopped else "failed" if ran.cause else "finished",
        error=ran.error,
        metrics=ran.metrics,
        curves=curves_of(ran.progress),
        command=shlex.join(["./reproduce.sh", *arguments(inputs)]),
        code=await _code_digest(job, inputs),
        resources={name: each.resource.digest or "" for name, each in fetched.items()},
        readings=inputs.readings,
        hardware=ran.hardware,
        seconds=ran.seconds,
    )


async def _code_digest(job: Job, inputs: RunInputs) -> str:
    """What the repository's `runkit.code_digest` gives, without taking the program's word."""
    package, files = f"src/{inputs.project.package}/", inputs.files
    manifest = files.get(f"{package}experiments.json")
    sources = json.loads(await job.get(manifest))["sources"] if manifest else []
    return sources_digest({p: files[package + p] for p in sources if package + p in files})
