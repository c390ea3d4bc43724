"""The numbers and units of siunitx, written out."""

import re
from collections.abc import Callable

from paperlathe_ingest.latex.cursor import Cursor, rewrite

COMMANDS = (
    r"\\(?P<name>(?:num|SI|qty)(?:range|list|product)?|si|unit|ang|tablenum|sisetup|nicefrac|sfrac)"
    r"(?![A-Za-z])"
)


def _pairs(words: str) -> dict[str, str]:
    return dict(word.split("=") for word in words.split())


_PREFIXES = _pairs("""
    atto=a femto=f pico=p nano=n micro=µ milli=m centi=c deci=d deca=da hecto=h kilo=k mega=M giga=G
    tera=T peta=P exa=E kibi=Ki mebi=Mi gibi=Gi tebi=Ti
""")
_UNITS = _pairs("""
    metre=m meter=m second=s gram=g kilogram=kg ampere=A kelvin=K mole=mol candela=cd hertz=Hz
    newton=N pascal=Pa joule=J watt=W coulomb=C volt=V farad=F ohm=Ω siemens=S weber=Wb tesla=T
    henry=H lumen=lm lux=lx becquerel=Bq gray=Gy sievert=Sv katal=kat radian=rad steradian=sr
    degreeCelsius=°C celsius=°C degree=° arcminute=′ arcsecond=″ minute=min hour=h day=d litre=L
    liter=L tonne=t hectare=ha electronvolt=eV dalton=Da astronomicalunit=au bel=B decibel=dB
    neper=Np angstrom=Å percent=% byte=B um=µm us=µs ug=µg uA=µA uV=µV uW=µW uL=µL ul=µL umol=µmol
    kohm=kΩ Mohm=MΩ mu=µ textmu=µ Omega=Ω
""")
_IN_MATHS = {"µ": r"\mu ", "Ω": r"\Omega ", "°": r"{}^\circ ", "′": "'", "″": "''", " ": r"\,"}
_POWERS = {"square": "2", "cubic": "3", "squared": "2", "cubed": "3"}
_UNIT_PIECE = re.compile(r"\s*(?:\\([A-Za-z]+)|([_^])|\\?(.))", re.S)
NUMBER = re.compile(
    r"(?P<digits>(?:[<>]|\\(?:approx|sim|leq?|geq?|pm))?[-+]?\d*[.,]?\d*)"
    r"(?:\((?P<last>[\d.]{1,9})\)|(?:\+-|\\pm)(?P<spread>[\d.]+))?(?:[eEdD]\+?(?P<power>-?\d{1,4}))?"
)


def number_latex(given: str) -> str:
    """As maths. In `1.23(4)` the brackets hold the uncertainty of the last digits."""
    found = NUMBER.fullmatch("".join(given.replace("\\,", "").split()))
    if not found:
        return given
    digits, spread = re.sub(r",(?!\d{3}$)", ".", found["digits"]), found["spread"]
    if last := found["last"]:
        places = len(digits.partition(".")[2])
        spread = last if "." in last else f"{int(last) / 10**places:.{places}f}"
    latex = f"{digits} \\pm {spread}" if spread else digits
    if not found["power"]:
        return latex
    power = f"10^{{{int(found['power'])}}}"
    if not digits.strip("+-"):
        return digits + power
    return f"({latex}) \\times {power}" if spread else f"{latex} \\times {power}"


def in_maths(latex: str) -> str:
    return rewrite(
        latex, COMMANDS, lambda found, cursor: quantity(found["name"], cursor, maths=True)
    )


def quantity(name: str, cursor: Cursor, *, maths: bool) -> str | None:
    """The LaTeX of the command that has just been read; none if it is another package's."""
    cursor.optional()
    first = cursor.group()
    if first is None:
        return _unit(cursor.argument(), maths) if name == "si" else None
    number: Callable[[str], str] = number_latex if maths else _number_in_text
    if name in ("si", "unit", "sisetup"):
        return "" if name == "sisetup" else _unit(first, maths)
    if name.endswith("frac"):
        over, under = (_grouped(part) for part in (first, cursor.argument()))
        return f"{over}/{under}"
    if name == "ang":
        marks = (_unit(f"\\{mark}", maths) for mark in ("degree", "arcminute", "arcsecond"))
        return "".join(
            number(n) + mark for n, mark in zip(first.split(";"), marks, strict=False) if n
        )
    values, between = [first], ""
    if name.endswith("range"):
        values, between = [first, cursor.argument()], "\\text{ to }" if maths else " to "
    elif name.endswith("list"):
        values, between = first.split(";"), ", "
    elif re.fullmatch(r"[\d.\s]+(x[\d.\s]+)+", first):
        values, between = first.split("x"), " \\times " if maths else " × "
    unit = ""
    if name.startswith(("SI", "qty")):
        cursor.optional()
        if (given := cursor.group()) is None and name == "qty":
            return None
        unit = _unit(cursor.argument() if given is None else given, maths)
    space = "" if unit in ("", "°", "\\%") else "\\," if maths else " "
    return between.join(number(value.strip()) + space + unit for value in values)


def _grouped(latex: str) -> str:
    return latex if re.fullmatch(r"[\d.]+|\\?[A-Za-z]+", latex.strip()) else f"({latex})"


def _number_in_text(given: str) -> str:
    latex = number_latex(given)
    return f"${latex}$" if (latex != given and "\\" in latex) or "^" in latex else latex


def _unit(given: str, maths: bool) -> str:
    cursor, text, power = Cursor(given), "", ""
    whole = False

    def script(mark: str, value: str) -> str:
        return f"{mark}{{{value}}}" if maths else f"${mark}{{{value}}}$"

    while found := cursor.match(_UNIT_PIECE):
        name = found[1]
        if found[2] or name in ("tothe", "of"):
            text += script(found[2] or ("_" if name == "of" else "^"), cursor.argument())
        elif name in ("squared", "cubed"):
            text += script("^", _POWERS[name])
        elif name in ("square", "cubic", "raiseto"):
            power = _POWERS.get(name) or cursor.argument()
        elif name == "per":
            text, whole = text + "/", False
        elif name in _PREFIXES:
            text, whole = text + " " * whole + _PREFIXES[name], False
        elif name and not re.match(r"(text|math)(?!mu)", name):
            text += " " * whole + _UNITS.get(name, name) + (script("^", power) if power else "")
            power, whole = "", True
        elif found[3] and found[3] not in "{}":
            text, whole = text + (" " if found[3] in ".~," else found[3]), False
    text = text.replace("%", "\\%")
    if not maths or text == "\\%":
        return text
    return "\\mathrm{" + "".join(_IN_MATHS.get(char, char) for char in text).strip() + "}"
