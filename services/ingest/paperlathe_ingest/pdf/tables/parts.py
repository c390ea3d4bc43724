"""Divides what stands under one caption into sub-tables, their titles and the notes."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from paperlathe.tables.numbers import is_numeric
from paperlathe_ingest.pdf.geometry import Box, around, split_at_gaps
from paperlathe_ingest.pdf.tables.boxes import join_boxed
from paperlathe_ingest.pdf.tables.columns import group_words
from paperlathe_ingest.pdf.tables.fragments import (
    SAME_LINE,
    Fragment,
    Row,
    by_baseline,
    join_across,
)
from paperlathe_ingest.pdf.tables.head_lines import count_remark_lines
from paperlathe_ingest.pdf.tables.new_heads import find_new_heads
from paperlathe_ingest.pdf.tables.ruling import Ruling

CONTINUED = re.compile(
    r"\W*(table \S+ \W*)?(to be )?cont(inued|inues|\.|.?d)"
    r"( (on|from|in)( the)? (next|following|previous|last) (page|column)| overleaf)?\W*",
    re.I,
)
TITLE = re.compile(r"\([a-h]\) ?\S|Panel \(?[A-Ha-h1-9]\b")
LETTER = re.compile(r"\([a-h]\)")
NOTE_INSET = 2
"""In ems: a note starts this close to the table's left edge, and a cell further in."""
FEWEST_SENTENCE_WORDS = 6
LOWER_SHARE = 0.3
"""More of a sentence's words than this start in lower case, and fewer of a row's."""
NOTE_SHARE = 0.5
"""A sentence that runs over this share of the table's width, under its last row, is a note."""
NOTE_OPENING = 3
"""A note has such a sentence within so many lines; its raised marks count as lines."""
NOTE_MARK = re.compile(r"[*∗†‡§¶]|(Notes?|Abbreviations?|Source)[:.]")
TITLE_LEADING = 1.5
"""In ems: the lines of one title are closer than this."""


@dataclass(eq=False)
class TextRow:
    groups: list[Row]
    """Its words, in groups that are plainly apart."""
    cells: Row
    """Each group as one text."""

    @property
    def plain(self) -> str:
        return " ".join(cell.plain for cell in self.cells)

    @property
    def base(self) -> float:
        return self.cells[0].base


@dataclass
class Part:
    lines: list[TextRow]
    ruling: Ruling
    title: list[TextRow] = field(default_factory=list)
    notes: list[TextRow] = field(default_factory=list)
    panels: Row = field(default_factory=list)
    """The titles under its runs of columns."""


def find_parts(words: Sequence[Fragment], ruling: Ruling) -> Iterator[Part]:
    for side, own in (side for tier in _tiers(words, ruling) for side in _side_by_side(*tier)):
        grouped = group_words(by_baseline(join_boxed(side, own)), own)
        lines = [TextRow(groups, [join_across(group) for group in groups]) for groups in grouped]
        lines = [line for line in lines if not CONTINUED.fullmatch(line.plain)] or lines
        panels = _panel_titles(lines[-1]) if len(lines) > 2 else []
        for titled in _by_titles(lines[:-1] if panels else lines, own):
            _take_remark(titled)
            runs = _by_heads(titled.lines, own)
            parts = [Part(run, own, titled.title, panels=panels) for run in runs]
            _take_notes(parts[-1])
            yield from parts


def _panel_titles(line: TextRow) -> Row:
    """The titles of a line such as `(a) Small models   (b) Large models`."""
    titles: list[Row] = []
    for cell in line.cells:
        if TITLE.match(cell.plain) or LETTER.fullmatch(cell.plain):
            titles.append([cell])
        elif titles and LETTER.fullmatch(titles[-1][-1].plain) and not cell.is_value:
            titles[-1].append(cell)
        else:
            return []
    return list(map(join_across, titles)) if len(titles) > 1 else []


def _tiers(words: Sequence[Fragment], ruling: Ruling) -> list[tuple[Row, Ruling]]:
    """A line of several titles stands over or under a row of tables beside each other."""
    lines = by_baseline(words)
    counts = [sum(bool(LETTER.fullmatch(word.plain)) for word in line) for line in lines]
    titles = [at for at, line in enumerate(lines) if counts[at] and LETTER.fullmatch(line[0].plain)]
    if len({counts[at] for at in titles}) < 2:
        return [(list(words), ruling)]
    over = titles[0] == 0
    cuts = sorted({0, *(at + (not over) for at in titles), len(lines)})
    tiers = [[word for line in lines[a:b] for word in line] for a, b in pairwise(cuts)]
    found = [
        (
            tier,
            replace(
                ruling, rules=[r for r in ruling.rules if around(tier).y_gap(r) < ruling.size / 2]
            ),
        )
        for tier in tiers
    ]
    beside = any(len(_side_by_side(*tier)) > 1 for tier in found)
    return found if beside else [(list(words), ruling)]


def _side_by_side(words: Sequence[Fragment], ruling: Ruling) -> list[tuple[Row, Ruling]]:
    """Tables beside each other have rules of their own, and each starts with its labels."""
    groups = split_at_gaps(ruling.rules, 0)
    titled = sum(bool(LETTER.fullmatch(word.plain)) for word in words) == len(groups)
    frames = [around(group) for group in groups if titled or len(group) > 1]
    if len(frames) > 1:
        sides: list[Row] = [[] for _ in frames]
        for word in words:
            sides[min(range(len(frames)), key=lambda at: frames[at].x_gap(word))].append(word)
        if all(_stands_alone(side, ruling) for side in sides):
            return [
                (side, replace(ruling, rules=[r for r in ruling.rules if r.x_gap(frame) < 0]))
                for side, frame in zip(sides, frames, strict=True)
            ]
    return [(list(words), ruling)]


