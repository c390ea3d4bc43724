"""The verdict on each of a paper's claims. Pure: no model has a say in it."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence

from paperlathe.plan import Claim
from paperlathe.report import ClaimVerdict, MeasuredClaim
from paperlathe.reproduction.tolerance import STANDARD_ERRORS, tolerance_of
from paperlathe.reproduction.trial import Sample, Trial

Ruling = tuple[ClaimVerdict, str]


def judge_claims(claims: Sequence[Claim], trials: Sequence[Trial]) -> list[MeasuredClaim]:
    """The last of the trials that measure a claim decides it."""
    measuring = {claim: trial for trial in trials for claim in trial.experiment.claims}
    return [_judge(claim, claims, measuring) for claim in claims]


def is_miss(claim: MeasuredClaim) -> bool:
    """Whether a sound measurement contradicts the claim, even if its trend holds."""
    if claim.verdict != "trend_holds" or claim.measured is None or claim.tolerance is None:
        return claim.verdict == "differs"
    at_full_scale = all(run.scale == "full" for run in claim.runs)
    return at_full_scale and abs(claim.measured - claim.value) > claim.tolerance


def duration(seconds: float) -> str:
    for unit, size in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:,.0f} {unit}"
    return "1 second" if seconds <= 1 else f"{math.ceil(seconds)} seconds"


def two_digits(number: float) -> str:
    """As in `300` and `0.035`, with no exponent for an ordinary size."""
    return f"{float(f'{number:.2g}'):g}"


def without_timing(reason: str) -> str:
    """For a repository's own files, which equal work leaves equal on any machine."""
    return re.sub(r"about [\d,]+ \w+ of compute, as the pilot timed it", "more compute", reason)


def _judge(claim: Claim, claims: Sequence[Claim], measuring: Mapping[str, Trial]) -> MeasuredClaim:
    trial = measuring.get(claim.id)
    if trial is None:
        reason = claim.not_run or "No experiment in the plan measures it."
        return MeasuredClaim.model_validate(dict(claim) | {"reason": reason, "not_run": reason})
    sample = trial.sample(claim.id)
    rivals = [each for each in claims if each.id in claim.beats or claim.id in each.beats]
    deviation = sample.deviation if sample else None
    tolerance = tolerance_of(claim, rivals, trial.experiment.seeds, deviation)
    if sample is None:
        verdict, reason = _not_run(trial)
    elif flaw := next(_flaws(claim, trial), None):
        verdict, reason = "not_comparable", flaw
    elif claim.kind == "ordering":
        verdict, reason = _rule_on_ordering(trial, sample)
    else:
        trend = _trend_holds(claim, claims, measuring)
        verdict, reason = _rule_on_number(claim, trial, sample, tolerance, trend)
    found = {
        "verdict": verdict,
        "reason": " ".join([reason, *(_circumstances(claim, trial) if sample else [])]),
        "not_run": None if sample else reason,
        "measured": sample and sample.mean,
        "measured_deviation": deviation,
        "tolerance": tolerance if claim.kind == "number" else None,
        "runs": trial.runs,
        "experiment": trial.experiment.name,
        "attempt": trial.attempt,
        "readings": trial.readings,
        "control": trial.pilot and trial.pilot.controls.get(claim.id),
    }
    return MeasuredClaim.model_validate(dict(claim) | found)


def _not_run(trial: Trial) -> Ruling:
    experiment = trial.experiment
    if problems := [each.problem for each in trial.resources if each.problem]:
        return "not_run", " ".join(problems)
    if trial.error:
        return "not_run", f"The experiment {experiment.name} did not finish. {trial.error}"
    if trial.finished:
        return "not_run", f"The experiment {experiment.name} ran, but did not report this number."
    timed = trial.pilot and trial.pilot.estimates.get("full")
    needs = [f"the resource {name}" for name in experiment.resources if not trial.resources]
    needs += ["a GPU (--gpu)"] if experiment.needs_gpu else []
    if seconds := timed or experiment.estimated_seconds:
        basis = "as the pilot timed it" if timed else "by the plan's guess"
        needs.append(f"about {duration(seconds * experiment.seeds)} of compute, {basis}")
    return "not_run", (
        f"The job did not run it. It needs {' and '.join(needs) or 'more compute'}. "
        "`paperlathe reproduce` with --compute carries on from here."
    )


def _flaws(claim: Claim, trial: Trial) -> Iterator[str]:
    """Why a number that was measured says nothing about the paper's."""
    if claim.edited == "unchecked":
        yield (
            "The claims, requirements, data or protocol were edited by hand in "
            "paperlathe-plan.json, so they may not be the paper's. Restore the file that the "
            "paper's job wrote, or edit the plan in a fork of that job, which has the paper."
        )
    for resource in trial.resources:
        if resource.stands_in:
            yield f"It was measured on stand-in data. {resource.stands_in}"
    if stand_ins := sorted({name for run in trial.finished for name in run.stand_ins}):
        yield f"It was measured on a stand-in for {', '.join(stand_ins)}."
    control = trial.pilot and trial.pilot.controls.get(claim.id)
    if not control:
        yield "No control was run, so nothing shows that the number was computed."
    elif not control.passed:
        yield f"Its control failed. {control.detail}"
    typed = trial.pilot.numbers_in_code.get(claim.id, {}) if trial.pilot else {}
    values = {run.metrics.get(claim.id) for run in trial.finished}
    if place := next((place for place, number in typed.items() if number in values), None):
        yield f"The code itself holds that very number, so it may have been typed in: {place}."
    yield from trial.doubts
    silent = [run for run in trial.finished if claim.id not in run.metrics]
    if lost := sorted(run.seed for run in (*trial.failed, *silent)):
        yield (
            f"The runs with seed {', '.join(map(str, lost))} gave no number, and a mean of the "
            f"others would be a choice among seeds. {trial.error or ''}"
        ).strip()


