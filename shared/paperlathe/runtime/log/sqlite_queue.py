"""The embedded queue. Each process holds a file lock, so that others see at once when it dies."""

import asyncio
import json
import logging
import secrets
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from paperlathe.errors import Unavailable
from paperlathe.events import Record
from paperlathe.runtime.log import Receiver
from paperlathe.runtime.log.database import RECORDS, Database, record_of
from paperlathe.runtime.log.wakeups import Wakeups, wait_for_wakeup

POLL_SECONDS = 0.25
"""Covers what rings no bell: a retry that falls due, and a job added to `only_jobs`."""
FAMILY = "substr(job, 1, instr(job || '--', '--') - 1)"
"""A child job, `PARENT--NAME`, goes to the process that works on its parent."""
logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Queue:
    database: Database
    locks: Path
    holder: str
    ack_wait: float
    only_jobs: set[str] | None
    wakeups: Wakeups

    async def claim(self, event_type: str) -> "Claim | None":
        jobs = None if self.only_jobs is None else json.dumps(sorted(self.only_jobs))
        # Looking first spares an idle process the write lock.
        while due := await self.database.rows(
            "SELECT seq, attempts FROM queue WHERE type = ? AND due <= ? AND "
            f"(? IS NULL OR {FAMILY} IN (SELECT value FROM json_each(?))) ORDER BY seq LIMIT 1",
            *(event_type, time.time(), jobs, jobs),
        ):
            seq, attempts = due[0]
            won = await self.database.rows(
                "UPDATE queue SET holder = ?, due = ?, attempts = attempts + 1 "
                "WHERE seq = ? AND attempts = ? RETURNING seq",
                *(self.holder, time.time() + self.ack_wait, seq, attempts),
            )
            if won and (rows := await self.database.rows(f"{RECORDS} WHERE seq = ?", seq)):
                return Claim(self, record_of(rows[0]), attempts + 1)
        return None

    async def release_the_dead(self) -> None:
        holders = await self.database.rows(
            "SELECT DISTINCT holder FROM queue WHERE holder != ?", self.holder
        )
        for (holder,) in holders:
            if _has_died(self.locks / holder):
                await self.database.rows(
                    "UPDATE queue SET holder = NULL, due = 0 WHERE holder = ?", holder
                )


def _has_died(lock: Path) -> bool:
    try:
        with FileLock(lock, timeout=0):
            lock.unlink(missing_ok=True)
    except Timeout:
        return False
    return True


@asynccontextmanager
async def open_queue(
    database: Database, ack_wait: float, only_jobs: set[str] | None
) -> AsyncIterator[Queue]:
    locks, holder = database.path.parent / "workers", secrets.token_hex(8)
    locks.mkdir(exist_ok=True)
    with FileLock(locks / holder, thread_local=False):
        try:
            queue = Queue(database, locks, holder, ack_wait, only_jobs, Wakeups())
            await queue.release_the_dead()
            yield queue
        finally:
            (locks / holder).unlink(missing_ok=True)


@dataclass(frozen=True)
class Claim:
    queue: Queue
    record: Record
    attempt: int

    async def heartbeat(self) -> None:
        await self._hold(self.queue.holder, self.queue.ack_wait)

    async def ack(self) -> None:
        await self.queue.database.rows("DELETE FROM queue WHERE seq = ?", self.record.seq)

    async def retry(self, delay: float) -> None:
        await self._hold(None, delay)

    async def _hold(self, holder: str | None, seconds: float) -> None:
        await self.queue.database.rows(
            "UPDATE queue SET holder = ?, due = ? WHERE seq = ? AND holder = ?",
            *(holder, time.time() + seconds, self.record.seq, self.queue.holder),
        )


class QueueConsumer:
    def __init__(self, queue: Queue, event_type: str, slots: int, receiver: Receiver) -> None:
        self._queue, self._type, self._slots, self._receiver = queue, event_type, slots, receiver
        self._busy: set[asyncio.Task[None]] = set()
        self._stopping = False
        self._pump = asyncio.create_task(self._run())

    async def stop(self) -> None:
        self._stopping = True
        self._queue.wakeups.wake(self._type)
        await self._pump
        if self._busy:
            await asyncio.wait(self._busy)

    async def _run(self) -> None:
        while not self._stopping:
            with self._queue.wakeups.listen(self._type) as wakeup:
                try:
                    with suppress(Unavailable):
                        await self._fill_slots()
                except Exception:
                    logger.exception("Cannot read a queued %s event.", self._type)
                await wait_for_wakeup(wakeup, POLL_SECONDS)

    async def _fill_slots(self) -> None:
        while not self._stopping and len(self._busy) < self._slots:
            if not (claim := await self._queue.claim(self._type)):
                return
            task = asyncio.ensure_future(self._receiver(claim))
            self._busy.add(task)
            task.add_done_callback(self._free_slot)

    def _free_slot(self, task: asyncio.Task[None]) -> None:
        self._busy.discard(task)
        self._queue.wakeups.wake(self._type)
