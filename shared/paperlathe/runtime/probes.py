"""Health probes and metrics over HTTP."""

import asyncio
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager

import uvicorn
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from paperlathe.errors import InputError, Unavailable
from paperlathe.runtime.job import Backends

CHECK_SECONDS = 3.0


def probe_routes(backends: Backends) -> list[Route]:
    async def alive(request: Request) -> Response:
        # A restart cures no outage, and would lose the replies that handlers are holding.
        return JSONResponse({"status": "ok"})

    async def ready(request: Request) -> Response:
        log, store = await asyncio.gather(_ask(backends.log.check), _ask(backends.store.check))
        well = log == store == "ok"
        return JSONResponse(
            {"status": "ok" if well else "unavailable", "log": log, "store": store},
            status_code=200 if well else 503,
        )

    async def metrics(request: Request) -> Response:
        return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)

    return [Route("/healthz", alive), Route("/readyz", ready), Route("/metrics", metrics)]


async def _ask(check: Callable[[], Awaitable[None]]) -> str:
    """One word, because anybody may ask and an error names paths and hosts."""
    try:
        async with asyncio.timeout(CHECK_SECONDS):
            await check()
    except (Unavailable, TimeoutError):
        return "unavailable"
    return "ok"


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals are the worker's, which answers probes while it drains."""
        yield


@asynccontextmanager
async def serve_probes(backends: Backends, host: str, port: int) -> AsyncIterator[int]:
    """Serve the probes while open. Yields the port, which is a free one if `port` is 0."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        raise InputError(f"Cannot listen on {host}:{port}: {error}. Pick another --port.") from None
    app = Starlette(routes=probe_routes(backends))
    server = _Server(uvicorn.Config(app, log_config=None, access_log=False, lifespan="off"))
    with listener:
        serving = asyncio.create_task(server.serve([listener]))
        try:
            yield listener.getsockname()[1]
        finally:
            server.should_exit = True
            await serving
