"""Tells displayed equations from prose, and finds their numbers."""

import re
from itertools import pairwise

from paperlathe_ingest.pdf.columns import Column
from paperlathe_ingest.pdf.equations import (
    NARRATION,
    PARAGRAPH_INDENT,
    SENTENCE_LETTERS,
    is_aligned,
    read_equations,
)
from paperlathe_ingest.pdf.geometry import Box, around, split_at_gaps
from paperlathe_ingest.pdf.ink import SCAN
from paperlathe_ingest.pdf.inline import is_maths
from paperlathe_ingest.pdf.lines import Line
from paperlathe_ingest.pdf.listings import is_mono
from paperlathe_ingest.pdf.maths.linear import PROSE, SCRIPT
from paperlathe_ingest.pdf.maths.symbols import (
    LARGE_OPERATORS,
    MATHS_ONLY,
    PIECES,
    RELATIONS,
)
from paperlathe_ingest.pdf.rows import FEW_WORDS, Row
from paperlathe_ingest.pdf.sheet import Piece, Sheet
from paperlathe_ingest.pdf.survey import Typography

NUMBER = re.compile(
    r"[(（]((?:[A-Z]{1,3}[-.]?)?\d{1,3}(?:[-.–]\d{1,3})*[a-zA-C]?['′*]?|[*∗†⋆]+)[)）]"
)
LED_NUMBER = re.compile(rf"(?:[-–—._·]{{4}}|…{{2}})[-–—._·…]*(?:[Ee]qn?\.?)?{NUMBER.pattern}$")
CONNECTIVE = re.compile(
    r"(?i)(where|and|with|for|if|let|then|thus|hence|here|so|since|when|that|we|is|as|in|i\.e)\b"
)
END_OF_PROOF = ("□", "■", "∎", "⊓⊔", "⊔⊓")
PROBLEM = re.compile(r"(?i)(min|max)imi[sz]e\b|subject to|s\. ?t\.")
NAMING = re.compile(r"([^\s=:,.]+ ){0,3}[^\s=:,.]+ ?=")
DEFINITION = re.compile(rf"{NAMING.pattern}[^=]*[-+−×·∗*/(∑]")
ITEM = re.compile(r"[•◦▪∙●■]|[–-] [A-Z]|\(?([a-z]|[ivx]+|\d{1,2})[.)] ")

NEXT_DISPLAY = 1.6
"""In ems of white: rows that are further apart are two displays."""
NUMBER_GAP, TIGHT_NUMBER_GAP = 0.45, 0.15
"""In ems: an equation's number stands this far off, or the least if it is flush with the margin."""
TALL_SIGN = 1.7
"""In ems: a bracket round several rows is taller, and one in a line of prose is not."""
BRACKET_SEAM = 0.1
"""In ems: the pieces of one bracket are closer than this."""
FAR_NUMBER = 2
"""In ems: a number that stands further from its line is no part of a sentence."""
MARGIN_NUMBER, PUSHED_NUMBER = 4, 0.8
"""In ems: a number that is further than the first from the margin must stand the second from its
formula, which is more than a space."""
CLEAR_NUMBER = 1.5
"""In the widest spaces of its line: a number that a justified sentence ends in is closer."""
NUMBER_DROP = 1.3
"""In ems of white: a number on a line of its own is closer than this to its display."""
LEADER = 7
"""In glyphs: an ellipsis, a full stop and the brackets of a number are fewer."""
FEWEST_GLYPHS = 4
"""Fewer, in small type, are a script or a limit that strayed from its line."""
ROW_GAP = 1.1
"""In ems of white: the rows of one display are closer."""
PROSE_REACH = 6
"""In rows: lines that are further above a display are not asked whether they are prose."""
SET_OFF = 0.6
"""In ems of white: more than between the lines of a paragraph, and less than round a display."""
DISPLAY_SUM, DISPLAY_FRACTION = 1.3, 1.95
"""In ems: a sum's sign and a fraction are taller in a display, and lower in a line of prose."""
NEXT_LINE, DISPLAY_STEP = 1.1, 1.25
"""In lines of the text: a paragraph's next line is nearer than the first, and a display further off
than the second."""
TAB, LABEL_WORDS = 0.85, 3
"""In ems, a space that is wider than those of a short line; and the most words in a row's label."""
SET_IN = 1.5
"""In ems: a display has more white at both ends, and a line of a paragraph has not."""


