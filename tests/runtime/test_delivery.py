import asyncio
from contextlib import suppress

import pytest

from paperlathe import events as ev
from paperlathe.errors import BadReply, BudgetSpent, InputError, ModelUnusable, Unavailable
from paperlathe.runtime import delivery
from paperlathe.runtime.backends import open_backends
from tests.runtime.helpers import handling, outcome, submit, tune, until

DONE = ev.Finished(outcome="complete")


@pytest.fixture(autouse=True)
def _short_pauses(monkeypatch):
    monkeypatch.setattr(delivery, "LONGEST_PAUSE", 0.02)


class Hanging:
    """A handler that runs until it is released."""

    def __init__(self):
        self.started, self.cancelled, self.release = [], [], asyncio.Event()

    async def __call__(self, event, job):
        self.started.append(job.id)
        try:
            await self.release.wait()
        except asyncio.CancelledError:
            self.cancelled.append(job.id)
            raise
        await job.publish(DONE)


async def test_slots_bound_the_work_in_hand_and_ended_jobs_are_dropped(backends):
    ended, *jobs = [await submit(backends) for _ in range(6)]
    await ended.publish(ev.Finished(outcome="cancelled"))
    handler = Hanging()
    async with handling(backends, handler):
        await until(lambda: len(handler.started) >= 2)
        await asyncio.sleep(0.3)
        assert len(handler.started) == 2
        handler.release.set()
        for job in jobs:
            await outcome(job)
    assert sorted(handler.started) == sorted(job.id for job in jobs)


async def test_heartbeats_keep_a_long_step_from_another_worker(settings):
    settings, handler = settings.model_copy(update={"ack_wait": 2}), Hanging()
    async with (
        open_backends(settings) as one,
        open_backends(settings) as two,
        handling(one, handler),
    ):
        job = await submit(one)
        await until(lambda: handler.started)
        async with handling(two, handler):
            await asyncio.sleep(3)
    assert handler.started == [job.id]


async def test_a_redelivery_to_the_same_process_does_not_run_twice(settings, monkeypatch):
    monkeypatch.setattr(delivery, "_beat", lambda *_: asyncio.sleep(0))
    duplicates = delivery.metrics.DELIVERIES.labels("test", "submitted", "duplicate")._value
    before, handler = duplicates.get(), Hanging()
    settings = settings.model_copy(update={"ack_wait": 0.2})
    async with open_backends(settings) as backends, handling(backends, handler):
        job = await submit(backends)
        await until(lambda: duplicates.get() >= before + 2)
        assert handler.started == [job.id]


@pytest.mark.parametrize("end", [ev.Finished(outcome="cancelled"), ev.Deleted()])
async def test_a_handler_is_cancelled_when_its_job_ends(backends, job, end):
    handler = Hanging()
    async with handling(backends, handler):
        await until(lambda: handler.started)
        await job.publish(end)
        assert await until(lambda: handler.cancelled) == [job.id]


async def test_a_swallowed_cancellation_is_repeated(backends, job, monkeypatch):
    monkeypatch.setattr(delivery, "CLEAN_UP_SECONDS", 0.05)
    hanging = Hanging()

    async def handler(event, job):
        with suppress(asyncio.CancelledError):
            await hanging(event, job)
        await hanging(event, job)

    async with handling(backends, handler):
        await until(lambda: hanging.started)
    assert hanging.cancelled == [job.id] * 2


async def test_each_kind_of_blame_fails_the_job_at_once_without_the_key(backends, monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", "sk-very-secret")
    kinds = {kind.__name__: kind for kind in (InputError, ModelUnusable, BadReply, BudgetSpent)}

    async def handler(event, job):
        error = kinds[event.owner]("No sk-very-secret \udc80")
        raise ExceptionGroup("steps", [error]) if event.owner == "BadReply" else error

    async with handling(backends, handler):
        for name in kinds:
            job = await submit(backends, name)
            assert await outcome(job) == ev.Finished(
                outcome="failed",
                error="No [secret] ?",
                bad_input=name == "InputError",
                out_of_budget=name == "BudgetSpent",
            )
            assert not (await job.state()).faults


@pytest.mark.parametrize(("breaks", "expected"), [(2, "complete"), (3, "failed")])
async def test_only_repeated_faults_fail_a_job(backends, job, breaks, expected):
    async def handler(event, job):
        if sum((await job.state()).faults.values()) < breaks:
            raise KeyError("oops")
        await job.publish(DONE)

    async with handling(backends, handler):
        finished = await outcome(job)
    assert (finished.outcome, (await job.state()).faults) == (expected, {"submitted.0": breaks})
    assert ("KeyError: 'oops'" in (finished.error or "")) == (expected == "failed")


@pytest.mark.parametrize("gains", [False, True])
async def test_many_deliveries_fail_a_job_only_without_progress(backends, job, gains):
    tune(backends, max_deliveries=7)
    runs = 0

    async def handler(event, job):
        nonlocal runs
        runs += 1
        if gains and runs % 3 == 0:
            await job.progress("write", "A file", runs)
        if runs < 12:
            raise Unavailable("Down.")
        await job.publish(DONE)

    async with handling(backends, handler):
        finished = await outcome(job)
    assert (finished.outcome, runs) == (("complete", 12) if gains else ("failed", 7))
    assert gains or "7 times with no progress" in finished.error


async def test_a_drain_lets_work_finish_and_takes_no_more(backends, job):
    handler = Hanging()
    async with handling(backends, handler, drain=600):
        await until(lambda: handler.started)

        async def meanwhile():
            await asyncio.sleep(0.5)
            await submit(backends)
            await asyncio.sleep(0.3)
            handler.release.set()

        task = asyncio.create_task(meanwhile())
    await task
    assert (handler.started, (await job.state()).status) == ([job.id], "complete")


@pytest.mark.parametrize("interrupted", [False, True])
async def test_what_is_cut_off_moves_on_without_waiting_for_ack_wait(settings, interrupted):
    settings, handler = settings.model_copy(update={"ack_wait": 600}), Hanging()
    async with open_backends(settings) as backends:
        job = await submit(backends)

        async def work():
            async with handling(backends, handler, drain=600 if interrupted else 0.1):
                await until(lambda: handler.started)
                if interrupted:
                    asyncio.current_task().cancel()
                    await asyncio.sleep(0)

        await asyncio.wait([asyncio.create_task(work())])
        assert handler.cancelled == [job.id]
        handler.release.set()
        async with handling(backends, handler):
            assert await outcome(job) == DONE


def test_the_pause_grows_to_a_limit(monkeypatch):
    monkeypatch.undo()
    assert delivery.pause_before(1) <= 0.25 < 2 < delivery.pause_before(5) <= 4
    assert 20 < delivery.pause_before(10**6) <= 30
