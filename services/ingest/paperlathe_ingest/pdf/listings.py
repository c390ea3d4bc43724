"""Algorithms and code: lines whose indentation carries meaning."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, permutations
from statistics import median

from paperlathe_ingest.pdf.geometry import Box, around, cluster
from paperlathe_ingest.pdf.ink import AXIS
from paperlathe_ingest.pdf.inline import line_text
from paperlathe_ingest.pdf.lines import Line, is_spaced, join_lines
from paperlathe_ingest.pdf.maths.doubts import CLOSEST_ROWS, formula_doubts, is_unbalanced
from paperlathe_ingest.pdf.maths.formula import read_line
from paperlathe_ingest.pdf.maths.linear import SCRIPT
from paperlathe_ingest.pdf.maths.symbols import PIECES

KEYWORD = re.compile(
    r"(\d+[:.]? ?)?(for|foreach|while|if|else|end|return|repeat|until|input|output|require|ensure"
    r"|function|procedure|输入|输出)\b",
    re.I,
)


def is_mono(row: Line) -> bool:
    letters = [glyph for glyph in row.glyphs if glyph.text.isalpha()] or row.glyphs
    return sum(glyph.face.mono for glyph in letters) > 0.9 * len(letters)


def is_code(rows: Sequence[Line]) -> bool:
    return len(rows) > 1 and sum(map(is_mono, rows)) > 0.7 * len(rows)


def is_pseudocode(rows: Sequence[Line]) -> bool:
    return sum(bool(KEYWORD.match(row.plain)) for row in rows) >= max(3, 0.25 * len(rows))


def is_doubtful_algorithm(rows: Sequence[Line], rules: Sequence[Box]) -> bool:
    return any(_algorithm_doubts(rows, rules))


def _algorithm_doubts(rows: Sequence[Line], rules: Sequence[Box]) -> Iterator[str]:
    size = median(row.size for row in rows)
    # A rule that divides the box is longer, and the foot of a block's side line is shorter.
    if any(size < rule.width < 0.5 * around(rows).width for rule in rules):
        yield "a rule that belongs to no formula"
    rows = [body for _, body in _steps(rows) if body]
    for above, below in pairwise(rows):
        if below.base - above.base < CLOSEST_ROWS * max(above.size, below.size):
            yield "a script or a limit on a line of its own"
    lines = [line_text(row, verbatim=True) for row in rows]
    for row, line in zip(rows, lines, strict=True):
        if formulas := re.findall(r"\$([^$]+)\$", line):
            yield from formula_doubts([read_line(row.glyphs, row.rules)], " ".join(formulas))
    # Steps are often numbered or lettered with a lone bracket.
    if is_unbalanced(re.sub(r"(?m)^\s*\w{1,3}\)|\\?[{}]", "", "\n".join(lines))):
        yield "a bracket without its partner"


def code_text(rows: Sequence[Line]) -> str:
    rows = [body for _, body in _split_numbers(rows) if body]
    if not rows:
        return ""
    pitch = max(median(glyph.width for row in rows for glyph in row.glyphs), 0.1)
    left = min(row.x0 for row in rows)
    return "\n".join(" " * round((row.x0 - left) / pitch) + row.plain for row in rows)


def algorithm_text(rows: Sequence[Line]) -> str:
    lines = _steps(rows)
    bodies = [body for _, body in lines if body]
    size = median(row.size for row in rows)
    steps = [body for number, body in lines if body and number] or bodies
    stops = [group[0].x0 for group in cluster(steps, lambda body: body.x0, 0.35 * size)]
    width = max(len(number) for number, _ in lines)
    text: list[str] = []
    started = False
    for number, body in lines:
        started |= bool(number)
        depth = sum(stop <= body.x0 + 0.1 for stop in stops[1:]) if body else 0
        margin = f"{number:>{width}} " if width and (started or depth) else ""
        words = line_text(body, verbatim=True) if body else ""
        text.append((margin + "    " * depth + words).rstrip())
    return "\n".join(text)


def _steps(rows: Sequence[Line]) -> list[tuple[str, Line | None]]:
    """The lines with their numbers. A formula's limits and cases are part of its line."""
    steps: list[tuple[str, Line | None]] = []
    for step in _split_numbers(rows):
        steps.append(step)
        while len(steps) > 1:
            (first, above), (second, below) = steps[-2:]
            if not above and not second:
                steps[-2:] = [(first, below)]
                continue
            if (first and second) or not (above and below and _share_formula(above, below)):
                break
            whole = join_lines([above, below])
            # The row that starts furthest left has the step's baseline.
            main = min(above, below, key=lambda row: (row.size < SCRIPT * whole.size, row.x0))
            whole.base, whole.size = main.base, max(above.size, below.size)
            steps[-2:] = [(first or second, whole)]
    return steps


def _share_formula(above: Line, below: Line) -> bool:
    for one, other in permutations((above, below)):
        if other.size < SCRIPT * one.size and one.spans(other) and one.y_gap(other) < 0:
            return True
        for tall in (glyph for glyph in one.glyphs if glyph.floats):
            pieces = (g for g in other.glyphs if g.text in PIECES and tall.text in PIECES)
            if tall.y0 < other.base - AXIS * other.size < tall.y1 and tall.x0 < other.x1:
                return True
            if any(tall.x_gap(piece) < 0 and tall.y_gap(piece) < 0.5 for piece in pieces):
                return True
    return False


def _split_numbers(rows: Sequence[Line]) -> list[tuple[str, Line | None]]:
    """Each row's number in the margin, and the rest."""
    counts = [_number_length(row) for row in rows]
    if sum(map(bool, counts)) < max(2, 0.3 * len(rows)):
        return [("", row) for row in rows]
    margin = median(row.glyphs[n - 1].x1 for row, n in zip(rows, counts, strict=True) if n)
    split: list[tuple[str, Line | None]] = []
    for row, count in zip(rows, counts, strict=True):
        count = count if row.x0 < margin else 0
        number = "".join(glyph.text for glyph in row.glyphs[:count])
        split.append((number, row.part(row.glyphs[count:]) if row.glyphs[count:] else None))
    return split


def _number_length(row: Line) -> int:
    glyphs = row.glyphs
    count = next(
        (i for i in range(1, len(glyphs)) if is_spaced(glyphs[i - 1], glyphs[i])), len(glyphs)
    )
    return count if re.fullmatch(r"\d{1,3}[:.)]?", "".join(g.text for g in glyphs[:count])) else 0
