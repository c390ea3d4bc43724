"""Telling a source's format from its bytes."""

import re
import shutil
from dataclasses import dataclass
from typing import Literal

from paperlathe.errors import InputError
from paperlathe.text import decode, is_binary
from paperlathe_ingest.reading import Reading

Format = Literal[
    "pdf", "archive", "legacy", "image", "html", "jats", "latex", "mathpix", "markdown", "binary"
]

MB = 1 << 20
LIGHT_BYTES = 32 << 10
_MAC_PATH = "/Applications/LibreOffice.app/Contents/MacOS/soffice"
_SNIFFED_BYTES = 1 << 18
_SIGNATURES: list[tuple[Format, bytes]] = [
    ("archive", rb"PK\x03\x04|PK\x05\x06|\x1f\x8b|BZh\d1AY|\xfd7zXZ|.{257}ustar[\0 ]"),
    ("pdf", rb"(?:\xef\xbb\xbf)?\s*%PDF-|.{0,1024}%PDF-\d\.\d\s+(?:%[\x80-\xff]|\d+ \d+ obj)"),
    ("legacy", rb"\xd0\xcf\x11\xe0|\{\\rtf"),
    ("image", rb"\x89PNG|\xff\xd8\xff|II\*\0|MM\0\*"),
]
_HTML = re.compile(
    r"\s*(?:<\?xml[^>]*>\s*|<!--(?:(?!-->).)*-->\s*)*<(\w+|!doctype html)", re.I | re.S
)
_JATS = re.compile(
    r"\s*<(?:\?xml|!--|!DOCTYPE (?:article|pmc)|article|pmc-articleset|OAI-PMH).{0,8000}?"
    r"<front[\s>].{0,20000}?<article-meta[\s>]",
    re.S,
)
_LATEX = re.compile(
    r"^[ \t]*\\(?:document(?:class|style)|begin\{(?:document|abstract)\}|(?:sub)*section\*?\{)",
    re.M,
)
_PREAMBLE = re.compile(r"^[ \t]*\\(?:document(?:class|style)|begin *\{document\})", re.M)
_IMAGE = re.compile(r"^!\[.*\]\(|//cdn\.mathpix\.com/", re.M)
_TYPED = re.compile(
    r"^(?:```[ \t]*$|\\(?:sub)*section\*?\{(?:\d{1,2}(?:\.\d+)*\.?|[IVX]+\.) [A-Z]"
    r"|(?:\\caption\{)?(?:Table|Figure) \d+[.:] [A-Z])",
    re.M,
)
"""Fences, and headings and captions whose numbers are typed."""
_AUTHORED = re.compile(
    r"\\(?:cite[a-z]*|(?:eq|auto|[cC])?ref|label|input|newcommand|emph)[\[{]|^%", re.M
)
"""What an author's LaTeX has, and a reading of the printed page lacks."""


@dataclass(frozen=True)
class Limits:
    pages: int
    unpacked_bytes: int


def find_libreoffice() -> str | None:
    return shutil.which("soffice") or shutil.which("libreoffice") or shutil.which(_MAC_PATH)


def sniff(data: bytes) -> Format:
    for name, signature in _SIGNATURES:
        if re.match(signature, data, re.S):
            return name
    if is_binary(data):
        return "binary"
    text = decode(data[:_SNIFFED_BYTES])
    if _JATS.match(text):
        return "jats"
    marked_down = re.search(r"^(?:#{1,6} \S|```)", text, re.M)
    if tag := _HTML.match(text):
        whole = tag[1].lower() in ("!doctype html", "html", "head", "body", "meta")
        if whole or (not marked_down and re.search(r"</(p|div|h\d|table)>", text, re.I)):
            return "html"
    latex = _LATEX.search(text)
    if not latex or (marked_down and marked_down.start() < latex.start()):
        return "markdown"
    return "mathpix" if _is_mathpix(text) else "latex"


def _is_mathpix(text: str) -> bool:
    text = re.sub(r"(?ms)^```.*?^```", "```", text)  # A listing may quote LaTeX.
    if _PREAMBLE.search(text):
        return False
    return bool(_IMAGE.search(text) or (_TYPED.search(text) and not _AUTHORED.search(text)))


def read_light(data: bytes) -> Reading | None:
    """A short text, which costs far less to read than a process does to start; else None."""
    if len(data) > LIGHT_BYTES or sniff(data) != "markdown":
        return None
    from paperlathe_ingest.markdown import read_markdown

    text = decode(data)
    try:
        return read_markdown(text)
    except Exception as error:
        raise failure(error) from error


def require_text(reading: Reading) -> Reading:
    if not any(block.text.strip() or block.caption for block in reading.blocks):
        raise InputError("The file holds no text. Check that it is the right file.")
    return reading


def failure(error: Exception) -> InputError:
    return InputError(
        f"The reader failed on this file ({type(error).__name__}: {str(error)[:200]}). "
        "It may be damaged: export it again, or use another format."
    )
