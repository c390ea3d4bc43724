"""Installs dependencies into cached environments. No package's code runs on the way.

A folder is named for its pins and appears by one rename. A symlink named for the requirements
leads to it. Its Python would run the packages' .pth files, so only a sandbox may start it.
"""

import asyncio
import hashlib
import importlib.metadata
import importlib.util
import os
import re
import shutil
import sys
import sysconfig
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

from filelock import AsyncFileLock
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from paperlathe.errors import PaperlatheError
from paperlathe.runtime.scratch import scratch_folder
from paperlathe.sandbox.backend import interpreter
from paperlathe.sandbox.dependencies import check_dependency
from paperlathe.sandbox.environment_cache import KEY_CHARS, PINS, prune, use
from paperlathe.sandbox.environment_cache import Environment as Environment
from paperlathe.settings import Settings

_PIP = Path(__file__).with_name("guarded_pip.py")
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 10.0
_OWN_TOOLS = ("pytest", "flit-core")
_SITE = f"lib/python{sysconfig.get_python_version()}{'t' * ('t' in sys.abiflags)}/site-packages"


class InstallFailed(PaperlatheError):
    """The requirements cannot be installed. The message gives pip's reason."""


class IndexDown(InstallFailed):
    """The package index did not answer, or answered that it is in trouble. This may pass."""


async def prepare(
    settings: Settings, requirements: Sequence[str], *, wait: bool = True
) -> Environment:
    """An environment with the requirements and pytest.

    With `wait`, an outage of the index is waited out for up to `index_patience` seconds.
    """
    deadline, pause = None, _FIRST_PAUSE
    while True:
        try:
            return await _prepare(settings, requirements)
        except IndexDown:
            deadline = deadline or time.monotonic() + settings.index_patience
            if not wait or time.monotonic() + pause > deadline:
                raise
        await asyncio.sleep(pause)
        pause = min(2 * pause, _LONGEST_PAUSE)


async def _prepare(settings: Settings, requirements: Sequence[str]) -> Environment:
    try:
        wanted = {check_dependency(text) for text in requirements}
    except ValueError as error:
        raise InstallFailed(str(error)) from None
    if "pytest" not in {Requirement(text).name for text in wanted}:
        wanted.add("pytest")
    cache = (settings.environments or settings.home / "environments").expanduser().resolve()
    entry = cache / _key(sorted(wanted))
    # Another process may remove a new environment before this one holds it.
    while not (environment := use(entry)):
        cache.mkdir(parents=True, exist_ok=True)
        async with AsyncFileLock(f"{entry}.lock", run_in_executor=False):
            if environment := use(entry) or await _build(settings, sorted(wanted), entry):
                await asyncio.to_thread(prune, cache, settings.environments_mb << 20)
                break
    return environment


def _key(requirements: list[str]) -> str:
    facts = [sys.version, sysconfig.get_platform(), str(interpreter()), *requirements]
    return hashlib.sha256("\n".join(facts).encode()).hexdigest()[:KEY_CHARS]


async def _build(settings: Settings, wanted: list[str], entry: Path) -> Environment | None:
    cleanup = ExitStack()
    try:
        scratch = await asyncio.to_thread(cleanup.enter_context, scratch_folder(entry.parent))
        built = scratch / "environment"
        site = built / _SITE
        site.mkdir(parents=True)
        (built / "bin").mkdir()
        for name in ("python", "python3"):
            (built / "bin" / name).symlink_to(interpreter())
        (built / "pyvenv.cfg").write_text(
            f"home = {interpreter().parent}\ninclude-system-site-packages = false\n"
        )
        if own := _own_tools(wanted):
            await asyncio.to_thread(_copy, own, site)
            await _python(settings, ["-m", "compileall", "-qq", str(site)], scratch, {})
        else:
            await _install(settings, wanted, site, scratch)
        _publish(built, entry)
        return use(entry)
    finally:
        await asyncio.to_thread(cleanup.close)


