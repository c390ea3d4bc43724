"""Finds where a table's heads end and its body starts."""

import re
from collections.abc import Sequence
from itertools import pairwise
from statistics import median

from paperlathe.document import Grid
from paperlathe.tables.numbers import is_numeric, read_number
from paperlathe_ingest.pdf.geometry import Box, around, left_to_right, split_at_gaps
from paperlathe_ingest.pdf.tables.fragments import ALIGNED, Row
from paperlathe_ingest.pdf.tables.ruling import Ruling

MAX_HEAD_LINES = 14
"""Heads that are centred beside each other stand on twice as many baselines as they have lines."""
MAX_UNRULED_LINES = 4
"""Where no rule ends them, more lines than this are not all heads."""
FEWEST_OPENING_ROWS = 3
"""So many labelled lines of numbers at the top, with no rule between them, are not heads."""
WHOLE_SHARE = 0.97
"""A rule over this share of the table's width leaves out no column."""
HEAD_LEADING = 1.25
"""In ems: the lines of one head are closer than this."""
LABEL_SHARE = 0.15
"""A line that starts within this share of the table's width starts among the labels."""
FEWEST_REMARK_WORDS = 10
"""A line of so many words that starts at the left is a remark, even inside the table's frame."""
FINE = re.compile(r"[-−]?\d*\.\d*[1-9]\d+%?")
LONGEST_TITLE = 5
"""Outside the frame, a text of more words is a remark and no head."""


def count_remark_lines(lines: Sequence[Row], ruling: Ruling) -> int:
    """Sentences or a bracketed unit over the heads are about the table, and head no column."""
    table, first = around(cell for line in lines for cell in line), lines[0][0]
    outside = not ruling.between(first.base - 2 * ruling.size, first.base)
    long = is_labelled(lines[0], table) and len(first.plain.split()) >= FEWEST_REMARK_WORDS
    for at, (line, after) in enumerate(pairwise(lines[:-1]), 1):
        if len(line) > 1:
            break
        text = " ".join(line[0].plain for line in lines[:at])
        if outside and text[0] + text[-1] == "()" and len(after) > 1:
            return at
        if ruling.crosses(line[0].base, after[0].base, table):
            worded = len(text.split()) > LONGEST_TITLE or (text.count(" ") > 2 and text[-1] == ".")
            placed = is_labelled(lines[0], table) or abs(first.x - table.x) < ruling.size
            titles = outside and len(after) > 1 and ((worded and placed) or text in ",.")
            return at if long or titles else 0
    return 0


def is_labelled(line: Row, table: Box) -> bool:
    return line[0].x0 - table.x0 < LABEL_SHARE * table.width


