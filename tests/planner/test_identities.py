from dataclasses import dataclass, field

import pytest
from pydantic import create_model

from paperlathe.formats import digest_of, identity_of
from paperlathe.plan import Claim, CodePlan, Module, Passage, Project, Requirement, SetAside
from paperlathe.steps import CodeInputs
from paperlathe_planner.call_keys import PlanningKey
from paperlathe_planner.grounding import Extracted

REQUIREMENT = Requirement(
    id="R1",
    kind="hyperparameter",
    text="ε is 'small'",
    value=1e-08,
    source=Passage(blocks=["b1"], quote="10^{-8}"),
)
PLAN = CodePlan(
    project=Project(package="p", summary="“P”\n"),
    requirements=[REQUIREMENT],
    modules=[Module(name="m", path="src/p/m.py", contract="x = 1")],
    claims=[Claim(id="C1", text="t", value=3, source=REQUIREMENT.source)],
    set_aside=[SetAside(block="b2", label="2", reason="r")],
)
BLOB = digest_of(b"")
INPUTS = CodeInputs(
    kind="paper", document=BLOB, mined=BLOB, plan=PLAN, files={"a": BLOB, "b": BLOB}
)


def in_a_later_release(value, **changes):
    """The same value, in which every class has gained a field with a default."""
    if isinstance(value, list):
        return [in_a_later_release(each) for each in value]
    if not hasattr(type(value), "model_fields"):
        return value
    later = create_model(type(value).__name__, __base__=type(value), added=(list[int], []))
    return later(**{name: in_a_later_release(each) for name, each in value}, **changes)


def test_a_new_field_with_a_default_changes_no_identity():
    later = in_a_later_release(INPUTS)
    assert later.plan.requirements[0].source.added == []
    assert identity_of(later) == identity_of(INPUTS)
    assert identity_of(in_a_later_release(INPUTS, added=[1])) != identity_of(INPUTS)


def test_a_new_field_with_a_default_changes_no_planning_key():
    later = dataclass(
        type(
            "Extracted",
            (Extracted,),
            {"__annotations__": {"added": list}, "added": field(default_factory=list)},
        )
    )
    found, same = Extracted(PLAN.requirements), later(in_a_later_release(PLAN.requirements))
    assert PlanningKey.of("doc", same) == PlanningKey.of("doc", found)
    assert PlanningKey.of_revision(in_a_later_release(PLAN), "x") == PlanningKey.of_revision(
        PLAN, "x"
    )


def test_the_order_of_keys_does_not_count():
    reordered = INPUTS.model_copy(update={"files": {"b": BLOB, "a": BLOB}})
    assert identity_of(reordered) == identity_of(INPUTS)


@pytest.mark.parametrize(
    "change",
    [
        {"instructions": "x"},
        {"files": {"a": BLOB}},
        {"plan": PLAN.model_copy(update={"claims": []})},
    ],
)
def test_what_a_step_depends_on_counts(change):
    assert identity_of(INPUTS.model_copy(update=change)) != identity_of(INPUTS)


def test_the_planning_keys_of_release_0_1_0_are_rebuilt():
    """The digests are those that the release itself computes."""
    key = PlanningKey.of("doc", "segments", "")
    found = Extracted(PLAN.requirements, PLAN.set_aside, PLAN.claims)
    keys = {
        "a2b328d6e04726be": key,
        "a09e42b58d13c0f1": PlanningKey.of(key, found),
        "927a6ea26510c88e": key.narrowed("b7"),
        "5f29b3a2705ba97d": key.narrowed(PLAN.requirements),
        "7a7da32dd4ffbfce": PlanningKey.of_revision(PLAN, "Shorter."),
    }
    assert [each.released[:16] for each in keys.values()] == list(keys)
