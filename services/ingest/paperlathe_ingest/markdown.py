"""Reads Markdown and plain text. Inline markup stays as it was written."""

import re
from collections.abc import Iterator
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token

from paperlathe.document import Block
from paperlathe.tables import build_grid, place_rows, table_block
from paperlathe_ingest.reading import Reading
from paperlathe_ingest.structure import (
    TRAILING_NUMBER,
    caption_label,
    equation,
    organise,
    split_maths,
)

_OPENING = re.compile(
    r"\$\$|\\\[(?!\d+\\\])|\\begin\{((?:equation|align|gather|multline|eqnarray)\*?)\}"
)
_FRONT_MATTER = re.compile(
    r"\s*---[ \t]*\n((?:[\w-]+:.*\n)(?:(?:[\w-]+:|[ \t#-]).*\n|\n)*?)---[ \t]*\n"
)
_PLAIN_HEADING = re.compile(
    r"(?P<number>\d{1,2}(?:\.\d{1,2})*)\.?\s+[A-Z\u4e00-\u9fff][^\n.:;,。：；，]{1,60}"
    r"|(?i:abstract|introduction|conclusions?|references|bibliography|appendix(?: [A-Z])?)"
    r"|摘\s*要|引\s*言|结\s*论|参考文献"
)
_SPACED_NUMBER = re.compile(r"(\\math[a-z]+\{)([\d.,](?: [\d.,])+)\}")
"""Converters from PDF write a bold 1.13 as `\\mathbf{1 . 1 3}`."""
_LONGEST_DISPLAY = 200


def read_markdown(text: str) -> Reading:
    blocks: list[Block] = []
    text = normalised(text)
    if front := _FRONT_MATTER.match(text):
        blocks += _front_matter(front[1])
        text = text[front.end() :]
    pieces = list(_pieces(text))
    plain = all(block.kind != "heading" for _, found in pieces for block in found)
    for source, found in pieces:
        blocks += [heading] if plain and (heading := plain_heading(source)) else found
    titles = [block.text for block in blocks if block.kind == "title"]
    blocks = [block for block in blocks if block.kind != "heading" or block.text not in titles]
    if plain and not titles and _opens_with_title(blocks):
        blocks[0] = Block(kind="title", text=blocks[0].text)
    return Reading(organise(blocks))


def markdown_blocks(text: str) -> list[Block]:
    return [block for _, found in _pieces(text) for block in found]


def _pieces(text: str) -> Iterator[tuple[str, list[Block]]]:
    """The source of each outermost element, and its blocks."""
    lines, tokens = text.split("\n"), _parser().parse(text)
    for at, token in enumerate(tokens):
        if token.level == 0 and token.map:
            source = "\n".join(line.rstrip() for line in lines[slice(*token.map)]).strip("\n")
            yield source, list(_blocks(token, tokens[at + 1 : at + 2], source))


def normalised(text: str) -> str:
    text = text.replace("\f", "\n\n").replace("\0", "")
    # Text that was copied from a web page has no-break spaces, even after `#` and `-`.
    text = text.replace("\xa0", " ")
    return _SPACED_NUMBER.sub(lambda found: f"{found[1]}{found[2].replace(' ', '')}}}", text)


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"inline_definitions": True}).enable("table")
    parser.disable(["inline", "text_join"])
    parser.block.ruler.before("table", "display", _display, {"alt": ["paragraph"]})
    # Rules are compiled on first use, which threads must not race for.
    parser.parse("ready")
    return parser


