"""Finds the borders between columns that are sure, however many texts run across them."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from paperlathe_ingest.pdf.geometry import around, cluster
from paperlathe_ingest.pdf.tables.fragments import ALIGNED, Fragment, Row, misalignment
from paperlathe_ingest.pdf.tables.ruling import Ruling

# Lengths are in ems.
NARROWEST_GUTTER = 0.39
"""Columns are further apart than this, and words closer."""
BETWEEN_LINES = 0.7
"""A label closer than this to a line stands beside it, since rows are further apart."""
HALF_STEP = 0.7
"""In open tables, so does one that is closer than this share of the step between rows."""

Span = tuple[float, float]


def crossed_gaps(heads: Sequence[Row], body: Sequence[Row], ruling: Ruling) -> Iterator[Span]:
    yield from _after_group_labels(body, ruling.size)
    yield from _at_short_rules(body, ruling)
    yield from _before_sparse_numbers(heads, body)


def _after_group_labels(body: Sequence[Row], size: float) -> Iterator[Span]:
    """Labels that are rotated or stand between rows have a column of their own."""
    labels: list[Fragment] = []
    starts: list[float] = []
    rows = [line for line in body if any(cell.is_value for cell in line[1:])]
    steps = [b[-1].base - a[-1].base for a, b in pairwise(rows)]
    reach = max(BETWEEN_LINES * size, HALF_STEP * min(steps, default=0))
    for label in (line[0] for line in body if len(line) == 1 or line[0].rotated):
        beside = [
            line[line[0] is label]
            for line in rows
            if (
                label.y_gap(line[-1]) < 0
                if label.rotated
                else abs(line[0].base - label.base) < reach
            )
        ]
        if len(beside) > 1 and all(cell.x0 > label.x1 for cell in beside):
            labels.append(label)
            starts += [cell.x0 for cell in beside]
    if labels and around(labels).x1 + NARROWEST_GUTTER * size < min(starts):
        yield around(labels).x1, min(starts)


def _at_short_rules(body: Sequence[Row], ruling: Ruling) -> Iterator[Span]:
    """Rules between rows start after the labels that span those rows."""
    cells = [cell for line in body for cell in line]
    if not cells:
        return
    end = around(cells).x1 - ruling.size
    inner = [rule for rule in ruling.between(body[0][0].base, body[-1][0].base) if rule.x1 > end]
    for rules in cluster(inner, lambda rule: rule.x0, ALIGNED * ruling.size):
        start = rules[0].x0 + ALIGNED * ruling.size
        left = [cell for cell in cells if cell.x1 < start]
        right = [cell for cell in cells if cell.x0 > start - 2 * ALIGNED * ruling.size]
        if left and right and around(left).x1 < around(right).x0:
            yield around(left).x1, around(right).x0


def _before_sparse_numbers(heads: Sequence[Row], body: Sequence[Row]) -> Iterator[Span]:
    """Long labels may run into a column that has a head of its own but few numbers."""
    for stub, head in (line[:2] for line in heads if len(line) > 2):
        pairs = [
            (label, cell)
            for label, cell, *_ in (line for line in body if len(line) > 2)
            if cell.is_number and misalignment(cell, head) < ALIGNED * cell.size
        ]
        if len(pairs) > 1:
            start = around([stub, *(label for label, _ in pairs)]).x1
            end = around([head, *(cell for _, cell in pairs)]).x0
            if end - start > NARROWEST_GUTTER * head.size:
                yield start, end
