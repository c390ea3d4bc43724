"""Joins the lines of cells that run over several."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

from paperlathe_ingest.pdf.geometry import around, split_at_gaps
from paperlathe_ingest.pdf.tables.centred import centred_cells
from paperlathe_ingest.pdf.tables.columns import Column
from paperlathe_ingest.pdf.tables.fragments import (
    ALIGNED,
    OPEN_END,
    SAME_LINE,
    Fragment,
    Row,
    add_below,
    awaits_digits,
    is_lowered,
    misalignment,
    runs_on,
)
from paperlathe_ingest.pdf.tables.parts import TITLE
from paperlathe_ingest.pdf.tables.ruling import Ruling
from paperlathe_ingest.pdf.tables.words import WORD_GAP

# Lengths are in ems.
WIDEST_LEADING = 1.7
"""The lines of one cell are closer than this, unless rules box every row."""
WIDEST_BOXED_LEADING = 2.6
TIGHTER = 0.9
"""Lines closer than this share of the step between rows are lines of one row."""
LOOSER = 1.08
"""A line further than this many steps between rows under another is set off from it."""
SHALLOWEST_HANG, DEEPEST_HANG = 0.4, 2.2
"""A hanging line is indented between these. Less is flush, and more is centred or a column's."""
SPARE = 0.67
"""A word fits on a line only with this much room besides, for a space and for rounding."""
HALF_LINE = 0.8
"""Baselines closer than this are those of one row, whose cells are centred."""
LONG_LINE = 9
"""A line of a cell that is longer than this was broken for want of room."""
BOXED_SHARE = 0.7
"""If more than this share of the rows have a rule between them, all rows do."""

MOST_SPREADS = 0.7
"""A line of spreads has more than this share of them, though an author may forget a bracket."""

SPREAD = re.compile(r"[(\[±] ?[-−–±]? ?\d*\.\d+%?[)\]]?\**")
STATED_NUMBER = re.compile(r"[^\W\d]\w{0,2} ?[=<>≤≥] ?[-−–]?\.?\d")
NAMED = re.compile(r"[^\d]{3,}:")
"""A name whose number is on the next line."""
NEW_LABEL = -1
"""Stands among the columns with numbers for a line that starts a label."""