def _display(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Display maths, whose lines may look like list items or a heading's underline."""
    begin = state.bMarks[start] + state.tShift[start]
    opening = _OPENING.match(state.src, begin)
    if not opening:
        return False
    closing = {"$$": "$$", "\\[": "\\]"}.get(opening[0], f"\\end{{{opening[1]}}}")
    stop = state.src.find(
        closing, opening.end(), state.eMarks[min(end - 1, start + _LONGEST_DISPLAY)]
    )
    if stop < 0:
        return False
    last = start + state.src.count("\n", begin, stop)
    rest = re.fullmatch(
        TRAILING_NUMBER + r"[\s.,]*", state.src[stop + len(closing) : state.eMarks[last]]
    )
    if not rest:
        return False
    if not silent:
        token = state.push("display", "math", 0)
        token.content, token.info = state.src[opening.end() : stop].strip(), rest[1] or ""
        if opening[1] and not opening[1].startswith("equation"):
            token.content = f"\\begin{{aligned}}\n{token.content}\n\\end{{aligned}}"
        token.map = [start, last + 1]
        state.line = last + 1
    return True


def _blocks(token: Token, inner: list[Token], source: str) -> Iterator[Block]:
    match token.type:
        case "heading_open":
            text = re.sub(r"\s*\{#[^}]*\}$", "", " ".join(inner[0].content.split()))
            text = re.sub(r"^\*\*([^*]+)\*\*$", r"\1", text)
            yield Block(kind="heading", text=text, level=int(token.tag[1]))
        case "display":
            yield equation(token.content, token.info or None)
        case "fence" | "code_block":
            language = token.info.strip().lower()
            if language == "math":
                yield equation(token.content)
            else:
                pseudo = language in ("algorithm", "pseudocode")
                yield Block(kind="algorithm" if pseudo else "code", text=token.content.rstrip())
        case "table_open":
            yield _pipe_table(source)
        case "bullet_list_open" | "ordered_list_open":
            yield Block(kind="list", text=source)
        case "html_block" if re.match(r"\s*<table", source, re.I):
            from paperlathe_ingest.web import read_fragment

            yield from read_fragment(source)
        case "html_block":
            yield from _paragraph(re.sub(r"^\s*<!--.*?-->", "", source, flags=re.S))
        case "blockquote_open":
            yield Block(kind="paragraph", text=source)
        case "paragraph_open" | "definition":
            yield from _paragraph(source)


def _pipe_table(source: str) -> Block:
    head, divider, *body = source.split("\n")
    width = len(_cells(divider, 0))
    rows = [_cells(line, width) for line in (head, *body)]
    return table_block([build_grid(place_rows(rows), head_rows=1)])


def _cells(line: str, width: int) -> list[str]:
    """Authors seldom escape the bars in maths and code, which gives a row too many cells."""
    line = re.sub(r"^\||(?<!\\)\|$", "", line.strip())
    cells = re.split(r"(?<!\\)\|", line)
    if len(cells) > width:
        cells = re.findall(r"((?:\$[^$]*\$|`[^`]*`|\\\||[^|])*)\|", line + "|")
    # In maths `\|` is a norm's bars.
    return [re.sub(r"(\$[^$]*\$)|\\\|", lambda m: m[1] or "|", cell) for cell in cells]


def _paragraph(source: str) -> Iterator[Block]:
    if image := re.fullmatch(r"\s*!\[([^\]]*)\]\([^\n]*\)", source):
        yield Block(kind="figure", text="", caption=image[1], label=caption_label(image[1]))
        return
    yield from split_maths(
        source, "footnote" if re.match(r"\[\^[^\]]+\]:", source) else "paragraph"
    )


def plain_heading(source: str) -> Block | None:
    found = _PLAIN_HEADING.fullmatch(source.strip())
    if not found:
        return None
    level = (found["number"] or "").count(".") + 1
    return Block(kind="heading", text=" ".join(source.split()), level=level)


def _opens_with_title(blocks: list[Block]) -> bool:
    if len(blocks) < 2 or blocks[0].kind != "paragraph":
        return False
    return bool(re.fullmatch(r"[^\n]{2,150}[^\n.:,。：]", blocks[0].text))


def _front_matter(text: str) -> Iterator[Block]:
    fields = dict(re.findall(r"^([\w-]+):[ \t]*(.*(?:\n[ \t-].*)*)", text, re.M))

    def value(*names: str) -> str:
        raw = next((fields[name] for name in names if name in fields), "")
        raw = re.sub(r"\n\s*- +(?:name:|[|>])?", ", ", re.sub(r"^[|>][+-]?", "", raw))
        raw = " ".join(raw.split()).strip("\"', ")
        return raw.strip("[]") if raw.startswith("[") else raw

    if title := value("title"):
        yield Block(kind="title", text=title)
    if authors := value("author", "authors"):
        yield Block(kind="authors", text=authors.replace('"', ""))
    if abstract := value("abstract", "description"):
        yield Block(kind="paragraph", text=abstract)
