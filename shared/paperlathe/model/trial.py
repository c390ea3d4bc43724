"""A few small calls of the kinds that a job makes, through the same client, to see what works."""

import asyncio
import random
import tempfile
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from paperlathe.errors import BadReply, BudgetSpent, ModelUnusable
from paperlathe.events import Submitted
from paperlathe.model.client import Model
from paperlathe.model.live import EndpointFailed
from paperlathe.model.profile import Profile, profile_of
from paperlathe.model.prompt import TEMPLATES, Part, Prompt
from paperlathe.model.tools import Tool
from paperlathe.request import JobOptions, JobRequest
from paperlathe.runtime.backends import open_backends
from paperlathe.runtime.job import Job, new_job_id
from paperlathe.settings import Settings

SECONDS_A_CHECK = 180.0
PATIENCE_SECONDS = 5.0
COLOURS = {"red": (255, 0, 0), "green": (0, 160, 0), "blue": (0, 0, 255), "yellow": (255, 255, 0)}
Mark = Literal["ok", "warn", "FAIL"]
Verdict = tuple[Mark, str]


@dataclass(frozen=True)
class Finding:
    check: str
    mark: Mark
    """`warn` is for what a job can run without, and `FAIL` for what would stop it."""
    detail: str


class _Locker(BaseModel):
    locker: int


class _Product(BaseModel):
    product_of_both: int = Field(description="The two numbers multiplied.")


async def try_model(settings: Settings, name: str) -> AsyncIterator[Finding]:
    """The calls are logged in a temporary folder, so they leave no job behind."""
    with tempfile.TemporaryDirectory(prefix="paperlathe-doctor-") as home:
        changes: dict[str, object] = {
            "home": Path(home),
            "nats_url": None,
            "mcp_servers": {},
            "model_patience": min(settings.model_patience, PATIENCE_SECONDS),
        }
        async with open_backends(settings.model_copy(update=changes)) as backends:
            job = backends.job(new_job_id())
            request = JobRequest(kind="paper", options=JobOptions(model=name))
            await job.publish(Submitted(owner="local", request=request))
            trial = _Trial(job, name, Model(job, "doctor", "0" * 64))
            for check in (trial.stream, trial.tools, trial.images, trial.schema, trial.budget):
                try:
                    async with asyncio.timeout(SECONDS_A_CHECK):
                        mark, detail = await check()
                except (ModelUnusable, BudgetSpent, BadReply, TimeoutError) as error:
                    is_lack = isinstance(error, BadReply) and check != trial.stream
                    mark, detail = "warn" if is_lack else "FAIL", _explained(error, name)
                yield Finding(check.__name__, mark, detail)
                if mark == "FAIL":
                    return


def _explained(error: Exception, name: str) -> str:
    match error:
        case EndpointFailed():
            return error.advice
        case BudgetSpent():
            return f"The budget allows too few calls to {name}. Raise `max_cost` or `max_calls`."
        case TimeoutError():
            return (
                f"{name} gave no answer in {SECONDS_A_CHECK:g} s. It may be rate-limited, or "
                "still loading. Check the server or your plan, and try again."
            )
    return str(error)


def _prompt(check: str, *images: bytes) -> Prompt:
    return Prompt("Answer briefly.", [Part(TEMPLATES.render("trial", check=check), images)])


def _two_colours(left: str, right: str) -> bytes:
    import pymupdf

    row = bytes(COLOURS[left]) * 64 + bytes(COLOURS[right]) * 64
    return bytes(pymupdf.Pixmap(pymupdf.csRGB, 128, 64, row * 64, False).tobytes("png"))


@dataclass
class _Trial:
    job: Job
    name: str
    model: Model

    async def _profile(self) -> Profile:
        return await profile_of(self.job.settings, self.name)

    async def stream(self) -> Verdict:
        await self.model.ask("coder", "stream", _prompt("stream"), str)
        limits = (await self._profile()).limits
        if limits.is_held_by_plan:
            return "warn", (
                f"{self.name} answers, but your plan allows {limits.tokens_a_minute:,} tokens a "
                "minute, so long prompts will be cut or refused. A higher plan lifts the limit."
            )
        return "ok", f"{self.name} answers, and a prompt may have {limits.window:,} tokens"

    async def tools(self) -> Verdict:
        code = str(random.randrange(100_000, 1_000_000))

        async def look_up(arguments: _Locker) -> str:
            return code

        tool = Tool("locker_code", "Gives the code of a locker.", _Locker, look_up)
        answer = await self.model.converse("coder", "tools", _prompt("tools"), [tool], 2).reply()
        as_text = "tools" in (await self._profile()).lacking
        if code not in answer.replace(",", ""):
            remedy = "Try another model." if as_text else "Try `text_tools = true`."
            return (
                "warn",
                f"The model used no tool, so it will repair code less well. {remedy}",
            )
        if as_text and not self.job.settings.text_tools:
            return "warn", "The model has no tool calling. Tools described in the prompt work."
        return "ok", "a tool was called, and its result was used"

    async def images(self) -> Verdict:
        left, right = random.sample(list(COLOURS), 2)
        loss = "so it will read equations from the extracted text alone"
        if "images" not in (await self._profile()).lacking:
            prompt = _prompt("images", _two_colours(left, right))
            answer = (await self.model.ask("coder", "images", prompt, str)).lower()
            if sorted(filter(answer.count, COLOURS), key=answer.index) == [left, right]:
                return "ok", "a picture was read"
        if "images" in (await self._profile()).lacking:
            return "warn", f"The model takes no images, {loss}."
        return "warn", f"The model took a picture but did not describe it rightly, {loss}."

    async def schema(self) -> Verdict:
        try:
            await self.model.ask_json("coder", "schema", _prompt("schema"), _Product, tries=2)
        except BadReply:
            return "warn", (
                "The model did not answer in the JSON format that it was given, so planning is "
                "likely to fail. Try another model."
            )
        profile = await self._profile()
        if "schema" in profile.lacking and profile.schema_form != "prompt":
            return "warn", (
                "The endpoint refuses or ignores `response_format`, but a schema in the prompt "
                'works. Set `schema_form = "prompt"` in `model_options` to save a call.'
            )
        return "ok", "a reply followed a JSON schema"

    async def budget(self) -> Verdict:
        settings, profile = self.job.settings, await self._profile()
        cost = (await self.job.state()).usage.cost
        calls_only = f"only the budget of {settings.max_calls:,} calls limits a job"
        if cost is None and profile.is_hosted:
            return "warn", (
                f"The price is unknown, so no dollar budget can hold, and {calls_only}. "
                "Give the price or the base model in `model_options`."
            )
        if cost is None:
            return "ok", f"the model is self-hosted and has no price, so {calls_only}"
        holds = "holds"
        if profile.price(1, 1) is None:
            holds = "holds by the provider's reported costs, give or take the calls in flight"
        return "ok", f"the budget of {settings.max_cost:g} USD {holds}; this cost {cost:.4f} USD"
