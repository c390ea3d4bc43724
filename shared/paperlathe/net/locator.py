"""Telling a URL or an arXiv id from a file name."""

import re

ARXIV_ID = r"(?:\d\d(?:0[1-9]|1[0-2])\.\d{4,5}|[a-z]+(?:-[a-z]+)?(?:\.[A-Z]{2})?/\d{7})(?:v\d+)?"
_BARE = re.compile(rf"(?:arxiv:\s*)?({ARXIV_ID})", re.I)
_LINK = re.compile(
    r"(?:https?://)?(?:(?:www\.|export\.)?arxiv\.org/(?:abs|pdf|html|src|e-print)/"
    rf"|(?:dx\.)?doi\.org/10\.48550/arxiv\.)({ARXIV_ID})(?:\.pdf)?/?(?:[?#].*)?",
    re.I,
)


def arxiv_id(text: str) -> str | None:
    """The id in `1412.6980`, `arXiv:1412.6980v9` or a link to the paper on arXiv."""
    found = _BARE.fullmatch(text.strip()) or _LINK.fullmatch(text.strip())
    return found[1] if found else None


def is_remote(text: str) -> bool:
    return bool(re.match(r"https?://\S", text.strip(), re.I) or arxiv_id(text))
