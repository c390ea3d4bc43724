"""Checks that a back end answers and that a page works, on the sandbox's private loopback."""

import asyncio
import json
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from paperlathe.sandbox import CommandResult, Sandbox
from paperlathe.sandbox.environment import Environment, InstallFailed, prepare
from paperlathe.sandbox.files import read_output

_DRIVER = Path(__file__).resolve().with_name("web_driver.py")
_PLAYWRIGHT = "playwright>=1.49,<2"
_BROWSERS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
_LAUNCHER_FILES = (Path("/etc/chromium.d"), Path("/etc/chromium"))
_PNG = b"\x89PNG\r\n\x1a\n"


class Action(BaseModel):
    """One thing to do or expect on the page. Each waits for its element."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    do: Literal[
        "click",
        "fill",
        "select",
        "press",
        "expect_text",
        "expect_value",
        "expect_count",
        "expect_visible",
        "reload",
    ]
    selector: str | None = Field(
        default=None,
        description="A CSS selector; the first match is used. Optional for press and reload.",
    )
    value: str | None = Field(
        default=None,
        description="The text to fill, option to select, key to press (such as Enter), text "
        "that the element contains, value of the input, or number of matches.",
    )

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if not self.selector and self.do not in ("press", "reload"):
            raise ValueError(f"{self.do} needs a selector")
        if self.value is None and self.do not in ("click", "expect_visible", "reload"):
            raise ValueError(f"{self.do} needs a value")
        if self.do == "expect_count" and not (self.value or "").isdecimal():
            raise ValueError("expect_count needs a whole number as its value")
        if self.do == "expect_text" and not (self.value or "").strip():
            raise ValueError("expect_text needs some text, since every element contains none")
        return self


@dataclass(frozen=True)
class PageCheck:
    checked: bool
    reason: str = ""
    """Why the page was not checked."""
    passed: bool = False
    errors: list[str] = field(default_factory=list)
    screenshot: bytes | None = None


class _Result(BaseModel):
    unchecked: str = ""
    errors: list[str] = []


async def check_server(
    sandbox: Sandbox, environment: Environment, folder: Path, app: str
) -> CommandResult | None:
    """Start the ASGI `app` with the environment's uvicorn; `/` must answer below 500.

    None if the sandbox has no loopback.
    """
    if not sandbox.has_loopback:
        return None
    orders = json.dumps({"python": str(environment.python), "app": app})
    return await sandbox.run(
        [environment.python, "-I", _DRIVER, "server", orders],
        folder=folder,
        read=[*environment.read, _DRIVER],
    )


async def check_page(
    sandbox: Sandbox,
    environment: Environment,
    folder: Path,
    *,
    page: str | None = None,
    app: str | None = None,
    actions: Sequence[Action] = (),
    patience: float = 10,
) -> PageCheck:
    """Open `/` of `app`, or else the file `page`, and give each action `patience` seconds."""
    if not sandbox.has_loopback:
        return PageCheck(False, "A page can only be checked under bubblewrap, which is not in use.")
    names = [sandbox.settings.chromium] if sandbox.settings.chromium else list(_BROWSERS)
    found = next(filter(None, map(shutil.which, names)), None)
    if found is None:
        return PageCheck(False, f"Found no {names[0]}. Install Chromium, or set `chromium`.")
    if not app and not (page and read_output(folder, page) is not None):
        return PageCheck(True, errors=[f"The page {page} is not a file of the repository."])
    try:
        # Every later check of the page tries again, so each wait would add to the last.
        tools = await prepare(sandbox.settings, [_PLAYWRIGHT], wait=False)
    except InstallFailed as error:
        return PageCheck(False, str(error))
    browser = Path(found).resolve()
    # A browser outside the system folders keeps its resources beside it.
    bundle = browser.parent if (browser.parent / "resources.pak").exists() else browser
    results = Path(tempfile.mkdtemp(prefix=".page-check-", dir=folder))
    orders = {
        "python": str(environment.python),
        "app": app,
        "page": page,
        "browser": str(browser),
        "actions": [action.model_dump() for action in actions],
        "patience": patience,
    }
    try:
        (results / "orders.json").write_text(json.dumps(orders))
        ran = await sandbox.run(
            [tools.python, "-I", _DRIVER, "page", results.name],
            folder=folder,
            read=[*tools.read, *environment.read, _DRIVER, bundle, *_LAUNCHER_FILES],
        )
        return _judge(ran, folder, PurePosixPath(results.name))
    finally:
        await asyncio.to_thread(shutil.rmtree, results, ignore_errors=True)


def _judge(ran: CommandResult, folder: Path, results: PurePosixPath) -> PageCheck:
    try:
        result = _Result.model_validate_json(
            read_output(folder, str(results / "result.json")) or b""
        )
    except ValidationError:
        return PageCheck(True, errors=[f"The check did not finish:\n{ran.output[-3000:]}"])
    if result.unchecked:
        return PageCheck(False, result.unchecked)
    errors = result.errors
    if errors and ran.output.strip():
        errors.append(f"The server printed:\n{ran.output[-3000:]}")
    picture = read_output(folder, str(results / "screenshot.png")) or b""
    return PageCheck(True, "", not errors, errors, picture if picture.startswith(_PNG) else None)
