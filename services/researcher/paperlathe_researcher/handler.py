"""The researcher: `research_ready` in, `step_done` out."""

from paperlathe.events import ResearchReady
from paperlathe.research.step import ResearchStep
from paperlathe.runtime.job import Job, Service
from paperlathe.runtime.step_handlers import HANDLERS, load_handlers

load_handlers("paperlathe_researcher")


async def on_ready(event: ResearchReady, job: Job) -> None:
    step = event.step
    if step.id not in (await job.live_state()).done:
        await job.publish(await HANDLERS[step.kind](await ResearchStep.open(job, step)))


SERVICE = Service("researcher", {ResearchReady: on_ready})
