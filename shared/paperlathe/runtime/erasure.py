"""Erases jobs: on request, at the retention age, and once more after late workers have stopped."""

import asyncio
import logging
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from datetime import UTC, datetime, timedelta

from paperlathe.errors import Unavailable
from paperlathe.events import Deleted
from paperlathe.runtime.job import Backends, persist

SWEEP_SECONDS = 60.0
ABANDONED_AFTER = timedelta(hours=1)
"""Far longer than storing a job's sources takes."""
CHILD_OWNER = ":research"
"""Owns the jobs `PARENT--NAME`. No token can name it, so they are in nobody's list or allowance."""
CHILDREN_AT_ONCE = 100
logger = logging.getLogger(__name__)


async def erase(backends: Backends, job_id: str) -> None:
    """Leave nothing of the job but a tombstone, which names no owner. It may be repeated."""
    await backends.log.append(job_id, Deleted())
    await _purge(backends, job_id)


@asynccontextmanager
async def creating(backends: Backends, job_id: str, patience: float = 0.0) -> AsyncIterator[None]:
    """Store a new job's blobs and first event inside. If the event never comes, the blobs go."""
    await persist(lambda: backends.store.mark_pending(job_id), patience)
    yield
    with suppress(Unavailable):
        await backends.store.clear_pending(job_id)


async def sweep(backends: Backends, now: datetime) -> None:
    """Do the erasing that is due. Any number of processes may do so at once."""
    log, settings = backends.log, backends.settings
    if settings.retention_days:
        await _expire(backends, now - timedelta(days=settings.retention_days))
    await _erase_orphans(backends)
    for job_id in await log.unswept(now - timedelta(seconds=settings.sweep_delay)):
        with _apart(job_id):
            await _purge(backends, job_id)
            await log.mark_swept(job_id)
    for job_id in await backends.store.pending(now - ABANDONED_AFTER):
        with _apart(job_id):
            if not (await backends.state(job_id)).exists:
                await backends.store.purge(job_id)
            await backends.store.clear_pending(job_id)


async def _expire(backends: Backends, moment: datetime) -> None:
    """The age counts from a job's end, so that its owner always has that long to fetch it."""
    for job_id in await backends.log.created_before(moment):
        with _apart(job_id):
            state = await backends.state(job_id)
            if state.finished and state.updated and state.updated < moment:
                await erase(backends, job_id)
                logger.info(
                    "Erased this job, as it is older than PAPERLATHE_RETENTION_DAYS.",
                    extra={"job": job_id},
                )


async def _erase_orphans(backends: Backends) -> None:
    """A worker erases its own children, unless it is down when their parent ends."""
    cursor = None
    while children := await backends.log.jobs(CHILD_OWNER, cursor, CHILDREN_AT_ONCE):
        for child in children:
            with _apart(child.job):
                if (await backends.state(child.job.partition("--")[0])).ended:
                    await erase(backends, child.job)
        cursor = children[-1].cursor


@contextmanager
def _apart(job_id: str) -> Iterator[None]:
    """One job's fault, such as an event from a newer release, must not keep the others stored."""
    try:
        yield
    except Unavailable:
        raise
    except Exception:
        logger.exception(
            "Could not check whether this job is due to be erased.", extra={"job": job_id}
        )


@asynccontextmanager
async def sweeping(backends: Backends) -> AsyncIterator[None]:
    """Sweep at once, and then regularly while open."""
    task = asyncio.create_task(_keep_sweeping(backends))
    try:
        yield
    finally:
        task.cancel()
        await asyncio.wait([task])


async def _keep_sweeping(backends: Backends) -> None:
    while True:
        try:
            await sweep(backends, datetime.now(UTC))
        except Unavailable as error:
            logger.warning("Erasing old and deleted jobs is put off: %s", error)
        except Exception:
            logger.exception("Erasing old and deleted jobs failed unexpectedly.")
        await asyncio.sleep(min(SWEEP_SECONDS, backends.settings.sweep_delay))


async def _purge(backends: Backends, job_id: str) -> None:
    await backends.log.purge(job_id)
    await backends.store.purge(job_id)
    # Folding the tombstone drops this process's cached copy of the job.
    await backends.state(job_id)
