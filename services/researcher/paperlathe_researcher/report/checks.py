"""Whether a sentence of the report holds. Each reason is written for the model to act on."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from paperlathe.document import Block
from paperlathe.research.evidence import Evidence
from paperlathe.research.links import has_link, without_links
from paperlathe.research.numbers import unbacked_numbers
from paperlathe.retrieval.quotes import QuoteFinder
from paperlathe_researcher.report.prose import QUOTED, Kind, citations_in

SHORTEST_QUOTATION = 3
"""In words. Fewer in quotation marks are a term."""


@dataclass(frozen=True)
class SentenceChecker:
    evidence: Evidence
    question: str

    def reasons(self, sentence: str, kind: Kind) -> list[str]:
        found = ["The sentence holds a URL, a link or an image."] if has_link(sentence) else []
        cited, words = citations_in(without_links(sentence))
        if unknown := [each for each in cited if each not in self.evidence.ids]:
            found.append(f"No evidence has the id {', '.join(unknown)}.")
        # A heading has no room for a citation, so any evidence may bear it out.
        ids = cited or (self.evidence.ids if kind in ("heading", "head") else [])
        texts = [text for each in ids for text in self.evidence.texts(each)]
        if numbers := unbacked_numbers(words, texts if cited else [*texts, self.question]):
            found.append(f"No cited evidence has the number {', '.join(numbers)}.")
        if quotations := list(_quotations(words, kind)):
            blocks = [Block(kind="paragraph", text=text) for text in (*texts, self.question)]
            finder = QuoteFinder(blocks)
            if not all(map(finder.find, quotations)):
                found.append("No cited evidence has the quoted words.")
        return found


def _quotations(words: str, kind: Kind) -> Iterator[str]:
    marked = [match[0][1:-1] for match in QUOTED.finditer(words)]
    for quotation in marked or ([words] if kind == "quote" else []):
        if len(re.findall(r"[\u3040-\u9fff]{1,3}|\w+", quotation)) >= SHORTEST_QUOTATION:
            pieces = re.split(r"\.\.\.|…", quotation)
            yield from (piece for piece in pieces if re.search(r"\w{3}", piece))
