import json
import re
import signal
import socket
from pathlib import Path

import httpx
import pytest

from paperlathe import Client
from paperlathe import events as ev
from paperlathe.request import JobOptions
from tests.gateway import staging
from tests.support.gateway import Gateway


def address(process):
    for line in process.stderr:
        if found := re.search(r"Paperlathe is at (http://[\d.:]+)", line):
            return found[1]
    pytest.fail(f"It exited with {process.wait()}.")


def test_serve_starts_without_a_model_and_stops_on_sigterm(paperlathe, spawn, monkeypatch):
    monkeypatch.setenv("PAPERLATHE_TOKENS", "ann:token-of-ann")
    process = spawn("serve", "--port", 0)
    url = address(process)
    assert "Only the demo and reading" in process.stderr.readline()
    assert paperlathe("jobs", "--server", url).returncode == 2
    monkeypatch.setenv("PAPERLATHE_TOKEN", "token-of-ann")
    assert paperlathe("doctor", "--server", url).returncode == 0
    there = paperlathe("read", "paper.md", "--json", "--server", url)
    assert there.stdout == paperlathe("read", "paper.md", "--json").stdout
    assert "step_done" in httpx.get(f"{url}/asyncapi.json", trust_env=False, timeout=60).text
    assert "Choose another" in spawn("serve", "--port", url.rpartition(":")[2]).stderr.read()
    process.send_signal(signal.SIGTERM)
    assert process.wait(120) == 0


def test_workers_share_a_cluster_and_drain(spawn, cluster_settings, monkeypatch):
    for name, value in cluster_settings.model_dump(exclude_unset=True).items():
        secret = getattr(value, "get_secret_value", None)
        monkeypatch.setenv(f"PAPERLATHE_{name.upper()}", secret() if secret else str(value))
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    workers = [spawn("worker", "gateway", "--port", 0), spawn("worker", "ingest", "--port", port)]
    with Client(address(workers[0])) as client, Client(f"http://127.0.0.1:{port}") as probes:
        job = client.submit("paper.md").id
        assert any(isinstance(record.event, ev.Ingested) for record in client.events(job))
        probes.check()
        assert [view.title for view in client.jobs()] == ["Straight Lines"]
    for worker in workers:
        worker.send_signal(signal.SIGTERM)
    assert [worker.wait(120) for worker in workers] == [0, 0]


def test_flags_become_the_request(paperlathe, settings):
    Path("code").mkdir()
    Path("code/a.md").write_text("Notes.")
    with Gateway(settings) as gateway:

        def submitted(*line):
            ran = paperlathe(*line, "--server", gateway.url, "--detach", "--json")
            return gateway.state(json.loads(ran.stdout)["id"])

        flags = ["--reference", "code", "--reference", f"{gateway.url}/repo", "--no-official-code"]
        request = submitted("run", "paper.md", "1412.6980", *flags, "--max-cost", 2).request
        assert [source.name for source in request.sources] == ["paper.md", "1412.6980"]
        assert [source.name for source in request.reference_archives] == ["code"]
        assert request.options == JobOptions(
            references=[f"{gateway.url}/repo"], official_code=False, max_cost=2
        )
        assert submitted("run", "paper.md").request.options == JobOptions()
        request = submitted("build", "A parser.", "--license", "mit", "--allow-unchecked").request
        assert request.options == JobOptions(license="MIT", allow_unchecked=True)

        research = submitted("research", "为什么？", "--source", "code", "--effort", "quick")
        assert (research.request.question, research.request.options.effort) == ("为什么？", "quick")
        staging.finish(gateway, research.id, {"report.md": b"Because."})
        request = submitted("build", "A parser. " * 100, "--from", research.id).request
        assert [source.name for source in request.sources] == ["spec.md", "research-report.md"]


@pytest.mark.parametrize(
    ("ending", "code"),
    [
        ({"outcome": "complete"}, 0),
        ({"outcome": "partial"}, 3),
        ({"outcome": "cancelled"}, 1),
        ({"outcome": "failed", "error": "Down."}, 1),
        ({"outcome": "failed", "error": "Bad.", "bad_input": True}, 2),
    ],
)
def test_the_exit_code_tells_the_outcome_and_work_is_written(paperlathe, settings, ending, code):
    with Gateway(settings) as gateway:
        job = staging.planned(gateway)
        staging.run(gateway, job, "write-a", files={"a.py": b"x"})
        gateway.publish(job, ev.Finished(**ending))
        ran = paperlathe("resume", job, "--no-fork", "--server", gateway.url)
    assert (ran.returncode, ran.stdout) == (code, "")
    assert Path(f"paperlathe-{job}/repo/a.py").read_bytes() == b"x"


def test_status_gives_verdicts_budget_stop_successor_and_total(paperlathe, settings):
    with Gateway(settings) as gateway:
        measured, stopped = staging.with_repository(gateway), staging.planned(gateway)
        gateway.publish(stopped, ev.Finished(outcome="failed", out_of_budget=True))
        successor = gateway.client.resume(stopped).id
        said = {
            job: paperlathe("status", job, "--server", gateway.url).stdout
            for job in (measured, stopped, successor)
        }
        gateway.call(gateway.backends.store.purge, measured)
        assert "Status: complete" in paperlathe("status", measured, "--server", gateway.url).stdout
    assert said[measured].splitlines()[2].startswith("Results: 1 of 3 claims reproduced")
    assert "stopped at its budget" in said[stopped]
    assert f"Resumed as: {successor}" in said[stopped]
    assert "With the jobs before it: 2 calls" in said[successor]
