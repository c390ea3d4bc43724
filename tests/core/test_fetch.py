import gzip
import socket

import pytest

from paperlathe.errors import LimitExceeded
from paperlathe.net.fetch import AddressRefused, Fetcher, FetchError, is_public
from paperlathe.settings import Settings
from tests.support.web_server import WebServer


@pytest.fixture(autouse=True)
def _no_name_lookups(monkeypatch):
    """With the guard or the pinning broken, a test still reaches only its own server."""
    real = socket.getaddrinfo

    def only_loopback(host, *args, **options):
        assert host in ("127.0.0.1", b"127.0.0.1")
        return real(host, *args, **options)

    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)


@pytest.fixture
def web():
    with WebServer({"/": b"paper"}) as server:
        yield server


async def loopback(host, port):
    return ["127.0.0.1"]


def fetcher(**options):
    return Fetcher(Settings(**{"allow_private_urls": True} | options), loopback)


def redirect(to):
    return 302, {"Location": to}, b""


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.1.1"),
        *("100.64.0.1", "224.0.0.1", "::1", "::", "fe80::1", "fc00::1", "fec0::1"),
        *("::ffff:127.0.0.1", "64:ff9b::a00:1", "2002:7f00:1::"),
    ],
)
def test_addresses_that_are_not_public(address):
    assert not is_public(address)


def test_public_addresses():
    assert all(map(is_public, ["93.184.216.34", "2606:2800::1", "::ffff:93.184.216.34"]))


@pytest.mark.parametrize("host", ["127.0.0.1", "papers.test"])
async def test_a_private_target_is_refused_before_any_request(web, host):
    with pytest.raises(AddressRefused, match="PAPERLATHE_ALLOW_PRIVATE_URLS"):
        await fetcher(allow_private_urls=False).get(f"http://{host}:{web.port}/")
    assert web.requests == []


async def test_trust_does_not_follow_a_redirect_to_another_origin(web):
    guarded = fetcher(allow_private_urls=False)
    with WebServer({"/out": redirect(web.url), "/in": redirect("/"), "/": b"own"}) as endpoint:
        assert (await guarded.get(f"{endpoint.url}/in", trusted=True)).body == b"own"
        with pytest.raises(AddressRefused):
            await guarded.get(f"{endpoint.url}/out", trusted=True)
    assert web.requests == []


async def test_it_connects_to_the_address_that_it_checked(web, monkeypatch):
    checked = []
    monkeypatch.setattr("paperlathe.net.fetch.is_public", lambda a: checked.append(a) or True)
    fetched = await fetcher(allow_private_urls=False).get(f"http://papers.test:{web.port}/")
    assert (fetched.body, checked) == (b"paper", ["127.0.0.1"])
    assert web.requests[0][1]["Host"] == f"papers.test:{web.port}"


async def test_credentials_stay_with_their_origin(web):
    headers = {"Authorization": "Bearer k", "X-Api-Key": "k", "Accept": "text/plain"}
    with WebServer({"/a": redirect("/b"), "/b": redirect(f"{web.url}/")}) as first:
        fetched = await fetcher().get(f"{first.url}/a", headers=headers)
    assert fetched.url == f"{web.url}/"
    assert first.requests[1][1]["X-Api-Key"] == "k"
    assert [name for name in headers if name in web.requests[0][1]] == ["Accept"]


@pytest.mark.parametrize(
    "reply",
    [
        bytes(2000),
        (200, {"Content-Length": "2000"}, b""),
        (200, {"Content-Encoding": "gzip"}, gzip.compress(bytes(200_000))),
    ],
    ids=["streamed", "declared", "compressed"],
)
async def test_the_size_is_capped(web, reply):
    web.routes["/"] = reply
    with pytest.raises(LimitExceeded):
        await fetcher().get(web.url, max_bytes=1000)


async def test_a_compressed_reply_is_unpacked(web):
    web.routes["/"] = 200, {"Content-Encoding": "gzip"}, gzip.compress(bytes(1000))
    assert (await fetcher().get(web.url, max_bytes=1000)).body == bytes(1000)


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (redirect("/"), "PAPERLATHE_MAX_REDIRECTS"),
        (redirect("file:///paper.pdf"), "not a web address"),
        ((200, {"Content-Length": "50"}, b"cut"), "Could not fetch"),
        ((200, {"Content-Encoding": "gzip"}, gzip.compress(b"paper")[:-6]), "cut short"),
    ],
)
async def test_bad_replies(web, reply, message):
    web.routes["/"] = reply
    with pytest.raises(FetchError, match=message):
        await fetcher().get(web.url)


async def test_time_is_capped(web):
    web.routes["/"] = None
    with pytest.raises(FetchError, match="PAPERLATHE_FETCH_TIMEOUT"):
        await fetcher(fetch_timeout=0.1).get(web.url)


async def test_an_http_error_carries_its_status_and_wait_but_no_query(web):
    web.routes["/?key=hidden"] = 429, {"Retry-After": "7"}, b""
    with pytest.raises(FetchError) as caught:
        await fetcher().get(f"{web.url}/?key=hidden")
    assert (caught.value.status, caught.value.retry_after) == (429, 7)
    assert "hidden" not in str(caught.value)
