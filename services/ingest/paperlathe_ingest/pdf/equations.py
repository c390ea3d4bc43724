"""Makes a display's rows into equations, one for each number, and says which are doubtful."""

import logging
import re
from collections.abc import Iterable, Iterator

from paperlathe_ingest.pdf.bars import frame_sides
from paperlathe_ingest.pdf.columns import Column
from paperlathe_ingest.pdf.drawn import drawn_signs
from paperlathe_ingest.pdf.fonts import Face
from paperlathe_ingest.pdf.geometry import Box, around, merge_near
from paperlathe_ingest.pdf.ink import SCAN
from paperlathe_ingest.pdf.lines import Line
from paperlathe_ingest.pdf.maths.atoms import Atom
from paperlathe_ingest.pdf.maths.doubts import (
    formula_doubts,
    is_cut_short,
    is_unbalanced,
    misses_glyphs,
)
from paperlathe_ingest.pdf.maths.formula import continues, display_latex, read_rows
from paperlathe_ingest.pdf.maths.linear import SCRIPT, anchor_of
from paperlathe_ingest.pdf.maths.proofs import misplaced, parted
from paperlathe_ingest.pdf.maths.symbols import BINARY, RELATIONS, symbol_latex
from paperlathe_ingest.pdf.maths.terms import parse
from paperlathe_ingest.pdf.rows import FEW_WORDS, Row
from paperlathe_ingest.pdf.sheet import Piece, Sheet
from paperlathe_ingest.pdf.surroundings import surrounding_doubts

PARAGRAPH_INDENT = 2.2
"""In ems: a paragraph's first line starts further left than this, and a display's row does not."""
NEXT_ROW = 0.8
"""In ems of white: the rows of a display are closer, and the text round it is further off."""
LISTING_GAP = 0.45
"""In ems of white: the lines of a listing are closer, and a display is further from its text."""
SENTENCE_LETTERS = 25
"""A row with more letters than this in ordinary words says more than a formula's remark does."""
PARAGRAPH_LETTERS = 150
"""So many letters in ordinary words, and little else, are a paragraph that is set in."""
LAST_NUMBER = re.compile(r"\([1-9]\d?\)(\s*\\end\{aligned\})?$")
KEYWORD = re.compile(r"(?i)else|begin|repeat|end ?(if|for|while)?")
LONE_WORD = re.compile(r"(^| )[A-Za-z]{2,}[ :,]")
NARRATION = re.compile(r"([Ww]here|Let|[Tt]hen|[Tt]hus|[Hh]ence|Here|[Ss]ince|For|We|The|i\.e\.)\W")
LONGEST_LIMIT = 30
"""In glyphs: more in small type are a display that was shrunk to fit, and no stray script."""
OWN_LINE = 1.2
"""In ems of white: the rows of one formula are closer, unless a number has a line between."""
ALIGNED = 0.03
"""In ems: signs that were aligned start closer than this, and others seldom do by chance."""
OVERLINE = 0.45
"""In ems: a bar over a formula's top is closer to it than this."""
log = logging.getLogger(__name__)


