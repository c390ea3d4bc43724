"""The work on single pages, in this process or spread over several."""

import gc
import multiprocessing
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

import pymupdf

from paperlathe.document import Block, Link
from paperlathe.formats import digest_of
from paperlathe_ingest.pdf import ocr
from paperlathe_ingest.pdf.device import read_ink
from paperlathe_ingest.pdf.flow import TextLine, read_flow
from paperlathe_ingest.pdf.geometry import turned
from paperlathe_ingest.pdf.phrases import Phrased, phrase_page
from paperlathe_ingest.pdf.pictured_symbols import has_pictured_symbols
from paperlathe_ingest.pdf.shapes import Shapes
from paperlathe_ingest.pdf.sheet import Piece
from paperlathe_ingest.pdf.survey import Survey, Typography, survey_page
from paperlathe_ingest.pdf.tables.pictured import read_pictured_table
from paperlathe_ingest.reading import COLLECT_EVERY

CROP_ZOOM = 2.0
CROP_PIXELS = 1200
CROP_MARGIN = 3
CACHE_PAGES = 20
"""MuPDF keeps every image that it decodes, so its cache is emptied this often."""

KEPT_GLYPHS = 200_000
"""A process keeps this many, about 50 pages or 60 MB, between the passes. It rereads the rest."""

T = TypeVar("T")
Task = Callable[["PageReader", int, Any], T]


@dataclass
class Glance:
    survey: Survey
    scanned: bool
    unread: bool = False
    """It needs OCR, and there is no engine."""


@dataclass
class PageReading:
    flow: list[TextLine | Block] = field(default_factory=list)
    crops: dict[str, bytes] = field(default_factory=dict)
    links: list[Link] = field(default_factory=list)
    turn: int = 0
    lost_symbols: bool = False
    """Its prose has symbols that are images."""


@dataclass
class PageReader:
    """One process's view of the document, which gets the same pages in both passes."""

    document: pymupdf.Document
    kept: dict[int, Phrased] = field(default_factory=dict)
    shapes: Shapes = field(default_factory=Shapes)
    room: int = KEPT_GLYPHS
    loaded: int = 0

    def glance(self, index: int, _: None) -> Glance:
        page = self._load(index)
        ink = read_ink(page, self.shapes)
        needed = ocr.needs_ocr(ink)
        recognised = needed and ocr.has_engine()
        phrased = phrase_page(ocr.recognise(page) if recognised else ink)
        self.room -= len(ink.glyphs) + len(ink.drawings)
        # OCR is too slow to repeat.
        if recognised or self.room > 0:
            self.kept[index] = phrased
        return Glance(survey_page(phrased, index), needed or ink.scanned, needed and not recognised)

    def read(self, index: int, typography: Typography) -> PageReading:
        page = self._load(index)
        phrased = self.kept.pop(index, None) or phrase_page(read_ink(page, self.shapes))
        return _read_page(page, phrased, typography)

    def _load(self, index: int) -> pymupdf.Page:
        self.loaded += 1
        if self.loaded % CACHE_PAGES == 0:
            self.shapes = Shapes()
            pymupdf.TOOLS.store_shrink(100)
        return self.document[index]


def _read_page(page: pymupdf.Page, phrased: Phrased, typography: Typography) -> PageReading:
    ink = phrased.ink
    number = page.number + 1
    reading = PageReading(turn=ink.turn, lost_symbols=has_pictured_symbols(phrased))
    content = cache(partial(page.get_displaylist, annots=False))
    for item in read_flow(phrased, typography, number, content):
        if isinstance(item, TextLine):
            reading.flow.append(item)
            continue
        if item.pictured and ocr.has_engine():
            table = read_pictured_table(content(), item.pictured, ink, typography.size)
            item.text, item.grids = table.text, table.grids
        crop = _crop(content(), item, ink.turn) if item.kind != "code" else None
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
        grids=piece.grids,
        page=page,
        box=piece.edges,
        label=piece.label,
        caption="\n".join(piece.caption) or None,
        crop=digest_of(crop) if crop else None,
        doubtful=piece.doubtful or (scanned and piece.kind != "figure"),
    )


def _crop(content: pymupdf.DisplayList, box: Piece, turn: int) -> bytes | None:
    margin = (-CROP_MARGIN, -CROP_MARGIN, CROP_MARGIN, CROP_MARGIN)
    clip = (pymupdf.Rect(turned(box, -turn).edges) + margin) & content.rect
    if clip.is_empty:
        return None
    zoom = min(CROP_ZOOM, CROP_PIXELS / max(clip.width, clip.height))
    matrix = pymupdf.Matrix(zoom, zoom).prerotate(turn + box.turn)
    return bytes(content.get_pixmap(matrix=matrix, clip=clip, alpha=False).tobytes("png"))


_readers: list[PageReader] = []


def _open_in_worker(path: Path) -> None:
    gc.set_threshold(COLLECT_EVERY)
    pymupdf.TOOLS.mupdf_display_errors(False)
    _readers.append(PageReader(pymupdf.open(path, filetype="pdf")))


def _in_worker(task: Task[T], index: int, argument: Any) -> T:
    return task(_readers[0], index, argument)


@dataclass
class Pages:
    reader: PageReader
    workers: list[ProcessPoolExecutor]

    def map(self, task: Task[T], arguments: Sequence[Any]) -> Iterator[T]:
        """The task's result for each page, in order."""
        if not self.workers:
            return (task(self.reader, *page) for page in enumerate(arguments))
        pending = [
            self.workers[index % len(self.workers)].submit(_in_worker, task, index, argument)
            for index, argument in enumerate(arguments)
        ]
        return (future.result() for future in pending)


@contextmanager
def spread(document: pymupdf.Document, path: Path, workers: int) -> Iterator[Pages]:
    context = multiprocessing.get_context("spawn")
    count = workers if workers > 1 else 0
    pools = [ProcessPoolExecutor(1, context, _open_in_worker, (path,)) for _ in range(count)]
    with ExitStack() as stack:
        stack.callback(gc.set_threshold, *gc.get_threshold())
        gc.set_threshold(COLLECT_EVERY)
        for pool in pools:
            stack.callback(pool.shutdown, cancel_futures=True)
        yield Pages(PageReader(document), pools)
