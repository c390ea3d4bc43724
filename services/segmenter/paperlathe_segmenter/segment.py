"""Grouping a document's blocks into segments that follow its heading tree."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from paperlathe.document import Block, Document, Segment, SegmentRole, Segments
from paperlathe.retrieval.passages import equation_context
from paperlathe.settings.reading import ReadingSettings
from paperlathe_segmenter.roles import role_of

DEFAULT_BUDGET = ReadingSettings().segment_tokens
_WIDE = re.compile(r"[\u2e80-\u9fff\uac00-\ud7af\uff00-\uffef]")


@dataclass
class _Section:
    headings: list[str]
    blocks: list[Block] = field(default_factory=list)


def segment(document: Document, budget: int = DEFAULT_BUDGET) -> Segments:
    """Every block lands in exactly one segment, in order. A segment passes the budget only if it
    is one block, or one equation with its sentence, and the headings above that."""
    segments: list[Segment] = []
    structured = {block.source for block in document.blocks if block.kind == "heading"}
    for section in _sections(document.blocks):
        role = _role(section, section.blocks[0].source in structured)
        for blocks in _pack(_units(section.blocks), budget):
            segments.append(
                Segment(
                    id=f"s{len(segments) + 1}",
                    headings=section.headings,
                    role=role,
                    blocks=[block.id for block in blocks],
                    tokens=_tokens(blocks),
                )
            )
    return Segments(segments=segments)


def _sections(blocks: list[Block]) -> list[_Section]:
    sections: list[_Section] = []
    path: list[Block] = []
    for block in blocks:
        if not sections or block.source != sections[-1].blocks[-1].source:
            path = []
            sections.append(_Section([]))
        if block.kind == "heading":
            path = [*(above for above in path if (above.level or 1) < (block.level or 1)), block]
            # A heading with no text of its own stays with its first subsection.
            if any(earlier not in path for earlier in sections[-1].blocks):
                sections.append(_Section([]))
            sections[-1].headings = [above.text for above in path]
        sections[-1].blocks.append(block)
    return sections


def _role(section: _Section, structured: bool) -> SegmentRole:
    if sum(block.kind == "reference" for block in section.blocks) * 2 > len(section.blocks):
        return "references"
    role = role_of(section.headings) if structured else "method"
    return "appendix" if section.blocks[0].appendix and role != "references" else role


def _units(blocks: list[Block]) -> Iterator[list[Block]]:
    """Runs of blocks that may not be parted."""
    tied = {at for at, block in enumerate(blocks) if block.kind == "heading"}
    for at, block in enumerate(blocks):
        if block.kind == "equation":
            span = [at, *equation_context(blocks, at)]
            tied.update(range(min(span), max(span)))
    start = 0
    for at in range(len(blocks)):
        if at not in tied or at == len(blocks) - 1:
            yield blocks[start : at + 1]
            start = at + 1


def _pack(units: Iterator[list[Block]], budget: int) -> Iterator[list[Block]]:
    held: list[Block] = []
    size = 0
    for unit in units:
        tokens = _tokens(unit)
        if held and size + tokens > budget:
            yield held
            held, size = [], 0
        held += unit
        size += tokens
    yield held


def _tokens(blocks: list[Block]) -> int:
    """The size of a segment: four letters, or one Chinese character, count as one.

    This is not `estimate_tokens`, because it must never change. A long paper goes to the model
    in parts that end where segments do, and a recording has one reply for each of those parts.
    """
    counts = [(len(block.markdown), len(_WIDE.findall(block.markdown))) for block in blocks]
    return sum(wide + (chars - wide + 3) // 4 for chars, wide in counts)
