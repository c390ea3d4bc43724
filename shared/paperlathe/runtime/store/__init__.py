"""Content-addressed blobs, kept apart by job, and slots, whose content is replaced."""

from datetime import datetime
from pathlib import Path
from typing import BinaryIO, Protocol

from paperlathe.errors import NotFound


class Store(Protocol):
    """A missing blob raises `NotFound`; a backend that is down raises `Unavailable`."""

    async def put(self, job: str, data: bytes) -> str:
        """Store the bytes and return their digest."""

    async def put_file(self, job: str, path: Path) -> str:
        """The same for a file, which is never held in memory whole."""

    async def put_stream(self, job: str, source: BinaryIO) -> str:
        """The same for an open file, from its start."""

    async def get(self, job: str, digest: str) -> bytes: ...

    async def get_file(self, job: str, digest: str, path: Path) -> None: ...

    async def digests(self, job: str) -> list[str]: ...

    async def copy(self, source_job: str, target_job: str, digest: str) -> None:
        """No byte passes through this process. The copy outlives its source."""

    async def replace(self, job: str, slot: str, source: BinaryIO) -> None:
        """Stream an open file into a slot, whole or not at all.

        `get`, `get_file` and `copy` take a slot's name in place of a digest.
        """

    async def remove(self, job: str, slot: str) -> None: ...

    async def slots(self, job: str) -> list[str]: ...

    async def purge(self, job: str) -> None: ...

    async def mark_pending(self, job: str) -> None:
        """Note that the job is getting blobs ahead of its first event."""

    async def clear_pending(self, job: str) -> None: ...

    async def pending(self, before: datetime) -> list[str]:
        """The jobs that were last marked before this moment, and not cleared."""

    async def check(self) -> None:
        """Raise `Unavailable` unless the store answers."""


def no_such_blob(job: str, digest: str) -> NotFound:
    return NotFound(f"Job {job} has no blob {digest}. The job may have been deleted.")
