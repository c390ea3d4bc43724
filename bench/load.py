"""Bursts of jobs, each with a reader of its events, and memory: python -m bench.load [SIZE ...]"""

import asyncio
import os
import sys
import tempfile
import time
from collections import Counter

import httpx
import psutil
from httpx_sse import aconnect_sse

from paperlathe.events import Record
from paperlathe.runtime.log.stream import open_stream
from tests.cluster.scripted import bench_settings
from tests.support.cluster import Cluster
from tests.support.model_server import ModelServer
from tests.support.scripted_job import ScriptedJob

BURSTS = [100, 200, 200]
IDLE_CODER_MB, GROWTH = 400, 0.10


async def follow(http):
    """Submit a job and read its events. Nothing is tried twice, so any fault shows."""
    posted = await http.post("/v1/jobs", json={"text": ScriptedJob().paper, "offline": True})
    job = posted.raise_for_status().json()["id"]
    async with aconnect_sse(http, "GET", f"/v1/jobs/{job}/events") as source:
        source.response.raise_for_status()
        records = [Record.model_validate_json(e.data) async for e in source.aiter_sse() if e.data]
    view = (await http.get(f"/v1/jobs/{job}")).raise_for_status().json()
    return view, records


async def burst(cluster, size):
    """How the jobs ended, and how many readers' events differ from what NATS itself lists."""
    limits = httpx.Limits(max_connections=None, max_keepalive_connections=0)
    async with httpx.AsyncClient(
        base_url=cluster.url, timeout=600, limits=limits, trust_env=False
    ) as http:
        results = await asyncio.gather(*(follow(http) for _ in range(size)), return_exceptions=True)
    async with open_stream(cluster.settings) as stream:
        stored = {}
        for subject in await stream.subjects(f"{stream.name}.>"):
            _, job, name = subject.split(".", 2)
            stored.setdefault(job, []).append(name)
    tally = Counter(repr(result) for result in results if isinstance(result, Exception))
    for view, records in (result for result in results if isinstance(result, tuple)):
        read = [f"{record.event.type}.{record.event.key}" for record in records]
        in_order = records == sorted(records, key=lambda record: record.seq)
        whole = in_order and sorted(read) == sorted(stored[view["id"]])
        tally[view["status"] if whole else "missed events"] += 1
    return tally


def processes(cluster):
    named = {worker.name: worker for worker in cluster.workers}
    named |= {"nats": cluster.nats, "minio": cluster.minio}
    return {name: psutil.Process(server.process.pid) for name, server in named.items()}


def cpu_seconds(cluster):
    return sum(sum(process.cpu_times()[:4]) for process in processes(cluster).values())


def main(bursts):
    memory, faultless = [], True
    with (
        tempfile.TemporaryDirectory() as folder,
        ModelServer(ScriptedJob()) as model,
        Cluster(folder, {"researcher": 1, "runner": 0}, **bench_settings(model)) as cluster,
    ):
        for size in bursts:
            start, used = time.monotonic(), cpu_seconds(cluster)
            tally = asyncio.run(burst(cluster, size))
            faultless &= tally == {"complete": size}
            print(
                f"{size} at once: {dict(tally)} in {time.monotonic() - start:.0f} s, "
                f"{(cpu_seconds(cluster) - used) / size:.1f} CPU s a job, "
                f"{len(model.requests) / size:.2f} calls a job, load {os.getloadavg()[1]:.1f}"
            )
            model.requests.clear()
            time.sleep(5)
            sizes = {name: p.memory_info().rss / 1e6 for name, p in processes(cluster).items()}
            memory.append(sizes)
            print("  idle, MB:", {name: round(mb, 1) for name, mb in sizes.items()}, flush=True)
        lines = [line for worker in cluster.workers for line in worker.log()]
    print("Warnings:", Counter(x["message"][:80] for x in lines if x["level"] != "info"))
    growth = {w.name: memory[-1][w.name] / memory[0][w.name] - 1 for w in cluster.workers}
    print(f"From job {bursts[0]} to {sum(bursts)}:", {n: f"{g:+.1%}" for n, g in growth.items()})
    lean = max(growth.values()) < GROWTH and max(m["coder"] for m in memory) < IDLE_CODER_MB
    return 0 if faultless and lean else 1


if __name__ == "__main__":
    sys.exit(main([int(size) for size in sys.argv[1:]] or BURSTS))
