"""The running time that a command is given, bit by bit."""

import os
import struct
import threading
from typing import Self


class Allowance:
    """The supervisor pauses the command whenever it has used all that was granted.

    So the command cannot overrun, even if the worker that grants the time is stalled.
    """

    def __init__(self) -> None:
        self.pipe, self._writer = os.pipe()
        self.stopping = threading.Event()
        self.used: float | None = None
        """The seconds for which the command ran, once it has ended."""

    def grant(self, seconds: float) -> None:
        os.write(self._writer, struct.pack("d", seconds))

    def stop(self) -> None:
        self.stopping.set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self.pipe)
        os.close(self._writer)
