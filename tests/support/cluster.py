"""A whole cluster on loopback: NATS, MinIO, and a `paperlathe worker` process for each service.

with Cluster(folder, {"coder": 2}, model="replay:demo") as cluster:
    job = cluster.client.wait(cluster.client.demo().id)    # the gateway is at cluster.url
    cluster.named("coder")[0].restart()
"""

import json
import os
import secrets
import sys
from contextlib import ExitStack
from pathlib import Path

from paperlathe import Client
from paperlathe.settings import Settings
from tests.support.servers import START_SECONDS, MinioServer, NatsServer, Server

SERVICES = ("gateway", "ingest", "segmenter", "miner", "planner", "coder", "runner")


def variables_of(settings):
    return {
        f"PAPERLATHE_{name.upper()}": json.dumps(v) if isinstance(v, dict | list) else str(v)
        for name, v in settings.items()
    }


class Worker(Server):
    """It shares no home with another, as if it had a machine of its own."""

    def __init__(self, folder, name, settings):
        super().__init__(folder)
        self.name, self.url = name, f"http://127.0.0.1:{self.port}"
        self.health_url = f"{self.url}/readyz"
        # A killed worker leaves its temporary folders behind.
        (self.folder / "tmp").mkdir(exist_ok=True)
        self.env = {
            "LITELLM_OFFLINE_MODE": "True",
            "TMPDIR": str(self.folder / "tmp"),
            **variables_of({"home": self.folder / "home", **settings}),
        }

    def command(self):
        return [sys.executable, "-m", "paperlathe_cli", "worker", self.name, f"--port={self.port}"]

    def log(self):
        """The JSON lines that it has written, over all its starts."""
        lines = self.output.read_text().split("\n")[:-1]
        return [json.loads(line) for line in lines if line.startswith("{")]


class Cluster:
    """A context manager. `counts` changes the number of a service's workers from one.

    `settings` go to every worker. A `nats` or `minio` that is given is used as it is, with a
    stream and a bucket of this cluster's own.
    """

    def __init__(self, folder, counts=None, *, nats=None, minio=None, **settings):
        self.folder, self.nats, self.minio = Path(folder).resolve(), nats, minio
        self.counts = dict.fromkeys(SERVICES, 1) | (counts or {})
        self.values, self.workers, self._stack = settings, [], ExitStack()

    def __enter__(self):
        with self._stack as stack:
            self.nats = self.nats or stack.enter_context(NatsServer(self.folder / "nats"))
            self.minio = self.minio or stack.enter_context(MinioServer(self.folder / "minio"))
            name, environments = f"test{secrets.token_hex(6)}", self.folder / "environments"
            self.values = {
                "nats_url": self.nats.url,
                "nats_stream": name,
                "s3_bucket": name,
                "environments": os.environ.get("PAPERLATHE_ENVIRONMENTS", environments),
                **self.minio.settings,
                **self.values,
            }
            for service, count in self.counts.items():
                for _ in range(count):
                    self.add(service, wait=False)
            for worker in self.workers:
                worker.wait_until_ready()
            if self.named("gateway"):
                self.client = stack.enter_context(Client(self.url, patience=2 * START_SECONDS))
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    @property
    def url(self):
        return self.named("gateway")[0].url

    @property
    def settings(self):
        """For `open_backends`, to reach the same log and store from this process."""
        return Settings(home=self.folder / "home", **self.values)

    def named(self, name):
        return [worker for worker in self.workers if worker.name == name]

    def add(self, name, *, wait=True, **settings):
        """Start one more worker, with these settings on top of the cluster's."""
        folder = self.folder / f"{name}-{len(self.named(name)) + 1}"
        # By this key a scripted model can tell which worker calls.
        key = {"api_key": folder.name} if self.values.get("model") == "openai/scripted" else {}
        worker = Worker(folder, name, key | self.values | settings)
        self.workers.append(worker)
        self._stack.callback(worker.kill)
        worker.start(wait)
        return worker
