"""The researcher: `research_ready` in, `step_done` out."""

from collections.abc import Awaitable, Callable

from paperlathe.events import ResearchReady, StepDone
from paperlathe.research.step import ResearchStep
from paperlathe.runtime.job import Job, Service
from paperlathe_researcher.inquiry import research
from paperlathe_researcher.replan import replan
from paperlathe_researcher.report import report

STEPS: dict[str, Callable[[ResearchStep], Awaitable[StepDone]]] = {
    "research": research,
    "replan": replan,
    "report": report,
}


async def on_ready(event: ResearchReady, job: Job) -> None:
    step = event.step
    if step.id not in (await job.live_state()).done:
        await job.publish(await STEPS[step.kind](await ResearchStep.open(job, step)))


SERVICE = Service("researcher", {ResearchReady: on_ready})
