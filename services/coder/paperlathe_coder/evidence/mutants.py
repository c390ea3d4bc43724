"""Chooses a requirement's mutants. The choice depends on its id and its statements' text alone."""

import ast
from collections import Counter
from collections.abc import Sequence

from paperlathe.formats import digest_of
from paperlathe.plan import Requirement
from paperlathe_coder.python.hyperparameters import literal_mutants, stated_value
from paperlathe_coder.python.marks import Mark
from paperlathe_coder.python.operators import Site, sites_in
from paperlathe_coder.python.source import Edit
from paperlathe_coder.python.statements import own_statements


def choose_mutants(requirement: Requirement, marks: Sequence[Mark], count: int) -> list[Edit]:
    if (value := stated_value(requirement)) is not None:
        return literal_mutants(value, marks)[:count]
    left = _shuffled_sites(requirement.id, marks)
    used: Counter[ast.AST | str] = Counter()
    chosen: list[Edit] = []
    while left and len(chosen) < count:
        statement, site = min(
            left, key=lambda pair: (not pair[1].subtle, used[pair[0]], used[pair[1].kind])
        )
        left.remove((statement, site))
        used.update([statement, site.kind])
        chosen.append(site.edit)
    return sorted(chosen, key=lambda edit: (edit.source.path, edit.start, edit.replacement))


def _shuffled_sites(id: str, marks: Sequence[Mark]) -> list[tuple[ast.AST, Site]]:
    statements = {node: mark.source for mark in marks for node in own_statements(id, mark)}
    seeded = []
    for node, source in statements.items():
        header = ast.unparse(node).partition("\n")[0]
        for index, site in enumerate(sites_in(source, node)):
            seeded.append((digest_of(f"{id} {index} {header}".encode()), node, site))
    return [(node, site) for _, node, site in sorted(seeded, key=lambda entry: entry[0])]