@dataclass
class Wraps:
    lines: Sequence[Row]
    columns: Sequence[Column]
    ruling: Ruling
    row_step: float = 0
    boxed: bool = False
    guessed: bool = False
    """Some lone label may as well be a section's name as a line of the label over or under it."""

    def join(self) -> list[Fragment]:
        self._measure()
        cells: list[Fragment] = []
        lowest: dict[int, Fragment] = {}
        values: dict[Fragment, set[int]] = {}
        blocks = {cell: block for block in centred_cells(self.lines, self.ruling) for cell in block}
        for at, line in enumerate(self.lines):
            own = {cell.first for cell in line if cell.is_value and not _follows(lowest, cell)}
            label, above = line[0], lowest.get(0)
            if label.first == 0 and len(line) > 1 and not self._goes_on(above, label):
                own.add(NEW_LABEL)
            pairs = [
                (upper, cell)
                for cell in line
                if (upper := lowest.get(cell.first))
                and self._is_close(upper, cell)
                and not self._opens_next_row(upper, cell, at)
                and not self._names_panel(upper, at)
                and not _is_new_row(upper, cell, values[upper], own)
            ]
            joined = {cell: upper for upper, cell in self._choose(pairs, line, at)}
            spreads = self._are_spreads(line, lowest)
            for cell in line:
                upper = lowest.get(cell.first)
                if cell in blocks:
                    upper = None if cell is blocks[cell][0] else blocks[cell][0]
                elif not upper or not (
                    cell in joined or spreads or self._must_join(upper, cell, at)
                ):
                    upper = None
                if upper:
                    values[upper] |= own | self._values_between(upper, cell)
                    add_below(upper, cell)
                else:
                    cells.append(cell)
                    values[cell] = set(own)
                    lowest.update(dict.fromkeys(cell.columns, cell))
        return cells

    def _names_panel(self, upper: Fragment, at: int) -> bool:
        """A lone text is no first line of the next row's label if it is lettered, is in another
        style, or stands over rows whose names come again."""
        line = self.lines[at]
        if self.lines[at - 1] != [upper] or len(line) < 2:
            return False
        if TITLE.match(upper.plain):
            return True
        if upper.first or not any(cell.opens_with_number for cell in line):
            return False
        one, other = upper.face, next((c.face for c in line if not c.face.maths), upper.face)
        restyled = (one.bold, one.italic) != (other.bold, other.italic) and not one.maths
        names = [[a[0].plain, b[0].plain] for a, b in pairwise(self.lines) if a[1:] and b[1:]]
        own = [row[0].plain for row in self.lines[at : at + 2]]
        spaced = line[0].base - upper.last_base > TIGHTER * self.row_step
        return spaced and (restyled or names.count(own) > 1)

    def _are_spreads(self, line: Row, lowest: dict[int, Fragment]) -> bool:
        """Whether the line is the spreads of the row over it, perhaps with more of its label."""
        pairs = [(lowest.get(cell.first), cell) for cell in line]
        # Where every line has a rule under it, the rules part nothing.
        if not all(u and (self._is_close(u, c) or self._is_next_line(u, c)) for u, c in pairs):
            return False
        ends = [u.plain[-1] == "±" and "±" not in c.plain for u, c in pairs if u and c.first]
        if ends and all(ends):
            return True
        if line[0].first == 0 and line[0].plain[0].isupper() and any(c.is_value for c in line[1:]):
            return False
        spreads = [
            bool(
                upper and upper.is_value and len(upper.lines) == 1 and SPREAD.fullmatch(cell.plain)
            )
            for upper, cell in pairs
            if cell.first
        ]
        return sum(spreads) > MOST_SPREADS * len(spreads)

    def _is_next_line(self, upper: Fragment, lower: Fragment) -> bool:
        """The further lines of a label may stand between the two."""
        labels = (ln[0].base for ln in self.lines if len(ln) == 1 and ln[0].first == 0)
        last = max([upper.last_base, *(base for base in labels if base < lower.base)])
        near = lower.base - last < WIDEST_BOXED_LEADING * self.ruling.size
        return near and lower.first > 0 and upper.columns == lower.columns

    def _values_between(self, upper: Fragment, lower: Fragment) -> set[int]:
        """The columns of the numbers that are centred beside two lines."""
        between = (line for line in self.lines if upper.last_base < line[0].base < lower.base)
        return {c.first for line in between for c in line if c.is_value and lower not in line}

    def _must_join(self, upper: Fragment, lower: Fragment, at: int) -> bool:
        """Whether the lower could be nothing but the rest of the upper."""
        if not self._is_close(upper, lower):
            return False
        if awaits_digits(upper, lower):
            return True
        if 0 < upper.first == upper.last and (
            NAMED.fullmatch(upper.plain) or lower.plain[0] == "="
        ):
            return True
        line = self.lines[at]
        if any(cell.is_value or cell.is_spread for cell in line) or self._opens_next_row(
            upper, lower, at
        ):
            return False
        rows = (ln for ln in self.lines[at + 1 :] if any(cell.is_value for cell in ln))
        after = next((cell for ln in rows for cell in ln if cell.first == lower.first), None)
        level = (ln for ln in self.lines[:at] if upper.base - 1 < ln[0].base < lower.base)
        if not any(cell.is_value and cell.first != upper.first for ln in level for cell in ln):
            # A section's name may have a hanging line too.
            lone = len(line) == len(self.lines[at - 1]) == 1 and upper.face == lower.face
            return lone and after is not None and _hangs(upper, lower, after)
        if len(line) < len(self.columns) and _hangs(upper, lower, after):
            return True
        flush = lower.first == lower.last and misalignment(upper, lower) < ALIGNED * lower.size
        # A section's name starts among the labels, and not right of a column of numbers.
        inner = any(column.is_numeric for column in self.columns[1 : lower.first])
        hanging = lower.first == lower.last and 0 < lower.x0 - upper.x0 < DEEPEST_HANG * lower.size
        placed = flush or (hanging and not upper.is_value)
        if inner and placed and line[0].first > 0 and 2 * len(line) < len(self.columns):
            return lower.base - upper.last_base < LOOSER * (self.row_step or lower.base)
        label = lower.first == 0 or (flush and not self.columns[lower.first].is_numeric)
        return len(line) == 1 and label and self._names_no_section(upper, lower, after)

    def _names_no_section(self, upper: Fragment, lower: Fragment, after: Fragment | None) -> bool:
        """A section's name is set off from the labels by its type, by space or by their indent,
        unless the body opens with one like it."""
        spaced = lower.base - upper.last_base > LOOSER * self.row_step
        if spaced or lower.face != upper.face or lower.plain.endswith(":"):
            return False
        if not after or self.ruling.parts(lower.base, after.base, lower.x):
            return len(self.lines[0]) > 1
        indents = after.x0 - lower.x0 > ALIGNED * lower.size < abs(after.x - lower.x)
        leads_on = runs_on(lower, after) or is_lowered(lower, after)
        if indents or leads_on or len(self.lines[0]) == 1:
            return False
        self.guessed |= self._would_fit(upper, lower)
        return not self._would_fit(upper, lower)

    def _opens_next_row(self, upper: Fragment, lower: Fragment, at: int) -> bool:
        """A label of two lines starts half a line over its numbers, close under the one before."""
        after = [cell for line in self.lines[at + 1 : at + 2] for cell in line]
        if not any(cell.is_value for cell in after) or any(map(lower.shares_column, after)):
            return False
        size = self.ruling.size
        return after[0].base - lower.base < HALF_LINE * size and any(
            cell.is_value and abs(cell.base - upper.middle) < SAME_LINE * size
            for line in self.lines[:at]
            for cell in line
        )

    def _goes_on(self, upper: Fragment | None, lower: Fragment) -> bool:
        if not upper or not self._is_close(upper, lower):
            return False
        tight = lower.base - upper.last_base < TIGHTER * self.row_step
        return tight or self.boxed or self._is_broken(upper, lower)

    def _measure(self) -> None:
        """Learns how rows are set apart from the lines that surely start one."""
        most = max(map(len, self.lines), default=0)
        valued = [line for line in self.lines if len(line) > 1 and any(c.is_value for c in line)]
        full = [ln for ln in self.lines if len(ln) == most and not ln[0].plain[0].islower()]
        starts = valued if len(valued) > 1 else full
        ruled = [
            self.ruling.parts(upper[0].base, lower[0].base, lower[-1].x)
            for upper, lower in pairwise(starts)
        ]
        self.boxed = sum(ruled) > BOXED_SHARE * len(ruled)
        bases: dict[int, float] = {}
        steps = []
        for line in self.lines:
            above = max((bases[cell.first] for cell in line if cell.first in bases), default=None)
            if (
                above is not None
                and line in starts
                and not self.ruling.between(above, line[0].base)
            ):
                steps.append(line[0].base - above)
            bases.update({cell.first: cell.base for cell in line})
        self.row_step = median(steps) if steps else 0

    def _is_close(self, upper: Fragment, lower: Fragment) -> bool:
        widest = (WIDEST_BOXED_LEADING if self.boxed else WIDEST_LEADING) * self.ruling.size
        return (
            lower.base - upper.last_base < widest
            and upper.first == lower.first
            and lower.last <= upper.last
            and not (upper.rotated or lower.rotated)
            and not self.ruling.parts(upper.last_base, lower.base, lower.x)
        )

    def _choose(
        self, pairs: list[tuple[Fragment, Fragment]], line: Row, at: int
    ) -> list[tuple[Fragment, Fragment]]:
        """The pairs to join. Texts that stand side by side on both lines go the same way."""
        if not pairs:
            return []
        if any(upper.is_value and cell.is_spread for upper, cell in pairs):
            own_row = line[0].first == 0 and any(c.is_value for c in line)
            return [] if own_row or self._labels_tuples(pairs) else pairs
        own_results = any(u.is_value and _states_number(cell) for u, cell in pairs)
        pairs = [(u, cell) for u, cell in pairs if not u.is_value or runs_on(u, cell)]
        if own_results and not any(runs_on(*pair) or is_lowered(*pair) for pair in pairs):
            return []
        step = min((cell.base - upper.last_base for upper, cell in pairs), default=0)
        complete = len(pairs) == len(self.columns)
        if (step < TIGHTER * self.row_step and not complete) or (self.boxed and len(pairs) == 1):
            return pairs
        walled = len(self.ruling.walls(line[0].base)) >= len(self.columns) - 1
        if self.boxed and walled and len(pairs) == len(line) and not complete:
            return pairs
        if len(pairs) == len(line) > 1 and all(is_lowered(*pair) for pair in pairs):
            return pairs
        broken = [pair for pair in pairs if self._is_broken(*pair)]
        if len(pairs) == 1 or not broken:
            sure = broken and (runs_on(*broken[0]) or not self._opens_section(broken[0], at))
            return broken if sure else []
        long = any(upper.lines[-1].width > LONG_LINE * upper.size for upper, _ in broken)
        if step < TIGHTER * self.row_step and len(broken) == len(pairs):
            return pairs
        labelled = pairs[0][1].first == 0 and not self.boxed
        if labelled:
            sure = (
                is_lowered(*pairs[0])
                or runs_on(*pairs[0])
                or (pairs[0][0].plain.count(" ") > 2 and pairs[0][1].plain[0].islower())
            )
            return pairs if long and sure and 2 * len(broken) > len(pairs) else []
        return pairs if long or self.boxed or len(broken) == len(pairs) else []

    def _labels_tuples(self, pairs: Sequence[tuple[Fragment, Fragment]]) -> bool:
        """Whether a line has a name of its own for bracketed settings, such as `(0.9, 0.98)`."""
        (upper, label), *rest = pairs
        named = bool(rest) and label.plain[0].isupper() and not self._is_broken(upper, label)
        spaced = label.base - upper.last_base > TIGHTER * self.row_step
        return named and spaced and all(_is_tuple(*pair) for pair in rest)

    def _is_broken(self, upper: Fragment, lower: Fragment) -> bool:
        """Whether the lower line's first word would not have fitted on the upper."""
        if runs_on(upper, lower):
            return True
        if self._would_fit(upper, lower):
            return False
        last, size = upper.lines[-1], upper.size
        if lower.plain[0].islower():
            return not upper.plain[0].islower() or last.width > LONG_LINE / 2 * size
        return last.width > LONG_LINE * size and " " in upper.plain

    def _would_fit(self, upper: Fragment, lower: Fragment) -> bool:
        word = around(split_at_gaps(lower.lines[0].glyphs, WORD_GAP * upper.size)[0])
        room = self.columns[upper.last].x1 - self.columns[upper.first].x0
        return upper.lines[-1].width + word.width + SPARE * upper.size < room

    def _opens_section(self, pair: tuple[Fragment, Fragment], at: int) -> bool:
        """Whether type or indent shows one of the lines to be the name of the rows under it."""
        upper, lower = pair
        after = [cell for line in self.lines[at + 1 : at + 2] for cell in line[:1]]
        if upper.face.bold and not lower.face.bold and self.lines[at - 1] == [upper]:
            return True
        if lower.plain[0].islower():
            indented = lower.first == 0 and lower.x0 - upper.x0 > ALIGNED * lower.size
            return (
                indented
                and len(self.lines[at]) > 1
                and any(abs(c.x0 - lower.x0) < 1 for c in after)
            )
        restyled = upper.lines[-1].glyphs[0].face != lower.face or lower.plain.endswith(":")
        flush = abs(upper.x - lower.x) > ALIGNED * lower.size
        outdented = any(
            other.first == lower.first and other.x0 - lower.x0 > ALIGNED * lower.size
            for other in [upper, *after]
        )
        return restyled or (flush and outdented) or len(self.lines[at]) > 1


