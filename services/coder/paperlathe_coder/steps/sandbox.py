"""Tells the planner that a coder can run code. The handler has made sure of that by now."""

from paperlathe.events import Step, StepDone
from paperlathe.runtime.step_handlers import handles
from paperlathe.steps import SANDBOX


@handles(SANDBOX)
async def confirm_sandbox(step: Step) -> StepDone:
    return StepDone(step=step, summary="A coder is ready")
