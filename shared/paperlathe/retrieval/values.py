"""The values that a passage states, in the forms that papers use."""

import math
import re
import unicodedata
from collections.abc import Iterator

from paperlathe.retrieval.number_words import FRACTION_BAR, NUMBER_WORD, with_digits

DASHES = str.maketrans("−–—‐‑", "-----")
_SHARES = {"%": 1e-2, "percent": 1e-2, "per cent": 1e-2, "per-cent": 1e-2, "‰": 1e-3}
_MAGNITUDES = {"thousand": 1e3, "million": 1e6, "billion": 1e9, "trillion": 1e12, "bn": 1e9}
_MAGNITUDES |= {"百万": 1e6, "千万": 1e7, "千": 1e3, "万": 1e4, "亿": 1e8}
_LETTERS = {"k": 1e3, "K": 1e3, "m": 1e6, "M": 1e6, "B": 1e9, "G": 1e9, "T": 1e12}
_SCALES = _SHARES | _MAGNITUDES | _LETTERS

_GROUPED = r"[1-9]\d{0,2}(?:(?:,\d{3})+|(?: \d{3})+)(?!\d)(?:\.\d+)?"
_DECIMAL = rf"(?:{_GROUPED}|\d*\.\d+|\d+)(?:[eE][-+]?\d{{1,3}}(?!\d))?"
_EXPONENT = r"[-+]? ?(?:\d*\.\d+|\d+)"
_TIMES = r"(?:times|cdot|[×·⋅∗x*])"
_NUMBER = re.compile(
    rf"(?P<base>{_DECIMAL})(?:\^(?P<power>{_EXPONENT}))?"
    rf"(?: ?(?P<bar>[/{FRACTION_BAR}]) ?(?P<divisor>{_DECIMAL})(?:\^(?P<below>{_EXPONENT}))?)?"
    rf"(?:[)\]]? ?{_TIMES} ?10\^(?P<tens>{_EXPONENT}))?"
    rf"(?:(?:(?P<gap> )|-(?=[a-z]{{4}}))?(?P<scale>{'|'.join(_SCALES)})(?:age|ile)?(?![A-Za-z]))?"
)
_BETWEEN_ITEMS = re.compile(r" ?(?:[-~,/、]+|,? ?(?:and|or|to|sim|[到至和或]))? ?-?")
_FRACTION = re.compile(
    r"\\(?:[tdcs]|nice)?frac ?(?:(\d)|\{([\d.,^ ]+)\}) ?(?:(\d)|\{([\d.,^ ]+)\})"
)
_GOES_ON = re.compile(
    rf"(?:[ $-]{{0,3}}(?:(?:{NUMBER_WORD}|per ?cent|[kKMB])\b|\\?%|[万亿])"
    rf"|[ $]{{0,3}}\\?{_TIMES}[ $]{{0,3}}10(?=\$?[\^⁰-⁻¹²³])|[eE][-−+]?\d+|[⁰-⁻¹²³]+|/\d+"
    r"|\$?\^\{?[-−]?\d+\}?)+"
)
_PRINTED = re.compile(r"[-−–]?(?<![A-Za-z\d])(?:(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?|\.\d+)")
_LEADS_IN = re.compile(rf"(?:\b(?:{NUMBER_WORD})[- ])+$|(?<= )[-−]$", re.I)


def states(quote: str, value: float, *, in_any_unit: bool = False) -> bool:
    """Whether the value stands in the quote. With `in_any_unit`, `65M` also states 65."""
    found = numbers_in(quote, in_any_unit=in_any_unit)
    return any(_is_same(value, number) for number in found)


def numbers_in(quote: str, *, in_any_unit: bool = False) -> list[float]:
    """Every value that the text can be read to state, but not the parts of one: `2^{14}` is
    16384 and not 14, and `two hundred` is not 2."""
    text = _plain(quote)
    # "0,5" has a decimal comma, or lists 0 and 5.
    decimal_commas = re.sub(r"(?<![\d,.(\[])(\d+),(\d{1,2})(?!,?\d|\.\d)", r"\1.\2", text)
    found = (n for each in {text, decimal_commas} for n in _numbers(each, in_any_unit))
    return sorted({number for number in found if math.isfinite(number)})


