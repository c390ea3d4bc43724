"""Reads Mathpix Markdown, whose headings, front matter, footnotes and tables are LaTeX."""

import re

from paperlathe.document import Block
from paperlathe.tables import table_block
from paperlathe_ingest.latex import read_latex
from paperlathe_ingest.latex.cursor import Cursor, extract
from paperlathe_ingest.markdown import markdown_blocks, normalised
from paperlathe_ingest.reading import Reading
from paperlathe_ingest.structure import caption_label, organise

_STRUCTURE = re.compile(
    # Mathpix leaves some fences unpaired, so a listing takes in no heading and no image.
    r"^(?:```.*\n(?:(?P<code>(?:(?!```|!\[|\\(?:sub)*section\*\{).*\n)*)```)?"
    r"|[ \t]*\\(?P<command>title|author|footnotetext|(?:sub)*section)\*?(?=\{)"
    r"|[ \t]*\\begin\{(?P<environment>abstract|tabular|table|figure|itemize|enumerate)\})",
    re.M,
)
_OWN_PARAGRAPH = re.compile(
    r"^(?:!\[.*\)|(?i:Table|Figure|Fig\.) (?:[A-Z]?[\d.]*\d|[IVX]+)[.:] .*)$", re.M
)
"""An image or a caption, which no blank line parts from the prose."""
_NEXT_PART = re.compile(r"\n\\(?:(?:sub)*section\*?\{|begin\{abstract\})|\Z")
_CAPTION_ROW = re.compile(
    r"^(?:\\hline *)?\\multicolumn\{\d+\}\{[|lcr]+\}\{ *(Table \d+[.:] .*)\} *\\\\$", re.M
)
_PANEL_TITLE = re.compile(r"\([a-z]\) .{1,100}")


def read_mathpix(text: str) -> Reading:
    cursor = Cursor("\n".join(line.rstrip() for line in normalised(text).split("\n")))
    blocks: list[Block] = []
    while found := _STRUCTURE.search(cursor.text, cursor.at):
        blocks += _prose(cursor.text[cursor.at : found.start()])
        cursor.at = found.end()
        if command := found["command"]:
            blocks.append(_command(command, " ".join(_body(cursor).split())))
        elif name := found["environment"]:
            blocks += _environment(name, _body(cursor, name))
        elif code := found["code"]:
            blocks.append(_listing(code.rstrip()))
    return Reading(organise(_with_panels_joined([*blocks, *_prose(cursor.text[cursor.at :])])))


def _body(cursor: Cursor, environment: str | None = None) -> str:
    """A command's argument or an environment's body. If its section does not close it, it ends
    with its paragraph, and so does not take in the rest of the paper."""
    limit = _NEXT_PART.search(cursor.text, cursor.at)
    assert limit
    # The line end that is added is left unread only by a body that closes.
    section = Cursor(cursor.text[cursor.at : limit.start()] + "\n")
    body = section.environment(environment) if environment else section.argument()
    if section.at == len(section.text):
        paragraph = section.text[:-1].partition("\n\n")[0]
        body, section.at = paragraph.removeprefix("" if environment else "{"), len(paragraph)
    cursor.at += section.at
    return body


def _with_panels_joined(blocks: list[Block]) -> list[Block]:
    """Tables under lines such as `(a) Images` and `(b) Text` are one table, with one caption."""
    joined: list[Block] = []
    for block in blocks:
        title = joined[-1].text if joined and joined[-1].kind == "paragraph" else ""
        if len(block.grids) == 1 and not block.label and _PANEL_TITLE.fullmatch(title):
            joined.pop()
            goes_on = (
                not title.startswith("(a)") and joined and joined[-1].grids and not joined[-1].label
            )
            earlier = joined.pop().grids if goes_on and joined[-1].grids[0].title else ()
            block = table_block([*earlier, block.grids[0].model_copy(update={"title": title})])
        joined.append(block)
    return joined


def _prose(text: str) -> list[Block]:
    return markdown_blocks(_OWN_PARAGRAPH.sub(r"\n\g<0>\n", text))


def _command(name: str, text: str) -> Block:
    if name == "title":
        return Block(kind="title", text=text)
    if name == "author":
        return Block(kind="authors", text=text.replace(" \\\\ ", ", "))
    if name == "footnotetext":
        return Block(kind="footnote", text=text)
    return Block(kind="heading", text=text, level=name.count("sub") + 1)


def _environment(name: str, body: str) -> list[Block]:
    if name == "abstract":
        return [Block(kind="heading", text="Abstract", level=1), *_prose(body)]
    # A float's number is typed in its caption, and a per cent sign starts no comment.
    body, captions = extract(body, "caption")
    if name == "figure":
        return [Block(kind="figure", text="", caption=c, label=caption_label(c)) for c in captions]
    if not captions and (row := _CAPTION_ROW.search(body)):
        body, captions = body.replace(row[0], "", 1), [row[1]]
    latex = re.sub(r"(?<!\\)%", r"\\%", f"\\begin{{{name}}}{body}\\end{{{name}}}")
    blocks = read_latex({"main.tex": latex.encode()}, "main.tex").blocks
    blocks = [block for block in blocks if block.text]
    if len(captions) == 1 and [block.kind for block in blocks] == ["table"]:
        caption = " ".join(captions[0].split())
        return [blocks[0].model_copy(update={"caption": caption, "label": caption_label(caption)})]
    return [*_prose("\n\n".join(captions)), *blocks]


def _listing(text: str) -> Block:
    """An algorithm's caption is its first line."""
    caption, _, steps = text.partition("\n")
    if (label := caption_label(caption)) and label.lower().startswith("algorithm"):
        return Block(kind="algorithm", text=steps, caption=caption, label=label)
    return Block(kind="code", text=text)
