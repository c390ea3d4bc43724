"""Runners on real NATS and MinIO: python -m bench.runs kills|scale|coder|memory"""

import argparse
import asyncio
import os
import random
import re
import sys
import tempfile
import time
from pathlib import Path

from paperlathe import events as ev
from paperlathe.plan import Resource
from paperlathe.reproduction.runs import FetchInputs
from paperlathe.runtime.backends import open_backends
from paperlathe.runtime.job import new_job_id
from paperlathe.sandbox.cores import usable_cores
from tests.cluster.scripted import bench_settings
from tests.support import pipeline
from tests.support.cluster import SERVICES, Cluster
from tests.support.model_server import ModelServer
from tests.support.pipeline import until
from tests.support.runs import issue, open_job, result_of, walking
from tests.support.scripted_job import ScriptedJob

DAY = 86_400
FOREVER = walking(10**6, 0.5)
KILLS, RUNS, STEPS = 20, 10, 50
GB = 1 << 30
LARGE = f"""
    import hashlib
    [path] = run.resource("large").iterdir()
    with path.open("rb") as file:
        print(hashlib.file_digest(file, "sha256").hexdigest())
    if not (state := run.restore()):
        run.checkpoint(random.Random(0).randbytes(1 << 20) * {GB >> 20})
        time.sleep({DAY})
    return {{"C1": len(state)}}
"""


def cluster_of(folder, counts, **settings):
    return Cluster(folder, dict.fromkeys(SERVICES, 0) | counts, compute=DAY, **settings)


async def results_of(job, body, runs):
    steps = [await issue(job, body, seed) for seed in range(runs)]
    return [(await result_of(job, step))[1].record for step in steps]


async def occupy(backends, runs):
    """A job whose runs are all under way. It has no first event, so only runners take it up."""
    job = backends.job(new_job_id())
    for seed in range(runs):
        await issue(job, FOREVER, seed)
    await until(job, lambda state: len(state.run_progress) == runs)
    return job


async def warm_up(backends, runners):
    job = await occupy(backends, runners)
    for step in (await job.state()).ready:
        await job.publish(ev.RunCancelled(step=step))
    await until(job, lambda state: len(state.done) == runners)


async def kills(folder, asked):
    chance, felt = random.Random(asked.seed), 0
    settings = {"runner_cores": 2, "run_cores": 1, "checkpoint_seconds": 0.5, "ack_wait": 5}
    with cluster_of(folder, {"runner": 1}, **settings) as cluster:
        async with open_backends(cluster.settings) as backends:
            calm = await results_of(await open_job(backends), walking(STEPS, 0), RUNS)
            job = await open_job(backends)
            ending = asyncio.create_task(results_of(job, walking(STEPS, 0.5), RUNS))
            while felt < KILLS and not ending.done():
                before = (await job.state()).run_progress
                while (await job.state()).run_progress == before and not ending.done():
                    await asyncio.sleep(0.1)
                await asyncio.sleep(chance.uniform(0, 3))
                felt += not ending.done()
                await asyncio.to_thread(cluster.named("runner")[0].restart)
            records, state = await ending, await job.state()
            events = [record.event for record in await backends.log.read(job.id)]
    finished, repeated = set(), 0
    for event in events:
        finished |= {event.step.id} if isinstance(event, ev.StepDone) else set()
        repeated += isinstance(event, ev.ComputeReserved) and event.step in finished
    starts = {(held.step, held.holder) for held in state.slices.values()}
    killed = [r for r in records if sum(s.endswith(f"seed{r.seed}") for s, _ in starts) > 1]
    resumed = sum(bool(record.metrics.get("first")) for record in killed)
    same = sum(a.metrics["C1"] == b.metrics.get("C1") for a, b in zip(calm, records, strict=True))
    print(f"{felt} kills, {len(starts)} starts of {RUNS} runs, {repeated} after a run had finished")
    print(f"{resumed} of the {len(killed)} interrupted runs ended from a checkpoint")
    print(f"{same} runs gave the undisturbed number")
    spent = sum(state.compute_by_step.values())
    print(f"{spent:.0f} s were charged, for {RUNS * STEPS * 0.5:.0f} s of work")
    return (felt, repeated, resumed, same) == (KILLS, 0, len(killed), RUNS)


