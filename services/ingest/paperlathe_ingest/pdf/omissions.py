"""Finds the displays that a scan's text leaves out or garbles, by their ink between the lines."""

import re
from collections.abc import Iterator
from itertools import pairwise

import pymupdf

from paperlathe_ingest.pdf.columns import Column
from paperlathe_ingest.pdf.displays import row_of
from paperlathe_ingest.pdf.equations import NEXT_ROW, PARAGRAPH_INDENT, Row, scanned_latex
from paperlathe_ingest.pdf.geometry import Box, around, turned
from paperlathe_ingest.pdf.lines import rows_of
from paperlathe_ingest.pdf.sheet import Piece, Sheet

ZOOM = 1.5
DARK = re.compile(rb"[\x00-\x9f](?:.*[\x00-\x9f])?", re.DOTALL)
"""From the first dark pixel of a row to its last."""
FEWEST_LETTERS, WORDY = 5, 0.7
"""A line that is set in is still prose if so many letters, and this share of it, are in words."""
GARBLED = 0.5
"""What OCR makes of a formula has less than this share of its glyphs in words."""
TABLE_RULE = 0.8
"""A line across more than this share of the column is a table's or a frame's, not a fraction's."""
# Lengths are in ems of the body type.
CLEARANCE = 0.3
"""The tails of a line's letters, and its skew, reach less far beyond its box."""
LOWEST, NARROWEST = 0.5, 2.0
"""Smaller ink is a rule or a speck."""
TALLEST, TALLEST_RUN = 7, 16
"""Of one display, and of several in a row. Taller ink is a drawing."""
NEAR_PROSE = 3.5
"""A display is closer than this to the prose over or under it."""
UNREAD_HEIGHT, UNREAD_WIDTH = 0.6, 2.0
"""Ink that is this much larger than the text read from it was not all read."""


def lift_omitted_displays(sheet: Sheet, content: pymupdf.DisplayList) -> None:
    if not sheet.phrases:
        return
    size, text = sheet.typography.size, around([*sheet.phrases, *sheet.pieces])
    for column in sheet.columns:
        strip = Box(column.left, text.y0, column.right, text.y1)
        phrases = [p for p in sheet.phrases if strip.holds(p) or p.x_gap(strip) < -size]
        rows = [row_of(line, column) for line in rows_of(phrases)]
        prose = [row.line for row in rows if _is_prose(row, column, size)]
        loose = [row for row in rows if row.line not in prose]
        floats = [piece for piece in sheet.pieces if piece.x_gap(strip) < -size]
        # The last line of a paragraph is short, so the line after a full one counts too.
        body = [line for pair in pairwise(prose) if sheet.is_body(pair[0]) for line in pair]
        for gap in _gaps(strip, [*prose, *floats], size):
            bands = _inked_bands(content, gap, sheet.ink.turn, size)
            if bands and _may_be_displays(bands, size):
                run = around(bands)
                if any(line.y_gap(run) < NEAR_PROSE * size for line in body):
                    for band in bands:
                        _lift(sheet, band, [row for row in loose if row.line.y_gap(band) < 0])


def _is_prose(row: Row, column: Column, size: float) -> bool:
    at_margin = row.line.x0 - column.left < PARAGRAPH_INDENT * size and not row.label
    return at_margin or (row.words >= FEWEST_LETTERS and row.wordiness > WORDY)


def _gaps(strip: Box, taken: list[Box], size: float) -> Iterator[Box]:
    top, end = strip.y0, Box(strip.x0, strip.y1, strip.x1, strip.y1)
    for box in sorted([*taken, end], key=lambda box: box.y0):
        bottom = box.y0 - CLEARANCE * size
        if bottom - top > size:
            yield Box(strip.x0, top, strip.x1, bottom)
        top = max(top, box.y1 + CLEARANCE * size)


def _inked_bands(content: pymupdf.DisplayList, gap: Box, turn: int, size: float) -> list[Box]:
    picture = content.get_pixmap(
        matrix=pymupdf.Matrix(ZOOM, ZOOM).prerotate(turn),
        clip=turned(gap, -turn).edges,
        colorspace=pymupdf.csGRAY,
        alpha=False,
    )
    pixels, width, left = picture.samples, picture.w, picture.x
    rule = re.compile(rb"[\x00-\x9f]{%d}" % (TABLE_RULE * width))
    bands: list[Box] = []
    rules: list[Box] = []
    for at, y in enumerate(range(picture.y, picture.y + picture.h)):
        if dark := DARK.search(pixels[at * width : (at + 1) * width]):
            edges = (left + dark.start(), y, left + dark.end(), y + 1)
            row = Box(*(edge / ZOOM for edge in edges))
            rules += [row] if rule.search(dark[0]) else []
            if bands and row.y_gap(bands[-1]) < NEXT_ROW * size:
                row = around([bands.pop(), row])
            bands.append(row)
    bands = [band for band in bands if not any(band.holds(rule) for rule in rules)]
    return [b for b in bands if b.height > LOWEST * size and b.width > NARROWEST * size]


def _may_be_displays(bands: list[Box], size: float) -> bool:
    low = all(band.height < TALLEST * size for band in bands)
    return low and around(bands).height < TALLEST_RUN * size


def _lift(sheet: Sheet, band: Box, rows: list[Row]) -> None:
    """Words that account for their ink, and rows with several numbers, are left as text."""
    size, labels = sheet.typography.size, [row.label for row in rows if row.label]
    if rows:
        read = around(row.line for row in rows)
        taller = band.height - read.height > UNREAD_HEIGHT * size
        wider = band.width - read.width > UNREAD_WIDTH * size
        garbled = sum(row.words for row in rows) < GARBLED * sum(len(r.line.glyphs) for r in rows)
        if len(labels) > 1 or not (taller or wider or garbled):
            return
        band = around([band, read])
    glyphs = {glyph for row in rows for glyph in row.line.glyphs}
    sheet.remove(phrase for phrase in sheet.phrases if phrase.glyphs[0] in glyphs)
    label = labels[0] if labels else None
    sheet.pieces.append(Piece(*band.edges, "equation", scanned_latex(rows), label, doubtful=True))
