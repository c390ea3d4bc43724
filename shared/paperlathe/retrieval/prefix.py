"""The start that a job's prompts share, from its plan to its audit, so that it is cached once."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol, Self

from paperlathe.document import Block, Document
from paperlathe.model import Model, Part, Prompt, Templates
from paperlathe.plan import Claim, Requirement
from paperlathe.retrieval.excerpts import (
    CONTEXT,
    FORMULAS,
    cited_blocks,
    crops_of,
    passage_parts,
    requirement_part,
)
from paperlathe.retrieval.figures import figure_parts, method_figures
from paperlathe.retrieval.masking import text_without_results
from paperlathe.runtime.job import Job

PROMPTS = Templates("paperlathe.retrieval")


async def uses_prefix(job: Job, model: Model, role: str) -> bool:
    """Each model has a cache of its own, and the coder's gets the most calls."""
    wanted = job.settings.shared_prefix
    if not (await model.has_cache(role) if wanted is None else wanted):
        return False
    return await model.name(role) == await model.name("coder")


class Found(Protocol):
    """What was found in the document, which its plan then holds too."""

    @property
    def requirements(self) -> Sequence[Requirement]: ...
    @property
    def claims(self) -> Sequence[Claim]: ...
    @property
    def assumptions(self) -> Sequence[str]: ...


@dataclass(frozen=True)
class SharedPrefix:
    system: str
    passages: Sequence[Part]
    """The document's own words and pictures, which is all that a second reader may see."""
    requirements: Sequence[Part]
    """With the assumptions."""

    @classmethod
    async def of(cls, job: Job, kind: str, document: Document, found: Found) -> Self:
        """The document must already be without the results of `found.claims`."""
        # Claude shares nothing between a prompt with a picture and one without, so there is one.
        picture = await figure_parts(job, method_figures(document.blocks)[:1], CONTEXT)
        picture = picture or await crops_of(job, _formulas(document, found)[:1], CONTEXT)
        return cls(
            PROMPTS.render("prefix", source=kind),
            _cached_for_an_hour([*passage_parts(document, found.requirements), *picture]),
            _cached_for_an_hour(requirement_parts(found)),
        )

    def followed_by(self, parts: Iterable[Part]) -> Prompt:
        """No part or picture stands twice."""
        every = (*self.passages, *self.requirements, *parts)
        first: dict[object, Part] = {}
        for part in every:
            first.setdefault(part.images or part.text, part)
        return Prompt(self.system, list(first.values()))


def rules_part(rules: str) -> Part:
    """What would else be the system prompt."""
    return Part(f"# Your task\n\n{rules}")


def requirement_parts(found: Found) -> list[Part]:
    """Each assumption is a part, so that the cache still has the others once the plan adds some."""
    lines = [f"- {text_without_results(each, found.claims)}" for each in found.assumptions]
    heading = ["# Assumptions already made"] if lines else []
    return [requirement_part(found.requirements, found.claims), *map(Part, [*heading, *lines])]


def _formulas(document: Document, found: Found) -> list[Block]:
    cited = cited_blocks(document, found.requirements)
    return [block for block in cited if block.crop and block.kind in FORMULAS]


def _cached_for_an_hour(parts: Sequence[Part]) -> list[Part]:
    """Planning, writing and repairing each take longer than the usual five minutes."""
    return [*parts[:-1], *(replace(last, cache=True, for_an_hour=True) for last in parts[-1:])]
