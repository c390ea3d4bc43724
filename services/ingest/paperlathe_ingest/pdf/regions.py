"""Finds how far a float extends, from its rules, its drawings and its caption."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from paperlathe_ingest.pdf.captions import Caption
from paperlathe_ingest.pdf.columns import column_of
from paperlathe_ingest.pdf.geometry import Box, around, merge_near
from paperlathe_ingest.pdf.lines import Line, levels_of, rows_of
from paperlathe_ingest.pdf.sheet import Sheet

INNER_RULE_GAP = 0.9
"""In ems: steps follow a rule inside a box more closely than text follows the box."""
SHORTEST_FRAME = 5
"""In ems: a shorter rule underlines a word, and frames no float."""
SAME_END = 3
"""In points, as rules are as thick in any type: the ends of one frame's rules are this close."""
FEWEST_CROSSING = 3
"""A drawing with so many lines of prose across it is a watermark."""
STEP = re.compile(r"(step ?\d+|\d{1,2} ?[:.)](?!\d))|(input|output|require|ensure)s? ?:", re.I)
STEP_GAP = 2
"""In ems: the most white over a step of an algorithm that has no rules."""


def unruled_algorithm(sheet: Sheet, caption: Caption) -> Box | None:
    """Steps that are set like a list under their caption, with the lines that hang from them."""
    size, column = sheet.typography.size, column_of(caption, sheet.columns)
    strip = Box(column.left - size, caption.y1, column.right + size, sheet.ink.page.y1)
    taken: list[Line] = []
    margin, numbered = strip.x1, 0
    for row in rows_of(phrase for phrase in sheet.phrases if strip.holds(phrase)):
        gap, step = row.y_gap(around([caption, *taken])), STEP.match(row.plain)
        if step and gap < STEP_GAP * size and not all(glyph.face.bold for glyph in row.glyphs):
            margin, numbered = row.x0, numbered + bool(step[1])
        elif row.x0 < margin + size / 2 or gap > size:
            break
        taken.append(row)
    box = around([caption, *taken])
    ruled = any(r.width > column.width / 2 and box.near(r, STEP_GAP * size) for r in sheet.rules)
    return around(taken) if numbered > 1 and not ruled else None


def ruled_algorithm(sheet: Sheet, caption: Caption, captions: Sequence[Caption]) -> Box | None:
    """The usual style has a rule under the caption and another under the last line."""
    size = sheet.typography.size
    below = [r for r in sheet.rules if r.y > caption.y and r.spans(caption, 2 * size)]
    below.sort(key=lambda rule: rule.y)
    if not below or below[0].y - caption.y1 > 1.2 * size:
        return None
    first, found = below[0], None
    for rule in (rule for rule in below[1:] if abs(rule.width - first.width) < size):
        box = Box(first.x0 - size, found.y1 if found else first.y0, first.x1, rule.y1)
        rows = rows_of(phrase for phrase in sheet.phrases if box.holds(phrase))
        if found and not _goes_on(sheet, box, rows, captions):
            break
        if rows:
            found = Box(box.x0, first.y0, box.x1, box.y1)
    return found


def _goes_on(sheet: Sheet, box: Box, rows: Sequence[Line], captions: Sequence[Caption]) -> bool:
    """Whether the rule at the top of the box only divides an algorithm."""
    if not rows or any(box.near(caption, -1) for caption in captions):
        return False
    widest = max(rows[0].y0 - box.y0, box.y1 - rows[-1].y1)
    return widest < INNER_RULE_GAP * sheet.typography.size


def ruled_regions(sheet: Sheet, captions: Sequence[Caption]) -> list[Box]:
    """The spaces between rules of one width that have no running text in them."""
    size = sheet.typography.size
    regions = [box for box in spaces_between_rules(sheet) if _is_enclosed(sheet, box, captions)]
    return [region for region in merge_near(regions, 0.5) if region.height > size]


def spaces_between_rules(sheet: Sheet) -> Iterator[Box]:
    """From each long rule to the next one that has the same ends."""
    long = [rule for rule in sheet.rules if rule.width > SHORTEST_FRAME * sheet.typography.size]
    long.sort(key=lambda rule: rule.y)
    for at, rule in enumerate(long, 1):
        for lower in (long[index] for index in range(at, len(long))):
            if abs(lower.x0 - rule.x0) <= SAME_END and abs(lower.x1 - rule.x1) <= SAME_END:
                yield around([rule, lower])
                break


