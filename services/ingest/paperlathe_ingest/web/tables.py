"""The tables of HTML, which JATS and Markdown use too."""

import re
from collections.abc import Callable, Iterator

from lxml.etree import _Element as Element

from paperlathe.document import Grid
from paperlathe.tables import RawCell, build_grid, place_rows
from paperlathe_ingest.markup import children, tag_of
from paperlathe_ingest.web.inline import classes

CellText = Callable[[Element], str]
# LaTeXML builds a scaled table from spans, and some journals use OASIS's names.
_ROLES = {f"ltx_{name}": name for name in ("thead", "tbody", "tfoot", "tr", "td")}
_ROLES |= {"ltx_tabular": "table", "row": "tr", "entry": "td", "th": "td", "tgroup": "table"}


def role(node: Element) -> str:
    """The HTML tag that it stands for."""
    named = next(
        (_ROLES[name] for name in classes(node) if name.startswith("ltx_") and name in _ROLES), None
    )
    return named or _ROLES.get(tag_of(node), tag_of(node))


def sections(table: Element) -> list[tuple[str, list[Element]]]:
    """The head, the bodies and the foot, each with its rows, in the order that they are shown."""
    parts = [
        (role(part), [r for r in children(part) if role(r) == "tr"])
        for part in [*children(table), table]
    ]
    order = {"thead": 0, "tfoot": 2}
    return sorted(
        (part for part in parts if part[1] and part[0] != "tr"), key=lambda p: order.get(p[0], 1)
    )


def read_grids(table: Element, text: CellText) -> list[Grid]:
    """More than one where a table holds others."""
    inner = [grid for group in children(table, "tgroup") for grid in read_grids(group, text)]
    columns = [spec.get("colname") for spec in children(table, "colspec")]
    rows: list[list[RawCell | str]] = []
    rules, head_rows = set(), None
    for name, part in sections(table):
        rules.add(len(rows))
        for at, row in enumerate(part):
            cells = [cell for cell in children(row) if role(cell) == "td"]
            rules |= {len(rows) + below for below in _ruled_sides(row, cells[:1])}
            rows.append([])
            for cell in cells:
                held = [grid for nested in _nested(cell) for grid in read_grids(nested, text)]
                held = held if any(grid.width > 1 < grid.height for grid in held) else []
                inner += held
                down, across = _spans(cell, columns, len(part) - at)
                rows[-1].append(RawCell("" if held else text(cell), 0, 0, down, across))
        # LaTeXML only guesses which rows are heads.
        if name == "thead" and "ltx_tabular" not in classes(table):
            head_rows = len(rows)
    grid = build_grid(place_rows(rows), head_rows=head_rows, rules=rules - {0})
    return [grid for grid in [*inner, grid] if grid.cells]


def _nested(node: Element) -> Iterator[Element]:
    for child in children(node):
        yield from [child] if role(child) == "table" else _nested(child)


def _spans(cell: Element, columns: list[str | None], rows_left: int) -> tuple[int, int]:
    def count(name: str, otherwise: int) -> int:
        given = cell.get(name) or "".join(re.findall(rf"ltx_{name}_(\d+)", cell.get("class", "")))
        return int(given.strip()[:4]) if given.strip().isdecimal() else otherwise

    first, last = cell.get("namest", ""), cell.get("nameend", "")
    named = columns.index(last) - columns.index(first) if {first, last} <= set(columns) else 0
    return count("rowspan", count("morerows", 0) + 1) or rows_left, count("colspan", named + 1)


def _ruled_sides(row: Element, first: list[Element]) -> Iterator[int]:
    """0 for a rule above the row, and 1 for one below."""
    looks = " ".join(f"{node.get('class', '')} {node.get('style', '')}" for node in [row, *first])
    if re.search(r"ltx_border_tt?\b|border-top:(?!\s*(?:none|0))", looks):
        yield 0
    spans = any(cell.get("rowspan", "1") != "1" for cell in first)
    if not spans and re.search(r"ltx_border_bb?\b|border-bottom:(?!\s*(?:none|0))", looks):
        yield 1
