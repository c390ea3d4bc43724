"""What a step calls."""

import inspect
from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar, overload

from pydantic import BaseModel

from paperlathe.errors import BadReply
from paperlathe.model.batches import Batch, take_share
from paperlathe.model.calls import Calls
from paperlathe.model.conversation import Conversation
from paperlathe.model.fitting import Transcript
from paperlathe.model.outside import outside_tools
from paperlathe.model.parsing import parse_json, schema_of
from paperlathe.model.profile import UNKNOWN_CONTEXT, UNKNOWN_OUTPUT_TOKENS, profile_of
from paperlathe.model.prompt import TEMPLATES, Prompt
from paperlathe.model.recording import REPLAY
from paperlathe.model.tools import Tool
from paperlathe.runtime.job import Job

T = TypeVar("T")
M = TypeVar("M", bound=BaseModel)


class Model:
    """The models of a job, as one step sees them.

    Replies are keyed by step, purpose, turn and `inputs`, the digest of the step's declared
    inputs. Turns count on through all uses of a purpose, so calls that run at the same time
    need purposes of their own.
    """

    def __init__(self, job: Job, step: str, inputs: str) -> None:
        self._calls = Calls(job, step, inputs)

    @overload
    async def ask(
        self,
        role: str,
        purpose: str,
        prompt: Prompt,
        parse: Callable[[str], Awaitable[T]],
        tries: int = 3,
    ) -> T: ...

    @overload
    async def ask(
        self, role: str, purpose: str, prompt: Prompt, parse: Callable[[str], T], tries: int = 3
    ) -> T: ...

    async def ask(
        self,
        role: str,
        purpose: str,
        prompt: Prompt,
        parse: Callable[[str], object],
        tries: int = 3,
    ) -> object:
        """The parsed reply. A `BadReply` from `parse` goes back to the model."""

        async def read(text: str) -> object:
            return await _awaited(parse(text))

        return await _until_usable(Conversation(self._calls, role, purpose, prompt), read, tries)

    async def ask_json(
        self,
        role: str,
        purpose: str,
        prompt: Prompt,
        schema: type[M],
        check: Callable[[M], object] | None = None,
        tries: int = 3,
    ) -> M:
        """A valid instance of the schema. A `BadReply` from `check` goes back to the model."""

        talk = Conversation(self._calls, role, purpose, prompt, schema=schema_of(schema))

        async def read(text: str) -> M:
            try:
                value = parse_json(text, schema)
            except BadReply:
                talk.show_schema()
                raise
            if check:
                await _awaited(check(value))
            return value

        return await _until_usable(talk, read, tries)

    def converse(
        self,
        role: str,
        purpose: str,
        prompt: Prompt,
        tools: Sequence[Tool] = (),
        max_tool_turns: int = 8,
    ) -> Conversation:
        """The role's outside tools join `tools`. Each `reply` may take `max_tool_turns`."""
        offered = tools if max_tool_turns else None
        return Conversation(self._calls, role, purpose, prompt, offered, max_tool_turns)

    async def take_share(
        self, role: str, purpose: str, batch: Batch, share_of: Callable[[str], str]
    ) -> None:
        """Answers the purpose's next call with this step's share of the reply to the batch.

        `share_of` gives the empty string if the reply has nothing for this step.
        """
        await take_share(self._calls, role, purpose, batch, share_of)

    async def has_reply(self, role: str, purpose: str) -> bool:
        """Whether the purpose's next call was already answered, in the log or in a recording."""
        return await self._calls.is_answered(role, purpose)

    async def name(self, role: str) -> str:
        return await self._calls.model_name(role)

    async def is_replayed(self, role: str) -> bool:
        """Whether a recording answers. A call that it lacks raises `NotRecorded`."""
        return (await self._calls.model_name(role)).startswith(REPLAY)

    async def can_see(self, role: str) -> bool:
        """False if the model is listed as taking no pictures, or has refused them."""
        name = await self._calls.model_name(role)
        if name.startswith(REPLAY):
            return True
        return "images" not in (await profile_of(self._calls.job.settings, name)).lacking

    async def outside_tools(self, role: str) -> list[Tool]:
        """The MCP tools that the role may use. Their results are stored like replies."""
        return await outside_tools(self._calls, role)

    async def window(self, role: str) -> int:
        """The tokens that a prompt may take."""
        name = await self._calls.model_name(role)
        if name.startswith(REPLAY):
            return UNKNOWN_CONTEXT - UNKNOWN_OUTPUT_TOKENS
        return (await profile_of(self._calls.job.settings, name)).limits.window

    async def fits(self, role: str, prompt: Prompt) -> bool:
        """Whether the prompt can be sent with nothing dropped."""
        return Transcript(prompt.system, prompt.parts).tokens <= await self.window(role)

    async def has_cache(self, role: str) -> bool:
        """Whether a marked prefix is sure to be read from the provider's cache."""
        name = await self._calls.model_name(role)
        if name.startswith(REPLAY):
            return False
        return "cache" not in (await profile_of(self._calls.job.settings, name)).lacking

    async def price(self, role: str, input_tokens: int, output_tokens: int) -> float | None:
        """In US dollars; None if the model's price is unknown."""
        name = await self._calls.model_name(role)
        if name.startswith(REPLAY):
            return 0.0
        return (await profile_of(self._calls.job.settings, name)).price(input_tokens, output_tokens)


async def _awaited(result: object) -> object:
    return await result if inspect.isawaitable(result) else result


async def _until_usable(talk: Conversation, read: Callable[[str], Awaitable[T]], tries: int) -> T:
    text = await talk.reply()
    for _ in range(tries - 1):
        try:
            return await read(text)
        except BadReply as error:
            feedback = TEMPLATES.render("again", error=error)
        text = await talk.reply(feedback)
    return await read(text)
