"""Signs, in the ink round a display, that its reading is not the whole of it."""

from collections.abc import Iterator, Sequence
from string import digits

from paperlathe_ingest.pdf.columns import Column
from paperlathe_ingest.pdf.geometry import Box, around
from paperlathe_ingest.pdf.ink import Glyph, Ink

CLEARSCAN = "fd"
"""The family of the fonts in which Acrobat sets a scan again, with OCR's guesses as characters."""
BESIDE = 3.0
"""In ems: text that is level with a display and nearer than this is part of the same formula."""
ACROSS_GUTTER = 0.7
"""The same outside its column, where the next column's text is never as near."""
DRAWN_SIGN = 1.0
"""In ems: a drawn bracket or root is nearer to its formula than this, and a frame or figure not."""


def surrounding_doubts(
    own: Sequence[Glyph],
    numbers: Sequence[Glyph],
    frames: set[Box],
    column: Column,
    ink: Ink,
    size: float,
) -> Iterator[tuple[str, Box]]:
    """Each doubt with its place. `own` are the display's glyphs, and `size` the body type's."""
    area, taken = around(own), {*own, *numbers}
    top, bottom = area.y0, area.y1
    for glyph in [g for g in ink.glyphs if top < (g.y0 + g.y1) / 2 < bottom and g not in taken]:
        within = column.left - size < glyph.x < column.right + size
        if glyph.x_gap(area) < (BESIDE if within else ACROSS_GUTTER) * size:
            yield "text beside it that went to another block", glyph
    for mark in (*ink.drawings, *ink.images, *ink.posts):
        inside = top - size < mark.y0 and mark.y1 < bottom + size and mark.y_gap(area) < 0
        encloses = mark.spans(area) and mark.y0 < top and bottom < mark.y1
        if inside and mark.x_gap(area) < DRAWN_SIGN * size and not encloses and mark not in frames:
            yield "a drawing in it", mark
    for glyph in own:
        if glyph.face.family.rstrip(digits) == CLEARSCAN:
            yield "a font that OCR made from a scan", glyph
        if glyph.text == "•" and not glyph.face.maths:
            yield "a sign of an unknown font", glyph
    for family in {glyph.face.family for glyph in own if glyph.face.family.startswith("type3")}:
        used = [glyph for glyph in own if glyph.face.family == family]
        # The bitmap of a blackboard-bold 1 or letter is common in papers with sound fonts.
        if len(used) > len(own) / 5 or not all(glyph.text.isalnum() for glyph in used):
            yield from (("a bitmap font, whose glyphs have no names", glyph) for glyph in used)
