"""What a font's name says of its glyphs, and which character a glyph really is."""

import re
import unicodedata
from functools import lru_cache
from string import ascii_lowercase, ascii_uppercase, digits
from typing import NamedTuple

from fontTools import agl

UNKNOWN = "\ufffd"


class Face(NamedTuple):
    family: str
    bold: bool = False
    italic: bool = False
    mono: bool = False
    small_caps: bool = False
    maths: str = ""
    """`letters`, `symbols`, `extension`, `mathbb`, `mathcal` or `mathfrak`; empty for text."""


MATHS_FONTS = {
    "extension": r"cmex|[tp]xex|mtex(?!tra)|mt2ex|euex|blex$|esint|math-?ex",
    "mathbb": r"msbm|[tp]x(b?sy[bm])|bbold|dsrom|dsss|^bbm|blackboard|mathbb",
    "mathfrak": r"euf[mb]|frak",
    "mathcal": r"rsfs|eus[mb]\d|cmb?sy|mathsymbol|[tp]xb?sy(?![ac])|mt2?sy|mathcal|mathscr",
    "letters": r"cmmi|mathitalic|math-(bold)?italic|[tp]xb?mi(?!a)|mtmi|mt2mi|mathb?mi|eur[mb]\d",
    "symbols": r"math|msam|symbol|[tp]xb?(sy|mia)|stmary|wasy|lasy|mt-?extra|standardsym",
}
BOLD = (
    r"bold|black(?!board)|heavy|demi|-medi(?!um)|^(cm|sf|ec)(ss)?(bx|b\d|bi|sx|xc)|cmmib|cmbsy"
    r"|[tp]xb(mi|sy)|(libertine|biolinum)[to]?[bz]|simhei|heiti|[-,.]b[di]?$"
)
ITALIC = (
    r"ital|obli|slant|^(cm|sf|ec)(bx)?(ti|sl|bi|ssi)|(libertine|biolinum)[to]?[bz]?i\d?$"
    r"|[-.]b?it?(\+\w\w)?$|^advspsmi|(-|bold|light|medium|cn)it\d*$"
)
MONO = r"mono|courier|nimbusmon|^(cm|sf|ec)(sl|i)?tt|txtt|t1xtt|consol|menlo|typewriter|cursor"
SMALL_CAPS = r"cmcsc|^(sf|ec)[cx]c|caps|-sc$"


def name_table(pairs: str) -> dict[str, str]:
    words = pairs.split()
    return dict(zip(words[::2], words[1::2], strict=True))


def _alphabet(first: int) -> str:
    return "".join(map(chr, range(first, first + 52)))


