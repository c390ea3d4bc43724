"""Opens the log and the store that the settings name."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from paperlathe.runtime.job import Backends
from paperlathe.runtime.log.sqlite import open_sqlite_log
from paperlathe.runtime.store.folder import FolderStore
from paperlathe.settings import Settings


@asynccontextmanager
async def open_backends(
    settings: Settings, *, only_jobs: set[str] | None = None
) -> AsyncIterator[Backends]:
    """`only_jobs`, a set that the caller may add to, limits what an embedded process consumes."""
    if settings.nats_url:
        # Imported here, so that one-process use does not pay for loading the clients.
        from paperlathe.runtime.log.jetstream import open_jetstream_log
        from paperlathe.runtime.store.s3 import open_s3_store

        async with open_s3_store(settings) as store, open_jetstream_log(settings) as stream:
            yield Backends(stream, store, settings)
    else:
        async with open_sqlite_log(settings.home, settings.ack_wait, only_jobs) as log:
            yield Backends(log, FolderStore(settings.home), settings)
