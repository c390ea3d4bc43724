"""Highlighted excerpts of a repository's files."""

import ast
from dataclasses import dataclass
from functools import lru_cache

from markupsafe import Markup

from paperlathe.rendering.highlighting import highlight_lines
from paperlathe.report import CodeLocation, TestResult
from paperlathe_coder.python.marks import first_line
from paperlathe_coder.python.source import Files, Function, Source, read_source

MAX_LINES = 60
CONTEXT_LINES = 3


@dataclass(frozen=True)
class Line:
    number: int
    html: Markup
    marked: bool


@dataclass(frozen=True)
class Listing:
    lines: list[Line]
    omitted: int = 0


def code_listing(files: Files, place: CodeLocation) -> Listing:
    """The marked lines, and for a statement or two their neighbours in the same function."""
    source = read_source(place.path, files.get(place.path, b""))
    first, last = place.line, place.end_line
    function = _function_at(source, first)
    if function is None or (function.lineno, function.end_lineno) == (first, last):
        return _listing(source, first, last, range(0))
    top = max(function.lineno, first - CONTEXT_LINES)
    bottom = min(function.end_lineno or last, last + CONTEXT_LINES)
    return _listing(source, top, bottom, range(first, last + 1))


def test_listing(files: Files, test: TestResult) -> Listing:
    source = read_source(test.path, files.get(test.path, b""))
    function = _function_at(source, test.line or 0)
    if function is None:
        return Listing([])
    # The page shows what the `requirement` marker says, so the marker itself is left out.
    others = [d for d in function.decorator_list if ".requirement(" not in ast.unparse(d)]
    first = min(node.lineno for node in [function, *others])
    return _listing(source, first, function.end_lineno or first, range(0))


def _function_at(source: Source, line: int) -> Function | None:
    around = [f for f in source.functions if first_line(f) <= line <= (f.end_lineno or 0)]
    return around[-1] if around else None


def _listing(source: Source, first: int, last: int, marked: range) -> Listing:
    numbered = list(enumerate(_highlighted(source), 1))[first - 1 : last]
    lines = [Line(number, Markup(html), number in marked) for number, html in numbered]
    return Listing(lines[:MAX_LINES], max(0, len(lines) - MAX_LINES))


@lru_cache(maxsize=64)
def _highlighted(source: Source) -> list[str]:
    return highlight_lines(source.path, source.text)
