"""Signs, in a formula itself, that it was misread. Each doubt is named by a few words."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from paperlathe_ingest.pdf.ink import Glyph
from paperlathe_ingest.pdf.maths.atoms import Atom
from paperlathe_ingest.pdf.maths.grammar import grammar_doubts
from paperlathe_ingest.pdf.maths.symbols import GREEK, RELATIONS
from paperlathe_ingest.pdf.maths.terms import parse

CLOSEST_ROWS = 0.95
"""In ems between baselines: the rows of a display are further apart, and a lost script is not."""
SHARED_HEIGHT = 0.35
"""In ems: the scripts and tall signs of two rows reach less far past each other."""
_INDEXED = r"(?:[A-Za-z]|\\[a-z]+(?:\{\w\})?)_(?:\w|\{[^{}]*\})"
_UNUSUAL = {
    "a script without a base": r"(?<![a-z}])\{\}[_^]",
    "an empty structure": r"\\(?!prime)[a-z]+\{\}",
    "empty brackets": r"\\left(?:\\[a-z]+|\\?.)\s*(?:\\quad\s*)?\\right(?!arr)",
    "a loose rule": r"\{\\_|\\_(?!\s*[\w\\])",
    "a foreign character": r"[^\0-\x7f\u2100-\u22ff\u27c0-\u2aff\u2e80-\u9fff\uff00-\uffef]",
    "the pieces of a long accent": r"(?:\\bar\{){3}",
    "the pieces of a rule as ligatures": r"(?:ff[il]){3}",
    "a character that mostly stands for a Greek letter": r'["∊]|(?<!\{)\\imath',
    "an iota, which in a script is mostly an i that lost its dot": r"_\{\\iota",
    "a star that left its script": r"_\{[^ ]*\}\*(?: \\\\|\})",
    "a root without its bar": r"\\surd",
    "a fraction's bar as a line": r"\\(?:over|under)line\{(?:[^{}]{20}|[^{}]*\\frac)",
    "two numbers with nothing between them": r"\d\.\d+ \d+\.\d|(?<![_^\d])\d \d(?!\d\d)",
    "a product or a row vector": rf"= (?:\\left)?\[(?:{_INDEXED} ?){{2,}}(?:\\right)?\]",
    "scripts of several bases in one": r"[_^]\{[^{}]*\\quad",
    "a prime that left its script": r"(?:\}|[_^]\w)\\prime",
    "an equation's number inside it": r"[\s,.&)\]]\(\d[\d.]*[a-z]?\)\s*(?:\\\\|\\end|\\quad|$)",
    "the dots that lead to its number": r"(?:\\[lc]dots ?){3}\.*\s*(?:\\\\|\\end|$)",
    "an accent on a bracket": r"\\(?:bar|hat|tilde|dot|vec)\{[()\[\],]\}",
}
_PATTERNS = {doubt: re.compile(pattern) for doubt, pattern in _UNUSUAL.items()}
_TEXT = re.compile(r"\\text\{[^{}]{2,}\}")
_OPENS = re.compile(r"[(\[]|\\(?:\{|l(?:lbracket|angle|floor|ceil))")
_CLOSES = re.compile(r"[)\]]|\\(?:\}|r(?:rbracket|angle|floor|ceil))")


def formula_doubts(rows: Sequence[Sequence[Atom]], latex: str) -> Iterator[str]:
    if any(atom.unsure for row in rows for atom in row):
        yield "a glyph that is unknown or out of place"
    starts = sorted((row[0] for row in rows), key=lambda atom: atom.base)
    if any(b.base - a.base < CLOSEST_ROWS * max(a.size, b.size) for a, b in pairwise(starts)):
        yield "rows that overlap"
    for above, below in pairwise(rows):
        if any(
            a.x_gap(b) < a.size and a.y_gap(b) < -SHARED_HEIGHT * a.size
            for a in above
            for b in below
        ):
            yield "rows that overlap"
    yield from latex_doubts(latex)


def latex_doubts(latex: str) -> Iterator[str]:
    bare = _TEXT.sub("x", latex)
    yield from (doubt for doubt, pattern in _PATTERNS.items() if pattern.search(bare))
    yield from grammar_doubts(parse(bare))


def is_unbalanced(latex: str) -> bool:
    """Any bracket may close any other, as in an interval. A bar may open a ket or close a bra."""
    latex = re.sub(r"\\left\S*?(?=\\begin\{array\})", "", latex)
    if "|" in latex:
        latex = re.sub(r"\\[lr]angle", "", latex)
    return len(_OPENS.findall(latex)) != len(_CLOSES.findall(latex))


def is_cut_short(rows: Sequence[Sequence[Atom]]) -> bool:
    """Whether it opens or ends with a sign that lacks its operand."""
    first, last = rows[0][0].text, rows[-1][-1].text
    if last == ">" and any(atom.text == "<" for atom in rows[-1]):
        return False
    # A chain of relations often goes on after a page break or a remark.
    return first in tuple("+×·⋅") or last in RELATIONS or last in tuple("+−×·⋅/∑∏")


def misses_glyphs(glyphs: Iterable[Glyph], latex: str) -> bool:
    """Whether a letter, a digit, a comma or a plus that is printed is not in the LaTeX."""
    printed = Counter(glyph.text for glyph in glyphs)
    # An I may be the second stroke of a letter in blackboard bold.
    printed["I"] -= latex.count("\\mathbb")
    return any(
        latex.count(GREEK.get(text, text)) + (latex.count(text.upper()) if text.islower() else 0)
        < count
        for text, count in printed.items()
        if text in GREEK or text in (",", "+") or (text.isascii() and text.isalnum())
    )
