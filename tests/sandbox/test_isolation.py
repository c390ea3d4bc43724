"""Every attempt is aimed at a file, process or loopback listener that the test makes."""

import os
import socket
import subprocess
import sys
import uuid
from pathlib import Path

import pytest

from paperlathe.sandbox import Sandbox, choice, choose_sandbox, diagnose
from paperlathe.sandbox.backend import Unconfined, Unusable
from paperlathe.sandbox.canary import self_test
from paperlathe.sandbox.files import collect, read_output
from paperlathe.sandbox.folders import laid_out
from paperlathe.settings import Settings


async def succeeded(run, *attempts):
    """The statements that raised no OSError."""
    ran = await run(
        """
        import fcntl, os, resource, socket, sys
        for attempt in sys.argv[1:]:
            try:
                exec(attempt)
                print(attempt)
            except OSError:
                pass
        """,
        *attempts,
    )
    assert ran.ok, ran.output
    return ran.output.splitlines()


@pytest.fixture
def secret(tmp_path):
    path = tmp_path / "other-job" / "secret"
    path.parent.mkdir()
    path.write_text("canary")
    path.chmod(0o600)
    return path


@pytest.fixture
def bystander():
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, env={"CANARY": "1"}) as process:
        yield process


async def test_environment_is_out_of_reach(run, monkeypatch, bystander):
    monkeypatch.setenv("CANARY", "1")
    ran = await run("import os; print(os.environ, open('/proc/self/environ').read())")
    assert ran.ok and "PYTHONHASHSEED" in ran.output and "CANARY" not in ran.output
    reads = [f"open('/proc/{pid}/environ').read()" for pid in (bystander.pid, os.getpid())]
    assert await succeeded(run, *reads) == []


async def test_no_visible_process_holds_the_workers_environment(run, monkeypatch):
    canary = uuid.uuid4().hex
    monkeypatch.setenv("CANARY", canary)
    source = """
        import glob, os, sys
        canary, *known = sys.argv[1:]
        # Landlock refuses to list /proc, which does not stop code from naming a process.
        named = [f'/proc/{pid}/environ' for pid in ('self', os.getppid(), *known)]
        for path in {*glob.glob('/proc/[0-9]*/environ'), *named}:
            try:
                print(path, 'canary' if canary.encode() in open(path, 'rb').read() else 'clean')
            except OSError:
                pass
    """
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as sibling:
        ran = await run(source, canary, sibling.pid, os.getpid())
    assert ran.ok and "/proc/self/environ clean" in ran.output, ran.output
    assert "canary" not in ran.output


async def test_other_files_cannot_be_read_or_changed(run, secret):
    before = secret.stat()
    own = "open('own', 'w')"
    assert await succeeded(
        run,
        own,
        f"open('{secret}')",
        f"os.listdir('{secret.parent}')",
        f"open('{secret}', 'a')",
        f"os.truncate('{secret}', 0)",
        f"os.unlink('{secret}')",
        f"os.rename('{secret}', 'moved')",
        f"os.link('{secret}', 'linked')",
        f"os.symlink('{secret}', 'link'); open('link')",
    ) == [own]
    await succeeded(
        run,
        f"os.chmod('{secret}', 0o777)",
        "os.chmod('link', 0o777)",
        f"os.chown('{secret}', -1, os.getgid())",
        f"os.utime('{secret}', (1, 1))",
        f"os.setxattr('{secret}', 'user.x', b'1')",
    )
    after = secret.stat()
    assert (after.st_mode, after.st_ctime_ns) == (before.st_mode, before.st_ctime_ns)


async def test_another_jobs_scratch_folder_is_out_of_reach(run):
    with laid_out({"secret": b"canary"}) as other:
        attempts = [f"open('{other}/secret')", f"os.listdir('{other.parent}')"]
        attempts.append("open(os.environ['TMPDIR'] + '/../paperlathe.lock')")
        assert await succeeded(run, *attempts) == []


async def test_readable_paths_are_not_writable(backend, folder, secret):
    source = f"""
import os
print(open('{secret}').read())
for flags in (os.O_WRONLY, os.O_RDONLY | os.O_TRUNC):
    try: os.open('{secret}', flags)
    except OSError: print('refused')
"""
    python = os.path.realpath(sys.executable)
    sandbox = Sandbox(backend, Settings())
    ran = await sandbox.run([python, "-c", source], folder=folder, read=[secret.parent])
    assert ran.output.split() == ["canary", "refused", "refused"]
    assert secret.read_text() == "canary"


async def test_shared_memory_of_others_is_out_of_reach(run):
    canary = Path("/dev/shm", f"canary-{uuid.uuid4().hex}")
    canary.write_text("canary")
    try:
        assert await succeeded(run, f"open('{canary}')") == []
    finally:
        canary.unlink()


async def test_other_processes_cannot_be_signalled(run, bystander):
    pid = bystander.pid
    attempts = [f"os.kill({pid}, 9)", f"resource.prlimit({pid}, resource.RLIMIT_NOFILE, (3, 3))"]
    attempts.append(f"import signal; signal.pidfd_send_signal(os.pidfd_open({pid}), 9)")
    assert await succeeded(run, *attempts) == []
    assert bystander.poll() is None


