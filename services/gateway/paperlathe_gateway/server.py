"""Serving the application on an address, beside whatever else the event loop runs."""

import asyncio
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from typing import Any

import uvicorn
from fastapi import FastAPI

from paperlathe.errors import InputError, Unavailable
from paperlathe.net.transfer import is_loopback
from paperlathe.settings import Settings
from paperlathe_gateway.guard import owners_of

GRACE_SECONDS = 10
BACKLOG = 2048


class _Server(uvicorn.Server):
    def capture_signals(self) -> Any:
        """The process owns its signals, since it has services to drain as well."""
        return nullcontext()


def listen(settings: Settings, host: str, port: int) -> socket.socket:
    """Take the address first, so that a refusal comes before any work is begun."""
    if not owners_of(settings) and not is_loopback(host):
        raise InputError(
            f"Without tokens the gateway serves only loopback, not {host or 'every address'}. "
            "Set PAPERLATHE_TOKENS=owner:token, or leave --host out."
        )
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=BACKLOG)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --host or --port."
        ) from None
    # Connections inherit this. Without it, each response waits 40 ms between head and body.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@asynccontextmanager
async def serving(app: FastAPI, listener: socket.socket) -> AsyncIterator[str]:
    """Yields the URL. On the way out, event streams end and other requests may finish."""
    host, port = listener.getsockname()[:2]
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        ws="none",
        lifespan="on",
        backlog=BACKLOG,
        timeout_graceful_shutdown=GRACE_SECONDS,
    )
    server = _Server(config)
    task = asyncio.create_task(server.serve([listener]))
    try:
        while not server.started:
            if task.done():
                raise Unavailable("The gateway did not start. Its log has the cause.")
            await asyncio.sleep(0.01)
        yield f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    finally:
        app.state.closing.set()
        server.should_exit = True
        await task
