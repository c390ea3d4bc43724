"""Puts what was quoted from a table back under its own heads."""

import re

from paperlathe.document import Block

CELL = re.compile(r"(?<=\|) ((?:\\\||[^|])*) (?=\|)")
RULE = re.compile(r"\|(?: *:?-+:? *\|)+")


def quoted_cells(block: Block, start: int, end: int) -> list[list[str]]:
    """The heads, then the rows that a stretch of the block's text is in, cut down to the columns
    that it touches and to those of the labels. Empty if it is in no row of a grid."""
    rows: list[list[str]] = []
    touched: set[int] = set()
    at = 0
    for grid in block.grids:
        at = block.text.find(grid.markdown, at)
        if at < 0:
            return []
        lines = grid.markdown.split("\n")
        first = len(lines) - (grid.height - grid.head_rows)
        for number, line in enumerate(lines):
            if number >= first and at < end and start < at + len(line):
                cells = enumerate(CELL.finditer(line))
                touched |= {i for i, c in cells if at + c.start(1) < end and start < at + c.end(1)}
                rows.append(_texts(line))
            at += len(line) + 1
        if rows:
            labels = {cell.column for cell in grid.cells if cell.role == "label"}
            kept = sorted(touched | labels)
            return [[row[i] for i in kept] for row in [_texts(lines[first - 2]), *rows]]
    return []


def _texts(line: str) -> list[str]:
    return [text.replace("\\|", "|") for text in CELL.findall(line)]


def pipe_row(cells: list[str]) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def heads_above(text: str, position: int) -> str:
    """The two lines that open the pipe table in which a line starts; empty if it is in none."""
    lines = text[:position].split("\n")[:-1]
    if not text.startswith("|", position):
        return ""
    for number in range(len(lines) - 1, 0, -1):
        if RULE.fullmatch(lines[number]):
            return f"{lines[number - 1]}\n{lines[number]}\n"
        if not lines[number].startswith("|"):
            break
    return ""
