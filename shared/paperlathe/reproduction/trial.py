"""All that is known of one experiment, on one version of the code with one set of readings."""

import math
import statistics
from dataclasses import dataclass, field

from paperlathe.plan import Experiment
from paperlathe.report import FetchedResource, RunRecord, Scale
from paperlathe.reproduction.runs import Cause, Piloted, Readings


@dataclass(frozen=True)
class Sample:
    """One claim's value in each finished run."""

    values: list[float]

    @property
    def mean(self) -> float:
        return statistics.fmean(self.values)

    @property
    def deviation(self) -> float | None:
        return statistics.stdev(self.values) if len(self.values) > 1 else None

    @property
    def standard_error(self) -> float | None:
        deviation = self.deviation
        return None if deviation is None else deviation / math.sqrt(len(self.values))


@dataclass
class Trial:
    experiment: Experiment
    attempt: int = 1
    """The first attempt that had this code and these readings."""
    readings: Readings = field(default_factory=dict)
    resources: list[FetchedResource] = field(default_factory=list)
    pilot: Piloted | None = None
    runs: list[RunRecord] = field(default_factory=list)
    causes: set[Cause] = field(default_factory=set)
    """Why its pilot or some of its runs did not finish."""
    doubts: list[str] = field(default_factory=list)
    """Why its code may not be the paper's method, each a sentence."""

    @property
    def scale(self) -> Scale:
        """The largest at which a run finished."""
        finished = {run.scale for run in self.runs if run.ending == "finished"}
        return "small" if finished == {"small"} else "full"

    @property
    def finished(self) -> list[RunRecord]:
        """One run for each seed, since a seed that is run twice says nothing new."""
        scale = self.scale
        runs = (run for run in self.runs if run.ending == "finished" and run.scale == scale)
        return list({run.seed: run for run in runs}.values())

    @property
    def failed(self) -> list[RunRecord]:
        scale = self.scale
        return [run for run in self.runs if run.ending == "failed" and run.scale == scale]

    @property
    def error(self) -> str | None:
        """Why the program broke, in the pilot or in a run."""
        errors = [self.pilot.error if self.pilot else None, *(run.error for run in self.failed)]
        return next(filter(None, errors), None)

    @property
    def has_fault(self) -> bool:
        """Whether its code is at fault, as opposed to the machine, the budget or the paper."""
        controls = self.pilot.controls.values() if self.pilot else ()
        broke = self.causes & {"crash", "nan", "hang", "memory", "processes", "time"}
        return bool(broke) or not all(each.passed for each in controls)

    def sample(self, claim: str) -> Sample | None:
        values = [run.metrics[claim] for run in self.finished if claim in run.metrics]
        return Sample(values) if values else None
