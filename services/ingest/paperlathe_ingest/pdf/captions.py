"""Finds the captions of figures, tables and algorithms."""

import re
from dataclasses import dataclass

from paperlathe_ingest.pdf.columns import column_of
from paperlathe_ingest.pdf.geometry import Box, around, left_to_right
from paperlathe_ingest.pdf.lines import Line, join_lines
from paperlathe_ingest.pdf.sheet import Sheet

NAMES = {
    "Figure": r"fig(?:ure|ura|\.)?|abbildung|图",
    "Table": r"tab(?:le|elle|ela|la|leau|\.)|表",
    "Algorithm": r"algorithme?|algoritmo|alg\.|procedure|算法",
    "Listing": r"listing",
}
START = re.compile(
    "(?:" + "|".join(f"(?P<{name}>{pattern})" for name, pattern in NAMES.items()) + ")"
    r" ?(?P<number>(?:[A-Z]\.?)?\d+(?:[-.–]\d+)*[a-z]?|(?-i:[IVXL]+)\b)(?P<rest>.*)",
    re.I,
)
# Authors rename the algorithm box: `Protocol 1`, `Subroutine 2`.
RENAMED = re.compile(r"((?:[A-Z][a-z]+ ){1,2}\d+)[:.]? \S")
FLUSH = 0.3
"""In ems: lines that start this close together have one margin."""
SAME_TYPE = 0.05
"""In ems: sizes that differ by more are two sizes of type."""
FULL_SHARE = 0.7
"""A caption that fills less of a column than this had room for more."""
LEVEL_RULE = 0.5
"""In ems: a caption in the margin starts this close to the height of its table's top rule."""
SET_IN = 3
"""In ems: a line of a paragraph starts closer to the margin, and a centred caption further."""
LEADING, BARE_LEADING = 1.42, 1.75
"""In ems: a caption's lines are closer than this, and so is a title to a bare label over it."""
LOOSE_PITCH = 1.05
"""Lines of one paragraph are closer than this many of the body's usual steps."""
LOOSE_SPACE, TAB = 2.2, 6
"""In ems: the widest gaps in a justified line, and between a label and a long title."""
HEAD_HEIGHT = 4
"""In ems: the rules round a table's heads are closer than this, and those of two floats further."""
DECIMAL = re.compile(r"\W?\d+\.\d+\W*( |$)(?![A-Z])")
VERBS = re.compile(r"所示|显示|给出|展示|列出|表明|可以|[中是为的]")


@dataclass(slots=True, eq=False)
class Caption(Box):
    name: str
    label: str
    lines: list[Line]


def take_captions(sheet: Sheet) -> list[Caption]:
    captions = []
    # In a loosely justified line even the label's number stands apart.
    starts = [p for p in sheet.phrases if START.match(p.plain) or p.plain in NAMES]
    for phrase in sorted(starts, key=lambda phrase: phrase.base):
        first = _widen(sheet, [phrase], starts)
        match = START.match(join_lines(first).plain)
        if phrase not in sheet.phrases or not match or _is_cell(sheet, phrase):
            continue
        if _is_caption(sheet, join_lines(first), match):
            name = next(name for name in NAMES if match[name])
            lines = _follow(sheet, first, starts)
            captions.append(Caption(*around(lines).edges, name, f"{name} {match['number']}", lines))
    for phrase in [phrase for phrase in sheet.phrases if phrase.glyphs[0].face.bold]:
        if (match := RENAMED.match(phrase.plain)) and _is_between_rules(sheet, phrase):
            sheet.remove([phrase])
            captions.append(Caption(*phrase.edges, "Algorithm", match[1], [phrase]))
    return captions


def _is_between_rules(sheet: Sheet, line: Line) -> bool:
    rules = [r for r in sheet.rules if r.spans(line, 3) and r.y_gap(line) < 0.7 * line.size]
    alone = not any(
        r.x_gap(p) < 0 and p.y_gap(line) < 0 and p is not line for r in rules for p in sheet.phrases
    )
    return alone and not _is_divided(sheet, line) and len({rule.y < line.y for rule in rules}) == 2


