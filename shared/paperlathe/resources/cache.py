"""Resources as read-only folders on this machine, shared by its jobs and processes.

An entry appears whole, by a rename. Whoever uses one holds a shared lock on its folder, and only
an entry that nobody holds is evicted.
"""

import asyncio
import fcntl
import hashlib
import os
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import ExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from paperlathe.errors import InputError, LimitExceeded
from paperlathe.formats import Stored, digest_of
from paperlathe.runtime.scratch import scratch_folder
from paperlathe.settings import Settings

GB = 2**30
POLL_SECONDS = 0.1
Fill = Callable[[Path], Awaitable[None]]
"""Writes a resource's files into an empty folder."""


class Contents(Stored):
    revision: str | None
    digest: str
    bytes: int
    stamp: str
    """Of the files' names, sizes and times, which tells cheaply whether any was touched."""


@dataclass(frozen=True)
class Entry:
    folder: Path
    contents: Contents


def files_in(folder: Path) -> list[str]:
    """The sorted paths of its files. Hidden ones do not count."""
    found: list[str] = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        paths = (Path(parent, name) for name in names if not name.startswith("."))
        found += (path.relative_to(folder).as_posix() for path in paths if path.is_file())
    return sorted(found)


def folder_digest(folder: Path) -> str:
    """The same as a generated repository's runkit.py computes."""
    lines = []
    for path in files_in(folder):
        with (folder / path).open("rb") as file:
            lines.append(f"{path} {hashlib.file_digest(file, 'sha256').hexdigest()}\n")
    return digest_of("".join(lines).encode())


def stamp_of(files: dict[str, Path]) -> str:
    seen = ((name, path.stat()) for name, path in files.items())
    return digest_of(repr([(name, s.st_size, s.st_mtime_ns) for name, s in seen]).encode())


class ResourceCache:
    def __init__(self, settings: Settings) -> None:
        self._root = (settings.resource_cache or settings.home / "resources").expanduser()
        self._limit = settings.resource_cache_gb * GB

    def revisions(self, source: str) -> list[str | None]:
        """Those that are cached of this source, the last one used first."""
        entries = reversed(self._entries(f"{_short(source)}-*"))
        return [contents.revision for _, contents in entries]

    @asynccontextmanager
    async def open(self, source: str, revision: str | None, fill: Fill) -> AsyncIterator[Entry]:
        """The entry, filled first if it is missing or damaged. It stays while it is open."""
        path = self._root / f"{_short(source)}-{_short(revision or '')}"
        with ExitStack() as held:
            try:
                self._root.mkdir(mode=0o700, parents=True, exist_ok=True)
                # The locks are a fixed few, so that none ever has to be removed.
                with (self._root / f"lock{path.name[:2]}").open("a") as turn:
                    await _lock(turn.fileno(), fcntl.LOCK_EX)
                    contents = await asyncio.to_thread(_intact, path)
                    if contents is None:
                        contents = await self._fill(path, revision, fill)
                    descriptor = os.open(path, os.O_RDONLY)
                    held.callback(os.close, descriptor)
                    await _lock(descriptor, fcntl.LOCK_SH)
                    os.utime(path)
                await asyncio.to_thread(self._evict)
            except OSError as error:
                raise InputError(
                    f"The files could not be put in the cache: {error.strerror or error}. Free "
                    "some disk space, or set PAPERLATHE_RESOURCE_CACHE to another folder."
                ) from error
            yield Entry(path.resolve() / "files", contents)

    async def _fill(self, path: Path, revision: str | None, fill: Fill) -> Contents:
        with scratch_folder(self._root) as scratch:
            draft = scratch / "draft"
            (draft / "files").mkdir(parents=True)
            await fill(draft / "files")
            contents = await asyncio.to_thread(_seal, draft, revision)
            if contents.bytes > self._limit:
                raise LimitExceeded(
                    f"It takes {contents.bytes / GB:.3g} GB, and the cache holds "
                    f"{self._limit / GB:.3g} GB. Raise PAPERLATHE_RESOURCE_CACHE_GB."
                )
            with suppress(FileNotFoundError):
                path.rename(scratch / "damaged")
            draft.rename(path)
        return contents

    def _entries(self, pattern: str) -> list[tuple[Path, Contents]]:
        """The least recently used comes first."""
        found = []
        for path in self._root.glob(pattern):
            with suppress(OSError, ValidationError):
                found.append((path.stat().st_mtime_ns, path, _contents(path)))
        return [(path, contents) for _, path, contents in sorted(found, key=lambda e: e[:2])]

    def _evict(self) -> None:
        entries = self._entries("[0-9a-f]*-*")
        size = sum(contents.bytes for _, contents in entries)
        for path, contents in entries:
            if size <= self._limit:
                return
            with suppress(BlockingIOError, FileNotFoundError), ExitStack() as held:
                scratch = held.enter_context(scratch_folder(self._root))
                turn = held.enter_context((self._root / f"lock{path.name[:2]}").open("a"))
                fcntl.flock(turn, fcntl.LOCK_EX | fcntl.LOCK_NB)
                descriptor = os.open(path, os.O_RDONLY)
                held.callback(os.close, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                path.rename(scratch / "evicted")
                size -= contents.bytes


async def _lock(descriptor: int, kind: int) -> None:
    while True:
        with suppress(BlockingIOError):
            return fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
        await asyncio.sleep(POLL_SECONDS)


def _short(text: str) -> str:
    return digest_of(text.encode())[:32]


def _files(entry: Path) -> dict[str, Path]:
    return {name: entry / "files" / name for name in files_in(entry / "files")}


def _contents(entry: Path) -> Contents:
    return Contents.model_validate_json((entry / "contents.json").read_bytes())


def _intact(entry: Path) -> Contents | None:
    with suppress(OSError, ValidationError):
        contents = _contents(entry)
        if contents.stamp == stamp_of(_files(entry)):
            return contents
    return None


def _seal(draft: Path, revision: str | None) -> Contents:
    files = _files(draft)
    size = sum(path.stat().st_size for path in files.values())
    if not size:
        raise InputError("It has no files, or only empty ones.")
    for path in files.values():
        path.chmod(0o444)
    digest = folder_digest(draft / "files")
    contents = Contents(revision=revision, digest=digest, bytes=size, stamp=stamp_of(files))
    (draft / "contents.json").write_text(contents.model_dump_json())
    return contents
