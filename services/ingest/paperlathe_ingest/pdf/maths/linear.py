"""Reads atoms from left to right: rows, scripts, and the spaces between them."""

import re
from itertools import accumulate, zip_longest
from statistics import median

from paperlathe_ingest.pdf.geometry import around, cluster, left_to_right
from paperlathe_ingest.pdf.ink import AXIS
from paperlathe_ingest.pdf.maths.atoms import Atom, combine
from paperlathe_ingest.pdf.maths.symbols import (
    BINARY,
    CLOSING,
    FUNCTIONS,
    LARGE_OPERATORS,
    OPENING,
    RELATIONS,
    TAKES_LIMITS,
)

SMALLER = 0.88
SCRIPT = 0.78
"""As a share of the row's size: scripts are smaller, and a font that is scaled to match is not."""
OUTSIZE_SCRIPT = 0.95
"""As a share of the text's size: a script is smaller, even from a maths font that is scaled up."""
OVERLAP = 0.12
"""In ems: kerning puts the middle of one glyph less far inside its neighbour."""
SCRIPT_GAP = 0.3
"""In ems: the glyphs of one script are closer than this, and the next term is further off."""
HIGH_MARK = 0.42
"""In ems above the baseline: a prime or a star is higher, unless it is in a subscript."""
STAR_GAP, PRIME_GAP = 0.2, 0.3
"""In ems: a mark is closer to its letter. A star that is further off is an operator."""
SAME_HEIGHT = 0.25
"""In ems: less than the step between two sizes of a bracket."""
SCRIPT_SIZE, RAISE = 0.7, 0.36
"""In ems: how large a superscript usually is, and how far above the baseline."""
INDEX_SIZE = 0.68
"""In ems: small capitals are larger than this."""
LOWEST_POWER = 0.25
"""In ems above the baseline: a superscript is higher, and a subscript's superscript is not."""
STAGGER = 0.5
"""In ems: two superscripts in a row are nearer to one level, and two rows of a limit are not."""
SMALLEST_TEXT = 6.5
"""In points: the scripts of smaller type may be as large as it is."""
SCRIPT_TYPE = (7.5, 8.5)
"""In points: type under the first is mostly a small fraction's, whose scripts have the last of
TeX's three sizes, and type over the second never is."""
OWN_RAISE = 0.33
"""In ems: a script's own superscript is higher than this."""
CRAMPED_RAISE, SAME_RAISE = 0.289, 0.005
"""In ems: in a denominator TeX raises it by just the first, and a PDF rounds by less than the
second."""
SAME_TYPE = 0.02
"""The share by which two glyphs of one size differ at most."""
CELL_GAP = 0.55
"""In ems: wider than any space that TeX puts in a formula, so it parts two entries of a row."""
ENTRY_GAP = 0.32
"""In ems: wider than the space between two factors, with their italic correction."""
LABEL_SPACE = 0.38
"""In ems: the words of a label stand further apart than the letters of a script."""
OTHER_FONT = 0.72
"""As `SCRIPT`, between two fonts, one of which may be enlarged to match the other's letters."""
LIMITED = TAKES_LIMITS | LARGE_OPERATORS.keys()
MAX_DEPTH = 6
MARKS = ("*", "′", "″")
UPRIGHT = re.compile(r"\\mathrm\{(\w+)\}")
PROSE = frozenset(
    """if for and or otherwise else where with when all is such that then subject to as in on
    of""".split()  # noqa: SIM905
)


