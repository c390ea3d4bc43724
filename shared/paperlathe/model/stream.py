"""One streamed request through LiteLLM."""

import asyncio
import contextlib
import math
import time
from dataclasses import dataclass, field
from typing import Any

from paperlathe.model import traffic
from paperlathe.model.assembly import Assembly
from paperlathe.model.budget import Bill
from paperlathe.model.failures import Failure
from paperlathe.model.profile import Profile, litellm
from paperlathe.model.prompt import estimate_tokens
from paperlathe.settings import Settings

MOST_CHARS_A_TOKEN = 16
"""Ends a reply from a server that ignores the limit on output."""
QUEUED_TIMEOUTS = 12
_FINISH_MARKS = (
    "received_finish_reason",
    "intermittent_finish_reason",
    "received_any_finish_reason",
)


@dataclass
class Stream:
    profile: Profile
    estimated_input: int
    output_cap: int
    begun: asyncio.Event
    """Is set when the provider's answer begins."""
    output: Assembly = field(default_factory=Assembly)
    heard_at: float | None = None
    """When the last byte came, even of a keep-alive."""
    wrote_at: float | None = None
    """When the output last grew, or else when the first byte came."""
    finish: str | None = None
    usage: Any = None

    async def read(self, request: dict[str, Any], settings: Settings) -> None:
        listening = traffic.listener.set(self._hear)
        try:
            async with asyncio.timeout(None) as limit:
                watch = asyncio.create_task(self._watch(limit, settings))
                try:
                    await self._drain(request, settings.idle_timeout * (QUEUED_TIMEOUTS + 2))
                finally:
                    watch.cancel()
        except TimeoutError:
            if not limit.expired():
                raise
            raise Failure("broken", watch.result()) from None
        except Exception as error:
            # LiteLLM's own guard against a model that loops.
            if "repeating the same chunk" not in str(error):
                raise
            self.finish = "length"
        finally:
            traffic.listener.reset(listening)

    def _hear(self, data: bytes = b"") -> None:
        self.heard_at = self.profile.heard_at = time.monotonic()
        self.wrote_at = self.wrote_at or self.heard_at
        # A gateway sends comments while the request still waits for the provider.
        if not data.startswith(b":"):
            self.begun.set()

    async def _watch(self, limit: asyncio.Timeout, settings: Settings) -> str:
        """Ends the call, and says why. One that hears nothing while others do is in a queue."""
        started, idle = time.monotonic(), settings.idle_timeout
        longest = max(settings.reasoning_timeout, idle)
        while True:
            queued = min(self.profile.heard_at, started + idle * QUEUED_TIMEOUTS)
            silent_at = (self.heard_at or max(started, queued)) + idle
            stuck_at = (self.wrote_at or math.inf) + longest
            if (left := min(silent_at, stuck_at) - time.monotonic()) <= 0:
                break
            await asyncio.sleep(left)
        limit.reschedule(0)
        if silent_at <= stuck_at:
            return f"it was silent for {idle:g} s (the `idle_timeout` setting)"
        return f"it sent only keep-alives for {longest:g} s (the `reasoning_timeout` setting)"

    async def _drain(self, request: dict[str, Any], timeout: float) -> None:
        chunks = await litellm().acompletion(
            **request, stream=True, max_retries=0, drop_params=True, timeout=timeout
        )
        try:
            async for chunk in chunks:
                self._take(chunk)
                if self.output.chars > self.output_cap * MOST_CHARS_A_TOKEN:
                    self.finish = "length"
                    return
        finally:
            with contextlib.suppress(Exception):
                await chunks.aclose()
        # LiteLLM reports `stop` for a stream that merely ended.
        if not any(getattr(chunks, name, None) for name in _FINISH_MARKS):
            raise Failure("broken", "its reply ended in the middle")

    def _take(self, chunk: Any) -> None:
        self._hear()
        self.usage = getattr(chunk, "usage", None) or self.usage
        before = self.output.chars
        for choice in chunk.choices[:1]:
            self.finish = choice.finish_reason or self.finish
            self.output.take(choice.delta)
        if self.output.chars > before:
            self.wrote_at = self.heard_at

    @property
    def may_have_reasoned(self) -> bool:
        """Reasoning is billed in full, though the stream shows a summary of it or nothing."""
        return self.profile.reasons or self.output.has_reasoned

    def bill(self) -> Bill:
        """For a whole reply: the provider's count and cost, or an estimate where it gave none."""
        bill = self._bill(getattr(self.usage, "completion_tokens", 0) or self._tokens_seen())
        cost = getattr(self.usage, "cost", None)
        if isinstance(cost, int | float) and 0 <= cost < math.inf and not self.profile.own_price:
            return Bill(bill.input_tokens, bill.output_tokens, bill.cached_tokens, float(cost))
        return bill

    def bill_for_part(self) -> Bill:
        return self._bill(self._tokens_seen())

    def bill_at_worst(self) -> Bill:
        return self._bill(self.output_cap if self.may_have_reasoned else self._tokens_seen())

    def _tokens_seen(self) -> int:
        text = self.output.text
        return estimate_tokens(text) + (self.output.chars - len(text)) // 3

    def _bill(self, written: int) -> Bill:
        sent = getattr(self.usage, "prompt_tokens", 0) or self.estimated_input
        details = getattr(self.usage, "prompt_tokens_details", None)
        cached = getattr(details, "cached_tokens", 0) or 0
        to_cache = getattr(self.usage, "cache_creation_input_tokens", 0) or 0
        lifetimes = getattr(details, "cache_creation_token_details", None)
        for_an_hour = getattr(lifetimes, "ephemeral_1h_input_tokens", 0) or 0
        cost = self.profile.price(sent, written, cached, to_cache, for_an_hour)
        return Bill(sent, written, cached, cost)
