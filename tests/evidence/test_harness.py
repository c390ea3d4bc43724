from dataclasses import replace

from paperlathe_coder.evidence import harness as harness_module
from paperlathe_coder.evidence import mutants_of, problems_of
from paperlathe_coder.evidence.kills import Grounds
from tests.evidence.example import repository, requirement

UNRULY = """\
import os, sys, pytest
from lab.core import one

@pytest.fixture(scope="module")
def shared():
    return one()

@pytest.mark.requirement("R1", "R2", expected="by hand")
def test_first(shared): assert shared == 1
def test_second(shared): assert shared == 1
def test_wrong(tmp_path): assert (one(), tmp_path) == (2, object())
def test_exit(): sys.exit(0)
def test_hard_exit(): os._exit(0)
def test_pytest_exit(): pytest.exit("done", 0)
@pytest.mark.xfail
def test_xfail(): assert one() == 2
@pytest.mark.xfail
def test_xpass(): assert one() == 1
def test_skip(): pytest.skip("later")
def test_no_fixture(absent): pass
def test_dropped(): assert one() == 2
def test_last(): assert one() == 1
"""
ONE = "def one():\n    return 1\n"


def outcomes(run):
    return {test.id.partition("::test_")[2]: test.outcome for test in run.results}


async def test_only_a_real_pass_is_a_pass(harness):
    files = repository(ONE, UNRULY) | {
        "pyproject.toml": b'[tool.pytest.ini_options]\naddopts = "-k first"\n',
        "tests/conftest.py": b"def pytest_collection_modifyitems(items):\n"
        b"    items[:] = [item for item in items if 'dropped' not in item.name]\n",
        "tests/test_import.py": b"import absent\n",
        "tests/test_quit.py": b"import os\nos._exit(0)\n",
        "tests/test_stop.py": b"raise SystemExit(0)\n",
    }
    run = await harness.test(files)
    assert run.broken is None
    assert outcomes(run) == {
        **dict.fromkeys(["first", "second", "last"], "passed"),
        **dict.fromkeys(["wrong", "exit"], "failed"),
        **dict.fromkeys(["hard_exit", "pytest_exit", "no_fixture"], "error"),
        **dict.fromkeys(["xfail", "xpass", "skip", "dropped"], "skipped"),
    }
    assert sorted(run.collection_errors) == [
        f"tests/test_{n}.py" for n in ("import", "quit", "stop")
    ]
    first, second, wrong = run.results[:3]
    assert (first.requirements, first.expected_from, first.line) == (["R1", "R2"], "by hand", 8)
    assert run.executed[second.id] == {"src/lab/core.py": [2]}
    assert "tests/test_core.py:11" in wrong.message
    assert await harness.test(files) == run


async def test_an_endless_test_loses_no_other(harness):
    tests = "def test_endless():\n    while True: pass\ndef test_after(): assert len('a') == 1\n"
    run = await replace(harness, test_timeout=2).test(repository(ONE, tests))
    assert outcomes(run) == {"endless": "failed", "after": "passed"}
    assert "did not finish in time" in run.results[0].message


async def test_a_broken_conftest_is_a_problem(harness):
    run = await harness.test(repository() | {"tests/conftest.py": b"import absent\n"})
    assert "No module named 'absent'" in problems_of(run)[0].message


async def test_no_tests_is_a_problem(harness):
    run = await harness.test(repository(ONE, ""))
    assert [problem.message for problem in problems_of(run)] == ["No test ran."]


FATES = """\
def count(n):
    while n > 0:
        n -= 1  # implements: R1
    return n

def double(x):
    y = x + x  # implements: R2
    assert y == 2 * x
    return y

def check(x):
    bad = x < 0  # implements: R3
    if bad:
        raise ValueError

def half(x):
    return x / 2  # implements: R4
"""
FATE_TESTS = """\
import pytest
from lab.core import *
seen = []

@pytest.mark.requirement("R1")
def test_count(): assert count(3) == 0
@pytest.mark.requirement("R2")
def test_double():
    seen.append(1)
    assert double(2) == 4
@pytest.mark.requirement("R3")
def test_check():
    with pytest.raises(ValueError): check(-1)
@pytest.mark.requirement("R4")
def test_needs_another_test(): assert seen and half(0) == 0
"""


