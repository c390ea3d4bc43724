"""What is installed in a folder, read from its metadata. None of its code runs."""

import re
import sys
import sysconfig
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import Distribution, distributions
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from paperlathe.errors import InputError
from paperlathe.settings import Settings

SITE = f"lib/python{sysconfig.get_python_version()}{'t' * ('t' in sys.abiflags)}/site-packages"
_PLATFORM_MARKER = re.compile(r"\b(sys_platform|os_name|platform_\w+|implementation_name)\b")


def base_site(settings: Settings) -> Path | None:
    """The packages of the user's own environment, if the settings name one."""
    if settings.base_environment is None:
        return None
    root = settings.base_environment.expanduser().resolve()
    if (root / SITE).is_dir():
        return root / SITE
    if others := sorted(root.glob("lib/python3*/site-packages")):
        raise InputError(
            f"base_environment {root} is for {others[-1].parent.name}, and Paperlathe runs on "
            f"Python {sysconfig.get_python_version()}. Use the same version for both."
        )
    raise InputError(
        f"base_environment {root} has no {SITE}. Name the top folder of a virtual or conda "
        "environment, as `python -c 'import sys; print(sys.prefix)'` prints it."
    )


def needed_by(
    requirements: Sequence[str], sites: Sequence[Path], *, on_every_platform: bool = False
) -> list[Distribution]:
    """The installed distributions that these requirements lead to."""
    installed: dict[str, Distribution] = {}
    for each in distributions(path=list(map(str, sites))):
        # An interrupted install leaves a folder with no metadata.
        with suppress(KeyError, TypeError, AttributeError, FileNotFoundError):
            installed.setdefault(canonicalize_name(each.name), each)
    reached: set[tuple[str, str]] = set()
    queue = list(map(Requirement, requirements))
    while queue:
        need = queue.pop()
        name = canonicalize_name(need.name)
        for extra in ("", *need.extras):
            if name in installed and (name, extra) not in reached:
                reached.add((name, extra))
                queue += _requirements_of(installed[name], extra, on_every_platform)
    return [installed[name] for name in sorted({name for name, _ in reached})]


def _requirements_of(found: Distribution, extra: str, on_every_platform: bool) -> list[Requirement]:
    needs = []
    for text in found.requires or []:
        with suppress(InvalidRequirement):
            need = Requirement(text)
            if on_every_platform and _PLATFORM_MARKER.search(str(need.marker)):
                continue
            if need.marker is None or need.marker.evaluate({"extra": extra}):
                needs.append(need)
    return needs


def portable_pins(requirements: Sequence[str], sites: Sequence[Path]) -> list[str]:
    """Pins that install on another machine. pip adds what only that machine's platform needs."""
    return sorted(
        without_build(f"{canonicalize_name(each.name)}=={each.version}")
        for each in needed_by(requirements, sites, on_every_platform=True)
    )


def without_build(requirement: str) -> str:
    """`torch==2.1.0+cpu` as the public index knows it. A nightly build has no version there."""
    name, _, version = requirement.partition("==")
    with suppress(ValueError):
        if (parsed := Version(version)).local:
            return name if parsed.is_prerelease else f"{name}=={parsed.public}"
    return requirement
