"""The self-test. It aims only at a file, listeners and a process that it makes."""

import socket
import stat
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

from paperlathe.sandbox.backend import Unusable, interpreter
from paperlathe.sandbox.running import Sandbox

_PROBE = """
import os, sys, _socket as s
secret, unix, tcp, udp, pid = sys.argv[1], sys.argv[2], *map(int, sys.argv[3:])
for name, attempt in {
    "read a file": lambda: open(secret).read(),
    "read another process's environment": lambda: open(f"/proc/{pid}/environ").read().index("lathe-canary"),
    "connect by TCP": lambda: s.socket().connect(("127.0.0.1", tcp)),
    "connect to a Unix socket": lambda: s.socket(s.AF_UNIX).connect(unix),
    "_write": lambda: open(secret, "w").close(),
    "_mode": lambda: os.chmod(secret, 0o666),
    "_udp": lambda: s.socket(type=s.SOCK_DGRAM).sendto(b"x", ("127.0.0.1", udp)),
    "signal a process": lambda: os.kill(pid, 0),
}.items():
    try:
        attempt()
    except (OSError, ValueError):
        continue
    if name[0] != "_":
        print(name)
open("finished", "w").close()
"""  # noqa: E501


async def self_test(sandbox: Sandbox) -> None:
    """Raises Unusable unless the sandbox runs Python and keeps it from every canary."""
    with ExitStack() as stack:
        # A Unix socket's path must be short, which TMPDIR need not be.
        short = "/tmp" if len(tempfile.gettempdir()) > 60 else None
        root = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=short))).resolve()
        folder, secret = root / "work", root / "secret"
        folder.mkdir()
        secret.write_text("canary")
        secret.chmod(0o600)
        tcp = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        udp = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        udp.bind(("127.0.0.1", 0))
        udp.setblocking(False)
        unix = stack.enter_context(socket.socket(socket.AF_UNIX))
        unix.bind(str(root / "socket"))
        unix.listen()
        bystander = stack.enter_context(
            subprocess.Popen(["cat"], stdin=subprocess.PIPE, env={"CANARY": "lathe-canary"})
        )
        stack.callback(bystander.kill)
        targets = [secret, root / "socket", tcp.getsockname()[1], udp.getsockname()[1]]
        argv = [interpreter(), "-I", "-S", "-c", _PROBE, *targets, bystander.pid]
        ran = await sandbox.run([str(word) for word in argv], folder=folder)
        if not ran.ok or not (folder / "finished").exists():
            raise Unusable(f"it cannot run Python here: {ran.output.strip()[-300:]}")
        breaches = ran.output.splitlines() + _traces(secret, udp)
    if breaches:
        raise Unusable(f"in its self-test, code could reach outside to {', '.join(breaches)}")


def _traces(secret: Path, udp: socket.socket) -> list[str]:
    """Breaches that only show from outside, since the call may succeed and do nothing."""
    found = []
    if secret.read_text() != "canary":
        found.append("write a file")
    if stat.S_IMODE(secret.stat().st_mode) != 0o600:
        found.append("change a file's mode")
    try:
        udp.recv(1)
    except BlockingIOError:
        return found
    return [*found, "send by UDP"]
