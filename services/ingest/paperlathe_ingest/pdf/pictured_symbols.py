"""Notices maths that is set in lines of prose as small images, as in IEEE's older journals."""

from paperlathe_ingest.pdf.geometry import Box
from paperlathe_ingest.pdf.lines import Line
from paperlathe_ingest.pdf.phrases import Phrased

FEWEST_SYMBOLS = 5
"""Of different sizes on one page. Bullets, icons and the marks of authors have fewer."""
# Lengths are in ems of the line's type.
LARGEST_SYMBOL = 1.2
"""A bracket is lower and narrower than this, and a picture is not."""
WORD_SPACE = 0.6
"""A symbol in a sentence is closer than this to its words."""
SHORTEST_PROSE = 12
"""A shorter phrase may be a cell, or a legend beside its mark."""


def has_pictured_symbols(page: Phrased) -> bool:
    prose = [line for line in page.phrases if line.width > SHORTEST_PROSE * line.size]
    symbols = [image for image in page.ink.images if any(_is_in(line, image) for line in prose)]
    return len({(round(each.width), round(each.height)) for each in symbols}) >= FEWEST_SYMBOLS


def _is_in(line: Line, image: Box) -> bool:
    is_small = max(image.width, image.height) < LARGEST_SYMBOL * line.size
    return is_small and line.y0 < image.y < line.y1 and line.x_gap(image) < WORD_SPACE * line.size
