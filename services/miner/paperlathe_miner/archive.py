"""Reads a repository's tar or zip file in memory. Nothing of it reaches the disk."""

import bz2
import gzip
import io
import lzma
import re
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import PurePosixPath
from typing import IO, cast

from paperlathe.errors import InputError, LimitExceeded
from paperlathe.net.fetch import MB
from paperlathe_miner.licence import LICENCE_FILE, MANIFESTS
from paperlathe_miner.symbols import GRAMMARS

COMMIT_FILE = ".paperlathe-commit"
COMMIT = re.compile(r"[0-9a-f]{40}(?:[0-9a-f]{24})?")
FILE_BYTES = 1_000_000
"""A larger source file is generated, or is data."""
NOTEBOOK_BYTES = 10_000_000
MAX_ENTRIES = 200_000
PATH_CHARS = 400
FOREIGN = {"node_modules", "vendor", "third_party", "site-packages", "__MACOSX"}
"""Folders of other people's code, to which the repository's licence does not apply."""
_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError)


@dataclass
class Tree:
    """A repository's source files, and those that describe it."""

    files: dict[str, bytes] = field(default_factory=dict)
    commit: str | None = None


_Entry = tuple[str, int, Callable[[], bytes]]
"""A regular file's name and size, and a way to read it."""


def read_archive(data: bytes, max_unpacked_mb: float, *, wrapped: bool = True) -> Tree:
    """`wrapped`: a lone top folder is known to be packaging, as in a forge's archive."""
    tree, tops = Tree(), set()
    entries = _zip_entries if data.startswith(b"PK") else _tar_entries
    try:
        for name, size, read in entries(data, tree, _Allowance(max_unpacked_mb)):
            path = PurePosixPath(name.replace("\\", "/"))
            if _is_plain(path):
                tops.add(path.parts[0] if len(path.parts) > 1 else "")
                if _is_wanted(path, size):
                    tree.files[str(path)] = read()
    except (*_DAMAGE, RuntimeError, ValueError):
        raise InputError("It is not a tar or zip file, or it is damaged or encrypted.") from None
    if len(tops) == 1 and "" not in tops:
        inner = {path.partition("/")[2]: body for path, body in tree.files.items()}
        if wrapped or any("/" not in path and _describes(path) for path in inner):
            tree.files = inner
    noted = tree.files.pop(COMMIT_FILE, b"").decode(errors="replace") or tree.commit or ""
    tree.commit = found[0] if (found := COMMIT.search(noted[:200])) else None
    return tree


def _is_plain(path: PurePosixPath) -> bool:
    return (
        bool(path.parts)
        and not path.is_absolute()
        and len(str(path)) <= PATH_CHARS
        and str(path).isprintable()
        and FOREIGN.isdisjoint(path.parts[:-1])
        and not any(part.startswith(".") and part != COMMIT_FILE for part in path.parts)
    )


def _describes(name: str) -> bool:
    return name in (COMMIT_FILE, *MANIFESTS) or is_readme(name) or bool(LICENCE_FILE.match(name))


def is_readme(path: str) -> bool:
    return path.lower() in ("readme", "readme.md", "readme.rst", "readme.txt")


def _is_wanted(path: PurePosixPath, size: int) -> bool:
    fits = size <= (NOTEBOOK_BYTES if path.suffix == ".ipynb" else FILE_BYTES)
    return fits and (path.suffix.lower() in GRAMMARS or _describes(path.name))


@dataclass
class _Allowance:
    megabytes: float
    size: int = 0
    entries: int = 0

    def spend(self, size: int, entries: int = 0) -> None:
        self.size += size
        self.entries += entries
        if self.size > self.megabytes * MB:
            raise LimitExceeded(
                f"It unpacks to more than {self.megabytes:g} MB. Raise PAPERLATHE_MAX_UNPACKED_MB."
            )
        if self.entries > MAX_ENTRIES:
            raise LimitExceeded(f"It has more than {MAX_ENTRIES:,} files. Give a part of it.")


@dataclass
class _Metered:
    """Counts what is decompressed, since a tar file's headers can be as large as its files."""

    stream: io.BufferedIOBase
    allowance: _Allowance

    def read(self, size: int) -> bytes:
        data = self.stream.read(size)
        self.allowance.spend(len(data))
        return data


def _decompressed(data: bytes) -> io.BufferedIOBase:
    raw = io.BytesIO(data)
    if data.startswith(b"\x1f\x8b"):
        return gzip.GzipFile(fileobj=raw)
    if data.startswith(b"BZh"):
        return bz2.BZ2File(raw)
    return lzma.LZMAFile(raw) if data.startswith(b"\xfd7zXZ") else raw


def _tar_entries(data: bytes, tree: Tree, allowance: _Allowance) -> Iterator[_Entry]:
    stream = cast(IO[bytes], _Metered(_decompressed(data), allowance))
    with tarfile.open(fileobj=stream, mode="r|") as tar:
        # `git archive` notes the commit here.
        tree.commit = tar.pax_headers.get("comment")
        for member in tar:
            allowance.spend(0, entries=1)
            if member.isreg() and not member.issparse() and (file := tar.extractfile(member)):
                yield member.name, member.size, file.read


def _zip_entries(data: bytes, tree: Tree, allowance: _Allowance) -> Iterator[_Entry]:
    def read(member: zipfile.ZipInfo) -> bytes:
        with archive.open(member) as file:
            return file.read(member.file_size)

    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        tree.commit = archive.comment.decode(errors="replace")
        for member in archive.infolist():
            allowance.spend(member.file_size, entries=1)
            regular = stat.S_IFMT(member.external_attr >> 16) in (0, stat.S_IFREG)
            # Only these two methods are decompressed a bounded piece at a time.
            bounded = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
            if regular and bounded and not member.is_dir():
                yield member.filename, member.file_size, partial(read, member)
