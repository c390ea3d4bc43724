"""A fetched resource as a folder on this runner."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from paperlathe.reproduction.runs import Fetched
from paperlathe.runtime.job import Job
from paperlathe.runtime.scratch import scratch_folder


@asynccontextmanager
async def mount(job: Job, fetched: Fetched) -> AsyncIterator[Path]:
    """Raises `InputError`, with the remedy, if the files cannot be had."""
    with scratch_folder() as folder:
        for each in fetched.inputs.supplied:
            await job.backends.store.get_file(job.id, each.blob, folder / Path(each.path).name)
        yield folder
