"""A scripted model server on loopback, in OpenAI's streaming format.

    with ModelServer() as server:
        server.script = lambda request: "4" if request.purpose == "add" else Reply(status=500)
        settings = Settings(model="openai/scripted", api_base=server.url)

A script takes a `Request` and returns a `Reply`, a string, or a dict, list or pydantic model to
be sent as JSON. It runs in the request's own thread, so it may block.
"""

import json
import secrets
import sys
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

from pydantic import BaseModel


@dataclass
class Reply:
    text: str | None = ""
    """With an error status, the error's message."""
    tool_calls: Sequence[tuple[str, dict | str]] = ()
    """Names with their arguments."""
    finish: str | None = None
    """`length` for a reply that is cut off."""
    delay: float = 0.0
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    stall: bool = False
    """Send the text, then stay silent until the server closes."""
    hang_up: bool = False
    """Send the text, then close the connection with no finish reason."""
    pieces: int = 1
    pause: float = 0.0
    """Seconds between the pieces of the text."""
    usage: dict | None = None
    """By default counted at four characters a token."""
    reasoning: str = ""
    pings: int = 0
    """Keep-alives before the text, with `pause` after each."""
    error: str = ""
    """The type of an error that follows the text inside the stream, in Claude's format."""


class Request:
    """`turn` counts the calls of one step and purpose, from 0."""

    def __init__(self, headers, body):
        self.headers, self.body = headers, body
        call = headers.get("X-Paperlathe-Call", "///0")
        self.job, self.step, self.purpose, turn = map(unquote, call.split("/"))
        self.turn = int(turn)
        self.model, self.messages = body["model"], body["messages"]
        self.tools = [tool["function"]["name"] for tool in body.get("tools") or []]
        blocks = [_blocks(message) for message in self.messages]
        texts = ["\n\n".join(b["text"] for b in each if "text" in b) for each in blocks]
        self.text, self.last = "\n\n".join(texts), texts[-1]
        self.images = [b["image_url"]["url"] for each in blocks for b in each if "image_url" in b]

    def __repr__(self):
        return f"Request({self.step}/{self.purpose}/{self.turn})"


def _blocks(message):
    content = message.get("content") or ""
    return [{"text": content}] if isinstance(content, str) else content


def in_order(*replies):
    """A script that gives these replies one after another, and then repeats the last."""
    waiting = iter(replies)
    return lambda request: next(waiting, replies[-1])


def _as_reply(value):
    if isinstance(value, BaseModel):
        return Reply(value.model_dump_json())
    if isinstance(value, dict | list):
        return Reply(json.dumps(value))
    if isinstance(value, str):
        return Reply(value)
    assert isinstance(value, Reply), f"The script returned {value!r}."
    return value


class ModelServer(ThreadingHTTPServer):
    """An exception in the script is raised again when the server closes."""

    request_queue_size = 256

    def __init__(self, script=lambda request: "OK", port=0, handler=None):
        super().__init__(("127.0.0.1", port), handler or Handler)
        self.script = script
        self.requests: list[Request] = []
        # The client remembers what it learns of an endpoint, and ports are reused between tests.
        self.url = f"http://127.0.0.1:{self.server_port}/{secrets.token_hex(4)}/v1"
        self.closing = threading.Event()
        self.errors = []
        self.refused: list[Reply] = []
        """What a strict handler answered in place of the script."""

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.closing.set()
        self.shutdown()
        self.server_close()
        if self.errors:
            raise self.errors[0]

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class Handler(BaseHTTPRequestHandler):
    """Forgiving. `tests.support.providers` has strict ones."""

    def read(self, body):
        return Request(self.headers, body)

    def refusal(self, request):
        return None

    def error_body(self, reply):
        return {"error": {"message": reply.text}}

    def do_GET(self):
        self._begin(200, "application/json")
        self.wfile.write(b'{"object": "list", "data": [{"id": "scripted", "object": "model"}]}')

    def do_POST(self):
        length = int(self.headers["Content-Length"])
        body = self.rfile.read(length)
        if len(body) < length:
            return
        request = self.read(json.loads(body))
        self.server.requests.append(request)
        try:
            if reply := self.refusal(request):
                self.server.refused.append(reply)
            else:
                reply = _as_reply(self.server.script(request))
        except Exception as error:
            self.server.errors.append(error)
            reply = Reply(f"The script failed on {request}: {error!r}", status=401)
        self.server.closing.wait(reply.delay)
        if reply.status == 200:
            self._stream(request, reply)
        else:
            self._begin(reply.status, "application/json", reply.headers)
            self.wfile.write(json.dumps(self.error_body(reply)).encode())

    def _stream(self, request, reply):
        self._begin(200, "text/event-stream", reply.headers)
        for _ in range(reply.pings):
            self.wfile.write(b": PROCESSING\n\n")
            self.server.closing.wait(reply.pause)
        if reply.reasoning:
            self._delta({"role": "assistant", "reasoning_content": reply.reasoning})
        text = reply.text or ""
        size = max(1, -(-len(text) // reply.pieces))
        for piece in [text[at : at + size] for at in range(0, len(text), size)] or [reply.text]:
            self._delta({"role": "assistant", "content": piece})
            self.server.closing.wait(reply.pause)
        for index, (name, arguments) in enumerate(reply.tool_calls):
            raw = arguments if isinstance(arguments, str) else json.dumps(arguments)
            head = {"index": index, "id": f"call_{request.turn}_{index}", "type": "function"}
            self._delta({"tool_calls": [head | {"function": {"name": name, "arguments": raw[:3]}}]})
            self._delta({"tool_calls": [{"index": index, "function": {"arguments": raw[3:]}}]})
        if reply.stall:
            self.server.closing.wait()
        if reply.stall or reply.hang_up:
            return
        self._delta({}, reply.finish or ("tool_calls" if reply.tool_calls else "stop"))
        usage = {"prompt_tokens": len(request.text) // 4, "completion_tokens": len(text) // 4 + 1}
        usage |= reply.usage or {}
        total = usage["prompt_tokens"] + usage["completion_tokens"]
        self._chunk(choices=[], usage=usage | {"total_tokens": total})
        self.wfile.write(b"data: [DONE]\n\n")

    def _delta(self, delta, finish=None):
        self._chunk(choices=[{"index": 0, "delta": delta, "finish_reason": finish}])

    def _chunk(self, **fields):
        head = {"id": "scripted", "object": "chat.completion.chunk", "created": 1, "model": "m"}
        self.wfile.write(f"data: {json.dumps(head | fields)}\n\n".encode())

    def _begin(self, status, content_type, headers=None):
        self.send_response(status)
        for name, value in {"Content-Type": content_type, **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, format, *args):
        pass
