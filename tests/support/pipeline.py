"""Runs jobs through the real services, in the test's process, against a scripted model."""

from contextlib import asynccontextmanager
from dataclasses import dataclass
from importlib import import_module

from paperlathe.events import Outputs, Submitted
from paperlathe.report import Report
from paperlathe.request import JobOptions, JobRequest, Source
from paperlathe.runtime.backends import open_backends
from paperlathe.runtime.job import Job, new_job_id
from paperlathe.runtime.worker import run_services
from paperlathe.state import JobState

SERVICES = ["ingest", "segmenter", "miner", "planner", "coder", "runner"]


@dataclass
class Ended:
    job: Job
    state: JobState
    files: dict

    @property
    def report(self):
        return Report.model_validate_json(self.files["report.json"])

    @property
    def statuses(self):
        return {each.id: each.status for each in self.report.requirements}

    @property
    def problems(self):
        return "\n".join(f"{each.path}: {each.message}" for each in self.report.problems)

    def text(self, path):
        return self.files[f"repo/{path}"].decode()


def with_model(settings, server, **changes):
    return settings.model_copy(
        update={"model": "openai/scripted", "api_base": server.url, **changes}
    )


def services(names=SERVICES):
    return [import_module(f"paperlathe_{name}.handler").SERVICE for name in names]


@asynccontextmanager
async def running(settings, names=SERVICES):
    async with (
        open_backends(settings) as backends,
        run_services(backends, services(names), drain=0),
    ):
        yield backends


async def submit(backends, source, kind="paper", **options):
    job = backends.job(new_job_id())
    blob = await job.put(source if isinstance(source, bytes) else source.encode())
    request = JobRequest(
        kind=kind,
        sources=[Source(name="source", blob=blob)],
        options=JobOptions(**{"offline": True, **options}),
    )
    await job.publish(Submitted(owner="local", request=request))
    return job


async def until(job, condition):
    while not condition(state := await job.state()):
        assert not state.ended, state.finished
        await job.wait(state.seq, 1)
    return state


async def ended(job):
    state = await until(job, lambda state: state.ended)
    digests = {}
    if state.finished.outputs:
        digests = (await job.load(Outputs, state.finished.outputs)).files
    return Ended(job, state, {path: await job.get(blob) for path, blob in digests.items()})


async def run_job(settings, source, kind="paper", **options):
    async with running(settings) as backends:
        return await ended(await submit(backends, source, kind, **options))