def _is_enclosed(sheet: Sheet, box: Box, captions: Sequence[Caption]) -> bool:
    size = sheet.typography.size
    if any(box.near(other, -1) for other in [*captions, *sheet.pieces]):
        return False
    if any(abs(p.x - box.x0) < 2 and p.y_gap(box) < -0.8 * box.height for p in sheet.ink.posts):
        return True
    inside = [phrase for phrase in sheet.phrases if box.near(phrase, -1)]
    if any(not box.spans(phrase, 2 * size) or phrase.size > 1.25 * size for phrase in inside):
        return False
    if sum(map(sheet.is_body, inside)) > max(1, 0.3 * len(inside)):
        return False
    edges = [box.y0, *sorted(phrase.y for phrase in inside), box.y1]
    return max(b - a for a, b in pairwise(edges)) < (3.2 if inside else 0.6) * size


def pictures(sheet: Sheet) -> list[Box]:
    ink, size = sheet.ink, sheet.typography.size
    marks = [mark for mark in ink.images + ink.drawings if not _is_background(sheet, mark)]
    return [box for box in merge_near(marks, 0.6 * size) if not _is_watermark(sheet, box)]


def _is_watermark(sheet: Sheet, box: Box) -> bool:
    """Whether lines of running text pass right through it."""
    size = sheet.typography.size
    if box.height < FEWEST_CROSSING * size:
        return False
    through = (p for p in sheet.phrases if box.y0 < p.y < box.y1 and p.spans(box, -size))
    return sum(map(sheet.is_body, through)) >= FEWEST_CROSSING


def _is_background(sheet: Sheet, mark: Box) -> bool:
    if mark.width < 10 * sheet.typography.size or mark.height < 0.6 * sheet.ink.page.height:
        return False
    return sum(mark.holds(phrase) and sheet.is_body(phrase) for phrase in sheet.phrases) > 5


def beside(
    sheet: Sheet, caption: Caption, captions: Sequence[Caption], ruled: Sequence[Box]
) -> Box | None:
    """What the caption describes: the nearer of what is above it and what is below it."""
    zone = zone_of(sheet, caption, captions)
    solids = list(ruled)
    if caption.name == "Figure":
        shades = [shade for shade in sheet.ink.shades if not _is_background(sheet, shade)]
        strokes = [*sheet.rules, *(post for post in sheet.ink.posts if post.height > 10)]
        solids += [box for box in merge_near(shades + strokes, 1) if box.height > 5]
    solids += [box for box in pictures(sheet) if box.height > sheet.typography.size]
    solids = [
        part
        for solid in solids
        if not any(piece.holds(solid) for piece in sheet.pieces)
        for part in _cut(solid, caption)
        if part.x_gap(zone) < -0.4 * min(part.width, zone.width)
    ]
    others = [*(other for other in captions if other is not caption), *sheet.pieces]
    walls = [wall for wall in others if wall.x_gap(zone) < -10]
    sides = [_grow(sheet, caption, zone, solids, walls, down) for down in (-1, 1)]
    found = [(side, up) for side, up in zip(sides, (True, False), strict=True) if side]
    if not found:
        return None
    best, _ = min(found, key=lambda item: _remoteness(sheet, caption, solids, *item))
    box = around(best)
    return Box(max(box.x0, zone.x0), box.y0, min(box.x1, zone.x1), box.y1)


def _cut(solid: Box, caption: Caption) -> list[Box]:
    """A frame may go round the caption too."""
    if not solid.holds(caption):
        return [solid]
    over = Box(solid.x0, solid.y0, solid.x1, caption.y0 - 1)
    under = Box(solid.x0, caption.y1 + 1, solid.x1, solid.y1)
    return [max(over, under, key=lambda part: part.height)]


def _remoteness(
    sheet: Sheet, caption: Caption, solids: list[Box], side: list[Box], up: bool
) -> tuple[bool, float]:
    solid = any(item in solids for item in side)
    if caption.name == "Figure":
        return not solid, 0 if up else 1
    levels = levels_of(item for item in side if isinstance(item, Line))
    tabular = sum(len(level) > 1 for level in levels) > 1
    return not (solid or tabular), around(side).y_gap(caption)


