"""Searches, pages and tool calls, each stored before use so that a redelivery sees the same."""

import json
from collections.abc import Awaitable, Callable, Collection, Mapping
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import urlsplit

from paperlathe.document import Block, Document
from paperlathe.errors import BadReply, InputError
from paperlathe.formats import Stored, digest_of
from paperlathe.mining import Lead
from paperlathe.model import Tool
from paperlathe.model.calls import Calls
from paperlathe.net.fetch import MB, AddressRefused, Fetcher
from paperlathe.net.locator import arxiv_id
from paperlathe.net.websearch import Provider, SearchFailed, search
from paperlathe.net.websearch.keyless import user_agent
from paperlathe.research.step import ResearchStep
from paperlathe_researcher.conversion import conversion_job, convert


class LookupResult(Stored):
    leads: list[Lead] = []
    document: Document | None = None
    error: str = ""


class Lookups:
    def __init__(
        self, work: ResearchStep, providers: Mapping[str, Provider], tools: Mapping[str, Tool]
    ) -> None:
        self.providers, self.tools = providers, tools
        self._work, self._job, self._settings = work, work.job, work.job.settings
        self._calls = Calls(work.job, work.step.id, work.step.inputs)

    async def search(self, place: str, query: str, skip: Collection[str]) -> LookupResult:
        async def run() -> LookupResult:
            limit = self._work.limits.pages
            return LookupResult(leads=await search(self.providers[place], query, limit, skip))

        return await self._stored("search", f"{place} {query}", run)

    async def read(self, url: str) -> LookupResult:
        async def run() -> LookupResult:
            name = PurePosixPath(urlsplit(url).path).name[-100:] or "page"
            document = await convert(child, name, await self._download(url))
            # The crops go with the child job.
            blocks = [block.model_copy(update={"crop": None}) for block in document.blocks]
            return LookupResult(document=Document(title=document.title, blocks=blocks))

        async with conversion_job(self._job, self._work.step.id, url) as child:
            return await self._stored("read", url, run)

    async def call(self, name: str, arguments: dict[str, Any]) -> LookupResult:
        written = json.dumps(arguments, sort_keys=True, ensure_ascii=False)

        async def run() -> LookupResult:
            if name not in self.tools:
                return LookupResult(error=f"There is no tool {name!r}.")
            text = await self.tools[name].call(written)
            if text.startswith("Error:"):
                return LookupResult(error=f"The tool {name} failed. {text[:300]}")
            blocks = [Block(kind="paragraph", text=text)]
            return LookupResult(document=Document(title=name, blocks=blocks))

        return await self._stored("call", f"{name} {written}", run)

    async def _download(self, url: str) -> bytes:
        settings, paper = self._settings, arxiv_id(url)
        guarded = settings.model_copy(update={"allow_private_urls": settings.search_private_urls})
        fetcher = Fetcher(guarded)
        get = fetcher.get_from_arxiv if paper else fetcher.get
        try:
            fetched = await get(
                f"pdf/{paper}" if paper else url,
                headers=user_agent(settings),
                max_bytes=int(settings.max_result_mb * MB),
                timeout=settings.search_timeout,
            )
        except AddressRefused:
            raise InputError(
                f"{url[:200]} is not a public web address. To open such results, set "
                "PAPERLATHE_SEARCH_PRIVATE_URLS."
            ) from None
        return fetched.body

    async def _stored(
        self, kind: str, subject: str, run: Callable[[], Awaitable[LookupResult]]
    ) -> LookupResult:
        async def as_text() -> str:
            try:
                got = await run()
            except (SearchFailed, InputError, BadReply, ValueError) as error:
                got = LookupResult(error=self._settings.redact(str(error)))
            return got.model_dump_json(exclude_defaults=True)

        key = self._calls.next_key(f"{kind}-{digest_of(subject.encode())[:12]}")
        text = await self._calls.outside_result("researcher", key, kind, as_text)
        return LookupResult.model_validate_json(text or "{}")
