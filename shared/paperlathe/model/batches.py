"""One call that answers for several steps. Each stores its share as if it had asked alone.

So retries, forks and recordings deal only with the replies of single steps.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from paperlathe.errors import BadReply, BudgetSpent
from paperlathe.model.calls import Calls
from paperlathe.model.conversation import Conversation, CutOff
from paperlathe.model.prompt import Prompt
from paperlathe.model.reply import CallKey, Reply

CALLED = "the model together with other modules"
MOST_PICTURES = 20
"""Bedrock takes no more in a request, and Anthropic takes only smaller ones past that."""


@dataclass(frozen=True)
class Batch:
    kind: str
    """That of its steps. The call is logged under it."""
    number: int
    steps: Sequence[str]
    inputs: str
    """The digest of all that the prompt is made from."""
    prompt: Prompt
    schema: dict[str, Any] | None = None

    @property
    def is_possible(self) -> bool:
        pictures = sum(len(part.images) for part in self.prompt.parts)
        return len(self.steps) > 1 and pictures <= MOST_PICTURES


async def take_share(
    calls: Calls, role: str, purpose: str, batch: Batch, share_of: Callable[[str], str]
) -> None:
    """The first step to come makes the call. One that gets no share is left to ask alone."""
    if not batch.is_possible:
        return
    joint, name = Calls(calls.job, batch.kind, batch.inputs), f"{purpose}-batch{batch.number}"
    if await _has_any_asked(calls, purpose, batch) and not await joint.is_answered(role, name):
        return
    talk = Conversation(joint, role, name, batch.prompt, schema=batch.schema)
    talk.make_batch()
    with suppress(BadReply, BudgetSpent):
        if share := share_of(await _reply_so_far(talk)):
            await calls.answer_next(purpose, CALLED, Reply(text=share))


async def _reply_so_far(talk: Conversation) -> str:
    try:
        return await talk.reply()
    except CutOff as error:
        return error.so_far


async def _has_any_asked(calls: Calls, purpose: str, batch: Batch) -> bool:
    """A fork that does one module again must not pay for the others a second time."""
    replies = (await calls.job.inheritance()).replies | (await calls.job.live_state()).replies
    keys = map(CallKey.parse, replies)
    return any(key.step in batch.steps and key.purpose == purpose for key in keys)
