"""Finds where the notes at the foot of a column begin, and those under a table."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from paperlathe_ingest.pdf.columns import Column
from paperlathe_ingest.pdf.lines import Line
from paperlathe_ingest.pdf.sheet import Piece, Sheet

SMALL = 0.95
"""Type below this share of the body's size is a smaller size."""
RAISED = 0.2
"""In ems above the baseline: a note's mark, as opposed to a digit that starts a line."""
SEPARATOR = (2.5, 19)
"""The length in ems of the rule over footnotes. A fraction's is shorter, and a table's longer."""
IMPRINT = re.compile(
    r"(general )?permission to (make|copy)|copyright (is held|©|\(c\)|\d{4})|© ?\d{4}"
    r"|manuscript received|authors?['’]?s?['’]? (present |current )?address"
    r"|this (work|research) (was|is|has been) (\w+ ){0,2}(supported|sponsored|funded|licensed)",
    re.I,
)
COPYRIGHT = re.compile(r"(©|\(c\)) ?\d{4}|\$\d\d\.00")
FOOT = 0.12
"""The share of the page's height within which its foot lies."""
IMPRINT_PAGES = 2
"""A cover sheet may come before the first page."""
UNDER_TABLE, UNDER_NOTE = 1.5, 0.7
"""In ems of white: the most over a table's first note, and over each further line."""


def notes_of_tables(body: Sequence[Line | Piece]) -> Iterator[Line]:
    """The lines of the marked notes close under a table, which may be in the type of the text."""
    in_notes = False
    for above, row in pairwise(body):
        if isinstance(row, Piece):
            in_notes = False
            continue
        gap = row.y_gap(above) / row.size
        if isinstance(above, Piece):
            in_notes = above.kind == "table" and gap < UNDER_TABLE and _is_marked(row)
        elif in_notes:
            wrapped = above.x1 > row.x1 - row.size and row.text_size < above.text_size / SMALL
            in_notes = gap < UNDER_NOTE and (_is_marked(row) or wrapped)
        if in_notes:
            yield row


def _is_marked(row: Line) -> bool:
    first = row.glyphs[0]
    return row.base - first.base > RAISED * row.size or first.text in "*∗†‡"


def first_footnote(sheet: Sheet, rows: list[Line], column: Column, page: int) -> int:
    """The index of the first row of the notes, or the number of rows if there are none."""
    size = sheet.typography.size
    large = [at for at, row in enumerate(rows) if row.size >= SMALL * size]
    for index in range(1, len(rows)):
        row, above = rows[index], rows[index - 1]
        if row.y < sheet.ink.page.y:
            continue
        rules = [
            rule.width / size
            for rule in sheet.rules
            if above.y1 < rule.y < row.y0 and abs(rule.x0 - column.left) < size
        ]
        marked, gap = _is_marked(row), row.y_gap(above) / size
        if not large or index > large[-1]:
            set_off = above.size > SMALL * size and gap > 1 and sheet.is_body(row)
            listed = re.match(r"\[|\d+\. ", row.plain) or above.width < 0.5 * column.width
            if rules or (marked and gap > 0.5) or (set_off and not listed):
                return index
        # Word processors may set notes in the type of the text, and a scan's sizes are guesses.
        if marked and any(SEPARATOR[0] < length < SEPARATOR[1] for length in rules):
            return index
        if page <= IMPRINT_PAGES and IMPRINT.match(row.plain) and _is_imprint(sheet, rows, index):
            return index
    return len(rows) - (page <= IMPRINT_PAGES and _ends_in_copyright(sheet, rows))


def _ends_in_copyright(sheet: Sheet, rows: list[Line]) -> bool:
    """The first page has a foot of its own, which does not repeat like a running one."""
    if not rows or not COPYRIGHT.search(rows[-1].plain):
        return False
    last, page = rows[-1], sheet.ink.page
    apart = len(rows) == 1 or last.y_gap(rows[-2]) > last.size
    return apart and page.y1 - last.y < FOOT * page.height


def _is_imprint(sheet: Sheet, rows: list[Line], index: int) -> bool:
    """It closes the page, whereas thanks under an abstract are followed by the text."""
    below = [phrase for phrase in sheet.phrases if phrase.y0 > rows[-1].y1]
    rest = rows[index:]
    small = rest[0].size < SMALL * sheet.typography.size
    text_follows = small and sum(row.size >= sheet.typography.size for row in rest) > len(rest) / 2
    headed = any(re.match(r"(\d|I)\.? [A-Z]\w+$", row.plain) for row in rest)
    thanked = rows[index - 1].plain.lower().lstrip("0123456789. ").startswith("acknowledg")
    return len(below) < 8 and not (text_follows or headed or thanked)
