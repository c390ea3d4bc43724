"""Finds a table's columns from the gaps that its lines share, and puts each text in them."""

import re
from bisect import bisect_left, bisect_right, insort
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import NamedTuple

from paperlathe.tables.roles import MISSING
from paperlathe_ingest.pdf.geometry import Box, around, left_to_right, split_at_gaps
from paperlathe_ingest.pdf.tables.crossed import crossed_gaps
from paperlathe_ingest.pdf.tables.fragments import ALIGNED, Fragment, Row, join_across, misalignment
from paperlathe_ingest.pdf.tables.ruling import Ruling

# Lengths are in ems.
USUAL_SPACE = 0.39
"""No font's own space is wider, but one after a full stop or in justified text may be."""
WIDEST_SPACE = 0.52
"""A wider gap is likelier to part two cells than two words. Monospaced type has wider spaces."""
WIDEST_MONO_SPACE = 0.7
PLAIN_GAP = 1.5
"""Not even justified text has spaces as wide as this."""
HEAD_SLACK = 0.6
"""How far a head may be from its column's alignment, where heads are only a space apart."""
OFF_LINE = 0.95
"""A line closer than this to another is a cell centred beside it, not a row."""
CENTRED = 0.5
"""A value that spans columns is this close to their middle."""
PROSE_COLUMN = 9
"""A wider column of words holds lines of prose, which may end anywhere."""
ITEM_GAP = 1
"""An item of a list in a cell is closer than this to its bullet or number."""
SPARSE_HEADS = 4
"""A line with so many columns for each of its heads holds group heads, not crowded ones."""
CELL_LEADING = 1.4
"""The lines of one cell are closer than this, and a section's name is further under a row."""
FEWEST_RESULTS = 3
"""Fewer different decimals at the ends of labels may be the versions of a model."""
DECIMALS = re.compile(r"(?<=\.)\d+")
CHANGE = re.compile(r"[-−+↑↓] ?\d*\.\d+%?$")
ITEM_MARK = re.compile(r"\d+\.|[•∙◦]")
NAME = re.compile(r"[A-Z][A-Za-z]{3}")
THOUSANDS = re.compile(r"\d{3}\b|[-−–]")
BRACKETED = re.compile(r"±|[(\[](.*\d|\W+$)")
GROUPED = re.compile(r"\d{1,3}(,\d{3})+")
BINDING = ("±", "/", "=", ",", ";", "×", "(", "[")
"""What follows these is in the same cell, unless a plain gap comes between."""


class Gap(NamedTuple):
    x0: float
    x1: float
    weight: float
    telling: bool
    """It is between heads, between numbers or at a vertical rule, so no accident of prose."""


@dataclass
class Column(Box):
    """It is as wide as the cells of the table's fullest lines."""

    cells: list[Fragment]

    @property
    def is_numeric(self) -> bool:
        return 2 * sum(cell.is_value or cell.is_decimal for cell in self.cells) > len(self.cells)

    @property
    def is_bracketed(self) -> bool:
        return 2 * sum(cell.plain[0] in "([" for cell in self.cells) > len(self.cells)

    def aligns(self, fragment: Fragment, slack: float = ALIGNED) -> bool:
        others = (cell for cell in [self, *self.cells] if cell is not fragment)
        return any(misalignment(fragment, other) < slack * fragment.size for other in others)


def group_words(lines: Sequence[Row], ruling: Ruling) -> list[list[Row]]:
    """Each line's words, in groups that are plainly apart. A gap a little wider than a space
    counts too, if it ends where groups start on other lines."""
    grouped = [_groups(line, ruling, []) for line in lines]
    starts = sorted(group[0].x0 for groups in grouped for group in groups)
    return _part_results(
        [
            _groups(line, ruling, starts) if len(line) > len(groups) > 1 else groups
            for line, groups in zip(lines, grouped, strict=True)
        ]
    )


