"""The last step of a research job: writes the report, checks it, and packages it."""

from contextlib import suppress
from dataclasses import dataclass, field

from paperlathe.errors import BadReply, BudgetSpent
from paperlathe.events import Outcome, Outputs, SectionWritten, StepDone, StepStatus
from paperlathe.rendering.markup import escape_markdown
from paperlathe.report import Problem, Report, ReportSection, Research
from paperlathe.research.links import without_links
from paperlathe.research.step import ResearchStep
from paperlathe.retrieval.language import script_language
from paperlathe.runtime.step_handlers import handles
from paperlathe.steps import REPORT
from paperlathe_researcher.report.checks import SentenceChecker
from paperlathe_researcher.report.composer import Composer, Draft, Section
from paperlathe_researcher.report.files import render_html, render_markdown
from paperlathe_researcher.report.labels import labels_for, tag_of
from paperlathe_researcher.report.prose import sentences_of
from paperlathe_researcher.report.writer import draft_report, rewrite

STREAMED_CHARS = 100_000


@handles(REPORT)
async def report(work: ResearchStep) -> StepDone:
    inputs, evidence = work.inputs, work.evidence
    reply = inputs.reply or "".join(notes.reply for notes in evidence.notes)
    language = tag_of(inputs.plan.language) or script_language(inputs.question) or ""
    problems = [problem for notes in evidence.notes for problem in notes.problems]
    status: StepStatus = "ok"
    drafts: list[Draft] = []
    if evidence.ids:
        try:
            language, drafts = await draft_report(work)
        except (BadReply, BudgetSpent) as error:
            status, problem = work.blame(error)
            problems.append(problem)
    edition = _ReportBuilder(work, language or "en", problems)
    if reply:
        await edition.add(Section("", [escape_markdown(without_links(reply))]))
    else:
        await (edition.check_and_add(drafts) if drafts else edition.add_without_model())
    outputs = await edition.package(greeting=bool(reply))
    summary = f"Citations: {len(edition.composer.citations)}"
    return StepDone(step=work.step, status=status, summary=summary, result=outputs)


@dataclass
class _ReportBuilder:
    work: ResearchStep
    language: str
    problems: list[str]
    sections: list[Section] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.labels = labels_for(self.language)
        checker = SentenceChecker(self.work.evidence, self.work.inputs.question)
        self.composer = Composer(checker, self.labels)

    async def add(self, section: Section) -> None:
        self.sections.append(section)
        await self._stream(len(self.sections) - 1, section)

    async def _stream(self, index: int, section: Section) -> None:
        text = section.markdown
        if len(text) > STREAMED_CHARS:
            text = text[:STREAMED_CHARS].rpartition("\n")[0]
        await self.work.job.publish(SectionWritten(index=index, title=section.title, markdown=text))

    async def check_and_add(self, drafts: list[Draft]) -> None:
        """In order, so that citations are numbered as they are read."""
        faults = [self.composer.faults(draft) for draft in drafts]
        failed = [at for at, found in enumerate(faults) if found]
        last_analysis = max(at for at, draft in enumerate(drafts) if draft.kind == "ANALYSIS")
        for at in range(len(drafts)):
            if failed and at == failed[0]:
                with suppress(BadReply, BudgetSpent):
                    again = await rewrite(self.work, [(drafts[n], faults[n]) for n in failed])
                    for place, draft in zip(failed, again, strict=True):
                        drafts[place] = draft
            await self.add(self.composer.section(drafts[at], show_rest=at == last_analysis))

    async def add_without_model(self) -> None:
        evidence, labels = self.work.evidence, self.labels
        if not evidence.ids:
            self.problems.append(labels["nothing"])
            await self.add(Section("", [labels["nothing"]]))
            return
        found = [
            "- " + " ".join(f"{part.strip()} [{name}]" for part in sentences_of(finding.statement))
            for name, finding in evidence.findings.items()
        ]
        listing = Draft("ANALYSIS", "", "\n".join([labels["unwritten"], "", *found]))
        await self.add(self.composer.section(listing, show_rest=True))
        if unknown := "\n".join(f"- {' '.join(each.split())}" for each in evidence.unknown):
            await self.add(self.composer.section(Draft("QUESTIONS", labels["questions"], unknown)))

    async def package(self, *, greeting: bool) -> str:
        job, composer = self.work.job, self.composer
        title = "" if greeting else composer.heading(self.work.inputs.plan.title)
        if marked := len(composer.unsupported):
            self.problems.append(f"Sentences marked {composer.mark}: {marked}.")
        if composer.citations:
            await self._stream(len(self.sections), composer.sources(anchors=False))
        made = await self._report(title, greeting)
        computations = self.work.evidence.computations.values()
        files = {chart.path: chart.blob for each in computations for chart in each.charts}
        images = {path: await job.get(blob) for path, blob in files.items()}
        files |= {each.program: each.program_blob for each in computations}
        texts = {
            "report.json": made.model_dump_json(indent=1),
            "report.md": render_markdown(made, self.sections, composer),
            "report.html": render_html(made, self.sections, composer, images),
        }
        files |= {path: await job.put(text.encode()) for path, text in texts.items()}
        return await job.save(Outputs(outcome=made.outcome, error=made.error, files=files))

    async def _report(self, title: str, greeting: bool) -> Report:
        state, work, composer = await self.work.job.state(), self.work, self.composer
        evidence, plan = work.evidence, work.inputs.plan
        outcome: Outcome = "partial" if self.problems else "complete"
        a_step_failed = any(done.status != "ok" for done in state.done.values())
        if a_step_failed and not (evidence.ids or greeting):
            outcome = "failed"
        unknown = [] if greeting else [*evidence.unknown, *plan.open_questions]
        models = sorted({call.model for call in state.calls.values()})
        return Report(
            title=title,
            outcome=outcome,
            error=self.problems[0] if outcome == "failed" else None,
            usage=state.usage,
            assumptions=[without_links(each) for each in plan.assumptions],
            open_questions=[without_links(each) for each in unknown],
            problems=[Problem(message=message) for message in self.problems],
            warnings=sorted(state.warnings),
            models=models,
            replayed=any(name.startswith("replay:") for name in models),
            research=Research(
                question=work.inputs.question,
                language=self.language,
                sections=[ReportSection(title=s.title, markdown=s.markdown) for s in self.sections],
                citations=list(composer.citations.values()),
                unsupported=composer.unsupported,
                rejected=[each for notes in evidence.notes for each in notes.rejected],
            ),
        )
