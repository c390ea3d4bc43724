"""Has a model read each requirement against its code."""

from collections.abc import Mapping, Sequence

from pydantic import BaseModel

from paperlathe.errors import BadReply
from paperlathe.model import Part, Prompt
from paperlathe.plan import Requirement
from paperlathe_coder.context import StepContext
from paperlathe_coder.evidence import Files
from paperlathe_coder.prompting import briefing
from paperlathe_coder.prompting.surroundings import surrounding_parts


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
