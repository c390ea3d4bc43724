import os
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, SecretStr, model_validator

from paperlathe.settings.section import Section

TORCH_CPU_INDEX = "https://download.pytorch.org/whl/cpu"


class SandboxSettings(Section):
    """Sandbox"""

    sandbox: Literal["auto", "bubblewrap", "landlock", "sandbox-exec", "none"] = "auto"
    """What confines generated code. `auto` takes the first that passes its self-test."""
    unsafe_no_sandbox: bool = False
    """With no usable sandbox, run generated code anyway, with your files and network in reach."""
    allow_unchecked: bool = False
    """With no usable sandbox, pay for code that is never run, instead of stopping the job."""
    sandbox_timeout: float = Field(600, gt=0)
    """Seconds that one sandboxed command may take."""
    sandbox_memory_mb: int = Field(8192, ge=1)
    """Resident memory of one sandboxed command, with all its processes."""
    sandbox_output_bytes: int = Field(1_000_000, ge=2)
    """Output kept of one sandboxed command: half from the start, half from the end."""
    sandbox_disk_mb: int = Field(2048, ge=1)
    """Size of a sandboxed command's folder and temporary files."""
    sandbox_processes: int = Field(128, ge=8)
    """Processes that one sandboxed command may have at once; it may have 16 times the threads."""
    environments: Path | None = None
    """Where installed dependencies are cached. The default is `environments` in the home."""
    environments_mb: int = Field(8192, ge=1)
    """Size of that cache. After an install, the least recently used idle environments go."""
    package_index: SecretStr | None = None
    """URL of the only index that dependencies come from. The default is pip's configuration."""
    cpu_builds: bool | None = None
    """Prefer PyTorch's CPU builds. The default is to do so on a machine with no NVIDIA GPU."""
    torch_cpu_index: str = TORCH_CPU_INDEX
    """Where else those builds come from; empty for nowhere. An offline job does not ask it."""
    base_environment: Path | None = None
    """A virtual or conda environment whose packages are used, read-only, instead of installed."""
    index_patience: float = Field(60, ge=0)
    """Seconds for which a first install waits out an outage of the package index."""
    install_timeout: float = Field(1800, gt=0)
    """Seconds that installing one set of dependencies may take."""
    chromium: str | None = None
    """The browser that checks front ends. The default is Chromium or Chrome on the PATH."""

    @model_validator(mode="before")
    @classmethod
    def _empty_index_is_off(cls, given: dict[str, Any]) -> dict[str, Any]:
        """Any other empty variable counts as unset, which here would turn the index on."""
        if os.environ.get("PAPERLATHE_TORCH_CPU_INDEX") == "":
            return {"torch_cpu_index": ""} | given
        return given
