"""Finds running heads, running feet and page numbers, by what repeats from page to page."""

import re
from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

from paperlathe_ingest.pdf.fonts import UNKNOWN
from paperlathe_ingest.pdf.geometry import Box, cluster
from paperlathe_ingest.pdf.lines import Line
from paperlathe_ingest.pdf.maths.symbols import RELATIONS

PAGE_NUMBER = re.compile(
    r"[-–— ]*(page |第 ?)?(\d{1,4}|[ivxl]{1,6})( ?(of|/) ?\d+| ?页)?[-–— ]*", re.I
)
MOST_ROWS = 5
"""A journal's foot may have three rows, with a library's stamp under them."""
MARGINS, OUTERMOST = 0.25, 0.15
"""How far from the middle a head lies at least, in page heights. The last row may lie nearer,
if a small page was printed on a large sheet."""
APART = 0.9
"""In ems of white: more than between the lines of a paragraph."""
DRIFT, SCANNED_DRIFT = 0.3, 1.6
"""In ems of the body: how far the same head moves up and down from page to page."""
NEARBY_PAGES = 4
"""A head is compared with those of this many pages on either side, so two of its own side."""
ALIKE = 0.8
"""The share of a head's letters that OCR reads the same way twice."""
CAPTIONS = ("table", "fig")


class Edge(NamedTuple):
    """A row at the top or the bottom of a page, which may be a running head."""

    base: float
    words: str
    """Its letters alone, which stay the same when the page number changes, or a logo's glyphs."""
    offsets: tuple[int, ...]
    """A number at either end less the page's index: constant if it is the page number."""
    size: float
    apart: bool
    """White space parts it from the next row inwards."""
    alone: bool
    """It is nothing but a number."""
    top: bool
    depth: int
    """How many rows lie further out."""
    formula: bool
    """It states a relation, so it is content however few letters it has."""


def edges_of(rows: list[Line], page: Box, index: int) -> list[Edge]:
    edges = []
    for top, inward in ((True, rows), (False, rows[::-1])):
        for depth, (row, inner) in enumerate(pairwise([*inward, None][: MOST_ROWS + 1])):
            if not row or _outwards(row, page, top) < (MARGINS if depth else OUTERMOST):
                break
            text = row.plain
            numbers = re.findall(r"^\d{1,4}\b|\b\d{1,4}$", text.strip("-–— "))
            apart = not inner or row.y_gap(inner) > APART * row.size
            words = re.sub(r"[\W\d]", "", text).lower() or (text if UNKNOWN in text else "")
            alone = depth == 0 and bool(PAGE_NUMBER.fullmatch(text))
            offsets = tuple(int(number) - index for number in numbers)
            formula = any(glyph.text in RELATIONS or glyph.floats for glyph in row.glyphs)
            edges.append(
                Edge(row.base, words, offsets, row.size, apart, alone, top, depth, formula)
            )
    return edges


def _outwards(row: Line, page: Box, top: bool) -> float:
    return (page.y - row.y if top else row.y - page.y) / page.height


def find_running(pages: Sequence[list[Edge]], size: float, scanned: bool) -> list[list[float]]:
    """For each page, the baselines of the rows to drop."""
    drift = (SCANNED_DRIFT if scanned else DRIFT) * size
    running = _in_bands([_outermost(edges) for edges in pages], size, drift)
    for index, edges in enumerate(pages):
        nearby = [*pages[max(index - NEARBY_PAGES, 0) : index], *pages[index + 1 :][:NEARBY_PAGES]]
        needed = 2 if len(pages) > NEARBY_PAGES + 2 else 1
        for top in (True, False):
            side = [edge for edge in edges if edge.top == top]
            count = 0
            for edge in side:
                repeats = sum(any(_same(edge, o, drift, scanned) for o in page) for page in nearby)
                if repeats >= needed:
                    count = edge.depth + 1
                elif edge.base not in running[index] and (edge.formula or len(edge.words) > 3):
                    break
            # Rows that repeat but run straight into the rest are the heads of a long table.
            while count and not (side[count - 1].apart or not top):
                count -= 1
            running[index] += [edge.base for edge in side[:count]]
    return running


def _same(edge: Edge, other: Edge, drift: float, scanned: bool) -> bool:
    if len(edge.words.encode()) < 4 or edge.words.startswith(CAPTIONS):
        return False
    if abs(edge.base - other.base) > (2 * drift if scanned else drift):
        return False
    if edge.words == other.words or not scanned:
        return edge.words == other.words
    matcher = SequenceMatcher(None, edge.words, other.words)
    return matcher.real_quick_ratio() > ALIKE < matcher.quick_ratio() and matcher.ratio() > ALIKE


def _outermost(edges: list[Edge]) -> list[Edge]:
    """The first row on either side, and the next one that white space parts from the text."""
    chosen = [edge for edge in edges if edge.depth == 0]
    for top in (True, False):
        chosen += [e for e in edges if e.top == top and e.apart and 0 < e.depth < 3][:1]
    return chosen


def _in_bands(pages: Sequence[list[Edge]], size: float, drift: float) -> list[list[float]]:
    """Where most pages have a row that repeats or holds the page number, any row is a head."""
    running: list[list[float]] = [[] for _ in pages]
    edges = [(page, edge) for page, edges in enumerate(pages) for edge in edges]
    for level in cluster(edges, lambda item: item[1].base, drift):
        words = Counter(edge.words for _, edge in level if len(edge.words.encode()) > 3)
        offsets = Counter(offset for _, edge in level for offset in set(edge.offsets))
        sure = {
            (page, edge)
            for page, edge in level
            if words[edge.words] > (1 if edge.apart else max(1, 0.1 * len(level)))
            or any(offsets[offset] > max(1, 0.3 * len(level)) for offset in edge.offsets)
            or (edge.alone and (edge.apart or 1 in edge.offsets))
        }
        # In a short paper, the heads of odd and even pages may never repeat.
        if len(level) >= max(2, len(pages) - 1) and all(
            edge.apart and edge.size < 0.95 * size and edge.top and not edge.depth
            for _, edge in level
        ):
            sure = set(level)
        sure = {(page, edge) for page, edge in sure if not edge.words.startswith(CAPTIONS)}
        is_band = len(sure) >= max(2, 0.5 * len(level), 0.2 * len(pages))
        for page, edge in level:
            if (
                (page, edge) in sure
                and (is_band or edge.alone or words[edge.words] > max(2, 0.1 * len(pages)))
            ) or (is_band and edge.apart and page > 0 and len(level) > 0.5 * len(pages)):
                running[page].append(edge.base)
    return running
