"""Looks a model's quote up in the document."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate

from paperlathe.document import Block
from paperlathe.plan import Passage
from paperlathe.retrieval.table_rows import quoted_cells
from paperlathe.retrieval.values import DASHES

SIGNIFICANT = set("+-=<>/%")
# In JSON, a model's unescaped `\beta` or `\frac` arrives as a control character and a stump.
LOST_BACKSLASHES = str.maketrans({"\b": r"\b", "\f": r"\f", "\t": r"\t", "\r": r"\r"})
SHORTEST_QUOTE = 3
EQUATION_TAG = re.compile(r"\\tag\*?\s*\{([^{}]*)\}")


def restore_backslashes(text: str) -> str:
    return re.sub(r"\n(?=(?:u|abla|eq)\b)", r"\\n", text.translate(LOST_BACKSLASHES))


def _significant(text: str) -> Iterator[tuple[int, str]]:
    """The characters that a quote must get right: not case, spacing, markup or punctuation."""
    for at, raw in enumerate(text.translate(DASHES)):
        decimal_point = raw == "." and text[at + 1 : at + 2].isdigit()
        for char in unicodedata.normalize("NFKC", raw).casefold():
            if char.isalnum() or decimal_point or char in SIGNIFICANT or _is_symbol(char):
                yield at, char


def _is_symbol(char: str) -> bool:
    return not char.isascii() and unicodedata.category(char) == "Sm"


def plain_text(block: Block) -> str:
    return "\n".join(filter(None, [block.caption, block.text]))


class QuoteFinder:
    def __init__(self, blocks: Sequence[Block]) -> None:
        self._blocks = blocks
        kept = [list(_significant(plain_text(block))) for block in blocks]
        self._offsets = [[at for at, _ in each] for each in kept]
        self._starts = [0, *accumulate(map(len, kept))]
        self._text = "".join(char for each in kept for _, char in each)

    def find(self, quote: str, near: Sequence[str] = ()) -> Passage | None:
        """The document's own words for the quote, from the blocks in `near` if it is there."""
        quote = restore_backslashes(quote)
        if passage := self._find(quote, near):
            return passage
        # A prompt shows an equation with its number as a `\tag`, which is not in its text.
        labels = {label.strip() for label in EQUATION_TAG.findall(quote)}
        tagged = [b.id for b in self._blocks if b.kind == "equation" and b.label in labels]
        passage = self._find(EQUATION_TAG.sub("", quote), tagged) if tagged else None
        return passage if passage and set(passage.blocks) & set(tagged) else None

    def _find(self, quote: str, near: Sequence[str]) -> Passage | None:
        needle = "".join(char for _, char in _significant(quote))
        if len(needle) < SHORTEST_QUOTE:
            return None
        starts = [match.start() for match in re.finditer(re.escape(needle), self._text)]
        if not starts:
            return None
        start = next((s for s in starts if self._blocks[self._index(s)].id in near), starts[0])
        end = start + len(needle)
        span = range(self._index(start), self._index(end - 1) + 1)
        return Passage(
            blocks=[self._blocks[index].id for index in span],
            page=self._blocks[span[0]].page,
            quote=" ".join(self._excerpt(index, start, end) for index in span),
            cells=self._cells(span[0], start, end) if len(span) == 1 else [],
        )

    def _cells(self, index: int, start: int, end: int) -> list[list[str]]:
        block, base, offsets = self._blocks[index], self._starts[index], self._offsets[index]
        caption = len(plain_text(block)) - len(block.text)
        first, last = offsets[start - base] - caption, offsets[end - 1 - base] - caption
        return quoted_cells(block, first, last + 1)

    def _index(self, position: int) -> int:
        return bisect_right(self._starts, position) - 1

    def _excerpt(self, index: int, start: int, end: int) -> str:
        block, base = self._blocks[index], self._starts[index]
        text, offsets = plain_text(block), self._offsets[index][max(start - base, 0) : end - base]
        if block.kind == "equation":
            return f"${block.text}$"
        if not offsets:
            return ""
        left, right = offsets[0], offsets[-1] + 1
        # Widen to whole numbers, words and formulas, or "0.9" could be quoted from "0.999".
        for whole in re.finditer(r"\$[^$]{1,300}\$|\d[\d.,]*\d|[A-Za-z]+", text):
            if whole.start() < right and whole.end() > left:
                left, right = min(left, whole.start()), max(right, whole.end())
        return text[left:right]
