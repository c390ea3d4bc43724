"""The results that a table's cell prints: one, or one for each measure as in `38.6 / 17.0`."""

import re
from dataclasses import dataclass

from paperlathe.document import Cell
from paperlathe.tables.numbers import read_number

_SLASH = re.compile(r"(?<![+<])/(?![^()\[\]]*[)\]])")
"""Not that of `+/-` or of a closing tag, nor one in brackets."""


@dataclass(frozen=True)
class CellResult:
    text: str
    value: float
    spread: float | None
    measure: str = ""
    """Its part of a head or label such as `Best / mean`, if the cell has several."""


def results_in(cell: Cell) -> list[CellResult]:
    """Whole numbers, as in `18/20`, are a fraction or a date unless the table names each one."""
    if cell.value is not None:
        return [CellResult(cell.text, cell.value, cell.spread)]
    parts = [part.strip() for part in _SLASH.split(cell.text)]
    names = (name.split("/") for name in [*reversed(cell.heads), *reversed(cell.labels)])
    measures = next((each for each in names if len(each) == len(parts)), [""] * len(parts))
    numbers = list(map(read_number, parts))
    if any(re.search(r"\w", part) and not n for part, n in zip(parts, numbers, strict=True)):
        return []
    if not any(measures) and not re.search(r"\d[.,]\d|%", cell.text):
        return []
    return [
        CellResult(part, number.value, number.spread, measure.strip())
        for part, number, measure in zip(parts, numbers, measures, strict=True)
        if number
    ]