def lift_displays(lines: list[Line], column: Column, sheet: Sheet) -> list[Line | Piece]:
    typography = sheet.typography
    rows = [row_of(line, column) for line in lines]
    for index, row in enumerate(rows):
        row.display = _is_display(row, lines[index - 1] if index else None, column, typography)
    for above, row, below in zip(rows, rows[1:], rows[2:], strict=False):
        row.display = row.display or _stands_alone(above.line, row, below.line, column, typography)
    for at, (above, row) in enumerate(pairwise(rows), 2):
        if any(below.display for below in rows[at : at + PROSE_REACH]):
            row.in_prose = not above.display and _wraps(above, row.line, column, typography)
    for row, below in pairwise(rows):
        # A display that fills its line has its number on the next, and is prose in all else.
        numbered = below.display and not below.body and _is_related(row.line)
        # In a word processor the number may wrap to the left margin.
        numbered |= not below.body and _is_bare_formula(row) and _opens_with_formula(row.line)
        row.display |= numbered and below.line.y_gap(row.line) < NUMBER_DROP * typography.size
        # A display at the margin may break before its first relation.
        goes_on = below.display and below.line.glyphs[0].text in RELATIONS and not row.in_prose
        goes_on &= not row.words or _is_bare_formula(row) or _is_left_side(row, rows, column)
        row.display |= goes_on and below.line.y_gap(row.line) < NEXT_DISPLAY * typography.size
    _spread(rows, column, typography)
    flow: list[Line | Piece] = []
    start = 0
    for end in range(1, len(rows) + 1):
        group, after = rows[start:end], rows[end : end + 1]
        if not group[0].display:
            flow.append(group[0].line)
        elif after and after[0].display and not _stands_apart(after[0], group, typography.size):
            continue
        else:
            flow += read_equations(group, [*rows[max(start - 1, 0) : start], *after], column, sheet)
        start = end
    return flow


def resembles_display(line: Line, column: Column, set_off: bool) -> bool:
    """Whether a line that is left in the prose has the number, or the place and signs, of one."""
    if set_off and (_opens_with_formula(line) or _is_labelled_formula(line, column)):
        return True
    spare = column.right - line.x1
    set_in = min(line.x0 - column.left, spare) > SET_IN * line.size
    if not set_in and not (line.glyphs[-1].text in ")）" and spare < SET_IN * line.size):
        return False
    row = row_of(line, column)
    if row.label or _ends_in_number(line, column):
        return True
    named = NAMING.match(line.plain) is not None and not CONNECTIVE.match(line.plain)
    return set_in and (named or (_is_related(line) and row.wordiness < 0.5))


def is_set_off(line: Box, other: Box | None, size: float) -> bool:
    """Whether white parts it from its neighbour, as it does at either end of a column."""
    return other is None or line.y_gap(other) > SET_OFF * size


def _opens_with_formula(line: Line) -> bool:
    """Whether a relation comes before any word, or after a name."""
    at = next((at for at, glyph in enumerate(line.glyphs) if glyph.text in RELATIONS), None)
    if at is None or CONNECTIVE.match(line.plain) or ITEM.match(line.plain) or is_mono(line):
        return False
    if _is_dashed_item(line):
        return False
    left = line.part(line.glyphs[:at]) if at else None
    sentence = left is not None and not (PROSE - {"of"}).isdisjoint(left.plain.split())
    return not sentence and (_defines(line) or not Row(line, left, None).words)


def _has_display_style(line: Line) -> bool:
    """Prose has no room for a sum or a fraction in full size."""
    sums = (g for g in line.glyphs if g.text in LARGE_OPERATORS and g.text != "∫")
    return any(glyph.height > DISPLAY_SUM * glyph.size for glyph in sums) or (
        bool(line.rules) and line.height > DISPLAY_FRACTION * line.size
    )


def _ends_in_number(line: Line, column: Column) -> bool:
    """Whether it is set in, and ends in a number that stands further off than its words do."""
    groups = split_at_gaps(line.glyphs, PUSHED_NUMBER * line.size)
    last = "".join(glyph.text for glyph in groups[-1])
    set_in = line.x0 - column.left > PARAGRAPH_INDENT * line.size
    return set_in and len(groups) == 2 and bool(NUMBER.fullmatch(last))


