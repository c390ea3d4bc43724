"""Brave, Tavily and SearXNG, through LiteLLM."""

import asyncio
import os
import re
from typing import Any

import httpx

from paperlathe.mining import Lead
from paperlathe.model.profile import litellm
from paperlathe.net.websearch.provider import PAGE_SIZE, SearchFailed, lead_of
from paperlathe.settings import Settings

TAVILY_MOST = 20
"""Tavily has no paging, so its one page is as long as it allows."""
QUOTA_STATUSES = (402, 432, 433)


async def adapter_page(
    settings: Settings, name: str, query: str, number: int
) -> tuple[list[Lead], bool]:
    paging: dict[str, dict[str, Any]] = {
        "brave": {"max_results": PAGE_SIZE, "offset": number, "result_filter": "web"},
        "tavily": {"max_results": TAVILY_MOST},
        "searxng": {"pageno": number + 1},
    }
    key = _key(settings, name)
    library = await asyncio.to_thread(litellm)
    try:
        # LiteLLM does not apply its own timeout to a GET.
        async with asyncio.timeout(settings.search_timeout):
            response = await library.asearch(
                query, name, api_key=key, api_base=settings.search_url, **paging[name]
            )
    except Exception as error:  # LiteLLM's errors have no common base.
        raise _failure(name, error) from None
    leads = [lead_of(each.title, each.url, each.snippet) for each in response.results]
    return leads, name == "searxng" or (name == "brave" and len(leads) == PAGE_SIZE)


def _key(settings: Settings, name: str) -> str | None:
    variable, given = f"{name.upper()}_API_KEY", settings.search_api_key
    key = given.get_secret_value() if given else os.environ.get(variable)
    if name != "searxng" and not key:
        raise SearchFailed(f"Search with {name} needs a key. Set {variable}.")
    if name == "searxng" and not (settings.search_url or os.environ.get("SEARXNG_API_BASE")):
        raise SearchFailed("Search with searxng needs an instance. Set PAPERLATHE_SEARCH_URL.")
    return key


def _failure(name: str, error: BaseException) -> SearchFailed:
    """LiteLLM maps statuses loosely and drops headers, so read the answer behind its error."""
    cause: BaseException | None = error
    while cause and not isinstance(cause, httpx.HTTPStatusError):
        cause = cause.__context__
    if not isinstance(cause, httpx.HTTPStatusError):
        message = f"Search with {name} gave no usable answer. Check the network and the endpoint."
        return SearchFailed(message, None)
    status, headers = cause.response.status_code, cause.response.headers
    wait = _wait(headers) if status == 429 else None
    if status in QUOTA_STATUSES:
        remedy = "The plan's quota is used up; raise it, or set PAPERLATHE_WEB_SEARCH to another"
    elif status == 429:
        remedy = "Its rate limit or quota is reached; try again later"
    elif name == "searxng" and status == 403:
        remedy = "Add `json` to `search.formats` in the instance's settings.yml"
    elif status in (401, 403, 422):
        remedy = f"Check {name.upper()}_API_KEY"
    else:
        remedy = "Try again later" if status >= 500 else "Check PAPERLATHE_SEARCH_URL"
    return SearchFailed(f"Search with {name} answered {status}. {remedy}.", status, wait)


def _wait(headers: httpx.Headers) -> float | None:
    """Brave gives one figure for each window, the second and the month; a limit of 0 is none."""
    after, limits, left, resets = (
        [float(figure) for figure in re.findall(r"(?:^|,)\s*([\d]+)\s*(?=,|$)", headers.get(n, ""))]
        for n in ("retry-after", "x-ratelimit-limit", "x-ratelimit-remaining", "x-ratelimit-reset")
    )
    windows = zip(limits, left, resets, strict=False)
    return max([*after, *(reset for limit, n, reset in windows if limit and not n)], default=None)
