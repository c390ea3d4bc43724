"""What is set above and below: accents, fractions, roots and braces."""

from collections.abc import Sequence

from paperlathe_ingest.pdf.geometry import Box, around, cluster, left_to_right, split_at_gaps
from paperlathe_ingest.pdf.ink import Glyph
from paperlathe_ingest.pdf.maths import symbols
from paperlathe_ingest.pdf.maths.atoms import Atom, centre_on, combine, swap, word_latex
from paperlathe_ingest.pdf.maths.grids import fold_grids
from paperlathe_ingest.pdf.maths.limits import CENTRED, fold_limits, is_limit, limit_of, limit_row
from paperlathe_ingest.pdf.maths.linear import SCRIPT, SMALLER, anchor_of, linear, stacked
from paperlathe_ingest.pdf.maths.symbols import ACCENTS, COMBINING, LARGE_OPERATORS

BRACE_TIPS = ("⏜", "⏝")
BRACES = ("⏞", "⏟")
SAME_WIDTH = 0.6
"""In points: bars that differ by less were meant to be as wide as each other."""
ON_AXIS = 0.08
"""In ems: a fraction's bar is this close to the middle of the signs beside it."""
UNDERLINE_GAP, OVERHANG = 0.26, 0.2
"""In ems: an underline is closer to its variable than the first, and overruns it by less than the
second."""
TUCKED = 0.35
"""In ems: no glyph fits between two bars that are closer than this."""


def fold_stacks(atoms: list[Atom], rules: Sequence[Box]) -> list[Box]:
    """Replaces each vertical structure by one atom, working from the inside out.

    Returns the rules that no structure explains.
    """
    tips = [atom for atom in atoms if atom.text in BRACE_TIPS]
    if tips:
        # Some fonts fill a brace with macrons instead of rules.
        atoms[:] = [a for a in atoms if a.text != "¯" or all(a.y_gap(tip) > 0.5 for tip in tips)]
    braces = _join_braces(atoms, tips)
    for accent in sorted((a for a in atoms if a.text in ACCENTS), key=lambda a: -a.y):
        _fold_accent(atoms, accent)
    bars = [rule for rule in rules if not is_brace_fill(rule, tips)]
    # A brace in a numerator is as wide as the bar, and one round a fraction is wider.
    inner = {*braces, *(bar for bar in bars if _is_tucked(bar, bars, atoms))}
    roots = [atom for atom in atoms if atom.text == "√"]
    outer = {bar for bar in bars if any(meets_root(bar, sign) for sign in roots)} - inner
    ordered = sorted(
        [*bars, *braces], key=lambda bar: bar.width + SAME_WIDTH * ((bar in outer) - (bar in inner))
    )
    left = []
    for index, bar in enumerate(ordered):
        if isinstance(bar, Atom):
            _fold_brace(atoms, bar, braces)
        elif not _fold_root(atoms, bar) and not _fold_bar(atoms, bar, ordered[index + 1 :]):
            left.append(bar)
    fold_limits(atoms)
    return left


def _is_tucked(bar: Box, bars: list[Box], atoms: list[Atom]) -> bool:
    """An overline in a denominator can be as wide as the fraction's bar."""
    reach = TUCKED * atoms[0].size
    return any(0 < bar.y - other.y < reach and other.spans(bar, 0.5) for other in bars)


def is_brace_fill(rule: Box, glyphs: Sequence[Glyph]) -> bool:
    return any(glyph.text in BRACE_TIPS and rule.near(glyph, 0.5) for glyph in glyphs)


def _join_braces(atoms: list[Atom], tips: list[Atom]) -> list[Atom]:
    """TeX prints a brace as four tips, and an OpenType font as overlapping pieces."""
    groups = []
    for level in cluster(tips, lambda tip: tip.base, 0.5):
        level = left_to_right(level)
        groups += [level[start : start + 4] for start in range(0, len(level) - 3, 4)]
    for level in cluster((a for a in atoms if a.text in BRACES), lambda piece: piece.base, 0.5):
        groups += split_at_gaps(level, 0)
    braces = []
    for group in groups:
        text = "⏟" if group[0].text in "⏝⏟" else "⏞"
        braces.append(combine(text, group, group[0], text))
        swap(atoms, group, braces[-1])
    return braces