def _rule_on_number(
    claim: Claim, trial: Trial, sample: Sample, tolerance: float, trend: bool
) -> Ruling:
    distance = abs(sample.mean - claim.value)
    within = distance <= tolerance
    comparison = (
        f"{sample.mean:.4g} is {two_digits(distance)} from the paper's {claim.value:g}, "
        f"{'within' if within else 'beyond'} the tolerance of {two_digits(tolerance)}."
    )
    noise, shortfall = _noise(trial, sample), _shortfall(trial)
    # A match must not be luck. The whole protocol may have a standard error as large as the
    # tolerance, and a part of its seeds half of that.
    luck = noise / STANDARD_ERRORS if len(trial.finished) >= trial.experiment.seeds else noise
    if not shortfall and within and luck <= tolerance:
        return "reproduced", comparison
    missed = not shortfall and distance > max(tolerance, noise + _margin(trial, tolerance))
    if not shortfall and not missed:
        shortfall = "The runs are too few, or vary too much, to tell."
    reason = " ".join(filter(None, [comparison, shortfall]))
    if trend:
        return "trend_holds", f"The paper's ordering of the methods holds. {reason}"
    return "differs" if missed else "not_comparable", reason


def _rule_on_ordering(trial: Trial, sample: Sample) -> Ruling:
    """The runs measure the lead of the method that the paper puts ahead."""
    noise, lead = _noise(trial, sample), f"The lead is {sample.mean:.4g}"
    if sample.mean > noise:
        return "trend_holds", f"{lead}, so the paper's ordering holds. {_shortfall(trial)}".strip()
    if sample.mean < -noise and not _shortfall(trial):
        return "differs", f"{lead}, so the ordering is the opposite of the paper's."
    return "not_comparable", f"{lead}, which does not settle it. {_shortfall(trial)}".strip()


def _noise(trial: Trial, sample: Sample) -> float:
    """How far other seeds could move the mean. One run tells only if one was planned."""
    if sample.standard_error is None:
        return 0.0 if trial.experiment.seeds == 1 else math.inf
    return STANDARD_ERRORS * sample.standard_error


def _margin(trial: Trial, tolerance: float) -> float:
    """With seeds still to run, a miss counts only if they could not bring it within tolerance."""
    return 0.0 if len(trial.finished) >= trial.experiment.seeds else tolerance


def _shortfall(trial: Trial) -> str:
    """How the runs fall short of the paper's protocol; empty if they do not."""
    experiment = trial.experiment
    if trial.scale == "small":
        return f"It ran at a smaller scale than the paper's: {experiment.smaller_scale}"
    if experiment.departures:
        return f"It departs from the paper's protocol: {' '.join(experiment.departures)}"
    return ""


def _trend_holds(claim: Claim, claims: Sequence[Claim], measuring: Mapping[str, Trial]) -> bool:
    """Whether the claim is in some ordering that was measured, and all of those hold."""
    pairs = [
        (ahead, behind)
        for ahead in claims
        for behind in claims
        if behind.id in ahead.beats and claim.id in (ahead.id, behind.id)
    ]
    leads = [_leads(ahead, behind, measuring) for ahead, behind in pairs]
    return True in leads and False not in leads


def _leads(ahead: Claim, behind: Claim, measuring: Mapping[str, Trial]) -> bool | None:
    """None if the two were not measured alike."""
    first, second = measuring.get(ahead.id), measuring.get(behind.id)
    if not (first and second) or first.scale != second.scale or ahead.value == behind.value:
        return None
    ours, theirs = first.sample(ahead.id), second.sample(behind.id)
    if not (ours and theirs) or any(_flaws(ahead, first)) or any(_flaws(behind, second)):
        return None
    lead = (ours.mean - theirs.mean) * math.copysign(1, ahead.value - behind.value)
    return lead > math.hypot(_noise(first, ours), _noise(second, theirs))


def _circumstances(claim: Claim, trial: Trial) -> Iterator[str]:
    if claim.edited == "checked":
        yield "The user edited this experiment's claims, data or protocol in the plan."
    finished, planned = trial.finished, trial.experiment.seeds
    if len(finished) < planned:
        yield f"{len(finished)} of {planned} seeds were run."
    if imported := sum(run.imported for run in finished):
        yield f"{imported} of the {len(finished)} runs were imported, and not made by this job."
    for reading in trial.experiment.readings:
        option = trial.readings.get(reading.name, reading.default)
        yield f"{reading.question} It took this reading: {reading.options.get(option, option)}"
    if trial.attempt > 1:
        yield f"This is attempt {trial.attempt}; the earlier ones are listed too."
