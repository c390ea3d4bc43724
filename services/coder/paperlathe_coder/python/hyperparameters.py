"""A hyperparameter's literal: whether it is the paper's number, and how to change it."""

import ast
import math
import operator
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from paperlathe.plan import Requirement
from paperlathe_coder.python.marks import TABLE, Mark, defaults_of
from paperlathe_coder.python.source import Edit, Function, Source, last_name, number
from paperlathe_coder.python.weak import compared_in

MAX_LITERALS = 24
_SETTING = re.compile(r"""\s*(?:-\s+)?(?:["']?([\w.-]+)["']?\s*[:=])?([^#;]*)""")
_INLINE_KEY = re.compile(r"""[{,]\s*["']?([A-Za-z_][\w-]*)["']?\s*[:=]""")
_WORD = re.compile(r"""\s*["']?([A-Za-z][\w./-]*)["']?,?\s*""")
_OPPOSITES = {"true": "false", "false": "true", "yes": "no", "no": "yes", "on": "off", "off": "on"}
_NUMBER = re.compile(r"(?<![\w.])[-+]?(?:\d+(?:_\d+)*\.?\d*|\.\d+)(?:[eE][-+]?\d+)?(?![\w.])")
_ARITHMETIC: dict[type[ast.AST], Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,
}


@dataclass(frozen=True)
class Literal:
    source: Source
    start: int
    end: int
    value: float
    node: ast.expr | None = None
    key: str = ""
    """Its name, in a config file."""

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    def equals(self, *values: float) -> bool:
        """Whether it is one of these."""
        return any(math.isclose(self.value, value, rel_tol=1e-12) for value in values)


def stated_values(requirement: Requirement) -> list[float]:
    """A hyperparameter's number, the items of its list, or the ends of its range."""
    return list(requirement.numbers) if requirement.kind == "hyperparameter" else []


def wrong_literal(values: Sequence[float], marks: Sequence[Mark]) -> str | None:
    """Says where the code has other numbers than the paper."""
    found = [(mark, literals) for mark in marks if (literals := literals_of(mark))]
    every = [literal for _, literals in found for literal in literals]
    is_absent = not all(any(literal.equals(value) for literal in every) for value in values)
    for mark, literals in found:
        has_one = any(literal.equals(*values) for literal in literals)
        # Beside a right definition, a marked use such as `1 - BETA` contradicts nothing.
        if is_absent or (_is_definition(mark) and not has_one):
            stated = ", ".join(f"{value:.12g}" for value in values)
            written = ", ".join(literal.text for literal in (every if is_absent else literals))
            place = f"{mark.location.path}:{mark.location.line}"
            return f"The paper gives {stated}, but {place} has {written}."
    return None


def defining_literals(values: Sequence[float], marks: Sequence[Mark]) -> list[Literal]:
    definitions = [mark for mark in marks if _is_definition(mark) and literals_of(mark)]
    literals = (each for mark in definitions or marks for each in literals_of(mark))
    return [literal for literal in dict.fromkeys(literals) if literal.equals(*values)]


def literal_mutants(literals: Iterable[Literal]) -> list[Edit]:
    """The changes are large: the number is checked by reading, and these show that it is used."""
    return [
        Edit(literal.source, literal.start, literal.end, _spelled(other))
        for literal in literals
        for other in _other_values(literal)
    ]


def setting_mutants(mark: Mark) -> list[Edit]:
    """Changes to a marked setting of any kind of requirement: its numbers, switches and names."""
    source, edits = mark.source, literal_mutants(literals_of(mark)[:MAX_LITERALS])
    if mark.node is None:
        for line in range(mark.location.line, mark.location.end_line + 1):
            _, start, text = _setting_on(source, line)
            if (word := _WORD.fullmatch(text)) and not _NUMBER.fullmatch(word[1]):
                edit = Edit(source, start + word.start(1), start + word.end(1), _other(word[1]))
                edits.append(edit)
    elif isinstance(value := getattr(mark.node, "value", None), ast.Constant):
        other = _other(value.value) if isinstance(value.value, str) else not value.value
        if isinstance(value.value, bool | str):
            edits.append(Edit(source, *source.span(value), repr(other)))
    return edits


def keys_of(mark: Mark) -> list[str]:
    """The keys under a mark in a config file that hold numbers, a switch or a name."""
    lines = range(mark.location.line, mark.location.end_line + 1)
    settings = (_setting_on(mark.source, line) for line in lines)
    named = [key for key, _, text in settings if _WORD.fullmatch(text)]
    return [*filter(None, dict.fromkeys([*(each.key for each in literals_of(mark)), *named]))]


def _other(word: str) -> str:
    return _OPPOSITES.get(word.lower(), f"not-{word}")


def _spelled(value: float) -> str:
    """Without an exponent, which YAML would read as text."""
    return repr(value) if "e" not in repr(value) else f"{value:.1f}"


def _other_values(literal: Literal) -> list[float]:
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


def literals_of(mark: Mark) -> list[Literal]:
    source = mark.source
    if mark.node is None:
        place = mark.location
        return [] if mark.is_web else config_literals(source, place.line, place.end_line)
    defaults = defaults_of(mark.node) if isinstance(mark.node, Function) else []
    numbers = [pair for _, default in defaults for pair in numbers_in(default)]
    return [
        Literal(source, *source.span(node), value, node)
        for node, value in numbers or numbers_in(mark.node)
    ]


def config_literals(source: Source, first: int, last: int) -> list[Literal]:
    literals, key = [], ""
    for line in range(first, last + 1):
        named, start, text = _setting_on(source, line)
        key = named or key
        for found in _NUMBER.finditer(text):
            own = [key, *_INLINE_KEY.findall(text, 0, found.start())][-1]
            span = start + found.start(), start + found.end()
            literals.append(Literal(source, *span, float(found[0]), key=own))
    return literals


def _setting_on(source: Source, line: int) -> tuple[str, int, str]:
    """A line's key, where its value starts, and the value. A list's further lines have no key."""
    setting = _SETTING.match(text := source.lines[line - 1])
    if not setting or TABLE.match(text):
        return "", 0, ""
    return setting[1] or "", source.offset(line) + setting.start(2), setting[2]


def numbers_in(node: ast.AST) -> Iterator[tuple[ast.expr, float]]:
    if isinstance(node, ast.expr) and (value := _evaluate(node)) is not None:
        yield node, value
    elif isinstance(node, ast.Subscript):
        yield from numbers_in(node.value)
    elif not isinstance(node, ast.JoinedStr | ast.Assert | ast.Raise):
        for child in ast.iter_child_nodes(node):
            yield from numbers_in(child)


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
