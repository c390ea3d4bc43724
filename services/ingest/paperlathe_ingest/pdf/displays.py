"""Tells displayed equations from prose, and splits them at their numbers."""

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass

from paperlathe_ingest.pdf.bars import frame_sides
from paperlathe_ingest.pdf.columns import Column
from paperlathe_ingest.pdf.fonts import Face
from paperlathe_ingest.pdf.geometry import Box, around, split_at_gaps
from paperlathe_ingest.pdf.ink import AXIS, SCAN, Glyph
from paperlathe_ingest.pdf.inline import is_maths
from paperlathe_ingest.pdf.lines import Line, is_spaced
from paperlathe_ingest.pdf.listings import is_mono
from paperlathe_ingest.pdf.maths.atoms import Atom
from paperlathe_ingest.pdf.maths.doubts import (
    formula_doubts,
    is_cut_short,
    is_unbalanced,
    misses_glyphs,
)
from paperlathe_ingest.pdf.maths.formula import continues, display_latex, read_rows
from paperlathe_ingest.pdf.maths.linear import SCRIPT, anchor_of
from paperlathe_ingest.pdf.maths.symbols import (
    FUNCTIONS,
    RELATIONS,
    TAKES_LIMITS,
    is_cjk,
    is_latin,
    symbol_latex,
)
from paperlathe_ingest.pdf.sheet import Piece, Sheet
from paperlathe_ingest.pdf.surroundings import surrounding_doubts
from paperlathe_ingest.pdf.survey import Typography

NUMBER = re.compile(r"[(（]((?:[A-Z]{1,3}[-.]?)?\d{1,3}(?:[-.–]\d{1,3})*[a-z]?['′*]?|[*∗†⋆]+)[)）]")
ITEM = re.compile(r"[•◦▪∙●■]|[–-] [A-Z]|\(?([a-z]|[ivx]+|\d{1,2})[.)] ")

PARAGRAPH_INDENT = 2.2
"""In ems: a paragraph's first line starts further left than this, and a display's row does not."""
NEXT_ROW = 0.8
"""In ems of white: the rows of a display are closer, and the text round it is further off."""
SENTENCE_LETTERS = 25
"""A row with more letters than this in ordinary words says more than a formula's remark does."""
PARAGRAPH_LETTERS = 150
DRAWN = Face("drawn", maths="extension")

log = logging.getLogger(__name__)


@dataclass
class Row:
    line: Line
    body: Line | None
    """The line without its number."""
    label: str | None
    words: int
    """How many of its letters are in ordinary words."""
    display: bool = False

    @property
    def wordiness(self) -> float:
        return self.words / len(self.body.glyphs) if self.body else 0


def lift_displays(lines: list[Line], column: Column, sheet: Sheet) -> list[Line | Piece]:
    typography = sheet.typography
    rows = [_row(line, column) for line in lines]
    for index, row in enumerate(rows):
        row.display = _is_display(row, lines[index - 1] if index else None, column, typography)
    _spread(rows, column, typography)
    flow: list[Line | Piece] = []
    start = 0
    for at, row in enumerate([*rows, None]):
        group = rows[start:at]
        apart = (
            group and row and row.line.y_gap(around(r.line for r in group)) > 1.6 * typography.size
        )
        if group and (apart or not row or not row.display):
            neighbours = [*rows[max(start - 1, 0) : start], *rows[at : at + 1]]
            flow += _equations(group, neighbours, column, sheet)
            start = at
        if row and not row.display:
            flow.append(row.line)
            start = at + 1
    return flow


def _row(line: Line, column: Column) -> Row:
    groups = split_at_gaps(line.glyphs, 0.45 * line.size)
    for at, margin in ((-1, column.right - line.x1), (0, line.x0 - column.left)):
        match = NUMBER.fullmatch("".join(glyph.text for glyph in groups[at]))
        if not match or margin > (4 if at else 0.5) * line.size:
            continue
        rest = [glyph for glyph in line.glyphs if glyph not in groups[at]]
        body = line.part(rest) if rest else None
        words = _letters_in_words(body) if body else 0
        gap = body.x_gap(around(groups[at])) / line.size if body else 9
        if gap > 2 or (at and words < 0.3 * len(rest)):
            return Row(line, body, match[1], words)
    return Row(line, line, None, _letters_in_words(line))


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


