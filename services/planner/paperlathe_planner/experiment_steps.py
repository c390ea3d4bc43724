"""The steps that reproduce a paper's results. Each follows from the results before it. Pure."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from paperlathe.formats import Stored
from paperlathe.plan import CodePlan, Experiment, Resource
from paperlathe.reproduction.history import (
    Attempt,
    History,
    controls_id,
    diagnosis_id,
    pilot_id,
)
from paperlathe.reproduction.runs import FetchInputs, RunInputs
from paperlathe.reproduction.trial import Trial
from paperlathe.state import JobState
from paperlathe.steps import (
    COMPARE,
    CONTROLS,
    DIAGNOSE,
    FETCH,
    INSTALL,
    INTEGRATE,
    PILOT,
    RUN,
    CodeInputs,
)
from paperlathe_planner.allocation import Run, allocate, runs_of
from paperlathe_planner.inputs import code_inputs
from paperlathe_planner.schedule import Node

PILOTS_AT_ONCE = 4
PILOT_SHARE = 0.4
"""Of the compute. Past it no further pilot begins."""
AFFORDABLE_SHARE = 0.25
"""Of the compute, for one full run by the plan's guess."""
RESUMABLE = {"budget", "cancelled"}
"""A run that stops for one of these says nothing against the experiment's other seeds."""


