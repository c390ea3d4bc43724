"""Turns one page into lines of text and finished pieces, in reading order."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, takewhile

import pymupdf

from paperlathe_ingest.pdf.columns import Column, in_reading_order
from paperlathe_ingest.pdf.displays import is_set_off, lift_displays, resembles_display
from paperlathe_ingest.pdf.floats import lift_floats
from paperlathe_ingest.pdf.footnotes import first_footnote, notes_of_tables
from paperlathe_ingest.pdf.geometry import Box, around, split_at_gaps
from paperlathe_ingest.pdf.gutters import (
    confine_overruns,
    is_justified,
    join_loose_lines,
    part_at_gutters,
)
from paperlathe_ingest.pdf.ink import Glyph
from paperlathe_ingest.pdf.inline import escape, line_text
from paperlathe_ingest.pdf.lines import WORD_SPACE, Line, rows_of
from paperlathe_ingest.pdf.listings import code_text, is_mono
from paperlathe_ingest.pdf.margins import lift_margin
from paperlathe_ingest.pdf.maths.symbols import is_cjk
from paperlathe_ingest.pdf.omissions import lift_omitted_displays
from paperlathe_ingest.pdf.phrases import Phrased
from paperlathe_ingest.pdf.scripts import tie_scripts
from paperlathe_ingest.pdf.sheet import Piece, Sheet, open_sheet
from paperlathe_ingest.pdf.survey import Typography
from paperlathe_ingest.pdf.text_layer import match_body_size


@dataclass(slots=True, eq=False)
class TextLine(Box):
    text: str
    plain: str
    page: int
    column: Column
    base: float
    size: float
    family: str
    bold: bool
    italic: bool
    capitals: bool
    lead: str
    """The bold words that start it."""
    first_word: float
    """That word's width, which tells whether it would have fitted on the line before."""
    widest_gap: float
    spread: list[str]
    """Its parts, if they stand far apart, as authors do."""
    unsure: bool
    note: bool = False
    like_display: bool = False
    """It may be a displayed equation, or a row of one, that was not recognised."""


def read_flow(
    phrased: Phrased, typography: Typography, page: int, content: Callable[[], pymupdf.DisplayList]
) -> list[TextLine | Piece]:
    """`content` gives what the page looks like, which only a scan needs."""
    if phrased.ink.scanned:
        match_body_size(phrased.phrases, typography.size, typography.pitch)
    sheet = open_sheet(phrased, typography)
    sheet.phrases = part_at_gutters(sheet.phrases, sheet.columns)
    if not phrased.ink.scanned:
        sheet.phrases = confine_overruns(sheet.phrases, sheet.columns, phrased.ink.glyphs)
        sheet.phrases = tie_scripts(sheet.phrases)
    sheet.phrases = join_loose_lines(sheet.phrases, sheet.columns)
    lift_floats(sheet)
    if phrased.ink.scanned:
        lift_omitted_displays(sheet, content())
    margin = lift_margin(sheet)
    flow: list[TextLine | Piece] = []
    for column, items in in_reading_order([*sheet.phrases, *sheet.pieces], sheet.columns):
        rows = rows_of(item for item in items if isinstance(item, Line))
        start = first_footnote(sheet, rows, column, page)
        body = _lift_code(rows[:start], column, sheet)
        for piece in (item for item in items if isinstance(item, Piece)):
            body.insert(next((i for i, b in enumerate(body) if b.y > piece.y), len(body)), piece)
        flow += _with_lines_described(body, column, page)
        flow += _with_lines_described(rows[start:], column, page, note=True)
    if margin:
        side = Column(around(margin).x0, around(margin).x1)
        flow += [_describe(row, side, page, note=True) for row in rows_of(margin)]
    return flow


def _with_lines_described(
    body: Sequence[Line | Piece], column: Column, page: int, note: bool = False
) -> Iterator[TextLine | Piece]:
    notes = set(notes_of_tables(body))
    for above, item, below in zip([None, *body], body, [*body[1:], None], strict=False):
        if isinstance(item, Piece):
            yield item
            continue
        set_off = is_set_off(item, above, item.size) and is_set_off(item, below, item.size)
        line = _describe(item, column, page, note or item in notes)
        line.like_display = resembles_display(item, column, set_off and not line.lead)
        yield line


def _lift_code(rows: list[Line], column: Column, sheet: Sheet) -> list[Line | Piece]:
    flow: list[Line | Piece] = []
    prose: list[Line] = []
    for mono, run in groupby(rows, is_mono):
        group = list(run)
        address = any(re.search(r"https?:|www\.|@\w+\.", row.plain) for row in group[:2])
        typed = group[0].glyphs[-1].face.family == sheet.typography.family
        if mono and len(group) > 1 and not address and not typed:
            flow += lift_displays(prose, column, sheet)
            flow.append(Piece(*around(group).edges, "code", code_text(group)))
            prose = []
        else:
            prose += group
    return flow + lift_displays(prose, column, sheet)


def _is_in_capitals(letters: list[Glyph]) -> bool:
    if any(glyph.text.islower() and not glyph.face.small_caps for glyph in letters):
        return False
    cased = sum(glyph.text.lower() != glyph.text.upper() for glyph in letters)
    return cased > max(2, 0.8 * len(letters))


def _describe(line: Line, column: Column, page: int, note: bool = False) -> TextLine:
    letters = [g for g in line.glyphs if g.text.isalpha() and not g.face.maths] or line.glyphs
    lead = list(takewhile(lambda glyph: glyph.face.bold and not glyph.face.maths, line.glyphs))
    word = split_at_gaps(line.glyphs, WORD_SPACE * line.size)[0]
    widest = line.widest_gap
    gapped = widest > line.size and not is_justified(line, column)
    groups = split_at_gaps(line.glyphs, 1.3 * line.size) if gapped else []
    faces = Counter(glyph.face for glyph in letters)
    families: Counter[str] = Counter()
    for face, count in faces.items():
        families[face.family] += count
    return TextLine(
        *line.edges,
        text=line_text(line),
        plain=line.plain,
        page=page,
        column=column,
        base=line.base,
        size=line.text_size,
        family=families.most_common(1)[0][0],
        bold=sum(n for face, n in faces.items() if face.bold) > 0.85 * len(letters),
        italic=sum(n for face, n in faces.items() if face.italic) > 0.85 * len(letters),
        capitals=_is_in_capitals(letters),
        lead=escape(line.part(lead).plain) if len(lead) > 2 else "",
        first_word=line.size if is_cjk(word[0].text) else around(word).width,
        widest_gap=widest,
        spread=[line_text(line.part(group)) for group in groups] if len(groups) > 1 else [],
        unsure=sum(glyph.unsure for glyph in line.glyphs) > 0.1 * len(line.glyphs),
        note=note,
    )
