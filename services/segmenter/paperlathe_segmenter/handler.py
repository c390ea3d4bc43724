"""`ingested` -> `segmented`."""

import asyncio

from paperlathe.document import Document
from paperlathe.events import Ingested, Segmented
from paperlathe.runtime.job import Job, Service
from paperlathe_segmenter.segment import segment


async def on_ingested(event: Ingested, job: Job) -> None:
    if (await job.live_state()).segments:
        return
    document = await job.load(Document, event.document)
    segments = await asyncio.to_thread(segment, document, job.settings.segment_tokens)
    await job.publish(Segmented(segments=await job.save(segments)))


SERVICE = Service("segmenter", {Ingested: on_ingested})
