"""A handler's view of one job: its state, its log and its blobs."""

import asyncio
import logging
import secrets
import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar, cast

from cachetools import LRUCache
from pydantic import BaseModel, ValidationError

from paperlathe.errors import JobEnded, MachineFault, NotFound, Unavailable
from paperlathe.events import Event, Fact, Inheritance, Progressed, Warned
from paperlathe.formats import identity_of
from paperlathe.plan import PLAN, CodePlan, ResearchPlan
from paperlathe.runtime.log import Appended, Log
from paperlathe.runtime.store import Store
from paperlathe.settings import Settings
from paperlathe.state import JobState, fold

T = TypeVar("T")
M = TypeVar("M", bound=BaseModel)
CACHED_STATES = 128
CACHED_BLOB_BYTES = 32 << 20
MACHINE_FAULTS = logging.getLogger("paperlathe.machine")
"""Told of each, since a job whose log is on the full disk cannot say so itself."""


def new_job_id() -> str:
    return secrets.token_hex(8)


@dataclass
class Backends:
    """The log and the store of a process, with the folds that it has made lately."""

    log: Log
    store: Store
    settings: Settings
    services: set[str] = field(default_factory=set, kw_only=True)
    """The names of those that this process runs."""
    _states: OrderedDict[str, JobState] = field(default_factory=OrderedDict, repr=False)
    _values: LRUCache[tuple[str, str, type], tuple[Any, int]] = field(
        default_factory=lambda: LRUCache(CACHED_BLOB_BYTES, lambda entry: entry[1]), repr=False
    )
    """By job, digest and type, a value that `load_cached` has parsed and the size of its blob."""
    _origin: object = field(default=None, repr=False)

    def job(self, job_id: str, *, patience: float = 0.0) -> "Job":
        return Job(job_id, self, patience)

    async def state(self, job_id: str) -> JobState:
        known = self._states.get(job_id) or JobState(job_id)
        origin, records = self._origin, await self.log.read(job_id, known.seq)
        if self._origin != self.log.origin:
            self._origin = self.log.origin
            self._states.clear()
        if known.seq and origin != self._origin:
            return await self.state(job_id)
        state = fold(known, records)
        newer = self._states.get(job_id)
        if newer and newer.seq > state.seq:
            state = newer
        self._states[job_id] = state
        self._states.move_to_end(job_id)
        if len(self._states) > CACHED_STATES:
            self._states.popitem(last=False)
        return state


@dataclass(frozen=True)
class Job:
    id: str
    backends: Backends
    patience: float = 0.0
    """Seconds for which an outage is waited out in place, so that work in hand is kept."""

    @property
    def settings(self) -> Settings:
        return self.backends.settings

    async def state(self) -> JobState:
        return await self._persist(lambda: self.backends.state(self.id))

    async def live_state(self) -> JobState:
        state = await self.state()
        if state.ended:
            raise JobEnded(f"Job {self.id} has ended.")
        return state

    async def wait(self, after: int, timeout: float) -> None:
        await self._persist(lambda: self.backends.log.wait(self.id, after, timeout))

    async def publish(self, event: Event) -> Appended:
        return await self._persist(lambda: self.backends.log.append(self.id, event))

    async def progress(
        self, step: str, message: str, done: int | None = None, total: int | None = None
    ) -> None:
        message = self.settings.redact(message)
        await self.publish(Progressed(step=step, message=message, done=done, total=total))

    async def warn(self, message: str) -> None:
        await self.publish(Warned(message=self.settings.redact(message)))

    async def put(self, data: bytes) -> str:
        return await self._persist(lambda: self.backends.store.put(self.id, data))

    async def get(self, digest: str) -> bytes:
        with self._held():
            return await self._persist(lambda: self.backends.store.get(self.id, digest))

    async def get_file(self, digest: str, path: Path) -> None:
        with self._held():
            await self._persist(lambda: self.backends.store.get_file(self.id, digest, path))

    @contextmanager
    def _held(self) -> Iterator[None]:
        """A blob is stored before any event names it, so only the store can be at fault."""
        try:
            yield
        except NotFound as error:
            raise MachineFault(
                f"The store has lost a file of job {self.id}. This is a fault of the machine. "
                f"Restore jobs/{self.id}/ from a backup, and a running job goes on by itself; or "
                "submit it again."
            ) from error

    async def save(self, value: BaseModel) -> str:
        return await self.put(value.model_dump_json().encode())

    async def save_once(self, value: BaseModel, earlier: Iterable[str]) -> str:
        """Saves a value, unless one of these blobs has its identity, and returns the blob's name.

        Another release may have written the same value with other fields. Replies and later steps
        are keyed by the name that it got then, so the value keeps that name.
        """
        for digest in dict.fromkeys(earlier):
            with suppress(ValidationError):
                if identity_of(await self.load(type(value), digest)) == identity_of(value):
                    return digest
        return await self.save(value)

    async def save_result(self, step: str, result: BaseModel) -> str:
        """A step that a fork does again, with the same result, changes no later step's inputs."""
        earlier = (await self.inheritance()).results.get(step)
        return await self.save_once(result, [earlier] if earlier else [])

    async def load(self, kind: type[M], digest: str | None) -> M:
        if digest is None:
            raise NotFound(f"Job {self.id} has no {kind.__name__.lower()} yet.")
        return kind.model_validate_json(await self.get(digest))

    async def load_cached(self, kind: type[M], digest: str) -> M:
        """For what is needed again at every event. Callers share the value, and never alter it."""
        cache, key = self.backends._values, (self.id, digest, kind)
        if not (entry := cache.get(key)):
            content = await self.get(digest)
            entry = kind.model_validate_json(content), len(content)
            if len(content) <= cache.maxsize:
                cache[key] = entry
        return cast(M, entry[0])

    async def load_plan(self, digest: str) -> CodePlan | ResearchPlan:
        return PLAN.validate_json(await self.get(digest))

    async def inheritance(self) -> Inheritance:
        digest = (await self.state()).inheritance
        return await self.load_cached(Inheritance, digest) if digest else Inheritance()

    async def _persist(self, attempt: Callable[[], Awaitable[T]]) -> T:
        return await persist(attempt, self.patience)


async def persist(attempt: Callable[[], Awaitable[T]], patience: float) -> T:
    """Try again through an outage of up to `patience` seconds."""
    deadline, pause = time.monotonic() + patience, 0.1
    while True:
        try:
            return await attempt()
        except Unavailable as error:
            if isinstance(error, MachineFault):
                MACHINE_FAULTS.warning("%s", error)
            if time.monotonic() + pause > deadline:
                raise
        await asyncio.sleep(pause)
        pause = min(pause * 2, 2.0)


Handler = Callable[[Any, Job], Awaitable[None]]


@dataclass(frozen=True)
class Service:
    """Each service's `handler` module has one, named `SERVICE`."""

    name: str
    handlers: Mapping[type[Fact], Handler]
    slots: Callable[[Settings, type[Fact]], int] = lambda settings, kind: settings.slots
    """How many events of a type this process takes at once. With none, it leaves that queue."""
