"""A line that may be a row of a display: its formula, its number, and how wordy it is."""

import re
from dataclasses import dataclass
from functools import cached_property

from paperlathe_ingest.pdf.lines import Line, is_spaced
from paperlathe_ingest.pdf.maths.symbols import FUNCTIONS, TAKES_LIMITS, is_cjk, is_latin

FEW_WORDS = 0.3
"""A formula's names, such as `softmax`, seldom make up a larger share of its glyphs."""


@dataclass
class Row:
    line: Line
    body: Line | None
    """The line without its number."""
    label: str | None
    display: bool = False
    in_prose: bool = False
    """It goes on from a full line of a paragraph."""

    @cached_property
    def words(self) -> int:
        """How many of its letters are in ordinary words."""
        return _letters_in_words(self.body) if self.body else 0

    @property
    def wordiness(self) -> float:
        return self.words / len(self.body.glyphs) if self.body else 0


def _letters_in_words(line: Line) -> int:
    text, last = "", None
    for glyph in line.glyphs:
        if abs(glyph.base - line.base) > 0.1 * line.size:
            text += "_"
        else:
            text += " " if last and is_spaced(last, glyph) else ""
            wordlike = (is_latin(glyph.text) or is_cjk(glyph.text)) and not (
                glyph.face.maths or glyph.unsure
            )
            text += glyph.text if wordlike or not glyph.text.isalpha() else "_"
        last = glyph
    words = re.findall(r"(?<![^\s“\"-])\(?([^\W\d_]{2,})(?![\w(\[])", text)
    names = FUNCTIONS | TAKES_LIMITS
    return sum(len(w) for w in words if w not in names and not is_cjk(w)) + sum(map(is_cjk, text))
