"""Makes one text of the lines in each cell, where rules part all the rows of a table."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from paperlathe_ingest.pdf.geometry import around, cluster, split_at_gaps
from paperlathe_ingest.pdf.ink import AXIS
from paperlathe_ingest.pdf.tables.columns import group_words
from paperlathe_ingest.pdf.tables.fragments import (
    SAME_LINE,
    Fragment,
    Row,
    add_below,
    awaits_digits,
    by_baseline,
    join_across,
    runs_on,
)
from paperlathe_ingest.pdf.tables.ruling import Ruling
from paperlathe_ingest.pdf.tables.wrapped_numbers import join_wrapped_numbers

ONE_BORDER = 0.5
"""In ems: rules closer than this have no room for text between them."""
FEWEST_RULED_ROWS = 3
"""It takes so many rows of numbers, each between its own rules, to show that all rows are."""
WALLED_SHARE = 0.8
"""If vertical rules fill more than this share of the gaps before numbers, they part all columns."""
SHORTEST_LIST = 3
"""Fewer lines that each start with a capital are as often one name."""
TIGHTER = 0.95
"""The lines of a label are closer than this share of the step between its ruled rows."""

Band = tuple[int, int]
"""The numbers of the rules over and under a text."""


@dataclass
class Enclosure:
    """The texts between two rules, and between two vertical rules or two strips of white."""

    lines: list[Row]
    wide: bool
    """It lies across several columns of numbers, so its lines may be levels of heads."""

    @property
    def numbered(self) -> list[Row]:
        """Its lines with a number that is no spread of the one before."""
        return [
            line
            for above, line in zip([[], *self.lines], self.lines, strict=False)
            if any(text.is_value or (text.is_decimal and not text.is_spread) for text in line)
            and not (above and awaits_digits(above[-1], line[0]))
        ]

    @property
    def is_cell(self) -> bool:
        """Justified text has wide gaps, but not in its last line and not beside a number."""
        gapped = [text for line in self.lines if len(line) > 1 for text in line]
        opens = self.numbered in ([], self.lines[:1])
        if self.wide and len(self.lines) > 1:
            return False
        return opens and len(self.lines[-1]) == 1 and not any(text.is_value for text in gapped)

    @property
    def is_list(self) -> bool:
        """Whether it has several lines, and none reads as the rest of the one before."""
        texts = [line[0] for line in self.lines]
        broken = any(runs_on(a, b) or b.plain[0].islower() for a, b in pairwise(texts))
        return len(texts) >= SHORTEST_LIST and not broken

    def merged(self, base: float) -> Fragment:
        lines = [join_across(line) for line in self.lines]
        if lines[0].rotated:
            texts = (text for line in self.lines for text in line)
            lines = sorted(texts, key=lambda text: text.lines[0].base)
        cell = replace(lines[0])
        for line in lines[1:]:
            add_below(cell, line)
        cell.base = cell.last_base = base
        return cell


def join_boxed(words: Sequence[Fragment], ruling: Ruling) -> Row:
    """The words, with each ruled row brought onto one baseline."""
    borders = cluster(ruling.rules, lambda rule: rule.y, ONE_BORDER * ruling.size)
    if len(borders) <= FEWEST_RULED_ROWS:
        return list(words)
    lines = group_words(by_baseline(join_wrapped_numbers(words, ruling)), ruling)
    texts = {join_across(group): group for line in lines for group in line}
    bands: dict[Band, Row] = {}
    for text in texts:
        at = bisect_left(borders, text.base - AXIS * ruling.size, key=lambda level: level[0].y)
        own = [i for i, level in enumerate(borders) if any(r.x_gap(text) < 0 for r in level)]
        over = max((i for i in own if i < at), default=-1)
        bands.setdefault((over, min((i for i in own if i >= at), default=len(borders))), []).append(
            text
        )
    walled = _is_walled(lines, ruling)
    numbers = max(([group[0] for group in line if group[0].is_value] for line in lines), key=len)
    boxes = {band: _enclosures(inside, numbers, ruling, walled) for band, inside in bands.items()}
    rows = _ruled_rows(boxes, walled)
    joined: Row = []
    for band, enclosures in boxes.items():
        for box in enclosures:
            own_words = [word for line in box.lines for text in line for word in texts[text]]
            base = _base_of(box, [rows.get(at) for at in range(*band)], ruling.size)
            joined += own_words if base is None else [box.merged(base)]
    return joined


def _is_walled(lines: Sequence[list[Row]], ruling: Ruling) -> bool:
    gaps = [
        any(left[-1].x < x < right[0].x for x in ruling.walls(right[0].base))
        for line in lines
        for left, right in pairwise(line)
        if right[0].is_value
    ]
    return sum(gaps) > WALLED_SHARE * len(gaps)


def _enclosures(texts: Row, numbers: Row, ruling: Ruling, walled: bool) -> list[Enclosure]:
    outside = around(texts).x0 - 9

    def left_wall(text: Fragment) -> float:
        return max((x for x in ruling.walls(text.base) if x < text.x), default=outside)

    boxes = (
        cluster(texts, left_wall, ONE_BORDER * ruling.size) if walled else split_at_gaps(texts, 0)
    )
    return [
        Enclosure(by_baseline(box), sum(gap < 0 for gap in map(around(box).x_gap, numbers)) > 1)
        for box in boxes
    ]


def _ruled_rows(boxes: dict[Band, list[Enclosure]], walled: bool) -> dict[int, float]:
    """The baseline of each row that has rules of its own, by the number of the rule over it."""
    narrow = {top: inside for (top, bottom), inside in sorted(boxes.items()) if bottom == top + 1}
    numbered = {
        top: [ln for box in inside for ln in box.numbered] for top, inside in narrow.items()
    }
    single = [top for top, inside in narrow.items() if all(len(b.numbered) < 2 for b in inside)]
    results = [top for top in single if numbered[top]]
    stacked = len(narrow) - len(single)
    if len(results) < FEWEST_RULED_ROWS or stacked >= len(results):
        return {}
    # With no vertical rules, a group head would fall into the cell of the head under its middle.
    rows = single if walled else [top for top in results if top > min(top for top, _ in boxes)]
    return {
        top: (numbered[top] or narrow[top][0].lines)[0][0].base
        for top in rows
        if all(box.is_cell for box in narrow[top])
        and not (numbered[top] and _pair_off(narrow[top]))
    }


def _pair_off(boxes: Sequence[Enclosure]) -> bool:
    """Two lists of one length beside each other are rows of a group."""
    lengths = [len(box.lines) for box in boxes if box.is_list]
    return len(set(lengths)) < len(lengths)


def _base_of(box: Enclosure, rows: Sequence[float | None], size: float) -> float | None:
    """Where the box's text goes as one line, if it is one cell and not such a line already."""
    bases = [base for base in rows if base is not None]
    first, last = box.lines[0][0].base, box.lines[-1][0].base
    if len(bases) < len(rows) or not box.is_cell:
        return None
    if len(bases) == 1:
        level = len(box.lines) == 1 and abs(first - bases[0]) < SAME_LINE * size
        return None if level else bases[0]
    steps = [b[0].base - a[0].base for a, b in pairwise(box.lines)]
    tight = bool(steps) and max(steps) < TIGHTER * min(b - a for a, b in pairwise(bases))
    return (first + last) / 2 if tight else None
