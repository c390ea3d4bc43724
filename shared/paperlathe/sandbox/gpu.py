"""Finds this machine's NVIDIA GPUs, and the little that a sandbox must show for each."""

from pathlib import Path

from paperlathe.sandbox.backend import Gpu

_SHARED_DEVICES = ("dev/nvidiactl", "dev/nvidia-uvm", "dev/nvidia-uvm-tools")
_DRIVER_FACTS = (
    "proc/driver/nvidia",
    "proc/driver/nvidia-uvm",
    "sys/module/nvidia",
    "sys/module/nvidia_uvm",
)
_MEMORY_FACTS = (
    "proc/devices",
    "proc/sys/vm/mmap_min_addr",
    "sys/devices/system/memory/block_size_bytes",
    "sys/devices/system/node",
)
_LIBRARIES = ("usr/local/nvidia/lib64", "run/opengl-driver/lib")
"""Where GKE and NixOS keep the driver. Elsewhere it is among the system's libraries."""


def find_gpus(root: Path = Path("/")) -> list[Gpu]:
    """Those whose device files are here. A container has only the ones that it was given."""

    def present(*paths: str) -> tuple[Path, ...]:
        return tuple(root / path for path in paths if (root / path).exists())

    if not present("dev/nvidiactl"):
        return []
    libraries = present(*_LIBRARIES)
    env = {"LD_LIBRARY_PATH": ":".join(map(str, libraries))} if libraries else {}
    read = (*libraries, *present(*_DRIVER_FACTS, *_MEMORY_FACTS))
    cards = sorted((root / "dev").glob("nvidia[0-9]*"))
    return [Gpu((card, *present(*_SHARED_DEVICES)), read, env) for card in cards]
