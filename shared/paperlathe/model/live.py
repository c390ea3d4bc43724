"""One call to a real model. Every retry and fall-back is decided here."""

import asyncio
import random
import time
from dataclasses import dataclass, field, replace

from paperlathe.errors import BadReply, ModelUnusable
from paperlathe.model.addressing import addressed
from paperlathe.model.budget import Bill, Claim
from paperlathe.model.choice import endpoint_of, key_variables
from paperlathe.model.failures import Failure, diagnose
from paperlathe.model.fitting import TooLong, Transcript, fit
from paperlathe.model.profile import Profile
from paperlathe.model.reasoning import context_digest, signed_messages, with_valid_reasoning
from paperlathe.model.reply import CallKey, Reply
from paperlathe.model.stream import Stream
from paperlathe.model.wire import (
    Feature,
    Json,
    features_of,
    request_body,
    restrict,
    shared_prefixes,
)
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


class EndpointFailed(ModelUnusable):
    def __init__(self, advice: str) -> None:
        super().__init__(f"{advice}, then resume the job.")
        self.advice = f"{advice}."
        """What happened and what to do, for someone who has no job to resume."""


@dataclass(frozen=True)
class Attempt:
    """One form of a call. A refusal changes the next one."""

    transcript: Transcript
    tokens: int
    output_cap: int
    used: list[Feature]
    request: Json


