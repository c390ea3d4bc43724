"""The signs that a table's structure may have been misread."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from paperlathe.document import Cell, Grid
from paperlathe.tables.roles import MISSING
from paperlathe_ingest.pdf.geometry import around
from paperlathe_ingest.pdf.tables.columns import FEWEST_RESULTS, Column
from paperlathe_ingest.pdf.tables.fragments import ALIGNED, Fragment, Row
from paperlathe_ingest.pdf.tables.ruling import Ruling

WORDED = re.compile(r"[^\W_]")
RESULT = re.compile(r"[-−+]?\d+\.\d[\d./%]*")
LAST_RESULT = re.compile(r"(?<=[\w)\]] )\d\d+\.(\d+)$")
FINE = re.compile(r"(?<![\w.])\d+\.\d+(?=[%$]*$)")
LEADING_ON = (" of", " and", " the", " for")
MOST_REPEATED = 0.25
"""If more of a table's columns or rows repeat earlier ones, the names of their groups are lost."""


def doubts_about(
    heads: Sequence[Fragment], body: Row, columns: Sequence[Column], ruling: Ruling
) -> set[str]:
    places = Counter((cell.top, cell.first) for cell in body if cell.is_value)
    headed = {column for head in heads for column in head.columns}
    headless = (c for c in body if c.is_decimal and c.first > 0 and c.first not in headed)
    found = {
        "the text forms no grid": len(columns) < 2 or not body,
        "two numbers fell into one cell": any(count > 1 for count in places.values()),
        "a column of numbers has no head": bool(heads) and any(headless),
        "several heads may have been read as one": any(
            _is_crowded(head, heads, columns) for head in heads
        ),
        "rows of results may have been read as heads": sum(map(_stacks_numbers, heads)) > 1,
        "a label may hold its row's first result": _has_results_in_labels(body),
        "nothing shows where a section ends": _has_plain_section(body, ruling),
        "a row of its body looks like heads": _has_heads_in_body(heads, body, columns),
    }
    return {doubt for doubt, holds in found.items() if holds}


def _stacks_numbers(cell: Fragment) -> bool:
    return sum(RESULT.fullmatch(line.plain) is not None for line in cell.lines) > 1


def _has_results_in_labels(body: Row) -> bool:
    """Whether several texts end in different numbers that are as fine as the next in their rows."""
    places = {(cell.top, cell.first): cell for cell in body}
    found = {
        end[0]
        for cell in body
        if (end := LAST_RESULT.search(cell.plain))
        and not cell.opens_with_number
        and (after := places.get((cell.top, cell.last + 1)))
        and after.is_decimal
        and len(after.plain.partition(".")[2]) == len(end[1])
    }
    return len(found) >= FEWEST_RESULTS


def _has_heads_in_body(heads: Sequence[Fragment], body: Row, columns: Sequence[Column]) -> bool:
    """Whether a row with no label of its own has words in several columns of numbers."""
    numeric = {at for at, column in enumerate(columns) if at and column.is_numeric}
    worded = Counter(
        cell.top
        for cell in body
        if cell.first in numeric and cell.plain[0].isalpha() and not MISSING.match(cell.plain)
    )
    labelled = {
        row
        for cell in body
        if cell.first < min(numeric, default=1)
        for row in range(cell.top, cell.bottom + 1)
    }
    stubs = {head.plain for head in heads if head.first == 0}
    labelled -= {
        row for cell in body if cell.plain in stubs for row in range(cell.top, cell.bottom + 1)
    }
    return any(count > 1 and row not in labelled for row, count in worded.items())


def _is_crowded(head: Fragment, heads: Sequence[Fragment], columns: Sequence[Column]) -> bool:
    """Whether a head fills its columns and has a word for each, and several have no other."""
    own = columns[head.first : head.last + 1]
    if len(own) < 2 or not all(column.is_numeric for column in own):
        return False
    narrower = {at for o in heads if len(o.columns) < len(own) for at in o.columns}
    divided = len(set(head.columns) - narrower) < 2
    return (
        not divided and head.plain.count(" ") >= len(own) - 1 and head.spans(around(own), head.size)
    )


