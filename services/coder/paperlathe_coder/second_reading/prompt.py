"""What a second reader sees: the paper's own words and pictures, and bare signatures."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from paperlathe.document import fenced
from paperlathe.model import Part, Prompt
from paperlathe.plan import Requirement
from paperlathe.retrieval.excerpts import CITED, CONTEXT, FORMULAS, cited_blocks, with_ids
from paperlathe.retrieval.prefix import rules_part
from paperlathe_coder.context import StepContext
from paperlathe_coder.prompting import briefing
from paperlathe_coder.prompting.batching import prefix_of
from paperlathe_coder.python.definitions import Package
from paperlathe_coder.python.marks import Mark
from paperlathe_coder.python.signatures import bare_signatures
from paperlathe_coder.python.source import Files
from paperlathe_coder.second_reading.passages import paper_blocks

Marks = Mapping[str, list[Mark]]


async def module_prompt(
    context: StepContext, files: Files, requirements: Sequence[Requirement], marks: Marks
) -> Prompt:
    task = await _task(context, files, requirements, marks)
    parts = [*await _paper_parts(context, requirements), task]
    return Prompt(briefing.system(context, "second_reading"), parts)


async def batch_prompt(
    whole: StepContext, requirements: Sequence[Requirement], marks: Marks
) -> Prompt:
    """It leaves out the requirements, whose wording may share a misreading with the code."""
    parts = []
    for module in whole.plan.modules:
        if own := [each for each in requirements if each.id in module.requirements]:
            parts += await _paper_parts(whole, own)
    parts.append(rules_part(briefing.system(whole, "second_reading")))
    parts.append(await _task(whole, whole.files, requirements, marks))
    return replace(await prefix_of(whole), requirements=()).followed_by(parts)


async def _paper_parts(context: StepContext, requirements: Sequence[Requirement]) -> list[Part]:
    document = await context.document()
    near, far = paper_blocks(document, requirements)
    cited = cited_blocks(document, requirements)
    return [
        *(Part(with_ids([b]).rstrip(), drop=CITED if b in cited else CONTEXT) for b in near),
        *([Part(f"# From elsewhere in it\n\n{with_ids(far)}", drop=CONTEXT)] if far else []),
        *await briefing.crop_parts(context, requirements),
    ]


async def _task(
    context: StepContext, files: Files, requirements: Sequence[Requirement], marks: Marks
) -> Part:
    cited = cited_blocks(await context.document(), requirements)
    own = {each.id: marks[each.id] for each in requirements}
    signatures = bare_signatures(Package(files), [m for each in own.values() for m in each])
    task = briefing.PROMPTS.render(
        "second_reading_task",
        requirements=requirements,
        formulas={block.text for block in cited if block.kind in FORMULAS},
        symbols={id: dict.fromkeys(m.location.symbol for m in each) for id, each in own.items()},
        signatures={name: fenced(text, "python") for name, text in signatures.items()},
    )
    return Part(task)
