"""Tells the report's reader which parts of the paper may have been misread."""

from collections.abc import Iterable, Iterator

from paperlathe.document import Block, Document
from paperlathe.plan import CodePlan
from paperlathe.report import DoubtfulBlock


def doubtful_blocks(document: Document, plan: CodePlan) -> list[DoubtfulBlock]:
    sources = [(each.id, each.source) for each in plan.requirements]
    sources += [(each.id, each.source) for each in plan.claims]
    return [
        DoubtfulBlock(
            block=block.id,
            name=_name(block),
            page=block.page,
            transcribed=block.transcribed,
            cited_by=[name for name, source in sources if block.id in source.blocks],
        )
        for block in document.blocks
        if block.doubtful
    ]


def doubt_warnings(blocks: Iterable[DoubtfulBlock]) -> Iterator[str]:
    """Only for those on which a requirement or a claim rests."""
    for block in blocks:
        if block.cited_by:
            place = f"{block.name} on page {block.page}" if block.page else block.name
            how = "was transcribed by a model" if block.transcribed else "may have been misread"
            yield (
                f"{place} {how}, and is the source of {', '.join(block.cited_by)}. "
                "Compare it with the paper."
            )


def _name(block: Block) -> str:
    if block.kind == "equation":
        return f"Equation {block.label}" if block.label else "An equation"
    return block.label or {"table": "A table", "algorithm": "An algorithm"}.get(block.kind, "Text")