def _has_plain_section(body: Row, ruling: Ruling) -> bool:
    """Whether a lone label looks just like its neighbours, after rows that are in no section."""
    filled = Counter(row for cell in body for row in range(cell.top, cell.bottom + 1))
    labels = sorted((cell for cell in body if cell.last == 0), key=lambda cell: cell.top)
    return (
        filled[0] > 1
        and any(cell.is_value for cell in body)
        and any(
            filled[label.top] == 1
            and not (
                ruling.parts(before.last_base, label.base, label.x)
                and ruling.parts(label.last_base, after.base, label.x)
            )
            and before.face == label.face == after.face
            and abs(label.x0 - after.x0) < ALIGNED * label.size
            and label.base - before.last_base < after.base - label.last_base + ALIGNED * label.size
            for before, label, after in zip(labels, labels[1:], labels[2:], strict=False)
        )
    )


def doubts_about_grid(grid: Grid) -> set[str]:
    """What does not make sense in the finished grid, however it was read."""
    numbers = [cell for cell in grid.cells if cell.role == "data" and cell.value is not None]
    columns = [heads for _, heads in sorted({c.column: c.heads for c in numbers}.items())]
    rows = [labels for _, labels in sorted({c.row: c.labels for c in numbers}.items())]
    names = [cell for cell in grid.cells if cell.role != "data"]
    folded = any(
        c.role == "label" and c.column > min(n.column for n in numbers) for c in names if numbers
    )
    found = {
        "its heads and labels do not tell its numbers apart": (
            _count_repeats(columns) > MOST_REPEATED * len(columns) * folded
            or _count_repeats(rows) > MOST_REPEATED * len(rows)
        ),
        "a head or a label is broken in two": any(_is_unclosed(cell.text) for cell in names),
        "a label and its row may have been parted": _has_parted_row(grid, numbers),
        "a row of results may have been read as heads": _has_results_for_heads(names, numbers),
    }
    return {doubt for doubt, holds in found.items() if holds and len(numbers) > len(rows) > 1}


def _count_repeats(paths: Sequence[tuple[str, ...]]) -> int:
    """How often a head or a label follows another just as it did before."""
    steps = [(a, b) for a, b in pairwise(paths) if a != b and WORDED.search("".join(a + b))]
    return len(steps) - len(set(steps))


def _is_unclosed(text: str) -> bool:
    return sum(map(text.count, "([")) > sum(map(text.count, ")]")) or text.endswith(LEADING_ON)


def _has_parted_row(grid: Grid, numbers: Sequence[Cell]) -> bool:
    """Whether a row between the numbers has only labels, or one has none though the others do."""
    taken: dict[str, set[int]] = {"label": set(), "data": set()}
    for cell in grid.cells:
        taken.get(cell.role, set()).update(range(cell.row, cell.row + cell.row_span))
    rows = {cell.row for cell in numbers}
    bare = any(
        min(rows, default=0) < row < max(rows, default=0) for row in taken["label"] - taken["data"]
    )
    worded = any(
        c.role == "label" and WORDED.search(c.text.replace("checkmark", "")) for c in grid.cells
    )
    return bare or (worded and bool(rows - taken["label"]))


def _has_results_for_heads(names: Sequence[Cell], numbers: Sequence[Cell]) -> bool:
    """Whether heads end in decimals that neither rise nor fall, as a setting's would."""
    lowest = {cell.column: cell for cell in names if cell.role == "head" and cell.column}
    values = [float(end[0]) for c in lowest.values() if (end := FINE.search(c.text))]
    turns = values not in (sorted(values), sorted(values, reverse=True))
    return turns and len(set(values)) == len(values) > len({c.column for c in numbers}) / 2
