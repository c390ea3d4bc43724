"""Symbol fonts whose glyphs are not what their names say.

Elsevier, Wiley, IEEE and others long printed with copies of TeX's fonts in which each glyph is
named for its place in the font: `C20` is the 20th, and the sign in the place of "2" is `two`.
"""

import re
from collections.abc import Mapping, Sequence
from string import ascii_letters
from typing import Any, NamedTuple

from fontTools import agl

from paperlathe_ingest.pdf.fonts import (
    CAMBRIA_GLYPHS,
    GREEK_CAPITALS,
    SYMBOL_CODES,
    UNKNOWN,
    Face,
    identify,
    is_cambria,
    name_table,
)

ROOT_BAR = "\u23ba"
"""A piece of a root's bar or of a brace, which some fonts print as a row of glyphs."""


class Metrics(NamedTuple):
    """In ems, upwards from the baseline."""

    advance: float
    low: float
    high: float

    @property
    def height(self) -> float:
        return self.high - self.low


CAPITALS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
TEX_GREEK = "ΓΔΘΛΞΠΣΥΦΨΩ"
# What stands in each place of TeX's three maths fonts.
TEX_SYMBOLS = (
    "−·×∗÷⋄±∓⊕⊖⊗⊘⊙◯∘•≍≡⊆⊇≤≥⪯⪰∼≈⊂⊃≪≫≺≻←→↑↓↔↗↘≃⇐⇒⇑⇓⇔↖↙∝′∞∈∋△▽\u0338⊦∀∃¬∅ℜℑ⊤⊥ℵ"
    f"{CAPITALS}∪∩⊎∧∨⊢⊣⌊⌋⌈⌉{{}}⟨⟩|‖↕⇕∖≀√∐∇∫⊔⊓⊑⊒§†‡¶♣♢♡♠"
)
TEX_LETTERS = (
    f"{TEX_GREEK}αβγδϵζηθικλμνξπρστυϕχψωεϑϖϱςφ↼↽⇀⇁ʿʾ▷◁0123456789.,</>⋆∂"
    f"{CAPITALS}♭♮♯⌣⌢ℓ{CAPITALS.lower()}ıȷ℘\u20d7⁀"
)
TEX_EXTENSION = (
    "()[]⌊⌋⌈⌉{}⟨⟩|‖/∖()()[]⌊⌋⌈⌉{}⟨⟩/∖()[]⌊⌋⌈⌉{}⟨⟩/∖/∖⎛⎞⎡⎤⎣⎦⎢⎥⎧⎫⎩⎭⎨⎬⎪|⎝⎠⎜⎟⟨⟩⨆⨆∮∮⨀⨀⨁⨁⨂⨂"
    "∑∏∫⋃⋂⨄⋀⋁∑∏∫⋃⋂⨄⋀⋁∐∐ˆˆˆ˜˜˜[]⌊⌋⌈⌉{}√√√√√√√‖↑↓⏜⏜⏝⏝⇑⇓"
)
# Some copies of the extension font have a text font's names, which for the first places are these.
_CORK = """grave acute circumflex tilde dieresis hungarumlaut ring caron breve macron dotaccent
cedilla ogonek quotesinglbase guilsinglleft guilsinglright quotedblleft quotedblright quotedblbase
guillemotleft guillemotright endash emdash cwm perthousandzero dotlessi dotlessj ff fi fl ffi ffl"""
CORK_NAMES = _CORK.split()
# MathTime's fonts name their first places as ASCII does.
_CONTROLS = """NUL SOH STX ETX EOT ENQ ACK BEL BS HT LF VT FF CR SO SI DLE DC1 DC2 DC3 DC4 NAK SYN
ETB CAN EM SUB ESC FS GS RS US"""
CONTROL_NAMES = _CONTROLS.split()
TEX_ROMAN = dict(enumerate(TEX_GREEK)) | {20: "ˇ", 21: "˘", 22: "¯", 95: "˙", 126: "˜"}
# The advance, depth and height of TEX_SYMBOLS from place 33 on, in hundredths of an em.
_SYMBOL_SIZES = """
    100,-1,51 50,-19,69 50,-19,69 100,-1,51 100,-20,72 100,-22,70 78,4,46 100,-2,52 100,-2,52
    61,-19,69 61,-19,69 100,-2,52 100,-20,72 100,-22,70 78,-1,44 28,4,56 100,-1,44 67,-4,54 67,-4,54
    89,0,72 89,-22,50 0,-22,72 0,6,44 56,-2,69 56,0,69 67,9,36 50,-8,77 72,-2,72 72,-1,70 78,0,67
    78,0,67 61,0,69 80,-5,72 66,-2,71 53,-2,70 77,0,68 53,-2,70 72,-3,68 59,-12,70 84,-5,68 54,0,68
    68,-12,68 76,-2,70 69,-2,70 120,-5,70 82,-5,78 80,-2,70 70,-5,68 82,-12,70 85,-2,68 60,-2,70
    54,-7,72 62,-3,68 61,-4,68 99,-4,68 71,0,68 67,-14,68 72,0,68 67,-2,60 67,-2,60 67,-2,60
    67,-2,60 67,-2,60 61,0,69 61,0,69 44,-25,75 44,-25,75 44,-25,75 44,-25,75 50,-25,75 50,-25,75
    39,-25,75 39,-25,75 28,-25,75 50,-25,75 50,-27,77 61,-27,77 50,-25,75 28,-8,58 83,-96,4 75,0,68
    83,-3,68 42,-22,72 67,0,60 67,0,60 78,-14,64 78,-14,64 44,-20,70 44,-22,70 44,-20,70
"""
SYMBOL_METRICS = {
    place: Metrics(*(int(number) / 100 for number in sizes.split(",")))
    for place, sizes in enumerate(_SYMBOL_SIZES.split(), 33)
}
SAME_EDGE = 0.045
"""In ems: more than copies of one glyph differ at the top or the bottom, less than others do."""
BRACKET_HEIGHT = 0.8
"""In ems: a bracket is taller, and a letter without a descender is not."""
BELOW_BASELINE = 0.12
"""In ems: brackets reach further down, and round letters do not."""
LOW_INK = 0.2
"""In ems: a full stop, a comma and TeX's hanging signs stay under it; any letter rises above."""
FLAT = 0.1
"""In ems: a dash is thinner than this, and no letter is."""
HANGING = 0.5
"""In ems: TeX's large signs hang further below the baseline than any descender."""
WIDEST_DIGIT = 0.74
"""In ems: wider than a digit of any text font, and narrower than an operator."""

