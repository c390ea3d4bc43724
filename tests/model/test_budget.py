import asyncio
import sys
import threading
from datetime import UTC, datetime, timedelta

import pytest

from paperlathe.errors import BudgetSpent, Unavailable
from paperlathe.events import CallRenewed, CallReserved, Submitted
from paperlathe.model import Model
from paperlathe.model.budget import may_reserve
from paperlathe.request import JobRequest
from paperlathe.runtime.backends import open_backends
from paperlathe.runtime.job import Backends, new_job_id
from tests.support.model_jobs import INPUTS, say, until
from tests.support.model_server import Reply, in_order

PRICED = {"model": "openai/gpt-4o", "max_output_tokens": 1000}
RACER = """
import asyncio, sys
from paperlathe.runtime.backends import open_backends
from paperlathe.errors import BudgetSpent
from paperlathe.model.budget import Bill, Claim
from paperlathe.model.reply import CallKey, Reply
from paperlathe.settings import Settings

async def call(job, step, seconds):
    claim = Claim(job, CallKey(step, "say", 0, "a" * 64), "coder", "priced")
    try:
        async with claim.held(0.3):
            print("paid", flush=True)
            await asyncio.sleep(seconds)
            claim.reply, claim.bill = Reply(text="OK"), Bill(1, 1, 0, 0.1)
    except BudgetSpent:
        pass

async def main(job, name, count, seconds):
    async with open_backends(Settings()) as backends:
        print("ready", flush=True)
        sys.stdin.readline()
        steps = [f"{name}{n or ''}" for n in range(int(count))]
        await asyncio.gather(*(call(backends.job(job), s, float(seconds)) for s in steps))

asyncio.run(main(*sys.argv[1:]))
"""


async def start_racer(settings, *arguments):
    given = settings.model_dump(exclude_unset=True, exclude={"environments"})
    plain = {k: getattr(v, "get_secret_value", v.__str__)() for k, v in given.items()}
    env = {f"PAPERLATHE_{name.upper()}": value for name, value in plain.items()}
    pipes = {"stdin": asyncio.subprocess.PIPE, "stdout": asyncio.subprocess.PIPE}
    racer = await asyncio.create_subprocess_exec(
        sys.executable, "-c", RACER, *map(str, arguments), env=env, **pipes
    )
    assert await racer.stdout.readline() == b"ready\n"
    return racer


async def say_many(job, count):
    calls = (say(job, f"step-{n}") for n in range(count))
    results = await asyncio.gather(*calls, return_exceptions=True)
    assert all(result == "OK" or isinstance(result, BudgetSpent) for result in results), results
    return results.count("OK")


@pytest.mark.parametrize(("operator", "asked"), [(5, 9), (9, 5)])
async def test_the_lower_call_budget_holds_with_an_unknown_price(
    new_job, model_server, operator, asked
):
    job = await new_job({"max_calls": asked, "max_cost": 1}, max_calls=operator)
    assert await say_many(job, 32) == len(model_server.requests) == 5
    state = await job.state()
    assert state.usage.cost is None
    assert "price of openai/scripted is unknown" in state.warnings[0]
    assert await say(job, model_server.requests[0].step) == "OK"


async def test_calls_wait_for_live_reservations_and_stop_short_of_the_cost(new_job, model_server):
    usage = {"prompt_tokens": 400, "completion_tokens": 400}
    model_server.script = in_order(Reply("OK", usage=usage))
    job = await new_job({"max_cost": 0.04}, **PRICED)
    assert await Model(job, "step", INPUTS).price("coder", 400, 400) == pytest.approx(0.005)
    # Three worst cases of 0.0116 fit at once. After six calls, one more could pass 0.04.
    assert await say_many(job, 12) == 6
    assert (await job.state()).usage.cost == pytest.approx(0.03)


async def test_cached_tokens_are_counted_and_cheaper(new_job, model_server):
    usage = {"prompt_tokens": 400, "completion_tokens": 400}
    usage["prompt_tokens_details"] = {"cached_tokens": 400}
    model_server.script = in_order(Reply("OK", usage=usage))
    job = await new_job(**PRICED)
    await say(job)
    call = (await job.state()).calls[1]
    assert (call.cached_tokens, call.cost) == (400, pytest.approx(0.0045))


