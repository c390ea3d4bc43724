"""One pace for all of a process's calls to a model, so that a rate limit slows them together."""

import asyncio
import time
from dataclasses import dataclass

FIRST_GAP, LONGEST_GAP = 0.1, 20.0
LONGEST_PAUSE = 300.0


@dataclass
class Pace:
    next_start: float = 0.0
    gap: float = 0.0
    """Seconds between the starts of calls. A rate limit doubles it, and each reply shrinks it."""
    slowed_at: float = 0.0
    limited_since: float | None = None
    refused_at: float = 0.0

    async def start(self) -> float:
        while (now := time.monotonic()) < self.next_start:
            await asyncio.sleep(self.next_start - now)
        self.next_start = now + self.gap
        return now

    def slow_down(self, started: float, retry_after: float | None) -> float:
        """Returns the seconds for which nothing but refusals has come."""
        now = time.monotonic()
        # Calls that were in flight together are refused together, which is one signal.
        if started >= self.slowed_at:
            self.gap, self.slowed_at = min(max(self.gap * 2, FIRST_GAP), LONGEST_GAP), now
        pause = max(self.gap, 1.0) if retry_after is None else min(retry_after, LONGEST_PAUSE)
        self.next_start = max(self.next_start, now + pause)
        # After a longer gap than any pause, nobody was calling, and that time does not count.
        if self.limited_since is None or started - self.refused_at > 2 * LONGEST_PAUSE:
            self.limited_since = now
        self.refused_at = now
        return now - self.limited_since

    def speed_up(self) -> None:
        self.gap = self.gap * 0.8 if self.gap > FIRST_GAP / 4 else 0.0
        self.limited_since = None
