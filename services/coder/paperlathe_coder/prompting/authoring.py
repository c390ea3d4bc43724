"""The prompts of a module's writer and tester, laid out so that most of each is cached."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace

from paperlathe.model import Part, Prompt
from paperlathe.plan import Module
from paperlathe.retrieval.prefix import rules_part
from paperlathe_coder.context import StepContext
from paperlathe_coder.prompting import briefing
from paperlathe_coder.prompting.batching import (
    batch_of,
    batch_with,
    may_batch,
    prefix_of,
    shares_prefix,
)
from paperlathe_coder.prompting.edits import files_under_headings
from paperlathe_coder.prompting.experiments import experiment_parts

BATCH_CONTRACT_CHARS = 24_000
"""Tests run to about five times their contract, so those of a batch take about 30,000 tokens."""
UNRELATED = 100
"""When replies fill the window, the contracts that a module cannot import are dropped first."""


@dataclass(frozen=True)
class Assignment:
    """What one module's writer or tester is asked for."""

    template: str
    """That of its rules."""
    parts: Sequence[Part]
    task: str


Assign = Callable[[StepContext], Awaitable[Assignment]]


async def authoring_prompt(context: StepContext, role: str, assign: Assign) -> Prompt:
    if await shares_prefix(context, role):
        prompt = await _on_shared_prefix(await context.whole(), [context.module], assign)
        if await context.model.fits(role, prompt):
            return prompt
    return await _abridged(context, await assign(context))


async def draft_in_batch(
    context: StepContext, role: str, assign: Assign, paths: Sequence[str]
) -> None:
    """Has the step's first reply written together with those of its neighbours in the plan."""
    if not await may_batch(context, role, "write"):
        return
    whole = await context.whole()
    modules = [each for each in whole.plan.modules if each.is_python]
    number, members = batch_with(
        context.module, modules, lambda each: len(each.contract), BATCH_CONTRACT_CHARS
    )
    batch = batch_of(whole, number, members, await _on_shared_prefix(whole, members, assign))
    await context.model.take_share(
        role, "write", batch, lambda reply: files_under_headings(reply, paths)
    )


async def _on_shared_prefix(
    whole: StepContext, modules: Sequence[Module], assign: Assign
) -> Prompt:
    """All that writers and testers have in common comes before what these modules need."""
    plan = whole.plan
    drops: dict[str, int | None] = {each.name: UNRELATED for each in plan.modules}
    drops |= {below.name: briefing.NEIGHBOUR for m in modules for below in plan.closure(m.name)}
    drops |= {each.name: None for each in modules}
    parts = [
        briefing.project_part(whole),
        *(briefing.contract_part(each, {}, drops[each.name]) for each in plan.modules),
        replace(rules_part(briefing.system(whole, "write_or_test")), cache=True),
        *experiment_parts(plan, modules),
    ]
    tasks = []
    for module in modules:
        requirements, assignment = plan.requirements_of(module), await assign(whole.on(module))
        parts += await briefing.diagram_parts(whole, requirements)
        parts += [*await briefing.crop_parts(whole, requirements), *assignment.parts]
        tasks.append((module, assignment.task))
    task = Part(briefing.PROMPTS.render("module_tasks", tasks=tasks))
    return (await prefix_of(whole)).followed_by([*parts, task])


async def _abridged(context: StepContext, assignment: Assignment) -> Prompt:
    """What this module's writer and tester both see comes before what only one of them does."""
    module, requirements = context.module, context.plan.requirements
    shared = [
        *briefing.project_parts(context),
        *briefing.dependency_parts(context, {}, briefing.TESTER_SHARE),
        # Every picture is here, since Claude shares nothing between a prompt with and one without.
        *await briefing.diagram_parts(context, requirements),
        *await briefing.source_parts(context, requirements, all_crops=True),
        briefing.contract_part(module, {}),
        *experiment_parts(context.plan, [module]),
    ]
    own, task = list(assignment.parts), Part(assignment.task)
    if assignment.template == "write":
        own = [*briefing.further_docstring_parts(context), *own]
    system = briefing.system(context, "module")
    rules = briefing.system(context, assignment.template)
    if not await _is_read_twice(context):
        return Prompt(f"{system}\n\n{rules}", [*shared, *own, task])
    cached = [*shared[:-1], replace(shared[-1], cache=True)]
    return Prompt(system, [*cached, *own, rules_part(rules), task])


async def _is_read_twice(context: StepContext) -> bool:
    """Writing to the cache costs extra. An edit has a prompt of its own, and a model a cache."""
    if context.start or not context.plan.has_tests(context.module):
        return False
    return await context.model.name("coder") == await context.model.name("tester")