def _stands_alone(
    above: Line, row: Row, below: Line, column: Column, typography: Typography
) -> bool:
    """Some journals start a display at the margin, where only the white round it tells."""
    line, size = row.line, typography.size
    if column.right - line.x1 < SET_IN * size or line.size < SCRIPT * size:
        return False
    steps = (line.base - above.base, below.base - line.base)
    white = is_set_off(line, above, size) and is_set_off(line, below, size)
    spaced = white and min(steps) > DISPLAY_STEP * typography.pitch
    return spaced and _is_bare_formula(row) and _opens_with_formula(line)


def _wraps(above: Row, line: Line, column: Column, typography: Typography) -> bool:
    """Whether the line is the next of a paragraph, however few words it has."""
    slack = NUMBER_GAP * line.size
    full = column.right - above.line.x1 < slack
    close = line.base - above.line.base < NEXT_LINE * typography.pitch
    ended = above.line.plain.endswith((":", "."))
    wraps = full and close and not ended and line.x0 - column.left < slack
    return wraps and above.wordiness > FEW_WORDS


def _is_related(line: Line) -> bool:
    return any(glyph.text in RELATIONS or glyph.floats for glyph in line.glyphs)


def _stands_apart(row: Row, group: list[Row], size: float) -> bool:
    return row.line.y_gap(around(other.line for other in group)) > NEXT_DISPLAY * size


def _led_row(line: Line) -> Row | None:
    """Some authors join the number to its formula with a row of dots or dashes."""
    match = LED_NUMBER.search("".join(glyph.text[0] for glyph in line.glyphs))
    if not match or not match.start():
        return None
    body = line.part(line.glyphs[: match.start()])
    leader = line.glyphs[match.start() :]
    # An ellipsis that ends the formula stands far from the number.
    ellipsis = len(leader) - len(match[1]) < LEADER and line.part(leader).widest_gap > line.size
    return Row(line, body, match[1]) if _is_related(body) and not ellipsis else None


def row_of(line: Line, column: Column) -> Row:
    if line.glyphs[-1].text not in ")）" and line.glyphs[0].text not in "(（":
        return Row(line, line, None)
    if led := _led_row(line):
        return led
    flush = abs(column.right - line.x1) < TIGHT_NUMBER_GAP * line.size
    tight = flush and (line.x0 - column.left > PARAGRAPH_INDENT * line.size or _is_related(line))
    groups = split_at_gaps(line.glyphs, (TIGHT_NUMBER_GAP if tight else NUMBER_GAP) * line.size)
    for at, margin in ((-1, column.right - line.x1), (0, line.x0 - column.left)):
        match = NUMBER.fullmatch("".join(glyph.text for glyph in groups[at]))
        if not match or (not at and margin > 0.5 * line.size):
            continue
        rest = [glyph for glyph in line.glyphs if glyph not in groups[at]]
        body = line.part(rest) if rest else None
        row = Row(line, body, match[1])
        gap = body.x_gap(around(groups[at])) / line.size if body else 9
        # In a word processor, authors push the number along with spaces or tabs.
        if margin > MARGIN_NUMBER * line.size and not (
            body and gap > PUSHED_NUMBER and (_is_related(body) or _is_bare_formula(row))
        ):
            continue
        # At the left, `(1)` may open an item of a list, but `(4.1)` does not.
        numbers_formula = at or ("." in match[1] and body and _is_related(body))
        pushed = at and body and gap > PUSHED_NUMBER and (_defines(body) or _is_equated(row))
        if gap > FAR_NUMBER or pushed or (numbers_formula and row.words < 0.3 * len(rest)):
            return row
    return Row(line, line, None)


def _is_bare_formula(row: Row) -> bool:
    return row.body is not None and row.wordiness < FEW_WORDS and _has_maths(row.body)


def _has_maths(line: Line) -> bool:
    if line.glyphs[0].face.family == SCAN and all(glyph.unsure for glyph in line.glyphs):
        return True
    signs = (
        glyph
        for glyph in line.glyphs
        if (glyph.face.maths or glyph.text in MATHS_ONLY) and glyph.text not in "∗⋆♯♭♮♠♣♡♢⋄"
    )
    return bool(line.rules) or any(is_maths(sign) or sign.text in RELATIONS for sign in signs)


