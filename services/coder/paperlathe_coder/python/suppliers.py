"""What calls marked code, sets its options or takes its value, and so can defeat it."""

import ast
import copy
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from paperlathe_coder.python.carriers import carriers_of
from paperlathe_coder.python.hyperparameters import literals_of
from paperlathe_coder.python.marks import CONFIG, TABLE, Mark, assigned
from paperlathe_coder.python.source import Files, Function, Source, last_name
from paperlathe_coder.python.structure import Structure, structure_of

HOPS = 3
"""How many calls an argument is followed back through."""
_REDUCED = re.compile(r"\b(?:quick|small)\b")
_KEY = re.compile(r"\s*(\w+)\s*[:=]")


@dataclass(frozen=True)
class Supplier:
    path: str
    line: int
    text: str


def suppliers(files: Files, requirements: Iterable[str]) -> list[Supplier]:
    """Settings named like its options, users of its values, then its callers, nearest first.

    Callers are matched by name alone, since a method is often called on an object of unknown type.
    """
    structure = structure_of(files)
    marks = [mark for id in requirements for mark in structure.marks.get(id, [])]
    marked = [node for mark in marks for node in _around(mark, structure)]
    settings = [mark for mark in marks if not _around(mark, structure)]
    constants = {
        last_name(target)
        for mark in settings
        if isinstance(mark.node, ast.stmt)
        for target in assigned(mark.node)
    }
    options = {name.lower() for name in constants}.union(*map(_parameters, marked))
    names = constants | {node.name for node in marked if not node.name.startswith("__")}
    found = (
        *_settings(structure.sources, options),
        *_consumers(settings, structure),
        *_callers(names, structure),
    )
    return list(dict.fromkeys(found))


def _around(mark: Mark, structure: Structure) -> list[Function | ast.ClassDef]:
    nodes = (mark.node, *structure.ancestors(mark.node)) if mark.node else ()
    return [node for node in nodes if isinstance(node, Function | ast.ClassDef)]


def _parameters(node: Function | ast.ClassDef) -> set[str]:
    """A class's are those of its constructor, and its fields."""
    if isinstance(node, Function):
        return {each.arg for each in ast.walk(node.args) if isinstance(each, ast.arg)} - {"self"}
    constructors = [e for e in node.body if isinstance(e, Function) and e.name == "__init__"]
    fields = {last_name(target) for each in node.body for target in assigned(each)}
    return fields.union(*map(_parameters, constructors))


def _settings(sources: Iterable[Source], options: set[str]) -> Iterator[Supplier]:
    for source in sources:
        if PurePosixPath(source.path).suffix not in CONFIG:
            continue
        table = ""
        for number, line in enumerate(source.lines, 1):
            if heading := TABLE.match(line):
                table = heading[1]
            elif (key := _KEY.match(line)) and key[1] in options and not _REDUCED.search(table):
                yield Supplier(source.path, number, f"[{table}] {line}" if table else line)


def _consumers(settings: Sequence[Mark], structure: Structure) -> Iterator[Supplier]:
    literals = [each for mark in settings for each in literals_of(mark)]
    for function in filter(None, map(structure.function_of, carriers_of(literals, structure))):
        yield _shown(function, structure)


def _callers(names: set[str], structure: Structure) -> Iterator[Supplier]:
    remaining = [each for source in structure.sources for each in source.functions]
    for _ in range(HOPS):
        found = [each for each in remaining if _mentions(each, names)]
        remaining = [each for each in remaining if each not in found]
        yield from (_shown(each, structure) for each in found)
        names = {_called_as(each, structure) for each in found if _passes_on(each, names)}


def _shown(function: Function, structure: Structure) -> Supplier:
    bare = copy.copy(function)
    bare.body = function.body[1:] if ast.get_docstring(function) else function.body
    return Supplier(structure.source_of(function).path, function.lineno, ast.unparse(bare))


def _mentions(node: ast.AST, names: set[str]) -> bool:
    return any(
        isinstance(each, ast.Name | ast.Attribute) and last_name(each) in names
        for each in ast.walk(node)
    )


def _passes_on(function: Function, names: set[str]) -> bool:
    """Whether it hands a parameter of its own to one of these, so that its callers decide."""
    own = _parameters(function)
    calls = (e for e in ast.walk(function) if isinstance(e, ast.Call) and _mentions(e, names))
    arguments = (each for call in calls for each in (*call.args, *call.keywords))
    return _mentions(function.args, names) or any(_mentions(each, own) for each in arguments)


def _called_as(function: Function, structure: Structure) -> str:
    owner = structure.parent[function]
    is_constructor = function.name == "__init__"
    return owner.name if is_constructor and isinstance(owner, ast.ClassDef) else function.name
