"""Which cached environments are in use, and which must go.

A user of an environment holds a shared lock on its list of pins, whose time is that of the last
use. Removing one takes the exclusive lock, and then one rename.
"""

import fcntl
import os
import re
import time
import weakref
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path

from paperlathe.runtime.scratch import scratch_folder
from paperlathe.sandbox.distributions import SITE

PINS = "pins.txt"
KEY_CHARS = 24
_KEY = re.compile(f"[0-9a-f]{{{KEY_CHARS}}}")


@dataclass(frozen=True)
class Environment:
    """It stays in the cache for as long as this object is referred to."""

    python: Path
    read: list[Path]
    """What a sandbox must be able to read to run `python`."""
    pins: list[str]
    """Everything installed, as `name==version`."""
    sites: list[Path] = field(default_factory=list)
    """The folders that hold its packages, in the order in which Python searches them."""


def use(entry: Path) -> Environment | None:
    """None if it is not in the cache, or is being removed."""
    with suppress(FileNotFoundError, BlockingIOError), ExitStack() as opened:
        folder = entry.resolve()
        pins = opened.enter_context((folder / PINS).open())
        fcntl.flock(pins, fcntl.LOCK_SH | fcntl.LOCK_NB)
        if os.path.samestat(os.fstat(pins.fileno()), (folder / PINS).stat()):
            # The kernel's own clock is too coarse to order uses. The cache may be read-only.
            with suppress(OSError):
                os.utime(folder / PINS, ns=(time.time_ns(),) * 2)
            python = folder / "bin" / "python"
            environment = Environment(python, [folder], pins.read().split(), [folder / SITE])
            weakref.finalize(environment, opened.pop_all().close)
            return environment
    return None


def prune(cache: Path, max_bytes: int) -> None:
    """Remove idle environments, the least recently used first, until the rest fit."""
    entries = [entry for entry in cache.iterdir() if _KEY.fullmatch(entry.name)]
    found = []
    for entry in entries:
        with suppress(OSError):
            if not entry.is_symlink():
                found.append(((entry / PINS).stat().st_mtime_ns, entry, _size(entry)))
    excess = sum(size for _, _, size in found) - max_bytes
    for _, folder, size in sorted(found):
        if excess > 0 and _evict(folder):
            excess -= size
    for entry in entries:
        with suppress(OSError):
            if entry.is_symlink() and not entry.exists():
                entry.unlink()


def _size(folder: Path) -> int:
    files = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
    return sum(file.lstat().st_blocks * 512 for file in files)


def _evict(folder: Path) -> bool:
    """Whether it is gone."""
    # The lock is given up before the slow part, which is emptying the scratch folder.
    with (
        suppress(OSError),
        scratch_folder(folder.parent) as scratch,
        (folder / PINS).open("r+") as pins,
    ):
        fcntl.flock(pins, fcntl.LOCK_EX | fcntl.LOCK_NB)
        if os.path.samestat(os.fstat(pins.fileno()), (folder / PINS).stat()):
            folder.rename(scratch / folder.name)
    return not folder.exists()
