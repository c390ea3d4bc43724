"""A conversation so far, and how it is cut down to a context window."""

import json
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from paperlathe.errors import BadReply
from paperlathe.model.prompt import Part, estimate_tokens
from paperlathe.model.reply import Reasoning, ToolCall
from paperlathe.text import shorten

MESSAGE_TOKENS = 8
LARGEST_IMAGE_TOKENS = 1600
STUB_CHARS = 200


class TooLong(BadReply):
    """The required parts of a prompt do not fit the model's window."""


@dataclass(frozen=True)
class Message:
    role: Literal["user", "assistant", "tool"]
    text: str
    tool_calls: Sequence[ToolCall] = ()
    reasoning: Reasoning = field(default_factory=Reasoning)
    answers: ToolCall | None = None
    whole: bool = False
    """Never shortened."""


@dataclass(frozen=True)
class Transcript:
    system: str
    parts: Sequence[Part]
    messages: Sequence[Message] = ()
    tools: Sequence[dict[str, Any]] = ()
    may_call_tools: bool = True
    schema: dict[str, Any] | None = None
    schema_in_prompt: bool = False
    """Whatever the endpoint offers: it has ignored the schema, or a reply is being continued."""
    needs_more_output: bool = False
    """Reasoning has used up the usual cap on output, or the reply is likely to."""
    is_batch: bool = False
    """Its steps can ask alone, which is better than cutting it down or sending it again."""

    @property
    def images(self) -> list[bytes]:
        return [image for part in self.parts for image in part.images]

    @property
    def is_cached_for_an_hour(self) -> bool:
        return any(part.for_an_hour for part in self.parts)

    @property
    def texts(self) -> list[str]:
        return [
            self.system,
            *(part.text for part in self.parts),
            *(message.text for message in self.messages),
            *(call.arguments for message in self.messages for call in message.tool_calls),
            *map(json.dumps, self.tools),
            *(m.reasoning.model_dump_json() for m in self.messages if m.reasoning != Reasoning()),
        ]

    @property
    def tokens(self) -> int:
        written = sum(estimate_tokens(text) + MESSAGE_TOKENS for text in self.texts)
        return written + sum(map(_image_tokens, self.images))

    def without_images(self) -> "Transcript":
        return replace(self, parts=[replace(part, images=()) for part in self.parts])


def _image_tokens(image: bytes) -> int:
    if not image.startswith(b"\x89PNG") or len(image) < 24:
        return LARGEST_IMAGE_TOKENS
    width, height = struct.unpack(">II", image[16:24])
    return min(LARGEST_IMAGE_TOKENS, 250 + int(width * height) // 750)


def fit(transcript: Transcript, window: int) -> Transcript:
    for smaller in _ever_smaller(transcript):
        if smaller.tokens <= window:
            return smaller
    raise TooLong(
        f"The prompt needs about {smaller.tokens:,} tokens and the model takes {window:,}. "
        "Use a model with a larger context window, or raise the server's and `context_window`."
    )


def _ever_smaller(now: Transcript) -> Iterator[Transcript]:
    """Gives up reasoning, old tool output, optional parts, old turns, images, the latest turn."""
    yield now
    if now.is_batch:
        return
    # Every later step would make its signatures invalid.
    yield (now := replace(now, messages=[replace(m, reasoning=Reasoning()) for m in now.messages]))
    roles = [message.role for message in now.messages]
    latest = max((at for at, role in enumerate(roles) if role == "assistant"), default=0)
    for at in range(latest):
        if roles[at] == "tool":
            yield (now := _shortened(now, [at], STUB_CHARS))
    while optional := [(p.drop, at) for at, p in enumerate(now.parts) if p.drop is not None]:
        at = max(optional)[1]
        yield (now := replace(now, parts=[*now.parts[:at], *now.parts[at + 1 :]]))
    for at in range(latest):
        yield (now := _shortened(now, [at], STUB_CHARS))
    yield (now := now.without_images())
    chars = max((len(message.text) for message in now.messages), default=0)
    while (chars := chars * 3 // 4) >= STUB_CHARS:
        yield _shortened(now, range(latest, len(roles)), chars)


def _shortened(transcript: Transcript, places: Sequence[int], chars: int) -> Transcript:
    messages = [
        replace(m, text=shorten(m.text, chars)) if at in places and not m.whole else m
        for at, m in enumerate(transcript.messages)
    ]
    return replace(transcript, messages=messages)
