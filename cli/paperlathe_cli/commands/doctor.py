"""`doctor`: what would stop a job, found before one is paid for."""

import asyncio
from collections.abc import Callable

import click

from paperlathe.errors import InputError, PaperlatheError, Unavailable
from paperlathe.model.choice import choose_model
from paperlathe.runtime.backends import open_backends
from paperlathe.settings import Settings, load_settings
from paperlathe_cli.flags import api_base_option, model_option, server_option
from paperlathe_cli.session import connect
from paperlathe_cli.terminal import emit, inert

CONNECT_SECONDS = 10


@click.command()
@model_option
@api_base_option
@server_option
def doctor(model: str | None, api_base: str | None, server: str | None) -> int:
    """Check the storage, the model's settings and the sandbox, or a server. It calls no model."""
    settings = load_settings(model=model, api_base=api_base, server=server)
    checks: dict[str, Callable[[Settings], str]] = (
        {"server": _server}
        if settings.server
        else {"storage": _storage, "model": _model, "sandbox": _sandbox}
    )
    failed = False
    for name, check in checks.items():
        try:
            mark, found = "ok", check(settings)
        except PaperlatheError as error:
            mark, found, failed = "FAIL", str(error), True
        emit(inert(f"{mark:5} {name:8} {settings.redact(found)}").replace("\n", "\n" + " " * 15))
    return int(failed)


def _server(settings: Settings) -> str:
    with connect(settings.server) as client:
        offer = client.models()
        client.check()
        return f"{client.url} is ready, and offers {', '.join(offer.models)}"


def _storage(settings: Settings) -> str:
    async def check() -> None:
        async with asyncio.timeout(CONNECT_SECONDS), open_backends(settings) as backends:
            await backends.log.check()
            await backends.store.check()

    try:
        asyncio.run(check())
    except TimeoutError:
        raise Unavailable("No answer. Check PAPERLATHE_NATS_URL and PAPERLATHE_S3_URL.") from None
    return "NATS and S3 answer" if settings.nats_url else str(settings.home)


def _model(settings: Settings) -> str:
    choice = choose_model(settings)
    return choice.note or choice.name + (f" at {settings.api_base}" if settings.api_base else "")


def _sandbox(settings: Settings) -> str:
    from paperlathe.sandbox import choose_sandbox, diagnose

    if sandbox := asyncio.run(choose_sandbox(settings)):
        return sandbox.name + ("" if sandbox.has_loopback else " (web pages cannot be checked)")
    reasons = "".join(f"\n{found.name}: {found.reason}" for found in asyncio.run(diagnose()))
    raise InputError(f"None works here, so generated code would not be run.{reasons}")