@dataclass
class ExperimentSteps:
    """Extends a code job's graph, ahead of its last step, as far as the results so far decide."""

    history: History
    state: JobState
    compute: float
    """The job's budget, in seconds."""
    max_attempts: int
    inherited: Collection[str]
    """The steps that a fork may take over."""
    earlier_diagnoses: Mapping[str, CodeInputs]
    """By step, the inputs of the inherited diagnoses that led to a further attempt."""
    graph: list[Node] = field(default_factory=list)
    _work: dict[str, Resource | Trial | Run | None] = field(default_factory=dict)

    @property
    def plan(self) -> CodePlan:
        return self.history.plan

    def extend(self, code_graph: Sequence[Node]) -> list[Node]:
        *code, last = code_graph
        self.graph, self._work, experiments = list(code), {}, self._wanted()
        needed = {name for each in experiments for name in each.resources}
        supplied = {each.name for each in self.state.request.data}
        last_download: tuple[str, ...] = ()  # They take turns, since they share one allowance.
        for resource in self.plan.resources:
            if resource.name in needed & supplied:
                self._add(Node(FETCH.name, resource.name), resource)
            elif resource.name in needed:
                self._add(Node(FETCH.name, resource.name, needs=last_download), resource)
                last_download = (FETCH.step_id(resource.name),)
        before = tuple(node.id for node in code if node.kind != COMPARE.name)
        if experiments and self._code_runs(before):
            for attempt in self.history.attempts:
                self._add_attempt(attempt, experiments, before)
                before = (diagnosis_id(attempt.number),)
        self.graph.append(Node(last.kind, needs=tuple(node.id for node in self.graph)))
        return self.graph

    def inputs_of(self, node: Node) -> Stored:
        work, options = self._work.get(node.id), self.state.request.options
        if isinstance(work, Resource):
            supplied = [each for each in self.state.request.data if each.name == work.name]
            return FetchInputs(resource=work, supplied=supplied, offline=options.offline)
        code = code_inputs(node, self.graph, self.plan, self.state)
        if earlier := self.earlier_diagnoses.get(node.id):
            # What it mended in this very code stays mended, whatever has been run since.
            same_code = earlier.model_copy(update={"results": code.results}) == code
            return earlier if same_code else code
        if work is None:
            return code
        trial, done = work.trial if isinstance(work, Run) else work, self.state.done
        controls = controls_id(self.history.attempts[trial.attempt - 1].code_from)
        sources = {path: blob for path, blob in code.files.items() if path.startswith("src/")}
        own = (
            {"seed": work.seed, "scale": work.scale}
            if isinstance(work, Run)
            else {"controls": done[controls].result}
        )
        shared = {
            "project": self.plan.project,
            "experiment": trial.experiment,
            "files": sources | self.history.controls[controls].scaffold,
            "installed": code.installed,
            "resources": {n: done[FETCH.step_id(n)].result for n in trial.experiment.resources},
            "readings": trial.readings,
            "gpu": options.gpu,
        }
        return RunInputs.model_validate(shared | own)

    def _wanted(self) -> list[Experiment]:
        """Those that the request asks for, or that a fork already has.

        The headline's is first. Those that fit at full scale follow, the cheapest first, so that
        a small budget settles many claims. The rest keep the order of their claims.
        """
        order = [claim.id for claim in self.plan.claims]
        wanted = [
            each
            for each in self.plan.experiments
            if (self.compute > 0 and each.claims and self._is_asked_for(each))
            or any(step.startswith(PILOT.step_id(f"{each.name}-")) for step in self.inherited)
        ]
        wanted.sort(key=lambda each: min(map(order.index, each.claims), default=0))

        def cost(experiment: Experiment) -> float:
            seconds = experiment.estimated_seconds
            return seconds if seconds and seconds <= AFFORDABLE_SHARE * self.compute else math.inf

        return wanted[:1] + sorted(wanted[1:], key=cost)

    def _is_asked_for(self, experiment: Experiment) -> bool:
        asked = self.state.request.options.claims
        return not asked or any(claim in asked for claim in experiment.claims)

    def _code_runs(self, code: Sequence[str]) -> bool:
        """Compute is not spent on a repository that is unfinished, or has nowhere to run."""
        done = self.state.done
        if not all(step in done and done[step].status != "starved" for step in code):
            return False
        entry = next(m for m in self.plan.modules if m.import_name == self.plan.project.entry)
        ran = all(done[kind.name].result for kind in (INSTALL, INTEGRATE))
        return ran and entry.path in self.state.files

    def _add(self, node: Node, work: Resource | Trial | Run | None = None) -> None:
        if node.id not in self._work:
            self.graph.append(node)
            self._work[node.id] = work

    def _add_attempt(
        self, attempt: Attempt, experiments: Sequence[Experiment], before: tuple[str, ...]
    ) -> None:
        controls, diagnosis = controls_id(attempt.code_from), diagnosis_id(attempt.number)
        self._add(Node(CONTROLS.name, needs=before, name=controls))
        trials = [attempt.trials[each.name] for each in experiments]
        trials = [trial for trial in trials if self._has_resources(trial)]
        for trial in self._piloted(trials):
            self._add(Node(PILOT.name, needs=(controls,), name=pilot_id(trial)), trial)
        runs = [run for trial in trials for run in runs_of(trial) if run.id in self.state.ready]
        begun = diagnosis in self.state.ready
        gave_up = diagnosis in self.state.done and attempt is self.history.attempts[-1]
        may_diagnose = not begun and attempt.number < self.max_attempts and self._left() > 0
        # Mending what a pilot found changes the code, which would make any run so far stale.
        mend_first = may_diagnose and any(t.has_fault and not t.runs for t in trials)
        if (gave_up or not (begun or mend_first)) and self._all_done(skipping=RUN.name):
            superseded = not begun and diagnosis in self.earlier_diagnoses
            runs += self._further_runs(trials, runs, superseded)
        for run in runs:
            self._add(Node(RUN.name, needs=(pilot_id(run.trial),), name=run.id), run)
        missed = may_diagnose and any(map(self._is_worth_diagnosing, trials))
        wanted = mend_first or missed or diagnosis in self.earlier_diagnoses
        if begun or (wanted and self._all_done()):
            needs = tuple(node.id for node in self.graph)
            self._add(Node(DIAGNOSE.name, needs=needs, name=diagnosis))

    def _piloted(self, trials: list[Trial]) -> list[Trial]:
        """Pilots begin a few at a time, the headline's first, so that they leave time for runs."""
        begun = [trial for trial in trials if pilot_id(trial) in self.state.ready]
        free = [trial for trial in trials if pilot_id(trial) in self.inherited]
        waiting = [trial for trial in trials if trial not in begun and trial not in free]
        spent = self._spent(map(pilot_id, begun))
        room = PILOTS_AT_ONCE - sum(pilot_id(trial) not in self.state.done for trial in begun)
        if spent >= PILOT_SHARE * (self._left() + spent):
            room = 0
        return [*begun, *free, *waiting[: max(room, 0)]]

    def _has_resources(self, trial: Trial) -> bool:
        usable = [each for each in trial.resources if not each.problem]
        return len(usable) == len(trial.experiment.resources)

    def _all_done(self, skipping: str = "") -> bool:
        return all(node.id in self.state.done for node in self.graph if node.kind != skipping)

    def _left(self) -> float:
        return self.compute - self._spent(self.history.seconds)

    def _spent(self, steps: Iterable[str]) -> float:
        """On those that are done. The ledger also counts deliveries that were killed."""
        done, ledger, took = self.state.done, self.state.compute_by_step, self.history.seconds
        own = (step for step in steps if step in took and not done[step].reused)
        return sum(ledger.get(step, took[step]) for step in own)

    def _further_runs(self, trials: list[Trial], issued: list[Run], superseded: bool) -> list[Run]:
        """An attempt that a fork is known to move on from gets only the runs that it inherits."""
        under_way = [run for run in issued if run.id not in self.state.done]
        spare = self._left() - sum(run.seconds or self.compute for run in under_way)
        sound = [
            trial
            for trial in trials
            if trial.pilot and not trial.causes - RESUMABLE and not trial.pilot.cause
        ]
        imported = self.history.imported
        free = {*self.inherited, *imported}
        asked = [trial for trial in sound if self._is_asked_for(trial.experiment)]
        others = [trial for trial in sound if trial not in asked]
        runs = allocate(asked, self.state.ready, free, 0 if superseded else spare)
        runs += allocate(others, self.state.ready, free, 0)
        return [run for run in runs if run.id not in imported]

    def _is_worth_diagnosing(self, trial: Trial) -> bool:
        """It crashed, or it missed at the paper's own scale and there is time to run it again."""
        if not self._is_asked_for(trial.experiment):
            return False
        if trial.has_fault:
            return True
        if sum(run.seconds for run in trial.finished) > self._left():
            return False
        return self.history.has_open_miss(trial)
