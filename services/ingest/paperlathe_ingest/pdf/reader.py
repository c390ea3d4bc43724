"""Reads a PDF in two passes: one to learn its layout, and one to read its pages."""

from pathlib import Path

import pymupdf

from paperlathe.document import Block
from paperlathe.errors import InputError
from paperlathe_ingest.pdf.assemble import assemble
from paperlathe_ingest.pdf.file import DAMAGED, open_pdf
from paperlathe_ingest.pdf.geometry import Box, turned
from paperlathe_ingest.pdf.headings import heading_key
from paperlathe_ingest.pdf.ocr import NO_ENGINE
from paperlathe_ingest.pdf.pages import Glance, PageReader, PageReading, spread
from paperlathe_ingest.pdf.survey import find_typography
from paperlathe_ingest.pdf.tables.joining import join_tables
from paperlathe_ingest.reading import PageProgress, Reading

PAGES_PER_WORKER = 12
"""Starting a process costs about as much as reading this many typeset pages."""
MAX_WORKERS = 6


def read_pdf(
    path: Path, *, max_pages: int, progress: PageProgress | None = None, workers: int = 1
) -> Reading:
    with open_pdf(path, max_pages) as document:
        try:
            return _read(document, path, progress or (lambda done, total: None), workers)
        except pymupdf.mupdf.FzErrorBase as error:
            raise InputError(DAMAGED) from error


def _read(document: pymupdf.Document, path: Path, progress: PageProgress, workers: int) -> Reading:
    count = document.page_count
    worthwhile = count // PAGES_PER_WORKER if document[0].get_fonts() else count
    glances: list[Glance] = []
    readings: list[PageReading] = []
    with spread(document, path, min(workers, worthwhile, MAX_WORKERS)) as pages:
        for seen in pages.map(PageReader.glance, [None] * count):
            glances.append(seen)
            progress(len(glances) // 2, count)
        warnings = _scan_warnings(glances)
        typography = find_typography([g.survey for g in glances], [g.scanned for g in glances])
        for reading in pages.map(PageReader.read, typography):
            readings.append(reading)
            progress((count + len(readings)) // 2, count)
    outline = {heading_key(name): level for level, name, _ in document.get_toc()}
    crops = {digest: crop for page in readings for digest, crop in page.crops.items()}
    flow = join_tables([item for page in readings for item in page.flow], crops)
    blocks = assemble(flow, typography[0], outline)
    if not any(block.text or block.caption for block in blocks):
        raise InputError("The PDF has no text that can be read. Check that it is the right file.")
    return Reading(
        blocks=[_as_shown(block, readings) for block in blocks],
        links=[link for page in readings for link in page.links],
        crops={block.crop: crops[block.crop] for block in blocks if block.crop},
        pages=count,
        warnings=warnings + _symbol_warnings(readings),
    )


def _scan_warnings(glances: list[Glance]) -> list[str]:
    unread = [number for number, seen in enumerate(glances, 1) if seen.unread]
    if len(unread) > len(glances) / 2:
        raise InputError(f"The PDF {NO_ENGINE}")
    if unread:
        return [f"Page {number} was not read: it {NO_ENGINE}" for number in unread]
    if scanned := sum(seen.scanned for seen in glances):
        return [
            f"{scanned} of {len(glances)} pages were read by OCR, which cannot rebuild maths. "
            "Their equations and tables are marked doubtful."
        ]
    return []


def _symbol_warnings(readings: list[PageReading]) -> list[str]:
    pages = [str(number) for number, page in enumerate(readings, 1) if page.lost_symbols]
    if not pages:
        return []
    return [
        "Some of the maths is printed as small images, so symbols are missing from the text "
        f"on these pages: {', '.join(pages)}. Give a preprint or the LaTeX source if there is one."
    ]


def _as_shown(block: Block, readings: list[PageReading]) -> Block:
    if not block.box or not block.page:
        return block
    box = turned(Box(*block.box), -readings[block.page - 1].turn).edges
    return block.model_copy(update={"box": tuple(round(edge, 1) for edge in box)})
