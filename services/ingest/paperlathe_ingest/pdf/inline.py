"""A line as Markdown, with its formulas between dollar signs."""

import re
import unicodedata
from itertools import groupby

from paperlathe_ingest.pdf.geometry import around
from paperlathe_ingest.pdf.ink import SCAN, Glyph
from paperlathe_ingest.pdf.lines import Line, is_spaced
from paperlathe_ingest.pdf.maths import symbols
from paperlathe_ingest.pdf.maths.atoms import Atom, combine
from paperlathe_ingest.pdf.maths.formula import read_line
from paperlathe_ingest.pdf.maths.linear import spell
from paperlathe_ingest.pdf.maths.symbols import ACCENTS, BINARY, MATHS_ONLY, RELATIONS, is_latin

NOT_MATHS = frozenset("•◦∙§¶†‡✓✗□■▷◁.,{}\\©®")
GLUE = frozenset("0123456789()[]{}|/.,;:!+=<>-–−*_…'\\%")


def is_maths(glyph: Glyph) -> bool:
    if glyph.face.maths and glyph.text not in NOT_MATHS:
        return True
    return glyph.text in MATHS_ONLY and glyph.text not in "+=<>·×±–"


def escape(text: str) -> str:
    return re.sub(r"[$*`\\]|<(?=[a-zA-Z/!])|(?<=\])\(|(?<!\w)_", r"\\\g<0>", text)


def line_text(line: Line, *, verbatim: bool = False) -> str:
    """`verbatim` is for fenced blocks, where nothing needs escaping."""
    protect = str if verbatim else escape
    line = _with_apostrophes(_with_accents(line))
    if _is_plain(line):
        return protect(line.plain)
    atoms = _join_italic_words(read_line(line.glyphs, line.rules))
    marks = dict(zip(atoms, _mark_maths(atoms), strict=True))
    text, last = "", None
    for in_maths, group in groupby(atoms, marks.__getitem__):
        members = list(group)
        stop = not in_maths and members[0].text in (".", ",", ";", ")", "-", "’")
        if last and is_spaced(last, members[0]) and not (stop and _is_slant(last, members[0])):
            text += " "
        if in_maths:
            text += f"${spell(members)}$"
        else:
            text += "".join(
                (" " if i and is_spaced(members[i - 1], atom) else "") + _word(atom, verbatim)
                for i, atom in enumerate(members)
            )
        last = members[-1]
    return re.sub(r"(?<!\\)\$\$", "", text)


def _is_slant(left: Atom, right: Atom) -> bool:
    return left.face.italic and right.x0 - left.x1 < 0.24 * left.size


def _word(atom: Atom, verbatim: bool) -> str:
    """Text may carry a footnote's mark."""
    mark = f"$^{{{atom.above}}}$" if atom.above else ""
    return (atom.text if verbatim or atom.text == "_" else escape(atom.text)) + mark


def _is_plain(line: Line) -> bool:
    if line.glyphs[0].face.family == SCAN:
        return True
    if line.rules or len({glyph.face.italic for glyph in line.glyphs}) > 1:
        return False
    if any(abs(base - line.base) > 0.1 * line.size for base in {g.base for g in line.glyphs}):
        return False
    signs = (g for g in line.glyphs if g.face.maths or not g.text.isascii() or g.text in ACCENTS)
    return not any(is_maths(glyph) or glyph.text in ACCENTS for glyph in signs)


def _with_accents(line: Line) -> Line:
    """Older TeX fonts print an accented letter as two glyphs."""
    glyphs = list(line.glyphs)
    for accent in [g for g in glyphs if g.text in ACCENTS and ACCENTS[g.text] in symbols.COMBINING]:
        letters = [g for g in glyphs if is_latin(g.text) and g is not accent and not g.face.maths]
        letter = next((g for g in letters if g.x0 < accent.x < g.x1), None)
        if not letter or accent.face.maths:
            continue
        level = [g for g in letters if g is not letter and abs(g.base - letter.base) < 0.5]
        in_word = any(g.x_gap(letter) < 0.1 * g.size for g in level)
        text = symbols.with_accent(letter.text, ACCENTS[accent.text])
        alone = ACCENTS[accent.text] in ("\\acute", "\\grave")
        bold_symbol = letter.face.bold and ACCENTS[accent.text] in ("\\hat", "\\tilde", "\\bar")
        if (in_word or alone) and not bold_symbol and len(unicodedata.normalize("NFC", text)) == 1:
            glyphs[glyphs.index(letter)] = combine("", [letter], letter, text)
            glyphs.remove(accent)
    return line if len(glyphs) == len(line.glyphs) else line.part(glyphs)


def _with_apostrophes(line: Line) -> Line:
    """Typesetters put a prime for the apostrophe in "Euler's", where no variable has one."""
    if "′s" not in line.plain:
        return line
    glyphs = list(line.glyphs)
    for match in re.finditer(r"(?<=[A-Za-z][a-z]{2})′s", "".join(g.text[0] for g in glyphs)):
        letter, prime = glyphs[match.start() - 1 : match.start() + 1]
        if not letter.face.maths and not letter.face.italic:
            glyphs[match.start()] = combine("", [prime], letter, "’")
    return line.part(glyphs)


