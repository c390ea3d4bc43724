"""One cluster of real worker processes, in which each test leaves every process running."""

import threading
from collections import Counter

import psutil
import pytest

from tests.cluster.scripted import Call, Ledger, bench_settings, eventually, submit
from tests.cluster.storm import Kill, faults_of, follow, kills_under_load, repeats, storm
from tests.support.cluster import Cluster
from tests.support.collector import collecting
from tests.support.model_server import ModelServer, Reply
from tests.support.scripted_job import ScriptedJob, file, pinning_test

SOON = 25
"""Generous for a busy machine, and far less than what is being cut short would take."""


@pytest.fixture(scope="module")
def collector():
    with collecting() as server:
        yield server


@pytest.fixture(scope="module")
def model():
    with ModelServer(ScriptedJob()) as server:
        yield server


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, model, collector):
    settings = bench_settings(model) | {"otlp_url": collector.url, "ack_wait": 8, "drain": 300}
    with Cluster(tmp_path_factory.mktemp("cluster"), **settings) as running:
        yield running


@pytest.fixture(scope="module")
def calm(cluster, model):
    model.script = ScriptedJob()
    outcome = follow(cluster, "calm")
    assert (outcome.view.status, outcome.view.usage.calls) == ("complete", 9)
    return outcome


@pytest.fixture
def ledger(model, calm):
    model.script = Ledger()
    return model.script


def test_a_job_is_one_trace_through_every_service(cluster, calm, collector):
    lines = [line for worker in cluster.workers for line in worker.log()]
    [trace] = {line["trace"] for line in lines if line.get("job") == calm.view.id}
    expected = Counter(
        ["job", "ingest submitted", "segmenter ingested", "miner segmented", "planner mined"]
        + ["coder code_ready", "planner step_done"] * 12
    )

    def spans():
        return [span for span in collector.spans() if span.trace_id.hex() == trace]

    eventually(lambda: Counter(span.name for span in spans()) >= expected, 120)
    root, *steps = sorted(spans(), key=lambda span: span.parent_span_id)
    assert root.name == "job" and {span.parent_span_id for span in steps} == {root.span_id}


def test_rate_limits_slow_a_job_and_cost_it_nothing(cluster, ledger):
    def refuse_once(request):
        same = (request.step, request.purpose)
        if sum(call.name[1:3] == same for call in ledger.of(request.job)) == 1:
            return Reply("Slow down.", status=429, headers={"Retry-After": "0.5"})
        return ScriptedJob()(request)

    ledger.script = refuse_once
    view = cluster.client.wait(submit(cluster.client, max_calls=9))
    assert (view.status, view.usage.calls, len(ledger.of(view.id))) == ("complete", 9, 18)
    for name in {call.name for call in ledger.of(view.id)}:
        refused, taken = [call for call in ledger.of(view.id) if call.name == name]
        assert taken.arrived - refused.answered >= 0.5


def test_cancelling_ends_model_calls_and_sandboxes(cluster, ledger, model):
    endless = "import time\n" + pinning_test("m1", "line(time.sleep(600) or 7)", 16, "R1")
    ledger.script.overrides = {
        "test-m1/write": file("tests/test_m1.py", endless),
        "write-reproduce/write": Reply("Never finished", stall=True),
    }
    coder = psutil.Process(cluster.named("coder")[0].process.pid)

    def calls():
        open_ones = (c for c in coder.net_connections() if c.status == psutil.CONN_ESTABLISHED)
        return [c for c in open_ones if c.raddr.port == model.server_port]

    job = submit(cluster.client)
    # The supervisor, the test runner and the test's own process, at the least.
    eventually(lambda: len(coder.children(recursive=True)) >= 3 and len(ledger.of(job)) == 6)
    assert calls()
    assert cluster.client.cancel(job).status == "cancelled"
    eventually(lambda: not calls() and not coder.children(), SOON)
    assert len(ledger.of(job)) == 6


def test_jobs_outlive_a_kill_of_every_process(cluster, ledger, calm):
    ledger.delay = lambda request: 1
    outcomes, kills = storm(cluster, jobs=2, rounds=1, seed=3)
    assert faults_of(outcomes, calm, ledger.calls, kills) == []
    assert len({kill.victim for kill in kills}) == 9 and kills_under_load(kills, outcomes)


def test_sigterm_finishes_the_steps_in_hand_and_takes_no_more(cluster, ledger):
    [coder], client, release = cluster.named("coder"), cluster.client, threading.Event()
    ledger.delay = lambda request: "-" in request.step and not release.wait(300)
    job = submit(client)
    eventually(lambda: len(ledger.of(job)) == 6)
    coder.process.terminate()
    eventually(lambda: any("Stopping" in line["message"] for line in coder.log()))
    coder.wait_until_ready()
    release.set()
    assert coder.process.wait(120) == 0
    coder.start(wait=False)
    events = [record.event for record in client.events(job, follow=False)]
    client.cancel(job)
    done = {event.key for event in events if event.type == "step_done"}
    written = {"write-m1", "test-m1", "write-reproduce", "test-reproduce"}
    assert done == {"sandbox", "install", *written}
    assert len(ledger.of(job)) == 6


@pytest.mark.parametrize(
    ("kills", "excused"),
    [
        ([], False),
        ([Kill("coder-1", 11, 12)], True),
        ([Kill("coder-2", 11, 12)], False),
        ([Kill("coder-1", 5, 6)], False),
        ([Kill("coder-1", 12.5, 13)], True),
        ([Kill("coder-1", 20, 21)], False),
        ([Kill("minio", 11, 19), Kill("coder-1", 20, 21)], True),
        ([Kill("minio", 15, 19), Kill("coder-1", 20, 21)], False),
    ],
)
def test_only_a_kill_of_the_caller_in_flight_excuses_a_repeat(kills, excused):
    calls = [Call(("job", "step"), "coder-1", 10, 12), Call(("job", "step"), "coder-2", 30, 32)]
    [(_, reason)] = repeats(calls, kills)
    assert (reason != "unexplained") == excused
