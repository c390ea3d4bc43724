"""Asks for the report's text, and once more for the sections that fail their checks."""

from collections.abc import Sequence

from paperlathe.errors import BadReply
from paperlathe.model import Part, Prompt
from paperlathe.model.sections import split_sections
from paperlathe.report import Unsupported
from paperlathe.research.step import ResearchStep
from paperlathe.retrieval.language import SCRIPT_LANGUAGES, script_language
from paperlathe_researcher.inquiry import PROMPTS
from paperlathe_researcher.report.composer import Draft
from paperlathe_researcher.report.labels import tag_of

KINDS = ["KEYPOINTS", "OVERVIEW", "ANALYSIS", "QUESTIONS"]
SECTION_CHARS = 20_000


async def draft_report(work: ResearchStep) -> tuple[str, list[Draft]]:
    """The tag of its language, and its sections."""
    plan = work.inputs.plan
    wanted = tag_of(plan.language)

    def parse(reply: str) -> tuple[str, list[Draft]]:
        drafts = sorted(_drafts(reply), key=lambda draft: KINDS.index(draft.kind))
        if missing := [kind for kind in KINDS[:3] if all(each.kind != kind for each in drafts)]:
            raise BadReply(f"The report has no `### {missing[0]}` section.")
        written = script_language(" ".join(draft.text for draft in drafts))
        if wanted[:2] in SCRIPT_LANGUAGES and not written:
            raise BadReply(f"Write the report in this language: {plan.language}.")
        named = [each.subject for each in split_sections(reply, ["LANGUAGE"]) if each.keyword]
        return wanted or written or tag_of("".join(named[:1])), drafts

    unknown = [*work.evidence.unknown, *plan.open_questions]
    task = PROMPTS.render("report_task", unknown=unknown, title=plan.title)
    return await work.model.ask("researcher", "report", _prompt(work, task), parse)


async def rewrite(
    work: ResearchStep, failed: Sequence[tuple[Draft, list[Unsupported]]]
) -> list[Draft]:
    def parse(reply: str) -> list[Draft]:
        drafts, kinds = _drafts(reply), [draft.kind for draft, _ in failed]
        if [draft.kind for draft in drafts] != kinds:
            raise BadReply(f"Send exactly these sections, none empty: {', '.join(kinds)}.")
        return drafts

    prompt = _prompt(work, PROMPTS.render("rewrite", failed=failed))
    return await work.model.ask("researcher", "rewrite", prompt, parse, tries=2)


def _prompt(work: ResearchStep, task: str) -> Prompt:
    return Prompt(PROMPTS.render("report"), [work.question, *work.evidence.parts(), Part(task)])


def _drafts(reply: str) -> list[Draft]:
    sections = split_sections(reply, [*KINDS, "LANGUAGE"])
    if any(len(section.prose) > SECTION_CHARS for section in sections):
        raise BadReply(f"Keep each section under {SECTION_CHARS} characters.")
    return [
        Draft(section.keyword, section.subject or section.keyword.title(), section.prose)
        for section in sections
        if section.keyword in KINDS and section.prose
    ]
