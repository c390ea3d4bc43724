"""Reads one table, or one sub-table, into a grid."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from paperlathe.document import Grid
from paperlathe.tables import RawCell, build_grid
from paperlathe.tables.numbers import is_numeric
from paperlathe.tables.roles import is_measurement
from paperlathe_ingest.pdf.geometry import around, cluster
from paperlathe_ingest.pdf.inline import line_text
from paperlathe_ingest.pdf.tables.columns import (
    Column,
    find_columns,
    find_needless_border,
    place,
    widen_centred,
)
from paperlathe_ingest.pdf.tables.fragments import ALIGNED, Fragment, Row, join_across
from paperlathe_ingest.pdf.tables.head_lines import count_head_lines
from paperlathe_ingest.pdf.tables.heads import Heads
from paperlathe_ingest.pdf.tables.parts import Part, TextRow
from paperlathe_ingest.pdf.tables.rows import Groups, find_rows
from paperlathe_ingest.pdf.tables.wraps import Wraps
from paperlathe_ingest.pdf.words import Vocabulary

WORD = re.compile(r"[^\W\d_]{3}")
SCRIPTED_SPREAD = re.compile(r"(?<=[\d}%])[_^]\{\\pm ?([\d.\\%]+)\}(?![_^])")
INDENT = 0.3
"""In ems: labels whose left edges differ by more are at different depths."""


@dataclass
class GridReader:
    vocabulary: Vocabulary
    doubts: set[str] = field(default_factory=set)
    """Why what was read may be wrong."""

    def prose(self, lines: Sequence[TextRow]) -> str:
        return self.vocabulary.join(" ".join(map(self._text, line.cells)) for line in lines)

    def read(self, part: Part) -> list[Grid]:
        ruling = part.ruling
        count = count_head_lines([line.cells for line in part.lines], ruling)
        columns, lines = self._in_columns(part, count)
        heads = Heads(lines[:count], columns, ruling)
        top = heads.read()
        for at, line in enumerate(lines[count:], count):
            widen_centred(line, lines[max(at - 1, count) : at + 2], columns)
        body = Wraps(lines[count:], columns, ruling).join()
        groups = Groups(find_rows(body, ruling.size), columns, ruling)
        body = groups.span(body)
        self._check(top, body, columns)
        if heads.guessed or groups.guessed:
            self.doubts.add("a head's columns or a label's rows are a guess")
        depth = max((head.bottom + 1 for head in top), default=0)
        indents = _indents([cell for cell in body if cell.first == 0])
        cells = [self._raw(head, 0, 0) for head in top]
        cells += [self._raw(cell, depth, indents.get(cell, 0)) for cell in body]
        rules, title = [depth + at for at in groups.breaks(0)], self.prose(part.title)
        return [
            build_grid(half, head_rows=depth, rules=rules, title=title)
            for run in _split_at_group_heads(cells, depth)
            for half in _unfold(run, depth, len(columns))
        ]

    def _in_columns(self, part: Part, count: int) -> tuple[list[Column], list[Row]]:
        texts = [line.cells for line in part.lines]
        columns = find_columns(texts[:count], texts[count:], part.ruling)
        while True:
            lines = [place(line.groups, columns, count - at) for at, line in enumerate(part.lines)]
            at = find_needless_border(lines[:count], lines[count:], len(columns))
            if at is None:
                return columns, [self._one_to_a_column(line) for line in lines]
            left, right = columns[at - 1 : at + 1]
            columns[at - 1 : at + 1] = [Column(*around([left, right]).edges, left.cells)]

    def _one_to_a_column(self, line: Row) -> Row:
        cells = line[:1]
        for cell in line[1:]:
            if cell.first > cells[-1].last:
                cells.append(cell)
                continue
            if cell.is_value and cells[-1].is_value:
                self.doubts.add("two numbers fell into one cell")
            cells[-1] = join_across([cells[-1], cell])
        return cells

    def _check(self, heads: Sequence[Fragment], body: Row, columns: Sequence[Column]) -> None:
        places = Counter((cell.top, cell.first) for cell in body if cell.is_value)
        headed = {column for head in heads for column in head.columns}
        if len(columns) < 2 or not body:
            self.doubts.add("the text forms no grid")
        if any(count > 1 for count in places.values()):
            self.doubts.add("two numbers fell into one cell")
        if heads and any(c.is_decimal and c.first > 0 and c.first not in headed for c in body):
            self.doubts.add("a column of numbers has no head")
        numeric = {at for at, column in enumerate(columns) if at and column.is_numeric}
        worded = Counter(
            cell.top for cell in body if cell.first in numeric and WORD.match(cell.plain)
        )
        labelled = {
            row
            for cell in body
            if cell.first < min(numeric, default=1)
            for row in range(cell.top, cell.bottom + 1)
        }
        if any(count > 1 and row not in labelled for row, count in worded.items()):
            self.doubts.add("a row of its body looks like heads")

    def _text(self, cell: Fragment) -> str:
        texts = [line_text(line) for line in cell.lines]
        printed = (glyph.text for line in cell.lines for glyph in line.glyphs)
        if Counter(filter(_is_digit, printed)) - Counter("".join(texts)):
            self.doubts.add("a digit is missing from its cell")
        return SCRIPTED_SPREAD.sub(r" \\pm \1", self.vocabulary.join(filter(None, texts)))

    def _raw(self, cell: Fragment, depth: int, indent: int) -> RawCell:
        down = cell.bottom - cell.top + 1
        return RawCell(
            self._text(cell), depth + cell.top, cell.first, down, len(cell.columns), indent
        )


def _is_digit(text: str) -> bool:
    return len(text) == 1 and "0" <= text <= "9"


def _indents(labels: Sequence[Fragment]) -> dict[Fragment, int]:
    """How deep each label is indented, if the labels are set flush left at a few depths."""
    labels = [label for label in labels if not label.rotated]
    if not labels:
        return {}
    size = labels[0].size
    depths = cluster(labels, lambda label: label.x0, INDENT * size)
    for edge in (lambda label: label.x), (lambda label: label.x1):
        if len(cluster(labels, edge, ALIGNED * size)) <= len(depths):
            return {}
    return {label: at for at, depth in enumerate(depths) for label in depth}


def _split_at_group_heads(cells: list[RawCell], depth: int) -> list[list[RawCell]]:
    """A row in the body that has the spans of a row of group heads takes that row's place."""
    rows: dict[int, list[RawCell]] = {}
    for cell in sorted(cells, key=lambda cell: (cell.row, cell.column)):
        rows.setdefault(cell.row, []).append(cell)
    heads = [cell for cell in cells if cell.row < depth]
    runs = [list(heads)]
    for row in (row for at, row in rows.items() if at >= depth):
        names = len(row) > 1 and all(c.column_span > 1 and not is_numeric(c.text) for c in row)
        old = [next((h for h in heads if h.columns == c.columns), None) for c in row if names]
        groups = {head: cell for head, cell in zip(old, row, strict=False) if head}
        if len(groups) == len(row):
            runs.append([replace(h, text=groups[h].text) if h in groups else h for h in heads])
        else:
            runs[-1] += row
    return runs


