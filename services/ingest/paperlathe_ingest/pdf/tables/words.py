"""Gathers a table's glyphs into words.

The page's phrases cannot be used as they are. Rows stand closer than lines of prose, so a script
may have gone to the wrong one, and a rule between two cells looks like the bar of a fraction.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby

from paperlathe_ingest.pdf.fonts import UNKNOWN
from paperlathe_ingest.pdf.geometry import (
    Box,
    around,
    cluster,
    left_to_right,
    split_at_gaps,
    turned,
)
from paperlathe_ingest.pdf.ink import AXIS, SCAN, Glyph, Ink
from paperlathe_ingest.pdf.lines import Line, is_spaced, join_lines
from paperlathe_ingest.pdf.maths.symbols import ACCENTS
from paperlathe_ingest.pdf.phrases import find_phrases
from paperlathe_ingest.pdf.tables.fragments import Fragment, fragment_of
from paperlathe_ingest.pdf.tables.ruling import Ruling

# Lengths are in ems.
LEVEL = 0.08
"""Baselines closer than this are the same one; a script is shifted further."""
SCRIPT_SIZE = 0.9
"""Type smaller than this may be a script."""
SCRIPT_GAP = 0.3
"""A script is closer than this to what it follows, and the next cell is further."""
HIGHEST_SCRIPT, LOWEST_SCRIPT = -0.65, 0.45
"""A script's baseline lies between these, counted downwards; beyond them is another row's."""
LOWEST_STACKED = 0.6
"""A subscript under a superscript is pushed down, but not this far."""
WORD_GAP = 0.14
"""A wider gap is a space, and a narrower one is kerning."""
FORMULA_REACH = 0.9
"""The parts of a fraction, or what a root or a bar covers, are this close to the rule."""
LONGEST_BARE_BAR = 6
"""A longer rule between words is a fraction's bar only if there is arithmetic near it."""
LARGEST_ROTATED = 1.5
"""Larger rotated text is a watermark."""
ROTATED_PITCH = 1.4
"""Rotated lines closer than this, beside rows, are one label."""
SHORTEST_MINUS, LONGEST_MINUS = 0.4, 0.85
"""A minus sign is longer than a hyphen and shorter than a dash."""
MINUS_GAP = 0.5
"""A sign is closer than this to its number, and a dash in the cell before is further."""
FEWEST_LEADERS = 7
"""Fewer dots in a row are an ellipsis or two."""
SIGNS = frozenset("=+−×·∑(")
DASHES = frozenset(".·-‑–—−_")
MARKS = frozenset(["*", "∗", "†", "‡", "§", "¶", "′", UNKNOWN])


def usual_size(phrases: Iterable[Line]) -> float:
    sizes: Counter[float] = Counter()
    for phrase in phrases:
        sizes[phrase.size] += len(phrase.glyphs)
    return sizes.most_common(1)[0][0]


def find_words(phrases: Sequence[Line], ruling: Ruling) -> tuple[list[Fragment], list[Box]]:
    """The words, and the rules that the phrases had taken for parts of formulas."""
    formulas: list[Line] = []
    glyphs: list[Glyph] = []
    freed: list[Box] = []
    for phrase in phrases:
        bars = [
            rule
            for rule in phrase.rules
            if _is_in_formula(rule, phrase, ruling) and not _has_row_under(rule, phrase, phrases)
        ]
        freed += [rule for rule in phrase.rules if rule not in bars]
        if bars or phrase.glyphs[0].face.family == SCAN or any(g.floats for g in phrase.glyphs):
            formulas += _split_formula(replace(phrase, rules=bars))
        else:
            glyphs += phrase.glyphs
    words = _with_scripts(_runs(glyphs, ruling)) + formulas
    return [fragment_of(word) for word in words], freed


def with_drawn_signs(phrase: Line, rules: Sequence[Box]) -> Line:
    """Some publishers print a minus sign as a rule, which would leave the number positive."""
    first, size = phrase.glyphs[0], phrase.size
    for rule in rules if first.text.isdigit() else ():
        level = abs(first.base - AXIS * size - rule.y) < LEVEL * size
        sized = SHORTEST_MINUS * size < rule.width < LONGEST_MINUS * size
        if level and sized and 0 <= first.x0 - rule.x1 < MINUS_GAP * size:
            sign = replace(first, x0=rule.x0, x1=first.x0, text="−")
            return replace(
                phrase.part([sign, *phrase.glyphs]),
                rules=[r for r in phrase.rules if r is not rule],
            )
    return phrase