def anchor_of(atoms: list[Atom]) -> Atom:
    """An atom that has the size and the baseline of the row."""
    first = min(atoms, key=lambda atom: atom.x0)
    fixed = [atom for atom in atoms if not atom.floats]
    if not fixed:
        return first
    size = max(atom.size for atom in fixed)
    if len(fixed) > 8 and sum(a.size > SMALLER * size and a.text.isalnum() for a in fixed) < 2:
        # A lone outsize glyph must not make scripts of all the rest.
        size = min(size, 1.6 * median(atom.size for atom in fixed))
    large = left_to_right(a for a in fixed if SMALLER * size < a.size <= size) or fixed
    levels = cluster(large, lambda atom: atom.base, 0.1 * size)
    if size < SMALLEST_TEXT or len(levels) == 1:
        anchor = large[0]
    else:
        # The signs in a script may come from a font that is scaled up, and outnumber their base.
        levels = [level for level in levels if not _is_outsize_script(level, size)]
        fullest = max(levels or [large], key=lambda level: (len(level), max(a.size for a in level)))
        anchor = left_to_right(fullest)[0]
    if first.floats and not _on_line(first, anchor) and first.size > anchor.size:
        return first
    return anchor


def _is_outsize_script(level: list[Atom], size: float) -> bool:
    return all(a.size < OUTSIZE_SCRIPT * size and a.text and not a.text.isalnum() for a in level)


def _on_line(atom: Atom, anchor: Atom) -> bool:
    size = anchor.size
    if atom.floats:
        slack = 0.15 if atom.size < SMALLER * size else 0.32
        return abs(atom.axis - (anchor.base - AXIS * size)) < slack * size
    slack = (
        0.07
        if atom.size < SMALLER * size
        else 0.11
        if atom.size < 0.97 * size or size < 7
        else 0.22
    )
    return abs(atom.base - anchor.base) < slack * size


def rows_of(atoms: list[Atom]) -> list[list[Atom]]:
    """Splits atoms that lie on several baselines, from top to bottom."""
    size = anchor_of(atoms).size
    large = [a for a in atoms if a.size > SMALLER * size and not a.floats]
    levels = cluster(large, lambda atom: atom.base, 0.62 * size)
    axes = [median(atom.base for atom in level) - AXIS * size for level in levels]
    for atom in atoms:
        apart = atom.floats and all(abs(atom.axis - axis) > 0.95 * size for axis in axes)
        if apart and not _is_tall_script(atom, atoms, size):
            axes.append(atom.axis)
    if len(axes) < 2:
        return [atoms]
    rows: dict[float, list[Atom]] = {axis: [] for axis in sorted(axes)}
    for atom in left_to_right(atoms):
        axis = min(rows, key=lambda axis: abs(axis - atom.axis))
        if atom.size <= SMALLER * size and abs(axis - atom.axis) > 0.1 * size:
            axis = min(rows, key=lambda axis: _script_distance(atom, rows[axis], axis))
        rows[axis].append(atom)
    return [row for row in rows.values() if row]


def _is_tall_script(atom: Atom, atoms: list[Atom], size: float) -> bool:
    """A fraction beside the top or the foot of an integral or a bracket is no row."""
    hosts = (
        a
        for a in atoms
        if a.floats and (a.text in LARGE_OPERATORS or a.text in tuple(CLOSING + "|‖"))
    )
    return atom.size < SMALLER * size and any(
        host.x < atom.x0 and host.x_gap(atom) < 2 * size and host.y_gap(atom) < 0 for host in hosts
    )


def _script_distance(atom: Atom, row: list[Atom], axis: float) -> float:
    """A script belongs to what is just left of it, however far a tall bracket lifts it."""
    gaps = [
        max(0, atom.x_gap(other))
        + max(0, atom.body.y_gap(other.body))
        + (atom.x0 < other.x1 - 0.3 * atom.size) * 0.5 * atom.size
        for other in row[-6:]
    ]
    return min([*gaps, 2 * atom.size]) + 0.2 * abs(atom.axis - axis)


