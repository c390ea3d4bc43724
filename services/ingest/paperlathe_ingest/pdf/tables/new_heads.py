"""Finds heads that stand half way down a table."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from itertools import takewhile

from paperlathe_ingest.pdf.geometry import Box, around
from paperlathe_ingest.pdf.tables.fragments import Row
from paperlathe_ingest.pdf.tables.head_lines import MAX_UNRULED_LINES, count_head_lines, is_labelled
from paperlathe_ingest.pdf.tables.ruling import Ruling

NEW_HEADS_STEP = 1.6
"""In ems: new heads are further than this under a row, and the second lines of its cells closer."""
MOST_NAMED = 0.7
"""A line of heads has a text for this share of the numbers in a row, at least."""
FEWEST_SAME_HEADS = 3
"""So many texts that were all heads before are heads again, whatever stands before them."""
ANSWERS = {"yes", "no", "true", "false"}
"""A row that holds one of these is a row of settings, and not of new heads."""
STATED = re.compile(r"[<>=] ?\d*\.\d")
"""A result that follows its name, as in `p < 0.05`."""
MISSPELT = 0.85
"""A head that shares so many of its letters with an earlier one is that one."""


def find_new_heads(lines: Sequence[Row], ruling: Ruling) -> int | None:
    """A second row of heads under a rule, or under white space, starts a table of its own."""
    table = around(cell for line in lines for cell in line)
    count = count_head_lines(lines, ruling)
    known = {cell.plain.lower() for line in lines[:count] for cell in line}
    stubs = [line[0].plain.lower() for line in lines[:count] if is_labelled(line, table)]
    for at in range(count + 1, len(lines) - 1):
        # The last row's label may have a second line.
        last = lines[at - 2 if len(lines[at - 1]) == 1 else at - 1]
        ruled = ruling.crosses(lines[at - 1][0].base, lines[at][0].base, table)
        if ruled:
            last = lines[at - 1]
        if not any(cell.is_value for cell in last[1:]):
            continue
        rest = lines[at:]
        if _states_results(rest[0], known):
            continue
        names = list(takewhile(lambda line: not any(c.is_value for c in line[1:]), rest))
        is_new = _heads_again(names, rest[len(names) :], ruling, known, stubs)
        if not is_new and (ruled or _is_set_off(lines[at - 1 : at + 3], ruling, table)):
            depth = count_head_lines(rest, ruling)
            heads, body = rest[:depth], rest[depth:]
            worded = not any(_states_results(line, known) for line in heads)
            named = _are_heads(heads, body, known, stubs) or _restarts(
                heads, body, lines[count:at], ruling
            )
            is_new = worded and named and len(heads) <= MAX_UNRULED_LINES
        if is_new:
            return at
    return None


def _states_results(line: Row, known: set[str]) -> bool:
    """Whether it answers yes or no, or gives values with their names."""
    answers = {cell.plain.lower() for cell in line[1:]} & (ANSWERS - known)
    stated = sum(STATED.search(cell.plain) is not None for cell in line) > 1
    return bool(answers) or (stated and not any(map(STATED.search, known)))


def _heads_again(
    names: Sequence[Row], body: Sequence[Row], ruling: Ruling, known: set[str], stubs: list[str]
) -> bool:
    """Whether lines of words between rows of numbers are heads, though nothing sets them off from
    the row above: they name the columns as before, or have no label and stand on a rule."""
    if not body or not 0 < len(names) <= MAX_UNRULED_LINES:
        return False
    values = [cell for cell in body[0][1:] if cell.is_value]
    fullest = max(names, key=len)
    over = [cell for cell in fullest if values and cell.x1 > values[0].x0 - cell.size]
    opening = names[0][0]
    if len(names[0]) == 1 and opening.x_gap(body[0][0]) < 0 and not opening.plain[0].isupper():
        return False
    if len(over) < max(2, MOST_NAMED * len(values)) or any(c.plain[0] in "([" for c in over):
        return False
    if not all(any(map(str.isalpha, cell.plain)) for cell in over):
        return False
    labels = [line[0] for line in names if len(line) > 1 and line[0].x_gap(body[0][0]) < 0]
    if any(label.plain.lower() not in stubs for label in labels) or body[0][0].is_decimal:
        return False
    if all(cell.plain.lower() in known for cell in over):
        return True
    return not labels and ruling.crosses(fullest[0].base, body[0][0].base, around(values))


def _restarts(
    heads: Sequence[Row], body: Sequence[Row], earlier: Sequence[Row], ruling: Ruling
) -> bool:
    """Whether different names stand on a rule, over rows whose labels start again."""
    if len(heads) != 1 or min(len(body), len(earlier)) < 2 or len(heads[0]) != len(body[0]):
        return False
    names = {cell.plain for cell in heads[0] if not cell.opens_with_number}
    again = all(a[0].plain == b[0].plain for a, b in zip(body[:2], earlier, strict=False))
    ruled = ruling.between(heads[0][0].base, body[0][0].base)
    return again and bool(ruled) and len(names) == len(heads[0]) > 2


def _is_set_off(lines: Sequence[Row], ruling: Ruling, table: Box) -> bool:
    """Whether the second line is words with white space over them and a rule soon under them."""
    above, line, *_ = lines
    spaced = line[0].base - above[0].base > NEW_HEADS_STEP * ruling.size
    worded = len(line) > 1 and not any(cell.opens_with_number for cell in line)
    return spaced and worded and ruling.crosses(line[0].base, lines[-1][0].base, table)


def _are_heads(
    heads: Sequence[Row], body: Sequence[Row], known: set[str], stubs: list[str]
) -> bool:
    """Words over columns of numbers, with no label of their own or one that was a head before."""
    if not heads or not body or (heads[1:] and any(cell.is_decimal for cell in heads[0][1:])):
        return False
    names, numbers = max(heads, key=len), max(body[:3], key=len)
    # A row of totals may have no label, and stand over the next heads.
    if heads[0] is not names and sum(cell.is_value for cell in heads[0]) >= max(2, len(names) - 1):
        return False
    values = [cell for cell in numbers[1:] if cell.is_value]
    if not values or len(names) < max(2, MOST_NAMED * len(values)):
        return False
    # A word from the middle of a row's label may have been in the heads by chance.
    opening = heads[:1] if any(cell.is_decimal for cell in names) else heads
    stub = any(line[0].plain.lower() in stubs and not line[0].is_value for line in opening)
    if any(cell.is_value for cell in names):
        stub = stub and stubs[-1] in (line[0].plain.lower() for line in heads)
        # A row of small counts may hold only numbers that are heads too, but not most of them.
        if not stub and len({cell.plain.lower() for cell in names}) < len(known) / 2:
            return False
    again = sum(cell.plain.lower() in known for cell in names)
    new = [cell for cell in names[1:] if cell.plain.lower() not in known]
    misspelt = len(new) == 1 and not any(cell.is_value for cell in names)
    misspelt = misspelt and bool(get_close_matches(new[0].plain.lower(), known, 1, MISSPELT))
    renamed = len(names) > FEWEST_SAME_HEADS and (not new or misspelt)
    if again == len(names) or renamed or stub:
        return True
    if any(cell.is_value or (cell.is_spread and cell.is_decimal) for cell in names):
        return False
    label = (
        names[0]
        if names[0].x1 < values[0].x0 - names[0].size and len(names) > len(values)
        else None
    )
    bold = names[0].face.bold and (all(c.face.bold for c in names) or not numbers[0].face.bold)
    return label is None or label.plain.lower() in known or bold or 2 * again > len(names)
