"""Which statements belong to a requirement."""

import ast
from collections.abc import Collection, Iterator

from paperlathe_coder.python.marks import Mark, marks_in, statements_in
from paperlathe_coder.python.operators import is_message, sites_in
from paperlathe_coder.python.source import Function


def own_statements(id: str, mark: Mark) -> list[ast.stmt | ast.expr]:
    """Those under the mark, less input guards and what is marked for other requirements.

    A compound statement stands for its header alone.
    """
    if mark.node is None:
        return []
    if isinstance(mark.node, ast.expr):
        return [mark.node]
    others = {other.node for other in marks_in(mark.source) if id not in other.ids}
    own = list(statements_under(mark.node, others))
    if any(sites_in(mark.source, statement) for statement in own):
        return [*own]
    return [*statements_under(mark.node)]


def own_lines(id: str, mark: Mark) -> set[int]:
    return {line for node in own_statements(id, mark) for line in lines_of(node)}


def lines_of(node: ast.stmt | ast.expr) -> range:
    inner = next(statements_in(node), None)
    last = max(node.lineno, inner.lineno - 1) if inner else node.end_lineno or node.lineno
    return range(node.lineno, last + 1)


def statements_under(
    statement: ast.stmt, skipped: Collection[ast.AST | None] = ()
) -> Iterator[ast.stmt]:
    if statement in skipped or isinstance(statement, ast.Assert | ast.Raise):
        return
    inner = list(statements_in(statement))
    if isinstance(statement, ast.If) and only_complains(statement.body):
        inner = statement.orelse
    elif not isinstance(statement, Function | ast.ClassDef):
        yield statement
    for each in inner:
        yield from statements_under(each, skipped)


def only_complains(body: list[ast.stmt]) -> bool:
    return isinstance(body[-1], ast.Raise) or all(
        is_message(each.value)
        if isinstance(each, ast.Expr)
        else isinstance(each, ast.If) and not each.orelse and only_complains(each.body)
        for each in body
    )
