"""Picks the figures that define a paper's method, as opposed to those that show its results."""

import re
from collections.abc import Sequence

from paperlathe.document import Block, Document
from paperlathe.model import Part
from paperlathe.plan import Requirement
from paperlathe.retrieval.excerpts import cited_blocks
from paperlathe.retrieval.passages import Passages
from paperlathe.runtime.job import Job

FOR_PLANNER, FOR_WRITER = 3, 2
"""The most figures in one prompt."""
METHOD = re.compile(
    r"\b(architectur|overview|framework|pipeline|diagram|schematic|flow ?chart|work ?flow"
    r"|structure|building block|illustrat|layout|circuit)|架构|框架|结构|流程|示意",
    re.I,
)
RESULT = re.compile(
    r"\b(vs\b|versus|as a function of|results?\b|accurac|errors?\b|performance|curves?\b|plots?\b"
    r"|histogram|convergence|ablation|run(ning)? ?time|speed-?up|throughput|scores?\b|qualitative"
    r"|training (loss|cost)|(generated|random) samples)|结果|曲线|准确率|性能",
    re.I,
)


def method_figures(blocks: Sequence[Block]) -> list[Block]:
    """Those whose captions say that they show how the method is built."""
    found = [b for b in blocks if _is_no_result(b) and METHOD.search(_subject(b))]
    return sorted(found, key=lambda block: block.appendix)[:FOR_PLANNER]


def figures_for(document: Document, requirements: Sequence[Requirement]) -> list[Block]:
    """Those that the requirements cite or name, then those that their passages name."""
    cited = cited_blocks(document, requirements)
    named = Passages(document).mentioned
    direct = [*cited, *named(" ".join(each.text for each in requirements))]
    indirect = named(" ".join(block.text for block in cited if block.kind != "figure"))
    figures = [*filter(_is_no_result, direct), *method_figures(indirect)]
    return list({block.id: block for block in figures}.values())


async def figure_parts(job: Job, figures: Sequence[Block], drop: int) -> list[Part]:
    return [
        Part(f"[{block.id}] {block.label or 'A figure'}", (await job.get(block.crop),), drop)
        for block in figures
        if block.crop
    ]


def _is_no_result(block: Block) -> bool:
    return block.kind == "figure" and bool(block.crop) and not RESULT.search(_subject(block))


def _subject(figure: Block) -> str:
    """The caption's first sentence. The rest may well mention results, or the architecture."""
    caption = re.sub(r"^\W*\w+\.? ?[\w.-]*\d\W*", "", figure.caption or "")
    return re.split(r"(?<=[a-z)]{3})\. |。", caption)[0]
