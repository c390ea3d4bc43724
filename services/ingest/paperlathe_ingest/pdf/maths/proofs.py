"""Holds a formula's LaTeX against the page: what it sets side by side, raises or lowers must be
printed so, and letters that are printed as one word must be one in it."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from paperlathe_ingest.pdf.fonts import Face
from paperlathe_ingest.pdf.geometry import cluster, left_to_right
from paperlathe_ingest.pdf.ink import Glyph
from paperlathe_ingest.pdf.maths.linear import INDEX_SIZE, SMALLER
from paperlathe_ingest.pdf.maths.symbols import GREEK, symbol_latex
from paperlathe_ingest.pdf.maths.terms import Term, lists_in

LEVEL = 0.15
"""In ems: the baselines of neighbours differ by less, and a script's from its base's by more."""
LEAST_DROP = 0.04
"""In ems: a subscript is at least this far below its base."""
SAME_SIZE = 0.74
"""Fonts that are scaled to match differ by less than this ratio, and a script by more."""
TOUCHING = 0.08
"""In ems: the letters of a word are closer than this."""
SCRIPT_REACH = 2.5
"""In ems: a script starts nearer to its base, even if it follows another one."""
LIMIT_DROP, LIMIT_REACH = 0.55, 7
"""In ems: a limit under a name such as `max` is lower than a subscript, and starts no further to
the left of the name's end."""

_PLAIN = Face("")
_LETTERS = frozenset(GREEK.values())
_COVERS = (r"\sqrt", r"\underbrace", r"\overbrace", r"\overrightarrow", r"\overleftarrow")
Relation = Callable[[Glyph, Glyph], bool]


def _follows(one: Glyph, other: Glyph) -> bool:
    alike = SAME_SIZE < one.size / other.size < 1 / SAME_SIZE
    return alike and other.x > one.x and abs(other.base - one.base) < LEVEL * one.size


def _is_by(one: Glyph, script: Glyph) -> bool:
    close = one.x_gap(script) < SCRIPT_REACH * one.size and one.y_gap(script) < one.size
    return close and script.size < one.size + 0.1


def _is_raised(one: Glyph, script: Glyph) -> bool:
    return _is_by(one, script) and one.base - script.base > LEVEL * one.size


def _is_lowered(one: Glyph, script: Glyph) -> bool:
    least = -LEAST_DROP if script.size < INDEX_SIZE * one.size else LEAST_DROP
    drop = (script.base - one.base) / one.size
    limit = LIMIT_DROP < drop < 2 * LIMIT_DROP and 0 < one.x - script.x < LIMIT_REACH * one.size
    adrift = drop > 2 * LIMIT_DROP and script.x > one.x1
    return limit or (_is_by(one, script) and drop > least and not adrift)


def _is_letter(name: str) -> bool:
    return name.isalnum() or name in _LETTERS


def _in_line(terms: list[Term]) -> Iterator[Term]:
    """What is under a root or a brace stands on the line with its neighbours."""
    for term in terms:
        if term.name in _COVERS:
            yield from [*term.parts[0][:1], Term(""), *term.parts[0][-1:]]
        else:
            yield term


def _scripted(terms: list[Term]) -> Iterator[str]:
    for term in terms:
        yield from (inner.name for inner in (*term.below, *term.above))
        for part in term.parts:
            yield from _scripted(part)


def _claims(formula: list[Term]) -> Iterator[tuple[str, Relation, str]]:
    for terms in lists_in(formula):
        for left, right in pairwise(_in_line(terms)):
            yield left.name, _follows, right.name
        for term in terms:
            for script, relation in ((term.above, _is_raised), (term.below, _is_lowered)):
                if script:
                    yield term.name, relation, script[0].name


def _letters(glyphs: Sequence[Glyph]) -> dict[Glyph, str]:
    """With their names. Other signs have too many forms to be compared."""
    joined = {char for glyph in glyphs if len(glyph.text) > 1 for char in glyph.text}
    names = {g: symbol_latex(g.text, _PLAIN) for g in glyphs if not g.face.small_caps}
    return {g: name for g, name in names.items() if _is_letter(name) and g.text[0] not in joined}


def misplaced(formula: list[Term], glyphs: Sequence[Glyph]) -> Iterator[str]:
    """What the LaTeX says of two letters that no two of the glyphs bear out."""
    printed: dict[str, list[Glyph]] = {}
    for glyph, name in _letters(glyphs).items():
        printed.setdefault(name, []).append(glyph)
    claims = Counter(claim for claim in _claims(formula) if {claim[0], claim[2]} <= printed.keys())
    for (left, holds, right), count in claims.items():
        if sum(any(holds(a, b) for b in printed[right]) for a in printed[left]) < count:
            yield f"{left} and {right} are not printed as the LaTeX sets them"
    largest = max((glyph.size for glyph in glyphs), default=0)
    for name, count in Counter(name for name in _scripted(formula) if name in printed).items():
        if sum(glyph.size < SMALLER * largest for glyph in printed[name]) < count:
            yield f"{name} is in a script, and is printed in full size"


def parted(formula: list[Term], glyphs: Sequence[Glyph]) -> Iterator[Glyph]:
    """The letters that are printed as one with the next, and are not beside it in the LaTeX."""
    names, claims = _letters(glyphs), Counter(_claims(formula))
    pairs: dict[tuple[str, Relation, str], list[Glyph]] = {}
    for level in cluster(names, lambda glyph: glyph.base, 0.1):
        for left, right in pairwise(left_to_right(level)):
            if left.size == right.size and abs(right.x0 - left.x1) < TOUCHING * left.size:
                pairs.setdefault((names[left], _follows, names[right]), []).append(left)
    for pair, firsts in pairs.items():
        if claims[pair] < len(firsts):
            yield from firsts
