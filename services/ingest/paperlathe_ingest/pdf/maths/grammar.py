"""What no author would write. A misreading seldom leaves a formula that still makes sense."""

from collections.abc import Iterator
from itertools import chain, pairwise

from paperlathe_ingest.pdf.maths.symbols import LARGE_OPERATORS, RELATIONS
from paperlathe_ingest.pdf.maths.terms import BREAKS, Term, lists_in

OPENS = frozenset(["(", "[", r"\{", r"\lfloor", r"\lceil", r"\llbracket"])
CLOSES = frozenset([")", "]", r"\}", r"\rfloor", r"\rceil", r"\rrbracket"])
_INFIX = frozenset(["=", "+", "-", r"\times", r"\le", r"\ge", r"\in", r"\approx", r"\ne"])
_OPERATORS = frozenset(LARGE_OPERATORS.values())
_STOPS = frozenset(".,;")
_NO_OPERAND = frozenset(["=", "+", r"\times", r"\le", r"\ge", r"\in", ")", "]", r"\}", ",", ";"])
_UNFINISHED = frozenset([*RELATIONS.values(), r"\cap", r"\cup", r"\times", r"\setminus", "/"])
_PARTINGS = frozenset(["&", r"\quad", ",", ";"])
_NO_SCRIPTS = OPENS | _STOPS | {"=", "+", "-", r"\frac", r"\begin{cases}"}
_DOTS = frozenset([r"\ldots", r"\cdots", r"\vdots", r"\ddots"])


def grammar_doubts(formula: list[Term]) -> Iterator[str]:
    if any(term.name == r"\prime" for term in formula):
        yield "a prime that left its script"
    for terms in lists_in(formula):
        for term in terms:
            yield from _term_doubts(term)
        for left, right in pairwise(terms):
            signed = left.name in ("=", r"\in", r"\le", r"\ge", r"\times") and right.name == "+"
            # A sign alone may be a label, as in x^{(+)}.
            needs = left.name in _OPERATORS or (left.name in _INFIX and len(terms) > 3)
            doubled = left.name == right.name == "-"
            unopened = left.name in OPENS and right.name in ("=", ",")
            signed |= left.name == right.name == "="  # The equality of programs.
            if (needs and right.name in _NO_OPERAND and not signed) or doubled or unopened:
                yield "a sign without its operand"
        if terms and terms[-1].name in _OPERATORS:
            yield "a sign without its operand"


def _term_doubts(term: Term) -> Iterator[str]:
    scripts = [script for script in (term.below, term.above) if script]
    if scripts and term.name in _NO_SCRIPTS:
        yield "a script on a sign that takes none"
    ranged = any(inner.name in ("=", r"\in") for inner in term.below)
    if ranged and term.name in _INFIX:
        yield "a limit without its operator"
    if scripts and term.name == r"\prime":
        yield "a script on a prime"
    limit = term.above if term.name in _OPERATORS else []
    if any(inner.name == r"\prime" for inner in chain(term.below[1:], limit[1:], *term.parts)):
        yield "a prime that left its script"
    for script in scripts:
        first, last = script[0].name, script[-1].name
        dangling = len(script) > 1 and (first in ("=", r"\in") or last in _UNFINISHED)
        dangling &= not (last == ">" and any(inner.name == "<" for inner in script))
        if dangling or (len(script) == 1 and first in _STOPS and script is term.above):
            yield "a script that is cut short"
    if term.name.startswith("\\begin"):
        yield from _grid_doubts(term)
    inner = [*scripts, *(term.parts if term.name in (r"\frac", r"\sqrt") else ())]
    if any(_depth(terms) for terms in inner):
        yield "a bracket whose partner is on another level"
    if term.name == r"\frac" and any(part and part[-1].name in _INFIX for part in term.parts):
        yield "a sign without its operand"


def _depth(terms: list[Term]) -> int:
    return sum((term.name in OPENS) - (term.name in CLOSES) for term in terms)


def _grid_doubts(grid: Term) -> Iterator[str]:
    rows: list[list[Term]] = [[]]
    for term in grid.parts[0]:
        if term.name == "\\\\":
            rows.append([])
        else:
            rows[-1].append(term)
    rows = [row for row in rows if not any(term.name in _DOTS for term in row) or len(row) > 3]
    if "matrix" in grid.name:
        if len({sum(term.name == "&" for term in row) for row in rows}) > 1:
            yield "rows of a matrix that differ in length"
        if any(term.name == r"\quad" for row in rows for term in row):
            yield "several columns in one"
    elif "cases" in grid.name:
        names = [{term.name for term in row} for row in rows]
        if any(r"\quad" in row for row in names) and not all(row & _PARTINGS for row in names):
            yield "a case that runs into its condition"
    elif "aligned" in grid.name:
        for row in rows:
            terms = [term for term in row if term.name not in (*BREAKS, r"\quad")]
            least = 2 if terms and terms[0].name in _INFIX | set(RELATIONS.values()) else 3
            if len(terms) < least and not any(t.parts or t.below or t.above for t in terms):
                yield "a row that is only a fragment"
