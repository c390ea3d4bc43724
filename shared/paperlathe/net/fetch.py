"""The one way in which Paperlathe downloads anything."""

import asyncio
import errno
import io
import ipaddress
import socket
import ssl
import time
import zlib
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from functools import cache, partial
from typing import IO

import httpx

from paperlathe.errors import InputError, LimitExceeded
from paperlathe.net.pacing import ARXIV, RequestFailed, paced
from paperlathe.settings import Settings
from paperlathe.text import printable

Resolver = Callable[[str, int], Awaitable[Sequence[str]]]
"""From a host name and a port to IP addresses."""

MB = 1 << 20
_CONNECT_SECONDS = 15
_HEADERS = {"user-agent": "Paperlathe", "accept-encoding": "gzip"}
_HARMLESS_HEADERS = {"accept", "accept-encoding", "accept-language", "user-agent"}
_NAT64 = ipaddress.ip_network("64:ff9b::/96")


class FetchError(InputError, RequestFailed):
    """A download failed."""


class AddressRefused(FetchError):
    """The URL is not one that may be fetched, so trying again cannot help."""

    is_temporary = False


@dataclass(frozen=True)
class Fetched:
    url: str
    """After redirects."""
    status: int
    headers: Mapping[str, str]
    """Looked up without regard to case."""
    body: bytes


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):
        translated = ipaddress.IPv4Address(int(ip) & 0xFFFFFFFF) if ip in _NAT64 else None
        if inner := ip.ipv4_mapped or ip.sixtofour or translated:
            return is_public(str(inner))
        if ip.is_site_local:
            return False
    return ip.is_global and not (ip.is_multicast or ip.is_reserved)


class Fetcher:
    def __init__(self, settings: Settings, resolver: Resolver | None = None) -> None:
        self._settings = settings
        self._resolver = resolver

    async def get(
        self,
        url: str,
        *,
        headers: Mapping[str, str] | None = None,
        max_bytes: int | None = None,
        timeout: float | None = None,
        trusted: bool = False,
        into: IO[bytes] | None = None,
    ) -> Fetched:
        """Raises `FetchError`, also for a status of 400 or more, or `LimitExceeded`.

        `trusted` is for an endpoint from the operator's settings: its own origin may be private.
        With `into`, the body streams to that file and is not returned.
        """
        seconds = timeout or self._settings.fetch_timeout
        first = _parse(url)
        try:
            async with asyncio.timeout(seconds):
                return await self._follow(first, headers or {}, max_bytes, trusted, into)
        except TimeoutError:
            remedy = "Try again" + ("" if timeout else ", or raise PAPERLATHE_FETCH_TIMEOUT")
            raise FetchError(f"{_shown(first)} took over {seconds:g} seconds. {remedy}.") from None
        except (httpx.HTTPError, httpx.InvalidURL, OSError, UnicodeError, zlib.error) as error:
            if getattr(error, "errno", None) == errno.ENOSPC:
                raise
            # A protocol error may quote a header, and a header may hold a key.
            quiet = isinstance(error, httpx.LocalProtocolError) or not str(error)
            cause = type(error).__name__ if quiet else printable(str(error))
            raise FetchError(
                f"Could not fetch {_shown(first)}: {cause}. Check the address and the network."
            ) from None

    async def get_from_arxiv(
        self,
        path: str,
        *,
        headers: Mapping[str, str] | None = None,
        max_bytes: int | None = None,
        timeout: float | None = None,
    ) -> Fetched:
        """Such as `pdf/1412.6980`, at the pace that arXiv asks for, which searches share."""
        url = f"{self._settings.arxiv_url.rstrip('/')}/{path}"
        get = partial(
            self.get, url, headers=headers, max_bytes=max_bytes, timeout=timeout, trusted=True
        )
        return await paced(ARXIV, get, gap=self._settings.arxiv_gap)

    async def _follow(
        self,
        first: httpx.URL,
        given: Mapping[str, str],
        max_bytes: int | None,
        trusted: bool,
        into: IO[bytes] | None,
    ) -> Fetched:
        url, headers = first, _HEADERS | {name.lower(): value for name, value in given.items()}
        for _ in range(self._settings.max_redirects + 1):
            if _origin(url) != _origin(first):
                trusted = False
                headers = {name: v for name, v in headers.items() if name in _HARMLESS_HEADERS}
            guarded = not (trusted or self._settings.allow_private_urls)
            fetched = await self._request(url, headers, max_bytes, guarded, into)
            if not 300 <= fetched.status < 400 or "location" not in fetched.headers:
                return fetched
            url = _parse(str(url.join(fetched.headers["location"])))
        raise FetchError(
            f"{_shown(first)} redirects more than {self._settings.max_redirects} times. "
            "Give the final address, or raise PAPERLATHE_MAX_REDIRECTS."
        )

    async def _request(
        self,
        url: httpx.URL,
        headers: dict[str, str],
        max_bytes: int | None,
        guarded: bool,
        into: IO[bytes] | None,
    ) -> Fetched:
        # Connecting to the very address that was checked leaves a name no second answer to give.
        # A proxy would look the name up again, so a guarded request uses none.
        pinned = guarded or self._resolver is not None
        targets = await self._targets(url, guarded) if pinned else [url]
        async with httpx.AsyncClient(
            verify=_tls(),
            trust_env=not pinned and url.host not in ("localhost", "127.0.0.1", "::1"),
            timeout=httpx.Timeout(None, connect=_CONNECT_SECONDS),
        ) as client:
            response = await _send(client, url, targets, headers)
            try:
                if response.status_code >= 400:
                    raise _status_error(url, response)
                body = io.BytesIO()
                if not response.is_redirect:
                    await self._read(url, response, max_bytes, into or body)
            finally:
                await response.aclose()
        return Fetched(
            str(url.copy_with(userinfo=b"")),
            response.status_code,
            response.headers,
            body.getvalue(),
        )

    async def _targets(self, url: httpx.URL, guarded: bool) -> list[httpx.URL]:
        host = url.raw_host.decode("ascii")
        try:
            addresses: Sequence[str] = [str(ipaddress.ip_address(host))]
        except ValueError:
            addresses = await (self._resolver or _resolve)(host, _origin(url)[2])
        if not addresses:
            raise OSError("the name has no address")
        if guarded and not all(map(is_public, addresses)):
            raise AddressRefused(
                f"{_shown(url)} is a private, loopback or link-local address. Upload the file "
                "instead, or have the operator set PAPERLATHE_ALLOW_PRIVATE_URLS."
            )
        return [url.copy_with(host=address) for address in addresses]

    async def _read(
        self, url: httpx.URL, response: httpx.Response, max_bytes: int | None, body: IO[bytes]
    ) -> None:
        limit = int(self._settings.max_upload_mb * MB) if max_bytes is None else max_bytes
        remedy = ", or raise PAPERLATHE_MAX_UPLOAD_MB" if max_bytes is None else ""
        too_large = LimitExceeded(
            f"{_shown(url)} is larger than {limit / MB:.3g} MB. Use a smaller file{remedy}."
        )
        if int(response.headers.get("content-length", "0").partition(",")[0]) > limit:
            raise too_large
        packed = response.headers.get("content-encoding", "").lower().endswith(("gzip", "deflate"))
        inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)
        received = 0
        async for chunk in response.aiter_raw():
            received += len(chunk)
            body.write(inflater.decompress(chunk, limit + 1 - body.tell()) if packed else chunk)
            if max(received, body.tell()) > limit:
                raise too_large
        if packed and received and not inflater.eof:
            raise zlib.error("the reply was cut short")


