"""The parts of a document that a prompt shows, word for word."""

from collections.abc import Iterable, Sequence

from paperlathe.document import Block, Document
from paperlathe.model import Part
from paperlathe.plan import Claim, Requirement
from paperlathe.retrieval.masking import text_without_results
from paperlathe.retrieval.passages import Passages
from paperlathe.runtime.job import Job

FORMULAS = ("equation", "algorithm")
MAX_CROPS = 12
TRUST = " Where a picture differs from the text, the picture is right."
CITED, CONTEXT = 20, 40
"""How soon each is dropped from a prompt that is too long."""


def with_ids(blocks: Iterable[Block]) -> str:
    return "".join(f"[{block.id}] {block.markdown}\n\n" for block in blocks)


def requirement_lines(requirements: Iterable[Requirement]) -> str:
    return "\n".join(
        f"- {each.id} ({_kind_and_numbers(each)}; {', '.join(each.source.blocks)}): {each.text}"
        + _origin(each)
        for each in requirements
    )


def requirement_part(requirements: Iterable[Requirement], hidden: Iterable[Claim]) -> Part:
    lines = text_without_results(requirement_lines(requirements), hidden)
    return Part(f"# Requirements\n\n{lines}")


def _origin(requirement: Requirement) -> str:
    if requirement.departs_from:
        return f" [The user asked for this in place of: {requirement.departs_from.text}]"
    return " [The user asked for this.]" if requirement.requested else ""


def _kind_and_numbers(requirement: Requirement) -> str:
    numbers = ", ".join(f"{number:.12g}" for number in requirement.numbers)
    return f"{requirement.kind} = {numbers}" if numbers else requirement.kind


def cited_blocks(document: Document, requirements: Iterable[Requirement]) -> list[Block]:
    cited = {each for requirement in requirements for each in requirement.source.blocks}
    return [block for block in document.blocks if block.id in cited]


def passage_parts(document: Document, requirements: Sequence[Requirement]) -> list[Part]:
    """The blocks that the requirements cite, with the prose that explains them, in order."""
    cited = {block.id for block in cited_blocks(document, requirements)}
    if not cited:
        return []
    passages = Passages(document)
    context = passages.around(sorted(cited))
    context += passages.mentioned(" ".join(each.text for each in requirements))
    shown = cited | {block.id for block in context}
    return [
        Part(f"# Passages of “{document.title}”, verbatim"),
        *(
            Part(with_ids([block]).rstrip(), drop=CITED if block.id in cited else CONTEXT)
            for block in document.blocks
            if block.id in shown
        ),
    ]


async def crops_of(job: Job, blocks: Iterable[Block], drop: int) -> list[Part]:
    """Pictures of the blocks as printed; those whose reading is doubtful come first."""
    ranked = sorted(blocks, key=lambda block: not block.doubtful)
    crops = [(block.id, block.crop) for block in ranked if block.crop][:MAX_CROPS]
    return [
        Part(f"[{id}] as printed.{'' if at else TRUST}", images=(await job.get(crop),), drop=drop)
        for at, (id, crop) in enumerate(crops)
    ]
