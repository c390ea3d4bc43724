"""Whether a requirement's tests pin its code, and if not, what is wanting."""

from collections.abc import Sequence
from functools import partial

from paperlathe.plan import Requirement
from paperlathe.report import Check, Mutant, TestResult
from paperlathe_coder.evidence.bypasses import bypasses_of
from paperlathe_coder.evidence.mutants import choose_mutants, is_setting
from paperlathe_coder.evidence.results import TestRun
from paperlathe_coder.evidence.witnesses import disqualified, witnesses
from paperlathe_coder.python.computation import computation_of
from paperlathe_coder.python.hyperparameters import stated_values
from paperlathe_coder.python.marks import Mark
from paperlathe_coder.python.source import Files
from paperlathe_coder.python.statements import own_lines
from paperlathe_coder.python.structure import Structure
from paperlathe_coder.python.unused import dropped_terms

_FORMULAS = ("equation", "algorithm", "metric", "architecture", "baseline")
_PROCEDURES = ("data", "experiment")
_OFFERED_TO_ALL = ("seed", "quick", "out", "out_dir", "data_dir", "resources", "context", "run")
"""What every experiment or loader is given, whether or not it has a use for it."""
_check = partial(Check, name="pinned_by_tests")


def _failed(detail: str, remedy: str) -> Check:
    return _check(result="failed", detail=detail, remedy=remedy)


def pinning(
    requirement: Requirement,
    structure: Structure,
    files: Files,
    run: TestRun | None,
    mutants: list[Mutant],
) -> Check:
    """`mutants` are those that were not excused."""
    marks = structure.marks.get(requirement.id, [])
    if not marks:
        return _check(result="not_applicable", detail="It has no code.")
    if run is None:
        remedy = "Run `paperlathe audit` on a machine with a working sandbox."
        return _failed("The code was not run.", remedy)
    kills = sum(mutant.fate == "killed" for mutant in mutants)
    faults = "1 deliberate fault" if kills == 1 else f"{kills} deliberate faults"
    return (
        _untested(requirement, marks, files, run)
        or _bypassed(requirement, structure)
        or _unstated(mutants)
        or _unpinned(requirement, marks, mutants)
        or _incomplete(requirement, structure)
        or _check(result="passed", detail=f"The tests catch {faults}, and miss none that matters.")
    )


def _untested(
    requirement: Requirement, marks: list[Mark], files: Files, run: TestRun
) -> Check | None:
    id, tests = requirement.id, run.of(requirement.id)
    if run.broken:
        return _failed("The test run did not finish.", "Mend what stops the test run.")
    if any(mark.is_web for mark in marks):
        return _failed(
            "Its code is in JavaScript, CSS or HTML, which is located but not mutated.",
            "Check it by hand, since only Python can be verified.",
        )
    if not tests:
        remedy = f'Add a test with `@pytest.mark.requirement("{id}")`.'
        return _failed("No test is marked for it.", remedy)
    if failed := [test for test in run.failures if id in test.requirements]:
        return _failed(f"It fails {named(failed)}.", "Mend the code, or the test if that is wrong.")
    if skipped := [test for test in tests if test.outcome == "skipped"]:
        detail = f"Not all its tests ran: {named(skipped)} skipped."
        return _failed(detail, "Make the skipped tests run, or remove them.")
    lines = {(mark.source.path, n) for mark in marks for n in own_lines(id, mark)}
    if suspects := [test for test in run.failures if _executes(run, test, lines)]:
        detail = f"A failing test runs its lines: {named(suspects)}."
        return _failed(detail, f"Make {named(suspects)} pass.")
    if not witnesses(requirement, files, run):
        reason = disqualified(tests[0], requirement, files, run)
        return _failed(
            f"No test of it counts. Take {named(tests[:1])}: {reason}.",
            "Add a test that compares the code's result with a value worked out apart from it.",
        )
    return None


