"""One call to a real model. Every retry and fall-back is decided here."""

import asyncio
import random
import time
from dataclasses import dataclass, field
from typing import Any

from paperlathe.errors import BadReply, ModelUnusable
from paperlathe.model.budget import Claim
from paperlathe.model.choice import endpoint_of, key_variables
from paperlathe.model.failures import Failure, diagnose
from paperlathe.model.fitting import TooLong, Transcript, fit
from paperlathe.model.profile import Profile
from paperlathe.model.reply import CallKey
from paperlathe.model.stream import Stream
from paperlathe.model.wire import Feature, features_of, request_body, restrict
from paperlathe.runtime.job import Job
from paperlathe.runtime.pace import LONGEST_PAUSE

UNPROVEN_PATIENCE = {"unreachable": 3.0, "down": 30.0}
"""Seconds for a model that has never answered, which is more likely a typo than an outage."""
RATE_LIMIT_PATIENCE = 3600.0
BROKEN_TRIES = 3
SMALLEST_LIMIT = 512
FALLBACKS: dict[Feature, str] = {
    "schema": "refused a JSON schema, so only the prompt describes the format",
    "images": "refused images, so it gets only text",
    "tools": "refused tool calling, so tools are described in the prompt",
}


@dataclass
class LiveCall:
    job: Job
    key: CallKey
    role: str
    profile: Profile
    _withheld: set[Feature] = field(default_factory=set)
    _broken: int = 0
    _down_since: float | None = None

    @property
    def _lacking(self) -> set[Feature]:
        return self.profile.lacking | self._withheld

    async def make(self, transcript: Transcript) -> None:
        """Returns once the job's log holds the reply."""
        while True:
            lacking = self._lacking
            fitted = fit(restrict(transcript, lacking), self.profile.window)
            used = features_of(fitted, lacking)
            request = request_body(fitted, lacking) | self._addressing()
            claim = Claim(self.job, self.key, self.role, self.profile.name)
            try:
                async with claim.held(self.profile.worst_cost(fitted)) as ours:
                    if not ours:
                        return
                    await self._send_until_taken(claim, request, fitted.tokens, used)
            except Failure as failure:
                await self._adapt(failure, fitted.tokens, request["max_tokens"], used)
            else:
                await self._remember(used)
                return

    def _addressing(self) -> dict[str, Any]:
        profile = self.profile
        api_base, api_key = endpoint_of(self.job.settings, profile.name)
        request: dict[str, Any] = {"model": profile.name, "max_tokens": profile.max_output}
        if api_base:
            request["api_base"] = api_base
            request["extra_headers"] = {"X-Paperlathe-Call": f"{self.job.id}/{self.key.name}"}
            if profile.provider == "openai":
                # The client insists on a key, and OPENAI_API_KEY is not meant for this server.
                api_key = api_key or "none"
        if api_key:
            request["api_key"] = api_key
        if profile.provider.startswith("ollama"):
            request["num_ctx"] = profile.context
        return request

    async def _send_until_taken(
        self, claim: Claim, request: dict[str, Any], tokens: int, used: list[Feature]
    ) -> None:
        """A request that was turned away cost nothing, so it goes again on the same claim."""
        while True:
            started = await self.profile.pace.start()
            try:
                return await self._send(claim, request, Stream(self.profile, tokens), used)
            except Failure as failure:
                if failure.kind == "rate":
                    await self._slow_down(failure, started)
                elif failure.kind in UNPROVEN_PATIENCE:
                    await self._wait_out(failure)
                else:
                    raise
            await self.job.live_state()

    async def _send(
        self, claim: Claim, request: dict[str, Any], stream: Stream, used: list[Feature]
    ) -> None:
        try:
            await stream.read(request, self.job.settings.idle_timeout)
        except (Failure, asyncio.CancelledError):
            claim.bill = stream.bill()
            raise
        except Exception as error:
            failure = diagnose(error, used)
            if not stream.chars:
                raise failure from None
            claim.bill = stream.bill()
            raise Failure("broken", failure.detail) from None
        claim.reply, claim.bill = stream.reply(self.key.turn), stream.bill()

    async def _slow_down(self, failure: Failure, started: float) -> None:
        self._down_since = None
        if self.profile.pace.slow_down(started, failure.retry_after) > RATE_LIMIT_PATIENCE:
            self.profile.pace.limited_since = None
            raise self._unusable("has refused every call for an hour", failure, "Check its limits")
        await self.job.progress(self.key.step, f"Waiting for the rate limit of {self.profile.name}")

    async def _wait_out(self, failure: Failure) -> None:
        self._down_since = self._down_since or time.monotonic()
        waited = time.monotonic() - self._down_since
        patience = self.job.settings.model_patience
        if not await self._has_answered():
            patience = min(patience, UNPROVEN_PATIENCE[failure.kind])
        if waited >= patience:
            what = "cannot be reached" if failure.kind == "unreachable" else "keeps failing"
            raise self._unusable(what, failure, "Check that it is running, and check --api-base")
        await self.job.progress(self.key.step, f"Waiting for {self.profile.name} to answer")
        pause = min(max(waited, 0.25), 20.0, patience - waited) * random.uniform(0.75, 1.25)
        await asyncio.sleep(min(failure.retry_after or pause, LONGEST_PAUSE))

    async def _has_answered(self) -> bool:
        calls = (await self.job.state()).calls.values()
        return self.profile.answered or any(c.reply and c.model == self.profile.name for c in calls)

    async def _adapt(self, failure: Failure, tokens: int, output: int, used: list[Feature]) -> None:
        """Change what the next attempt sends, or give up."""
        profile = self.profile
        suspects = [feature for feature in used if feature in FALLBACKS]
        match failure.kind:
            case "overflow":
                self._learn_window(failure, tokens, output)
            case "output" if output > SMALLEST_LIMIT:
                profile.longest_reply = min(profile.longest_reply, output // 2)
            case "feature" if failure.feature:
                self._withheld.add(failure.feature)
            case "refused" if suspects:
                self._withheld.add(suspects[0])
            case "broken" if self._broken + 1 < BROKEN_TRIES:
                self._broken, self._down_since = self._broken + 1, None
                await asyncio.sleep(self._broken / 2)
            case "broken":
                raise self._unusable(f"broke off {BROKEN_TRIES} times", failure, "Check the server")
            case "key":
                own = any(endpoint_of(self.job.settings, profile.name))
                variables = [*([] if own else key_variables(profile.name)), "PAPERLATHE_API_KEY"]
                raise self._unusable("refused the key", failure, f"Set a valid {variables[0]}")
            case "quota":
                raise self._unusable("has no quota left", failure, "Add credit or change --model")
            case "no_model":
                remedy = "Check --model, and that any --api-base ends as the server wants (/v1)"
                raise self._unusable("was not found", failure, remedy)
            case _ if failure.kind == "policy" or await self._has_answered():
                raise BadReply(self._explain("refused this prompt", failure))
            case _:
                raise self._unusable("refused the request", failure, "Check --model and the server")

    def _learn_window(self, failure: Failure, tokens: int, output: int) -> None:
        profile = self.profile
        if failure.limit and failure.limit >= SMALLEST_LIMIT:
            profile.context = min(profile.context, failure.limit)
        if tokens <= profile.window and output <= profile.max_output:
            if tokens < SMALLEST_LIMIT:
                raise TooLong(self._explain("has too small a context window", failure))
            profile.longest_prompt = tokens * 3 // 4

    async def _remember(self, used: list[Feature]) -> None:
        """Only a reply shows that what was withheld was the cause of a refusal."""
        profile = self.profile
        profile.answered = True
        profile.pace.speed_up()
        profile.working.update(used)
        profile.lacking |= self._withheld - profile.working
        for feature in sorted(self._withheld & FALLBACKS.keys()):
            await self.job.warn(f"{profile.name} {FALLBACKS[feature]}.")

    def _explain(self, what: str, failure: Failure) -> str:
        settings = self.job.settings
        api_base = endpoint_of(settings, self.profile.name)[0]
        where = f" at {settings.redact(api_base.partition('?')[0])}" if api_base else ""
        detail = "".join(filter(str.isprintable, settings.redact(failure.detail)))[:400]
        return f"The model {self.profile.name}{where} {what}: {detail.rstrip('. ')}."

    def _unusable(self, what: str, failure: Failure, remedy: str) -> ModelUnusable:
        return ModelUnusable(f"{self._explain(what, failure)} {remedy}, then resume the job.")
