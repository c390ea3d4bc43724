"""Lets multiprocessing work under Landlock, where Python loads this file at start-up.

Its locks and shared values normally live in /dev/shm. Landlock could only grant that folder
whole, with other programs' files in it, so they move to the private TMPDIR instead.
"""

import sys
from typing import Any

_SEMAPHORE_BYTES = 128


def _move_to_temporary_folder() -> None:
    import _multiprocessing  # type: ignore[import-not-found]
    import ctypes
    import mmap
    import tempfile
    from multiprocessing import heap
    from pathlib import Path

    module: Any = _multiprocessing
    folder = Path(tempfile.gettempdir())
    attach = module.SemLock.__dict__["_rebuild"]

    def path_of(name: str) -> Path:
        return folder / f"sem.{name.lstrip('/')}"

    class SemLock(module.SemLock):  # type: ignore[misc]
        name: str | None = None

        def __new__(cls, kind: int, value: int, maxvalue: int, name: str, unlink: bool) -> Any:
            with path_of(name).open("xb") as file:
                file.truncate(_SEMAPHORE_BYTES)
            lock = cls._rebuild(0, kind, maxvalue, name)
            ctypes.CDLL(None).sem_init(lock.memory, 1, value)
            if unlink:
                path_of(name).unlink()
                lock.name = None
            return lock

        @classmethod
        def _rebuild(cls, handle: int, kind: int, maxvalue: int, name: str) -> Any:
            with path_of(name).open("r+b") as file:
                mapped = mmap.mmap(file.fileno(), _SEMAPHORE_BYTES)
            memory = (ctypes.c_char * _SEMAPHORE_BYTES).from_buffer(mapped)
            lock = attach(cls, ctypes.addressof(memory), kind, maxvalue, None)
            lock.memory, lock.name = memory, name
            return lock

    module.SemLock = SemLock
    module.sem_unlink = lambda name: path_of(name).unlink()
    heap.Arena._dir_candidates = []  # type: ignore[attr-defined]


class _OnFirstUse:
    """An import hook, so that other programs pay nothing."""

    done = False

    def find_spec(self, name: str, *_: object) -> None:
        if not self.done and name in (
            "multiprocessing.synchronize",
            "multiprocessing.sharedctypes",
        ):
            self.done = True
            _move_to_temporary_folder()


sys.meta_path.insert(0, _OnFirstUse())
