"""`doctor`: what would stop a job, found before one is paid for."""

import asyncio
from collections.abc import Callable

import click

from paperlathe.errors import InputError, PaperlatheError, Unavailable
from paperlathe.model.choice import choose_model
from paperlathe.model.recording import REPLAY
from paperlathe.model.trial import try_model
from paperlathe.runtime.backends import open_backends
from paperlathe.settings import Settings, load_settings
from paperlathe_cli.flags import api_base_option, model_option, server_option
from paperlathe_cli.session import connect
from paperlathe_cli.terminal import emit, terminal_safe

CONNECT_SECONDS = 10


@click.command()
@model_option
@api_base_option
@server_option
@click.option("--no-calls", is_flag=True, help="Check the model's settings, but do not call it.")
def doctor(model: str | None, api_base: str | None, server: str | None, no_calls: bool) -> int:
    """Check the storage, the model and the sandbox, or a server.

    Each model gets about five small calls, which cost a few cents at most. A `warn` line names
    something that a job can run without. The exit code is 1 if a line says `FAIL`.
    """
    settings = load_settings(model=model, api_base=api_base, server=server)
    checks: dict[str, Callable[[Settings], str]] = (
        {"server": _server}
        if settings.server
        else {"storage": _storage, "model": _model, "sandbox": _sandbox}
    )
    failed = set()
    for name, check in checks.items():
        try:
            _show(settings, "ok", name, check(settings))
        except PaperlatheError as error:
            _show(settings, "FAIL", name, str(error))
            failed.add(name)
    if not (settings.server or no_calls or "model" in failed):
        failed |= asyncio.run(_try_models(settings))
    return int(bool(failed))


def _show(settings: Settings, mark: str, name: str, found: str) -> None:
    emit(
        terminal_safe(f"{mark:5} {name:8} {settings.redact(found)}").replace("\n", "\n" + " " * 15)
    )


async def _try_models(settings: Settings) -> set[str]:
    """The names of the checks that failed."""
    default = choose_model(settings).name
    if default.startswith(REPLAY):
        return set()
    failed = set()
    for name in dict.fromkeys([default, *settings.role_models.values()]):
        if name.startswith(REPLAY):
            continue
        async for finding in try_model(settings, name):
            _show(settings, finding.mark, finding.check, finding.detail)
            if finding.mark == "FAIL":
                failed.add(finding.check)
    return failed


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
