"""Reads a DOCX."""

import re
import textwrap
from collections.abc import Iterator

from lxml.etree import _Element as Element

from paperlathe.document import Block, BlockKind
from paperlathe.tables import table_block
from paperlathe_ingest.markdown import plain_heading
from paperlathe_ingest.markup import attribute, children, descendants, find, tag_of
from paperlathe_ingest.office.hidden import remove_hidden
from paperlathe_ingest.office.omml import numbered
from paperlathe_ingest.office.package import Part, is_on, shown
from paperlathe_ingest.office.runs import code_line, is_code, paragraph_text
from paperlathe_ingest.office.styles import Styles
from paperlathe_ingest.office.tables import cell_text, parts, read_grids
from paperlathe_ingest.pictures import add_crop
from paperlathe_ingest.reading import Reading
from paperlathe_ingest.structure import (
    EQUATION_NUMBER,
    UNREAD_EQUATION,
    caption_label,
    equation,
    organise,
    tidy,
)

_KINDS: dict[str, BlockKind] = {
    "title": "title",
    "author": "authors",
    "bibliography": "reference",
    "source code": "code",
    "code": "code",
    "html preformatted": "code",
    "preformatted text": "code",
}
_TWIPS_A_SPACE = 180
_BLANK = Block(kind="paragraph", text="")


def read_word(document: Part) -> Reading:
    reading = Reading([], links=document.links())
    blocks = _merged(list(_Body(document, reading).blocks(find(document.root, "body"))))
    if blocks[1:] and not any(block.kind in ("title", "heading") for block in blocks[:3]):
        first = blocks[0].text
        if blocks[0].kind == "paragraph" and len(first) < 150 and not first.endswith((".", "。")):
            blocks[0] = Block(kind="title", text=first)
    reading.blocks = organise(blocks)
    for kind in ("footnotes", "endnotes"):
        for note in children(document.related(kind).root):
            if text := tidy(" ".join(map(paragraph_text, descendants(note, "p")))):
                reading.blocks.append(
                    Block(kind="footnote", text=f"[^{attribute(note, 'id')}]: {text}")
                )
    if unread := sum(block.text.count(UNREAD_EQUATION) for block in reading.blocks):
        reading.warnings.append(
            f"{unread} MathType or Equation Editor objects could not be read. "
            "Convert them to Word equations, or export the file as PDF."
        )
    return reading


class _Body:
    def __init__(self, document: Part, reading: Reading) -> None:
        self._document, self._crops, self._styles = document, reading.crops, Styles(document)
        remove_hidden(document.root, self._styles)
        prose = (p for p in descendants(document.root, "p") if len(paragraph_text(p).split()) > 3)
        self._typewritten = all(
            is_code(p, self._styles.font) for p in prose if not self._styles.heading_level(p)
        )
        """All its prose is in a monospace font, which then says nothing."""

    def blocks(self, node: Element | None) -> Iterator[Block]:
        for child in shown(node):
            match tag_of(child):
                case "p":
                    yield from self._paragraph(child)
                    if images := self._document.images(child):
                        yield Block(kind="figure", text="", crop=add_crop(self._crops, images))
                    yield from self._text_boxes(child)
                case "tbl":
                    yield from self._table(child)
                case "sdt" | "sdtContent" | "customXml" | "ins":
                    yield from self.blocks(child)

    def _text_boxes(self, node: Element) -> Iterator[Block]:
        for child in shown(node):
            yield from (self.blocks if tag_of(child) == "txbxContent" else self._text_boxes)(child)

    def _paragraph(self, node: Element) -> Iterator[Block]:
        style, marker = self._styles.name(node), self._styles.marker(node)
        displayed = _displayed(node)
        if displayed or style.startswith("toc"):
            yield from displayed
            return
        raw = paragraph_text(node)
        text = tidy(f"{marker[1] if marker else ''} {raw}")
        if not raw.strip():
            yield _BLANK
        elif (kind := _KINDS.get(style)) and kind != "code":
            yield Block(kind=kind, text=text)
        elif level := self._styles.heading_level(node):
            yield Block(kind="heading", text=text, level=level)
        elif self._is_code(node):
            yield Block(kind="code", text=_indented(node))
        elif _is_bold(node) and (heading := plain_heading(text)):
            yield heading
        elif marker and not caption_label(text):
            yield Block(kind="list", text="   " * marker[0] + text)
        else:
            yield Block(kind="paragraph", text=text, doubtful=UNREAD_EQUATION in text)

    def _is_code(self, paragraph: Element) -> bool:
        if _KINDS.get(self._styles.name(paragraph)) == "code":
            return True
        return not self._typewritten and is_code(paragraph, self._styles.font)

    def _table(self, table: Element) -> Iterator[Block]:
        rows = [list(map(cell_text, parts(row, "tc"))) for row in parts(table, "tr")]
        filled = [[cell for cell in row if cell] for row in rows if any(row)]
        if not filled:
            return
        label = caption_label(filled[0][0])
        paragraphs = [p for p in descendants(table, "p") if paragraph_text(p).strip()]
        lines = list(map(_indented, paragraphs))
        if all(map(_is_numbered_formula, filled)):
            for formula, number in filled:
                yield equation(formula.strip("$"), number.strip(" ()（）"))
        elif label and re.match("algorithm|算法", label, re.I):
            yield Block(
                kind="algorithm", text="\n".join(lines[1:]), caption=tidy(lines[0]), label=label
            )
        elif all(len(row) == 1 for row in filled) and all(map(self._is_code, paragraphs)):
            yield from (Block(kind="code", text=line) for line in lines)
        else:
            yield table_block(read_grids(table))


