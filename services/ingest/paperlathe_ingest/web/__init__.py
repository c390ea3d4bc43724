"""Reads HTML, including the pages that LaTeXML makes for arXiv."""

import base64
import contextlib
import re
from collections.abc import Iterator

from lxml import etree
from lxml.etree import _Element as Element

from paperlathe.document import Block, BlockKind, Link
from paperlathe.tables import table_block
from paperlathe.text import decode
from paperlathe_ingest.markup import children, descendants, tag_of, text_of
from paperlathe_ingest.pictures import add_crop
from paperlathe_ingest.reading import Reading
from paperlathe_ingest.structure import (
    EQUATION_NUMBER,
    caption_label,
    equation,
    organise,
    split_maths,
    tidy,
)
from paperlathe_ingest.web.hidden import hidden_elements
from paperlathe_ingest.web.inline import BLOCK_TAGS, classes, formula, inline, line_of
from paperlathe_ingest.web.tables import read_grids, role, sections

_UNREAD_TAGS = {"nav", "script", "style", "noscript", "template", "iframe", "button", "select"}
# Not "head": with no <body> tag, the parser leaves elements such as <main> in it.
_UNREAD_TAGS |= {"svg", "title", "meta", "link", "base", "dialog", "textarea"}
_UNREAD_ROLES = {"navigation", "banner", "contentinfo", "search", "dialog"}
_UNREAD_CLASSES = {"ltx_page_footer", "ltx_page_header", "ltx_note_mark", "ltx_tag_note"}
_UNREAD_CLASSES |= {"ltx_ERROR", "ltx_bib_cited", "headerlink", "mw-editsection", "navbar"}
_UNREAD_CLASSES |= {"MathJax_Preview", "sidebar", "ltx_tag_item"}
_KINDS: dict[str, BlockKind] = {
    "ltx_title_document": "title",
    "ltx_authors": "authors",
    "ltx_bibitem": "reference",
    "ltx_note": "footnote",
}
_ABSTRACT_ONLY = 1500
"""In words: a publisher's page with the abstract has fewer outside its lists, and a paper more."""


def read_html(data: bytes) -> Reading:
    text = decode(data)
    root = _parsed(text)
    reading = Reading([])
    if root is None:
        return reading
    title = next((line_of(node) for node in descendants(root, "title")), "")
    pdfs = [
        m.get("content") for m in descendants(root, "meta") if m.get("name") == "citation_pdf_url"
    ]
    content = _content(root)
    reading.links = [Link(url=node.get("href", "")) for node in descendants(content, "a")]
    notes = [node for node in content.iterdescendants() if "ltx_note" in classes(node)]
    for note in notes:
        _remove(note)
        content.append(note)
    blocks = list(_flow(content, reading.crops))
    if blocks and title and blocks[0].kind == "heading" and blocks[0].text.startswith(title):
        blocks[0] = Block(kind="title", text=title)
    blocks = organise(blocks)
    if blocks and title and all(block.kind != "title" for block in blocks):
        blocks.insert(0, Block(kind="title", text=title))
    reading.blocks = blocks
    if re.search(r"<body", text, re.I) and not re.search(r"</(body|html)", text, re.I):
        reading.warnings.append("The page has no end tag, so it may be cut short.")
    words = sum(len(block.text.split()) for block in blocks if block.kind == "paragraph")
    if pdfs and words < _ABSTRACT_ONLY:
        reading.warnings.append(
            "This page seems to hold only the abstract, not the full text. "
            f"Give the paper's PDF, which it says is at {(pdfs[0] or '')[:300]}."
        )
    return reading


def read_fragment(text: str) -> list[Block]:
    """HTML inside another format."""
    root = _parsed(text)
    return [] if root is None else list(_flow(_content(root), {}))


def _parsed(text: str) -> Element | None:
    # HTML has no empty elements of this form, so each would swallow what follows it.
    text = re.sub(r"<((?:\w+:)?(?:m[a-z]{2,}|none))\b([^<>]*)/>", r"<\1\2></\1>", text)
    return etree.fromstring(text.encode(), etree.HTMLParser(encoding="utf-8", huge_tree=True))


def _content(root: Element) -> Element:
    for node in hidden_elements(root):
        if role(node) == "td" and "display" not in node.get("style", ""):
            # An invisible cell still holds its column.
            node.text, node[:] = "", []
        else:
            _remove(node)
    for node in list(root.iterdescendants()):
        if _is_unread(node):
            _remove(node)
    whole = len(text_of(root).strip())
    for tag in ("article", "main"):
        for node in descendants(root, tag):
            if len(text_of(node)) * 2 > whole:
                return node
    return root


def _is_unread(node: Element) -> bool:
    tag = tag_of(node)
    if not tag or tag == "body" or (tag == "script" and "math/tex" in node.get("type", "")):
        return False
    if tag in ("header", "footer", "aside"):
        inside = any(tag_of(above) in ("article", "main") for above in node.iterancestors())
        return not inside and next(descendants(node, "h1"), None) is None
    return bool(
        tag in _UNREAD_TAGS or node.get("role") in _UNREAD_ROLES or classes(node) & _UNREAD_CLASSES
    )


def _remove(node: Element) -> None:
    parent, before = node.getparent(), node.getprevious()
    if parent is None:
        return
    if before is None:
        parent.text = (parent.text or "") + (node.tail or "")
    else:
        before.tail = (before.tail or "") + (node.tail or "")
    node.tail = None
    parent.remove(node)


def _flow(node: Element, crops: dict[str, bytes]) -> Iterator[Block]:
    run = [node.text or ""]
    for child in node:
        if _is_block(child):
            yield from split_maths(tidy("".join(run)))
            yield from _block(child, crops)
            run = []
        else:
            run.append(inline(child))
        run.append(child.tail or "")
    yield from split_maths(tidy("".join(run)))


