"""The work on single pages, in this process or spread over several."""

import multiprocessing
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import pymupdf

from paperlathe.document import Block, Link
from paperlathe.formats import digest_of
from paperlathe_ingest.pdf import ocr
from paperlathe_ingest.pdf.device import read_ink
from paperlathe_ingest.pdf.flow import TextLine, read_flow
from paperlathe_ingest.pdf.geometry import Box, turned
from paperlathe_ingest.pdf.ink import Ink
from paperlathe_ingest.pdf.sheet import Piece
from paperlathe_ingest.pdf.survey import Survey, Typography, survey_page

CROP_ZOOM = 2.0
CROP_PIXELS = 1200
CROP_MARGIN = 3
CACHE_PAGES = 20
"""MuPDF keeps every image that it decodes, so its cache is emptied this often."""

T = TypeVar("T")
Task = Callable[[pymupdf.Page, Any], T]


@dataclass
class Glance:
    survey: Survey
    scanned: bool
    recognised: Ink | None = None
    """Kept, since OCR is too slow to repeat."""
    unread: bool = False
    """It needs OCR, and there is no engine."""


@dataclass
class PageReading:
    flow: list[TextLine | Block] = field(default_factory=list)
    crops: dict[str, bytes] = field(default_factory=dict)
    links: list[Link] = field(default_factory=list)
    turn: int = 0


def glance(page: pymupdf.Page, _: None) -> Glance:
    ink = read_ink(page, paths=False)
    if not ink.glyphs:
        ink = read_ink(page)
    if not ocr.needs_ocr(ink):
        return Glance(survey_page(ink, page.number), ink.scanned)
    if not ocr.has_engine():
        return Glance(survey_page(ink, page.number), True, unread=True)
    ink = ocr.recognise(page)
    return Glance(survey_page(ink, page.number), True, ink)


def read_page(page: pymupdf.Page, known: tuple[Typography, Ink | None]) -> PageReading:
    typography, ink = known[0], known[1] or read_ink(page)
    number = page.number + 1
    reading = PageReading(turn=ink.turn)
    content = page.get_displaylist(annots=False)
    for item in read_flow(ink, typography, number):
        if isinstance(item, TextLine):
            reading.flow.append(item)
            continue
        crop = _crop(content, item, ink.turn) if item.kind != "code" else None
        if crop:
            reading.crops[digest_of(crop)] = crop
        reading.flow.append(_block(item, number, crop, ink.scanned))
    addresses = dict.fromkeys(link.get("uri") or "" for link in page.get_links())
    web = [url for url in addresses if url.lower().startswith(("http://", "https://"))]
    reading.links = [Link(url=url, page=number) for url in web]
    return reading


def _block(piece: Piece, page: int, crop: bytes | None, scanned: bool) -> Block:
    return Block(
        kind=piece.kind,
        text=piece.text,
        page=page,
        box=piece.edges,
        label=piece.label,
        caption="\n".join(piece.caption) or None,
        crop=digest_of(crop) if crop else None,
        doubtful=piece.doubtful or (scanned and piece.kind != "figure"),
    )


def _crop(content: pymupdf.DisplayList, box: Box, turn: int) -> bytes | None:
    margin = (-CROP_MARGIN, -CROP_MARGIN, CROP_MARGIN, CROP_MARGIN)
    clip = (pymupdf.Rect(turned(box, -turn).edges) + margin) & content.rect
    if clip.is_empty:
        return None
    zoom = min(CROP_ZOOM, CROP_PIXELS / max(clip.width, clip.height))
    matrix = pymupdf.Matrix(zoom, zoom).prerotate(turn)
    return bytes(content.get_pixmap(matrix=matrix, clip=clip, alpha=False).tobytes("png"))


def _on_page(document: pymupdf.Document, task: Task[T], index: int, argument: Any) -> T:
    if index % CACHE_PAGES == 0:
        pymupdf.TOOLS.store_shrink(100)
    return task(document[index], argument)


_opened: list[pymupdf.Document] = []


def _open_in_worker(path: Path) -> None:
    pymupdf.TOOLS.mupdf_display_errors(False)
    _opened.append(pymupdf.open(path, filetype="pdf"))


def _in_worker(task: Task[T], index: int, argument: Any) -> T:
    return _on_page(_opened[0], task, index, argument)


@dataclass
class Pages:
    document: pymupdf.Document
    pool: ProcessPoolExecutor | None

    def map(self, task: Task[T], arguments: Sequence[Any]) -> Iterator[T]:
        """The task's result for each page, in order."""
        indexes = range(len(arguments))
        if self.pool:
            return self.pool.map(partial(_in_worker, task), indexes, arguments)
        return map(partial(_on_page, self.document, task), indexes, arguments)


@contextmanager
def spread(document: pymupdf.Document, path: Path, workers: int) -> Iterator[Pages]:
    if workers < 2:
        yield Pages(document, None)
        return
    context = multiprocessing.get_context("spawn")
    pool = ProcessPoolExecutor(workers, context, _open_in_worker, (path,))
    try:
        yield Pages(document, pool)
    finally:
        pool.shutdown(cancel_futures=True)