def _is_divided(sheet: Sheet, box: Box) -> bool:
    return any(box.x0 < post.x < box.x1 and post.y0 < box.y < post.y1 for post in sheet.ink.posts)


def _is_cell(sheet: Sheet, phrase: Line) -> bool:
    """A table's head, label or remark may be `Algorithm 2`. It has no title, and stands in a row
    of short texts between two rules."""
    match = START.match(phrase.plain)
    if not match or match["rest"][:1] in (".", ":") or len(match["rest"].split()) > 2:
        return False
    over, under = (
        min(
            (r for r in sheet.rules if side * (r.y - phrase.y) > 0 and r.spans(phrase, 1)),
            key=phrase.y_gap,
            default=None,
        )
        for side in (-1, 1)
    )
    if not (over and under):
        return False
    row = [
        other
        for other in sheet.phrases
        if other is not phrase
        and abs(other.base - phrase.base) < FLUSH * phrase.size
        and over.spans(other, 1)
        and under.spans(other, 1)
    ]
    if not row or any(map(sheet.is_body, row)):
        return False
    close = under.y - over.y < HEAD_HEIGHT * phrase.size
    untitled = not any(len(other.plain.split()) > 2 for other in row)
    return any(DECIMAL.match(other.plain) for other in row) or (close and untitled and len(row) > 1)


def _is_caption(sheet: Sheet, line: Line, match: re.Match[str]) -> bool:
    rest = match["rest"]
    if line.plain[:3].islower() or re.search(r"(\. ?){5}|…{2}", rest) or VERBS.match(rest.strip()):
        return False
    if re.match(r" ?[,;)，、]| (for|and|in|of|or|to)\b", rest):
        return False
    if re.match(r"\W*cont(inued\W*($|from)|\.|.?d\b)", rest, re.I):
        return True
    if any(0 < line.y0 - r.y < line.size and r.spans(line, 3) for r in sheet.rules):
        return True
    column = column_of(line, sheet.columns)
    before = (p for p in sheet.phrases if abs(p.base - line.base) < SAME_TYPE * line.size)
    if not rest and any(
        0 < line.x0 - p.x1 < LOOSE_SPACE * line.size and abs(p.x0 - column.left) < line.size
        for p in before
    ):
        return False
    step = 1.12 * sheet.typography.pitch * line.size / sheet.typography.size
    above = [p for p in sheet.phrases if 0.5 * p.size < line.base - p.base < step]
    mid_paragraph = any(
        p.x_gap(line) < 0
        and line.x0 - p.x0 < SET_IN * line.size
        and abs(p.size - line.size) < 0.3
        and sheet.is_body(p)
        for p in above
    )
    labelled = line.glyphs[0].face.bold and not any(p.glyphs[-1].face.bold for p in above)
    if mid_paragraph and not (labelled and re.match(r"[.:]? [A-Z]", rest) and _end_sentence(above)):
        return False
    styled = line.glyphs[0].face.bold or line.size < 0.95 * sheet.typography.size
    marked = re.match(r" ?([:.|：—–-]|$)", rest) or re.match(r" ?[^\sa-z(]", rest)
    return bool(marked or (styled and not re.match(r" [a-z]+s ", rest)))


def _end_sentence(lines: list[Line]) -> bool:
    return any(line.plain.endswith(".") for line in lines)