def _part_results(lines: list[list[Row]]) -> list[list[Row]]:
    """In a tight table, labels of one width are only a space from their first results. These have
    a head of their own, and as many decimals as the next."""
    fused = [
        (line, group)
        for line in lines
        for group, after in pairwise(line)
        if len(group) > 1
        and group[-1].plain[0].isdigit()
        and _decimals(group[-1]) == _decimals(after[0]) > 0
        and not (group[0].opens_with_number or group[-2].plain.endswith(BINDING))
    ]
    top = lines[: lines.index(fused[0][0])] if fused else []
    heads = [word for line in top for group in line for word in group if not word.is_decimal]
    for column in split_at_gaps((group[-1] for _, group in fused), 0):
        own = [(line, group) for line, group in fused if group[-1] in column]
        numbers, end = around(column), max(group[-2].x1 for _, group in own)
        headed = any(
            head.x > end and abs(head.x - numbers.x) < HEAD_SLACK * head.size for head in heads
        )
        if headed and end < numbers.x0 and len({w.plain for w in column}) >= FEWEST_RESULTS:
            for line, group in own:
                line.insert(line.index(group) + 1, [group.pop()])
    return lines


def _decimals(word: Fragment) -> int:
    found = DECIMALS.search(word.plain)
    return len(found[0]) if found and word.is_decimal else 0


def _groups(line: Row, ruling: Ruling, starts: Sequence[float]) -> list[Row]:
    walls, groups, size = ruling.walls(line[0].base), [[line[0]]], ruling.size
    for left, right in pairwise(line):
        slack = ALIGNED * size / 2
        flush = bisect_right(starts, right.x0 + slack) - bisect_left(starts, right.x0 - slack) > 1
        roomy = right.x0 - left.x1 > USUAL_SPACE * size and not ITEM_MARK.fullmatch(left.plain)
        # A short rule that starts under a word and runs on shows one group head.
        under = ruling.between(left.base, left.base + 2 * size) if flush and groups[1:] else ()
        flush &= not any(abs(r.x0 - groups[-1][0].x0) < slack and r.x1 > right.x1 for r in under)
        if _closes_bracket(groups[-1], right) and not _is_walled(left, right, walls):
            pass
        elif (flush and roomy and right.plain[0].isalnum()) or _are_apart(left, right, walls, size):
            groups.append([])
        groups[-1].append(right)
    return groups


def _closes_bracket(group: Row, word: Fragment) -> bool:
    """Whether the word is the second bound of an interval, a space after the first."""
    last = group[-1]
    opened = last.is_spread and last.plain[0] != "±" and not set(last.plain) & set(")]")
    return opened and word.is_decimal and word.x0 - last.x1 < WIDEST_SPACE * word.size


def _are_apart(left: Fragment, right: Fragment, walls: Sequence[float], size: float) -> bool:
    gap = (right.x0 - left.x1) / max(size, left.size, right.size)
    if gap > PLAIN_GAP or left.rotated or right.rotated or _is_walled(left, right, walls):
        return True
    if left.plain.endswith(("±", "=", "(", "[")) or (
        right.plain.startswith("±") and left.is_number
    ):
        return False
    whole = left.plain.isdecimal() and not THOUSANDS.match(right.plain)
    if left.is_spread and left.is_decimal and left.plain[-1] == ")" and right.plain[0].isdigit():
        return True
    complete = [word.is_decimal or GROUPED.fullmatch(word.plain) for word in (left, right)]
    if (complete[0] or whole) and complete[1] and not right.is_spread:
        smaller = right.size < left.size or right.plain[0] in "+↑↓"
        if not (smaller or _binds(left, right)):
            return True
    if ITEM_MARK.fullmatch(left.plain) and not right.is_value:
        return gap > ITEM_GAP
    mono = left.lines[0].glyphs[-1].face.mono or right.lines[0].glyphs[0].face.mono
    return gap > (WIDEST_MONO_SPACE if mono else WIDEST_SPACE)


def _binds(left: Fragment, right: Fragment) -> bool:
    """A sign that ends both words is their unit, as in a row of speed-ups."""
    return left.plain.endswith(BINDING) and not left.plain[-1] == right.plain[-1] == "×"


def _is_walled(left: Box, right: Box, walls: Sequence[float]) -> bool:
    return bisect_right(walls, left.x) != bisect_right(walls, right.x)


