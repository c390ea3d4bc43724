"""Draws the specimens that the PDF reader compares glyphs with.

    apt install lmodern fonts-texgyre-math
    .venv/bin/python scripts/specimens.py /usr/share/texmf/fonts

They come from Latin Modern, TeX Gyre's maths fonts, and the fonts that MuPDF carries.
"""

import sys
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from string import ascii_letters, ascii_uppercase, digits
from typing import Any

import pymupdf
from pymupdf import mupdf

from paperlathe_ingest.pdf.fonts import ADOBE_PIECES, face_of, identify
from paperlathe_ingest.pdf.maths.symbols import GREEK, LARGE_OPERATORS, PIECES
from paperlathe_ingest.pdf.silhouettes import SPECIMENS, Specimen, packed, silhouette_of, unlikeness

MATHS_FONTS = ("latinmodern", "texgyretermes", "texgyrepagella", "texgyreschola", "texgyredejavu")
TEXT_FONTS = {
    "upright": ("tiro", "tibo", "helv", "hebo", "cour", "cobo"),
    "italic": ("tiit", "tibi", "heit", "coit"),
}
LETTERS = ascii_letters + digits + "".join(GREEK).replace("ϒ", "") + "ı"
PUNCTUATION = "()[]{}/,.;:!?%#&@*"
STRETCHED = "()[]{}⟨⟩⌊⌋⌈⌉|‖√/" + "".join(LARGE_OPERATORS)
SIGNS = (
    "=<>+−±∓×÷·∗′≤≥⩽⩾≠≈≡∼≃≅∝≪≫≺≻⪯⪰≜∈∉∋⊂⊃⊆⊇→←↔↦⇒⇐⇔↑↓∪∩∧∨∖⊕⊗⊙∘•⋆∞∂∇∀∃∅¬⊤⊥…⋯⋮⋱ℓ°†□ˆ˜¯˙\u20d7"
    + STRETCHED
)
SLANT = 0.22
"""Equation editors slant the Symbol font's Greek by this much."""
SAME = 0.1
"""A specimen that is less unlike another of its character adds nothing."""


def _drawn(font: Any, gid: int, text: str, style: str, slant: float = 0) -> Iterator[Specimen]:
    if gid > 0 and (silhouette := silhouette_of(font, gid, slant)):
        tall = text in STRETCHED or text in PIECES
        yield Specimen(text, "tall" if tall else style, silhouette)


def _from_text_font(font: Any, chars: str, style: str, slant: float = 0) -> Iterator[Specimen]:
    """These fonts do not agree which of the two forms of phi is which."""
    for char in chars.replace("φ", "").replace("ϕ", ""):
        yield from _drawn(font, mupdf.fz_encode_character(font, ord(char)), char, style, slant)


def _from_maths_font(font: Any) -> Iterator[Specimen]:
    """With each glyph's forms for scripts, and its larger sizes."""
    plain = face_of("", False, False)
    styled = (
        char
        for char in map(chr, (*range(0x2102, 0x2135), *range(0x1D400, 0x1D756)))
        if not any(word in unicodedata.name(char, "") for word in ("FRAKTUR", "SANS", "MONO"))
    )
    for char in (*LETTERS, *PUNCTUATION, *SIGNS, *PIECES, *styled):
        text, face = identify(plain, "", ord(char))
        style = face.maths if face.maths.startswith("math") else "upright"
        if text not in (*LETTERS, *PUNCTUATION, *SIGNS, *PIECES) or face.maths == "mathfrak":
            continue
        if style != "upright" and (face.bold or text not in ascii_uppercase):
            continue
        gid = mupdf.fz_encode_character(font, ord(char))
        name = mupdf.fz_get_glyph_name2(font, gid)
        forms = [".st", ".v1", ".v2", ".v4", ".v7"] if not face.bold else []
        others = [mupdf.fz_encode_character_by_glyph_name(font, name + form) for form in forms]
        for form in (gid, *others):
            if mupdf.fz_get_glyph_name2(font, form).startswith(name):
                yield from _drawn(font, form, text, "italic" if face.italic else style)


def _specimens(folder: Path) -> Iterator[Specimen]:
    for name in MATHS_FONTS:
        [path] = folder.rglob(f"{name}-math.otf")
        yield from _from_maths_font(mupdf.fz_new_font_from_file(None, str(path), 0, 1))
    # TeX's calligraphic capitals are in none of those.
    [path] = folder.rglob("lmsy10.pfb")
    calligraphic = mupdf.fz_new_font_from_file(None, str(path), 0, 1)
    yield from _from_text_font(calligraphic, ascii_uppercase, "mathcal")
    for style, names in TEXT_FONTS.items():
        for name in names:
            yield from _from_text_font(pymupdf.Font(name).this, LETTERS + PUNCTUATION, style)
    for italic, style in enumerate(TEXT_FONTS):
        charis = mupdf.fz_new_builtin_font("Charis SIL", 0, italic)
        yield from _from_text_font(charis, ascii_letters + digits + PUNCTUATION, style)
    symbol = pymupdf.Font("symb").this
    yield from _from_text_font(symbol, "".join(GREEK) + PUNCTUATION + SIGNS + "⌠⌡", "upright")
    yield from _from_text_font(symbol, "".join(GREEK), "italic", SLANT)
    for code, piece in ADOBE_PIECES.items():
        gid = mupdf.fz_encode_character(symbol, code)
        yield from _drawn(symbol, gid or mupdf.fz_encode_character(symbol, ord(piece)), piece, "")


def main(folder: str) -> None:
    kept: dict[tuple[str, str], list[Specimen]] = {}
    for specimen in _specimens(Path(folder)):
        others = kept.setdefault(specimen[:2], [])
        if all(unlikeness(specimen.silhouette, other.silhouette) > SAME for other in others):
            others.append(specimen)
    SPECIMENS.write_bytes(packed(specimen for key in sorted(kept) for specimen in kept[key]))


if __name__ == "__main__":
    main(sys.argv[1])
