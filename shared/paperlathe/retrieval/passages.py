"""Finding the blocks of a document that a query or a mention points to."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from paperlathe.document import Block, Document
from paperlathe.retrieval.search import Index

_NAMES = {
    "equation": r"eq(?:uation|n)?s?|formula[es]?|(?<![方模形格样])式|方程",
    "table": r"tab(?:le)?s?|(?<![代发列])表",
    "figure": r"fig(?:ure)?s?|图",
    "algorithm": r"alg(?:orithm|o)?s?|算法",
    "heading": r"(?:sub)?sec(?:tion|t)?s?|appendix|appendices|chapters?"
    r"|§+|附录|第(?=[\d. ]+[节章])",
}
_NUMBER = r"(?:(?:[A-Z]\.?)?\d+(?:\.\d+)*[a-z]?|[IVX]+(?:-[A-Z])?|[A-Z])(?![A-Za-z\d])"
_ITEM = rf"\(?{_NUMBER}\)?"
_DASH = r"\s?(?:-+|–|—|to|至|到)\s?"
_MENTION = re.compile(
    r"(?<![A-Za-z])(?i:"
    + "|".join(f"(?P<{kind}>{name})" for kind, name in _NAMES.items())
    + rf")(?![a-z])\.?[\s~]*(?P<numbers>{_ITEM}"
    + rf"(?:(?:{_DASH}|,? (?:and|&) |, ?|[、和与]){_ITEM})*)"
)
_HEADING_NUMBER = re.compile(rf"(?:(?i:appendix|chapter|section)\s+|附录\s*|第\s*)?({_NUMBER})")
_DEFINES = re.compile(
    r"[\s,.，]*(?:(?:where|here|with|in which|for (?:all|some|each|any)|and|such that)\b"
    r"|其中|式中|这里|此处)",
    re.I,
)
_LONGEST_RANGE = 30
_PROSE = ("paragraph", "list")
ASIDES = ("table", "figure", "algorithm", "footnote")
"""Kinds that a typesetter may put in the middle of a sentence."""


def defines_symbols(block: Block) -> bool:
    """Whether this block, coming after an equation, goes on with its sentence."""
    return block.kind in _PROSE and bool(_DEFINES.match(block.text) or block.text[:1].islower())


def equation_context(blocks: Sequence[Block], at: int) -> list[int]:
    """The positions of the prose that leads into an equation and of that which explains it."""
    found = []
    before = _next_prose(blocks, range(at - 1, -1, -1))
    if before is not None:
        found.append(before)
    after = _next_prose(blocks, range(at + 1, len(blocks)))
    if after is not None and defines_symbols(blocks[after]):
        found.append(after)
        listed = after + 1 < len(blocks) and blocks[after + 1].kind == "list"
        if listed and len(blocks[after].text) < 40:
            found.append(after + 1)
    return found


def _next_prose(blocks: Sequence[Block], positions: range) -> int | None:
    for at in positions[:_LONGEST_RANGE]:
        if blocks[at].kind not in ("equation", *ASIDES):
            return at if blocks[at].kind in _PROSE else None
    return None


class Passages:
    def __init__(self, document: Document) -> None:
        self._blocks = document.blocks
        self._position = {block.id: at for at, block in enumerate(self._blocks)}
        self._labelled: dict[tuple[str, str], list[int]] = defaultdict(list)
        for at, block in enumerate(self._blocks):
            for number in _numbers_of(block):
                self._labelled[block.kind, number].append(at)

    def search(self, query: str, limit: int = 10) -> list[Block]:
        """What the query mentions by number, then the best matches for its words."""
        ranked = (at for at, _ in self._index.search(query, limit))
        found = dict.fromkeys([*self._mentioned(query), *ranked])
        return [self._blocks[at] for at in found][:limit]

    def mentioned(self, text: str) -> list[Block]:
        """The blocks that "Eq. 3" or "表2" names; for a section, its heading and all under it."""
        return [self._blocks[at] for at in self._mentioned(text)]

    def around(self, block_ids: Iterable[str]) -> list[Block]:
        """These blocks in reading order, with the prose that introduces them and defines their
        symbols. Unknown ids are left out."""
        found: set[int] = set()
        for at in (self._position[name] for name in block_ids if name in self._position):
            found.update([at, *self._context(at)])
        return [self._blocks[at] for at in sorted(found)]

    def _context(self, at: int) -> list[int]:
        block = self._blocks[at]
        if block.kind == "equation":
            return equation_context(self._blocks, at)
        if block.kind in ("algorithm", "table", "figure", "code", "list"):
            before = _next_prose(self._blocks, range(at - 1, -1, -1))
            citing = sorted(self._citing.get(at, []), key=lambda other: abs(other - at))
            return citing[:2] or ([] if before is None else [before])
        found = []
        for other in range(at + 1, len(self._blocks)):
            if self._blocks[other].kind != "equation":
                break
            found += [other, *equation_context(self._blocks, other)]
        return found

    @cached_property
    def _index(self) -> Index:
        texts, heading = [], ""
        for at, block in enumerate(self._blocks):
            heading = block.text if block.kind == "heading" else heading
            words = [heading, block.caption or "", block.text]
            if block.kind == "equation":
                # A formula has few words of its own to be found by.
                words += [self._blocks[n].text[-200:] for n in equation_context(self._blocks, at)]
            texts.append(" ".join(words))
        return Index(texts)

    @cached_property
    def _citing(self) -> dict[int, list[int]]:
        citing = defaultdict(list)
        for at, block in enumerate(self._blocks):
            if block.kind in _PROSE:
                for key in dict.fromkeys(_mentions(block.text)):
                    for target in self._labelled.get(key, []):
                        citing[target].append(at)
        return citing

    def _mentioned(self, text: str) -> list[int]:
        found: list[int] = []
        for kind, number in _mentions(text):
            for at in self._labelled.get((kind, number), []):
                found += self._section(at) if kind == "heading" else [at]
        return list(dict.fromkeys(found))

    def _section(self, start: int) -> range:
        level = self._blocks[start].level or 1
        for at in range(start + 1, len(self._blocks)):
            block = self._blocks[at]
            if block.kind == "title" or (block.kind == "heading" and (block.level or 1) <= level):
                return range(start, at)
        return range(start, len(self._blocks))


def _mentions(text: str) -> Iterator[tuple[str, str]]:
    for found in _MENTION.finditer(unicodedata.normalize("NFKC", text)):
        kind = next(kind for kind in _NAMES if found[kind])
        yield from ((kind, number) for number in _expand(found["numbers"]))


def _expand(numbers: str) -> list[str]:
    """`(3)-(5)` is 3, 4 and 5. `3-1` may also be one number, as Chinese papers write it."""
    found = re.findall(_NUMBER, numbers)
    for first, last in re.findall(rf"(?<![.\d])(\d{{1,4}})\)?{_DASH}\(?(\d{{1,4}})\b", numbers):
        if int(last) - int(first) <= _LONGEST_RANGE:
            found += map(str, range(int(first), int(last) + 1))
    if re.fullmatch(r"\(?\d+-\d+\)?", numbers):
        found.insert(0, numbers.strip("()"))
    return found


def _numbers_of(block: Block) -> set[str]:
    if block.kind == "heading":
        found = _HEADING_NUMBER.match(block.text)
        return {found[1]} if found else set()
    label = unicodedata.normalize("NFKC", block.label or "")
    found = re.search(rf"(?<![A-Za-z\d])(\d+-\d+|{_NUMBER})\W*$", label)
    if not found:
        return set()
    return {found[1], re.sub(r"(?<=\d)[a-z]$", "", found[1])}
