"""Has a model read each requirement against its code."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from pydantic import BaseModel

from paperlathe.errors import BadReply, BudgetSpent, NotRecorded
from paperlathe.formats import digest_of
from paperlathe.model import Part, Prompt
from paperlathe.model.parsing import parse_json, schema_of
from paperlathe.plan import Requirement
from paperlathe.retrieval.prefix import rules_part
from paperlathe_coder.checks.objections import reviewed_code
from paperlathe_coder.context import StepContext
from paperlathe_coder.evidence import Files
from paperlathe_coder.prompting import briefing
from paperlathe_coder.prompting.batching import batch_of, may_batch, prefix_of
from paperlathe_coder.prompting.surroundings import supplier_parts, surrounding_parts
from paperlathe_coder.results import Checked

BATCH_PROGRAM_BYTES = 150_000
"""A longer program is reviewed module by module."""


class Verdict(BaseModel):
    id: str
    reason: str
    agrees: bool


class Review(BaseModel):
    verdicts: list[Verdict]


async def review(
    context: StepContext,
    purpose: str,
    files: Files,
    requirements: Sequence[Requirement],
    earlier: Mapping[str, str] | None = None,
    answer: str = "",
) -> dict[str, str]:
    """The objections, by requirement."""
    ids = [requirement.id for requirement in requirements]

    def check(given: Review) -> None:
        if lacking := [each for each in ids if each not in {v.id for v in given.verdicts}]:
            raise BadReply(f"There is no verdict on {', '.join(lacking)}. Send all of them.")

    prompt = Prompt(
        briefing.system(context, "review"),
        [
            *briefing.project_parts(context),
            *await briefing.source_parts(context, requirements, all_crops=True),
            *surrounding_parts(context, files, requirements),
            *supplier_parts(context, await _whole_program(context, files), requirements),
            *briefing.file_parts(files, context.module.files),
            Part(briefing.PROMPTS.render("review_task", ids=ids, earlier=earlier, answer=answer)),
        ],
    )
    given = await context.model.ask_json("reviewer", purpose, prompt, Review, check=check)
    return {
        each.id: each.reason.strip() or "The reviewer gave no reason."
        for each in given.verdicts
        if each.id in ids and not each.agrees
    }


async def review_in_batch(context: StepContext, purpose: str) -> None:
    """Has one call judge the whole program, if that is small enough, for each module's review."""
    if not await may_batch(context, "reviewer", purpose):
        return
    whole = await context.whole()
    plan, files = whole.plan, whole.files
    paths = [path for module in plan.modules for path in module.files]
    if sum(len(files.get(path, b"")) for path in paths) > BATCH_PROGRAM_BYTES:
        return
    members = [module for module in plan.modules if module.is_python and module.requirements]
    requirements = plan.requirements_of(*members)
    ids = [each.id for each in requirements]
    parts = [
        briefing.project_part(whole),
        *[p for m in members for p in await briefing.crop_parts(whole, plan.requirements_of(m))],
        rules_part(briefing.system(whole, "review")),
        *surrounding_parts(whole, files, requirements),
        *briefing.file_parts(files, paths),
        Part(briefing.PROMPTS.render("review_program", ids=ids, earlier=None)),
    ]

    def share_of(reply: str) -> str:
        own = context.module.requirements
        verdicts = [each for each in parse_json(reply, Review).verdicts if each.id in own]
        return Review(verdicts=verdicts).model_dump_json() if verdicts else ""

    batch = batch_of(whole, 1, members, (await prefix_of(whole)).followed_by(parts))
    batch = replace(batch, schema=schema_of(Review))
    await context.model.take_share("reviewer", purpose, batch, share_of)


async def _whole_program(context: StepContext, files: Files) -> Files:
    blobs = (await context.integrated()).items()
    return {p: files[p] if p in files else await context.job.get(b) for p, b in blobs} | {**files}


async def still_held(context: StepContext, audited: Checked, files: Files) -> dict[str, str]:
    """An audit's objections. One whose code, helpers or callers have changed is reviewed again."""
    if not audited.objections:
        return {}
    digests = (await context.integrated() | audited.measured).items()
    changed = {path for path, digest in digests if digest_of(files.get(path, b"")) != digest}
    stale = {
        id: why
        for id, why in audited.objections.items()
        if any(path in changed for path, _ in reviewed_code(files, id))
    }
    if not stale or await context.keeps_code():
        return audited.objections
    module = next(each for each in context.plan.modules if stale.keys() & set(each.requirements))
    own = context.on(module)
    requirements = [each for each in context.plan.requirements if each.id in stale]
    answer = "The code, its helpers or its callers have changed since."
    try:
        held = await review(own, f"review-{module.name}", files, requirements, stale, answer)
    except (BadReply, BudgetSpent, NotRecorded):
        return audited.objections
    return {id: why for id, why in audited.objections.items() if id not in stale} | held
