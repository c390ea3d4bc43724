"""The prompts of a module's writer and tester, laid out so that most of each is cached."""

from collections.abc import Sequence
from dataclasses import replace

from paperlathe.document import Block, Document
from paperlathe.model import Part, Prompt
from paperlathe.model.fitting import Transcript
from paperlathe.plan import CodePlan
from paperlathe.retrieval.excerpts import cited_blocks, crops_of
from paperlathe.retrieval.figures import figures_for, method_figures
from paperlathe_coder.context import StepContext
from paperlathe_coder.prompting import briefing
from paperlathe_coder.prompting.experiments import experiment_parts

BREAK_EVEN = 1.2
"""The modules of a plan times the price of cached input, as a share of the plain price. Up to
this, reading all contracts from the cache costs less than sending each module its neighbours'."""
UNRELATED = 100
"""When replies fill the window, the contracts that a module cannot import are dropped first."""


async def authoring_prompt(
    context: StepContext, template: str, own: Sequence[Part], task: str
) -> Prompt:
    """What all modules see, what this one's writer and tester see, then `own` and the task."""
    module, requirements = context.module, context.plan.requirements
    # Every picture is here, since Claude shares nothing between a prompt with and one without.
    sources = [
        *await briefing.diagram_parts(context, requirements),
        *await briefing.source_parts(context, requirements, all_crops=True),
    ]
    experiments = experiment_parts(context.plan, [module])
    is_read_twice = await _is_read_twice(context)
    if is_read_twice and (plan := await _plan_to_share(context)):
        pair = [*sources, *experiments]
        parts = [*await _plan_parts(context, plan), *(_cached(pair) if pair else []), *own]
        whole = Prompt(briefing.system(context, "write_or_test"), [*parts, Part(task)])
        if Transcript(whole.system, whole.parts).tokens <= await context.model.window("coder"):
            return whole
    shared = [
        *briefing.project_parts(context),
        *briefing.dependency_parts(context, {}, briefing.TESTER_SHARE),
        *sources,
        briefing.contract_part(module, {}),
        *experiments,
    ]
    if template == "write":
        own = [*briefing.further_docstring_parts(context), *own]
    system, rules = briefing.system(context, "module"), briefing.system(context, template)
    if not is_read_twice:
        return Prompt(f"{system}\n\n{rules}", [*shared, *own, Part(task)])
    return Prompt(system, [*_cached(shared), *own, Part(f"# Your task\n\n{rules}"), Part(task)])


def _cached(parts: Sequence[Part]) -> list[Part]:
    return [*parts[:-1], replace(parts[-1], cache=True)]


async def _is_read_twice(context: StepContext) -> bool:
    """Writing to the cache costs extra. An edit has a prompt of its own, and a model a cache."""
    if context.start or not context.plan.has_tests(context.module):
        return False
    return await context.model.name("coder") == await context.model.name("tester")


async def _plan_to_share(context: StepContext) -> CodePlan | None:
    """The job's whole plan, if every module is to see it. A step holds only a part of it."""
    wanted = context.job.settings.all_contracts
    share = await context.model.cached_price_share("coder") if wanted is None else None
    if not context.module.is_python or not (wanted or share):
        return None
    plan = await context.job.load(CodePlan, (await context.job.state()).approved_plan)
    return None if share and share * len(plan.modules) > BREAK_EVEN else plan


async def _plan_parts(context: StepContext, plan: CodePlan) -> list[Part]:
    """The same for every module. It has a picture where one is safe, so that all prompts do."""
    first = method_pictures(await context.document(), plan)[:1]
    drops: dict[str, int | None] = {each.name: UNRELATED for each in plan.modules}
    drops |= {each.name: briefing.NEIGHBOUR for each in plan.closure(context.module.name)}
    drops[context.module.name] = None
    return _cached(
        [
            briefing.project_part(context),
            *briefing.assumption_parts(context, plan.assumptions),
            *(briefing.contract_part(each, {}, drops[each.name]) for each in plan.modules),
            *await crops_of(context.job, first, briefing.CROP),
        ]
    )


def method_pictures(document: Document, plan: CodePlan) -> list[Block]:
    """Those that every module may see. A table or any other figure may well show results."""
    cited = cited_blocks(document, plan.requirements)
    formulas = [block for block in cited if block.crop and block.kind in ("equation", "algorithm")]
    return [*formulas, *method_figures(figures_for(document, plan.requirements))]
