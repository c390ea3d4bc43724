import asyncio
import time

import pytest
from pydantic import SecretStr

from paperlathe.net.fetch import Fetcher
from paperlathe.net.websearch import SearchFailed, providers_of, search
from paperlathe.settings import Settings
from tests.research.world import feed
from tests.support.web_server import WebServer

KEY = "key-of-the-test"


@pytest.fixture
def provider(web, settings):
    web.hits = lambda query: [f"https://birds.example/{n}" for n in range(25)]

    def make(name):
        web_search = "none" if name == "arxiv" else name
        configured = web.settings(
            settings, web_search, search_api_key=SecretStr(KEY), arxiv_search=True, arxiv_gap=0.2
        )
        return providers_of(configured)["arxiv" if name == "arxiv" else "web"]

    return make


@pytest.mark.parametrize(
    ("name", "field", "pages"),
    [
        ("brave", "offset", ["0", "1"]),
        ("tavily", "max_results", [20]),
        ("searxng", "pageno", ["1", "2"]),
        ("wikipedia", "sroffset", ["0", "10"]),
        ("arxiv", "start", ["0", "10"]),
    ],
)
async def test_paging_goes_past_what_was_already_read(provider, web, name, field, pages):
    first = await search(provider(name), "birds", 8)
    web.requests.clear()
    leads = await search(provider(name), "birds", 4, skip={lead.url for lead in first})
    assert [lead.url.rpartition("/")[2] for lead in leads] == ["8", "9", "10", "11"]
    assert [asked[field] for _, asked, _ in web.requests] == pages
    assert leads[0].summary == "Birds"
    assert leads[0].title in ("A hit", "8")


async def test_keys_travel_in_each_providers_header(provider, web):
    await search(provider("brave"), "a&b=c " * 99, 1)
    await search(provider("tavily"), "birds", 1)
    (_, asked, brave), (_, _, tavily) = web.requests
    assert (brave["X-Subscription-Token"], tavily["Authorization"]) == (KEY, f"Bearer {KEY}")
    assert asked["q"].split() == ["a&b=c"] * 50


def brave_limits(left):
    figures = {"Limit": "1, 2000", "Remaining": left, "Reset": "1, 1419704"}
    return {f"X-RateLimit-{name}": value for name, value in figures.items()}


@pytest.mark.parametrize(
    ("name", "refusal"),
    [
        ("brave", (429, brave_limits("0, 1500"), {})),
        ("tavily", (429, {"Retry-After": "1"}, {})),
        ("wikipedia", (200, {}, {"error": {"code": "ratelimited"}})),
        ("arxiv", (503, {"Retry-After": "1"}, "")),
    ],
)
async def test_a_rate_limit_is_waited_out(provider, web, name, refusal):
    await search(provider(name), "warm", 1)
    web.refusals, start = [refusal], time.monotonic()
    assert len(await search(provider(name), "birds", 3)) == 3
    assert time.monotonic() - start >= 1
    assert len(web.requests) == 3


@pytest.mark.parametrize(
    ("name", "refusal", "message"),
    [
        ("brave", (429, brave_limits("0, 0"), {}), "quota"),
        ("brave", (422, {}, {"error": {"code": "SUBSCRIPTION_TOKEN_INVALID"}}), "BRAVE_API_KEY"),
        ("tavily", (432, {}, {"detail": {"error": "Plan limit"}}), "quota is used up"),
        ("tavily", (401, {}, {"detail": {"error": KEY}}), "TAVILY_API_KEY"),
        ("searxng", (403, {}, "Forbidden"), "search.formats"),
        ("wikipedia", (200, {}, "<html>"), "no usable answer"),
        ("arxiv", (200, {}, feed(["http://arxiv.org/api/errors#bad"], 1)), "refused"),
    ],
)
async def test_a_lasting_refusal_is_explained_and_not_retried(
    provider, web, name, refusal, message
):
    web.refusals = [refusal]
    with pytest.raises(SearchFailed, match=message) as failure:
        await search(provider(name), "birds", 3)
    assert len(web.requests) == 1
    assert KEY not in str(failure.value)


async def test_arxiv_gets_plain_words_at_its_pace(provider, web):
    start = time.monotonic()
    await search(provider("arxiv"), 'the "Kalman" (filter) OR', 25)
    assert web.requests[0][1]["search_query"] == "all:kalman AND all:filter"
    assert time.monotonic() - start >= 0.4


def test_no_test_searches_outside_unless_it_asks(settings):
    assert providers_of(settings) == {}


def test_the_default_needs_no_key_and_a_key_is_noticed(monkeypatch):
    monkeypatch.delenv("PAPERLATHE_WEB_SEARCH")
    settings = Settings()
    assert providers_of(settings)["web"].name == "wikipedia"
    monkeypatch.setenv("TAVILY_API_KEY", KEY)
    assert providers_of(settings)["web"].name == "tavily"


async def test_arxiv_downloads_keep_the_pace_of_its_searches(provider):
    with WebServer({"/pdf/2401.01234": b"%PDF"}) as arxiv:
        fetcher = Fetcher(Settings(arxiv_url=arxiv.url, arxiv_gap=0.2))
        start = time.monotonic()
        await asyncio.gather(
            search(provider("arxiv"), "birds", 1),
            *(fetcher.get_from_arxiv("pdf/2401.01234") for _ in range(2)),
        )
        assert time.monotonic() - start >= 0.4 and len(arxiv.requests) == 2
