"""Which runs the compute budget goes to. Pure."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass

from paperlathe.report import Scale
from paperlathe.reproduction.history import SCALES, run_id
from paperlathe.reproduction.trial import Trial

CHEAP_SHARE = 0.1
"""Of the time to spare, for one run."""


@dataclass(frozen=True)
class Run:
    trial: Trial
    scale: Scale
    seed: int
    seconds: float | None
    """What it is expected to take."""

    @property
    def id(self) -> str:
        return run_id(self.trial, self.scale, self.seed)


def runs_of(trial: Trial) -> Iterator[Run]:
    for scale in SCALES if trial.experiment.smaller_scale else SCALES[:1]:
        seconds = _expected_seconds(trial, scale)
        yield from (Run(trial, scale, seed, seconds) for seed in range(trial.experiment.seeds))


def _expected_seconds(trial: Trial, scale: Scale) -> float | None:
    """What finished runs took, or else what the pilot or the plan expects."""
    own = (run for run in trial.finished if not run.imported)
    if took := [run.seconds for run in own if run.scale == scale]:
        return sum(took) / len(took)
    if trial.pilot and scale in trial.pilot.estimates:
        return trial.pilot.estimates[scale]
    return trial.experiment.estimated_seconds if scale == "full" else None


def allocate(
    trials: Sequence[Trial], issued: Collection[str], inherited: Collection[str], seconds: float
) -> list[Run]:
    """The runs to add, with `seconds` to spare. `trials` has the headline experiment first.

    Each experiment gets one run: at full scale if that fits, and else at its declared smaller
    scale. Further seeds come after that, except for a cheap experiment's second, since one seed
    of several settles nothing. A run that a fork inherits costs nothing.
    """
    chosen: list[Run] = []

    def afford(run: Run) -> bool:
        nonlocal seconds
        # A run of unknown length gets all that is left, and is then timed for the next seeds.
        cost = 0.0 if run.id in inherited else seconds if run.seconds is None else run.seconds
        if run.id not in inherited and (cost > seconds or seconds <= 0):
            return False
        seconds -= cost
        chosen.append(run)
        return True

    cheap, further = CHEAP_SHARE * seconds, list[Run]()
    for trial in trials:
        for run in _after_first(trial, issued, afford):
            if run.seed == 1 and run.seconds is not None and run.seconds <= cheap:
                afford(run)
            else:
                further.append(run)
    for run in sorted(further, key=lambda run: run.seed):
        afford(run)
    return chosen


def _after_first(trial: Trial, issued: Collection[str], afford: Callable[[Run], bool]) -> list[Run]:
    """Settles the experiment's scale by its first run, and returns the other seeds there."""
    runs = list(runs_of(trial))
    first = next((run for run in runs if run.id in issued), None)
    first = first or next((run for run in runs if run.seed == 0 and afford(run)), None)
    if first is None:
        return []
    others = (run for run in runs if run.scale == first.scale and run is not first)
    return [run for run in others if run.id not in issued]
