"""Reads one table, or one sub-table, into a grid."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher

from paperlathe.document import Grid
from paperlathe.tables import RawCell, build_grid
from paperlathe.tables.numbers import is_numeric
from paperlathe.tables.roles import is_measurement
from paperlathe_ingest.pdf.geometry import around
from paperlathe_ingest.pdf.inline import line_text
from paperlathe_ingest.pdf.tables.columns import (
    Column,
    find_columns,
    find_needless_border,
    is_change,
    place,
    widen_boxed,
    widen_centred,
    widen_like_heads,
)
from paperlathe_ingest.pdf.tables.doubts import doubts_about, doubts_about_grid
from paperlathe_ingest.pdf.tables.fragments import BROKEN_NUMBER, Fragment, Row, join_across
from paperlathe_ingest.pdf.tables.head_lines import count_head_lines, opens_with_heads
from paperlathe_ingest.pdf.tables.heads import Heads
from paperlathe_ingest.pdf.tables.indents import find_indents
from paperlathe_ingest.pdf.tables.panels import find_panels
from paperlathe_ingest.pdf.tables.parts import Part, TextRow
from paperlathe_ingest.pdf.tables.rows import Groups, find_rows
from paperlathe_ingest.pdf.tables.words import LEVEL, SCRIPT_SIZE
from paperlathe_ingest.pdf.tables.wrapped_numbers import DECIMAL
from paperlathe_ingest.pdf.tables.wraps import Wraps
from paperlathe_ingest.pdf.words import Vocabulary

SCRIPTED_SPREAD = re.compile(r"(?<=[\d}%])[_^]\{\\pm ?([\d.\\%]+)\}(?![_^])")
TWO_NUMBERS = re.compile(r"\d+\.\d+ \d*\.\d+")
RESULT = re.compile(r"\d\.\d\d")
ALIKE_NAMES = 0.6
"""Two names that share more of their letters, in order, are of one series."""


@dataclass
class GridReader:
    vocabulary: Vocabulary
    doubts: set[str] = field(default_factory=set)
    """Why what was read may be wrong."""
    heads: list[RawCell] = field(default_factory=list)
    """Those of the last part that had heads of its own."""

    def prose(self, lines: Sequence[TextRow]) -> str:
        return self.vocabulary.join(" ".join(map(self._text, line.cells)) for line in lines)

    def read(self, part: Part) -> list[Grid]:
        ruling = part.ruling
        count = count_head_lines([line.cells for line in part.lines], ruling)
        columns, lines = self._in_columns(part, count)
        heads = Heads(lines[:count], columns, ruling)
        top = heads.read()
        for at, line in enumerate(lines[count:], count):
            near = lines[max(at - 1, count) : at + 2]
            widen_like_heads(line, top)
            widen_centred(line, near, columns, ruling)
            widen_boxed(line, near, columns, ruling)
        wraps = Wraps(lines[count:], columns, ruling)
        body = wraps.join()
        groups = Groups(find_rows(body, ruling), columns, ruling)
        body = groups.span(body)
        self.doubts |= doubts_about(top, body, columns, ruling)
        if heads.guessed or wraps.guessed or groups.guessed:
            self.doubts.add("a head's columns or a label's rows are a guess")
        cells = self._with_group_heads([self._raw(head, 0, 0) for head in top])[:]
        cells = self._under_panels(cells, part.panels, columns)
        depth = max((head.rows.stop for head in cells), default=0)
        indents = find_indents(body)
        cells += [self._raw(cell, depth, indents.get(cell, 0)) for cell in body]
        rules, title = [depth + at for at in groups.breaks(0)], self.prose(part.title)
        grids = [
            _build(half, head_rows, rules, title)
            for run, head_rows in _split_at_group_heads(cells, depth)
            for half in _unfold(run, head_rows, len(columns))
        ]
        self.doubts.update(*map(doubts_about_grid, grids))
        return grids

    def _under_panels(
        self, heads: list[RawCell], titles: Row, columns: Sequence[Column]
    ) -> list[RawCell]:
        """Each panel's title becomes the outermost head of its columns."""
        if not titles:
            return heads
        spans = find_panels(titles, columns)
        if not spans:
            self.doubts.add("the columns of its panels are unknown")
            text = " ".join(map(self._text, titles))
            over = [RawCell(text, 0, 0, 1, len(columns))]
        else:
            over = [
                RawCell(self._text(title), 0, first, 1, last - first + 1)
                for title, (first, last) in zip(titles, spans, strict=True)
            ]
        return [*over, *(replace(head, row=head.row + 1) for head in heads)]

    def _with_group_heads(self, heads: list[RawCell]) -> list[RawCell]:
        """Heads that come again further down stay under the group heads that they had, and new
        group heads stay over the earlier heads."""
        depth = max((head.rows.stop for head in self.heads), default=0)
        leaves = {(h.column, h.text) for h in self.heads if h.column and h.rows.stop == depth}
        groups = [head for head in self.heads if head.rows.stop < depth]
        titled = len(groups) == 1 and groups[0].column == 0 and groups[0].column_span > 1
        titled = titled and not any(head.row for head in heads)
        new = {(h.column, h.text) for h in heads if h.column}
        # Other heads that repeat themselves need the groups as much.
        runs = len({text for _, text in new}) == len({text for _, text in leaves}) < len(new)
        runs = runs and dict(new).keys() == dict(leaves).keys() and not any(h.row for h in heads)
        if (len(groups) > 1 or titled) and (leaves == new or runs):
            return [*groups, *(replace(head, row=depth - 1) for head in heads)]
        lower = {(h.column, h.text) for h in self.heads if h.column and h.row}
        top = [head for head in self.heads if head.column and head.rows.stop == 1]
        if len(top) > 1 and lower == new:
            return [*top, *(replace(head, row=head.row + 1) for head in heads)]
        spans = [[h.columns for h in some if h.column] for some in (groups, heads)]
        if len(spans[0]) > 1 and spans[0] == spans[1] and not any(h.row for h in groups + heads):
            return [*heads, *(head for head in self.heads if head.row and head.column)]
        if depth == 1 and (divided := _divide(self.heads, heads)):
            return divided
        self.heads = heads
        return heads

    def _in_columns(self, part: Part, count: int) -> tuple[list[Column], list[Row]]:
        texts = [line.cells for line in part.lines]
        columns = find_columns(texts[:count], texts[count:], part.ruling)
        while True:
            lines = [
                place(line.groups, columns, texts[:count], at) for at, line in enumerate(part.lines)
            ]
            at = find_needless_border(lines[:count], lines[count:], len(columns), part.ruling)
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
            if cell.is_value and cells[-1].is_value and not is_change(cells[-1], cell):
                self.doubts.add("two numbers fell into one cell")
            cells[-1] = join_across([cells[-1], cell])
        return cells

    def _text(self, cell: Fragment) -> str:
        texts = [line_text(line) for line in cell.lines]
        printed = (glyph.text for line in cell.lines for glyph in line.glyphs)
        if Counter(filter(_is_digit, printed)) - Counter("".join(texts)):
            self.doubts.add("a digit is missing from its cell")
        wrapped = len(texts) > 1 and DECIMAL.fullmatch(cell.plain)
        if wrapped or (len(texts) == 2 and BROKEN_NUMBER.fullmatch(cell.plain)):
            return cell.plain.replace(" ", "")
        if _has_small_spread(cell):
            return "${}_{{{}}}$".format(*cell.plain.split())
        return SCRIPTED_SPREAD.sub(r" \\pm \1", self.vocabulary.join(filter(None, texts)))

    def _raw(self, cell: Fragment, depth: int, indent: int) -> RawCell:
        down = cell.bottom - cell.top + 1
        return RawCell(
            self._text(cell), depth + cell.top, cell.first, down, len(cell.columns), indent
        )


