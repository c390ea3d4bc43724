"""The number that an expression always has, be it a literal or a name that nothing else sets."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from paperlathe_coder.python.hyperparameters import numbers_in
from paperlathe_coder.python.marks import assigned, defaults_of
from paperlathe_coder.python.source import Function, last_name
from paperlathe_coder.python.structure import Structure, parameters_of, variables_of

_DEPTH = 6
_EPSILONS = {"float16": 2**-10, "bfloat16": 2**-7, "float32": 2**-23, "float64": 2**-52}


@dataclass(frozen=True)
class Fixed:
    value: float
    origin: ast.expr
    """Where the number is written."""


def fixed_number(node: ast.expr, structure: Structure, depth: int = _DEPTH) -> Fixed | None:
    if (first := next(numbers_in(node), None)) and first[0] is node:
        return Fixed(first[1], node)
    inner, sign, offset = definition_of(node, structure), 1, 0
    match node:
        case ast.UnaryOp(op=ast.USub()):
            inner, sign = node.operand, -1
        case ast.BinOp(left=ast.Constant(value=1), op=ast.Sub()):
            inner, sign, offset = node.right, -1, 1
        case ast.Call(args=[only]) if last_name(node) in ("int", "float", "tensor"):
            inner = only
        case ast.Attribute(attr="eps", value=ast.Call(args=[dtype]) as call):
            if last_name(call) == "finfo" and last_name(dtype) in _EPSILONS:
                return Fixed(_EPSILONS[last_name(dtype)], node)
    found = fixed_number(inner, structure, depth - 1) if inner and depth else None
    return found and Fixed(offset + sign * found.value, found.origin)


def items_of(node: ast.expr, structure: Structure) -> list[ast.expr]:
    """Those of a tuple or list that is written out, here or under this name."""
    return list(getattr(definition_of(node, structure) or node, "elts", []))


def definition_of(node: ast.expr, structure: Structure) -> ast.expr | None:
    """The one expression that a name, an attribute or an entry stands for."""
    found = list(_definitions(node, structure))
    return found[0] if len(found) == 1 else None


def _definitions(node: ast.expr, structure: Structure) -> Iterator[ast.expr | None]:
    function = structure.function_of(node)
    match node:
        case ast.Name(id=name) if function and name in variables_of(function):
            for each in ast.walk(function):
                if isinstance(each, ast.arg) and each.arg == name:
                    default = dict(defaults_of(function)).get(each)
                    yield None if default and _is_passed(name, function, structure) else default
                elif isinstance(each, ast.Name) and each.id == name and not _is_read(each):
                    yield _value_in(structure.statement_of(each), name)
        case ast.Name(id=name):
            yield from (_value_in(each, name) for each in structure.constant(node))
        case ast.Attribute(attr=name):
            shared = structure.shared_value(node)
            yield from (_value_in(each, name) for each in shared)
            if not shared:
                yield from _attributes(structure).get(name, [])
        case ast.Subscript(slice=ast.Constant(value=key)):
            match definition_of(node.value, structure):
                case ast.Tuple(elts=items) | ast.List(elts=items) if isinstance(key, int):
                    yield from items[key : key + 1]
                case ast.Dict(keys=keys, values=values):
                    pairs = zip(keys, values, strict=True)
                    yield from (v for k, v in pairs if getattr(k, "value", None) == key)
        case ast.Call(args=[ast.Constant(value=str(key)), default]) if last_name(node) == "get":
            yield None if is_configured(key, structure) else default


def _is_read(name: ast.Name | ast.Attribute) -> bool:
    return isinstance(name.ctx, ast.Load)


def _value_in(statement: ast.stmt, name: str) -> ast.expr | None:
    if not isinstance(statement, ast.Assign | ast.AnnAssign):
        return None
    target, value = assigned(statement)[0], statement.value
    pairs = zip(getattr(target, "elts", []), getattr(value, "elts", []), strict=False)
    return next((v for each, v in [(target, value), *pairs] if last_name(each) == name), None)


@lru_cache(maxsize=8)
def _attributes(structure: Structure) -> dict[str, list[ast.expr | None]]:
    """All that is assigned to an attribute or a field of each name."""
    found: dict[str, list[ast.expr | None]] = {}
    passed = {node.arg for node in structure.parent if isinstance(node, ast.keyword)}
    for node, parent in structure.parent.items():
        if isinstance(node, ast.Attribute) and not _is_read(node):
            value = _value_in(structure.statement_of(node), node.attr)
            found.setdefault(node.attr, []).append(value)
        elif isinstance(node, ast.AnnAssign) and isinstance(parent, ast.ClassDef) and node.value:
            name = last_name(node.target)
            is_set = name in passed or is_configured(name, structure)
            found.setdefault(name, []).append(None if is_set else node.value)
    return found


def _is_passed(name: str, function: Function, structure: Structure) -> bool:
    references = structure.references(function)
    if function.name == "__init__" and (owner := structure.class_of(function)):
        references = structure.reads.get(owner.name, [])
    before = [*parameters_of(function), name].index(name)
    calls = list(filter(None, map(structure.call_of, references)))
    is_named = any(isinstance(n, ast.keyword) and n.arg == name for n in structure.parent)
    return is_named or is_configured(name, structure) or any(len(c.args) > before for c in calls)


def is_configured(name: str, structure: Structure) -> bool:
    key = re.compile(rf"""(^|[{{,])\s*["']?{re.escape(name)}["']?\s*[=:]""", re.M)
    return any(key.search(source.text) for source in structure.sources if source.tree is None)


def is_marked(node: ast.AST, structure: Structure) -> bool:
    """Whether it is a marked setting, which the requirement of that mark answers for."""
    marked = {mark.node for marks in structure.marks.values() for mark in marks}
    statement = structure.statement_of(node)
    is_setting = isinstance(statement, ast.Assign | ast.AnnAssign) and statement in marked
    return node in marked or (is_setting and structure.function_of(statement) is None)
