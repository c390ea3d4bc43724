"""A source as typed blocks in reading order, and the segments that group them."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import product
from typing import Literal

from paperlathe.formats import Digest, Stored, Value

BlockKind = Literal[
    "title",
    "authors",
    "heading",
    "paragraph",
    "list",
    "equation",
    "algorithm",
    "table",
    "figure",
    "code",
    "footnote",
    "reference",
]
SegmentRole = Literal[
    "front",
    "introduction",
    "related_work",
    "method",
    "experiments",
    "conclusion",
    "references",
    "appendix",
]
CellRole = Literal["head", "section", "label", "data"]
"""A `section` has a row to itself and names the rows under it. A `label` names its own rows."""
TRANSCRIBED = "*Transcribed by a model from a picture of the page.*"
LONGEST_REPEATED = 60
"""In characters: a longer text that spans columns is a remark, which Markdown gives once."""


class Cell(Value):
    """A cell of a table that is not blank. Rows and columns are counted from 0."""

    text: str
    """Markdown with inline maths in `$`."""
    row: int
    column: int
    row_span: int = 1
    column_span: int = 1
    role: CellRole = "data"
    heads: tuple[str, ...] = ()
    """The column heads above it, outermost first."""
    labels: tuple[str, ...] = ()
    """Its section and the row labels to its left, outermost first."""
    value: float | None = None
    """The number as printed, if the cell states just one: 76.9 for `76.9%`, 3.2 for `3.2M`."""
    spread: float | None = None
    """What follows `±`, or stands unsigned in brackets or a subscript; the larger of `+a` over
    `-b`. Only the paper's words say whether it is a deviation, an error or an interval."""
    unit: str | None = None
    """What follows the number, such as `%`, `M` or `ms`."""

    @property
    def rows(self) -> range:
        return range(self.row, self.row + self.row_span)

    @property
    def columns(self) -> range:
        return range(self.column, self.column + self.column_span)


class Grid(Value):
    """A table's cells, by row and then by column. No two of them overlap."""

    cells: tuple[Cell, ...]
    height: int
    width: int
    head_rows: int = 0
    title: str | None = None
    """A sub-table's own caption."""

    def at(self, row: int, column: int) -> Cell | None:
        """The cell that covers a place; none if it is blank."""
        return next((c for c in self.cells if row in c.rows and column in c.columns), None)

    def heads(self, column: int) -> tuple[str, ...]:
        return tuple(c.text for c in self.cells if c.role == "head" and column in c.columns)

    def find(self, heads: Sequence[str] = (), labels: Sequence[str] = ()) -> list[Cell]:
        """The data cells that have all these heads and labels, whatever their case, spacing and
        markup. The title counts as either. More than one means that the names are ambiguous."""

        def among(names: Sequence[str], path: Sequence[str]) -> bool:
            return set(map(_name_key, names)) <= set(map(_name_key, [self.title or "", *path]))

        # A label such as `Dropout: ✓` is found by what is printed in its cell too.
        printed = {f"{c.heads[-1]}: {c.text}": c.text for c in self.cells if c.heads}
        return [
            cell
            for cell in self.cells
            if cell.role == "data"
            and among(heads, cell.heads)
            and among(labels, [*cell.labels, *(printed.get(name, name) for name in cell.labels)])
        ]

    @property
    def markdown(self) -> str:
        """A pipe table with a line for each row under the heads. A column is headed by its whole
        path, and a label or a value is repeated wherever it applies, so a line stands alone."""
        lines = [[""] * self.width for _ in range(self.height)]
        for cell in self.cells:
            repeated = cell.role == "data" and len(cell.text) <= LONGEST_REPEATED
            for row, column in product(cell.rows, cell.columns if repeated else [cell.column]):
                lines[row][column] = cell.text
        heads = [" / ".join(self.heads(column)) for column in range(self.width)]
        rows = [heads, ["---"] * self.width, *lines[self.head_rows :]]
        table = "\n".join(f"| {' | '.join(map(_without_bars, row))} |" for row in rows)
        return f"{self.title}\n\n{table}" if self.title else table


