"""Finds the rules that are part of a formula, and ties its parts together."""

import re
from collections.abc import Sequence
from itertools import product

from paperlathe_ingest.pdf.geometry import Box, around, cluster, split_at_gaps
from paperlathe_ingest.pdf.ink import AXIS, Glyph
from paperlathe_ingest.pdf.lines import PHRASE_GAP, WORD_SPACE, Line
from paperlathe_ingest.pdf.maths.linear import SMALLER
from paperlathe_ingest.pdf.maths.stacks import is_brace_fill, meets_root, underlines

UNDERLINE = 0.25
"""In ems below the baseline: an underline is higher, and a displayed fraction's bar is lower."""
RAISED, LOWERED = 0.08, 0.16
"""In ems from the baseline: a drawn underscore lies between these. LaTeX's own is on the baseline,
and IEEE's is below it."""
CORNER = 0.6
"""In points, since a rule is as thick in any type: sides of a frame that are this close meet."""
NOTE_LINE = 20
"""In ems: a full line of a footnote is wider, and no script in a denominator is."""
DASH = 5
"""In points, as they are in any type: a broken rule's dashes and gaps are shorter than this."""
CAPTION = re.compile(r"[A-Z][A-Za-z]{4,} ?\d+[:.]? ?[A-Z]")
"""`Algorithm 3 Sorting` may fill the rule under it as a numerator does."""
FEWEST_DASHES = 10
"""No formula has so many small bars so close together."""


def dashes_of(rules: Sequence[Box]) -> set[Box]:
    """The pieces of broken rules, which each look like a bar over a letter."""
    return {dash for run in dashed_runs(rules, DASH, FEWEST_DASHES) for dash in run}


def dashed_runs(rules: Sequence[Box], longest: float, fewest: int) -> list[list[Box]]:
    """The level rows of dashes in which each dash and each gap is shorter than `longest`."""
    levels = cluster((rule for rule in rules if rule.width < longest), lambda rule: rule.y, CORNER)
    return [run for level in levels for run in split_at_gaps(level, longest) if len(run) >= fewest]


def frame_sides(rules: Sequence[Box], posts: Sequence[Box]) -> set[Box]:
    """The rules and posts of boxes. A rule with a corner at each end is no part of a formula."""
    # A plot has thousands of lines, so ends are looked up by the square that they are in.
    ends: dict[tuple[int, int], Box] = {}
    for post in posts:
        ends[int(post.x), int(post.y0)] = ends[int(post.x), int(post.y1)] = post

    def post_at(x: float, y: float) -> Box | None:
        across, down = (range(int(at - CORNER), int(at + CORNER) + 1) for at in (x, y))
        return next(filter(None, map(ends.get, product(across, down))), None)

    sides: set[Box] = set()
    for rule in rules if ends else ():
        if (left := post_at(rule.x0, rule.y)) and (right := post_at(rule.x1, rule.y)):
            sides.update([rule, left, right])
    return sides


def root_of(run: Line, hosts: dict[Line, Line]) -> Line:
    while run in hosts:
        run = hosts[run]
    return run


def claim_rule(rule: Box, close: list[Line], hosts: dict[Line, Line], inner: list[Box]) -> bool:
    """Gives a root's bar, a fraction's bar, an overline, underline or underscore to its text."""
    if any(is_brace_fill(rule, run.glyphs) for run in close if run.y_gap(rule) < 1):
        return True
    for run in close:
        if run.glyphs[0].text == "√" and meets_root(rule, run):
            run.rules.append(rule)
            inside = [r for r in close if Box(rule.x0, rule.y, rule.x1, run.y1).holds(r)]
            if inside and run not in hosts:
                host = max(inside, key=lambda r: (r.size, -r.x0))
                if root_of(host, hosts) is not run:
                    hosts[run] = host
            return True
    if _claim_underscore(rule, close):
        return True
    across = [run for run in close if run.x_gap(rule) < -0.3]
    over = _next_to(rule, [run for run in across if run.y < rule.y])
    under = _next_to(rule, [run for run in across if run.y > rule.y])
    underlined = _underlined_run(rule, over, under)
    # A numerator ends with its bar, and a line of text goes on.
    in_line = underlined and not rule.spans(underlined, 1.5)
    if not in_line and _is_fraction(rule, over, under, inner):
        parts = [run for run in over + under if rule.spans(run, 1.5)]
        if outer := next((hosts[run] for run in parts if run in hosts), None):
            outer.rules.append(rule)
        else:
            size = max(run.size for run in parts)
            outer = Line(*rule.edges, [], rule.y + AXIS * size, size, [rule])
        root = root_of(outer, hosts)
        hosts.update({run: outer for run in parts if run not in hosts and run is not root})
        return True
    if underlined:
        underlined.rules.append(rule)
        return True
    below = [r for r in under if r.y0 - rule.y < 0.4 * r.size and rule.width < 8 * r.size]
    covered = [g for run in below for g in run.glyphs if rule.x0 - 0.5 < g.x < rule.x1]
    if covered and abs(around(covered).width - rule.width) < 0.45 * covered[0].size:
        of_words = any(0 < rule.y - r.base < UNDERLINE * r.size and r.width > 12 for r in over)
        if not of_words:
            below[0].rules.append(rule)
            return True
    return False