def find_columns(heads: Sequence[Row], body: Sequence[Row], ruling: Ruling) -> list[Column]:
    """The lines hold groups of words."""
    size = ruling.size
    rotated = split_at_gaps((cell for line in body for cell in line if cell.rotated), 0)
    labels = [[column[0] for column in rotated]] if len(rotated) > 1 else []
    widened = _with_neighbours(body, size) + labels
    borders = _borders(_with_neighbours(heads, size), widened, ruling)
    for start, end in crossed_gaps(heads, body, ruling):
        if not any(start <= x <= end for x in borders):
            insort(borders, (start + end) / 2)
    most = max(map(len, body), default=0)
    tiers = [[line for line in body if len(line) >= 0.75 * most], body, heads[::-1]]
    found: dict[int, list[Fragment]] = {}
    for lines in tiers:
        known = set(found)
        for cell in (cell for line in lines for cell in line):
            at = bisect_right(borders, cell.x0)
            if at not in known and at == bisect_right(borders, cell.x1):
                found.setdefault(at, []).append(cell)
    if not found:
        found[0] = [cell for line in [*heads, *body] for cell in line]
    return [Column(*around(cells).edges, cells) for _, cells in sorted(found.items())]


def _with_neighbours(lines: Sequence[Row], size: float) -> list[Row]:
    """A label that is centred between two lines shows its gap only beside one of them."""
    joined = list(lines)
    for at, line in enumerate(lines):
        near = (*lines[at + 1 : at + 2], *lines[max(at - 1, 0) : at])
        for other in sorted(near, key=len, reverse=True):
            close = abs(other[0].base - line[0].base) < OFF_LINE * size or line[0].rotated
            if (
                close
                and len(other) >= len(line)
                and all(a.x_gap(b) > 0 for a in line for b in other)
            ):
                joined[at] = left_to_right([*line, *other])
                break
    return joined


def _borders(heads: Sequence[Row], body: Sequence[Row], ruling: Ruling) -> list[float]:
    """Takes the strip with the most gaps and the least text, until no gaps are left for one.

    A line with few cells has spanning ones, so its text counts for little against a border."""
    lines = [*heads, *body]
    most = max(map(len, lines))
    edges = sorted({x for line in lines for cell in line for x in (cell.x0, cell.x1)})
    gaps: list[Gap] = []
    texts: list[Gap] = []
    for at, line in enumerate(lines):
        weight, walls = (len(line) / most) ** 2, ruling.walls(line[0].base)
        texts += [Gap(cell.x0, cell.x1, weight, len(line) > 1) for cell in line]
        for left, right in pairwise(line):
            if _is_walled(left, right, walls) and at >= len(heads):
                # A vertical rule parts columns, however many texts in other rows run across it.
                gaps.append(Gap(left.x1, right.x0, len(lines), True))
                continue
            sure = (left.is_number and right.is_number) or _is_walled(left, right, walls)
            sure |= left.rotated and right.rotated
            plain = sure or right.x0 - left.x1 > PLAIN_GAP * ruling.size
            gaps.append(Gap(left.x1, right.x0, 1 if plain else weight, sure or at < len(heads)))
    against = _cover(edges, texts)
    crossing = _cover(edges, [text._replace(weight=1) for text in texts])
    borders: list[float] = []
    while gaps:
        support = _cover(edges, gaps)
        best = max(range(len(edges) - 1), key=lambda at: round(support[at] - against[at], 6))
        if support[best] - against[best] < 1e-6:
            break
        x = (edges[best] + edges[best + 1]) / 2
        served = [gap for gap in gaps if gap.x0 <= x <= gap.x1]
        gaps = [gap for gap in gaps if not gap.x0 <= x <= gap.x1]
        if any(gap.telling for gap in served) or len(served) > crossing[best]:
            borders.append(x)
    return sorted(borders)


def _cover(edges: Sequence[float], spans: Sequence[Gap]) -> list[float]:
    """For each strip between two edges, the weight of the spans over it."""
    steps = [0.0] * len(edges)
    for span in spans:
        if span.x0 < span.x1:
            steps[bisect_left(edges, span.x0)] += span.weight
            steps[bisect_left(edges, span.x1)] -= span.weight
    return list(accumulate(steps))


