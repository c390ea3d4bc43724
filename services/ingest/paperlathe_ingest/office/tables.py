"""The tables of Word and PowerPoint, with their merged cells."""

from collections.abc import Iterator
from dataclasses import replace

from lxml.etree import _Element as Element

from paperlathe.document import Grid
from paperlathe.tables import RawCell, build_grid
from paperlathe_ingest.markup import attribute, children, descendants, find, tag_of
from paperlathe_ingest.office.package import is_on, shown
from paperlathe_ingest.office.runs import paragraph_text
from paperlathe_ingest.structure import tidy


def parts(node: Element, tag: str) -> Iterator[Element]:
    """Rows or cells, which content controls may wrap."""
    for child in shown(node):
        if tag_of(child) in ("sdt", "sdtContent", "customXml", "ins"):
            yield from parts(child, tag)
        elif tag_of(child) == tag and find(child, "trPr/del") is None:
            yield child


def cell_text(cell: Element) -> str:
    return tidy(" ".join(map(paragraph_text, descendants(cell, "p"))))


def read_grids(table: Element) -> list[Grid]:
    """More than one where a table holds others."""
    cells: list[RawCell] = []
    inner: list[Grid] = []
    starting: dict[int, int] = {}
    """By column: the index of the last cell that began in it."""
    rules, rows = set(), list(parts(table, "tr"))
    for row, node in enumerate(rows):
        column = _count(attribute(find(node, "trPr/gridBefore")), 0)
        for cell in parts(node, "tc"):
            if column == 0:
                rules |= {
                    row + below
                    for below, side in enumerate(("top", "bottom"))
                    if _is_ruled(cell, side)
                }
            held = [grid for nested in children(cell, "tbl") for grid in read_grids(nested)]
            inner += held
            text = " ".join(map(paragraph_text, children(cell, "p"))) if held else cell_text(cell)
            # Word leaves out the cells that a wide one covers, and PowerPoint keeps them.
            step = _count(attribute(find(cell, "tcPr/gridSpan")), 1)
            across, down = _count(cell.get("gridSpan"), step), _count(cell.get("rowSpan"), 1)
            if _continues(cell, "vMerge") and column in starting and not text:
                above = cells[starting[column]]
                cells[starting[column]] = replace(above, row_span=row - above.row + 1)
                cells.append(RawCell("", row, column))
            elif _continues(cell, "hMerge") and cells and not text:
                cells[-1] = replace(cells[-1], column_span=cells[-1].column_span + step)
            elif not {cell.get("hMerge"), cell.get("vMerge")} & {"1", "true"}:
                starting[column] = len(cells)
                cells.append(RawCell(text, row, column, down, across))
            column += step
    # Authors often repeat only the first of several rows of heads, or all the rows by mistake.
    repeated = sum(is_on(find(row, "trPr/tblHeader")) for row in rows)
    head_rows = repeated if 1 < repeated < len(rows) else None
    grid = build_grid(cells, head_rows=head_rows, rules=rules - {0})
    return [grid for grid in [*inner, grid] if grid.cells]


def _count(value: str | None, otherwise: int) -> int:
    return int(value[:3]) if value and value.isdecimal() else otherwise


def _continues(cell: Element, merge: str) -> bool:
    mark = find(cell, f"tcPr/{merge}")
    return mark is not None and attribute(mark) != "restart"


def _is_ruled(cell: Element, side: str) -> bool:
    return attribute(find(cell, f"tcPr/tcBorders/{side}")) not in (None, "nil", "none")
