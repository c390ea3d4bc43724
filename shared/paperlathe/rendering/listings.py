"""Highlighted excerpts of a repository's files."""

import ast
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from markupsafe import Markup

from paperlathe.rendering.highlighting import highlight_lines
from paperlathe.report import CodeLocation, TestResult
from paperlathe.syntax import parse_python

MAX_LINES = 60
CONTEXT_LINES = 3
Function = ast.FunctionDef | ast.AsyncFunctionDef


@dataclass(frozen=True)
class Line:
    number: int
    html: Markup
    marked: bool


@dataclass(frozen=True)
class Listing:
    lines: list[Line]
    omitted: int = 0


@dataclass(frozen=True)
class _File:
    lines: list[str]
    functions: list[Function]
    """Outer ones first."""

    def function_at(self, line: int) -> Function | None:
        around = [f for f in self.functions if _first_line(f) <= line <= (f.end_lineno or 0)]
        return around[-1] if around else None

    def listing(self, first: int, last: int, marked: set[int]) -> Listing:
        numbered = list(enumerate(self.lines, 1))[first - 1 : last]
        lines = [Line(number, Markup(html), number in marked) for number, html in numbered]
        return Listing(lines[:MAX_LINES], max(0, len(lines) - MAX_LINES))


def code_listing(files: Mapping[str, bytes], places: Sequence[CodeLocation]) -> Listing:
    """The marked lines of one symbol, with their neighbours in the same function."""
    file = _read(places[0].path, files.get(places[0].path, b""))
    first, last = min(each.line for each in places), max(each.end_line for each in places)
    marked = {line for each in places for line in range(each.line, each.end_line + 1)}
    if function := file.function_at(first):
        first = min(first, max(function.lineno, first - CONTEXT_LINES))
        last = max(last, min(function.end_lineno or last, last + CONTEXT_LINES))
    return file.listing(first, last, marked)


def test_listing(files: Mapping[str, bytes], test: TestResult) -> Listing:
    file = _read(test.path, files.get(test.path, b""))
    function = file.function_at(test.line or 0)
    if function is None:
        return Listing([])
    # The page shows what the `requirement` marker says, so the marker itself is left out.
    others = [d for d in function.decorator_list if ".requirement(" not in ast.unparse(d)]
    first = min(node.lineno for node in [function, *others])
    return file.listing(first, function.end_lineno or first, set())


def _first_line(function: Function) -> int:
    return min(node.lineno for node in [function, *function.decorator_list])


@lru_cache(maxsize=64)
def _read(path: str, data: bytes) -> _File:
    text = re.sub(r"\r\n?", "\n", data.decode("utf-8-sig", errors="replace"))
    try:
        nodes = list(ast.walk(parse_python(text))) if path.endswith(".py") else []
    except SyntaxError:
        nodes = []
    return _File(highlight_lines(path, text), [n for n in nodes if isinstance(n, Function)])
