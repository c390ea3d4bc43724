"""The claims that a request singles out, and the experiments that measure them."""

from collections.abc import Sequence

from paperlathe.plan import CodePlan, Experiment


def experiments_for(asked: Sequence[str], plan: CodePlan) -> list[Experiment]:
    """With no claim named, all that measure one."""
    return [each for each in plan.experiments if any(not asked or c in asked for c in each.claims)]


def unmeasured_claims(asked: Sequence[str], plan: CodePlan) -> str:
    """What is wrong with the choice, and the remedy; empty if nothing is."""
    measured = [claim for each in plan.experiments for claim in each.claims]
    if not (unknown := [each[:40] for each in asked if each not in measured]):
        return ""
    return (
        f"No experiment in the plan measures {', '.join(unknown[:10])}. "
        f"The claims that can be asked for are: {', '.join(measured) or 'none'}."
    )


def estimated_compute(asked: Sequence[str], plan: CodePlan) -> float | None:
    """The plan's guess at all the runs, in seconds; none if it makes no guess."""
    guessed = [each for each in experiments_for(asked, plan) if each.estimated_seconds]
    return sum((each.estimated_seconds or 0) * each.seeds for each in guessed) if guessed else None
