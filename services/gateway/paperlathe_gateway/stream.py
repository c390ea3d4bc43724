"""A job's log as server-sent events."""

import asyncio
from collections.abc import AsyncIterator

from fastapi.sse import KEEPALIVE_COMMENT, format_sse_event

from paperlathe.errors import Unavailable
from paperlathe.events import Deleted, Finished, Record
from paperlathe.runtime.job import Job

ON_REQUEST = {
    "transcribed",
    "run_ready",
    "gpu_run_ready",
    "run_progressed",
    "run_cancelled",
    "compute_reserved",
    "compute_settled",
}
"""The types that are newer than release 0.1.0, whose client fails on one that it does not know."""


def is_last(record: Record) -> bool:
    return isinstance(record.event, Finished | Deleted)


async def stream_events(
    job: Job,
    records: list[Record],
    position: int,
    seen: int,
    closing: asyncio.Event | None,
    all_types: bool,
) -> AsyncIterator[bytes]:
    """These records, then new ones until the job ends or `closing` is set; None follows nothing.

    The records follow `position`. Those up to `seen` are not sent, but can end the stream.
    """
    while True:
        is_silent = True
        for record in records:
            position = record.seq
            if position > seen and (all_types or record.event.type not in ON_REQUEST):
                is_silent = False
                data = record.model_dump_json()
                yield format_sse_event(data_str=data, event=record.event.type, id=str(position))
            if is_last(record):
                return
        if closing is None or closing.is_set():
            return
        if is_silent:
            yield KEEPALIVE_COMMENT
        try:
            await _wait(job, position, closing)
            records = await job.backends.log.read(job.id, position)
        except Unavailable:
            # The status has been sent. The reader reconnects, and gets a 503 or what it missed.
            return


async def _wait(job: Job, after: int, closing: asyncio.Event) -> None:
    news = asyncio.create_task(job.wait(after, job.settings.keep_alive))
    closed = asyncio.create_task(closing.wait())
    try:
        await asyncio.wait([news, closed], return_when=asyncio.FIRST_COMPLETED)
        if news.done():
            news.result()
    finally:
        news.cancel()
        closed.cancel()
