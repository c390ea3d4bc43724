"""Rows and columns inside tall brackets: matrices, cases and binomials."""

import re
from itertools import takewhile

from paperlathe_ingest.pdf.geometry import Box, around, left_to_right, split_at_gaps
from paperlathe_ingest.pdf.maths.atoms import Atom, centre_on, combine, swap
from paperlathe_ingest.pdf.maths.linear import SMALLER, anchor_of, fence_pairs, linear, rows_of
from paperlathe_ingest.pdf.maths.symbols import BINARY, LARGE_OPERATORS, RELATIONS

MATRICES = {"()": "pmatrix", "[]": "bmatrix", "{}": "Bmatrix", "||": "vmatrix", "‖‖": "Vmatrix"}

_BLANK_CELL = re.compile(r"(?:\}|\\\\|&)  &")
COLUMN_GAP = 0.7
"""In ems: wider than the space round a relation, and narrower than that between columns."""
SMALL_COLUMN_GAP = 0.3
"""The same in script type, which has no space round its signs."""
TIGHT_COLUMN_GAP = 0.36
"""In ems: wider than a word space. Some journals set columns hardly further apart."""
LETTER_COLUMN_GAP = 0.27
"""In ems: wider than the thin space between two factors. It parts entries that have no words."""
SIGN_SPACE = 0.12
"""In ems: a number's own sign is closer to it than this, and an operator is not."""
LEAD_IN = 3
"""In ems: a centred entry seldom starts this much further left than all others of its column."""
SMALL_PADDING = 0.1
"""In ems: a small matrix stands further from its brackets, and a binomial does not."""


def fold_grids(atoms: list[Atom]) -> None:
    for left, right in [*_small_grids(atoms), *fence_pairs(atoms)]:
        if left not in atoms or (right and right not in atoms):
            continue
        room = Box(left.x, left.y0 - 1, right.x if right else float("inf"), left.y1 + 1)
        inside = [a for a in atoms if a not in (left, right) and room.holds(_sitting(a))]
        if not right:
            inside = _without_tail(inside, left)
        if not inside or len(rows := rows_of(inside)) < 2:
            continue
        parts = [left, *inside, *([right] if right else [])]
        latex = _latex(left, right, rows)
        whole = combine(latex, parts, anchor_of(inside))
        # A blank cell is more often a misplaced one, except among dots.
        whole.unsure |= (
            bool(_BLANK_CELL.search(latex)) and "dots" not in latex and right is not None
        )
        whole.unsure |= right is not None and _has_lead_in(rows, left.size)
        whole.size = max(whole.size, left.size)
        swap(atoms, parts, centre_on(whole, left.y))


def _sitting(atom: Atom) -> Box:
    """A comma in the last row hangs lower than the bracket does."""
    return atom.body if atom.text in (",", ".") else atom


