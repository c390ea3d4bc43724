"""Anthropic's Messages API, with signed thinking and a prompt cache.

The model thinks before its text and before each tool call. A signature covers the system prompt,
the tools, every earlier message and the blocks before it in its own message.
"""

import hashlib
import json

from tests.support.model_server import Handler, Reply, Request
from tests.support.providers.claude_cache import PromptCache, lifetimes_of_marks

FIELDS = {"model", "messages", "system", "tools", "tool_choice", "max_tokens", "stream"}
FIELDS |= {"thinking", "output_config", "output_format", "metadata"}
STOP_REASONS = {"length": "max_tokens", "content_filter": "refusal"}


def blocks_of(content):
    """Without cache marks, and with a string as the one block that it stands for."""
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    plain = [{k: v for k, v in each.items() if k != "cache_control"} for each in content or []]
    return [b | {"content": blocks_of(b["content"])} if "content" in b else b for b in plain]


def digest(value):
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def signature(body, place, before, thought):
    earlier = [(m["role"], blocks_of(m["content"])) for m in body["messages"][:place]]
    return digest([blocks_of(body.get("system")), body.get("tools"), earlier, before, thought])


def thinking_in(request):
    messages = request.body["messages"]
    return [b for m in messages for b in blocks_of(m["content"]) if b["type"] == "thinking"]


def faults(body):
    for name in body.keys() - FIELDS:
        yield f"{name}: Extra inputs are not permitted"
    if body["max_tokens"] > 128_000:
        yield f"max_tokens: {body['max_tokens']} > 128000, which is the maximum allowed"
    if json.dumps(body).count('"cache_control": ') > 4:
        yield "A maximum of 4 blocks with cache_control may be provided."
    if (lifetimes := lifetimes_of_marks(body)) != sorted(lifetimes, reverse=True):
        yield "A ttl='1h' cache_control block must not come after a ttl='5m' cache_control block."
    if body["messages"][-1]["role"] != "user":
        yield "This model does not support assistant message prefill."
    asked = []
    for place, message in enumerate(body["messages"]):
        blocks = blocks_of(message["content"])
        if [block.get("tool_use_id") for block in blocks[: len(asked)]] != asked:
            yield f"messages.{place}: `tool_use` ids were found without `tool_result` blocks"
        asked = [block["id"] for block in blocks if block["type"] == "tool_use"]
        if blocks[-1]["type"] == "thinking":
            yield f"messages.{place}: The final block in an assistant message cannot be `thinking`."
        for at, block in enumerate(blocks):
            where = f"messages.{place}.content.{at}"
            if block["type"] == "text" and not block["text"].strip():
                yield f"{where}: text content blocks must contain non-whitespace text"
            if block["type"] != "thinking":
                continue
            if block.keys() != {"type", "thinking", "signature"}:
                yield f"{where}.thinking: Extra inputs are not permitted"
            if block["signature"] != signature(body, place, blocks[:at], block["thinking"]):
                yield (
                    f"{where}: Invalid `signature` in `thinking` block. The block is bound to a "
                    "different conversation: the system prompt, tools or messages changed."
                )


def written_blocks(request, reply):
    blocks = []

    def think():
        place = len(request.body["messages"])
        signed = signature(request.body, place, list(blocks), reply.reasoning)
        blocks.append({"type": "thinking", "thinking": reply.reasoning, "signature": signed})

    think()
    if reply.text:
        blocks.append({"type": "text", "text": reply.text})
    for index, (name, arguments) in enumerate(reply.tool_calls):
        if len(blocks) > 1:
            think()
        call = {"type": "tool_use", "id": f"toolu_{request.turn}_{index}", "name": name}
        blocks.append(call | {"input": arguments})
    return blocks


class Claude(Handler):
    def read(self, body):
        def flat(content):
            return [inner for b in blocks_of(content) for inner in b.get("content", [b])]

        messages = [{"role": "system", "content": body.get("system")}, *body["messages"]]
        chat = [message | {"content": flat(message["content"])} for message in messages]
        tools = [{"function": tool} for tool in body.get("tools", [])]
        request = Request(self.headers, body | {"messages": chat, "tools": tools})
        request.body = body
        request.images = [b["source"]["data"] for m in chat for b in m["content"] if "source" in b]
        request.charge = vars(self.server).setdefault("cache", PromptCache()).charge(body)
        return request

    def refusal(self, request):
        if self.headers["x-api-key"] != "test-key":
            return Reply("invalid x-api-key", status=401)
        return next((Reply(fault, status=400) for fault in faults(request.body)), None)

    def error_body(self, reply):
        kind = {401: "authentication_error", 529: "overloaded_error"}.get(reply.status)
        error = {"type": kind or "invalid_request_error", "message": reply.text}
        return {"type": "error", "error": error}

    def _stream(self, request, reply):
        self.server.cache.begin(request.charge)
        self._begin(200, "text/event-stream")
        usage = request.charge.usage | {"output_tokens": 1}
        usage["cache_creation"] = request.charge.cache_creation
        self._event("message_start", message={"id": "msg_1", "role": "assistant", "usage": usage})
        for _ in range(reply.pings):
            self._event("ping")
            if self.server.closing.wait(reply.pause):
                return
        if reply.hang_up and not reply.text:
            return
        for index, block in enumerate(written_blocks(request, reply)):
            self._block(index, block)
        if reply.error:
            self._event("error", error={"type": reply.error, "message": "Overloaded"})
        if reply.error or reply.hang_up:
            return
        stop = STOP_REASONS.get(reply.finish) or ("tool_use" if reply.tool_calls else "end_turn")
        written = request.body["max_tokens"] if reply.finish == "length" else 50
        self._event("message_delta", delta={"stop_reason": stop}, usage={"output_tokens": written})
        self._event("message_stop")

    def _block(self, index, block):
        if block["type"] == "thinking":
            start = {"type": "thinking", "thinking": ""}
            deltas = [{"type": "thinking_delta", "thinking": c} for c in block["thinking"]]
            deltas.append({"type": "signature_delta", "signature": block["signature"]})
        elif block["type"] == "text":
            start, deltas = block | {"text": ""}, [block | {"type": "text_delta"}]
        else:
            start = block | {"input": {}}
            deltas = [{"type": "input_json_delta", "partial_json": json.dumps(block["input"])}]
        self._event("content_block_start", index=index, content_block=start)
        for delta in deltas:
            self._event("content_block_delta", index=index, delta=delta)
        self._event("content_block_stop", index=index)

    def _event(self, kind, **fields):
        self.wfile.write(f"event: {kind}\ndata: {json.dumps({'type': kind} | fields)}\n\n".encode())
