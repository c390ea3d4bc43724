import asyncio
import importlib.util
import random
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from packaging.requirements import Requirement

from paperlathe.sandbox import choose_sandbox
from paperlathe.sandbox.dependencies import check_dependency
from paperlathe.sandbox.environment import IndexDown, InstallFailed, prepare
from paperlathe.settings import Settings
from tests.support.package_index import Index


@pytest.fixture
def index(tmp_path, monkeypatch):
    monkeypatch.setenv("PIP_RETRIES", "0")
    monkeypatch.setenv("PIP_RESUME_RETRIES", "0")
    with Index(tmp_path / "index") as index:
        yield index


@pytest.fixture
def config(index, tmp_path):
    return Settings(environments=tmp_path / "environments", package_index=index.url)


async def test_installs_once_pins_and_runs_no_package_code(index, config, tmp_path, folder):
    trap = f"import os; os.path.isdir('{index.root}') and open('{tmp_path}/ran', 'w')"
    index.wheel("alpha", "1.0", ["beta"], {"alpha.pth": trap, "sitecustomize.py": trap})
    index.wheel("beta", "2.0")
    first, second = await asyncio.gather(prepare(config, ["Alpha"]), prepare(config, ["alpha"]))
    assert first == second
    assert first.pins == ["alpha==1.0", "beta==2.0", "pytest==1.0"]
    assert index.requests.count("/alpha/") == 1
    assert list(first.read[0].rglob("beta.*.pyc"))

    index.requests.clear()
    index.wheel("beta", "3.0")
    assert await prepare(config, first.pins) == await prepare(config, ["alpha"]) == first
    assert index.requests == []
    elsewhere = config.model_copy(update={"environments": tmp_path / "elsewhere"})
    assert (await prepare(elsewhere, first.pins)).pins == first.pins

    sandbox = await choose_sandbox(config)
    source = "import beta; print(beta.version); open(beta.__file__, 'w')"
    ran = await sandbox.run([first.python, "-c", source], folder=folder, read=first.read)
    assert ran.output.startswith("2.0\n") and "[Errno" in ran.output
    assert not (tmp_path / "ran").exists()


async def test_pytest_alone_needs_no_index(index, config, folder):
    environment = await prepare(config, [])
    assert f"pytest=={pytest.__version__}" in environment.pins and index.requests == []
    (folder / "test_a.py").write_text("def test(): assert 1 + 1 == 2")
    sandbox = await choose_sandbox(config)
    argv = [environment.python, "-m", "pytest"]
    assert "1 passed" in (await sandbox.run(argv, folder=folder, read=environment.read)).output


async def test_source_archives_and_urls_are_refused(index, config, tmp_path):
    url = index.source("built", f"open('{tmp_path}/ran', 'w')")
    index.wheel("sly", "1.0", [f"built @ {url}"])
    with pytest.raises(InstallFailed, match="No matching distribution found for built"):
        await prepare(config, ["built"])
    with pytest.raises(InstallFailed, match="required by URL"):
        await prepare(config, ["sly"])
    with pytest.raises(InstallFailed, match="not a package name"):
        await prepare(config, [url])
    assert not any(path.endswith(".tar.gz") for path in index.requests)
    assert not (tmp_path / "ran").exists()


