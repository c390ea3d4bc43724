"""A research step: write queries, search, read, note findings, reflect, and go round again."""

import asyncio
import json
from contextlib import suppress
from dataclasses import dataclass, field

from pydantic import BaseModel

from paperlathe.document import Document
from paperlathe.errors import BadReply, BudgetSpent
from paperlathe.events import StepDone
from paperlathe.model import Part, Prompt, Templates
from paperlathe.net.websearch import providers_of
from paperlathe.research import Finding, Notes
from paperlathe.research.library import describe_places, split_documents
from paperlathe.research.links import without_links
from paperlathe.research.step import ResearchStep
from paperlathe.runtime.step_handlers import handles
from paperlathe.steps import RESEARCH
from paperlathe_researcher.gathering import Query, Searches, SourceGatherer
from paperlathe_researcher.grounding import DraftFinding, ground
from paperlathe_researcher.open_sources import OpenSources
from paperlathe_researcher.outside import Lookups

PROMPTS = Templates("paperlathe_researcher")
FINDINGS_A_ROUND = 12


class FirstSearches(Searches):
    reply: str = ""


class DraftFindings(BaseModel):
    findings: list[DraftFinding]


class FindingsAndSearches(Searches, DraftFindings):
    unknown: list[str] = []


@handles(RESEARCH)
async def research(work: ResearchStep) -> StepDone:
    job, settings, offline = work.job, work.job.settings, work.inputs.offline
    joined = await job.load(Document, work.inputs.document)
    library, open_sources = split_documents(joined, (await job.state()).request), OpenSources()
    for origin, document in library.values():
        open_sources.add("D", origin, document)
    tools = [] if offline else await work.model.outside_tools("researcher")
    providers = {} if offline else providers_of(settings)
    gathering = SourceGatherer(
        work, open_sources, Lookups(work, providers, {t.name: t for t in tools})
    )
    searching = PROMPTS.render(
        "searching",
        places=describe_places(library, settings, offline=offline),
        tools=[json.dumps(tool.spec, ensure_ascii=False) for tool in tools],
        most=work.limits.queries,
    )
    places = [*providers, *(["documents", *library] if library else [])]
    inquiry = _Inquiry(work, open_sources, gathering, Part(searching), places)
    try:
        await inquiry.run()
    except (BadReply, BudgetSpent) as error:
        return await work.stopped(error, inquiry.notes)
    if gathering.errors and not inquiry.findings:
        # As a failed step it is not reused, so a fork searches again.
        return await work.stopped(RuntimeError(gathering.errors[0]), inquiry.notes)
    return await work.done(f"Findings: {len(inquiry.findings)}", inquiry.notes)


@dataclass
class _Inquiry:
    work: ResearchStep
    open_sources: OpenSources
    gathering: SourceGatherer
    searching: Part
    places: list[str]
    findings: list[Finding] = field(default_factory=list)
    rejected: list[str] = field(default_factory=list)
    unknown: list[str] = field(default_factory=list)
    asked: list[Query] = field(default_factory=list)
    reply: str = ""

    @property
    def notes(self) -> Notes:
        return Notes(
            task=self.work.task,
            findings=self.findings,
            unknown=self.unknown or ([] if self.findings else [self.work.task.goal]),
            rejected=self.rejected,
            reply=self.reply,
        )

    async def run(self) -> None:
        searches: Searches = await self._open()
        for number in range(1, self.work.limits.rounds + 1):
            if not (searches.queries or searches.tool_calls):
                return
            self.asked += searches.queries
            excerpts = await self.gathering.round(searches)
            last = number == self.work.limits.rounds
            if last and not excerpts:
                return
            searches = await self._read(number, excerpts, last)

    async def _open(self) -> FirstSearches:
        # With no plan, nobody has yet seen whether this is a question at all.
        unplanned = self.work.inputs.effort == "quick"

        def check(opening: FirstSearches) -> None:
            greeted = unplanned and opening.reply
            if self.places and not (opening.queries or opening.tool_calls or greeted):
                raise BadReply("Give at least one query.")
            if self.places and any(query.where not in self.places for query in opening.queries):
                raise BadReply(f"`where` must be one of: {', '.join(self.places)}.")

        work, system = self.work, PROMPTS.render("queries", unplanned=unplanned)
        parts = [work.question, *work.evidence.parts(quotes=False), self.searching, self._task()]
        prompt = Prompt(system, parts)
        opening = await work.model.ask_json("researcher", "queries", prompt, FirstSearches, check)
        if unplanned and not (opening.queries or opening.tool_calls):
            self.reply = opening.reply
        return opening

    async def _read(self, number: int, excerpts: list[Part], last: bool) -> FindingsAndSearches:
        work, system = self.work, PROMPTS.render("read", most=FINDINGS_A_ROUND)
        context = [work.question, *excerpts, self._task()]
        reflect = Part(PROMPTS.render("reflect", last=last, empty=not excerpts, asked=self.asked))
        prompt = Prompt(system, [*context, *([] if last else [self.searching]), reflect])
        reading = await work.model.ask_json(
            "researcher", f"read{number}", prompt, FindingsAndSearches
        )
        self.unknown = reading.unknown
        if faulty := await self._keep(reading.findings[: FINDINGS_A_ROUND * 2]):
            shown = [(noted.model_dump_json(), fault) for noted, fault in faulty]
            prompt = Prompt(system, [*context, Part(PROMPTS.render("mend", faulty=shown))])
            with suppress(BadReply):
                mended = await work.model.ask_json(
                    "researcher", f"mend{number}", prompt, DraftFindings
                )
                faulty = await self._keep(mended.findings[: FINDINGS_A_ROUND * 2])
            self.rejected += [without_links(noted.statement) for noted, _ in faulty]
        return reading

    async def _keep(self, noted: list[DraftFinding]) -> list[tuple[DraftFinding, str]]:
        found, faulty = await asyncio.to_thread(ground, noted, self.open_sources.sources)
        self.findings += [finding for finding in found if finding not in self.findings]
        return faulty

    def _task(self) -> Part:
        return Part(PROMPTS.render("task", goal=self.work.task.goal, findings=self.findings))