def attach_scripts(atoms: list[Atom], depth: int = 0) -> list[Atom]:
    """The atoms on the row's baseline, each with its scripts."""
    anchor = anchor_of(atoms)
    line: list[Atom] = []
    pending: list[Atom] = []
    ordered = _with_stop_last(left_to_right(atoms), anchor)
    for atom, after in zip_longest(ordered, ordered[1:]):
        marks = _is_raised_mark(atom, line + pending, anchor) and not _multiplies(atom, after, line)
        if marks:
            # Before a bracket, a star that stands on the baseline may as well multiply.
            atom.unsure |= _may_multiply(atom, after, anchor)
            _shrink_to_script(atom, anchor)
        script = marks or _is_nested(atom, pending, anchor) or _is_index(atom, line, anchor)
        leads = depth > 0 and not line and not pending and _is_staggered(atom, anchor)
        if depth >= MAX_DEPTH or leads or (_on_line(atom, anchor) and not script):
            atom.unsure |= _is_misplaced(atom, [*line[-1:], *pending], anchor)
            _flush(line, pending, anchor, depth)
            line.append(atom)
            pending = []
        else:
            atom.unsure |= bool(line) and _is_over(atom, line[-1])
            pending.append(atom)
    _flush(line, pending, anchor, depth)
    return line


def _with_stop_last(ordered: list[Atom], anchor: Atom) -> list[Atom]:
    """The comma after a formula may be tucked under its last exponent."""
    at = len(ordered) - 1
    while at and ordered[at].size < SMALLER * anchor.size:
        at -= 1
    if not 0 < at < len(ordered) - 1 or ordered[at].text not in (",", "."):
        return ordered
    before, stop, after = ordered[at - 1 : at + 2]
    if before.text.isdigit() and after.text.isdigit() and stop.text == ".":
        return ordered  # A decimal point, whose box may be that of larger type.
    split = abs(before.base - after.base) < OVERLAP * after.size and before.size == after.size
    return [*ordered[:at], *ordered[at + 1 :], stop] if split else ordered


def _shrink_to_script(mark: Atom, anchor: Atom) -> None:
    if mark.size > SMALLER * anchor.size > SMALLEST_TEXT:
        mark.size, mark.base = SCRIPT_SIZE * anchor.size, anchor.base - RAISE * anchor.size


def _is_index(atom: Atom, line: list[Atom], anchor: Atom) -> bool:
    """Some equation editors print a subscript on the baseline, where only its size tells."""
    tiny = atom.size < INDEX_SIZE * anchor.size and atom.text.isalnum()
    return (
        tiny
        and bool(line)
        and line[-1].face.italic
        and line[-1].text.isalpha()
        and atom.x_gap(line[-1]) < SCRIPT_GAP * atom.size
    )


def _is_staggered(atom: Atom, anchor: Atom) -> bool:
    """A power of something that has a superscript is set after it, and a little higher."""
    lower = 0 < atom.base - anchor.base < STAGGER * anchor.size
    return lower and not atom.floats and SMALLER * anchor.size < atom.size <= anchor.size


def _is_misplaced(atom: Atom, before: list[Atom], anchor: Atom) -> bool:
    """Whether it shares its place with another, or is on the line though as small as a script."""
    least = SCRIPT if atom.face.family == anchor.face.family else OTHER_FONT
    small = atom.size < least * anchor.size and atom.text.isalnum() and not atom.text.isupper()
    return small or any(_is_over(other, atom) for other in before)


def _is_over(atom: Atom, other: Atom) -> bool:
    """A script is tucked under a slanted letter, but its middle is beyond that letter's."""
    return (
        not other.floats
        and other.x0 + OVERLAP * other.size < atom.x < other.x1 - OVERLAP * other.size
    )


def _is_raised_mark(atom: Atom, line: list[Atom], anchor: Atom) -> bool:
    """A text font's star or prime is drawn high, though it stands on the baseline."""
    if atom.text not in MARKS or not line or atom.face.mono or line[-1].text in (*MARKS, "("):
        return False
    reach = STAR_GAP if atom.text == "*" else PRIME_GAP
    close = atom.x0 - line[-1].x1 < reach * anchor.size
    return close and anchor.base - atom.y > HIGH_MARK * anchor.size


