"""What a judge of some requirements must see besides their module: helpers, contracts, callers."""

import ast
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import TypeVar

from paperlathe.document import fenced
from paperlathe.model import Part
from paperlathe.plan import Requirement
from paperlathe_coder.context import StepContext, contract_of
from paperlathe_coder.prompting.briefing import FILE, NEIGHBOUR, contract_part
from paperlathe_coder.python.definitions import Definition, Package, definitions_in
from paperlathe_coder.python.marks import find_marks
from paperlathe_coder.python.source import Files, Function, Source
from paperlathe_coder.python.suppliers import Supplier, suppliers

Excerpt = TypeVar("Excerpt", Definition, Supplier)
HELPER_CHARS = 12_000
"""Of other modules' code. What the marked code calls most directly is kept."""
SUPPLIER_CHARS = 24_000
"""Of other modules' settings and callers, likewise."""


def surrounding_parts(
    context: StepContext, files: Files, requirements: Sequence[Requirement]
) -> list[Part]:
    """The code of other modules that the marked code uses, and the contracts of both."""
    own = {module.path for module in context.scope if module.is_python}
    if not own:
        return [contract_part(context.module, files, NEIGHBOUR)]
    package, marks = Package(files), find_marks(files)
    used = package.used_by(package.holding(m for r in requirements for m in marks.get(r.id, [])))
    helpers = _within((each for each in used if each.source.path not in own), HELPER_CHARS)
    shown = {
        (each.source.path, each.name): each
        for each in used
        if each.source.path in own or each in helpers
    }
    contracts = [
        promised
        for each in context.plan.modules
        for promised in definitions_in(Source(each.path, contract_of(each, files))).values()
        if (each.path, promised.name) in shown
    ]
    promises = {each: _promise(each, shown[each.source.path, each.name]) for each in contracts}
    return [
        *_listed("Contracts of the marked code and what it uses, in", promises, NEIGHBOUR),
        *_listed("Helpers that the marked code uses, from", {h: h.text for h in helpers}, FILE),
    ]


def supplier_parts(
    context: StepContext, program: Files, requirements: Sequence[Requirement]
) -> list[Part]:
    """What the other modules of the whole program hand to the marked code."""
    found = suppliers(program, [each.id for each in requirements])
    shown = _within((e for e in found if e.path not in context.module.files), SUPPLIER_CHARS)
    ordered = sorted(shown, key=lambda each: (each.path, each.line))
    return [
        Part(
            f"# What may call, configure or use the marked code, in {path}\n\n"
            "Object to a requirement if this defeats it at full scale.\n\n"
            + fenced("\n".join(each.text for each in group)),
            drop=NEIGHBOUR,
        )
        for path, group in groupby(ordered, lambda each: each.path)
    ]


def _promise(contract: Definition, code: Definition) -> str:
    """A function's contract, less its signature if the code shows the very same one."""
    promised, written = contract.node, code.node
    if isinstance(promised, Function) and isinstance(written, Function):
        docstring = ast.get_docstring(promised)
        if docstring and ast.dump(promised.args) == ast.dump(written.args):
            return f'{contract.name}: """{docstring}"""'
    return contract.text


def _within(excerpts: Iterable[Excerpt], chars: int) -> list[Excerpt]:
    kept = []
    for each in excerpts:
        if len(each.text) <= chars:
            chars -= len(each.text)
            kept.append(each)
    return kept


def _listed(title: str, definitions: Mapping[Definition, str], drop: int) -> list[Part]:
    ordered = sorted(definitions, key=lambda each: (each.source.path, each.node.lineno))
    texts = {
        path: "\n".join(definitions[each] for each in group)
        for path, group in groupby(ordered, lambda each: each.source.path)
    }
    return [Part(f"# {title} {p}\n\n{fenced(t, 'python')}", drop=drop) for p, t in texts.items()]