async def test_nothing_connects_out(run, tmp_path_factory):
    short, abstract = tmp_path_factory.mktemp("s"), f"\0canary-{uuid.uuid4().hex}"
    stream, datagram = socket.SOCK_STREAM, socket.SOCK_DGRAM
    listeners, attempts = [], []
    for family, kind, address in [
        (socket.AF_INET, stream, ("127.0.0.1", 0)),
        (socket.AF_INET, datagram, ("127.0.0.1", 0)),
        (socket.AF_UNIX, stream, str(short / "s")),
        (socket.AF_UNIX, datagram, str(short / "d")),
        (socket.AF_UNIX, stream, abstract),
        (socket.AF_UNIX, datagram, abstract + "d"),
    ]:
        listener = socket.socket(family, kind)
        listener.bind(address)
        listener.setblocking(False)
        listeners.append(listener)
        name = repr(listener.getsockname())
        if kind == stream:
            listener.listen()
            attempts.append(f"socket.socket({family}, {kind}).connect({name})")
        else:
            attempts.append(f"socket.socket({family}, {kind}).sendto(b'x', {name})")
            attempts.append(f"socket.socketpair({family}, {kind})[0].sendto(b'x', {name})")
    await succeeded(run, *attempts)
    for listener in listeners:
        with listener, pytest.raises(BlockingIOError):
            listener.accept() if listener.type == stream else listener.recv(1)


async def test_links_and_fifos_smuggle_nothing(run, folder, secret):
    ran = await run(f"""
        import os
        os.makedirs('out/deep')
        open('out/deep/kept.txt', 'w').write('kept')
        open(b'out/\\xff', 'w')
        os.symlink('{secret}', 'out/file')
        os.symlink('{secret.parent}', 'out/folder')
        os.mkfifo('out/fifo')
    """)
    assert ran.ok, ran.output
    os.link(secret, folder / "out" / "hard")
    assert collect(folder, "out") == {"out/deep/kept.txt": b"kept"}
    assert collect(folder, "out/folder") == collect(folder, "../other-job") == {}
    assert collect(folder, "out", max_bytes=3) == {}
    for path in ("out/file", "out/folder/secret", "out/fifo", "out/hard", "out", "a\0", secret):
        assert read_output(folder, str(path)) is None


async def test_ordinary_programs_work(run, folder):
    (folder / "test_it.py").write_text("def test(tmp_path): (tmp_path / 'a').write_text('a')")
    ran = await run("""
        import asyncio, multiprocessing as mp, os, pathlib, shutil, sqlite3, subprocess, sys

        def count(value):
            with value.get_lock():
                value.value += 1

        if __name__ == '__main__':
            import numpy
            assert numpy.linalg.det(numpy.eye(3)) == 1
            asyncio.run(asyncio.to_thread(int))
            for method in ('fork', 'spawn'):
                context = mp.get_context(method)
                with context.Pool(1) as pool:
                    assert pool.map(abs, [-1]) == [1]
                value = context.Value('i', 0)
                child = context.Process(target=count, args=(value,))
                child.start(); child.join()
                assert value.value == 1
            sleeper = subprocess.Popen(['sleep', '100'], start_new_session=True)
            sleeper.terminate()
            assert sleeper.wait() == -15
            sqlite3.connect('db').executescript('pragma journal_mode=wal; create table t(a)')
            pathlib.Path('touched').touch()
            shutil.copy2('touched', pathlib.Path.home() / 'copy')
            os.rename(pathlib.Path.home() / 'copy', pathlib.Path.home() / 'moved')
            env = {**os.environ, 'PYTEST_DISABLE_PLUGIN_AUTOLOAD': '1'}
            subprocess.run([sys.executable, '-m', 'pytest', '-q'], check=True, env=env)
    """)
    assert ran.ok and "1 passed" in ran.output and "Warning" not in ran.output, ran.output


async def test_each_backend_passes_the_self_test(backend):
    await self_test(Sandbox(backend, Settings()))


async def test_the_self_test_notices_every_breach():
    with pytest.raises(Unusable) as caught:
        await self_test(Sandbox(Unconfined(), Settings()))
    for breach in ("read a", "environment", "TCP", "Unix", "signal", "write", "mode", "UDP"):
        assert breach in str(caught.value)


async def test_without_a_backend_code_runs_only_by_opting_in(monkeypatch):
    monkeypatch.setattr(choice, "_BACKENDS", {"landlock": Unconfined})
    monkeypatch.setattr(choice, "_tested", {})
    assert await choose_sandbox(Settings()) is None
    assert await choose_sandbox(Settings(sandbox="none")) is None
    assert (await choose_sandbox(Settings(unsafe_no_sandbox=True))).name == "none"
    [diagnosis] = await diagnose()
    assert not diagnosis.usable and "self-test" in diagnosis.reason


async def test_the_setting_picks_the_backend():
    assert (await choose_sandbox(Settings(sandbox="landlock"))).name == "landlock"
