"""What went wrong with the experiments, told to a model that must not learn the paper's numbers."""

from collections.abc import Iterator

from paperlathe.document import fenced
from paperlathe.report import MeasuredClaim
from paperlathe.reproduction.history import History, run_id
from paperlathe.reproduction.trial import Trial
from paperlathe.reproduction.verdicts import is_miss, judge_claims
from paperlathe.text import shorten

LOG_CHARS = 4000
CURVE_POINTS = 12


def troubled(history: History) -> list[Trial]:
    """The latest attempt's trials that crashed, failed a control or missed a claim."""
    return [
        trial
        for trial in history.attempts[-1].trials.values()
        if trial.has_fault or history.has_open_miss(trial)
    ]


def symptoms_of(history: History, trial: Trial) -> str:
    lines = [f"## Experiment `{trial.experiment.name}`", *_lines(history, trial)]
    return "\n\n".join(lines)


def _lines(history: History, trial: Trial) -> Iterator[str]:
    for reading in trial.experiment.readings:
        yield f"It ran with `{reading.name}={trial.readings.get(reading.name, reading.default)}`."
    if trial.error:
        yield f"It did not finish. {trial.error}"
    for name, held in trial.pilot.resources.items() if trial.pilot else ():
        yield f"The folder of `{name}` holds:\n{fenced(held)}"
    for claim, control in trial.pilot.controls.items() if trial.pilot else ():
        if not control.passed:
            yield f"The control of {claim} failed. {control.detail}"
    for each in judge_claims(history.plan.claims, [trial]):
        if each.measured is not None:
            yield f"{each.id} ({each.text}) came out as {each.measured:.5g}, {_distance(each)}."
    shown = next(iter([*trial.failed, *trial.finished]), None)
    for name, points in shown.curves.items() if shown else ():
        some = points[:: max(len(points) // CURVE_POINTS, 1)]
        yield f"Curve {name}: {', '.join(f'{value:.4g}' for _, value in some)}"
    log = history.results[run_id(trial, shown.scale, shown.seed)].log if shown else ""
    if log := (trial.pilot.log if trial.pilot else "") or log:
        yield f"Its output:\n{fenced(shorten(log, LOG_CHARS))}"


def _distance(claim: MeasuredClaim) -> str:
    """Coarse enough to point to a wrong unit, and too coarse to aim at."""
    if not is_miss(claim) or claim.measured is None:
        return "which needs no change"
    if claim.kind == "ordering":
        return "so the ordering is the opposite of the paper's"
    ratio = claim.measured / claim.value if claim.value else 1.0
    if ratio < 0:
        return "which has the opposite sign to the paper's number"
    if not 0.2 < ratio < 5:
        return f"many times {'larger' if ratio > 1 else 'smaller'} than the paper's number"
    return "which is beyond the tolerance around the paper's number"
