"""All that a requirement's value is computed from, beyond the statements that are marked."""

import ast
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from paperlathe_coder.python.marks import Mark
from paperlathe_coder.python.operators import is_message
from paperlathe_coder.python.source import Function, last_name
from paperlathe_coder.python.statements import own_statements, statements_under
from paperlathe_coder.python.structure import Structure, header_of, read_by, written_by

SHORT_FUNCTION = 12
"""Up to this many statements, what follows a marked one is taken to finish its computation."""
THIN_CALLER = 4
_NOT_MATHS = re.compile(
    r"(^|_)(plot|chart|save|write|dump|print|report|render|format|parse|parser|check|validate"
    r"|require|ensure|seed|device|download|fetch|progress|checkpoint)(_|$)"
)
_RANDOM = re.compile(r"rand\w*|normal_?|uniform_?|standard_normal|gauss|Parameter|init\w*")


@dataclass(frozen=True)
class Part:
    statement: ast.stmt | ast.expr
    role: Literal["marked", "unmarked", "caller"]
    call: ast.Call | None = None
    """In a caller that does much else, only this call's arguments belong to the computation."""


def computation_of(
    id: str, structure: Structure, executed: Collection[tuple[str, int]], numbers: Collection[str]
) -> list[Part]:
    """The marked statements, then the rest of their functions, their helpers and their callers.

    What is marked for another requirement is left to that one, unless it is among `numbers`, the
    hyperparameters. `executed` has the lines that the requirement's tests run.
    """
    marks = structure.marks.get(id, [])
    own = list(dict.fromkeys(node for mark in marks for node in own_statements(id, mark)))
    walk = _Walk(structure, executed, _marked_for_others(id, structure, numbers), set(own))
    functions = list(dict.fromkeys(filter(None, map(structure.function_of, own))))
    unmarked = [node for function in functions for node in walk.rest_of(function)]
    queue = [*own, *unmarked]
    for statement in queue:
        found = walk.fresh(walk.sources_of(statement, functions))
        unmarked += found
        queue += found
    callers = dict(pair for function in functions for pair in walk.calls_of(function))
    return [
        *(Part(node, "marked") for node in own),
        *(Part(node, "unmarked") for node in unmarked),
        *(Part(node, "caller", callers[node]) for node in walk.fresh(callers)),
    ]


def _marked_for_others(id: str, structure: Structure, numbers: Collection[str]) -> set[ast.AST]:
    def is_theirs(mark: Mark) -> bool:
        is_constant = mark.node is not None and structure.function_of(mark.node) is None
        is_constant &= not isinstance(mark.node, Function | ast.ClassDef)
        return id not in mark.ids and (is_constant or not set(mark.ids) <= set(numbers))

    return {
        node
        for other, marks in structure.marks.items()
        for mark in marks
        if is_theirs(mark)
        for node in own_statements(other, mark)
    }


@dataclass
class _Walk:
    structure: Structure
    executed: Collection[tuple[str, int]]
    theirs: set[ast.AST]
    taken: set[ast.AST]

    def fresh(self, statements: Iterable[ast.stmt]) -> list[ast.stmt]:
        new = [s for s in dict.fromkeys(statements) if s not in self.taken and s not in self.theirs]
        self.taken.update(new)
        return new

    def rest_of(self, function: Function) -> list[ast.stmt]:
        body = list(statements_under(function))
        found = [each for each in body if each in self.taken]
        if len(body) <= SHORT_FUNCTION:
            returned = self._feeding(body, [s for s in body if isinstance(s, ast.Return)])
            for statement in body:
                if statement in returned and any(read_by(statement) & written_by(s) for s in found):
                    found.append(statement)
        return self.fresh(self._feeding(body, found))

    def _feeding(self, body: list[ast.stmt], wanted: list[ast.stmt]) -> list[ast.stmt]:
        """These statements and those that they depend on, up to another requirement's."""
        found = [each for each in wanted if each in self.taken or each not in self.theirs]
        for statement in found:
            around = set(self.structure.ancestors(statement))
            loops = {up for up in around if isinstance(up, ast.For | ast.While)}
            found += [
                other
                for other in body
                if other not in found
                and other not in self.theirs
                and (other.lineno < statement.lineno or loops & {*self.structure.ancestors(other)})
                and (other in around or written_by(other) & read_by(statement))
            ]
        return found

    def sources_of(self, statement: ast.AST, marked: list[Function]) -> Iterator[ast.stmt]:
        """The helpers and attributes that one statement uses."""
        structure = self.structure
        if isinstance(statement, ast.Expr) and is_message(statement.value):
            return
        for node in header_of(statement):
            if not isinstance(node, ast.Name | ast.Attribute) or isinstance(node.ctx, ast.Store):
                continue
            for helper in structure.referred(node):
                if helper not in marked and self._is_helper(helper, structure.is_guess(node)):
                    yield from statements_under(helper)
            owner = structure.class_of(node)
            if owner and isinstance(node, ast.Attribute) and last_name(node.value) == "self":
                for definition in structure.attribute_definitions(owner, node.attr):
                    builder = structure.function_of(definition)
                    if builder and not _is_initial_weight(definition):
                        yield from self._feeding(list(statements_under(builder)), [definition])

    def _is_helper(self, function: Function, is_guess: bool) -> bool:
        body, path = list(statements_under(function)), self.structure.source_of(function).path
        if _NOT_MATHS.search(function.name) or self.theirs.intersection(body):
            return False
        return not is_guess or any((path, each.lineno) in self.executed for each in body)

    def calls_of(self, function: Function) -> Iterator[tuple[ast.stmt, ast.Call | None]]:
        """Where a caller holds part of the maths: it is thin, or computes what it passes."""
        structure = self.structure
        names = [name for name in structure.references(function) if not structure.is_guess(name)]
        calls = list(filter(None, map(structure.call_of, names)))
        is_generic = len(calls) == 1 and len(list(statements_under(function))) == 1
        for call in calls:
            caller, statement = structure.function_of(call), structure.statement_of(call)
            if caller is None or caller.name == "main" or _NOT_MATHS.search(caller.name):
                continue
            body = list(statements_under(caller))
            arguments = [*call.args, *(keyword.value for keyword in call.keywords)]
            if len(body) <= THIN_CALLER and not self.theirs.intersection(body):
                yield from ((each, None) for each in self._feeding(body, [statement]))
            elif any(isinstance(each, ast.BinOp | ast.UnaryOp) for each in arguments) or (
                is_generic and len(arguments) > 1
            ):
                yield statement, call


def _is_initial_weight(statement: ast.stmt) -> bool:
    """Tests rightly replace random or learned weights, so where those start is no part of them."""
    calls = (node for node in ast.walk(statement) if isinstance(node, ast.Call))
    return any(_RANDOM.fullmatch(last_name(call)) for call in calls)