def _multiplies(star: Atom, after: Atom | None, line: list[Atom]) -> bool:
    """Authors also type a text font's star between two factors."""
    if star.text != "*" or not after or not line or not _on_line(after, star):
        return False
    if after.text in ("(", "["):
        return line[-1].text in (")", "]") or line[-1].floats or line[-1].text.isdigit()
    return after.text.isalnum() or not after.text or after.text in LARGE_OPERATORS


def _may_multiply(star: Atom, after: Atom | None, anchor: Atom) -> bool:
    typed = star.text == "*" and star.size > SMALLER * anchor.size and _on_line(star, anchor)
    return typed and after is not None and after.text in ("(", "[")


def _is_nested(atom: Atom, pending: list[Atom], anchor: Atom) -> bool:
    """A subscript's superscript can land on the baseline, and so does the rest of it."""
    before = (script for script in pending if atom.x0 - script.x1 < SCRIPT_GAP * atom.size)
    return not atom.floats and any(
        atom.text == "′"
        or atom.size < SMALLER * min(script.size, 0.8 * anchor.size)
        or (
            atom.size < SCRIPT * anchor.size and (atom.size < script.size or _on_line(atom, script))
        )
        for script in before
    )


def _flush(line: list[Atom], scripts: list[Atom], anchor: Atom, depth: int) -> None:
    if not scripts:
        return
    first = scripts[0]
    if depth and not line and all(atom.text == "′" for atom in scripts):
        line += scripts
        return
    if not line or (first.x0 - line[-1].x1 > 0.3 * anchor.size and not line[-1].floats):
        line.append(combine("{}", [first], anchor))
    host = line[-1]
    size = max(atom.size for atom in scripts)
    above: list[Atom] = []
    below: list[Atom] = []
    for atom in scripts:
        raised = atom.text in MARKS and (
            not below or anchor.base - atom.y > HIGH_MARK * anchor.size
        )
        side = above if raised or (atom.axis < anchor.axis and atom.text != "′") else below
        if (atom.size < SMALLER * size or atom.floats) and above and below:
            side = min(above, below, key=lambda side: _script_distance(atom, side, side[0].axis))
        elif atom.size < SMALLER * size and (nearby := above or below):
            close = atom.body.y_gap(nearby[0].body) < 0.5 * size
            power = nearby is below and anchor.base - atom.base > LOWEST_POWER * anchor.size
            side = nearby if close and atom.x0 > nearby[0].x and not power else side
        side.append(atom)
    if not depth and (outer := _outer_script(above, anchor)):
        inner = [atom for atom in scripts if atom.x < outer[0].x0]
        _flush(line, inner, anchor, depth)
        host.latex, host.above, host.below = f"{{{host.full}}}", "", ""
        above, below = ([atom for atom in side if atom not in inner] for side in (above, below))
    host.above = " ".join(filter(None, [host.above, stacked(above, depth + 1)]))
    host.below = " ".join(filter(None, [host.below, stacked(below, depth + 1)]))
    host.x0, host.y0, host.x1, host.y1 = around([host, *scripts]).edges
    host.unsure |= any(atom.unsure for atom in scripts)
    host.unsure |= "\\substack" in host.above + host.below and host.text not in LIMITED - {"∫"}
    # Some classes set a script's script hardly smaller than the script.
    large = size >= anchor.size if depth else size > SMALLER * anchor.size
    host.unsure |= large and SMALLER * anchor.size > SMALLEST_TEXT and first.text not in MARKS


def _outer_script(above: list[Atom], anchor: Atom) -> list[Atom]:
    """A script's own script is smaller than it. One of its size that stands after it and a little
    higher belongs to the whole, as the T of {V^k}^T does."""
    if not above or above[0].floats or anchor.size < SCRIPT_TYPE[0]:
        return []
    first, highest = above[0], STAGGER if anchor.size > SCRIPT_TYPE[1] else OWN_RAISE
    for at, atom in enumerate(above[1:], 1):
        rise = (first.base - atom.base) / first.size
        alike = abs(atom.size / first.size - 1) < SAME_TYPE and atom.text not in MARKS
        cramped = highest == OWN_RAISE and abs(rise - CRAMPED_RAISE) < SAME_RAISE
        if alike and not atom.floats and not cramped and OVERLAP < rise < highest:
            return above[at:] if all(other.x < atom.x0 for other in above[:at]) else []
    return []


