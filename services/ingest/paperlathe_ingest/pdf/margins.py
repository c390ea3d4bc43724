"""Pages whose text leaves a wide margin at the left, where the journal may print its own notes."""

from collections.abc import Sequence

from paperlathe_ingest.pdf.columns import Column, is_long
from paperlathe_ingest.pdf.geometry import cluster
from paperlathe_ingest.pdf.lines import Line
from paperlathe_ingest.pdf.maths.linear import SMALLER
from paperlathe_ingest.pdf.sheet import Sheet

WIDE_LINE = 28
"""In ems: a line of a page's only column is wider, and one of two columns is not."""
WIDE_MARGIN = 8
"""In ems: a list or a quotation is set in by less."""
SAME_START = 0.2
"""In ems: lines that start at one margin differ by less."""
FEWEST_LINES = 3
"""Fewer lines that start alike may be the rows of a display."""
NOTE_WIDTH = 0.5
"""Notes in the margin take less than this share of the text's width."""


def lift_margin(sheet: Sheet) -> list[Line]:
    """Takes the notes from beside the text, and narrows the page's column to that text."""
    size = sheet.typography.size
    wide = [p for p in sheet.phrases if p.width > WIDE_LINE * size and _is_text_type(p, size)]
    starts = cluster(wide, lambda line: line.x0, SAME_START * size)
    text = next((lines for lines in starts if len(lines) >= FEWEST_LINES), None)
    if not text:
        return []
    left, right = text[0].x0, max(line.x1 for line in text)
    outside = [p for p in sheet.phrases if p.x1 < left and p.size < SMALLER * size]
    # An abstract beside its keywords leaves no margin, if the text under it starts further left.
    under = (p for p in sheet.phrases if p.y0 > text[0].y1 and p.x0 < left - WIDE_MARGIN * size)
    empty = sum(is_long(line) and _is_text_type(line, size) for line in under) < FEWEST_LINES
    notes = outside if empty and _are_notes(outside, wide, right - left) else []
    sheet.remove(notes)
    first, *others = sheet.columns
    alone = not others or (len(others) == 1 and bool(notes) and first.right < left)
    if alone and text is starts[0] and left - first.left > WIDE_MARGIN * size:
        sheet.columns = [Column(left, sheet.columns[-1].right)]
    return notes


def _is_text_type(line: Line, size: float) -> bool:
    return SMALLER < line.size / size < 1 / SMALLER


def _are_notes(outside: Sequence[Line], text: Sequence[Line], width: float) -> bool:
    """The numbers of lines or of references stand outside the text too, but have no words."""
    worded = [note for note in outside if len(note.plain.split()) > 2]
    beside = any(note.y_gap(line) < 0 for note in worded for line in text)
    return beside and all(note.width < NOTE_WIDTH * width for note in outside)