def _inner(atoms: list[Atom]) -> str:
    """A doubt that arises in reading them is left on the first."""
    folded = list(atoms)
    fold_limits(folded)
    fold_grids(folded)
    latex = linear(folded)
    if any(atom.unsure for atom in folded):
        atoms[0].unsure = True
    return latex


def _fold_accent(atoms: list[Atom], accent: Atom) -> None:
    command = ACCENTS[accent.text]
    under = [
        atom
        for atom in atoms
        if atom.text not in ACCENTS
        and atom.x_gap(accent) < 0
        and (
            atom.y_gap(accent) < 1
            if command in ("\\c", "\\k")
            else accent.y < atom.y and atom.y0 - accent.y1 < 0.4 * accent.size
        )
    ]
    if not under or accent not in atoms:
        return
    # An accent over a slanted letter is shifted to the right.
    spot = accent.x - (0.08 * accent.size if under[0].face.italic else 0)
    host = min(under, key=lambda a: (a.size < SMALLER * accent.size, _miss(a, spot)))
    if host.letters and _accent_letter(atoms, host, accent):
        return
    covered = [host]
    if accent.width > 0.7 * accent.size:
        reach = Box(accent.x0, accent.y, accent.x1, host.base + 0.3 * host.size)
        covered += [a for a in atoms if reach.holds(a) and a not in (host, accent)]
        covered = [host] if _parts_a_script(covered, atoms) else covered
    if command in ("\\hat", "\\tilde") and accent.width > 0.5 * accent.size:
        command = "\\wide" + command[1:]
    if command == "\\vec" and len(covered) > 1:
        command = "\\overrightarrow"
    if command == "\\bar" and len(covered) > 1:
        command = "\\overline"
    whole = combine(f"{command}{{{linear(covered)}}}", [*covered, accent], host)
    whole.x0, whole.x1 = around(covered).x0, around(covered).x1
    # An accent in full size over a script was centred on the letter and its script together.
    outsize = host.size < SCRIPT * accent.size and accent.face.maths != "extension"
    whole.unsure |= outsize and accent.base < host.base
    swap(atoms, [*covered, accent], whole)


def _parts_a_script(covered: list[Atom], atoms: list[Atom]) -> bool:
    """Whether an accent that is wider than its letter only reaches into that letter's script."""
    host, *scripts = covered
    rest = [atom for atom in atoms if atom not in covered]
    return all(atom.size < SMALLER * host.size for atom in scripts) and any(
        atom.base == script.base and 0 < atom.x - script.x1 < atom.size / 2
        for script in scripts
        for atom in rest
    )


def _miss(atom: Atom, x: float) -> tuple[float, float]:
    return max(atom.x0 - x, x - atom.x1, 0), atom.y0


def _accent_letter(atoms: list[Atom], word: Atom, accent: Atom) -> bool:
    """Puts an accent on one letter of a word, as in a name. False if it is a formula's."""
    command = ACCENTS[accent.text]
    if command not in COMBINING or len(word.letters) == 1:
        return False
    letter = min(word.letters, key=lambda letter: abs(letter.x - accent.x))
    if word.face.bold and len(word.letters) < 4 and command in ("\\hat", "\\tilde", "\\bar"):
        atoms.remove(word)
        atoms.extend(word.letters)
        _fold_accent(atoms, accent)
        return True
    centred = abs(word.x - accent.x) < CENTRED * word.size
    if command in ("\\hat", "\\tilde", "\\bar") and (accent.face.maths or centred):
        return False
    letter.text = symbols.with_accent(letter.text, command)
    word.text = "".join(letter.text for letter in word.letters)
    word.latex = word_latex(word.text, word.face)
    atoms.remove(accent)
    return True