def stacked(atoms: list[Atom], depth: int = 0) -> str:
    """A script or a limit, which may have several rows."""
    if not atoms:
        return ""
    if len(atoms) == 1 and atoms[0].text in FUNCTIONS:
        return f"\\mathrm{{{atoms[0].text}}}"
    rows = [spell(attach_scripts(row, depth), tight=True) for row in rows_of(atoms)]
    return rows[0] if len(rows) == 1 else "\\substack{" + " \\\\ ".join(rows) + "}"


def linear(atoms: list[Atom]) -> str:
    return spell(attach_scripts(atoms)) if atoms else ""


def spell(line: list[Atom], tight: bool = False) -> str:
    """LaTeX for atoms whose scripts are attached."""
    sized = _paired_fences(line)
    latex = ""
    for index, atom in enumerate(line):
        piece = sized.get(atom, "") + atom.full
        if atom.text in PROSE and not tight and _stands_apart(line, index):
            before = " " if index and line[index - 1].text not in PROSE else ""
            after = " " if index + 1 < len(line) else ""
            piece = UPRIGHT.sub(rf"\\text{{{before}\1{after}}}", piece, 1)
        space = _space(line, index, tight) if index else ""
        if not space and piece[:1].isalpha() and re.search(r"(\\[a-zA-Z]+|(?<!\\)[_^]\w)$", latex):
            space = " "
        if not space and piece[:1].isdigit() and re.search(r"(?<!\\)[_^]\w$", latex):
            space = " "
        latex += space + piece
    latex = re.sub(r"\\arg\\?[ ,]*\\(max|min)(?![a-z])", r"\\operatorname*{arg\\,\1}", latex)
    latex = re.sub(r"\\cdot ?\\cdot ?\\cdot(?!s)", r"\\cdots", latex)
    while (joined := re.sub(r"(\\text\{[^{}]*)\} *\\text\{", r"\1", latex)) != latex:
        latex = joined
    return latex


def _stands_apart(line: list[Atom], index: int) -> bool:
    atom = line[index]
    return all(atom.x_gap(a) > 0.15 * atom.size for a in line[index : index + 2] if a is not atom)


def _space(line: list[Atom], index: int, tight: bool) -> str:
    left, right = line[index - 1], line[index]
    gap = (right.x0 - left.x1) / max(left.size, right.size)
    # Wide limits push an operator's neighbours away.
    limited = any(a.text in LIMITED and (a.below or a.above) for a in (left, right))
    if (
        gap > 0.9
        and not _is_sign(left)
        and not _is_sign(right)
        and (left.text == "," or not limited)
    ):
        return " \\quad "
    if gap > CELL_GAP and not tight and not limited and _starts_entry(line, index):
        return " \\quad "
    if gap > ENTRY_GAP and not tight and not limited and _parts_entries(line, index):
        return "\\ "
    words = bool(left.letters or right.letters) and not _is_sign(left) and not _is_sign(right)
    if gap > 0.22 and words and (tight or not {left.text, right.text} & PROSE) and left.text != ",":
        named = {left.text, right.text} & FUNCTIONS
        return " " if named or left.floats or right.floats or left.below or left.above else "\\ "
    if tight:
        return "\\ " if gap > LABEL_SPACE and left.text.isalpha() and right.text.isalpha() else ""
    if left.text in BINARY:
        return "" if _is_unary(line, index - 1) else " "
    if right.text in BINARY and _is_unary(line, index):
        return " " if left.text in RELATIONS or left.text == "," else ""
    if left.text + right.text in (":=", "=="):
        return ""
    if _is_sign(left) or _is_sign(right):
        return " "
    # The gap after a slanted letter is mostly its italic correction.
    slanted = left.face.italic and right.text in tuple(CLOSING + ",.;|/([")
    return " " if gap > (0.26 if slanted else 0.14) and right.text != "," else ""


