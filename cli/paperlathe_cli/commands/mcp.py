"""`mcp`, which serves a coding assistant on stdin and stdout."""

import asyncio

import click

from paperlathe.api import LOCAL_OWNER
from paperlathe.errors import InputError
from paperlathe.runtime import telemetry
from paperlathe.runtime.backends import open_backends
from paperlathe.runtime.worker import run_services
from paperlathe.settings import Settings, load_settings
from paperlathe_cli.flags import api_base_option, model_option
from paperlathe_cli.services import all_services


@click.command()
@model_option
@api_base_option
def mcp(model: str | None, api_base: str | None) -> None:
    """Serve the Model Context Protocol on stdin and stdout, with this machine's own jobs."""
    settings = load_settings(model=model, api_base=api_base)
    if settings.server:
        raise InputError(
            "`paperlathe mcp` works on this machine's own jobs, but PAPERLATHE_SERVER names a "
            "gateway. Point the assistant at that gateway's /mcp, or unset it."
        )
    telemetry.configure("mcp", settings)
    asyncio.run(_serve(settings.model_copy(update={"nats_url": None, "max_running_jobs": 0})))


async def _serve(settings: Settings) -> None:
    from paperlathe_gateway.jobs import Caller
    from paperlathe_gateway.mcp_server.access import Access
    from paperlathe_gateway.mcp_server.server import serve_stdio

    jobs: set[str] = set()
    async with (
        open_backends(settings, only_jobs=jobs) as backends,
        run_services(backends, all_services(), drain=0),
    ):
        await serve_stdio(Access(Caller(backends, LOCAL_OWNER), local=True, work_on=jobs.add))
