import pytest

from paperlathe.report import Mutant, Problem, TestResult
from paperlathe_coder.evidence import TestRun, judge, mutants_of, outcome_of
from tests.evidence.example import CODE, REQUIREMENTS, TESTS, repository, requirement


async def audit(harness, files, requirements):
    run = await harness.test(files)
    trials = await harness.mutate(files, requirements, run, 6, 0)
    return judge(requirements, files, run, mutants_of(trials), {})


async def test_correct_code_is_verified(harness):
    traced = await audit(harness, repository(), REQUIREMENTS)
    assert [(each.status, each.reason) for each in traced] == [("verified", "")] * 10
    assert outcome_of(traced, []) == "complete"
    assert outcome_of(traced, [Problem(message="No README.")]) == "partial"


LOOSE = TESTS.replace('"R3", "R5"', '"R5"').replace("[-0.5]", "[-0.5], atol=1")
ECHO = TESTS.replace("[-1 + 1 / 19], rtol=1e-6", "[-1], atol=1")
AVERAGE = "assert average(2.0, 10.0, 0.75) == pytest.approx(4.0)"
SAME = "assert average(2.0, 10.0, 0.75) == average(2.0, 10.0, 0.75)"


@pytest.mark.parametrize(
    ("id", "old", "new", "tests", "status", "words"),
    [
        ("R1", "(1 - decay) * g", "g", TESTS, "failing", "test_average"),
        ("R1", "1 - decay) * g", "1 - decay) * g +", TESTS, "missing", "No working code"),
        ("R1", "import math", "import absent", TESTS, "failing", "could not be loaded"),
        ("R3", "v_hat) + EPSILON", "v_hat + EPSILON)", LOOSE, "implemented", "still pass"),
        ("R2", "v_hat) + EPSILON", "v_hat + EPSILON)", TESTS, "implemented", "failing test runs"),
        ("R6", "= 0.9 ", "= 0.99 ", ECHO, "failing", "gives 0.9, but src/lab/core.py:13 has 0.99"),
        ("R6", "config.decay", "0.8", ECHO, "implemented", "changing the value"),
        ("R1", "", "", TESTS.replace(AVERAGE, "average(1, 2, 0)"), "implemented", "nothing"),
        ("R1", "", "", TESTS.replace(AVERAGE, SAME), "implemented", "itself"),
    ],
    ids=lambda value: value[:20],
)
async def test_a_fault_is_not_verified(harness, id, old, new, tests, status, words):
    own = [each for each in REQUIREMENTS if each.id == id]
    (traced,) = await audit(harness, repository(CODE.replace(old, new), tests), own)
    assert traced.status == status
    assert words in traced.reason


async def test_a_number_in_a_config_file(harness):
    code = (
        "import tomllib\n"
        "def step(g):\n"
        "    with open('config.toml', 'rb') as file:\n"
        "        return g * tomllib.load(file)['rate']\n"
    )
    tests = (
        "import pytest\nfrom lab.core import step\n"
        "@pytest.mark.requirement('R1')\ndef test_step(): assert step(100) == pytest.approx(0.1)\n"
    )
    files = repository(code, tests) | {"config.toml": b"rate = 1e-3  # implements: R1\n"}
    (traced,) = await audit(harness, files, [requirement("R1", "hyperparameter", 0.001)])
    assert traced.status == "verified"


def result(outcome="passed"):
    path = "tests/test_core.py"
    return TestResult(id=f"{path}::test_a", path=path, outcome=outcome, requirements=["R1"])


PASSED = TestRun(results=[result()])


@pytest.mark.parametrize(
    ("run", "fates", "objections", "status"),
    [
        (PASSED, ["killed", "crashed", "timed_out"], {}, "verified"),
        (PASSED, ["killed", "survived"], {}, "implemented"),
        (PASSED, ["crashed", "timed_out"], {}, "implemented"),
        (PASSED, [], {}, "implemented"),
        (PASSED, ["killed"], {"R1": "A term is gone."}, "failing"),
        (None, ["killed"], {}, "implemented"),
        (TestRun(), ["killed"], {}, "implemented"),
        (TestRun(results=[result()], broken="Out of memory."), ["killed"], {}, "implemented"),
        (TestRun(results=[result(), result("skipped")]), ["killed"], {}, "implemented"),
        (TestRun(results=[result(), result("error")]), ["killed"], {}, "failing"),
    ],
)
def test_the_rule(run, fates, objections, status):
    mutants = {"R1": [Mutant(path="a.py", line=1, diff="", fate=fate) for fate in fates]}
    (traced,) = judge([requirement("R1")], repository(), run, mutants, objections)
    assert traced.status == status
    assert bool(traced.reason) == (status != "verified")


@pytest.mark.parametrize(
    ("code", "value", "status"),
    [
        ("N = 10**4  # implements: R1", 10000, "implemented"),
        ("B = (0.9, 0.999)  # implements: R1", 0.999, "implemented"),
        ("B = 0.9  # implements: R1\ny = 1 - B  # implements: R1", 0.9, "implemented"),
        ("B = 0.9  # implements: R1\nC = 0.8  # implements: R1", 0.9, "failing"),
        ("B = -0.9  # implements: R1", 0.9, "failing"),
        ("def f(p=3):  # implements: R1\n    return 2 * p", 2, "failing"),
    ],
)
def test_a_literal_is_compared_without_running(code, value, status):
    own = [requirement("R1", "hyperparameter", value)]
    assert judge(own, repository(code), None, {}, {})[0].status == status
