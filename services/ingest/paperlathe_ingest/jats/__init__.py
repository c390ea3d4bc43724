"""Reads JATS, the XML in which PubMed Central and many journals keep their articles."""

import html
import posixpath
import re
from collections.abc import Iterator, Mapping

from lxml import etree
from lxml.etree import _Element as Element

from paperlathe.document import Block, BlockKind, Link
from paperlathe.errors import InputError
from paperlathe.tables import table_block
from paperlathe.text import decode
from paperlathe_ingest.jats.inline import formula_latex, inline, line_of
from paperlathe_ingest.jats.references import reference_text
from paperlathe_ingest.markup import (
    attribute,
    children,
    descendants,
    find,
    tag_of,
    text_of,
)
from paperlathe_ingest.pictures import add_crop
from paperlathe_ingest.reading import Reading
from paperlathe_ingest.structure import UNREAD_EQUATION, caption_label, equation, tidy
from paperlathe_ingest.web.tables import read_grids

_SECTIONS = {"sec": "", "app": "Appendix", "ack": "Acknowledgements", "abstract": "Abstract"}
_SECTIONS |= {"notes": "", "glossary": "", "ref-list": "References"}
_FLOATS = ("fig", "table-wrap", "boxed-text", "supplementary-material", "array")
_WRAPPERS = {"p", "disp-quote", "statement", "disp-formula-group", "def-list", "def-item"}
_WRAPPERS |= {"app-group", "fn-group", "fig-group", "table-wrap-group", "list-item"}
_BLOCKS = {*_SECTIONS, *_FLOATS, *_WRAPPERS, "disp-formula", "list", "code", "preformat", "ref"}


def read_jats(data: bytes, files: Mapping[str, bytes] | None = None) -> Reading:
    """`files` are those beside it in an archive, which may hold its figures."""
    article = _article(data)
    reading, meta = Reading([]), find(article, "front/article-meta")
    parts = _Parts(files or {}, reading.crops)
    people = [one for one in descendants(meta, "contrib") if one.get("contrib-type") != "editor"]
    blocks = [
        Block(kind="title", text=line_of(find(meta, "title-group/article-title"))),
        Block(kind="authors", text=", ".join(filter(None, map(_person, people)))),
    ]
    for abstract in children(meta, "abstract"):
        blocks += parts.block(abstract, 1)
    for name in ("body", "floats-group", "floats-wrap", "back"):
        for part in children(article, name):
            blocks += parts.flow(part, 1)
    reading.blocks = [block for block in blocks if block.text or block.caption or block.crop]
    links = (attribute(a, "href") or "" for a in descendants(article, "ext-link", "uri"))
    reading.links = [Link(url=url) for url in links if url.startswith(("http://", "https://"))]
    if find(article, "body") is None:
        reading.warnings.append("The article's XML has only the abstract. Give the paper's PDF.")
    if unread := sum(block.text.count(UNREAD_EQUATION) for block in reading.blocks):
        reading.warnings.append(
            f"{unread} formulas are only pictures in the XML and were not read. Give the PDF."
        )
    return reading


def _article(data: bytes) -> Element:
    # The DTD, which is never fetched, names characters as HTML does.
    text = re.sub(r"&\w+;", lambda found: html.escape(html.unescape(found[0])), decode(data))
    parser = etree.XMLParser(encoding="utf-8", resolve_entities=False, recover=True)
    try:
        root = etree.fromstring(re.sub(r"\A\s*<\?xml.*?\?>", "", text).encode(), parser)
        if root is not None and not parser.error_log.filter_from_fatals():
            return next((node for node in root.iter() if tag_of(node) == "article"), root)
    except etree.XMLSyntaxError:
        pass
    raise InputError("The article's XML is damaged or cut short. Download it again.")


