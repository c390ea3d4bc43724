"""The code that several readings share. Each gets only what it uses, so a fault stays local."""

import ast
from dataclasses import dataclass, field

from paperlathe.syntax import parse_python
from paperlathe_coder.python.marks import first_line

FUNCTIONS = frozenset(["inputs", "expected", "actual"])
"""Those of a reading, any of which may be shared."""


@dataclass(frozen=True)
class _Statement:
    text: str
    binds: frozenset[str]
    uses: frozenset[str]


@dataclass
class Helpers:
    _statements: list[_Statement] = field(default_factory=list)
    _unparsed: str = ""
    """Of the latest reply. Its readings get it whole, so that the reader hears of the fault."""

    def add(self, code: str) -> None:
        statements = _statements(code)
        self._statements += statements
        self._unparsed = "" if statements else code

    def before(self, reading: str) -> str:
        """The reading, after the helpers that it uses and those that may have an effect."""
        own = _statements(reading)
        needed = [each for each in self._statements if not each.binds]
        while True:
            used = FUNCTIONS.union(*(each.uses for each in (*own, *needed)))
            found = [each for each in self._statements if not each.binds or each.binds & used]
            if found == needed:
                return "".join(f"{each.text}\n\n" for each in needed) + self._unparsed + reading
            needed = found


def _statements(code: str) -> list[_Statement]:
    """None of code that does not parse."""
    try:
        tree, lines = parse_python(code), code.split("\n")
    except SyntaxError:
        return []
    return [
        _Statement(
            "\n".join(lines[first_line(node) - 1 : node.end_lineno]),
            frozenset(_bound(node)),
            frozenset(each.id for each in ast.walk(node) if isinstance(each, ast.Name)),
        )
        for node in tree.body
    ]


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
