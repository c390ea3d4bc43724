"""The code that several readings share. Each gets only what it uses, so a fault stays local."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from paperlathe.syntax import parse_python
from paperlathe_coder.python.marks import first_line


@dataclass(frozen=True)
class _Statement:
    text: str
    binds: frozenset[str]
    uses: frozenset[str]


@dataclass
class Helpers:
    _statements: list[_Statement] = field(default_factory=list)

    def add(self, code: str) -> None:
        """It replaces earlier code that bound the same names or none, unless it repeats that."""
        if fresh := list(_statements(code)):
            rebound = frozenset().union(*(each.binds for each in fresh))
            kept = [each for each in self._statements if each in fresh or each.binds - rebound]
            self._statements = kept + [each for each in fresh if each not in kept]

    def before(self, reading: str) -> str:
        """The reading, after the helpers that it uses and those that only have an effect."""
        own = list(_statements(reading))
        needed = [each for each in self._statements if not each.binds]
        while True:
            used = frozenset().union(*(each.uses for each in (*own, *needed)))
            found = [each for each in self._statements if each in needed or each.binds & used]
            if found == needed:
                return "".join(f"{each.text}\n\n" for each in needed) + reading
            needed = found


def _statements(code: str) -> Iterator[_Statement]:
    """None of code that does not parse. A reading that needs it then fails, and is sent back."""
    lines = code.split("\n")
    with suppress(SyntaxError):
        for node in parse_python(code).body:
            text = "\n".join(lines[first_line(node) - 1 : node.end_lineno])
            names = frozenset(each.id for each in ast.walk(node) if isinstance(each, ast.Name))
            yield _Statement(text, frozenset(_bound(node)), names)


def _bound(node: ast.stmt) -> list[str]:
    """None for a statement that may do more than define names, such as a loop or a call."""
    match node:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            return [name]
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AugAssign(target=ast.Name(id=name)):
            return [name]
        case ast.Import(names=names) | ast.ImportFrom(names=names) if names[0].name != "*":
            return [each.asname or each.name.partition(".")[0] for each in names]
    return []
