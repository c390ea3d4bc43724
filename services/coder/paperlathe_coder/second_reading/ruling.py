"""Settles each difference between a reading and the code, and has misread code corrected."""

from collections.abc import Mapping
from typing import Literal

from pydantic import BaseModel, Field

from paperlathe.document import fenced
from paperlathe.errors import BadReply, BudgetSpent, NotRecorded
from paperlathe.model import Part, Prompt
from paperlathe.retrieval.excerpts import CONTEXT, with_ids
from paperlathe.text import shorten
from paperlathe_coder.context import StepContext
from paperlathe_coder.prompting import briefing
from paperlathe_coder.prompting.surroundings import surrounding_parts
from paperlathe_coder.python.scaffold import runnable
from paperlathe_coder.python.source import Files
from paperlathe_coder.repair.loop import Repair
from paperlathe_coder.second_reading.comparison import compare
from paperlathe_coder.second_reading.passages import paper_blocks
from paperlathe_coder.second_reading.reader import code_digest
from paperlathe_coder.second_reading.results import Reading, misreadings

Readings = dict[str, Reading]
EXAMPLE_CHARS = 1200


class Ruling(BaseModel):
    id: str
    reason: str = Field(min_length=1)
    at_fault: Literal["code", "reading"]
    restated: str | None = None

    def applied_to(self, reading: Reading) -> Reading:
        update = {"at_fault": self.at_fault, "ruling": " ".join(self.reason.split())}
        if self.at_fault == "code" and (text := " ".join((self.restated or "").split())):
            update["restated"] = text
        return reading.model_copy(update=update)


class Rulings(BaseModel):
    rulings: list[Ruling]


async def settle(context: StepContext, repair: Repair, readings: Readings) -> Readings:
    """`repair` ends with the corrected code, contract and tests, if any were at fault."""
    readings = await compare_again(context, repair.best.files, readings)
    readings = await _rule(context, repair, readings, "reading-ruling", list(readings))
    misread = misreadings(readings)
    if not misread or not context.job.settings.repair_rounds:
        return readings
    objections = (f"- {id}: {why} {_example(readings[id])}" for id, why in misread.items())
    await repair.run("reading-repair", "\n".join(objections))
    after = await compare_again(context, repair.best.files, readings)
    # Both sides may have been wrong. Code that behaves as before gets no second hearing.
    changed = [
        id for id in after if after[id].comparison.example != readings[id].comparison.example
    ]
    return await _rule(context, repair, after, "second-reading-ruling", changed)


async def compare_again(
    context: StepContext, files: Files, readings: Mapping[str, Reading]
) -> Readings:
    """Repeats, with no model, each comparison whose code has changed since."""
    digests = {id: code_digest(context, files, id) for id, each in readings.items() if each.source}
    stale = {id: readings[id].source for id in digests if digests[id] != readings[id].code_digest}
    if not stale:
        return dict(readings)
    if not (runtime := await context.runtime()):
        return {**readings, **dict.fromkeys(stale, Reading.lacking("The code was not run."))}
    repository = runnable(context.inputs, files)
    compared = await compare(runtime, repository, context.plan.requirements, stale)
    again = {id: readings[id].compared_again(each, digests[id]) for id, each in compared.items()}
    return {**readings, **again}


async def _rule(
    context: StepContext, repair: Repair, readings: Readings, purpose: str, ids: list[str]
) -> Readings:
    """With no ruling a difference stands, and its requirement is not verified."""
    disputed = {id: readings[id] for id in ids if readings[id].stands_against_code}
    if not disputed:
        return readings

    def check(given: Rulings) -> None:
        if lacking := [id for id in disputed if id not in {each.id for each in given.rulings}]:
            raise BadReply(f"There is no ruling on {', '.join(lacking)}. Send all of them.")

    prompt = await _prompt(context, repair.best.files, disputed)
    try:
        given = await context.model.ask_json("reviewer", purpose, prompt, Rulings, check=check)
    except (BadReply, BudgetSpent, NotRecorded) as error:
        repair.starved |= isinstance(error, BudgetSpent)
        await context.job.warn(f"No ruling could be had on {', '.join(disputed)}. {error}")
        return readings
    return readings | {
        each.id: each.applied_to(disputed[each.id]) for each in given.rulings if each.id in disputed
    }


def _example(reading: Reading) -> str:
    found = reading.comparison
    values = (f"{n}: {shorten(text, EXAMPLE_CHARS)}" for n, text in found.example.items())
    listing = fenced("\n".join(values))
    return f"{found.difference}\n{listing}"


async def _prompt(context: StepContext, files: Files, disputed: Readings) -> Prompt:
    requirements = [each for each in context.plan.requirements if each.id in disputed]
    _, far = paper_blocks(await context.document(), requirements)
    cases = {id: (fenced(each.source, "python"), _example(each)) for id, each in disputed.items()}
    return Prompt(
        briefing.system(context, "reading_ruling"),
        [
            *briefing.project_parts(context),
            *([Part(f"# Definitions, verbatim\n\n{with_ids(far)}", drop=CONTEXT)] if far else []),
            *await briefing.source_parts(context, requirements, all_crops=True),
            *surrounding_parts(context, files, requirements),
            *briefing.file_parts(files, context.module.files),
            Part(briefing.PROMPTS.render("reading_ruling_task", cases=cases)),
        ],
    )
