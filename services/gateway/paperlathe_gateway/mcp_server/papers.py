"""The tools that read a paper. None of them calls a model."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated

from mcp.server.mcpserver import Image
from pydantic import Field

from paperlathe.api import Submission
from paperlathe.document import Block, Document
from paperlathe.errors import Conflict, InputError, NotFound
from paperlathe.formats import Value
from paperlathe.retrieval.passages import Passages
from paperlathe_gateway.mcp_server.access import ACCESS, caller, opened
from paperlathe_gateway.submission import submit

PAGE_CHARS = 30_000
"""Assistants cut or refuse a longer result."""
WAIT_SECONDS = 50
"""Many clients give up on a call after a minute."""
MOST_CROPS = 4


class Reading(Value):
    job: str
    """Names this paper to the other tools."""
    title: str
    outline: list[str]
    """The headings, each after the block at which it starts. Only in the first part."""
    markdown: str
    next: str | None
    """The `start` of the following part, if there is one."""
    warnings: list[str]


async def read_paper(
    source: str = "", content_base64: str = "", filename: str = "", job: str = "", start: str = ""
) -> Reading:
    """Read a paper as Markdown, with its maths in LaTeX, a part at a time. It needs no model.

    Give one of `source` (a URL, a DOI, an arXiv id or, on a local server, a path),
    `content_base64` with `filename`, or the `job` of a paper that was read before.
    `start` is a block id.
    """
    if sum(map(bool, (source, content_base64, job))) != 1:
        raise InputError("Give exactly one of `source`, `content_base64` and `job`.")
    if not job:
        with opened([source] if source else [], content_base64, filename) as sources:
            job = (await submit(caller(), Submission(kind="read"), sources)).id
    document = await _document(job)
    ids = [block.id for block in document.blocks]
    if start and start not in ids:
        raise NotFound(f"The paper has no block {start[:40]}. Take one from its outline.")
    rest = document.blocks[ids.index(start) if start else 0 :]
    shown = _fitting(rest)
    headings = [] if start else [b for b in document.blocks if b.kind == "heading"]
    return Reading(
        job=job,
        title=document.title,
        outline=[f"{block.id} {block.markdown}" for block in headings],
        markdown="\n\n".join(block.markdown for block in shown),
        next=rest[len(shown)].id if len(shown) < len(rest) else None,
        warnings=(await caller().find(job))[1].warnings,
    )


async def search_paper(job: str, query: str, limit: Annotated[int, Field(ge=1, le=50)] = 8) -> str:
    """The passages of a job's paper that best match the query, each with its block id and page."""
    passages = Passages(await _document(job))
    found = await asyncio.to_thread(passages.search, query, limit)
    return _cited(found) or "Nothing matches. Try other words."


async def get_passage(job: str, name: str) -> list[str | Image]:
    """Fetch "Equation 3", "Algorithm 1", "Table 2", "Section 4" or a block id from a job's paper.

    It comes with the prose that defines its symbols and, from a PDF, a picture of it as printed.
    """
    document = await _document(job)
    passages = Passages(document)
    named = [document.by_id[name]] if name in document.by_id else passages.mentioned(name)
    if not named:
        labels = [
            f"Equation {block.label}" if block.kind == "equation" else block.label
            for block in document.blocks
            if block.label and block.kind != "reference"
        ]
        raise NotFound(
            f"The paper has no {name[:80]}. It labels: {', '.join(labels[:100]) or 'nothing'}. "
            "Name one of those, or use `search_paper`."
        )
    store, _ = await caller().find(job)
    crops = [block.crop for block in named if block.crop][:MOST_CROPS]
    pictures = [Image(data=await store.get(crop), format="png") for crop in crops]
    return [_cited(passages.around(block.id for block in named)), *pictures]


async def _document(job_id: str) -> Document:
    job, state = await caller().find(job_id)
    if state.request.kind == "read":
        ACCESS.get().work_on(job_id)
    with suppress(TimeoutError):
        async with asyncio.timeout(WAIT_SECONDS):
            while not (state.document or state.ended):
                await job.wait(state.seq, WAIT_SECONDS)
                state = await job.state()
    if state.document:
        return await job.load(Document, state.document)
    if state.ended:
        cause = state.finished and state.finished.error
        raise InputError(cause or f"Job {job_id} ended before its paper was read. Send it again.")
    raise Conflict(f"The paper is still being read. Call again with `job` set to {job_id}.")


def _fitting(blocks: Sequence[Block]) -> Sequence[Block]:
    size = 0
    for count, block in enumerate(blocks):
        size += len(block.markdown)
        if size > PAGE_CHARS and count:
            return blocks[:count]
    return blocks


def _cited(blocks: Sequence[Block]) -> str:
    shown = _fitting(blocks)
    parts = [f"[{_place(block)}]\n{block.markdown}" for block in shown]
    if len(shown) < len(blocks):
        parts.append(f"[Cut short. `read_paper` goes on from `start` {blocks[len(shown)].id}.]")
    return "\n\n".join(parts)


def _place(block: Block) -> str:
    page = f"page {block.page}" if block.page else ""
    doubt = "the reader is unsure of this text" if block.doubtful else ""
    return ", ".join(filter(None, [block.id, block.kind, page, doubt]))
