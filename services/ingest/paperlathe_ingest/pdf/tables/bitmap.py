"""The pixels of a pictured table: its shading, its lines, its texts and its signs."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from paperlathe_ingest.pdf.geometry import Box, merge_near

PALEST = 0xDF
"""The grey of the palest ink, such as green. Shading that is paler needs no bleaching."""
DARK = re.compile(b"[\\x00-\\x%x]" % PALEST)
WHITE = 255
# Lengths are in ems of the body type.
SHORTEST_RULE, SHORTEST_POST = 1.8, 1.05
"""A longer dark run is a line, and no part of a letter or a dash."""
THICKEST_RULE = 0.3
"""A thicker dark band is shading."""
CELL_GAP = 0.5
"""More white than this parts two cells, and less parts two words."""
ONE_LINE = 0.75
"""Marks that are together lower than this are one line, like an i and its dot."""
SHORTEST_DASHED = 4
"""A shorter row of thin marks may be dots or dashes that stand for missing values."""
LARGEST_POINT = 0.2
"""A decimal point and a dash are lower than this, and a digit is higher."""
SMALLEST_SIGN = 0.2
"""A narrower mark is a stop or a stem, and no sign."""

BAR_SHARE, STEM_SHARE = 0.8, 0.35
"""Of a sign's width: its bars cover more than the first, and its stem less than the second."""
PLUS_MINUS = re.compile(r"[|?]*\|\??=+\??\|[|?]* *\??=+\??")
"""From top to bottom: `|` is a row of pixels with only a stem, `=` a bar and `?` anything else."""
POINTED = re.compile(r"\|+(?P<head>[?=]([|?=]*[?=])?)(?P<shaft>\|+)")
SLENDER = 1.3
"""An arrow is more than so many times as high as it is wide, and a plus sign is square."""
CROSSBAR = 0.15
"""A dagger's bar takes less than this share of its height, and a solid arrowhead more."""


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

    def cut(self, box: Box) -> list[bytearray]:
        return [self.pixels[row] for row in self.rows(box)]

    def erase(self, boxes: list[Box]) -> None:
        for box in boxes:
            for row in self.rows(Box(box.x0 - 1, box.y0 - 1, box.x1 + 1, box.y1 + 1)):
                self.pixels[row] = bytes([WHITE]) * (row.stop - row.start)

    def bleach(self, box: Box) -> None:
        """Makes shading white, and the text on it dark even if it was light."""
        counts = Counter(b"".join(row[::5] for row in self.cut(box)[::3]))
        shade = max((grey for grey in counts if grey <= PALEST), key=counts.__getitem__, default=0)
        if 2 * shade > WHITE:
            greys = bytes(min(WHITE, grey * WHITE // shade) for grey in range(WHITE + 1))
        elif 2 * counts[shade] > counts.total():
            greys = contrast(shade).translate(bytes(range(WHITE, -1, -1)))
        else:
            return
        for row in self.rows(box):
            self.pixels[row] = self.pixels[row].translate(greys)


def contrast(darkest: int) -> bytes:
    """The table of greys that makes this one black."""
    span = max(WHITE - darkest, 1)
    return bytes(max(grey - darkest, 0) * WHITE // span for grey in range(WHITE + 1))


def take_lines(image: Bitmap, em: float) -> tuple[list[Box], list[Box], list[Box]]:
    """Erases the shading, the horizontal lines and the vertical ones, and gives their boxes."""
    rules = _horizontal_runs(image, em)
    shades = [run for run in rules if run.height >= THICKEST_RULE * em]
    for shade in shades:
        image.bleach(shade)
    rules = _horizontal_runs(image, em) if shades else rules
    down = re.compile(DARK.pattern + b"{%d,}" % max(SHORTEST_POST * em, 1))
    runs = (
        Box(image.left + x, image.top + run.start(), image.left + x + 1, image.top + run.end())
        for x in range(image.width)
        for run in down.finditer(image.pixels[x :: image.width])
    )
    rules = [rule for rule in rules if rule.height < THICKEST_RULE * em]
    posts = [post for post in merge_near(runs, 0) if post.width < THICKEST_RULE * em]
    image.erase(rules + posts)
    dashed = list(_dashed_rules(image, em))
    image.erase(dashed)
    return shades, rules + dashed, posts


def _dashed_rules(image: Bitmap, em: float) -> Iterator[Box]:
    """Thin strips with white over and under them, that are inked in many places."""
    pixels, stride = image.pixels, image.width
    inked = [y for y in range(image.height) if DARK.search(pixels, y * stride, (y + 1) * stride)]
    for top, bottom in _spans(inked, 1, 0):
        if bottom - top < LARGEST_POINT * em:
            row = (top + bottom) // 2 * stride
            columns = [dot.start() - row for dot in DARK.finditer(pixels, row, row + stride)]
            for left, right in _spans(columns, CELL_GAP * em, 0):
                if right - left > SHORTEST_DASHED * em:
                    yield Box(
                        image.left + left, image.top + top, image.left + right, image.top + bottom
                    )


def _horizontal_runs(image: Bitmap, em: float) -> list[Box]:
    across = re.compile(DARK.pattern + b"{%d,}" % max(SHORTEST_RULE * em, 1))
    runs = (
        Box(image.left + run.start(), image.top + y, image.left + run.end(), image.top + y + 1)
        for y in range(image.height)
        for run in across.finditer(image.pixels[y * image.width : (y + 1) * image.width])
    )
    return merge_near(runs, 0)


def find_texts(image: Bitmap, em: float) -> Iterator[Box]:
    """The box of each line of each cell, found by cutting along white space."""
    pixels, stride, dark = image.pixels, image.width, DARK.search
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
                    left, above = max(left - 1, 0) + image.left, max(top - 1, 0) + image.top
                    yield Box(left, above, right + image.left, bottom + image.top)


def _marks(image: Bitmap, text: Box) -> list[tuple[int, list[bytearray]]]:
    """Where each character starts that stands free, and its rows, with 1 for ink."""
    rows = image.cut(text)
    if not rows:
        return []
    # A blurred picture's thin strokes are paler than its stems.
    middle = (min(map(min, rows)) + 2 * WHITE) // 3
    is_ink = bytes(grey <= middle for grey in range(WHITE + 1))
    inked = [row.translate(is_ink) for row in rows]
    joined, width = b"".join(inked), len(rows[0])
    columns = [x for x in range(width) if 1 in joined[x::width]]
    return [(left, [row[left:right] for row in inked]) for left, right in _spans(columns, 1, 0)]


def find_signs(image: Bitmap, text: Box, em: float) -> dict[Box, str]:
    """The signs that Tesseract lacks and may take for digits, each as high as its text."""
    return {
        Box(text.x0 + left, text.y0, text.x0 + left + len(rows[0]), text.y1): sign
        for left, rows in _marks(image, text)
        if len(rows[0]) > SMALLEST_SIGN * em
        and (sign := _sign("".join(map(_stroke, rows)).strip(), len(rows[0])))
    }


def _sign(strokes: str, width: int) -> str | None:
    if PLUS_MINUS.fullmatch(strokes):
        return "±"
    for arrow, order in (("↑", strokes), ("↓", strokes[::-1])):
        found = POINTED.fullmatch(order)
        if found and len(found["shaft"]) > len(order) / 2 and len(order) > SLENDER * width:
            barred = "=" in found["head"] and len(found["head"]) < CROSSBAR * len(order)
            return arrow if not barred else "†" if arrow == "↑" else None
    return None


def find_point(image: Bitmap, number: Box, digits: int, em: float) -> int | None:
    """How many digits stand before the decimal point of a number, if it has one. Tesseract
    overlooks a point that is close to a 4 or a 7."""
    heights = [[y for y, row in enumerate(rows) if 1 in row] for _, rows in _marks(image, number)]
    low = [at for at, ys in enumerate(heights) if ys[-1] - ys[0] < LARGEST_POINT * em]
    if len(low) != 1 or len(heights) != digits + 1 or not 0 < low[0] < digits:
        return None
    point, digit = heights[low[0]], heights[low[0] - 1]
    return low[0] if abs(point[-1] - digit[-1]) < len(point) / 2 else None


def _stroke(row: bytearray) -> str:
    count, side = row.count(1), (1 - STEM_SHARE) * len(row) / 2
    if not count:
        return " "
    if count > BAR_SHARE * len(row):
        return "="
    return "|" if side <= row.index(1) + 1 and row.rindex(1) <= len(row) - side else "?"


def _spans(places: list[int], gap: float, shortest: float) -> list[tuple[int, int]]:
    """Runs of places, parted where `gap` of them are missing unless the run is still short."""
    spans: list[tuple[int, int]] = []
    for place in places:
        if spans and (place - spans[-1][1] < gap or place - spans[-1][0] < shortest):
            spans[-1] = spans[-1][0], place + 1
        else:
            spans.append((place, place + 1))
    return spans