def place(groups: Sequence[Row], columns: Sequence[Column], heads: Sequence[Row], at: int) -> Row:
    """One line's texts with their columns. `at` counts the lines over it."""
    cells: Row = []
    is_head = at < len(heads)
    sparse = is_head and 1 < len(groups) <= len(columns) / SPARSE_HEADS
    for group in groups:
        text = join_across(group)
        over = (sum(cell.x_gap(text) < 0 for cell in line) for line in heads[:at])
        under = (cell.x_gap(text) < 0 for line in heads[at + 1 :] for cell in line)
        # A group head has heads under it, and no more than one over it.
        leaf = is_head and (not any(under) or max(over, default=0) > 1)
        leaf = leaf or (is_head and _count_bare(text, columns, heads[at + 1 :]) > 1)
        tight = leaf or ((len(groups) > 1 or group[-1].is_number) and not sparse)
        cut = _cut(group, columns, leaf) if tight else []
        # A group head that is as wide as its two columns lines up with both.
        fewest = 3 if is_head and (not leaf or (sparse and at == len(heads) - 1)) else 2
        centred = cut and all(_is_centred(part, columns) for part in cut) and len(groups) > 2
        cells += cut if len(cut) >= fewest or centred else [text]
    for cell in cells:
        cell.first, cell.last = _reach(cell, columns)
    for left, right in pairwise(cells):
        if left.last >= right.first:
            _share_out(left, right, columns)
    return cells


def _count_bare(head: Fragment, columns: Sequence[Column], lower: Sequence[Row]) -> int:
    """How many of its columns have no head under it."""
    first, last = _reach(head, columns)
    cells = [cell for line in lower for cell in line]
    return sum(all(c.x_gap(column) > 0 for c in cells) for column in columns[first : last + 1])


def _is_centred(text: Fragment, columns: Sequence[Column]) -> bool:
    """Whether it is in the middle of a column that is much narrower, which is no chance."""
    return any(
        abs(text.x - column.x) < ALIGNED * text.size and text.width > column.width + 2 * text.size
        for column in columns
    )


def _share_out(left: Fragment, right: Fragment, columns: Sequence[Column]) -> None:
    """A column that two texts reach goes to the one that covers more of it."""
    column = columns[right.first]
    keeps = left.x_gap(column) < right.x_gap(column)
    if right.first < right.last and (keeps or left.first == left.last):
        right.first = min(left.last + 1, right.last)
    elif left.first < left.last:
        left.last = max(right.first - 1, left.first)


def _reach(cell: Fragment, columns: Sequence[Column]) -> tuple[int, int]:
    touched = [at for at, c in enumerate(columns) if c.x_gap(cell) < -ALIGNED * cell.size]
    touched = touched or [min(range(len(columns)), key=lambda at: columns[at].x_gap(cell))]
    return touched[0], touched[-1]


def _cut(words: Row, columns: Sequence[Column], is_head: bool) -> Row:
    """In a tight table two cells are as close as two words, but each lines up with a column."""
    first, last = _reach(join_across(words), columns)
    if first == last:
        return []
    for count in range(len(words) - 1, 0, -1):
        # A bracket that is exactly in line with a column is a cell of it, if the others are
        # brackets too, and its head if they are not.
        aside = words[count].plain[0] in "(["
        aside = aside and is_head != columns[_reach(words[count], columns)[0]].is_bracketed
        slack = HEAD_SLACK if is_head and not aside else ALIGNED
        if _binds(words[count - 1], words[count]):
            continue
        if words[count].plain.startswith(BINDING) and not aside:
            continue
        if count > 1 and words[count - 1].plain == "#":
            continue
        left, right = join_across(words[:count]), join_across(words[count:])
        start, end = _reach(right, columns)
        if _reach(left, columns) != (first, first) or start == first:
            continue
        fits = start == end and columns[start].aligns(right, slack)
        rest = [right] if fits else _cut(words[count:], columns, is_head)
        if rest and (columns[first].aligns(left, slack) or rest[0].is_number):
            return [left, *rest]
    return []


