"""Bare signatures: what it takes to call some code, with nothing of what that code computes."""

import ast
import copy
from collections.abc import Iterator, Sequence
from itertools import groupby

from paperlathe_coder.python.definitions import Definition, Package
from paperlathe_coder.python.marks import Mark, assigned
from paperlathe_coder.python.source import Function, last_name

HIDDEN = ast.Constant(...)


def bare_signatures(package: Package, marks: Sequence[Mark]) -> dict[str, str]:
    """By import name: the marked definitions and the types that they name.

    Docstrings, bodies and the values of defaults are left out, as each may hold a misreading.
    """
    marked = package.holding(marks)
    lines = {(mark.location.path, mark.location.line) for mark in marks}

    def bare(definition: Definition) -> ast.stmt:
        if isinstance(definition.node, Function | ast.ClassDef) or definition in marked:
            path = definition.source.path
            return _bare(definition.node, {line for each, line in lines if each == path})
        is_alias = isinstance(getattr(definition.node, "value", None), ast.Subscript | ast.Name)
        return definition.node if is_alias else _bare(definition.node, set())

    shown = sorted(package.used_by(marked, bare), key=lambda d: (d.module, d.node.lineno))
    return {
        module: "\n".join(_text(bare(each)) for each in group)
        for module, group in groupby(shown, lambda each: each.module)
    }


def _text(node: ast.stmt) -> str:
    lines = ast.unparse(ast.fix_missing_locations(node)).split("\n")
    compact = "".join(" ..." if line.strip() == "..." else f"\n{line}" for line in lines if line)
    return compact.strip()


def _bare(node: ast.stmt, marked_lines: set[int]) -> ast.stmt:
    node = copy.copy(node)
    if isinstance(node, Function | ast.ClassDef):
        node.decorator_list = [getattr(each, "func", each) for each in node.decorator_list]
    if isinstance(node, Function):
        node.args = arguments = copy.copy(node.args)
        arguments.defaults = [_shown(each) for each in arguments.defaults]
        arguments.kw_defaults = [each and _shown(each) for each in arguments.kw_defaults]
        node.body = [ast.Expr(HIDDEN)]
    elif isinstance(node, ast.ClassDef):
        members = [_bare(each, set()) for each in node.body if _is_offered(each, marked_lines)]
        node.body = [*_attributes(node), *members] or [ast.Expr(HIDDEN)]
    elif isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
        node.value = HIDDEN
    return node


def _is_offered(member: ast.stmt, marked_lines: set[int]) -> bool:
    if isinstance(member, Function):
        is_marked = any(member.lineno <= n <= (member.end_lineno or 0) for n in marked_lines)
        return is_marked or not member.name.startswith("_") or member.name.endswith("__")
    return isinstance(member, ast.Assign | ast.AnnAssign)


def _attributes(owner: ast.ClassDef) -> Iterator[ast.stmt]:
    """What the constructor stores: the state and parameters that a caller can set and read."""
    seen = {last_name(target) for member in owner.body for target in assigned(member)}
    constructors = (
        m for m in owner.body if getattr(m, "name", "") in ("__init__", "__post_init__")
    )
    for node in (each for constructor in constructors for each in ast.walk(constructor)):
        for target in (
            each for whole in assigned(node) for each in getattr(whole, "elts", [whole])
        ):
            match target:
                case ast.Attribute(value=ast.Name(id="self"), attr=name) if name not in seen:
                    seen.add(name)
                    value = _shown(getattr(node, "value", None) or HIDDEN)
                    if isinstance(node, ast.AnnAssign):
                        yield ast.AnnAssign(ast.Name(name), node.annotation, value, 1)
                    else:
                        yield ast.Assign([ast.Name(name)], value)
        match node:
            case ast.Call(
                func=ast.Attribute(attr="register_buffer"), args=[ast.Constant(str(name)), *_]
            ):
                yield ast.Assign([ast.Name(name)], HIDDEN)


def _shown(value: ast.expr) -> ast.expr:
    """`nn.Linear(width, 4 * width, bias=False)` becomes `nn.Linear(width, ..., bias=False)`."""
    match value:
        case ast.Constant(value=None):
            return value
        case ast.Call() if last_name(value)[:1].isupper():
            switches = [each for each in value.keywords if each.arg == "bias"]
            inner = [each if isinstance(each, ast.Name) else _shown(each) for each in value.args]
            return ast.Call(value.func, inner, switches)
        case ast.ListComp(elt=element) | ast.GeneratorExp(elt=element):
            return ast.List([_shown(element), HIDDEN])
    return HIDDEN
