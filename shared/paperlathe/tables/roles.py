"""Tells a table's heads and sections from its data, and which rows a label reaches."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import pairwise

from paperlathe.tables.numbers import is_numeric
from paperlathe.tables.raw import RawCell

MAX_HEAD_ROWS = 5
MISSING = re.compile(
    r"(\$\\mathrm\{)?(n\.[ad]\.|N\.A\.|NaN|N/?A|n/a|OOM|[Rr]ef(erence|erent)?|N[DRS]|ns)(?!\w)"
)
"""What stands in a result's place."""

SUMMARY = re.compile(r"\b(avg|average|mean|total|overall|all)\b", re.I)

Rows = Sequence[Sequence[RawCell]]
"""For each row, the cells that cover it, from left to right."""


def by_row(cells: Sequence[RawCell], height: int) -> list[list[RawCell]]:
    rows: list[list[RawCell]] = [[] for _ in range(height)]
    for cell in sorted(cells, key=lambda cell: cell.column):
        for row in cell.rows:
            rows[row].append(cell)
    return rows


def is_measurement(text: str) -> bool:
    """Heads may be whole numbers, as years and sizes are, but seldom decimals."""
    return is_numeric(text) and ("." in text.rstrip(".") or "±" in text or "\\pm" in text)


def count_head_rows(rows: Rows, rules: Collection[int]) -> int:
    """The heads end at the first rule that no group head stands on, or else with the first row
    that has no group head."""
    if len(rows) < 2:
        return len(rows)
    count, limit = 1, min(MAX_HEAD_ROWS, len(rows) - 1)
    while count < limit and _leads_on(rows, count, rules):
        count += 1
    ruled = min((rule for rule in rules if count <= rule <= limit), default=count)
    between = [cell for row in rows[count:ruled] for cell in row]
    numbers_follow = any(is_numeric(cell.text) for row in rows[ruled:] for cell in row[1:])
    if numbers_follow and not any(is_numeric(cell.text) for cell in between):
        count = ruled
    while count > 1 and len(rows[count - 1]) == 1 and rows[count - 1][0].column == 0:
        count -= 1
    return count


def _leads_on(rows: Rows, count: int, rules: Collection[int]) -> bool:
    """Whether the row after the first `count` is a row of heads too."""
    above, below = rows[count - 1], rows[count]
    if any(cell.row < count for cell in below):
        return True
    divided = [
        group
        for group in above
        if sum(cell.column in group.columns for cell in below) > 1
        and (group.column > 0 or len(above) == 1 or count not in rules)
    ]
    named = below[0].column == 0 and above[0].column == 0 and len(above) > 1
    numbers = is_numeric if count in rules else is_measurement
    return bool(divided) and not (named and any(numbers(cell.text) for cell in below[1:]))


def find_sections(rows: Rows, head_rows: int, width: int) -> set[RawCell]:
    """Text that has a row to itself, over rows that it names."""
    sections = set()
    for row, cells in enumerate(rows[head_rows:-1], head_rows):
        cell = cells[0]
        if len(cells) > 1 or cell.row_span > 1 or cell.row != row or width < 2:
            continue
        if cell.column_span > 1 or (cell.column == 0 and not is_measurement(cell.text)):
            sections.add(cell)
    return sections


def spread_labels(
    body: Sequence[RawCell], label_columns: int, breaks: Collection[int]
) -> list[RawCell]:
    """Lets each label span the blanks that stand for it. `breaks` are the rows that no label
    reaches from above. A label in a later column stays within the label to its left."""
    cells = list(body)
    rows = {row for cell in body for row in cell.rows}
    edges = {*breaks, *(row for row in rows if row - 1 not in rows)}
    edges |= {row + 1 for row in rows if row + 1 not in rows}
    for column in range(label_columns):
        at_row = {
            row: at for at, cell in enumerate(cells) if column in cell.columns for row in cell.rows
        }
        for start, stop in pairwise(sorted(edges)):
            found = list(dict.fromkeys(at_row[row] for row in range(start, stop) if row in at_row))
            labels = [cells[at] for at in found]
            if _may_spread(labels, range(start, stop)):
                for at, reach in zip(found, _reaches(labels, start, stop), strict=False):
                    cells[at] = replace(cells[at], row=reach.start, row_span=len(reach))
        spans = [cell.rows for cell in cells if column in cell.columns]
        edges |= {edge for span in spans for edge in (span.start, span.stop)}
    return cells


def _may_spread(labels: Sequence[RawCell], rows: range) -> bool:
    """A blank under a tick means no tick, and a source that spans labels itself has said all."""
    return bool(labels) and all(
        label.row_span == label.column_span == 1
        and label.row in rows
        and any(map(str.isalnum, label.text.replace("\\checkmark", "").replace("\\times", "")))
        for label in labels
    )


def _reaches(labels: Sequence[RawCell], start: int, stop: int) -> list[range]:
    """Labels stand in the first row of their groups, in the last, or in the middle."""
    rows = [label.row for label in labels]
    if rows[0] == start or len(rows) == 1:
        edges = [start, *rows[1:], stop]
    elif rows[-1] == stop - 1:
        edges = [start, *(row + 1 for row in rows)]
    else:
        edges = [start]
        for row in rows:
            edges.append(2 * row - edges[-1] + 1)
    reaches = [range(a, b) for a, b in pairwise(edges)]
    fits = edges[-1] == stop and all(row in reach for row, reach in zip(rows, reaches, strict=True))
    return reaches if fits else []


def outline(
    sections: Collection[RawCell], labels: Sequence[RawCell], height: int, breaks: Collection[int]
) -> list[tuple[str, ...]]:
    """For each row, the sections that it is in and the labels that it is indented under.

    A section whose rows are indented ends where the indent does. Any other lasts until the next,
    unless that follows at once and so is a part of it."""
    starts = {cell.row: cell for cell in [*labels, *sections]}
    paths: list[tuple[str, ...]] = []
    flush: list[RawCell] = []
    indenting: list[RawCell] = []
    foot = _find_foot(sections, labels, breaks)
    for row in range(height):
        if row == foot:
            flush = []
        cell = starts.get(row)
        after = starts.get(cell.rows.stop) if cell else None
        indents = cell and after and cell.column == after.column == 0 and after.indent > cell.indent
        if cell:
            indenting = [parent for parent in indenting if parent.indent < cell.indent]
        if cell in sections and not indents:
            nested = flush[-1:] if flush and flush[-1].row == row - 1 else []
            holds = after in sections
            flush = nested or ([] if holds else flush[:-1])
        paths.append(
            tuple(parent.text for parent in [*flush, *indenting] if row >= parent.rows.stop)
        )
        if cell and indents:
            indenting.append(cell)
        elif cell and cell in sections:
            flush.append(cell)
    return paths


def _find_foot(
    sections: Collection[RawCell], labels: Sequence[RawCell], breaks: Collection[int]
) -> int | None:
    """The row under a rule where the totals of several sections start, if only the last has any."""
    totals = [label.row for label in labels if SUMMARY.search(label.text)]
    first = min(totals, default=0)
    closes = len(sections) > 1 and all(section.row < first - 1 for section in sections)
    return first if closes and first in breaks else None
