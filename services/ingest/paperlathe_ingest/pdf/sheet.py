"""A page while it is being taken apart."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise

from paperlathe.document import BlockKind, Grid
from paperlathe_ingest.pdf.columns import Column, column_of, whole
from paperlathe_ingest.pdf.fonts import UNKNOWN
from paperlathe_ingest.pdf.geometry import Box, around, cluster, left_to_right, split_at_gaps
from paperlathe_ingest.pdf.ink import Glyph, Ink
from paperlathe_ingest.pdf.lines import Line
from paperlathe_ingest.pdf.phrases import Phrased, find_phrases
from paperlathe_ingest.pdf.survey import Typography

NEXT_ROW = 1.3
"""In ems: this far from the middle of a row is inside the next one."""
TITLE = 1.35
"""In ems of the body: larger type where the running head stands is a title."""
FEWEST_HEADS = 4
"""A running head has fewer parts."""
HEAD_DEPTH = 5
"""In ems: a line of a table's heads is closer than this to the rules over and under them."""


@dataclass(slots=True, eq=False)
class Piece(Box):
    """A finished block that is not prose."""

    kind: BlockKind
    text: str
    label: str | None = None
    caption: list[str] = field(default_factory=list)
    """Its lines, which are joined once the document's words are known."""
    doubtful: bool = False
    grids: tuple[Grid, ...] = ()
    turn: int = 0
    """The degrees that make it level, if it lies sideways among level text."""
    pictured: Box | None = None
    """Where a table's body is, if that is an image or outlines instead of text."""


@dataclass
class Sheet:
    ink: Ink
    typography: Typography
    columns: list[Column]
    phrases: list[Line]
    """Those that no block has taken yet."""
    rules: list[Box]
    pieces: list[Piece] = field(default_factory=list)

    def take(self, box: Box) -> list[Line]:
        inside = [phrase for phrase in self.phrases if box.holds(phrase, 1)]
        self.remove(inside)
        self.rules = [rule for rule in self.rules if not box.holds(rule, 1)]
        return inside

    def remove(self, phrases: Iterable[Line]) -> None:
        gone = set(phrases)
        self.phrases = [phrase for phrase in self.phrases if phrase not in gone]

    def is_body(self, phrase: Line) -> bool:
        """Whether it is a full line of running text."""
        size = self.typography.size
        return 0.78 * size < phrase.size < 1.1 * size and any(
            -size < phrase.x0 - column.left < 3 * size and phrase.width > 0.84 * column.width
            for column in (column_of(phrase, self.columns), whole(self.columns))
        )


def open_sheet(phrased: Phrased, typography: Typography) -> Sheet:
    ink, phrases, rules = phrased
    columns = typography.columns or [Column(ink.page.x0 + 50, ink.page.x1 - 50)]
    if len(glyphs := _without_line_numbers(ink, columns)) < len(ink.glyphs):
        phrases, rules = find_phrases(glyphs, ink.rules, ink.posts)
    sheet = Sheet(ink, typography, columns, phrases, rules)
    for base in typography.running:
        heads = [p for p in sheet.phrases if abs(p.base - base) < 0.4 * p.size]
        if _is_table_row(heads, ink.posts) or _is_ruled_row(heads, ink.rules):
            continue
        sheet.remove(h for h in heads if h.size < TITLE * typography.size or _is_logo(h))
        sheet.rules = [rule for rule in sheet.rules if abs(rule.y - base) > 1.2 * typography.size]
    return sheet


def _is_logo(head: Line) -> bool:
    """A publisher's mark may be a font of its own."""
    return any(glyph.text == UNKNOWN for glyph in head.glyphs) and len(head.glyphs) < FEWEST_HEADS


def _is_table_row(row: list[Line], posts: list[Box]) -> bool:
    """Tables at the top of several pages repeat their heads, but their vertical rules run on."""
    if len(row) < 2:
        return False
    box, step = around(row), NEXT_ROW * row[0].size

    def walls(y: float) -> set[int]:
        return {round(p.x) for p in posts if box.x0 < p.x < box.x1 and p.y0 < y < p.y1}

    return len(walls(box.y) & (walls(box.y + step) | walls(box.y - step))) > 1


def _is_ruled_row(row: list[Line], rules: list[Box]) -> bool:
    """A table's heads are many texts between two rules, and a running head has one rule at most."""
    if len(row) < FEWEST_HEADS:
        return False
    box = around(row)
    near = (r for r in rules if r.spans(box, 1) and r.y_gap(box) < HEAD_DEPTH * row[0].size)
    return len({rule.y < box.y for rule in near}) == 2


def _without_line_numbers(ink: Ink, columns: list[Column]) -> list[Glyph]:
    """A manuscript for review counts its lines in the margin, further out than an algorithm."""
    outside = [
        glyph
        for glyph in ink.glyphs
        if glyph.text.isdecimal()
        and all(glyph.x1 < c.left - 3 or glyph.x0 > c.right + 3 for c in columns)
    ]
    dropped: set[Glyph] = set()
    for strip in split_at_gaps(outside, 3):
        levels = [left_to_right(level) for level in cluster(strip, lambda glyph: glyph.base, 1)]
        numbers = [int("".join(glyph.text for glyph in level)[:9]) for level in levels]
        counting = sum(b - a in (1, 5) for a, b in pairwise(numbers)) > max(3, 0.7 * len(numbers))
        box = around(strip)
        # A table that reaches into the margin may number its rows, but its rules reach there too.
        ruled = sum(
            r.spans(box, 1) and r.y_gap(box) < HEAD_DEPTH * strip[0].size for r in ink.rules
        )
        edge = box.x1
        if counting and _start_words(levels, ink.glyphs):
            continue
        if counting and ruled < 2 and not any(-3 < column.left - edge < 7 for column in columns):
            dropped.update(strip)
    return [glyph for glyph in ink.glyphs if glyph not in dropped]


def _start_words(numbers: list[list[Glyph]], glyphs: list[Glyph]) -> bool:
    """Whether letters touch most of them, as in `1st` and `2nd`."""
    starts = {(round(g.base), round(g.x0)) for g in glyphs if g.text.isalpha()}
    touched = sum((round(digits[-1].base), round(digits[-1].x1)) in starts for digits in numbers)
    return 2 * touched > len(numbers)