async def test_without_pip_and_without_leaking_credentials(index, tmp_path, monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    bare = tmp_path / "bare"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", bare], check=True)
    monkeypatch.setattr(sys, "executable", str(bare / "bin" / "python"))
    monkeypatch.setenv("PIP_VERBOSE", "3")
    config = Settings(
        environments=tmp_path, package_index=index.url.replace("//", "//alice:hunter2@")
    )
    with pytest.raises(InstallFailed, match="absent") as caught:
        await prepare(config, ["absent"])
    assert "/absent/" in index.requests
    assert "hunter2" not in str(caught.value)


async def test_a_killed_install_leaves_nothing_in_the_way(index, config):
    index.wheel("alpha", "1.0")
    index.open.clear()
    worker = f"""
import asyncio
from paperlathe.settings import Settings
from paperlathe.sandbox.environment import prepare
settings = Settings(environments='{config.environments}', package_index='{index.url}')
asyncio.run(prepare(settings, ['alpha']))
"""
    with subprocess.Popen([sys.executable, "-c", worker]) as process:
        while not index.requests and process.poll() is None:
            await asyncio.sleep(0.02)
        waiting = asyncio.create_task(prepare(config, ["alpha"]))
        process.kill()
    assert index.requests, process.returncode
    index.open.set()
    assert "alpha==1.0" in (await waiting).pins
    assert [path for path in config.environments.glob("*/") if not (path / "bin").exists()] == []


def cached(config):
    return sorted({path.name[0] for path in config.environments.glob("*/lib/*/*/?.bin")})


@pytest.fixture
def small(index, config):
    """A cache with room for two environments, of the packages a to d."""
    for name in "abcd":
        index.wheel(name, "1.0", files={f"{name}.bin": random.randbytes(400_000)})
    return config.model_copy(update={"environments_mb": 1})


async def test_the_least_recently_used_environment_goes(small):
    for name in "abac":
        await prepare(small, [name])
    assert cached(small) == ["a", "c"]
    assert all(path.exists() for path in small.environments.iterdir())
    assert (await prepare(small, ["b"])).python.exists()
    assert cached(small) == ["b", "c"]


async def test_an_environment_in_use_stays(small):
    worker = f"""
import asyncio
from paperlathe.settings import Settings
from paperlathe.sandbox.environment import prepare
held = asyncio.run(prepare(Settings(environments='{small.environments}'), ['a']))
print(flush=True)
input()
"""
    await prepare(small, ["a"])
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", worker], **pipes) as process:
        assert process.stdout.readline()
        held = await prepare(small, ["b"])
        await prepare(small, ["c"])
        assert cached(small) == ["a", "b", "c"]
        process.kill()
    await prepare(small, ["d"])
    assert cached(small) == ["b", "d"] and held.python.exists()


@pytest.mark.parametrize(
    ("ending", "trouble"),
    [("/alpha/", 503), ("/alpha/", 504), ("/alpha/", "hang up"), (".whl", 429), (".whl", "cut")],
)
async def test_an_outage_is_waited_out(index, config, ending, trouble):
    index.wheel("alpha", "1.0")
    once = [trouble]
    index.trouble = lambda path: once.pop() if once and path.endswith(ending) else None
    assert "alpha==1.0" in (await prepare(config, ["alpha"])).pins and not once


async def test_the_wait_ends_and_says_why(index, config):
    index.trouble = lambda path: "hang up"
    with pytest.raises(IndexDown, match="index is down or out of reach"):
        await prepare(config.model_copy(update={"index_patience": 0.5}), ["alpha"])


@pytest.mark.parametrize("status", [404, 401])
async def test_a_refusal_is_not_waited_for(index, config, status):
    index.trouble = lambda path: status
    with pytest.raises(InstallFailed, match="must be on the package index"):
        await prepare(config, ["alpah"])
    assert index.requests == ["/alpah/"]


@pytest.mark.parametrize(
    ("text", "normal"),
    [
        (" Scikit_Learn >= 1.4 ", "scikit-learn>=1.4"),
        ("uvicorn[Standard, a]", "uvicorn[a,standard]"),
        ("torch==2.1.0+cpu", "torch==2.1.0+cpu"),
        ("zope.interface", "zope-interface"),
    ],
)
def test_names_are_normalised(text, normal):
    assert check_dependency(text) == normal


@pytest.mark.parametrize(
    "text",
    [
        *["", "-e .", "--pre", "./a", "a @ file:///a", "git+ssh://a", "a.whl", "a.tar.gz[b]"],
        *["a; os_name=='posix'", "a\nb", "a===../b", "a b", "ａ", "a==1+b.zip"],
    ],
)
def test_anything_but_a_name_is_refused(text):
    with pytest.raises(ValueError, match="not a package name"):
        check_dependency(text)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from([*"aB1._-[], @/;*", "==", ">=", "1.0", ".zip"])).map("".join))
def test_what_is_accepted_is_stable_and_plain(text):
    try:
        normal = check_dependency(text)
    except ValueError:
        return
    assert check_dependency(normal) == normal
    assert normal[0].isalnum() and Requirement(normal).url is None