def _has_maths(line: Line) -> bool:
    if line.glyphs[0].face.family == SCAN and all(glyph.unsure for glyph in line.glyphs):
        return True
    signs = (glyph for glyph in line.glyphs if glyph.text not in "∗⋆♯♭♮♠♣♡♢⋄")
    return bool(line.rules) or any(is_maths(sign) or sign.text in RELATIONS for sign in signs)


def _is_display(row: Row, above: Line | None, column: Column, typography: Typography) -> bool:
    body, size = row.body, typography.size
    if not body:
        return row.line.x0 > column.middle
    if row.label:
        return row.wordiness < 0.6 or (_has_maths(body) and body.x0 - column.left > size)
    indent, spare = body.x0 - column.left, column.right - body.x1
    if not _has_maths(body) or is_mono(body) or ITEM.match(body.plain) or body.size > 1.3 * size:
        return False
    centred = abs(indent - spare) < 1.2 * size and indent > 0.3 * size
    step = body.base - above.base if above else 9 * size
    set_off = step > 1.2 * typography.pitch and (not above or body.y_gap(above) > 0.35 * size)
    related = any(glyph.text in RELATIONS or glyph.floats for glyph in body.glyphs)
    if centred and indent > 2.6 * size and set_off:
        return row.wordiness < (0.75 if related else 0.3)
    if above and abs(above.x0 - body.x0) < 1 and not set_off:
        return False
    if indent > 3.2 * size:
        return row.wordiness < (0.45 if related and set_off else 0.2) and (related or set_off)
    if centred or indent > 0.8 * size:
        return row.wordiness < 0.15 and set_off and (related or centred)
    return row.words == 0 and set_off and related and body.width > 0.5 * column.width


def _spread(rows: list[Row], column: Column, typography: Typography) -> None:
    """Numerators, limits, cases and further lines belong to the display that they touch."""
    waiting = [index for index, row in enumerate(rows) if row.display]
    while waiting:
        index = waiting.pop()
        for other in (index - 1, index + 1):
            if 0 <= other < len(rows) and not rows[other].display:
                near = [r.line for r in rows[max(other - 6, 0) : other + 7] if r.display]
                if _belongs(rows[other], near, column, typography.size):
                    rows[other].display = True
                    waiting.append(other)


def _belongs(row: Row, display: list[Line], column: Column, size: float) -> bool:
    gap = min(row.line.y_gap(line) for line in display)
    if not row.body:
        return gap < 1.3 * size
    indent = row.line.x0 - column.left
    if gap < -0.2 * size and (indent > size or row.wordiness < 0.3):
        return True
    if ITEM.match(row.line.plain) and row.words:
        return False
    if indent > 3.2 * size and gap < 0.6 * size:
        return row.wordiness < 0.6 or row.line.size < 0.8 * size
    mathematical = _has_maths(row.line) or len(row.line.glyphs) < 6
    if indent > 0.5 * size:
        return gap < 1.1 * size and row.wordiness < 0.2 and mathematical
    return gap < 0.9 * size and row.words == 0 and mathematical and row.line.width > 4 * size


def _equations(
    group: list[Row], neighbours: list[Row], column: Column, sheet: Sheet
) -> list[Line | Piece]:
    glyphs = [glyph for row in group if row.body for glyph in row.body.glyphs]
    if not glyphs or sum(row.words for row in group) > max(PARAGRAPH_LETTERS, 0.8 * len(glyphs)):
        return [row.line for row in group]
    if glyphs[0].face.family == SCAN:
        return _scanned_equations(group)
    area, size = around(glyphs), sheet.typography.size
    close = [rule for rule in sheet.rules if area.near(rule, size)]
    frames = frame_sides(close, sheet.ink.posts) if close else set()
    rules = [r for r in close if area.holds(r, 2) and area.spans(r, 3) and r not in frames]
    posts = [] if rules else _drawn_bars(group, sheet.ink.posts, frames, size)
    bars = [
        Glyph(p.x - 1, p.y0, p.x + 1, p.y1, "|", p.y + AXIS * size, size, DRAWN, floats=True)
        for p in posts
    ]
    rows = read_rows(glyphs + bars, rules + [rule for row in group for rule in row.line.rules])
    numbers = [row for row in group if row.label]
    parts: dict[int, list[list[Atom]]] = {}
    for row, owner in zip(rows, _owners(rows, numbers), strict=True):
        parts.setdefault(owner, []).append(row)
    texts = {owner: display_latex(part) for owner, part in parts.items()}
    whole = " ".join(texts.values())
    printed = [glyph for row in group for glyph in row.line.glyphs]
    # In a grid a drawn bar divides columns, which the LaTeX does not show.
    explained = frames if "matrix}" in whole else frames | set(posts)
    placed = [
        *surrounding_doubts(glyphs, printed, explained, column, sheet.ink, size),
        *_layout_doubts(group, neighbours, column, size),
    ]
    if misses_glyphs(glyphs, whole) or len(parts) < len(numbers):
        placed.append(("a glyph or a number that is not in the LaTeX", area))
    if is_cut_short(rows):
        placed.append(("a sign without its operand", area))
    pieces: list[Line | Piece] = []
    for owner, part in parts.items():
        box, latex = around(atom for row in part for atom in row), texts[owner]
        doubts = [doubt for doubt, place in placed if place.y_gap(box) <= 0]
        doubts += formula_doubts(part, latex)
        if is_unbalanced(latex) and is_unbalanced(whole):
            doubts.append("a bracket without its partner")
        number = numbers[owner] if numbers else None
        if number:
            box = around([box, Box(number.line.x0, box.y0, number.line.x1, box.y1)])
        label = number.label if number else None
        if doubts:
            log.debug("The equation %s is doubtful: %s", latex, "; ".join(dict.fromkeys(doubts)))
        pieces.append(Piece(*box.edges, "equation", latex, label, doubtful=bool(doubts)))
    return pieces


