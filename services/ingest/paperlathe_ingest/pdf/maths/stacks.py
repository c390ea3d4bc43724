"""What is set above and below: accents, fractions, roots, limits and braces."""

import re
from collections.abc import Sequence
from itertools import product

from paperlathe_ingest.pdf.geometry import Box, around, cluster, left_to_right, split_at_gaps
from paperlathe_ingest.pdf.ink import Glyph
from paperlathe_ingest.pdf.maths import symbols
from paperlathe_ingest.pdf.maths.atoms import Atom, centre_on, combine, swap, word_latex
from paperlathe_ingest.pdf.maths.grids import fold_grids
from paperlathe_ingest.pdf.maths.linear import SMALLER, anchor_of, linear, stacked
from paperlathe_ingest.pdf.maths.symbols import ACCENTS, COMBINING, LARGE_OPERATORS, RELATIONS

BRACE_TIPS = ("⏜", "⏝")
BRACES = ("⏞", "⏟")
_OPERATOR_NAME = re.compile(r"(?:arg)?(?:min|max)(?:imi[sz]e)?|lim|sup|inf")
_FIRST_WORDS = ("lim", "arg", "ess", "proj", "inj")
THIN_SPACE = 0.26
"""In ems: wider than the space inside "lim sup", and narrower than any between two limits."""
CENTRED = 0.15
"""In ems: how far a limit may be from the middle of the operator that it was set under."""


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
    ordered = sorted([*bars, *braces], key=lambda bar: bar.width - 0.6 * (bar in braces))
    left = []
    for index, bar in enumerate(ordered):
        if isinstance(bar, Atom):
            _fold_brace(atoms, bar, braces)
        elif not _fold_root(atoms, bar) and not _fold_bar(atoms, bar, ordered[index + 1 :]):
            left.append(bar)
    _fold_limits(atoms)
    return left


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
    atoms = list(atoms)
    _fold_limits(atoms)
    fold_grids(atoms)
    return linear(atoms)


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
    if command in ("\\hat", "\\tilde") and accent.width > 0.5 * accent.size:
        command = "\\wide" + command[1:]
    if command == "\\vec" and len(covered) > 1:
        command = "\\overrightarrow"
    whole = combine(f"{command}{{{linear(covered)}}}", [*covered, accent], host)
    whole.x0, whole.x1 = around(covered).x0, around(covered).x1
    swap(atoms, [*covered, accent], whole)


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
        short = len(under) == 1 and bar.width < under[0].width - 0.2
        latex = f"\\{'bar' if short else 'overline'}{{{_inner(under)}}}"
        swap(atoms, under, combine(latex, [*under, bar], anchor_of(under)))
    elif over and all(atom.face.maths for atom in over):
        latex = f"\\underline{{{_inner(over)}}}"
        swap(atoms, over, combine(latex, [*over, bar], anchor_of(over)))
    else:
        return False
    return True


def _is_fraction(bar: Box, over: list[Atom], under: list[Atom]) -> bool:
    size = max(atom.size for atom in over + under)
    return all(abs(around(side).x - bar.x) < 0.3 * size for side in (over, under))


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
        limit = any(_is_limit(atom, other) or _is_limit(other, atom) for other in taken)
        if limit or atom.body.y_gap(around(a.body for a in taken)) < 0.05 * atom.size:
            taken.append(atom)
    return taken


def _is_limit(atom: Atom, operator: Atom) -> bool:
    displayed = operator.text in LARGE_OPERATORS and operator.height > 1.2 * operator.size
    takes = displayed or (operator.text in symbols.TAKES_LIMITS and atom.y > operator.y)
    small = atom.size < SMALLER * operator.size
    return takes and small and atom.x_gap(operator) < 0 and atom.y_gap(operator) < 0.5 * atom.size


def _takes_limits(atom: Atom) -> bool:
    named = len(atom.letters) > 2 or atom.text in symbols.TAKES_LIMITS
    return named or atom.text in LARGE_OPERATORS or atom.text in ("E", "P")