def count_head_lines(lines: Sequence[Row], ruling: Ruling) -> int:
    """The heads end at a rule, unless it only underlines group heads, or else at the numbers."""
    if len(lines) < 2:
        return 0
    table = around(cell for line in lines for cell in line)
    steps = list(pairwise(line[0].base for line in lines[: MAX_HEAD_LINES + 1]))
    ends = [at for at, step in enumerate(steps, 1) if ruling.crosses(*step, table)]
    ends = ends or [at for at, step in enumerate(steps, 1) if ruling.band_ends(*step, table)]
    left = _end_of_labels(lines)
    data = [at for at, line in enumerate(lines) if _is_data(line, left)]
    # A rule that leaves out the labels only divides the heads, if a whole one comes before a row.
    whole = next((at for at in ends if ruling.crosses(*steps[at - 1], table, WHOLE_SHARE)), 0)
    if whole and not any(ends[0] <= at < whole and lines[at][0].x0 < left for at in data):
        ends = ends[ends.index(whole) :] if whole in data or whole + 1 in data else ends
    unparted = not ends and _are_alike(*lines[:2])
    if (
        unparted
        or _is_like_rows(lines)
        or _has_no_heads(lines, min(ends, default=len(lines)), left)
    ):
        return 0
    # Numbers over the first rule are heads too, as sizes and rates are, but not rows of them.
    over = [lines[at] for at in data if ends and at < ends[0] and lines[at][0].x0 < left]
    rows = len(over) > 1 and (len(over[0]) == len(over[1]) or len(over[0]) == len(lines[0]))
    rows = rows or (bool(ends) and _are_results(lines[1 : ends[0]]))
    if ends and not rows and (data or 2 * ends[0] <= len(lines) + 1):
        count = ends[0]
        for start, end in pairwise(ends):
            heads, band, rest = lines[:start], lines[start:end], lines[end:]
            stub = len(band) == len(band[0]) == 1 and band[0][0].x0 < left
            stub = stub and not ruling.parts(*steps[start - 1], band[0][0].x)
            if (
                stub
                or _divides(heads, band, rest, left)
                or _names_results(band, rest, ruling, left)
            ):
                count = end
            elif not _is_subtitle(heads[-1], band, rest):
                break
        start = next((at for at in data if at >= count), count)
        while start > count + 1 and len(lines[start - 1]) == 1 and lines[start - 1][0].x0 < left:
            start -= 1
        lower = lines[count:start]
        unlabelled = all(line[0].x0 > left and len(line) > 1 for line in lower)
        if len(lower) in ((1, 2) if unlabelled else (1,)) and _is_grouping(
            lines[:count], lower[-1]
        ):
            return start
        if len(lower) == 1 and _names_numbers(lines[:count], lower[0], lines[start], left):
            return start
        return _without_sections(lines, count, left)
    if data and data[0] == 0 and lines[0][0].x0 < left and any(c.is_decimal for c in lines[0]):
        return 0
    count = next((at for at in data if at), 1)
    if count + 1 in data and lines[count][0].x0 > left > lines[count + 1][0].x0:
        # Whole numbers with no label, over a labelled row of decimals, are the last of the heads.
        plain, below = (not any(c.is_decimal for c in line) for line in lines[count : count + 2])
        count += plain and not below and len(lines[count]) > 1
    return _without_sections(lines, count if count <= MAX_UNRULED_LINES else 1, left)


def _are_results(lines: Sequence[Row]) -> bool:
    """Whether several lines have a name and then decimals, which all differ."""
    rows = [[c.plain for c in line[1:] if c.is_decimal] for line in lines if not line[0].is_number]
    decimals = [text for row in rows for text in row]
    return sum(len(row) > 1 for row in rows) > 1 and len(set(decimals)) == len(decimals)


def _are_alike(first: Row, second: Row) -> bool:
    """Whether both have a name, and their numbers in the same places, with a decimal first."""
    shapes = [[cell.is_number for cell in line] for line in (first, second)]
    return shapes[0] == shapes[1] and not shapes[0][0] and any(c.is_decimal for c in first)


def _is_like_rows(lines: Sequence[Row]) -> bool:
    """Whether the first line has fine decimals in no order, or numbers of several kinds that are
    each as fine as those under them."""
    fine = [cell for cell in lines[0][1:] if FINE.fullmatch(cell.plain)]
    if len({cell.plain for cell in fine}) > 2 and not _are_ordered(fine):
        return True
    shapes = [
        [len(cell.plain.partition(".")[2]) if cell.is_number else None for cell in line[1:]]
        for line in lines[:FEWEST_OPENING_ROWS]
    ]
    return len(set(shapes[0]) - {None}) > 1 and shapes.count(shapes[0]) == FEWEST_OPENING_ROWS


def _has_no_heads(lines: Sequence[Row], first_rule: int, left: float) -> bool:
    """A list of names and values starts with its first row, or with the name of a section."""

    def is_row(line: Row) -> bool:
        return len(line) > 1 and line[0].x0 < left and all(c.opens_with_number for c in line[1:])

    if max(map(len, lines)) == 2 and is_row(lines[0]) and lines[0][1].is_decimal:
        return True
    section = len(lines[0]) == 1 and lines[0][0].x0 <= lines[1][0].x0 < left
    opening = lines[section : min(first_rule, section + FEWEST_OPENING_ROWS)]
    worded = not any(line[0].is_number for line in opening[:1])
    named = section or max(map(len, lines)) == 2
    return len(opening) == FEWEST_OPENING_ROWS and worded and named and all(map(is_row, opening))


