"""`submitted` -> `ingested`."""

from paperlathe.document import Document
from paperlathe.errors import InputError, LimitExceeded
from paperlathe.events import Ingested, Submitted
from paperlathe.net.transfer import too_large, upload_bytes
from paperlathe.runtime.job import Job, Service
from paperlathe_ingest.convert import Converted, convert
from paperlathe_ingest.locate import download

PROGRESS_EVENTS = 20


async def on_submitted(event: Submitted, job: Job) -> None:
    if (await job.live_state()).document:
        return
    request = event.request
    if request.kind == "research" and not request.sources:
        converted = Converted(Document(title=request.question, blocks=[]), {}, [])
    else:
        converted = await _convert(event, job)
    for crop in converted.crops.values():
        await job.put(crop)
    for warning in converted.warnings:
        await job.warn(warning)
    document = converted.document
    title = request.question if request.kind == "research" else document.title
    await job.publish(Ingested(document=await job.save(document), title=title))


async def _convert(event: Submitted, job: Job) -> Converted:
    sources: list[tuple[str, bytes]] = []
    for source in event.request.sources:
        if source.blob:
            sources.append((source.name, await job.get(source.blob)))
        elif source.url:
            warnings: list[str] = []
            sources.append(await download(job.settings, source.url, warnings.append))
            for warning in warnings:
                await job.warn(warning)
        else:
            raise InputError(f"The source {source.name!r} has no content. Give a file or a URL.")
        # They are all held in memory. A lone source is refused by name where it is fetched or read.
        if len(sources) > 1 and sum(len(data) for _, data in sources) > upload_bytes(job.settings):
            raise LimitExceeded(too_large(job.settings))
    steps = max(1, PROGRESS_EVENTS // max(1, len(sources)))
    reported = 0

    async def progress(done: int, total: int) -> None:
        nonlocal reported
        # Fixed marks, so that a redelivery publishes the same events again and adds none.
        stride = -(-total // steps)
        mark = total if done >= total else done // stride * stride
        if mark and mark != reported:
            reported = mark
            await job.progress("ingest", f"Read page {mark} of {total}", mark, total)

    return await convert(job.settings, sources, progress=progress)


SERVICE = Service("ingest", {Submitted: on_submitted})
