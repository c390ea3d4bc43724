"""Asks for the plan of a research job."""

from pydantic import BaseModel

from paperlathe.document import Document
from paperlathe.errors import BadReply
from paperlathe.events import PlanDecided
from paperlathe.mining import Findings
from paperlathe.model import Part, Prompt
from paperlathe.plan import ResearchPlan, ResearchTask
from paperlathe.plan_checks import MAX_RESEARCH_TASKS, plan_faults
from paperlathe.research import LIMITS
from paperlathe.research.evidence import PROMPTS as SHARED
from paperlathe.research.evidence import question_part
from paperlathe.research.library import describe_places, split_documents
from paperlathe.retrieval.language import script_language
from paperlathe.runtime.job import Job
from paperlathe_planner.call_keys import PlanningKey
from paperlathe_planner.requirements import PROMPTS


class Proposal(BaseModel):
    reply: str = ""
    title: str = ""
    language: str = ""
    tasks: list[ResearchTask] = []
    assumptions: list[str] = []
    open_questions: list[str] = []


async def plan_research(job: Job) -> ResearchPlan | str:
    """A plan, or the whole answer if there is nothing to research."""
    request = (await job.live_state()).request
    question, options = request.question, request.options
    language = options.language or script_language(question) or ""
    if options.effort == "quick":
        task = ResearchTask(name="answer", kind="research", goal=question)
        return ResearchPlan(title=question, language=language, tasks=[task])
    await job.progress("plan", "Planning the research")
    most = LIMITS[options.effort].tasks
    proposal = await _ask(job, "research", options.language or "", most, "")
    if not proposal.tasks:
        return proposal.reply
    return _plan_of(proposal, question, options.language or proposal.language or language)


async def revise_research(job: Job, plan: ResearchPlan, decision: PlanDecided) -> ResearchPlan:
    await job.progress("plan", f"Revising plan {decision.round}")
    shown = plan.model_dump_json(indent=1, exclude={"version", "kind"})
    revision = PROMPTS.render("research_revise", plan=shown, changes=decision.feedback)
    purpose = f"revision{decision.round}"
    proposal = await _ask(job, purpose, plan.language, MAX_RESEARCH_TASKS, revision)
    return _plan_of(proposal, plan.title, proposal.language or plan.language)


def _plan_of(proposal: Proposal, title: str, language: str) -> ResearchPlan:
    return ResearchPlan(
        title=proposal.title or title,
        language=language,
        tasks=proposal.tasks,
        assumptions=proposal.assumptions,
        open_questions=proposal.open_questions,
    )


async def _ask(job: Job, purpose: str, language: str, most: int, revision: str) -> Proposal:
    def check(proposal: Proposal) -> None:
        if proposal.reply.strip() and not proposal.tasks and not revision:
            return
        faults = plan_faults(_plan_of(proposal, "", ""), job.settings)
        if len(proposal.tasks) > most:
            faults.append(f"Plan at most {most} tasks.")
        if faults:
            raise BadReply("\n".join(faults))

    state = await job.live_state()
    request, options = state.request, state.request.options
    library = split_documents(await job.load(Document, state.document), request)
    leads = (await job.load(Findings, state.mined)).leads
    parts = [
        await question_part(job, language),
        Part(describe_places(library, job.settings, offline=options.offline)),
        *([Part(PROMPTS.render("research_leads", leads=leads), drop=1)] if leads else []),
        *([Part(revision)] if revision else []),
    ]
    system = PROMPTS.render("research_plan", tasks=SHARED.render("tasks", most=most))
    inputs = (request.question, options.instructions, language, state.document, most, revision)
    model = await PlanningKey.of(*inputs).model(job, "plan")
    return await model.ask_json("planner", purpose, Prompt(system, parts), Proposal, check)
