"""What a requirement's code does that its source does not ask for, and small inputs do not show."""

import ast
import math
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from paperlathe.plan import Requirement
from paperlathe_coder.python.carriers import alterations_of, carriers_of, stand_ins
from paperlathe_coder.python.computation import feeders_of, surroundings_of
from paperlathe_coder.python.fixed_numbers import fixed_number, is_marked
from paperlathe_coder.python.flows import is_in_quick_mode
from paperlathe_coder.python.hyperparameters import Literal, defining_literals, stated_values
from paperlathe_coder.python.limits import Limit, limits_in
from paperlathe_coder.python.shortcuts import Shortcut, shortcuts_in, uneven_batches
from paperlathe_coder.python.source import Edit
from paperlathe_coder.python.structure import Structure

_NUMBER = re.compile(r"(?<![\w.])(\d+(?:,\d{3})*(?:\.\d+)?(?:[eE][-+]?\d+)?)( ?\\?%)?")
_POWER = re.compile(r"(?:([\d.]+) ?(?:\\times|\\cdot|[x*×]) ?)?(10|2) ?(?:\^|\*\*)[{(]?(-?\d+)")
_LIMITS = re.compile(
    r"clip|clamp|\bcap|floor|limit|bound|threshold|toleran|truncat|at (most|least)|up to"
    r"|exceed|\b(max|min)(imum)?\b|above|below|(more|less|fewer) than|chunk",
    re.I,
)
_CONVERGES = re.compile(r"converge|toleran", re.I)


@dataclass(frozen=True)
class Unstated:
    statement: ast.stmt
    removal: Edit
    concern: str
    """A sentence on what the code does there."""
    tightened: tuple[Edit, ...] = ()


def unstated_in(
    requirement: Requirement,
    structure: Structure,
    executed: Collection[tuple[str, int]],
    numbers: Collection[str],
    assumptions: Sequence[str],
) -> list[Unstated]:
    """`executed` and `numbers` are those of `computation_of`."""
    finder = _Finder(requirement, structure, assumptions)
    if stated_values(requirement):
        found = list(finder.around_value())
    else:
        statements = surroundings_of(requirement.id, structure, executed, numbers)
        found = [each for statement in statements for each in finder.within(statement)]
        # A caller's batches are its own choice, unless it puts a metric together from them.
        if requirement.kind != "metric":
            found = [each for each in found if not (each.tightened and statements[each.statement])]
    return [each for each in found if not is_in_quick_mode(each.statement, structure)]


def cut_value(requirement: Requirement, structure: Structure) -> tuple[str, float, float] | None:
    """The place of a floor or cap that a hyperparameter cannot pass, its number, and the value."""
    for use in carriers_of(stated_literals(requirement, structure), structure):
        statement = structure.statement_of(use)
        for limit in limits_in(statement, structure):
            if limit.subject is use and not is_in_quick_mode(use, structure):
                value = (max if limit.is_cap else min)(stated_values(requirement))
                if value > limit.value if limit.is_cap else value < limit.value:
                    return _place(statement, structure), limit.value, value
    return None


def stated_literals(requirement: Requirement, structure: Structure) -> list[Literal]:
    marks = structure.marks.get(requirement.id, [])
    return defining_literals(stated_values(requirement), marks)


def _place(node: ast.stmt | ast.expr, structure: Structure) -> str:
    return f"{structure.source_of(node).path}:{node.lineno}"


