"""Splits the lines of a bibliography into its entries."""

import re
from collections.abc import Sequence
from itertools import pairwise

from paperlathe_ingest.pdf.continuations import SAME_SCANNED_SIZE
from paperlathe_ingest.pdf.flow import TextLine
from paperlathe_ingest.pdf.ink import SCAN
from paperlathe_ingest.pdf.paragraphs import SAME_SIZE, Paragraph

KEY = re.compile(r"[\[［][^\]］]{1,24}[\]］]")
NUMBER = re.compile(r"(\d{1,3})[.)]? ?(?=[^\W\d])")
HANG = 0.8
"""In ems: the later lines of a numbered entry are indented further than this."""


def split_list(paragraphs: Sequence[Paragraph]) -> list[Paragraph]:
    """The entries, and then any text that follows them with no heading of its own."""
    end = _end_of_list(paragraphs)
    return [*_entries(paragraphs[:end]), *paragraphs[end:]]


def _end_of_list(paragraphs: Sequence[Paragraph]) -> int:
    """After the last entry, the type changes for good, or the lines no longer hang."""
    lines = [line for paragraph in paragraphs for line in paragraph.lines]
    if not lines:
        return 0
    marked = _keyed(lines) or _counted(lines)
    size, bold = lines[0].size, any(p.first.lead or p.first.bold for p in paragraphs[:2])
    slack = (SAME_SCANNED_SIZE if lines[0].family == SCAN else SAME_SIZE) * size
    last = max(
        at
        for at, paragraph in enumerate(paragraphs)
        if not at or not marked.isdisjoint(paragraph.lines)
    )
    for at, (before, paragraph) in enumerate(pairwise(paragraphs[last:]), last + 1):
        line = paragraph.first
        resized = all(abs(p.first.size - size) > slack for p in paragraphs[at:])
        headed = not bold and bool(line.lead or line.bold) and not line.plain[0].isdigit()
        unhung = bool(marked) and line.x0 - line.column.left < HANG * line.size
        if resized or (before.plain[-1] in ".)" and (headed or unhung)):
            return at
    return len(paragraphs)


def _entries(paragraphs: Sequence[Paragraph]) -> list[Paragraph]:
    lines = [line for paragraph in paragraphs for line in paragraph.lines]
    starts = _keyed(lines) or _counted(lines) or _hanging(lines) or {p.first for p in paragraphs}
    entries: list[Paragraph] = []
    for line in lines:
        if line in starts or not entries:
            entries.append(Paragraph([], "reference"))
        entries[-1].lines.append(line)
    return entries


def _keyed(lines: list[TextLine]) -> set[TextLine]:
    if not lines or not KEY.match(lines[0].plain):
        return set()
    return {
        line
        for line in lines
        if KEY.match(line.plain) and not re.match(r"\[(Online|[A-Z/]{1,5}\]\.)", line.plain)
    }


def _counted(lines: list[TextLine]) -> set[TextLine]:
    starts: set[TextLine] = set()
    for line in lines:
        match = NUMBER.match(line.plain)
        if match and int(match[1]) == len(starts) + 1:
            starts.add(line)
    return starts if len(starts) > len(lines) / 8 else set()


def _hanging(lines: list[TextLine]) -> set[TextLine]:
    def indent(line: TextLine) -> float:
        return (line.x0 - line.column.left) / line.size

    if not lines:
        return set()
    starts = {line for line in lines if abs(indent(line) - indent(lines[0])) < 0.4}
    return starts if len(starts) < len(lines) else set()
