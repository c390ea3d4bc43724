"""Reading and listing jobs over REST with 1,000 and 10,000 stored: python -m bench.log_scale

Both clusters run at once and are asked in turn, so that other load slows them alike.
"""

import asyncio
import os
import random
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack
from itertools import zip_longest
from pathlib import Path

import httpx

from paperlathe.runtime.log.records import encode
from paperlathe.runtime.log.stream import open_stream
from paperlathe.settings import Settings
from tests.support.cluster import SERVICES, Cluster
from tests.support.model_server import ModelServer
from tests.support.pipeline import ended, running, submit, with_model
from tests.support.scripted_job import ScriptedJob

AT_ONCE = 20
"""The events of this many jobs lie mixed in the stream. The last of them awaits review."""
ROUNDS, PAGE = 5, 50
CALLS = {"complete": 9, "awaiting_review": 2}


async def real_events(home):
    with ModelServer(ScriptedJob()) as model:
        settings = with_model(Settings(home=home, mutants=1), model)
        async with running(settings) as backends:
            job = (await ended(await submit(backends, ScriptedJob().paper))).job
            return [record.event for record in await backends.log.read(job.id)]


def batch_of(events):
    """Each event of `AT_ONCE` jobs, with its job's place among them."""
    plan = next(at for at, event in enumerate(events) if event.type == "plan_proposed")
    waiting = [*events[:plan], events[plan].model_copy(update={"needs_review": True})]
    return [
        (n, f"{event.type}.{event.key}", encode(event))
        for together in zip_longest(*[events] * (AT_ONCE - 1), waiting)
        for n, event in enumerate(together)
        if event
    ]


async def fill(settings, batch, count):
    async with open_stream(settings) as stream:
        for done, first in enumerate(range(0, count, AT_ONCE), 1):
            for n, name, body in batch:
                await stream.client.publish(f"{stream.name}.job{first + n}.{name}", body)
            while await stream.head() < done * len(batch):
                await asyncio.sleep(0.01)


def timed(http, path, **query):
    start = time.perf_counter()
    body = http.get(path, params=query).raise_for_status().json()
    seconds = time.perf_counter() - start
    views = body.get("jobs", [body])
    assert len(views) in (1, PAGE) and all(
        view["usage"]["calls"] == CALLS[view["status"]] for view in views
    )
    return seconds


def one_round(http, first, batch):
    """It reads among a hundred jobs from `first`, none of which the gateway has seen."""
    page = {"limit": PAGE, "cursor": (first // AT_ONCE + 3) * len(batch)}
    for n in range(first + 3 * AT_ONCE, first + 4 * AT_ONCE, 4):
        yield "A job, first read", timed(http, f"/v1/jobs/job{n}")
        yield "A job, again", timed(http, f"/v1/jobs/job{n}")
    for n in (first + 4 * AT_ONCE - 1, first + 5 * AT_ONCE - 1):
        yield "A job in review, first read", timed(http, f"/v1/jobs/job{n}")
        yield "A job in review, again", timed(http, f"/v1/jobs/job{n}")
    yield "A page, first read", timed(http, "/v1/jobs", **page)
    for _ in range(3):
        yield "A page, again", timed(http, "/v1/jobs", **page)


def main(counts):
    times, chance, readers = defaultdict(lambda: defaultdict(list)), random.Random(1), {}
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        events = asyncio.run(real_events(Path(folder, "home")))
        batch = batch_of(events)
        for count in counts:
            empty = dict.fromkeys(SERVICES, 0)
            cluster = stack.enter_context(Cluster(Path(folder, str(count)), empty))
            asyncio.run(fill(cluster.settings, batch, count))
            url = cluster.add("gateway", requests_per_minute=0).url
            http = stack.enter_context(httpx.Client(base_url=url, timeout=300, trust_env=False))
            print(f"{count} jobs: first list after {timed(http, '/v1/jobs', limit=1):.1f} s")
            readers[count] = http
        starts = {count: chance.sample(range(0, count, 100), ROUNDS) for count in counts}
        for turn in range(ROUNDS):
            for count, http in readers.items():
                for name, seconds in one_round(http, starts[count][turn], batch):
                    times[name][count].append(seconds)
    print(f"{len(events)} events a job; medians; load {os.getloadavg()[1]:.1f}")
    ratios = []
    for name, by_count in times.items():
        few, many = (statistics.median(by_count[count]) * 1000 for count in counts)
        ratios.append(many / few)
        print(f"{name}: {few:.1f} ms, {many:.1f} ms, ratio {ratios[-1]:.2f}")
    return max(ratios) > 2


if __name__ == "__main__":
    sys.exit(main([int(count) for count in sys.argv[1:]] or [1000, 10_000]))
