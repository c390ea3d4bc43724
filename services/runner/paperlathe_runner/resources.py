"""A resource as a folder on this runner."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from paperlathe.errors import InputError
from paperlathe.reproduction.runs import Fetched, FetchInputs
from paperlathe.resources.cache import GB, Entry, ResourceCache
from paperlathe.resources.sources import open_source
from paperlathe.resources.supplied import open_supplied
from paperlathe.runtime.job import Job


@asynccontextmanager
async def open_resource(
    job: Job, inputs: FetchInputs, allowed: int, revision: str | None = None
) -> AsyncIterator[Entry]:
    """`allowed` is how many bytes may be downloaded for it."""
    if inputs.supplied:
        opened = await open_supplied(job, inputs.supplied, ResourceCache(job.settings))
    else:
        opened = await open_source(
            job.settings, inputs.resource, revision, offline=inputs.offline, allowed=allowed
        )
    async with opened as entry:
        yield entry


def problem_with(inputs: FetchInputs, cause: object) -> str:
    name = inputs.resource.name
    noun = "model" if inputs.resource.kind == "model" else "data set"
    if inputs.supplied:
        return f"The {noun} {name} cannot be used. {cause} Give it again with --data {name}=PATH."
    return f"The {noun} {name} is missing. {cause} You can supply it with --data {name}=PATH."


@asynccontextmanager
async def mount(job: Job, fetched: Fetched) -> AsyncIterator[Path]:
    """The very files that were fetched. Raises `InputError`, with the remedy, if they are gone."""
    pinned = fetched.resource
    if pinned.problem:
        raise InputError(pinned.problem)
    async with AsyncExitStack() as stack:
        try:
            allowed = max(pinned.bytes, int(job.settings.max_fetch_gb * GB))
            offline = (await job.state()).request.options.offline
            inputs = fetched.inputs.model_copy(update={"offline": offline})
            opened = open_resource(job, inputs, allowed, pinned.revision)
            entry = await stack.enter_async_context(opened)
            if pinned.digest not in (None, entry.contents.digest):
                raise InputError(
                    f"Its files have changed since this job took them from {pinned.origin}. To "
                    f"use the new ones, fork the job from fetch-{pinned.name}."
                )
        except InputError as error:
            raise InputError(problem_with(fetched.inputs, error)) from error
        yield entry.folder
