"""Reads the number that a cell states, with its spread and its unit."""

import math
import re
import unicodedata
from typing import NamedTuple

LONGEST_NUMBER = 200
"""In characters, markup included."""
_SYMBOLS = {"pm": "±", "times": "×", "cdot": "×", "%": "%", "mu": "μ", "sim": "~", "approx": "~"}
_MARKUP = re.compile(
    r"\\(?:math[a-z]+|text[a-z]*|boldsymbol|bm|underline|left|right|(?:script)+s[a-z]+|[ ,;:!])"
    r"|</?[a-z]+>|[$`]"
)
_MARK = (
    r"\\(?:d?dagger|d?dag|ast|star|S|(?:up|down)arrow|(?:black|var)?triangle(?:down)?)\b"
    r"|\\?[*∗⋆†‡§¶↑↓▲△▼▽○●]"
)
_LETTERS = r"[^\d{}]|\{[^\d{}]+\}"
_NOTE = re.compile(rf"\^\{{(?:{_LETTERS})*\}}|\^\{{(?:{_MARK})+[\d, ]+\}}|\^[a-z]|\^?(?:{_MARK})")
_DIGITS = r"(?:[1-9]\d{0,2}(?:[, ]\d{3})+(?!\d)(?:\.\d+)?|\d*\.\d+|\d*,\d+|\d+\.?)"
_POWER = r"(?: ?[eE] ?[-+]? ?\d{1,3}| ?[×x·] ?10 ?\^ ?[-+]? ?\d{1,3})"
_NUMBER = rf"(?:10 ?\^ ?[-+]? ?\d{{1,3}}|{_DIGITS}{_POWER}?)"
_UNIT = r"(?:%|×|°[CF]?|[^\W\d_]{1,7}(?:/[^\W\d_]{1,5})?)"
_ARROW = r"(?:\\(?:up|down)arrow|\\(?:black|var)?triangle(?:down)?|[↑↓▲△▼▽])"
_ARROWED = re.compile(
    rf"(?<=[\d%])[ _^{{}}(\[]*(?:{_ARROW}[ {{}}]*[\d.]+|(?<=[_(\[{{])[\d.\\% ]+{_ARROW})"
    r"[\\% {})\]]*$"
)
_SIGNED = re.compile(r"(\d+\.\d+%?) [-+](\d+\.\d+)%?")
_CELL = re.compile(
    rf"~? ?(?P<value>[-+]? ?{_NUMBER}) ?(?P<unit>{_UNIT})? ?"
    rf"(?:[_^]? ?[(\[]? ?± ?(?P<pm>{_NUMBER}) ?(?P<pm_unit>{_UNIT})? ?[)\]]?"
    rf"|_? ?\( ?(?P<bracket>{_NUMBER}) ?(?P<bracket_unit>%)? ?\)"
    rf"|[_^] ?[-+] ?(?P<one>{_NUMBER}) ?[_^] ?[-+] ?(?P<other>{_NUMBER})"
    rf"|_ ?(?P<lowered>{_NUMBER}))?"
    rf" ?(?P<last_unit>{_UNIT})?(?: ?[_^]? ?[(\[][^()\[\]]*[)\]]| ?[_^] ?[-+]? ?{_NUMBER})?"
)


class Number(NamedTuple):
    value: float
    spread: float | None = None
    unit: str | None = None


def read_number(text: str) -> Number | None:
    """None unless the cell is one number: a range, a ratio or a name with digits is not."""
    found = _CELL.fullmatch(_without_change(text)) if len(text) <= LONGEST_NUMBER else None
    if not found or (found["unit"] and found["last_unit"]):
        return None
    # A raised digit is a power of a whole number, and a note's mark on a decimal.
    raised = re.match(r" ?\^", found.string[found.end("value") :])
    if raised and not (found["one"] or found["pm"] or "." in found["value"]):
        return None
    spreads = [found[name] for name in ("pm", "one", "other", "lowered") if found[name]]
    # In `45 (23%)` the bracket is a share of a count.
    if found["bracket"] and found["bracket_unit"] in (None, found["unit"]):
        spreads.append(found["bracket"])
    value, spread = _value(found["value"]), max(map(_value, spreads), default=None)
    if not math.isfinite(value + (spread or 0)):
        return None
    return Number(value, spread, found["unit"] or found["pm_unit"] or found["last_unit"])


def is_numeric(text: str) -> bool:
    """Whether it is made of numbers, as `3.1`, `38.6/17.0` and `1-5` are and `T5` is not."""
    if not any(map(str.isdigit, text)):
        return False
    return bool(re.fullmatch(r"[\W\d_]+", _bare(text)) or read_number(text))


def _without_change(text: str) -> str:
    """A gain or a loss after a result, as in `76.3 ↑1.2` or `76.3 -1.2`, is no spread."""
    bare = _bare(_ARROWED.sub("", _MARKUP.sub("", text)) if re.search(_ARROW, text) else text)
    signed = _SIGNED.fullmatch(bare)
    return signed[1] if signed and float(signed[2]) < float(signed[1].rstrip("%")) else bare


def _bare(text: str) -> str:
    text = re.sub("[⁰¹²³⁴-⁹⁻]+", r"^\g<0>", text).replace("<sub>", "_").replace("<sup>", "^")
    text = re.sub("[−–‐‑]", "-", unicodedata.normalize("NFKC", text))
    text = re.sub(r"\\(%|[a-z]+)", lambda name: _SYMBOLS.get(name[1], name[0]), text)
    text = _NOTE.sub("", _MARKUP.sub("", text)).replace("+/-", "±")
    text = re.sub(r"(?<=\d)·(?=\d)(?!10 ?\^)", ".", re.sub("[{}]", "", text))
    return " ".join(text.split())


def _value(number: str) -> float:
    number = re.sub(r"^([-+]?)10\^", r"\g<1>1e", number.replace(" ", ""))
    number = re.sub(r"[×x·]10\^", "e", number)
    thousands = re.match(r"[-+]?[1-9]\d{0,2}(,\d{3})+(?!\d)", number)
    return float(number.replace(",", "" if thousands else "."))
