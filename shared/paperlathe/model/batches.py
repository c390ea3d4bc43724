"""One call that answers for several steps. Each stores its share as if it had asked alone.

So retries, forks and recordings deal only with the replies of single steps.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from paperlathe.errors import BadReply, BudgetSpent
from paperlathe.model.calls import Calls
from paperlathe.model.conversation import Conversation
from paperlathe.model.prompt import Prompt
from paperlathe.model.reply import CallKey, Reply

CALLED = "the model together with other modules"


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


async def take_share(
    calls: Calls, role: str, purpose: str, batch: Batch, share_of: Callable[[str], str]
) -> None:
    """The first step to come makes the call. One that gets no share is left to ask alone."""
    joint, name = Calls(calls.job, batch.kind, batch.inputs), f"{purpose}-batch{batch.number}"
    is_paid = await joint.is_answered(role, name)
    if not is_paid and await _is_partly_inherited(calls, purpose, batch):
        return
    talk = Conversation(joint, role, name, batch.prompt, schema=batch.schema)
    # Claude shares no cache between a call whose endpoint enforces a schema and any other.
    talk.show_schema()
    with suppress(BadReply, BudgetSpent):
        if share := share_of(await talk.reply()):
            await calls.answer_next(purpose, CALLED, Reply(text=share))


async def _is_partly_inherited(calls: Calls, purpose: str, batch: Batch) -> bool:
    """A fork that does one module again must not pay for the others a second time."""
    inherited = map(CallKey.parse, (await calls.job.inheritance()).replies)
    return any(key.step in batch.steps and key.purpose == purpose for key in inherited)
