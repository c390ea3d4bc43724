"""Landlock with seccomp. It needs no system package, privilege or namespace."""

import ctypes
import os
import struct
import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from paperlathe.sandbox.backend import Command, Launch, Unusable, system_paths
from paperlathe.sandbox.seccomp import landlock_filter

_CREATE_RULESET, _ADD_RULE = 444, 445
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR = 1, 2, 4, 8
_MAKE_DEVICES = 1 << 6 | 1 << 11
_REFER, _TRUNCATE, _RESOLVE_UNIX = 1 << 13, 1 << 14, 1 << 16
_RIGHTS_SINCE = {1: (1 << 13) - 1, 2: _REFER, 3: _TRUNCATE, 9: _RESOLVE_UNIX}
_FILE_RIGHTS = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE
_SCOPES_SINCE, _ABSTRACT_SOCKETS_AND_SIGNALS = 6, 3

_DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom")
_MACHINE_FACTS = ("/proc/cpuinfo", "/proc/meminfo", "/proc/stat")
_STARTUP = Path(__file__).resolve().with_name("startup")


def _call(*arguments: int | bytes | None) -> int:
    words = [ctypes.c_long(value) if isinstance(value, int) else value for value in arguments]
    result: int = ctypes.CDLL(None, use_errno=True).syscall(*words)
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def kernel_abi() -> int:
    if sys.platform != "linux":
        raise Unusable("it needs Linux")
    try:
        return _call(_CREATE_RULESET, None, 0, 1)
    except OSError as error:
        raise Unusable(f"it needs Linux 5.13 or later with Landlock on ({error})") from None


class Landlock:
    name = "landlock"
    has_loopback = False

    def __init__(self, abi: int | None = None) -> None:
        abi = abi or kernel_abi()
        self._rights = sum(rights for since, rights in _RIGHTS_SINCE.items() if abi >= since)
        self._scoped = abi >= _SCOPES_SINCE
        filter_for = partial(
            landlock_filter,
            signals=self._scoped,
            truncation=bool(self._rights & _TRUNCATE),
            unix_sockets=bool(self._rights & _RESOLVE_UNIX),
        )
        self._filter, self._gpu_filter = filter_for(gpu=False), filter_for(gpu=True)

    def confine(self, command: Command, cleanup: ExitStack) -> Launch:
        scopes = _ABSTRACT_SOCKETS_AND_SIGNALS if self._scoped else 0
        handled = struct.pack("QQQ", self._rights, 0, scopes)
        ruleset = _call(_CREATE_RULESET, handled, len(handled), 0)
        cleanup.callback(os.close, ruleset)
        gpu, machine = command.gpu, (*map(Path, _MACHINE_FACTS), *command.driver_paths)
        for path in (*system_paths(), *machine, _STARTUP, *command.read):
            self._allow(ruleset, path, _EXECUTE | _READ_FILE | _READ_DIR)
        for path in (*map(Path, _DEVICES), *(gpu.devices if gpu else ())):
            self._allow(ruleset, path, _READ_FILE | _WRITE_FILE)
        for path in (command.folder, command.temporary):
            self._allow(ruleset, path, ~_MAKE_DEVICES)
        search = os.pathsep.join(filter(None, [command.env.get("PYTHONPATH"), str(_STARTUP)]))
        env = {**command.env, "PYTHONPATH": search}
        seccomp = self._gpu_filter if gpu else self._filter
        threads = self._rights & (_WRITE_FILE | _TRUNCATE) if gpu else 0
        return Launch(command.argv, env, (ruleset,), ruleset, seccomp, not self._scoped, threads)

    def _allow(self, ruleset: int, path: Path, rights: int) -> None:
        try:
            descriptor = os.open(path, os.O_PATH)
        except (FileNotFoundError, PermissionError):
            return
        try:
            rights &= self._rights if path.is_dir() else self._rights & _FILE_RIGHTS
            _call(_ADD_RULE, ruleset, 1, struct.pack("=Qi", rights, descriptor), 0)
        finally:
            os.close(descriptor)
