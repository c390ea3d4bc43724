"""What the places that resources are downloaded from have in common."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path

from paperlathe.errors import LimitExceeded
from paperlathe.resources.cache import GB


@dataclass(frozen=True)
class Download:
    revision: str | None
    save: Callable[[Path, int], Awaitable[None]]
    """Writes the files into an empty folder, and downloads at most so many bytes."""


def over_the_allowance(allowed: int, size: int | None = None) -> LimitExceeded:
    takes = f"It takes {size / GB:.3g} GB, which" if size else "It"
    return LimitExceeded(
        f"{takes} is more than the {allowed / GB:.3g} GB that this job may still download "
        "(PAPERLATHE_MAX_FETCH_GB)."
    )
