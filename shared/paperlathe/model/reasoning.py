"""Which of a model's earlier reasoning may go back to it, and in what order.

Claude signs each thinking block against the system prompt, the tools and the messages before it,
and refuses a block that has moved or whose past was edited. So a reply records a digest of what
it answered, and its reasoning goes back only for as long as that is sent unchanged.
"""

import hashlib
from collections.abc import Iterator
from dataclasses import replace

from paperlathe.model.fitting import Message, Transcript
from paperlathe.model.reply import Reasoning

_PLACE_IN_A_MESSAGE = {"thinking": 0, "text": 1, "call": 2}


def context_digest(transcript: Transcript, model: str) -> str:
    """Of all that the model reads, apart from its own reasoning."""
    said = [(m.role, m.text, list(m.tool_calls), m.answers) for m in transcript.messages]
    texts = [part.text for part in transcript.parts]
    read = (model, transcript.system, list(transcript.tools), transcript.schema, texts, said)
    digest = hashlib.sha256(ascii(read).encode())
    for image in transcript.images:
        digest.update(image)
    return digest.hexdigest()


def signed_messages(transcript: Transcript) -> list[int]:
    """The places of the messages that hold signed reasoning and are as the model wrote them."""
    return [
        at
        for at, message in enumerate(transcript.messages)
        if message.reasoning.is_signed and _is_as_written(message)
    ]


def with_valid_reasoning(
    transcript: Transcript, model: str, *, signed: bool, text: bool
) -> Transcript:
    """Keeps, if asked to, the signed reasoning that still holds and the plain text of reasoning."""
    valid = _still_valid(transcript, model) if signed else []
    messages = []
    for at, message in enumerate(transcript.messages):
        kept = message.reasoning if at in valid else Reasoning()
        kept = kept.model_copy(update={"text": message.reasoning.text if text else ""})
        messages.append(replace(message, reasoning=kept))
    return replace(transcript, messages=messages)


def _still_valid(transcript: Transcript, model: str) -> list[int]:
    """The latest signed message, with exactly those that the model saw when it wrote that one."""
    places = signed_messages(transcript)
    if not places:
        return []
    latest = transcript.messages[places[-1]].reasoning
    before = replace(transcript, messages=transcript.messages[: places[-1]])
    if latest.context != context_digest(before, model):
        return []
    return places[-1 - latest.earlier_seen :]


def _is_as_written(message: Message) -> bool:
    order = message.reasoning.order
    return (
        bool(order)
        and order[-1][0] != "thinking"  # Claude refuses a message that ends in thinking.
        and sum(size for kind, size in order if kind == "text") == len(message.text)
        and sum(size for kind, size in order if kind == "call") == len(message.tool_calls)
    )


def in_written_order(message: Message) -> Iterator[Message]:
    """The message as several, each with thinking, then text, then calls.

    That is the only order that a chat message can hold. LiteLLM joins them again for Claude.
    """
    if not message.reasoning.blocks:
        yield message
        return
    blocks, text, calls = message.reasoning.blocks, message.text, message.tool_calls
    piece, place = Message("assistant", ""), -1
    for kind, size in message.reasoning.order:
        if _PLACE_IN_A_MESSAGE[kind] <= place:
            yield piece
            piece = Message("assistant", "")
        place = _PLACE_IN_A_MESSAGE[kind]
        if kind == "thinking":
            piece, blocks = replace(piece, reasoning=Reasoning(blocks=blocks[:size])), blocks[size:]
        elif kind == "text":
            piece, text = replace(piece, text=text[:size]), text[size:]
        else:
            piece, calls = replace(piece, tool_calls=calls[:size]), calls[size:]
    yield piece
