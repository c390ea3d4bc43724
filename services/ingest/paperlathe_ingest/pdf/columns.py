"""Finds a page's columns, and reads through them in order."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from statistics import median
from typing import NamedTuple

from paperlathe_ingest.pdf.geometry import Box, cluster
from paperlathe_ingest.pdf.lines import Line

OVERHANG = 0.05
"""The share of its width by which an overfull or skewed line may reach into the next column."""
LONG_LINE = 12
"""In ems: wider than most cells and labels, and narrower than a line in one of three columns."""


class Column(NamedTuple):
    left: float
    right: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def middle(self) -> float:
        return (self.left + self.right) / 2


def long_lines(phrases: Iterable[Line]) -> list[Column]:
    return [Column(phrase.x0, phrase.x1) for phrase in phrases if is_long(phrase)]


def is_long(phrase: Line) -> bool:
    return phrase.width > LONG_LINE * phrase.size and len(phrase.glyphs) > 11


def find_columns(lines: Sequence[Column]) -> list[Column]:
    """A gutter is a strip that few long lines cross, with many on both sides."""
    if not lines:
        return []
    start = int(min(line.left for line in lines))
    steps = [0] * (int(max(line.right for line in lines)) - start + 2)
    for line in lines:
        steps[int(line.left) - start] += 1
        steps[int(line.right) - start + 1] -= 1
    cover = list(accumulate(steps))
    inner = range(len(cover) // 4, 3 * len(cover) // 4)
    gutter = start + min(inner, key=cover.__getitem__, default=0) + 0.5
    before = [line for line in lines if line.right <= gutter]
    after = [line for line in lines if line.left >= gutter]
    fewer = min(len(before), len(after))
    if fewer >= 5 and len(lines) - len(before) - len(after) < 2 * fewer:
        return find_columns(before) + find_columns(after)
    left = _margin([line.left for line in lines])
    return [Column(left, -_margin([-line.right for line in lines]))]


def _margin(edges: list[float]) -> float:
    """The outermost edge that many lines share."""
    groups = cluster(edges, float, 1.5)
    enough = 0.25 * max(map(len, groups))
    group = next(group for group in groups if len(group) >= enough)
    return group[len(group) // 2]


def whole(columns: Sequence[Column]) -> Column:
    return Column(columns[0].left, columns[-1].right)


def column_of(box: Box, columns: Sequence[Column]) -> Column:
    """The column that the box is in, or the width of all those that it reaches into."""
    touched = _touched(box, columns)
    return Column(touched[0].left, touched[-1].right)


def _touched(box: Box, columns: Sequence[Column]) -> list[Column]:
    reaches = [min(box.x1, column.right) - max(box.x0, column.left) for column in columns]
    least = max(2, OVERHANG * max(reaches))
    touched = [column for column, reach in zip(columns, reaches, strict=True) if reach > least]
    return touched or [min(columns, key=lambda column: abs(column.middle - box.x))]


def in_reading_order(
    items: Sequence[Box], columns: Sequence[Column]
) -> list[tuple[Column, list[Box]]]:
    """The page as bands that run across it and bands that are read a column at a time."""
    full = whole(columns)
    if len(columns) == 1:
        return [(full, list(items))]
    across = _across(items, columns)
    bands: list[list[Box]] = []
    for item in sorted(items, key=lambda item: item.y):
        if not bands or (item in across) != (bands[-1][0] in across):
            bands.append([])
        bands[-1].append(item)
    _free_byline(bands, across)
    regions: list[tuple[Column, list[Box]]] = []
    for band in bands:
        split = [(c, [item for item in band if _touched(item, columns)[0] == c]) for c in columns]
        if band[0] not in across and (len(bands) == 1 or _has_columns(split)):
            regions += _through_columns(band, columns)
        elif regions and regions[-1][0] == full:
            regions[-1][1].extend(band)
        else:
            regions.append((full, band))
    return regions


def _through_columns(items: list[Box], columns: Sequence[Column]) -> list[tuple[Column, list[Box]]]:
    """Of three columns, two may share an abstract or a figure while the third runs past it."""
    spans = [column_of(item, columns) for item in items]
    for at in range(1, len(columns)):
        if not any(span.left < columns[at].left < span.right for span in spans):
            before = [item for item in items if _touched(item, columns)[0] in columns[:at]]
            after = [item for item in items if _touched(item, columns)[0] in columns[at:]]
            sides = ((before, columns[:at]), (after, columns[at:]))
            return [region for side in sides if side[0] for region in in_reading_order(*side)]
    split = [(c, [item for item in items if _touched(item, columns)[0] == c]) for c in columns]
    return [region for region in split if region[1]]


def _free_byline(bands: list[list[Box]], across: set[Box]) -> None:
    """Authors often stand over each column, under the title, without being a part of it."""
    if len(bands) < 2 or bands[0][0] not in across:
        return
    title, band = ([item for item in band if isinstance(item, Line)] for band in bands[:2])
    if (
        not 0 < len(title) < 7
        or not band
        or max(t.size for t in title) < 1.3 * median(b.size for b in band)
    ):
        return
    for count, (upper, lower) in enumerate(pairwise(band), 1):
        if upper.width > 18 * upper.size and "@" not in upper.plain:
            return
        if count > 2 and lower.y_gap(upper) > 1.8 * upper.size:
            bands[0] += band[:count]
            bands[1] = [item for item in bands[1] if item not in band[:count]]
            return


def _across(items: Sequence[Box], columns: Sequence[Column]) -> set[Box]:
    full = whole(columns)
    wide = [
        item
        for item in items
        if (span := column_of(item, columns)) == full
        or (span not in columns and not _is_passed(item, span, items))
    ]
    across = {*wide, *_over_the_middle(items, columns)}
    for item in items:
        if not isinstance(item, Line):
            continue
        for other in wide:
            beside = item.y_gap(other) < -0.3 * min(item.height, other.height)
            last_line = (
                isinstance(other, Line)
                and 0 < item.base - other.base < 1.4 * item.size
                and abs(item.size - other.size) < 0.3
                and abs(item.x0 - other.x0) < 2
            )
            if beside or last_line:
                across.add(item)
    return across


def _over_the_middle(items: Sequence[Box], columns: Sequence[Column]) -> list[Box]:
    """A short title may fit over the middle one of three columns without belonging to it."""
    if len(columns) < 3:
        return []
    outer = [i for i in items if column_of(i, columns) in (columns[0], columns[-1])]
    long = [item for item in outer if not isinstance(item, Line) or is_long(item)]
    top = min((item.y0 for item in long), default=0)
    lines = [item for item in items if isinstance(item, Line)]
    middle = whole(columns).middle
    above = [line for line in lines if line.y1 < top - line.size]
    return [
        line
        for line in above
        if abs(line.x - middle) < line.size and not any(line.y_gap(item) < 0 for item in outer)
    ]


def _is_passed(item: Box, span: Column, items: Sequence[Box]) -> bool:
    """Whether a column of text runs past it."""
    outside = [other for other in items if other.x1 < span.left or other.x0 > span.right]
    lines = [other for other in outside if isinstance(other, Line)]
    return sum(line.y_gap(item) < 2 * line.size for line in lines if is_long(line)) > 1


def _has_columns(split: list[tuple[Column, list[Box]]]) -> bool:
    counts = [
        sum(
            1 if isinstance(item, Line) else 3
            for item in items
            if item.width > 0.85 * column.width or not isinstance(item, Line)
        )
        for column, items in split
    ]
    return sum(counts) >= 3