def _is_block(node: Element) -> bool:
    if found := formula(node):
        return found[1]
    if tag_of(node) in BLOCK_TAGS or role(node) == "table" or classes(node) & _KINDS.keys():
        return True
    return any(map(_is_block, children(node)))


def _block(node: Element, crops: dict[str, bytes]) -> Iterator[Block]:
    tag, names = tag_of(node), classes(node)
    if found := formula(node):
        yield equation(found[0])
    elif kind := next((kind for name, kind in _KINDS.items() if name in names), None):
        yield Block(kind=kind, text=line_of(node))
    elif re.fullmatch(r"h[1-6]", tag) and not names & {"ltx_title_theorem", "ltx_title_proof"}:
        level = 2 if "ltx_title_abstract" in names else int(tag[1])
        yield Block(kind="heading", text=line_of(node), level=level)
    elif tag == "pre":
        yield Block(kind="code", text=text_of(node).strip("\n"))
    elif "ltx_listing" in names:
        lines = (re.sub(r"\n *", "", inline(line)[1:]) for line in children(node, "div"))
        yield Block(kind="code", text="\n".join(map(_indented, lines)))
    elif tag in ("ul", "ol") and not _holds_blocks(node):
        yield Block(kind="list", text="\n".join(_items(node)))
    elif role(node) == "table":
        yield from _table(node, crops)
    elif tag == "figure":
        yield from _figure(node, crops)
    elif "ltx_appendix" in names:
        yield from (block.model_copy(update={"appendix": True}) for block in _flow(node, crops))
    else:
        yield from _flow(node, crops)


def _indented(line: str) -> str:
    return line.replace("\u2003", "  ").replace("\u2002", " ").replace("\xa0", " ").rstrip()


def _holds_blocks(node: Element) -> bool:
    return "ltx_biblist" in classes(node) or any(
        tag_of(inner) != "math" or inner.get("display") == "block"
        for inner in descendants(node, "table", "pre", "figure", "math", "h2", "h3")
    )


def _items(node: Element) -> Iterator[str]:
    for number, item in enumerate(children(node, "li"), 1):
        nested = [inner for inner in children(item) if tag_of(inner) in ("ul", "ol")]
        for inner in nested:
            _remove(inner)
        mark = f"{number}. " if tag_of(node) == "ol" else "- "
        yield mark + tidy(inline(item))
        yield from (" " * len(mark) + line for inner in nested for line in _items(inner))


def _table(node: Element, crops: dict[str, bytes]) -> Iterator[Block]:
    rows = [children(row) for _, part in sections(node) for row in part]
    if classes(node) & {"ltx_equation", "ltx_equationgroup", "ltx_eqn_table"} or _numbered(rows):
        yield from _equations(rows)
    elif next(descendants(node, "h1", "h2", "h3", "pre"), None) is not None:
        # The table only lays the page out.
        yield from (block for row in rows for cell in row for block in _flow(cell, crops))
    else:
        caption = " ".join(map(line_of, children(node, "caption")))
        grids = read_grids(node, lambda cell: tidy(inline(cell)))
        yield table_block(grids, caption=caption, label=caption_label(caption))


def _numbered(rows: list[list[Element]]) -> bool:
    cells = [text for row in rows[:2] for cell in row if (text := line_of(cell))]
    return (
        len(cells) == 2 and cells[0].startswith("$") and bool(EQUATION_NUMBER.fullmatch(cells[1]))
    )


def _equations(rows: list[list[Element]]) -> Iterator[Block]:
    held: list[str] = []
    for at, row in enumerate(rows, 1):
        cells = [text for cell in row if (text := line_of(cell))]
        numbers = [found[1] for cell in cells if (found := EQUATION_NUMBER.fullmatch(cell))]
        maths = [cell.replace("$", "") for cell in cells if not EQUATION_NUMBER.fullmatch(cell)]
        held += [" ".join(maths)] if maths else []
        if held and (numbers or at == len(rows)):
            body = " \\\\ ".join(held)
            text = f"\\begin{{gathered}} {body} \\end{{gathered}}" if held[1:] else body
            yield equation(text, numbers[0] if numbers else None)
            held = []


def _figure(node: Element, crops: dict[str, bytes]) -> Iterator[Block]:
    captions = children(node, "figcaption")
    caption = " ".join(map(line_of, captions))
    for inner in captions:
        _remove(inner)
    named = {"caption": caption or None, "label": caption_label(caption)}
    blocks = list(_flow(node, crops))
    if caption.lower().startswith("algorithm") or "ltx_algorithm" in classes(node):
        text = "\n".join(block.text for block in blocks)
        yield Block(kind="algorithm", text=text).model_copy(update=named)
    elif caption and (tables := [block for block in blocks if block.grids]):
        grids = [g.model_copy(update={"title": b.caption or None}) for b in tables for g in b.grids]
        notes = " ".join(block.text for block in blocks if not block.grids)
        yield table_block(grids, notes=notes).model_copy(update=named)
    elif main := next((b for b in blocks if b.kind in ("table", "code", "equation")), None):
        update = {} if main.kind == "equation" or not caption else named
        yield from (block.model_copy(update=update) if block is main else block for block in blocks)
    else:
        text = " ".join(block.caption or block.text for block in blocks)
        crop = add_crop(crops, list(_embedded_images(node)))
        yield Block(kind="figure", text=text, crop=crop).model_copy(update=named)


def _embedded_images(node: Element) -> Iterator[bytes]:
    for image in descendants(node, "img"):
        with contextlib.suppress(ValueError):
            yield base64.b64decode(image.get("src", "").partition(";base64,")[2])
