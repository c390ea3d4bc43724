"""Operators with their limits: sums, named operators such as `arg max`, and marked relations."""

import re
from itertools import product

from paperlathe_ingest.pdf.geometry import Box, around, cluster, split_at_gaps
from paperlathe_ingest.pdf.maths import symbols
from paperlathe_ingest.pdf.maths.atoms import Atom, combine, swap
from paperlathe_ingest.pdf.maths.linear import SMALLER, stacked
from paperlathe_ingest.pdf.maths.symbols import LARGE_OPERATORS, RELATIONS

_OPERATOR_NAME = re.compile(r"(?:arg)?(?:[mM]in|[mM]ax)(?:imi[sz]e)?|lim|sup|inf")
_FIRST_WORDS = ("lim", "arg", "ess", "proj", "inj")
THIN_SPACE = 0.26
"""In ems: wider than the space inside "lim sup", and narrower than any between two limits."""
CENTRED = 0.15
"""In ems: how far a limit may be from the middle of the operator that it was set under."""


def is_limit(atom: Atom, operator: Atom, others: list[Atom]) -> bool:
    """A large operator has its limits under and over it, unless `others` has them beside it."""
    displayed = operator.text in LARGE_OPERATORS and (
        operator.height > 1.2 * operator.size
        or not any(a.size < SMALLER * operator.size and _is_beside(a, operator) for a in others)
    )
    takes = displayed or (operator.text in symbols.TAKES_LIMITS and atom.y > operator.y)
    small = atom.size < SMALLER * operator.size
    return takes and small and atom.x_gap(operator) < 0 and atom.y_gap(operator) < 0.5 * atom.size


def _is_beside(atom: Atom, operator: Atom) -> bool:
    slack = CENTRED * operator.size
    close = operator.x < atom.x0 < operator.x1 + slack and atom.y_gap(operator) < 0
    return close and abs(atom.axis - operator.axis) > slack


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
    letters = [a for a in atoms if a.face.italic and (a.text.islower() or a.text == "M")]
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


def fold_limits(atoms: list[Atom]) -> None:
    _join_italic_names(atoms)
    _join_operator_names(atoms)
    hosts = [a for a in atoms if _takes_limits(a) or a.text in RELATIONS]
    hosts.sort(key=lambda atom: (atom.text in RELATIONS, not atom.floats, atom.text == "arg"))
    for host in hosts:
        if host not in atoms or host.below or host.above:
            continue
        rivals = [a for a in hosts if a is not host and abs(a.axis - host.axis) < 0.3 * host.size]
        rivals = [a for a in rivals if a.text not in RELATIONS and a.text != "arg"]
        below = limit_of(atoms, host, rivals, 1)
        above = [] if host.letters else limit_of(atoms, host, rivals, -1)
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
        whole.unsure |= any(atom.unsure for atom in (*below, *above))
        swap(atoms, [host, *below, *above], whole)


def limit_of(atoms: list[Atom], host: Atom, rivals: list[Atom], down: int) -> list[Atom]:
    size = host.size
    if host.floats:
        size = max((a.size for a in atoms if not a.floats and a.y_gap(host) < 0), default=size)
        size = max(size, 0.66 * host.size) if size < host.size else size
        size = host.size if host.face.maths == "extension" else size
    edge = host.y1 if down > 0 else host.y0
    small = [a for a in atoms if a.size < SMALLER * size and down * (a.y - edge) > 0]
    if host.text in ("E", "P"):
        # These more often have a subscript, which starts above the baseline.
        small = [a for a in small if a.body.y_gap(host) > 0]
    large = [a for a in atoms if a.size >= SMALLER * size and abs(a.axis - host.axis) > 0.7 * size]
    small = [a for a in small if not any(_is_script(a, other) for other in large)]
    taken: list[Atom] = []
    front: Box = host
    while row := limit_row([a for a in small if a not in taken], host, front, rivals, size):
        taken += row
        front = around(row)
        if down < 0:
            break
    return taken


def _is_script(atom: Atom, of: Atom) -> bool:
    return abs(atom.x0 - of.x1) < 0.2 * of.size and atom.body.y_gap(of.body) < 0


def limit_row(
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
