"""Gathers glyphs into phrases, each with the scripts and fractions that hang on it."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from paperlathe_ingest.pdf.bars import claim_rule, dashes_of, frame_sides, root_of
from paperlathe_ingest.pdf.geometry import Box, around, cluster, left_to_right
from paperlathe_ingest.pdf.ink import AXIS, SCAN, Glyph, Ink
from paperlathe_ingest.pdf.lines import PHRASE_GAP, Line, join_lines
from paperlathe_ingest.pdf.maths.atoms import ACCENT_GAP
from paperlathe_ingest.pdf.maths.linear import OUTSIZE_SCRIPT, SMALLER
from paperlathe_ingest.pdf.maths.stacks import BRACE_TIPS
from paperlathe_ingest.pdf.maths.symbols import ACCENTS, LARGE_OPERATORS

NARROWEST_GUTTER = 0.6
"""In ems. Two stretches of prose this far apart, and not printed in one go, are two columns."""
LONG_SCRIPT = 16
"""In glyphs: more than a superscript has, and fewer than the line after a drop cap."""
PROSE_WIDTH = 8
"""In ems: wider than a script, or than a word between two formulas."""
LONG_ARROWS = {"→": "⟶", "←": "⟵"}
LONG_SHAFT = 0.3
"""In ems: a long arrow's shaft adds more to its head, and that of an arrow over a letter less."""
PUSHED_SHAFT = 0.05
"""In ems: a piece of a shaft overlaps the next by more, and a minus before an arrow does not."""
ARROW = re.compile("[−→⟶]*[→⟶]|[←⟵]−*")
_LOOSE = frozenset([*ACCENTS, "~"])


class Phrased(NamedTuple):
    ink: Ink
    phrases: list[Line]
    rules: list[Box]
    """Those that belong to no formula."""


def phrase_page(ink: Ink) -> Phrased:
    _lower_drop_caps(ink.glyphs)
    _join_arrows(ink.glyphs)
    return Phrased(ink, *find_phrases(ink.glyphs, ink.rules, ink.posts))


def _lower_drop_caps(glyphs: list[Glyph]) -> None:
    for at, (capital, after) in enumerate(pairwise(glyphs), 1):
        if (
            capital.size > 1.7 * after.size
            and capital.text.isupper()
            and after.text.isalpha()
            and abs(after.x0 - capital.x1) < after.size
            and capital.y0 < after.base < capital.y1
            and all(glyph.size < SMALLER * capital.size for glyph in glyphs[at : at + LONG_SCRIPT])
        ):
            capital.base, capital.size, capital.face = after.base, after.size, after.face
            capital.y0, capital.y1, capital.x1, after.spaced = after.y0, after.y1, after.x0, False


def _join_arrows(glyphs: list[Glyph]) -> None:
    """TeX draws an arrow's shaft with minus signs, each pushed into its neighbour."""
    shafts: set[Glyph] = set()
    for at, arrow in [(at, g) for at, g in enumerate(glyphs) if g.text in LONG_ARROWS]:
        step, head = -1 if arrow.text == "→" else 1, arrow.width
        while 0 <= (at := at + step) < len(glyphs) and _is_shaft(piece := glyphs[at], arrow):
            arrow.x0, arrow.x1 = min(arrow.x0, piece.x0), max(arrow.x1, piece.x1)
            arrow.spaced |= step < 0 and piece.spaced
            shafts.add(piece)
        if arrow.width - head > LONG_SHAFT * arrow.size:
            arrow.text = LONG_ARROWS[arrow.text]
    if shafts:
        glyphs[:] = [glyph for glyph in glyphs if glyph not in shafts]


def _is_shaft(piece: Glyph, arrow: Glyph) -> bool:
    level = abs(piece.base - arrow.base) < PUSHED_SHAFT * arrow.size
    return piece.text == "−" and level and piece.x_gap(arrow) < -PUSHED_SHAFT * arrow.size


