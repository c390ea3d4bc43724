"""Checks a glyph's character against its looks, since a publisher's font may call anything `a`."""

import re
from collections import Counter
from functools import cached_property
from string import ascii_letters
from typing import Any, NamedTuple

from pymupdf import mupdf

from paperlathe_ingest.pdf.fonts import SYMBOL_CODES, UNKNOWN, Face, is_cambria
from paperlathe_ingest.pdf.maths.symbols import ACCENTS, GREEK, PIECES
from paperlathe_ingest.pdf.mislabelled import PI_GREEK, ROOT_BAR
from paperlathe_ingest.pdf.silhouettes import (
    Silhouette,
    Specimen,
    likest,
    silhouette_of,
    specimens_of,
    unlikeness,
)

# These are measures of `unlikeness`.
ALIKE = 0.3
"""Nearly every glyph is this like a specimen of its character."""
PASSABLE = 0.45
"""A letter of an unusual text font is, and a Greek letter in a Latin one's place is not."""
SUSPECT, UNLIKE = 0.6, 0.85
"""A glyph that is this unlike its character may be another one, or cannot be it."""
LEAD = 0.07
"""The likest character must be ahead of the next by this much, and by a third."""
PROBES, ENOUGH_PROBES = "mlbgsrthdupqwynecakxjzSDGLFQWPCJUVYX", 5
"""The letters by which a font is judged, with the most telling first."""
LIGATURE = 0.45
"""In ems: a ligature, which a PDF calls by its first letter, is wider than an f or a t."""
LOW_MARKS = frozenset("-–—_~^`´¨¯")
TALLEST_MARK = 0.5
"""In ems: a dash or an accent is lower than this."""
QUOTES = frozenset("'‘’")
WIDEST_QUOTE = 0.4
"""In ems: a quotation mark's ink is narrower than this, and a sign's such as ≈ is wider."""
STEMS = frozenset("⎜⎟⎢⎥⎪⎮|")
PHIS = ("ϕ", "φ")
"""Unicode once swapped the two, and fonts still follow either edition."""
GREEK_PLACES = {
    letter: SYMBOL_CODES[ord(letter)] + PI_GREEK.get(letter, "") for letter in ascii_letters
} | {"c": "χψ", "j": "φξ", "u": "υθ", "v": "ϖω", "w": "ωφ", "e": "εϵ"}
"""The Greek letters that the usual symbol fonts have in the place of each Latin one."""
TWINS = ("O0", "1lI")
"""Characters that need twice the lead over each other."""
CORNERS = frozenset([*"⌊⌋⌈⌉", *PIECES]) - STEMS
"""A plain 1, J or L is like these."""
BULLETS = frozenset("•□→⇒⋆∘·∗")
_WELL_NAMED = re.compile(
    r"cm[a-z]{1,6}$|lm(math|roman|sans|mono)|latinmodern|sf[a-z]{2}$|nimbus|texgyre|urw|(new|n|r)?tx"
    r"|libertin|linlib|linbio|times|helvetica|arial|courier|calibri|ms[ab]m|rsfs|eu[frs][mb]|minion"
    r"|myriad|charis|stix|dejavu"
)


class Sighting(NamedTuple):
    text: str
    face: Face
    unsure: bool = False


class Recogniser:
    """For the glyphs of one font."""

    def __init__(self, font: Any) -> None:
        self.font = font

    @cached_property
    def probes(self) -> dict[str, Silhouette]:
        """A few of the glyphs that are named as letters."""
        found: dict[str, Silhouette] = {}
        for letter in PROBES:
            gid = mupdf.fz_encode_character_by_glyph_name(self.font, letter)
            named = gid > 0 and mupdf.fz_get_glyph_name2(self.font, gid) == letter
            if named and (glyph := silhouette_of(self.font, gid)):
                found[letter] = glyph
            if len(found) == ENOUGH_PROBES:
                break
        return found

    @cached_property
    def honest(self) -> bool | None:
        """Whether its letters look like their names. None if it has no glyphs named as letters."""
        fits = [_is_genuine(glyph, letter) for letter, glyph in self.probes.items()]
        return 2 * sum(fits) > len(fits) if fits else None

    @cached_property
    def greek(self) -> bool:
        """Whether most of its letters are liker the Greek ones that might be in their places."""
        likes = [
            bool(likest(glyph, min(_misfit(glyph, letter), PASSABLE), GREEK_PLACES[letter]))
            for letter, glyph in self.probes.items()
        ]
        return 2 * sum(likes) > len(likes)

    @cached_property
    def style(self) -> str:
        """What nearly all of its letters are likest, since a name such as AdvP1491 does not say."""
        styles = Counter(
            found[0][1].style
            for letter, glyph in self.probes.items()
            if (found := likest(glyph, PASSABLE, letter))
        )
        return next((s for s, count in styles.items() if count > 0.7 * len(self.probes)), "")

    def _expected(self, gid: int) -> str:
        letters = GREEK_PLACES.get(mupdf.fz_get_glyph_name2(self.font, gid), "")
        return letters if letters and self.honest is False and self.greek else ""

    def is_true_letter(self, gid: int, text: str) -> bool:
        if not (text.isascii() and text.isalpha() and len(self.probes) == ENOUGH_PROBES):
            return False
        glyph = silhouette_of(self.font, gid) if self.honest else None
        return glyph is not None and _is_genuine(glyph, text)

    def recognise(self, gid: int, text: str, face: Face) -> Sighting:
        """The glyph as it claims to be, unless it looks like another character or like none."""
        if _is_misnamed_mark(self.font, gid, text, face):
            text = UNKNOWN
        claim = Sighting(text, face, text == UNKNOWN)
        letter = text.isascii() and text.isalpha()
        # Word takes the dot off an i or a j that stands under an accent.
        if not _needs_look(text, face) or (text in ("i", "j") and is_cambria(face)):
            return claim
        if letter and not face.maths and self.honest:
            maths = self.style if self.style.startswith("math") else ""
            return Sighting(
                text, face._replace(italic=face.italic or self.style == "italic", maths=maths)
            )
        if not (glyph := silhouette_of(self.font, gid)):
            return claim
        if text in PHIS:
            return claim._replace(text=min(PHIS, key=lambda phi: _misfit(glyph, phi)))
        misfit = _misfit(glyph, text)
        named = mupdf.fz_get_glyph_name2(self.font, gid) == text
        disguised = letter and named and self.honest is False
        if misfit < ALIKE and not disguised:
            return claim
        found = _clear_match(glyph, self._expected(gid))
        lead = misfit - unlikeness(glyph, found.silhouette) if found else 0
        if found and _may_replace(text, face, found):
            if disguised or (misfit > SUSPECT and lead > ALIKE):
                return Sighting(found.text, _face_of(found, glyph, face))
            if lead > max(ALIKE, misfit / 2):
                return claim._replace(unsure=text != "•")
        ligature = text in "ftT" and glyph.width > LIGATURE and misfit < 2 * UNLIKE
        excused = text in "•†" or (ligature and not disguised)
        unlike = misfit > (ALIKE if disguised and not face.maths else UNLIKE) and bool(
            specimens_of(text)
        )
        return claim._replace(unsure=claim.unsure or (unlike and not excused))


