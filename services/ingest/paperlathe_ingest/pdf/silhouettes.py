"""What a glyph looks like, and how unlike that is to the specimens of each character.

`scripts/specimens.py` draws the specimens from free fonts.
"""

import struct
import zlib
from collections.abc import Iterable
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from pymupdf import mupdf

from paperlathe_ingest.pdf.mislabelled import HANGING, LOW_INK

SPECIMENS = Path(__file__).with_name("specimens.bin")
STYLES = ("upright", "italic", "mathcal", "mathbb", "tall")
SIDE, STRIDE = 24, 28
"""In pixels: a glyph is stretched to fill a square, whose rows have a margin between them."""
THINNEST = 0.2
"""In ems: a bar or a dot is stretched as if it were this thick, so that it stays thin."""
TALL = 1.15
"""In ems: only a bracket or a large operator is taller, and its size and place say little."""
SAME_PLACE = 0.05
"""In ems: the edges of one character differ by this much from one font to the next."""

_RECORD = struct.Struct(f"<IB3h{SIDE * STRIDE // 8}s")
_DARK = bytes(ord("01"[level > 85]) for level in range(256))
_SQUARE = int(("1" * (SIDE + 1) + "0" * (STRIDE - SIDE - 2) + "1") * SIDE, 2)


class Silhouette(NamedTuple):
    """Its pixels are the bits of a number, and its measures are in ems."""

    width: float
    low: float
    high: float
    pixels: int
    near: int
    """The pixels within one step of the ink."""
    far: int
    """Those within two."""

    @property
    def hangs(self) -> bool:
        return self.low < -HANGING and self.high < LOW_INK

    @property
    def is_tall(self) -> bool:
        return self.hangs or self.high - self.low > TALL


class Specimen(NamedTuple):
    text: str
    style: str
    silhouette: Silhouette


def _grown(pixels: int) -> int:
    pixels |= pixels << 1 | pixels >> 1
    return (pixels | pixels << STRIDE | pixels >> STRIDE) & _SQUARE


def _silhouette(width: float, low: float, high: float, pixels: int) -> Silhouette:
    near = _grown(pixels)
    return Silhouette(width, low, high, pixels, near, _grown(near))


def silhouette_of(font: Any, gid: int, slant: float = 0) -> Silhouette | None:
    """None if the glyph has no ink."""
    box = mupdf.fz_bound_glyph(font, gid, mupdf.FzMatrix(1, 0, slant, 1, 0, 0))
    width, height = box.x1 - box.x0, box.y1 - box.y0
    if width <= 0 or height <= 0:
        return None
    across, down = ((SIDE - 2) / max(length, THINNEST) for length in (width, height))
    matrix = mupdf.FzMatrix(across, 0, slant * across, -down, 0, 0)
    picture = mupdf.fz_render_glyph_pixmap(font, gid, matrix, mupdf.FzIrect(0, 0, SIDE, SIDE), 8)
    if not picture.m_internal or not (length := picture.w()):
        return None
    x = picture.x() + round((SIDE - across * (box.x0 + box.x1)) / 2)
    y = picture.y() + round((SIDE + down * (box.y0 + box.y1)) / 2)
    drawn, square = bytes(mupdf.fz_pixmap_samples_memoryview(picture)), bytearray(SIDE * STRIDE)
    left, right = max(x, 0), min(x + length, SIDE)
    for row in range(max(y, 0), min(y + picture.h(), SIDE)) if left < right else ():
        start = (row - y) * length - x
        square[row * STRIDE + left : row * STRIDE + right] = drawn[start + left : start + right]
    pixels = int(square.translate(_DARK), 2)
    return _silhouette(width, box.y0, box.y1, pixels) if pixels else None


def _strays(one: Silhouette, other: Silhouette) -> float:
    """The share of its ink that lies off the other's, counted more the further off it is."""
    pixels = one.pixels
    off = (pixels & ~other.near).bit_count() + (pixels & ~other.far).bit_count()
    return (off + (pixels & ~other.pixels).bit_count() / 4) / pixels.bit_count()


def _misplacement(one: Silhouette, other: Silhouette) -> float:
    wider = max(abs(one.width - other.width) - SAME_PLACE, 0)
    if one.is_tall:
        return wider / 4
    lower, higher = abs(one.low - other.low), abs(one.high - other.high)
    return 1.5 * (max(lower - SAME_PLACE, 0) + max(higher - SAME_PLACE, 0) + 0.4 * wider)


def unlikeness(one: Silhouette, other: Silhouette) -> float:
    """0 for the same glyph, about 0.2 for its like in another font, and 1 or more for another."""
    return _strays(one, other) + _strays(other, one) + _misplacement(one, other)


def likest(
    glyph: Silhouette, within: float, among: Iterable[str] = ()
) -> list[tuple[float, Specimen]]:
    """The specimens that are less unlike it than `within`, the likest first."""
    tall, ink = glyph.is_tall, glyph.pixels.bit_count()
    found = []
    for specimen in chain.from_iterable(map(specimens_of, among or _records())):
        other = specimen.silhouette
        # Most specimens are ruled out by this part of the measure, which is the cheapest.
        if (glyph.pixels & ~other.near).bit_count() >= within * ink:
            continue
        comparable = specimen.style == "tall" if tall else not other.is_tall
        if comparable and (unlike := unlikeness(glyph, other)) < within:
            found.append((unlike, specimen))
    return sorted(found)


@cache
def specimens_of(text: str) -> list[Specimen]:
    return [
        Specimen(text, STYLES[style], _silhouette(w / 100, a / 100, b / 100, int.from_bytes(bits)))
        for style, w, a, b, bits in _records().get(text, ())
    ]


@cache
def _records() -> dict[str, list[list[Any]]]:
    records: dict[str, list[list[Any]]] = {}
    for code, *record in _RECORD.iter_unpack(zlib.decompress(SPECIMENS.read_bytes())):
        records.setdefault(chr(code), []).append(record)
    return records


def packed(specimens: Iterable[Specimen]) -> bytes:
    records = (
        _RECORD.pack(
            ord(text),
            STYLES.index(style),
            *(round(100 * measure) for measure in (shape.width, shape.low, shape.high)),
            shape.pixels.to_bytes(SIDE * STRIDE // 8),
        )
        for text, style, shape in specimens
    )
    return zlib.compress(b"".join(records), 9)
