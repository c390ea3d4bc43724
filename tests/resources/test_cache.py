import asyncio
import errno
import subprocess
import sys

import pytest

from paperlathe.errors import InputError, LimitExceeded
from paperlathe.resources.cache import GB, ResourceCache
from paperlathe.settings import Settings

HOLDER = """
import asyncio, sys
from paperlathe.resources.cache import ResourceCache
from paperlathe.settings import Settings

async def hold():
    async with ResourceCache(Settings(home=sys.argv[1])).open("a", None, None):
        print(flush=True)
        input()

asyncio.run(hold())
"""


@pytest.fixture
def cache(tmp_path):
    """It has room for two entries of 100 bytes."""
    return ResourceCache(Settings(home=tmp_path, resource_cache_gb=250 / GB))


async def use(cache, source, size=100):
    """Whether it had to be filled."""
    filled = []

    async def fill(folder):
        filled.append((folder / "file").write_bytes(bytes(size)))
        await asyncio.sleep(0.02)

    async with cache.open(source, None, fill) as entry:
        assert (entry.folder / "file").read_bytes() == bytes(size)
    return bool(filled)


async def test_the_least_recently_used_entry_goes(cache):
    filled = []
    for source in "abacab":
        filled.append(await use(cache, source))
        await asyncio.sleep(0.02)
    assert filled == [True, True, False, True, False, True]


async def test_an_entry_that_another_process_uses_stays_until_that_ends(cache, tmp_path):
    await use(cache, "a")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOLDER, tmp_path], **pipes) as holder:
        holder.stdout.readline()
        for source in "bcd":
            await use(cache, source)
        assert cache.revisions("a") and not cache.revisions("c")
        holder.kill()
    await use(cache, "e")
    assert not cache.revisions("a")


async def test_an_entry_is_filled_once_and_again_if_it_was_changed(cache, tmp_path):
    assert sum(await asyncio.gather(*(use(cache, "a") for _ in range(4)))) == 1
    [file] = tmp_path.glob("resources/*/files/file")
    file.chmod(0o644)
    file.write_bytes(b"changed")
    assert await use(cache, "a")


async def test_a_full_disk_or_too_large_an_entry_leaves_nothing(cache, tmp_path):
    async def fill(folder):
        (folder / "half").write_text("1")
        raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(InputError, match=r"No space left.*PAPERLATHE_RESOURCE_CACHE"):
        async with cache.open("a", None, fill):
            pass
    with pytest.raises(LimitExceeded, match="PAPERLATHE_RESOURCE_CACHE_GB"):
        await use(cache, "b", 300)
    assert not [path for path in (tmp_path / "resources").iterdir() if path.is_dir()]