def _has_piece(line: Line) -> bool:
    """Whether a bracket that is too tall to be one glyph runs through it."""
    return any(glyph.text in PIECES for glyph in line.glyphs)


def _defines(line: Line) -> bool:
    """Whether it gives a name its formula, which may be all words: `Recall = hits / targets`."""
    return (NAMING if line.rules else DEFINITION).match(line.plain) is not None


def _is_name(words: str) -> bool:
    """Whether the words may name a quantity, as they neither open a sentence nor carry one on."""
    opens = CONNECTIVE.match(words) or NARRATION.match(words) or ITEM.match(words)
    return not opens and (PROSE - {"of"}).isdisjoint(words.split())


def _is_equated(row: Row) -> bool:
    """Whether a name of any length is set equal to something, with a number well clear of both."""
    if not (body := row.body):
        return False
    name, equals, _ = body.plain.partition("=")
    clear = row.line.widest_gap > CLEAR_NUMBER * body.widest_gap and row.line.x1 > body.x1
    return bool(equals) and clear and _is_name(name)


def _is_left_side(row: Row, rows: list[Row], column: Column) -> bool:
    """Whether it is a name on a line of its own, for a display that opens with its relation."""
    line, at = row.line, rows.index(row)
    above, below = rows[at - 1].line if at else None, rows[at + 1].line
    alone = is_set_off(line, above, line.size) and column.right - line.x1 > SET_IN * line.size
    leads = below.glyphs[0].text == "=" and not line.plain.endswith((":", ".", ","))
    return alone and leads and _is_name(line.plain)


def _is_display(row: Row, above: Line | None, column: Column, typography: Typography) -> bool:
    body, size = row.body, typography.size
    if not body:
        return row.line.x0 > column.middle
    if row.label:
        set_in = _has_maths(body) and body.x0 - column.left > size
        return row.wordiness < 0.6 or set_in or _defines(body) or _is_equated(row)
    indent, spare = body.x0 - column.left, column.right - body.x1
    if not _has_maths(body) or is_mono(body) or ITEM.match(body.plain) or body.size > 1.3 * size:
        return False
    if _is_remark(body, column):
        return False
    if len(body.glyphs) < FEWEST_GLYPHS and body.size < SCRIPT * size:
        return False
    if _is_dashed_item(body) and indent < SET_IN * size:
        return False
    # A paragraph's last line has a full one over it.
    apart = above is not None and min(spare, column.right - above.x1) > size
    if (
        apart
        and above
        and above.plain.endswith(":")
        and _defines(body)
        and not CONNECTIVE.match(body.plain)
    ):
        return True
    centred = abs(indent - spare) < 1.2 * size and indent > 0.3 * size
    step = body.base - above.base if above else 9 * size
    set_off = step > 1.2 * typography.pitch and (not above or body.y_gap(above) > 0.35 * size)
    related = _is_related(body)
    # The rows of cases stand over and under the line with the brace, which is thus not set off.
    tall = any(glyph.floats and glyph.height > TALL_SIGN * size for glyph in body.glyphs)
    if not row.words and (tall or _has_piece(body)):
        return True
    spaced = above is not None and is_set_off(body, above, size)
    if _has_display_style(body) and not CONNECTIVE.match(body.plain):
        formula = _opens_with_formula(body)
        bare = not row.words or (formula and row.wordiness < FEW_WORDS / 2)
        if (spaced and formula) or (bare and (spaced or (above and above.plain.endswith(":")))):
            return True
    if centred and indent > 2.6 * size and set_off:
        return row.wordiness < (0.75 if related else 0.3) or _defines(body)
    if above and abs(above.x0 - body.x0) < 1 and not set_off:
        return False
    if indent > 3.2 * size:
        return row.wordiness < (0.45 if related and set_off else 0.2) and (related or set_off)
    if centred or indent > 0.8 * size:
        most = 0.25 if related and spare > size and not CONNECTIVE.match(body.plain) else 0.15
        return row.wordiness < most and set_off and (related or centred)
    if not set_off or not related:
        return False
    if apart and not CONNECTIVE.match(body.plain):
        return not row.words or (_defines(body) and _is_built_up(body))
    return not row.words and body.width > 0.5 * column.width


