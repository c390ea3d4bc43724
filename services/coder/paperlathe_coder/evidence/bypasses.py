"""Where a hyperparameter is declared as the paper has it, and then not used."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from paperlathe.plan import Requirement
from paperlathe_coder.evidence.unstated import cut_value, stated_literals
from paperlathe_coder.python.carriers import own_names, singular
from paperlathe_coder.python.flows import flow_of, words_around
from paperlathe_coder.python.hyperparameters import Literal, config_literals, stated_values
from paperlathe_coder.python.source import Function, Source
from paperlathe_coder.python.structure import Structure
from paperlathe_coder.python.unused import unread_parameters

_REDUCED = re.compile(r"quick|smoke|small", re.I)


class Bypass(NamedTuple):
    detail: str
    remedy: str


def bypasses_of(requirement: Requirement, structure: Structure) -> Iterator[Bypass]:
    if not (values := stated_values(requirement)):
        return
    if cut := cut_value(requirement, structure):
        place, limit, value = cut
        yield Bypass(
            f"{place} limits it to {limit:.12g}, so the paper's {value:.12g} is not used there.",
            f"Remove the limit at {place}.",
        )
    literals = stated_literals(requirement, structure)
    yield from _ignored(literals, structure)
    for source in structure.sources:
        if source.tree is None and source.path.endswith((".toml", ".yaml", ".yml")):
            yield from _overridden(values, own_names(literals, structure), source, structure)


def _ignored(literals: Sequence[Literal], structure: Structure) -> Iterator[Bypass]:
    for parameter in flow_of(literals, structure).defaults:
        function = next(up for up in structure.ancestors(parameter) if isinstance(up, Function))
        if parameter.arg in unread_parameters(function, structure):
            yield Bypass(
                f"`{function.name}` never uses its argument `{parameter.arg}`, which holds "
                "the value.",
                "Use it, or remove it.",
            )


def _overridden(
    values: Sequence[float], names: set[str], config: Source, structure: Structure
) -> Iterator[Bypass]:
    """An experiment may pick from a list, but it may not bring a number of its own."""
    places = (mark.location for marks in structure.marks.values() for mark in marks)
    marked = {n for p in places if p.path == config.path for n in range(p.line, p.end_line + 1)}
    for each in config_literals(config, 1, len(config.lines)):
        if singular(each.key) not in names or each.equals(0, *values):
            continue
        line = config.text.count("\n", 0, each.start) + 1
        if line not in marked and not any(map(_REDUCED.search, words_around(each))):
            place = f"{config.path}:{line}"
            yield Bypass(
                f"{place} sets `{each.key}` to {each.text} at full scale, which the paper does "
                "not give for it.",
                f"Remove that setting at {place}, or mark it with the requirement that gives it.",
            )