def _is_italic_letter(atom: Atom) -> bool:
    return atom.face.italic and not atom.face.maths and is_latin(atom.text)


def _join_italic_words(atoms: list[Atom]) -> list[Atom]:
    joined: list[Atom] = []
    for atom in atoms:
        last = joined[-1] if joined else None
        bare = last and not (last.above or last.below) and _is_italic_letter(last)
        if last and bare and _is_italic_letter(atom) and not is_spaced(last, atom):
            last.text += atom.text
            last.latex, last.above, last.below = last.text, atom.above, atom.below
            last.x0, last.y0, last.x1, last.y1 = around([last, atom]).edges
        else:
            joined.append(atom)
    return joined


def _is_seed(atoms: list[Atom], index: int) -> bool:
    atom = atoms[index]
    if not atom.text:
        return atom.latex != "{}" or bool(atom.below)
    if atom.text in ACCENTS:
        return False
    if is_maths(atom) or atom.below:
        return True
    neighbours = [a for a in atoms[max(index - 1, 0) : index + 2] if a is not atom]
    if atom.above:
        if atom.text.isdigit() or (len(atom.text) == 1 and is_latin(atom.text)):
            return True
        if atom.text in symbols.FUNCTIONS or re.search(r"[-+\\]|[A-Za-z]", atom.above):
            return len(atom.text) < 4 and atom.text not in ".,"
    if len(atom.text) != 1 or not is_latin(atom.text):
        return False
    # In many fonts a variable is just an italic or a bold letter among upright words.
    words = [a for a in atoms[max(index - 3, 0) : index + 4] if len(a.text) > 1]
    if _is_italic_letter(atom):
        joined = [a for a in neighbours if a.face.italic and a.x_gap(atom) < 0.1 * a.size]
        abbreviated = any(a.text in (".", "-", "’") or a.text.isdigit() for a in joined)
        return not abbreviated and (atom.text not in "aAI" or not any(w.face.italic for w in words))
    return atom.face.bold and not any(word.face.bold for word in words) and len(atoms) > 2


def _mark_maths(atoms: list[Atom]) -> list[bool]:
    seeds = [_is_seed(atoms, index) for index in range(len(atoms))]
    joinable = [seed or _is_glue(atoms, index) for index, seed in enumerate(seeds)]
    marks = [False] * len(atoms)
    start = 0
    for end in range(1, len(atoms) + 1):
        if end < len(atoms) and joinable[end - 1] and joinable[end] and _binds(atoms, start, end):
            continue
        if any(seeds[start:end]):
            first, last = _trim(atoms, seeds, start, end)
            marks[first:last] = [True] * (last - first)
        start = end
    return marks


def _is_glue(atoms: list[Atom], index: int) -> bool:
    atom = atoms[index]
    if atom.text in GLUE or atom.text in MATHS_ONLY or atom.text in symbols.FUNCTIONS:
        return True
    after = atoms[index + 1] if index + 1 < len(atoms) else None
    called = after is not None and after.text in ("(", "[") and not is_spaced(atom, after)
    before = atoms[max(index - 2, 0) : index]
    field = len(before) == 2 and before[1].text in "._" and not is_spaced(before[1], atom)
    return is_latin(atom.text) and (called or field or atom.text in symbols.TAKES_LIMITS)


def _binds(atoms: list[Atom], start: int, index: int) -> bool:
    """Whether two neighbours can be in one formula."""
    left, right = atoms[index - 1], atoms[index]
    gap = (right.x0 - left.x1) / max(left.size, right.size)
    if gap > 1.1:
        return False
    if not is_spaced(left, right):
        return True
    if "–" in (left.text, right.text) and any(a.face.maths == "letters" for a in atoms):
        return False
    if any(a.text in RELATIONS or a.text in BINARY or a.floats for a in (left, right)):
        return left.text not in (".", ":") or right.text == "="
    inside = sum(
        (a.text in ("(", "[", "{")) - (a.text in (")", "]", "}")) for a in atoms[start:index]
    )
    if left.text in (",", ";"):
        return inside > 0 or gap < 0.2
    if right.text == ":" or (left.text == ":" and index > 1 and is_spaced(atoms[index - 2], left)):
        return True
    return gap < 0.22 or bool({left.text, right.text} & (symbols.FUNCTIONS | {"|", "…"}))


def _trim(atoms: list[Atom], seeds: list[bool], start: int, end: int) -> tuple[int, int]:
    """Leaves the sentence's own punctuation and brackets outside."""
    while True:
        texts = [atom.text for atom in atoms[start:end]]
        depth = sum((text in ("(", "[")) - (text in (")", "]")) for text in texts)
        head, tail = texts[0], texts[-1]
        if not seeds[end - 1] and (tail in tuple(".,;:-–'([/") or (depth < 0 and tail in ")]")):
            end -= 1
        elif not seeds[start] and (head in tuple(".,;:-–)]/") or (depth > 0 and head in "([")):
            start += 1
        else:
            return start, end
