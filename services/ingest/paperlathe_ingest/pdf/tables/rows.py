"""Finds the rows of a table's body, and the cells that stand beside several of them."""

import re
from bisect import insort
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from statistics import median

from paperlathe_ingest.pdf.tables.columns import Column
from paperlathe_ingest.pdf.tables.fragments import (
    SAME_LINE,
    Fragment,
    Row,
    add_below,
    is_lowered,
    runs_on,
)
from paperlathe_ingest.pdf.tables.ruling import Ruling
from paperlathe_ingest.pdf.tables.wraps import SHALLOWEST_HANG

# Lengths are in ems.
LINE_HEIGHT = 0.85
"""Texts whose baselines are closer than this stand beside each other, not one over the other."""
LABEL_LEADING = 1.4
"""The lines of one group label are closer than this."""
OFF_MIDDLE = 0.55
"""A centred label is this close to the middle of its rows; rules between them shift it."""
DRIFT = 0.08
"""For each row. TeX centres a label as if no row were higher than usual."""
GROUP_STEP = 1.25
"""Rows further apart than this many of the least steps are in two groups."""
MOST_LABEL_LINES = 4
"""More lines, each level with a row, are the labels of those rows."""
FEWEST_BLANK_ROWS = 5
"""A number alone at the middle of so many rows between rules is that of them all."""
ONE_STEP = 1.4
"""Two rows closer than this many usual steps have no room for a row between them."""

PLUSSED = re.compile(r"\w\+$")


@dataclass(eq=False)
class Level:
    """The cells that share their first and last baselines."""

    base: float
    last_base: float
    cells: list[Fragment]

    def overlaps(self, other: "Level | Fragment", size: float) -> bool:
        return (
            max(self.base, other.base) - min(self.last_base, other.last_base) < LINE_HEIGHT * size
        )

    def stacks_on(self, other: "Level") -> bool:
        """Numbers over each other in several columns are in two rows, however close they are."""
        own, others = ({c.first for c in level.cells if c.is_number} for level in (self, other))
        return len(own & others) > 1

    def shares_column(self, other: "Level") -> bool:
        return any(one.shares_column(two) for one in self.cells for two in other.cells)


def find_rows(cells: Sequence[Fragment], ruling: Ruling) -> list[Level]:
    """Gives each cell its rows. Lines of numbers make rows first, then short and full lines."""
    size = ruling.size
    levels: list[Level] = []
    for cell in sorted(cells, key=lambda cell: (_depth(cell), cell.base)):
        last = levels[-1] if levels else None
        if (
            last
            and max(abs(cell.base - last.base), abs(cell.last_base - last.last_base))
            < SAME_LINE * size
        ):
            last.cells.append(cell)
        else:
            levels.append(Level(cell.base, cell.last_base, [cell]))
    rows: list[Level] = []
    for level in sorted(levels, key=partial(_claim, ruling)):
        if not any(row.overlaps(level, size) and not row.stacks_on(level) for row in rows):
            rows.append(level)
    claimed, rows = rows, _without_floating(sorted(rows, key=lambda row: row.base))
    # A label that turns out to float may have kept a row of wrapped cells from its place.
    for level in levels:
        waiting = len(level.cells) > 1 and level not in claimed
        if waiting and not any(row.overlaps(level, size) for row in rows):
            insort(rows, level, key=lambda row: row.base)
    for level in levels:
        beside = [at for at, row in enumerate(rows) if row.overlaps(level, size)]
        beside = [rows.index(level)] if level in rows else beside
        after = sum(row.base < level.base for row in rows)
        for cell in level.cells:
            cell.top, cell.bottom = (beside[0], beside[-1]) if beside else (after - 1, after)
            if not beside and 0 < after < len(rows):
                cell.top += ruling.parts(rows[after - 1].last_base, cell.base, cell.x)
                ruled = ruling.parts(cell.last_base, rows[after].base, cell.x)
                cell.bottom = max(cell.top, after - ruled)
    return rows


def _depth(cell: Fragment) -> int:
    return len(cell.lines) if cell.last_base > cell.base or cell.rotated else 1