async def _send(
    client: httpx.AsyncClient, url: httpx.URL, targets: list[httpx.URL], headers: dict[str, str]
) -> httpx.Response:
    request = client.build_request(
        "GET",
        targets[0],
        headers=headers | {"host": url.netloc.decode("ascii")},
        extensions={"sni_hostname": url.raw_host.decode("ascii")},
    )
    try:
        return await client.send(request, stream=True)
    except (httpx.ConnectError, httpx.ConnectTimeout):
        if len(targets) == 1:
            raise
    return await _send(client, url, targets[1:], headers)


async def _resolve(host: str, port: int) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(entry[4][0]) for entry in found))


@cache
def _tls() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def _parse(text: str) -> httpx.URL:
    try:
        url = httpx.URL(text.strip())
        if url.scheme in ("http", "https") and url.host and 0 <= (url.port or 0) < 1 << 16:
            return url
    except (httpx.InvalidURL, UnicodeError):
        pass
    raise AddressRefused(f"{text[:200]!r} is not a web address. Give an http or https URL.")


def _origin(url: httpx.URL) -> tuple[str, str, int]:
    return url.scheme, url.host, url.port or (443 if url.scheme == "https" else 80)


def _shown(url: httpx.URL) -> str:
    """Without the parts that may hold a secret."""
    return str(url.copy_with(userinfo=b"", query=None, fragment=None))[:300]


def _status_error(url: httpx.URL, response: httpx.Response) -> FetchError:
    status = response.status_code
    if status in (401, 403):
        remedy = "The site refuses this request; download the file yourself and give that"
    else:
        remedy = "Try again later" if status == 429 or status >= 500 else "Check the address"
    reason = f"{status} {httpx.codes.get_reason_phrase(status)}".strip()
    wait = _retry_after(response.headers.get("retry-after", "").strip())
    return FetchError(f"{_shown(url)} answered {reason}. {remedy}.", status, wait)


def _retry_after(value: str) -> float | None:
    if value.replace(".", "", 1).isdecimal():
        return float(value)
    try:
        return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    except (ValueError, OverflowError):
        return None
