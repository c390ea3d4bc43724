"""Rewrites numbers that are spelt out in words as digits."""

import re
from fractions import Fraction

FRACTION_BAR = "\u2044"
"""Stands in a true fraction. A plain slash may also separate items, as in an 80/20 split."""


def _numbered(words: str, start: int, step: int = 1) -> dict[str, int]:
    return {word: start + at * step for at, word in enumerate(words.split())}


_UNITS = _numbered("zero one two three four five six seven eight nine", 0)
_TEENS = _numbered(
    "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen", 10
)
_TENS = _numbered("twenty thirty forty fifty sixty seventy eighty ninety", 20, 10)
_SMALL = _UNITS | _TEENS | _TENS
_LARGE = {"thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_ORDINALS = (
    _numbered("third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth", 3)
    | {f"{word}th": value for word, value in (_TEENS | _LARGE).items() if value > 12}
    | {f"{word[:-1]}ieth": value for word, value in _TENS.items()}
    | {"hundredth": 100}
)
_DENOMINATORS = _ORDINALS | {"half": 2, "halve": 2, "quarter": 4}
_OTHER_WORDS = {
    "single|once|unity|unit(?= (?:variance|norm|length|mass|step))": "1",
    "twice|doubl(?:e[ds]?|ing)|(?<=every )(?:other|second)": "2",
    "thrice|tripl(?:e[ds]?|ing)": "3",
    "quadrupl(?:e[ds]?|ing)": "4",
    "halv(?:e[ds]?|ing)": "0.5 ; 2",
    "half": "0.5",
    "quarter": "0.25",
}

_UNIT, _SCALE = "|".join(_UNITS), "|".join(_LARGE)
_BELOW_100 = rf"(?:(?:{'|'.join(_TENS)})(?:[- ](?:{_UNIT})\b)?|{'|'.join(_TEENS)}|{_UNIT})"
_END = r"(?=fold\b|\b)"
_BELOW_1000 = (
    rf"(?:(?:{_BELOW_100}[- ])?(?:hundred(?:(?: and |[- ]){_BELOW_100})?|dozen)|{_BELOW_100}){_END}"
)
_CARDINAL = re.compile(
    rf"\b(?:{_BELOW_1000}[- ](?:{_SCALE})(?: and | )){{0,4}}{_BELOW_1000}"
    rf"(?: point(?: (?:{_UNIT})\b)+)?"
)
_FRACTION = re.compile(
    rf"\b(?:(?P<whole>{_BELOW_100}|\d{{1,9}}) and (?=an? |one[- ]half))?"
    rf"(?P<above>an?|{_BELOW_100})[- ](?:(?P<times>ten|hundred)-(?=\w+th))?"
    rf"(?P<below>{'|'.join(_DENOMINATORS)})s?\b(?P<noun>(?= (?!of\b|the\b)\w))?"
)
_CHINESE_DIGITS = _numbered("零 一 二 三 四 五 六 七 八 九", 0) | {"两": 2}
_CHINESE_SCALES = {"十": 10, "百": 100, "千": 1000}
_CHINESE = re.compile(
    "(?:[一二两三四五六七八九][十百千]零?|十){1,3}[一二三四五六七八九]?|[一二两三四五六七八九]"
)
NUMBER_WORD = "|".join(
    [*_SMALL, *_LARGE, *(f"{word}s?" for word in _DENOMINATORS), "hundred", "dozen"]
)


def with_digits(text: str) -> str:
    """`fifteen percent` as `15 percent`. A closing scale stays a word: `2 million`."""
    text = re.sub(r"[A-Za-z]{3,}|\bAn?(?= )", lambda word: word[0].lower(), text)
    text = re.sub(r"\bhalf a dozen\b", "6", _FRACTION.sub(_fraction, text))
    text = re.sub(
        rf"\b(half|quarter|\d+{FRACTION_BAR}\d+) (?:of )?an? (?={_SCALE}|per)", r"\1 ", text
    )
    # Or "five 100-unit layers" would become 5 100, which is one number with a space in it.
    text = re.sub(rf"\b({NUMBER_WORD}|single) (?=\d{{3}})", r"\1 ; ", text)
    text = _CARDINAL.sub(_cardinal, text)
    for pattern, digits in _OTHER_WORDS.items():
        text = re.sub(rf"\b(?:{pattern})\b", digits, text)
    text = re.sub(rf"(?<!\d)(?<!\d[- ])\b(?=(?:{_SCALE})\b)", "1 ", text)
    text = re.sub(rf"\b(?:{'|'.join(_ORDINALS)})\b", lambda word: str(_ORDINALS[word[0]]), text)
    text = re.sub(r"\b(?:minus|negative) (?=\d)", lambda sign: f"{sign[0]}- ", text)
    return _chinese_with_digits(text)


def _value(words: str) -> int:
    total = group = 0
    for word in re.findall(r"\w+", words):
        if word in _LARGE:
            total, group = total + group * _LARGE[word], 0
        elif word in ("hundred", "dozen"):
            group = (group or 1) * (100 if word == "hundred" else 12)
        else:
            group += int(word) if word.isdecimal() else _SMALL.get(word, 0)
    return total + group


def _cardinal(found: re.Match[str]) -> str:
    whole, _, decimals = found[0].partition(" point ")
    value = _value(whole)
    if decimals:
        return f"{value}.{''.join(str(_UNITS[word]) for word in decimals.split())}"
    # In "one million two hundred thousand", the closing scale belongs to the last group alone.
    closing = re.match(rf"[- ]({_SCALE})\b", found.string[found.end() : found.end() + 10])
    if closing and re.search(_SCALE, whole):
        return f"{_value(f'{whole} {closing[1]}') / _LARGE[closing[1]]:.12g}"
    return str(value)


def _fraction(found: re.Match[str]) -> str:
    above = 1 if found["above"] in ("a", "an") else _value(found["above"])
    below = _DENOMINATORS[found["below"]] * _value(found["times"] or "one")
    if found["above"] in _TENS and below < 10 and found["below"] in _ORDINALS:
        return str(above + below)  # "twenty-fifth"
    value = _value(found["whole"] or "") + Fraction(above, below)
    digits = f"{value.numerator}{FRACTION_BAR}{value.denominator}"
    counts = found["noun"] is not None and found["below"] in _ORDINALS and found["above"][0] == "a"
    return f"{below} ; {digits}" if counts else digits  # "a third layer"


def _chinese_with_digits(text: str) -> str:
    def digits(found: re.Match[str]) -> str:
        total = digit = 0
        for char in found[0]:
            if char in _CHINESE_SCALES:
                total, digit = total + (digit or 1) * _CHINESE_SCALES[char], 0
            else:
                digit = _CHINESE_DIGITS[char]
        return f" {total + digit}"

    text = _CHINESE.sub(digits, text.replace("一半", " 0.5"))
    text = re.sub(r"百分之 ?(\d[\d.]*)", r" \1%", text)
    return re.sub(r"(?<!\d)(\d+)分之 ?(\d+)", rf"\2{FRACTION_BAR}\1", text)
