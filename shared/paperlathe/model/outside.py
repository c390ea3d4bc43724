"""The operator's MCP servers as tools whose results are stored like replies."""

import asyncio
import json
import re
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Any

from paperlathe.formats import digest_of
from paperlathe.model.calls import Calls
from paperlathe.model.mcp_link import Link, LinkDown, link_to
from paperlathe.model.prompt import encodable
from paperlathe.model.reply import CallKey, ToolCall
from paperlathe.model.tools import Tool, read_arguments
from paperlathe.text import shorten

if TYPE_CHECKING:
    import mcp.types

LONGEST_NAME = 64
LONGEST_DESCRIPTION = 2000


async def outside_tools(calls: Calls, role: str) -> list[Tool]:
    wanted = [
        _tools_of(calls, role, link_to(name, server), patterns)
        for name, server in calls.job.settings.mcp_servers.items()
        for allowed_role, patterns in server.tools.items()
        if allowed_role == role and patterns
    ]
    return [tool for tools in await asyncio.gather(*wanted) for tool in tools]


async def earlier_result(calls: Calls, role: str, call: ToolCall) -> str | None:
    """What a tool that is out of reach now gave to an earlier delivery, or in a recording."""
    key = _key(calls, call.name, read_arguments(call.arguments))
    return await calls.outside_result(role, key, call.name, None)


async def _tools_of(calls: Calls, role: str, link: Link, patterns: list[str]) -> list[Tool]:
    try:
        offered = await link.tools()
    except LinkDown as error:
        await _warn_down(calls, link, error)
        return []
    for pattern in patterns:
        if not any(fnmatchcase(tool.name, pattern) for tool in offered):
            await calls.job.warn(
                f"The MCP server {link.name} has no tool {pattern!r}. Correct its `tools` setting."
            )
    allowed = [tool for tool in offered if any(fnmatchcase(tool.name, p) for p in patterns)]
    return [_stored_tool(calls, role, link, tool) for tool in sorted(allowed, key=lambda t: t.name)]


def _stored_tool(calls: Calls, role: str, link: Link, tool: "mcp.types.Tool") -> Tool:
    name = _safe_name(f"{link.name}__{tool.name}")

    async def fetch(arguments: dict[str, Any]) -> str:
        try:
            text = await link.call(tool.name, arguments)
        except LinkDown as error:
            await _warn_down(calls, link, error)
            text = "Error: the tool's server is down."
        text = calls.job.settings.redact(encodable(text))
        return shorten(text, link.server.max_output)

    async def run(arguments: dict[str, Any]) -> str:
        key = _key(calls, name, arguments)
        return await calls.outside_result(role, key, name, lambda: fetch(arguments)) or ""

    description = (tool.description or tool.name)[:LONGEST_DESCRIPTION]
    return Tool(name, description, tool.input_schema, run)


def _safe_name(name: str) -> str:
    """Within what every provider takes, and still distinct."""
    safe = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    if safe == name and len(name) <= LONGEST_NAME:
        return name
    return f"{safe[: LONGEST_NAME - 7]}_{digest_of(name.encode())[:6]}"


def _key(calls: Calls, name: str, arguments: dict[str, Any]) -> CallKey:
    digest = digest_of(json.dumps(arguments, sort_keys=True).encode())[:12]
    return calls.next_key(f"tool-{_safe_name(encodable(name))}-{digest}")


async def _warn_down(calls: Calls, link: Link, error: LinkDown) -> None:
    await calls.job.warn(
        f"The MCP server {link.name} is down, so the job goes on without its tools: "
        f"{error}. Check its entry in `mcp_servers`."
    )
