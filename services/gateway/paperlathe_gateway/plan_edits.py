"""Holds a plan that a user edited to the document, as a model's plan is held. Pure."""

import math
from collections.abc import Iterator, Sequence

from paperlathe.cell_results import CellResult, results_in
from paperlathe.document import Block, Document
from paperlathe.plan import Claim, CodePlan, Passage, Requirement
from paperlathe.retrieval.quotes import QuoteFinder, plain_text
from paperlathe.retrieval.values import printed_digits, states, with_whole_numbers


def source_faults(plan: CodePlan, document: Document, earlier: CodePlan | None) -> list[str]:
    """What the earlier plan had too was checked then, by the rules of that time."""
    cited = [(item.id, block) for item in plan.requirements for block in item.source.blocks]
    cited += [(claim.id, block) for claim in plan.claims for block in claim.source.blocks]
    cited += [(id, block) for id, source in _originals(plan) for block in source.blocks]
    cited += [(aside.label, aside.block) for aside in plan.set_aside]
    if unknown := [(name, block) for name, block in cited if block not in document.by_id]:
        return [
            f"{n} names block {block}, which the document does not have." for n, block in unknown
        ]
    known = list(map(_facts, _items(earlier))) if earlier else []
    edited = [each for each in _items(plan) if _facts(each) not in known]
    faults = [f"{each.id}: {fault}" for each in edited for fault in _faults(each, document)]
    quoted = [each.source for each in _items(earlier)] if earlier else []
    quoted += [source for _, source in _originals(earlier)] if earlier else []
    for id, source in _originals(plan):
        blocks = [document.by_id[each] for each in source.blocks]
        if source not in quoted and (fault := _quote_fault(source, blocks)):
            faults.append(f"What {id} departs from: {fault}")
    return faults


def with_departures(plan: CodePlan) -> CodePlan:
    """A number that rests on the user's own value is not the paper's, so it cannot reproduce it."""
    chosen = [each for each in plan.requirements if each.departs_from]
    experiments = []
    for each in plan.experiments:
        further = [
            f"The user asked for {own.id}: {own.text}"
            for own in chosen
            if each.name in plan.experiments_on(own.id)
        ]
        departures = list(dict.fromkeys([*each.departures, *further]))
        experiments.append(each.model_copy(update={"departures": departures}))
    return plan.model_copy(update={"experiments": experiments})


def _items(plan: CodePlan) -> list[Requirement | Claim]:
    return [*plan.requirements, *plan.claims]


def _originals(plan: CodePlan) -> list[tuple[str, Passage]]:
    return [(each.id, each.departs_from.source) for each in plan.requirements if each.departs_from]


def _facts(item: Requirement | Claim) -> object:
    if isinstance(item, Claim):
        return item.source, item.kind, item.value, item.spread, item.printed, item.cell
    return item.source, item.kind == "hyperparameter", item.numbers, item.departs_from


def _faults(item: Requirement | Claim, document: Document) -> Iterator[str]:
    blocks = [document.by_id[each] for each in item.source.blocks]
    if isinstance(item, Claim) and item.cell:
        if result := next((each for block in blocks for each in _results(item, block)), None):
            yield from _rounding_faults(item, result.text)
        else:
            yield "the table does not print that number and spread in that row and column."
        return
    if fault := _quote_fault(item.source, blocks):
        yield fault
    elif isinstance(item, Requirement) and item.kind == "hyperparameter" and not item.numbers:
        yield "a hyperparameter needs its number."
    else:
        quote = with_whole_numbers(item.source.quote, " ".join(map(plain_text, blocks)))
        for value in _stated(item):
            if not states(quote, value, in_any_unit=isinstance(item, Claim)):
                yield f"the value {value:.12g} does not stand in its quote."
        if isinstance(item, Claim) and item.kind == "number":
            yield from _rounding_faults(item, item.source.quote)


def _rounding_faults(claim: Claim, text: str) -> Iterator[str]:
    """The last printed digit is part of the tolerance."""
    if claim.printed != (digits := printed_digits(claim.value, text)):
        yield f"`printed` must be {digits!r}, as the document prints it."


def _stated(item: Requirement | Claim) -> Sequence[float]:
    """A value that is labelled as the user's own need not be the paper's."""
    if isinstance(item, Requirement):
        return [] if item.requested and item.departs_from else item.numbers
    return [item.value, *filter(None, [item.spread])] if item.kind == "number" else []


def _quote_fault(source: Passage, blocks: Sequence[Block]) -> str | None:
    found = QuoteFinder(blocks).find(source.quote, source.blocks)
    whole = [each for each in blocks if source.quote.strip("$") in (each.text, each.caption)]
    if not (found or whole):
        return "its quote is not in the blocks that it names. Copy the document's own words."
    page = found.page if found else whole[0].page
    return None if source.page in (None, page) else f"its quote is not on page {source.page}."


def _results(claim: Claim, block: Block) -> list[CellResult]:
    """Those in the claim's row and column that have its number and spread."""
    assert claim.cell
    return [
        result
        for grid in block.grids
        for cell in grid.cells
        if claim.source.page in (None, block.page)
        and (list(cell.heads), list(cell.labels)) == (claim.cell.heads, claim.cell.labels)
        for result in results_in(cell)
        if math.isclose(result.value, claim.value) and result.spread == claim.spread
    ]
