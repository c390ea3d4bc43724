"""Makes level lines of one size from the hidden text that an OCR program left on a scan.

Such text has a baseline and a size for every word, and neither can be trusted. What the program
does get right is where each word starts and ends, so sizes are taken from the words' widths.
"""

from collections import Counter
from collections.abc import Iterable
from functools import cache
from itertools import pairwise
from statistics import median

import pymupdf

from paperlathe_ingest.pdf.fonts import Face
from paperlathe_ingest.pdf.geometry import cluster
from paperlathe_ingest.pdf.ink import SCAN, Glyph, Ink
from paperlathe_ingest.pdf.lines import Line
from paperlathe_ingest.pdf.ocr import snap_size

LONG_LINE = 25
"""With this many glyphs, a line's width gives its size to within a few per cent."""
LONGEST_HEADING = 42
"""In glyphs. A longer line that OCR calls bold is more likely italic or blotted."""
SAME_WIDTH = 0.075
"""The share by which lines of one size differ in the width of their letters."""
SAME_BODY = 0.13
"""The share by which the estimates for two pages in the same type may differ."""
SAME_PITCH = 0.05
"""The share by which the spacing of lines in one type differs. It is measured better than size."""
TIGHTEST_LINES = 1.1
"""In ems, between baselines."""
WORD_SPACE = 0.2
"""In ems: what is left between two words that were laid over each other."""
LOOSE_SPACE, WIDEST_SPACE = 0.45, 2.2
"""In ems. A gap in prose between these two is a space after a word that was set too narrow."""


def tidy_layer(ink: Ink) -> None:
    lines = _lines(ink.glyphs)
    usual = median(glyph.size for glyph in ink.glyphs)
    # A dark scan looks bold all over.
    dark = sum(glyph.face.bold for glyph in ink.glyphs) > len(ink.glyphs) / 3
    for line, size in zip(lines, _sizes(lines, usual), strict=True):
        base = median(glyph.base for glyph in line)
        for glyph in line:
            glyph.base, glyph.y0, glyph.y1 = base, base - 0.7 * size, base + 0.15 * size
            glyph.size, glyph.floats = size, False
            glyph.face = Face(SCAN, glyph.face.bold and not dark and len(line) < LONGEST_HEADING)


def match_body_size(phrases: list[Line], size: float, pitch: float) -> None:
    """Each page's size is an estimate. If it or its lines' spacing is the body's, so is it."""
    counts = Counter(phrase.size for phrase in phrases for _ in phrase.glyphs)
    usual = max(counts, key=counts.__getitem__, default=size)
    scale = size / usual if abs(usual - size) <= SAME_BODY * size else 1
    sizes = {own: round(own * scale, 1) for own in counts}
    for own in counts:
        stacks = cluster((p for p in phrases if p.size == own), lambda p: p.x0, 3 * size)
        steps = [step for stack in stacks for step in _steps(sorted(p.base for p in stack))]
        spaced = sum(abs(step - pitch) < SAME_PITCH * pitch for step in steps)
        if spaced > max(1, len(steps) / 3) and abs(own - size) <= 2 * SAME_BODY * size:
            sizes[own] = size
    for phrase in phrases:
        phrase.size = sizes[phrase.size]


def _steps(bases: Iterable[float]) -> list[float]:
    return [lower - upper for upper, lower in pairwise(bases) if lower > upper + 1]


def _lines(glyphs: list[Glyph]) -> list[list[Glyph]]:
    lines: list[list[list[Glyph]]] = []
    last: Glyph | None = None
    for glyph in glyphs:
        if (
            last
            and abs(glyph.base - last.base) < 0.5 * last.size
            and glyph.x0 > lines[-1][-1][0].x0
        ):
            if glyph.spaced or abs(glyph.x0 - last.x1) > WORD_SPACE * last.size:
                lines[-1].append([])
        else:
            lines.append([[]])
        lines[-1][-1].append(last := glyph)
    for words in lines:
        glyphs = [glyph for word in words for glyph in word]
        prose = len(words) > 2 and sum(glyph.text.islower() for glyph in glyphs) > len(glyphs) / 2
        for word, following in pairwise(words):
            _fit_before(word, following[0], prose)
    return [[glyph for word in words for glyph in word] for words in lines]


def _fit_before(word: list[Glyph], following: Glyph, prose: bool) -> None:
    """In too wide a font a word runs into the next; in too narrow a one the line falls apart."""
    start, end = word[0].x0, word[-1].x1
    gap = (following.x0 - end) / following.size
    if gap < 0 or (prose and LOOSE_SPACE < gap < WIDEST_SPACE):
        limit = following.x0 - (LOOSE_SPACE if gap > 0 else WORD_SPACE) * following.size
        scale = (limit - start) / (end - start) if limit > start < end else 1
        for glyph in word:
            glyph.x0, glyph.x1 = (start + (x - start) * scale for x in (glyph.x0, glyph.x1))


def _sizes(lines: list[list[Glyph]], usual: float) -> list[float]:
    claimed = [median(glyph.size for glyph in line) for line in lines]
    widths = {at: width for at, line in enumerate(lines) if (width := _letter_width(line))}
    if not widths:
        return [snap_size(size, usual, False) for size in claimed]
    common = median(widths.values())
    usual = _body_size(lines, common)
    scale = usual / median(claimed[at] for at in widths)
    sizes = [
        snap_size(scale * size, usual, len(line) > 40)
        for line, size in zip(lines, claimed, strict=True)
    ]
    blocks: list[list[int]] = []
    for at, width in widths.items():
        before = median(widths[other] for other in blocks[-1][-5:]) if blocks else 0
        if abs(width - before) > SAME_WIDTH * width:
            blocks.append([])
        blocks[-1].append(at)
    for block in blocks:
        ratio = median(widths[at] for at in block) / common
        # One line in italics is as narrow as one in a smaller size.
        if len(block) == 1 and (ratio > 0.85 or sizes[block[0]] != round(usual)):
            continue
        size = round(usual) * (1 if 1 - SAME_WIDTH < ratio < 1 + 2 * SAME_WIDTH else ratio)
        # The short lines inside the block, and the one that ends it, are in its type.
        for at in range(block[0], min(block[-1] + 2, len(lines))):
            if at in block or (at not in widths and _is_next_line(lines[at - 1], lines[at], size)):
                sizes[at] = max(round(size, 1), 1) if at in block else sizes[at - 1]
    return sizes


def _body_size(lines: list[list[Glyph]], in_times: float) -> float:
    """A typewriter's letters are wide for their size, which the spacing of the lines gives away."""
    usual = [step for step in _steps(line[0].base for line in lines) if step > 0.6 * in_times]
    return min(in_times, median(usual) / TIGHTEST_LINES) if usual else in_times


def _is_next_line(above: list[Glyph], line: list[Glyph], size: float) -> bool:
    return 0 <= line[0].base - above[0].base < 1.4 * size


def _letter_width(line: list[Glyph]) -> float | None:
    """The size at which Times would be as wide as the line's words."""
    letters = [glyph for glyph in line if glyph.text.isascii() and glyph.text.isalpha()]
    if len(letters) < LONG_LINE or sum(g.text.islower() for g in letters) < len(letters) / 2:
        return None
    return sum(glyph.width for glyph in letters) / sum(_in_times(g.text) for g in letters)


@cache
def _in_times(text: str) -> float:
    return float(pymupdf.get_text_length(text, "times-roman", 1))