def find_phrases(
    glyphs: Sequence[Glyph], rules: Sequence[Box], posts: Sequence[Box] = ()
) -> tuple[list[Line], list[Box]]:
    """The phrases, and the rules that belong to no formula."""
    runs = sorted(_runs(glyphs), key=lambda run: run.base)
    if runs and runs[0].glyphs[0].face.family == SCAN:
        # OCR knows nothing of scripts and fractions, so none is looked for.
        return _merge(runs), list(rules)
    bases = [run.base for run in runs]

    def nearby(y: float, reach: float) -> list[Line]:
        return runs[bisect_left(bases, y - reach) : bisect_right(bases, y + reach)]

    bars = sorted(rules, key=lambda rule: rule.y)
    heights = [bar.y for bar in bars]

    def nearby_rules(rule: Box) -> list[Box]:
        return bars[bisect_left(heights, rule.y - 15) : bisect_right(heights, rule.y + 15)]

    hosts: dict[Line, Line] = {}
    free: list[Box] = []
    frames = frame_sides(rules, posts) | dashes_of(rules)
    for rule in sorted(rules, key=lambda rule: -rule.width):
        close = [run for run in nearby(rule.y, 30) if run.x_gap(rule) < 2]
        inner = (
            [r for r in nearby_rules(rule) if r.width < rule.width and rule.spans(r)]
            if close
            else []
        )
        if rule in frames or not claim_rule(rule, close, hosts, inner):
            free.append(rule)
    fractions = [host for host in dict.fromkeys(hosts.values()) if not host.glyphs]
    for run in [*runs, *fractions]:
        if run not in hosts and (host := _host(run, nearby(run.base, 2.5 * run.size), hosts)):
            hosts[run] = host
    return _merge(_adopt_strays(_families([*runs, *fractions], hosts))), free


def _families(runs: list[Line], hosts: dict[Line, Line]) -> list[Line]:
    families: dict[Line, list[Line]] = {}
    for run in runs:
        families.setdefault(root_of(run, hosts), []).append(run)
    return [_family(root, members) for root, members in families.items()]


def _adopt_strays(families: list[Line]) -> list[Line]:
    """The far end of a long script is near the script's start, but not near the line."""
    for _ in range(3):
        families.sort(key=lambda family: family.base)
        bases = [family.base for family in families]
        hosts: dict[Line, Line] = {}
        for stray in (family for family in families if len(family.glyphs) < 20):
            start = bisect_left(bases, stray.base - 0.7 * stray.size)
            for host in families[start : bisect_right(bases, stray.base + stray.size)]:
                if 0.45 < stray.size / host.size < 0.85 and stray.x_gap(host) < 0.3 * host.size:
                    hosts[stray] = host
        if not hosts:
            break
        families = _families(families, hosts)
    return families


def _family(root: Line, members: list[Line]) -> Line:
    glyphs = left_to_right(glyph for member in members for glyph in member.glyphs)
    rules = [rule for member in members for rule in member.rules]
    return Line(*around(members).edges, glyphs, root.base, root.size, rules)


def _runs(glyphs: Sequence[Glyph]) -> list[Line]:
    """Glyphs that were printed one after another on one baseline."""
    groups: list[list[Glyph]] = []
    last: Glyph | None = None
    for glyph in glyphs:
        size, loose = glyph.size, glyph.floats or glyph.text in _LOOSE
        if (
            last
            and not loose
            and -0.05 * size < glyph.base - last.base < 0.05 * size
            and -0.3 < (glyph.x0 - last.x1) / (size if size > last.size else last.size) < PHRASE_GAP
            and size > 0.55 * last.size
        ):
            groups[-1].append(glyph)
        else:
            groups.append([glyph])
        last = None if loose else glyph
    return [Line(*around(g).edges, g, g[0].base, _size(g)) for g in groups]


def _size(glyphs: list[Glyph]) -> float:
    if len({glyph.size for glyph in glyphs}) == 1:
        return round(glyphs[0].size, 1) or 0.1
    sizes = Counter(round(glyph.size, 1) or 0.1 for glyph in glyphs)
    # Small capitals are often capitals of a smaller size.
    if all(not glyph.text.islower() for glyph in glyphs):
        return max(sizes)
    return sizes.most_common(1)[0][0]


def _is_loose(glyph: Glyph) -> bool:
    return glyph.floats or glyph.text in _LOOSE


