"""Looks after a command while it runs: its time, its progress, its checkpoints, and its end."""

import asyncio
import time
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from paperlathe.errors import Unavailable
from paperlathe.reproduction.ledger import Meter
from paperlathe.reproduction.runs import Cause
from paperlathe.runtime.job import Job
from paperlathe.sandbox import CommandResult
from paperlathe.sandbox.allowance import Allowance
from paperlathe_runner.checkpoints import Checkpoints, version_in
from paperlathe_runner.progress import Progress

LOOK_SECONDS = 0.5
IDLE_SHARE = 0.005
"""A run that uses less of one core than this is doing nothing."""
REPORT_SECONDS, REPORT_SHARE = 2.0, 0.02
"""Progress is published this often, or after this share of the time so far if that is longer."""


@dataclass
class Watch:
    job: Job
    step: str
    folder: Path
    meter: Meter
    progress: Progress
    checkpoints: Checkpoints | None
    _moved_at: float = 0.0

    async def over(
        self, command: Coroutine[Any, Any, CommandResult], allowance: Allowance
    ) -> tuple[CommandResult, Cause | None]:
        """How the command ended, and why it was stopped if it was."""
        running = asyncio.create_task(command)
        duties = [
            self._supply(allowance),
            self._notice_hang(allowance),
            self._notice_cancellation(),
        ]
        if self.checkpoints:
            duties += [self._report(), self._store(self.checkpoints)]
        watchers = [asyncio.create_task(duty) for duty in duties]
        try:
            await asyncio.wait([running, *watchers], return_when=asyncio.FIRST_COMPLETED)
            ended = [] if running.done() else [each for each in watchers if each.done()]
        finally:
            allowance.stop()
            for watcher in watchers:
                watcher.cancel()
            await asyncio.gather(asyncio.shield(running), *watchers, return_exceptions=True)
            if allowance.used is not None:
                await self.meter.settle(allowance.used)
        self.progress.read()
        return running.result(), ended[0].result() if ended else None

    async def _supply(self, allowance: Allowance) -> Cause:
        await self.meter.supply(allowance)
        return "budget"

    @property
    def silence(self) -> float:
        """Seconds of running since the last progress or checkpoint."""
        return self.meter.seconds - self._moved_at

    async def _notice_hang(self, allowance: Allowance) -> Cause:
        """An idle run is given less time than a busy one, which may be in one long library call."""
        settings, checkpoint = self.job.settings, version_in(self.folder)
        cpu, cpu_at = 0.0, 0.0
        while self.silence <= settings.run_silence:
            await asyncio.sleep(LOOK_SECONDS)
            before, checkpoint, now = checkpoint, version_in(self.folder), self.meter.seconds
            if self.progress.read() or checkpoint != before:
                self._moved_at = now
            elif min(self.silence, now - cpu_at) > settings.run_idle / 2:
                earlier, cpu = cpu, allowance.cpu_seconds()
                if cpu_at > self._moved_at and abs(cpu - earlier) < IDLE_SHARE * (now - cpu_at):
                    break
                cpu_at = now
        return "hang"

    async def _notice_cancellation(self) -> Cause:
        while True:
            await asyncio.sleep(LOOK_SECONDS)
            with suppress(Unavailable):
                if self.step in (await self.job.state()).cancelled_runs:
                    return "cancelled"

    async def _report(self) -> Cause:
        began = time.monotonic()
        while True:
            await asyncio.sleep(max(REPORT_SECONDS, (time.monotonic() - began) * REPORT_SHARE))
            if event := self.progress.event(self.step, self.meter.seconds):
                with suppress(Unavailable):
                    await self.job.publish(event)

    async def _store(self, checkpoints: Checkpoints) -> Cause:
        seen = version_in(self.folder)
        while True:
            await asyncio.sleep(LOOK_SECONDS / 2)
            if (version := version_in(self.folder)) != seen:
                seen = version
                self.progress.read()
                if fault := await checkpoints.save(self.progress.so_far(self.meter.seconds)):
                    with suppress(Unavailable):
                        await self.job.progress(self.step, f"A checkpoint was not stored. {fault}")
