"""Notices that a user has edited what a verdict rests on. Pure."""

from collections.abc import Collection, Mapping

from paperlathe.formats import identity_of
from paperlathe.plan import CodePlan, Experiment, HandEdit


def experiment_digests(plan: CodePlan) -> dict[str, str]:
    """What a repository's plan keeps of each experiment. It shows an edit, and is no signature."""
    requirements = identity_of(plan.requirements)
    return {each.name: identity_of([_basis(plan, each), requirements]) for each in plan.experiments}


def with_unchecked_edits(plan: CodePlan, digests: Mapping[str, str]) -> CodePlan:
    """For a repository's plan, which comes without its paper."""
    edited = [name for name, now in experiment_digests(plan).items() if digests.get(name) != now]
    return _labelled(plan, edited, "unchecked")


def with_checked_edits(plan: CodePlan, earlier: CodePlan | None) -> CodePlan:
    """For a plan that was held to the paper, which does not settle a protocol or a tolerance."""
    before = {each.name: _basis(earlier, each) for each in earlier.experiments} if earlier else {}
    edited = [each.name for each in plan.experiments if before.get(each.name) != _basis(plan, each)]
    unchecked = earlier and any(each.edited == "unchecked" for each in earlier.claims)
    return _labelled(plan, edited, "unchecked" if unchecked else "checked")


def _basis(plan: CodePlan, experiment: Experiment) -> str:
    """Its protocol, data and claims, and the rivals that bound their tolerances."""
    own = set(experiment.claims)
    beaten = {id for each in plan.claims if each.id in own for id in each.beats}
    return identity_of(
        [
            experiment.model_copy(update={"needs_gpu": False, "estimated_seconds": None}),
            [each for each in plan.resources if each.name in experiment.resources],
            [each for each in plan.claims if each.id in own | beaten or own & set(each.beats)],
        ]
    )


def _labelled(plan: CodePlan, experiments: Collection[str], edited: HandEdit) -> CodePlan:
    ids = {id for each in plan.experiments if each.name in experiments for id in each.claims}
    claims = [c.model_copy(update={"edited": edited}) if c.id in ids else c for c in plan.claims]
    return plan.model_copy(update={"claims": claims})
