"""Mends lines once the columns are known: a gutter is no space, and a wide space no gutter."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from statistics import median

from paperlathe_ingest.pdf.columns import Column, column_of, is_long
from paperlathe_ingest.pdf.geometry import Box, around, split_at_gaps
from paperlathe_ingest.pdf.ink import SCAN, Glyph
from paperlathe_ingest.pdf.lines import WORD_SPACE, Line, join_lines, levels_of
from paperlathe_ingest.pdf.phrases import NARROWEST_GUTTER, find_phrases

FLUSH = 0.3
"""In ems: how near to the margin a justified line ends. A table's cells are padded by more."""
LOOSEST = 2.5
"""In ems: the widest space in justified prose, and the deepest indent of a first line."""
PRINTED_APART = 40
"""In glyphs. More than this are printed between a line and the one beside it in the next column."""


def part_at_gutters(phrases: Iterable[Line], columns: Sequence[Column]) -> list[Line]:
    """A narrow gutter looks like a space, but no glyph of a line that is really two lies in it."""
    parted = list(phrases)
    for left, right in pairwise(columns):
        middle, least = (left.right + right.left) / 2, 0.7 * (right.left - left.right)
        for phrase in [p for p in parted if p.x0 < left.right and p.x1 > right.left]:
            before = [glyph for glyph in phrase.glyphs if glyph.x < middle]
            after = [glyph for glyph in phrase.glyphs if glyph.x >= middle]
            white = around(after).x0 - around(before).x1 if before and after else 0
            if white > max(least, NARROWEST_GUTTER * min(g.size for g in phrase.glyphs)):
                parted.remove(phrase)
                for side in (before, after):
                    parted += find_phrases(side, phrase.part(side).rules)[0]
            elif phrase.glyphs[0].face.family == SCAN and _is_amid_columns(phrase, parted, left):
                parted.remove(phrase)
                parted += _cut_between_words(phrase, left, middle)
    return parted


def _is_amid_columns(phrase: Line, phrases: Sequence[Line], left: Column) -> bool:
    """OCR may read across a gutter, for a line or two that the lines around them give away."""
    kept = [p for p in phrases if is_long(p) and p.x1 < left.right + p.size]
    sides = {p.y > phrase.y for p in kept if 0 < p.y_gap(phrase) < 2 * p.size}
    return len(sides) == 2


def _cut_between_words(phrase: Line, left: Column, middle: float) -> list[Line]:
    words = split_at_gaps(phrase.glyphs, WORD_SPACE * phrase.size)
    before = [glyph for word in words if word[0].x0 < middle for glyph in word]
    after = [glyph for word in words if word[0].x0 >= middle for glyph in word]
    parts = [phrase.part(side) for side in (before, after) if side]
    parts[0].x1 = min(parts[0].x1, left.right)
    return parts


def confine_overruns(
    phrases: Iterable[Line], columns: Sequence[Column], printed: Sequence[Glyph]
) -> list[Line]:
    """A display that is too wide for its column still belongs to it, and not to the text that it
    runs into. `printed` are the page's glyphs in the order of printing."""
    parted = list(phrases)
    for left, right in pairwise(columns):
        if crossing := [p for p in parted if p.x0 < right.left - FLUSH * p.size < p.x1]:
            order = {glyph: at for at, glyph in enumerate(printed)}
            for phrase in crossing:
                if sides := _printed_apart(phrase, right, order):
                    parted.remove(phrase)
                    for side in sides:
                        parted += find_phrases(side, _own_rules(phrase, side, sides))[0]
        beside = [p for p in parted if is_long(p) and abs(p.x0 - right.left) < FLUSH * p.size]
        for phrase in parted:
            if _overruns(phrase, left, right) and any(phrase.y_gap(p) < 0 for p in beside):
                phrase.x0, phrase.x1 = min(phrase.x0, left.right - phrase.size), left.right
    return parted


def _printed_apart(phrase: Line, right: Column, order: dict[Glyph, int]) -> list[list[Glyph]]:
    """The phrase as a line of its own column and one of the next, if it was printed as those."""
    glyphs = sorted((g for g in phrase.glyphs if g in order), key=order.__getitem__)
    for at, (last, first) in enumerate(pairwise(glyphs), 1):
        if order[first] - order[last] > PRINTED_APART:
            indent = (around(glyphs[at:]).x0 - right.left) / phrase.size
            if -FLUSH < indent < LOOSEST and around(glyphs[:at]).x1 < right.middle:
                return [glyphs[:at], glyphs[at:]]
    return []


def _own_rules(phrase: Line, side: list[Glyph], sides: list[list[Glyph]]) -> list[Box]:
    """Where the two sides overlap, a rule goes to the first, which is the display."""
    edge = around(sides[0]).x1
    return [rule for rule in phrase.rules if (rule.x < edge) == (side is sides[0])]


def _overruns(phrase: Line, left: Column, right: Column) -> bool:
    if not (left.right + phrase.size / 2 < phrase.x1 < right.middle and phrase.x0 > left.left - 2):
        return False
    in_gutter = phrase.x0 < right.left - FLUSH * phrase.size
    return phrase.x0 < left.right or (in_gutter and bool(re.fullmatch(r"\(.+\)", phrase.plain)))


def join_loose_lines(phrases: Sequence[Line], columns: Sequence[Column]) -> list[Line]:
    """Justified prose can have spaces as wide as a table's, but all of one width."""
    joined: dict[Line, Line] = {}
    for column in columns:
        for level in levels_of(p for p in phrases if column_of(p, columns) == column):
            if len(level) > 2 and is_justified(line := join_lines(level), column):
                joined |= dict.fromkeys(level, line)
    return list(dict.fromkeys(joined.get(phrase, phrase) for phrase in phrases))


def is_justified(line: Line, column: Column) -> bool:
    size = line.size
    if abs(line.x1 - column.right) > FLUSH * size or line.x0 - column.left > LOOSEST * size:
        return False
    words = [around(word) for word in split_at_gaps(line.glyphs, 2 * WORD_SPACE * size)]
    spaces = [left.x_gap(right) for left, right in pairwise(words)]
    even = len(spaces) > 2 and max(spaces) < min(LOOSEST * size, 1.5 * median(spaces))
    return even and sum(glyph.text.islower() for glyph in line.glyphs) > 0.6 * len(line.glyphs)
