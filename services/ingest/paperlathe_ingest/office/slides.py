"""Reads a PPTX. Each slide is a page, and its title a heading."""

from collections.abc import Iterator

from lxml.etree import _Element as Element

from paperlathe.document import Block
from paperlathe.errors import LimitExceeded
from paperlathe.tables import table_block
from paperlathe_ingest.markup import attribute, children, descendants, find, tag_of
from paperlathe_ingest.office.omml import numbered
from paperlathe_ingest.office.package import Part, open_part, shown
from paperlathe_ingest.office.runs import code_line, is_code, paragraph_text
from paperlathe_ingest.office.tables import read_grids
from paperlathe_ingest.pictures import add_crop
from paperlathe_ingest.reading import Reading
from paperlathe_ingest.structure import equation, organise, tidy

_FURNITURE = ("sldNum", "dt", "ftr", "hdr", "sldImg")


def read_slides(presentation: Part, max_pages: int) -> Reading:
    entries = children(find(presentation.root, "sldIdLst"))
    ids = [value for entry in entries for key, value in entry.items() if str(key).endswith("}id")]
    if len(ids) > max_pages:
        raise LimitExceeded(
            f"The file has {len(ids)} slides and the limit is {max_pages}. "
            "Split it, or raise PAPERLATHE_MAX_PAGES."
        )
    reading = Reading([], pages=len(ids))
    for page, id_ in enumerate(ids, 1):
        slide = open_part(presentation.files, presentation.targets[str(id_)][1])
        blocks = sorted(_shapes(slide, find(slide.root, "cSld/spTree"), reading), key=_is_body)
        if page == 1 and blocks and blocks[0].kind == "heading":
            blocks[0] = Block(kind="title", text=blocks[0].text)
        notes = slide.related("notesSlide")
        blocks += _shapes(notes, find(notes.root, "cSld/spTree"), reading)
        reading.blocks += [block.model_copy(update={"page": page}) for block in blocks]
        reading.links += slide.links()
    reading.blocks = organise(reading.blocks)
    return reading


def _is_body(block: Block) -> bool:
    return block.kind != "heading"


def _shapes(slide: Part, tree: Element | None, reading: Reading) -> Iterator[Block]:
    for shape in shown(tree):
        if attribute(next(descendants(shape, "cNvPr"), None), "hidden") in ("1", "true"):
            continue
        match tag_of(shape):
            case "grpSp":
                yield from _shapes(slide, shape, reading)
            case "sp":
                yield from _text(shape)
            case "graphicFrame":
                for table in descendants(shape, "tbl"):
                    yield table_block(read_grids(table))
            case "pic":
                yield Block(
                    kind="figure", text="", crop=add_crop(reading.crops, slide.images(shape))
                )


def _text(shape: Element) -> Iterator[Block]:
    role = attribute(find(shape, "nvSpPr/nvPr/ph"), "type")
    paragraphs = [p for p in children(find(shape, "txBody"), "p") if paragraph_text(p).strip()]
    if role in _FURNITURE or not paragraphs:
        return
    if role in ("title", "ctrTitle"):
        yield Block(kind="heading", text=tidy(" ".join(map(paragraph_text, paragraphs))), level=1)
        return
    if all(is_code(paragraph, _font) for paragraph in paragraphs):
        steps = ("    " * _depth(paragraph) + code_line(paragraph) for paragraph in paragraphs)
        yield Block(kind="code", text="\n".join(steps))
        return
    lines: list[str] = []
    for paragraph in paragraphs:
        if paragraph_text(paragraph, maths=False).strip():
            lines.append(f"{'  ' * _depth(paragraph)}- {tidy(paragraph_text(paragraph))}")
        else:
            yield from _bullets(lines)
            yield from (equation(*numbered(math)) for math in descendants(paragraph, "oMath"))
            lines = []
    yield from _bullets(lines)


def _font(run: Element) -> str:
    return attribute(find(run, "rPr/latin"), "typeface") or ""


def _depth(paragraph: Element) -> int:
    return int((attribute(find(paragraph, "pPr"), "lvl") or "0")[:1])


def _bullets(lines: list[str]) -> Iterator[Block]:
    if len(lines) == 1:
        yield Block(kind="paragraph", text=lines[0].lstrip().removeprefix("- "))
    elif lines:
        yield Block(kind="list", text="\n".join(lines))
