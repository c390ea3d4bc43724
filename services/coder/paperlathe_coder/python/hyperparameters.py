"""A hyperparameter's literal: whether it is the paper's number, and how to change it."""

import ast
import math
import operator
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from paperlathe.plan import Requirement
from paperlathe_coder.python.marks import Mark, defaults_of
from paperlathe_coder.python.source import Edit, Function, Source, last_name, number
from paperlathe_coder.python.weak import compared_in

_NUMBER = re.compile(r"(?<![\w.])[-+]?(?:\d+(?:_\d+)*\.?\d*|\.\d+)(?:[eE][-+]?\d+)?(?![\w.])")
_ARITHMETIC: dict[type[ast.AST], Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,
}


@dataclass(frozen=True)
class _Literal:
    source: Source
    start: int
    end: int
    value: float

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    def equals(self, value: float) -> bool:
        return math.isclose(self.value, value, rel_tol=1e-12)


def stated_value(requirement: Requirement) -> float | None:
    return requirement.value if requirement.kind == "hyperparameter" else None


def wrong_literal(value: float, marks: Sequence[Mark]) -> str | None:
    """Says where the code has another number than the paper."""
    found = [(mark, literals) for mark in marks if (literals := _literals(mark))]
    wrong = [pair for pair in found if not any(literal.equals(value) for literal in pair[1])]
    for mark, literals in wrong:
        # Beside a right definition, a marked use such as `1 - BETA` contradicts nothing.
        if len(wrong) == len(found) or _is_definition(mark):
            written = ", ".join(literal.text for literal in literals)
            place = f"{mark.location.path}:{mark.location.line}"
            return f"The paper gives {value:.12g}, but {place} has {written}."
    return None


def literal_mutants(value: float, marks: Sequence[Mark]) -> list[Edit]:
    """The changes are large: the number is checked by reading, and these show that it is used."""
    definitions = [mark for mark in marks if _is_definition(mark) and _literals(mark)]
    literals = (each for mark in definitions or marks for each in _literals(mark))
    return [
        Edit(literal.source, literal.start, literal.end, repr(other))
        for literal in dict.fromkeys(literals)
        if literal.equals(value)
        for other in _other_values(literal)
    ]


def _other_values(literal: _Literal) -> list[float]:
    if re.fullmatch(r"[-+\d_* ]+", literal.text) and literal.value == int(literal.value):
        whole = int(literal.value)
        # One of the two may break a shape, and so count for nothing.
        return [whole // 2, whole * 2] if whole > 1 else [abs(whole) + 1]
    return [0.25] if abs(literal.value) < 0.05 else [literal.value / 2]


def _is_definition(mark: Mark) -> bool:
    if isinstance(mark.node, ast.Assign | ast.AnnAssign):
        value = mark.node.value
        return value is not None and (
            _evaluate(value) is not None
            or isinstance(value, ast.Tuple | ast.List)
            or last_name(value).lower() == "field"
        )
    return mark.node is None or isinstance(mark.node, ast.expr)


def _literals(mark: Mark) -> list[_Literal]:
    source = mark.source
    if mark.node is None:
        return [] if mark.is_web else _config_literals(source, mark.location.line)
    defaults = defaults_of(mark.node) if isinstance(mark.node, Function) else []
    numbers = [pair for _, default in defaults for pair in _numbers(default)]
    return [
        _Literal(source, *source.span(node), value)
        for node, value in numbers or _numbers(mark.node)
    ]


def _config_literals(source: Source, line: int) -> list[_Literal]:
    setting = re.match(r"[^:=]*[:=]([^#;]*)", source.lines[line - 1])
    if not setting:
        return []
    start = source.offset(line) + setting.start(1)
    return [
        _Literal(source, start + found.start(), start + found.end(), float(found[0]))
        for found in _NUMBER.finditer(setting[1])
    ]


def _numbers(node: ast.AST) -> Iterator[tuple[ast.expr, float]]:
    if isinstance(node, ast.expr) and (value := _evaluate(node)) is not None:
        yield node, value
    elif isinstance(node, ast.Subscript):
        yield from _numbers(node.value)
    elif not isinstance(node, ast.JoinedStr | ast.Assert | ast.Raise):
        for child in ast.iter_child_nodes(node):
            yield from _numbers(child)


def _evaluate(node: ast.AST) -> float | None:
    """The value of `1e-3`, `10**4` or `1 / 3`."""
    try:
        if isinstance(node, ast.BinOp) and type(node.op) in _ARITHMETIC:
            left, right = _evaluate(node.left), _evaluate(node.right)
            value = (
                None if left is None or right is None else _ARITHMETIC[type(node.op)](left, right)
            )
        else:
            value = number(node)
        return value if value is not None and math.isfinite(value) else None
    except (ArithmeticError, ValueError):
        return None


def without_echoes(tests: Source, marks: Sequence[Mark]) -> str:
    """The tests without assertions that read the setting back, such as `config.beta == 0.9`.

    Those fail for any mutant, whether or not the code uses the setting.
    """
    names = {mark.location.symbol.rpartition(".")[2].strip("_").lower() for mark in marks}
    names |= {"default", "defaults", "kwdefaults"}
    nodes = ast.walk(tests.tree) if tests.tree else ()
    echoes = [
        tests.span(node)
        for node in nodes
        if isinstance(node, ast.Assert | ast.Expr)
        and any(_reads(side, names) for side in compared_in(node))
    ]
    text = tests.text
    for start, end in sorted(echoes, reverse=True):
        text = f"{text[:start]}pass{text[end:]}"
    return text


def _reads(node: ast.expr, names: set[str]) -> bool:
    match node:
        case ast.Tuple() | ast.List():
            return any(_reads(element, names) for element in node.elts)
        case ast.Call(args=[inner, *_]) if last_name(node) in {"approx", "float", "int", "tuple"}:
            return _reads(inner, names)
        case ast.Call():
            return False
        case ast.Subscript() if not last_name(node):
            return _reads(node.value, names)
    name = last_name(node).strip("_").lower()
    return name in names or f"default_{name}" in names
