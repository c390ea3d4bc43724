"""A first look at every page, for what only the whole document can tell."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from paperlathe_ingest.pdf.columns import Column, find_columns, long_lines
from paperlathe_ingest.pdf.geometry import cluster
from paperlathe_ingest.pdf.ink import Ink
from paperlathe_ingest.pdf.lines import Line, rows_of
from paperlathe_ingest.pdf.phrases import Phrased

PAGE_NUMBER = re.compile(
    r"[-–— ]*(page |第 ?)?(\d{1,4}|[ivxl]{1,6})( ?(of|/) ?\d+| ?页)?[-–— ]*", re.I
)


class Edge(NamedTuple):
    """A row at the top or the bottom of a page, which may be a running head."""

    base: float
    words: str
    """Its letters alone, which stay the same when the page number changes."""
    offsets: tuple[int, ...]
    """A number at either end less the page's index: constant if it is the page number."""
    size: float
    apart: bool
    alone: bool
    """It is nothing but a number."""
    top: bool


@dataclass
class Survey:
    styles: Counter[tuple[float, str]]
    pitches: Counter[tuple[float, float]]
    lines: list[Column]
    edges: list[Edge]


@dataclass(frozen=True)
class Typography:
    """What is usual in the document, as it applies to one page."""

    size: float
    family: str
    pitch: float
    columns: list[Column]
    running: list[float]
    """The baselines of running heads, feet and page numbers."""


def survey_page(phrased: Phrased, index: int) -> Survey:
    ink, phrases, _ = phrased
    prose = [phrase for phrase in phrases if phrase.width > 12 * phrase.size] or phrases
    styles = Counter(
        (phrase.size, glyph.face.family) for phrase in prose for glyph in phrase.glyphs
    )
    pitches = Counter(
        (upper.size, round(lower.base - upper.base, 1))
        for stack in cluster(prose, lambda phrase: phrase.x0, 30)
        for upper, lower in pairwise(sorted(stack, key=lambda phrase: phrase.base))
        if 0.9 < (lower.base - upper.base) / upper.size < 2.7
    )
    return Survey(styles, pitches, long_lines(phrases), _edges(rows_of(phrases), ink, index))


def _edges(rows: list[Line], ink: Ink, index: int) -> list[Edge]:
    edges = []
    for inward in (rows, rows[::-1]):
        for at, row in enumerate(inward[:3]):
            if abs(row.y - ink.page.y) < 0.25 * ink.page.height:
                break
            text = row.plain
            numbers = re.findall(r"^\d{1,4}\b|\b\d{1,4}$", text.strip("-–— "))
            gaps = [a.y_gap(b) for a, b in pairwise(inward[at : at + 3])]
            apart = not gaps or gaps[0] > 0.9 * row.size
            words = re.sub(r"[\W\d]", "", text).lower()
            alone = at == 0 and bool(PAGE_NUMBER.fullmatch(text))
            if apart or at == 0:
                offsets = tuple(int(number) - index for number in numbers)
                edges.append(Edge(row.base, words, offsets, row.size, apart, alone, row is rows[0]))
            if apart and at:
                break
    return edges


def find_typography(surveys: Sequence[Survey], scanned: Sequence[bool]) -> list[Typography]:
    styles: Counter[tuple[float, str]] = Counter()
    pitches: Counter[tuple[float, float]] = Counter()
    for survey in surveys:
        styles.update(survey.styles)
        pitches.update(survey.pitches)
    size, family = _body_style(styles)
    steps = Counter({step: n for (of, step), n in pitches.items() if abs(of - size) < 0.3})
    pitch = steps.most_common(1)[0][0] if steps else 1.2 * size
    columns = _columns(surveys, scanned)
    running = _running(surveys, size, 8 if any(scanned) else 1.5)
    return [Typography(size, family, pitch, *page) for page in zip(columns, running, strict=True)]


def _body_style(styles: Counter[tuple[float, str]]) -> tuple[float, str]:
    """A long bibliography in small type can have more letters than the body."""
    if not styles:
        return 10.0, ""
    (size, _), most = styles.most_common(1)[0]
    rivals = [s for s, count in styles.items() if count > 0.5 * most and s[0] < 1.3 * size]
    return max(rivals, key=lambda style: (style[0], styles[style]))


def _columns(surveys: Sequence[Survey], scanned: Sequence[bool]) -> list[list[Column]]:
    own = [find_columns(survey.lines) for survey in surveys]
    pooled: dict[tuple[int, int], list[Column]] = {}
    for index, survey in enumerate(surveys):
        pooled.setdefault((index % 2, len(own[index])), []).extend(survey.lines)
    usual = {key: find_columns(lines) for key, lines in pooled.items()}
    common = Counter(len(columns) for columns in own if columns).most_common(1)
    chosen = []
    for index, columns in enumerate(own):
        lines = surveys[index].lines
        expected = usual.get((index % 2, common[0][0])) if common else None
        expected = expected or (usual.get((1 - index % 2, common[0][0])) if common else None)
        alike = usual[index % 2, len(columns)]
        if scanned[index] and len(lines) > 10:
            chosen.append(columns)
        elif (
            expected
            and _fits(lines, expected)
            and (len(columns) <= len(expected) or len(lines) < 30)
        ):
            chosen.append(expected)
        else:
            chosen.append(alike if alike and _fits(lines, alike) else columns)
    return chosen


def _fits(lines: list[Column], columns: list[Column]) -> bool:
    inside = sum(
        any(c.left - 20 < line.left and line.right < c.right + 20 for c in columns)
        for line in lines
    )
    return inside >= 0.5 * len(lines)


def _running(surveys: Sequence[Survey], size: float, slack: float) -> list[list[float]]:
    """Rows that repeat, or that carry the page number, in the same place on several pages."""
    running: list[list[float]] = [[] for _ in surveys]
    edges = [(page, edge) for page, survey in enumerate(surveys) for edge in survey.edges]
    for level in cluster(edges, lambda item: item[1].base, 2 * slack):
        words = Counter(edge.words for _, edge in level if len(edge.words.encode()) > 3)
        offsets = Counter(offset for _, edge in level for offset in set(edge.offsets))
        sure = {
            page
            for page, edge in level
            if words[edge.words] > (1 if edge.apart else max(1, 0.1 * len(level)))
            or any(offsets[offset] > max(1, 0.3 * len(level)) for offset in edge.offsets)
            or (edge.alone and (edge.apart or 1 in edge.offsets))
        }
        # In a short paper, the heads of odd and even pages may never repeat.
        if len(level) >= max(2, len(surveys) - 1) and all(
            edge.apart and edge.size < 0.95 * size and edge.top for _, edge in level
        ):
            sure = {page for page, edge in level if not edge.words.startswith(("table", "fig"))}
        is_band = len(sure) >= max(2, 0.5 * len(level), 0.2 * len(surveys))
        for page, edge in level:
            if (
                page in sure
                and (is_band or edge.alone or words[edge.words] > max(2, 0.1 * len(surveys)))
            ) or (is_band and edge.apart and page > 0 and len(level) > 0.5 * len(surveys)):
                running[page].append(edge.base)
    return running
