"""Reads by OCR a table that is an image, or whose letters are outlines, as in IEEE's journals.

Tesseract takes rules for letters, and garbles a label that is centred between two lines. So the
rules are found and erased first, and the texts at each height are given a line of their own.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from statistics import median

import pymupdf

from paperlathe_ingest.pdf import ocr
from paperlathe_ingest.pdf.geometry import Box, around, cluster, left_to_right, merge_near, turned
from paperlathe_ingest.pdf.ink import Glyph, Ink
from paperlathe_ingest.pdf.phrases import find_phrases
from paperlathe_ingest.pdf.tables.reading import Table, read_table

DPI = 400
DARK = rb"[\x00-\xcf]"
WHITE = b"\xff"
LARGEST_SIDE = 20_000
"""In pixels. Tesseract refuses an image that is not much larger."""
MOST_TEXTS = 2000
"""A picture that falls into more parts is a photograph or a plot."""
# Lengths are in ems of the body type.
MARGIN = 0.3
"""The outer rules reach less far beyond the table's box."""
SHORTEST_RULE, SHORTEST_POST = 1.8, 1.05
"""A longer dark run is a line, and no part of a letter or a dash."""
THICKEST_RULE = 0.3
"""A thicker dark band is the background of light text."""
CELL_GAP = 0.5
"""More white than this parts two cells, and less parts two words."""
ONE_LINE = 0.75
"""Marks that are together lower than this are one line, like an i and its dot."""
ONE_HEIGHT = 0.25
"""The middles of the texts on one baseline are this close, and a centred label is further off."""
ROW_PITCH, COPY_GAP = 2.0, 2.5
"""Between the lines that Tesseract is shown, and between their texts. It loses decimal points
where numbers stand closer."""


@dataclass
class Bitmap:
    """Grey pixels. MuPDF's own pixmaps corrupt memory if they are edited beyond their edges."""

    pixels: bytearray
    left: int
    top: int
    width: int
    height: int

    def rows(self, box: Box) -> list[slice]:
        """Where the part of the box that lies on it is kept."""
        x0, x1 = max(int(box.x0) - self.left, 0), min(int(box.x1) - self.left, self.width)
        y0, y1 = max(int(box.y0) - self.top, 0), min(int(box.y1) - self.top, self.height)
        return [slice(y * self.width + x0, y * self.width + x1) for y in range(y0, y1) if x0 < x1]

    def erase(self, boxes: list[Box]) -> None:
        for box in boxes:
            for row in self.rows(Box(box.x0 - 1, box.y0 - 1, box.x1 + 1, box.y1 + 1)):
                self.pixels[row] = WHITE * (row.stop - row.start)


def read_pictured_table(content: pymupdf.DisplayList, box: Box, page: Ink, size: float) -> Table:
    """`size` is that of the body type."""
    margin = MARGIN * size
    area = Box(box.x0 - margin, box.y0 - margin, box.x1 + margin, box.y1 + margin)
    zoom = min(DPI / 72, ocr.MAX_PIXELS / max(area.width, area.height))
    picture = content.get_pixmap(
        matrix=pymupdf.Matrix(zoom, zoom).prerotate(page.turn),
        clip=turned(area, -page.turn).edges,
        colorspace=pymupdf.csGRAY,
        alpha=False,
    )
    image = Bitmap(bytearray(picture.samples), picture.x, picture.y, picture.w, picture.h)
    image.erase([_scaled(glyph, zoom) for glyph in page.glyphs if glyph.near(area, 0)])
    rules, posts = _find_lines(image, zoom * size)
    image.erase(rules + posts)
    ink = Ink(area, _recognise(image, zoom, size), scanned=True)
    ink.rules, ink.posts = ([_scaled(line, 1 / zoom) for line in some] for some in (rules, posts))
    phrases, _ = find_phrases(ink.glyphs, [])
    return read_table(phrases, ink.rules, ink, area) if phrases else Table((), "", set())


def _scaled(box: Box, factor: float) -> Box:
    return Box(*(edge * factor for edge in box.edges))


