"""A line of text: its glyphs, and the rules of its formulas."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from paperlathe_ingest.pdf.geometry import Box, around, left_to_right
from paperlathe_ingest.pdf.ink import SCAN, Glyph
from paperlathe_ingest.pdf.maths.symbols import is_cjk

PHRASE_GAP = 0.85
"""In ems: wider than the space between words, and narrower than a gutter."""
NUMERALS = frozenset("0123456789.,−")
NO_ROOM = 0.05
"""In ems: glyphs that are closer than this touch."""
WORD_SPACE = 0.14
"""In ems: wider than any kern, and narrower than the tightest space between words."""
TOUCH = 0.2
"""In points: closer glyphs are in one word in any type, which spares asking for most."""
CJK_SPACE = 0.45
"""In ems: justified Chinese is stretched between all its characters, but not this far."""
LARGER_SIGNS = 0.8
"""Letters are more than this share of the size of the signs in their line."""
FEWEST_LETTERS = 3
"""Fewer letters on a baseline do not tell the size of its type."""


@dataclass(slots=True, eq=False)
class Line(Box):
    glyphs: list[Glyph]
    base: float
    size: float
    rules: list[Box] = field(default_factory=list)
    _spelled: tuple[int, str] = field(default=(0, ""), init=False, repr=False)

    @property
    def plain(self) -> str:
        """The characters, for matching patterns. It is kept until a glyph is added."""
        if self._spelled[0] != len(self.glyphs):
            self._spelled = len(self.glyphs), self._spell()
        return self._spelled[1]

    def _spell(self) -> str:
        text, last = "", None
        for glyph in self.glyphs:
            parted = (
                last and (glyph.spaced or glyph.x0 - last.x1 > TOUCH) and is_spaced(last, glyph)
            )
            text += " " + glyph.text if parted else glyph.text
            last = glyph
        # Letter-spaced capitals are one word.
        return text.replace(" ", "") if re.fullmatch(r"([A-Z] ){4,}[A-Z]", text) else text

    @property
    def text_size(self) -> float:
        """The size of its letters, since Greek ones and signs may come from a larger font."""
        sizes = [
            glyph.size
            for glyph in self.glyphs
            if glyph.text.isalpha()
            and not "Α" <= glyph.text <= "ϵ"
            and abs(glyph.base - self.base) < NO_ROOM * self.size
        ]
        size = round(max(sizes), 1) if len(sizes) >= FEWEST_LETTERS else self.size
        return size if LARGER_SIGNS * self.size < size < self.size else self.size

    @property
    def widest_gap(self) -> float:
        widest, edge = 0.0, self.glyphs[0].x1
        for glyph in self.glyphs:
            widest = glyph.x0 - edge if glyph.x0 - edge > widest else widest
            edge = glyph.x1 if glyph.x1 > edge else edge
        return widest

    def part(self, glyphs: Iterable[Glyph]) -> "Line":
        ordered = left_to_right(glyphs)
        box = around(ordered)
        rules = [rule for rule in self.rules if box.x_gap(rule) < 0]
        return Line(*box.edges, ordered, self.base, self.size, rules)


def is_spaced(left: Glyph, right: Glyph) -> bool:
    gap = (right.x0 - left.x1) / (left.size if left.size > right.size else right.size)
    if not left.text.isascii() and is_cjk(left.text) and is_cjk(right.text):
        return gap > CJK_SPACE
    if gap > WORD_SPACE or not right.spaced:
        return gap > WORD_SPACE
    # Some publishers put a space that takes no room into their numbers, and round their links.
    in_number = left.text in NUMERALS and right.text in NUMERALS and left.face == right.face
    closed = in_number or right.text in (".", ",", ";", ")", "]") or left.text in ("(", "[")
    return gap > (NO_ROOM if closed and left.face.family != SCAN else -NO_ROOM)


def join_lines(lines: Sequence[Line]) -> Line:
    main = max(lines, key=lambda line: (not line.glyphs[0].floats, len(line.glyphs)))
    glyphs = left_to_right(glyph for line in lines for glyph in line.glyphs)
    rules = [rule for line in lines for rule in line.rules]
    return Line(*around(lines).edges, glyphs, main.base, main.size, rules)


def rows_of(phrases: Iterable[Line]) -> list[Line]:
    """One line for each baseline, from top to bottom."""
    return [join_lines(level) for level in levels_of(phrases)]


def levels_of(phrases: Iterable[Line]) -> list[list[Line]]:
    levels: list[list[Line]] = []
    for phrase in sorted(phrases, key=lambda phrase: phrase.base):
        if not levels or phrase.base - levels[-1][0].base > 0.33 * phrase.size:
            levels.append([])
        levels[-1].append(phrase)
    return [left_to_right(level) for level in levels]
