"""Finds, by reading them, tests that no fault in the code could fail."""

import ast
import re
from collections.abc import Iterator, Mapping

from paperlathe_coder.python.source import Function, Source, last_name

_CHECK = re.compile(r"_?(assert|check|verify|expect)\w*|raises|warns|fail|gradcheck")
_EQUALITY = re.compile(r"assert(?!_?(that|true|false))\w+|(all|is)close|array_equal|equal", re.I)
_PURE = {"approx", "abs", "len", "float", "int", "bool", "all", "any", "array", "asarray"}


def weak_tests(source: str) -> dict[str, str]:
    """Each weak test's reason, by name; a method's name is `Class::method`."""
    tree = Source("test.py", source).tree
    if tree is None:
        return {}
    helpers = {node.name: node for node in ast.walk(tree) if isinstance(node, Function)}
    reasons = {
        name: "it is always skipped or expected to fail" if skipped else _weakness(test, helpers)
        for name, test, skipped in _tests(tree, "", False)
    }
    return {name: reason for name, reason in reasons.items() if reason}


def _tests(
    parent: ast.Module | ast.ClassDef, prefix: str, skipped: bool
) -> Iterator[tuple[str, Function, bool]]:
    for node in parent.body:
        match node:
            case ast.Assign(targets=[ast.Name(id="pytestmark")]):
                skipped |= any(map(_skips, getattr(node.value, "elts", [node.value])))
    skipped |= _skips_at_once(parent)
    for node in parent.body:
        off = skipped or any(map(_skips, getattr(node, "decorator_list", [])))
        if isinstance(node, ast.ClassDef):
            yield from _tests(node, f"{prefix}{node.name}::", off)
        elif (
            isinstance(node, Function)
            and node.name.startswith("test")
            and "fixture" not in map(last_name, node.decorator_list)
        ):
            yield prefix + node.name, node, off or _skips_at_once(node)


def _skips_at_once(node: ast.Module | ast.ClassDef | Function) -> bool:
    return any(isinstance(each, ast.Expr) and _skips(each.value) for each in node.body)


def _skips(node: ast.expr) -> bool:
    name = last_name(node)
    arguments = node.args if isinstance(node, ast.Call) else []
    if name in {"skipif", "skipIf", "xfail"} and arguments:
        return isinstance(arguments[0], ast.Constant) and bool(arguments[0].value)
    return name in {"skip", "xfail", "expectedFailure"}


def _weakness(test: Function, helpers: Mapping[str, Function]) -> str | None:
    reasons = list(_assertions(test, helpers))
    if not reasons:
        return "it asserts nothing"
    return reasons[0] if all(reasons) else None


def _assertions(function: Function, helpers: Mapping[str, Function]) -> Iterator[str | None]:
    """For each assertion that the function reaches, what is wrong with it."""
    others = {name: helper for name, helper in helpers.items() if helper is not function}
    for index, statement in enumerate(function.body):
        for node in ast.walk(statement):
            if isinstance(node, ast.Call) and last_name(node) in others:
                yield from _assertions(others[last_name(node)], others)
            elif isinstance(node, ast.Assert | ast.Raise) or (
                isinstance(node, ast.Call) and _CHECK.fullmatch(last_name(node))
            ):
                yield _fault(node, function.body[:index] if node in _top(statement) else [])
        if isinstance(statement, ast.Return):
            return


def _top(statement: ast.stmt) -> list[ast.AST]:
    return [statement, statement.value] if isinstance(statement, ast.Expr) else [statement]


def _fault(assertion: ast.AST, before: list[ast.stmt]) -> str | None:
    sides = compared_in(assertion)
    if isinstance(assertion, ast.Assert):
        constant = _always_true(assertion.test)
    else:
        constant = bool(sides) and all(map(_is_constant, sides))
    if constant:
        return "its assertion is a constant"
    if len(sides) == 2 and _origin(sides[0], before) == _origin(sides[1], before):
        return "it compares an expression with itself"
    return None


def compared_in(node: ast.AST) -> list[ast.expr]:
    """The two sides of an assertion of equality; none for any other node."""
    match node:
        case ast.Assert(test=inner) | ast.Expr(value=inner):
            return compared_in(inner)
        case ast.Compare(ops=[ast.Eq() | ast.Is() | ast.LtE() | ast.GtE()]) if (
            not isinstance(node.left, ast.Call) or last_name(node.left) != "abs"
        ):
            return [node.left, node.comparators[0]]
        case ast.Compare(left=ast.Call(args=[ast.BinOp(op=ast.Sub()) as difference])) if (
            last_name(node.left) == "abs"
        ):
            return [difference.left, difference.right]
        case ast.Call(args=[left, right, *_]) if _EQUALITY.fullmatch(last_name(node)):
            return [left, right]
        case ast.Call(args=[inner]) if last_name(node) == "all":
            return compared_in(inner)
        case ast.Call(func=ast.Attribute(value=inner, attr="all")):
            return compared_in(inner)
        case ast.BoolOp(op=ast.And()):
            return [side for value in node.values for side in compared_in(value)]
    return []


def _always_true(node: ast.expr) -> bool:
    if isinstance(node, ast.BoolOp) and isinstance(node.op, ast.Or):
        return any(map(_always_true, node.values))
    if isinstance(node, ast.Constant):
        # `assert False` in a branch is how some tests fail.
        return bool(node.value)
    return isinstance(node, ast.Tuple) or _is_constant(node)


def _is_constant(node: ast.AST) -> bool:
    if isinstance(node, ast.Call):
        return last_name(node) in _PURE and bool(node.args) and all(map(_is_constant, node.args))
    return not isinstance(node, ast.Name) and all(map(_is_constant, ast.iter_child_nodes(node)))


def _origin(node: ast.expr, before: list[ast.stmt]) -> str:
    """The expression, followed back through the assignments directly above the assertion."""
    if isinstance(node, ast.Call) and last_name(node) == "approx" and node.args:
        return _origin(node.args[0], before)
    calls: set[str] = set()
    for index in reversed(range(len(before))):
        match before[index], node:
            case ast.Assign(targets=[ast.Name(id=name)], value=value), ast.Name(id=wanted):
                calls.update(ast.unparse(n) for n in [value] if isinstance(n, ast.Call))
                if name == wanted:
                    # A method, or another call in between, may have changed some state.
                    stateful = isinstance(value, ast.Call) and isinstance(value.func, ast.Attribute)
                    changed = stateful or calls - {ast.unparse(value)}
                    return name if changed else _origin(value, before[:index])
            case _:
                break
    return ast.unparse(node)