def _build(cells: list[RawCell], head_rows: int, rules: Sequence[int], title: str) -> Grid:
    grid = build_grid(cells, head_rows=head_rows, rules=rules, title=title)
    if not opens_with_heads(grid):
        return grid
    first = min(cell.row for cell in cells if cell.row >= head_rows)
    return build_grid(cells, head_rows=first + 1, rules=rules, title=title)


def _divide(earlier: Sequence[RawCell], heads: Sequence[RawCell]) -> list[RawCell]:
    """New heads go under the earlier ones, if the same run of them comes once for each."""
    groups, leaves = ([head for head in some if head.column] for some in (earlier, heads))
    names = [leaf.text for leaf in leaves]
    size = len(set(names))
    if min(size, len(groups)) < 2 or names != names[:size] * len(groups):
        return []
    over = (
        replace(group, column=leaf.column, column_span=size)
        for group, leaf in zip(groups, leaves[::size], strict=True)
    )
    return [*over, *(replace(head, row=head.row + 1) for head in heads)]


def _has_small_spread(cell: Fragment) -> bool:
    """Whether a second number follows in small type, which means what a subscript does."""
    first, last = cell.lines[0].glyphs[0], cell.lines[0].glyphs[-1]
    level = abs(last.base - first.base) < LEVEL * first.size
    return (
        level and last.size < SCRIPT_SIZE * first.size and bool(TWO_NUMBERS.fullmatch(cell.plain))
    )


