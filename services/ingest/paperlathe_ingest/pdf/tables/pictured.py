"""Reads by OCR a table that is an image, or whose letters are outlines, as in IEEE's journals.

Tesseract takes rules for letters, and garbles a label that is centred between two lines. So the
rules are found and erased first, and the texts at each height are given a line of their own.
"""

from collections.abc import Iterable
from dataclasses import replace
from statistics import median

import pymupdf

from paperlathe_ingest.pdf import ocr
from paperlathe_ingest.pdf.geometry import Box, around, cluster, left_to_right, turned
from paperlathe_ingest.pdf.ink import Glyph, Ink
from paperlathe_ingest.pdf.phrases import find_phrases
from paperlathe_ingest.pdf.tables.bitmap import (
    PALEST,
    WHITE,
    Bitmap,
    contrast,
    find_point,
    find_signs,
    find_texts,
    take_lines,
)
from paperlathe_ingest.pdf.tables.reading import Table, read_table
from paperlathe_ingest.pdf.tables.spelling import respelled, words_of

DPI = 400
LARGEST_SIDE = 20_000
"""In pixels. Tesseract refuses an image that is not much larger."""
MOST_TEXTS = 2000
"""A picture that falls into more parts is a photograph or a plot."""
# Lengths are in ems of the body type.
MARGIN = 0.3
"""The outer rules reach less far beyond the table's box."""
ONE_HEIGHT = 0.25
"""The middles of the texts on one baseline are this close, and a centred label is further off."""
BEARING = 0.06
"""A letter's ink ends about this far inside the room that it takes."""
ROW_PITCH, COPY_GAP = 2.0, 2.5
"""Between the lines that Tesseract is shown, and between their texts. It loses decimal points
where numbers stand closer."""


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
    lines = take_lines(image, zoom * size)
    glyphs = _with_points(_recognise(image, zoom, size), image, zoom, size)
    ink = Ink(area, respelled(glyphs, page.glyphs), scanned=True)
    ink.shades, ink.rules, ink.posts = ([_scaled(box, 1 / zoom) for box in some] for some in lines)
    phrases, _ = find_phrases(ink.glyphs, [])
    return read_table(phrases, ink.rules, ink, area) if phrases else Table((), "", set())


def _scaled(box: Box, factor: float) -> Box:
    return Box(*(edge * factor for edge in box.edges))


def _recognise(image: Bitmap, zoom: float, size: float) -> list[Glyph]:
    """Copies the texts into evenly spaced lines, reads those, and moves the glyphs back."""
    em = zoom * size
    texts = [text for text in find_texts(image, em) if text.height < ROW_PITCH * em]
    if len(texts) >= MOST_TEXTS:
        return []
    signs = {box: sign for text in texts for box, sign in find_signs(image, text, em).items()}
    if signs:
        image.erase([Box(sign.x0 + 1, sign.y0 + 1, sign.x1 - 1, sign.y1 - 1) for sign in signs])
        texts = [part for text in texts for part in _between(text, signs)]
    levels = cluster(texts, lambda text: text.y, ONE_HEIGHT * em)
    shifts: dict[Box, tuple[int, int]] = {}
    for line, level in enumerate(levels, 1):
        x, down = em, round(ROW_PITCH * em * line - around(level).y)
        for text in left_to_right(level):
            shifts[text] = round(x - text.x0), down
            x += text.width + COPY_GAP * em
    if not shifts:
        return []
    copies = {_moved(text, *shift): shift for text, shift in shifts.items()}
    whole = Box(0, 0, around(copies).x1 + em, around(copies).y1 + em)
    width, height = int(whole.width), int(whole.height)
    if max(width, height) > LARGEST_SIDE:
        return []
    sheet = Bitmap(bytearray([WHITE]) * (width * height), 0, 0, width, height)
    for text, copy in zip(shifts, copies, strict=True):
        rows = image.cut(text)
        greys = contrast(min(PALEST, *map(min, rows)))
        for row, target in zip(rows, sheet.rows(copy), strict=False):
            sheet.pixels[target] = row.translate(greys)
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
    glyphs = [replace(glyph, size=usual) for glyph in glyphs]
    for box, sign in signs.items() if glyphs else ():
        place = _scaled(box, 1 / zoom)
        like = min(glyphs, key=lambda glyph: max(glyph.x_gap(place), 0) + abs(glyph.y - place.y))
        glyphs.append(replace(like, x0=place.x0, x1=place.x1, text=sign, spaced=True))
    return glyphs


def _with_points(glyphs: list[Glyph], image: Bitmap, zoom: float, size: float) -> list[Glyph]:
    """Puts back the decimal points that OCR overlooked, and the white at the ends of words."""
    mended: list[Glyph] = []
    for word in words_of(glyphs):
        digits = [glyph for glyph in word if glyph.text != "%"]
        whole = len(digits) > 1 and all(glyph.text.isdigit() for glyph in digits)
        place = _scaled(around(word), zoom)
        at = find_point(image, place, len(word), zoom * size) if whole else None
        if at:
            point = replace(word[at], x1=word[at].x0, x0=word[at].x0 - size / 100, text=".")
            word.insert(at, point)
        word[0].x0 -= BEARING * word[0].size
        word[-1].x1 += BEARING * word[-1].size
        mended += word
    return mended


def _between(text: Box, signs: Iterable[Box]) -> list[Box]:
    """What is left of a text without the signs in it."""
    inside = left_to_right(sign for sign in signs if text.holds(sign))
    edges = [text.x0, *(x for sign in inside for x in (sign.x0, sign.x1)), text.x1]
    parts = zip(edges[::2], edges[1::2], strict=True)
    return [Box(x0, text.y0, x1, text.y1) for x0, x1 in parts if x1 - x0 > 2]


def _moved(box: Box, right: float, down: float) -> Box:
    return Box(box.x0 + right, box.y0 + down, box.x1 + right, box.y1 + down)
