"""Whole jobs on real NATS and MinIO, through real handlers whose writes are interfered with."""

from collections import Counter
from contextlib import suppress
from importlib import import_module

import pytest

from paperlathe import events as ev
from paperlathe.errors import Unavailable
from paperlathe.runtime import delivery
from paperlathe.runtime.backends import open_backends
from paperlathe.runtime.job import Backends, Service
from paperlathe.runtime.worker import run_services
from tests.support.pipeline import SERVICES, ended, submit, until, with_model
from tests.support.scripted_job import ScriptedJob

CALLS = 9


class Crashed(Exception):
    """Not `Unavailable`, which a handler with a paid reply would wait out."""


class Wrapped:
    """A log or a store, each of whose calls goes through `around(method, *arguments)`."""

    def __init__(self, inner, around):
        self._inner, self._around = inner, around

    def __getattr__(self, name):
        return lambda *arguments: self._around(getattr(self._inner, name), *arguments)


def through(backends, around):
    log, store = Wrapped(backends.log, around), Wrapped(backends.store, around)
    return Backends(log, store, backends.settings, backends._states)


def written(method, arguments):
    """What a call writes, under a name that is the same when it is tried again."""
    if method.__name__ == "put":
        return "blob", arguments[1]
    if method.__name__ == "append" and not isinstance(event := arguments[1], ev.CallRenewed):
        return event.type, getattr(event, "call", event.key)
    return None


def services(change=lambda handler: handler):
    real = [import_module(f"paperlathe_{name}.handler").SERVICE for name in SERVICES]
    return [Service(s.name, {kind: change(h) for kind, h in s.handlers.items()}) for s in real]


async def reviewed_job(backends, **options):
    job = await submit(backends, ScriptedJob().paper, review=True, **options)
    await until(job, lambda state: state.status == "awaiting_review")
    await job.publish(ev.PlanDecided(round=1, decision="approve"))
    return await ended(job)


@pytest.fixture
def settings(cluster_settings, model_server):
    model_server.script = ScriptedJob()
    return with_model(cluster_settings, model_server, mutants=1)


async def test_a_crash_after_each_write_leaves_the_job_unstuck(settings, model_server, monkeypatch):
    monkeypatch.setattr(delivery, "pause_before", lambda attempt: 0)
    crashes = set()

    def mortal(handler):
        async def handle(event, job):
            """After its first new write, nothing that it does reaches the log or the store."""
            dead = False

            async def around(method, *arguments):
                nonlocal dead
                if not dead:
                    result, write = await method(*arguments), written(method, arguments)
                    if write is None or write in crashes:
                        return result
                    dead = True
                    crashes.add(write)
                raise Crashed

            with suppress(Crashed, ExceptionGroup):
                await handler(event, through(job.backends, around).job(job.id))
                return
            assert dead
            raise Unavailable("Deliver it again.")

        return handle

    settings = settings.model_copy(update={"ack_wait": 1})
    async with open_backends(settings) as backends, run_services(backends, services(mortal)):
        done = await reviewed_job(backends)
        stored = await backends.store.digests(done.job.id)
    assert (done.state.status, done.state.usage.calls) == ("complete", CALLS)
    kinds = Counter(kind for kind, _ in crashes)
    assert kinds["call_reserved"] == kinds["model_called"] == CALLS
    assert kinds["step_done"] == kinds["code_ready"] == len(done.state.done)
    # All but the paper.
    assert kinds["blob"] >= len(stored) - 1
    # Only the crash between storing a reply and naming it in the log loses one.
    asked = Counter((request.step, request.purpose) for request in model_server.requests)
    # An audit's review and second reading are in flight together, so a crash after any of the
    # three writes of one may lose the other too.
    together = [asked.pop(("audit-m1", purpose)) for purpose in ("review", "second-reading")]
    assert list(asked.values()) == [2] * (CALLS - 2)
    assert all(2 <= times <= 5 for times in together)


async def test_a_write_whose_answer_is_lost_costs_no_budget(settings, model_server):
    lost = set()

    async def around(method, *arguments):
        result = await method(*arguments)
        if method.__name__ == "append" and result.won:
            lost.add(arguments[1].type)
            raise Unavailable("Timed out.")
        return result

    async with (
        open_backends(settings) as backends,
        run_services(through(backends, around), services()),
    ):
        done = await reviewed_job(backends, max_calls=CALLS)
    assert done.state.status == "complete"
    assert len(done.state.reservations) == len(model_server.requests) == CALLS
    assert {"call_reserved", "model_called", "plan_proposed", "step_done"} <= lost