def _unfold(cells: list[RawCell], depth: int, width: int) -> list[list[RawCell]]:
    """A long, narrow table may be folded into halves that each repeat its heads."""
    heads = [cell for cell in cells if cell.row < depth]
    paths = [[head.text for head in heads if at in head.columns][-1:] for at in range(width)]
    filled = Counter(cell.row for cell in cells)
    sections = {
        c for c in cells if c.row >= depth and filled[c.row] == 1 and not is_numeric(c.text)
    }
    shared = [cell for cell in cells if cell not in sections]
    for size in range(2, width // 2 + 1):
        starts = range(0, width, size)
        alike = all(paths[at + 1 : at + size] == paths[1:size] for at in starts)
        whole = all(cell.column // size == cell.columns[-1] // size for cell in shared)
        labels = [cell.text for cell in shared if cell.row >= depth and cell.column in starts]
        same = paths[0] and all(paths[at] == paths[0] for at in starts)
        labelled = not any(map(is_measurement if same else is_numeric, labels))
        numbers = any(is_numeric(cell.text) for cell in shared if cell.row >= depth)
        if paths[1] and alike and whole and labelled and (same or numbers):
            return [
                [cell for cell in shared if at <= cell.column < at + size]
                + [replace(cell, column=at, column_span=size) for cell in sections]
                for at in starts
            ]
    return [cells]
