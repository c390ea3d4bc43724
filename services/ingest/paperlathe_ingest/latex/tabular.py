"""The cells of `tabular` and its relatives, with their spans and rules."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from paperlathe.document import Grid
from paperlathe.tables import RawCell, build_grid
from paperlathe_ingest.latex import units
from paperlathe_ingest.latex.cursor import LENGTH, Cursor, options_of, rewrite, rows, split
from paperlathe_ingest.latex.prose import Prose

TABULAR = re.compile(
    r"(?:tabular[xy]?|xltabular|longtable|(?:mp)?(?:super|x)tabular|(?:long)?tabu"
    r"|(?:long|tall)?tblr|booktabs|(?:long|tall)tabs|NiceTabularX?)\*?"
)
_OPENING = re.compile(rf"\\begin\{{({TABULAR.pattern})\}}")
_TAKES_WIDTH = re.compile(r"tabular[xy]|xltabular|NiceTabularX|.*[tT]abular\*")
_TABU_WIDTH = re.compile(r"\s*(?:to|spread)\b[^{]*")
_RULE = re.compile(
    r"\s*\\(?:(?:hline|hdashline|(?:top|mid|bottom)rule|addlinespace|tableline|colrule)(?![A-Za-z])"
    rf"(?:\s*\[{LENGTH}\])?|Xhline\{{.*?\}}|specialrule(?:\{{.*?\}}){{3}}"
    r"|(?:cmidrule|cline|cdashline)(?:\[.*?\])?\s*(?:\(.*?\))?\s*\{(?P<first>\d+)-\d+\}"
    r"|(?P<unseen>(?:rowcolor|arrayrulecolor|label)(?:\[\w+\])?\{.*?\}|noalign\{[^{}]*\}))"
)
_ACROSS = re.compile(r"\\multicolumn\s*\{?\s*(\d{1,3})")
_DOWN = re.compile(r"\\multirow(?:cell|thead)?\s*(?:\[\w\])?\s*\{?\s*(-?\d{1,4})")
_BLOCK = re.compile(r"\\Block\s*(?:\[.*?\])?\{(\d{1,4})-(\d{1,3})\}|\\SetCell\s*\[(.*?)\]")
_PAGE_PARTS = re.compile(r"\\end(firsthead|head|foot|lastfoot)(?![A-Za-z])")
_PAGED = (
    rf"{_OPENING.pattern}|\\(?P<part>table(?:first|last)?(?:head|tail)|(?:table|top|bottom)caption)"
    r"(?![A-Za-z])"
)
_CONTINUED = re.compile(r"continu|cont\b|next page|overleaf|续|下页", re.I)


@dataclass
class _Tabular:
    start: int
    end: int
    columns: str
    body: str
    options: dict[str, str] = field(default_factory=dict)

    @property
    def is_grid(self) -> bool:
        """One that only stacks the lines of a cell is not."""
        return sum(len(split(row, "&")) > 1 for row in rows(self.body)) > 1


def _tabular_at(opening: re.Match[str], cursor: Cursor) -> _Tabular:
    name = opening[1]
    inner = Cursor(cursor.environment(name))
    options = options_of(inner.optional() or "")
    inner.match(_TABU_WIDTH)
    inner.skip(bool(_TAKES_WIDTH.fullmatch(name)))
    inner.optional()
    columns = inner.argument()
    if name.startswith("Nice") and inner.text.startswith("[", inner.at):
        inner.optional()
    return _Tabular(opening.start(), cursor.at, columns, inner.text[inner.at :], options)


def _tabulars(latex: str) -> Iterator[_Tabular]:
    cursor = Cursor(latex)
    while found := _OPENING.search(latex, cursor.at):
        cursor.at = found.end()
        yield _tabular_at(found, cursor)


def on_one_page(body: str) -> str:
    """Each table that may run over pages, with the head and the foot that it has on one page."""
    declared: dict[str, str] = {}

    def joined(found: re.Match[str], cursor: Cursor) -> str | None:
        if found["part"]:
            cursor.optional()
            declared[found["part"].removeprefix("table")] = cursor.argument()
            return ""
        if not re.search("long|tall|super|^xl?tab|mpx", found[1]):
            return None
        table = _tabular_at(found, cursor)
        *pieces, rest = _PAGE_PARTS.split(table.body)
        parts = declared | dict(zip(pieces[1::2], pieces[::2], strict=True))
        declared.clear()
        named = [f"\\caption{{{v}}}" for k, v in (parts | table.options).items() if "caption" in k]
        named += [f"\\label{{{table.options['label']}}}"] if "label" in table.options else []
        head = parts.get("firsthead", parts.get("head", ""))
        foot = parts.get("lastfoot", parts.get("lasttail", parts.get("foot", "")))
        foot = "" if _CONTINUED.search(foot) else foot
        lines = (row for part in (head, rest) for row in rows(part) if row)
        kept = " \\\\ ".join(row.rpartition("\\kill")[2] for row in lines)
        tabular = f"\\begin{{tabular}}{{{table.columns}}}{kept}\\end{{tabular}}"
        return f"\\begin{{table}}{''.join(named)}{tabular}{foot.replace('&', ' ')}\\end{{table}}"

    return rewrite(body, _PAGED, joined)


def read_grids(latex: str, prose: Prose, title: str | None = None) -> list[Grid]:
    grids = (grid for table in _tabulars(latex) for grid in _grids(table, prose, title))
    return [grid for grid in grids if grid.cells]


def after_tables(latex: str) -> str:
    """Where a table's notes stand."""
    return latex[max((table.end for table in _tabulars(latex)), default=len(latex)) :]