def _executes(run: TestRun, test: TestResult, lines: set[tuple[str, int]]) -> bool:
    executed = run.executed.get(test.id, {})
    return any((path, line) in lines for path in executed for line in executed[path])


def _bypassed(requirement: Requirement, structure: Structure) -> Check | None:
    return next((_failed(*each) for each in bypasses_of(requirement, structure)), None)


def _unstated(mutants: list[Mutant]) -> Check | None:
    for mutant in mutants:
        if mutant.concern and mutant.fate == "survived":
            remedy = "Remove it, or if it is meant, add a test that fails when"
            return _failed(mutant.concern, f"{remedy} {_change(mutant)}.")
    return None


def _change(mutant: Mutant) -> str:
    lines = mutant.diff.split("\n")
    new = [line[2:] for line in lines if line[:1] == "+" and f"-{line[1:]}" not in lines]
    changed = next(iter(new), "").partition("  #")[0].strip()
    return f"{mutant.path}:{mutant.line} becomes `{changed}`"


def _unpinned(requirement: Requirement, marks: list[Mark], mutants: list[Mutant]) -> Check | None:
    is_number = bool(stated_values(requirement))
    if not mutants:
        if choose_mutants(requirement, marks, 1):
            return _failed(
                "Its mutants were not run, or none of its tests passes alone and with any seed.",
                "Make its tests independent of each other and of chance.",
            )
        if is_number:
            detail = "Its mark is not on a number that can be compared with the paper's."
            return _failed(detail, "Move the mark to the line that has the number.")
        detail = "Its code has no operator, constant or result that can be mutated."
        return _failed(detail, "Move the mark to the statements that compute it.")
    if survivors := [mutant for mutant in mutants if mutant.fate == "survived"]:
        remedy = f"Add a test that fails when {_change(survivors[0])}"
        more = f", and likewise for {len(survivors) - 1} more" if len(survivors) > 1 else ""
        detail = f"Its tests still pass with {len(survivors)} of {len(mutants)} deliberate faults."
        if is_number and any(_is_at(mark, each) for mark in marks for each in survivors):
            detail = "No test shows that changing the value changes the output."
        return _failed(detail, f"{remedy}{more}.")
    remedy = "Add a test that asserts on a value which depends on it."
    telling = [m for m in mutants if not is_number or any(_is_at(mark, m) for mark in marks)]
    if all(mutant.fate != "killed" for mutant in telling):
        return _failed("Its mutants only crashed or timed out; none failed an assertion.", remedy)
    for mark in filter(is_setting, marks):
        place, here = mark.location, [mutant for mutant in mutants if _is_at(mark, mutant)]
        if here and all(mutant.fate != "killed" for mutant in here):
            where = f"`{place.symbol}` in {place.path}"
            return _failed(
                f"No assertion fails when {where} changes; the tests only crash.", remedy
            )
    return None


def _is_at(mark: Mark, mutant: Mutant) -> bool:
    place = mark.location
    return mutant.path == place.path and place.line <= mutant.line <= place.end_line


def _incomplete(requirement: Requirement, structure: Structure) -> Check | None:
    if requirement.kind not in (*_FORMULAS, *_PROCEDURES):
        return None
    parts = computation_of(requirement.id, structure, (), ())
    functions = (structure.function_of(part.statement) for part in parts if part.role != "caller")
    for function in filter(None, dict.fromkeys(functions)):
        spare = () if requirement.kind in _FORMULAS else _OFFERED_TO_ALL
        if dropped := next(dropped_terms(function, structure, spare), None):
            return _failed(
                f"A term may be missing, which no mutant can show: {dropped}.",
                "Use the value as the paper does, or remove it if the paper has no such term.",
            )
    return None


def named(tests: Sequence[TestResult]) -> str:
    names = ", ".join(f"`{test.id.partition('::')[2] or test.id}`" for test in tests[:3])
    return names + (f" and {len(tests) - 3} more" if len(tests) > 3 else "")