# Linotype's pi fonts number their glyphs.
PI_NAMES = name_table("""
    H11001 + H11002 − H11003 × H11004 ÷ H11005 = H11006 ± H11007 ∓ H11008 ∝ H11009 ∞ H11011 ∼
    H11013 ≡ H11015 ≈ H11021 < H11022 > H11032 ′ H11033 ″ H11034 ° H11080 · H11128 ∂ H11349 ≤
    H11350 ≥ H11545 + H11546 − H11549 = H11569 ∗ H11612 ∇ H20648 ‖ H20841 | H20849 ( H20850 )
    H20851 [ H20852 ] H20853 { H20854 } H20855 ⟨ H20856 ⟩ H20858 ∑ H20862 / H20873 ( H20874 )
    H20875 [ H20876 ] H20877 { H20878 } H20881 √ H20885 ∫ H9003 Γ H9004 Δ H9008 Θ H9011 Λ H9014 Ξ
    H9016 Π H9018 Σ H9021 Φ H9023 Ψ H9024 Ω H9277 ϑ H9278 ϕ H9280 ϵ
""") | {f"H{9251 + at}": letter for at, letter in enumerate("αβγδεζηθικλμνξοπρσςτυφχψω")}
# Their Greek letters stand in alphabetical order, so mu is in the place of l.
PI_GREEK = dict(zip(CAPITALS[:24], GREEK_CAPITALS, strict=True)) | dict(
    zip(CAPITALS[:24].lower() + "/", "αβγδεζηθικλμνξοπρστυφχψωϕ", strict=True)
)
PI_OPERATORS = dict(zip("1234567#$", "+−×÷=±∓≤≥", strict=True))
# The glyphs of mathabx are named for what a text font has in their places.
MATHABX_SIGNS = name_table("""
    grave + acute − circumflex × dieresis · hungarumlaut ∘ ring ∗ breve ± quotedblleft =
    quotedblright ≡ quotedblbase ∼ guillemotleft ≈ perthousand ≠ abreve < aogonek > dcaron ≤
    ecaron ≥ Abreve ⊂ Dcaron ⊆ Eth ← Ntilde → p ( q ) r [ s ] t { u } x ⟨ y ⟩ braceleft /
    bar | braceright ‖ z ∖ one ′ eight ∞ nine ∝ at ∀ B ∂ D ∃ H ∅ J ⊤ K ⊥ P ∈ R ∉ X ∩ Y ∪
    quoteleft ⊕ b ⊗ d ⊙ question √
""")
MATHABX_EXTENSION = name_table("""
    rcaron ∑ ydieresis ∑ sacute ∏ zacute ∏ scedilla ∫ zdotaccent ∫ grave ( breve ) acute (
    macron ) circumflex ( dotaccent ) tilde ( cedilla ) quotedblleft [ perthousand ]
    quotedblright [ dotlessi ] quotedblbase [ dotlessj ] guillemotleft [ ff ] exclam {
    parenright } quotedbl { asterisk } numbersign { plus } caron | guilsinglright ‖ a √ b √ c √
    d √ p ˆ r ˜ s ¯
""")
# So are some of MathTime's, and of Elsevier's copy of it.
MATHTIME_LETTERS = name_table("""
    ogonek α caron β dotlessi δ quotedbl ε quotesingle φ ring Φ breve Π OE [
""")
# MathType's own font, whose glyphs are named for their places.
MATHTYPE_SIGNS = name_table("h ℏ l ℓ K … L ⋯ M ⋮ O ⋱ o ∘ ampersand ˙ percent ˜")
# So are those of LaTeX's own symbol font.
LATEX_SIGNS = name_table("a1 ◁ a2 ⊴ a3 ▷ a4 ⊵ a48 ℧ a49 ⋈ a50 □ a51 ⋄ a58 ∼ a59 ⇝ a60 ⊏ a61 ⊐")
ESINT = dict(zip(CORK_NAMES[1:13], "∫∫∬∬∭∭⨌⨌∫∫∮∮", strict=True))