async def scale(folder, asked):
    async def timed(cluster, runners):
        async with open_backends(cluster.settings) as backends:
            await warm_up(backends, runners)
            job, start = await open_job(backends), time.monotonic()
            records = await results_of(job, walking(10, asked.wait / 10), 8)
            assert all(record.ending == "finished" for record in records), records
            return time.monotonic() - start

    with cluster_of(folder / "one", {"runner": 1}, runner_cores=1) as one:
        alone = asyncio.create_task(timed(one, 1))
        servers = {"nats": one.nats, "minio": one.minio}
        eight = cluster_of(folder / "eight", {"runner": 8}, runner_cores=1, **servers)
        await asyncio.to_thread(eight.__enter__)
        try:
            together = await timed(eight, 8)
        finally:
            eight.__exit__()
        alone = await alone
    print(f"8 runs of {asked.wait:g} s: {alone:.1f} s on one runner, {together:.1f} s on eight")
    print(f"{alone / together:.2f} times as fast")
    return alone / together >= 7


async def coder(folder, asked):
    """In one process, where runs and a coder's commands could share a pool."""

    async def timed(backends):
        start = time.monotonic()
        ended = await pipeline.ended(await pipeline.submit(backends, ScriptedJob().paper))
        assert ended.state.status == "complete", ended.state.finished
        return time.monotonic() - start

    with (
        ModelServer(ScriptedJob()) as model,
        cluster_of(folder, {}, run_cores=1, **bench_settings(model)) as cluster,
    ):
        async with pipeline.running(cluster.settings) as backends:
            await timed(backends)
            before = await timed(backends)
            runs = await occupy(backends, usable_cores())
            beside = await timed(backends)
            going = usable_cores() - len((await runs.state()).done)
            await runs.publish(ev.Finished(outcome="cancelled"))
            after = await timed(backends)
    print(f"A job took {before:.1f} s and {after:.1f} s alone, {beside:.1f} s beside {going} runs")
    return going == usable_cores() and beside <= 1.25 * max(before, after)


def megabytes(server, field):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(re.search(rf"{field}:\s+(\d+)", status)[1]) / 1024


async def memory(folder, asked):
    data, block = folder / "large.bin", random.Random(asked.seed).randbytes(1 << 20)
    with data.open("wb") as file:
        file.writelines(block for _ in range(2 * GB >> 20))
    settings = {"runner_cores": 1, "checkpoint_seconds": 0, "run_idle": DAY}
    with cluster_of(folder, {"gateway": 1, "runner": 1}, **settings) as cluster:
        client, [first] = cluster.client, cluster.named("runner")
        servers = {"gateway": cluster.named("gateway")[0], "first runner": first}
        servers |= {"NATS": cluster.nats, "MinIO": cluster.minio}
        idle = {name: megabytes(server, "VmRSS") for name, server in servers.items()}
        async with open_backends(cluster.settings) as backends:
            parent = backends.job(client.submit(("a.md", b"# A"), data={"large": data}).id)
            data.unlink()
            supplied = (await parent.state()).request.data
            inputs = FetchInputs(resource=Resource(name="large"), supplied=supplied)
            fetch = ev.Step(id="fetch-large", kind="fetch", inputs=await parent.save(inputs))
            await parent.publish(ev.RunReady(step=fetch))
            done = (await until(parent, lambda state: state.done)).done[fetch.id]
            step = await issue(parent, LARGE, fetched={"large": done.result})
            while len(await backends.store.slots(parent.id)) < 2:
                assert step not in (await parent.state()).done, await result_of(parent, step)
                await asyncio.sleep(0.5)
            peak = {"first runner": megabytes(first, "VmHWM")}
            first.kill()
            client.cancel(parent.id)
            fork = backends.job(client.fork(parent.id).id)
            client.delete(parent.id)
            servers["second runner"] = second = cluster.add("runner")
            idle["second runner"] = megabytes(second, "VmRSS")
            step = await issue(fork, LARGE, fetched={"large": done.result})
            _, result = await result_of(fork, step)
        peak |= {name: megabytes(each, "VmHWM") for name, each in servers.items() if each.running}
    for name in servers:
        print(f"{name}: {idle[name]:.0f} MB when idle, {peak[name]:.0f} MB at its peak")
    whole = supplied[0].blob in result.log and result.record.metrics == {"C1": GB}
    print("The fork read all the data and the checkpoint" if whole else result)
    return whole and all(peak[n] - idle[n] <= 200 for n in servers if n not in ("NATS", "MinIO"))


def main():
    parts = {part.__name__: part for part in (kills, scale, coder, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--wait", type=float, default=90, help="Seconds of a run, for scale.")
    asked, start = parser.parse_args(), time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        met = asyncio.run(parts[asked.part](Path(folder), asked))
    verdict = "The target is met" if met else "The target is missed"
    print(f"{verdict}. {time.monotonic() - start:.0f} s, load {os.getloadavg()[1]:.1f}")
    return not met


if __name__ == "__main__":
    sys.exit(main())
