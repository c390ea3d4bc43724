import json

import pytest

from paperlathe.plan import Experiment
from paperlathe.reproduction.hand_edits import with_checked_edits
from paperlathe.reproduction.repository import PLAN, plan_file, plan_of
from tests.support import results

OTHER = Experiment(name="other", claims=["C3"], requirements=["R1"])
ODDLY_SPELT = results.CLAIMS[2].model_copy(update={"text": "e\u0301\u2028"})
WRITTEN = results.PLAN.model_copy(
    update={"experiments": [results.TRAIN, OTHER], "claims": [*results.CLAIMS[:2], ODDLY_SPELT]}
)
TRAIN, ALL = ["C1", "C2"], ["C1", "C2", "C3"]


def labelled(plan, label="unchecked"):
    return [each.id for each in plan.claims if each.edited == label]


def read(plan):
    return plan_of({PLAN: json.dumps(plan).encode()})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_plan_that_is_only_saved_again_is_not_edited(encoding):
    text = json.dumps(json.loads(plan_file(WRITTEN)), indent=4, sort_keys=True, ensure_ascii=False)
    assert plan_of({PLAN: text.replace("\n", "\r\n").encode(encoding)}) == WRITTEN


@pytest.mark.parametrize(
    ("part", "edit", "claims"),
    [
        ("claims", {"value": 1.6}, TRAIN),
        ("claims", {"printed": "1"}, TRAIN),
        ("claims", {"spread": 2}, TRAIN),
        ("claims", {"paper_runs": 1}, TRAIN),
        ("claims", {"beats": ["C3"]}, ALL),
        ("experiments", {"seeds": 1}, TRAIN),
        ("experiments", {"smaller_scale": "Half."}, TRAIN),
        ("experiments", {"name": "renamed"}, TRAIN),
        ("resources", {"source": "hf:other/mnist"}, TRAIN),
        ("requirements", {"text": "Anything."}, ALL),
        ("experiments", {"estimated_seconds": 5, "needs_gpu": True}, []),
        ("modules", {"extra_files": ["src/nets/own.txt"]}, []),
    ],
)
def test_an_edit_labels_the_claims_that_rest_on_it(part, edit, claims):
    plan = json.loads(plan_file(WRITTEN))
    plan[part][0] |= edit
    assert labelled(read(plan)) == claims


def test_the_label_outlasts_later_jobs_and_its_own_removal():
    edited = read(json.loads(plan_file(WRITTEN)) | {"digests": {}})
    again = json.loads(plan_file(edited))
    assert labelled(edited) == labelled(read(again)) == ALL
    again["claims"][2]["edited"] = None
    assert labelled(read(again)) == labelled(with_checked_edits(WRITTEN, edited)) == ALL
