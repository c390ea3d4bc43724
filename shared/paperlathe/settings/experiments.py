from pydantic import Field

from paperlathe.settings.section import Section


class ExperimentSettings(Section):
    """Reproducing results"""

    compute: float = Field(600, ge=0)
    """Seconds of run time for a job's experiments, summed over runs, if it names no figure."""
    max_compute: float = Field(86_400, ge=0)
    """The most seconds of run time that a job may ask for."""
    max_attempts: int = Field(3, ge=1)
    """Attempts at a paper's results. Each after the first follows a diagnosis."""

    def compute_for(self, asked: float | None) -> float:
        """A job's compute budget, in seconds."""
        return min(self.compute if asked is None else asked, self.max_compute)
