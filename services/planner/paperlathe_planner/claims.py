"""Ties a result that a model reports to the table cell or the sentence that prints it."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Literal

from pydantic import BaseModel, Field, FiniteFloat
from rapidfuzz import fuzz, utils

from paperlathe.cell_results import CellResult, results_in
from paperlathe.document import Block, Cell
from paperlathe.errors import BadReply
from paperlathe.plan import Claim, Passage, TableCell
from paperlathe.retrieval.quotes import restore_backslashes
from paperlathe.retrieval.values import printed_digits

SAME_NAME = 85
"""Out of 100. A model copies a head without its markup, or a label without its citation."""


class DraftClaim(BaseModel):
    name: str = ""
    kind: Literal["number", "ordering"] = "number"
    text: str
    blocks: list[str] = []
    column: str = ""
    row: list[str] = []
    quote: str = ""
    value: FiniteFloat = 0
    spread: FiniteFloat | None = None
    spread_kind: Literal["standard_error", "standard_deviation", "interval", "unknown"] = "unknown"
    paper_runs: int | None = Field(None, ge=1)
    best_possible: FiniteFloat | None = None
    beats: list[str] = []
    not_run: str | None = None


def claim_in_table(draft: DraftClaim, named: Sequence[Block]) -> Claim | None:
    """None unless the draft names a cell, in a table that was read as a grid."""
    tables = [block for block in named if block.grids]
    if not tables or draft.kind != "number" or not (draft.column or draft.row):
        return None
    table, cell = _first_cell(draft, tables)
    row = " | ".join([*cell.labels, cell.text])
    blocks = list(dict.fromkeys([table.id, *(block.id for block in named)]))
    place = TableCell(
        table=table.label or tables[0].label or "", heads=list(cell.heads), labels=list(cell.labels)
    )
    result = _result_of(draft, cell)
    claim = claim_of(draft, Passage(blocks=blocks, page=table.page, quote=row), result.text)
    return claim.model_copy(update={"cell": place, "spread": result.spread})


def claim_of(draft: DraftClaim, source: Passage, printed_in: str) -> Claim:
    """Its id is the draft's own name, until `numbered` replaces it."""
    number = draft.kind == "number"
    return Claim(
        **draft.model_dump(include={"kind", "spread_kind", "paper_runs", "best_possible", "beats"}),
        id=draft.name,
        text=restore_backslashes(draft.text),
        value=draft.value if number else 0,
        source=source,
        not_run=draft.not_run,
        printed=printed_digits(draft.value, printed_in) if number else "",
        spread=abs(draft.spread) if number and draft.spread else None,
    )


def numbered(claims: Sequence[Claim]) -> list[Claim]:
    """With the ids C1, C2... A name that two claims share is not followed."""
    names = [claim.id for claim in claims]
    ids = {name: f"C{n}" for n, name in enumerate(names, 1) if names.count(name) == 1}
    return [
        claim.model_copy(
            update={
                "id": f"C{n}",
                "beats": [ids[name] for name in claim.beats if name in ids and name != claim.id],
            }
        )
        for n, claim in enumerate(claims, 1)
    ]


def _first_cell(draft: DraftClaim, tables: Sequence[Block]) -> tuple[Block, Cell]:
    """A table that runs over pages may be several blocks."""
    for table in tables[:-1]:
        with suppress(BadReply):
            return table, _cell_of(draft, table)
    return tables[-1], _cell_of(draft, tables[-1])


def _cell_of(draft: DraftClaim, table: Block) -> Cell:
    heads = [head for head in draft.column.split(" / ") if head.strip()]
    named = table.find_cells(heads=heads, labels=draft.row)
    cells = [cell for grid in table.grids for cell in grid.cells if cell.role == "data"]
    equal = [c for c in cells if any(math.isclose(r.value, draft.value) for r in results_in(c))]
    found = [cell for cell in equal if cell in named]
    if not named:
        found = [c for c in equal if _resembles(heads, c.heads) and _resembles(draft.row, c.labels)]
    if found:
        return max(found, key=lambda cell: fuzz.ratio(" ".join(draft.row), " ".join(cell.labels)))
    there = f" That cell reads {named[0].text!r}." if len(named) == 1 else ""
    places = "; ".join(
        f"column {' / '.join(cell.heads)!r}, row {list(cell.labels)}" for cell in equal[:4]
    )
    raise BadReply(
        f"{draft.text!r}: {table.label or 'the table'} does not have {draft.value:.12g} in that "
        f"column and row.{there} {f'It stands at: {places}.' if places else 'No cell has it.'}"
    )


def _result_of(draft: DraftClaim, cell: Cell) -> CellResult:
    """Of several in one cell, it must be that of the measure which the draft names."""
    results = results_in(cell)
    for said in (" ".join([draft.column, *draft.row]), draft.text):
        named = [each for each in results if each.measure and _words(each.measure) in _words(said)]
        if len(named) == 1:
            results = named
            break
    for each in results:
        if math.isclose(each.value, draft.value):
            return each
    raise BadReply(
        f"{draft.text!r}: in the cell {cell.text!r}, {results[0].measure!r} is {results[0].text}. "
        "Correct the value, or name the measure that it belongs to."
    )


def _words(text: str) -> str:
    return re.sub(r"[\W_]+", " ", f" {text.casefold()} ")


def _resembles(names: Sequence[str], path: Sequence[str]) -> bool:
    """A table without heads or labels has nothing to contradict the names."""
    wanted, printed = " ".join(names), " ".join(path)
    score = fuzz.token_set_ratio(wanted, printed, processor=utils.default_process)
    return not wanted or not printed or score >= SAME_NAME
