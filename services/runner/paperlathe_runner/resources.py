"""A resource as a folder on this runner."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from paperlathe.errors import InputError
from paperlathe.reproduction.runs import Fetched, FetchInputs
from paperlathe.resources.cache import Entry
from paperlathe.resources.supplied import open_supplied
from paperlathe.runtime.job import Job


@asynccontextmanager
async def open_resource(
    job: Job, inputs: FetchInputs, revision: str | None = None
) -> AsyncIterator[Entry]:
    if not inputs.supplied:
        raise InputError("The plan knows of nowhere to download it.")
    async with await open_supplied(job, inputs.supplied) as entry:
        yield entry


def problem_with(inputs: FetchInputs, cause: object) -> str:
    name = inputs.resource.name
    noun = "model" if inputs.resource.kind == "model" else "data set"
    if inputs.supplied:
        return f"The {noun} {name} cannot be used. {cause} Then give it with --data {name}=PATH."
    return f"The {noun} {name} is missing. {cause} You can supply it with --data {name}=PATH."


@asynccontextmanager
async def mount(job: Job, fetched: Fetched) -> AsyncIterator[Path]:
    """The very files that were fetched. Raises `InputError`, with the remedy, if they are gone."""
    pinned = fetched.resource
    if pinned.problem:
        raise InputError(pinned.problem)
    async with AsyncExitStack() as stack:
        try:
            opened = open_resource(job, fetched.inputs, pinned.revision)
            entry = await stack.enter_async_context(opened)
            if pinned.digest not in (None, entry.contents.digest):
                raise InputError(
                    f"Its files have changed since this job took them from {pinned.origin}. To "
                    f"use the new ones, fork the job from fetch-{pinned.name}."
                )
        except InputError as error:
            raise InputError(problem_with(fetched.inputs, error)) from error
        yield entry.folder