def _drawn_bars(group: list[Row], posts: list[Box], frames: set[Box], size: float) -> list[Box]:
    """Equation editors, and some authors, draw a tall bar as a line across the axis of a row."""
    area = around(row.body for row in group if row.body)
    axes = [row.line.base - AXIS * size for row in group if row.line.size > SCRIPT * size]
    return [
        post
        for post in posts
        if area.holds(post, 0.4 * size)
        and post not in frames
        and SCRIPT * size < post.height < area.height + size
        and any(abs(post.y - axis) < 0.4 * size for axis in axes)
    ]


def _layout_doubts(
    group: list[Row], neighbours: list[Row], column: Column, size: float
) -> Iterator[tuple[str, Box]]:
    """Signs that the display took too few lines, or too many."""
    area = around(row.line for row in group)
    glyphs = [glyph for row in group if row.body for glyph in row.body.glyphs]
    if len(glyphs) < 3 or all(glyph.size < SCRIPT * size for glyph in glyphs if not glyph.floats):
        yield "only a fragment", area
    for row in group:
        at_margin = row.line.x0 - column.left < 0.5 * size and not row.label
        wordy = row.words > SENTENCE_LETTERS and row.wordiness > (0.5 if at_margin else 0.8)
        if wordy and row.line.size > SCRIPT * size:
            yield "prose in it", row.line
    for row in neighbours:
        set_in = (
            row.line.x0 - column.left > PARAGRAPH_INDENT * size or row.line.size < SCRIPT * size
        )
        if set_in and row.wordiness < 0.5 and row.line.y_gap(area) < NEXT_ROW * size:
            yield "a row of it that went to another block", area


def _scanned_equations(group: list[Row]) -> list[Line | Piece]:
    """OCR's reading is only a hint; the crop is what counts."""
    parts: list[list[Row]] = [[]]
    for row in group:
        if row.label and any(other.label for other in parts[-1]):
            parts.append([])
        parts[-1].append(row)
    pieces: list[Line | Piece] = []
    for part in parts:
        text = " ".join(row.body.plain for row in part if row.body)
        latex = re.sub(r"[^\w ]|[_\u0370-\u03ff]", _spelled, text)
        label = next((row.label for row in part if row.label), None)
        pieces.append(Piece(*around(row.line for row in part).edges, "equation", latex, label))
    return pieces


def _spelled(match: re.Match[str]) -> str:
    latex = symbol_latex(match[0], Face(SCAN))
    return latex + " " * (latex[-1].isalpha())


def _owners(rows: list[list[Atom]], numbers: list[Row]) -> list[int]:
    """The index of the number that each row comes under."""
    if len(numbers) < 2:
        return [0] * len(rows)
    bases = [anchor_of(row).base for row in rows]
    owners = [
        min(range(len(numbers)), key=lambda index: abs(numbers[index].line.base - base))
        for base in bases
    ]
    numbered = [abs(numbers[o].line.base - base) < 3 for o, base in zip(owners, bases, strict=True)]
    for index in reversed(range(len(rows) - 1)):
        if not numbered[index] and continues(rows[index + 1]):
            owners[index] = owners[index + 1]
    return owners