def find_leaders(phrases: Sequence[Line], size: float) -> tuple[set[Glyph], list[Box]]:
    """Rows of dots, and typed rules, which are dots or dashes with a line to themselves."""
    dots: set[Glyph] = set()
    rules: list[Box] = []
    glyphs = (glyph for phrase in phrases for glyph in phrase.glyphs)
    for level in cluster(glyphs, lambda glyph: glyph.base, LEVEL * size):
        runs = split_at_gaps(level, size)
        if all(len(run) >= FEWEST_LEADERS and all(g.text in DASHES for g in run) for run in runs):
            dots.update(level)
            rules += map(_typed_rule, runs)
            continue
        for dotted, group in groupby(left_to_right(level), lambda glyph: glyph.text in ".·"):
            run = list(group)
            if dotted and len(run) >= FEWEST_LEADERS:
                dots.update(run)
    return dots, rules


def _typed_rule(run: Sequence[Glyph]) -> Box:
    box = around(run)
    return Box(box.x0, box.y, box.x1, box.y)


def _is_in_formula(rule: Box, phrase: Line, ruling: Ruling) -> bool:
    """A table's rule has plain words of full size over and under it, and nothing beside it."""
    size = ruling.size
    near = [g for g in phrase.glyphs if g.y_gap(rule) < FORMULA_REACH * size]
    across = [glyph for glyph in near if rule.x0 < glyph.x < rule.x1]
    over = [glyph for glyph in across if glyph.y < rule.y]
    if not across or any(glyph.text == "√" for glyph in near):
        return True
    if any(rule.x0 < post.x < rule.x1 and post.y_gap(rule) < LEVEL * size for post in ruling.posts):
        return False
    if not over and sum(glyph.text.isdigit() for glyph in across) > 1:
        return False  # It underlines the number in the row above.
    fitted = abs(around(across).width - rule.width) < 2 * SCRIPT_GAP * size
    small = max(glyph.size for glyph in across) < SCRIPT_SIZE * size
    beside = any(
        g.y0 < rule.y < g.y1 + AXIS * size and 0 < g.x_gap(rule) < 2 * SCRIPT_GAP * size
        for g in near
    )
    symbols = any(g.face.maths or g.face.italic for g in over or across) or len(across) < 4
    worded = sum(g.text.isalpha() and not (g.face.maths or g.face.italic) for g in across) > 2
    if worded and rule.width > LONGEST_BARE_BAR * size and not any(g.text in SIGNS for g in near):
        return False
    in_line = any(abs(other.y - rule.y) < LEVEL * size for other in ruling.rules)
    return fitted and (small or beside or (symbols and not (worded or in_line)))


def _has_row_under(rule: Box, phrase: Line, phrases: Sequence[Line]) -> bool:
    """A fraction's bar is level with its row, so its denominator is not."""
    across = [glyph for glyph in phrase.glyphs if rule.x0 < glyph.x < rule.x1]
    under = [glyph for glyph in across if glyph.y > rule.y]
    return len(under) < len(across) and any(
        abs(other.base - glyph.base) < LEVEL * other.size
        for glyph in under[:1]
        for other in phrases
        if not other.rules
    )


def _split_formula(phrase: Line) -> list[Line]:
    groups = split_at_gaps([*phrase.glyphs, *phrase.rules], WORD_GAP * phrase.size)
    parts = ([item for item in group if isinstance(item, Glyph)] for group in groups)
    return [phrase.part(part) for part in parts if part]


def _runs(glyphs: Sequence[Glyph], ruling: Ruling) -> list[Line]:
    runs: list[list[Glyph]] = []
    for level in cluster(glyphs, lambda glyph: glyph.base, LEVEL * ruling.size):
        last: Glyph | None = None
        walls = ruling.walls(level[0].base)
        for glyph in left_to_right(level):
            if not last or is_spaced(last, glyph) or any(last.x < x < glyph.x for x in walls):
                runs.append([])
            runs[-1].append(glyph)
            last = glyph if not last or glyph.x1 > last.x1 else last
    return [Line(*around(run).edges, run, run[0].base, max(g.size for g in run)) for run in runs]


