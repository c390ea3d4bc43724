"""The paper's own words for some requirements: what they cite, and what defines its symbols."""

import re
from collections.abc import Iterator, Sequence

from paperlathe.document import Block, Document
from paperlathe.plan import Requirement
from paperlathe.retrieval.excerpts import FORMULAS, cited_blocks
from paperlathe.retrieval.passages import Passages

DEFINITION_CHARS = 2000
"""For what stands elsewhere in the paper. What the cited formulas use directly comes first."""

_FONT = r"\\(?:math[a-z]+|text[a-z]*|operatorname|boldsymbol|bm)\s*"
_SYMBOL = rf"(?:\\(?:hat|bar|tilde|widehat|widetilde)\s*\{{?)?(?:{_FONT}\{{[^{{}}]+\}}|\\[A-Za-z]+|[^\W\d_])"  # noqa: E501
_SCRIPTS = r"\}?(?:\s*[_^]\s*(?:\{(?:[^{}]|\{[^{}]*\})*\}|\\[A-Za-z]+|\w))*"
_DEFINED = re.compile(
    rf"(?:^|[$,;&]|\\\\|\\q?quad|\\begin\{{\w+\}})[\s&]*({_SYMBOL}){_SCRIPTS}\s*"
    r"(?:(?:(?:\\left)?\([^()=]*\))?[\s&]*(?::?=|\\(?:coloneqq|triangleq|equiv|gets|in)\b)"
    r"|\$\s+(?:is|are|be|denotes?|represents?|stands for)\b)"
)
_SENTENCE_END = re.compile(r"(?<=[.?!])\s+(?=[A-Z])|(?<=。)")


def paper_blocks(
    document: Document, requirements: Sequence[Requirement]
) -> tuple[list[Block], list[Block]]:
    """The cited blocks with their context, and definitions from elsewhere, cut to a sentence."""
    passages = Passages(document)
    near = passages.around(block.id for block in cited_blocks(document, requirements))
    position = {block.id: at for at, block in enumerate(document.blocks)}
    defining: dict[str, list[Block]] = {}
    for block in document.blocks:
        for symbol, definition in _definitions(block):
            defining.setdefault(symbol, []).append(definition)
    shown = {block.id for block in near}
    formulas = [block for block in near if block.kind in FORMULAS]
    far: list[Block] = []
    room = DEFINITION_CHARS
    for formula in formulas:
        wanted = [block for block in passages.mentioned(formula.text) if block.kind in FORMULAS]
        for symbol in dict.fromkeys(map(_name, re.findall(_SYMBOL, formula.text))):
            candidates = defining.get(symbol, [])
            if candidates and not any(each.id in shown for each in candidates):
                earlier = [each for each in candidates if position[each.id] < position[formula.id]]
                wanted.append(earlier[-1] if earlier else candidates[0])
        for block in wanted:
            if block.id not in shown and block not in far and len(block.text) <= room:
                room -= len(block.text)
                far.append(block)
                formulas += [block] if block.kind in FORMULAS else []
    return near, sorted(far, key=lambda block: position[block.id])


def _definitions(block: Block) -> Iterator[tuple[str, Block]]:
    if block.kind == "equation":
        yield from ((_name(symbol), block) for symbol in _DEFINED.findall(block.text))
    elif block.kind in ("paragraph", "list"):
        for sentence in _SENTENCE_END.split(block.text):
            for symbol in _DEFINED.findall(sentence):
                yield _name(symbol), block.model_copy(update={"text": sentence})


def _name(symbol: str) -> str:
    return re.sub(rf"{_FONT}|[{{}}\s]", "", symbol)
