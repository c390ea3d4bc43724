"""Dependencies that cannot be installed go back to the planner, and only once for a job."""

import json

import pytest

from paperlathe.events import Forked, Inheritance
from paperlathe.runtime.job import new_job_id
from tests.support.package_index import Index
from tests.support.pipeline import running, submit, until
from tests.support.recordings import export_recording

PLANNING = ["ingest", "segmenter", "miner", "planner"]


@pytest.fixture
def index(tmp_path):
    with Index(tmp_path / "index") as index:
        index.wheel("scikit_learn", "1.5")
        index.source("sklearn", "")
        yield index


@pytest.fixture
def config(scripted, script, index):
    script.overrides["plan/outline"] = script.plan(script.outline | {"dependencies": ["sklearn"]})
    script.overrides["plan/outline-mend-dependencies"] = script.plan(
        script.outline | {"dependencies": ["scikit-learn"]}, contracts={}
    )
    return index.serving(scripted)


async def planned(job):
    state = await until(job, lambda state: state.proposal)
    return state, await job.load_plan(state.plan)


async def plan_with(settings, script):
    async with running(settings, PLANNING) as backends:
        return await planned(await submit(backends, script.paper, review=True))


async def test_a_wrong_name_is_corrected_and_a_replay_follows(
    config, script, index, model_server, tmp_path
):
    async with running(config, PLANNING) as backends:
        job = await submit(backends, script.paper, review=True)
        state, plan = await planned(job)
        await export_recording(job, tmp_path / "replies")
    assert (plan.project.dependencies, state.warnings) == (["scikit-learn"], [])
    assert plan.module("m1").contract.strip() == script.contracts["m1"].strip()
    assert state.usage.calls == 3 and "Use scikit-learn." in model_server.requests[-1].text

    index.requests.clear()
    replay = config.model_copy(update={"model": f"replay:{tmp_path / 'replies'}"})
    assert (await plan_with(replay, script))[1] == plan

    # As an earlier release recorded it.
    manifest = tmp_path / "replies" / "manifest.json"
    replies = json.loads(manifest.read_text())["replies"]
    old = {name: each for name, each in replies.items() if "outline-" not in name}
    manifest.write_text(json.dumps({"replies": old}))
    assert (await plan_with(replay, script))[1].project.dependencies == ["sklearn"]
    assert index.requests == []


async def test_a_fork_goes_the_way_of_its_parent(config, script, index):
    async with running(config, PLANNING) as backends:
        parent = await submit(backends, script.paper, review=True)
        state, _ = await planned(parent)
        index.requests.clear()
        unchecked = {call: blob for call, blob in state.replies.items() if "outline-" not in call}
        for replies, expected in [(state.replies, "scikit-learn"), (unchecked, "sklearn")]:
            fork = backends.job(new_job_id())
            stages = {name: getattr(state, name) for name in ("document", "segments", "mined")}
            for blob in (*stages.values(), *replies.values()):
                await fork.put(await parent.get(blob))
            inheritance = await fork.save(Inheritance(replies=replies))
            given = {"request": state.request, "parent": parent.id, "inheritance": inheritance}
            await fork.publish(Forked(owner="local", **given, **stages))
            forked, plan = await planned(fork)
            assert (plan.project.dependencies, forked.usage.calls) == ([expected], 0)
    assert index.requests == []


async def test_a_planner_that_insists_is_asked_once(config, script):
    script.overrides["plan/outline-mend-dependencies"] = script.overrides["plan/outline"]
    state, plan = await plan_with(config, script)
    assert (plan.project.dependencies, state.usage.calls) == (["sklearn"], 3)
    assert "sklearn has no wheel" in state.warnings[0]


async def test_an_outage_does_not_fail_planning(config, script, index):
    index.trouble = lambda path: 503
    state, plan = await plan_with(config, script)
    assert (plan.project.dependencies, state.usage.calls) == (["sklearn"], 2)
