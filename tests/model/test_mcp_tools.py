import socket
import subprocess
import sys
from pathlib import Path

import pytest

from paperlathe.errors import InputError
from paperlathe.model import Model
from paperlathe.model.mcp_link import link_to
from paperlathe.settings import load_settings
from tests.support.model_jobs import ADD, INPUTS, PROMPT
from tests.support.model_server import Reply
from tests.support.recordings import export_recording, unused_replies

COMMAND = [sys.executable, str(Path(__file__).parents[1] / "support" / "tool_server.py")]


def calling(*calls):
    """A model that makes these calls, and answers with their results."""

    def script(request):
        results = [m["content"] for m in request.messages if m["role"] == "tool"]
        return "|".join(results) if results else Reply(None, calls)

    return script


async def work(job, step="step", role="coder"):
    return await Model(job, step, INPUTS).converse(role, "work", PROMPT, [ADD]).reply()


async def test_outside_tools_join_by_role_and_are_replayed(new_job, model_server, tmp_path):
    server = {"command": COMMAND, "tools": {"coder": ["count", "typo"]}}
    job = await new_job(mcp_servers={"lab": server})
    model_server.script = calling(("lab__count", {}), ("lab__count", {}), ("add", {"a": 2, "b": 5}))
    assert await work(job) == await work(job) == "1|2|7"
    assert model_server.requests[0].tools == ["add", "lab__count"]
    assert await work(job, "next") == "3|4|7"
    assert "no tool 'lab__count'" in await work(job, "review", "reviewer")
    events = [record.event for record in await job.backends.log.read(job.id)]
    assert [event.tool for event in events if event.type == "tool_called"] == ["lab__count"] * 4
    assert "no tool 'typo'" in (await job.state()).warnings[0]

    await export_recording(job, tmp_path / "replies")
    played = await new_job(model=f"replay:{tmp_path / 'replies'}")
    await work(played), await work(played, "next"), await work(played, "review", "reviewer")
    assert unused_replies(tmp_path / "replies", await played.state()) == []


async def test_a_stdio_server_is_kept_within_bounds(new_job, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-not-for-tools")
    monkeypatch.setenv("LAB_ROOM", "12")
    server = {"command": COMMAND, "tools": {"coder": ["*"]}, "max_output": 200}
    server |= {"env": {"LAB_PASS": "given-to-the-lab"}, "pass_env": ["LAB_ROOM"]}
    job = await new_job(mcp_servers={"lab": server})
    tools = await Model(job, "step", INPUTS).outside_tools("coder")
    run = {tool.name.removeprefix("lab__"): tool.run for tool in tools}
    names = ["ANTHROPIC_API_KEY", "LAB_ROOM", "LAB_PASS"]
    assert [await run["variable"]({"name": name}) for name in names] == ["unset", "12", "[secret]"]
    flood = await run["flood"]({})
    assert flood.startswith("start") and flood.endswith("end") and len(flood) < 250
    assert "no such record" in await run["refuse"]({})

    link = link_to("lab", job.settings.mcp_servers["lab"])
    with monkeypatch.context() as patch:
        # Only now, since a loaded machine needs longer than this to start the server.
        patch.setattr(link, "server", link.server.model_copy(update={"timeout": 0.2}))
        assert "no result in 0.2 s" in await run["hang"]({})

    assert "is down" in await run["crash"]({})
    assert "lab is down" in (await job.state()).warnings[0]
    assert await run["count"]({}) == "1"


async def test_an_http_server_gets_its_headers_and_may_go_down(new_job, model_server):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        process = subprocess.Popen([*COMMAND, str(listener.fileno())], pass_fds=[listener.fileno()])
    try:
        server = {"url": url, "headers": {"X-Team": "red"}, "tools": {"coder": ["header"]}}
        job = await new_job(mcp_servers={"web": server})
        model_server.script = calling(("web__header", {"name": "x-team"}))
        assert await work(job) == "red"
    finally:
        process.kill()
        process.wait()
    assert "is down" in await work(job, "next")
    assert await work(job) == "red"


@pytest.mark.parametrize(
    "server",
    [
        {"command": ["./no-such-program"]},
        {"command": [sys.executable, "-c", "print('not MCP')"]},
        {"command": [sys.executable, "-c", "import sys; sys.stdin.read()"], "timeout": 0.3},
    ],
)
async def test_a_server_that_is_down_is_a_warning(new_job, model_server, server):
    job = await new_job(mcp_servers={"lab": server | {"tools": {"coder": ["*"]}}})
    assert await work(job) == "OK"
    assert model_server.requests[0].tools == ["add"]
    assert "The MCP server lab is down" in (await job.state()).warnings[0]


@pytest.mark.parametrize(
    ("lines", "fault"),
    [("tools.coder = ['*']", "either `command` or `url`"), ("tools.boss = ['*']", "planner")],
)
def test_a_bad_entry_names_its_fault(tmp_path, monkeypatch, lines, fault):
    monkeypatch.chdir(tmp_path)
    Path("paperlathe.toml").write_text(f"[mcp_servers.lab]\n{lines}\n")
    with pytest.raises(InputError, match=fault):
        load_settings()
