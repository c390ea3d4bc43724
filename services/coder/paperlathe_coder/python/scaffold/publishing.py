"""What a repository says of itself: its paper, licence and pins, and what its commands need."""

import sysconfig
from dataclasses import dataclass, field

from paperlathe.request import License
from paperlathe_coder.python.scaffold.citation import Paper


@dataclass(frozen=True)
class TriedCommands:
    """What came of starting the README's commands. By default, nothing speaks against them."""

    options: str = ""
    """What `./reproduce.sh --help` printed."""
    full_run_stops: str = ""
    """What a plain `./reproduce.sh` said, if it did not start."""
    example_stops: str = ""
    """What the plan's example of use said, if it failed."""


@dataclass(frozen=True)
class Publication:
    year: int
    paper: Paper | None = None
    license: License | None = None
    pins: list[str] = field(default_factory=list)
    python: str = sysconfig.get_python_version()
    """The version that the pins were installed on."""
    tried: TriedCommands = TriedCommands()


def license_text(license: License, package: str, year: int) -> bytes:
    # Slow to import, and most jobs name no licence.
    from pyscaffold import templates

    holder = f"the {package} contributors"
    text: str = templates.license(
        {"license": license, "year": year, "author": holder, "name": package}
    )
    return text.encode()
