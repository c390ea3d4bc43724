"""Which of the runs that a user made elsewhere count."""

import json

import pytest

from paperlathe.plan import Resource
from paperlathe_coder.python.scaffold.experiments import KIT_DIGESTS, experiment_files, is_kit_file
from paperlathe_coder.steps.imports import _code_digest, _objections, _record, _uncovered
from tests.support.results import PLAN

FILES = {"src/nets/reproduce.py": b"x = 1\n"}
RUN = {
    "experiment": "train",
    "seed": 1,
    "scale": "full",
    "readings": {},
    "stand_ins": [],
    "code": _code_digest(PLAN, FILES),
    "resources": {},
    "metrics": {"C1": 1.5, "C2": 2},
}


def record(**changes):
    return _record(json.dumps(RUN | changes).encode())


def test_a_record_is_imported_whatever_it_says_of_itself():
    run = record(imported=False, images=["../x"])
    assert (run.imported, run.images, list(_objections(run, PLAN, FILES))) == (True, [], [])


@pytest.mark.parametrize(
    ("changes", "why"),
    [
        ({"code": "0" * 64}, "code has changed"),
        ({"stand_ins": ["mnist"]}, "stand-in for mnist"),
        ({"seed": 2}, "Only seeds 0 to 1"),
        ({"scale": "small"}, "no smaller scale"),
        ({"experiment": "other"}, "no experiment other"),
        ({"metrics": {"C1": 1.5}}, "lacks a finite number"),
        ({"metrics": {"C1": 1.5, "C2": float("nan")}}, "lacks a finite number"),
    ],
)
def test_a_run_that_does_not_fit_is_refused(changes, why):
    [objection] = _objections(record(**changes), PLAN, FILES)
    assert why in objection


def test_a_quick_run_and_a_bare_list_of_numbers_are_no_records():
    assert record(scale="quick") is None
    assert _record(b'{"experiment": "train", "seed": 0, "metrics": {"C1": 1}}') is None


def test_code_that_the_digest_does_not_cover_keeps_runs_out():
    assert not _uncovered(PLAN, FILES, [])
    assert "src/nets/extra.py" in _uncovered(PLAN, FILES | {"src/nets/extra.py": b""}, [])
    assert "runkit.py" in _uncovered(PLAN, FILES, ["src/nets/runkit.py"])


def test_the_present_kit_will_be_known_to_later_releases_but_no_edit_of_it():
    plan = PLAN.model_copy(update={"resources": [Resource(name="digits")]})
    kit = {path: data for path, data in experiment_files(plan).items() if path.endswith(".py")}
    assert len(kit) == len(KIT_DIGESTS)
    for path, data in kit.items():
        assert is_kit_file(path, data.replace(b"\n", b"\r\n")), f"Add {path} to KIT_DIGESTS."
        assert not is_kit_file(path, data + b"x = 1\n")
