"""Keeps those of a model's requirements that the document bears out, and says what is lacking."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from pydantic import BaseModel, Field

from paperlathe.document import Block, Document
from paperlathe.errors import BadReply
from paperlathe.plan import Claim, Passage, Requirement, RequirementKind, SetAside
from paperlathe.retrieval.passages import Passages
from paperlathe.retrieval.quotes import QuoteFinder, restore_backslashes, states

QUOTABLE_WHOLE = ("equation", "algorithm", "table", "figure", "code")
QUOTE_CHARS = 600


class DraftRequirement(BaseModel):
    kind: RequirementKind
    text: str = Field(min_length=1)
    blocks: list[str] = []
    quote: str = ""
    value: float | None = Field(None, allow_inf_nan=False)


class DraftClaim(BaseModel):
    text: str
    blocks: list[str] = []
    quote: str
    value: float = Field(allow_inf_nan=False)
    not_run: str | None = None


class DraftSetAside(BaseModel):
    blocks: list[str]
    reason: str = Field(min_length=1)


class Draft(BaseModel):
    requirements: list[DraftRequirement]
    set_aside: list[DraftSetAside] = []
    claims: list[DraftClaim] = []
    assumptions: list[str] = []
    open_questions: list[str] = []


@dataclass
class Extracted:
    """Requirements and claims have no ids yet."""

    requirements: list[Requirement] = field(default_factory=list)
    set_aside: list[SetAside] = field(default_factory=list)
    claims: list[Claim] = field(default_factory=list)
    assumptions: list[str] = field(default_factory=list)
    open_questions: list[str] = field(default_factory=list)

    def extend(self, other: "Extracted") -> None:
        for name, items in vars(other).items():
            mine = getattr(self, name)
            for item in items:
                if item not in mine:
                    mine.append(item)


def label_of(block: Block) -> str:
    if block.kind == "equation":
        return f"Equation ({block.label})" if block.label else "Equation"
    return block.label or block.kind.capitalize()


class Grounding:
    """Gathers drafts over one part of a document, so a second try need only mend the first."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        self._blocks = {block.id: block for block in blocks}
        self._finder = QuoteFinder(blocks)
        self._labels = Passages(Document(title="", blocks=list(blocks)))
        self.kept = Extracted()
        self.answered = False
        self.rejected: list[str] = []

    @property
    def uncovered(self) -> list[Block]:
        """Numbered equations and algorithms that are neither required nor set aside."""
        covered = {each for kept in self.kept.requirements for each in kept.source.blocks}
        covered |= {each.block for each in self.kept.set_aside}
        return [
            block
            for block in self._blocks.values()
            if (block.kind == "algorithm" or (block.kind == "equation" and block.label))
            and block.id not in covered
        ]

    def take(self, draft: Draft) -> None:
        """Keep what holds; raise `BadReply` about the rest."""
        self.answered, self.rejected = True, []
        found = Extracted(
            assumptions=list(map(restore_backslashes, draft.assumptions)),
            open_questions=list(map(restore_backslashes, draft.open_questions)),
        )
        for item in [*draft.requirements, *draft.claims]:
            try:
                if isinstance(item, DraftRequirement):
                    found.requirements.append(self.requirement(item))
                elif isinstance(item, DraftClaim):
                    found.claims.append(self._claim(item))
            except BadReply as error:
                self.rejected.append(str(error))
        found.set_aside = [
            SetAside(block=block.id, label=label_of(block), reason=aside.reason)
            for aside in draft.set_aside
            for block in self._named(aside.blocks)
        ]
        self.kept.extend(found)
        faults = self.rejected + [
            f"{label_of(block)} [{block.id}] is in no requirement's `blocks` and is not set aside."
            for block in self.uncovered
        ]
        if faults:
            listing = "\n".join(f"- {fault}" for fault in faults)
            raise BadReply(
                f"{listing}\nEverything else was kept. Reply with the same JSON shape, holding "
                "only the corrected and the missing items."
            )

    def requirement(self, draft: DraftRequirement) -> Requirement:
        numeric = draft.kind == "hyperparameter"
        if numeric and draft.value is None:
            raise BadReply(
                f"{draft.text!r}: a hyperparameter needs its number in `value`. "
                "If it is not one number, use another kind."
            )
        value = draft.value if numeric else None
        source = self._source(draft, value)
        text = restore_backslashes(draft.text)
        return Requirement(id="", kind=draft.kind, text=text, source=source, value=value)

    def whole(self, block: Block) -> Requirement:
        """The requirement to implement one equation or algorithm as it is printed."""
        kind: RequirementKind = "equation" if block.kind == "equation" else "algorithm"
        text = f"Implement {label_of(block)} as printed."
        return self.requirement(DraftRequirement(kind=kind, text=text, blocks=[block.id]))

    def _named(self, names: Sequence[str]) -> list[Block]:
        """Blocks by id or by label. Unlike an id, a label outlives a change to the reader."""
        found: list[Block] = []
        for name in names:
            found += [self._blocks[name]] if name in self._blocks else self._labels.mentioned(name)
        return found

    def _claim(self, draft: DraftClaim) -> Claim:
        source, text = self._source(draft, draft.value), restore_backslashes(draft.text)
        return Claim(id="", text=text, value=draft.value, source=source, not_run=draft.not_run)

    def _source(self, draft: DraftRequirement | DraftClaim, value: float | None) -> Passage:
        if unknown := [name for name in draft.blocks if not self._named([name])]:
            raise BadReply(f"{draft.text!r}: the document has no {', '.join(unknown)}.")
        named = self._named(draft.blocks)
        ids = [block.id for block in named]
        if draft.quote.strip():
            passage = self._finder.find(draft.quote, ids)
            if passage is None:
                raise BadReply(
                    f"{draft.text!r}: the quote {draft.quote!r} is not in the document. "
                    "Copy one unbroken run of its text, exactly."
                )
        elif whole := next((block for block in named if block.kind in QUOTABLE_WHOLE), None):
            quote = (whole.caption or whole.text)[:QUOTE_CHARS]
            quote = f"${whole.text}$" if whole.kind == "equation" else quote
            passage = Passage(blocks=[whole.id], page=whole.page, quote=quote)
        else:
            raise BadReply(f"{draft.text!r}: give a `quote`, or name an equation or algorithm.")
        if value is not None and not states(passage.quote, value):
            raise BadReply(
                f"{draft.text!r}: the value {value:g} does not stand in its quote, which reads "
                f"{passage.quote!r}. Correct the value, or quote the words that give it."
            )
        blocks = list(dict.fromkeys([*passage.blocks, *ids]))
        return passage.model_copy(update={"blocks": blocks})
