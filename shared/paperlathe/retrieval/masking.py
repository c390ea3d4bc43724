"""Hides the numbers that a program is expected to give from the models that write it."""

import re
from collections.abc import Iterable, Sequence

from paperlathe.document import Block, Document
from paperlathe.plan import Claim

HIDDEN = "[hidden]"
TELLING_DIGITS = 3
"""A shorter number, such as 0.5, may well be a setting where it stands away from its claim."""
METHOD_KINDS = ("equation", "algorithm", "code")


def without_results(document: Document, claims: Sequence[Claim]) -> Document:
    blocks = [_masked(block, claims) for block in document.blocks]
    return Document.model_validate(dict(document) | {"blocks": blocks})


def text_without_results(text: str, claims: Iterable[Claim]) -> str:
    return _hide(text, filter(_is_telling, claims))


def _masked(block: Block, claims: Sequence[Claim]) -> Block:
    anywhere = block.kind not in METHOD_KINDS
    hidden = [c for c in claims if block.id in c.source.blocks[:1] or (anywhere and _is_telling(c))]
    text = _hide(block.text, hidden)
    caption = block.caption and text_without_results(block.caption, claims)
    if (text, caption) == (block.text, block.caption):
        return block
    return block.model_copy(update={"text": text, "caption": caption, "crop": None, "grids": ()})


def _digits(claim: Claim) -> str:
    number = re.search(r"\d[\d,]*(?:\.\d+)?|\.\d+", claim.printed)
    return number[0].rstrip(",") if number and claim.kind == "number" else ""


def _is_telling(claim: Claim) -> bool:
    """Round numbers, such as 100, are as likely to be a size."""
    digits = _digits(claim)
    significant = re.sub(r"\D", "", digits if "." in digits else digits.rstrip("0,")).lstrip("0")
    return len(significant) >= TELLING_DIGITS


def _hide(text: str, claims: Iterable[Claim]) -> str:
    for digits in filter(None, map(_digits, claims)):
        text = re.sub(rf"(?<![\w.]){re.escape(digits)}(?!\.?\d)", HIDDEN, text)
    return text
