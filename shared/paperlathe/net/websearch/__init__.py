"""Searching the web and arXiv, within each provider's paging and rate limits."""

import os
import re
from collections.abc import Collection
from functools import partial

from paperlathe.mining import Lead
from paperlathe.net.pacing import ARXIV, paced
from paperlathe.net.websearch.adapters import adapter_page
from paperlathe.net.websearch.keyless import arxiv_page, wikipedia_page
from paperlathe.net.websearch.provider import Provider, SearchFailed
from paperlathe.settings import Settings

__all__ = ["Provider", "SearchFailed", "providers_of", "search"]

VARIABLES = {"brave": "BRAVE_API_KEY", "tavily": "TAVILY_API_KEY", "searxng": "SEARXNG_API_BASE"}
MOST_PAGES = 3
QUERY_WORDS, QUERY_CHARS = 50, 400
"""The most that Brave and Tavily take."""


def providers_of(settings: Settings) -> dict[str, Provider]:
    """By place: `web` and `arxiv`, where they are turned on."""
    name: str = settings.web_search
    if name == "auto":
        name = next((each for each, key in VARIABLES.items() if os.environ.get(key)), "wikipedia")
    found = {}
    if name == "wikipedia":
        found["web"] = Provider(name, partial(wikipedia_page, settings), serial=True)
    elif name != "none":
        found["web"] = Provider(name, partial(adapter_page, settings, name))
    if settings.arxiv_search:
        found["arxiv"] = Provider(ARXIV, partial(arxiv_page, settings), True, settings.arxiv_gap)
    return found


async def search(
    provider: Provider, query: str, limit: int, skip: Collection[str] = ()
) -> list[Lead]:
    """Up to `limit` results whose URLs are not in `skip`. Raises `SearchFailed`."""
    query = " ".join(query.split()[:QUERY_WORDS])[:QUERY_CHARS]
    seen: set[str] = set()
    found: list[Lead] = []
    for number in range(MOST_PAGES):
        page = partial(provider.page, query, number)
        try:
            leads, more = await paced(provider.name, page, gap=provider.gap, serial=provider.serial)
        except SearchFailed:
            if not found:
                raise
            break
        fresh = {lead.url: lead for lead in leads if lead.url not in seen}
        seen.update(fresh)
        found += [v for url, v in fresh.items() if url not in skip and re.match("https?://", url)]
        if len(found) >= limit or not (more and fresh):
            break
    return found[:limit]
