"""Whole formulas: the atoms of a line of text, and the rows of a display."""

from collections.abc import Iterable, Sequence

from paperlathe_ingest.pdf.geometry import Box, around
from paperlathe_ingest.pdf.ink import Glyph
from paperlathe_ingest.pdf.maths.atoms import Atom, atoms_of
from paperlathe_ingest.pdf.maths.grids import fold_grids
from paperlathe_ingest.pdf.maths.linear import SMALLER, attach_scripts, rows_of, spell
from paperlathe_ingest.pdf.maths.stacks import fold_stacks
from paperlathe_ingest.pdf.maths.symbols import BINARY, RELATIONS

OFF_LINE = 0.05
"""In ems: glyphs that were set on one baseline are closer to it than this."""


def _folded(glyphs: Iterable[Glyph], rules: Sequence[Box]) -> list[Atom]:
    atoms = atoms_of(glyphs)
    for rule in fold_stacks(atoms, rules):
        # What is nearest to a rule that nothing explains is not understood.
        min(atoms, key=lambda atom: max(atom.x_gap(rule), atom.y_gap(rule))).unsure = True
    fold_grids(atoms)
    return atoms


def read_line(glyphs: Iterable[Glyph], rules: Sequence[Box]) -> list[Atom]:
    return attach_scripts(_folded(glyphs, rules))


def read_rows(glyphs: Iterable[Glyph], rules: Sequence[Box]) -> list[list[Atom]]:
    printed = list(glyphs)
    last = max(printed, key=lambda glyph: glyph.x0)
    body = [glyph for glyph in printed if glyph is not last]
    stray = _is_stray_stop(last, body)
    rows = [attach_scripts(row) for row in rows_of(_folded(body if stray else printed, rules))]
    rows[-1] += atoms_of([last]) if stray else []
    return rows


def _is_stray_stop(last: Glyph, body: list[Glyph]) -> bool:
    """A word processor sets the sentence's stop on its own baseline, which is not the formula's."""
    if last.text not in ".,;" or not body or last.x < around(body).x1:
        return False
    large = [glyph for glyph in body if glyph.size > SMALLER * last.size and not glyph.floats]
    return not any(abs(glyph.base - last.base) < OFF_LINE * last.size for glyph in large)


def continues(row: list[Atom]) -> bool:
    return row[0].text in RELATIONS or row[0].text in BINARY


def display_latex(rows: list[list[Atom]]) -> str:
    if len(rows) == 1:
        return spell(rows[0])
    signs = [atom for row in rows for atom in row if atom.text in RELATIONS]
    mark = max(signs, key=lambda a: sum(abs(a.x0 - b.x0) < 1 for b in signs), default=None)
    if mark and sum(abs(mark.x0 - sign.x0) < 1 for sign in signs) < 2:
        mark = None
    lines = []
    for row in rows:
        level = (i for i, a in enumerate(row) if mark and abs(a.x0 - mark.x0) < 1)
        at = next((i for i in level if continues(row[i:])), 0)
        at -= at > 0 and row[at - 1].text + row[at].text == ":="
        lines.append(f"{spell(row[:at])} &{spell(row[at:])}".strip())
    return "\\begin{aligned}\n" + " \\\\\n".join(lines) + "\n\\end{aligned}"