def zone_of(sheet: Sheet, caption: Caption, captions: Sequence[Caption]) -> Box:
    """The strip of the page that the float may fill, short of its neighbours."""
    size, page = sheet.typography.size, sheet.ink.page
    column = column_of(caption, sheet.columns)
    left = page.x0 if column.left == sheet.columns[0].left else column.left - size
    right = page.x1 if column.right == sheet.columns[-1].right else column.right + size
    level = [other for other in captions if other.y_gap(caption) < 6 * size]
    wrapped = [p for p in sheet.phrases if p.y_gap(caption) < size and p.width > 12 * p.size]
    for other in [*level, *wrapped]:
        if other.x1 < caption.x0:
            left = max(left, other.x1 if other in wrapped else (other.x1 + caption.x0) / 2)
        elif other.x0 > caption.x1:
            right = min(right, other.x0 if other in wrapped else (other.x0 + caption.x1) / 2)
    return Box(left, page.y0, right, page.y1)


def _grow(
    sheet: Sheet, caption: Caption, zone: Box, solids: list[Box], walls: list[Box], down: int
) -> list[Box]:
    size = sheet.typography.size
    inside = [item for item in [*sheet.phrases, *sheet.rules] if zone.holds(item)]
    near = [item for item in inside if not any(solid.holds(item, 1) for solid in solids)]
    items = [item for item in [*solids, *walls, *near] if down * (item.y - caption.y) > 0]
    taken: list[Box] = []
    front: Box = caption
    for item in sorted(items, key=caption.y_gap):
        reach = 6 if item in solids and caption.name == "Figure" else 3.5 if not taken else 2.2
        if item in walls or item.y_gap(front) > reach * size:
            break
        if isinstance(item, Line) and _is_running_text(sheet, item, caption):
            break
        taken.append(item)
        front = around([front, item])
    return _trim(sheet, caption, taken, [item for item in taken if item in solids])


def _is_running_text(sheet: Sheet, phrase: Line, caption: Caption) -> bool:
    typography = sheet.typography
    if phrase.size < 0.93 * typography.size or caption.name in ("Algorithm", "Listing"):
        return (
            sheet.is_body(phrase) and phrase.size > 0.97 * typography.size and _flows(sheet, phrase)
        )
    last_line = any(
        0 < phrase.base - p.base < 1.1 * typography.pitch and -3 * p.size < phrase.x0 - p.x0 < 1
        for p in sheet.phrases
        if sheet.is_body(p)
    )
    return last_line or (sheet.is_body(phrase) and phrase.widest_gap < 0.8 * phrase.size)


def _flows(sheet: Sheet, phrase: Line) -> bool:
    return any(
        0 < abs(p.base - phrase.base) < 1.1 * sheet.typography.pitch and abs(p.x1 - phrase.x1) < 1
        for p in sheet.phrases
    )


def _trim(sheet: Sheet, caption: Caption, taken: list[Box], solids: list[Box]) -> list[Box]:
    """Leaves out a heading or an equation that merely lies between the float and the prose."""
    size = sheet.typography.size
    if solids and caption.name != "Figure":
        solids = [s for s in solids if s.y_gap(solids[0]) < 0.8 * size]
    kept = list(solids)
    core = around([*kept, caption])
    for item in taken:
        if item in solids:
            continue
        small = isinstance(item, Line) and (
            item.size < 0.93 * size or item.glyphs[0].face.family != sheet.typography.family
        )
        if solids and caption.name != "Figure":
            reach = 1.2 if _has_neighbour(item, taken) else 0
        else:
            reach = 1.5 if small and solids else 0.5 if solids else 1.3
        if not kept or item.y_gap(core) < reach * size:
            kept.append(item)
            core = around([core, item])
    if caption.name == "Figure" and not solids:
        return kept if len(kept) > 2 else []
    return kept


def _has_neighbour(item: Box, others: list[Box]) -> bool:
    return any(other.y_gap(item) < 0 and other.x_gap(item) > 15 for other in others)
