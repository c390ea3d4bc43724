"""`/mcp`, behind the same guard as the REST routes."""

import asyncio
from importlib import import_module

from starlette.types import Receive, Scope, Send

from paperlathe.runtime.job import Backends
from paperlathe_gateway.jobs import Caller
from paperlathe_gateway.mcp_server.access import Access


class McpEndpoint:
    def __init__(self, backends: Backends) -> None:
        self.backends = backends

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # Every command starts a gateway, and few of them should wait for the SDK to load.
        server = await asyncio.to_thread(import_module, "paperlathe_gateway.mcp_server.server")
        access = Access(Caller(self.backends, scope["state"]["owner"]))
        await server.serve_request(access, scope, receive, send)
