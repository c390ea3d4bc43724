"""One step of a research job, opened."""

from dataclasses import dataclass

from paperlathe.errors import BadReply, BudgetSpent
from paperlathe.events import Step, StepDone, StepStatus
from paperlathe.model import Model, Part
from paperlathe.plan import ResearchTask
from paperlathe.research import LIMITS, Limits, Notes, ResearchInputs
from paperlathe.research.evidence import Evidence, question_part
from paperlathe.research.links import without_links
from paperlathe.runtime.job import Job
from paperlathe.text import shorten

CAUSE_CHARS = 600


@dataclass(frozen=True)
class ResearchStep:
    job: Job
    step: Step
    inputs: ResearchInputs
    evidence: Evidence
    model: Model
    question: Part

    @classmethod
    async def open(cls, job: Job, step: Step) -> "ResearchStep":
        inputs = await job.load(ResearchInputs, step.inputs)
        question = await question_part(job, inputs.plan.language, inputs.plan.assumptions)
        evidence = await Evidence.load(job, inputs)
        return cls(job, step, inputs, evidence, Model(job, step.id, step.inputs), question)

    @property
    def task(self) -> ResearchTask:
        return next(task for task in self.inputs.plan.tasks if task.name == self.step.subject)

    @property
    def limits(self) -> Limits:
        return LIMITS[self.inputs.effort]

    async def done(self, summary: str, notes: Notes, status: StepStatus = "ok") -> StepDone:
        result = await self.job.save_result(self.step.id, notes)
        return StepDone(step=self.step, status=status, summary=summary, result=result)

    async def stopped(self, error: Exception, notes: Notes) -> StepDone:
        """Hands on what the step had when it could go no further."""
        status, problem = self.blame(error)
        kept = notes.model_copy(update={"problems": [*notes.problems, problem]})
        return await self.done(problem, kept, status)

    def blame(self, error: Exception) -> tuple[StepStatus, str]:
        if isinstance(error, BudgetSpent):
            return "starved", (
                f"The budget ran out in {self.step.id}. `paperlathe resume` with a higher "
                "--max-calls or --max-cost carries on from here."
            )
        cause = self.job.settings.redact(str(error))
        if isinstance(error, BadReply):
            cause = without_links(cause)
        return "failed", f"The step {self.step.id} failed. {shorten(cause, CAUSE_CHARS)}"
