"""The coder: `code_ready` in, `step_done` out."""

from collections.abc import Awaitable, Callable

from paperlathe.errors import BadReply, BudgetSpent
from paperlathe.events import CodeReady, StepDone
from paperlathe.research.step import ResearchStep
from paperlathe.runtime.job import Job, Service
from paperlathe_coder.context import StepContext
from paperlathe_coder.steps.audit import audit
from paperlathe_coder.steps.check import check, integrate
from paperlathe_coder.steps.compute import compute
from paperlathe_coder.steps.install import install
from paperlathe_coder.steps.package import package
from paperlathe_coder.steps.write import write_code, write_tests

STEPS: dict[str, Callable[[StepContext], Awaitable[StepDone]]] = {
    "install": install,
    "write": write_code,
    "test": write_tests,
    "check": check,
    "integrate": integrate,
    "audit": audit,
    "package": package,
}


async def on_ready(event: CodeReady, job: Job) -> None:
    step = event.step
    if step.id in (await job.live_state()).done:
        return
    try:
        if step.kind == "compute":
            done = await compute(await ResearchStep.open(job, step))
        else:
            done = await STEPS[step.kind](await StepContext.open(job, step))
    except BudgetSpent as error:
        done = StepDone(step=step, status="starved", summary=str(error))
    except BadReply as error:
        done = StepDone(step=step, status="failed", summary=job.settings.redact(str(error)))
    await job.publish(done)


SERVICE = Service("coder", {CodeReady: on_ready})
