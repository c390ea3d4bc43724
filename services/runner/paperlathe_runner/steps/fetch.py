"""The `fetch` step: get a resource, pin it, and compare it with what the paper says of it."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from paperlathe.errors import InputError
from paperlathe.events import StepDone
from paperlathe.plan import Resource
from paperlathe.report import FetchedResource
from paperlathe.reproduction.runs import Fetched, FetchInputs
from paperlathe.resources.cache import GB, files_in
from paperlathe.resources.inspection import inspect
from paperlathe.resources.sizes import SizeCheck, check_sizes
from paperlathe.resources.supplied import origin_of
from paperlathe.runtime.job import Job
from paperlathe.runtime.step_handlers import handles
from paperlathe.steps import FETCH
from paperlathe_runner.context import StepContext
from paperlathe_runner.resources import open_resource, problem_with

MOST_FILES_READ = 1000


@handles(FETCH)
async def fetch(context: StepContext[FetchInputs]) -> StepDone:
    job, inputs = context.job, context.inputs
    wanted = inputs.resource
    origin = origin_of(inputs.supplied) if inputs.supplied else wanted.source
    try:
        async with open_resource(job, inputs, await _allowance(job)) as entry:
            names = await asyncio.to_thread(files_in, entry.folder)
            sizes = await asyncio.to_thread(_check, wanted, entry.folder, names)
    except InputError as error:
        problem = job.settings.redact(problem_with(inputs, error))
        resource = FetchedResource(name=wanted.name, origin=origin, problem=problem)
        return await context.done(problem, Fetched(resource=resource, inputs=inputs), "failed")
    resource = FetchedResource(
        name=wanted.name,
        origin=origin,
        revision=None if inputs.supplied else entry.contents.revision,
        digest=entry.contents.digest,
        bytes=entry.contents.bytes,
        files=names if origin.startswith("hf:") else [],
        sizes_checked=sizes.agreed,
        stands_in=" ".join(filter(None, [wanted.stands_in, *sizes.mismatches])) or None,
    )
    if sizes.mismatches:
        await job.warn(
            f"{wanted.name} is not the paper's data. {' '.join(sizes.mismatches)} "
            f"Give the paper's with --data {wanted.name}=PATH."
        )
    summary = ", ".join([f"{resource.bytes / 2**20:,.1f} MB from {origin}", *sizes.agreed])
    return await context.done(summary, Fetched(resource=resource, inputs=inputs))


async def _allowance(job: Job) -> int:
    """The bytes that the job may still download. Its downloads take turns."""
    left = int(job.settings.max_fetch_gb * GB)
    for done in (await job.state()).done.values():
        if done.step.kind == FETCH.name and done.result:
            earlier = await job.load(Fetched, done.result)
            left -= 0 if earlier.inputs.supplied else earlier.resource.bytes
    return max(left, 0)


def _check(resource: Resource, folder: Path, names: Sequence[str]) -> SizeCheck:
    """Reading the files also shows those that are damaged."""
    files = {
        name: inspect(folder, name) if index < MOST_FILES_READ else None
        for index, name in enumerate(names)
    }
    return check_sizes(resource, files) if resource.kind == "data" else SizeCheck()