def _find_lines(image: Bitmap, em: float) -> tuple[list[Box], list[Box]]:
    """The horizontal and the vertical lines, in pixels."""
    pixels, stride, left, top = image.pixels, image.width, image.left, image.top
    across, down = (
        re.compile(DARK + b"{%d,}" % max(length * em, 1))
        for length in (SHORTEST_RULE, SHORTEST_POST)
    )
    rules = [
        Box(left + run.start(), top + y, left + run.end(), top + y + 1)
        for y in range(image.height)
        for run in across.finditer(pixels[y * stride : (y + 1) * stride])
    ]
    posts = [
        Box(left + x, top + run.start(), left + x + 1, top + run.end())
        for x in range(image.width)
        for run in down.finditer(pixels[x::stride])
    ]
    return (
        [rule for rule in merge_near(rules, 0) if rule.height < THICKEST_RULE * em],
        [post for post in merge_near(posts, 0) if post.width < THICKEST_RULE * em],
    )


def _recognise(image: Bitmap, zoom: float, size: float) -> list[Glyph]:
    """Copies the texts into evenly spaced lines, reads those, and moves the glyphs back."""
    em = zoom * size
    texts = (text for text in _texts(image, em) if text.height < ROW_PITCH * em)
    levels = cluster(texts, lambda text: text.y, ONE_HEIGHT * em)
    shifts: dict[Box, tuple[int, int]] = {}
    for line, level in enumerate(levels, 1):
        x, down = em, round(ROW_PITCH * em * line - around(level).y)
        for text in left_to_right(level):
            shifts[text] = round(x - text.x0), down
            x += text.width + COPY_GAP * em
    if not 0 < len(shifts) < MOST_TEXTS:
        return []
    copies = {_moved(text, *shift): shift for text, shift in shifts.items()}
    whole = Box(0, 0, around(copies).x1 + em, around(copies).y1 + em)
    width, height = int(whole.width), int(whole.height)
    if max(width, height) > LARGEST_SIDE:
        return []
    sheet = Bitmap(bytearray(WHITE * width * height), 0, 0, width, height)
    for text, copy in zip(shifts, copies, strict=True):
        for source, target in zip(image.rows(text), sheet.rows(copy), strict=False):
            sheet.pixels[target] = image.pixels[source]
    shown = pymupdf.Pixmap(pymupdf.csGRAY, width, height, bytes(sheet.pixels), False)
    read = ocr.recognise_rows(shown, zoom, _scaled(whole, 1 / zoom))
    glyphs = []
    for copy, (right, down) in copies.items():
        place = _scaled(copy, 1 / zoom)
        for glyph in [glyph for glyph in read if place.holds(glyph, MARGIN * size)]:
            x0, y0, x1, y1 = _moved(glyph, -right / zoom, -down / zoom).edges
            glyphs.append(replace(glyph, x0=x0, y0=y0, x1=x1, y1=y1, base=glyph.base - down / zoom))
    usual = median(glyph.size for glyph in glyphs) if glyphs else size
    # The size of a line with one short label is little more than a guess.
    return [replace(glyph, size=usual) for glyph in glyphs]


def _moved(box: Box, right: float, down: float) -> Box:
    return Box(box.x0 + right, box.y0 + down, box.x1 + right, box.y1 + down)


def _texts(image: Bitmap, em: float) -> Iterator[Box]:
    """The box of each line of each cell, found by cutting along white space."""
    pixels, stride, dark = image.pixels, image.width, re.compile(DARK).search
    waiting = [(0, 0, image.width, image.height)]
    while waiting:
        x0, y0, x1, y1 = whole = waiting.pop()
        rows = [y for y in range(y0, y1) if dark(pixels, y * stride + x0, y * stride + x1)]
        for top, bottom in _spans(rows, 1, ONE_LINE * em):
            band = pixels[top * stride : bottom * stride]
            columns = [x for x in range(x0, x1) if dark(band[x::stride])]
            for left, right in _spans(columns, CELL_GAP * em, 0):
                if (left, top, right, bottom) != whole:
                    waiting.append((left, top, right, bottom))
                else:
                    # The pale edges of the letters come along.
                    right, bottom = min(right + 1, image.width), min(bottom + 1, image.height)
                    text = Box(max(left - 1, 0), max(top - 1, 0), right, bottom)
                    yield _moved(text, image.left, image.top)


def _spans(places: list[int], gap: float, shortest: float) -> list[tuple[int, int]]:
    """Runs of places, parted where `gap` of them are missing unless the run is still short."""
    spans: list[tuple[int, int]] = []
    for place in places:
        if spans and (place - spans[-1][1] < gap or place - spans[-1][0] < shortest):
            spans[-1] = spans[-1][0], place + 1
        else:
            spans.append((place, place + 1))
    return spans