def _fold_root(atoms: list[Atom], bar: Box) -> bool:
    signs = [a for a in atoms if a.text == "√" and meets_root(bar, a)]
    if not signs:
        return False
    sign = signs[0]
    room = Box(bar.x0, bar.y, bar.x1, sign.y1)
    inside = [atom for atom in atoms if atom is not sign and room.holds(atom)]
    crook = Box(sign.x0 + 0.1 * sign.width, sign.y0 - 1, sign.x1 - 0.2 * sign.width, sign.y)
    degree = [a for a in atoms if a.size < 0.75 * sign.size and crook.holds(a) and a is not sign]
    option = f"[{linear(degree)}]" if degree else ""
    like = anchor_of(inside) if inside else sign
    parts = [sign, *inside, *degree]
    root = combine(f"\\sqrt{option}{{{_inner(inside)}}}", [*parts, bar], like)
    root.spaced = sign.spaced
    swap(atoms, parts, root)
    return True


def meets_root(bar: Box, sign: Box) -> bool:
    return abs(bar.x0 - sign.x1) < 1.6 and abs(bar.y - sign.y0) < 1.6


def _fold_bar(atoms: list[Atom], bar: Box, wider: Sequence[Box]) -> bool:
    walls = [other.y for other in wider if other.spans(bar, 0.5)]
    top = max((y for y in walls if y < bar.y), default=float("-inf"))
    bottom = min((y for y in walls if y > bar.y), default=float("inf"))
    spanned = [a for a in atoms if bar.spans(a, 0.3 * a.size) and bar.x0 < a.x < bar.x1]
    spanned = [atom for atom in spanned if atom.text not in BRACES]
    over = _touching(bar, [atom for atom in spanned if top < atom.y < bar.y])
    under = _touching(bar, [atom for atom in spanned if bar.y < atom.y < bottom])
    if over and under and _is_fraction(bar, over, under) and not _is_overline(bar, under, atoms):
        parts = [*over, *under]
        like = max(anchor_of(over), anchor_of(under), key=lambda atom: atom.size)
        latex = f"\\frac{{{_inner(over)}}}{{{_inner(under)}}}"
        swap(atoms, parts, centre_on(combine(latex, [*parts, bar], like), bar.y))
    elif under and around(under).y0 - bar.y < 0.4 * anchor_of(under).size:
        size = anchor_of(under).size
        beside = [a for a in atoms if 0 < a.x_gap(bar) < size and SMALLER * a.size < size]
        short = len(under) == 1 and bar.width < under[0].width - 0.2
        latex = f"\\{'bar' if short else 'overline'}{{{_inner(under)}}}"
        whole = combine(latex, [*under, bar], anchor_of(under))
        # A bar that is close under something, or level with an equals sign, may be a fraction's.
        whole.unsure |= bool(over) and _is_numerator(bar, over, under)
        whole.unsure |= _is_level_with_equals(bar, beside)
        swap(atoms, under, whole)
    elif over and (all(atom.face.maths for atom in over) or underlines(bar, over)):
        latex = f"\\underline{{{_inner(over)}}}"
        whole = combine(latex, [*over, bar], anchor_of(over))
        # Unless its variable is on the line, it is more often a fraction that lost its denominator.
        rest = [atom for atom in atoms if atom not in over]
        level = any(abs(atom.base - whole.base) < ON_AXIS * whole.size for atom in rest)
        whole.unsure |= _is_level_with_equals(bar, rest) or not (level and underlines(bar, over))
        swap(atoms, over, whole)
    else:
        return False
    return True


def _is_level_with_equals(bar: Box, atoms: list[Atom]) -> bool:
    return any(a.text == "=" and abs(a.y - bar.y) < ON_AXIS * a.size for a in atoms)


