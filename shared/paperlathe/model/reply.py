"""A reply as it is stored, and the key that it is stored under."""

from typing import Any, Literal, NamedTuple, Self
from urllib.parse import quote, unquote

from paperlathe.formats import Stored, Value

BlockKind = Literal["thinking", "text", "call"]


class CallKey(NamedTuple):
    step: str
    purpose: str
    turn: int
    """Counts the calls of this step and purpose, from 0."""
    inputs: str

    @classmethod
    def parse(cls, text: str) -> Self:
        step, purpose, turn, inputs = map(unquote, text.split("/"))
        return cls(step, purpose, int(turn), inputs)

    @property
    def name(self) -> str:
        """The key without the digest."""
        return f"{quote(self.step, safe='')}/{quote(self.purpose, safe='')}/{self.turn}"

    def __str__(self) -> str:
        return f"{self.name}/{quote(self.inputs, safe='')}"


class ToolCall(Value):
    id: str
    name: str
    arguments: str
    """As the model wrote them, so perhaps not JSON."""


class Reasoning(Value):
    """What a model thought on the way to a reply, in the forms that providers want back."""

    text: str = ""
    """Plain reasoning, as DeepSeek gives it."""
    blocks: list[dict[str, Any]] = []
    """Signed thinking blocks, as Claude gives them."""
    items: list[dict[str, Any]] = []
    """Encrypted reasoning items, as OpenAI gives them."""
    order: list[tuple[BlockKind, int]] = []
    """The reply as it was written: runs of thinking blocks, characters of text and tool calls."""
    context: str = ""
    """The digest of the request that the blocks or items are valid for."""
    earlier_seen: int = 0
    """How many earlier messages of that request had their blocks or items."""

    @property
    def is_signed(self) -> bool:
        return bool(self.blocks or self.items)


class Reply(Stored):
    """One answer of a model, or the result of an outside tool."""

    text: str = ""
    tool_calls: list[ToolCall] = []
    cut_off: bool = False
    reasoning: Reasoning = Reasoning()
    input_tokens: int = 0
    output_tokens: int = 0
