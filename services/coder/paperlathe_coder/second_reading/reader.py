"""Has a model write each formula again, from the paper and the bare signatures alone."""

import re
from collections.abc import Collection, Sequence

from paperlathe.document import Document
from paperlathe.errors import BadReply, BudgetSpent, NotRecorded
from paperlathe.formats import digest_of
from paperlathe.model.sections import Section, split_sections
from paperlathe.plan import Module, Requirement
from paperlathe.retrieval.excerpts import FORMULAS, cited_blocks
from paperlathe.text import shorten
from paperlathe_coder.context import StepContext
from paperlathe_coder.prompting.batching import batch_of, batch_with, may_batch
from paperlathe_coder.python.marks import Mark, find_marks
from paperlathe_coder.python.scaffold import runnable
from paperlathe_coder.python.source import Files
from paperlathe_coder.second_reading.comparison import Comparison, compare, statement_marks
from paperlathe_coder.second_reading.helpers import Helpers
from paperlathe_coder.second_reading.prompt import batch_prompt, module_prompt
from paperlathe_coder.second_reading.results import Reading

MAY_HOLD_FORMULAS = ("architecture", "metric", "baseline", "data")
"""Kinds that are read again if they cite an equation or an algorithm."""
PURPOSE = "second-reading"
KEYWORDS = ("HELPERS", "READING")
BATCH_FORMULAS = 40
"""A reading has about 1,500 characters, so those of a batch fit in one reply."""


async def read_again(
    context: StepContext, files: Files, known: Collection[str] = ()
) -> tuple[dict[str, Reading], bool]:
    """The readings of the step's module, compared with its code, and whether the budget ran out.

    The requirements in `known` already have one.
    """
    document = await context.document()
    marks = _formula_marks(document, files, context.plan.requirements, known)
    requirements = [each for each in context.plan.requirements if each.id in marks]
    if not (context.job.settings.second_reading and requirements):
        return {}, False
    if not (runtime := await context.runtime()):
        return dict.fromkeys(marks, Reading.lacking("The code was not run.")), False
    readings: dict[str, Reading] = {}
    helpers = Helpers()

    async def parse(reply: str) -> None:
        sources, declined = _parsed(reply, list(marks), helpers)
        compared = await compare(runtime, runnable(context.inputs, files), requirements, sources)
        fresh = declined | {
            id: Reading(
                source=sources[id], code_digest=code_digest(context, files, id), comparison=c
            )
            for id, c in compared.items()
        }
        readings.update({id: new for id, new in fresh.items() if _replaces(new, readings.get(id))})
        faults = {id: _complaint(readings.get(id)) for id in marks if id not in declined}
        if listing := "".join(f"- {id}: {why}\n" for id, why in faults.items() if why):
            raise BadReply(f"{listing}Send only these readings again, whole.")

    await _read_in_batch(context, list(marks))
    prompt = await module_prompt(context, files, requirements, marks)
    why, starved = "The model gave none.", False
    try:
        await context.model.ask("second_reader", PURPOSE, prompt, parse, tries=2)
    except BadReply:
        pass
    except NotRecorded:
        why = "The recording holds none."
    except BudgetSpent:
        why, starved = "The budget ran out first.", True
    return {id: readings.get(id) or Reading.lacking(why) for id in marks}, starved


def code_digest(context: StepContext, files: Files, requirement: str) -> str:
    """Of all the code that the requirement's module can run."""
    owner = next(each for each in context.plan.modules if requirement in each.requirements)
    paths = sorted(path for each in context.plan.closure(owner.name) for path in each.files)
    return digest_of(repr([(path, digest_of(files.get(path, b""))) for path in paths]).encode())


def _formula_marks(
    document: Document,
    files: Files,
    requirements: Sequence[Requirement],
    known: Collection[str] = (),
) -> dict[str, list[Mark]]:
    located = find_marks(files)
    return {
        each.id: found
        for each in requirements
        if each.id not in known and _is_formula(document, each)
        if (found := statement_marks(located.get(each.id, [])))
    }


def _is_formula(document: Document, requirement: Requirement) -> bool:
    if requirement.requested:
        return False
    cites_one = any(block.kind in FORMULAS for block in cited_blocks(document, [requirement]))
    return requirement.kind in FORMULAS or (requirement.kind in MAY_HOLD_FORMULAS and cites_one)


def _parsed(
    reply: str, ids: list[str], helpers: Helpers
) -> tuple[dict[str, str], dict[str, Reading]]:
    """The sources, and those that the reader declined. `helpers` gathers the shared code."""
    sections = split_sections(reply, KEYWORDS)
    helpers.add("".join(s.code for s in sections if s.keyword == "HELPERS" and s.fences))
    sources, declined = {}, {}
    for section in (each for each in sections if each.keyword == "READING"):
        for id in _named(section, ids):
            if section.fences:
                sources[id] = helpers.before(section.code)
            else:
                reason = shorten(" ".join(section.prose.split()), 400)
                declined[id] = Reading.lacking(f"The reader declined: {reason}")
    return sources, declined


def _named(section: Section, ids: list[str]) -> list[str]:
    return [word for word in re.findall(r"[\w-]+", section.subject) if word in ids]


def _replaces(new: Reading, old: Reading | None) -> bool:
    """A second try may mend a reading, but neither withdraw a difference nor lose a result."""
    if old is None or old.comparison.fault:
        return True
    disputes_values = old.comparison.difference and not old.comparison.other_shape
    return not new.comparison.fault and not disputes_values


def _complaint(reading: Reading | None) -> str:
    """What the reader may mend. It never learns a value that the code gave."""
    found = reading.comparison if reading else Comparison(fault="There is no reading of it.")
    if found.other_shape:
        return f"{found.difference} If the paper bears yours out, send it unchanged."
    if found.unreached:
        names = ", ".join(found.unreached)
        return f"Part of it in {names} never ran. Call that, with inputs that reach every case."
    return found.fault


async def _read_in_batch(context: StepContext, ids: list[str]) -> None:
    """Has the first reply written together with those for the module's neighbours in the plan."""
    if not await may_batch(context, "second_reader", PURPOSE):
        return
    whole, document = await context.whole(), await context.document()
    marks = _formula_marks(document, whole.files, whole.plan.requirements)

    def formulas(module: Module) -> int:
        return len(marks.keys() & module.requirements)

    modules = list(filter(formulas, whole.plan.modules))
    number, members = batch_with(context.module, modules, formulas, BATCH_FORMULAS)
    asked = [each for each in whole.plan.requirements_of(*members) if each.id in marks]

    def share_of(reply: str) -> str:
        sections = split_sections(reply, KEYWORDS, may_break_off=True)
        own = [each for each in sections if each.keyword == "READING" and _named(each, ids)]
        helpers = [each for each in sections if each.keyword == "HELPERS" and own]
        return "\n\n".join(each.markdown for each in [*helpers, *own])

    batch = batch_of(whole, number, members, await batch_prompt(whole, asked, marks))
    await context.model.take_share("second_reader", PURPOSE, batch, share_of)
