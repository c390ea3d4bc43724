"""A job's attempts at the paper's results, rebuilt from its finished steps."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self, TypeVar

from pydantic import BaseModel

from paperlathe.events import StepDone
from paperlathe.plan import CodePlan, Experiment
from paperlathe.report import Scale
from paperlathe.reproduction.runs import (
    Controls,
    Diagnosed,
    Fetched,
    Imported,
    Piloted,
    Readings,
    RunResult,
)
from paperlathe.reproduction.trial import Trial
from paperlathe.reproduction.verdicts import is_miss, judge_claims
from paperlathe.runtime.job import Job
from paperlathe.steps import CONTROLS, DIAGNOSE, FETCH, IMPORT, PILOT, RUN

M = TypeVar("M", bound=BaseModel)
SCALES: tuple[Scale, ...] = ("full", "small")


def controls_id(attempt: int) -> str:
    return CONTROLS.step_id(str(attempt))


def pilot_id(trial: Trial) -> str:
    return PILOT.step_id(f"{trial.experiment.name}-{trial.attempt}")


def run_id(trial: Trial, scale: Scale, seed: int) -> str:
    return RUN.step_id(f"{trial.experiment.name}-{trial.attempt}-{scale}-seed{seed}")


def diagnosis_id(attempt: int) -> str:
    """The step that looks at this attempt, and may lead to the next."""
    return DIAGNOSE.step_id(str(attempt))


@dataclass
class Attempt:
    number: int
    code_from: int
    """The attempt that first had this code."""
    trials: dict[str, Trial]
    """By experiment. One whose code and readings did not change is the earlier attempt's own."""
    diagnosis: Diagnosed | None = None
    """What was made of it, once that step is done."""


@dataclass
class History:
    plan: CodePlan
    fetched: dict[str, Fetched] = field(default_factory=dict)
    controls: dict[str, Controls] = field(default_factory=dict)
    """By step."""
    attempts: list[Attempt] = field(default_factory=list)
    results: dict[str, RunResult] = field(default_factory=dict)
    """By step."""
    seconds: dict[str, float] = field(default_factory=dict)
    """By step, the compute that it took."""
    offered: Imported = field(default_factory=Imported)
    """The runs that the user made elsewhere, with the first attempt's code."""
    imported: set[str] = field(default_factory=set)
    """The steps in whose place one of those stands."""

    @classmethod
    async def load(cls, job: Job, plan: CodePlan, done: Mapping[str, StepDone]) -> Self:
        history, steps = cls(plan), _Results(job, done)
        for resource in plan.resources:
            if fetched := await steps.load(Fetched, FETCH.step_id(resource.name)):
                history.fetched[resource.name] = fetched
        if imported := await steps.load(Imported, IMPORT.name):
            history.offered = imported
        trials = {each.name: await history._trial(steps, each, 1, {}) for each in plan.experiments}
        for trial in trials.values():
            history._import_runs(trial)
        attempt: Attempt | None = Attempt(1, 1, trials)
        while attempt:
            history.attempts.append(attempt)
            if controls := await steps.load(Controls, controls_id(attempt.number)):
                history.controls[controls_id(attempt.number)] = controls
            attempt = await history._following(steps, attempt)
        return history

    @property
    def reported(self) -> list[Trial]:
        """For each experiment, the trial of the final code that reproduces the most claims.

        The earliest wins a tie, so another reading stands only where it did better. A paper may
        print two numbers for one quantity, which no one reading can match. The second is then
        measured by the trial that reproduces it, which follows in the list.
        """

        def merit(trial: Trial) -> tuple[int, bool]:
            return len(self._reproduced(trial)), bool(trial.finished)

        reported: list[Trial] = []
        for experiment in self.plan.experiments:
            trials = self._of_final_code(experiment)
            reported.append(best := max(trials, key=merit))
            settled = self._reproduced(best)
            matched = [best.sample(claim) for claim in settled]
            for trial in trials:
                twins = [c for c in self._reproduced(trial) if best.sample(c) in matched]
                if twins := [claim for claim in twins if claim not in settled]:
                    narrowed = experiment.model_copy(update={"claims": twins})
                    reported.append(replace(trial, experiment=narrowed))
                    settled += twins
        return reported

    def has_open_miss(self, trial: Trial) -> bool:
        """Whether it missed, unless the reported trials reproduce all that any reading missed."""
        if not self._missed(trial):
            return False
        missed = {id for each in self._of_final_code(trial.experiment) for id in self._missed(each)}
        return bool(missed - {id for each in self.reported for id in self._reproduced(each)})

    def _of_final_code(self, experiment: Experiment) -> list[Trial]:
        final = self.attempts[-1].code_from
        return [each.trials[experiment.name] for each in self.attempts if each.code_from == final]

    def _missed(self, trial: Trial) -> list[str]:
        return [each.id for each in judge_claims(self.plan.claims, [trial]) if is_miss(each)]

    def _reproduced(self, trial: Trial) -> list[str]:
        claims = judge_claims(self.plan.claims, [trial])
        return [each.id for each in claims if each.verdict == "reproduced"]

    async def _following(self, steps: "_Results", attempt: Attempt) -> Attempt | None:
        step, number = diagnosis_id(attempt.number), attempt.number + 1
        attempt.diagnosis = diagnosis = await steps.load(Diagnosed, step)
        if diagnosis is None:
            return None
        mended, trials = bool(steps.done[step].files), dict(attempt.trials)
        for name, trial in attempt.trials.items():
            readings = trial.readings | diagnosis.readings.get(name, {})
            if mended or readings != trial.readings:
                trials[name] = await self._trial(steps, trial.experiment, number, readings)
                if not mended and attempt.code_from == 1:
                    self._import_runs(trials[name])
        if all(trial.attempt < number for trial in trials.values()):
            return None
        return Attempt(number, number if mended else attempt.code_from, trials)

    def _import_runs(self, trial: Trial) -> None:
        """Those with the trial's readings, and with the very data that was fetched here."""
        defaults = {each.name: each.default for each in trial.experiment.readings}
        digests = {each.name: each.digest for each in trial.resources if each.digest}
        for result in self.offered.runs:
            run = result.record
            step = run_id(trial, run.scale, run.seed)
            if (
                run.experiment == trial.experiment.name
                and defaults | run.readings == defaults | trial.readings
                and digests.items() <= run.resources.items()
                and step not in self.results
            ):
                self.results[step] = result
                self.imported.add(step)
                trial.runs.append(run.model_copy(update={"attempt": trial.attempt}))

    async def _trial(
        self, steps: "_Results", experiment: Experiment, attempt: int, readings: Readings
    ) -> Trial:
        resources = [self.fetched[n].resource for n in experiment.resources if n in self.fetched]
        trial = Trial(experiment, attempt, readings, resources)
        trial.pilot = await steps.load(Piloted, pilot_id(trial))
        if trial.pilot:
            self.seconds[pilot_id(trial)] = trial.pilot.seconds
            trial.causes.update(filter(None, [trial.pilot.cause]))
        for scale in SCALES:
            for seed in range(experiment.seeds):
                step = run_id(trial, scale, seed)
                if result := await steps.load(RunResult, step):
                    self.results[step], self.seconds[step] = result, result.record.seconds
                    trial.causes.update(filter(None, [result.cause]))
                    trial.runs.append(result.record.model_copy(update={"attempt": attempt}))
        return trial


@dataclass(frozen=True)
class _Results:
    job: Job
    done: Mapping[str, StepDone]

    async def load(self, kind: type[M], step: str) -> M | None:
        done = self.done.get(step)
        return await self.job.load_cached(kind, done.result) if done and done.result else None
