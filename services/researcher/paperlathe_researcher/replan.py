"""The second planning round: a few more tasks for what is still unknown."""

from pydantic import BaseModel

from paperlathe.errors import BadReply, BudgetSpent
from paperlathe.events import StepDone
from paperlathe.model import Part, Prompt
from paperlathe.plan import ResearchTask
from paperlathe.plan_checks import MAX_RESEARCH_TASKS, plan_faults
from paperlathe.research import Notes
from paperlathe.research.evidence import PROMPTS as SHARED
from paperlathe.research.step import ResearchStep
from paperlathe.runtime.step_handlers import handles
from paperlathe.steps import REPLAN
from paperlathe_researcher.inquiry import PROMPTS


class FurtherTasks(BaseModel):
    tasks: list[ResearchTask]


@handles(REPLAN)
async def replan(work: ResearchStep) -> StepDone:
    plan, evidence = work.inputs.plan, work.evidence
    most = min(work.limits.further_tasks, MAX_RESEARCH_TASKS - len(plan.tasks))
    if not (evidence.unknown and most):
        return await work.done("No further tasks are needed", Notes())

    def check(further: FurtherTasks) -> None:
        if len(further.tasks) > most:
            raise BadReply(f"Add at most {most} tasks.")
        whole = plan.model_copy(update={"tasks": [*plan.tasks, *further.tasks]})
        if faults := plan_faults(whole, work.job.settings):
            raise BadReply("\n".join(faults))

    system = PROMPTS.render("replan", tasks=SHARED.render("tasks", most=most))
    done = PROMPTS.render("replan_task", notes=evidence.notes, offline=work.inputs.offline)
    prompt = Prompt(system, [work.question, *evidence.parts(quotes=False), Part(done)])
    try:
        further = await work.model.ask_json("planner", "replan", prompt, FurtherTasks, check)
    except (BadReply, BudgetSpent) as error:
        return await work.stopped(error, Notes())
    return await work.done(f"Further tasks: {len(further.tasks)}", Notes(further=further.tasks))
