"""The parts of a formula, and the ones that TeX prints as several glyphs."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from paperlathe_ingest.pdf.fonts import Face
from paperlathe_ingest.pdf.geometry import Box, around, cluster, left_to_right, split_at_gaps
from paperlathe_ingest.pdf.ink import AXIS, Glyph
from paperlathe_ingest.pdf.maths import symbols
from paperlathe_ingest.pdf.maths.symbols import LATEX, PIECES, is_cjk, is_latin, symbol_latex

ACCENT_GAP = 0.3
"""In ems: an accent is closer to the top of its letter, and the row above is not."""
BAR_ALIGNMENT = 0.05
"""In ems: the pieces of one tall bar are this well in line, and two bars side by side are not."""
SHAFT = 0.1
"""In ems: a piece of an arrow's shaft is lower than this, and its head is higher."""
PUSHED = 0.11
"""In ems: no kern brings two capitals this far into each other."""
IN_WORD = 0.05
"""In ems: the letters of a word are closer than this, and a function and its argument are not."""
STRUCK = frozenset("BDEFHKLMNPR")
STACKABLE = frozenset("|‖√()[]{}")
NEGATION = "\u0338"
OVER_ARROWS = {"→": "\u20d7", "⟶": "\u20d7", "←": "\u20d6", "⟵": "\u20d6"}
OVERPRINTED = {
    "=⇒": "⟹", "⇐=": "⟸", "⇐⇒": "⟺", "−→": "⟶", "←−": "⟵", "←→": "⟷", "⊦→": "↦", "⊦⟶": "⟼",
    "ʿ→": "↪", "|=": "⊨", "−⟶": "⟶", "∼=": "≅", "=∼": "≅", "∈/": "∉", "/∈": "∉", "/=": "≠",
    "=/": "≠", NEGATION + "=": "≠", "=" + NEGATION: "≠", NEGATION + "∈": "∉", "||": "‖",
}  # fmt: skip


@dataclass(slots=True, eq=False)
class Atom(Glyph):
    """A glyph, a word or a finished structure. A structure has no `text`."""

    latex: str = ""
    below: str = ""
    above: str = ""
    letters: list["Atom"] = field(default_factory=list)
    """The glyphs of a word."""

    @property
    def axis(self) -> float:
        return self.base - AXIS * self.size

    @property
    def body(self) -> Box:
        """Its box, at least as high as a letter, so that a dot or a minus has neighbours."""
        if self.floats:
            return self
        top = min(self.y0, self.base - 0.6 * self.size)
        return Box(self.x0, top, self.x1, max(self.y1, self.base))

    @property
    def full(self) -> str:
        primes = re.fullmatch(r"(\\prime ?|')+", self.above)
        above = re.sub(r"\\prime ?", "'", self.above) if primes else _script("^", self.above)
        below = _script("_", self.below)
        return self.latex + (above + below if primes else below + above)


def _script(mark: str, latex: str) -> str:
    if not latex:
        return ""
    return mark + (latex if len(latex) == 1 and latex.isalnum() else f"{{{latex}}}")


def combine(latex: str, parts: Sequence[Box], like: Glyph, text: str = "") -> Atom:
    """One atom in place of `parts`, on the baseline of `like`."""
    unsure = any(part.unsure for part in parts if isinstance(part, Glyph))
    edges = around(parts).edges
    return Atom(
        *edges, text, like.base, like.size, like.face, like.spaced, like.floats, unsure, latex
    )


def centre_on(atom: Atom, axis: float) -> Atom:
    atom.floats, atom.base = True, axis + AXIS * atom.size
    return atom


def swap(atoms: list[Atom], old: Iterable[Atom], new: Atom) -> None:
    gone = set(old)
    atoms[:] = [atom for atom in atoms if atom not in gone]
    atoms.append(new)


def atoms_of(glyphs: Iterable[Glyph]) -> list[Atom]:
    atoms = [
        Atom(
            *g.edges,
            g.text,
            g.base,
            g.size,
            g.face,
            g.spaced,
            g.floats,
            g.unsure,
            symbol_latex(g.text, g.face),
        )
        for g in glyphs
    ]
    _find_tildes(atoms)
    atoms = _join_overprints(_join_pieces(atoms))
    _join_struck_letters(atoms)
    _find_arrows(atoms)
    _join_long_arrows(atoms)
    _join_dots(atoms)
    levels = cluster(atoms, lambda atom: atom.base, 0.5)
    return [word for level in levels for word in _join_words(left_to_right(level))]


