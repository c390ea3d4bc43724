"""Whether the numbers that a sentence states stand in its evidence."""

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal

from paperlathe.retrieval.values import DASHES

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
_SCALES = SCALES | {"percent": 0.01, "b": 1e9, "trillion": 1e12, "百万": 1e6, "亿": 1e8}
_NUMBER = re.compile(
    rf"(?:(?:(?P<factor>{DECIMAL})\s*(?:times|cdot|[×·x*])\s*)?10\s*\^\s*\(?(?P<power>[-+]?\d{{1,3}})"
    rf"|(?P<plain>{DECIMAL}))(?:\s*(?P<scale>{'|'.join(_SCALES)})(?![a-z]))?"
)
_NOT_A_QUANTITY = re.compile(
    r"\b(?i:tables?|fig(?:ure)?s?|eq(?:uation)?s?|sec(?:tion)?s?|algorithm|theorem)\.? ?\(?\d[\d.]*"
    r"|(?:[表图]|公式|算法) ?\d{1,2}(?![\d.%])|第 ?[\d.]+ ?[节章]"
    r"|(?<![A-Za-z\d\\])(?!(?:USD|EUR|RMB|CNY|x)\d)(?:[A-Za-zα-ω]+|[A-Z][A-Za-z]*-)\d+(?:\.\d+)?"
)
"""A cross-reference, or part of a name such as `L2` or `ResNet-50`."""
_ALGEBRA = re.compile(r"(?<![\d.^])(?<!\^\{)(?<!\^\{-)[012](?![\d.]|\s*\\(?:times|cdot|%))")
"""In a formula such as `1 - x`."""
MATHS = r"\$\$[^$`]+\$\$|(?<![\d\\])\$(?!\s)[^$`]+(?<![\s\\])\$(?!\d)"


@dataclass(frozen=True)
class Number:
    text: str
    value: float
    """Without its sign, which prose often gives in words."""
    scale: float = 1.0
    slack: float = 0.0
    """How far off a number that was rounded to this one can be."""

    def follows_from(self, known: "Number") -> bool:
        # A table often gives the scale once, in its header.
        bare = 1.0 in (self.scale, known.scale) and self._near(known.value)
        return bare or self._near(known.value * known.scale / self.scale)

    def _near(self, value: float) -> bool:
        return math.isclose(self.value, value, rel_tol=1e-9, abs_tol=self.slack * 1.000001)


def _normal(text: str) -> str:
    text = re.sub("[⁰¹²³⁴-⁹⁻]+", r"^\g<0>", re.sub("[₀-₉]+", "", text))
    # NFKC would turn a Chinese comma between two numbers into a thousands separator.
    text = unicodedata.normalize("NFKC", text.replace("，", ", ")).translate(DASHES)
    text = re.sub(r"_\{[^{}]*\}|(?<=[^\W\d])_\w", " ", text).replace("}{", " ")
    return re.sub(
        r"\\(?:text|mathrm|mathbf|[,;!])|[{}$\\]", "", re.sub(r"\\[a-z]+", r"\g<0> ", text)
    )


def _numbers(text: str) -> Iterator[Number]:
    for match in _NUMBER.finditer(text.casefold()):
        digits = Decimal((match["plain"] or match["factor"] or "1").replace(",", ""))
        exact = digits.scaleb(int(match["power"] or 0))
        _, significant, exponent = exact.as_tuple()
        slack = float(Decimal("0.5").scaleb(int(exponent))) if len(significant) > 1 else 0.0
        yield Number(match[0].strip(), float(exact), _SCALES.get(match["scale"], 1.0), slack)


def stated_numbers(text: str) -> list[Number]:
    """The quantities that the text gives in digits."""

    def without_algebra(formula: re.Match[str]) -> str:
        symbolic = re.search(r"[A-Za-z].*[-+/^(]|[-+/(].*[A-Za-z]|\\frac", formula[0])
        return _ALGEBRA.sub(" ", formula[0]) if symbolic else formula[0]

    text = _NOT_A_QUANTITY.sub(" ", _normal(re.sub(MATHS, without_algebra, text)))
    return list(_numbers(re.sub(r"(?<=[^\W\d]|\))\s*\^-?\d(?![\d.])", " ", text)))


def known_numbers(texts: Iterable[str]) -> list[Number]:
    text = _normal(" ; ".join(texts))
    words = [word for word in re.findall("[a-z]+", text.casefold()) if word in NUMBER_WORDS]
    # A comma may also be a decimal comma, or part a list.
    others = [re.sub(r"(?<=\d),(?=\d{1,2}(?!\d))", ".", text)]
    found = [number for reading in (text, *others) for number in _numbers(reading)]
    return [*found, *(Number(word, NUMBER_WORDS[word]) for word in words)]


def unbacked_numbers(text: str, evidence: Iterable[str]) -> list[str]:
    """Those that are neither in the evidence, nor a rounding of it to two or more digits."""
    stated = stated_numbers(text)
    known = known_numbers(evidence) if stated else []
    return [each.text for each in stated if not any(map(each.follows_from, known))]
