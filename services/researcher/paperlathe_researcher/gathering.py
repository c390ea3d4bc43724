"""One round of searching and reading: from the model's queries to the passages that it reads."""

import asyncio
from typing import Any

from pydantic import BaseModel

from paperlathe.mining import Lead
from paperlathe.model import Part
from paperlathe.net.locator import arxiv_id
from paperlathe.research import Origin
from paperlathe.research.step import ResearchStep
from paperlathe.runtime.concurrency import together
from paperlathe_researcher.open_sources import OpenSources, interleaved
from paperlathe_researcher.outside import LookupResult, Lookups

WAVES = 2
"""The second takes the next results in place of those that could not be read."""


class Query(BaseModel):
    text: str
    where: str = "web"


class ToolUse(BaseModel):
    tool: str
    arguments: dict[str, Any] = {}


class Searches(BaseModel):
    queries: list[Query] = []
    tool_calls: list[ToolUse] = []


class SourceGatherer:
    def __init__(self, work: ResearchStep, open_sources: OpenSources, outside: Lookups) -> None:
        self._work, self._open_sources, self._lookups = work, open_sources, outside
        self._tried: set[str] = set()
        self.errors: list[str] = []

    async def round(self, asked: Searches) -> list[Part]:
        limits = self._work.limits
        queries = [each for each in asked.queries if each.text.strip()][: limits.queries]
        for query in queries:
            await self._work.job.progress(self._work.step.id, f"Searching for {query.text}")
        found, called = await together(
            [self._open_results(queries), self._call_tools(asked.tool_calls[: limits.queries])]
        )
        return await asyncio.to_thread(self._excerpts, queries, [*found, *called])

    def _excerpts(self, queries: list[Query], opened: list[str]) -> list[Part]:
        open_sources, words = (
            self._open_sources,
            " ".join([self._work.task.goal, *(q.text for q in queries)]),
        )
        rankings = [
            open_sources.search_source(query.where, query.text)
            if query.where in open_sources.sources
            else open_sources.search_documents(query.text)
            for query in queries
        ]
        rankings += [open_sources.search_source(name, words) for name in opened]
        return open_sources.excerpts(rankings, self._work.limits.reading_tokens)

    async def _open_results(self, queries: list[Query]) -> list[str]:
        outside, skip = self._lookups, frozenset(self._tried)
        asked = dict.fromkeys((q.where, q.text) for q in queries if q.where in outside.providers)
        answers = await together(outside.search(where, text, skip) for where, text in asked)
        await self._note_errors(answers)
        ranked = interleaved(answer.leads for answer in answers)
        waiting = list({arxiv_id(lead.url) or lead.url: lead for lead in ranked}.values())
        opened: list[str] = []
        for _ in range(WAVES):
            room = self._work.limits.pages - len(opened)
            opened, waiting = opened + await self._open(waiting[:room]), waiting[room:]
        return opened

    async def _open(self, leads: list[Lead]) -> list[str]:
        self._tried.update(lead.url for lead in leads)
        pages, opened = await together(self._lookups.read(lead.url) for lead in leads), []
        for lead, page in zip(leads, pages, strict=True):
            if page.document:
                paper = arxiv_id(lead.url)
                origin = Origin(kind="arxiv" if paper else "web", title=lead.title, name=lead.url)
                opened.append(self._open_sources.add("W", origin, page.document))
                await self._work.job.progress(self._work.step.id, f"Read {lead.title}")
            else:
                self.errors.append(f"A search result could not be read. {page.error}")
                await self._work.job.progress(self._work.step.id, self.errors[-1])
        return opened

    async def _call_tools(self, uses: list[ToolUse]) -> list[str]:
        results = [await self._lookups.call(use.tool, use.arguments) for use in uses]
        await self._note_errors(results)
        return [
            self._open_sources.add(
                "T", Origin(kind="tool", title=use.tool, name=use.tool), got.document
            )
            for use, got in zip(uses, results, strict=True)
            if got.document
        ]

    async def _note_errors(self, answers: list[LookupResult]) -> None:
        for error in dict.fromkeys(answer.error for answer in answers if answer.error):
            self.errors.append(error)
            await self._work.job.warn(error)
