"""Downloading the paper behind a URL, a DOI or an arXiv id."""

import asyncio
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import PurePosixPath
from urllib.parse import quote, unquote, urljoin, urlsplit

from paperlathe.errors import InputError
from paperlathe.net.fetch import Fetched, Fetcher
from paperlathe.net.locator import arxiv_id, doi_of, openreview_id
from paperlathe.settings import Settings
from paperlathe.text import decode, printable
from paperlathe_ingest.formats import sniff
from paperlathe_ingest.landing import LandingPage

TEXT_FORMATS = ("html", "jats", "latex", "markdown")
_CHARSET = re.compile(r"""charset\s*=\s*["']?([\w.:-]+)""", re.I)
PAGE_BYTES = 4 << 20
"""How much of a page is searched for its PDF's address and its sections."""


async def download(
    settings: Settings, locator: str, warn: Callable[[str], None] = lambda warning: None
) -> tuple[str, bytes]:
    """A name and the bytes. `convert` knows an arXiv source by this name, and turns to the PDF if
    it cannot be read."""
    if paper := arxiv_id(locator):
        return await _arxiv_paper(settings, paper)
    fetcher = Fetcher(settings)
    if paper := openreview_id(locator):
        url = f"{settings.openreview_url.rstrip('/')}/pdf?id={paper}"
        return f"{paper}.pdf", await _pdf(await fetcher.get(url, trusted=True))
    if doi := doi_of(locator):
        url = f"{settings.doi_url.rstrip('/')}/{quote(doi, safe='/():;')}"
        fetched = await fetcher.get(url, trusted=True)
    else:
        fetched = await fetcher.get(locator)
    kind = await asyncio.to_thread(sniff, fetched.body)
    charset = _CHARSET.search(fetched.headers.get("content-type", ""))
    if charset and kind in TEXT_FORMATS:
        # Readers get only bytes, and a byte order mark outranks what those declare.
        text = await asyncio.to_thread(decode, fetched.body, charset[1])
        fetched = replace(fetched, body=text.encode("utf-8-sig"))
    if kind != "html":
        return _name(fetched), fetched.body
    page = await asyncio.to_thread(lambda: LandingPage(decode(fetched.body[:PAGE_BYTES])))
    if page.is_full_text and (page.has_maths or not page.pdf_link):
        return _name(fetched), fetched.body
    try:
        if named := await _paper_named_by(page, fetched.url, settings):
            return named
        cause = "It names no PDF." if doi or page.citation else None
    except InputError as error:
        cause = f"Its PDF could not be had: {printable(str(error)).partition('. ')[0].rstrip('.')}."
    if cause:
        lack = "lack the equations" if page.is_full_text else "hold no more than the abstract"
        warn(
            f"Only the web page {printable(_name(fetched))} was read, and it may {lack}. {cause} "
            "Download the PDF yourself, and give that file."
        )
    return _name(fetched), fetched.body


async def _paper_named_by(
    page: LandingPage, address: str, settings: Settings
) -> tuple[str, bytes] | None:
    """One link is followed and no more, and it is never trusted: the page's author chose it."""
    if paper := arxiv_id(page.pdf_link or address):
        return await _arxiv_paper(settings, paper)
    if not page.pdf_link:
        return None
    try:
        url = urljoin(urljoin(address, page.base), page.pdf_link)
    except ValueError:
        raise InputError("The page gives an address that is not valid.") from None
    fetched = await Fetcher(settings).get(url, headers={"accept": "application/pdf, */*;q=0.5"})
    return _name(fetched), await _pdf(fetched)


async def _pdf(fetched: Fetched) -> bytes:
    if await asyncio.to_thread(sniff, fetched.body) != "pdf":
        raise InputError(
            f"{urlsplit(fetched.url).netloc} did not send a PDF, and may want a login. "
            "Download the PDF yourself, and give that file."
        )
    return fetched.body


def _name(fetched: Fetched) -> str:
    parts = urlsplit(fetched.url)
    return PurePosixPath(unquote(parts.path)).name or parts.netloc


async def _arxiv_paper(settings: Settings, paper: str) -> tuple[str, bytes]:
    try:
        return f"arXiv:{paper}", await _from_arxiv(settings, "e-print", paper)
    except InputError:
        return await arxiv_pdf(settings, paper)


async def arxiv_pdf(settings: Settings, paper: str) -> tuple[str, bytes]:
    return f"{paper.replace('/', '-')}.pdf", await _from_arxiv(settings, "pdf", paper)


async def _from_arxiv(settings: Settings, form: str, paper: str) -> bytes:
    body = (await Fetcher(settings).get_from_arxiv(f"{form}/{paper}")).body
    if re.match(rb"\s*<(!doctype html|html)", body[:200], re.I):
        raise InputError(
            f"arXiv sent a web page instead of the paper {paper}. Try again later, or download "
            "the PDF and give that."
        )
    return body
