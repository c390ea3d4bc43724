"""The rule for each status, and for the outcome of a job."""

import re
from collections.abc import Mapping, Sequence

from paperlathe.events import Outcome
from paperlathe.plan import Requirement
from paperlathe.report import (
    Check,
    Mutant,
    Problem,
    RequirementStatus,
    TestResult,
    TracedRequirement,
)
from paperlathe_coder.evidence.mutants import choose_mutants
from paperlathe_coder.evidence.results import TestRun
from paperlathe_coder.evidence.witnesses import disqualified, witnesses
from paperlathe_coder.python.hyperparameters import stated_value, wrong_literal
from paperlathe_coder.python.marks import Mark, find_marks
from paperlathe_coder.python.source import Files
from paperlathe_coder.python.statements import own_lines

NO_READING = Check(
    name="second_reading", result="not_applicable", detail="No second reading was made."
)


def judge(
    requirements: Sequence[Requirement],
    files: Files,
    run: TestRun | None,
    mutants: Mapping[str, Sequence[Mutant]],
    objections: Mapping[str, str],
    readings: Mapping[str, Check] | None = None,
) -> list[TracedRequirement]:
    """`run` is none if the code was not run. `readings` has each second reading's result."""
    located = find_marks(files)
    traced = []
    for requirement in requirements:
        id = requirement.id
        marks, own_mutants = located.get(id, []), list(mutants.get(id, []))
        status, reason = _status(requirement, marks, files, run, own_mutants, objections.get(id))
        reading = (readings or {}).get(id, NO_READING)
        if status == "verified" and reading.result == "failed":
            status, reason = "implemented", reading.detail
        traced.append(
            TracedRequirement(
                **{name: getattr(requirement, name) for name in Requirement.model_fields},
                status=status,
                reason=reason,
                code=[mark.location for mark in marks],
                tests=run.of(id) if run else [],
                mutants=own_mutants,
                objection=objections.get(id),
                checks=[reading],
            )
        )
    return traced


def _status(
    requirement: Requirement,
    marks: list[Mark],
    files: Files,
    run: TestRun | None,
    mutants: list[Mutant],
    objection: str | None,
) -> tuple[RequirementStatus, str]:
    if not marks:
        return "missing", f"No working code is marked `implements: {requirement.id}`."
    if reason := _contradiction(requirement, marks, files, run):
        return "failing", reason
    if objection:
        return "failing", "The review objects to its code."
    if run is None:
        return "implemented", "The code was not run."
    reason = _untested(requirement, marks, files, run) or _unpinned(requirement, marks, mutants)
    return ("implemented", reason) if reason else ("verified", "")


def _contradiction(
    requirement: Requirement, marks: list[Mark], files: Files, run: TestRun | None
) -> str | None:
    value = stated_value(requirement)
    if value is not None and (reason := wrong_literal(value, marks)):
        return reason
    if run is None:
        return None
    if failed := [test for test in run.failures if requirement.id in test.requirements]:
        return f"It fails {_named(failed)}."
    marker = re.compile(rf"""requirement\([^)]*["']{re.escape(requirement.id)}["']""".encode())
    for path in run.collection_errors:
        if marker.search(files.get(path, b"")):
            return f"Its tests in {path} could not be loaded."
    return None


def _untested(
    requirement: Requirement, marks: list[Mark], files: Files, run: TestRun
) -> str | None:
    tests = run.of(requirement.id)
    if run.broken:
        return "The test run did not finish."
    if any(mark.is_web for mark in marks):
        return "Its code is in JavaScript, CSS or HTML, which is located but not mutated."
    if not tests:
        return "No test is marked for it."
    if skipped := [test for test in tests if test.outcome == "skipped"]:
        return f"Not all its tests ran: {_named(skipped)} skipped."
    lines = {(mark.source.path, n) for mark in marks for n in own_lines(requirement.id, mark)}
    if suspects := [test for test in run.failures if _executes(run, test, lines)]:
        return f"A failing test runs its lines: {_named(suspects)}."
    if not witnesses(requirement, files, run):
        reason = disqualified(tests[0], requirement, files, run)
        return f"No test of it counts. Take {_named(tests[:1])}: {reason}."
    return None


def _executes(run: TestRun, test: TestResult, lines: set[tuple[str, int]]) -> bool:
    executed = run.executed.get(test.id, {})
    return any((path, line) in lines for path in executed for line in executed[path])


def _unpinned(requirement: Requirement, marks: list[Mark], mutants: list[Mutant]) -> str | None:
    is_number = stated_value(requirement) is not None
    if not mutants:
        if choose_mutants(requirement, marks, 1):
            return "Its mutants were not run, or its tests do not pass apart from the others."
        if is_number:
            return "Its mark is not on a number that can be compared with the paper's."
        return "Its code has no operator, constant or result that can be mutated."
    fates = [mutant.fate for mutant in mutants]
    if survivors := fates.count("survived"):
        if is_number:
            return "No test shows that changing the value changes the output."
        return f"Its tests still pass with {survivors} of {len(fates)} deliberate faults."
    if "killed" not in fates:
        return "Its mutants only crashed or timed out; none failed an assertion."
    return None


def _named(tests: Sequence[TestResult]) -> str:
    names = ", ".join(f"`{test.id.partition('::')[2] or test.id}`" for test in tests[:3])
    return names + (f" and {len(tests) - 3} more" if len(tests) > 3 else "")


def problems_of(run: TestRun) -> list[Problem]:
    problems = [Problem(message=f"The test run did not finish. {run.broken}")] if run.broken else []
    for path, text in run.collection_errors.items():
        cause = text.strip().rpartition("\n")[2]
        problems.append(Problem(message=f"The tests could not be loaded: {cause}", path=path))
    for path in dict.fromkeys(test.path for test in run.failures):
        failed = [test for test in run.failures if test.path == path]
        count = "1 test fails" if len(failed) == 1 else f"{len(failed)} tests fail"
        problems.append(Problem(message=f"{count}: {_named(failed)}.", path=path))
    if not problems and not run.passed:
        problems.append(Problem(message="No test ran."))
    return problems


def outcome_of(traced: Sequence[TracedRequirement], problems: Sequence[Problem]) -> Outcome:
    unmet = any(requirement.status in ("failing", "missing") for requirement in traced)
    return "partial" if problems or unmet else "complete"
