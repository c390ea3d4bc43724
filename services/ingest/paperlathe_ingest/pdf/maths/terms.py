"""Parses the LaTeX that the reader writes, so that it can be checked on its own."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from paperlathe_ingest.pdf.maths.symbols import ACCENTS, FUNCTIONS

_TOKEN = re.compile(
    r"\\begin\{array\}\{\w*\}|\\(?:begin|end)\{\w+\}|\\operatorname\*|\\[a-zA-Z]+|\\.|\S"
)
_IGNORED = frozenset([r"\left", r"\right", r"\,", "\\ ", r"\not"])
_TYPEFACE = re.compile(r"\\(math[a-z]+|boldsymbol|text|operatorname\*?|wide[a-z]+|(ov|und)erline)$")
_ARGUMENTS = {r"\frac": 2, r"\binom": 2, r"\overset": 2, r"\underset": 2} | dict.fromkeys(
    [
        *(r"\sqrt", r"\underbrace", r"\overbrace"),
        *(r"\overrightarrow", r"\overleftarrow", r"\substack"),
    ],
    1,
)
BREAKS = ("&", "\\\\")


@dataclass
class Term:
    """A symbol, or a structure such as a fraction, with its scripts. Typefaces and accents are
    left out, and a function's name is its letters."""

    name: str
    parts: list[list["Term"]] = field(default_factory=list)
    below: list["Term"] = field(default_factory=list)
    above: list["Term"] = field(default_factory=list)


def parse(latex: str) -> list[Term]:
    latex = re.sub(r"\\right\.|(?<=\\sqrt)\[[^]]*\]", "", latex)
    return _terms([token for token in reversed(_TOKEN.findall(latex)) if token not in _IGNORED])


def lists_in(terms: list[Term]) -> Iterator[list[Term]]:
    """The list itself, and every script, numerator and the like in it."""
    yield terms
    for term in terms:
        for inner in filter(None, (*term.parts, term.below, term.above)):
            yield from lists_in(inner)


def _terms(tokens: list[str]) -> list[Term]:
    """Takes tokens from the end of the list, up to the end of their group."""
    terms: list[Term] = []
    while tokens and tokens[-1] != "}" and not tokens[-1].startswith("\\end{"):
        if tokens[-1] not in ("_", "^", "'"):
            terms += _argument(tokens) or [Term("")]
            continue
        mark, terms = tokens.pop(), terms or [Term("")]
        if mark != "'" and (terms[-1].below if mark == "_" else terms[-1].above):
            terms.append(Term(""))  # The script of a group, as in {x^k}^T.
        script = terms[-1].below if mark == "_" else terms[-1].above
        script += [Term(r"\prime")] if mark == "'" else _argument(tokens)
    del tokens[-1:]
    return terms


def _argument(tokens: list[str]) -> list[Term]:
    token = tokens.pop() if tokens else ""
    if token == "{":
        return _terms(tokens)
    if token.startswith("\\begin{"):
        return [Term(token, [_terms(tokens)])]
    if token in _ARGUMENTS:
        return [Term(token, [_argument(tokens) for _ in range(_ARGUMENTS[token])])]
    if _TYPEFACE.match(token) or token in ACCENTS.values():
        return _argument(tokens)
    if token[:1] == "\\" and token[1:] in FUNCTIONS:
        return [Term(letter) for letter in token[1:]]
    return [Term(token)]
