"""Asks for the plan of a code job: requirements, then modules and their contracts."""

from dataclasses import dataclass

from paperlathe.document import Document
from paperlathe.errors import BadReply
from paperlathe.events import PlanDecided
from paperlathe.model import CutOff, Model, Part, Prompt
from paperlathe.model.sections import split_sections
from paperlathe.plan import CodePlan, Module
from paperlathe.plan_checks import contract_fault
from paperlathe.rendering.wording import plural
from paperlathe.reproduction.briefing import runkit_contract
from paperlathe.request import JobRequest
from paperlathe.retrieval.excerpts import CONTEXT, passage_parts, requirement_lines, with_ids
from paperlathe.retrieval.figures import FOR_PLANNER, figure_parts, figures_for, method_figures
from paperlathe.retrieval.masking import text_without_results, without_results
from paperlathe.retrieval.prefix import SharedPrefix, requirement_parts, rules_part, uses_prefix
from paperlathe.runtime.concurrency import together
from paperlathe.runtime.job import Job
from paperlathe_planner.byline import front_matter
from paperlathe_planner.call_keys import PlanningKey
from paperlathe_planner.claims import numbered
from paperlathe_planner.dependency_check import check_dependencies
from paperlathe_planner.grounding import Extracted, Grounding
from paperlathe_planner.outline import PlanReader, as_reply
from paperlathe_planner.requirements import PROMPTS, extract
from paperlathe_planner.schedule import levels
from paperlathe_planner.supplied_data import data_parts, describe_data

DEPENDENCY_ROUNDS = 2


async def make_plan(job: Job) -> CodePlan:
    state = await job.live_state()
    document = await job.load(Document, state.document)
    key = PlanningKey.of(state.document, state.segments, state.request.options.instructions)
    if data := await describe_data(job, state.request):
        key = key.narrowed(data)
    await job.progress("requirements", "Reading the document")
    found = await extract(job, state, document, key, data_parts(data, for_plan=False))
    found.requirements = [
        each.model_copy(update={"id": f"R{n}"}) for n, each in enumerate(found.requirements, 1)
    ]
    found.claims = numbered(found.claims)
    await job.progress("plan", f"Planning for {plural(len(found.requirements), 'requirement')}")
    paper = document if state.request.kind == "paper" else None
    reader = PlanReader(found, job.settings, needs_experiment=paper is not None, paper=paper)
    model = await PlanningKey.of(key, found).model(job, "plan")
    planner = _Planner(job, state.request, without_results(document, found.claims), model, reader)
    return await planner.plan("outline", data_parts(data, for_plan=True))


async def revise_plan(job: Job, plan: CodePlan, decision: PlanDecided) -> CodePlan:
    state = await job.live_state()
    document = await job.load(Document, state.document)
    await job.progress("plan", f"Revising plan {decision.round}")
    found = Extracted(
        plan.requirements, plan.set_aside, plan.claims, plan.assumptions, plan.open_questions
    )
    reader = PlanReader(
        found, job.settings, state.request.kind == "paper", plan, Grounding(document.blocks)
    )
    model = await PlanningKey.of_revision(plan, decision.feedback).model(job, "plan")
    revision = PROMPTS.render(
        "revise", plan=as_reply(plan, plan.modules), changes=decision.feedback
    )
    aside = [document.by_id[each.block] for each in plan.set_aside if each.block in document.by_id]
    extra = [Part(f"# Set aside so far\n\n{with_ids(aside)}", drop=1000)] if aside else []
    extra += data_parts(await describe_data(job, state.request), for_plan=True)
    planner = _Planner(job, state.request, without_results(document, plan.claims), model, reader)
    return await planner.plan(f"revision{decision.round}", [*extra, Part(revision)])


def _with_contracts(plan: CodePlan) -> str:
    return as_reply(plan, [module for module in plan.modules if module.contract])


