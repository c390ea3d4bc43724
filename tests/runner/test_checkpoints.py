"""A run goes on from its checkpoint: after its runner stops, and in a fork."""

import asyncio
import random

import pytest

from paperlathe import events as ev
from paperlathe.api import Fork
from paperlathe.runtime.erasure import erase
from paperlathe_gateway.forks import fork_job
from paperlathe_gateway.jobs import Caller
from tests.support.pipeline import running
from tests.support.runs import issue, open_job, result_of

# It stops at step 3 until it is started afresh.
WALK = """
    done, place = run.restore() or (0, 0.0)
    first = done
    while done < 5:
        done, place = done + 1, place + random.gauss(0, 1)
        run._due.clear()
        run.progress(done, 5, place=place)
        run.checkpoint((done, place))
        if done == 3:
            time.sleep(600)
    return {"C1": place, "first": first}
"""


@pytest.fixture(params=["settings", "cluster_settings"])
def eager(request):
    return request.getfixturevalue(request.param).model_copy(update={"checkpoint_seconds": 0})


def undisturbed(seed):
    chance = random.Random(seed)
    return sum(chance.gauss(0, 1) for _ in range(5))


async def reach_step_three(job):
    store = job.backends.store
    async with asyncio.timeout(120):
        while True:
            slots = await store.slots(job.id)
            if len(slots) == 2 and b'"done":3.0' in await job.get(slots[1]):
                return
            await asyncio.sleep(0.1)


async def test_a_run_that_is_handed_back_resumes(eager):
    async with running(eager, ["runner"]) as backends:
        job = await open_job(backends)
        step = await issue(job, WALK, seed=4)
        await reach_step_three(job)
    async with running(eager, ["runner"]) as backends:
        job = backends.job(job.id)
        status, result = await result_of(job, step)
        async with asyncio.timeout(60):
            while await backends.store.slots(job.id):
                await asyncio.sleep(0.05)
    assert (status, result.record.metrics) == ("ok", {"C1": undisturbed(4), "first": 3})
    assert [done for done, _ in result.record.curves["place"]] == [1, 2, 3, 4, 5]


async def test_a_fork_resumes_a_stopped_run_though_its_parent_is_deleted(eager):
    async with running(eager, ["runner"]) as backends:
        parent = await open_job(backends)
        step = await issue(parent, WALK)
        await reach_step_three(parent)
        await parent.publish(ev.RunCancelled(step=step))
        assert (await result_of(parent, step))[1].record.ending == "stopped"
        await parent.publish(ev.Finished(outcome="partial"))

        caller = Caller(backends, "local")
        afresh = await fork_job(caller, parent.id, Fork.model_validate({"from": step}))
        assert not await backends.store.slots(afresh.id)
        fork = backends.job((await fork_job(caller, parent.id, Fork())).id)
        if not eager.nats_url:
            files = list((eager.home / "jobs" / parent.id).iterdir())
            assert all(path.samefile(path.parents[1] / fork.id / path.name) for path in files)
        await erase(backends, parent.id)
        assert not await backends.store.slots(parent.id)
        _, result = await result_of(fork, await issue(fork, WALK))
    assert result.record.metrics == {"C1": undisturbed(0), "first": 3}