def with_whole_numbers(quote: str, text: str) -> str:
    """The quote, widened where it cuts a number of the text short, as `two` cuts `two hundred`."""
    start = text.find(quote)
    if start < 0:
        return quote
    end = start + len(quote)
    before = _LEADS_IN.search(text, max(0, start - 80), start)
    after = _GOES_ON.match(text, end)
    return text[before.start() if before else start : after.end() if after else end]


def printed_digits(value: float, text: str) -> str:
    """The digits that give the value, perhaps in another unit; empty if words give it."""
    # "Table 2 gives 2.00" prints the value with two decimals.
    found = sorted(_PRINTED.findall(text), key=lambda each: -len(each.partition(".")[2]))
    numbers = {each: abs(float(re.sub(r"[,−–]", "", each))) for each in found}
    for power in (0, 2, -2, 3, -3, 6, -6, 9, -9):
        for digits, number in numbers.items():
            if math.isclose(number, abs(value) * 10.0**power):
                return str(digits)
    return ""


def _is_same(value: float, number: float) -> bool:
    """A third cannot be written out, so six digits of it will do."""
    endless = not math.isclose(number, float(f"{number:.12g}"), rel_tol=1e-14)
    return math.isclose(value, number, rel_tol=5e-6 if endless else 1e-12)


def _plain(quote: str) -> str:
    """The text without its LaTeX and Markdown, and with digits for number words."""
    text = re.sub("[⁰¹²³⁴-⁹⁺⁻]+", r"^{\g<0>}", re.sub("[₀-₉]+", " ", quote))
    text = re.sub(r"(?<![\d.])(\d{0,9}) ?([¼-¾⅐-⅞])", _mixed_fraction, text).replace("，", ", ")
    text = re.sub(r"(?<=\d)(?:\{,\}|,\\!|\\[,;: ]|['’\u2009\u202f]) ?(?=\d{3}(?!\d))", "", text)
    text = re.sub(r"(?<=\d)~(?=000)", "", text)
    text = " ".join(unicodedata.normalize("NFKC", text).translate(DASHES).split())
    text = text.replace("{.}", ".").replace("{,}", ",").replace(r"\{", "[").replace(r"\}", "]")
    text = re.sub(r"\\(?:text(?:bf|it|rm)?|math(?:rm|bf|it|tt)|num|bm|left|right)\b ?", "", text)
    text = re.sub(r"(?<!\d)\*\*|\*\*(?!-?\d)", "", text)
    text = re.sub(r"(?<=\d)_(?=\d{3}(?!\d))|\\!", "", text)
    text = re.sub(r"_\{[^{}]*\}|(?<=\S)_\w", " ", text)
    text = re.sub(r"(?<=\d)\$?(?: ?\^ ?|\*\*)", "^", text)
    text = re.sub(rf"\^[{{(] ?({_EXPONENT}) ?[}})]", r"^\1", text)
    # Plain text that was copied from a page has lost the superscript.
    text = re.sub(r"(\d ?[×·⋅] ?10)(?=-\d)", r"\1^", text)
    text = _FRACTION.sub(lambda m: f" {m[1] or m[2]}{FRACTION_BAR}{m[3] or m[4]} ", text)
    # A symbolic exponent, as in `10000^{2i/d}`, leaves its base as it is.
    text = re.sub(r"\^[{(]", " ^ ", text).replace("}{", "} {")
    text = re.sub(r"(?<=\d)([{ ]*)([eE])[} ^{]*(?=[-+])([-+])[} {]*(?=\d)", r"\2\3", text)
    text = re.sub(r"\\[,;: ]|\\(?=[A-Za-z])", " ", text)
    text = re.sub(r"(?<![\w,.-])\{(?=[\d.]+,)", "[", text)
    text = " ".join(re.sub(r"[{}$\\]", "", text).split())
    text = re.sub(r"(?<![\d,.(\[])0,(?=\d{3,}(?!,?\d))", "0.", text)
    return with_digits(text)