def _underlined_run(rule: Box, over: list[Line], under: list[Line]) -> Line | None:
    """The run with the variable that the rule underlines."""
    above, below = (
        [glyph for run in side for glyph in run.glyphs if rule.x0 < glyph.x < rule.x1]
        for side in (over, under)
    )
    if not above or not underlines(rule, above):
        return None
    # It may be the overline of the next line's letter, or the bar of a fraction.
    if below and rule.y_gap(around(below)) < 2 * rule.y_gap(around(above)):
        box = around(below)
        if abs(box.x - rule.x) < CORNER and box.width < rule.width + CORNER:
            return None
    letter = min(above, key=lambda glyph: glyph.x0)
    run = next(run for run in over if letter in run.glyphs)
    return None if _is_in_word(letter, run) else run


def _is_in_word(letter: Glyph, run: Line) -> bool:
    """Authors underline the letters that make up an acronym."""
    groups = split_at_gaps(run.glyphs, WORD_SPACE * run.size)
    word = "".join(glyph.text for group in groups if letter in group for glyph in group)
    return not letter.face.maths and re.search("[a-z]{3}", word) is not None


def _next_to(rule: Box, runs: list[Line]) -> list[Line]:
    first = [run for run in runs if run.y_gap(rule) < 0.7 * run.size]
    return [run for run in runs if any(run is other or run.y_gap(other) < -1 for other in first)]


def _claim_underscore(rule: Box, close: list[Line]) -> bool:
    level = [run for run in close if -RAISED < (rule.y - run.base) / run.size < LOWERED]
    glyphs = [glyph for run in level for glyph in run.glyphs if glyph.text != "_"]
    if any(glyph.x_gap(rule) <= -0.1 * glyph.size for glyph in glyphs):
        return False
    for run in level:
        # A small fraction in a subscript has its bar at this height too.
        covered = rule.y - run.base > RAISED * run.size and any(
            glyph.x_gap(rule) < -0.1 * glyph.size and glyph.y_gap(rule) < UNDERLINE * glyph.size
            for other in close
            for glyph in other.glyphs
            if glyph.y < rule.y
        )
        if 0.2 < rule.width / run.size < 0.55 and not run.glyphs[0].floats and not covered:
            like = run.glyphs[0]
            run.glyphs.append(Glyph(*rule.edges, "_", run.base, run.size, like.face))
            run.x0, run.x1 = min(run.x0, rule.x0), max(run.x1, rule.x1)
            return True
    return False


def _is_underlined(run: Line, rule: Box) -> bool:
    words = len(run.glyphs) > 20 and not any(glyph.face.maths for glyph in run.glyphs)
    return words and rule.y - run.base < UNDERLINE * run.size


def _parts_text_from_notes(over: list[Line], under: list[Line]) -> bool:
    """Both parts of a fraction have one size, and the notes under a column's rule are smaller."""
    text, note = (max(side, key=lambda run: run.width) for side in (over, under))
    return note.size < SMALLER * text.size and note.width > NOTE_LINE * note.size


def _is_fraction(rule: Box, over: list[Line], under: list[Line], inner: list[Box]) -> bool:
    sides = [[run for run in side if rule.spans(run, 1.5)] for side in (over, under)]
    if not all(sides):
        return False
    size = max(run.size for side in sides for run in side)
    if all(_is_underlined(run, rule) for run in sides[0]) or _parts_text_from_notes(*sides):
        return False
    if CAPTION.match(" ".join(run.plain for run in sorted(sides[0], key=lambda run: run.x0))):
        return False
    boxes = [around(side) for side in sides]
    boxes = [
        around(
            [
                box,
                *(
                    bar
                    for bar in inner
                    if bar.y_gap(box) < 0.4 * size and (bar.y < rule.y) == (box.y < rule.y)
                ),
            ]
        )
        for box in boxes
    ]
    # The rows of a table also lie on either side of a rule, but they have gaps.
    if any(len(split_at_gaps([*side, *inner], PHRASE_GAP * size)) > 1 for side in sides):
        return False
    centred = all(abs(box.x - rule.x) < 0.6 * size for box in boxes)
    return centred and max(box.width for box in boxes) > rule.width - 0.8 * size
