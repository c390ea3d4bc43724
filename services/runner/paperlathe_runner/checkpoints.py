"""Keeps a run's latest checkpoint in the store. The file is the program's own, and never parsed."""

import io
import os
from contextlib import suppress
from pathlib import Path

from paperlathe.errors import NotFound, Unavailable
from paperlathe.events import Step
from paperlathe.reproduction.runs import RunInputs, checkpoint_slots
from paperlathe.runtime.job import Job, persist
from paperlathe.sandbox.files import open_output
from paperlathe_runner.progress import EarlierProgress

FILE = "checkpoint.pickle"
Version = tuple[int, int, int]


class Checkpoints:
    def __init__(self, job: Job, step: Step, inputs: RunInputs, folder: Path) -> None:
        self._job, self._store, self._step, self._folder = job, job.backends.store, step, folder
        self._slot, self._progress_slot = checkpoint_slots(inputs)
        self._stored: Version | None = None

    async def restore(self) -> EarlierProgress:
        """Put the stored checkpoint, if there is one, where the program looks for it."""
        job, store = self._job, self._store
        with suppress(NotFound):
            path = self._folder / FILE
            await persist(lambda: store.get_file(job.id, self._slot, path), job.patience)
            self._stored = _version(path.stat())
            await job.progress(self._step.id, "Resuming from its checkpoint")
            return await job.load(EarlierProgress, self._progress_slot)
        return EarlierProgress()

    async def save(self, progress: EarlierProgress, patience: float = 0.0) -> str | None:
        """Store the checkpoint if it is new. Returns why it could not, which stops no run."""
        job, store = self._job, self._store

        async def upload() -> None:
            if not (file := open_output(self._folder, FILE)):
                return
            with file:
                version = _version(os.fstat(file.fileno()))
                if version != self._stored:
                    await store.replace(job.id, self._slot, file)
                    notes = io.BytesIO(progress.model_dump_json().encode())
                    await store.replace(job.id, self._progress_slot, notes)
                    self._stored = version

        try:
            await persist(upload, patience)
        except Unavailable as error:
            return str(error)
        return None


def version_in(folder: Path) -> Version | None:
    with suppress(OSError):
        return _version((folder / FILE).lstat())
    return None


async def discard(job: Job, inputs: RunInputs) -> None:
    with suppress(Unavailable):
        for slot in checkpoint_slots(inputs):
            await job.backends.store.remove(job.id, slot)


def _version(status: os.stat_result) -> Version:
    return status.st_ino, status.st_mtime_ns, status.st_size