class _Parts:
    def __init__(self, files: Mapping[str, bytes], crops: dict[str, bytes]) -> None:
        self._crops = crops
        self._images = {
            posixpath.basename(name).rpartition(".")[0]: data
            for name, data in files.items()
            if name.lower().endswith((".jpg", ".jpeg", ".png"))
        }

    def flow(self, node: Element, level: int, skip: tuple[str, ...] = ()) -> Iterator[Block]:
        """A paragraph may hold displays, lists and floats in the middle of its text."""
        run = [node.text or ""]
        for child in node:
            if tag_of(child) in _BLOCKS:
                yield from _paragraph("".join(run))
                yield from self.block(child, level)
                run = []
            elif tag_of(child) not in (*skip, "fn"):
                run.append(inline(child))
            run.append(child.tail or "")
        yield from _paragraph("".join(run))
        yield from (Block(kind="footnote", text=line_of(note)) for note in children(node, "fn"))

    def block(self, node: Element, level: int) -> Iterator[Block]:
        match tag := tag_of(node):
            case "disp-formula":
                latex, label = formula_latex(node), line_of(find(node, "label")).strip("() ")
                yield equation(latex, label or None).model_copy(
                    update={"doubtful": UNREAD_EQUATION in latex, "crop": self._crop(node)}
                )
            case "list" if next(descendants(node, "disp-formula", *_FLOATS), None) is None:
                yield Block(kind="list", text="\n".join(_items(node)))
            case "code" | "preformat":
                yield Block(kind="code", text=text_of(node).strip("\n").rstrip())
            case "ref":
                yield Block(kind="reference", text=reference_text(node))
            case _ if tag in _FLOATS:
                yield from self._float(node, level)
            case _ if tag in _SECTIONS:
                title = line_of(find(node, "title")) or _SECTIONS[tag]
                heading = f"{line_of(find(node, 'label'))} {title}".strip()
                blocks = [Block(kind="heading", text=heading, level=level)]
                blocks += self.flow(node, level + bool(heading), ("label", "title"))
                yield from (
                    b.model_copy(update={"appendix": True}) if tag == "app" else b for b in blocks
                )
            case _:
                yield from self.flow(node, level)

    def _float(self, node: Element, level: int) -> Iterator[Block]:
        name, words = line_of(find(node, "label")).rstrip(".:"), line_of(find(node, "caption"))
        caption = ": ".join(filter(None, [name, words])) or None
        label = caption_label(caption or "") or name or None
        is_algorithm = (label or "").lower().startswith("algorithm")
        tables = [
            t
            for holder in (node, *children(node, "alternatives"))
            for t in children(holder, "table")
        ]
        tables += [node] if tag_of(node) == "array" else []
        if tag_of(node) in ("table-wrap", "array") and not is_algorithm:
            grids = [grid for table in tables for grid in read_grids(table, line_of)]
            notes, crop = line_of(find(node, "table-wrap-foot")), self._crop(node)
            yield table_block(
                grids, caption=caption, label=label, notes=notes, crop=crop, doubtful=not grids
            )
            return
        inner = list(
            self.flow(node, level + 1, ("label", "caption", "table", "alternatives", "media"))
        )
        if is_algorithm or tag_of(node) == "fig":
            lines = [_step(row) for table in tables for row in descendants(table, "tr")]
            text = "\n".join(
                [*lines, *(f"${b.text}$" if b.kind == "equation" else b.text for b in inner)]
            )
            kind: BlockKind = "algorithm" if is_algorithm else "figure"
            unread = is_algorithm and not text
            yield Block(
                kind=kind,
                text=text,
                caption=caption,
                label=label,
                crop=self._crop(node),
                doubtful=unread,
            )
        else:
            yield from [*_paragraph(caption or ""), *inner]

    def _crop(self, node: Element) -> str | None:
        names = (attribute(image, "href") or "" for image in descendants(node, "graphic"))
        stems = (re.sub(r"\.(jpe?g|png|tiff?|gif)$", "", name) for name in names)
        return add_crop(self._crops, [self._images[stem] for stem in stems if stem in self._images])


def _paragraph(text: str) -> Iterator[Block]:
    if text := tidy(text):
        yield Block(kind="paragraph", text=text, doubtful=UNREAD_EQUATION in text)


def _step(row: Element) -> str:
    """A line of pseudocode, which is indented with wide spaces."""
    indent = re.match(r"[\xa0\u2002\u2003]*", text_of(row).lstrip(" \n\t"))
    return " " * (len(indent[0].replace("\u2003", "  ")) if indent else 0) + line_of(row)


def _items(node: Element) -> Iterator[str]:
    for number, item in enumerate(children(node, "list-item"), 1):
        nested = [
            inner for holder in (item, *children(item, "p")) for inner in children(holder, "list")
        ]
        lines = [line for inner in nested for line in _items(inner)]
        for inner in nested:
            inner.text, inner[:] = None, []
        mark = (
            f"{number}. "
            if node.get("list-type") == "order" and not children(item, "label")
            else "- "
        )
        yield mark + line_of(item)
        yield from (" " * len(mark) + line for line in lines)


def _person(node: Element) -> str:
    if (name := next(descendants(node, "name", "string-name", "collab"), None)) is None:
        return ""
    return (
        f"{line_of(find(name, 'given-names'))} {line_of(find(name, 'surname'))}".strip()
        or line_of(name)
    )