def _with_scripts(runs: list[Line]) -> list[Line]:
    """From left to right, so that a word grows towards the rest of its script."""
    hosts: list[Line] = []
    for level in reversed(cluster(runs, lambda run: run.size, (1 - SCRIPT_SIZE) * 5)):
        larger = list(hosts)
        for run in sorted(level, key=lambda run: (_is_mark(run), run.x0)):
            host = _host(run, hosts if _is_mark(run) else larger)
            if host:
                joined = join_lines([host, run])
                host.x0, host.y0, host.x1, host.y1 = joined.edges
                host.glyphs = joined.glyphs
            else:
                hosts.append(run)
    return _join_touching(hosts)


def _is_mark(run: Line) -> bool:
    """An accent, or a sign such as a dagger, which some fonts raise without making it smaller."""
    return len(run.glyphs) == 1 and (run.glyphs[0].text in ACCENTS or run.glyphs[0].text in MARKS)


def _host(run: Line, hosts: Sequence[Line]) -> Line | None:
    near = [
        host
        for host in hosts
        if HIGHEST_SCRIPT
        < (run.base - host.base) / host.size
        < (LOWEST_STACKED if host.x_gap(run) < 0 else LOWEST_SCRIPT)
        and host.x_gap(run) < _reach(host, run) * host.size
        and (run.size < SCRIPT_SIZE * host.size or _is_mark(run))
        and abs(run.base - host.base) > LEVEL * host.size
    ]
    return min(near, key=lambda host: (host.x0 > run.x, abs(run.base - host.base)), default=None)


def _reach(host: Line, run: Line) -> float:
    """A script that ends in a comma goes on after a space, and a raised mark may follow one."""
    last = host.glyphs[-1]
    goes_on = last.text == "," and abs(last.base - run.base) < LEVEL * host.size
    marks = _is_mark(run) and run.x0 > host.x1 and run.base < host.base and last.text.isdigit()
    return SCRIPT_GAP * (2 if goes_on or marks else 1)


def _join_touching(words: list[Line]) -> list[Line]:
    """A script fills the gap that it left in its word."""
    joined: list[Line] = []
    for level in cluster(words, lambda word: word.base, 1):
        last: Line | None = None
        for word in left_to_right(level):
            scripted = last and abs(last.glyphs[-1].base - last.base) > LEVEL * last.size
            follows = not word.glyphs[0].text.isdigit()
            if last and scripted and follows and word.x0 - last.x1 < WORD_GAP * word.size:
                word = replace(join_lines([joined.pop(), word]), base=last.base, size=last.size)
            joined.append(last := word)
    return joined


def rotated_words(ink: Ink, box: Box, level: Sequence[Fragment], size: float) -> list[Fragment]:
    """Each is placed as a level word would be: a head at its foot, and a label at its middle."""
    words: list[Fragment] = []
    for angle, glyphs in ink.rotated.items():
        frame = turned(box, angle)
        inside = [g for g in glyphs if frame.holds(g) and g.size < LARGEST_ROTATED * size]
        for line in sorted(find_phrases(inside, [])[0], key=lambda line: line.base):
            place = turned(line, -angle)
            if not box.holds(place):
                continue
            if angle % 90:
                foot = place.x0 if angle > 0 else place.x1 - size
                place = Box(foot, place.y0, foot + size, place.y1)
            is_head = sum(word.y0 > place.y1 and word.x_gap(place) < 0 for word in level) > 1
            base = place.y1 if is_head else place.y + AXIS * size
            word = Fragment(*place.edges, [line], line.plain, size, base, base, rotated=True)
            last = next((w for w in words if not is_head and _is_next_line(w, word)), None)
            if last:
                last.x0, last.y0, last.x1, last.y1 = around([last, word]).edges
                last.lines, last.plain = [*last.lines, line], f"{last.plain} {word.plain}"
            else:
                words.append(word)
    return words


def _is_next_line(label: Fragment, line: Fragment) -> bool:
    step = line.lines[0].base - label.lines[-1].base
    return 0 < step < ROTATED_PITCH * line.size and label.y_gap(line) < 0
