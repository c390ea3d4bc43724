"""The schedule of pilots, runs and diagnoses, played in random orders with made-up results."""

import asyncio
import random

import pytest

from paperlathe.events import Step, StepDone
from paperlathe.formats import digest_of
from paperlathe.plan import Claim, CodePlan, Experiment, Module, Passage, Project, Resource
from paperlathe.report import Control, FetchedResource, RunRecord
from paperlathe.reproduction.history import Attempt, History
from paperlathe.reproduction.runs import Controls, Diagnosed, Fetched, Piloted, RunResult
from paperlathe.reproduction.trial import Trial
from paperlathe.reproduction.verdicts import judge_claims
from paperlathe.request import JobOptions, JobRequest
from paperlathe.runtime.backends import open_backends
from paperlathe.state import JobState
from paperlathe_planner.allocation import allocate
from paperlathe_planner.experiment_steps import ExperimentSteps
from paperlathe_planner.schedule import code_graph, ready

BLOB = digest_of(b"")
ENTRY = "src/p/main.py"
PLAN = CodePlan(
    project=Project(package="p", summary="", entry="p.main"),
    requirements=[],
    modules=[Module(name="main", path=ENTRY, contract="x = 1")],
    claims=[
        Claim(id=id, text="", value=5, printed="5.0", source=Passage(blocks=[], quote=""))
        for id in ("C1", "C2")
    ],
    resources=[Resource(name="digits")],
    experiments=[
        Experiment(name="b", claims=["C2"], seeds=3, smaller_scale="Half.", resources=["digits"]),
        Experiment(name="a", claims=["C1"], seeds=3),
    ],
)


class World:
    """Stands where the workers and the store would. A full run takes 10 s, a small one 2 s."""

    def __init__(self, value=lambda inputs: 5.0, broken=(), diagnoses=(), problem=None):
        self.value, self.broken, self.problem = value, broken, problem
        self.diagnoses, self.blobs = list(diagnoses), {}

    async def load_cached(self, kind, digest):
        return self.blobs[digest]

    def work(self, step, inputs):
        files, result = {}, PLAN
        if step.kind == "write":
            files = {ENTRY: BLOB}
        elif step.kind == "controls":
            result = Controls()
        elif step.kind == "fetch":
            resource = FetchedResource(name="digits", problem=self.problem)
            result = Fetched(resource=resource, inputs=inputs)
        elif step.kind == "pilot":
            result = Piloted(
                seconds=1,
                estimates={"full": 10, "small": 2},
                controls={inputs.experiment.claims[0]: Control(passed=True, detail="")},
                cause="crash" if step.id in self.broken else None,
                error="KeyError." if step.id in self.broken else None,
            )
        elif step.kind == "run":
            record = RunRecord(
                experiment=inputs.experiment.name,
                seed=inputs.seed,
                scale=inputs.scale,
                seconds=10 if inputs.scale == "full" else 2,
                metrics={inputs.experiment.claims[0]: self.value(inputs)},
            )
            result = RunResult(record=record)
        elif step.kind == "diagnose":
            files, readings = self.diagnoses.pop(0) if self.diagnoses else ({}, {})
            result = Diagnosed(note="", readings=readings)
        digest = digest_of(result.model_dump_json().encode())
        self.blobs[digest] = result
        return StepDone(step=step, files=files, result=digest)

    def play(self, compute, seed=0, parent=None, claims=()):
        inherited = (
            {id: done for id, done in parent.done.items() if id != "package"} if parent else {}
        )
        diagnoses = {
            id: self.blobs[done.step.inputs]
            for id, done in inherited.items()
            if done.step.kind == "diagnose" and (done.files or self.blobs[done.result].readings)
        }
        state, order = JobState("job", document=BLOB, mined=BLOB), random.Random(seed)
        state.request = JobRequest(kind="paper", options=JobOptions(claims=list(claims)))
        while "package" not in state.done:
            self.history = asyncio.run(History.load(self, PLAN, state.done))
            steps = ExperimentSteps(self.history, state, compute, 3, inherited, diagnoses)
            for node in ready(steps.extend(code_graph(PLAN)), state.ready, state.done, 32):
                inputs = steps.inputs_of(node)
                self.blobs[digest := digest_of(inputs.model_dump_json().encode())] = inputs
                state.ready[node.id] = Step(id=node.id, kind=node.kind, inputs=digest)
            waiting = [each for each in state.ready.values() if each.id not in state.done]
            assert "package" not in state.ready or len(waiting) == 1
            step = order.choice(waiting)
            if step.id in inherited and inherited[step.id].step == step:
                state.done[step.id] = inherited[step.id].model_copy(update={"reused": True})
            else:
                state.done[step.id] = self.work(step, self.blobs[step.inputs])
        return state