async def test_only_an_assertion_in_a_test_kills(harness):
    files = repository(FATES, FATE_TESTS)
    run = await harness.test(files)
    assert run.passed
    requirements = [requirement(f"R{n}") for n in range(1, 5)]
    mutants = mutants_of(await harness.mutate(files, requirements, run, 6, 0))
    assert {id: [mutant.fate for mutant in found] for id, found in mutants.items()} == {
        "R1": ["timed_out", "killed"],
        "R2": ["crashed", "crashed"],
        "R3": ["killed"],
        "R4": [],
    }
    assert (
        mutants["R3"][0].diff == "- bad = x < 0  # implements: R3\n+ bad = x >= 0  # implements: R3"
    )


COUNTED = '''\
"""A docstring."""
from __future__ import annotations
TABLE = {"half": lambda x: x / 2}
def spin():
    "Its docstring."
    for _ in range(600_000):
        pass
    if TABLE["half"](4) != 2:
        return 0
    return 1
'''


async def test_the_limit_is_cpu_time_and_a_long_test_is_counted_to_its_end(harness):
    tests = (
        "import time\nfrom lab import core\n"
        "def test_waits():\n    time.sleep(4.2)\n    assert core.__doc__ and core.spin.__doc__\n"
        "def test_spins():\n    assert core.spin() == 1\n"
    )
    run = await replace(harness, test_timeout=4).test(repository(COUNTED, tests))
    assert outcomes(run) == {"waits": "passed", "spins": "passed"}
    assert run.executed == {run.results[1].id: {"src/lab/core.py": [3, 6, 7, 8, 10]}}
    assert run.steps == {run.results[1].id: 600_004}


BASE = "SHIFT = 1\ndef unused(x):\n    return x\n"
SHIFTED = """\
from lab.base import SHIFT
def f(x):
    return 3 * x - max(SHIFT, 0)  # implements: R1
"""
SHIFTED_TESTS = """\
import pytest
from lab.core import f
@pytest.mark.requirement("R1")
def test_f(): assert f(2) == 5
"""


async def test_a_kill_outlasts_a_change_that_its_test_cannot_see(harness, monkeypatch):
    files = repository(SHIFTED, SHIFTED_TESTS) | {"src/lab/base.py": BASE.encode()}
    run, wanted, batches = await harness.test(files), [requirement("R1")], []
    carry_out = harness_module.carry_out

    async def counted(sandbox, environment, files, order, argv):
        batches.append(len(order["mutants"]))
        return await carry_out(sandbox, environment, files, order, argv)

    monkeypatch.setattr(harness_module, "carry_out", counted)
    monkeypatch.setattr(harness_module, "SMALLEST_BATCH", 2)
    first = await harness.mutate(files, wanted, run, 4, 0)
    assert [each.mutant.fate for each in first["R1"]] == ["killed"] * 4
    assert batches == [2, 2]

    repaired = files | {"src/lab/base.py": BASE.replace("return x", "return -x").encode()}
    assert await harness.mutate(repaired, wanted, run, 4, 0, None, first) == first
    assert batches == [2, 2]

    trial = first["R1"][0]
    for path, old, new in [
        ("src/lab/base.py", b"= 1", b"= 2"),
        ("src/lab/core.py", b"3 *", b"4 *"),
        (run.results[0].path, b"== 5", b"> 0"),
    ]:
        changed = files | {path: files[path].replace(old, new)}
        assert Grounds(changed, run).digest(trial.mutant.path, trial.killer) != trial.grounds
