"""Wrong code whose tests are correct but weak. bench/weak_tests.py has all the cases."""

import pytest

from tests.evidence.example import repository, requirement
from tests.support.weak_cases import Repository

ANCHORFIT = Repository.load("anchorfit")


def results(traced):
    return {check.name: check.result for check in traced.checks}


async def test_sound_code_is_verified_and_its_harmless_survivors_are_listed(harness, settings):
    wanted = [each for each in ANCHORFIT.requirements if each.id in ("R2", "R5", "R9")]
    traced = await Repository(ANCHORFIT.files, wanted, {}).audit(harness, settings)
    assert [(each.status, each.remedy) for each in traced] == [("verified", "")] * 3
    assert results(traced[1]) == {
        "pinned_by_tests": "passed",
        "run_by_program": "passed",
        "second_reading": "not_applicable",
    }
    assert "+ if abs(residual) < delta:" in "".join(m.diff for m in traced[1].excused_mutants)
    assert all(mutant.fate != "survived" for mutant in traced[1].mutants)


@pytest.mark.parametrize(
    ("case", "words"),
    [
        ("special-inputs", ["transpose(matrix)", "axis=", "(1 - alpha) * momentum", ".mean()"]),
        ("not-in-the-program", ["never executes the marked code of `shorten`", "alpha = 0.3"]),
        ("leftover-file", ["* 1.01"]),
    ],
)
async def test_wrong_code_is_not_verified(harness, settings, case, words):
    traced = await ANCHORFIT.audit(harness, settings, ANCHORFIT.cases[case])
    assert {each.status for each in traced} == {"implemented"}
    for each, word in zip(traced, words, strict=True):
        assert word in each.reason + "".join(m.diff for m in each.mutants if m.fate == "survived")
        assert each.remedy


def small(code, tests, *requirements, **files):
    head = "import os, random, time, pytest\nfrom lab.core import *\n"
    files = repository(code, head + tests) | {p: text.encode() for p, text in files.items()}
    return Repository(files, list(requirements), {})


async def test_a_test_that_fails_only_by_chance_or_by_what_is_left_kills_nothing(harness, settings):
    tests = """
import tempfile
@pytest.mark.requirement("R1")
@pytest.mark.parametrize("folder", [".", tempfile.gettempdir()])
def test_leaves_a_file(folder):
    assert not os.path.exists(f"{folder}/left")
    open(f"{folder}/left", "w").write(str(half(1)))
@pytest.mark.requirement("R1")
@pytest.mark.parametrize("turn", range(3))
def test_draws(turn):
    half(1)
    assert random.Random().random() + os.urandom(1)[0] / 256 > 0.3
"""
    sample = small("def half(x):\n    return x / 2  # implements: R1\n", tests, requirement("R1"))
    (traced,) = await sample.audit(harness, settings)
    assert {mutant.fate for mutant in traced.mutants} == {"survived"}


async def test_each_marked_setting_of_an_experiment_must_be_pinned(harness, settings):
    code = "def total(n):\n    return 2 * n  # implements: R1\n"
    tests = '@pytest.mark.requirement("R1")\ndef test_total(): assert total(3) == 6\n'
    config = {"config.toml": "[train]  # implements: R1\nwidths = [64, 32]\nshuffle = true\n"}
    sample = small(code, tests, requirement("R1", "experiment"), **config)
    (traced,) = await sample.audit(harness, settings)
    survivors = {m.diff.partition("\n+ ")[2] for m in traced.mutants if m.fate == "survived"}
    assert traced.status == "implemented"
    assert {"widths = [32, 32]", "widths = [64, 16]", "shuffle = false"} <= survivors
    assert results(traced)["run_by_program"] == "not_applicable"


async def test_what_an_earlier_trial_showed_is_not_tried_again(harness):
    code = "def half(x):\n    return x / 2  # implements: R1\n"
    loose = '@pytest.mark.requirement("R1")\ndef test_loose(): assert 1 < half(3) < 2\n'
    sharp = '@pytest.mark.requirement("R1")\ndef test_sharp(): assert half(3) == 1.5\n'
    files, wanted = small(code, loose).files, [requirement("R1")]
    run = await harness.test(files)
    first = await harness.mutate(files, wanted, run, 6, 0)
    assert sorted(trial.mutant.fate for trial in first["R1"]) == ["killed", "killed", "survived"]
    assert await type(harness)(None, None).mutate(files, wanted, run, 6, 0, first) == first
    files = small(code, loose + sharp).files
    second = await harness.mutate(files, wanted, await harness.test(files), 6, 0, first)
    assert {trial.mutant.fate for trial in second["R1"]} == {"killed"}
