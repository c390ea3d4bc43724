"""What all search providers have in common."""

import html
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from paperlathe.mining import Lead
from paperlathe.model.prompt import encodable
from paperlathe.net.pacing import RequestFailed

PAGE_SIZE = 10
SUMMARY_CHARS = 500


@dataclass(frozen=True)
class Provider:
    name: str
    page: Callable[[str, int], Awaitable[tuple[list[Lead], bool]]]
    """From a query and a page number, counted from 0, to results and whether more may follow."""
    serial: bool = False
    """It asks for one request at a time."""
    gap: float = 0.0
    """The seconds that it asks for between requests."""


class SearchFailed(RequestFailed):
    def __init__(
        self, message: str, status: int | None = 0, retry_after: float | None = None
    ) -> None:
        super().__init__(message, status, retry_after)


def lead_of(title: str, url: str, summary: str) -> Lead:
    return Lead(title=_plain(title) or url, url=url.strip(), summary=_plain(summary))


def _plain(text: str) -> str:
    """Providers highlight the query's words with tags."""
    text = html.unescape(re.sub(r"</?(?:strong|span|b|em)\b[^<>]*>", "", encodable(text)))
    return " ".join(text.split())[:SUMMARY_CHARS]