def _is_misnamed_mark(font: Any, gid: int, text: str, face: Face) -> bool:
    """Whether it has ink and claims to be a space, or is too large for the mark that it claims."""
    mark = (text in LOW_MARKS or text in QUOTES) and not _WELL_NAMED.match(face.family)
    if not (text.isspace() or mark) or not (glyph := silhouette_of(font, gid)):
        return False
    wide = text in QUOTES and glyph.width > WIDEST_QUOTE
    return text.isspace() or wide or glyph.high - glyph.low > TALLEST_MARK


def _needs_look(text: str, face: Face) -> bool:
    if text == UNKNOWN:
        return True
    if len(text) != 1 or text in ACCENTS or text in PIECES or _WELL_NAMED.match(face.family):
        return False
    if face.maths == "extension":
        # The pieces of tall signs are too plain to be told apart.
        return text not in "√|‖/∖↑↓⇑⇓⏜⏝" + ROOT_BAR
    return (bool(specimens_of(text)) and text != "ı") or text in "~¹²³¤¼½¾"


def _misfit(glyph: Silhouette, text: str) -> float:
    """A small letter may be printed as a small capital."""
    if text == "~":
        return min(_misfit(glyph, tilde) for tilde in "∼˜")
    misfit = float("inf")
    for specimen in specimens_of(text):
        misfit = min(misfit, unlikeness(glyph, specimen.silhouette))
        if misfit < ALIKE:
            return misfit
    if text.isascii() and text.islower():
        for capital in (s.silhouette for s in specimens_of(text.upper()) if s.style == "upright"):
            if glyph.high < capital.high:
                small = capital._replace(width=glyph.width, high=glyph.high)
                misfit = min(misfit, unlikeness(glyph, small))
    return misfit


def _clear_match(glyph: Silhouette, expected: str) -> Specimen | None:
    """The likest specimen, unless another character is as like and neither is `expected`."""
    matches = likest(glyph, SUSPECT)
    if not matches:
        return None
    (least, best), *rest = matches
    for unlike, specimen in matches:
        if specimen.text in expected and unlike < min(least + 2 * LEAD, PASSABLE):
            return specimen
    same = STEMS if best.text in STEMS else {best.text}
    rival = next((unlike for unlike, other in rest if other.text not in same), float("inf"))
    alone = least < PASSABLE and rival > least + ALIKE
    if not alone and (least > ALIKE or rival < max(least + LEAD, 1.33 * least)):
        return None
    if best.text in STEMS - {"|"}:
        return best._replace(text="⎪" if least < LEAD or glyph.hangs else "|")
    twins = next((pair for pair in TWINS if best.text in pair), "")
    confusable = any(u < least + 2 * LEAD for u, s in rest if s.text in set(twins) - {best.text})
    return None if confusable else best


def _is_genuine(glyph: Silhouette, letter: str) -> bool:
    misfit = _misfit(glyph, letter)
    if not 2 * LEAD < misfit < PASSABLE:
        return misfit < PASSABLE
    return all(unlike > misfit - 2 * LEAD for unlike, _ in likest(glyph, misfit, GREEK))


def _may_replace(text: str, face: Face, found: Specimen) -> bool:
    """Text that cannot be decoded is left to OCR, which tells an l from a 1 by its word."""
    if text == "•":
        return found.text not in BULLETS
    if text.isalnum() and found.text in CORNERS:
        return False
    return bool(face.maths) or not (found.text.isascii() and found.text.isalnum())


def _face_of(found: Specimen, glyph: Silhouette, face: Face) -> Face:
    styles = {"italic": "letters", "mathcal": "mathcal", "mathbb": "mathbb"}
    maths = "extension" if glyph.hangs and found.text != "√" else styles.get(found.style, "symbols")
    return face._replace(maths=maths, italic=found.style == "italic")