def read_equations(
    group: list[Row], neighbours: list[Row], column: Column, sheet: Sheet
) -> list[Line | Piece]:
    glyphs = [glyph for row in group if row.body for glyph in row.body.glyphs]
    if not glyphs:
        return [_pictured_equation(row, column, sheet) or row.line for row in group]
    if sum(row.words for row in group) > max(PARAGRAPH_LETTERS, 0.8 * len(glyphs)):
        return [row.line for row in group]
    if glyphs[0].face.family == SCAN:
        return _scanned_equations(group)
    area, size = around(glyphs), sheet.typography.size
    close = [rule for rule in sheet.rules if area.near(rule, size)]
    frames = frame_sides(close, sheet.ink.posts) if close else set()
    rules = [
        rule
        for rule in close
        if area.holds(rule, OVERLINE * size) and area.spans(rule, size) and rule not in frames
    ]
    rules += [rule for row in group for rule in row.line.rules]
    marks = [m for m in (*sheet.ink.posts, *sheet.ink.drawings) if area.near(m, 2 * size)]
    signs = drawn_signs(glyphs, rules, [mark for mark in marks if mark not in frames], size)
    strokes = {stroke for parts in signs.values() for stroke in parts}
    rows = read_rows([*glyphs, *signs], [rule for rule in rules if rule not in strokes])
    numbers = [row for row in group if row.label]
    parts: dict[int, list[list[Atom]]] = {}
    for row, owner in zip(rows, _owners(rows, numbers), strict=True):
        parts.setdefault(owner, []).append(row)
    texts = {owner: display_latex(part) for owner, part in parts.items()}
    whole = " \\\\ ".join(texts.values())
    printed = [glyph for row in group for glyph in row.line.glyphs]
    # In a grid a drawn bar divides columns, which the LaTeX does not show.
    explained = frames if "matrix}" in whole else frames | strokes
    placed = [
        *surrounding_doubts(glyphs, printed, explained, column, sheet.ink, size),
        *_layout_doubts(group, neighbours, column, size),
    ]
    if misses_glyphs(glyphs, whole):
        placed.append(("a glyph that is not in the LaTeX", area))
    placed += [("a word that the LaTeX breaks up", g) for g in parted(parse(whole), glyphs)]
    placed += [("a second number", row.line) for at, row in enumerate(numbers) if at not in parts]
    used = {*rules, *frames}
    loose = (r for r in close if r not in used and r.width < column.width - size)
    if any(abs(rule.x - area.x) < size and rule.y_gap(area) < OVERLINE * size for rule in loose):
        placed.append(("a fraction's bar that it lacks", area))
    if not numbers and LAST_NUMBER.search(whole):
        placed.append(("an equation's number inside it", area))
    if is_cut_short(rows):
        placed.append(("a sign without its operand", area))
    pieces: list[Line | Piece] = []
    for owner, part in parts.items():
        box, latex = around(atom for row in part for atom in row), texts[owner]
        doubts = [doubt for doubt, place in placed if place.y_gap(box) <= 0]
        doubts += formula_doubts(part, latex)
        doubts += misplaced(parse(latex), [glyph for glyph in glyphs if glyph.y_gap(box) < 0])
        if is_unbalanced(latex) and is_unbalanced(whole):
            doubts.append("a bracket without its partner")
        # An operator's box leaves out the width of its limits.
        box = around([box, *(glyph for glyph in glyphs if box.y0 < glyph.y < box.y1)])
        number = numbers[owner] if numbers else None
        if number:
            box = around([box, Box(number.line.x0, box.y0, number.line.x1, box.y1)])
        label = number.label if number else None
        if doubts:
            log.debug("The equation %s is doubtful: %s", latex, "; ".join(dict.fromkeys(doubts)))
        pieces.append(Piece(*box.edges, "equation", latex, label, doubtful=bool(doubts)))
    return pieces


def _pictured_equation(number: Row, column: Column, sheet: Sheet) -> Piece | None:
    """A number with no text beside it belongs to the image or the outlines that are there."""
    line, ink = number.line, sheet.ink
    strip = Box(column.left, ink.page.y0, line.x0, ink.page.y1)
    marks = [mark for mark in (*ink.images, *ink.drawings) if strip.spans(mark, line.size)]
    parts = [part for part in merge_near(marks, NEXT_ROW * line.size) if part.y_gap(line) < 0]
    if not parts:
        return None
    return Piece(*around([*parts, line]).edges, "equation", "", number.label, doubtful=True)