# TeX's fonts use names that Adobe's list lacks, or gives another meaning.
TEX_NAMES = name_table("""
    Delta Δ Delta1 Δ Gamma1 Γ Theta1 Θ Lambda1 Λ Xi1 Ξ Pi1 Π Sigma1 Σ Phi1 Φ Psi1 Ψ Omega1 Ω
    Omega Ω mu μ epsilon1 ϵ lscript ℓ weierstrass ℘ vector ⃗ tie ⁀ star ⋆ pi1 ϖ rho1 ϱ
    partialdiff ∂ circledot ⊙ circleminus ⊖ circledivide ⊘ circlecopyrt ◯ openbullet ∘ minusplus ∓
    diamondmath ⋄ equivasymptotic ≍ precedesequal ⪯ followsequal ⪰ lessmuch ≪ greatermuch ≫
    follows ≻ arrownortheast ↗ arrowsoutheast ↘ arrownorthwest ↖ arrowsouthwest ↙ similarequal ≃
    prime ′ owner ∋ triangle △ triangleinv ▽ negationslash ̸ mapsto ⊦ Rfractur ℜ Ifractur ℑ
    latticetop ⊤ unionmulti ⊎ turnstileleft ⊢ turnstileright ⊣ floorleft ⌊ floorright ⌋
    ceilingleft ⌈ ceilingright ⌉ angbracketleft ⟨ angbracketright ⟩ angleleft ⟨ angleright ⟩
    bardbl ‖ arrowbothv ↕ wreathproduct ≀ coproduct ∐ nabla ∇ unionsq ⊔ intersectionsq ⊓
    subsetsqequal ⊑ supersetsqequal ⊒ triangleright ▷ triangleleft ◁ arrowhookleft ʿ
    square □ squaresolid ■ lessorequalslant ⩽ greaterorequalslant ⩾ lessorsimilar ≲ check ✓
    greaterorsimilar ≳ defines ≜ planckover2pi1 ℏ planckover2pi ℏ subsetnoteql ⊊ dotlessj ȷ
    contintegral ∮ hat ˆ vextendsingle | vextenddouble ‖ circlemultiply ⊗ circleplus ⊕
    intercal ⊺ colonequal ≔ notexistential ∄ squaremultiply ⊠ suppress ̷ visiblespace ␣
    a19 ✓ a20 ✓ a23 ✗ a24 ✗ summation ∑ product ∏ radicalvertex √ radicaltp √ radicalbt √
    braceex ⎪ bracehtipdownleft ⏜ bracehtipdownright ⏜ bracehtipupleft ⏝ bracehtipupright ⏝
    parenlefttp ⎛ parenleftex ⎜ parenleftbt ⎝ parenrighttp ⎞ parenrightex ⎟ parenrightbt ⎠
    bracketlefttp ⎡ bracketleftex ⎢ bracketleftbt ⎣ bracketrighttp ⎤ bracketrightex ⎥
    bracketrightbt ⎦ bracelefttp ⎧ braceleftmid ⎨ braceleftbt ⎩ bracerighttp ⎫ bracerightmid ⎬
    bracerightbt ⎭ dotacc ˙ ddotacc ¨ vec ⃗ transpose ⊤ nexists ∄ arrowvertex | barex | bardblex ‖
    Rfraktur ℜ Ifraktur ℑ dblbracketleft ⟦ dblbracketright ⟧ arrowvertexdbl ‖ radicallow √
    nequal ≠ notelement ∉ nelement ∉ iinteg ∬ iiinteg ∭ triangledown ▽ llbracket ⟦ rrbracket ⟧
""")
LARGE = dict(zip("∪∩∧∨⊕⊗⊙⊎⊔", "⋃⋂⋀⋁⨁⨂⨀⨄⨆", strict=True))
SIZED = re.compile(r"(?:[bB]igg?|text|display|wide(?:r|st)?)\d?$|(?<=tp|bt|ex)A$|(?<=hat|lde)\d$")
LIGATURE_NAME = re.compile(r"[A-Za-z](_[A-Za-z])+|ff[il]?|f[il]|uniFB0[0-6]")
# Word writes the Symbol font's own codes into the private use area.
SYMBOL_CODES = dict(
    zip(
        [*range(0x20, 0x7F), *range(0xA1, 0xFF)],
        " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖω"
        "ξψζ{|}∼ϒ′≤/∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…|—↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪"
        " ⟩∫⌠⎮⌡⎞⎟⎠⎤⎥⎦⎫⎬⎭",
        strict=True,
    )
)
# TeX's bitmap fonts have no names, but their ligatures and dashes have customary codes.
BITMAP_CODES = {16: "“", 17: "”", 21: "–", 22: "—", 136: "•"} | {
    first + at: letters
    for first in (11, 27)
    for at, letters in enumerate(["ff", "fi", "fl", "ffi", "ffl"])
}
ADOBE_PIECES = dict(zip(range(0xF8EB, 0xF8FF), "⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪⎮⎞⎟⎠⎤⎥⎦⎫⎬⎭", strict=True))
GREEK_CAPITALS, GREEK_LETTERS = "ABΓΔEZHΘIKΛMNΞOΠPΣTΥΦXΨΩ", "αβγδεζηθικλμνξοπρσςτυφχψω"
ITALIC_ALPHABET = _alphabet(0x1D434).replace("\U0001d455", "ℎ")
SAME = dict(zip("∆µ\u2126\u2329\u232a〈〉∣∥‐‑\xad∕⁄⁎", "ΔμΩ⟨⟩⟨⟩|‖---//∗", strict=True))
# Cambria Math's glyph numbers. Some printer drivers give them as the characters, and Word often
# calls an equation's glyphs spaces.
CAMBRIA_GLYPHS = {
    first + at: ord(char)
    for first, chars in {
        131: ascii_lowercase, 481: ",;:.…", 512: "/|–", 540: GREEK_CAPITALS, 882: digits, 955: "∞",
        958: "√", 963: "∑", 1313: "‖", 1337: "ℝ", 1488: "∈", 1499: "∗", 1668: "⋅", 1747: "⎧⎨⎩⎪",
        1775: _alphabet(0x1D400), 1827: ITALIC_ALPHABET, 1879: _alphabet(0x1D468),
        2009: GREEK_LETTERS + "∂ϵϑ", 2868: digits + "+−=", 2885: ascii_uppercase + ascii_lowercase,
        2937: GREEK_CAPITALS, 3002: ITALIC_ALPHABET, 3080: GREEK_LETTERS + "∂",
        3116: digits + "+−=", 3250: ITALIC_ALPHABET, 3397: "+−", 3400: "×", 3404: "=",
        3407: "<>≤≥", 3419: "{{{{}}}}[[[[]]]]", 3435: "(((())))", 3493: "√√√√", 3505: "∫",
        3533: "∑", 3537: "∏", 3627: "|||‖‖‖", 4593: "′", 4632: "ˆ", 4634: "˜",
        4666: "(){}[]()[]{}()[]{}", 4688: "{", 4698: "|", 574: "αβγδε", 1191: "¯", 1314: "′",
        1500: "∘", 1731: "⟨⟩", 3364: "¯¯", 3548: "ˆˆˆˆˆˆ", 3852: " ",
    }.items()
    for at, char in enumerate(chars)
}  # fmt: skip
FIRST_DRIVER_GLYPH = 1775
"""A lower number is also a character that a formula may really have."""
ALPHABETS = {"DOUBLE-STRUCK": "mathbb", "SCRIPT": "mathcal", "FRAKTUR": "mathfrak"}
VARIANTS = {"EPSILON": "ϵ", "THETA": "ϑ", "PHI": "ϕ", "RHO": "ϱ", "PI": "ϖ"}