def _join_operator_names(atoms: list[Atom]) -> None:
    """Two words are one operator where a limit is centred under both, as in "lim sup"."""
    words = [atom for atom in atoms if atom.letters]
    for first, second in product(words, [w for w in words if w.text in symbols.TAKES_LIMITS]):
        if first.text not in _FIRST_WORDS or first not in atoms or second not in atoms:
            continue
        size, both = first.size, around([first, second])
        if abs(first.base - second.base) > 0.5 or not 0 < second.x0 - first.x1 < THIN_SPACE * size:
            continue
        under = [
            a for a in atoms if a.size < SMALLER * size and 0.2 * size < a.y - first.base < size
        ]
        rows = [around(g) for g in split_at_gaps(under, THIN_SPACE * size)]
        rows = [row for row in rows if row.x_gap(both) < 0]
        name = first.text + second.text
        shared = len(rows) == 1 and abs(rows[0].x - both.x) < CENTRED * size
        if shared or (not rows and name in symbols.FUNCTIONS):
            latex = f"\\operatorname*{{{first.text}\\,{second.text}}}"
            whole = combine(latex, [first, second], first, name)
            whole.latex = f"\\{name}" if name in symbols.FUNCTIONS else latex
            whole.letters = first.letters + second.letters
            swap(atoms, [first, second], whole)


def _join_italic_names(atoms: list[Atom]) -> None:
    """Authors often type `argmin` as so many variables, and put a limit under it."""
    letters = [atom for atom in atoms if atom.face.italic and atom.text.islower()]
    for level in cluster(letters, lambda atom: atom.base, 0.5) if len(letters) > 2 else ():
        for run in split_at_gaps(level, THIN_SPACE * level[0].size):
            text = "".join(atom.text[0] for atom in run)
            if not (found := _OPERATOR_NAME.search(text)):
                continue
            own, size = run[found.start() : found.end()], run[0].size
            word = combine(f"\\operatorname*{{{found[0]}}}", own, own[0], found[0])
            under = (
                a for a in atoms if a.size < SMALLER * size and 0.3 < (a.y - word.base) / size < 1
            )
            if any(word.x0 < atom.x < word.x1 for atom in under):
                word.letters = own
                word.latex = f"\\{found[0]}" if found[0] in symbols.FUNCTIONS else word.latex
                swap(atoms, own, word)


def _fold_limits(atoms: list[Atom]) -> None:
    _join_italic_names(atoms)
    _join_operator_names(atoms)
    hosts = [a for a in atoms if _takes_limits(a) or a.text in RELATIONS]
    hosts.sort(key=lambda atom: (atom.text in RELATIONS, not atom.floats, atom.text == "arg"))
    for host in hosts:
        if host not in atoms or host.below or host.above:
            continue
        rivals = [a for a in hosts if a is not host and abs(a.axis - host.axis) < 0.3 * host.size]
        rivals = [a for a in rivals if a.text not in RELATIONS and a.text != "arg"]
        below = _limit(atoms, host, rivals, 1)
        above = [] if host.letters else _limit(atoms, host, rivals, -1)
        if not below and not above:
            continue
        whole = combine(host.latex, [host, *below, *above], host, host.text)
        whole.x0, whole.x1 = host.x0, host.x1
        if host.text in RELATIONS:
            for command, limit in (("overset", above), ("underset", below)):
                if limit:
                    whole.latex = f"\\{command}{{{stacked(limit)}}}{{{whole.latex}}}"
        else:
            whole.below, whole.above = stacked(below), stacked(above)
        swap(atoms, [host, *below, *above], whole)


