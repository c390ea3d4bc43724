import pytest

from paperlathe.plan import Claim, Original, Passage, Requirement, TableCell
from paperlathe_gateway.plan_edits import source_faults, with_departures
from tests.support import results
from tests.support.sources import read

PAPER = """# Lines

The rate is 0.01 in all runs, and the error falls to 4.5 percent.

$$y = 2x + b \\tag{3}$$

| Method | Error |
| --- | --- |
| Ours | 1.50 ± 0.20 |
| Both | 2.5 / 1.50 ± 0.20 |
"""
RATE = Requirement(
    id="R1",
    kind="hyperparameter",
    text="The rate.",
    value=0.01,
    source=Passage(blocks=["b2"], quote="The rate is 0.01"),
)
LINE = Requirement(
    id="R2", kind="equation", text="", source=Passage(blocks=["b3"], quote=r"y = 2x + b \tag{3}")
)
ERROR = Claim(
    id="C1",
    text="",
    value=1.5,
    spread=0.2,
    printed="1.50",
    source=Passage(blocks=["b4"], quote="Ours | 1.50 ± 0.20"),
    cell=TableCell(table="", heads=["Error"], labels=["Ours"]),
)
FALLS = Claim(
    id="C2",
    text="",
    value=4.5,
    printed="4.5",
    source=Passage(blocks=["b2"], quote="the error falls to 4.5 percent"),
)
INVENTED = Original(text="", source=Passage(blocks=["b2"], quote="Any rate will do"))
OWN_RATE = {"value": 0.5, "requested": True, "departs_from": Original(**dict(RATE))}


@pytest.mark.parametrize(
    ("item", "edit", "fault"),
    [
        (RATE, {}, None),
        (LINE, {}, None),
        (ERROR, {}, None),
        (ERROR, {"cell": TableCell(table="", heads=["Error"], labels=["Both"])}, None),
        (RATE, OWN_RATE, None),
        (RATE, OWN_RATE | {"departs_from": INVENTED}, "departs from: its quote is not in the"),
        (RATE, {"value": 0.5}, "does not stand in its quote"),
        (RATE, {"value": 0.5, "requested": True}, "does not stand in its quote"),
        (RATE, {"source": Passage(blocks=["b2"], quote="The rate is 0.01 at first")}, "not in the"),
        (RATE, {"source": Passage(blocks=["b3"], quote="The rate is 0.01")}, "not in the"),
        (RATE, {"source": RATE.source.model_copy(update={"page": 9})}, "not on page 9"),
        (ERROR, {"value": 1.6}, "does not print"),
        (ERROR, {"spread": 2.0}, "does not print"),
        (ERROR, {"printed": "1"}, "`printed` must be '1.50'"),
        (ERROR, {"printed": ""}, "`printed` must be '1.50'"),
        (FALLS, {}, None),
        (FALLS, {"printed": "1"}, "`printed` must be '4.5'"),
        (ERROR, {"cell": None, "source": RATE.source}, "does not stand in its quote"),
    ],
)
def test_an_edit_is_held_to_the_document(tmp_path, item, edit, fault):
    edited = {"requirements": [], "claims": []}
    edited["claims" if isinstance(item, Claim) else "requirements"] = [item.model_copy(update=edit)]
    found = source_faults(results.PLAN.model_copy(update=edited), read(PAPER, tmp_path)[0], None)
    assert fault in found[0] if fault else found == []


def test_an_experiment_on_the_users_own_value_departs_from_the_paper():
    plan = results.PLAN.model_copy(update={"requirements": [RATE.model_copy(update=OWN_RATE)]})
    once = with_departures(plan)
    assert once.experiments[0].departures == ["The user asked for R1: The rate."]
    assert with_departures(once) == once


@pytest.mark.parametrize("edit", [{}, {"text": ""}, {"opt_in": True}])
def test_it_departs_too_if_its_own_list_leaves_the_value_out(edit):
    update = {
        "requirements": [RATE.model_copy(update=OWN_RATE | edit)],
        "experiments": [results.PLAN.experiments[0].model_copy(update={"requirements": []})],
    }
    assert with_departures(results.PLAN.model_copy(update=update)).experiments[0].departures