def _displayed(paragraph: Element) -> list[Block]:
    """The blocks of a paragraph that holds a display, or only a formula and its number."""
    formulas = [numbered(math) for math in descendants(paragraph, "oMath")]
    if not formulas:
        return []
    rest = paragraph_text(paragraph, maths=False)
    number = EQUATION_NUMBER.fullmatch(rest)
    if number or not rest.strip(" \t\n.,，。"):
        if number and all(label is None for _, label in formulas):
            return [equation(" \\quad ".join(latex for latex, _ in formulas), number[1])]
        return [equation(*formula) for formula in formulas if formula[0]]
    if not children(paragraph, "oMathPara"):
        return []
    blocks, held = [], paragraph.makeelement("p")
    for child in [*paragraph, paragraph.makeelement("oMathPara")]:
        if tag_of(child) == "oMathPara":
            blocks.append(Block(kind="paragraph", text=tidy(paragraph_text(held))))
            blocks += [equation(*numbered(math)) for math in children(child, "oMath")]
            held.clear()
        else:
            held.append(child)
    return [block for block in blocks if block.text]


def _is_bold(paragraph: Element) -> bool:
    flags = [find(run, "rPr/b") for run in children(paragraph, "r") if children(run, "t")]
    return all(map(is_on, flags))


def _is_numbered_formula(row: list[str]) -> bool:
    return bool(
        len(row) == 2 and re.fullmatch(r"\$[^$]+\$", row[0]) and EQUATION_NUMBER.fullmatch(row[1])
    )


def _indented(paragraph: Element) -> str:
    indents = (
        attribute(find(paragraph, "pPr/ind"), side) for side in ("left", "start", "firstLine")
    )
    twips = sum(int(indent[:4]) for indent in indents if indent and indent.isdecimal())
    return textwrap.indent(code_line(paragraph), " " * (twips // _TWIPS_A_SPACE))


def _merged(blocks: list[Block]) -> list[Block]:
    """Word keeps each item of a list, and each line of code, as a paragraph of its own."""
    merged: list[Block] = []
    blank = False
    for block in blocks:
        if block is not _BLANK and merged and merged[-1].kind == block.kind in ("list", "code"):
            gap = "\n\n" if blank and block.kind == "code" else "\n"
            merged[-1] = Block(kind=block.kind, text=merged[-1].text + gap + block.text)
        elif block is not _BLANK:
            merged.append(block)
        blank = block is _BLANK
    return [
        Block(kind="code", text=textwrap.dedent(block.text)) if block.kind == "code" else block
        for block in merged
    ]
