"""The coder: `code_ready` in, `step_done` out."""

from paperlathe.errors import BadReply, BudgetSpent
from paperlathe.events import CodeReady, StepDone
from paperlathe.research.step import ResearchStep
from paperlathe.runtime.job import Job, Service
from paperlathe.runtime.step_handlers import HANDLERS, load_handlers
from paperlathe.steps import KINDS, CodeInputs
from paperlathe_coder.context import StepContext

load_handlers("paperlathe_coder.steps")


async def on_ready(event: CodeReady, job: Job) -> None:
    step = event.step
    if step.id in (await job.live_state()).done:
        return
    try:
        context = StepContext if KINDS[step.kind].inputs is CodeInputs else ResearchStep
        done = await HANDLERS[step.kind](await context.open(job, step))
    except BudgetSpent as error:
        done = StepDone(step=step, status="starved", summary=str(error))
    except BadReply as error:
        done = StepDone(step=step, status="failed", summary=job.settings.redact(str(error)))
    await job.publish(done)


SERVICE = Service("coder", {CodeReady: on_ready})