def _grids(table: _Tabular, prose: Prose, title: str | None) -> Iterator[Grid]:
    cells, rules = _cells(table.body)
    holders = [cell for cell in cells if any(inner.is_grid for inner in _tabulars(cell.text))]
    aligns_numbers = "S" in table.columns
    own = {
        (cell.row, cell.column): replace(cell, text=_text(cell.text, prose, aligns_numbers))
        for cell in cells
        if cell not in holders
    }
    # An outer table that only arranges inner ones may name each, above it or below.
    filled = {place: cell for place, cell in own.items() if cell.text}
    for holder in holders:
        beside = [(holder.row + step, holder.column) for step in (-1, 1)]
        named = next((at for at in beside if at in filled and len(filled) <= len(holders)), None)
        name = own.pop(named).text if named and named in own else title
        yield from read_grids(holder.text, prose, name)
    yield build_grid(own.values(), rules=rules, title=title)


def _text(latex: str, prose: Prose, aligns_numbers: bool) -> str:
    if aligns_numbers and re.search(r"\d[(eE]|\+-", latex):
        bare = "".join(re.sub(r"\\bfseries|\\itshape", "", latex).split())
        latex = f"\\num{{{bare}}}" if units.NUMBER.fullmatch(bare) else latex
    return prose.line(latex)


def _cells(body: str) -> tuple[list[RawCell], set[int]]:
    """The cells with their LaTeX, and the rows that have a rule above their first column."""
    cells, rules = [], set()
    for row, latex in enumerate(rows(body)):
        cursor, column = Cursor(latex), 0
        while rule := cursor.match(_RULE):
            if not rule["unseen"] and rule["first"] in (None, "1"):
                rules.add(row)
        for text in split(latex[cursor.at :], "&"):
            own = text.partition("\\begin{tab")[0]
            across = int(found[1]) if (found := _ACROSS.search(own)) else 1
            down, wide = _block_span(own) or (int(m[1]) if (m := _DOWN.search(own)) else 1, across)
            top = max(row + down + 1, 0) if down < 0 else row
            cells.append(RawCell(text, top, column, row - top + 1 if down < 0 else down, wide))
            column += max(across, 1)
    return cells, rules


def _block_span(cell: str) -> tuple[int, int] | None:
    """nicematrix and tabularray span cells that still have their own `&`."""
    if not (found := _BLOCK.search(cell)):
        return None
    options = options_of(found[3]) if found[3] else {"r": found[1], "c": found[2]}
    down, across = (options.get(key) or "" for key in "rc")
    return int(down[:4]) if down.isdecimal() else 1, int(across[:3]) if across.isdecimal() else 1
