import asyncio
import inspect
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from paperlathe.events import Finished, Submitted
from paperlathe.request import JobRequest
from paperlathe.runtime.job import Service, new_job_id
from paperlathe.runtime.worker import run_services


def submitted(owner="ann", question=""):
    return Submitted(owner=owner, request=JobRequest(kind="paper", question=question))


async def submit(backends, owner="ann"):
    job = backends.job(new_job_id(), patience=60)
    await job.publish(submitted(owner))
    return job


def handling(backends, handler, **options):
    return run_services(backends, [Service("test", {Submitted: handler})], **options)


def tune(backends, **values):
    backends.settings = backends.settings.model_copy(update=values)


async def until(condition):
    async with asyncio.timeout(90):
        while True:
            value = condition()
            if value := (await value if inspect.isawaitable(value) else value):
                return value
            await asyncio.sleep(0.02)


async def outcome(job):
    async def finished():
        return (await job.state()).finished

    return await until(finished)


@contextmanager
def worker_process(mode, settings):
    values = {name: getattr(settings, name) for name in settings.model_fields_set}
    env = {
        f"PAPERLATHE_{name.upper()}": str(getattr(value, "get_secret_value", lambda v=value: v)())
        for name, value in values.items()
    }
    with subprocess.Popen(
        [sys.executable, "-m", "tests.runtime.worker_process", mode],
        cwd=Path(__file__).parents[2],
        env={**os.environ, **env},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            yield process
        finally:
            process.kill()


async def complete(event, job):
    await job.publish(Finished(outcome="complete"))
