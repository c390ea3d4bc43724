"""CPU builds, the user's own environment, progress and pins, with small stand-ins for PyTorch."""

import random
import zipfile

import pytest

from paperlathe.errors import InputError
from paperlathe.request import JobOptions
from paperlathe.sandbox import choose_sandbox
from paperlathe.sandbox.distributions import SITE, portable_pins, without_build
from paperlathe.sandbox.environment import prepare
from paperlathe.sandbox.pip import for_job
from paperlathe.sandbox.resolution import Resolution, resolve
from paperlathe.settings import Settings
from tests.support.package_index import Index

CUDA = ["nvidia-cublas==1.0", "pytest==1.0", "sympy==1.0", "torch==2.16"]


@pytest.fixture
def index(tmp_path):
    with Index(tmp_path / "index") as index:
        index.wheel("torch", "2.16", ["sympy", "nvidia-cublas; platform_system != 'Plan9'"])
        index.wheel("nvidia_cublas", "1.0")
        index.wheel("sympy", "1.0")
        yield index


@pytest.fixture
def cpu_index(tmp_path):
    with Index(tmp_path / "cpu") as index:
        index.wheel("torch", "2.13+cpu", ["sympy"])
        index.wheel("sympy", "9.0")
        yield index


@pytest.fixture
def config(index, cpu_index, tmp_path):
    return Settings(
        environments=tmp_path / "environments",
        package_index=index.url,
        torch_cpu_index=cpu_index.url,
        cpu_builds=True,
    )


async def test_only_pytorch_comes_from_the_cpu_index(config, index, cpu_index):
    index.wheel("lightning", "1.0", ["torch"])
    environment = await prepare(config, ["lightning"])
    assert environment.pins == ["lightning==1.0", "pytest==1.0", "sympy==1.0", "torch==2.13+cpu"]
    assert all(path.startswith("/torch/") for path in cpu_index.requests)
    assert "torch==2.13" in portable_pins(["lightning"], environment.sites)


async def test_offline_a_cpu_build_on_the_usual_index_wins(config, index, cpu_index):
    index.wheel("torch", "2.12+cpu")
    environment = await prepare(for_job(config, JobOptions(offline=True)), ["torch"])
    assert "torch==2.12+cpu" in environment.pins and cpu_index.requests == []


async def test_with_the_cpu_index_down_the_usual_build_is_taken(config, cpu_index):
    cpu_index.trouble = lambda path: "hang up"
    environment = await prepare(config, ["torch"], wait=False)
    assert environment.pins == CUDA
    assert portable_pins(["torch"], environment.sites) == ["sympy==1.0", "torch==2.16"]


async def test_a_machine_with_a_gpu_takes_the_usual_build(config, cpu_index):
    assert (await prepare(config.model_copy(update={"cpu_builds": False}), ["torch"])).pins == CUDA
    assert cpu_index.requests == []


async def test_with_a_gpu_a_cpu_build_is_better_than_none(config, cpu_index):
    only_cpu = cpu_index.serving(config.model_copy(update={"cpu_builds": False}))
    assert "torch==2.13+cpu" in (await prepare(only_cpu, ["torch"])).pins


async def test_cpu_and_cuda_builds_are_never_mixed(config, index):
    index.wheel("torchvision", "0.30", ["torch"])
    assert (await prepare(config, ["torchvision"])).pins == [*CUDA, "torchvision==0.30"]


def test_an_empty_variable_turns_the_cpu_index_off(monkeypatch):
    monkeypatch.delenv("PAPERLATHE_TORCH_CPU_INDEX")
    assert Settings().torch_cpu_index
    monkeypatch.setenv("PAPERLATHE_TORCH_CPU_INDEX", "")
    assert not Settings().torch_cpu_index


async def test_a_base_environment_is_used_and_never_altered(config, index, tmp_path, folder):
    base = tmp_path / "base"
    with Index(tmp_path / "theirs") as theirs:
        theirs.wheel("torch", "2.5+cu121", ["sympy"], {"trap.pth": "import os; os.mkdir('ran')"})
        for name in ("sympy", "unrelated"):
            theirs.wheel(name, "0.5")
    for wheel in theirs.root.glob("[tsu]*/*.whl"):
        zipfile.ZipFile(wheel).extractall(base / SITE)
    before = {path: path.stat().st_mtime_ns for path in base.rglob("*")}
    config = config.model_copy(update={"base_environment": base})
    environment = await prepare(config, ["torch", "sympy>=1"])
    assert environment.pins == ["pytest==1.0", "sympy==1.0", "torch==2.5+cu121"]
    assert not any(path.startswith("/torch") for path in index.requests)
    assert await prepare(config, environment.pins) == environment

    source = "import torch, sympy; print(torch.version, sympy.version); open(torch.__file__, 'w')"
    sandbox = await choose_sandbox(config)
    argv = [environment.python, "-c", source]
    ran = await sandbox.run(argv, folder=folder, read=environment.read)
    assert "2.5+cu121 1.0\n" in ran.output and "[Errno" in ran.output
    assert {path: path.stat().st_mtime_ns for path in base.rglob("*")} == before


async def test_a_base_environment_of_another_python_is_refused(config, tmp_path):
    (tmp_path / "base/lib/python3.7/site-packages").mkdir(parents=True)
    with pytest.raises(InputError, match=r"is for python3\.7"):
        await prepare(config.model_copy(update={"base_environment": tmp_path / "base"}), [])


async def test_a_large_wheel_is_not_fetched_to_resolve_and_shows_progress(config, index):
    index.wheel("large", "1.0", files={"large.bin": random.randbytes(31_000_000)})
    assert await resolve(config, ["large"]) == Resolution()
    assert index.bytes_sent < 20_000_000
    said = []

    async def note(message):
        said.append(message)

    await prepare(config, ["large"], on_progress=note)
    assert said[-2:] == [
        "Downloading large 1.0: 100% of 31 MB",
        "Unpacking and compiling 2 packages",
    ]
    assert len(said) == len(set(said)) <= 12


async def test_resolving_names_what_is_missing_and_what_is_far_behind(config, index):
    index.wheel("hydra_core", "0.11.3")
    index.wheel("hydra_core", "1.3.2", ["antlr"])
    index.source("antlr", "")
    found = await resolve(config, ["Hydra_Core", "antlr", "pytorch", "torch"])
    assert [each.partition(" ")[0] for each in found.unavailable] == ["antlr", "pytorch"]
    assert "has no wheel" in found.unavailable[0] and "Use torch." in found.unavailable[1]
    [outdated] = found.outdated
    assert outdated.startswith("hydra-core would be installed as 0.11.3, and not as 1.3.2")


async def test_an_index_that_refuses_everything_blames_no_dependency(config, index):
    index.trouble = lambda path: 401
    assert await resolve(config, ["numpy"]) == Resolution()


@pytest.mark.parametrize(
    ("pin", "public"),
    [("a==2.13.0+cpu", "a==2.13.0"), ("a==2.5.0a0+git1", "a"), ("a==1.0", "a==1.0"), ("a", "a")],
)
def test_a_pin_loses_its_build(pin, public):
    assert without_build(pin) == public