def find_needless_border(
    heads: Sequence[Row], body: Sequence[Row], count: int, ruling: Ruling
) -> int | None:
    """The first column that is only a part of the one before it: it holds that one's spreads
    under no head of its own, or one of the two has the head and the other the cells."""
    headed = {cell.first for line in heads for cell in line if cell.first == cell.last}
    filled: list[list[Fragment]] = [[] for _ in range(count)]
    for cell in (cell for line in body for cell in line):
        filled[cell.first].append(cell)
    walled = {
        right.first
        for line in body
        if line[-1].is_value
        for left, right in pairwise(line)
        if left.last + 1 == right.first and _is_walled(left, right, ruling.walls(right.base))
    }
    for at in range(1, count):
        if {at - 1, at} <= headed:
            if not (filled[at] and filled[at - 1]) and _is_justified(heads, at, ruling):
                return at
            continue
        if heads and at not in headed | walled and _ends_justified_lines(filled[at], body):
            return at
        spreads = sum(BRACKETED.match(cell.plain) is not None for cell in filled[at])
        valued = any(cell.is_value for cell in filled[at - 1])
        if valued and heads and at not in headed and _are_changes(filled[at], body):
            return at
        if (valued and 2 * spreads > len(filled[at])) or (
            heads and not (filled[at] and filled[at - 1])
        ):
            return at
    return None


def is_change(result: Fragment, text: Fragment) -> bool:
    """Whether a signed number stands a space after an unsigned one, as its gain or its loss."""
    close = text.x0 - result.x1 < WIDEST_SPACE * result.size
    return close and result.plain[0].isdigit() and CHANGE.match(text.plain) is not None


def _are_changes(cells: Row, body: Sequence[Row]) -> bool:
    changes = {b for line in body for a, b in pairwise(line) if is_change(a, b)}
    return bool(cells) and changes.issuperset(cells)


def _ends_justified_lines(cells: Row, body: Sequence[Row]) -> bool:
    """Whether a column's texts end just where full lines from the column before it do."""
    full = [c for line in body for c in line if cells and c.first < cells[0].first <= c.last]
    flush = sum(any(abs(c.x1 - o.x1) < ALIGNED * c.size / 2 for o in full) for c in cells)
    return 2 * flush >= len(cells) > 0 and not all(cell.is_value for cell in cells)


def _is_justified(heads: Sequence[Row], column: int, ruling: Ruling) -> bool:
    """Whether the gap before a column is only a wide space in one line of a head: a lower line
    runs across it, a broken word follows it, or it alone has no vertical rule."""
    for at, line in enumerate(heads):
        walls = ruling.walls(line[0].base)
        unwalled = [b.first for a, b in pairwise(line) if not _is_walled(a, b, walls)]
        across = any(c.first < column <= c.last for lower in heads[at + 1 :] for c in lower)
        across |= any(c.first == column and c.plain.endswith("-") for c in line)
        if column in unwalled and (across or 2 * len(unwalled) < len(line)):
            return True
    return False


def widen_centred(
    line: Row, near: Sequence[Row], columns: Sequence[Column], ruling: Ruling
) -> None:
    """Lets a text span the blank columns that it is centred across; `near` are close lines."""
    reach = OFF_LINE * line[0].size
    level = [cell for other in near for cell in other if abs(cell.base - line[0].base) < reach]
    ruled = len(near) > 2 and all(
        ruling.parts(a[0].base, b[0].base, line[0].x) for a, b in pairwise(near)
    )
    for at, cell in enumerate(line):
        low = max((o.last + 1 for o in level if o.last < cell.first), default=min(1, cell.first))
        high = min((o.first - 1 for o in level if o.first > cell.last), default=len(columns) - 1)
        own = columns[cell.first]
        if (low, high) == (cell.first, cell.last) or cell.rotated or cell.is_spread:
            continue
        if (_ends_phrase(cell, near) and own.spans(cell)) or _hangs_in_cell(cell, near, ruling):
            continue
        if len(level) == 1 and cell.first > 0:
            low = 0
            named = NAME.match(cell.plain) and not own.aligns(cell)
            if own.is_numeric and (named or (ruled and not cell.opens_with_number)):
                cell.first, cell.last = low, high
                continue
        spans = [
            (first, last)
            for first in range(low, cell.first + 1)
            for last in range(cell.last, high + 1)
            if off_centre(cell, columns[first], columns[last]) < CENTRED
        ]
        widest = max(spans, key=lambda span: span[1] - span[0], default=None)
        if not widest:
            continue
        prose = not own.is_numeric and own.width > PROSE_COLUMN * cell.size and own.spans(cell)
        if cell.first == cell.last and (prose or own.aligns(cell)):
            foreign = own.is_numeric and sum(map(str.isalpha, cell.plain)) > 2
            foreign = foreign and not MISSING.match(cell.plain)
            shared = at == 1 and widest == (1, len(columns) - 1) and abs(own.x - cell.x) < 1
            if not (foreign or (shared and not _is_like_its_column(cell, own))):
                continue
        cell.first, cell.last = widest