def _end_of_labels(lines: Sequence[Row]) -> float:
    most = max(map(len, lines[1:]))
    fullest = [line[0] for line in lines[1:] if len(line) == most]
    # In a sparse table the fullest line is one of heads, which has no label.
    if len(fullest) == 1 and all(line[0].x1 < fullest[0].x0 for line in lines[-2:]):
        return lines[-1][0].x1
    return median(cell.x1 for cell in fullest)


def _is_data(line: Row, left: float) -> bool:
    cells = [cell for cell in line if cell.x0 > left]
    values = sum(cell.is_value for cell in cells)
    return 2 * values >= len(cells) > 0 or sum(cell.is_decimal for cell in cells) > 1


def _is_grouping(heads: Sequence[Row], line: Row) -> bool:
    """Whether the line has more texts than there are heads for, its label aside."""
    cells = [cell for head in heads for cell in head]
    lowest = left_to_right(
        c for c in cells if not any(o.base > c.base and o.x_gap(c) < 0 for o in cells)
    )
    valued = any(cell.is_value for cell in line)
    if line[0].x0 > lowest[0].x1 and len(lowest) > 1 and not valued:
        lowest = lowest[1:]
    while valued and len(line) > 2 and not line[1].is_value and line[1].x1 < lowest[0].x0:
        line = line[1:]
    unheaded = line[0].x1 < min(cell.x0 for cell in cells)
    bare = sum(all(head.x_gap(cell) > 0 for head in cells) for cell in line[1:])
    return len(line) - unheaded > len(lowest) or bare > 1


def _names_numbers(heads: Sequence[Row], line: Row, data: Row, left: float) -> bool:
    """Whether the line is words over a row that has more numbers than there are heads for, or
    has no label and several words under one head."""
    names = [cell for cell in line if cell.x0 > left]
    most = max(sum(cell.x > left for cell in head) for head in heads)
    numbers = sum(cell.is_value for cell in data if cell.x0 > left)
    divided = any(sum(cell.x_gap(name) < 0 for name in names) > 1 for cell in heads[-1])
    more = numbers > most or (divided and numbers >= len(names) == len(line))
    styled = _are_bold([*heads, names]) and not any(cell.face.bold for cell in data)
    styled |= names == line and len({cell.plain for cell in names}) == 1
    return len(names) > 1 and not any(cell.is_value for cell in names) and (more or styled)


def _divides(heads: Sequence[Row], band: Sequence[Row], rest: Sequence[Row], left: float) -> bool:
    """Whether the lines between the next two rules are heads under group heads."""
    # Cells that are centred beside each other are on different lines.
    beside = [strip[0] for strip in split_at_gaps((cell for line in band for cell in line), 0)]
    widest = max(map(len, rest))
    strips = len(split_at_gaps((cell for line in rest for cell in line), 0))
    data = [line for line in band if _is_data(line, left)]
    unlabelled = all(line[0].x0 > left for line in band)
    # The wide spaces of justified heads give a line more texts than there are columns.
    fitting = [line for line in [*band, beside] if len(line) <= max(widest, strips) or unlabelled]
    fullest = max(fitting, key=len, default=[])
    numeric = 2 * sum(_is_data(line, left) for line in rest) > len(rest)
    most = MAX_HEAD_LINES if (unlabelled or numeric) and not data else MAX_UNRULED_LINES
    if len(data) > 1 or len(band) > most or len(fullest) < 2:
        return False
    values = [cell for line in band for cell in line[1:] if cell.is_value]
    if not all(cell.is_number for cell in values) or _are_named_numbers(fullest, rest[0]):
        return False
    one_stub = unlabelled or all(line[0].x0 > left for line in heads)
    if not one_stub and fullest[0].is_number and rest[0][0].is_number:
        return False
    if any(cell.is_decimal for cell in values):
        settings = unlabelled or (one_stub and _are_ordered(values))
        return settings and len(band) == 1 and _is_grouping(heads, fullest)
    if one_stub and not values and _are_bold([*heads, *band]) and not _are_bold(rest[:1]):
        return True
    if unlabelled and not values and _is_grouping(heads, fullest) and len(band) == 1:
        return True
    if values or not any(_is_data(line, left) for line in rest):
        # Whole numbers or words look like the rows under them, so only their place tells.
        return _is_grouping(heads, fullest) and len(fullest) > 2 and widest > len(heads[-1]) + 1
    return unlabelled or _is_grouping(heads, fullest)