def _stands_alone(words: Row, ruling: Ruling) -> bool:
    lines = group_words(by_baseline(words), ruling)
    labelled = sum(len(line) > 1 and not line[0][0].is_decimal for line in lines)
    return 2 * labelled > len(lines) or any(LETTER.fullmatch(ln[0][0].plain) for ln in lines)


def _by_titles(lines: list[TextRow], ruling: Ruling) -> list[Part]:
    """Titles such as `(a) Small models` stand all over their tables, or all under them."""
    runs: list[tuple[bool, list[TextRow]]] = []
    for line in lines:
        last = runs[-1][1][-1] if runs and runs[-1][0] else None
        alone = len(line.cells) == 1 or (len(line.cells) == 2 and len(line.cells[0].plain) == 3)
        opens = alone and bool(TITLE.match(line.plain))
        close = last and line.base - last.base < TITLE_LEADING * ruling.size
        goes_on = bool(last and alone and close and not ruling.between(last.base, line.base))
        if not runs or opens or runs[-1][0] != goes_on:
            runs.append((opens, []))
        runs[-1][1].append(line)
    tables = [at for at, (is_title, _) in enumerate(runs) if not is_title]
    step = -1 if runs[0][0] else 1
    paired = 2 * len(tables) == len(runs) and all(b - a == 2 for a, b in pairwise(tables))
    headed = all(not any(c.is_decimal for c in runs[at][1][0].cells) for at in tables)
    if not (paired and headed):
        return [Part(lines, ruling)]
    return [Part(runs[at][1], ruling, runs[at + step][1]) for at in tables]


def _by_heads(lines: list[TextRow], ruling: Ruling) -> Iterator[list[TextRow]]:
    while at := find_new_heads([line.cells for line in lines], ruling):
        yield lines[:at]
        lines = lines[at:]
    yield lines


def _take_remark(part: Part) -> None:
    count = count_remark_lines([line.cells for line in part.lines], part.ruling)
    part.title, part.lines = [*part.title, *part.lines[:count]], part.lines[count:]


def _take_notes(part: Part) -> None:
    """Notes are lines of prose under the last rule, long ones between the last two, or any
    after the last row that start with a note's mark or run across its columns."""
    _take_ruled_notes(part)
    last_row = max((at for at, line in enumerate(part.lines) if len(line.cells) > 1), default=0)
    for at, line in enumerate(part.lines):
        if 0 < last_row < at and _opens_note(line.cells[0], part.lines[last_row].cells):
            part.lines, part.notes = part.lines[:at], part.lines[at:] + part.notes
            return


def _opens_note(text: Fragment, last_row: Row) -> bool:
    first = text.lines[0].glyphs[0]
    raised = text.base - first.base > SAME_LINE / 2 * text.size and first.text.isalpha()
    across = text.x0 < last_row[0].x1 and text.x1 > last_row[1].x1 and text.plain.count(" ") > 4
    return (
        raised or (across and not first.text.islower()) or NOTE_MARK.match(text.plain) is not None
    )


def _is_sentence(text: Fragment, table: Box) -> bool:
    """A tight row of numbers is one long text too, but few of its words are in lower case."""
    words = text.plain.split()
    lowered = sum(word[0].islower() for word in words)
    worded = lowered > LOWER_SHARE * sum(word[0].isalnum() for word in words)
    return worded and len(words) > FEWEST_SENTENCE_WORDS and text.width > NOTE_SHARE * table.width


def _take_ruled_notes(part: Part) -> None:
    table = around(cell for line in part.lines for cell in line.cells)
    steps = enumerate(pairwise(part.lines), 1)
    last = max(
        (at for at, (a, b) in steps if part.ruling.crosses(a.base, b.base, table)), default=0
    )
    above, foot = part.lines[:last], part.lines[last:]
    numbers = any(cell.is_decimal for line in above[1:] for cell in line.cells[1:])
    opening = [cell for line in foot[:NOTE_OPENING] for cell in line.cells]
    end = part.lines[-1].base
    closed = part.ruling.crosses(end, end + 3 * part.ruling.size, table)
    results = any(c.is_decimal and is_numeric(c.plain) for line in foot for c in line.cells[1:])
    noted = not results and any(_is_sentence(text, table) for text in opening)
    # A justified line falls into several texts, which only outside the frame are surely no cells.
    row = results and len(foot[0].cells) == len(above[-1].cells) if above else False
    justified = not (closed or row) and len(foot) <= NOTE_OPENING
    if numbers and (noted or (justified and _is_sentence(join_across(foot[0].cells), table))):
        part.lines, part.notes = above, foot
        return
    for at in range(len(part.lines) - 1, 1, -1):
        line = part.lines[at]
        widest = max(line.cells, key=lambda cell: cell.width)
        inset = widest.x0 - table.x0 > NOTE_INSET * widest.size
        numbers = any(cell.is_value for cell in line.cells[1:])
        if (
            numbers
            or (closed and inset)
            or (len(line.cells) > 1 and widest.width < table.width / 2)
        ):
            return
        if part.ruling.crosses(part.lines[at - 1].base, line.base, table):
            if not closed or (widest.width > table.width / 2 and len(part.lines[at - 1].cells) > 1):
                part.lines, part.notes = part.lines[:at], part.lines[at:]
            return
