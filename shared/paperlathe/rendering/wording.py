"""The one wording of statuses, checks and counts, for the page, report.html and REPORT.md."""

from collections.abc import Sequence

from paperlathe.report import Check, CheckName, CheckResult, MutantCounts, TracedRequirement

STATUSES = {
    "verified": "Its tests notice deliberate faults in its code, and no other check fails.",
    "implemented": "Its code is located and nothing contradicts it, but a check is not met.",
    "failing": "A test, the paper's number or the review contradicts it.",
    "missing": "No code was located.",
}
OUTCOMES = {
    "complete": "Everything ran, and nothing is failing or missing.",
    "partial": "There is a result, but something is wrong with it or was not checked.",
    "failed": "The job stopped without a result.",
    "cancelled": "The job was cancelled.",
}
CHECKS: dict[CheckName, dict[CheckResult, str]] = {
    "pinned_by_tests": {
        "passed": "Pinned by tests",
        "failed": "Not pinned by tests",
        "not_applicable": "Not tried with deliberate faults",
    },
    "run_by_program": {
        "passed": "Run by the program",
        "failed": "Not run by the program",
        "not_applicable": "Not traced in a run",
    },
    "second_reading": {
        "passed": "Agreed with a second reading",
        "failed": "Disagreed with a second reading",
        "not_applicable": "Not confirmed by a second reading",
    },
}
SIGNS: dict[CheckResult, str] = {"passed": "✓", "failed": "✕", "not_applicable": "–"}
FATES = {
    "killed": "caught",
    "survived": "not noticed",
    "crashed": "crashed",
    "timed_out": "timed out",
}
REMEDY = "What would change that"
NO_PROOF = (
    "Verified is no proof: only a sample of possible faults is tried, and two readings of the "
    "source can share one mistake."
)
REPLAYED = "The model's replies came from a recording. No model was called in this job."
NOT_RUN = "The code was not run, so no requirement can be verified."


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def figure(value: float) -> str:
    return f"{value:.6g}"


def label(check: Check) -> str:
    return CHECKS[check.name][check.result]


def remedy(requirement: TracedRequirement) -> str:
    """The one thing that would change its status. A report from before checks has none."""
    if requirement.status == "verified":
        return ""
    failed = (each.remedy for each in requirement.checks if each.result == "failed")
    return requirement.remedy or next(filter(None, failed), "")


def fault_tally(requirements: Sequence[TracedRequirement]) -> str:
    """Names every fate that occurs, so that the parts add up to the whole."""
    counts = MutantCounts.of(requirements)
    rarer = {"crashed or timed out": counts.inconclusive, "excused as harmless": counts.excused}
    parts = [f"{counts.caught:,} caught", f"{counts.not_noticed:,} not noticed"]
    parts += [f"{count:,} {words}" for words, count in rarer.items() if count]
    return f"{plural(counts.total, 'deliberate fault')}: {', '.join(parts)}"


def check_tally(requirements: Sequence[TracedRequirement]) -> dict[str, str]:
    """For each check that was made at all, what came of it for all the requirements."""
    tally = {}
    for name, words in CHECKS.items():
        results = [c.result for each in requirements for c in each.checks if c.name == name]
        passed, failed = results.count("passed"), results.count("failed")
        rest = {"failed": failed, "had no result": len(requirements) - passed - failed}
        others = ", ".join(f"{count:,} {what}" for what, count in rest.items() if count)
        if passed or failed:
            share = f"{passed:,} of {len(requirements):,}"
            tally[words["passed"]] = f"{share} ({others})" if others else share
    return tally
