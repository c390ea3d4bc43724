"""Downloading the paper behind a URL or an arXiv id."""

import re
from pathlib import PurePosixPath
from urllib.parse import unquote, urlsplit

from paperlathe.errors import InputError
from paperlathe.net.fetch import Fetcher
from paperlathe.net.locator import arxiv_id
from paperlathe.settings import Settings


async def download(settings: Settings, locator: str) -> tuple[str, bytes]:
    """A name and the bytes. `convert` knows an arXiv source by this name, and turns to the PDF if
    it cannot be read."""
    if paper := arxiv_id(locator):
        try:
            return f"arXiv:{paper}", await _from_arxiv(settings, "e-print", paper)
        except InputError:
            return await arxiv_pdf(settings, paper)
    fetched = await Fetcher(settings).get(locator)
    parts = urlsplit(fetched.url)
    return PurePosixPath(unquote(parts.path)).name or parts.netloc, fetched.body


async def arxiv_pdf(settings: Settings, paper: str) -> tuple[str, bytes]:
    return f"{paper.replace('/', '-')}.pdf", await _from_arxiv(settings, "pdf", paper)


async def _from_arxiv(settings: Settings, form: str, paper: str) -> bytes:
    url = f"{settings.arxiv_url.rstrip('/')}/{form}/{paper}"
    body = (await Fetcher(settings).get(url, trusted=True)).body
    if re.match(rb"\s*<(!doctype html|html)", body[:200], re.I):
        raise InputError(
            f"arXiv sent a web page instead of the paper {paper}. Try again later, or download "
            "the PDF and give that."
        )
    return body
