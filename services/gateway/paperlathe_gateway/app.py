"""The gateway as an ASGI application."""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from functools import cache
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request, Response
from starlette.routing import Route

from paperlathe.runtime.erasure import sweeping
from paperlathe.runtime.job import Backends
from paperlathe.runtime.probes import probe_routes
from paperlathe.runtime.scratch import remove_abandoned
from paperlathe_gateway.failures import LastResort, answer_failure
from paperlathe_gateway.guard import Guard, owners_of
from paperlathe_gateway.mcp_server.route import McpEndpoint
from paperlathe_gateway.openapi import document_of
from paperlathe_gateway.page import page_routes
from paperlathe_gateway.problems import EXPECTED
from paperlathe_gateway.routes import job_router, router


def create_app(
    backends: Backends, asyncapi: Callable[[], Mapping[str, Any]] | None = None
) -> FastAPI:
    """`asyncapi` makes the document that describes the services, which the gateway cannot see."""
    settings = backends.settings

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        await asyncio.to_thread(remove_abandoned)
        async with sweeping(backends):
            yield

    async def explain(request: Request, error: Exception) -> Response:
        return answer_failure(request.scope, error, settings)

    app = FastAPI(
        title="Paperlathe",
        version=version("paperlathe"),
        lifespan=lifespan,
        exception_handlers=dict.fromkeys(EXPECTED, explain),
        generate_unique_id_function=lambda route: route.name,
        redirect_slashes=False,
        # FastAPI's own route would serve the unfinished document, and pages that need a CDN.
        openapi_url=None,
    )
    app.state.open_files = {}
    app.state.backends = backends
    app.state.closing = asyncio.Event()
    app.add_middleware(Guard, settings=settings, owners=owners_of(settings))
    app.add_middleware(LastResort, settings=settings)
    app.include_router(router)
    app.include_router(job_router)
    app.router.routes.extend(probe_routes(backends))
    app.router.routes.extend(page_routes())
    app.router.routes.append(Route("/mcp", McpEndpoint(backends), methods=["POST"]))
    _publish(app, "/openapi.json", lambda: document_of(app))
    if asyncapi:
        _publish(app, "/asyncapi.json", asyncapi)
    return app


def _publish(app: FastAPI, path: str, make: Callable[[], Mapping[str, Any]]) -> None:
    made = cache(make)
    app.add_api_route(path, lambda: made(), include_in_schema=False)