def _publish(built: Path, entry: Path) -> None:
    installed = importlib.metadata.distributions(path=[str(built / _SITE)])
    try:
        pins = sorted({check_dependency(f"{each.name}=={each.version}") for each in installed})
    except ValueError as error:
        raise InstallFailed(f"A package has a bad name or version: {error}") from None
    (built / PINS).write_text("\n".join(pins) + "\n")
    folder = entry.with_name(_key(pins))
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


def _find_pip() -> Path:
    """What to put on sys.path: an installed pip, or else the wheel that Python ships."""
    if (spec := importlib.util.find_spec("pip")) and spec.origin:
        return Path(spec.origin).parent.parent
    bundled = Path(sysconfig.get_path("stdlib"), "ensurepip", "_bundled")
    for folder in (sysconfig.get_config_var("WHEEL_PKG_DIR"), bundled):
        if folder and (wheels := sorted(Path(folder).glob("pip-*.whl"))):
            return wheels[-1]
    raise InstallFailed("This Python has no pip. Install pip beside Paperlathe.")


async def _install(settings: Settings, wanted: list[str], site: Path, scratch: Path) -> None:
    env = dict(os.environ)
    if settings.package_index:
        for name in ("PIP_EXTRA_INDEX_URL", "PIP_FIND_LINKS", "PIP_NO_INDEX"):
            env.pop(name, None)
        # Not an argument, which any user could read in the process list.
        env["PIP_INDEX_URL"] = settings.package_index.get_secret_value()
        env["PIP_CONFIG_FILE"] = os.devnull
    env |= {"PIP_REQUIRE_VIRTUALENV": "0", "PIP_USER": "0", "TMPDIR": str(scratch)}
    argv = [str(_PIP), str(_find_pip()), "install", "--target", str(site), "--compile"]
    argv += ["--only-binary", ":all:", "--no-input", "--disable-pip-version-check", "--quiet"]
    argv += ["--no-color", "--no-warn-conflicts", "--", *wanted]
    code, output = await _python(settings, argv, scratch, env)
    if code == 0:
        return
    said = _without_credentials(settings, output, env.get("PIP_INDEX_URL", "")).strip()[-2000:]
    if code == os.EX_TEMPFAIL:
        raise IndexDown(
            f"Cannot install {', '.join(wanted)}: the package index is down or out of reach. "
            f"Check the network and package_index, then try again. pip said:\n{said}"
        )
    raise InstallFailed(
        f"Cannot install {', '.join(wanted)}. Each must be on the package index, as a wheel "
        f"for Python {sysconfig.get_python_version()}. pip said:\n{said}"
    )


def _without_credentials(settings: Settings, text: str, index: str) -> str:
    text = re.sub(r"(?<=://)[^/\s]*@", "", text)
    with suppress(ValueError):
        parts = urlsplit(index)
        for secret in filter(None, [parts.password or parts.username, parts.query]):
            text = text.replace(secret, "[secret]").replace(unquote(secret), "[secret]")
    return settings.redact(text)


async def _python(
    settings: Settings, argv: list[str], folder: Path, env: Mapping[str, str]
) -> tuple[int, str]:
    """Run this installation's own Python, which never imports from the new environment."""
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        *[sys.executable, "-I", *argv],
        cwd=folder,
        env=env or None,
        stdin=pipe,
        stdout=pipe,
        stderr=asyncio.subprocess.STDOUT,
    )
    assert process.stdin and process.stdout
    try:
        async with asyncio.timeout(settings.install_timeout):
            output = await process.stdout.read()
            return await process.wait(), output.decode(errors="replace")
    except TimeoutError:
        raise InstallFailed(
            f"Installing took over {settings.install_timeout:g} seconds. "
            "Check the package index, or raise install_timeout."
        ) from None
    finally:
        process.stdin.close()
        if process.returncode is None:
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()
