"""One pace for all of a process's requests to an outside service."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import TypeVar
from weakref import WeakKeyDictionary

from paperlathe.errors import PaperlatheError
from paperlathe.runtime.pace import Pace

T = TypeVar("T")
ARXIV = "arxiv"
TRIES_WHEN_LIMITED, TRIES_IN_OUTAGE = 6, 2
LONGEST_WAIT = 60.0


class RequestFailed(PaperlatheError):
    """`status` is None if no server answered, and 0 if asking again cannot help."""

    def __init__(
        self, message: str, status: int | None = None, retry_after: float | None = None
    ) -> None:
        super().__init__(message)
        self.status = status
        self.retry_after = retry_after
        """Seconds, where the server named a time to come back."""

    @property
    def is_temporary(self) -> bool:
        return self.status is None or self.status == 429 or self.status >= 500


@dataclass
class _Queue:
    pace: Pace
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)


_queues: WeakKeyDictionary[asyncio.AbstractEventLoop, dict[str, _Queue]] = WeakKeyDictionary()


async def paced(
    service: str, request: Callable[[], Awaitable[T]], *, gap: float, serial: bool = True
) -> T:
    """Makes the request `gap` seconds or more after the last, and again if that may help."""
    queues = _queues.setdefault(asyncio.get_running_loop(), {})
    queue = queues.setdefault(service, _Queue(Pace(gap=gap)))
    tries = 0
    while True:
        async with queue.turn if serial else nullcontext():
            started = await queue.pace.start()
            try:
                result = await request()
            except RequestFailed as error:
                tries += 1
                allowed = TRIES_WHEN_LIMITED if error.status == 429 else TRIES_IN_OUTAGE
                too_long = (error.retry_after or 0) > LONGEST_WAIT
                if not error.is_temporary or tries >= allowed or too_long:
                    raise
                queue.pace.slow_down(started, error.retry_after)
                continue
        queue.pace.speed_up()
        queue.pace.gap = max(queue.pace.gap, gap)
        return result
