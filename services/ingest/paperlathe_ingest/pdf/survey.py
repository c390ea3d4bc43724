"""A first look at every page, for what only the whole document can tell."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from paperlathe_ingest.pdf.columns import Column, find_columns, long_lines
from paperlathe_ingest.pdf.geometry import cluster
from paperlathe_ingest.pdf.lines import rows_of
from paperlathe_ingest.pdf.phrases import Phrased
from paperlathe_ingest.pdf.running import Edge, edges_of, find_running

OPENING_PAGES = 8
"""The body type is taken from this many pages, or the first third, since appendices may be long."""
LARGEST_BODY = 1.5
"""How much larger than the commonest type the body may be, if that is a bibliography's."""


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
    return Survey(styles, pitches, long_lines(phrases), edges_of(rows_of(phrases), ink.page, index))


def find_typography(surveys: Sequence[Survey], scanned: Sequence[bool]) -> list[Typography]:
    styles: Counter[tuple[float, str]] = Counter()
    pitches: Counter[tuple[float, float]] = Counter()
    written = [survey for survey in surveys if survey.styles]
    for survey in written[: max(OPENING_PAGES, len(written) // 3)]:
        styles.update(survey.styles)
        pitches.update(survey.pitches)
    size, family = _body_style(styles)
    steps = Counter({step: n for (of, step), n in pitches.items() if abs(of - size) < 0.3})
    pitch = steps.most_common(1)[0][0] if steps else 1.2 * size
    columns = _columns(surveys, scanned)
    running = find_running([survey.edges for survey in surveys], size, any(scanned))
    return [Typography(size, family, pitch, *page) for page in zip(columns, running, strict=True)]


def _body_style(styles: Counter[tuple[float, str]]) -> tuple[float, str]:
    """A long bibliography in small type can have more letters than the body, but covers less."""
    if not styles:
        return 10.0, ""
    (size, _), most = styles.most_common(1)[0]
    rivals = [
        style
        for style, count in styles.items()
        if count * style[0] ** 2 > 0.5 * most * size**2 and style[0] < LARGEST_BODY * size
    ]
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
            chosen.append(_completed(columns, expected or []))
        elif (
            expected
            and _fits(lines, expected)
            and (len(columns) <= len(expected) or len(lines) < 30)
        ):
            chosen.append(expected)
        else:
            chosen.append(alike if alike and _fits(lines, alike) else columns)
    return chosen


def _completed(columns: list[Column], expected: list[Column]) -> list[Column]:
    """Each page of a scan lies a little differently, and pictures may fill one of its columns."""
    if len(columns) != 1 or len(expected) < 2:
        return columns
    own = columns[0]
    twin = min(expected, key=lambda column: abs(column.middle - own.middle))
    if own.width > 1.2 * twin.width:
        return columns
    shift = own.left - twin.left
    return [Column(column.left + shift, column.right + shift) for column in expected]


def _fits(lines: list[Column], columns: list[Column]) -> bool:
    inside = sum(
        any(c.left - 20 < line.left and line.right < c.right + 20 for c in columns)
        for line in lines
    )
    return inside >= 0.5 * len(lines)
