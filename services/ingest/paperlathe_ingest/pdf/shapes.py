"""The glyphs of a document's fonts: which character each is, and how far its ink reaches."""

from typing import Any, NamedTuple

from pymupdf import mupdf

from paperlathe_ingest.pdf.fonts import UNKNOWN, Face, face_of, identify
from paperlathe_ingest.pdf.mislabelled import Metrics, relabel
from paperlathe_ingest.pdf.recognition import Recogniser

NO_INK = 0.005
"""In ems: a glyph that is lower than this prints nothing."""


class Shape(NamedTuple):
    """A glyph at size 1, with y upwards."""

    text: str
    face: Face
    left: float
    low: float
    right: float
    high: float
    advance: float
    unsure: bool = False
    plain: bool = False
    """It is surely a Latin letter or a digit."""


class Font:
    def __init__(self, font: Any) -> None:
        self.font = font
        self.shapes: dict[tuple[int, int], Shape] = {}
        """By the glyph's number and the character that the PDF claims for it."""
        self.bitmap = bool(font.m_internal.t3procs)
        name = f"type3{int(font.m_internal.this):x}x" if self.bitmap else mupdf.fz_font_name(font)
        # A name in a Chinese encoding arrives with surrogates.
        name = name.encode("utf-8", "surrogateescape").decode("gbk", "replace")
        self.name = name.replace("黑体", "heiti")
        bold, italic = mupdf.fz_font_is_bold(font), mupdf.fz_font_is_italic(font)
        self.face = face_of(self.name, bool(bold), bool(italic))
        self.recogniser = Recogniser(font)

    def look_up(self, gid: int, code: int, printed: bool) -> Shape:
        """The looks of a glyph that is not `printed`, as in a scan's hidden text, say nothing."""
        name = mupdf.fz_get_glyph_name2(self.font, gid)
        text, face = identify(self.face, name, code)
        ink = mupdf.fz_bound_glyph(self.font, gid, mupdf.FzMatrix())
        advance = mupdf.fz_advance_glyph(self.font, gid, 0)
        if ink.y1 - ink.y0 < NO_INK:
            return Shape(" " if text == UNKNOWN else text, face, 0, 0, advance, 0.7, advance)
        if self.bitmap and not advance:
            # Without a width it would have no size either, and be dropped as too small to see.
            advance = max(ink.x1, 0)
        placed = relabel(self.name, name, text, face, Metrics(advance, ink.y0, ink.y1))
        # A bold u has the measures of the sign in its place in TeX's symbol font.
        if placed[0] == text or not self.recogniser.is_true_letter(gid, text):
            text, face = placed
        unsure = text == UNKNOWN
        if printed and gid and not self.bitmap:
            text, face, unsure = self.recogniser.recognise(gid, text, face)
        plain = text.isascii() and text.isalnum() and not unsure
        return Shape(text, face, ink.x0, ink.y0, ink.x1, ink.y1, advance, unsure, plain)


class Shapes:
    """The glyphs that have been looked up so far, which the pages of one document share."""

    def __init__(self) -> None:
        self._fonts: dict[int, Font] = {}

    def of(self, font: Any) -> Font:
        # The font is held, so that no other font gets its address.
        address = int(font.m_internal.this)
        if address not in self._fonts:
            self._fonts[address] = Font(font)
        return self._fonts[address]
