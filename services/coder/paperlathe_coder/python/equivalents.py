"""Idioms of numerical code in which a changed value gives the same result."""

import ast
import re
from functools import lru_cache

from paperlathe_coder.python.source import last_name, number


def is_extreme(node: ast.AST) -> bool:
    """A stand-in for zero or infinity, whose exact size is not meant to matter."""
    value = number(node)
    if value is None:
        return bool(re.fullmatch(r"-?(\w+\.inf|float\('-?inf'\))", ast.unparse(node)))
    return 0 < abs(value) <= 1e-10 or abs(value) >= 1e9


def is_shift(node: ast.AST, scope: ast.AST) -> bool:
    """The maximum that is subtracted before `exp`, and cancels whatever its value."""
    if isinstance(node, ast.Name):
        return node.id in shifts(scope)
    return _is_maximum(node) and _calls_exp(scope)


def _is_maximum(node: ast.AST | None) -> bool:
    return isinstance(node, ast.Call) and last_name(node) in {"max", "amax"} and len(node.args) < 2


@lru_cache(maxsize=1024)
def _calls_exp(scope: ast.AST) -> bool:
    return any(isinstance(n, ast.Call) and last_name(n) == "exp" for n in ast.walk(scope))


@lru_cache(maxsize=1024)
def shifts(scope: ast.AST) -> set[str]:
    maxima = [n for n in ast.walk(scope) if isinstance(n, ast.Assign) and _is_maximum(n.value)]
    return {ast.unparse(node.targets[0]) for node in maxima} if _calls_exp(scope) else set()


@lru_cache(maxsize=1024)
def scale_free(scope: ast.AST) -> set[str]:
    """Values whose scale is lost: `w` in `w / w.sum()`, and those that are only compared."""
    names: set[str] = set()
    compared: set[ast.AST] = set()
    for node in ast.walk(scope):
        match node:
            case (
                ast.BinOp(left=top, op=ast.Div(), right=ast.Call() as total)
                | ast.AugAssign(target=top, op=ast.Div(), value=ast.Call() as total)
            ) if last_name(total) in {"sum", "fsum", "norm"}:
                names |= _variables(top) & _variables(total)
            case ast.Compare():
                compared.update([node.left, *node.comparators])
            case ast.Call() if last_name(node) in {"argmax", "argmin", "argsort", "sign"}:
                compared.update(ast.walk(node))
    reads = [n for n in ast.walk(scope) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)]
    only_compared = {n.id for n in reads} - {n.id for n in reads if n not in compared}
    return names | only_compared


def _variables(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}
