"""The mechanical evidence for a requirement: where its code is, and whether tests pin it."""

from paperlathe_coder.evidence.harness import Harness, Observed
from paperlathe_coder.evidence.results import TestRun, Trials, mutants_of
from paperlathe_coder.evidence.verdict import judge, outcome_of, problems_of
from paperlathe_coder.python.marks import locate
from paperlathe_coder.python.source import Files
from paperlathe_coder.python.weak import weak_tests

__all__ = [
    "Files",
    "Harness",
    "Observed",
    "TestRun",
    "Trials",
    "judge",
    "locate",
    "mutants_of",
    "outcome_of",
    "problems_of",
    "weak_tests",
]