def _mixed_fraction(found: re.Match[str]) -> str:
    above, below = map(int, unicodedata.normalize("NFKC", found[2]).split(FRACTION_BAR))
    return f" {int(found[1] or 0) * below + above}{FRACTION_BAR}{below}"


def _numbers(text: str, in_any_unit: bool) -> Iterator[float]:
    # In "10 to 20%" and "[1, 3] x 10^-4", the last item's scale holds for those before it.
    shared, next_start = 1.0, len(text)
    for found in reversed(list(_NUMBER.finditer(text))):
        try:
            values, scale = list(_readings(found)), _scale(found)
        except (OverflowError, ValueError, ZeroDivisionError):
            continue
        if found["scale"] or found["tens"]:
            shared, scales = scale, [scale]
            if found["scale"] and (in_any_unit or _may_be_unit(found)):
                scales.append(scale / _SCALES[found["scale"]])
        else:
            listed = _BETWEEN_ITEMS.fullmatch(text, found.end(), next_start)
            shared = shared if listed else 1.0
            scales = [1.0, shared]
        next_start = found.start()
        signs = _signs(text[max(0, found.start() - 12) : found.start()])
        yield from (sign * value * each for sign in signs for value in values for each in scales)


def _scale(found: re.Match[str]) -> float:
    return _SCALES.get(found["scale"], 1.0) * math.pow(10, _float(found["tens"] or "0"))


def _may_be_unit(found: re.Match[str]) -> bool:
    """Code may hold 15% as 15, and the letter in `5 m` or `300 K` may be no multiplier."""
    scale = found["scale"]
    kelvin = scale == "K" and "temperature" in found.string
    algebra = found.string[found.end() :].lstrip().startswith(("+", "^", "="))
    letter = scale in _LETTERS and (found["gap"] or scale in "mGT" or kelvin or algebra)
    return bool(scale in _SHARES or letter)


def _signs(before: str) -> tuple[int, ...]:
    if re.search(r"(?:±|pm|\+/?-) ?$", before):
        return 1, -1
    if not re.search(r"- ?$", before) or re.search(r"(?:[\d%]|[A-Za-z]{2})-+$", before):
        return (1,)  # Also in a range or a name: "10-20", "top-5".
    negative = re.search(r"(?:[=(\[,:|<>≈] ?|^|[A-Za-z]{2} )-$", before)
    return (-1,) if negative else (1, -1)


def _readings(found: re.Match[str]) -> Iterator[float]:
    base, power = _float(found["base"]), _float(found["power"] or "1")
    above = math.pow(base, power)
    before, after = found.string[: found.start()][-2:], found.string[found.end() :][:6]
    if found["divisor"]:
        below = math.pow(_float(found["divisor"]), _float(found["below"] or "1"))
        chain = before.endswith("/") or after.startswith("/")
        if below and not chain:
            yield above / below
        simple = above < below and (above == 1 or below < 10) and above.is_integer() and above > 0
        if found["bar"] == "/" and (chain or not simple):
            yield from (above, below)
        return
    yield above
    if found["power"] and base not in (2, 10) and (power in (2, 3) or not base.is_integer()):
        yield base  # The deviation in N(0, 0.02^2), or the side of 32^2 pixels.
    if not power.is_integer() and base != 10:
        yield from (base, power)
    items = re.split("[, ]", found["base"])
    listed = len(items) > 2 or " " in found["base"] or re.search(r"[(\[] ?$|\d,$", before)
    if (listed or re.match(r",\d|,? (?:and|or) ", after)) and all(i[0] != "0" for i in items):
        yield from map(float, items) if len(items) > 1 else ()


def _float(digits: str) -> float:
    return float(re.sub("[, ]", "", digits))
