"""How release 0.1.0 read the values in a quote. Frozen: new forms go in `retrieval/values.py`.

Requirements are numbered in the order in which they were accepted, and a stored plan refers to
those numbers. So replies that were stored under these rules must be judged by them again.
"""

import math
import re
import unicodedata
from collections.abc import Iterator

from paperlathe.research.numbers import DECIMAL, NUMBER_WORDS, SCALES
from paperlathe.retrieval.values import DASHES

NUMBER = re.compile(
    rf"(?P<minus>-\s*)?(?:(?P<factor>{DECIMAL})\s*(?:times|cdot|[×·x*])\s*(?=10\s*\^))?"
    rf"(?P<base>{DECIMAL})"
    rf"(?:\s*\^\s*\(?(?P<power>[-+]?\s*(?:\d*\.\d+|\d+))|\s*/\s*(?P<divisor>{DECIMAL}))?"
    rf"(?:\s*(?P<scale>{'|'.join(SCALES)})(?![a-z]))?"
)


def _numbers_in(quote: str) -> list[float]:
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


def stated_by_first_rules(quote: str, value: float) -> bool:
    return any(math.isclose(value, number, rel_tol=1e-9) for number in _numbers_in(quote))
