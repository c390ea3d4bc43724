"""Telling a URL, a DOI or an arXiv id from a file name."""

import re
from urllib.parse import unquote

ARXIV_ID = r"(?:\d\d(?:0[1-9]|1[0-2])\.\d{4,5}|[a-z]+(?:-[a-z]+)?(?:\.[A-Z]{2})?/\d{7})(?:v\d+)?"
_DOI_PREFIX = r"(?:doi:?\s*|(?:https?://)?(?:dx\.|www\.)?doi\.org/)?"
_CITED = re.compile(
    rf"(?:arxiv(?: preprint arxiv)?:?\s*)?({ARXIV_ID})"
    r"(?:\s*\[[\w.-]+\])?(?:\s+\d+ \w+ \d{4})?\.?",
    re.I,
)
"""Also as a bibliography or the margin of a first page has it."""
_LINK = re.compile(
    r"(?:(?:https?://)?(?:www\.|export\.)?(?:(?:arxiv|alphaxiv)\.org/(?:abs|pdf|html|src|e-print)"
    r"|ar5iv(?:\.labs\.arxiv)?\.org/(?:abs|html)|(?:huggingface|hf)\.co/papers)/"
    rf"|{_DOI_PREFIX}10\.48550(?:/|%2F)arxiv\.)({ARXIV_ID})(?:\.pdf)?/?(?:[?#].*)?",
    re.I,
)
_DOI = re.compile(rf"({_DOI_PREFIX})(10\.\d{{4,9}}(?:\.\d+)*(?:/|%2F)\S+)", re.I)
_OPENREVIEW = re.compile(
    r"(?:https?://)?(?:www\.)?openreview\.net/(?:forum|pdf)/?\?(?:[^#]*&)?id=([\w-]+)(?:[&#].*)?",
    re.I,
)


def arxiv_id(text: str) -> str | None:
    """The id in `1412.6980`, `arXiv:1412.6980v9 [cs.LG]`, an arXiv DOI or a link to the paper."""
    found = _CITED.fullmatch(text.strip()) or _LINK.fullmatch(text.strip())
    return found[1] if found else None


def doi_of(text: str) -> str | None:
    """The DOI in `10.1000/xyz`, `doi:10.1000/xyz` or a link to doi.org."""
    if not (found := _DOI.fullmatch(text.strip())):
        return None
    doi = unquote(re.split("[?#]", found[2])[0]) if found[1].endswith("/") else found[2]
    return doi.rstrip(".,")


def openreview_id(text: str) -> str | None:
    found = _OPENREVIEW.fullmatch(text.strip())
    return found[1] if found else None


def is_remote(text: str) -> bool:
    is_url = re.match(r"https?://\S", text.strip(), re.I)
    return bool(is_url or arxiv_id(text) or doi_of(text) or openreview_id(text))