class Encoding(NamedTuple):
    """What the glyphs of some fonts really are."""

    fonts: str
    """A pattern for the start of their names, in small letters."""
    characters: Mapping[Any, str]
    """By the glyph's name or by its place."""
    maths: str | None = None
    """The kind of maths font that it is, unless its name has told that."""
    bold: bool | None = None

    def restyle(self, face: Face) -> Face:
        face = face if self.bold is None else face._replace(bold=self.bold)
        if self.maths is None:
            return face
        return face._replace(maths=self.maths, italic=self.maths == "letters")


def _places(characters: str, start: int = 0, end: int = 128) -> dict[int, str]:
    return dict(enumerate(characters[start:end], start))


_ROMAN_PLACES = {place: chr(place) for place in range(33, 128)} | TEX_ROMAN
BY_NAME = (
    Encoding("tex-matha", MATHABX_SIGNS, "symbols"),
    Encoding("tex-mathx", MATHABX_EXTENSION, "extension"),
    Encoding("mt2mi", MATHTIME_LETTERS),
    Encoding("onemtmi", MATHTIME_LETTERS, "letters"),
    Encoding("mt2sy", {"colon": "¬"}, "symbols"),
    Encoding("mt(-| |#20)?extra", MATHTYPE_SIGNS, "symbols"),
    Encoding("advpi1$", {"q": "∂"}, "symbols"),
    Encoding("bbding$", name_table("enc-33 ✓ enc-34 ✔ enc-37 ✗")),
    Encoding("lasy", LATEX_SIGNS, "symbols"),
    Encoding("esint", ESINT),
    Encoding("", PI_NAMES, "symbols"),
)
BY_PLACE = (
    Encoding("advp4c4e46", _places(TEX_EXTENSION), "extension"),
    Encoding("tex_cm_maths_symbols|mt2sy", _places(TEX_SYMBOLS, end=32), "symbols"),
    Encoding("advmt_mi|mt2mi", _places(TEX_LETTERS, len(TEX_GREEK), 32), "letters"),
    Encoding("advp4c4e51", _places(TEX_LETTERS), "letters"),
    Encoding("advp4c4e59", _ROMAN_PLACES, bold=False),
    Encoding("advp4c4e40", _ROMAN_PLACES, bold=True),
    Encoding("advps3f4c13", {ord(c): SYMBOL_CODES[ord(c)] for c in ascii_letters}, "symbols"),
    Encoding("advpsmp1[013]$", {p: PI_GREEK.get(chr(p), UNKNOWN) for p in range(128)}, "symbols"),
)
_NUMBERED = re.compile(r"(?:g|glyph)?(\d{1,5})$")
_SYMBOL_FONTS = re.compile(r"advp4c4e74|adv.*(mthsy|mt_?sy)", re.I)
_PI_FONTS = re.compile(r"adv(pi|psmp|p000|.*msam|.*sym)|.*(mathematical|math|chemical)pi", re.I)
_OPERATOR_FONTS = re.compile(r"mathematicalpi-one|.*greekwithmathp", re.I)


