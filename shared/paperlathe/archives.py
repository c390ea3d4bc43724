"""Unpacks the regular files of a tar or zip file. No name or link in it can reach another file."""

import bz2
import errno
import gzip
import io
import lzma
import posixpath
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO, cast

from paperlathe.errors import InputError, LimitExceeded

MB = 1 << 20
BOUNDED_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
"""Python unpacks only these a piece at a time, so the others can take any amount of memory."""
_DAMAGE = (
    *(tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError),
    *(EOFError, OSError, RuntimeError, ValueError),
)
_DAMAGED = (
    "The archive is damaged or cut short, or is not a tar or zip file. Download or pack it again."
)
_Member = tuple[str, int, Callable[[], IO[bytes]]]
"""A regular file's name and size, and a way to open it."""


@dataclass
class Unpacked:
    files: dict[str, bytes] = field(default_factory=dict)
    """The wanted files, by their paths in sorted order."""
    paths: list[str] = field(default_factory=list)
    """Of all its regular files, wanted or not."""
    comment: str = ""
    """`git archive` notes the commit here."""


def unpack(
    data: bytes,
    max_bytes: float,
    max_entries: int,
    *,
    wanted: Callable[[str, int], bool] = lambda path, size: True,
    lone_name: str | None = None,
    memory_is_limited: bool = False,
) -> Unpacked:
    """The regular files for whose path and size `wanted` holds.

    With `lone_name`, one compressed file that is no tar file is unpacked under that name. Only a
    process whose memory is limited reads the zip members that were packed with bzip2 or LZMA.
    """
    result, budget = Unpacked(), _Budget(max_bytes, max_entries)
    source = io.BytesIO(data)
    try:
        is_zip = data.startswith(b"PK")
        if lone_name and not is_zip and _decompressed(source).read(262)[257:] != b"ustar":
            stream = _CountedStream(_decompressed(source), budget)
            body = b"".join(iter(partial(stream.read, MB), b""))
            return Unpacked({lone_name: body}, [lone_name])
        for path, size, opened in _members(source, result, budget, memory_is_limited):
            result.paths.append(path)
            if wanted(path, size):
                with opened() as file:
                    # One byte more reaches the end, where a zip file's checksum is compared.
                    result.files[path] = file.read(size + 1)
    except _DAMAGE:
        raise InputError(_DAMAGED) from None
    result.files = dict(sorted(result.files.items()))
    return result


def unpack_into(archive: Path, folder: Path, max_bytes: float, max_entries: int) -> None:
    """For a data set, which may be too large for memory. A full disk raises `OSError`."""
    budget = _Budget(max_bytes, max_entries, remedy="Raise PAPERLATHE_MAX_DATA_GB")
    try:
        with archive.open("rb") as source:
            for path, _, opened in _members(source, Unpacked(), budget, any_method=False):
                target = folder / path.lstrip("/")
                target.parent.mkdir(parents=True, exist_ok=True)
                with opened() as file, target.open("wb") as copy:
                    shutil.copyfileobj(file, copy)
    except _DAMAGE as error:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise InputError(_DAMAGED) from None


def _members(
    source: IO[bytes], result: Unpacked, budget: "_Budget", any_method: bool
) -> Iterator[_Member]:
    source.seek(0)
    if source.read(2) == b"PK":
        members = _zip_members(source, result, budget, any_method)
    else:
        members = _tar_members(source, result, budget)
    for name, size, opened in members:
        path = posixpath.normpath(name.replace("\\", "/"))
        # macOS packs each file's attributes as a second file.
        if not any(part.startswith(("..", "._", "__MACOSX")) for part in path.split("/")):
            yield path, size, opened


@dataclass
class _Budget:
    max_bytes: float
    max_entries: int
    size: int = 0
    entries: int = 0
    remedy: str = "Leave out its data files, or raise PAPERLATHE_MAX_UNPACKED_MB"

    def spend(self, size: int = 0, entries: int = 0) -> None:
        self.size += size
        self.entries += entries
        if self.size > self.max_bytes:
            raise LimitExceeded(
                f"The archive unpacks to more than {self.max_bytes / MB:.6g} MB. {self.remedy}."
            )
        if self.entries > self.max_entries:
            raise LimitExceeded(
                f"The archive has more than {self.max_entries:,} entries. Pack fewer files."
            )


@dataclass
class _CountedStream:
    """Counts what is decompressed, since a tar file's headers can be as large as its files."""

    stream: io.BufferedIOBase | IO[bytes]
    budget: _Budget

    def read(self, size: int) -> bytes:
        data = self.stream.read(size)
        self.budget.spend(len(data))
        return data


def _decompressed(raw: IO[bytes]) -> io.BufferedIOBase | IO[bytes]:
    raw.seek(0)
    data = raw.read(8)
    raw.seek(0)
    if data.startswith(b"\x1f\x8b"):
        return gzip.GzipFile(fileobj=raw, mode="rb")
    if data.startswith(b"BZh"):
        return bz2.BZ2File(raw)
    return lzma.LZMAFile(raw) if data.startswith(b"\xfd7zXZ") else raw


def _tar_members(source: IO[bytes], result: Unpacked, budget: _Budget) -> Iterator[_Member]:
    stream = _CountedStream(_decompressed(source), budget)
    with tarfile.open(fileobj=cast(IO[bytes], stream), mode="r|") as tar:
        result.comment = tar.pax_headers.get("comment", "")
        for member in tar:
            budget.spend(entries=1)
            if member.isreg() and not member.issparse() and (file := tar.extractfile(member)):
                yield member.name, member.size, lambda file=file: file  # type: ignore[misc]
    # The checksum comes last, and a tar file that is cut between two members looks whole.
    while stream.read(MB):
        pass


def _zip_members(
    source: IO[bytes], result: Unpacked, budget: _Budget, any_method: bool
) -> Iterator[_Member]:
    def opened(member: zipfile.ZipInfo) -> IO[bytes]:
        if member.flag_bits & 1:
            raise InputError("The archive is encrypted. Pack it again without a password.")
        if not (any_method or member.compress_type in BOUNDED_METHODS):
            raise InputError("The zip file is not packed with Deflate. Pack it again with that.")
        return archive.open(member)

    with zipfile.ZipFile(source) as archive:
        result.comment = archive.comment.decode(errors="replace")
        for member in archive.infolist():
            budget.spend(member.file_size, entries=1)
            is_regular = stat.S_IFMT(member.external_attr >> 16) in (0, stat.S_IFREG)
            if is_regular and not member.is_dir():
                yield member.filename, member.file_size, partial(opened, member)
