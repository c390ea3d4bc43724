"""One step's inputs, opened."""

from dataclasses import dataclass
from typing import Generic, TypeVar

from paperlathe.events import Step, StepDone, StepStatus
from paperlathe.formats import Stored
from paperlathe.runtime.job import Job
from paperlathe_runner.machine import Share

Inputs = TypeVar("Inputs", bound=Stored)


@dataclass(frozen=True)
class StepContext(Generic[Inputs]):
    job: Job
    step: Step
    inputs: Inputs
    share: Share

    async def done(self, summary: str, result: Stored, status: StepStatus = "ok") -> StepDone:
        return StepDone(
            step=self.step,
            status=status,
            summary=self.job.settings.redact(summary),
            result=await self.job.save_result(self.step.id, result),
        )