def _starts_entry(line: list[Atom], index: int) -> bool:
    """In a row vector only the space parts two entries, and a minus is close to its own number."""
    left, right, *after = line[index - 1 : index + 2]
    operates = _is_sign(left) or left.text in LIMITED or left.text in FUNCTIONS
    if operates or left.text in tuple(OPENING + ",;:|"):
        return False
    if right.text in ("−", "–"):
        depth = sum((a.text in tuple(OPENING)) - (a.text in tuple(CLOSING)) for a in line[:index])
        return depth > 0 and any(right.x_gap(atom) < CELL_GAP / 2 * right.size for atom in after)
    worded = any(len(a.letters) > 1 and a.text not in FUNCTIONS for a in (left, right))
    return not (_is_sign(right) or worded or right.text in tuple(CLOSING + ".,;:|"))


def _parts_entries(line: list[Atom], index: int) -> bool:
    """Between square brackets, a narrower space than `CELL_GAP` does."""
    fences = [atom.text for atom in line[:index] if atom.text in ("[", "]")]
    operands = not line[index].floats and not _is_sign(line[index])
    return fences[-1:] == ["["] and operands and _starts_entry(line, index)


def _is_sign(atom: Atom) -> bool:
    return atom.text in RELATIONS or atom.text in BINARY


def _is_unary(line: list[Atom], index: int) -> bool:
    if index == 0:
        return True
    before = line[index - 1]
    if before.x_gap(line[index]) > CELL_GAP * before.size and _starts_entry(line, index):
        return True
    return _is_sign(before) or before.text in tuple(OPENING + ",")


def _paired_fences(line: list[Atom]) -> dict[Atom, str]:
    """`\\left` and `\\right` for the tall brackets that have a partner."""
    sized: dict[Atom, str] = {}
    for left, right in fence_pairs(line):
        if right:
            sized[left], sized[right] = "\\left", "\\right"
    return sized


def fence_pairs(atoms: list[Atom]) -> list[tuple[Atom, Atom | None]]:
    """Tall brackets with their partners, the inner ones first."""
    pairs: list[tuple[Atom, Atom | None]] = []
    opened: list[Atom] = []
    for atom in left_to_right(a for a in atoms if a.floats and len(a.text) == 1):
        level = [a for a in opened if abs(a.axis - atom.axis) < 0.3 * atom.size]
        bar = atom.text in "|‖"
        if level and (_closes(atom, level[-1], atoms) if bar else atom.text in CLOSING):
            partner = next((a for a in reversed(level) if bar or a.text in OPENING), level[-1])
            for inner in level[level.index(partner) :]:
                opened.remove(inner)
            pairs.append((partner, atom))
        elif bar or atom.text in OPENING:
            opened.append(atom)
    return pairs + [(atom, None) for atom in reversed(opened)]


def _nesting(atom: Atom) -> int:
    return (atom.text == "(") - (atom.text == ")")


def _closes(bar: Atom, opened: Atom, atoms: list[Atom]) -> bool:
    """A bar closes one of its own height, unless it comes where an operand must start."""
    if bar.text != opened.text or abs(bar.height - opened.height) > SAME_HEIGHT * bar.size:
        return False
    between = [a for a in atoms if opened.x < a.x < bar.x and a.y_gap(bar) < 0]
    depths = list(accumulate(_nesting(atom) for atom in left_to_right(between)))
    if depths and (depths[-1] or min(depths) < 0):
        return False  # Each bar has brackets of its own, as in p(a|b) p(c|d).
    last = max(between, key=lambda atom: atom.x1, default=None)
    return last is not None and not (_is_sign(last) and _on_line(last, bar) and last.text != "·")
