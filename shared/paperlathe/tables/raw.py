"""Cells as a reader finds them, before their roles are known."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import product

from paperlathe.text import printable

MAX_COLUMN_SPAN = 100
"""A file may claim any span, and none that is printed is wider than this."""


@dataclass(frozen=True, slots=True)
class RawCell:
    text: str
    """Markdown with inline maths in `$`. Bars need no escaping."""
    row: int = 0
    column: int = 0
    row_span: int = 1
    column_span: int = 1
    indent: int = 0
    """In the first column, a label that is indented more than one above it belongs to that one."""

    @property
    def rows(self) -> range:
        return range(self.row, self.row + self.row_span)

    @property
    def columns(self) -> range:
        return range(self.column, self.column + self.column_span)


def place_rows(rows: Sequence[Sequence[RawCell | str]]) -> list[RawCell]:
    """Gives each cell the next free place in its row, as HTML does."""
    placed: list[RawCell] = []
    free_from: dict[int, int] = {}
    for row, cells in enumerate(rows):
        column = 0
        for each in cells:
            cell = RawCell(each) if isinstance(each, str) else each
            while free_from.get(column, 0) > row:
                column += 1
            down = max(1, min(cell.row_span, len(rows) - row))
            across = max(1, min(cell.column_span, MAX_COLUMN_SPAN))
            placed.append(RawCell(cell.text, row, column, down, across, cell.indent))
            free_from.update(dict.fromkeys(placed[-1].columns, row + down))
            column += across
    return placed


def without_overlaps(cells: Iterable[RawCell]) -> list[RawCell]:
    """The cells that have text, in order. A span ends where it would cover another's text, and
    texts that start in one place are joined."""
    cells = list(cells)
    height = max((cell.row + 1 for cell in cells), default=0)
    starts: dict[tuple[int, int], RawCell] = {}
    for cell in cells:
        if text := " ".join(printable(cell.text).split()):
            place = max(cell.row, 0), max(cell.column, 0)
            text = f"{starts[place].text} {text}" if place in starts else text
            down = min(cell.rows.stop, height) - place[0]
            across = min(cell.column_span, MAX_COLUMN_SPAN)
            starts[place] = RawCell(text, *place, down, across, cell.indent)
    taken, kept = set(starts), []
    for (row, column), cell in sorted(starts.items()):
        across = down = 1
        while across < cell.column_span and (row, column + across) not in taken:
            across += 1
        columns = range(column, column + across)
        while down < cell.row_span and taken.isdisjoint(product([row + down], columns)):
            down += 1
        kept.append(replace(cell, row_span=down, column_span=across))
        taken.update(product(kept[-1].rows, columns))
    return kept
