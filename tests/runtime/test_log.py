import asyncio

import pytest

from paperlathe import events as ev
from paperlathe.errors import InputError, JobEnded, LimitExceeded, NotFound
from paperlathe.request import JobRequest
from paperlathe.runtime.backends import open_backends
from paperlathe.runtime.log import jetstream, stream_index
from tests.runtime.helpers import submit, submitted, until

DONE = ev.Finished(outcome="complete")


@pytest.fixture(params=["short", "long"])
def any_length(request, monkeypatch):
    """JetStream takes other paths in a long stream; `long` makes every stream count as one."""
    if request.param == "long":
        monkeypatch.setattr(jetstream, "NEAR", 0)
        monkeypatch.setattr(stream_index, "REBUILD_LAG", 0)


async def listed(log, owner, after=None, limit=100):
    return [entry.job for entry in await log.jobs(owner, after, limit)]


async def test_one_of_many_racers_wins_and_all_adopt_its_event(settings, backends, job):
    async with open_backends(settings) as other:
        results = await asyncio.gather(
            *(
                (backends, other)[n % 2].log.append(
                    job.id, ev.Finished(outcome="failed", error=f"{n}")
                )
                for n in range(20)
            )
        )
    [winner] = [n for n, result in enumerate(results) if result.won]
    stored = (await backends.log.read(job.id))[-1]
    assert stored.event.error == str(winner)
    assert all(result.record == stored for result in results)


async def test_a_job_reads_in_order_from_any_point(backends, any_length):
    log, jobs = backends.log, [await submit(backends) for _ in range(2)]
    for n in range(4):
        for job in jobs:
            await job.warn(f"{job.id} 第{n}")
        assert len(await log.read(jobs[0].id)) == n + 2
    await jobs[1].publish(DONE)
    for job, count in zip(jobs, (5, 6), strict=True):
        records = await log.read(job.id)
        assert len(records) == count
        assert [r.event.message for r in records[1:5]] == [f"{job.id} 第{n}" for n in range(4)]
        for n, record in reversed(list(enumerate(records, 1))):
            assert await log.read(job.id, record.seq) == records[n:]
        assert await log.read(job.id, 10**30) == []
    assert await log.read("later") == []
    await log.append("later", submitted())
    assert len(await log.read("later")) == 1


async def test_a_fork_that_starts_over_begins_at_its_forked_event(settings, backends, any_length):
    events = [ev.Forked(owner="ann", request=JobRequest(kind="paper"), parent="p"), submitted()]
    first, _ = [(await backends.log.append("fork", event)).record for event in events]
    async with open_backends(settings) as other:
        assert [record.event for record in await other.log.read("fork")] == events
        assert [entry.created for entry in await other.log.jobs("ann", None, 9)] == [first.at]
        await other.log.append("fork", ev.Deleted())
        await other.log.purge("fork")
    assert [record.event for record in await backends.log.read("fork")] == [ev.Deleted()]


@pytest.mark.parametrize("ending", [ev.PlanDecided(round=1, decision="approve"), DONE])
async def test_what_follows_a_plan_in_review_is_late_at_worst(
    settings, backends, job, any_length, ending
):
    plan = ev.PlanProposed(round=1, plan=await job.put(b"{}"), needs_review=True)
    await job.publish(plan)
    await job.warn("From a duplicate planner")
    assert (await job.state()).warnings, "A writer always reads its own events"
    async with open_backends(settings) as other:
        seen = await other.log.read(job.id)
        seen += await other.log.read(job.id, seen[-1].seq)
        held_back = settings.nats_url and jetstream.NEAR == 0
        assert (seen[-1].event == plan) == bool(held_back)
        await job.publish(ending)
        seen += await other.log.read(job.id, seen[-1].seq)
    assert [r.event.type for r in seen[1:]] == ["plan_proposed", "warned", ending.type]