def _find_tildes(atoms: list[Atom]) -> None:
    """Equation editors put the ordinary sign over a letter."""
    for sign in (atom for atom in atoms if atom.text in ("~", "∼")):
        for atom in atoms:
            over = (
                atom.x0 < sign.x < atom.x1 + 1 and -1 < atom.y0 - sign.y1 < ACCENT_GAP * atom.size
            )
            if over and atom.text.isalpha() and abs(atom.size - sign.size) < 0.1 * sign.size:
                sign.text, sign.x0, sign.x1 = "˜", sign.x - 1, sign.x + 1


def _join_struck_letters(atoms: list[Atom]) -> None:
    """Before there were fonts for it, blackboard bold was an I pushed into the letter."""
    for stem in [atom for atom in atoms if atom.text == "I"]:
        for atom in (a for a in atoms if a.text in STRUCK and a.base == stem.base):
            if stem.x0 < atom.x0 < stem.x1 - PUSHED * stem.size:
                swap(atoms, [stem, atom], combine(f"\\mathbb{{{atom.text}}}", [stem, atom], atom))
                break


def _find_arrows(atoms: list[Atom]) -> None:
    """An ordinary arrow that lies close over letters of its own size marks a vector."""
    for arrow in (atom for atom in atoms if atom.text in OVER_ARROWS):
        letters = (a for a in atoms if a.text.isalpha() and a.size > 0.95 * arrow.size)
        if any(
            arrow.x0 < a.x < arrow.x1 and -1 < a.y0 - arrow.y1 < ACCENT_GAP * a.size
            for a in letters
        ):
            arrow.text = OVER_ARROWS[arrow.text]


def _join_long_arrows(atoms: list[Atom]) -> None:
    """An OpenType font prints an arrow or a bar over several letters in pieces."""
    pieces = [atom for atom in atoms if atom.text in ("\u20d6", "\u20d7", "¯")]
    for level in cluster(pieces, _base, 0.5):
        for group in split_at_gaps(level, SHAFT * level[0].size):
            head = max(group, key=lambda piece: piece.height)
            overlap = any(a.x_gap(b) < -SHAFT * a.size / 2 for a, b in pairwise(group))
            shaft = any(piece.height < SHAFT * piece.size for piece in group)
            if overlap if head.text == "¯" else shaft:
                swap(atoms, group, combine(head.latex, group, head, head.text))


def _join_pieces(atoms: list[Atom]) -> list[Atom]:
    stacks: list[list[Atom]] = []
    for piece in sorted((a for a in atoms if _is_piece(a)), key=lambda atom: atom.y0):
        for stack in stacks:
            last = stack[-1]
            # An OpenType font may call every piece by the whole bracket's name.
            reach = -0.05 if piece.text in "()[]{}" else 0.7
            aside = BAR_ALIGNMENT if piece.text == "|" else 0.15
            touches = abs(last.x - piece.x) < aside * piece.size and last.y_gap(piece) < reach
            if touches and _is_same_fence(last, piece) and last.text not in "⎝⎠⎣⎦⎩⎭⌡":
                stack.append(piece)
                break
        else:
            stacks.append([piece])
    whole = [atom for atom in atoms if not _is_piece(atom)]
    for stack in stacks:
        text = _whole(stack)
        atom = combine(LATEX.get(text, text), stack, stack[0], text)
        whole.append(centre_on(atom, atom.y) if len(stack) > 1 or atom.floats else atom)
    return whole


def _is_piece(atom: Atom) -> bool:
    return atom.text in PIECES or (atom.text in STACKABLE and bool(atom.face.maths))


def _is_same_fence(upper: Atom, lower: Atom) -> bool:
    if upper.text in PIECES or lower.text in PIECES:
        return True
    return upper.text == lower.text and abs(upper.size - lower.size) < 0.1


def _whole(stack: list[Atom]) -> str:
    first, last = stack[0].text, stack[-1].text
    open_ended = {"⎢⎣": "⌊", "⎥⎦": "⌋", "⎡⎢": "⌈", "⎤⎥": "⌉"}
    return open_ended.get(first + last) or PIECES.get(first, first)


