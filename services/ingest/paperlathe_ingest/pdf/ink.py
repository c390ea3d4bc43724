"""What is printed on a page."""

from dataclasses import dataclass, field

from paperlathe_ingest.pdf.fonts import Face
from paperlathe_ingest.pdf.geometry import Box

AXIS = 0.25
"""How far above the baseline a fraction bar and the middle of a bracket lie, in ems."""
SCAN = "scan"
"""The font family of text that came from OCR."""


@dataclass(slots=True, eq=False)
class Glyph(Box):
    """It is as wide as its advance and as high as its ink."""

    text: str
    base: float
    size: float
    face: Face
    spaced: bool = False
    """A space character comes before it."""
    floats: bool = False
    """It is centred on the axis, so its own baseline and size say little."""
    unsure: bool = False


@dataclass
class Ink:
    page: Box
    glyphs: list[Glyph] = field(default_factory=list)
    rules: list[Box] = field(default_factory=list)
    """Horizontal lines."""
    posts: list[Box] = field(default_factory=list)
    """Vertical lines."""
    shades: list[Box] = field(default_factory=list)
    """Filled rectangles, which may be a bar in a chart or the background of text."""
    drawings: list[Box] = field(default_factory=list)
    images: list[Box] = field(default_factory=list)
    rotated: dict[int, list[Glyph]] = field(default_factory=dict)
    """Text that is not level, by the degrees that make it so, and placed as it then lies."""
    turn: int = 0
    """The degrees by which the page was turned to make its text level."""
    scanned: bool = False
