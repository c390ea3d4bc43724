"""Makes a table's block from the cells that a reader found."""

from bisect import bisect_left
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from paperlathe.document import Block, Cell, CellRole, Grid
from paperlathe.tables import labels, roles, settings
from paperlathe.tables.numbers import read_number
from paperlathe.tables.raw import RawCell, without_overlaps
from paperlathe.text import printable


def table_block(
    grids: Iterable[Grid],
    *,
    caption: str | None = None,
    label: str | None = None,
    notes: str = "",
    crop: str | None = None,
    doubtful: bool = False,
) -> Block:
    """`notes` is what is printed under the table."""
    kept = tuple(grid for grid in grids if grid.cells)
    text = "\n\n".join(filter(None, [*(grid.markdown for grid in kept), notes]))
    return Block(
        kind="table",
        text=text,
        grids=kept,
        caption=caption,
        label=label,
        crop=crop,
        doubtful=doubtful,
    )


def build_grid(
    cells: Iterable[RawCell],
    *,
    head_rows: int | None = None,
    rules: Collection[int] = (),
    title: str | None = None,
) -> Grid:
    """`head_rows` is worked out unless the source states it. `rules` are the rows that have a
    rule or extra space above them, across the labels too. Blank rows and columns are dropped."""
    found = without_overlaps(cells)
    rows, columns = sorted({c.row for c in found}), sorted({c.column for c in found})
    found = [_renumbered(cell, rows, columns) for cell in found]
    height, width = len(rows), len(columns)
    breaks = {bisect_left(rows, rule) for rule in rules}
    lines = roles.by_row(found, height)
    head_rows = (
        roles.count_head_rows(lines, breaks) if head_rows is None else bisect_left(rows, head_rows)
    )
    heads = [
        replace(cell, row_span=min(cell.row_span, head_rows - cell.row))
        for cell in found
        if cell.row < head_rows
    ]
    sections = roles.find_sections(lines, head_rows, width)
    body = [cell for cell in found if cell.row >= head_rows and cell not in sections]
    label_columns = labels.count_label_columns(heads, body, width)
    body = roles.spread_labels(body, label_columns, breaks)
    while (
        labels.names_rows(heads, body, label_columns, width)
        or labels.is_setting(heads, body, label_columns)
        or labels.follows_setting(body, label_columns, width)
    ):
        label_columns += 1
        # Where some group has no such setting, a blank means the usual one and repeats nothing.
        spread = roles.spread_labels(body, label_columns, breaks)
        named = {row for cell in spread if label_columns - 1 in cell.columns for row in cell.rows}
        body = spread if all(cell.row in named for cell in body) else body
    label_columns = labels.count_ablated(body, label_columns, width)
    label_columns = settings.count_settings(heads, body, label_columns, width)
    return Grid(
        cells=_with_paths(heads, sections, body, label_columns, height, breaks),
        height=height,
        width=width,
        head_rows=head_rows,
        title=" ".join(printable(title or "").split()) or None,
    )


def _renumbered(cell: RawCell, rows: Sequence[int], columns: Sequence[int]) -> RawCell:
    row, column = bisect_left(rows, cell.row), bisect_left(columns, cell.column)
    down = bisect_left(rows, cell.rows.stop) - row
    across = bisect_left(columns, cell.columns.stop) - column
    return RawCell(cell.text, row, column, down, across, cell.indent)


def _with_paths(
    heads: Sequence[RawCell],
    sections: Collection[RawCell],
    body: Sequence[RawCell],
    label_columns: int,
    height: int,
    breaks: Collection[int],
) -> tuple[Cell, ...]:
    width = max((cell.columns.stop for cell in [*heads, *body]), default=0)
    pairs = labels.find_pairs(heads, body) or labels.find_later_labels(
        heads, body, label_columns, width
    )
    shared = range(min([label_columns, *pairs]))
    telling = None if pairs else labels.find_telling_column(body, label_columns, width)
    naming = {*shared, *pairs.values(), telling}
    row_labels = [cell for cell in body if cell.column in naming]
    names, named = roles.by_row(row_labels, height), settings.name_settings(heads, row_labels)
    outline = roles.outline(sections, [cell for cell in body if cell.column == 0], height, breaks)
    owners = labels.find_owners(body, len(shared) - 1, outline)
    cells: list[Cell] = []
    for cell in sorted([*heads, *sections, *body], key=lambda cell: (cell.row, cell.column)):
        role: CellRole = "label" if cell.column in naming else "data"
        above = [h.text for h in heads if h.row < cell.row and _covers(h.columns, cell.columns)]
        beside = [
            text
            for label in names[cell.row]
            for text in (*owners.get(label, ()), named.get(label, label.text))
            if (label.column < cell.column or (label.column == telling and role == "data"))
            and (label.column in shared or label.column in (pairs.get(cell.column), telling))
            and _covers(label.rows, cell.rows)
        ]
        if cell in sections:
            role, above = "section", []
        elif len(cells) < len(heads):
            role = "head"
        number = read_number(cell.text) if role in ("label", "data") else None
        cells.append(
            Cell(
                text=cell.text,
                row=cell.row,
                column=cell.column,
                row_span=cell.row_span,
                column_span=cell.column_span,
                role=role,
                heads=tuple(above),
                labels=(*outline[cell.row], *beside),
                **(number._asdict() if number else {}),
            )
        )
    return tuple(cells)


def _covers(outer: range, inner: range) -> bool:
    return outer.start <= inner.start and inner.stop <= outer.stop
