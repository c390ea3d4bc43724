"""A worker for tests to kill: `worker_process.py hang|fail|child`, set up by its environment."""

import asyncio
import logging
import sys

from paperlathe.events import Ingested, Submitted
from paperlathe.runtime import telemetry
from paperlathe.runtime.backends import open_backends
from paperlathe.runtime.job import Service
from paperlathe.runtime.worker import run_services
from paperlathe.settings import Settings
from tests.runtime.helpers import complete, outcome, submit, submitted


async def hang(event, job):
    await job.warn("started")
    await asyncio.Event().wait()


async def ingest(event, job):
    key = job.settings.api_key.get_secret_value()
    logging.getLogger("paperlathe_ingest.test").info("Using\n%s", key)
    if not (await job.state()).faults:
        raise ValueError(key)
    await job.publish(Ingested(document=await job.put(b"")))


async def main(mode):
    telemetry.configure("test", settings := Settings())
    handlers = {Submitted: hang} if mode == "hang" else {Submitted: ingest, Ingested: complete}
    async with (
        open_backends(settings) as backends,
        run_services(backends, [Service("test", handlers)]),
    ):
        if mode == "hang":
            await asyncio.Event().wait()
        job = await submit(backends)
        await outcome(job)
        if mode == "child":
            child = backends.job(f"{job.id}--page")
            await child.publish(submitted())
            await outcome(child)
        print(job.id)


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