def _is_digit(text: str) -> bool:
    return len(text) == 1 and "0" <= text <= "9"


def _split_at_group_heads(cells: list[RawCell], depth: int) -> list[tuple[list[RawCell], int]]:
    """A row in the body that has the spans of a row of group heads takes that row's place, and
    one with other spans adds to the heads. Gives each run of rows, and where its heads end."""
    rows: dict[int, list[RawCell]] = {}
    for cell in sorted(cells, key=lambda cell: (cell.row, cell.column)):
        rows.setdefault(cell.row, []).append(cell)
    heads = [cell for cell in cells if cell.row < depth]
    stubs = {head.text for head in heads if head.column == 0}
    body = {at: row for at, row in rows.items() if at >= depth}
    data = {at: row[row[0].column == 0 and row[0].text in stubs :] for at, row in body.items()}
    spanning = {
        at
        for at, texts in data.items()
        if len(texts) > 1 and all(c.column_span > 1 and not is_numeric(c.text) for c in texts)
    }
    runs = [(list(heads), depth)]
    for at, row in body.items():
        texts = data[at]
        # Remarks under groups of columns come last, have several lines or hold results.
        names = at in spanning and at < max(body) and not {at - 1, at + 1} & spanning
        results = any(RESULT.search(cell.text) for cell in texts)
        groups = {h: c for c in texts for h in heads if h.columns == c.columns}
        labelled = any(cell.column == 0 and cell.row < at < cell.rows.stop for cell in cells)
        if len(row) == 1 and at > depth and at < max(body):
            groups = {h: row[0] for h in heads if _is_counterpart(h, row[0], heads)}
            names |= bool(groups)
        if names and len(groups) == len(texts):
            renamed = [replace(h, text=groups[h].text) if h in groups else h for h in heads]
            runs.append((renamed, depth))
        elif names and heads and texts[0].column > 0 and not (labelled or results):
            runs.append(([*heads, *texts], at + 1))
        else:
            runs[-1][0].extend(row)
    return runs[1:] if len(runs) > 1 and runs[0][0] == heads else runs


def _is_counterpart(head: RawCell, section: RawCell, heads: Sequence[RawCell]) -> bool:
    """Whether a section's name is like the one head over the data, as `k = 9` and `k = 5`."""
    alone = all(o is head or o.column == 0 for o in heads if head.row in o.rows)
    alike = SequenceMatcher(None, head.text, section.text).ratio() > ALIKE_NAMES
    return alone and alike and head.column_span > 1 and section.column_span > 1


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
