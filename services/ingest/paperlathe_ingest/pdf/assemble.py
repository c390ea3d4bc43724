"""Makes the document's blocks from the flow of all its pages."""

import re
from collections.abc import Sequence
from itertools import groupby, pairwise

from paperlathe.document import Block
from paperlathe_ingest.pdf.bibliography import split_list
from paperlathe_ingest.pdf.continuations import Part, join_continuations
from paperlathe_ingest.pdf.flow import TextLine
from paperlathe_ingest.pdf.geometry import around
from paperlathe_ingest.pdf.headings import (
    APPENDIX,
    BIBLIOGRAPHY,
    NUMBERED,
    mark_front,
    mark_headings,
)
from paperlathe_ingest.pdf.paragraphs import BULLET, Paragraph, join_paragraphs
from paperlathe_ingest.pdf.survey import Typography
from paperlathe_ingest.pdf.words import Vocabulary

PROSE = ("paragraph", "list", "footnote")
LIST_NUMBER = re.compile(r"\d{1,2}[.)] ")


def assemble(
    flow: Sequence[TextLine | Block], typography: Typography, outline: dict[str, int]
) -> list[Block]:
    parts = join_continuations(list(join_paragraphs(flow, typography)))
    prose = [part for part in parts if isinstance(part, Paragraph) and part.kind == "paragraph"]
    mark_front(prose, typography)
    mark_headings(prose, typography, outline)
    words = Vocabulary(item.plain for item in flow if isinstance(item, TextLine))
    blocks = [_block(part, words) for part in _with_references(_join_split(parts))]
    return _mark_appendix(_join_lists(blocks))


def _join_split(parts: list[Part]) -> list[Part]:
    """`Chapter 2` stands on a line above its name, and authors on many lines."""
    joined: list[Part] = []
    for part in parts:
        last = joined[-1] if joined else None
        if isinstance(part, Paragraph) and isinstance(last, Paragraph) and part.kind == last.kind:
            match = NUMBERED.match(last.plain)
            bare = match and not match["name"] and not NUMBERED.match(part.plain)
            if part.kind == "authors" or (part.kind == "heading" and bare):
                last.lines += part.lines
                continue
        joined.append(part)
    return joined


def _name(heading: str) -> str:
    match = NUMBERED.match(heading)
    return match["name"] if match and not match["part"] else heading


def _unheaded_start(parts: list[Part]) -> Paragraph | None:
    """Some journals print the bibliography with no heading."""
    prose = [part for part in parts if isinstance(part, Paragraph)]
    if any(p.kind == "heading" and BIBLIOGRAPHY.fullmatch(_name(p.plain)) for p in prose):
        return None
    for first, second in reversed(list(pairwise(p for p in prose if p.kind == "paragraph"))):
        if first.plain.startswith("[1] ") and second.plain.startswith("[2] "):
            return first
    return None


def _with_references(parts: list[Part]) -> list[Part]:
    result: list[Part] = []
    entries: list[Paragraph] = []
    floats: list[Part] = []
    listing = False
    unheaded = _unheaded_start(parts)
    for part in parts:
        if isinstance(part, Paragraph) and part.kind == "heading":
            result += [*split_list(entries), *floats, part]
            entries, floats = [], []
            listing = bool(BIBLIOGRAPHY.fullmatch(_name(part.plain))) and (part.level or 1) < 3
        elif not listing and part is unheaded:
            listing, entries = True, [part]
        elif not listing:
            result.append(part)
        elif isinstance(part, Paragraph) and part.kind == "paragraph":
            entries.append(part)
        else:
            floats.append(part)
    return [*result, *split_list(entries), *floats]


def _block(part: Part, words: Vocabulary) -> Block:
    if isinstance(part, Block):
        caption = part.caption and words.join(part.caption.split("\n"))
        return part.model_copy(update={"caption": caption})
    first, kind = part.first, part.kind
    text = words.join(line.text for line in part.lines)
    if kind == "authors":
        text = "\n".join("; ".join(line.spread) or line.text for line in part.lines)
    elif kind == "title":
        text = re.sub(r" ?\$(\{\})?\^[^$]*\$$", "", text)
    elif kind == "paragraph" and BULLET.match(first.plain):
        kind, text = "list", "- " + re.sub(r"^(\$[^$ ]+\$|[^$])\s*", "", text)
    elif kind == "paragraph" and LIST_NUMBER.match(text):
        kind = "list"
    elif kind == "paragraph" and first.lead and not first.bold and text.startswith(first.lead):
        rest = text[len(first.lead) :]
        text = f"**{first.lead}**{rest}" if rest.startswith(" ") else text
    if kind != "list":
        text = re.sub(r"(?m)^(?=[#>|]|[-+] |~~~)", r"\\", text)
    here = [line for line in part.lines if (line.page, line.column) == (first.page, first.column)]
    doubtful = sum(line.unsure for line in part.lines) > 0.3 * len(part.lines)
    doubtful |= kind in PROSE and any(line.like_display for line in part.lines)
    box = around(here).edges
    return Block(
        kind=kind, text=text, page=first.page, box=box, level=part.level, doubtful=doubtful
    )


def _join_lists(blocks: list[Block]) -> list[Block]:
    joined: list[Block] = []
    for (kind, _), run in groupby(blocks, lambda block: (block.kind, block.page)):
        items = list(run)
        if kind == "list" and items[0].box and (last := items[-1].box):
            x0, y0, x1, _ = items[0].box
            box = (x0, y0, max(x1, last[2]), last[3]) if abs(last[0] - x0) < 50 else items[0].box
            text = "\n".join(item.text for item in items)
            doubtful = any(item.doubtful for item in items)
            items = [items[0].model_copy(update={"text": text, "box": box, "doubtful": doubtful})]
        joined += items
    return joined


def _mark_appendix(blocks: list[Block]) -> list[Block]:
    marked = []
    appendix = referenced = False
    for block in blocks:
        if block.kind == "heading":
            name = _name(block.text)
            numbered = re.match(r"\d|[IVX]+\. |Chapter|第", block.text)
            if BIBLIOGRAPHY.fullmatch(name):
                appendix, referenced = False, block.level == 1
            elif APPENDIX.match(name) or (referenced and not numbered):
                appendix = True
            elif numbered and block.level == 1:
                appendix = referenced = False
        unheaded = referenced and block.kind == "paragraph"
        marked.append(
            block.model_copy(update={"appendix": True}) if appendix or unheaded else block
        )
    return marked
