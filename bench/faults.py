"""Jobs under SIGKILL: python -m bench.faults [storm|leader] [--jobs N] [--rounds N] [--seed N]"""

import argparse
import os
import random
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from tests.cluster.scripted import Ledger, bench_settings, eventually
from tests.cluster.storm import Kill, faults_of, follow, kills_under_load, repeats, storm
from tests.support.cluster import Cluster
from tests.support.model_server import ModelServer
from tests.support.servers import NatsCluster

WORKERS = {"coder": 2, "researcher": 1, "runner": 0}
KILLS_FELT = 100
"""A full storm must kill this often with jobs running."""


@contextmanager
def two_coders(folder, seed, **options):
    chance = random.Random(seed)
    ledger = Ledger(lambda request: chance.uniform(0.5, 3))
    with (
        ModelServer(ledger) as model,
        Cluster(folder, WORKERS, ack_wait=10, **bench_settings(model), **options) as cluster,
    ):
        yield cluster, ledger


def kill_everything(folder, asked):
    with two_coders(folder, asked.seed) as (cluster, ledger):
        calm = follow(cluster, "calm")
        outcomes, kills = storm(
            cluster, jobs=asked.jobs or 50, rounds=asked.rounds, seed=asked.seed
        )
    return summarise(outcomes, calm, ledger, kills, KILLS_FELT if len(kills) > KILLS_FELT else 1)


def kill_the_leader(folder, asked):
    """The leader dies among the writing steps, and stays dead."""
    jobs = asked.jobs or 6
    with (
        NatsCluster(folder / "nodes") as nats,
        two_coders(folder, asked.seed, nats=nats, nats_replicas=3) as (cluster, ledger),
        ThreadPoolExecutor(jobs) as pool,
    ):
        calm, stream = follow(cluster, "calm"), cluster.settings.nats_stream
        before = len(ledger.calls)
        running = [pool.submit(follow, cluster, f"job-{n}") for n in range(jobs)]
        eventually(lambda: len(ledger.calls) > before + 3 * jobs)
        leader, at = nats.leader(stream), time.time()
        leader.kill()
        nats.leader(stream)
        kills = [Kill("nats", at, time.time())]
        print(f"Another node led after {kills[0].back - at:.1f} s")
        outcomes = [each.result() for each in running]
    return summarise(outcomes, calm, ledger, kills, 1)


def summarise(outcomes, calm, ledger, kills, least):
    calls = [call for call in ledger.calls if call.job != calm.view.id]
    felt = kills_under_load(kills, outcomes)
    print(f"{len(kills)} kills, {len(felt)} with jobs running:", Counter(k.victim for k in felt))
    print("Outcomes:", Counter(each.view.status for each in outcomes))
    same = sum(each.code == calm.code for each in outcomes)
    print(f"{same} repositories equal the undisturbed one in all {len(calm.code)} files")
    print(f"The model got {len(calls)} calls, for {len(outcomes) * calm.view.usage.calls} needed")
    print("Repeated:", Counter(why for _, why in repeats(calls, kills)))
    faults = faults_of(outcomes, calm, calls, kills)
    if len(felt) < least:
        faults.append(f"Fewer than {least} kills met a running job")
    return [*faults, *kills] if faults else []


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=["storm", "leader"], default="storm")
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--rounds", type=int, default=12, help="A round is ten kills.")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="A new folder for the logs and data.")
    asked, start = parser.parse_args(), time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        run = kill_everything if asked.part == "storm" else kill_the_leader
        faults = run(asked.keep or Path(folder), asked)
    print(f"{time.monotonic() - start:.0f} s, load {os.getloadavg()[2]:.1f}", *faults, sep="\n")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
