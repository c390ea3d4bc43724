"""A repository's files as text, and edits to that text."""

import ast
import io
import re
import tokenize
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import accumulate
from pathlib import PurePosixPath

from paperlathe.syntax import parse_python

Files = Mapping[str, bytes]
Function = ast.FunctionDef | ast.AsyncFunctionDef


def is_test_file(path: str) -> bool:
    file = PurePosixPath(path)
    return file.parts[0] == "tests" and (file.match("test_*.py") or file.match("*_test.py"))


def last_name(node: ast.AST) -> str:
    """`sqrt` for `np.sqrt(x)`, `eps` for `self.eps` or `config["eps"]`."""
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return name
        case ast.Subscript(slice=ast.Constant(value=str(key))):
            return key
        case ast.Call(func=function):
            return last_name(function)
    return ""


def number(node: ast.AST) -> float | None:
    match node:
        case ast.Constant(value=int() | float() as value) if not isinstance(value, bool):
            return value
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            inner = number(operand)
            return None if inner is None else -inner
    return None


@dataclass(frozen=True, eq=False)
class Source:
    """Equal only to itself, so that what is cached for it refers to its own syntax tree."""

    path: str
    text: str

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def tree(self) -> ast.Module | None:
        """None unless this is Python that parses."""
        if not self.path.endswith(".py"):
            return None
        try:
            return parse_python(self.text)
        except SyntaxError:
            return None

    @cached_property
    def functions(self) -> list[Function]:
        """Outer ones first."""
        return [n for n in ast.walk(self.tree) if isinstance(n, Function)] if self.tree else []

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.lines)]

    def offset(self, line: int, column: int = 0) -> int:
        # The syntax tree counts columns in UTF-8 bytes.
        return self._starts[line - 1] + len(self.lines[line - 1].encode()[:column].decode())

    def span(self, node: ast.expr | ast.stmt) -> tuple[int, int]:
        return (
            self.offset(node.lineno, node.col_offset),
            self.offset(node.end_lineno or node.lineno, node.end_col_offset or 0),
        )

    def segment(self, node: ast.expr) -> str:
        start, end = self.span(node)
        return self.text[start:end]


@lru_cache(maxsize=256)
def read_source(path: str, data: bytes) -> Source:
    try:
        encoding, _ = tokenize.detect_encoding(io.BytesIO(data).readline)
        text = data.decode(encoding, "replace")
    except (SyntaxError, LookupError):
        text = data.decode("utf-8-sig", "replace")
    return Source(path, re.sub(r"\r\n?", "\n", text))


@dataclass(frozen=True)
class Edit:
    """A change in one place of one file."""

    source: Source
    start: int
    end: int
    replacement: str
    shown: str | None = None
    """A plainer spelling of the replacement, for the diff."""

    @property
    def text(self) -> str:
        text = self.source.text
        return text[: self.start] + self.replacement + text[self.end :]

    @property
    def line(self) -> int:
        return self.source.text.count("\n", 0, self.start) + 1

    @property
    def diff(self) -> str:
        text = self.source.text
        head = text[: self.start].rpartition("\n")[2]
        tail = text[self.end :].partition("\n")[0]
        sides = (("-", text[self.start : self.end]), ("+", self.shown or self.replacement))
        indent = len(head) - len(head.lstrip())
        return "\n".join(
            f"{sign} {line[:indent].lstrip()}{line[indent:]}"
            for sign, middle in sides
            for line in (head + middle + tail).split("\n")
        )
