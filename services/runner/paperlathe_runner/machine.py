"""How this machine's cores and GPUs are shared among runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from paperlathe.events import Fact, GpuRunReady
from paperlathe.sandbox.backend import Gpu
from paperlathe.sandbox.cores import usable_cores
from paperlathe.sandbox.gpu import find_gpus
from paperlathe.settings import Settings

MOST_CORES_BY_DEFAULT = 4
_in_use: list[Gpu] = []


@dataclass(frozen=True)
class Share:
    """What one step may use."""

    cores: int
    gpu: Gpu | None = None


def slots(settings: Settings, kind: type[Fact]) -> int:
    """As many as can run at once, so that a run that must wait stays on the queue for others."""
    if kind is GpuRunReady:
        # With no GPU, one slot serves to say so.
        return 0 if settings.runner_queue == "cpu" else max(1, len(find_gpus()))
    return 0 if settings.runner_queue == "gpu" else _cores(settings) // _cores_of_a_run(settings)


@contextmanager
def share(settings: Settings, wants_gpu: bool) -> Iterator[Share]:
    gpus = find_gpus() if wants_gpu else []
    if not gpus:
        yield Share(_cores_of_a_run(settings))
        return
    gpu = min(gpus, key=_in_use.count)
    cores = _cores_of_a_run(settings)
    if settings.runner_queue == "gpu" and not settings.run_cores:
        cores = max(1, _cores(settings) // len(gpus))
    _in_use.append(gpu)
    try:
        yield Share(cores, gpu)
    finally:
        _in_use.remove(gpu)


def _cores(settings: Settings) -> int:
    return settings.runner_cores or usable_cores()


def _cores_of_a_run(settings: Settings) -> int:
    cores = _cores(settings)
    return min(cores, settings.run_cores or max(1, min(cores // 2, MOST_CORES_BY_DEFAULT)))
