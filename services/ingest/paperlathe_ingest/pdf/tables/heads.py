"""Finds the columns that each of a table's heads stands over."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from paperlathe.tables.roles import SUMMARY
from paperlathe_ingest.pdf.geometry import Box, around
from paperlathe_ingest.pdf.tables.columns import OFF_LINE, Column, off_centre
from paperlathe_ingest.pdf.tables.fragments import ALIGNED, Fragment, Row, add_below, misalignment
from paperlathe_ingest.pdf.tables.ruling import Ruling

# Lengths are in ems.
OFF_CENTRE = 1.2
"""A group head further than this from the middle of some columns is not centred over them."""
ON_CENTRE = 0.5
"""A head closer than this to the middle of a whole table is seldom there by chance."""
AS_CENTRED = 0.2
"""Two groups of columns whose middles differ by less fit a head equally well."""

Span = tuple[int, int]
"""The first and the last of some columns."""


@dataclass
class Heads:
    lines: Sequence[Row]
    columns: Sequence[Column]
    ruling: Ruling
    guessed: bool = False
    """Some head's columns are a guess."""

    def read(self) -> list[Fragment]:
        """The heads with their columns and rows; the lines of each are joined."""
        self._narrow()
        for line in reversed(self.lines):
            self._widen(line)
        self._pair_up()
        self.guessed |= self._has_narrow_group()
        cells: list[Fragment] = []
        for head in (head for line in self.lines for head in line):
            above = [cell for cell in cells if cell.shares_column(head)]
            upper = max(above, key=lambda cell: cell.last_base, default=None)
            same = upper and upper.columns == head.columns
            if upper and same and not self.ruling.parts(upper.last_base, head.base, head.x):
                add_below(upper, head)
            else:
                head.top = head.bottom = max((cell.top + 1 for cell in above), default=0)
                cells.append(head)
        depth = max((cell.top for cell in cells), default=0)
        for cell in cells:
            lower = (o.top - 1 for o in cells if o.top > cell.top and o.shares_column(cell))
            cell.bottom = min(lower, default=depth)
        return cells

    def _has_narrow_group(self) -> bool:
        """Whether the only head over the data has one column, though a rule across the table
        parts it from the heads of several."""
        if len(self.lines) < 2 or len(over := [h for h in self.lines[0] if h.first]) != 1:
            return False
        head, under = over[0], self.lines[1]
        ruled = self.ruling.crosses(head.base, under[0].base, around(self.columns))
        return ruled and head.first == head.last and sum(cell.first > 0 for cell in under) > 2

    def _narrow(self) -> None:
        """A head's long last line may reach into the next column, which has a head of its own."""
        cells = [cell for line in self.lines for cell in line]
        for head in (head for head in cells if head.first < head.last):
            others = [cell for cell in cells if cell is not head and cell.shares_column(head)]
            if all(cell.base < head.base and cell.first == cell.last for cell in others):
                for cell in others:
                    centred = abs(cell.x - head.x) < ALIGNED * head.size
                    parted = self.ruling.parts(cell.base, head.base, head.x)
                    if centred and not parted and len(head.columns) == 2:
                        head.first = head.last = cell.first

    def _widen(self, line: Row) -> None:
        free = {head: self._free(head) for head in line}
        unsettled = []
        for head in line:
            if self._keeps_its_column(head):
                continue
            span = (
                self._drawn(head, free[head]) or self._lone(head, line) or self._stacked(head, line)
            )
            if span := span or self._over_all(head, line):
                head.first, head.last = span
            elif free[head] != (head.first, head.last):
                unsettled.append(head)
        if not unsettled or self._repeat(unsettled) or self._run_on(unsettled, line):
            return
        boxed = self._fill_boxes(line)
        unsettled = [head for head in unsettled if head not in boxed]
        # The heads at either end may be over labels or a total, which are in no run.
        for some in (line, line[1:], line[:-1], line[1:-1]):
            if unsettled and len(some) > 1 and self._repeat(some, unsettled):
                unsettled = [head for head in unsettled if head not in some]
                break
        options = [self._options(head, line) for head in unsettled]
        for head, span in zip(unsettled, _widest_cover(options), strict=True):
            head.first, head.last = span

    def _over_all(self, head: Fragment, line: Row) -> Span | None:
        """A text that has the top line to itself, in the middle or at the left, with a rule
        across the table under it, names the whole table."""
        if line is not self.lines[0] or len(self.lines) < 2 or len(line) > 1 or self._beside(head):
            return None
        table = around(self.columns)
        inner = any(table.x0 < x < table.x1 for x in self.ruling.walls(head.base))
        rules = self.ruling.between(head.base, self.lines[1][0].base)
        across = [rule for rule in rules if rule.spans(table, head.size)]
        if inner or not across:
            return None
        centred = abs(head.x - across[0].x) < OFF_CENTRE * head.size
        flush = head.first == 0 and self.lines[-1][0].first == 0 and head.last > 0
        return (0, len(self.columns) - 1) if centred or flush else None

    def _lone(self, head: Fragment, line: Row) -> Span | None:
        """The only head over the data on the top line names all of it, if it is centred on the
        whole table or on all the data and the heads under it show that it is no narrower."""
        if line is not self.lines[0] or len(self.lines) < 3:
            return None
        start, last = self._data({})[0]
        low, high = self._free(head)
        alone = all(cell.last < start for cell in self._beside(head))
        if not alone or head.first < start or low > start or high < last or last - start < 2:
            return None
        whole, data = (off_centre(head, self._extent(at), self._extent(last)) for at in (0, start))
        # TeX centres on the rules, which take in the padding of the outer columns.
        rules = (rule for rule in self.ruling.rules if rule.spans(around(self.columns), head.size))
        whole = min([whole, *(abs(rule.x - head.x) / head.size for rule in rules)])
        over_groups = sum(cell.first < cell.last for cell in self.lines[1]) > 2 and len(line) == 1
        # Beside a head that is centred in the height of both lines, low heads are a group's.
        between = [cell for inner in self.lines[1:-1] for cell in inner]
        sunk = all(cell.last < start for cell in between)
        centred = (over_groups and min(whole, data) < ON_CENTRE) or (sunk and data < ON_CENTRE)
        return (start, last) if centred and not self._is_wrapped(head) else None

    def _keeps_its_column(self, head: Fragment) -> bool:
        """Whether it is the last line of a head that is deeper than its neighbours, or goes on
        in lower case from a head that has no room to widen."""
        over = [
            cell
            for line in self.lines
            for cell in line
            if cell.base < head.base
            and cell.columns == head.columns
            and misalignment(cell, head) < ALIGNED * head.size
            and not self.ruling.parts(cell.base, head.base, head.x)
        ]
        if not any(cell.shares_column(head) for cell in self._under(head)):
            return head.rotated or bool(over)
        hemmed = any(self._free(cell) == (head.first, head.last) for cell in over)
        return hemmed and head.plain[0].islower()

    def _pair_up(self) -> None:
        """A column of names and the column of their numbers may have one head, over either."""
        cells = [cell for line in self.lines for cell in line]
        pairs = []
        for at, (names, numbers) in enumerate(pairwise(self.columns)):
            over = [cell for cell in cells if cell.first <= at + 1 and at <= cell.last]
            if numbers.is_numeric and not names.is_numeric and len({c.columns for c in over}) == 1:
                pairs.append((at, over))
        for at, over in pairs if len(pairs) > 1 else ():
            for head in over:
                head.first, head.last = min(head.first, at), max(head.last, at + 1)

    def _under(self, head: Fragment) -> list[Fragment]:
        """The heads on lower lines, but for a unit that runs under several of them."""
        limit = head.base + OFF_LINE * head.size
        lower = [cell for line in self.lines for cell in line if cell.base >= limit]
        return [
            cell
            for cell in lower
            if len({o.first for o in lower if o.base < cell.base and o.shares_column(cell)}) < 2
        ]

    def _stacked(self, head: Fragment, line: Row) -> Span | None:
        """The columns of a group head whose upper line this is."""
        under = [cell for cell in self._under(head) if cell.shares_column(head)]
        lower = min(under, key=lambda cell: cell.base, default=None)
        if (
            not lower
            or lower.first == lower.last
            or self.ruling.parts(head.base, lower.base, head.x)
        ):
            return None
        alone = [cell for cell in line if cell.shares_column(lower)] == [head]
        centred = abs(head.x - lower.x) < ALIGNED * head.size
        flush = abs(head.x0 - lower.x0) < ALIGNED * head.size
        low, high = self._free(head)
        wider = centred and low < lower.first and lower.last < high
        return (lower.first, lower.last) if alone and (flush or centred) and not wider else None

    def _leaves(self, head: Fragment) -> dict[int, str]:
        """For each column, the text of the heads lower than this one."""
        leaves: dict[int, str] = {}
        for cell in self._under(head):
            for column in cell.columns:
                leaves[column] = f"{leaves.get(column, '')} {cell.plain}".strip()
        return leaves

    def _beside(self, head: Fragment) -> list[Fragment]:
        """The other heads on its line, and those that are centred half a line off it."""
        cells = (cell for line in self.lines for cell in line if cell is not head)
        return [cell for cell in cells if abs(cell.base - head.base) < OFF_LINE * head.size]

    def _free(self, head: Fragment) -> Span:
        """How far it could reach: over lower heads if it is a group's, else over no head."""
        under = self._under(head)
        blocked = {column for cell in self._beside(head) for column in cell.columns}
        walls = self.ruling.walls(head.base)
        is_group = any(cell.shares_column(head) for cell in under)
        lower = {column for cell in under for column in cell.columns}

        def is_open(column: int) -> bool:
            if not 0 <= column < len(self.columns) or column in blocked:
                return False
            low, high = sorted((self.columns[column].x, head.x))
            headless = column > 0 and column not in lower
            return not any(low < x < high for x in walls) and (
                column in lower if is_group else headless
            )

        first, last = head.first, head.last
        while is_open(first - 1):
            first -= 1
        while is_open(last + 1):
            last += 1
        return first, last

    def _drawn(self, head: Fragment, free: Span) -> Span | None:
        """The columns of a short rule under it, or of a box that holds several smaller ones."""
        under = [cell for cell in self._under(head) if cell.shares_column(head)]
        if span := self._flanked(head) or (None if under else self._under_several(head)):
            return span
        floor = min((cell.base for cell in under), default=head.base)
        upper = [
            cell
            for line in self.lines
            for cell in line
            if cell.base < head.base
            and abs(cell.x - head.x) < ALIGNED * head.size
            and not self.ruling.parts(cell.base, head.base, head.x)
        ]
        beside = [cell for own in (head, *upper[-1:]) for cell in self._beside(own)]
        level = [head, *(cell for cell in beside if not cell.shares_column(head))]
        for rule in self.ruling.between(head.base, floor):
            alone = [cell for cell in level if rule.x0 < cell.x < rule.x1] == [head]
            if alone and (span := self._covered(rule)):
                return span
        walls = self.ruling.walls(head.base)
        left = max((x for x in walls if x < head.x), default=self.columns[0].x0)
        right = min((x for x in walls if x > head.x), default=self.columns[-1].x1)
        boxed = [at for at, column in enumerate(self.columns) if left < column.x < right]
        # A box across the whole table takes in the labels' column too, which may have no head.
        if (
            not walls
            or not boxed
            or free not in ((boxed[0], boxed[-1]), (boxed[0] or 1, boxed[-1]))
        ):
            return None
        inner = self.ruling.walls(max(floor, self.columns[head.first].cells[0].base))
        centred = abs((left + right) / 2 - head.x) < OFF_CENTRE * head.size
        divided = any(self.columns[free[0]].x < x < self.columns[free[1]].x for x in inner)
        return free if divided or not under or (centred and not self._is_wrapped(head)) else None

    def _covered(self, rule: Box) -> Span | None:
        covered = [at for at, column in enumerate(self.columns) if rule.x0 < column.x < rule.x1]
        return (covered[0], covered[-1]) if 0 < len(covered) < len(self.columns) else None

    def _flanked(self, head: Fragment) -> Span | None:
        """The columns of the rules that run out from both its ends, at its own height."""
        level = (r for r in self.ruling.rules if head.base - head.size / 2 < r.y < head.base)
        arms = [rule for rule in level if abs(rule.x_gap(head)) < OFF_CENTRE * head.size]
        return self._covered(around(arms)) if len({r.x < head.x for r in arms}) == 2 else None

    def _under_several(self, head: Fragment) -> Span | None:
        """The columns of a short rule that has several heads over it and only this one under it."""
        over = [cell for line in self.lines for cell in line if cell.base < head.base]
        for rule in self.ruling.between(over[-1].base, head.base) if over else ():
            lower = [
                c for line in self.lines for c in line if c.base > rule.y and rule.x_gap(c) < 0
            ]
            if lower == [head] and sum(rule.x0 < cell.x < rule.x1 for cell in over) > 1:
                return self._covered(rule)
        return None

    def _fill_boxes(self, line: Row) -> Row:
        """Vertical rules may part the groups of columns only in the body, with a head centred
        over each group. Gives those heads."""
        first = min(cell.base for column in self.columns for cell in column.cells[-1:])
        edges = [self.columns[0].x0, *self.ruling.walls(first), self.columns[-1].x1]
        spans: dict[Fragment, Span] = {}
        for left, right in pairwise(edges):
            boxed = [at for at, column in enumerate(self.columns) if left < column.x < right]
            over = [head for head in line if left < head.x < right]
            if len(boxed) < 2:
                continue
            if len(over) == 1 and self._suits(over[0], (boxed[0], boxed[-1]), False):
                spans[over[0]] = boxed[0], boxed[-1]
            elif boxed[0]:
                return []
        if len(spans) < 2:
            return []
        for head, span in spans.items():
            head.first, head.last = span
        return list(spans)

    def _repeat(self, heads: Row, unsettled: Row | None = None) -> bool:
        """Where the same lower heads come again, each run of them has a group head. Only the
        `unsettled` may change, if they are given."""
        leaves = self._leaves(heads[0])
        width = len(self.columns)
        for size in range(2, width // 2 + 1):
            for start in range(width - 2 * size + 1):
                names = [leaves.get(at) for at in range(start, start + size)]
                stop = start + size
                while [leaves.get(at) for at in range(stop, stop + size)] == names and stop < width:
                    stop += size
                spans = [(at, at + size - 1) for at in range(start, stop, size)]
                if None in names or len(set(names)) < size or not 1 < len(spans) == len(heads):
                    continue
                pairs = list(zip(heads, spans, strict=True))
                changed = {head for head, span in pairs if span != (head.first, head.last)}
                if changed <= set(unsettled or heads) and all(
                    self._suits(head, span, stop == width) for head, span in pairs
                ):
                    for head, span in pairs:
                        head.first, head.last = span
                    return True
        return False

    def _run_on(self, heads: Row, line: Row) -> bool:
        """Heads that share one rule and each start with a column reach as far as the next."""
        floor = min((cell.base for cell in self._under(heads[0])), default=0)
        rules = self.ruling.between(heads[0].base, floor)
        rule = next((r for r in rules if all(r.x0 < head.x < r.x1 for head in heads)), None)
        flush = all(abs(h.x0 - self._extent(h.first).x0) < ALIGNED * h.size for h in heads)
        centred = all(abs(h.x - self._extent(h.first).x) < ALIGNED * h.size for h in heads)
        if not rule or len(heads) < 2 or not flush or centred or not all(map(self._leaves, heads)):
            return False
        end = max(at for at, column in enumerate(self.columns) if column.x0 < rule.x1)
        for head in heads:
            head.last = max(head.last, min(self._free(head)[1], end))
        return True

    def _suits(self, head: Fragment, span: Span, fills_table: bool) -> bool:
        low, high = self._free(head)
        left, right = map(self._extent, span)
        flush = abs(head.x0 - left.x0) < AS_CENTRED * head.size
        placed = fills_table or flush or off_centre(head, left, right) < OFF_CENTRE / 2
        return placed and low <= span[0] <= head.first and head.last <= span[1] <= high

    def _options(self, head: Fragment, line: Row) -> list[Span]:
        """The groups of columns that it is best centred over, or that start where it does."""
        low, high = self._free(head)
        own, under = (head.first, head.last), self._under(head)
        errors = {
            (first, last): off_centre(head, self._extent(first), self._extent(last))
            for first in range(low, head.first + 1)
            for last in range(head.last, high + 1)
            if not any(c.first < first <= c.last or c.first <= last < c.last for c in under)
        }
        best = min(errors.values(), default=OFF_CENTRE)
        leaves = self._leaves(head)
        repeated = Counter(leaves.values())[leaves.get(head.first, "")] > 1
        if self._opens_headless(head, high):
            self.guessed = True
            return [own, (head.first, high)]
        if abs(head.x0 - self._extent(head.first).x0) < ALIGNED * head.size and best > ALIGNED:
            hanging = all(other[0].first > 0 for other in self.lines if other[0].base > head.base)
            upper = (other for other in line if other.first in leaves)
            roomy = all(self._free(other)[1] > other.first for other in upper)
            hanging = hanging and roomy and not self._is_wrapped(head)
            grouping = repeated or hanging or head.first < head.last
            return [own, (head.first, high)] if grouping and head.first in leaves else [own]
        if head.first == head.last and self.columns[head.first].aligns(head):
            # Other heads on its line that are groups', or as lonely as it is, make it one too.
            groups = any(other.first < other.last for other in line) or (
                len(line) > 1
                and all(b.first - a.last > 2 for a, b in pairwise(line))
                and line[0].first > 0
            )
            groups |= self._is_raised(head)
            whole = any(
                errors.get(span, OFF_CENTRE) < best + AS_CENTRED for span in self._data(leaves)
            )
            ruled = self.ruling.parts(head.base, head.base + 2 * head.size, head.x) and leaves
            if self._is_wrapped(head):
                return [own]
            if not (repeated or groups or whole or ruled or self._needs_no_break(head)):
                self.guessed |= any(s != own and e < best + ALIGNED for s, e in errors.items())
                return [own]
        if best >= OFF_CENTRE:
            self.guessed |= bool(leaves)
            best = min(errors.values(), default=0)
        spans = [span for span, error in errors.items() if error < best + AS_CENTRED]
        start, end = self._data(leaves)[-1]
        # Columns of equal width let a head fit a wider span too, with labels or a total in it.
        if head.last < start and self._extent(head.first).spans(head, ALIGNED * head.size):
            spans = [(first, last) for first, last in spans if not start <= last < end]
        inner = [(first, last) for first, last in spans if start <= first < last <= end]
        return [own, *(inner or spans)]

    def _is_raised(self, head: Fragment) -> bool:
        """Whether heads of one line are centred beside it, yet those of the columns on both its
        sides stand low, as they would under a group's."""
        cells = [cell for line in self.lines for cell in line]
        centred = any(
            cell.base > head.base and cell not in self.lines[-1] for cell in self._beside(head)
        )
        sides = [cell for cell in cells if abs(cell.first - head.first) == 1]
        return centred and len(sides) == 2 and all(cell in self.lines[-1] for cell in sides)

    def _opens_headless(self, head: Fragment, last: int) -> bool:
        """Whether it starts with the first of several columns of numbers that have no other."""
        columns = self.columns[head.first : last + 1]
        flush = abs(head.x0 - columns[0].x0) < ALIGNED * head.size
        alone = len(self.lines) == 1 and head.first > 0 and head.last < last
        return alone and flush and all(column.is_numeric for column in columns)

    def _data(self, leaves: dict[int, str]) -> list[Span]:
        """The columns from the first of numbers on, then the same without a summary at the end."""
        first = next((at for at, c in enumerate(self.columns) if at and c.is_numeric), 1)
        last = len(self.columns) - 1
        return [(first, last), (first, last - bool(SUMMARY.match(leaves.get(last, ""))))]

    def _needs_no_break(self, head: Fragment) -> bool:
        """Whether it is no first line of the head under it, which is a number or has room."""
        under = [cell for cell in self._under(head) if cell.shares_column(head)]
        if not under or under[0].is_number or not 0 < head.first < len(self.columns) - 1:
            return not under or under[0].is_number
        room = (self.columns[head.first + 1].x - self.columns[head.first - 1].x) / 2
        return head.first > 1 and head.width + under[0].width + head.size < room

    def _is_wrapped(self, head: Fragment) -> bool:
        """Whether the head under it reads as its second line, unlike the heads beside that."""
        leaves = self._leaves(head)
        lowered = {at for at, text in leaves.items() if text[0].islower()}
        bracketed = {at for at, text in leaves.items() if text[0] in "(["}
        near = {head.first - 1, head.first, head.first + 1}
        return head.first == head.last and {head.first} in (near & lowered, near & bracketed)

    def _extent(self, column: int) -> Box:
        own = [c for c in self.lines[-1] if c.first == c.last == column and not c.rotated]
        return around([self.columns[column], *own])


def _widest_cover(options: Sequence[Sequence[Span]]) -> list[Span]:
    """One span for each head, none overlapping, that cover the most columns most evenly."""
    chains: list[tuple[float, list[Span]]] = [(0, [])]
    for spans in options:
        longer = []
        for first, last in spans:
            before = [chain for chain in chains if not chain[1] or chain[1][-1][1] < first]
            if before:
                score, chain = max(before)
                longer.append((score + (last - first + 1) ** 0.5, [*chain, (first, last)]))
        score, chain = max(chains)
        chains = longer or [(score, [*chain, spans[0]])]
    return max(chains)[1]
