"""The expressions that hold a setting's value, and those that stand in for it.

Unlike a flow, this keeps each variable to its function, and so has too few places rather than too
many. What is found here counts against the code without the quick run's word.
"""

import ast
import re
from collections.abc import Iterator, Sequence

from paperlathe_coder.python.conditions import is_plumbing
from paperlathe_coder.python.fixed_numbers import fixed_number, is_marked
from paperlathe_coder.python.flows import bare_name, reads_of, receivers_of, word_of
from paperlathe_coder.python.hyperparameters import Literal
from paperlathe_coder.python.marks import defaults_of
from paperlathe_coder.python.source import Function, last_name
from paperlathe_coder.python.structure import Structure, variables_of

_FALLS_BACK = re.compile(r"get|pop|getattr|setdefault")
_SHORTEST_SHARED = 3
"""A shorter name, such as `p`, means something else in each function."""

_Name = tuple[str, Function | None]


def carriers_of(literals: Sequence[Literal], structure: Structure) -> list[ast.expr]:
    """Each read of the value, or of an item if it is a list."""
    own = own_names(literals, structure)
    queue: list[_Name] = [name for each in literals for name in _first(each, structure)]
    queue += [(name, None) for name in structure.reads if singular(name) in own]
    found: list[ast.expr] = []
    seen: set[_Name] = set()
    for name, scope in queue:
        if (name, scope) not in seen and (scope or len(name) >= _SHORTEST_SHARED):
            seen.add((name, scope))
            reads = reads_of(name, structure)
            for read in (r for r in reads if not scope or scope in structure.ancestors(r)):
                found.append(read)
                queue += _passed_to(read, structure)
    return list(dict.fromkeys(found))


def stand_ins(literals: Sequence[Literal], structure: Structure) -> Iterator[tuple[str, ast.expr]]:
    """What is used under the setting's own name, with that name: defaults, entries, arguments."""
    own = own_names(literals, structure)
    for node in structure.parent:
        pairs: list[tuple[ast.AST | None, ast.expr]] = []
        match node:
            case ast.Dict():
                pairs = [*zip(node.keys, node.values, strict=True)]
            case ast.Call(args=[*_, key, default]) if _FALLS_BACK.fullmatch(last_name(node)):
                pairs = [(key, default)]
            case ast.BoolOp(op=ast.Or(), values=[key, default]):
                pairs = [(key, default)]
            case ast.Call():
                pairs = [(each, each.value) for each in node.keywords]
            case ast.Assign(targets=[target]) if structure.function_of(node):
                pairs = [(target, node.value)]
            case ast.FunctionDef():
                pairs = [*defaults_of(node)]
            case ast.AnnAssign(value=ast.expr() as default) if not structure.function_of(node):
                # Another module's configuration is another model's.
                is_near = any(each.source is structure.source_of(node) for each in literals)
                pairs = [(node.target, default)] * bool(is_near and structure.class_of(node))
        yield from ((word_of(k), value) for k, value in pairs if k and singular(word_of(k)) in own)


def alterations_of(carrier: ast.expr, structure: Structure, *, is_list: bool) -> Iterator[ast.expr]:
    """A part of the list, a multiple or share of the value, or a number that may replace it."""
    parent = structure.parent[carrier]
    match parent:
        case ast.Subscript(slice=ast.Slice() as part) if parent.value is carrier:
            ends = list(filter(None, (part.lower, part.upper, part.step)))
            # Neighbours are paired by `zip(sizes, sizes[1:])`.
            is_paired = last_name(structure.parent[parent]) == "zip"
            if (
                is_list
                and not is_paired
                and ends
                and all(fixed_number(each, structure) for each in ends)
            ):
                yield parent
        case ast.Call(args=[_, _] as both) if last_name(parent) in ("max", "min"):
            other = both[both[0] is carrier]
            # A batch cannot be larger than its data, and a fixed bound is a limit.
            is_usual = last_name(parent) == "min" and not isinstance(other, ast.BinOp)
            names = {singular(name) for name, _ in _passed_to(parent, structure)}
            is_kept = singular(last_name(carrier)) in names
            if is_kept and not is_usual and not fixed_number(other, structure):
                yield parent
        case ast.BinOp(op=ast.FloorDiv(), right=share) if not fixed_number(share, structure):
            if parent.left is carrier:
                yield parent
        case ast.BinOp(op=ast.Mult() | ast.Div() | ast.FloorDiv()):
            other = parent.right if parent.left is carrier else parent.left
            outer: ast.expr = parent
            while isinstance(up := structure.parent[outer], ast.IfExp) or (
                isinstance(up, ast.Call) and last_name(up) in ("max", "min", "int", "round")
            ):
                outer = up
            names = {singular(name) for name, _ in _passed_to(outer, structure)}
            if singular(last_name(carrier)) in names and fixed_number(other, structure):
                yield parent
        case ast.IfExp() if parent.test is not carrier and not is_plumbing(parent.test):
            other = parent.orelse if parent.body is carrier else parent.body
            fixed = fixed_number(other, structure)
            if fixed and fixed.value not in (0, 1) and not is_marked(fixed.origin, structure):
                yield parent


def own_names(literals: Sequence[Literal], structure: Structure) -> set[str]:
    names = {singular(name) for each in literals for name, _ in _first(each, structure)}
    return {name for name in names if len(name) >= _SHORTEST_SHARED}


def singular(name: str) -> str:
    return bare_name(name).removesuffix("s")


def _first(literal: Literal, structure: Structure) -> list[_Name]:
    if literal.node:
        return _passed_to(literal.node, structure)
    return [(literal.key.rpartition(".")[2], None)]


def _passed_to(start: ast.expr, structure: Structure) -> list[_Name]:
    node: ast.AST = start
    for parent in structure.ancestors(start):
        if isinstance(parent, ast.Attribute):
            break
        if isinstance(parent, ast.Call) and last_name(parent) in ("zip", "product"):
            targets = getattr(getattr(structure.parent[parent], "target", None), "elts", [])
            pairs = zip(parent.args, targets, strict=False)
            function = structure.function_of(parent)
            return [(last_name(target), function) for each, target in pairs if each is node]
        if (names := receivers_of(node, parent, structure)) is not None:
            return [name for each in names for name in _scoped(each, parent, structure)]
        node = parent
    return []


def _scoped(name: str, receiver: ast.AST, structure: Structure) -> list[_Name]:
    call = structure.parent[receiver] if isinstance(receiver, ast.keyword) else receiver
    if isinstance(call, ast.Call):
        callees = structure.referred(call.func)
        return [(name, each) for each in callees if name in variables_of(each)] or [(name, None)]
    owner = structure.parent[receiver] if isinstance(receiver, ast.arguments) else None
    function = owner if isinstance(owner, Function) else structure.function_of(receiver)
    is_attribute = any(isinstance(t, ast.Attribute) for t in getattr(receiver, "targets", []))
    is_local = function and name in variables_of(function) and not is_attribute
    return [(name, function if is_local else None)]