async def test_a_second_worker_waits_for_a_call_that_outlasts_its_first_lease(
    new_job, model_server
):
    release = threading.Event()
    model_server.script = lambda request: release.wait(60) and "once"
    job = await new_job(ack_wait=3)
    first = asyncio.create_task(say(job))
    await until(lambda: model_server.requests)
    lease = (await job.state()).reservations[1].until
    other = Backends(job.backends.log, job.backends.store, job.settings).job(job.id)
    second = asyncio.create_task(say(other))
    await until(lambda: datetime.now(UTC) > lease + timedelta(seconds=1.2))
    release.set()
    assert [await first, await second, len(model_server.requests)] == ["once", "once", 1]


async def test_an_expired_reservation_counts_as_spent(new_job):
    job = await new_job(max_calls=2, ack_wait=1.5)
    soon = datetime.now(UTC) + timedelta(seconds=0.3)
    await job.publish(CallReserved(number=1, call=f"step/say/0/{INPUTS}", until=soon))
    assert await say(job) == "OK"
    with pytest.raises(BudgetSpent, match="--max-calls"):
        await say(job, "next")
    # It has been watched once, so a later call does not wait for it.
    with pytest.raises(BudgetSpent):
        may_reserve(await job.state(), job.settings, "later", None)


@pytest.mark.parametrize("step", ["step", "other"])
async def test_a_lease_that_ran_out_in_an_outage_may_still_be_renewed(new_job, model_server, step):
    """Its call is neither made again nor counted as spent."""
    job, now = await new_job(max_calls=2 if step == "step" else 1), datetime.now(UTC)
    await job.publish(CallReserved(number=1, call=f"step/say/0/{INPUTS}", until=now))
    waiting = asyncio.create_task(say(job, step))
    await asyncio.wait([waiting], timeout=1)
    await job.publish(CallRenewed(number=1, until=now + timedelta(hours=1)))
    await asyncio.wait([waiting], timeout=0.2)
    assert waiting.cancel() and list((await job.state()).reservations) == [1]


async def test_a_paid_reply_outlasts_an_outage_of_any_length(new_job, model_server, monkeypatch):
    job, refusals = await new_job(patience=0), iter(range(3))
    put = job.backends.store.put

    async def flaky(*arguments):
        if next(refusals, None) is not None:
            raise Unavailable("The store is down.")
        return await put(*arguments)

    monkeypatch.setattr(job.backends.store, "put", flaky)
    assert (await say(job), len(model_server.requests)) == ("OK", 1)


async def test_a_killed_workers_lease_is_not_waited_out(new_job, settings):
    job = await new_job(max_calls=2)
    racer = await start_racer(
        settings.model_copy(update={"ack_wait": 3600}), job.id, "step", 1, 600
    )
    racer.stdin.write(b"\n")
    assert await racer.stdout.readline() == b"paid\n"
    racer.kill()
    await racer.wait()
    assert await asyncio.wait_for(say(job), 60) == "OK"
    assert await say_many(job, 1) == 0


async def test_a_cancelled_call_settles_its_reservation(new_job, model_server):
    model_server.script = in_order(Reply("half", stall=True), "OK")
    job = await new_job(ack_wait=3600, max_calls=2)
    call = asyncio.create_task(say(job))
    await until(lambda: model_server.requests)
    call.cancel()
    await asyncio.wait([call])
    assert call.cancelled() and (await job.state()).calls[1].reply is None
    assert await say(job) == "OK"
    assert await say_many(job, 1) == 0


@pytest.mark.parametrize(
    ("backend", "limit", "paid"),
    [("settings", {"max_calls": 17}, 17), ("cluster_settings", {"max_cost": 2.0}, 18)],
)
async def test_racing_processes_never_pass_a_budget(request, backend, limit, paid):
    settings = request.getfixturevalue(backend).model_copy(update=limit)
    async with open_backends(settings) as backends:
        job = backends.job(new_job_id())
        await job.publish(Submitted(owner="local", request=JobRequest(kind="paper")))
        racers = await asyncio.gather(*(start_racer(settings, job.id, n, 16, 0.02) for n in "abc"))
        outputs = await asyncio.gather(*(racer.communicate(b"\n") for racer in racers))
        assert [racer.returncode for racer in racers] == [0, 0, 0]
        assert sum(out.count(b"paid") for out, _ in outputs) == paid
        assert (await job.state()).usage.calls == paid