def made(state, kind):
    own = (id for id, done in state.done.items() if done.step.kind == kind and not done.reused)
    return sorted(id.removeprefix(f"{kind}-") for id in own)


def runs(experiment, attempt=1, scale="full", seeds=range(3)):
    return [f"{experiment}-{attempt}-{scale}-seed{seed}" for seed in seeds]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("compute", "expected"),
    [
        (0, []),
        (5, runs("b", scale="small", seeds=[0])),
        (18, runs("a", seeds=[0]) + runs("b", scale="small")),
        (22, runs("a", seeds=[0]) + runs("b", seeds=[0])),
        (35, runs("a", seeds=[0, 1]) + runs("b", seeds=[0])),
        (600, runs("a") + runs("b")),
    ],
)
def test_the_headline_comes_first_and_full_scale_before_more_seeds(compute, expected, seed):
    state = World().play(compute, seed)
    assert made(state, "run") == expected
    assert not made(state, "diagnose")


def test_a_missing_resource_costs_only_its_own_experiment():
    assert made(World(problem="Gated.").play(600), "run") == runs("a")


@pytest.mark.parametrize("seed", range(4))
def test_a_crash_in_a_pilot_is_mended_before_anything_is_run(seed):
    world = World(broken=["pilot-b-1"], diagnoses=[({ENTRY: digest_of(b"mended")}, {})])
    state = world.play(600, seed)
    assert made(state, "run") == runs("a", 2) + runs("b", 2)
    assert world.blobs[state.ready["package"].inputs].files[ENTRY] == digest_of(b"mended")


def test_a_crash_that_cannot_be_mended_does_not_hold_up_the_others():
    state = World(broken=["pilot-b-1"]).play(600)
    assert (made(state, "diagnose"), made(state, "run")) == (["1"], runs("a"))


def matches_on_the_second_reading(inputs):
    return 9.0 if inputs.experiment.name == "b" and inputs.readings != {"layer": "x"} else 5.0


@pytest.mark.parametrize("seed", range(4))
def test_another_reading_repeats_only_its_own_experiment(seed):
    world = World(matches_on_the_second_reading, diagnoses=[({}, {"b": {"layer": "x"}})])
    assert made(world.play(600, seed), "run") == runs("a") + runs("b") + runs("b", 2)
    assert [trial.attempt for trial in world.history.reported] == [2, 1]


def test_attempts_are_bounded_and_the_first_stands_if_none_matches():
    world = World(lambda _: 9.0, diagnoses=[({}, {"b": {"layer": each}}) for each in "xyz"])
    assert made(world.play(600), "diagnose") == ["1", "2"]
    assert [trial.attempt for trial in world.history.reported] == [1, 1]


@pytest.mark.parametrize("seed", range(4))
def test_a_fork_with_more_compute_repeats_no_run_and_no_diagnosis(seed):
    world = World(broken=["pilot-b-1"], diagnoses=[({ENTRY: digest_of(b"mended")}, {})])
    fork = world.play(40, seed, parent=world.play(24, seed))
    assert made(fork, "run") == runs("a", 2, seeds=[1, 2]) + runs("b", 2, seeds=[1, 2])
    assert not made(fork, "diagnose") + made(fork, "pilot")


