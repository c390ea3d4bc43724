"""The compute budget, which holds across workers by numbered slices of time in the job's log.

A slice is written before it is used, and counts in full unless its holder gives part of it back.
So a killed worker can waste the end of a slice, but no job runs for longer than its budget.
"""

import asyncio
import math
import secrets
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from paperlathe.errors import JobEnded, Unavailable
from paperlathe.events import ComputeReserved, ComputeSettled
from paperlathe.runtime.job import Job
from paperlathe.sandbox.allowance import Allowance
from paperlathe.settings import Settings
from paperlathe.state import JobState

USUAL_SLICE, LONGEST_SLICE = 4.0, 300.0
LAST_SLICES = 1.0
"""Slices shrink to this as the budget ends, so that no run holds much that another needs."""
GROWTH = 0.1
"""A long run's slices are this share of its time so far, which is about what a kill wastes."""
SETTLE_SECONDS = 3.0
RECHECK_SECONDS = 0.25


def budget_of(state: JobState, settings: Settings) -> float:
    return settings.compute_for(state.request.options.compute)


def seconds_left(state: JobState, settings: Settings) -> float:
    """What is neither spent nor held, in whole milliseconds."""
    left = budget_of(state, settings) - sum(state.compute_by_step.values())
    return max(0.0, math.floor(round(left * 1000, 3)) / 1000)


class Meter:
    """One command's hold on the budget: `reserve`, `supply` while it runs, and `settle`."""

    def __init__(self, job: Job, step: str) -> None:
        self._job, self._step, self._holder = job, step, secrets.token_hex(8)
        self._slices: list[ComputeReserved] = []
        self._granted, self._runs_out = 0.0, 0.0

    @property
    def seconds(self) -> float:
        """About how long the command has run, without its pauses."""
        return self._granted - max(0.0, self._runs_out - time.monotonic())

    async def reserve(self) -> bool:
        """Take the next slice. False if none is left, and no other run may yet give any back."""
        while True:
            state = await self._job.live_state()
            others = self._open_slices_of_others(state)
            if left := seconds_left(state, self._job.settings):
                if await self._take(state, left, len(others)):
                    return True
            elif others:
                await self._job.wait(state.seq, RECHECK_SECONDS)
            else:
                return False

    async def supply(self, allowance: Allowance) -> None:
        """Keep the command running, from the slice in hand on. Returns when it has had the last."""
        while True:
            seconds = self._slices[-1].seconds
            allowance.grant(seconds)
            self._granted += seconds
            self._runs_out = max(self._runs_out, time.monotonic()) + seconds
            await asyncio.sleep(self._runs_out - time.monotonic() - seconds / 2)
            if not await self.reserve():
                await asyncio.sleep(self._runs_out - time.monotonic())
                if not await self.reserve():
                    return

    async def settle(self, used: float) -> None:
        """Give back all but `used` seconds. If the log is down, they stay spent."""
        with suppress(Unavailable, JobEnded, TimeoutError):
            async with asyncio.timeout(SETTLE_SECONDS):
                # The log may hold a slice whose writing was cancelled.
                slices = (await self._job.state()).slices.values()
                for held in (each for each in slices if each.holder == self._holder):
                    if used < held.seconds or held == self._slices[-1]:
                        part = round(min(max(used, 0.0), held.seconds), 3)
                        await self._job.publish(ComputeSettled(number=held.number, used=part))
                    used -= held.seconds

    def _open_slices_of_others(self, state: JobState) -> list[ComputeReserved]:
        now = datetime.now(UTC)
        latest = {held.holder: held for held in state.slices.values()}
        return [
            held
            for holder, held in latest.items()
            if holder != self._holder
            and held.until > now
            and held.number not in state.settled_slices
        ]

    async def _take(self, state: JobState, left: float, others: int) -> bool:
        wanted = min(max(USUAL_SLICE, self._granted * GROWTH), LONGEST_SLICE)
        share = max(left / (2 * others + 2), LAST_SLICES)
        seconds = round(min(wanted, share, left), 3)
        ahead = max(0.0, self._runs_out - time.monotonic())
        claim = ComputeReserved(
            number=len(state.slices) + 1,
            step=self._step,
            seconds=seconds,
            holder=self._holder,
            until=datetime.now(UTC) + timedelta(seconds=ahead + seconds + SETTLE_SECONDS),
        )
        # Not `won`: a write that was repeated after an outage finds itself there.
        if (await self._job.publish(claim)).record.event != claim:
            return False
        self._slices.append(claim)
        return True
