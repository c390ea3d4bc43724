"""Which of a requirement's tests may testify for it."""

from functools import lru_cache

from paperlathe.plan import Requirement
from paperlathe.report import TestResult
from paperlathe_coder.evidence.results import TestRun
from paperlathe_coder.python.hyperparameters import stated_values
from paperlathe_coder.python.source import Files, read_source
from paperlathe_coder.python.weak import weak_tests

_weak_tests = lru_cache(maxsize=256)(weak_tests)


def witnesses(requirement: Requirement, files: Files, run: TestRun) -> list[TestResult]:
    tests = run.of(requirement.id)
    return [test for test in tests if not disqualified(test, requirement, files, run)]


def is_weak(test: TestResult, files: Files) -> str | None:
    """A test that compares a result with itself still fails on NaN, and so would kill mutants."""
    name = test.id.partition("::")[2].partition("[")[0]
    return _weak_tests(read_source(test.path, files.get(test.path, b"")).text).get(name)


def disqualified(
    test: TestResult, requirement: Requirement, files: Files, run: TestRun
) -> str | None:
    if reason := is_weak(test, files):
        return reason
    if stated_values(requirement) and not run.executed.get(test.id):
        return "it runs no code that uses the value"
    return None
