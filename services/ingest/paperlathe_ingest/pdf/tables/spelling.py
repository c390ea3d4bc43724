"""Mends what OCR cannot tell apart in a table, such as `1` and `l`, from the words round it."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from paperlathe_ingest.pdf.ink import Glyph
from paperlathe_ingest.pdf.lines import is_spaced

WORD = re.compile(r"[^\W\d_][^\W_]+")
AS_DIGITS = str.maketrans("lIOS", "1105")
NUMBER = re.compile(r"[-−(]?\d+\.\d\d+[%)]?|\d(\.\d+)?[eE][-−]\d+")
"""What is surely a number, though one of its digits was read as a letter."""
SERIAL = re.compile(r"(\D+)\d")
LONG_MINUS = re.compile(r"(?:^|(?<=[(\[])|(?<=[\dlIS][eE]))—(?=\.?\d)")
USUAL_NAMES = {"F1"}
"""Heads that the text of a page may not have."""


def words_of(glyphs: Sequence[Glyph]) -> list[list[Glyph]]:
    """OCR gives its glyphs word by word."""
    words: list[list[Glyph]] = []
    for glyph in glyphs:
        if glyph.spaced or not words:
            words.append([])
        words[-1].append(glyph)
    return words


def respelled(glyphs: Sequence[Glyph], page: Sequence[Glyph]) -> list[Glyph]:
    """`page` is the typeset text round the table."""
    prose = "".join(
        f" {glyph.text}" if is_spaced(last, glyph) or glyph.x0 < last.x0 else glyph.text
        for last, glyph in pairwise(page)
    )
    known = {*WORD.findall(prose), *USUAL_NAMES}
    spellings = {word.translate(AS_DIGITS): word for word in sorted(known)}
    words = words_of(glyphs)
    texts = ["".join(glyph.text for glyph in word) for word in words]
    series = {found[1] for text in texts if (found := SERIAL.fullmatch(text))}

    def spell(found: re.Match[str]) -> str:
        name = found[0]
        if name in known:
            return name
        numbered = name[:-1] + name[-1].translate(AS_DIGITS) if name[:-1] in series else name
        return spellings.get(name.translate(AS_DIGITS), numbered)

    mended: list[Glyph] = []
    for word, text in zip(words, texts, strict=True):
        text = LONG_MINUS.sub("−", text)
        digits = text.translate(AS_DIGITS)
        numeric = NUMBER.fullmatch(digits) and sum(map(str.__ne__, text, digits)) == 1
        text = digits if numeric else WORD.sub(spell, text)
        mended += [replace(glyph, text=char) for glyph, char in zip(word, text, strict=True)]
    return mended
