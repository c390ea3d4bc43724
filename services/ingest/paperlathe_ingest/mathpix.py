"""Reads Mathpix Markdown, whose headings, front matter, footnotes and tables are LaTeX."""

import re

from paperlathe.document import Block
from paperlathe_ingest.latex import read_latex
from paperlathe_ingest.latex.cursor import Cursor, extract
from paperlathe_ingest.markdown import markdown_blocks, without_spaces_in_numbers
from paperlathe_ingest.reading import Reading
from paperlathe_ingest.structure import caption_label, organise

_STRUCTURE = re.compile(
    # Mathpix leaves some fences unpaired, so a listing takes in no heading and no image.
    r"^(?:```.*\n(?:(?P<code>(?:(?!```|!\[|\\(?:sub)*section\*\{).*\n)*)```)?"
    r"|\\(?P<command>title|author|footnotetext|(?:sub)*section)\*?(?=\{)"
    r"|\\begin\{(?P<environment>abstract|tabular|table|figure|itemize|enumerate)\})",
    re.M,
)
_OWN_PARAGRAPH = re.compile(r"^(?:!\[.*\)|(?:Table|Figure|Fig\.) [A-Z]?[\d.]*\d[.:] .*)$", re.M)
"""An image or a caption, which no blank line parts from the prose."""


def read_mathpix(text: str) -> Reading:
    cursor = Cursor(without_spaces_in_numbers(text))
    blocks: list[Block] = []
    while found := _STRUCTURE.search(cursor.text, cursor.at):
        blocks += _prose(cursor.text[cursor.at : found.start()])
        cursor.at = found.end()
        if command := found["command"]:
            blocks.append(_command(command, " ".join(cursor.argument().split())))
        elif name := found["environment"]:
            blocks += _environment(name, cursor.environment(name))
        elif code := found["code"]:
            blocks.append(_listing(code.rstrip()))
    return Reading(organise([*blocks, *_prose(cursor.text[cursor.at :])]))


def _prose(text: str) -> list[Block]:
    return markdown_blocks(_OWN_PARAGRAPH.sub(r"\n\g<0>\n", text), plain_headings=False)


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
    latex = re.sub(r"(?<!\\)%", r"\\%", f"\\begin{{{name}}}{body}\\end{{{name}}}")
    blocks = read_latex({"main.tex": latex.encode()}, "main.tex").blocks
    return [*_prose("\n\n".join(captions)), *(block for block in blocks if block.text)]


def _listing(text: str) -> Block:
    """An algorithm's caption is its first line."""
    caption, _, steps = text.partition("\n")
    if (label := caption_label(caption)) and label.lower().startswith("algorithm"):
        return Block(kind="algorithm", text=steps, caption=caption, label=label)
    return Block(kind="code", text=text)