def relabel(font: str, name: str, text: str, face: Face, size: Metrics) -> tuple[str, Face]:
    """The true character of a glyph that claims to be `text`, or UNKNOWN if it cannot be that."""
    font = font.partition("+")[2] if font[6:7] == "+" else font
    sign = face._replace(maths="symbols", italic=False)
    if face.family.startswith("type3"):
        return text, face
    if face.maths and (text.isspace() or text == UNKNOWN) and (number := _NUMBERED.match(name)):
        code = CAMBRIA_GLYPHS.get(int(number[1]), 0) if is_cambria(face) else 0
        return identify(face, "", code)
    if face.maths and text.isspace():
        return UNKNOWN, face
    if name == "bracehext":
        return ROOT_BAR, face
    if named := _look_up(BY_NAME, font, name, face):
        return named
    if found := _by_outline(name, text, size):
        return found, face if found in ".,–" else sign
    place = _place(name)
    if face.maths == "extension" and (len(name) == 1 or font.lower().startswith(("tex-", "mt2ex"))):
        place = CORK_NAMES.index(name) if name in CORK_NAMES else place
        return (text if place is None else TEX_EXTENSION[place]), face
    if place is not None and (placed := _by_place(font, place, face, size)):
        return placed
    if text.isascii() and text.isdigit() and size.advance > WIDEST_DIGIT and not face.maths:
        if _OPERATOR_FONTS.match(font):
            return PI_OPERATORS.get(text, UNKNOWN), sign
        return (UNKNOWN, sign) if size.low > 0.02 or size.low < -0.05 else (text, face)
    if _PI_FONTS.match(font) and text.isascii():
        operator = _OPERATOR_FONTS.match(font) and PI_OPERATORS.get(text)
        return operator or UNKNOWN, sign
    return text, face


def _look_up(
    encodings: Sequence[Encoding], font: str, key: str | int, face: Face
) -> tuple[str, Face] | None:
    for encoding in encodings:
        if key in encoding.characters and re.match(encoding.fonts, font.lower()):
            return encoding.characters[key], encoding.restyle(face)
    return None


def _place(name: str) -> int | None:
    if re.fullmatch(r"C\d{1,3}", name):
        place = int(name[1:])
    elif name in CONTROL_NAMES:
        place = CONTROL_NAMES.index(name)
    else:
        char = {"quoteleft": "`", "quoteright": "'"}.get(name) or str(agl.toUnicode(name))
        place = ord(char) if len(char) == 1 else 128
    return place if place < 128 else None


def _by_outline(name: str, text: str, size: Metrics) -> str:
    """The commonest signs are known in any font, since they look nothing like their names."""
    bracket = size.height > BRACKET_HEIGHT and size.low < -BELOW_BASELINE
    narrow = size.advance < size.height / 2
    found = "]" if name == "C138" else {"ð": "(", "Ž": "(", "Þ": ")", "½": "["}.get(text)
    if found and bracket and narrow and size.high > LOW_INK:
        return found
    if text == "¼" and size.low > BELOW_BASELINE / 2 and size.height < size.advance / 2:
        return "="
    if text == "þ" and size.height < size.advance:
        return "+"
    if text in (";", ":") and size.high < LOW_INK:
        return "," if text == ";" else "."
    if {name, text} & {"ffi", "ffl"} and size.height < LOW_INK:
        return ROOT_BAR
    if text.isascii() and text.isalpha() and size.height < FLAT and size.low > LOW_INK:
        return "–"
    return "/" if text == "=" and bracket else ""


def _by_place(font: str, place: int, face: Face, size: Metrics) -> tuple[str, Face] | None:
    font = font.lower()
    hangs = size.low < -HANGING and size.high < LOW_INK and not face.maths
    if hangs:
        return TEX_EXTENSION[place], face._replace(maths="extension", italic=False)
    if placed := _look_up(BY_PLACE, font, place, face):
        return placed
    is_tex = font.startswith("tex_cm_maths_symbols")
    if is_tex and TEX_SYMBOLS[place] not in CAPITALS and _is_sized_as(size, place):
        return TEX_SYMBOLS[place], face._replace(maths="symbols", italic=False)
    if not font.startswith("adv"):
        return None
    known, text = bool(_SYMBOL_FONTS.match(font)), TEX_SYMBOLS[place]
    # Capitals, and the quantifiers in the places of 8 and 9, have the size of ordinary text.
    telling = text not in CAPITALS + "∀∃"
    # A j is as wide and as high as the bar in its place, but does not reach quite as deep.
    if chr(place) == "j" and abs(size.low - SYMBOL_METRICS[place].low) > SAME_EDGE / 4:
        telling = False
    if (known and place < 33) or ((known or telling) and _is_sized_as(size, place)):
        return text, face._replace(maths="mathcal" if text in CAPITALS else "symbols", italic=False)
    return None


def _is_sized_as(size: Metrics, place: int) -> bool:
    if not (usual := SYMBOL_METRICS.get(place)):
        return False
    return all(abs(a - b) < SAME_EDGE for a, b in zip(size, usual, strict=True))
