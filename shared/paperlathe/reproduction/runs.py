"""What the steps that fetch resources and run experiments start from and hand on."""

from collections.abc import Mapping
from typing import Literal

from paperlathe.formats import Digest, Stored, Value, digest_of, identity_of
from paperlathe.plan import Experiment, Project, Resource
from paperlathe.report import Control, FetchedResource, RunRecord, Scale
from paperlathe.request import SuppliedData

Readings = dict[str, str]
"""By the name of something that the paper leaves open, the option that is taken."""
Cause = Literal[
    "budget", "cancelled", "time", "setup", "memory", "disk", "processes", "hang", "nan", "crash"
]
"""Why a run gave no numbers.

`time`: the caller's own limit. `setup`: this runner lacks a GPU, a sandbox, a package or a
resource. Only `hang`, `nan` and `crash`, and perhaps `memory`, are faults of the code.
"""


class Installed(Stored):
    """The result of the `install` step."""

    pins: list[str] = []
    left_out: dict[str, str] = {}
    """Why each dependency that is not among the pins could not be installed."""


class FetchInputs(Stored):
    resource: Resource
    supplied: list[SuppliedData] = []
    """The user's files under this resource's name. They take the place of its source."""
    offline: bool = False


class Fetched(Stored):
    """The result of a `fetch` step, from which any runner can get the very same files."""

    resource: FetchedResource
    inputs: FetchInputs


class BrokenMethod(Value):
    """The code with one requirement's statement changed on purpose."""

    requirement: str
    files: dict[str, Digest]
    """Only those that differ."""


class Controls(Stored):
    """The result of a `controls` step."""

    broken_methods: dict[str, list[BrokenMethod]] = {}
    """By experiment, in the order in which a pilot should try them."""
    numbers_in_code: dict[str, dict[str, float]] = {}
    """By claim and then by place, the numbers in the sources that are near the paper's."""
    scaffold: dict[str, Digest] = {}
    """The files under `src/` that no model wrote, and that a run needs."""


class RunInputs(Stored):
    """All that decides a run's numbers. Its time limit does not, so a fork keeps the run."""

    project: Project
    experiment: Experiment
    files: dict[str, Digest]
    """The repository's sources, without its tests."""
    installed: Digest
    resources: dict[str, Digest] = {}
    """By name, the result of its `fetch` step."""
    readings: Readings = {}
    gpu: bool = False
    seed: int = 0
    scale: Scale = "full"
    controls: Digest | None = None
    """For a pilot, the result of the `controls` step."""


class Piloted(Stored):
    """The result of a `pilot` step."""

    seconds: float = 0.0
    """The compute that the pilot itself took."""
    estimates: dict[Scale, float] = {}
    """Seconds for one run at each scale. A scale that could not be timed is left out."""
    controls: dict[str, Control] = {}
    """By claim."""
    numbers_in_code: dict[str, dict[str, float]] = {}
    """As in `Controls`. A result that equals one of them was typed and not computed."""
    cause: Cause | None = None
    error: str | None = None
    """Why the experiment does not run, with the remedy."""
    log: str = ""
    resources: dict[str, str] = {}
    """After a crash, what the folder of each holds."""


class RunResult(Stored):
    """The result of a `run` step, also of one that crashed or met the budget."""

    record: RunRecord
    log: str = ""
    """The head and the tail of its output."""
    files: dict[str, Digest] = {}
    """Its plots, by file name."""
    cause: Cause | None = None


class GivenRepository(Stored):
    """A generated repository as the user hands it back."""

    files: dict[str, Digest]


class Imported(Stored):
    """The result of the `import` step. The repository's code and tests are the step's files."""

    runs: list[RunResult] = []
    """Those that the user made elsewhere with this very code, and with no stand-in."""
    warnings: list[str] = []


class Diagnosed(Stored):
    """The result of a `diagnose` step. Code that it mended is among the step's files."""

    note: str
    """What was found, and what the next attempt does about it."""
    readings: dict[str, Readings] = {}
    """By experiment, the readings that the next attempt changes."""
    checked: Digest | None = None
    """The coder's own record of how it verified the mended code again."""


def checkpoint_slots(inputs: RunInputs) -> tuple[str, str]:
    """Where the store keeps a run's checkpoint, and the progress that led to it.

    They are named for what its inputs say, so only the very same run resumes, in any fork.
    """
    identity = identity_of(inputs)
    return f"checkpoint-{identity}", f"progress-{identity}"


def sources_digest(sources: Mapping[str, str]) -> str:
    """What a repository's `runkit.code_digest` gives, from digests by path in the package."""
    return digest_of("".join(f"{path} {sources[path]}\n" for path in sorted(sources)).encode())
