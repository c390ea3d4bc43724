"""Keeps a code job from paying for a plan until the sandbox is known to work."""

from paperlathe.events import CodeReady, Step
from paperlathe.formats import Stored
from paperlathe.runtime.job import Job
from paperlathe.sandbox.readiness import needs_sandbox, require_sandbox
from paperlathe.steps import SANDBOX

RECHECK_SECONDS = 5


async def wait_for_sandbox(job: Job) -> None:
    """With no sandbox, the job fails here or on the coder that was asked."""
    state = await job.live_state()
    if not needs_sandbox(job.settings, state.request.options):
        return
    if not job.settings.nats_url:
        # Without a cluster, the coder is on this machine.
        await require_sandbox(job.settings, state.request.options)
        return
    step = Step(id=SANDBOX.name, kind=SANDBOX.name, inputs=await job.save(Stored()))
    await job.publish(CodeReady(step=step))
    while step.id not in (state := await job.live_state()).done:
        await job.wait(state.seq, RECHECK_SECONDS)
