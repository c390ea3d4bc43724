from typing import Literal

from pydantic import Field

from paperlathe.settings.section import Section


class ExperimentSettings(Section):
    """Reproducing results"""

    compute: float = Field(600, ge=0)
    """Seconds of run time for a job's experiments, summed over runs, if it names no figure."""
    max_compute: float = Field(86_400, ge=0)
    """The most seconds of run time that a job may ask for."""
    pilot_seconds: float = Field(10, gt=0)
    """Seconds for which a pilot watches a run, once it has started, to estimate its length."""
    max_attempts: int = Field(3, ge=1)
    """Attempts at a paper's results. Each after the first follows a diagnosis."""
    runner_queue: Literal["both", "cpu", "gpu"] = "both"
    """The runs that this runner takes. With `both` and no GPU it refuses those that ask for one,
    so a cluster that has GPU runners sets `cpu` on the others."""
    runner_cores: int | None = Field(None, ge=1)
    """The cores that this runner gives to runs. By default all; under `serve`, all but one."""
    run_cores: int | None = Field(None, ge=1)
    """Cores for one run. By default half of the runner's, and at most 4."""
    run_memory_mb: int = Field(8192, ge=1)
    """Resident memory of one run, with all its processes."""
    run_disk_mb: int = Field(10_240, ge=1)
    """Size of one run's checkpoints, results and temporary files."""
    run_silence: float = Field(1800, gt=0)
    """Seconds without progress or a checkpoint after which a run counts as hung."""
    run_idle: float = Field(120, gt=0)
    """The same for a run that does not use the processor either, as in a deadlock."""
    checkpoint_seconds: float = Field(30, ge=0)
    """The least time between two checkpoints of a run."""

    def compute_for(self, asked: float | None) -> float:
        """A job's compute budget, in seconds."""
        return min(self.compute if asked is None else asked, self.max_compute)