def _layout_doubts(
    group: list[Row], neighbours: list[Row], column: Column, size: float
) -> Iterator[tuple[str, Box]]:
    """Signs that the display took too few lines, or too many."""
    area = around(row.line for row in group)
    glyphs = [glyph for row in group if row.body for glyph in row.body.glyphs]
    small = all(glyph.size < SCRIPT * size for glyph in glyphs if not glyph.floats)
    operates = any(g.text in RELATIONS or g.text in BINARY or g.floats for g in glyphs)
    bare = len(glyphs) < 3 or not any(glyph.text.isalnum() for glyph in glyphs)
    if bare or (small and len(glyphs) < LONGEST_LIMIT):
        yield "only a fragment", area
    listed = sum(g.text == "," for g in glyphs) > 1 and all(r.wordiness < FEW_WORDS for r in group)
    if not operates and not listed and not any(row.label or row.line.rules for row in group):
        yield "neither a number nor an operator", area
    braces = [glyph for glyph in glyphs if glyph.floats and glyph.text in "{⎧⎨⎩"]
    for row in group:
        at_margin = row.line.x0 - column.left < 0.5 * size and not row.label
        wordy = row.words > SENTENCE_LETTERS and row.wordiness > (0.5 if at_margin else 0.8)
        outer = row is group[0] or row is group[-1]
        remark = (
            outer
            and NARRATION.match(row.line.plain)
            and not is_aligned(row.line, (r.line for r in group))
        )
        remark = remark and row.line.x0 - column.left < PARAGRAPH_INDENT * size
        case = any(brace.y0 < row.line.y < brace.y1 for brace in braces)
        if ((wordy and not case) or remark) and row.line.size > SCRIPT * size:
            yield "prose in it", row.line
    statement = len(group) == 1 and not group[0].label and group[0].line.plain.endswith(";")
    close = [row.line for row in neighbours if row.line.y_gap(area) < LISTING_GAP * size]
    if (statement and close) or any(KEYWORD.fullmatch(line.plain) for line in close):
        yield "a line of a listing", area
    for row in neighbours:
        set_in = (
            row.line.x0 - column.left > PARAGRAPH_INDENT * size or row.line.size < SCRIPT * size
        )
        signed = any(glyph.text in RELATIONS for glyph in row.line.glyphs)
        short = column.right - row.line.x1 > PARAGRAPH_INDENT * size
        wordy_row = signed and short and not NARRATION.match(row.line.plain)
        loose = row.wordiness < 0.5 or wordy_row if set_in else _is_formula_at_margin(row)
        if loose and row.line.y_gap(area) < NEXT_ROW * size:
            yield "a row of it that went to another block", area


def _is_formula_at_margin(row: Row) -> bool:
    related = any(glyph.text in RELATIONS for glyph in row.line.glyphs)
    narrates = NARRATION.match(row.line.plain) or LONE_WORD.search(row.line.plain)
    return related and row.wordiness < FEW_WORDS and not (row.in_prose or narrates)


def is_aligned(line: Line, lines: Iterable[Line]) -> bool:
    """Whether one of its relations stands under or over another row's, as only a display's do."""
    others = [glyph for other in lines if other is not line for glyph in other.glyphs]
    return any(
        other.text == own.text and abs(other.x0 - own.x0) < ALIGNED * own.size
        for own in line.glyphs
        if own.text in RELATIONS
        for other in others
    )


def _scanned_equations(group: list[Row]) -> list[Line | Piece]:
    """OCR's reading is only a hint; the crop is what counts."""
    parts: list[list[Row]] = [[]]
    for row in group:
        if row.label and any(other.label for other in parts[-1]):
            parts.append([])
        parts[-1].append(row)
    pieces: list[Line | Piece] = []
    for part in parts:
        latex = scanned_latex(part)
        label = next((row.label for row in part if row.label), None)
        pieces.append(Piece(*around(row.line for row in part).edges, "equation", latex, label))
    return pieces


def scanned_latex(rows: list[Row]) -> str:
    text = " ".join(row.body.plain for row in rows if row.body)
    return re.sub(r"[^\w ]|[_\u0370-\u03ff]", _spelled, text)


def _spelled(match: re.Match[str]) -> str:
    latex = symbol_latex(match[0], Face(SCAN))
    return latex + " " * (latex[-1].isalpha())


def _has_own_line(number: Row, above: list[Atom], below: list[Atom]) -> bool:
    """A number that is centred on two rows has less room, and Word may raise one over its row."""
    top, bottom, line = around(above), around(below), number.line
    return top.y_gap(bottom) > OWN_LINE * line.size and line.y_gap(top) < line.y_gap(bottom)


def _goes_on(row: list[Atom], below: list[Atom]) -> bool:
    return continues(below) or continues(row[-1:])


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
    for at, number in enumerate(numbers):
        # A number for which its row has no room is set on the next line.
        above = sum(base < number.line.base for base in bases) - 1
        if not number.body and above >= 0 and not numbered[above]:
            below = numbered[above + 1 :][:1]
            if below != [False] or _has_own_line(number, rows[above], rows[above + 1]):
                owners[above], numbered[above] = at, True
    for index in range(len(rows) - 1):
        # A number that is level with its first row is not centred on more, and ends its formula.
        first = numbered[index] and owners.index(owners[index]) == index
        if first and owners[index] < owners[-1] and not _goes_on(*rows[index : index + 2]):
            after = range(index + 1, len(rows))
            for at in [at for at in after if owners[at] == owners[index] and not numbered[at]]:
                owners[at] += 1
    for index in reversed(range(len(rows) - 1)):
        if not numbered[index] and _goes_on(*rows[index : index + 2]):
            owners[index] = owners[index + 1]
    return owners