def _is_tuple(upper: Fragment, lower: Fragment) -> bool:
    """Two numbers in brackets under a result are its interval, and one is its spread."""
    result = upper.is_decimal and "e" not in upper.plain
    return lower.plain.count(",") > result


def _states_number(cell: Fragment) -> bool:
    """A text such as `p = 0.05` is a result as much as a bare number is."""
    return STATED_NUMBER.match(cell.plain) is not None


def _is_new_row(upper: Fragment, lower: Fragment, above: set[int], own: set[int]) -> bool:
    """`above` and `own` are the columns in which the two have numbers beside them."""
    itself = set() if upper.is_value else {lower.first}
    if (above & own) - itself or (lower.is_value and lower.last < upper.last):
        return True
    both = (above - itself - {NEW_LABEL}) and (own - itself - {NEW_LABEL})
    return bool(both) and lower.plain[0].isupper() and not runs_on(upper, lower)


def _hangs(upper: Fragment, lower: Fragment, after: Fragment | None) -> bool:
    """Whether a line is indented under the one before, and the next row's text is not."""
    size, indent = lower.size, lower.x0 - upper.x0
    if not SHALLOWEST_HANG * size < indent < DEEPEST_HANG * size:
        return False
    # In a centred or right-aligned column, any shorter text starts further in.
    if misalignment(upper, lower) < ALIGNED * size:
        return bool(after and abs(after.x0 - upper.x0) < ALIGNED * size < abs(after.x - upper.x))
    return not after or after.x0 - upper.x0 < ALIGNED * size


def _follows(lowest: dict[int, Fragment], cell: Fragment) -> bool:
    upper = lowest.get(cell.first)
    return bool(upper and len(upper.plain) > 2 and OPEN_END.search(upper.plain))
