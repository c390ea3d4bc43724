"""The source files in a repository's tar or zip file. Nothing of it reaches the disk."""

import re
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from paperlathe.archives import MB, unpack
from paperlathe_miner.licence import LICENCE_FILE, MANIFESTS
from paperlathe_miner.symbols import GRAMMARS

COMMIT_FILE = ".paperlathe-commit"
COMMIT = re.compile(r"[0-9a-f]{40}(?:[0-9a-f]{24})?")
FILE_BYTES = 1_000_000
"""A larger source file is generated, or is data."""
NOTEBOOK_BYTES = 10_000_000
MAX_ENTRIES = 200_000
PATH_CHARS = 400
FOREIGN = {"node_modules", "vendor", "third_party", "site-packages"}
"""Folders of other people's code, to which the repository's licence does not apply."""


@dataclass
class SourceTree:
    """A repository's source files, and those that describe it."""

    files: dict[str, bytes] = field(default_factory=dict)
    commit: str | None = None


def read_archive(data: bytes, max_unpacked_mb: float, *, wrapped: bool = True) -> SourceTree:
    """`wrapped`: a lone top folder is known to be packaging, as in a forge's archive."""
    unpacked = unpack(data, max_unpacked_mb * MB, MAX_ENTRIES, wanted=_is_wanted)
    tree = SourceTree(unpacked.files)
    paths = filter(_is_plain, map(PurePosixPath, unpacked.paths))
    tops = {path.parts[0] if len(path.parts) > 1 else "" for path in paths}
    if len(tops) == 1 and "" not in tops:
        inner = {path.partition("/")[2]: body for path, body in tree.files.items()}
        if wrapped or any("/" not in path and _describes(path) for path in inner):
            tree.files = inner
    noted = tree.files.pop(COMMIT_FILE, b"").decode(errors="replace") or unpacked.comment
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


def _is_wanted(name: str, size: int) -> bool:
    path = PurePosixPath(name)
    fits = size <= (NOTEBOOK_BYTES if path.suffix == ".ipynb" else FILE_BYTES)
    return fits and _is_plain(path) and (path.suffix.lower() in GRAMMARS or _describes(path.name))