def underlines(bar: Box, glyphs: Sequence[Glyph]) -> bool:
    """Whether the bar is close under one variable and its scripts, and just as wide."""
    letter, *scripts = left_to_right(glyphs)
    box, size = around(glyphs), letter.size
    variable = letter.text.isalpha() and bool(letter.face.italic or letter.face.maths)
    scripted = all(abs(script.base - letter.base) > ON_AXIS * size for script in scripts)
    fits = abs(bar.x0 - box.x0) < OVERHANG * size / 2 and abs(bar.x1 - box.x1) < OVERHANG * size
    return variable and scripted and fits and 0 < bar.y - box.y1 < UNDERLINE_GAP * size


def _is_fraction(bar: Box, over: list[Atom], under: list[Atom]) -> bool:
    size = max(atom.size for atom in over + under)
    return all(abs(around(side).x - bar.x) < 0.3 * size for side in (over, under))


def _is_numerator(bar: Box, over: list[Atom], under: list[Atom]) -> bool:
    size = anchor_of(under).size
    alike = anchor_of(over).size > SMALLER * size
    return alike and bar.y_gap(around(over)) < TUCKED * size and _is_fraction(bar, over, under)


def _is_overline(bar: Box, under: list[Atom], atoms: list[Atom]) -> bool:
    """A fraction's neighbours are level with its bar; an overline's, with what it covers."""
    low = anchor_of(under)
    beside = [a for a in atoms if 0 < a.x_gap(bar) < 15 * low.size and a.size > SMALLER * low.size]
    on_axis = any(abs(atom.axis - bar.y) < 0.1 * atom.size for atom in beside)
    return not on_axis and any(abs(atom.base - low.base) < 0.05 * low.size for atom in beside)


def _touching(edge: Box, atoms: list[Atom], reach: float = 0.75) -> list[Atom]:
    """The row of atoms that is next to the edge, without the rows beyond it."""
    ordered = sorted(atoms, key=lambda atom: atom.body.y_gap(edge))
    if not ordered or ordered[0].body.y_gap(edge) > reach * ordered[0].size:
        return []
    taken = ordered[:1]
    for atom in ordered[1:]:
        limit = any(is_limit(atom, other, atoms) or is_limit(other, atom, atoms) for other in taken)
        if limit or atom.body.y_gap(around(a.body for a in taken)) < 0.05 * atom.size:
            taken.append(atom)
    # A descender can be nearer to the edge than the operator whose limit came first.
    row = around(atom.body for atom in taken)
    return taken + [atom for atom in ordered if atom not in taken and row.y0 < atom.y < row.y1]


def _fold_brace(atoms: list[Atom], brace: Atom, braces: list[Atom]) -> None:
    size, down = brace.size, 1 if brace.text == "⏟" else -1
    others = [atom for atom in atoms if atom.text not in BRACES]
    side = [a for a in others if brace.spans(a, 2) and down * (a.y - brace.y) < 0]
    if brace not in atoms or not (body := _touching(brace, side, 1.2)):
        return
    for operator in [atom for atom in body if atom.text in LARGE_OPERATORS]:
        body += [atom for atom in limit_of(side, operator, [], -down) if atom not in body]
    rivals = [
        b for b in braces if b is not brace and b.text == brace.text and b.y_gap(brace) < size
    ]
    beyond = [a for a in others if down * (a.y - brace.y) > 0]
    small = [atom for atom in beyond if atom.size < SMALLER * size]
    note: list[Atom] = []
    # A label has word spaces, and stands further off than a limit does.
    front: Box = brace
    while row := limit_row([a for a in small if a not in note], brace, front, rivals, 1.6 * size):
        note += row
        front = around(row)
    name = "underbrace" if down > 0 else "overbrace"
    whole = combine(f"\\{name}{{{_inner(body)}}}", [*body, brace, *note], anchor_of(body))
    whole.x0, whole.x1 = brace.x0, brace.x1
    if all(atom.floats for atom in body):
        whole.size = max(whole.size, size)
    whole.below, whole.above = (stacked(note), "")[::down]
    whole.unsure |= any(atom.unsure for atom in note)
    swap(atoms, [*body, brace, *note], whole)
