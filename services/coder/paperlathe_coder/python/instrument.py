"""Rewrites a copy of the source so that it reports what it does to the runner's `probes`.

Unlike a tracer, this costs nothing inside libraries, and it works in any process that imports
the code.
"""

import ast
from collections.abc import Collection, Sequence
from typing import NamedTuple

from paperlathe.syntax import parse_python
from paperlathe_coder.python.marks import first_line, sources_of, statements_in
from paperlathe_coder.python.runner.sources import PROBES
from paperlathe_coder.python.source import Files, Function, Source, last_name
from paperlathe_coder.python.structure import Structure

_COMPILERS = {"script", "script_method", "njit", "vectorize", "guvectorize"}


class Rival(NamedTuple):
    """A surviving mutant of a condition, which is evaluated beside it each time."""

    edit: str
    path: str
    span: tuple[int, int]
    text: str


def place_of(source: Source, node: ast.stmt | ast.expr | ast.arg) -> str:
    return f"{source.path}:{node.lineno}:{node.col_offset}:{node.end_lineno}:{node.end_col_offset}"


def function_key(source: Source, function: Function) -> str:
    """Its path and the line that its code object starts at."""
    return f"{source.path}:{first_line(function)}"


def block_of(statement: ast.stmt, structure: Structure) -> str:
    """The probe that tells whether a statement ran. One serves a whole run of plain statements."""
    compiled = [up for up in structure.ancestors(statement) if is_compiled(up)]
    node = structure.statement_of(compiled[-1]) if compiled else statement
    while isinstance(owner := structure.parent[node], ast.ClassDef):
        node = owner
    block = next(each for each in _blocks(structure.parent[node]) if node in each)
    leader = [each for each in _leaders(block) if block.index(each) <= block.index(node)][-1]
    return place_of(structure.source_of(statement), leader)


def is_compiled(node: ast.AST) -> bool:
    """A function that TorchScript or Numba compiles, and that must therefore stay as it is."""
    decorators = node.decorator_list if isinstance(node, Function) else []
    return any(
        last_name(each) in _COMPILERS
        or (last_name(each) == "jit" and "jax" not in ast.unparse(each))
        for each in decorators
    )


def instrumented_files(
    files: Files, watched: Collection[str], compared: Collection[str], rivals: Sequence[Rival] = ()
) -> Files:
    """`watched` has the places whose values are wanted, and `compared` the functions' keys."""
    python = (source for source in sources_of(files) if source.tree)
    probed = {s.path: _instrumented(_Instrumenter(s, watched, compared, rivals)) for s in python}
    return {**files, **{path: text.encode() for path, text in probed.items()}}


def _instrumented(instrumenter: "_Instrumenter") -> str:
    tree = parse_python(instrumenter.source.text)
    instrumenter.visit(tree)
    future = [s for s in tree.body if isinstance(s, ast.ImportFrom) and s.module == "__future__"]
    head = [*tree.body[: ast.get_docstring(tree) is not None], *future]
    imports = parse_python(f"import _paperlathe_runner.probes as {PROBES}").body
    tree.body = [*head, *imports, *(each for each in tree.body if each not in head)]
    return ast.unparse(ast.fix_missing_locations(tree))


def _blocks(node: ast.AST) -> list[list[ast.stmt]]:
    found = (getattr(node, field, None) for field in ("body", "orelse", "finalbody"))
    return [block for block in found if isinstance(block, list) and block]


def _leaders(block: list[ast.stmt]) -> list[ast.stmt]:
    """The first statement, and each that follows one which may jump."""
    return [
        statement
        for before, statement in zip([None, *block], block, strict=False)
        if before is None or next(statements_in(before), None)
    ]


class _Instrumenter(ast.NodeTransformer):
    def __init__(
        self,
        source: Source,
        watched: Collection[str],
        compared: Collection[str],
        rivals: Sequence[Rival],
    ) -> None:
        self.source, self.watched, self.compared = source, watched, compared
        self.rivals = [each for each in rivals if each.path == source.path]

    def visit(self, node: ast.AST) -> ast.AST:
        if is_compiled(node):
            return node
        place = place_of(self.source, node) if isinstance(node, ast.expr) else None
        self.generic_visit(node)
        if not isinstance(node, ast.ClassDef):
            for block in _blocks(node):
                self._probe(node, block)
        if isinstance(node, ast.FunctionDef) and function_key(self.source, node) in self.compared:
            node.decorator_list.append(_call("compared", function_key(self.source, node)))
        if not isinstance(node, ast.expr):
            return node
        span = self.source.span(node) if self.rivals else None
        if place in self.watched:
            node = _call("saw", str(place), node)
        for rival in (each for each in self.rivals if each.span == span):
            if other := _deferred(rival.text):
                node = _call("chose", rival.edit, node, other)
        return node

    def _probe(self, owner: ast.AST, block: list[ast.stmt]) -> None:
        for leader in _leaders(block):
            ran = ast.Attribute(ast.Name(PROBES), "ran")
            probes = [ast.Expr(ast.Subscript(ran, ast.Constant(place_of(self.source, leader))))]
            if isinstance(owner, Function) and leader is block[0]:
                probes += [
                    ast.Expr(_call("saw", place, ast.Name(parameter.arg)))
                    for parameter in ast.walk(owner.args)
                    if isinstance(parameter, ast.arg)
                    and (place := place_of(self.source, parameter)) in self.watched
                ]
            is_text = isinstance(leader, ast.Expr) and isinstance(leader.value, ast.Constant)
            at = block.index(leader) + is_text
            block[at:at] = probes


def _deferred(text: str) -> ast.expr | None:
    """The expression as a lambda, unless evaluating it once more could change the run."""
    [statement] = parse_python(f"lambda: ({text})").body
    nodes = list(ast.walk(statement))
    calls = {last_name(node) for node in nodes if isinstance(node, ast.Call)}
    has_effect = any(isinstance(node, ast.NamedExpr | ast.Await | ast.Yield) for node in nodes)
    is_pure = not has_effect and calls <= {"len", "abs", "min", "max", "int", "float", "item"}
    return statement.value if is_pure and isinstance(statement, ast.Expr) else None


def _call(name: str, key: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(ast.Attribute(ast.Name(PROBES), name), [ast.Constant(key), *arguments], [])