def _is_remark(line: Line, column: Column) -> bool:
    """The box that ends a proof, or a full line that explains a display, however few its words."""
    indent, spare = line.x0 - column.left, column.right - line.x1
    full = indent < PARAGRAPH_INDENT * line.size and spare < NUMBER_GAP * line.size
    return line.plain in END_OF_PROOF or (full and bool(NARRATION.match(line.plain)))


def _opens_paragraph(row: Row, column: Column) -> bool:
    """Whether it is a sentence that runs from a paragraph's indent to the margin."""
    line = row.line
    indent, spare = line.x0 - column.left, column.right - line.x1
    full = indent < PARAGRAPH_INDENT * line.size and abs(spare) < NUMBER_GAP * line.size
    return full and not row.label and row.words > SENTENCE_LETTERS and row.wordiness > 2 * FEW_WORDS


def _is_dashed_item(line: Line) -> bool:
    """A list's dash is a text font's, and a minus that opens a formula has no space after it."""
    dash, *rest = line.glyphs[:2]
    return dash.text in "–—" and any(dash.x_gap(glyph) > NUMBER_GAP * dash.size for glyph in rest)


def _is_built_up(line: Line) -> bool:
    return line.height > TALL_SIGN * line.size


def _spread(rows: list[Row], column: Column, typography: Typography) -> None:
    """Numerators, limits, cases and further lines belong to the display that they touch."""
    waiting = [index for index, row in enumerate(rows) if row.display]
    while waiting:
        index = waiting.pop()
        for other in (index - 1, index + 1):
            if 0 <= other < len(rows) and not rows[other].display and not rows[other].in_prose:
                near = [r.line for r in rows[max(other - 6, 0) : other + 7] if r.display]
                if _belongs(rows[other], near, column, typography.size):
                    rows[other].display = True
                    waiting.append(other)


def _is_further_row(row: Row, display: list[Line], column: Column, size: float) -> bool:
    """Whether its place or its signs make it a row of the display, though it may have words."""
    line = row.line
    indent, first = line.x0 - column.left, line.glyphs[0].text
    set_in = indent > PARAGRAPH_INDENT * size and not ITEM.match(line.plain)
    if is_aligned(line, display) and (set_in or _opens_with_formula(line)):
        return True
    if indent > size and first in RELATIONS:
        return True
    if _is_labelled_formula(line, column):
        return True
    stated = PROBLEM.match(line.plain) is not None and _is_related(line)
    return (stated or (indent > size and first in "+×")) and row.wordiness < 2 * FEW_WORDS


def _is_labelled_formula(line: Line, column: Column) -> bool:
    """Whether a few words, such as `subject to`, are parted from a formula by a tab."""
    *before, last = split_at_gaps(line.glyphs, TAB * line.size)
    if not before or column.right - line.x1 < SET_IN * line.size or ITEM.match(line.plain):
        return False
    label = line.part([glyph for group in before for glyph in group])
    formula = line.part(last)
    named = len(label.plain.split()) <= LABEL_WORDS and label.plain[0].isalpha()
    named &= not NARRATION.match(line.plain)
    return named and _is_related(formula) and not Row(formula, formula, None).words


def _belongs(row: Row, display: list[Line], column: Column, size: float) -> bool:
    gap = min(row.line.y_gap(line) for line in display)
    if not row.body:
        return gap < NUMBER_DROP * size
    indent = row.line.x0 - column.left
    if (gap > 0 and _is_remark(row.line, column)) or _opens_paragraph(row, column):
        return False
    beside = all(row.line.x_gap(line) > 0 for line in display if row.line.y_gap(line) < 0)
    if gap < -0.2 * size and (indent > size or row.wordiness < FEW_WORDS or beside):
        return True
    if gap < BRACKET_SEAM * size and _has_piece(row.line):
        return True
    if gap < ROW_GAP * size and _is_further_row(row, display, column, size):
        return True
    if row.words and (ITEM.match(row.line.plain) or row.line.plain.endswith(":")):
        return False
    if indent > 3.2 * size and gap < 0.6 * size:
        return row.wordiness < 0.6 or row.line.size < 0.8 * size
    mathematical = _has_maths(row.line) or len(row.line.glyphs) < 6
    if indent > 0.5 * size:
        return gap < ROW_GAP * size and row.wordiness < 0.2 and mathematical
    return gap < 0.9 * size and row.words == 0 and mathematical and row.line.width > 4 * size
