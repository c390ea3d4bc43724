"""The rule for each status, and for the outcome of a job."""

import re
from collections.abc import Mapping, Sequence

from paperlathe.events import Outcome
from paperlathe.plan import Requirement
from paperlathe.report import Check, Mutant, Problem, RequirementStatus, TracedRequirement
from paperlathe_coder.evidence.pinning import named, pinning
from paperlathe_coder.evidence.program import NO_PROGRAM
from paperlathe_coder.evidence.results import TestRun
from paperlathe_coder.python.hyperparameters import stated_values, wrong_literal
from paperlathe_coder.python.marks import Mark
from paperlathe_coder.python.source import Files
from paperlathe_coder.python.structure import structure_of

NO_READING = Check(
    name="second_reading", result="not_applicable", detail="No second reading was made."
)
_NO_CODE = Check(name="run_by_program", result="not_applicable", detail="It has no code.")


def judge(
    requirements: Sequence[Requirement],
    files: Files,
    run: TestRun | None,
    mutants: Mapping[str, Sequence[Mutant]],
    objections: Mapping[str, str],
    readings: Mapping[str, Check] | None = None,
    program: Mapping[str, Check] | None = None,
) -> list[TracedRequirement]:
    """`run` is none if the code was not run.

    `readings` has each second reading's result, and `program` what the traced quick run showed.
    """
    structure = structure_of(files)
    traced = []
    for requirement in requirements:
        id = requirement.id
        marks, tried = structure.marks.get(id, []), mutants.get(id, [])
        counted = [mutant for mutant in tried if not mutant.excuse]
        checks = [
            pinning(requirement, structure, files, run, counted),
            (program or {}).get(id, NO_PROGRAM) if marks else _NO_CODE,
            (readings or {}).get(id, NO_READING),
        ]
        status, reason, remedy = _status(requirement, marks, files, run, checks, objections.get(id))
        traced.append(
            TracedRequirement(
                **{name: getattr(requirement, name) for name in Requirement.model_fields},
                status=status,
                reason=reason,
                remedy=remedy,
                checks=checks,
                code=[mark.location for mark in marks],
                tests=run.of(id) if run else [],
                mutants=counted,
                excused_mutants=[mutant for mutant in tried if mutant.excuse],
                objection=objections.get(id),
            )
        )
    return traced


def _status(
    requirement: Requirement,
    marks: list[Mark],
    files: Files,
    run: TestRun | None,
    checks: list[Check],
    objection: str | None,
) -> tuple[RequirementStatus, str, str]:
    """With the reason for it, and the remedy."""
    mark = f"`implements: {requirement.id}`"
    if not marks:
        return (
            "missing",
            f"No working code is marked {mark}.",
            f"Write its code, and mark it {mark}.",
        )
    values = stated_values(requirement)
    if values and (reason := wrong_literal(values, marks)):
        return "failing", reason, "Put the paper's number at the mark."
    if run and (failed := [test for test in run.failures if requirement.id in test.requirements]):
        return (
            "failing",
            f"It fails {named(failed)}.",
            "Mend the code, or the test if that is wrong.",
        )
    marker = re.compile(rf"""requirement\([^)]*["']{re.escape(requirement.id)}["']""".encode())
    for path in run.collection_errors if run else ():
        if marker.search(files.get(path, b"")):
            return "failing", f"Its tests in {path} could not be loaded.", f"Make {path} import."
    if objection:
        remedy = "Compare the code with the paper, and mend it if the objection holds."
        return "failing", "The review objects to its code.", remedy
    # That the code may be wrong or unused matters more than a gap in its tests.
    for check in reversed(checks) if run else checks:
        if check.result == "failed":
            return "implemented", check.detail, check.remedy
    return "verified", "", ""


def problems_of(run: TestRun) -> list[Problem]:
    problems = [Problem(message=f"The test run did not finish. {run.broken}")] if run.broken else []
    for path, text in run.collection_errors.items():
        cause = text.strip().rpartition("\n")[2]
        problems.append(Problem(message=f"The tests could not be loaded: {cause}", path=path))
    for path in dict.fromkeys(test.path for test in run.failures):
        failed = [test for test in run.failures if test.path == path]
        count = "1 test fails" if len(failed) == 1 else f"{len(failed)} tests fail"
        problems.append(Problem(message=f"{count}: {named(failed)}.", path=path))
    if not problems and not run.passed:
        problems.append(Problem(message="No test ran."))
    return problems


def outcome_of(traced: Sequence[TracedRequirement], problems: Sequence[Problem]) -> Outcome:
    unmet = any(requirement.status in ("failing", "missing") for requirement in traced)
    return "partial" if problems or unmet else "complete"
