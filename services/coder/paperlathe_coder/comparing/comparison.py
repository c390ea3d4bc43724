"""A whole repository against the paper's requirements."""

import asyncio
from collections.abc import Iterator, Sequence
from typing import get_args

from paperlathe.findings import Agreement, Comparison, Finding, FindingKind, LocatedRequirement
from paperlathe.plan import Requirement
from paperlathe.rendering.wording import plural
from paperlathe.runtime.concurrency import together
from paperlathe.user_repository import UserRepository, files_of
from paperlathe_coder.comparing.examination import READER, Examination
from paperlathe_coder.comparing.patches import findings_patch, fix_of
from paperlathe_coder.comparing.replies import Suspicion
from paperlathe_coder.comparing.sources import groups_of, source_texts
from paperlathe_coder.context import StepContext

GROUP_TOKENS = 60_000
"""More code than this in one call is read less closely, whatever the model's window."""
PRECEDENCE: tuple[Agreement, ...] = ("differs", "matches", "missing", "out_of_scope", "unread")


async def compare(
    context: StepContext, repository: UserRepository, requirements: Sequence[Requirement]
) -> tuple[Comparison, bool]:
    """The comparison, and whether the budget ran out during it."""
    job, document = context.job, await context.document()
    files = await asyncio.to_thread(files_of, await job.get(repository.archive))
    texts = await asyncio.to_thread(source_texts, files)
    room = min(GROUP_TOKENS, await context.model.window(READER) * 3 // 5)
    subject = " ".join([document.title, *(each.text for each in requirements)])
    total = job.settings.compared_code_tokens
    groups = await asyncio.to_thread(groups_of, texts, subject, room, total)
    parts = [Examination(context, document, requirements, files, texts, each) for each in groups]
    read = sorted({path for part in parts for path in part.paths})
    await job.progress(context.step.id, f"Comparing {plural(len(read), 'file')} with the paper")
    await together(part.run() for part in parts)

    standing = _distinct(parts)
    dismissed = [each for part in parts for each in part.dismissed]
    whole = all(part.located for part in parts)
    located = [_located(each, parts, standing, whole) for each in requirements]
    standing += _missing(located, unread=len(texts) - len(read))
    numbered = [
        each.amended(id=f"F{number}", fix=fix_of(each, texts))
        for number, each in enumerate(sorted(standing, key=_weight), 1)
    ]
    confirmed = [each for each in numbered if each.finding.status == "confirmed"]
    comparison = Comparison(
        repository=repository.name,
        commit=repository.commit,
        findings=[each.finding for each in numbered],
        dismissed=[each.finding for each in dismissed],
        requirements=located,
        files_read=read,
        files_unread=len(texts) - len(read),
        packages=sorted({pin for part in parts for each in part.environments for pin in each.pins}),
        gaps=list(dict.fromkeys(gap for part in parts for gap in part.gaps)),
        patch=await job.put(findings_patch(confirmed, files, texts)) if confirmed else None,
    )
    return comparison, any(part.starved for part in parts)


def _weight(suspicion: Suspicion) -> tuple[bool, int]:
    finding = suspicion.finding
    return finding.status != "confirmed", get_args(FindingKind).index(finding.kind)


def _distinct(parts: Sequence[Examination]) -> list[Suspicion]:
    """Every group sees the settings, so several may report the same line of them."""
    kept: list[Suspicion] = []
    for part in parts:
        earlier = [each.finding for each in kept]
        kept += [s for s in part.standing if not any(_is_same(s.finding, f) for f in earlier)]
    return kept


def _is_same(one: Finding, other: Finding) -> bool:
    alike = (one.kind, one.status, one.requirement) == (other.kind, other.status, other.requirement)
    return alike and any(
        a.path == b.path and a.line <= b.end_line and b.line <= a.end_line
        for a in one.code
        for b in other.code
    )


def _located(
    requirement: Requirement,
    parts: Sequence[Examination],
    standing: Sequence[Suspicion],
    whole: bool,
) -> LocatedRequirement:
    """It differs if a finding stands. It has no code only if every group was read."""
    seen = [part.located[requirement.id] for part in parts if requirement.id in part.located]
    best = min(
        seen or [LocatedRequirement(**dict(requirement))],
        key=lambda each: PRECEDENCE.index(each.agreement),
    )
    found = (each.finding for each in standing if each.finding.kind != "unmentioned")
    if against := next((each for each in found if each.requirement == requirement), None):
        return best.model_copy(update={"agreement": "differs", "code": best.code or against.code})
    if best.agreement == "differs":
        return best.model_copy(update={"agreement": "unclear"})
    if best.agreement == "missing" and not whole:
        return best.model_copy(update={"agreement": "unread"})
    return best


def _missing(located: Sequence[LocatedRequirement], unread: int) -> Iterator[Suspicion]:
    reason = "The model found no code for it, and no witness can show that there is none."
    reason += f" The check left {plural(unread, 'file')} unread." if unread else ""
    for each in (each for each in located if each.agreement == "missing"):
        finding = Finding(
            kind="missing",
            title=each.note or f"No code was found for {each.id}",
            requirement=Requirement(**dict(each)),
            paper_says=each.text,
            reason=reason,
        )
        yield Suspicion(each.id, finding)
