"""Gives panels that share one column of labels the titles that are printed under them."""

from collections.abc import Sequence

from paperlathe_ingest.pdf.tables.columns import Column, off_centre
from paperlathe_ingest.pdf.tables.fragments import Row
from paperlathe_ingest.pdf.tables.heads import Span

OFF_PANEL = 2.5
"""In ems: a title is closer than this to the middle of its panel, whose cells may be padded."""


def find_panels(titles: Row, columns: Sequence[Column]) -> list[Span]:
    """The columns of each title, or none if the titles are not centred under runs of them."""
    first = next((at for at, column in enumerate(columns) if at and column.is_numeric), 1)
    starts = range(min(first + 1, len(columns) - len(titles) + 1))
    error, spans = min((_runs(titles, columns, start) for start in starts), default=(0, []))
    if not spans or error > OFF_PANEL:
        return []
    # The first title may be centred under the shared labels too.
    return [(max(spans[0][0], min(1, spans[0][1])), spans[0][1]), *spans[1:]]


def _runs(titles: Row, columns: Sequence[Column], start: int) -> tuple[float, list[Span]]:
    """How far off its centre the worst title is if the first panel has this start, and the runs."""
    worst, spans = 0.0, []
    for at, title in enumerate(titles, 1):
        stop = len(columns) - len(titles) + at
        ends = range(start if at < len(titles) else stop - 1, stop)
        error, last = min((off_centre(title, columns[start], columns[end]), end) for end in ends)
        spans.append((start, last))
        worst, start = max(worst, error), last + 1
    return worst, spans
