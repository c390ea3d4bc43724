"""What a web page says about the paper that it presents, and whether it holds the paper itself."""

import contextlib
import re
from collections import Counter
from html.parser import HTMLParser

FULL_TEXT_SECTIONS, FULL_TEXT_CHARS, SECTION_CHARS = 3, 5000, 200
_HEADINGS = ("h1", "h2", "h3", "h4")
_BODY_SECTION = re.compile(
    r"\s*(?:(?:\d+|[IVX]+)[.\s]|.{0,30}?\b(?:introduction|background|related work|method|approach"
    r"|experiment|result|evaluation|discussion|conclusion))",
    re.I,
)
_PAYWALL = re.compile(r"section snippets|preview of subscription content", re.I)
_TEX = re.compile(r"\\[(\[]|\$\$|\\begin\{")


class LandingPage(HTMLParser):
    """Publishers describe a paper to search engines in `<meta name="citation_...">` tags."""

    def __init__(self, html: str) -> None:
        super().__init__()
        self.citation: dict[str, str] = {}
        self.base = ""
        """What relative links start from, if not the page's own address."""
        self.has_maths = False
        """As MathML or TeX, which is read more exactly than a PDF's."""
        self._section_chars: Counter[str] = Counter()
        self._heading, self._inside, self._is_preview = "", "", False
        with contextlib.suppress(AssertionError):  # How the parser refuses a broken declaration.
            self.feed(html)

    @property
    def pdf_link(self) -> str | None:
        return self.citation.get("pdf_url")

    @property
    def is_full_text(self) -> bool:
        sizes = [
            chars
            for heading, chars in self._section_chars.items()
            if chars >= SECTION_CHARS and _BODY_SECTION.match(heading)
        ]
        is_long = sum(self._section_chars.values()) >= FULL_TEXT_CHARS
        return len(sizes) >= FULL_TEXT_SECTIONS and is_long and not self._is_preview

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: (value or "").strip() for name, value in attrs}
        if tag == "meta" and given.get("content"):
            name = (given.get("name") or given.get("property", "")).lower()
            if found := re.fullmatch(r"(?:bepress_)?citation_(\w+)", name):
                self.citation.setdefault(found[1], given["content"])
        elif tag == "base":
            self.base = self.base or given.get("href", "")
        elif tag.rpartition(":")[2] == "math" or "math/tex" in given.get("type", ""):
            self.has_maths = True
        if tag in (*_HEADINGS, "script", "style"):
            self._inside = tag
            self._heading = "" if tag in _HEADINGS else self._heading

    def handle_endtag(self, tag: str) -> None:
        if tag == self._inside:
            self._inside = ""

    def handle_data(self, data: str) -> None:
        if self._inside in ("script", "style"):
            return
        self._is_preview |= bool(_PAYWALL.search(data))
        if self._inside:
            self._heading = (self._heading + data)[:200]
        else:
            self._section_chars[self._heading] += len(data.strip())
            self.has_maths |= bool(_TEX.search(data))
