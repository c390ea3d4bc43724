"""Temporary folders that do not outlive a killed process for long.

Each lies beside a lock file that its maker holds. The kernel frees the lock however the maker ends,
and programs that it starts do not inherit it, so a free lock marks a folder to remove.
"""

import fcntl
import os
import shutil
import stat
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

SWEEP_SECONDS = 60.0
# Short, since the path of a Unix socket below them may have only about 100 bytes.
_PREFIX, _CONTENT = "lathe-scratch-", "w"
_LOCK = "paperlathe.lock"
_next_sweep = 0.0


@contextmanager
def scratch_folder(within: Path | None = None) -> Iterator[Path]:
    """A new private folder, by default in the system's temporary folder."""
    global _next_sweep
    if within:
        remove_abandoned(within)
    elif time.monotonic() >= _next_sweep:
        _next_sweep = time.monotonic() + SWEEP_SECONDS
        # The caller may be an event loop, and a killed worker may have left gigabytes.
        threading.Thread(target=remove_abandoned, name="scratch-sweep", daemon=True).start()
    holder, lock = _claim(within)
    try:
        (holder / _CONTENT).mkdir(0o700)
        yield holder / _CONTENT
    finally:
        try:
            _remove(holder)
        finally:
            os.close(lock)


def remove_abandoned(within: Path | None = None) -> None:
    """Remove this user's scratch folders that no process holds."""
    with suppress(OSError):
        for holder in list((within or Path(tempfile.gettempdir())).glob(f"{_PREFIX}*")):
            with suppress(OSError):
                _remove_if_free(holder)


def _claim(within: Path | None) -> tuple[Path, int]:
    """Until it is locked a new folder looks abandoned, so a sweep may take it."""
    while True:
        holder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=within)).resolve()
        try:
            lock = os.open(holder / _LOCK, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600)
        except FileNotFoundError:
            continue
        try:
            if _take(lock, holder):
                return holder, lock
        except OSError:
            # A file system without locks: nobody else can take this one either.
            return holder, lock
        os.close(lock)


def _take(lock: int, holder: Path) -> bool:
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return os.path.samestat(os.fstat(lock), (holder / _LOCK).lstat())
    except (BlockingIOError, FileNotFoundError):
        return False


def _remove_if_free(holder: Path) -> None:
    status = holder.lstat()
    # In a shared, sticky folder, nobody else can replace an entry that is ours.
    if not stat.S_ISDIR(status.st_mode) or status.st_uid != os.geteuid():
        return
    try:
        lock = os.open(holder / _LOCK, os.O_RDWR | os.O_NOFOLLOW)
    except FileNotFoundError:
        # Without a lock file it is ours only if it is empty.
        holder.rmdir()
        return
    try:
        if _take(lock, holder):
            _remove(holder)
    finally:
        os.close(lock)


def _remove(holder: Path) -> None:
    """The lock file goes last, so that a later sweep finishes what this cannot."""
    content = holder / _CONTENT
    with suppress(RecursionError):
        shutil.rmtree(content, ignore_errors=True)
    with suppress(OSError):
        # Generated code may leave folders that are locked, or nested too deeply for Python.
        for argv in (["chmod", "-R", "u+rwx"], ["rm", "-rf"]):
            if content.is_dir() and not content.is_symlink():
                subprocess.run([*argv, content.absolute()], stderr=subprocess.DEVNULL, check=False)
        if not os.path.lexists(content):
            (holder / _LOCK).unlink()
            holder.rmdir()