@dataclass(frozen=True)
class _Planner:
    job: Job
    request: JobRequest
    document: Document
    model: Model
    reader: PlanReader

    async def plan(self, purpose: str, extra: list[Part]) -> CodePlan:
        figures = figures_for(self.document, self.reader.found.requirements)
        figures += [each for each in method_figures(self.document.blocks) if each not in figures]
        extra = [*await figure_parts(self.job, figures[:FOR_PLANNER], CONTEXT), *extra]
        prompt = await self._prompt(extra)
        try:
            plan = await self.model.ask("planner", purpose, prompt, self.reader.read)
        except CutOff:
            less = await self._prompt([*extra, Part(PROMPTS.render("outline_only"))])
            plan = await self.model.ask("planner", f"{purpose}-short", less, self.reader.read)
        plan = await self._with_installable_dependencies(purpose, plan)
        for wave in levels(plan.modules):
            lacking = [module for module in wave if not module.contract]
            written = await together(self._contract(purpose, plan, each) for each in lacking)
            filled = {module.name: module for module in written}
            plan = plan.model_copy(
                update={"modules": [filled.get(m.name, m) for m in plan.modules]}
            )
        return plan

    async def _with_installable_dependencies(self, purpose: str, plan: CodePlan) -> CodePlan:
        """What is still wrong afterwards does not fail the job: `install` leaves it out."""
        told: set[str] = set()
        for attempt in range(DEPENDENCY_ROUNDS + 1):
            found = await check_dependencies(self.job, purpose, attempt, plan.project.dependencies)
            faults = [*found.unavailable, *found.outdated]
            if told >= set(faults) or attempt == DEPENDENCY_ROUNDS:
                break
            told.update(faults)
            task = PROMPTS.render("mend_dependencies", plan=_with_contracts(plan), faults=faults)
            try:
                plan = await self.model.ask(
                    "planner",
                    f"{purpose}-mend-dependencies",
                    await self._prompt([Part(task)], plan),
                    self.reader.amending(plan).read,
                )
            except BadReply:
                break
        for fault in faults:
            await self.job.warn(f"The plan keeps a doubtful dependency. {fault}")
        return plan

    async def _contract(self, purpose: str, plan: CodePlan, module: Module) -> Module:
        def parse(reply: str) -> Module:
            fences = [each.text for s in split_sections(reply, ["CONTRACT"]) for each in s.fences]
            filled = module.model_copy(update={"contract": fences[-1] if fences else ""})
            if fault := contract_fault(filled):
                raise BadReply(f"{fault} Send it in one fenced block.")
            return filled

        outline = as_reply(plan, [plan.module(name) for name in module.depends])
        requirements = plan.requirements_of(module)
        parts = [
            *passage_parts(self.document, requirements),
            Part(requirement_lines(requirements)),
            Part(PROMPTS.render("contract", outline=outline, name=module.name)),
        ]
        prompt = Prompt(self._system, parts)
        return await self.model.ask("planner", f"{purpose}-{module.name}", prompt, parse)

    @property
    def _system(self) -> str:
        return PROMPTS.render("plan", kind=self.request.kind, runkit=runkit_contract("<package>"))

    async def _prompt(self, extra: list[Part], plan: CodePlan | None = None) -> Prompt:
        found = plan or self.reader.found
        task = PROMPTS.render(
            "plan_task",
            front=front_matter(self.document) if self.reader.paper else "",
            open_questions=found.open_questions,
            claims=found.claims,
            instructions=self.request.options.instructions,
        )
        parts = [Part(text_without_results(task, found.claims)), *extra]
        if await uses_prefix(self.job, self.model, "planner"):
            prefix = await SharedPrefix.of(self.job, self.request.kind, self.document, found)
            return prefix.followed_by([rules_part(self._system), *parts])
        passages = passage_parts(self.document, found.requirements)
        return Prompt(self._system, [*passages, *requirement_parts(found), *parts])
