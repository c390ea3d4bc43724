"""Tells the planner's model what data the user has supplied."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

from paperlathe.errors import InputError
from paperlathe.model import Part
from paperlathe.plan import CodePlan
from paperlathe.request import JobRequest
from paperlathe.resources.cache import ResourceCache
from paperlathe.resources.description import describe
from paperlathe.resources.supplied import open_supplied
from paperlathe.runtime.job import Job
from paperlathe.runtime.scratch import scratch_folder
from paperlathe.settings import Settings
from paperlathe_planner.requirements import PROMPTS


async def describe_data(job: Job, request: JobRequest) -> dict[str, str]:
    """By name. Data that cannot be used gets a warning now, and later stops only its claims."""
    described = {}
    for name in sorted({each.name for each in request.data}):
        supplied = [each for each in request.data if each.name == name]
        try:
            with _cache(job.settings) as cache:
                async with await open_supplied(job, supplied, cache) as entry:
                    described[name] = await asyncio.to_thread(describe, entry.folder)
        except InputError as error:
            await job.warn(f"--data {name} cannot be used. {error}")
            described[name] = "- Its files could not be read. Expect the usual form of this data."
    return described


@contextmanager
def _cache(settings: Settings) -> Iterator[ResourceCache]:
    """In one process the runner takes the files over. A cluster's planner keeps none."""
    if not settings.nats_url:
        yield ResourceCache(settings)
        return
    home = settings.home.expanduser()
    home.mkdir(parents=True, exist_ok=True)
    with scratch_folder(home) as folder:
        yield ResourceCache(settings.model_copy(update={"resource_cache": folder}))


def data_parts(described: dict[str, str], *, for_plan: bool) -> list[Part]:
    text = PROMPTS.render("supplied_data", data=described, for_plan=for_plan)
    return [Part(text)] if described else []


async def warn_of_unused_data(job: Job, request: JobRequest, plan: CodePlan) -> None:
    names = [each.name for each in plan.resources]
    known = f"The plan's are {', '.join(names)}." if names else "The plan needs none."
    for name in sorted({each.name for each in request.data} - set(names)):
        await job.warn(f"--data {name} is not used, since no resource has that name. {known}")
