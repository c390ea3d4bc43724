"""A rough forecast of what a plan will take, for whoever reviews it."""

import math

from paperlathe.model import Model
from paperlathe.plan import CodePlan, ResearchPlan
from paperlathe.research import LIMITS, Limits
from paperlathe.retrieval.prefix import uses_prefix
from paperlathe.runtime.job import Job

CALLS_PER_MODULE = 6
"""Code, tests, review and second reading, and on average one repair and one sharper test."""
BATCHED_CALLS, MODULES_A_BATCH = 4, 5
"""Of those calls, how many a batch makes once for all its modules, and its usual size."""
INPUT_TOKENS, OUTPUT_TOKENS = 5000, 2000
CHECK_CALLS, CHECK_TOKENS = 3, (130_000, 12_000)
"""A reading, a mending and a ruling, of a repository that fits in one call."""
RESEARCH_OUTPUT_TOKENS = 1200


async def estimate(job: Job, plan: CodePlan | ResearchPlan) -> tuple[int, float | None]:
    model = Model(job, "plan", "")
    if (await job.state()).request.keep_code:
        return 0, 0.0
    if (await job.state()).request.kind == "check":
        return CHECK_CALLS, await model.price("reviewer", *CHECK_TOKENS)
    if isinstance(plan, CodePlan):
        modules = [module for module in plan.modules if module.edit] or plan.modules
        calls = CALLS_PER_MODULE * len(modules) + 1
        cost = await model.price("coder", calls * INPUT_TOKENS, calls * OUTPUT_TOKENS)
        may_batch = job.settings.batch_modules and not (await job.state()).request.edits_code
        if may_batch and await uses_prefix(job, model, "coder"):
            calls -= BATCHED_CALLS * (len(modules) - math.ceil(len(modules) / MODULES_A_BATCH))
        return calls, cost
    limits = LIMITS[(await job.state()).request.options.effort]
    calls = _research_calls(plan, limits)
    tokens = calls * limits.reading_tokens, calls * RESEARCH_OUTPUT_TOKENS
    return calls, await model.price("researcher", *tokens)


def _research_calls(plan: ResearchPlan, limits: Limits) -> int:
    """With every round used, and a second planning round that adds all it may."""
    researching = 1 + limits.rounds
    planned = sum(researching if task.kind == "research" else 2 for task in plan.tasks)
    further = 1 + limits.further_tasks * researching if limits.further_tasks else 0
    return planned + further + 2
