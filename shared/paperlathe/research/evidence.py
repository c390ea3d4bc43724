"""The findings and computations of earlier steps, under the ids by which a model cites them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from paperlathe.model import Part, Templates
from paperlathe.research import Computation, Finding, Notes, ResearchInputs
from paperlathe.runtime.job import Job

PROMPTS = Templates("paperlathe.research")
SHOWN_ROWS = 40


@dataclass(frozen=True)
class Evidence:
    notes: Sequence[Notes]

    @classmethod
    async def load(cls, job: Job, inputs: ResearchInputs) -> "Evidence":
        return cls([await job.load(Notes, digest) for digest in inputs.earlier])

    @cached_property
    def findings(self) -> dict[str, Finding]:
        found = [finding for notes in self.notes for finding in notes.findings]
        return {f"F{number}": finding for number, finding in enumerate(found, 1)}

    @cached_property
    def computations(self) -> dict[str, Computation]:
        found = [notes.computation for notes in self.notes if notes.computation]
        return {f"C{number}": computation for number, computation in enumerate(found, 1)}

    @property
    def ids(self) -> list[str]:
        return [*self.findings, *self.computations]

    @property
    def unknown(self) -> list[str]:
        return list(dict.fromkeys(each for notes in self.notes for each in notes.unknown))

    def texts(self, cited: str) -> list[str]:
        """What a sentence that cites this id may take its numbers and quotes from."""
        if finding := self.findings.get(cited):
            return [finding.origin.title, *(quote.text for quote in finding.quotes)]
        return self.computations[cited].texts if cited in self.computations else []

    def parts(self, *, quotes: bool = True) -> list[Part]:
        """In a small window each step loses its last findings first."""
        ranks = [rank for notes in self.notes for rank in range(len(notes.findings))]
        found = [
            Part(PROMPTS.render("finding", id=name, finding=finding, quotes=quotes), drop=1 + rank)
            for rank, (name, finding) in zip(ranks, self.findings.items(), strict=True)
        ]
        computed = [
            Part(PROMPTS.render("computation", id=name, result=result, rows=SHOWN_ROWS), drop=0)
            for name, result in self.computations.items()
        ]
        return [Part("# Evidence so far"), *found, *computed] if found or computed else []


async def question_part(job: Job, language: str, assumptions: Sequence[str] = ()) -> Part:
    """How every prompt of a research job begins."""
    state = await job.state()
    assert state.created
    text = PROMPTS.render(
        "question",
        today=state.created.date().isoformat(),
        question=state.request.question,
        instructions=state.request.options.instructions,
        language=language,
        assumptions=assumptions,
    )
    return Part(text)