def _has_lead_in(rows: list[list[Atom]], size: float) -> bool:
    """Whether the middle row starts with what stands before all rows, as a set's element does."""
    if len(rows) % 2 == 0:
        return False
    starts = [around(row).x0 for row in rows]
    middle = starts.pop(len(rows) // 2)
    return min(starts) - middle > LEAD_IN * size and max(starts) - min(starts) < SIGN_SPACE * size


def _small_grids(atoms: list[Atom]) -> list[tuple[Atom, Atom | None]]:
    """Ordinary brackets are tall enough for two rows of script type."""
    pairs: list[tuple[Atom, Atom | None]] = []
    for left in (a for a in atoms if not a.floats and a.text in ("(", "[", "{", "|")):
        if not any(0 < a.x - left.x1 < left.size and _is_small(a, left) for a in atoms):
            continue
        after = left_to_right(a for a in atoms if a.x0 > left.x and a.y_gap(left) < 0)
        inside = list(takewhile(lambda atom: _is_small(atom, left), after))  # noqa: B023
        if not 1 < len(inside) < len(after):
            continue
        right = after[len(inside)]
        padded = inside[0].x0 - left.x1 > SMALL_PADDING * left.size
        if left.text + right.text in MATRICES and not right.floats and (padded or left.text == "("):
            pairs.append((left, right))
    return pairs


def _is_small(atom: Atom, fence: Atom) -> bool:
    return atom.size < SMALLER * fence.size


def _without_tail(inside: list[Atom], brace: Atom) -> list[Atom]:
    """What follows the cases is on the brace's axis, with nothing above or below it."""
    off_axis = [a for a in inside if abs(a.axis - brace.axis) > 0.3 * brace.size]
    if not off_axis or len(rows_of(off_axis)) < 2:
        return inside
    middle = [atom for atom in inside if atom not in off_axis]
    edge = around(off_axis).x1
    if any(atom.x0 < edge for atom in middle):
        return inside
    return off_axis


def _latex(left: Atom, right: Atom | None, rows: list[list[Atom]]) -> str:
    everything = [atom for row in rows for atom in row]
    small = right is not None and all(_is_small(a, left) and not a.floats for a in everything)
    cells = _cells(rows, SMALL_COLUMN_GAP if small else COLUMN_GAP, tight=right is not None)
    body = " \\\\ ".join(" & ".join(row).rstrip(" &") for row in cells)
    if not right:
        if left.text == "{" and len(cells[0]) <= 2:
            return f"\\begin{{cases}} {body} \\end{{cases}}"
        array = f"\\begin{{array}}{{{'l' * len(cells[0])}}} {body} \\end{{array}}"
        return f"\\left{left.latex}{array}\\right."
    name = MATRICES.get(left.text + right.text)
    padded = around(everything).x0 - left.x1 > SMALL_PADDING * left.size
    stacked = name == "pmatrix" and [len(row) for row in cells] == [1, 1]
    if stacked and (not padded if small else _is_binomial(rows)):
        return f"\\binom{{{cells[0][0]}}}{{{cells[1][0]}}}"
    if name and not small:
        return f"\\begin{{{name}}} {body} \\end{{{name}}}"
    name = "smallmatrix" if small else "matrix"
    return f"\\left{left.latex} \\begin{{{name}}} {body} \\end{{{name}}} \\right{right.latex}"


def _is_binomial(rows: list[list[Atom]]) -> bool:
    """Its two parts are further apart than the rows of a matrix."""
    top, bottom = anchor_of(rows[0]), anchor_of(rows[1])
    pitch = (bottom.base - top.base) / top.size
    return 1.33 < pitch < 1.42


def _cells(rows: list[list[Atom]], gap: float, tight: bool) -> list[list[str]]:
    """`tight` allows narrower gaps, if they pass between two operands in every row."""
    everything = [atom for row in rows for atom in row]
    size = anchor_of(everything).size
    plain = not any(len(atom.letters) > 1 or atom.text in (",", ";", ":") for atom in everything)
    least = LETTER_COLUMN_GAP if plain and not _has_italic_word(rows) else TIGHT_COLUMN_GAP
    strips = split_at_gaps(everything, min(gap, least if tight else gap) * size)
    columns = strips[:1]
    for strip in strips[1:]:
        sides = [_sides(row, columns[-1], strip) for row in rows]
        wide = around(strip).x0 - around(columns[-1]).x1 > gap * size
        limited = any(a and b and _is_operand_of(a[-1], b[0]) for a, b in sides)
        limited |= any(_depth(a) > 0 > _depth(b) for a, b in sides)
        if not limited and (wide or all(_are_operands(a, b) for a, b in sides)):
            columns.append(strip)
        else:
            columns[-1] = columns[-1] + strip
    return [
        [linear(left_to_right(atom for atom in column if atom in row)) for column in columns]
        for row in rows
    ]


def _has_italic_word(rows: list[list[Atom]]) -> bool:
    size = anchor_of(rows[0]).size
    texts = ("".join(a.text if a.size > SMALLER * size else " " for a in row) for row in rows)
    return any(re.search(r"[a-z]{3}", text) for text in texts)


def _sides(row: list[Atom], left: list[Atom], right: list[Atom]) -> tuple[list[Atom], list[Atom]]:
    return [atom for atom in left if atom in row], [atom for atom in right if atom in row]


def _depth(atoms: list[Atom]) -> int:
    return sum((atom.text in ("(", "[")) - (atom.text in (")", "]")) for atom in atoms)


def _is_operand_of(left: Atom, right: Atom) -> bool:
    """Wide limits push an operator's neighbours away."""
    return left.text in LARGE_OPERATORS or (right.text in LARGE_OPERATORS and left.text in BINARY)


def _are_operands(left: list[Atom], right: list[Atom]) -> bool:
    if not left or not right or left[-1].text in BINARY | RELATIONS or right[0].text in RELATIONS:
        return False
    return right[0].text not in BINARY or (
        len(right) > 1 and right[0].x_gap(right[1]) < SIGN_SPACE * right[0].size
    )