async def test_wait_wakes_for_another_process_and_not_before(settings, backends, job):
    seq = (await job.state()).seq
    await asyncio.wait_for(backends.log.wait(job.id, 0, 600), 8)
    await backends.log.wait(job.id, seq, 0.01)
    async with open_backends(settings) as other:
        waiting = asyncio.create_task(backends.log.wait(job.id, seq, 600))
        await submit(other)
        await asyncio.sleep(0.3)
        assert not waiting.done()
        await other.job(job.id).warn("now")
        await asyncio.wait_for(waiting, 8)
    assert (await job.state()).warnings == ["now"]


async def test_listing_pages_by_owner_and_follows_the_log(settings, backends, any_length):
    log, odd = backends.log, "b.*> 'é"
    ids = [(await submit(backends, ("ann", odd)[n % 2])).id for n in range(6)]
    assert await listed(log, None) == ids[::-1]
    await log.append("fork", ev.Forked(owner="ann", request=JobRequest(kind="spec"), parent=ids[0]))
    await log.append(ids[0], DONE)
    await log.append(ids[2], ev.Deleted())
    async with open_backends(settings) as restarted:
        for each in (log, restarted.log):
            page = await each.jobs("ann", None, 2)
            assert [entry.job for entry in page] == ["fork", ids[4]]
            assert page[0].created == (await each.read("fork"))[0].at
            assert await listed(each, "ann", page[-1].cursor) == [ids[0]]
            assert await listed(each, odd) == ids[::-2]
            assert await listed(each, "nobody") == []
            assert sorted(await each.unfinished("ann")) == sorted(["fork", ids[4]])


@pytest.mark.parametrize("finished", [False, True])
async def test_a_tombstone_is_final(backends, job, any_length, finished):
    log = backends.log
    if finished:
        await job.publish(DONE)
    await log.purge(job.id)
    seen = await job.state()
    assert seen.exists
    assert (await log.append(job.id, ev.Deleted())).won
    await log.purge(job.id)
    assert not (await log.append(job.id, ev.Deleted())).won
    for late in (submitted(), ev.Warned(message="late")):
        with pytest.raises(JobEnded):
            await log.append(job.id, late)
    for after in (0, seen.seq):
        assert [record.event.type for record in await log.read(job.id, after)] == ["deleted"]
    assert await listed(log, None) == await log.unfinished("local") == []


async def test_bad_names_and_sizes_are_refused_and_break_nothing(backends, job):
    log = backends.log
    for name in ("", "*", ">", "a.b", "../a", "a b", "a\n", "a\r\nPUB x", "é", "a" * 121):
        for call in (log.append(name, DONE), log.read(name), log.wait(name, 0, 1), log.purge(name)):
            with pytest.raises(NotFound):
                await call
    for cursor in ("", "x", "-1", "9" * 30, "²"):
        with pytest.raises(InputError, match="cursor"):
            await log.jobs(None, cursor, 5)
    with pytest.raises(LimitExceeded):
        await log.append("big", submitted(question="x" * 1_048_000))
    await log.append("big", submitted(question="x" * 500_000))
    assert len((await log.read("big"))[0].event.request.question) == 500_000


async def test_an_event_comes_again_until_it_is_acknowledged(backends, job):
    attempts = []

    async def receive(delivery):
        attempts.append((delivery.record.job, delivery.attempt))
        await (delivery.ack() if delivery.attempt == 2 else delivery.retry(0.05))

    consumer = await backends.log.consume("submitted", 1, receive)
    await until(lambda: len(attempts) == 2)
    await asyncio.sleep(0.4)
    await consumer.stop()
    assert attempts == [(job.id, 1), (job.id, 2)]


async def test_no_cancellation_is_lost_in_a_read(backends, job):
    async def keep_reading():
        while True:
            await backends.log.read(job.id)

    readers = [asyncio.create_task(keep_reading()) for _ in range(100)]
    # Replies arrive in batches, so as ours wakes us the readers' are about to wake them.
    await backends.log.read(job.id)
    for reader in readers:
        reader.cancel()
    await asyncio.wait(readers, timeout=20)
    assert all(reader.cancelled() for reader in readers)