def test_the_cheapest_experiments_follow_the_headline():
    claims = [PLAN.claims[0].model_copy(update={"id": f"C{n}"}) for n in range(1, 5)]
    experiments = [
        Experiment(name=name, claims=[claim.id], estimated_seconds=seconds)
        for claim, name, seconds in zip(claims, "abcd", [900, None, 500, 5], strict=True)
    ]
    plan = PLAN.model_copy(update={"claims": claims, "experiments": experiments})
    for compute, order in [(60, "adbc"), (6000, "adcb")]:
        steps = ExperimentSteps(History(plan), JobState("job"), compute, 3, (), {})
        assert [each.name for each in steps._wanted()] == list(order)


def test_a_cheap_experiment_gets_a_second_seed_before_a_costly_one_gets_its_first():
    trials = [
        Trial(Experiment(name=name, claims=[], seeds=5, estimated_seconds=seconds), 1, {}, [])
        for name, seconds in [("cheap", 5), ("costly", 94)]
    ]
    assert [run.id for run in allocate(trials, (), (), 100)][:2] == [
        f"run-{each}" for each in runs("cheap", seeds=[0, 1])
    ]


@pytest.mark.parametrize(
    ("second_in_first_attempt", "verdicts"),
    [(5.0, [("reproduced", 1), ("reproduced", 2)]), (6.0, [("reproduced", 1), ("differs", 1)])],
)
def test_only_two_numbers_for_one_quantity_may_each_have_a_reading(
    second_in_first_attempt, verdicts
):
    claims = [PLAN.claims[0], PLAN.claims[1].model_copy(update={"value": 7, "printed": "7.0"})]
    experiment = Experiment(name="a", claims=["C1", "C2"])
    controls = dict.fromkeys(experiment.claims, Control(passed=True, detail=""))
    history = History(PLAN.model_copy(update={"claims": claims, "experiments": [experiment]}))
    for number, values in enumerate([(5.0, second_in_first_attempt), (7.0, 7.0)], 1):
        metrics = dict(zip(experiment.claims, values, strict=True))
        run = RunRecord(experiment="a", seed=0, scale="full", seconds=1, metrics=metrics)
        trial = Trial(experiment, number, pilot=Piloted(seconds=1, controls=controls), runs=[run])
        history.attempts.append(Attempt(number, 1, {"a": trial}))
    judged = judge_claims(claims, history.reported)
    assert [(each.verdict, each.attempt) for each in judged] == verdicts
    steps = ExperimentSteps(history, JobState("job"), 600, 3, (), {})
    assert steps._is_worth_diagnosing(trial) == (verdicts[1][0] == "differs")


def test_a_fork_for_one_claim_keeps_the_others_runs_and_spends_nothing_on_them():
    world = World()
    state = world.play(600, parent=world.play(22), claims=["C2"])
    assert made(state, "run") == runs("b", seeds=[1, 2])
    assert "run-a-1-full-seed0" in state.done


async def test_a_finished_run_is_read_from_the_store_once(settings, monkeypatch):
    async with open_backends(settings) as backends:
        job, read, get = backends.job("job"), [], backends.store.get
        monkeypatch.setattr(backends.store, "get", lambda *key: read.append(key) or get(*key))
        done = {}
        for seed, name in enumerate(runs("a")):
            result = await job.save(RunResult(record=RunRecord(experiment="a", seed=seed)))
            step = Step(id=f"run-{name}", kind="run", inputs=BLOB)
            done[step.id] = StepDone(step=step, result=result)
            history = await History.load(backends.job("job"), PLAN, done)
            assert len(history.results) == len(read) == seed + 1
