"""The `fetch` step: get a resource, pin it, and compare it with what the paper says of it."""

import asyncio
from pathlib import Path

from paperlathe.errors import InputError
from paperlathe.events import StepDone
from paperlathe.plan import Resource
from paperlathe.report import FetchedResource
from paperlathe.reproduction.runs import Fetched, FetchInputs
from paperlathe.resources.cache import files_in
from paperlathe.resources.inspection import inspect
from paperlathe.resources.sizes import SizeCheck, check_sizes
from paperlathe.resources.supplied import origin_of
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
        async with open_resource(job, inputs) as entry:
            sizes = await asyncio.to_thread(_check, wanted, entry.folder)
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


def _check(resource: Resource, folder: Path) -> SizeCheck:
    """Reading the files also shows those that are damaged."""
    files = {
        name: inspect(folder, name) if index < MOST_FILES_READ else None
        for index, name in enumerate(files_in(folder))
    }
    return check_sizes(resource, files) if resource.kind == "data" else SizeCheck()
