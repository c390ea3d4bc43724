"""Turns a model's transcripts into blocks, and refuses those that the page does not bear out."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile

from paperlathe.document import Block, Grid
from paperlathe.errors import BadReply
from paperlathe.model.sections import split_sections
from paperlathe.tables import RawCell, build_grid
from paperlathe.text import printable

LEAST_SHARED = 0.5
"""The share of the letters and digits that the reader found which a transcript has to have."""
FEWEST_TO_COMPARE = 8
DIVIDER = re.compile(r":?-{3,}:?")
FROM_LEFT, FROM_ABOVE = "<", "^"


def read_transcripts(blocks: Sequence[Block], reply: str) -> dict[str, Block]:
    """By id. A block that the model passed over, or could not make out, is left out."""
    asked = {block.id: block for block in blocks}
    sections = [each for each in split_sections(reply, ["BLOCK"]) if each.subject in asked]
    if not sections and "unreadable" not in reply.lower():
        raise BadReply(f"Give each picture a heading, such as `### BLOCK {blocks[0].id}`.")
    found = {}
    for section in sections:
        text = printable(section.code).strip("\n") if section.fences else ""
        if text.strip() and text.strip().lower() != "unreadable":
            block = asked[section.subject]
            transcript = _transcribed(block, text)
            if _resembles(transcript, block):
                found[block.id] = transcript
    return found


def _transcribed(block: Block, text: str) -> Block:
    grids: tuple[Grid, ...] = ()
    if block.kind == "table":
        grids = tuple(_grid(block.id, part) for part in re.split(r"\n\s*\n", text.strip()))
        text = "\n\n".join([*(grid.markdown for grid in grids), *_notes(block)])
    elif block.kind == "equation":
        text = re.sub(r"\\tag\*?\{[^{}]*\}", "", text).strip().strip("$").strip()
        braces = re.findall(r"\\.|[{}]", text)
        if braces.count("{") != braces.count("}"):
            raise BadReply(f"The braces of {block.id} do not pair up.")
    return block.model_copy(update={"text": text, "grids": grids, "transcribed": True})


def _notes(table: Block) -> list[str]:
    """What the reader found under the last grid."""
    parts = reversed(table.text.split("\n\n")) if table.grids else []
    return list(takewhile(lambda part: not part.startswith("|"), parts))[::-1]


def _grid(name: str, text: str) -> Grid:
    lines = [line.strip().removeprefix("|").removesuffix("|") for line in text.splitlines()]
    rows = [[cell.strip() for cell in re.split(r"(?<!\\)\|", line)] for line in lines]
    dividers = [at for at, row in enumerate(rows) if all(map(DIVIDER.fullmatch, row))]
    rows = [row for at, row in enumerate(rows) if at not in dividers]
    if not dividers or len({len(row) for row in rows}) != 1:
        raise BadReply(f"{name} needs a divider, and the same number of cells in every row.")
    cells = [
        RawCell(
            cell,
            y,
            x,
            row_span=1 + _run_of(FROM_ABOVE, [lower[x] for lower in rows[y + 1 :]]),
            column_span=1 + _run_of(FROM_LEFT, row[x + 1 :]),
        )
        for y, row in enumerate(rows)
        for x, cell in enumerate(row)
        if cell not in ("", FROM_LEFT, FROM_ABOVE)
    ]
    if not cells:
        raise BadReply(f"{name} has no cells. If you cannot read it, say unreadable.")
    return build_grid(cells, head_rows=dividers[0])


def _run_of(mark: str, cells: list[str]) -> int:
    return len(list(takewhile(mark.__eq__, cells)))


def _resembles(transcript: Block, block: Block) -> bool:
    """The reader mostly gets the glyphs right and their arrangement wrong. So a transcript with
    other glyphs is of another picture, or of none."""
    read, written = _glyphs(block), _glyphs(transcript)
    if read.total() < FEWEST_TO_COMPARE:
        return True
    return (read & written).total() >= LEAST_SHARED * read.total()


def _glyphs(block: Block) -> Counter[str]:
    text = " ".join(cell.text for grid in block.grids for cell in grid.cells) or block.text
    text = re.sub(r"\\(?:begin|end)\{[^{}]*\}|\\[a-zA-Z]+", " ", text)
    return Counter(re.findall(r"[a-z0-9]", text.lower()))
