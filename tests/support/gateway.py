"""A real gateway on loopback, on a thread of its own, for tests that speak HTTP to it."""

from contextlib import ExitStack

import httpx
from anyio.from_thread import start_blocking_portal

from paperlathe import Client
from paperlathe.runtime.backends import open_backends
from paperlathe.runtime.worker import run_services
from paperlathe_gateway.app import create_app
from paperlathe_gateway.server import listen, serving


class Gateway:
    def __init__(self, settings, services=(), token=None):
        self.settings, self.services, self.token = settings, services, token
        self.port = 0

    def __enter__(self):
        with ExitStack() as stack:
            self._portal = stack.enter_context(start_blocking_portal())
            self.backends = self._enter(stack, open_backends(self.settings))
            self._enter(stack, run_services(self.backends, self.services, drain=0))
            self._serving = stack.enter_context(ExitStack())
            self.start()
            self.client = stack.enter_context(Client(self.url, self.token))
            headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
            self.http = stack.enter_context(
                httpx.Client(base_url=self.url, headers=headers, timeout=60, trust_env=False)
            )
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *exception):
        self._stack.close()

    def start(self):
        """After `stop`, on the same port."""
        listener = listen(self.settings, "127.0.0.1", self.port)
        self.port = listener.getsockname()[1]
        self.url = self._enter(self._serving, serving(create_app(self.backends), listener))

    def stop(self):
        self._serving.close()

    def call(self, function, *arguments):
        """Run an async function on the gateway's event loop."""
        return self._portal.call(function, *arguments)

    def state(self, job):
        return self.call(self.backends.state, job)

    def publish(self, job, *events):
        for event in events:
            self.call(self.backends.log.append, job, event)

    def put(self, job, value):
        data = value if isinstance(value, bytes) else value.model_dump_json().encode()
        return self.call(self.backends.store.put, job, data)

    def _enter(self, stack, manager):
        return stack.enter_context(self._portal.wrap_async_context_manager(manager))
