"""Wikipedia and arXiv, which need no key."""

import json
import re
from urllib.parse import quote, urlencode, urljoin

from lxml import etree

from paperlathe.errors import InputError
from paperlathe.mining import Lead
from paperlathe.net.fetch import MB, Fetcher, FetchError
from paperlathe.net.locator import arxiv_id
from paperlathe.net.websearch.provider import PAGE_SIZE, SearchFailed, lead_of
from paperlathe.retrieval.language import script_language
from paperlathe.retrieval.search import terms
from paperlathe.settings import Settings

ATOM, OPENSEARCH = "{http://www.w3.org/2005/Atom}", "{http://a9.com/-/spec/opensearch/1.1/}"
WIKIPEDIA_QUERY_CHARS = 300
BUSY_CODES = ("ratelimited", "maxlag", "cirrussearch-too-busy-error")


def user_agent(settings: Settings) -> dict[str, str]:
    contact = f" ({settings.search_contact})" if settings.search_contact else ""
    return {"user-agent": f"Paperlathe research bot{contact}"}


async def wikipedia_page(settings: Settings, query: str, number: int) -> tuple[list[Lead], bool]:
    language = script_language(query) or "en"
    api = settings.search_url or f"https://{language}.wikipedia.org/w/api.php"
    asked = {"action": "query", "list": "search", "format": "json", "formatversion": 2}
    paging = {"srlimit": PAGE_SIZE, "sroffset": number * PAGE_SIZE}
    fields = asked | paging | {"srsearch": query[:WIKIPEDIA_QUERY_CHARS]}
    body = await _get(settings, "wikipedia", f"{api}?{urlencode(fields)}")
    try:
        answer = json.loads(body)
        # The API reports its own errors with status 200.
        if code := answer.get("error", {}).get("code"):
            message = f"Search with wikipedia was refused ({code!s:.60}). Try again later."
            raise SearchFailed(message, 429 if code in BUSY_CODES else 0)
        leads = [
            lead_of(hit["title"], _article(api, hit["title"]), hit.get("snippet", ""))
            for hit in answer["query"]["search"]
        ]
    except (ValueError, LookupError, TypeError, AttributeError):
        raise _unreadable("wikipedia") from None
    return leads, "continue" in answer


def _article(api: str, title: str) -> str:
    return urljoin(api, f"/wiki/{quote(title.replace(' ', '_'))}")


async def arxiv_page(settings: Settings, query: str, number: int) -> tuple[list[Lead], bool]:
    # Only plain words, so that nothing in the query is taken for an operator.
    words = [word.lower() for word in re.findall(r"\w+", query) if terms(word)]
    if not words:
        return [], False
    paper = arxiv_id(query)
    asked = {"id_list": paper} if paper else {"search_query": "all:" + " AND all:".join(words)}
    paging = {"start": number * PAGE_SIZE, "max_results": PAGE_SIZE, "sortBy": "relevance"}
    body = await _get(settings, "arxiv", f"{settings.arxiv_api_url}?{urlencode(asked | paging)}")
    try:
        feed = etree.fromstring(body, etree.XMLParser(resolve_entities=False))
        total = int(feed.findtext(f"{OPENSEARCH}totalResults") or "")
    except (etree.XMLSyntaxError, ValueError):
        raise _unreadable("arxiv") from None
    leads = []
    for entry in feed.findall(f"{ATOM}entry"):
        url, title, summary = (entry.findtext(ATOM + t) or "" for t in ("id", "title", "summary"))
        if "/api/errors" in url:
            raise SearchFailed(f"Search with arxiv was refused: {summary.strip()[:200]}.")
        leads.append(lead_of(title, url.replace("http://", "https://", 1), summary))
    return leads, total > (number + 1) * PAGE_SIZE


async def _get(settings: Settings, name: str, url: str) -> bytes:
    try:
        fetched = await Fetcher(settings).get(
            url,
            headers=user_agent(settings),
            max_bytes=5 * MB,
            timeout=settings.search_timeout,
            trusted=True,
        )
    except FetchError as error:
        message = f"Search with {name} failed. {error}"
        raise SearchFailed(message, error.status, error.retry_after) from None
    except InputError:
        raise _unreadable(name) from None
    return fetched.body


def _unreadable(name: str) -> SearchFailed:
    return SearchFailed(f"Search with {name} gave no usable answer. Check the endpoint.")
