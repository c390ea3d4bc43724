"""Reads the progress that a run appends to its folder. None of it is trusted."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from pydantic import FiniteFloat, ValidationError

from paperlathe.events import RunProgressed
from paperlathe.formats import Stored, Value
from paperlathe.sandbox.files import open_output

T = TypeVar("T")
FILE = "progress.jsonl"
KEPT_LINES, CURVE_POINTS = 1000, 50
MAX_CURVES, NAME_CHARS = 12, 60
READ_BYTES = 1 << 20


class ProgressLine(Value):
    done: FiniteFloat
    total: FiniteFloat
    seconds: FiniteFloat
    """By the program's own clock, since it last started."""
    curves: dict[str, FiniteFloat] = {}


class EarlierProgress(Stored):
    """How a run got to its checkpoint."""

    seconds: float = 0.0
    lines: list[ProgressLine] = []


class Progress:
    def __init__(self, folder: Path, earlier: EarlierProgress) -> None:
        self._folder, self._earlier = folder, earlier
        self._offset, self._count, self._stride = 0, 0, 1
        self._kept: list[ProgressLine] = []
        self._latest: ProgressLine | None = None

    @property
    def lines(self) -> list[ProgressLine]:
        """Evenly thinned, with the first and the latest."""
        fresh = list(self._kept)
        if self._latest and fresh[-1] is not self._latest:
            fresh.append(self._latest)
        before = [line for line in self._earlier.lines if not fresh or line.done < fresh[0].done]
        return before + fresh

    def so_far(self, seconds: float) -> EarlierProgress:
        lines = thinned(self.lines, KEPT_LINES)
        return EarlierProgress(seconds=self._earlier.seconds + seconds, lines=lines)

    def read(self) -> bool:
        """Take in the new lines. True if they say anything new."""
        if not (file := open_output(self._folder, FILE)):
            return False
        with file:
            start = max(self._offset, file.seek(0, 2) - READ_BYTES)
            file.seek(start)
            whole, newline, _ = file.read(READ_BYTES).rpartition(b"\n")
        self._offset, moved = start + len(whole) + len(newline), False
        for text in whole.splitlines():
            with suppress(ValidationError):
                moved |= self._add(ProgressLine.model_validate_json(text))
        return moved

    def event(self, step: str, seconds: float) -> RunProgressed | None:
        if not (line := self._latest):
            return None
        first, left = self._kept[0], None
        if line.done > first.done:
            pace = (line.seconds - first.seconds) / (line.done - first.done)
            left = round(min(max(0.0, pace * (line.total - line.done)), 1e12), 1)
        return RunProgressed(
            step=step,
            done=line.done,
            total=line.total,
            seconds=round(self._earlier.seconds + seconds, 1),
            seconds_left=left,
            curves=line.curves,
        )

    def _add(self, line: ProgressLine) -> bool:
        curves = {name[:NAME_CHARS]: v for name, v in list(line.curves.items())[:MAX_CURVES]}
        before, self._latest = self._latest, line.model_copy(update={"curves": curves})
        if self._count % self._stride == 0:
            self._kept.append(self._latest)
        self._count += 1
        if len(self._kept) > KEPT_LINES:
            self._kept, self._stride = self._kept[::2], self._stride * 2
        return before is None or (before.done, before.curves) != (line.done, curves)


def curves_of(lines: Sequence[ProgressLine]) -> dict[str, list[tuple[float, float]]]:
    curves: dict[str, list[tuple[float, float]]] = {}
    for line in lines:
        for name, value in line.curves.items():
            curves.setdefault(name, []).append((line.done, value))
    return {name: thinned(curves[name], CURVE_POINTS) for name in list(curves)[:MAX_CURVES]}


def thinned(items: Sequence[T], most: int) -> list[T]:
    if len(items) <= most:
        return list(items)
    return [items[round(place * (len(items) - 1) / (most - 1))] for place in range(most)]
