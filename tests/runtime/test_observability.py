import json
import re
import shutil
from functools import reduce

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from paperlathe import events as ev
from paperlathe.errors import InputError
from paperlathe.runtime.asyncapi import asyncapi_document
from paperlathe.runtime.backends import open_backends
from paperlathe.runtime.job import Service
from paperlathe.runtime.log import jetstream
from paperlathe.runtime.log.stream import WORK_TYPES
from paperlathe.runtime.probes import serve_probes
from paperlathe.settings import Settings
from tests.runtime.helpers import complete, handling, outcome, submit, until, worker_process
from tests.support.collector import collecting


@pytest.fixture
async def probes(backends):
    async with (
        serve_probes(backends, "127.0.0.1", 0) as port,
        httpx.AsyncClient(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60) as http,
    ):
        yield http


async def test_readiness_notices_a_lost_store(backends, probes):
    assert (await probes.get("/readyz")).status_code == 200
    if backends.settings.nats_url:
        backends.store._client.remove_bucket(backends.settings.s3_bucket)
    else:
        shutil.rmtree(backends.settings.home / "jobs")
    ready = await probes.get("/readyz")
    assert ready.status_code == 503
    assert ready.json() == {"status": "unavailable", "log": "ok", "store": "unavailable"}
    assert (await probes.get("/healthz")).status_code == 200
    with pytest.raises(InputError, match="--port"):
        async with serve_probes(backends, "127.0.0.1", probes.base_url.port):
            pass


@pytest.mark.parametrize("settings", ["cluster"], indirect=True)
async def test_readiness_notices_a_lost_consumer(backends, probes):
    js, stream = backends.log._stream.client.jetstream(), backends.settings.nats_stream
    assert {consumer.name for consumer in await js.consumers_info(stream)} == set(WORK_TYPES)
    async with handling(backends, complete):
        assert (await probes.get("/readyz")).status_code == 200
        await js.delete_consumer(stream, "submitted")
        assert (await probes.get("/readyz")).json()["log"] == "unavailable"


async def test_a_lost_consumer_is_made_again(cluster_settings, monkeypatch):
    monkeypatch.setattr(jetstream, "REPAIR_SECONDS", 0.1)
    async with open_backends(cluster_settings) as backends, handling(backends, complete):
        js = backends.log._stream.client.jetstream()
        await js.delete_consumer(cluster_settings.nats_stream, "submitted")
        assert (await outcome(await submit(backends))).outcome == "complete"


async def test_metrics_count_jobs_and_name_none(backends, probes):
    async def finished():
        families = text_string_to_metric_families((await probes.get("/metrics")).text)
        samples = [sample for family in families for sample in family.samples]
        return sum(s.value for s in samples if s.name == "paperlathe_jobs_finished_total")

    async def counted():
        return await finished() == before + 1

    before = await finished()
    async with handling(backends, complete):
        job = await submit(backends, "zebedee")
        await until(counted)
    text = (await probes.get("/metrics")).text
    assert 'paperlathe_handlers_busy{service="test",type="submitted"} 0.0' in text
    assert job.id not in text and "zebedee" not in text


def test_a_job_has_one_trace_and_its_log_lines_name_it(tmp_path):
    key = "sk-very-secret"
    with (
        collecting() as collector,
        worker_process(
            "fail", Settings(home=tmp_path, otlp_url=collector.url, api_key=key)
        ) as process,
    ):
        job, logs = process.communicate(timeout=120)
    lines = [json.loads(line) for line in logs.splitlines()]
    assert {(line["job"], line["service"]) for line in lines} == {(job.strip(), "test")}
    assert "Using\n[secret]" in [line["message"] for line in lines]
    assert any("ValueError: [secret]" in line.get("exception", "") for line in lines)
    spans = collector.spans()
    for path, body in collector.exports:
        assert path == "/v1/traces" and key.encode() not in body
    root, *steps = sorted(spans, key=lambda span: span.parent_span_id)
    assert (root.name, root.parent_span_id) == ("job", b"")
    assert sorted(span.name for span in steps) == ["test ingested", *["test submitted"] * 2]
    assert {span.parent_span_id for span in steps} == {root.span_id}
    assert {span.trace_id.hex() for span in spans} == {lines[0]["trace"]}


def test_a_child_job_is_in_its_parents_trace(tmp_path):
    with (
        collecting() as collector,
        worker_process(
            "child", Settings(home=tmp_path, otlp_url=collector.url, api_key="key")
        ) as process,
    ):
        _, logs = process.communicate(timeout=120)
    lines, spans = [json.loads(line) for line in logs.splitlines()], collector.spans()
    assert len({line["job"] for line in lines}) == 2
    assert len({span.trace_id.hex() for span in spans} | {line["trace"] for line in lines}) == 1
    root, child = sorted((s for s in spans if s.name == "job"), key=lambda s: s.parent_span_id)
    assert (root.parent_span_id, child.parent_span_id) == (b"", root.span_id)
    assert {s.parent_span_id for s in spans if s.name != "job"} == {root.span_id, child.span_id}


def test_the_asyncapi_document_follows_the_code():
    document = asyncapi_document([Service("coder", {ev.CodeReady: complete})])
    [operation] = document["operations"].values()
    assert operation["channel"] == {"$ref": "#/channels/code_ready"}
    assert document["channels"]["code_ready"]["address"] == "jobs.{job}.code_ready.{key}"
    assert set(document["channels"]) == set(ev.EVENT.json_schema()["discriminator"]["mapping"])
    for reference in re.findall(r'"\$ref": "#/([^"]+)"', json.dumps(document)):
        assert reduce(dict.get, reference.split("/"), document)
