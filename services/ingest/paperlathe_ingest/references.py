"""The fields of a bibliography entry, and the URLs in text."""

import re

from paperlathe.document import Block, Reference
from paperlathe.net.locator import ARXIV_ID

_URL = re.compile(
    r"(?:https?://|(?<![\w./@-])(?:www\.|(?:github|gitlab)\.com/))[^\s<>\"`{}|\\\u3000-\u9fff\uff00-\uffef]+"
)
_DOI = re.compile(r"\b10\.\d{4,9}/[^\s\"<>]+")
_ARXIV = re.compile(rf"(?:arxiv[\s:.]*(?:preprint\s*)?|abs/|arxiv\.org/pdf/)({ARXIV_ID})", re.I)
_LABEL = re.compile(r"\s*(?:\[([^\]]{1,60})\]|(\d{1,4})[.)](?=\s))\s*")
_YEAR = r"(?<![\d/:–-])((?:1[6-9]|20)\d\d)[a-z]?(?![\d/–-]|\.\d)"
_QUOTED = re.compile(r"[“\"]([^”\"]{8,})[”\"]")
_AUTHORS_END = re.compile(
    rf"\s*\({_YEAR}\)[.,:]?\s"  # Doe, J. (2020). Title
    rf"|[.,] {_YEAR}[.:] "  # Jane Doe. 2020. Title
    r"|(?<=\.):\s"  # Doe, J.: Title
    r"|(?<=[^\W\d]{2})(?<!\bJr)(?<!\bSt)\.\s+(?![A-Z]\.)"  # Jane Doe. Title
    r"|(?<=[\u4e00-\u9fff])[.．]\s*"
    r"|(?<=[A-Z])\.\s+(?=(?:[A-Z][^\s,.]*|\d\S*) (?!and |et al)[^\s,.]+(?<!,) ?[^\s,.]*(?: |\.))"
    r"(?![^\s,.]+ [^\s,.]+,)"  # Doe, J. Title of three words
)
_INITIALS = re.compile(r"(?:[A-Z]\.?[ -]?){1,4}|Jr\.?")


def urls_in(text: str) -> list[str]:
    found = (_trim(url.partition("](")[0]) for url in _URL.findall(text.replace("](", "] (")))
    return [url if "://" in url else f"https://{url}" for url in found if "." in url]


def _trim(text: str) -> str:
    """Without the punctuation of the sentence around it."""
    text = text[:2000].rstrip(".,;:!?'*$”’")
    while text.endswith((")", "]")) and sum(map(text.count, ")]")) > sum(map(text.count, "([")):
        text = text[:-1].rstrip(".,;:!?'*$”’")
    return text


def parse_reference(block: Block) -> Reference:
    text = " ".join(block.text.split())
    label = _LABEL.match(text)
    body = text[label.end() if label else 0 :][:3000].replace("*", "")
    doi, arxiv, urls = _DOI.search(body), _ARXIV.search(body), urls_in(body)
    words = _ARXIV.sub("", _DOI.sub("", _URL.sub("", body)))
    names, title, year = _split(words)
    years = re.findall(_YEAR, words)
    return Reference(
        block=block.id,
        text=text,
        label=(label[1] or label[2]) if label else block.label,
        title=title.strip(" .,") or None,
        authors=_authors(names),
        year=int(year or years[-1]) if years else None,
        doi=_trim(doi[0]) if doi else None,
        arxiv=arxiv[1] if arxiv else None,
        url=urls[0] if urls else None,
    )


def _split(text: str) -> tuple[str, str, str | None]:
    """The authors, the title, and the year if it stands between them."""
    quoted, end = _QUOTED.search(text), _AUTHORS_END.search(text)
    if quoted and (not end or quoted.start() <= end.end()):
        return text[: min(quoted.start(), end.start() if end else len(text))], quoted[1], None
    if not end:
        return "", "", None
    rest, year = text[end.end() :], end[1] or end[2]
    if dated := re.match(rf"\(?{_YEAR}\)?[.,:]\s", rest):
        rest, year = rest[dated.end() :], dated[1]
    title = re.split(rf"(?<!\bvs)\.(?:\s|$)|(?<=[?!])\s|\[[A-Z/]{{1,5}}\]|, {_YEAR}", rest)[0]
    return text[: end.start()], title, year


def _authors(text: str) -> list[str]:
    names: list[str] = []
    for part in re.split(r"[,;，、]|\band\b|&", re.sub(r"\bet al\.?|等$", "", text)):
        part = part.strip()
        if names and _INITIALS.fullmatch(part):
            names[-1] = f"{part if part.endswith('.') else part + '.'} {names[-1]}"
        elif part.strip("."):
            names.append(part.rstrip("."))
    return names