@dataclass
class LiveCall:
    job: Job
    key: CallKey
    role: str
    profile: Profile
    _withheld: set[Feature] = field(default_factory=set)
    _broken: int = 0
    _down_since: float | None = None
    _may_raise_cap: bool = True
    _sends_reasoning_text: bool = False
    _undercount: int = 0
    """Tokens by which the provider's count against the plan's limit has exceeded ours."""

    async def make(self, transcript: Transcript) -> None:
        """Returns once the job's log holds the reply."""
        while True:
            attempt = self._prepare(transcript)
            claim = Claim(self.job, self.key, self.role, self.profile.name)
            if "cache" in attempt.used:
                claim.cache_prefixes = [
                    context_digest(prefix, self.profile.name)[:16]
                    for prefix in shared_prefixes(attempt.transcript)
                ]
            earlier = (await self.job.state()).calls.values()
            worst_cost = self.profile.worst_cost(attempt.transcript, attempt.output_cap, earlier)
            try:
                async with claim.held(worst_cost) as ours:
                    if not ours:
                        return
                    await self._send_until_taken(claim, attempt)
            except Failure as failure:
                await self._adapt(failure, attempt)
            else:
                await self._remember(attempt, claim)
                return

    def _prepare(self, transcript: Transcript) -> Attempt:
        profile, lacking = self.profile, self.profile.lacking | self._withheld
        transcript = restrict(transcript, lacking, profile.schema_form)
        reasoning_text = profile.wants_reasoning_text and bool(transcript.tools)
        transcript = with_valid_reasoning(
            transcript, profile.name, signed="reasoning" not in lacking, text=reasoning_text
        )
        transcript = self._fit(transcript)
        tokens, raised = transcript.tokens, transcript.needs_more_output and self._may_raise_cap
        cap = profile.limits.output_cap(tokens + self._undercount, raised=raised)
        body = request_body(transcript, lacking, reasoning_text)
        call = f"{self.job.id}/{self.key.name}"
        request = addressed(body, self.job.settings, profile, lacking, cap, call)
        return Attempt(transcript, tokens, cap, features_of(transcript, lacking), request)

    def _fit(self, transcript: Transcript) -> Transcript:
        limits = self.profile.limits
        plan_window = limits.plan_window - self._undercount
        try:
            return fit(transcript, min(limits.window, plan_window))
        except TooLong:
            if plan_window > limits.window:
                raise
            raise TooLong(
                f"{self._plan_limit()}, which is too few for this prompt and a reply. "
                "Move to a higher plan, or choose another model with --model."
            ) from None

    def _plan_limit(self) -> str:
        tokens = self.profile.limits.tokens_a_minute
        return f"Your plan for {self.profile.name} allows {tokens:,} tokens a minute"

    async def _send_until_taken(self, claim: Claim, attempt: Attempt) -> None:
        """A request that was turned away cost nothing, so it goes again on the same claim."""
        while True:
            started = await self.profile.pace.start()
            try:
                return await self._send(claim, attempt)
            except Failure as failure:
                if claim.bill != Bill():
                    raise
                if failure.kind == "rate":
                    await self._slow_down(failure, started)
                elif failure.kind in ("unreachable", "down", "overloaded"):
                    await self._wait_out(failure)
                else:
                    raise
            claim.begun.clear()
            await self.job.live_state()

    async def _send(self, claim: Claim, attempt: Attempt) -> None:
        stream = Stream(self.profile, attempt.tokens, attempt.output_cap, claim.begun)
        earlier = list((await self.job.state()).calls.values())

        def charge(bill: Bill) -> None:
            if bill.cost is None:
                cost = self.profile.price_by_reports(bill.input_tokens, bill.output_tokens, earlier)
                bill = replace(bill, cost=cost)
            claim.bill = bill

        try:
            await stream.read(attempt.request, self.job.settings)
        except (Failure, asyncio.CancelledError):
            charge(stream.bill_at_worst())
            raise
        except Exception as error:
            failure = diagnose(error, attempt.used)
            thought = failure.kind == "down" and claim.begun.is_set() and stream.may_have_reasoned
            if not (stream.output.chars or thought):
                raise failure from None
            if failure.kind in ("overloaded", "rate"):
                charge(stream.bill_for_part())
                raise Failure("overloaded", failure.detail, failure.retry_after) from None
            charge(stream.bill_at_worst())
            raise Failure("broken", failure.detail) from None
        charge(stream.bill())
        if stream.finish != "content_filter":
            claim.reply = self._reply(stream, attempt, claim.bill)
        elif attempt.transcript.is_batch:
            claim.reply = Reply(text="The provider's content filter stopped this reply.")
        else:
            # It is not stored, so that a fork with another model asks again.
            raise Failure("declined", "the provider's content filter stopped the reply")

    def _reply(self, stream: Stream, attempt: Attempt, bill: Bill) -> Reply:
        reasoning = stream.output.reasoning()
        self.profile.reasons |= stream.output.has_reasoned
        if reasoning.is_signed:
            valid_for = {
                "context": context_digest(attempt.transcript, self.profile.name),
                "earlier_seen": len(signed_messages(attempt.transcript)),
            }
            reasoning = reasoning.model_copy(update=valid_for)
        return Reply(
            text=stream.output.text,
            tool_calls=stream.output.tool_calls(self.key.turn),
            cut_off=stream.finish == "length",
            reasoning=reasoning,
            input_tokens=bill.input_tokens,
            output_tokens=bill.output_tokens,
        )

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
            patience = min(patience, UNPROVEN_PATIENCE.get(failure.kind, patience))
        if waited >= patience and failure.kind == "overloaded":
            raise self._unusable("stays overloaded", failure, "Wait a while or change --model")
        if waited >= patience:
            what = "cannot be reached" if failure.kind == "unreachable" else "keeps failing"
            raise self._unusable(what, failure, "Check that it is running, and check --api-base")
        await self.job.progress(self.key.step, f"Waiting for {self.profile.name} to answer")
        pause = min(max(waited, 0.25), 20.0, patience - waited) * random.uniform(0.75, 1.25)
        await asyncio.sleep(min(failure.retry_after or pause, LONGEST_PAUSE))

    async def _has_answered(self) -> bool:
        calls = (await self.job.state()).calls.values()
        return self.profile.answered or any(c.reply and c.model == self.profile.name for c in calls)

    async def _adapt(self, failure: Failure, attempt: Attempt) -> None:
        """Change what the next attempt sends, or give up."""
        profile, output = self.profile, attempt.output_cap
        suspects = [each for each in attempt.used if each == "reasoning" or each in FALLBACKS]
        match failure.kind:
            case "overflow":
                self._learn_window(failure, attempt.tokens, output)
            case "plan_limit" if failure.limit:
                if profile.limits.tokens_a_minute == failure.limit >= attempt.tokens + output:
                    self._undercount += max(failure.requested - failure.limit, 0) + 64
                profile.limits.tokens_a_minute = failure.limit
                await self.job.warn(
                    f"{self._plan_limit()}, so replies are shorter and prompts may be cut. "
                    "A higher plan lifts the limit."
                )
            case "overloaded":
                await self._wait_out(failure)
            case "wants_reasoning" if not self._sends_reasoning_text:
                profile.wants_reasoning_text = self._sends_reasoning_text = True
            case "declined" | "policy":
                explained = self._explain("declined to answer", failure)
                raise BadReply(f"{explained} It would do so again, so try another with --model.")
            case "output" if output > SMALLEST_LIMIT:
                profile.limits.longest_reply = min(profile.limits.longest_reply, output // 2)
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
            case _ if await self._has_answered():
                raise BadReply(self._explain("refused this prompt", failure))
            case _:
                raise self._unusable("refused the request", failure, "Check --model and the server")

    def _learn_window(self, failure: Failure, tokens: int, output: int) -> None:
        limits, self._may_raise_cap = self.profile.limits, False
        if failure.limit and failure.limit >= SMALLEST_LIMIT:
            limits.context = min(limits.context, failure.limit)
        if tokens <= limits.window and output <= limits.usual_cap:
            if tokens < SMALLEST_LIMIT:
                raise TooLong(self._explain("has too small a context window", failure))
            limits.longest_prompt = tokens * 3 // 4

    async def _remember(self, attempt: Attempt, claim: Claim) -> None:
        """Only a reply shows that what was withheld was the cause of a refusal."""
        profile, reply = self.profile, claim.reply or Reply()
        profile.answered = True
        profile.pace.speed_up()
        profile.working.update(attempt.used)
        # Refused reasoning is a fault of one conversation, not of the model.
        profile.lacking |= self._withheld - profile.working - {"reasoning"}
        if "schema" in attempt.used and reply.text.lstrip()[:1] not in "{[":
            profile.lacking.add("schema")  # The endpoint took the schema and ignored it.
        for feature in sorted(self._withheld & FALLBACKS.keys()):
            await self.job.warn(f"{profile.name} {FALLBACKS[feature]}.")
        if claim.bill.cost is None:
            await self._warn_of_unknown_price()

    async def _warn_of_unknown_price(self) -> None:
        state = await self.job.state()
        asked = state.request.options.max_cost is not None
        warning = (
            f"The price of {self.profile.name} is unknown, so only the call budget limits it. "
            "Give its price or its base model in the `model_options` setting."
        )
        matters = (
            self.profile.is_hosted or asked or "max_cost" in self.job.settings.model_fields_set
        )
        if matters and warning not in state.warnings:
            await self.job.warn(warning)

    def _explain(self, what: str, failure: Failure) -> str:
        settings = self.job.settings
        api_base = endpoint_of(settings, self.profile.name)[0]
        where = f" at {settings.redact(api_base.partition('?')[0])}" if api_base else ""
        detail = "".join(filter(str.isprintable, settings.redact(failure.detail)))[:400]
        return f"The model {self.profile.name}{where} {what}: {detail.rstrip('. ')}."

    def _unusable(self, what: str, failure: Failure, remedy: str) -> ModelUnusable:
        return EndpointFailed(f"{self._explain(what, failure)} {remedy}")
