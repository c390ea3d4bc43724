"""Schemathesis against the gateway of a real cluster: python -m bench.api"""

import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from paperlathe import Client
from paperlathe.demo import DEMO_PAPER
from tests.cluster.scripted import bench_settings, submit
from tests.gateway.fuzzing import experiment_targets, fuzz
from tests.support.cluster import Cluster
from tests.support.gateway import Gateway
from tests.support.model_server import ModelServer
from tests.support.scripted_job import ScriptedJob

TOKEN = "the-token-of-the-bench"
SPARES = 5
EXAMPLES, FREE_EXAMPLES = 50, 20


def stage(cluster, client, folder):
    """Have the services make jobs for every route to work on, and then stop the services."""
    done, printed = submit(client), client.submit(DEMO_PAPER, kind="read").id
    waiting = [submit(client, review=True) for _ in range(SPARES)]
    statuses = [client.wait(job).status for job in (done, printed, *waiting)]
    if statuses != ["complete"] * 2 + ["awaiting_review"] * SPARES:
        sys.exit(f"The jobs to test with did not come about: {statuses}.")
    # They would fetch the URLs, and run the plans, that Schemathesis makes up.
    for worker in cluster.workers:
        if worker.name != "gateway":
            worker.kill()
    block = next(block.id for block in client.document(printed).blocks if block.crop)
    with Gateway(cluster.settings, token=TOKEN) as gateway:
        experiments = experiment_targets(gateway, folder)
    return experiments | {
        "*": [{"id": done, "path": "README.md", "requirement": "R1"}],
        "read_crop": [{"id": printed, "block": block}],
        "decide_plan": [{"id": job} for job in waiting],
        "cancel_job": [{"id": submit(client)} for _ in range(SPARES)],
        "delete_job": [{"id": submit(client)} for _ in range(SPARES)],
    }


def main():
    with (
        tempfile.TemporaryDirectory() as name,
        ModelServer(ScriptedJob()) as model,
        Cluster(name, tokens=f"ann:{TOKEN}", **bench_settings(model)) as cluster,
        Client(cluster.url, TOKEN) as client,
    ):
        url, folder = cluster.url, Path(name) / "fuzzing"
        targets = stage(cluster, client, Path(name))
        start = time.monotonic()
        runs = [
            fuzz(url, TOKEN, folder, targets, "examples,coverage,fuzzing", EXAMPLES),
            # Unsteered, it makes up ids and paths, and follows links from the jobs that it starts.
            fuzz(url, TOKEN, folder, {}, "fuzzing,stateful", FREE_EXAMPLES),
        ]
        seconds = time.monotonic() - start
        logged = [line for line in cluster.named("gateway")[0].log() if line["level"] == "error"]
    total = Counter()
    for operation in runs[0].answers:
        statuses = sum((run.answers[operation] for run in runs), Counter())
        total += statuses
        print(f"{operation:16} {statuses.total():5}  {dict(sorted(statuses.items()))}")
    for text in [run.output for run in runs if run.faults] + logged:
        print(text)
    broken = sum(count for status, count in total.items() if status >= 500)
    faults, unreached = sum(run.faults for run in runs), runs[0].never_succeeded
    print(
        f"{len(runs[0].answers)} operations, {len(unreached)} without a 2xx; "
        f"{total.total()} requests in {seconds:.0f} s, {broken} with a 5xx; "
        f"{faults} faults, {len(logged)} errors in the gateway's log"
    )
    return 1 if broken or faults or unreached or logged else 0


if __name__ == "__main__":
    sys.exit(main())