def _host(run: Line, others: list[Line], hosts: dict[Line, Line]) -> Line | None:
    best, lowest = None, float("inf")
    for other in others:
        gap = run.x_gap(other)
        if gap > 0.75 * other.size or other is run or _across_gutter(run, other):
            continue
        cost = _cost(run, other, max(gap, 0) / other.size)
        if cost is not None and cost < lowest and root_of(other, hosts) is not run:
            best, lowest = other, cost
    return best


def _is_prose(run: Line) -> bool:
    return run.width > PROSE_WIDTH * run.size


def _across_gutter(run: Line, other: Line) -> bool:
    return _is_prose(run) and run.x_gap(other) > NARROWEST_GUTTER * run.size


def _cost(run: Line, host: Line, gap: float) -> float | None:
    """How badly the run fits as a part of the host's line; None if it cannot be one."""
    drop = (run.base - host.base) / host.size
    first, sign = (run.glyphs or host.glyphs)[0], host.glyphs[0]
    if run.glyphs and first.text in BRACE_TIPS:
        # A brace hangs on the text next to it, and its label on the brace.
        close = gap == 0 and run.y_gap(host) < 0.5 * host.size and sign.text not in BRACE_TIPS
        return abs(drop) if close and host.size > 0.88 * run.size else None
    if ARROW.fullmatch("".join(glyph.text for glyph in run.glyphs)):
        marked = any(g.text.isalpha() and g.x_gap(run) < 0 for g in host.glyphs if g.y > run.y)
        if marked and run.size < host.size / 0.95 and run.y_gap(host) < ACCENT_GAP * host.size:
            return abs(drop)
    if sign.text in BRACE_TIPS and run.size < 0.88 * host.size:
        return 0.3 if gap == 0 and run.y_gap(host) < 0.6 * host.size else None
    if not run.glyphs or first.floats:
        offset = abs(run.base - AXIS * run.size - host.base + AXIS * host.size) / host.size
        return offset + gap if offset < 0.45 and not _is_loose(sign) else None
    if _is_loose(first):
        return abs(drop) + gap if -0.7 < drop < 0.3 and not _is_loose(sign) else None
    touches = abs(run.x0 - host.x1) < 0.15 * host.size and not _is_loose(sign)
    if touches and len(run.glyphs) < 5 and run.size <= host.size < 8 and 0.08 < abs(drop) < 0.7:
        # TeX has only three sizes, so a script's script may be no smaller than its host.
        return 0.2
    if touches and run.plain == "′" and -0.7 < drop < 0 and run.size <= host.size:
        return 0.2
    outsize = len(run.glyphs) < 3 and first.face.maths and run.size < OUTSIZE_SCRIPT * host.size
    if touches and outsize and run.size > SMALLER * host.size and -0.6 < drop < -0.25:
        return 0.2
    if run.size > 0.88 * host.size or sign.text in ACCENTS or host.size > 2.4 * run.size:
        return None
    if sign.floats:
        limit = sign.text in LARGE_OPERATORS and gap == 0 and run.y_gap(host) < 0.45 * host.size
        script = run.y_gap(host) < 0 and run.x0 > host.x and gap < 0.2
        return 0.3 if (limit or script) and len(run.glyphs) < 25 else None
    if -0.75 < drop < 0.48:
        # A script sits in a gap of its line, so one that is over a letter is another line's.
        covers = any(glyph.x0 < run.x < glyph.x1 for glyph in host.glyphs)
        return abs(drop + 0.08) + gap + covers
    short = len(run.glyphs) < 16 and run.size < 0.8 * host.size
    under = short and gap == 0 and 0 < drop < 0.85
    return 1 + drop if under and re.search("max|min|lim|sup|inf", host.plain) else None


def _merge(families: list[Line]) -> list[Line]:
    phrases: list[Line] = []
    for level in cluster(families, lambda family: family.base, 1.6):
        groups: list[list[Line]] = []
        edge = float("-inf")
        for family in left_to_right(level):
            if (
                not groups
                or family.x0 - edge > PHRASE_GAP * min(family.size, groups[-1][0].size)
                or (
                    groups[-1][-1].x1 == edge
                    and _is_prose(family)
                    and _across_gutter(groups[-1][-1], family)
                )
            ):
                groups.append([])
            groups[-1].append(family)
            edge = max(edge, family.x1)
        phrases += [join_lines(group) for group in groups]
    return phrases
