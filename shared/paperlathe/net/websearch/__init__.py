"""Searching the web and arXiv, within each provider's paging and rate limits."""

import asyncio
import os
import re
from collections.abc import Collection
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial
from weakref import WeakKeyDictionary

from paperlathe.mining import Lead
from paperlathe.net.websearch.adapters import adapter_page
from paperlathe.net.websearch.keyless import arxiv_page, wikipedia_page
from paperlathe.net.websearch.provider import Provider, SearchFailed
from paperlathe.runtime.pace import Pace
from paperlathe.settings import Settings

__all__ = ["Provider", "SearchFailed", "providers_of", "search"]

VARIABLES = {"brave": "BRAVE_API_KEY", "tavily": "TAVILY_API_KEY", "searxng": "SEARXNG_API_BASE"}
ARXIV_GAP = 3.0
MOST_PAGES = 3
QUERY_WORDS, QUERY_CHARS = 50, 400
"""The most that Brave and Tavily take."""
LIMITED_TRIES, OUTAGE_TRIES = 6, 2
LONGEST_WAIT = 60.0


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
        found["arxiv"] = Provider("arxiv", partial(arxiv_page, settings), True, ARXIV_GAP)
    return found


async def search(
    provider: Provider, query: str, limit: int, skip: Collection[str] = ()
) -> list[Lead]:
    """Up to `limit` results whose URLs are not in `skip`. Raises `SearchFailed`."""
    query = " ".join(query.split()[:QUERY_WORDS])[:QUERY_CHARS]
    seen: set[str] = set()
    found: list[Lead] = []
    for number in range(MOST_PAGES):
        try:
            leads, more = await _paced(provider, query, number)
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


@dataclass
class _Gate:
    pace: Pace
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)


_gates: WeakKeyDictionary[asyncio.AbstractEventLoop, dict[str, _Gate]] = WeakKeyDictionary()


async def _paced(provider: Provider, query: str, number: int) -> tuple[list[Lead], bool]:
    """All of a process's searches share one pace for each provider."""
    gates = _gates.setdefault(asyncio.get_running_loop(), {})
    gate = gates.setdefault(provider.name, _Gate(Pace(gap=provider.gap)))
    tries = 0
    while True:
        async with gate.turn if provider.serial else nullcontext():
            started = await gate.pace.start()
            try:
                page = await provider.page(query, number)
            except SearchFailed as error:
                tries += 1
                allowed = LIMITED_TRIES if error.status == 429 else OUTAGE_TRIES
                if not error.may_pass or tries >= allowed or (error.wait or 0) > LONGEST_WAIT:
                    raise
                gate.pace.slow_down(started, error.wait)
                continue
        gate.pace.speed_up()
        gate.pace.gap = max(gate.pace.gap, provider.gap)
        return page
