"""Any sources -> one Document."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from paperlathe.document import Document
from paperlathe.errors import InputError, LimitExceeded
from paperlathe.net.locator import arxiv_id
from paperlathe.settings import Settings
from paperlathe.text import printable
from paperlathe_ingest import cache as cached
from paperlathe_ingest.assemble import assemble
from paperlathe_ingest.formats import MB, Limits, read_light, require_text
from paperlathe_ingest.isolate import read_isolated
from paperlathe_ingest.reading import Reading

Progress = Callable[[int, int], Awaitable[None] | None]
"""Called with the pages done and the pages in all of the source in hand. It may be async."""


@dataclass(frozen=True)
class Converted:
    document: Document
    crops: dict[str, bytes]
    """PNG files by digest."""
    warnings: list[str]


async def convert(
    settings: Settings,
    sources: Sequence[tuple[str, bytes]],
    *,
    progress: Progress | None = None,
    cache: Path | None = None,
) -> Converted:
    """Each source is a name and its bytes. One that cannot be read raises `InputError`."""
    if not sources:
        raise InputError("There is nothing to read. Give a file, a URL, a DOI or an arXiv id.")

    async def report(done: int, total: int) -> None:
        if progress and inspect.isawaitable(pending := progress(done, total)):
            await pending

    readings = []
    for name, data in sources:
        shown = " ".join(printable(name).split())[:200]
        try:
            readings.append((shown, await _read_or_fall_back(settings, name, data, report, cache)))
        except InputError as error:
            kind = LimitExceeded if isinstance(error, LimitExceeded) else InputError
            raise kind(f"{shown}: {printable(str(error))}") from None
    return Converted(
        await asyncio.to_thread(assemble, readings),
        {digest: png for _, reading in readings for digest, png in reading.crops.items()},
        [printable(f"{name}: {text}") for name, reading in readings for text in reading.warnings],
    )


async def _read_or_fall_back(
    settings: Settings,
    name: str,
    data: bytes,
    report: Callable[[int, int], Awaitable[None]],
    cache: Path | None,
) -> Reading:
    paper = arxiv_id(name) if name.startswith("arXiv:") else None
    if paper is None or data.startswith(b"%PDF"):
        return await _read(settings, data, report, cache)
    try:
        reading = await _read(settings, data, report, cache)
        if any(block.kind == "heading" for block in reading.blocks):
            return reading
        cause = "It has no sections."
    except InputError as error:
        cause = str(error).partition(". ")[0].rstrip(".") + "."
    from paperlathe_ingest.locate import arxiv_pdf

    reading = await _read(settings, (await arxiv_pdf(settings, paper))[1], report, cache)
    reading.warnings.append(f"The PDF was read instead of the source. {cause}")
    return reading


async def _read(
    settings: Settings,
    data: bytes,
    report: Callable[[int, int], Awaitable[None]],
    cache: Path | None,
) -> Reading:
    if not data:
        raise InputError("The file is empty (0 bytes). Save or download it again.")
    if len(data) > settings.max_upload_mb * MB:
        raise LimitExceeded(
            f"The file has {len(data) / MB:.3g} MB and the limit is {settings.max_upload_mb:g} MB. "
            "Use a smaller file, or raise PAPERLATHE_MAX_UPLOAD_MB."
        )
    if light := await asyncio.to_thread(read_light, data):
        return require_text(light)
    limits = Limits(settings.max_pages, int(settings.max_unpacked_mb * MB))
    entry = await asyncio.to_thread(cached.entry_for, cache, data, limits) if cache else None
    if entry and (known := await asyncio.to_thread(cached.recall, entry)):
        return known
    reading = await read_isolated(settings, data, limits, report)
    if entry:
        await asyncio.to_thread(cached.keep, entry, reading)
    return reading
