"""Finds the columns of ticks and settings between a table's labels and its results, and names
the labels that mean nothing without their heads."""

import re
from collections.abc import Collection, Sequence

from paperlathe.tables.labels import (
    DASHES,
    MOSTLY,
    TOLD_APART,
    are_round,
    count_paths,
    count_rows,
    has_measurements,
    is_result,
)
from paperlathe.tables.numbers import is_numeric
from paperlathe.tables.raw import RawCell

TICK = re.compile(r"[✓✔☑✗✘✕×√]|\$\\(math[a-z]+\{\\)?(checkmark|times|surd)\}?\$")
BLANK_SHARE = 0.25
"""A setting is left blank where it has its usual value, in this share of the rows at least."""


def count_settings(
    heads: Sequence[RawCell], body: Sequence[RawCell], count: int, width: int
) -> int:
    """How many columns name the rows, with those that say how each result was got."""
    if not 0 < count < width or (rows := count_rows(body)) < 2:
        return count
    columns = [
        [cell.text for cell in body if cell.column == at and cell.column_span == 1]
        for at in range(width)
    ]
    stop = next((at for at in range(count, width) if not _is_chosen(columns[at], rows)), width)
    # What shares a group head with the first results is one of them.
    shared = (h.column for h in heads if count <= h.column < stop < h.columns.stop)
    stop = min(shared, default=stop)
    if not any(has_measurements(body, at) for at in (stop, stop + 1)):
        return count
    end = _count_telling(body, count, stop)
    varied = end > count
    for at in range(end, stop):
        if _are_ticks(columns[at]) or (varied and _is_sparse(columns[at], rows)):
            end = at + 1
        elif any(map(is_result, columns[at])):
            break
    return end


def _count_telling(body: Sequence[RawCell], count: int, stop: int) -> int:
    """The fewest columns that tell most rows apart, if the labels leave many alike."""
    rows, before, after = count_rows(body), count_paths(body, count), count_paths(body, stop)
    if after - before < TOLD_APART * rows or after <= MOSTLY * rows:
        return count
    return next(end for end in range(count, stop + 1) if count_paths(body, end) == after)


def _is_chosen(texts: Sequence[str], rows: int) -> bool:
    """Whether a column has ticks, or a few words or round numbers."""
    numbers = list(filter(is_result, texts))
    few = len(set(texts)) <= MOSTLY * rows
    return (few and (not numbers or are_round(numbers))) or _are_ticks(texts)


def _are_ticks(texts: Collection[str]) -> bool:
    marks = set(texts) - DASHES
    return bool(marks) and all(map(TICK.fullmatch, marks))


def _is_sparse(texts: Sequence[str], rows: int) -> bool:
    return rows - sum(text not in DASHES for text in texts) >= BLANK_SHARE * rows


def name_settings(heads: Sequence[RawCell], labels: Sequence[RawCell]) -> dict[RawCell, str]:
    """A tick says nothing without its head, and nor does a number in one of several columns with
    blanks, whose place among its row's labels varies. Gives each as `Head: text`."""
    rows = {row for label in labels for row in label.rows}
    columns: dict[int, list[RawCell]] = {}
    for label in labels:
        if label.column_span == 1:
            columns.setdefault(label.column, []).append(label)
    gapped = {
        at
        for at, cells in columns.items()
        if any(is_numeric(cell.text) for cell in cells)
        and rows - {row for label in labels if at in label.columns for row in label.rows}
    }
    lowest = {head.column: head for head in sorted(heads, key=lambda head: head.row)}
    return {
        label: f"{lowest[at].text}: {label.text}"
        for at, cells in columns.items()
        if at in lowest and _is_name(lowest[at])
        for label in cells
        if TICK.fullmatch(label.text)
        or (at in gapped and len(gapped) > 1 and is_numeric(label.text))
    }


def _is_name(head: RawCell) -> bool:
    return head.column_span == 1 and not (is_numeric(head.text) or TICK.fullmatch(head.text))
