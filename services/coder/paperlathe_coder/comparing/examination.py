"""One group of files against the paper: a reading, its witnesses, one mending, and a ruling."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from paperlathe.document import Document, fenced
from paperlathe.errors import BadReply, BudgetSpent, NotRecorded
from paperlathe.findings import LocatedRequirement
from paperlathe.formats import identity_of
from paperlathe.model import Part, Prompt, Templates, TooLong
from paperlathe.plan import Requirement
from paperlathe.rendering.wording import plural
from paperlathe.retrieval.excerpts import (
    CITED,
    CONTEXT,
    FORMULAS,
    cited_blocks,
    crops_of,
    requirement_lines,
    with_ids,
)
from paperlathe.sandbox import choose_sandbox
from paperlathe.sandbox.environment import Environment, InstallFailed
from paperlathe_coder.comparing.packages import packages_for
from paperlathe_coder.comparing.patches import fix_of
from paperlathe_coder.comparing.replies import ReplyReader, Suspicion
from paperlathe_coder.comparing.rulings import Ruling, Rulings, ruled
from paperlathe_coder.comparing.sources import Excerpt, excerpts_of, fitting
from paperlathe_coder.comparing.witnesses import try_witnesses
from paperlathe_coder.context import StepContext
from paperlathe_coder.python.source import Files

PROMPTS = Templates("paperlathe_coder.comparing")
READER, SCEPTIC = "reviewer", "second_reader"
NO_SANDBOX = "This machine has no working sandbox. `paperlathe doctor` says why."
OTHER_PATHS = 200
CALLER_TOKENS = 12_000
NO_ANSWER = (BadReply, BudgetSpent, NotRecorded, TooLong)


@dataclass
class Examination:
    context: StepContext
    document: Document
    requirements: Sequence[Requirement]
    files: Files
    texts: Mapping[str, str]
    group: Sequence[Excerpt]
    located: dict[str, LocatedRequirement] = field(default_factory=dict)
    standing: list[Suspicion] = field(default_factory=list)
    dismissed: list[Suspicion] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)
    starved: bool = False
    environments: list[Environment] = field(default_factory=list)
    _installed: list[str] = field(default_factory=list)

    async def run(self) -> None:
        """What a call that fails would have added is a gap. The rest stands."""
        reader = ReplyReader(self.document, self.requirements, self.texts)
        task = PROMPTS.render("reading_task", instructions=self.context.inputs.instructions)
        prompt = await self._prompt("reading", Part(task))
        try:
            reading = await self.context.model.ask(
                READER, self._purpose("read"), prompt, reader.first
            )
        except NO_ANSWER as error:
            self._note_gap(
                f"{plural(len(self.paths), 'file')} could not be compared with the paper.", error
            )
            return
        self.located = reading.located
        for fault in reading.faults:
            self._note_gap("A finding could not be used.", BadReply(fault))
        self.standing = await self._tried(list(reading.suspicions.values()))
        try:
            await self._mend(reader)
        except NO_ANSWER as error:
            self._note_gap("The witnesses that failed were not mended.", error)
        for each in [s for s in self.standing if _outcome(s) == "agrees"]:
            self._dismiss(each, "Its witness found that the code gives the paper's value.")
        rulings: dict[str, Ruling] = {}
        try:
            rulings = await self._rulings()
        except NO_ANSWER as error:
            self._note_gap("No ruling took place, so nothing could be confirmed.", error)
        for each in list(self.standing):
            if (ruling := rulings.get(each.name)) and ruling.verdict == "wrong":
                self._dismiss(each, ruling.reason)
        self.standing = [ruled(each, rulings.get(each.name)) for each in self.standing]

    @property
    def paths(self) -> set[str]:
        return {each.path for each in self.group}

    async def _tried(self, suspicions: list[Suspicion]) -> list[Suspicion]:
        pending = [each for each in suspicions if each.finding.witness]
        if not pending:
            return suspicions
        await self._say(f"Running {len(pending)} witnesses")
        done = {each.name: each for each in await self._run_together(pending)}
        return [done.get(each.name, each) for each in suspicions]

    async def _run_together(self, pending: list[Suspicion]) -> list[Suspicion]:
        """In one environment if it can be had. One bad package then stops only its own witness."""
        if not (sandbox := await choose_sandbox(self.context.job.settings)):
            self.gaps.append(f"No witness was run, so nothing could be confirmed. {NO_SANDBOX}")
            return [_not_run(each, NO_SANDBOX) for each in pending]
        wanted = sorted({*self._installed, *packages_for(pending, self.texts)})
        try:
            environment = await self.context.environment(wanted, wait=True)
        except InstallFailed as error:
            needs: dict[tuple[str, ...], list[Suspicion]] = {}
            for each in pending:
                needs.setdefault(tuple(packages_for([each], self.texts)), []).append(each)
            if len(needs) > 1:
                return [
                    each for alike in needs.values() for each in await self._run_together(alike)
                ]
            why = self.context.job.settings.redact(str(error))
            self.gaps.append(f"Some witnesses were not run. {why}")
            return [_not_run(each, why) for each in pending]
        self._installed = wanted
        self.environments.append(environment)
        return await try_witnesses((sandbox, environment), self.files, self.texts, pending)

    async def _mend(self, reader: ReplyReader) -> None:
        failed = [each for each in self.standing if _outcome(each) in ("invalid", "agrees")]
        if not failed:
            return
        await self._say(f"Mending {len(failed)} witnesses")
        prompt = await self._prompt("reading", Part(self._listed("mending_task", failed)))
        purpose = self._purpose("mend", failed)
        reading = await self.context.model.ask(READER, purpose, prompt, reader.read, tries=2)
        for each in failed:
            if each.name in reading.withdrawn and each.name not in reading.suspicions:
                self._dismiss(each, f"It was withdrawn. {reading.withdrawn[each.name]}")
        again = [
            replace(sent, edits=sent.edits or each.edits)
            for each in failed
            if (sent := reading.suspicions.get(each.name))
        ]
        mended = {each.name: each for each in await self._tried(again)}
        self.standing = [mended.get(each.name, each) for each in self.standing]

    async def _rulings(self) -> dict[str, Ruling]:
        if not (asked := self.standing):
            return {}
        await self._say(f"Ruling on {plural(len(asked), 'finding')}")

        def by_name(answer: Rulings) -> dict[str, Ruling]:
            found = {"W" + re.sub(r"\D", "", each.finding): each for each in answer.rulings}
            if lacking := [each.name[1:] for each in asked if each.name not in found]:
                raise BadReply(f"Rule on every finding. These lack one: {', '.join(lacking)}.")
            return found

        differences = (s.finding.requirement for s in asked if s.finding.kind == "difference")
        blocks = cited_blocks(self.document, filter(None, differences))
        printed = [each for each in blocks if each.kind in FORMULAS]
        prompt = await self._prompt(
            "ruling",
            *(Part(each.listing, drop=CITED + 1) for each in self._callers(asked)),
            *await crops_of(self.context.job, printed, drop=CITED + 2),
            Part(self._listed("ruling_task", asked)),
        )
        purpose = self._purpose("rule", asked)
        return by_name(
            await self.context.model.ask_json(SCEPTIC, purpose, prompt, Rulings, by_name)
        )

    def _callers(self, suspicions: Sequence[Suspicion]) -> list[Excerpt]:
        """The files outside this group that name a cited function or class."""
        names = {
            span.symbol.partition(".")[0] for each in suspicions for span in each.finding.code
        } - {"", "main"}
        others = {
            path: text
            for path, text in self.texts.items()
            if names and any(name in text for name in names)
        }
        shown = self.paths
        excerpts = (e for e in excerpts_of(others, CALLER_TOKENS // 3) if e.path not in shown)
        return fitting((e for e in excerpts if any(n in e.text for n in names)), CALLER_TOKENS)

    async def _prompt(self, system: str, *rest: Part) -> Prompt:
        cited = cited_blocks(self.document, self.requirements)
        ids = {block.id for block in cited}
        paper = [
            Part(with_ids([block]).rstrip(), drop=CITED if block.id in ids else CONTEXT)
            for block in self.document.blocks
            if block.kind not in ("reference", "authors")
        ]
        others = sorted(self.texts.keys() - self.paths)
        unseen = f"# {len(others)} other files, not shown here\n" + "\n".join(others[:OTHER_PATHS])
        parts = [
            Part("<paper>"),
            *paper,
            Part("</paper>"),
            *await crops_of(self.context.job, [b for b in cited if b.doubtful], drop=CONTEXT + 1),
            Part(f"# Requirements\n{requirement_lines(self.requirements)}"),
            Part("<repository>"),
            *(Part(each.listing) for each in self.group),
            *([Part(unseen, drop=CONTEXT + 2)] if others else []),
            Part("</repository>", cache=True),
        ]
        return Prompt(PROMPTS.render(system), [*parts, *rest])

    def _listed(self, template: str, suspicions: Sequence[Suspicion]) -> str:
        shown = [(each, each.finding, fix_of(each, self.texts)) for each in suspicions]
        return PROMPTS.render(template, suspicions=shown, fenced=fenced)

    def _purpose(self, name: str, about: Sequence[Suspicion] = ()) -> str:
        """A stored reply is used only for the same files, findings and outcomes."""
        shown = [(each.path, each.first, len(each.text)) for each in self.group]
        asked = [(s.name, s.finding.title, _program(s), _outcome(s)) for s in about]
        return f"{name}-{identity_of([shown, asked])[:12]}"

    def _dismiss(self, suspicion: Suspicion, reason: str) -> None:
        self.standing.remove(suspicion)
        self.dismissed.append(suspicion.amended(reason=reason.strip()))

    def _note_gap(self, what: str, error: Exception) -> None:
        self.starved |= isinstance(error, BudgetSpent)
        job = self.context.job
        again = " `paperlathe fork JOB --from compare` asks again."
        remedy = again if isinstance(error, BadReply) else ""
        self.gaps.append(f"{what} {job.settings.redact(str(error))}{remedy}")

    async def _say(self, message: str) -> None:
        await self.context.job.progress(self.context.step.id, message)


def _outcome(suspicion: Suspicion) -> str:
    return witness.outcome if (witness := suspicion.finding.witness) else ""


def _program(suspicion: Suspicion) -> str:
    return witness.program if (witness := suspicion.finding.witness) else ""


def _not_run(suspicion: Suspicion, why: str) -> Suspicion:
    witness = suspicion.finding.witness
    return suspicion.amended(witness=witness and witness.model_copy(update={"detail": why}))
