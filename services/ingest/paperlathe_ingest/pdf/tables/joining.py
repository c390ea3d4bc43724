"""Joins the parts of a table that runs over pages or columns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import pymupdf

from paperlathe.document import Block, Cell, Grid
from paperlathe.formats import digest_of
from paperlathe.tables import RawCell, build_grid, table_block
from paperlathe.tables.numbers import is_numeric
from paperlathe.tables.roles import is_measurement
from paperlathe_ingest.pdf.flow import TextLine
from paperlathe_ingest.pdf.tables.parts import CONTINUED

MOST_PARTS = 6
"""After this many a new block starts, under the same heads, so that a crop stays legible."""

Item = TextLine | Block


@dataclass
class LongTable:
    at: int
    """Where its block is in the flow."""
    last_page: int
    parts: int = 1


def join_tables(flow: Sequence[Item], crops: dict[str, bytes]) -> list[Item]:
    """A doubtful part keeps a block and a crop of its own, but gets the heads and the label."""
    joined: list[Item] = []
    table: LongTable | None = None
    for item in flow:
        if not (isinstance(item, Block) and item.grids and item.page):
            joined.append(item)
            continue
        first = joined[table.at] if table else None
        if table and isinstance(first, Block) and _goes_on(first, table, item, joined):
            joined[table.at + 1 :] = [i for i in joined[table.at + 1 :] if not _is_pointer(i)]
            item = _with_heads(first, item)
            if not (first.doubtful or item.doubtful) and table.parts < MOST_PARTS:
                joined[table.at] = _joined(first, item, crops)
                table.last_page, table.parts = item.page or 0, table.parts + 1
                continue
        if not item.label and _is_headed_by_results(item.grids[0]):
            item = item.model_copy(update={"doubtful": True})
        table = LongTable(len(joined), item.page or 0)
        joined.append(item)
    return joined


def _is_headed_by_results(grid: Grid) -> bool:
    """Whether it may be the rest of a table whose start was not found."""
    return sum(cell.role == "head" and is_measurement(cell.text) for cell in grid.cells) > 1


def _is_pointer(item: Item) -> bool:
    return isinstance(item, TextLine) and CONTINUED.fullmatch(item.plain) is not None


def _goes_on(first: Block, table: LongTable, part: Block, flow: Sequence[Item]) -> bool:
    """It has the same label, or has none and follows the table across a break with no prose."""
    if (part.page or 0) - table.last_page not in (0, 1):
        return False
    if part.label:
        return part.label == first.label
    between = flow[table.at + 1 :]
    if not all(_is_pointer(i) or (isinstance(i, TextLine) and i.note) for i in between):
        return False
    same = _head_names(first.grids[-1]) == _head_names(part.grids[0])
    if part.page == table.last_page:
        if not (first.box and part.box and part.box[0] > first.box[2]):
            return False
        # A part with no heads goes on only from the foot of one column to the top of the next.
        if part.box[3] > first.box[1]:
            return same
    return same or _lacks_heads(first.grids[-1], part.grids[0])


def _head_names(grid: Grid) -> list[str]:
    return [re.sub(r"\W", "", "".join(grid.heads(column))) for column in range(grid.width)]


def _lacks_heads(first: Grid, part: Grid) -> bool:
    """Whether the first row of the part, though read as heads, is like the rows before."""
    if part.width != first.width or _head_names(first) == _head_names(part):
        return False
    row = [cell for cell in part.cells if cell.row == 0]
    numeric = {
        cell.column for cell in first.cells if cell.role == "data" and cell.value is not None
    }
    words = [c for c in row if c.column in numeric and c.text[0].isalpha()]
    return len(row) == 1 or not words or any(is_numeric(c.text) and "." in c.text for c in row)


def _raw(cell: Cell, shift: int = 0) -> RawCell:
    """How deep a first cell is in sections is kept as its indent."""
    indent = len(cell.labels) if cell.column == 0 else 0
    return RawCell(
        cell.text, cell.row + shift, cell.column, cell.row_span, cell.column_span, indent
    )


def _with_heads(first: Block, part: Block) -> Block:
    before, grid = first.grids[-1], part.grids[0]
    if _lacks_heads(before, grid):
        cells = [_raw(cell) for cell in before.cells if cell.role == "head"]
        cells += [_raw(cell, before.head_rows) for cell in grid.cells]
        grid = build_grid(cells, head_rows=before.head_rows, title=before.title)
    lost = bool(before.head_rows) and not grid.head_rows
    update = {"label": first.label, "doubtful": part.doubtful or lost}
    return _with_grids(part, [grid, *part.grids[1:]], _notes(part)).model_copy(update=update)


def _joined(first: Block, part: Block, crops: dict[str, bytes]) -> Block:
    before, grid = first.grids[-1], part.grids[0]
    same = _head_names(before) == _head_names(grid)
    middle = [_one_grid(before, grid)] if same else [before, grid]
    notes = "\n\n".join(filter(None, [_notes(first), _notes(part)]))
    block = _with_grids(first, [*first.grids[:-1], *middle, *part.grids[1:]], notes)
    if not (first.crop and part.crop):
        return block
    crop = _one_over_another([crops[first.crop], crops[part.crop]])
    crops[digest_of(crop)] = crop
    return block.model_copy(update={"crop": digest_of(crop)})


def _one_grid(before: Grid, part: Grid) -> Grid:
    """The section and the labels that were open at the break go on until the part has its own."""
    cells = [_raw(cell) for cell in before.cells]
    body = [_raw(c, before.height - part.head_rows) for c in part.cells if c.role != "head"]
    height = before.height + part.height - part.head_rows
    stop = min((c.row for c in part.cells if c.role == "section"), default=part.height)
    stop += before.height - part.head_rows
    depth = next((cell.indent for cell in reversed(cells) if cell.column == 0), 0)
    for at, cell in enumerate(before.cells):
        if cell.role == "label" and cell.rows.stop == before.height:
            end = min((c.row for c in body if c.column <= cell.column), default=height)
            cells[at] = replace(cells[at], row_span=end - cell.row)
    in_section = any(cell.role == "section" for cell in before.cells)
    cells += [
        replace(c, indent=c.indent + depth) if in_section and c.row < stop else c for c in body
    ]
    return build_grid(cells, head_rows=before.head_rows, rules=range(height), title=before.title)


def _notes(block: Block) -> str:
    return block.text.removeprefix(table_block(block.grids).text).strip()


def _with_grids(block: Block, grids: Sequence[Grid], notes: str) -> Block:
    made = table_block(grids, notes=notes)
    return block.model_copy(update={"text": made.text, "grids": made.grids})


def _one_over_another(images: Sequence[bytes]) -> bytes:
    parts = [pymupdf.Pixmap(image) for image in images]
    size = (0, 0, max(part.width for part in parts), sum(part.height for part in parts))
    whole, top = pymupdf.Pixmap(pymupdf.csRGB, size, False), 0
    whole.clear_with(255)
    for part in parts:
        part.set_origin(0, top)
        whole.copy(part, part.irect)
        top += part.height
    return bytes(whole.tobytes("png"))