def _names_results(band: Sequence[Row], rest: Sequence[Row], ruling: Ruling, left: float) -> bool:
    """Whether words have a rule under them, and the rows of numbers that follow have none."""
    names = [cell for line in band for cell in line if cell.x0 > left]
    if len(band) > 1 or len(names) < 2 or len(rest) < 2 or any(cell.is_value for cell in names):
        return False
    rows = [line for line in rest if len(line) > 1]
    ruled = ruling.between(rest[0][0].base, rest[1][0].base)
    return not ruled and bool(rows) and all(_is_data(line, left) for line in rows)


def _is_subtitle(groups: Row, band: Sequence[Row], rest: Sequence[Row]) -> bool:
    """Whether the band is one more line of group heads, each centred under one of these."""
    alike = len(band) == 1 and 1 < len(groups) == len(band[0]) <= len(rest[0]) / 2
    return alike and all(
        abs(upper.x - lower.x) < ALIGNED * upper.size and not lower.is_value
        for upper, lower in zip(groups, band[0], strict=True)
    )


def _are_named_numbers(*lines: Row) -> bool:
    """Whether names and numbers take turns in each line, as in two lists beside each other."""
    return all(
        len(line) > 3 and all(cell.is_value == at % 2 for at, cell in enumerate(line))
        for line in lines
    )


def _are_ordered(cells: Row) -> bool:
    """Whether they rise or fall all the way, as the values of a setting do."""
    values = [number.value for cell in cells if (number := read_number(cell.plain))]
    steps = {(a < b) - (a > b) for a, b in pairwise(values)}
    return len(values) == len(cells) > 2 and steps in ({1}, {-1})


def _are_bold(lines: Sequence[Row]) -> bool:
    return all(cell.face.bold for line in lines for cell in line)


def _without_sections(lines: Sequence[Row], count: int, left: float) -> int:
    """A lone label under the heads names the first section, if the table has others."""
    lone = [line[0] for line in lines[count:-1] if len(line) == 1 and line[0].x0 > left]
    if count > 1 and len(lines[count - 1]) == 1 and len(lines[count - 2]) > 1:
        text, middle = lines[count - 1][0], around(cell for line in lines for cell in line).x
        centred = [cell for cell in (text, *lone) if abs(cell.x - middle) < ALIGNED * cell.size]
        if text in centred and len(centred) > 1 and text.plain[0].isupper():
            return count - 1
    others = any(len(line) == 1 and line[0].x0 < left for line in lines[count:-1])
    while count > 1 and len(last := lines[count - 1]) == 1 and last[0].x0 < left:
        stub = [line[0] for line in lines[: count - 1] if line[0].x0 < left]
        if not stub or not last[0].plain[0].isupper() or len(lines[count - 2]) < 2:
            break
        if last[0].base - stub[-1].base < HEAD_LEADING * last[0].size:
            break
        if not others and last[0].face == stub[-1].face:
            break
        count -= 1
    return count


def opens_with_heads(grid: Grid) -> bool:
    """Whether the first row of the body is words that tell apart columns of numbers which share
    their heads."""
    numeric = {c.column for c in grid.cells if c.role == "data" and c.value is not None}
    row = [cell for cell in grid.cells if cell.row == grid.head_rows]
    first = [cell for cell in row if cell.role == "data" and cell.column in numeric]
    if not first or any(cell.row_span > 1 for cell in row) or not grid.head_rows:
        return False
    if any(is_numeric(cell.text) or not any(map(str.isalpha, cell.text)) for cell in first):
        return False
    return len({cell.heads for cell in first}) < len({(cell.heads, cell.text) for cell in first})