class Block(Value):
    id: str = ""
    """`b1`, `b2`... in reading order. Readers leave it empty; ingest numbers the blocks."""
    kind: BlockKind
    text: str
    """Markdown with inline maths in `$`. An equation is bare LaTeX, a table is a pipe table, and
    an algorithm or code is its lines, indented with spaces."""
    page: int | None = None
    """Counted from 1; none for a source without pages."""
    box: tuple[float, float, float, float] | None = None
    """Left, top, right and bottom on the page, in points."""
    level: int | None = None
    """A heading's depth; a top-level section has 1."""
    label: str | None = None
    """An equation's number (`3`, `2a`), or `Algorithm 1`, `Table 2`, `Figure 4`."""
    caption: str | None = None
    """The whole caption as printed, its label included."""
    crop: Digest | None = None
    """A PNG of the block as it is printed."""
    doubtful: bool = False
    """The reader is unsure of the text, so the crop is the better witness."""
    appendix: bool = False
    source: str | None = None
    """The file that it came from, where a job has several."""
    grids: tuple[Grid, ...] = ()
    """A table's structure, from which its text is made: one grid, or one for each sub-table.
    Empty for a table that is only a picture, or that an earlier release read."""
    transcribed: bool = False
    """A model wrote the text from the crop, in place of the reader's. It stays doubtful."""

    def find_cells(self, heads: Sequence[str] = (), labels: Sequence[str] = ()) -> list[Cell]:
        """`Grid.find` over all the grids."""
        return [cell for grid in self.grids for cell in grid.find(heads, labels)]

    @property
    def markdown(self) -> str:
        return f"{self._content}\n\n{TRANSCRIBED}" if self.transcribed else self._content

    @property
    def _content(self) -> str:
        match self.kind:
            case "title":
                return f"# {self.text}"
            case "heading":
                return f"{'#' * min((self.level or 1) + 1, 6)} {self.text}"
            case "equation":
                tag = f" \\tag{{{self.label}}}" if self.label else ""
                return f"$$\n{self.text}{tag}\n$$"
            case "algorithm" | "code":
                body = fenced(self.text)
            case _:
                body = self.text
        return "\n\n".join(filter(None, [self.caption, body]))


class Reference(Value):
    """One entry of the bibliography."""

    block: str
    text: str
    label: str | None = None
    title: str | None = None
    authors: list[str] = []
    year: int | None = None
    doi: str | None = None
    arxiv: str | None = None
    url: str | None = None


class Link(Value):
    url: str
    block: str | None = None
    page: int | None = None


class Document(Stored):
    title: str
    blocks: list[Block]
    references: list[Reference] = []
    links: list[Link] = []
    pages: int | None = None

    @cached_property
    def by_id(self) -> dict[str, Block]:
        return {block.id: block for block in self.blocks}

    @property
    def markdown(self) -> str:
        return to_markdown(self.blocks)


class Segment(Value):
    id: str
    headings: list[str]
    """The headings above it, outermost first."""
    role: SegmentRole
    blocks: list[str]
    tokens: int


class Segments(Stored):
    segments: list[Segment]


def to_markdown(blocks: Iterable[Block]) -> str:
    return "\n\n".join(filter(None, (block.markdown for block in blocks))) + "\n"


def fenced(text: str, language: str = "") -> str:
    """A code fence that nothing in the text can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`+", text))])
    body = text.rstrip("\n")
    return f"{fence}{language}\n{body}\n{fence}"


def _name_key(name: str) -> str:
    fonts = r"\\(?:math|text)[a-z]*|\\(?:boldsymbol|operatorname|(?:up|down)arrow)"
    return re.sub(rf"{fonts}|[\s$*_^{{}}\\`†‡↑↓]", "", name).casefold()


def _without_bars(text: str) -> str:
    """In a pipe table `\\|` is a plain bar, so bars in maths go by their names."""

    def named(maths: re.Match[str]) -> str:
        latex = maths[1].replace("\\|", "\\Vert ").replace("|", "\\vert ")
        return f"${' '.join(latex.split())}$" if "|" in maths[1] else maths[0]

    return re.sub(r"\$([^$]+)\$", named, text).replace("|", "\\|")
