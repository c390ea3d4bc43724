"""The sources that a step has opened, and which of their passages the model gets to read."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import zip_longest
from typing import TypeVar

from paperlathe.document import Block, Document
from paperlathe.model import Part, estimate_tokens
from paperlathe.research import Origin, Quote
from paperlathe.retrieval.passages import Passages
from paperlathe.retrieval.quotes import QuoteFinder
from paperlathe.retrieval.search import Index
from paperlathe.retrieval.table_rows import heads_above, pipe_row

T = TypeVar("T")
BLOCK_CHARS = 5000
HITS = 12
Place = tuple[str, int]
"""A source's id and the position of one of its blocks."""


def interleaved(rankings: Iterable[Sequence[T]]) -> list[T]:
    """Every ranking's first, then every ranking's second..."""
    return [each for rank in zip_longest(*rankings) for each in rank if each is not None]


def _pieces(block: Block) -> Iterator[Block]:
    """A plain text or a tool's result may be one block that no prompt could hold."""
    if len(block.text) <= BLOCK_CHARS:
        yield block
        return
    most = f"{{1,{BLOCK_CHARS}}}"
    for piece in re.finditer(rf"(?s).{most}(?:\n|\Z)|.{most}[\s。]|.{most}", block.text):
        heads = heads_above(block.text, piece.start()) if block.grids else ""
        yield block.model_copy(update={"text": heads + piece[0], "grids": ()})


class Source:
    def __init__(self, origin: Origin, document: Document) -> None:
        self.origin = origin
        pieces = [
            p for block in document.blocks if block.kind != "reference" for p in _pieces(block)
        ]
        self.blocks = [block.model_copy(update={"id": str(at)}) for at, block in enumerate(pieces)]

    @cached_property
    def passages(self) -> Passages:
        return Passages(Document(title=self.origin.title, blocks=self.blocks))

    @cached_property
    def _finder(self) -> QuoteFinder:
        return QuoteFinder(self.blocks)

    def look_up(self, quote: str) -> list[Quote]:
        """Nothing if it is not there. A table's row comes with its caption and header."""
        if not (found := self._finder.find(quote)):
            return []
        block = self.blocks[int(found.blocks[0])]
        if found.cells:
            lines = [block.caption, *map(pipe_row, found.cells)]
            return [Quote(text=line, page=found.page) for line in lines if line]
        context = [block.caption, block.text.partition("\n")[0]] if block.kind == "table" else []
        texts = [text for text in context if text and text.strip("| .") not in found.quote]
        return [Quote(text=text, page=found.page) for text in (*texts, found.quote)]


class OpenSources:
    def __init__(self) -> None:
        self.sources: dict[str, Source] = {}
        self._shown: set[Place] = set()

    def add(self, prefix: str, origin: Origin, document: Document) -> str:
        name = f"{prefix}{1 + sum(each.startswith(prefix) for each in self.sources)}"
        self.sources[name] = Source(origin, document)
        return name

    def search_documents(self, query: str) -> list[Place]:
        places, index = self._documents
        return self._unread(places[at] for at, _ in index.search(query, HITS * 4))[:HITS]

    def search_source(self, name: str, query: str) -> list[Place]:
        """The matches, and then the opening, which serves where the query's words do not."""
        source = self.sources[name]
        found = [*source.passages.search(query, HITS * 4), *source.blocks[:HITS]]
        return self._unread((name, int(block.id)) for block in found)[:HITS]

    def excerpts(self, rankings: Iterable[Sequence[Place]], tokens: int) -> list[Part]:
        """The best of each ranking, in reading order. They are not offered again."""
        ranks: dict[Place, int] = {}
        for rank, (name, at) in enumerate(interleaved(rankings), 1):
            around = self.sources[name].passages.around([str(at)])
            for place in [(name, at), *((name, int(block.id)) for block in around)]:
                cost = estimate_tokens(self._block(place).markdown)
                if place not in ranks and cost <= tokens:
                    ranks[place], tokens = rank, tokens - cost
        self._shown.update(ranks)
        parts = []
        for name, source in self.sources.items():
            if places := sorted(place for place in ranks if place[0] == name):
                parts.append(Part(f"# Source {name}: {source.origin.title}"))
                parts += [Part(self._excerpt(place), drop=ranks[place]) for place in places]
        return parts

    def _excerpt(self, place: Place) -> str:
        before = reversed(self.sources[place[0]].blocks[: place[1]])
        heading = next((f", under “{b.text[:80]}”" for b in before if b.kind == "heading"), "")
        return f"[{place[0]}{heading}]\n{self._block(place).markdown}"

    def _block(self, place: Place) -> Block:
        return self.sources[place[0]].blocks[place[1]]

    def _unread(self, places: Iterable[Place]) -> list[Place]:
        fresh = (place for place in dict.fromkeys(places) if place not in self._shown)
        return [place for place in fresh if self._block(place).kind not in ("heading", "title")]

    @cached_property
    def _documents(self) -> tuple[list[Place], Index]:
        places, texts = [], []
        for name, source in self.sources.items():
            for at, block in enumerate(source.blocks if source.origin.kind == "document" else []):
                places.append((name, at))
                texts.append(f"{source.origin.title} {block.caption or ''} {block.text}")
        return places, Index(texts)