@dataclass(frozen=True)
class _Finder:
    requirement: Requirement
    structure: Structure
    assumptions: Sequence[str]

    @property
    def _words(self) -> str:
        return f"{self.requirement.text} {self.requirement.source.quote}"

    @property
    def _sentences(self) -> list[str]:
        return [part for each in self.assumptions for part in re.split(r"(?<=\.)\s+", each)]

    def within(self, statement: ast.stmt) -> Iterator[Unstated]:
        for limit in limits_in(statement, self.structure):
            yield from self._limit(statement, limit)
        for shortcut in shortcuts_in(statement, self.structure):
            yield from self._shortcut(statement, shortcut)

    def around_value(self) -> Iterator[Unstated]:
        """Where a hyperparameter is used, in what it is compared with, and in its place."""
        structure, values = self.structure, stated_values(self.requirement)
        literals = stated_literals(self.requirement, structure)
        for use in carriers_of(literals, structure):
            statement, parent = structure.statement_of(use), structure.parent[use]
            for altered in alterations_of(use, structure, is_list=len(values) > 1):
                source = structure.source_of(use)
                concern = (
                    f"{_place(altered, structure)} uses `{ast.unparse(altered)}` in place of the "
                    "paper's value, and no test depends on that."
                )
                if not is_in_quick_mode(altered, structure):
                    yield Unstated(
                        statement, Edit(source, *source.span(altered), source.segment(use)), concern
                    )
            for shortcut in uneven_batches(use, structure):
                yield from self._shortcut(statement, shortcut)
            for each in feeders_of(statement, structure) if isinstance(parent, ast.Compare) else ():
                for limit in limits_in(each, structure):
                    if limit.is_tolerance:
                        yield from self._limit(each, limit)
        for name, node in stand_ins(literals, structure) if len(values) == 1 else ():
            fixed, statement = fixed_number(node, structure), structure.statement_of(node)
            if not fixed or fixed.value in (0, *values) or is_marked(fixed.origin, structure):
                continue
            # Another part of the program may have a setting of the same name.
            assumed = [each for each in self._sentences if _stems(name) <= _stems(each)]
            if not _has_number([self._words, *assumed], fixed.value):
                source, stated = structure.source_of(node), f"{values[0]:.12g}"
                concern = (
                    f"{_place(node, structure)} falls back on {fixed.value:.12g} for `{name}`, "
                    f"where the paper gives {stated}."
                )
                yield Unstated(statement, Edit(source, *source.span(node), stated), concern)

    def _limit(self, statement: ast.stmt, limit: Limit) -> Iterator[Unstated]:
        is_expected = limit.is_guard or (limit.is_tolerance and _CONVERGES.search(self._words))
        if not is_expected and not self._is_given(limit.value, statement):
            what = "tolerance" if limit.is_tolerance else "limit"
            concern = (
                f"{_place(statement, self.structure)} has a {what} of {limit.value:.12g} that "
                "neither the paper nor the assumptions give, and no test depends on it."
            )
            yield Unstated(statement, limit.lifted, concern, limit.tightened)

    def _shortcut(self, statement: ast.stmt, shortcut: Shortcut) -> Iterator[Unstated]:
        if not re.search(shortcut.asked_for, " ".join(self._said_of(statement)), re.I):
            concern = (
                f"{_place(statement, self.structure)} {shortcut.effect}. "
                "The paper does not ask for that, and no test depends on it."
            )
            yield Unstated(statement, shortcut.exact, concern)

    def _is_given(self, value: float, statement: ast.stmt) -> bool:
        own, *assumed = self._said_of(statement)
        return _has_number([own, *filter(_LIMITS.search, assumed)], value)

    def _said_of(self, statement: ast.stmt) -> list[str]:
        """The requirement, then the sentences of assumptions that share two words with it or the
        statement. A plan has so many numbers that a match elsewhere would be chance."""
        topic = _stems(f"{self.requirement.text} {ast.unparse(statement).splitlines()[0]}")
        return [self._words, *(each for each in self._sentences if len(topic & _stems(each)) > 1)]


def _stems(text: str) -> set[str]:
    common = {"with", "that", "from", "each", "this", "than", "whic", "pape", "thei", "when"}
    return {word[:4] for word in re.findall(r"[a-z]{4,}", text.lower())} - common


def _has_number(texts: list[str], value: float) -> bool:
    return any(math.isclose(abs(value), each) for text in texts for each in _numbers_in(text))


def _numbers_in(text: str) -> Iterator[float]:
    for digits, percent in _NUMBER.findall(text):
        yield float(digits.replace(",", "")) / (100 if percent else 1)
    for factor, base, exponent in _POWER.findall(text):
        if len(exponent) < 4 and re.fullmatch(r"(\d+\.?\d*)?", factor) and int(exponent) < 300:
            yield float(factor or 1) * float(base) ** int(exponent)
