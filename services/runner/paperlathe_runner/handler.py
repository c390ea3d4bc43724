"""The runner: `run_ready` or `gpu_run_ready` in, `step_done` out."""

from paperlathe.events import GpuRunReady, RunReady, StepReady
from paperlathe.reproduction.runs import RunInputs
from paperlathe.runtime.job import Job, Service
from paperlathe.runtime.step_handlers import HANDLERS, load_handlers
from paperlathe.steps import KINDS, RUN
from paperlathe_runner.checkpoints import discard
from paperlathe_runner.context import StepContext
from paperlathe_runner.machine import share, slots

load_handlers("paperlathe_runner.steps")


async def on_ready(event: StepReady, job: Job) -> None:
    step, inputs_type = event.step, KINDS[event.step.kind].inputs
    if step.id in (await job.live_state()).done:
        return
    assert inputs_type
    inputs = await job.load(inputs_type, step.inputs)
    with share(job.settings, isinstance(event, GpuRunReady)) as given:
        done = await HANDLERS[step.kind](StepContext(job, step, inputs, given))
    await job.publish(done)
    if step.kind == RUN.name and isinstance(inputs, RunInputs) and done.status == "ok":
        # Only now, or a kill in between would start the run afresh.
        await discard(job, inputs)


SERVICE = Service("runner", {RunReady: on_ready, GpuRunReady: on_ready}, slots)
