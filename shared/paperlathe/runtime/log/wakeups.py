"""Lets tasks sleep until a name is called."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress


class Wakeups:
    def __init__(self) -> None:
        self._bells: dict[str, set[asyncio.Event]] = {}

    @contextmanager
    def listen(self, name: str) -> Iterator[asyncio.Event]:
        """Listen before looking, so that nothing falls between the look and the sleep."""
        wakeup = asyncio.Event()
        self._bells.setdefault(name, set()).add(wakeup)
        try:
            yield wakeup
        finally:
            self._bells[name].remove(wakeup)
            if not self._bells[name]:
                del self._bells[name]

    def wake(self, name: str) -> None:
        for wakeup in self._bells.get(name, ()):
            wakeup.set()


async def wait_for_wakeup(wakeup: asyncio.Event, seconds: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await wakeup.wait()
