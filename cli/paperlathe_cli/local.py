"""A private gateway and the services, on a thread of this process.

Commands then use the same client with and without `--server`. The gateway listens on a free
loopback port, and its one token never leaves the process.
"""

import secrets
from collections.abc import Callable, Iterator
from contextlib import AbstractAsyncContextManager, ExitStack, contextmanager
from functools import cache
from typing import IO, TypeVar

from anyio.from_thread import start_blocking_portal
from pydantic import SecretStr

from paperlathe.api import LOCAL_OWNER
from paperlathe.client import Client
from paperlathe.net.data_upload import Data, FormPart
from paperlathe.runtime.backends import open_backends
from paperlathe.runtime.worker import run_services
from paperlathe.settings import Settings
from paperlathe_cli.services import all_services
from paperlathe_gateway.app import create_app
from paperlathe_gateway.server import listen, serving

T = TypeVar("T")


class _LocalClient(Client):
    """Hands data over as open files, so that its only copy is the job's own."""

    def __init__(self, url: str, token: str, open_files: dict[str, IO[bytes]]) -> None:
        super().__init__(url, token)
        self._open_files = open_files

    def _data_parts(self, data: Data, opened: ExitStack) -> list[FormPart]:
        opened.callback(self._open_files.clear)
        parts: list[FormPart] = []
        for field, (name, content) in super()._data_parts(data, opened):
            if name and not isinstance(content, bytes):
                self._open_files[name], content = content, b""
            parts.append((field, (name, content)))
        return parts


@contextmanager
def local_gateway(settings: Settings) -> Iterator[tuple[Client, Callable[[str], None]]]:
    """Yields a client, and a function that sets this process to work on a job."""
    token = secrets.token_urlsafe()
    settings = settings.model_copy(
        update={
            "nats_url": None,
            "tokens": SecretStr(f"{LOCAL_OWNER}:{token}"),
            "requests_per_minute": 0,
            "max_running_jobs": 0,
            "allow_private_urls": True,
        }
    )
    jobs: set[str] = set()
    with ExitStack() as stack:
        portal = stack.enter_context(start_blocking_portal())

        def enter(manager: AbstractAsyncContextManager[T]) -> T:
            wrapped = portal.wrap_async_context_manager(manager)
            entered = wrapped.__enter__()
            # A KeyboardInterrupt that was thrown into the event loop would stop it mid-clean-up.
            stack.callback(wrapped.__exit__, None, None, None)
            return entered

        backends = enter(open_backends(settings, only_jobs=jobs))
        app = create_app(backends)
        url = enter(serving(app, listen(settings, "127.0.0.1", 0)))

        @cache
        def start_services() -> None:
            enter(run_services(backends, all_services(), drain=0))

        def work_on(job: str) -> None:
            jobs.add(job)
            start_services()

        with _LocalClient(url, token, app.state.open_files) as client:
            yield client, work_on