def _limit(atoms: list[Atom], host: Atom, rivals: list[Atom], down: int) -> list[Atom]:
    size = host.size
    if host.floats:
        size = max((a.size for a in atoms if not a.floats and a.y_gap(host) < 0), default=size)
        size = max(size, 0.66 * host.size) if size < host.size else size
        size = host.size if host.face.maths == "extension" else size
    edge = host.y1 if down > 0 else host.y0
    small = [a for a in atoms if a.size < SMALLER * size and down * (a.y - edge) > 0]
    large = [a for a in atoms if a.size >= SMALLER * size and abs(a.axis - host.axis) > 0.7 * size]
    small = [a for a in small if not any(_is_script(a, other) for other in large)]
    taken: list[Atom] = []
    front: Box = host
    while row := _limit_row([a for a in small if a not in taken], host, front, rivals, size):
        taken += row
        front = around(row)
        if down < 0:
            break
    return taken


def _is_script(atom: Atom, of: Atom) -> bool:
    return abs(atom.x0 - of.x1) < 0.2 * of.size and atom.body.y_gap(of.body) < 0


def _limit_row(
    small: list[Atom], host: Atom, front: Box, rivals: list[Atom], size: float
) -> list[Atom]:
    reach = (0.5 if front is host else 0.3) * size
    seeds = [a for a in small if a.x_gap(host) < 0 and a.body.y_gap(front) < reach]
    if not seeds:
        return []
    seed = min(seeds, key=lambda atom: (atom.size < SMALLER * 0.7 * size, atom.body.y_gap(front)))
    level = [a for a in small if abs(a.base - seed.base) < 0.55 * seed.size]
    row = next(group for group in split_at_gaps(level, 0.45 * size) if seed in group)
    shared = [rival for rival in rivals if rival.x_gap(around(row)) < 0]
    if shared:
        row = _centred_part(row, host, shared)
    offset = abs(around(row).x - host.x)
    return row if offset < (1.1 if host.letters else 0.5 if host.floats else 0.2) * size else []


def _centred_part(row: list[Atom], host: Atom, rivals: list[Atom]) -> list[Atom]:
    """The limits of neighbouring sums can touch, but each is centred on its own sign."""
    start = max((rival.x for rival in rivals if rival.x < host.x), default=float("-inf"))
    end = min((rival.x for rival in rivals if rival.x > host.x), default=float("inf"))
    own = [atom for atom in row if start < atom.x < end]
    parts = [own[i:j] for i in range(len(own)) for j in range(i + 1, len(own) + 1)]
    centred = [part for part in parts if abs(around(part).x - host.x) < 0.1 * host.size]
    first = [part for part in centred if part[0] is row[0]]
    return max(first or centred, key=len, default=row)


def _fold_brace(atoms: list[Atom], brace: Atom, braces: list[Atom]) -> None:
    size, down = brace.size, 1 if brace.text == "⏟" else -1
    others = [atom for atom in atoms if atom.text not in BRACES]
    side = [a for a in others if brace.spans(a, 2) and down * (a.y - brace.y) < 0]
    if brace not in atoms or not (body := _touching(brace, side, 1.2)):
        return
    for operator in [atom for atom in body if atom.text in LARGE_OPERATORS]:
        body += [atom for atom in _limit(side, operator, [], -down) if atom not in body]
    rivals = [
        b for b in braces if b is not brace and b.text == brace.text and b.y_gap(brace) < size
    ]
    beyond = [a for a in others if down * (a.y - brace.y) > 0]
    small = [atom for atom in beyond if atom.size < SMALLER * size]
    note: list[Atom] = []
    # A label has word spaces, and stands further off than a limit does.
    front: Box = brace
    while row := _limit_row([a for a in small if a not in note], brace, front, rivals, 1.6 * size):
        note += row
        front = around(row)
    name = "underbrace" if down > 0 else "overbrace"
    whole = combine(f"\\{name}{{{_inner(body)}}}", [*body, brace, *note], anchor_of(body))
    whole.x0, whole.x1 = brace.x0, brace.x1
    if all(atom.floats for atom in body):
        whole.size = max(whole.size, size)
    whole.below, whole.above = (stacked(note), "")[::down]
    swap(atoms, [*body, brace, *note], whole)
