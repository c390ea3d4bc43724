"""What every backend is given, and what it must answer with."""

import sys
import sysconfig
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Protocol

# Not /usr or /etc whole: images keep applications in /usr/src, and /etc holds credentials.
_SYSTEM = """
    /bin /sbin /lib /lib32 /lib64 /usr/bin /usr/sbin /usr/lib /usr/lib32 /usr/lib64 /usr/libexec
    /usr/share /usr/include /usr/local/bin /usr/local/lib /usr/local/lib64 /nix/store
    /etc/alternatives /etc/fonts /etc/group /etc/ld.so.cache /etc/localtime /etc/mime.types
    /etc/os-release /etc/passwd /etc/ssl/certs /etc/ssl/openssl.cnf /var/cache/fontconfig
    /sys/devices/system/cpu
"""


class Unusable(Exception):
    """This machine cannot use the backend. The message says why."""


@dataclass(frozen=True)
class Gpu:
    """One NVIDIA GPU, as a sandbox exposes it."""

    devices: tuple[Path, ...]
    read: tuple[Path, ...]
    """The driver's libraries, and what the kernel says about it."""
    env: dict[str, str]


@dataclass(frozen=True)
class Command:
    argv: list[str]
    env: dict[str, str]
    folder: Path
    temporary: Path
    read: list[Path]
    gpu: Gpu | None = None

    @property
    def driver_paths(self) -> tuple[Path, ...]:
        return self.gpu.read if self.gpu else ()


@dataclass(frozen=True)
class Launch:
    """What the supervisor starts, and what it imposes first."""

    argv: list[str]
    env: dict[str, str]
    descriptors: tuple[int, ...] = ()
    ruleset: int | None = None
    seccomp: bytes = b""
    vet_signals: bool = False
    thread_rights: int = 0
    """Landlock's rights in /proc/self/task, where CUDA writes the names of its threads."""


class Backend(Protocol):
    name: str
    has_loopback: bool

    def confine(self, command: Command, cleanup: ExitStack) -> Launch: ...


class Unconfined:
    """Limits and a clean environment, but no isolation."""

    name = "none"
    has_loopback = False

    def confine(self, command: Command, cleanup: ExitStack) -> Launch:
        return Launch(command.argv, command.env)


def interpreter() -> Path:
    """The Python behind this process's virtual environment, if it is in one."""
    return Path(getattr(sys, "_base_executable", sys.executable)).resolve()


@cache
def system_paths() -> tuple[Path, ...]:
    """Programs, libraries and Python. Not Python's whole prefix, which may be ~/.local."""
    python = [interpreter(), Path(sysconfig.get_path("stdlib")), Path(sys.base_prefix, "lib")]
    python += [path.resolve() for path in python]
    paths = dict.fromkeys([*map(Path, _SYSTEM.split()), *python])
    return tuple(
        path
        for path in paths
        if path.exists() and not any(parent in paths for parent in path.parents)
    )
