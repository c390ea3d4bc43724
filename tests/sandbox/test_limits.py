import asyncio
import fcntl
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from paperlathe.sandbox import Sandbox, running
from paperlathe.sandbox.backend import Unconfined
from paperlathe.sandbox.cores import usable_cores
from paperlathe.settings import Settings

# A daemon that holds a lock for as long as it lives.
DAEMON = """
import fcntl, os, signal, sys, time
lock = open('lock', 'w')
fcntl.flock(lock, fcntl.LOCK_EX)
if os.fork() == 0:
    os.setsid()
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    if os.fork() == 0:
        open('name', 'w').write(os.environ['TMPDIR'])
        os.rename('name', 'started')
        time.sleep(200)
    os._exit(0)
while not os.path.exists('started'):
    time.sleep(0.01)
time.sleep(float(sys.argv[1]))
"""


def nothing_left(folder):
    with (folder / "lock").open() as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
    return not Path((folder / "started").read_text()).exists()


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.02)


async def test_exit_codes(run, backend, folder):
    ran = await run("import sys; print('a'); sys.exit('b')")
    assert (ran.code, ran.output, ran.ok) == (1, "a\nb\n", False)
    assert (await run("import os; os.abort()")).code == 134
    missing = await Sandbox(backend, Settings()).run(["no-such-program"], folder=folder)
    assert not missing.ok and "no-such-program" in missing.output


async def test_time(run):
    ran = await run("import time; time.sleep(200)", timeout=0.3)
    assert ran.timed_out and not ran.ok and "0.3 seconds" in ran.output


async def test_memory_counts_the_whole_tree(run):
    source = "import os, time; os.fork(); os.fork(); data = b'x' * (40 << 20); time.sleep(200)"
    ran = await run(source, sandbox_memory_mb=120)
    assert ran.out_of_memory and not ran.timed_out and "sandbox_memory_mb" in ran.output


async def test_reserved_and_shared_memory_is_not_held_against_it(run):
    source = """
        import mmap, os, time
        space, data = mmap.mmap(-1, 1 << 30), b'x' * (40 << 20)
        os.fork(); os.fork(); time.sleep(0.4)
    """
    assert (await run(source, sandbox_memory_mb=140)).ok


async def test_processes(run):
    source = "import os, time\nfor _ in range(6): os.fork()\ntime.sleep(200)"
    assert "sandbox_processes" in (await run(source, sandbox_processes=16)).output
    source = """
        import threading, time
        for _ in range(150): threading.Thread(target=time.sleep, args=(200,)).start()
    """
    assert "sandbox_processes" in (await run(source, sandbox_processes=8)).output


async def test_disk(run, folder):
    ran = await run("open('big', 'wb').write(bytes(3 << 20))", sandbox_disk_mb=1)
    assert not ran.ok and (folder / "big").stat().st_size == 1 << 20
    (folder / "big").unlink()
    source = "import time\nfor n in 'abcd': open(n, 'wb').write(b'x' * 900_000)\ntime.sleep(200)"
    assert "sandbox_disk_mb" in (await run(source, sandbox_disk_mb=1)).output


async def test_output_keeps_head_and_tail(run):
    ran = await run("print('head' + 'x' * 3_000_000 + 'tail', end='')", sandbox_output_bytes=8)
    assert ran.output == "head\n[3000000 bytes left out]\ntail"


async def test_nothing_outlives_the_command(run, folder):
    assert (await run(DAEMON, 0)).ok
    assert nothing_left(folder)


async def test_nothing_outlives_cancellation(run, folder):
    task = asyncio.create_task(run(DAEMON, 200))
    await until((folder / "started").exists)
    assert not nothing_left(folder)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert nothing_left(folder)


@pytest.mark.parametrize("backend", ["bubblewrap", "landlock"], indirect=True)
async def test_nothing_outlives_a_killed_worker(backend, folder):
    worker = f"""
import asyncio, os, pathlib, sys
from paperlathe.settings import Settings
from paperlathe.sandbox import choose_sandbox
sandbox = asyncio.run(choose_sandbox(Settings(sandbox={backend.name!r})))
argv = [os.path.realpath(sys.executable), '-c', {DAEMON!r}, '200']
asyncio.run(sandbox.run(argv, folder=pathlib.Path({str(folder)!r})))
"""
    with subprocess.Popen([sys.executable, "-c", worker]) as process:
        try:
            await until((folder / "started").exists)
        finally:
            process.kill()
    await until(lambda: nothing_left(folder))


def test_commands_queue_for_a_core_off_their_own_clock(monkeypatch, folder):
    sandbox = Sandbox(Unconfined(), Settings())

    async def both(seconds):
        slow = ["sh", "-c", f"rm -f done; sleep {seconds}; touch done"]
        return await asyncio.gather(
            sandbox.run(slow, folder=folder), sandbox.run(["ls", "done"], folder=folder, timeout=2)
        )

    with ThreadPoolExecutor(1) as one_core:
        monkeypatch.setattr(running, "_slots", lambda: one_core)
        for seconds in (2.5, 0.1):
            assert all(ran.ok for ran in asyncio.run(both(seconds)))


@pytest.mark.parametrize(
    ("membership", "files", "cores"),
    [
        ("0::/a/b", {"a/cpu.max": "250000 100000", "a/b/cpu.max": "max 100000"}, 3),
        ("0::/", {"cpu.max": "max 100000"}, 8),
        ("1:cpu:/x", {"cpu/cpu.cfs_quota_us": "50000", "cpu/cpu.cfs_period_us": "100000"}, 1),
        ("1:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 8),
    ],
)
def test_cores_follow_affinity_and_quota(tmp_path, monkeypatch, membership, files, cores):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: set(range(8)))
    for name, text in {**files, "membership": membership}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert usable_cores(tmp_path, tmp_path / "membership") == cores
