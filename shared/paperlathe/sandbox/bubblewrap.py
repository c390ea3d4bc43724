"""bubblewrap: a file system, process tree and loopback of the command's own."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from paperlathe.sandbox.backend import Command, Launch, Unusable, interpreter, system_paths
from paperlathe.sandbox.seccomp import bubblewrap_filter

_HOSTS = b"127.0.0.1 localhost sandbox\n::1 localhost\n"


def _readable(data: bytes, cleanup: ExitStack) -> int:
    reader, writer = os.pipe()
    cleanup.callback(os.close, reader)
    os.write(writer, data)
    os.close(writer)
    return reader


def _python_links() -> Iterator[Path]:
    """The links by which this virtual environment reaches Python, such as bin/python3."""
    path = Path(sys.executable)
    while path.is_symlink():
        path = Path(os.path.normpath(path.parent.resolve() / path.readlink()))
        if path != interpreter() and not path.is_relative_to(sys.prefix):
            yield path


class Bubblewrap:
    name = "bubblewrap"
    has_loopback = True

    def __init__(self) -> None:
        program = shutil.which("bwrap")
        if program is None:
            raise Unusable("bwrap is not on the PATH; install the bubblewrap package")
        self._program = program
        self._filters = {gpu: bubblewrap_filter(gpu=gpu) for gpu in (False, True)}

    def confine(self, command: Command, cleanup: ExitStack) -> Launch:
        seccomp = _readable(self._filters[bool(command.gpu)], cleanup)
        hosts = _readable(_HOSTS, cleanup)
        temporary, folder = str(command.temporary), str(command.folder)
        argv = [self._program, "--unshare-all", "--die-with-parent", "--cap-drop", "ALL"]
        argv += ["--hostname", "sandbox", "--seccomp", str(seccomp)]
        argv += ["--proc", "/proc", "--dev", "/dev", "--file", str(hosts), "/etc/hosts"]
        # On disk, since what a tmpfs holds would escape both the memory and the disk limit.
        for name, place in (("tmp", "/tmp"), ("shm", "/dev/shm")):
            (command.temporary / f".{name}").mkdir()
            argv += ["--bind", f"{temporary}/.{name}", place]
        for link in _python_links():
            argv += ["--symlink", str(interpreter()), str(link)]
        for path in map(str, command.gpu.devices if command.gpu else ()):
            argv += ["--dev-bind", path, path]
        # Its own /proc already has the driver's part.
        driver = [path for path in command.driver_paths if not path.is_relative_to("/proc")]
        for path in map(str, (*system_paths(), *driver, *command.read)):
            argv += ["--ro-bind-try", path, path]
        argv += ["--bind", temporary, temporary, "--bind", folder, folder, "--chdir", folder]
        argv += ["--remount-ro", "/dev", "--remount-ro", "/"]
        # Variables such as LD_PRELOAD must not act on bwrap itself, which starts unconfined.
        for name, value in command.env.items():
            argv += ["--setenv", name, value]
        return Launch([*argv, "--", *command.argv], {}, (seccomp, hosts))