def widen_like_heads(line: Row, heads: Sequence[Fragment]) -> None:
    """Lets a line of words span as the group heads do, if each text is in line with one."""
    if len(line) < 2 or any(cell.is_number or cell.is_value for cell in line):
        return
    groups = [head for head in heads if head.first < head.last]
    found = [
        next((head for head in groups if misalignment(head, cell) < ALIGNED * cell.size), None)
        for cell in line
    ]
    for cell, head in zip(line, found, strict=True):
        if head and all(found):
            cell.first, cell.last = head.first, head.last


def _ends_phrase(cell: Fragment, near: Sequence[Row]) -> bool:
    """Whether it goes on in lower case from several words over it."""
    over = (o for line in near for o in line if o.base < cell.base and o.first == cell.first)
    return cell.plain[0].islower() and any(o.plain.count(" ") > 1 for o in over)


def _hangs_in_cell(cell: Fragment, near: Sequence[Row], ruling: Ruling) -> bool:
    """Whether it starts close under a text of a full row, flush with it or indented under words."""
    size, line = cell.size, near[0]
    for over in line if len(line) > 2 and cell.first > 1 else ():
        indent = (cell.x0 - over.x0) / size
        placed = abs(indent) < ALIGNED or (0 < indent < PLAIN_GAP and not over.is_value)
        if placed and 0 < cell.base - over.base < CELL_LEADING * size:
            return not ruling.between(over.base, cell.base)
    # A third line is flush with the second.
    return len(line) < 3 and any(
        o.first == o.last == cell.first > 1
        and 0 < cell.base - o.base < CELL_LEADING * size
        and abs(cell.x0 - o.x0) < ALIGNED * size
        for o in line
    )


def widen_boxed(line: Row, near: Sequence[Row], columns: Sequence[Column], ruling: Ruling) -> None:
    """Lets words span the data columns of their box, if the lines next to it divide that."""
    walls = ruling.walls(line[0].base)
    inner = [x for other in near for x in ruling.walls(other[0].base)]
    for cell in line:
        left = max((x for x in walls if x < cell.x), default=None)
        right = min((x for x in walls if x > cell.x), default=None)
        if left is None or right is None or cell.is_value or not cell.first:
            continue
        boxed = [at for at, column in enumerate(columns) if at and left < column.x < right]
        alone = sum(left < other.x < right for other in line) == 1
        if alone and boxed and any(columns[boxed[0]].x < x < columns[boxed[-1]].x for x in inner):
            cell.first, cell.last = min(cell.first, boxed[0]), max(cell.last, boxed[-1])


def off_centre(text: Fragment, first: Box, last: Box) -> float:
    """In ems. TeX centres over the columns' text, and a word processor over equal cells."""
    middles = [(first.x0 + last.x1) / 2, (first.x + last.x) / 2]
    return min(abs(middle - text.x) for middle in middles) / text.size


def _is_like_its_column(cell: Fragment, column: Column) -> bool:
    """A result whose neighbours are missing has as many decimals as those over and under it."""
    shape = len(cell.plain.partition(".")[2])
    alike = sum(o.is_decimal and len(o.plain.partition(".")[2]) == shape for o in column.cells)
    return cell.is_decimal and 2 * alike > len(column.cells)