def _widen(sheet: Sheet, parts: list[Line], starts: list[Line]) -> list[Line]:
    """Justified text and the space after a label can be wider than a phrase allows."""
    parts = list(parts)
    column = column_of(around(parts), sheet.columns)
    for phrase in left_to_right(sheet.phrases):
        gap = phrase.x0 - around(parts).x1
        level = abs(phrase.base - parts[0].base) < 0.2 * phrase.size
        label_only = around(parts).width < 7 * phrase.size
        fits = label_only or (phrase.x1 < column.right + 3 and phrase.width < 12 * phrase.size)
        tabbed = label_only and parts[-1].plain[-1] in ".:" and phrase.width > 12 * phrase.size
        if (
            level
            and 0 < gap < (TAB if tabbed else LOOSE_SPACE) * phrase.size
            and fits
            and phrase not in starts
        ):
            parts.append(phrase)
    return parts


def _follow(sheet: Sheet, first: list[Line], starts: list[Line]) -> list[Line]:
    sheet.remove(first)
    lines = [join_lines(first)]
    while parts := _next_line(sheet, lines, starts):
        sheet.remove(parts)
        lines.append(join_lines(parts))
    return lines


def _starts_float(sheet: Sheet, caption: Box, last: Line, line: Line) -> bool:
    """After a whole sentence, a caption goes on only in its own type, and flush or for want of
    room. Anything else is a group head close under it."""
    flush = abs(line.x0 - last.x0) < FLUSH * last.size
    full = caption.width > FULL_SHARE * min(column.width for column in sheet.columns)
    return abs(line.size - last.size) > SAME_TYPE * last.size or not (flush or full)


def _margin_of(sheet: Sheet, first: Line) -> float | None:
    """Where a table starts whose top rule is level with this caption, in the same column."""
    column = column_of(first, sheet.columns)
    starts = (
        rule.x0
        for rule in sheet.rules
        if first.x1 < rule.x0 < column.middle
        and rule.y_gap(first) < LEVEL_RULE * first.size
        and column.right - rule.x1 < first.size
    )
    return min(starts, default=None)


def _is_in_capitals(line: Line) -> bool:
    """A variable keeps its small letter in a title of capitals."""
    return re.sub(r"\b[^\W\d]\b", "", line.plain).isupper() or line.plain.isupper()


def _next_line(sheet: Sheet, lines: list[Line], starts: list[Line]) -> list[Line]:
    last, box = lines[-1], around(lines)
    bare = len(lines) == 1 and last.width < 7 * last.size and last.plain.isupper()
    # A manuscript's captions are spaced as widely as its text.
    spacing = LOOSE_PITCH * sheet.typography.pitch / sheet.typography.size
    step = max(BARE_LEADING if bare else LEADING, spacing) * last.size
    if last.width > FULL_SHARE * min(c.width for c in sheet.columns) and last.plain[-1] != ".":
        # Small type may keep the body's step from line to line.
        step = max(step, LOOSE_PITCH * sheet.typography.pitch)
    below = [
        phrase
        for phrase in sheet.phrases
        if 0.6 * last.size < phrase.base - last.base < step and phrase.x_gap(box) < 0
    ]
    if not below:
        return []
    if margin := _margin_of(sheet, lines[0]):
        flush = (phrase for phrase in below if abs(phrase.x0 - last.x0) < FLUSH * last.size)
        return [p for p in flush if p.x1 < margin and abs(p.size - last.size) < SAME_TYPE * p.size]
    parts = _widen(sheet, left_to_right(below)[:1], starts)
    line = join_lines([*parts, *(phrase for phrase in below if phrase not in parts)])
    ruled = any(last.base < r.y < line.base and r.x_gap(box) < -30 for r in sheet.rules)
    same = abs(line.size - last.size) < 0.12 * last.size or _is_in_capitals(line)
    if ruled or not same or line.widest_gap > LOOSE_SPACE * line.size:
        return []
    centred = abs(line.x - last.x) < last.size
    if last.plain.endswith(".") and not bare and _starts_float(sheet, box, last, line):
        return []
    wrapped = last.x1 > max(box.x1, line.x1) - 5 * last.size and last.width > 8 * last.size
    titled = bare or (centred and _is_in_capitals(line))
    fits = box.spans(line, 4 * last.size)
    return list({*parts, *below}) if titled or (wrapped and fits) else []
