"""Turns what a model says it read into findings, by looking it up."""

from collections.abc import Iterable, Mapping

from pydantic import BaseModel

from paperlathe.errors import BadReply
from paperlathe.research import Finding
from paperlathe.research.links import has_link
from paperlathe.research.numbers import unbacked_numbers
from paperlathe_researcher.open_sources import Source

QUOTE_CHARS = 2500


class DraftFinding(BaseModel):
    statement: str
    source: str
    quotes: list[str]


def ground(
    noted: Iterable[DraftFinding], sources: Mapping[str, Source]
) -> tuple[list[Finding], list[tuple[DraftFinding, str]]]:
    """Those that hold, and the others, each with its fault."""
    findings, faulty = [], []
    for each in noted:
        try:
            findings.append(_finding(each, sources))
        except BadReply as error:
            faulty.append((each, str(error)))
    return findings, faulty


def _finding(noted: DraftFinding, sources: Mapping[str, Source]) -> Finding:
    if not (source := sources.get(noted.source.strip("[] "))):
        raise BadReply(f"There is no source {noted.source!r}.")
    if has_link(noted.statement):
        raise BadReply("The statement holds a URL or a link.")
    if not noted.quotes or sum(map(len, noted.quotes)) > QUOTE_CHARS:
        raise BadReply(f"The finding needs quotes, of at most {QUOTE_CHARS} characters in all.")
    quotes = []
    for quote in noted.quotes:
        if not (found := source.look_up(quote)):
            raise BadReply(f"{noted.source} does not have these words in one piece: {quote!r}.")
        quotes += found
    texts = [source.origin.title, *(quote.text for quote in quotes)]
    if numbers := unbacked_numbers(noted.statement, texts):
        raise BadReply(f"Its quotes do not have {', '.join(numbers)}.")
    statement = " ".join(noted.statement.split())
    return Finding(statement=statement, origin=source.origin, quotes=list(dict.fromkeys(quotes)))
