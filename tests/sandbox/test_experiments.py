"""What experiments need of a sandbox: worker processes, shared memory and a GPU."""

import asyncio
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from paperlathe.sandbox import Sandbox
from paperlathe.sandbox.allowance import Allowance
from paperlathe.sandbox.backend import Gpu
from paperlathe.sandbox.gpu import find_gpus
from paperlathe.settings import Settings


async def test_workers_fill_shared_memory(run):
    ran = await run("""
        import multiprocessing as mp
        from multiprocessing.shared_memory import SharedMemory

        def fill(name, queue):
            attached = SharedMemory(name)
            attached.buf[:2] = b'ok'
            queue.put(bytes(1 << 20))

        memory, queue = SharedMemory(create=True, size=1 << 20), mp.Queue()
        mp.Process(target=fill, args=(memory.name, queue)).start()
        print(len(queue.get(timeout=30)), bytes(memory.buf[:2]))
        memory.unlink()
    """)
    assert ran.output == "1048576 b'ok'\n"


def test_each_gpu_has_its_own_card_and_the_drivers_files(tmp_path):
    assert find_gpus(tmp_path) == []
    names = ["nvidiactl", "nvidia-uvm", "nvidia2", "nvidia5", "nvidia-modeset", "sda"]
    for path in [*(f"dev/{name}" for name in names), "usr/local/nvidia/lib64/libcuda.so.1"]:
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).touch()
    first, second = find_gpus(tmp_path)
    assert [path.name for path in first.devices] == ["nvidia2", "nvidiactl", "nvidia-uvm"]
    assert [path.name for path in second.devices] == ["nvidia5", "nvidiactl", "nvidia-uvm"]
    assert first.read == (Path(first.env["LD_LIBRARY_PATH"]),)


PROBE = """
    import errno, fcntl, os, socket, sys

    def works(name, act):
        try:
            act()
            print(name)
        except OSError:
            pass

    def listen():
        own = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        own.bind(b'')
        own.listen()

    card, other, library = sys.argv[1:]
    works('card', lambda: open(card, 'r+'))
    works('other', lambda: open(other))
    works('library', lambda: open(library))
    works('change-library', lambda: open(library, 'r+'))
    works('memfd', lambda: os.memfd_create('cuda'))
    works('listen', listen)
    works('thread-name', lambda: open(f'/proc/self/task/{os.getpid()}/comm', 'w'))
    # With no such descriptor, the kernel answers EBADF to a request that the filter lets by.
    for name, request in [('driver', 0xC020462A), ('uvm', 0x30000001), ('terminal', 0x5412)]:
        try:
            fcntl.ioctl(999, request, bytes(32))
        except OSError as error:
            if error.errno == errno.EBADF:
                print(name)
"""


async def test_a_gpu_is_exposed_and_no_more(backend, folder, tmp_path):
    """Plain files stand in for the devices, so this does not show that CUDA runs."""
    paths = card, _, library = [tmp_path / name for name in ("nvidia0", "nvidia1", "libcuda.so")]
    for path in paths:
        path.touch()

    async def allowed(gpu):
        argv = [sys.executable, "-c", textwrap.dedent(PROBE), *paths]
        with Allowance() as allowance:
            allowance.grant(120)
            ran = await Sandbox(backend, Settings()).run_metered(
                argv, allowance, folder=folder, read=[Path(sys.prefix)], gpu=gpu
            )
        assert ran.ok, ran.output
        return set(ran.output.split())

    without, given = await allowed(None), await allowed(Gpu((card,), (library,), {}))
    needed = {"card", "library", "memfd", "listen", "thread-name", "driver", "uvm"}
    assert given == without | needed
    assert not without & {"card", "other", "library", "change-library", "memfd"}
    if backend.name == "landlock":
        assert without <= {"listen"}


async def test_a_command_is_paused_while_it_has_no_time(backend, folder):
    sandbox = Sandbox(backend, Settings())
    source = "import time; time.sleep(0.3); open('ended', 'w')"
    with Allowance() as allowance:
        allowance.grant(0.2)
        argv, read = [sys.executable, "-S", "-c", source], [Path(sys.prefix)]
        command = asyncio.create_task(
            sandbox.run_metered(argv, allowance, folder=folder, read=read)
        )
        await asyncio.sleep(1.5)
        assert not (folder / "ended").exists()
        allowance.grant(100)
        assert (await command).ok
    assert 0.2 < allowance.used < 100


async def test_a_mapped_file_is_not_counted_as_memory(run, folder):
    (folder / "data").write_bytes(bytes(80 << 20))
    source = """
        import mmap, time
        with open('data', 'rb') as file:
            data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        assert data.find(b'x') == -1
        time.sleep(0.3)
    """
    if " tmpfs " in subprocess.check_output(["df", "-T", folder], text=True):
        pytest.skip("these files are in memory")
    assert (await run(source, sandbox_memory_mb=50)).ok
