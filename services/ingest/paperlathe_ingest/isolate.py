"""Running one conversion in a child process, under caps on time and memory."""

import asyncio
import contextlib
import json
import os
import signal
import site
import sys
from collections.abc import Awaitable, Callable
from pathlib import Path
from weakref import WeakKeyDictionary

import psutil

from paperlathe.errors import InputError, LimitExceeded
from paperlathe.runtime.scratch import scratch_folder
from paperlathe.settings import Settings
from paperlathe_ingest.cache import load_reading
from paperlathe_ingest.formats import MB, Limits
from paperlathe_ingest.reading import Reading

CHILD = [sys.executable, "-P", "-m", "paperlathe_ingest.child"]
_PASSED_ON = (
    *("PATH", "LANG", "LC_ALL", "LD_LIBRARY_PATH", "SYSTEMROOT", "TESSDATA_PREFIX"),
    *("PYTHONPATH", "PYTHONHOME", "PYTHONDONTWRITEBYTECODE", "PYTHONPYCACHEPREFIX"),
)
_POLL_SECONDS = 0.2
_slots: WeakKeyDictionary[asyncio.AbstractEventLoop, asyncio.Semaphore] = WeakKeyDictionary()


def cores() -> int:
    count = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    with contextlib.suppress(OSError, ValueError):
        # A container sees all the host's cores, whatever share of them it may use.
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        count = min(count, -(-quota // period))
    return count


async def read_isolated(
    settings: Settings, data: bytes, limits: Limits, report: Callable[[int, int], Awaitable[None]]
) -> Reading:
    slots = asyncio.Semaphore(settings.read_slots or cores())
    async with _slots.setdefault(asyncio.get_running_loop(), slots):
        with scratch_folder() as folder:
            await asyncio.to_thread((folder / "source").write_bytes, data)
            # Each worker holds its own copy of the PDF engine.
            workers = max(1, min(cores(), int(settings.read_memory_mb // 512)))
            child = await asyncio.create_subprocess_exec(
                *CHILD,
                *map(str, (limits.pages, limits.unpacked_bytes, workers)),
                cwd=folder,
                env=_environment(folder),
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.DEVNULL,
                start_new_session=True,
            )
            try:
                await _supervise(child, settings, report)
            finally:
                await _kill(child)
            return await asyncio.to_thread(load_reading, folder / "result")


def _environment(folder: Path) -> dict[str, str]:
    passed = {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
    if paths := passed.get("PYTHONPATH"):
        passed["PYTHONPATH"] = os.pathsep.join(
            str(Path(p).resolve()) for p in paths.split(os.pathsep)
        )
    user_base = site.getuserbase()
    own = {"HOME": str(folder), "TMPDIR": str(folder), "PYTHONHASHSEED": "0"}
    return passed | own | {"PYTHONUSERBASE": user_base}


async def _supervise(
    child: asyncio.subprocess.Process,
    settings: Settings,
    report: Callable[[int, int], Awaitable[None]],
) -> None:
    listener = asyncio.create_task(_listen(child, report))
    loop = asyncio.get_running_loop()
    deadline = loop.time() + settings.read_timeout
    try:
        while not (await asyncio.wait([listener], timeout=_POLL_SECONDS))[0]:
            if child.returncode not in (None, 0):
                # Its workers may live on and hold the pipe open.
                _kill_group(child)
            if loop.time() > deadline:
                raise LimitExceeded(
                    f"Reading took over {settings.read_timeout:g} seconds. "
                    "Split the file, or raise PAPERLATHE_READ_TIMEOUT."
                )
            if _resident(child) > settings.read_memory_mb * MB:
                raise LimitExceeded(
                    f"Reading took over {settings.read_memory_mb:g} MB of memory. "
                    "Split the file, or raise PAPERLATHE_READ_MEMORY_MB."
                )
        listener.result()
    finally:
        listener.cancel()


async def _listen(
    child: asyncio.subprocess.Process, report: Callable[[int, int], Awaitable[None]]
) -> None:
    assert child.stdout
    async for line in child.stdout:
        match json.loads(line):
            case ["progress", done, total]:
                await report(done, total)
            case ["limit", message]:
                raise LimitExceeded(message)
            case ["error", message]:
                raise InputError(message)
            case ["done"]:
                # A clean exit lets it collect its workers and remove their semaphores.
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(child.wait(), 2)
                return
    raise InputError("The reader crashed on this file. Export it again, or use another format.")


def _tree(child: asyncio.subprocess.Process) -> list[psutil.Process]:
    with contextlib.suppress(psutil.Error):
        if child.returncode is None:
            root = psutil.Process(child.pid)
            return [root, *root.children(recursive=True)]
    return []


def _resident(child: asyncio.subprocess.Process) -> int:
    total = 0
    for process in _tree(child):
        with contextlib.suppress(psutil.Error):
            total += process.memory_info().rss
    return total


def _kill_group(child: asyncio.subprocess.Process) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(child.pid, signal.SIGKILL)


async def _kill(child: asyncio.subprocess.Process) -> None:
    descendants = _tree(child)
    _kill_group(child)
    for process in descendants:
        with contextlib.suppress(psutil.Error):
            process.kill()
    await child.communicate(b"")
