"""No call is paid for until the sandbox is known to work."""

import pytest

from paperlathe.request import JobOptions
from paperlathe.sandbox import choice
from tests.support.gateway import Gateway
from tests.support.pipeline import ended, run_job, running, services, submit, until, with_model


@pytest.fixture
def no_sandbox(monkeypatch):
    monkeypatch.setattr(choice, "_tested", dict.fromkeys(choice._BACKENDS, "it is switched off"))


async def test_the_job_stops_before_the_first_call(scripted, script, model_server, no_sandbox):
    result = await run_job(scripted, script.paper)
    assert (result.state.status, model_server.requests) == ("failed", [])
    assert "landlock: it is switched off" in result.state.finished.error
    assert "--allow-unchecked" in result.state.finished.error


@pytest.mark.parametrize(
    ("settings_given", "options"),
    [({"allow_unchecked": True}, {}), ({"sandbox": "none"}, {}), ({}, {"allow_unchecked": True})],
)
async def test_a_user_may_accept_unchecked_code(
    scripted, script, no_sandbox, settings_given, options
):
    result = await run_job(scripted.model_copy(update=settings_given), script.paper, **options)
    assert (result.state.status, result.report.sandbox) == ("partial", None)
    assert "The code was not run" in result.problems
    assert set(result.statuses.values()) == {"implemented"}


async def test_a_wrong_base_environment_stops_the_job_too(scripted, script, model_server, tmp_path):
    result = await run_job(scripted.model_copy(update={"base_environment": tmp_path}), script.paper)
    assert "base_environment" in result.state.finished.error and model_server.requests == []


def test_a_fork_with_a_plan_pays_for_no_code(scripted, script, request):
    with Gateway(scripted, services()) as gateway:
        client = gateway.client
        paper = ("paper.md", script.paper.encode())
        job = client.wait(client.submit(paper, options=JobOptions(review=True)).id)
        request.getfixturevalue("no_sandbox")
        fork = client.wait(client.fork(job.id, review=False).id)
    assert (fork.status, fork.usage.calls) == ("failed", 0) and "no working sandbox" in fork.error


async def test_in_a_cluster_the_coder_is_asked(
    cluster_settings, scripted, script, model_server, no_sandbox
):
    settings = with_model(cluster_settings, model_server)
    async with running(settings, ["ingest", "segmenter", "miner", "planner"]) as backends:
        job = await submit(backends, script.paper)
        await until(job, lambda state: "sandbox" in state.ready)
        async with running(settings, ["coder"]):
            result = await ended(job)
    assert "no working sandbox" in result.state.finished.error and model_server.requests == []


async def test_in_a_cluster_planning_goes_on_once_a_coder_answers(
    cluster_settings, scripted, script, model_server
):
    settings = with_model(cluster_settings, model_server)
    async with running(settings, ["ingest", "segmenter", "miner", "planner"]) as backends:
        job = await submit(backends, script.paper, review=True)
        await until(job, lambda state: "sandbox" in state.ready)
        assert model_server.requests == []
        async with running(settings, ["coder"]):
            state = await until(job, lambda state: state.proposal)
    assert (state.done["sandbox"].status, state.status) == ("ok", "awaiting_review")
