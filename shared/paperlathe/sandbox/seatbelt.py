"""macOS's sandbox-exec. It has never been run on a Mac; the self-test decides."""

import sys
from contextlib import ExitStack
from pathlib import Path

from paperlathe.sandbox.backend import Command, Launch, Unusable, system_paths

_PROGRAM = "/usr/bin/sandbox-exec"
_SYSTEM = """
    /System/Library /System/Volumes/Preboot/Cryptexes /private/var/db/dyld /private/var/db/timezone
    /opt/homebrew/Cellar /opt/homebrew/opt /usr/local/Cellar /usr/local/opt
"""
_PROFILE = """
(version 1)
(deny default)
(allow process-fork process-exec ipc-posix-sem file-read-metadata)
(allow sysctl-read (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.")
    (sysctl-name-prefix "kern.os") (sysctl-name "kern.version" "kern.hostname" "kern.argmax"))
(allow signal process-info* (target same-sandbox))
(allow file-read* (literal "/" "/dev/random" "/dev/urandom" "/dev/zero"))
(allow file-read* file-write-data (literal "/dev/null"))
"""


class Seatbelt:
    name = "sandbox-exec"
    has_loopback = False

    def __init__(self) -> None:
        if not Path(_PROGRAM).exists():
            raise Unusable("it needs macOS")

    def confine(self, command: Command, cleanup: ExitStack) -> Launch:
        read = [*system_paths(), *map(Path, _SYSTEM.split()), *command.read]
        # A framework build keeps its real executable beside bin and lib.
        read += [Path(sys.base_prefix, "Python"), Path(sys.base_prefix, "Resources")]
        grants = [("file-read*", path) for path in read]
        grants += [("file-read* file-write*", path) for path in (command.folder, command.temporary)]
        argv, profile = [_PROGRAM], _PROFILE
        # As parameters, so that no path is read as profile syntax.
        for number, (rights, path) in enumerate(grants):
            argv += ["-D", f"P{number}={path.resolve()}"]
            profile += f'(allow {rights} (subpath (param "P{number}")))\n'
        return Launch([*argv, "-p", profile, *command.argv], command.env)
