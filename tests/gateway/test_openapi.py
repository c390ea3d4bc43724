import pytest
from pydantic import SecretStr

from paperlathe import events as ev
from paperlathe.report import Report, TracedRequirement
from tests.gateway import staging
from tests.gateway.fuzzing import experiment_targets, fuzz
from tests.support.gateway import Gateway


def packaged(gateway):
    job = staging.planned(gateway)
    staging.run(gateway, job, "write-a")
    traced = TracedRequirement(**dict(staging.PLAN.requirements[0]), status="implemented")
    usage = gateway.state(job).usage
    report = Report(title="L", outcome="complete", usage=usage, requirements=[traced])
    files = {"repo/a.py": b"x = 1\n", "repo/REPORT.md": b"# L", "report.html": b"<p>L</p>"}
    staging.finish(gateway, job, files | {"report.json": report.model_dump_json().encode()})
    return job


def stopped(gateway):
    job = staging.planned(gateway)
    staging.run(gateway, job, "write-a", files={"a.py": b"x"})
    gateway.publish(job, ev.Finished(outcome="failed", error="Down."))
    return job


@pytest.mark.parametrize("backend", ["settings", "cluster_settings"])
def test_schemathesis_reaches_every_operation_and_finds_no_fault(backend, request, tmp_path):
    """The short version of `python -m bench.api`."""
    changes = {"tokens": SecretStr("ann:token"), "requests_per_minute": 0, "max_running_jobs": 0}
    settings = request.getfixturevalue(backend).model_copy(update=changes)
    with Gateway(settings, token="token") as gateway:
        ended = [
            {"id": make(gateway), "path": "a.py", "block": "b1", "requirement": "R1"}
            for make in (stopped, packaged)
        ]
        targets = {
            "*": ended,
            "decide_plan": [{"id": staging.planned(gateway, review=True)} for _ in range(2)],
            "cancel_job": [{"id": gateway.client.submit(text="x").id}],
            "delete_job": [{"id": gateway.client.submit(text="x").id}],
        } | experiment_targets(gateway, tmp_path)
        fuzzed = fuzz(gateway.url, "token", tmp_path / "fuzzing", targets, "examples,fuzzing", 5)
    assert not fuzzed.faults, fuzzed.output
    assert fuzzed.answers
    assert not fuzzed.never_succeeded, fuzzed.answers


def test_every_error_is_documented_as_a_problem(gateway):
    document = gateway.http.get("/openapi.json").json()
    errors = [
        set(response["content"])
        for methods in document["paths"].values()
        for operation in methods.values()
        for status, response in operation["responses"].items()
        if status >= "400"
    ]
    assert errors
    assert all(media_types == {"application/problem+json"} for media_types in errors)
    for response in (gateway.http.get("/docs"), gateway.http.put("/v1/jobs")):
        assert response.json()["status"] == response.status_code in (404, 405)
