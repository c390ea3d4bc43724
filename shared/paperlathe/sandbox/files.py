"""Reads what a sandboxed command left behind, trusting none of it."""

import os
import stat
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path, PurePosixPath
from typing import BinaryIO

MAX_BYTES = 100 << 20
MAX_FILES = 10_000
_MAX_DEPTH = 32


def read_output(folder: Path, relative: str, *, max_bytes: int = MAX_BYTES) -> bytes | None:
    """The content of a regular file that has no other name and no symlink on its path."""
    with suppress(OSError):
        if file := open_output(folder, relative):
            with file:
                size = os.fstat(file.fileno()).st_size
                return file.read(size) if size <= max_bytes else None
    return None


def open_output(folder: Path, relative: str) -> BinaryIO | None:
    """Such a file, opened for the caller to read and close."""
    with suppress(OSError, ValueError), ExitStack() as opened:
        descriptor = _open_beneath(folder, relative, opened)
        status = os.fstat(descriptor)
        if stat.S_ISREG(status.st_mode) and status.st_nlink == 1:
            return os.fdopen(os.dup(descriptor), "rb")
    return None


def collect(folder: Path, subfolder: str = "", *, max_bytes: int = MAX_BYTES) -> dict[str, bytes]:
    """What `read_output` accepts under `subfolder`, by path from `folder`, up to `max_bytes`."""
    files: dict[str, bytes] = {}
    for path in _walk(folder, PurePosixPath(subfolder)):
        if (data := read_output(folder, path, max_bytes=max_bytes)) is not None:
            files[path] = data
            max_bytes -= len(data)
            if len(files) == MAX_FILES:
                break
    return files


def _open_beneath(folder: Path, relative: str, opened: ExitStack) -> int:
    path = PurePosixPath(relative)
    if path.is_absolute() or ".." in path.parts:
        raise ValueError(f"{relative} is outside the folder")
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    opened.callback(os.close, descriptor)
    for part in path.parts:
        # Opening a FIFO would otherwise wait for a writer.
        descriptor = os.open(part, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=descriptor)
        opened.callback(os.close, descriptor)
    return descriptor


def _walk(folder: Path, below: PurePosixPath) -> Iterator[str]:
    entries = []
    with suppress(OSError, ValueError), ExitStack() as opened:
        listing = opened.enter_context(os.scandir(_open_beneath(folder, str(below), opened)))
        entries = sorted((entry.name, entry.is_dir(follow_symlinks=False)) for entry in listing)
    for name, is_folder in entries:
        # Such a name could not be stored as JSON, or would be a path once unpacked on Windows.
        if not name.isprintable() or "\\" in name:
            continue
        if not is_folder:
            yield str(below / name)
        elif len(below.parts) < _MAX_DEPTH:
            yield from _walk(folder, below / name)
