"""The running time that a command is given, bit by bit."""

import os
import struct
import threading
from contextlib import suppress
from typing import Self

import psutil


class Allowance:
    """The supervisor pauses the command whenever it has used all that was granted.

    So the command cannot overrun, even if the worker that grants the time is stalled.
    """

    def __init__(self) -> None:
        self.pipe, self._writer = os.pipe()
        self.stopping = threading.Event()
        self.used: float | None = None
        """The seconds for which the command ran, once it has ended."""
        self.supervisor: int | None = None

    def grant(self, seconds: float) -> None:
        os.write(self._writer, struct.pack("d", seconds))

    def cpu_seconds(self) -> float:
        """The processor time of the command's processes so far."""
        seconds = 0.0
        with suppress(psutil.Error):
            for process in (
                psutil.Process(self.supervisor).children(True) if self.supervisor else []
            ):
                with suppress(psutil.Error):
                    seconds += sum(process.cpu_times()[:4])
        return seconds

    def stop(self) -> None:
        self.stopping.set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self.pipe)
        os.close(self._writer)
