"""Finds a formula's arithmetic that a switch keeps the program from ever running."""

import ast
import re
from collections.abc import Callable, Iterator, Sequence

from paperlathe_coder.python.operators import is_arithmetic
from paperlathe_coder.python.source import Function, last_name
from paperlathe_coder.python.structure import Structure, header_of, read_by, written_by

OFFERS_A_CHOICE = re.compile(
    r"\b(option(al|ally|s)?|opt\.|alternative(s|ly)?|variants?|(can|may) also|if desired)(?!\w)",
    re.I,
)


def switched_off(
    marked: Sequence[ast.stmt], structure: Structure, ran: Callable[[ast.stmt], bool]
) -> Iterator[tuple[ast.stmt, ast.If]]:
    """Each statement with its switch. A branch that depends on the data may rightly never run."""
    maths = [each for each in marked if _computes(each)]
    for statement in (each for each in maths if not ran(each)):
        for branch, other_side in _branches_to(statement, structure):
            has_alternative = any(
                ran(each) and {each, *structure.ancestors(each)} & {*other_side} for each in maths
            )
            # `if decay: x -= decay * x` is the same formula whether it runs or not.
            is_coefficient = read_by(branch) & read_by(statement)
            is_switch = ran(branch) and _is_switch(branch.test, structure)
            # If its side was entered, something further in kept it from running.
            was_entered = any(map(ran, _side_of(statement, branch, structure)))
            if is_switch and not (has_alternative or is_coefficient or was_entered):
                yield statement, branch


def _computes(statement: ast.stmt) -> bool:
    is_plain = isinstance(statement, ast.Assign | ast.AnnAssign | ast.Return)
    return isinstance(statement, ast.AugAssign) or (
        is_plain and any(map(is_arithmetic, header_of(statement)))
    )


def _blocks_around(statement: ast.stmt, structure: Structure) -> Iterator[list[ast.stmt]]:
    """From the innermost outwards, each block up to the statement that leads to this one."""
    node: ast.AST = statement
    for parent in structure.ancestors(statement):
        for block in (getattr(parent, name, []) for name in ("body", "orelse")):
            if node in block:
                yield block[: block.index(node) + 1]
        if isinstance(parent, Function):
            return
        node = parent


def _branches_to(
    statement: ast.stmt, structure: Structure
) -> Iterator[tuple[ast.If, list[ast.stmt]]]:
    """Each `if` that decides whether it runs, with what runs in its place."""
    for block in _blocks_around(statement, structure):
        for each in block[:-1]:
            if isinstance(each, ast.If) and isinstance(each.body[-1], ast.Return | ast.Continue):
                yield each, each.body
        if isinstance(parent := structure.parent[block[0]], ast.If):
            if block[0] not in parent.body:
                yield parent, parent.body
            else:
                leaves = isinstance(parent.body[-1], ast.Return | ast.Continue)
                yield parent, parent.orelse + (_after(parent, structure) if leaves else [])


def _after(statement: ast.stmt, structure: Structure) -> list[ast.stmt]:
    parent = structure.parent[statement]
    blocks = (getattr(parent, name, []) for name in ("body", "orelse", "finalbody"))
    block = next(each for each in blocks if statement in each)
    return list(block[block.index(statement) + 1 :])


def _side_of(statement: ast.stmt, branch: ast.If, structure: Structure) -> list[ast.stmt]:
    around = {statement, *structure.ancestors(statement)}
    sides = (branch.body, branch.orelse, _after(branch, structure))
    return next(side for side in sides if around & {*side})


def _is_switch(test: ast.expr, structure: Structure) -> bool:
    """A plain yes or no that the function is given, and does not work out."""
    match test:
        case ast.UnaryOp(op=ast.Not()):
            return _is_switch(test.operand, structure)
        case ast.BoolOp():
            return all(_is_switch(each, structure) for each in test.values)
        case ast.Constant():
            return True
        case ast.Name() | ast.Attribute() | ast.Subscript(slice=ast.Constant(value=str())):
            function = structure.function_of(test)
            statements = (n for n in ast.walk(function or test) if isinstance(n, ast.stmt))
            is_local = any(ast.unparse(test) in written_by(each) for each in statements)
            return not is_local and not last_name(test).startswith("is_")
    return False
