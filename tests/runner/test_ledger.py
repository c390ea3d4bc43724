"""The compute budget, across workers and kills."""

import asyncio

import pytest

from paperlathe.reproduction import ledger
from paperlathe.reproduction.ledger import Meter, seconds_left
from paperlathe.runtime.backends import open_backends
from tests.support.pipeline import running
from tests.support.runs import issue, open_job, result_of, walking


@pytest.mark.parametrize("backend", ["settings", "cluster_settings"])
def test_racing_workers_that_die_spend_exactly_the_budget(request, backend, monkeypatch):
    monkeypatch.setattr(ledger, "SETTLE_SECONDS", -100)
    settings = request.getfixturevalue(backend)

    async def worker(job_id, step):
        async with open_backends(settings) as own:
            while await Meter(own.job(job_id), step).reserve():
                pass

    async def race():
        async with open_backends(settings) as backends:
            job = await open_job(backends, compute=37.5)
            await asyncio.gather(*(worker(job.id, f"run-{n}") for n in range(4)))
            return await job.state()

    state = asyncio.run(race())
    assert sum(state.compute_by_step.values()) == pytest.approx(37.5, abs=0.001)
    assert sorted(state.slices) == list(range(1, len(state.slices) + 1))


async def test_time_that_is_given_back_goes_to_the_run_that_waits(backends):
    job = await open_job(backends, compute=1)
    first, second = Meter(job, "run-a"), Meter(job, "run-b")
    assert await first.reserve()
    assert seconds_left(await job.state(), job.settings) == 0
    waiting = asyncio.create_task(second.reserve())
    await asyncio.sleep(0.05)
    await first.settle(0.25)
    assert await waiting
    assert (await job.state()).compute_by_step == {"run-a": 0.25, "run-b": 0.75}


async def test_runs_stop_at_the_budget(settings):
    two = settings.model_copy(update={"runner_cores": 2, "run_cores": 1})
    async with running(two, ["runner"]) as backends:
        job = await open_job(backends, compute=3)
        steps = [await issue(job, walking(10**6, 0.05), seed) for seed in range(3)]
        ended = [await result_of(job, step) for step in steps]
        spent = sum((await job.state()).compute_by_step.values())
    assert {(status, each.record.ending) for status, each in ended} == {("starved", "stopped")}
    assert all("--compute" in each.record.error for _, each in ended)
    assert 2 < spent <= 3.001
