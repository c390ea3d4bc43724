"""A transcript in the chat format that LiteLLM takes, using only what a model supports."""

import base64
import json
from collections.abc import Set
from dataclasses import replace
from typing import Any, Literal

from paperlathe.model.fitting import Message, Transcript
from paperlathe.model.prompt import TEMPLATES, Part, encodable
from paperlathe.model.reasoning import in_written_order, signed_messages
from paperlathe.model.tools import call_as_text, sendable_arguments
from paperlathe.settings.model import SchemaForm

Json = dict[str, Any]
Feature = Literal[
    "reasoning", "schema", "images", "tools", "system", "usage", "cache", "max_tokens"
]
CACHE_MARK = {"cache_control": {"type": "ephemeral"}}
HOUR_MARK = {"cache_control": {"type": "ephemeral", "ttl": "1h"}}
MARKS = 3
"""Anthropic takes four marks, and the latest message has one."""
_IMAGE_TYPES = {b"\xff\xd8": "jpeg", b"GI": "gif", b"RI": "webp"}


def restrict(transcript: Transcript, lacking: Set[Feature], form: SchemaForm) -> Transcript:
    if "images" in lacking:
        transcript = transcript.without_images()
    if transcript.schema:
        in_prompt = "schema" in lacking or transcript.schema_in_prompt
        transcript = _with_schema_as(transcript, "prompt" if in_prompt else form)
    if "tools" in lacking or not transcript.tools:
        transcript = _with_text_tools(transcript)
    if "system" in lacking:
        parts = [Part(transcript.system), *transcript.parts]
        transcript = replace(transcript, system="", parts=parts)
    return transcript


def features_of(transcript: Transcript, lacking: Set[Feature]) -> list[Feature]:
    """What a restricted transcript uses, the likeliest to be refused first."""
    used: dict[Feature, object] = {
        "reasoning": signed_messages(transcript),
        "schema": transcript.schema,
        "images": transcript.images,
        "tools": transcript.tools,
        "system": transcript.system,
        "usage": "usage" not in lacking,
        "cache": "cache" not in lacking,
        "max_tokens": "max_tokens" not in lacking,
    }
    return [feature for feature, value in used.items() if value]


def shared_prefixes(transcript: Transcript) -> list[Transcript]:
    """What lies before each cache mark among the parts, or else the system prompt."""
    ends = [at + 1 for at in _marked(transcript)] or [0]
    return [replace(transcript, parts=transcript.parts[:end], messages=()) for end in ends]


def _marked(transcript: Transcript) -> list[int]:
    return [at for at, part in enumerate(transcript.parts) if part.cache][-MARKS:]


def _marks_system(transcript: Transcript) -> bool:
    """A mark for five minutes may not stand before one for an hour."""
    return len(_marked(transcript)) < MARKS and not transcript.is_cached_for_an_hour


def _with_schema_as(transcript: Transcript, form: SchemaForm) -> Transcript:
    shown = (
        ""
        if form == "response_format"
        else json.dumps(transcript.schema, ensure_ascii=False, separators=(",", ":"))
    )
    parts = [*transcript.parts, Part(TEMPLATES.render("json", schema=shown))]
    return replace(transcript, parts=parts, schema=None if form == "prompt" else transcript.schema)


def _with_text_tools(transcript: Transcript) -> Transcript:
    system = transcript.system
    if transcript.tools:
        system += "\n\n" + TEMPLATES.render("text_tools", tools=transcript.tools)
    messages = [
        Message("user", f"Result of {m.answers.name}:\n{m.text}")
        if m.answers
        else replace(m, text="\n".join([m.text, *map(call_as_text, m.tool_calls)]), tool_calls=())
        for m in transcript.messages
    ]
    return replace(transcript, system=system, messages=messages, tools=())


def request_body(transcript: Transcript, lacking: Set[Feature], reasoning_text: bool) -> Json:
    body: Json = {"messages": _messages(transcript, "cache" not in lacking, reasoning_text)}
    if transcript.tools:
        body["tools"] = [{"type": "function", "function": tool} for tool in transcript.tools]
        if not transcript.may_call_tools:
            body["tool_choice"] = "none"
    if transcript.schema:
        schema = {"name": "reply", "schema": transcript.schema}
        body["response_format"] = {"type": "json_schema", "json_schema": schema}
    if "usage" not in lacking:
        body["stream_options"] = {"include_usage": True}
    return body


def _messages(transcript: Transcript, cache: bool, reasoning_text: bool) -> list[Json]:
    messages = [{"role": "user", "content": _opening(transcript, cache)}]
    if transcript.system.strip():
        system = _blocks(transcript.system, cache and _marks_system(transcript))
        messages.insert(0, {"role": "system", "content": system})
    # Many chat templates insist that the roles alternate, and Mistral's refuses a user after a
    # tool. Claude, which is what takes cache marks, distrusts an instruction in a tool's result.
    joins = ("user",) if cache else ("user", "tool")
    for message in transcript.messages:
        mark = cache and message is transcript.messages[-1]
        if message.role == "user" and messages[-1]["role"] in joins:
            messages[-1]["content"] = [*messages[-1]["content"], *_blocks(message.text, mark)]
        else:
            messages += [_turn(each, mark, reasoning_text) for each in in_written_order(message)]
    if cache:
        # Blocks stay blocks, or a message would change its form when the mark moves on.
        return [message | {"content": message["content"] or None} for message in messages]
    return [message | {"content": _plainest(message["content"])} for message in messages]


def _opening(transcript: Transcript, cache: bool) -> Any:
    marked = _marked(transcript)
    blocks: list[Json] = []
    for at, part in enumerate(transcript.parts):
        blocks += [*_blocks(part.text, False), *map(_image, part.images)]
        if cache and blocks and at in marked:
            blocks[-1] |= HOUR_MARK if part.for_an_hour else CACHE_MARK
    return blocks or _blocks("Begin.", False)


def _turn(message: Message, mark: bool, reasoning_text: bool) -> Json:
    reasoning = message.reasoning
    is_empty = not (message.text.strip() or message.tool_calls or reasoning.blocks)
    text = "(nothing)" if is_empty else message.text
    turn: Json = {"role": message.role, "content": _blocks(text, mark)}
    if message.answers:
        turn["tool_call_id"] = message.answers.id
    if reasoning.blocks:
        turn["thinking_blocks"] = [dict(block) for block in reasoning.blocks]
    if reasoning.items:
        turn["reasoning_items"] = [dict(item) for item in reasoning.items]
    if reasoning_text and message.role == "assistant":
        # DeepSeek refuses a turn without it, even one in which the model did not reason.
        turn["reasoning_content"] = reasoning.text or " "
    for call in message.tool_calls:
        arguments = json.dumps(sendable_arguments(call))
        function = {"name": call.name or "unreadable", "arguments": arguments}
        sent = {"id": call.id, "type": "function", "function": function}
        turn.setdefault("tool_calls", []).append(sent)
    return turn


def _blocks(text: str, mark: bool) -> Any:
    block = {"type": "text", "text": encodable(text), **(CACHE_MARK if mark else {})}
    return [block] if text.strip() else []


def _image(data: bytes) -> Json:
    url = f"data:image/{_IMAGE_TYPES.get(data[:2], 'png')};base64,{base64.b64encode(data).decode()}"
    return {"type": "image_url", "image_url": {"url": url}}


def _plainest(blocks: Any) -> Any:
    """Every server takes a string; not all take blocks."""
    if all(block.keys() == {"type", "text"} for block in blocks):
        return "\n\n".join(block["text"] for block in blocks)
    return blocks