def _join_overprints(atoms: list[Atom]) -> list[Atom]:
    marks = set("".join(OVERPRINTED))
    signs = left_to_right(a for a in atoms if a.text in marks or a.text in symbols.RELATIONS)
    for index in reversed(range(len(signs) - 1)):
        one = signs[index]
        for at, two in enumerate(signs[index + 1 : index + 5], index + 1):
            reach = 0.1 if one.text in (NEGATION, "⊦") else -0.08
            level = abs(one.base - two.base) < 0.35 * one.size and abs(one.size - two.size) < 1
            if two not in atoms or not level or two.x0 - one.x1 > reach * one.size:
                continue
            if text := OVERPRINTED.get(one.text + two.text):
                signs[index] = combine(LATEX[text], [one, two], max(one, two, key=_base), text)
            elif one.text == NEGATION:
                signs[index] = combine(f"\\not{two.latex}", [one, two], two, "≠")
            else:
                continue
            swap(atoms, [one, signs[at]], signs[index])
            break
    return atoms


def _base(atom: Atom) -> float:
    return atom.base


def _join_dots(atoms: list[Atom]) -> None:
    dots = sorted((a for a in atoms if a.text in (".", "·", "⋅")), key=lambda a: (a.x0, a.y0))
    for first in dots:
        for text, (dx, dy) in {"…": (0.4, 0), "⋮": (0, 0.38), "⋱": (0.4, 0.32)}.items():
            trio = [first] if first in atoms else []
            for dot in dots:
                if trio and dot in atoms and _steps(trio[-1], dot, dx, dy) and len(trio) < 3:
                    trio.append(dot)
            if len(trio) == 3 and not _is_interrupted(trio, atoms):
                sign = "⋯" if first.text != "." else text
                swap(atoms, trio, combine(LATEX[sign], trio, trio[-1], sign))


def _is_interrupted(dots: list[Atom], atoms: list[Atom]) -> bool:
    start, end = dots[0], dots[-1]
    between = (atom for atom in atoms if start.x < atom.x < end.x and atom not in dots)
    return any(abs(atom.base - end.base) < 0.5 * end.size for atom in between)


def _steps(one: Atom, two: Atom, dx: float, dy: float) -> bool:
    across, down = (two.x0 - one.x0) / one.size, (two.base - one.base) / one.size
    fits = abs(across - dx) < (0.21 if dx else 0.05) and abs(down - dy) < (0.12 if dy else 0.05)
    return fits and one.text == two.text


def _is_wordlike(atom: Atom) -> bool:
    if is_cjk(atom.text):
        return True
    face = atom.face
    return is_latin(atom.text) and not face.italic and face.maths in ("", "symbols")


def _join_words(level: list[Atom]) -> list[Atom]:
    words: list[list[Atom]] = []
    for atom in level:
        last = words[-1][-1] if words else None
        if last and _is_wordlike(atom) and _is_wordlike(last) and _continues(words[-1], atom):
            words[-1].append(atom)
        else:
            words.append([atom])
    joined = [_word(word) if _is_wordlike(word[0]) else word[0] for word in words]
    for at, word in enumerate(joined):
        if word.text in symbols.FUNCTIONS and _is_in_word(joined, at):
            word.latex, word.text, word.letters = word.text, word.text[0], []
    return joined


def _is_in_word(level: list[Atom], at: int) -> bool:
    """An equation editor sets upright whatever spells a function, as the tan of `importance`."""
    run = next(run for run in split_at_gaps(level, IN_WORD * level[at].size) if level[at] in run)
    marked = "".join(
        "F" if atom is level[at] else "x" if atom.face.italic and is_latin(atom.text) else " "
        for atom in run
    )
    return re.search("xxxFx|xFxxx", marked) is not None


def _continues(word: list[Atom], atom: Atom) -> bool:
    last = word[-1]
    same = last.face.bold == atom.face.bold and is_cjk(last.text) == is_cjk(atom.text)
    return same and not atom.spaced and atom.x0 - last.x1 < 0.09 * max(last.size, atom.size)


def _word(letters: list[Atom]) -> Atom:
    text = "".join(letter.text for letter in letters)
    largest = max(letters, key=lambda letter: letter.size)
    printed = text.upper() if largest.face.small_caps else text
    word = combine(word_latex(printed, largest.face), letters, largest, text)
    word.spaced = letters[0].spaced
    word.letters = letters
    return word


def word_latex(text: str, face: Face) -> str:
    if text in symbols.FUNCTIONS:
        return f"\\{text}"
    if text in symbols.TAKES_LIMITS:
        return f"\\operatorname*{{{text}}}"
    if not text.isascii():
        return LATEX.get(text) or f"\\text{{{text}}}"
    return f"\\{'mathbf' if face.bold else 'mathrm'}{{{text}}}"
