import base64
import json
import socket

import pymupdf
import pytest

from paperlathe.model.choice import DEFAULTS
from paperlathe.model.trial import COLOURS
from tests.support.model_server import Handler, ModelServer, Reply, in_order
from tests.support.providers.chat import Groq, OpenRouter
from tests.support.providers.claude import Claude

CLAUDE = DEFAULTS["ANTHROPIC_API_KEY"]
EXCHANGE = ["stream", "tools", "images", "schema", "budget"]


@pytest.fixture(autouse=True)
def _key_and_sandbox(monkeypatch):
    monkeypatch.setenv("PAPERLATHE_API_KEY", "test-key")
    monkeypatch.setattr("paperlathe_cli.commands.doctor._sandbox", lambda settings: "not tried")


def able(request):
    if request.purpose == "tools":
        return request.last if request.turn else Reply(None, [("locker_code", {"locker": 7})])
    if request.images:
        picture = pymupdf.Pixmap(base64.b64decode(request.images[0].rpartition(",")[2]))
        names = {rgb: name for name, rgb in COLOURS.items()}
        return f"{names[picture.pixel(0, 0)]}, then {names[picture.pixel(127, 0)]}"
    return {"product_of_both": 42} if "product_of_both" in json.dumps(request.body) else "Ready."


@pytest.fixture
def doctor(paperlathe):
    """Gives the exit code, and each line's mark and text by its name."""

    def run(model, url, *flags):
        ran = paperlathe("doctor", "--model", model, "--api-base", url, *flags)
        lines = [line.split(maxsplit=2) for line in ran.stdout.splitlines()]
        return ran.returncode, {name: f"{mark} {text}" for mark, name, text in lines}

    return run


def test_an_able_model_passes_in_five_calls_and_leaves_no_job(doctor, paperlathe):
    with ModelServer(able, handler=Claude) as server:
        code, lines = doctor(CLAUDE, server.url)
    assert (code, list(lines)) == (0, ["storage", "model", "sandbox", *EXCHANGE])
    assert all(line.startswith("ok") for line in lines.values()), lines
    assert "25 USD holds; this cost 0.00" in lines["budget"]
    assert (len(server.requests), server.refused) == (5, [])
    assert json.loads(paperlathe("jobs", "--json").stdout) == {"jobs": []}


def test_what_a_model_lacks_is_named_and_is_no_failure(doctor):
    with ModelServer(in_order("red green blue yellow")) as server:
        code, lines = doctor("azure/lab", server.url)
    assert (code, [lines[name].split()[0] for name in EXCHANGE]) == (0, ["ok", *["warn"] * 4])
    assert "text_tools" in lines["tools"] and "no dollar budget can hold" in lines["budget"]


def test_refused_tools_and_images_are_named(doctor):
    def script(request):
        if request.tools or request.images:
            return Reply("tools need --jinja" if request.tools else "no mmproj", status=400)
        if request.purpose == "tools" and not request.turn:
            return '<tool_call>{"name": "locker_code", "arguments": {"locker": 7}}</tool_call>'
        return able(request)

    with ModelServer(script) as server:
        _, lines = doctor("openai/small", server.url)
    assert "no tool calling" in lines["tools"] and "takes no images" in lines["images"]
    assert "self-hosted" in lines["budget"]


@pytest.mark.parametrize(
    ("handler", "model", "check", "expected"),
    [
        (OpenRouter, "openrouter/lab/new", "budget", "reported costs"),
        (Groq, DEFAULTS["GROQ_API_KEY"], "stream", "8,000 tokens a minute"),
    ],
)
def test_what_only_a_call_can_show_is_said(doctor, handler, model, check, expected):
    with ModelServer(able, handler=handler) as server:
        code, lines = doctor(model, server.url)
    assert code == 0 and expected in lines[check]


def test_a_wrong_key_fails_with_the_remedy(doctor, monkeypatch):
    monkeypatch.setenv("PAPERLATHE_API_KEY", "wrong-key-0123456789")
    with ModelServer(able, handler=Claude) as server:
        code, lines = doctor(CLAUDE, server.url)
    assert (code, len(server.requests), list(lines)[-1]) == (1, 1, "stream")
    assert lines["stream"].startswith("FAIL") and "refused the key" in lines["stream"]
    assert lines["stream"].endswith("Set a valid PAPERLATHE_API_KEY.")


def test_a_dead_endpoint_fails_unless_no_call_is_made(doctor):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused.getsockname()[1]}/v1"
        code, lines = doctor("openai/x", url)
        assert code == 1 and "cannot be reached" in lines["stream"]
        code, lines = doctor("openai/x", url, "--no-calls")
    assert (code, list(lines)) == (0, ["storage", "model", "sandbox"])


def test_each_roles_model_is_tried_once(doctor, monkeypatch):
    roles = {"planner": "openai/large", "reviewer": "openai/large"}
    monkeypatch.setenv("PAPERLATHE_ROLE_MODELS", json.dumps(roles))
    with ModelServer(able, handler=Handler) as server:
        doctor("openai/small", server.url)
    assert [request.model for request in server.requests] == ["small"] * 5 + ["large"] * 5
