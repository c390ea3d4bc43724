"""Installs dependencies into cached environments. No package's code runs on the way.

A folder is named for its pins and appears by one rename. A symlink named for the requirements
leads to it. Its Python would run the packages' .pth files, so only a sandbox may start it.
"""

import asyncio
import hashlib
import importlib.metadata
import shutil
import sys
import sysconfig
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from filelock import AsyncFileLock
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from paperlathe.runtime.scratch import scratch_folder
from paperlathe.sandbox.backend import interpreter
from paperlathe.sandbox.dependencies import check_dependency
from paperlathe.sandbox.distributions import SITE, base_site, needed_by
from paperlathe.sandbox.environment_cache import KEY_CHARS, PINS, prune, use
from paperlathe.sandbox.environment_cache import Environment as Environment
from paperlathe.sandbox.pip import IndexDown as IndexDown
from paperlathe.sandbox.pip import InstallFailed as InstallFailed
from paperlathe.sandbox.pip import OnProgress, Pip, run_python
from paperlathe.settings import Settings

_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 10.0
_OWN_TOOLS = ("pytest", "flit-core")


async def prepare(
    settings: Settings,
    requirements: Sequence[str],
    *,
    wait: bool = True,
    on_progress: OnProgress | None = None,
) -> Environment:
    """An environment with the requirements and pytest.

    With `wait`, an outage of the index is waited out for up to `index_patience` seconds.
    """
    deadline, pause = None, _FIRST_PAUSE
    while True:
        try:
            return await _prepare(settings, requirements, on_progress)
        except IndexDown:
            deadline = deadline or time.monotonic() + settings.index_patience
            if not wait or time.monotonic() + pause > deadline:
                raise
        await asyncio.sleep(pause)
        pause = min(2 * pause, _LONGEST_PAUSE)


async def _prepare(
    settings: Settings, requirements: Sequence[str], on_progress: OnProgress | None
) -> Environment:
    try:
        wanted = {check_dependency(text) for text in requirements}
    except ValueError as error:
        raise InstallFailed(str(error)) from None
    if "pytest" not in {Requirement(text).name for text in wanted}:
        wanted.add("pytest")
    cache = (settings.environments or settings.home / "environments").expanduser().resolve()
    base = base_site(settings)
    entry = cache / _key(sorted(wanted), base)
    # Another process may remove a new environment before this one holds it.
    while not (environment := use(entry)):
        cache.mkdir(parents=True, exist_ok=True)
        async with AsyncFileLock(f"{entry}.lock", run_in_executor=False):
            environment = use(entry) or await _build(settings, sorted(wanted), entry, on_progress)
            if environment:
                await asyncio.to_thread(prune, cache, settings.environments_mb << 20)
                break
    if base:
        # Not only site-packages: conda keeps the libraries that they link to two folders up.
        environment.read.append(base.parents[1])
        environment.sites.append(base)
    return environment


def _key(requirements: list[str], base: Path | None) -> str:
    facts = [sys.version, sysconfig.get_platform(), str(interpreter()), *requirements]
    if base:
        facts += [str(base), *sorted(each.name for each in base.glob("*-info"))]
    return hashlib.sha256("\n".join(facts).encode()).hexdigest()[:KEY_CHARS]


async def _build(
    settings: Settings, wanted: list[str], entry: Path, on_progress: OnProgress | None
) -> Environment | None:
    cleanup, base = ExitStack(), base_site(settings)
    try:
        scratch = await asyncio.to_thread(cleanup.enter_context, scratch_folder(entry.parent))
        built = scratch / "environment"
        site = built / SITE
        site.mkdir(parents=True)
        (built / "bin").mkdir()
        for name in ("python", "python3"):
            (built / "bin" / name).symlink_to(interpreter())
        (built / "pyvenv.cfg").write_text(
            f"home = {interpreter().parent}\ninclude-system-site-packages = false\n"
        )
        if own := _own_tools(wanted):
            await asyncio.to_thread(_copy, own, site)
            await run_python(["-m", "compileall", "-qq", str(site)], scratch)
        else:
            await Pip(settings, scratch, on_progress).install(wanted, site, base)
        if base:
            (site / "base-environment.pth").write_text(
                f"import site; site.addsitedir({str(base)!a})\n"
            )
        installed = (
            needed_by(wanted, [site, base])
            if base
            else list(importlib.metadata.distributions(path=[str(site)]))
        )
        _publish(built, entry, installed, base)
        return use(entry)
    finally:
        await asyncio.to_thread(cleanup.close)


def _publish(
    built: Path, entry: Path, installed: list[importlib.metadata.Distribution], base: Path | None
) -> None:
    try:
        pins = sorted({check_dependency(f"{each.name}=={each.version}") for each in installed})
    except ValueError as error:
        raise InstallFailed(f"A package has a bad name or version: {error}") from None
    (built / PINS).write_text("\n".join(pins) + "\n")
    folder = entry.with_name(_key(pins, base))
    if folder.is_symlink():
        folder.unlink(missing_ok=True)
    try:
        built.rename(folder)
    except OSError:
        # Other requirements may have led to the same pins.
        if not (folder / PINS).exists():
            raise
    if folder != entry:
        entry.unlink(missing_ok=True)
        entry.symlink_to(folder.name)


def _own_tools(wanted: list[str]) -> list[importlib.metadata.Distribution]:
    """This installation's test and build tools, if they meet every requirement.

    A job on the standard library then needs no network.
    """
    found: dict[str, importlib.metadata.Distribution] = {}
    names = [need.name for need in map(Requirement, wanted) if need.name in _OWN_TOOLS]
    while names:
        name = canonicalize_name(names.pop())
        try:
            found[name] = importlib.metadata.distribution(name)
        except importlib.metadata.PackageNotFoundError:
            return []
        # A system package lists no files, and an editable one not its own.
        if not found[name].read_text("RECORD") or found[name].read_text("direct_url.json"):
            return []
        for need in map(Requirement, found[name].requires or []):
            applies = need.marker is None or need.marker.evaluate({"extra": ""})
            if applies and canonicalize_name(need.name) not in found:
                names.append(need.name)
    met = all(
        need.name in found and not need.extras and found[need.name].version in need.specifier
        for need in map(Requirement, wanted)
    )
    return list(found.values()) if met else []


def _copy(distributions: list[importlib.metadata.Distribution], site: Path) -> None:
    for distribution in distributions:
        for file in distribution.files or []:
            source = Path(file.locate())
            if ".." in file.parts or file.suffix == ".pyc" or not source.is_file():
                continue
            (site / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(source, site / file)
            if file.suffix == ".py":
                bytecode = Path("__pycache__", f"{file.stem}.{sys.implementation.cache_tag}.pyc")
                (site / file.parent / bytecode.parent).mkdir(exist_ok=True)
                with suppress(FileNotFoundError):
                    shutil.copy2(source.parent / bytecode, site / file.parent / bytecode)
