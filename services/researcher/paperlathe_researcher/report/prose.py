"""Takes a model's Markdown apart into lines and sentences, and puts it together as safe Markdown.

Nothing passes through: each piece is recognised and written anew, or escaped.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from paperlathe.rendering.markup import code_span, escape_markdown
from paperlathe.research.numbers import MATHS
from paperlathe.text import printable

_ID = r"[A-Z]{1,3}\d+"
_CITATION = rf"[\[【]\^?(?P<ids>{_ID}(?:\s?[-–,;，、 ]\s?{_ID})*|\d{{1,3}})[\]】]"
_VERBATIM = rf"(?P<code>`[^`]+`)|(?P<maths>{MATHS})"
_CITED = re.compile(rf"{_VERBATIM}|{_CITATION}")
_INLINE = re.compile(rf"{_VERBATIM}|{_CITATION}|(?P<stress>(?<![*\d])\*{{1,2}}(?!\*)|\*\*)")
QUOTED = re.compile(r'"[^"]+"|“[^”]+”|「[^」]+」|『[^』]+』|«[^»]+»|„[^“]+“|‘[^’]+’(?![a-z])')
_ABBREVIATION = r"\b(?:al|e\.g|i\.e|vs|cf|[Ee]qs?|[Ff]igs?|Sec|No|Dr|approx|[A-Z])\."
_TRAILING = rf"\**(?:\s*{_CITATION.replace('?P<ids>', '?:')})*+"
_SENTENCE_END = re.compile(
    rf"{_VERBATIM}|{QUOTED.pattern}|{_ABBREVIATION}"
    rf"|(?P<end>[.!?]{_TRAILING}\s+(?![a-z])|[。！？]{_TRAILING})"
)
_START = re.compile(r"(?P<item> {0,8}(?:[-*+]|\d{1,2}[.)]) )|(?P<heading>#{1,6} )|(?P<quote>> ?)")
_SHOW = re.compile(r"\W*SHOW\W+(\w+)\W*")
_RULE = re.compile(r"[\s|:]*-[-\s|:]*")

Kind = Literal["blank", "text", "item", "heading", "quote", "head", "rule", "row", "show"]


@dataclass
class Line:
    kind: Kind
    text: str = ""
    prefix: str = ""


def lines_of(markdown: str) -> list[Line]:
    """A paragraph or an item that was wrapped becomes one line."""
    lines = [Line("blank")]
    for raw in printable(markdown).splitlines():
        line, last = _line(raw), lines[-1]
        if line.kind == "text" and last.kind in ("text", "item", "quote"):
            last.text += f" {line.text}"
            continue
        if line.kind == "rule" and last.kind == "row":
            last.kind = "head"
        lines.append(line)
    return lines[1:]


def _line(raw: str) -> Line:
    text = raw.strip()
    if _RULE.fullmatch(text) or not text:
        return Line("rule", text) if "|" in text else Line("blank")
    if show := _SHOW.fullmatch(text):
        return Line("show", show[1])
    if text.startswith("|"):
        return Line("row", text)
    if not (start := _START.match(raw)):
        return Line("text", text)
    rest = raw[start.end() :].strip()
    if start["item"]:
        return Line("item", rest, start["item"])
    return Line("heading", rest, "### ") if start["heading"] else Line("quote", rest, "> ")


def sentences_of(text: str) -> Iterator[str]:
    start = 0
    for match in _SENTENCE_END.finditer(text):
        if match["end"]:
            yield text[start : match.end()]
            start = match.end()
    if text[start:]:
        yield text[start:]


def cells_of(row: str) -> list[str]:
    return re.findall(rf"\|((?:{MATHS}|\\\||[^|])*)", row.removesuffix("|"))


def citations_in(text: str) -> tuple[list[str], str]:
    """The ids that it cites, and the text without them."""
    ids = [each for match in _CITED.finditer(text) for each in _ids(match)]
    return ids, _CITED.sub(lambda match: " " if match["ids"] else match[0], text)


def _ids(match: re.Match[str]) -> list[str]:
    return re.findall(r"[^\s,;，、]+", match["ids"] or "")


def inline(text: str, cite: Callable[[str], str] | None = None) -> str:
    """With no `cite` the text is a source's, where brackets and stars mean only themselves."""
    written, at = "", 0
    for match in _INLINE.finditer(text):
        if match["code"]:
            piece = code_span(match[0].strip("`").replace("|", "¦"))
        elif match["maths"]:
            piece = _maths(match[0])
        elif cite:
            piece = match["stress"] or "".join(map(cite, _ids(match)))
        else:
            continue
        written, at = written + _escaped(text[at : match.start()]) + piece, match.end()
    return written + _escaped(text[at:])


def _escaped(text: str) -> str:
    before, after = " " * text[:1].isspace(), " " * text[-1:].isspace()
    # Before a citation's link, `!` would make an image of it.
    body = re.sub("!$", r"\\!", escape_markdown(text))
    return f"{before}{body}{after}" if body else before


def _maths(formula: str) -> str:
    """Harmless also where a viewer knows no maths and reads it as Markdown."""
    for old, new in (("<", r"\lt{}"), (">", r"\gt{}"), (r"\|", r"\Vert{}"), ("|", r"\vert{}")):
        formula = formula.replace(old, new)
    return re.sub(r"\](?=[(\[:])|:(?=//)", r"\g<0>{}", " ".join(formula.split()))
