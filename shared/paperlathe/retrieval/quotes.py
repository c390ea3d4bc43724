"""Looks a model's quote up in the document, and reads the numbers in it."""

import math
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate

from paperlathe.document import Block
from paperlathe.plan import Passage

SIGNIFICANT = set("+-=<>/%")
DASHES = str.maketrans("−–—‐‑", "-----")
# In JSON, a model's unescaped `\beta` or `\frac` arrives as a control character and a stump.
LOST_BACKSLASHES = str.maketrans({"\b": r"\b", "\f": r"\f", "\t": r"\t", "\r": r"\r"})
SHORTEST_QUOTE = 3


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


def _plain(block: Block) -> str:
    return "\n".join(filter(None, [block.caption, block.text]))


class QuoteFinder:
    def __init__(self, blocks: Sequence[Block]) -> None:
        self._blocks = blocks
        kept = [list(_significant(_plain(block))) for block in blocks]
        self._offsets = [[at for at, _ in each] for each in kept]
        self._starts = [0, *accumulate(map(len, kept))]
        self._text = "".join(char for each in kept for _, char in each)

    def find(self, quote: str, near: Sequence[str] = ()) -> Passage | None:
        """The document's own words for the quote, from the blocks in `near` if it is there."""
        needle = "".join(char for _, char in _significant(restore_backslashes(quote)))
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
        )

    def _index(self, position: int) -> int:
        return bisect_right(self._starts, position) - 1

    def _excerpt(self, index: int, start: int, end: int) -> str:
        block, base = self._blocks[index], self._starts[index]
        text, offsets = _plain(block), self._offsets[index][max(start - base, 0) : end - base]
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


WORDS = "zero one two three four five six seven eight nine ten eleven twelve"
NUMBER_WORDS = {word: float(n) for n, word in enumerate(WORDS.split())} | {
    "single": 1.0,
    "half": 0.5,
    "twice": 2.0,
    "twenty": 20.0,
    "fifty": 50.0,
    "hundred": 100.0,
    "thousand": 1000.0,
}
SCALES = {"%": 0.01, "k": 1e3, "thousand": 1e3, "m": 1e6, "million": 1e6, "万": 1e4, "billion": 1e9}
DECIMAL = r"(?:\d{1,3}(?:,\d{3})+(?!\d)|\d*\.\d+|\d+)(?:e[-+]?\d{1,3})?"
NUMBER = re.compile(
    rf"(?P<minus>-\s*)?(?:(?P<factor>{DECIMAL})\s*(?:times|cdot|[×·x*])\s*(?=10\s*\^))?"
    rf"(?P<base>{DECIMAL})"
    rf"(?:\s*\^\s*\(?(?P<power>[-+]?\s*(?:\d*\.\d+|\d+))|\s*/\s*(?P<divisor>{DECIMAL}))?"
    rf"(?:\s*(?P<scale>{'|'.join(SCALES)})(?![a-z]))?"
)


def numbers_in(quote: str) -> list[float]:
    """Every value that the text can be read to state: `10^{-8}`, `4,000`, `100K`, `six`."""
    text = re.sub("[⁰¹²³⁴-⁹⁻]+", r"^\g<0>", quote)
    text = unicodedata.normalize("NFKC", text).translate(DASHES).casefold()
    text = re.sub(r"_\{[^{}]*\}|_\w", " ", text)
    text = re.sub(r"\\[td]?frac\{([\d.]+)\}\{([\d.]+)\}", r"\1/\2", text)
    text = re.sub(r"\\(?:text|mathrm|[,;!])|[{}$\\]", "", text)
    found = [NUMBER_WORDS[word] for word in re.findall("[a-z]+", text) if word in NUMBER_WORDS]
    for match in NUMBER.finditer(text):
        values = list(_readings(match))
        found += values + ([-value for value in values] if match["minus"] else [])
    return found


def _readings(match: re.Match[str]) -> Iterator[float]:
    def number(group: str, default: float = 1.0) -> float:
        return float(re.sub(r"[,\s]", "", match[group])) if match[group] else default

    try:
        value = number("factor") * math.pow(number("base"), number("power")) / number("divisor")
    except (OverflowError, ValueError, ZeroDivisionError):
        return
    yield value
    if match["scale"]:
        yield value * SCALES[match["scale"]]
    if match["divisor"]:
        yield from (number("base"), number("divisor"))
    if match["power"] and number("base") != 10:
        yield from (number("base"), number("power"))
    if "," in match["base"]:
        yield from map(float, match["base"].split(","))


def states(quote: str, value: float) -> bool:
    return any(math.isclose(value, number, rel_tol=1e-9) for number in numbers_in(quote))