def _claim(ruling: Ruling, level: Level) -> tuple[bool, int, int, int]:
    """Texts that a rule points at stand between two rows, as rotated ones may."""
    cells = level.cells
    values = sum(cell.is_value for cell in cells)
    floats = all(cell.rotated for cell in cells) or ruling.strikes(level.base)
    return floats, -values, _depth(cells[0]), -len(cells)


def _without_floating(rows: list[Level]) -> list[Level]:
    """Where rows are far apart, a label centred between two of them overlaps neither."""
    steps = [
        next((row.base - above.base for above in rows[:at][::-1] if above.shares_column(row)), 0)
        for at, row in enumerate(rows)
        if len(row.cells) > 1
    ]
    usual = median([step for step in steps if step] or [0])
    floating = [
        row
        for above, row, below in zip(rows, rows[1:], rows[2:], strict=False)
        if (below.base - above.base < ONE_STEP * usual or row.cells[0].rotated)
        and len(row.cells) < min(len(above.cells), len(below.cells))
        and not (row.shares_column(above) or row.shares_column(below))
    ]
    return [row for row in rows if row not in floating]


@dataclass
class Groups:
    """Lets a cell that is centred beside a group of rows span all of them."""

    rows: Sequence[Level]
    columns: Sequence[Column]
    ruling: Ruling
    guessed: bool = False
    """Some cell stands between rows, and its group is not known."""
    centred: bool = False
    """Some label was found centred, so the others are too."""

    def span(self, cells: Sequence[Fragment]) -> list[Fragment]:
        kept = list(cells)
        groups: set[range] = set()
        numeric = [column.is_numeric for column in self.columns]
        for column in range(len(self.columns)):
            is_label = column == 0 or not any(numeric[1 : column + 1])
            own = sorted((c for c in kept if c.first == column), key=lambda cell: cell.base)
            bands = self._bands(column, kept)
            named = is_label and numeric[column + 1 : column + 2] == [False]
            wrapped = self._top_labels(own, bands) or self._top_labels(own, self._spaced(bands))
            wrapped = wrapped or (self._repeated_labels(own, bands, kept) if named else [])
            wrapped = wrapped or (self._spaced_labels(own, bands) if named else [])
            for (label, *rest), rows in wrapped if named or column == 0 else ():
                for line in rest:
                    add_below(label, line)
                    own.remove(line)
                    kept.remove(line)
                label.top, label.bottom = rows[0], rows[-1]
            if not is_label and self._spread_over_groups(own, groups or set(self._spaced(bands))):
                continue
            if named and self._spread_across_rules(own, bands, kept):
                groups.update(range(cell.top, cell.bottom + 1) for cell in own)
                continue
            for band in bands:
                inside = [cell for cell in own if cell.top in band]
                if is_label and column + 1 < len(self.columns):
                    joined = self._join_label(inside, band, not numeric[column + 1])
                    kept = [cell for cell in kept if cell not in inside or cell in joined]
                    inside = joined
                spread = is_label and self._spread_over_repeats(inside, band, kept)
                alone = len(bands) > 1 and len(band) >= FEWEST_BLANK_ROWS and len(inside) == 1
                alone = alone and not is_label and bool(self._centred_spans(inside, band))
                spread = spread or bool(
                    inside and self._spread(inside, band, is_label, alone or band in groups)
                )
                if spread and is_label:
                    groups.update(range(cell.top, cell.bottom + 1) for cell in inside)
                elif is_label:
                    self._spread_down(inside, band)
        return kept

    def breaks(self, column: int) -> list[int]:
        """The rows that have a rule above them in a column."""
        x = self.columns[column].x
        steps = enumerate(pairwise(self.rows), 1)
        return [at for at, (a, b) in steps if self.ruling.parts(a.last_base, b.base, x)]

    def _bands(self, column: int, cells: Sequence[Fragment]) -> list[range]:
        """The runs of rows between rules and between texts that have a row to themselves."""
        edges = {0, len(self.rows), *self.breaks(column)}
        for at, row in enumerate(self.rows):
            spanning = sum(cell.first < cell.last for cell in row.cells)
            worded = not any(cell.is_value for cell in row.cells)
            names = len(row.cells) == 1 or (worded and 2 * spanning > len(row.cells))
            if names and sum(c.top <= at <= c.bottom for c in cells) == len(row.cells):
                edges |= {at, at + 1}
        return [range(a, b) for a, b in pairwise(sorted(edges)) if b - a > 1]

    def _top_labels(self, cells: Row, bands: Sequence[range]) -> list[tuple[Row, range]]:
        """The two lines of each label, if every group of several rows has text in just its first
        two. In one group alone they could be two labels, of which the first has a single row,
        and so they could if they came again without a box round them."""
        boxes = [[cell for cell in cells if cell.top in band] for band in bands]
        found = list(zip(boxes, bands, strict=True))
        if not all([cell.top for cell in box] == list(band[:2]) for box, band in found):
            return []
        boxed = all(self.ruling.walls(box[0].base) for box in boxes)
        distinct = len({box[0].plain for box in boxes if box[0].plain[0].isalpha()}) == len(boxes)
        several = len(bands) > 1 and any(len(band) > 2 for band in bands)
        return found if several and (boxed or distinct) else []

    def _spaced(self, bands: Sequence[range]) -> list[range]:
        """The bands, divided where rows have more white between them than usual."""
        steps = [
            median(c.base for c in lower.cells) - median(c.last_base for c in upper.cells)
            for upper, lower in pairwise(self.rows)
        ]
        wide = [at for at, step in enumerate(steps, 1) if step > GROUP_STEP * min(steps)]
        return [
            range(start, stop)
            for band in bands
            for start, stop in pairwise(
                [band[0], *(at for at in wide if at in band[1:]), band.stop]
            )
        ]

    def _spaced_labels(self, cells: Row, bands: Sequence[range]) -> list[tuple[Row, range]]:
        """The lines of each label, where white space parts the groups and each has one block of
        text, under its first row."""
        spaced, leading = self._spaced(bands), LABEL_LEADING * self.ruling.size
        found = [([cell for cell in cells if cell.top in band], band) for band in spaced]
        whole = all(
            0 < len(block) < len(band)
            and block[0].base - self.rows[band[0]].base > SAME_LINE * self.ruling.size
            and all(any(map(str.isalnum, line.plain)) for line in block)
            and all(b.base - a.last_base < leading for a, b in pairwise(block))
            for block, band in found
        )
        return found if whole and len(spaced) > len(bands) else []

    def _spread_across_rules(self, labels: Row, bands: Sequence[range], cells: Row) -> bool:
        """Rules do not end a group if every row has one, or if the next column has the same
        names in each group, as when each closes with a ruled total."""
        if len(labels) < 2 or any(len(row.cells) == 1 for row in self.rows):
            return False
        names = [cell for cell in cells if cell.first == labels[0].last + 1]
        alike = set(Counter(name.plain for name in names).values()) == {len(labels)}
        labelled = {row for band in bands if any(c.top in band for c in labels) for row in band}
        if len(labelled) == len(self.rows) or (bands and not alike):
            return False
        return self._spread_over_repeats(labels, range(len(self.rows)), cells)

    def _repeated_labels(
        self, labels: Row, bands: Sequence[range], cells: Row
    ) -> list[tuple[Row, range]]:
        """The lines of each label, where the next column names the same rows in every group and
        each group's text is one block that does not come again."""
        names = {c.top: c.plain for c in cells if labels and c.first == labels[0].last + 1}
        first = names[min(names)] if names else None
        runs = [
            range(start, stop)
            for band in bands
            for start, stop in pairwise([*(at for at in band if names.get(at) == first), band.stop])
        ]
        blocks = [[label for label in labels if label.top in run] for run in runs]
        leading = LABEL_LEADING * self.ruling.size
        whole = all(
            block
            and all(any(map(str.isalnum, line.plain)) and not line.rotated for line in block)
            and all(
                b.top - a.bottom == 1 or b.base - a.last_base < leading for a, b in pairwise(block)
            )
            for block in blocks
        )
        found = list(zip(blocks, runs, strict=True))
        distinct = len({tuple(line.plain for line in block) for block in blocks}) == len(runs) > 1
        alike = len({tuple(names.get(at) for at in run) for run in runs}) == 1
        sparse = any(len(block) < len(run) for block, run in found)
        wrapped = any(len(block) > 1 for block in blocks)
        return found if whole and distinct and alike and sparse and wrapped else []

    def _spread_over_groups(self, cells: Row, groups: set[range]) -> bool:
        """A column that has one number at the middle of each group says it of the whole group."""
        found = {
            group: inside
            for group in groups
            if len(group) > 2 and (inside := [cell for cell in cells if cell.top in group])
        }

        def is_central(cell: Fragment, group: range) -> bool:
            """Of two middle rows either will do, if every group has such a number."""
            halved = len(found) == len(groups) and abs(2 * cell.top - group[0] - group[-1]) < 2
            return halved or self._off_middle(cell.middle, group[0], group[-1]) < OFF_MIDDLE

        if len(found) < 2 or not all(
            len(inside) == 1 and is_central(inside[0], group) for group, inside in found.items()
        ):
            return False
        for group, [cell] in found.items():
            cell.top, cell.bottom = group[0], group[-1]
        return True

    def _spread_down(self, labels: Row, band: range) -> None:
        """Labels in the first rows of their groups reach the next, however many lines they have."""
        deep = any(label.top < label.bottom for label in labels)
        if deep and labels[0].top == band[0] and not any(map(self._is_between, labels)):
            stops = [*(label.top for label in labels[1:]), band.stop]
            for label, stop in zip(labels, stops, strict=True):
                if any(map(str.isalnum, label.plain)):
                    label.bottom = max(label.bottom, stop - 1)

    def _off_middle(self, base: float, first: int, last: int) -> float:
        return (
            abs((self.rows[first].base + self.rows[last].last_base) / 2 - base) / self.ruling.size
        )

    def _is_between(self, cell: Fragment) -> bool:
        row = self.rows[cell.top]
        return cell.top < cell.bottom and abs(cell.base - row.base) > SAME_LINE * cell.size

    def _join_label(self, cells: list[Fragment], band: range, named: bool) -> list[Fragment]:
        """A group's label may have several lines, each level with some row. `named` tells that
        the next column names the rows."""
        size, joined = self.ruling.size, cells[:1]
        close = all(b.base - a.last_base < LABEL_LEADING * size for a, b in pairwise(cells))
        middle = (cells[0].base + cells[-1].last_base) / 2 if cells else 0
        centred = close and self._off_middle(middle, band[0], band[-1]) < OFF_MIDDLE
        # Lines with blank rows over and under them are one label, even if it is off the middle.
        adrift = named and close and bool(cells) and band[0] < cells[0].top
        adrift = adrift and cells[-1].bottom < band[-1] and all(c.plain[0].isalpha() for c in cells)
        # Rules between the rows that stop short of the lines show them to be in one cell.
        boxed = named and close and bool(cells) and self._is_boxed(cells[0], band, False)
        boxed = boxed and len(cells) <= max(2, len(band) - 1)
        if len(cells) == len(band) > MOST_LABEL_LINES and not any(map(self._is_between, cells)):
            # Where each row has a label, a plus sign ends a name, and a citation may be one.
            named = named and not any(PLUSSED.search(cell.plain) for cell in cells)
            named = named and not any(a.plain[0] == b.plain[0] == "[" for a, b in pairwise(cells))
        for upper, cell in pairwise(cells):
            near = cell.base - upper.last_base < LABEL_LEADING * size and not cell.rotated
            between = self._is_between(upper) and self._is_between(cell)
            inner = centred and (
                cells[0].top > band[0]
                or any(map(self._is_between, cells))
                or len(band) < len(cells) <= MOST_LABEL_LINES
                or (named and len(cells) == 2 and is_lowered(upper, cell) and " " in cell.plain)
            )
            sparse = 1.5 * len(cells) <= len(band)
            hangs = cell.x0 - upper.x0 > SHALLOWEST_HANG * size < abs(cell.x - upper.x)
            hangs = hangs and cell.last == upper.last
            wrapped = (close and runs_on(upper, cell)) or (
                (sparse or hangs) and (runs_on(upper, cell) or is_lowered(upper, cell))
            )
            # Two labels between rows have two rows each, so they cannot share one.
            shared = between and upper.bottom == cell.top and not cell.rotated
            if shared or (near and (between or inner or adrift or boxed or (named and wrapped))):
                add_below(joined[-1], cell)
            else:
                joined.append(cell)
        return joined

    def _spread_over_repeats(self, labels: list[Fragment], band: range, cells: Row) -> bool:
        """Where the next column names the same rows again, a group starts, if each has a label."""
        if len(labels) < 2:
            return False
        names = [c for c in cells if c.first == labels[0].last + 1 and c.top in band]
        first = min(names, key=lambda name: name.top, default=None)
        starts = sorted(name.top for name in names if first and name.plain == first.plain)
        runs = [range(a, b) for a, b in pairwise([*starts, band.stop])]
        if len(runs) != len(labels) or starts[0] != band[0] or min(map(len, runs)) < 2:
            return False
        pairs = list(zip(labels, runs, strict=True))
        if not all((label.top + label.bottom) // 2 in run for label, run in pairs):
            return False
        if not all(any(map(str.isalnum, label.plain)) for label in labels):
            return False
        # If one label opens a long group, they all do, and a name came again by chance.
        opening = [label.top == run[0] for label, run in pairs if len(run) > 3]
        if any(opening) and any(label.top == run[-1] for label, run in pairs):
            return False
        for label, run in pairs:
            label.top, label.bottom = run[0], run[-1]
        return True

    def _spread(self, cells: list[Fragment], band: range, is_label: bool, is_group: bool) -> bool:
        between = any(map(self._is_between, cells))
        if not between and not all(any(map(str.isalnum, cell.plain)) for cell in cells):
            return False
        if len(cells) == 1 and self._is_boxed(cells[0], band, is_label):
            cells[0].top, cells[0].bottom = band[0], band[-1]
            return True
        lone = len(cells) == 1 and is_group
        if not (between or is_label or lone) or len(cells) >= len(band):
            return False
        spans = self._centred_spans(cells, band)
        if not spans and is_label and len(cells) > 2 and cells[0].top > band[1]:
            spans = self._centred_spans(cells, band[1:])
        if not between and cells[0].top == band[0]:
            # Labels in the first rows of their groups may fit by chance, as equal groups do.
            sizes = {b - a for a, b in pairwise([*(cell.top for cell in cells), band.stop])}
            if not spans or len(sizes) == 1:
                return False
            if not self.centred:
                self.guessed = True
                return False
        if not spans and len(cells) == 1 and (cells[0].first == 0 or is_group):
            spans = [(band[0], band[-1])]
        if not spans:
            self.guessed |= between or (cells[0].first == 0 and cells[-1].bottom < band[-1])
            return False
        for cell, span in zip(cells, spans, strict=True):
            cell.top, cell.bottom = span
        self.centred = True
        return True

    def _centred_spans(self, cells: list[Fragment], band: range) -> list[tuple[int, int]]:
        """The runs of rows that fill the band, each with a cell at its middle; empty if none do."""
        spans, start = [], band[0]
        for cell, after in zip(cells, [*cells[1:], None], strict=True):
            stop = max(after.top + self._is_between(after), cell.top + 1) if after else band.stop
            ends = range(cell.top, stop) if after else band[-1:]
            end = min(ends, key=partial(self._off_middle, cell.middle, start))
            slack = OFF_MIDDLE + DRIFT * (end - start)
            if start > cell.top + 1 or self._off_middle(cell.middle, start, end) > slack:
                return []
            spans.append((start, max(start, end)))
            start = min(end + 1, band[-1])
        return spans

    def _is_boxed(self, cell: Fragment, band: range, is_label: bool) -> bool:
        """Whether rules part its rows in other columns, and go round it."""
        rows = self.rows[band[0] : band.stop]
        inner = all(self.ruling.between(a.last_base, b.base) for a, b in pairwise(rows))
        return inner and (is_label or bool(self.ruling.walls(cell.base)))
