"""Lets multiprocessing and PyTorch's workers work under Landlock. Python loads it at start-up.

Their locks and shared values normally live in /dev/shm. Landlock could only grant that folder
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


def _move_shared_memory() -> None:
    import _posixshmem  # type: ignore[import-not-found]
    import os
    import tempfile
    from pathlib import Path

    def path_of(name: str) -> Path:
        return Path(tempfile.gettempdir(), f"shm.{name.lstrip('/')}")

    _posixshmem.shm_open = lambda name, flags, mode=0o777: os.open(path_of(name), flags, mode)
    _posixshmem.shm_unlink = lambda name: path_of(name).unlink()


def _send_tensors_by_value() -> None:
    """PyTorch would open /dev/shm from C++, and pass the descriptor over a named socket."""
    import ctypes
    from multiprocessing.reduction import ForkingPickler

    def reduce(storage: Any) -> tuple[Any, tuple[bytes]]:
        on_cpu = storage.cpu()
        return _storage_of, (
            bytes((ctypes.c_char * on_cpu.size()).from_address(on_cpu.data_ptr())),
        )

    kind = sys.modules["torch.storage"].UntypedStorage
    kind._new_shared = classmethod(lambda cls, size, *, device="cpu": cls(size, device=device))
    ForkingPickler.register(kind, reduce)


def _storage_of(data: bytes) -> Any:
    import ctypes

    storage = __import__("torch").UntypedStorage(len(data))
    ctypes.memmove(storage.data_ptr(), data, len(data))
    return storage


class _OnFirstUse:
    """An import hook, so that other programs pay nothing."""

    def __init__(self) -> None:
        self._before = {
            "multiprocessing.synchronize": _move_to_temporary_folder,
            "multiprocessing.sharedctypes": _move_to_temporary_folder,
            "multiprocessing.shared_memory": _move_shared_memory,
            # It removes what a program forgets to.
            "multiprocessing.resource_tracker": _move_shared_memory,
        }

    def find_spec(self, name: str, path: Any = None, target: object = None) -> Any:
        if change := self._before.get(name):
            self._before = {key: each for key, each in self._before.items() if each is not change}
            change()
        return _then_send_by_value(name, path) if name == "torch.multiprocessing" else None


def _then_send_by_value(name: str, path: Any) -> Any:
    """The module registers its own way as it loads, so the change has to follow that."""
    from importlib.machinery import PathFinder

    spec: Any = PathFinder.find_spec(name, path)
    if spec and spec.loader:
        load = spec.loader.exec_module

        def load_and_change(module: object) -> None:
            load(module)
            _send_tensors_by_value()

        spec.loader.exec_module = load_and_change
    return spec


sys.meta_path.insert(0, _OnFirstUse())
