"""The prefix that a step shares with the whole job, and the modules that it asks together with."""

from collections.abc import Callable, Sequence

from paperlathe.formats import identity_of
from paperlathe.model import Batch, Prompt
from paperlathe.plan import Module
from paperlathe.retrieval.prefix import SharedPrefix, uses_prefix
from paperlathe.steps import KINDS
from paperlathe_coder.context import StepContext


async def shares_prefix(context: StepContext, role: str) -> bool:
    """An edit of existing code has prompts of its own."""
    if context.start or not context.module.is_python:
        return False
    return await uses_prefix(context.job, context.model, role)


async def prefix_of(whole: StepContext) -> SharedPrefix:
    document = await whole.document_without(whole.plan.claims)
    return await SharedPrefix.of(whole.job, whole.inputs.kind, document, whole.plan)


async def may_batch(context: StepContext, role: str, purpose: str) -> bool:
    if not (context.job.settings.batch_modules and await shares_prefix(context, role)):
        return False
    model = context.model
    return not (await model.is_replayed(role) or await model.has_reply(role, purpose))


def batch_with(
    module: Module, modules: Sequence[Module], size: Callable[[Module], int], limit: int
) -> tuple[int, list[Module]]:
    """The number and the members of its batch. Neighbours in the plan fill each up to the limit."""
    batches: list[list[Module]] = []
    for each in modules:
        if not batches or sum(map(size, [*batches[-1], each])) > limit:
            batches.append([])
        batches[-1].append(each)
    own = (pair for pair in enumerate(batches, 1) if module.name in (m.name for m in pair[1]))
    return next(own, (0, []))


def batch_of(whole: StepContext, number: int, members: Sequence[Module], prompt: Prompt) -> Batch:
    kind = KINDS[whole.step.kind]
    steps = [kind.step_id(each.name) for each in members]
    return Batch(kind.name, number, steps, identity_of([steps, whole.inputs]), prompt)
