"""Compute, claims, runs and repositories at the gateway, with no service behind it."""

import io
import zipfile

import pytest

from paperlathe import events as ev
from paperlathe.errors import Conflict, InputError, NotFound
from paperlathe.reproduction.runs import GivenRepository
from paperlathe.request import JobOptions
from tests.gateway.staging import planned, run, step, with_experiments
from tests.support.results import PLAN


def test_compute_past_the_ceiling_is_refused_by_name(open_gateway):
    gateway = open_gateway(compute=60, max_compute=100)
    client, job = (
        gateway.client,
        with_experiments(gateway, compute=100, claims=["C1", "C2"], gpu=True),
    )
    assert (client.models().compute, client.models().max_compute) == (60, 100)
    assert (client.plan(job).compute, client.plan(job).estimated_compute) == (100, 180)
    client.cancel(job)
    for ask in (
        lambda: client.submit(text="y", options=JobOptions(compute=101)),
        lambda: client.demo(JobOptions(compute=101)),
        lambda: client.fork(job, compute=101),
    ):
        with pytest.raises(InputError, match="PAPERLATHE_MAX_COMPUTE"):
            ask()
    options = client.fork(job, compute=0).options
    assert (options.compute, options.gpu, options.claims) == (0, True, ["C1", "C2"])
    with pytest.raises(InputError, match="measures C3"):
        client.fork(job, claims=["C3"])


def test_one_run_is_cancelled_and_the_job_goes_on(gateway):
    job, runs = with_experiments(gateway), [step("run-a"), step("run-b")]
    gateway.publish(job, *(ev.RunReady(step=each) for each in runs), ev.StepDone(step=runs[1]))
    assert gateway.client.cancel_run(job, "run-a").status == "running"
    assert gateway.state(job).cancelled_runs == ["run-a"]
    with pytest.raises(Conflict, match="already ended"):
        gateway.client.cancel_run(job, "run-b")
    with pytest.raises(NotFound, match="under way are: run-a"):
        gateway.client.cancel_run(job, "package")


def test_reproducing_a_job_keeps_even_the_code_steps_that_failed(gateway):
    plain, early, job = planned(gateway), with_experiments(gateway), with_experiments(gateway)
    run(gateway, job, "integrate", "audit-reproduce", status="failed")
    for each in (plain, early, job):
        gateway.client.cancel(each)
    with pytest.raises(InputError, match="has no experiments"):
        gateway.client.reproduce(plain)
    with pytest.raises(Conflict, match="has not finished its code"):
        gateway.client.reproduce(early)
    fork = gateway.client.reproduce(job)
    inherited = gateway.call(gateway.backends.job(fork.id).inheritance)
    assert fork.keeps_code
    assert [each.step.id for each in inherited.steps] == ["integrate", "audit-reproduce"]
    run(gateway, fork.id, "integrate", "diagnose-1")
    gateway.client.cancel(fork.id)
    assert gateway.client.fork(fork.id, start="diagnose-1").keeps_code
    assert not gateway.client.fork(fork.id, start="integrate").keeps_code


def test_a_tolerance_that_a_fork_s_plan_widens_is_labelled(gateway):
    client, job = gateway.client, with_experiments(gateway)
    client.cancel(job)

    def labels(plan):
        fork = client.fork(job, plan=plan).id
        [record] = client.events(fork, follow=False)
        taken = gateway.call(gateway.backends.job(fork).load_plan, record.event.plan)
        return [each.edited for each in taken.claims]

    first = PLAN.claims[0].model_copy(update={"spread_kind": "standard_error", "paper_runs": 900})
    assert labels(PLAN) == [None, None, None]
    wider = PLAN.model_copy(update={"claims": [first, *PLAN.claims[1:]]})
    assert labels(wider) == ["checked", "checked", None]


def test_only_a_repository_s_own_files_are_taken_from_an_archive(gateway):
    def send(files):
        archive = io.BytesIO()
        with zipfile.ZipFile(archive, "w") as packed:
            for path, content in files.items():
                packed.writestr(f"out/repo/{path}", content)
        return gateway.http.post("/v1/reproductions", files={"repository": archive.getvalue()})

    files = {"paperlathe-plan.json": PLAN.model_dump_json(), "src/nets/reproduce.py": "x = 1"}
    unwanted = ["src/.env", "src/../../x.py", "data/x.csv", "results/runs/a/checkpoint.pickle"]
    view = send(files | dict.fromkeys(unwanted, "secret")).json()
    job = gateway.backends.job(view["id"])
    given = gateway.call(job.load, GivenRepository, gateway.state(job.id).request.repository)
    assert (view["parent"], given.files.keys()) == (None, files.keys())
    gateway.client.cancel(job.id)
    with pytest.raises(InputError, match="no paper to read"):
        gateway.client.fork(job.id, "plan")
    assert "has no paperlathe-plan.json" in send({"a.txt": "a"}).json()["detail"]
    assert "not a valid plan" in send({"paperlathe-plan.json": "{"}).json()["detail"]
    del files["src/nets/reproduce.py"]
    assert "lacks src/nets/reproduce.py" in send(files).json()["detail"]