@lru_cache(maxsize=1024)
def face_of(font_name: str, bold: bool, italic: bool) -> Face:
    name = re.sub(r"^[A-Z]{6}\+", "", font_name).lower().replace(" ", "")
    maths = next((kind for kind, pattern in MATHS_FONTS.items() if re.search(pattern, name)), "")
    return Face(
        family=re.sub(r"[-,].*|\d+$", "", name),
        bold=bool(re.search(BOLD, name)) or (bold and not maths),
        italic=bool(re.search(ITALIC, name)) or maths == "letters" or (italic and not maths),
        mono=bool(re.search(MONO, name)),
        small_caps=bool(re.search(SMALL_CAPS, name)),
        maths=maths,
    )


def is_cambria(face: Face) -> bool:
    return face.family.replace("#20", "").startswith("cambriamath")


def identify(face: Face, name: str, code: int) -> tuple[str, Face]:
    """The character of a glyph, from its name in the font and the PDF's claim, `code`."""
    if is_cambria(face) and code >= FIRST_DRIVER_GLYPH:
        code = CAMBRIA_GLYPHS.get(code, code)
    # Word counts on through a gap in Unicode's italics, and Libertine borrows a Cyrillic g.
    code = ord("ℎ") if code == 0x1D455 else code
    if name.startswith("afii10069.ital") and "libertine" in face.family:
        return "g", face
    claimed = _from_code(face, code)
    trust_name = face.maths or claimed == UNKNOWN or face.family.startswith("cm")
    text = _ligature(name, claimed) or (trust_name and _from_name(face, name)) or claimed
    text = SAME.get(text, text)
    if len(text) != 1:
        return text, face
    if "\ufb00" <= text <= "\ufb06" or "\u2f00" <= text <= "\u2fdf":
        return unicodedata.normalize("NFKC", text), face
    if unicodedata.decomposition(text).startswith("<font>") and text not in "ℓℏℜℑ":
        return _styled_letter(text, face)
    if face.maths in ALPHABETS.values() and not (text.isascii() and text.isalnum()):
        face = face._replace(maths="symbols", italic=False)
    return text, face


def _ligature(name: str, claimed: str) -> str:
    """The letters that a ligature's name spells, if the PDF claims one of them for the whole."""
    if not LIGATURE_NAME.fullmatch(stem := name.partition(".")[0]):
        return ""
    letters = unicodedata.normalize("NFKC", agl.toUnicode(stem))
    return letters if claimed in letters else ""


def _from_code(face: Face, code: int) -> str:
    if 0xF020 <= code <= 0xF0FF:
        return SYMBOL_CODES.get(code - 0xF000, UNKNOWN) if face.maths else "•"
    if face.family.startswith("type3") and code in BITMAP_CODES:
        return BITMAP_CODES[code]
    if not 0 < code < 0x110000:
        return UNKNOWN
    if unicodedata.category(chr(code)) in ("Cc", "Co", "Cs", "Cn"):
        return " " if code == 9 else ADOBE_PIECES.get(code, UNKNOWN)
    return " " if code in (0x200B, 0xFEFF, 0x2061, 0x2062, 0x2063) else chr(code)


def _from_name(face: Face, name: str) -> str:
    name = re.sub(r"\..*|(?<=[a-z]{3})Alt\d?$", "", name)
    if (face.maths == "letters" or name == "phi") and name in ("phi", "phi1", "epsilon"):
        return {"phi": "ϕ", "phi1": "φ", "epsilon": "ε"}[name]
    if re.fullmatch(r"a\d+", name) and "dingbats" not in face.family:
        return ""
    stem = SIZED.sub("", name) if face.maths else name
    text = TEX_NAMES.get(stem) or str(agl.toUnicode(stem.removesuffix("oldstyle")))
    if len(text) == 1 and unicodedata.category(text) in ("Cc", "Co"):
        return ""
    return LARGE.get(text, text) if stem != name else text


def _styled_letter(char: str, face: Face) -> tuple[str, Face]:
    name = unicodedata.name(char, "")
    maths = next((kind for word, kind in ALPHABETS.items() if word in name), "letters")
    variant = VARIANTS.get(name.split()[-2]) if name.endswith(" SYMBOL") else None
    style = face._replace(maths=maths, bold="BOLD" in name, italic="ITALIC" in name or char == "ℎ")
    return variant or unicodedata.normalize("NFKC", char), style
