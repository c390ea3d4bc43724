"""Reads LaTeX without running it."""

import re

from paperlathe.document import Block, Grid
from paperlathe.errors import InputError
from paperlathe.text import decode
from paperlathe_ingest.latex import bibliography
from paperlathe_ingest.latex.algorithms import Pseudocode
from paperlathe_ingest.latex.body import Body
from paperlathe_ingest.latex.cursor import extract, rows
from paperlathe_ingest.latex.drawings import without_drawings
from paperlathe_ingest.latex.expand import Expander
from paperlathe_ingest.latex.files import Files
from paperlathe_ingest.latex.floats import Floats
from paperlathe_ingest.latex.invisible import without_invisible
from paperlathe_ingest.latex.maths import Equations
from paperlathe_ingest.latex.numbering import Numbering
from paperlathe_ingest.latex.prose import Prose
from paperlathe_ingest.latex.tabular import on_one_page
from paperlathe_ingest.reading import Reading

_BEGIN, _END = "\\begin{document}", "\\end{document}"
_CLASS = re.compile(r"^[^%\n]*\\document(?:class|style)\s*(?:\[[^\]]*\])?\s*\{([^}]*)\}", re.M)


def main_file(files: dict[str, bytes]) -> str | None:
    """The file that the paper is compiled from, rather than a figure, a template or a letter."""
    ranks = {}
    for name, data in files.items():
        if not name.lower().endswith((".tex", ".ltx", ".latex")):
            continue
        text, stem = decode(data), name.rpartition(".")[0]
        declared = _CLASS.search(text)
        ranks[name] = (
            bool(declared and declared[1] not in ("standalone", "subfiles", "letter")),
            bool(declared) or _BEGIN in text,
            not re.search(
                r"supp|appendix|template|example|rebuttal|response", stem.rpartition("/")[2].lower()
            ),
            f"{stem}.bbl" in files,
            stem.rpartition("/")[2].lower() in ("main", "paper", "ms"),
            len(re.findall(r"\\(?:section|input|include)\b", text)),
        )
    return max(ranks, key=lambda name: ranks[name], default=None)


def read_latex(upload: dict[str, bytes], main: str) -> Reading:
    files, reading = Files(upload, main), Reading([])
    source = Expander(files, reading.warnings).expand(main)
    latex = on_one_page(without_invisible(without_drawings(_document(source)), source))
    numbering = Numbering(source, has_chapters=bool(re.search(r"\\chapter\s*[\[{]", latex)))
    prose = Prose(numbering)
    equations = Equations(numbering)
    pseudocode = Pseudocode(prose, numbering, equations, source)
    floats = Floats(files, source, prose, numbering, pseudocode, reading.crops)
    body = Body(prose, numbering, equations, floats)
    front = _front_matter(source, prose)
    body.read(extract(latex, "(?:icml)?title|author")[0])
    body.end_paragraph()
    if body.bibliography_at is not None:
        entries = body.entries or bibliography.from_files(files, numbering.cited)
        numbering.entries = {key: number for number, (key, _) in enumerate(entries, 1)}
        body.blocks[body.bibliography_at : body.bibliography_at] = _references(entries, prose)
        if not entries:
            reading.warnings.append("The bibliography is missing. Add its .bbl or .bib file.")
    reading.blocks = [_resolved(block, numbering) for block in [*front, *body.blocks]]
    reading.warnings = list(dict.fromkeys(reading.warnings))[:10]
    return reading


def _document(source: str) -> str:
    preamble, begun, rest = source.partition(_BEGIN)
    if not begun and "\\documentclass" not in source:
        return source
    if _END not in rest:
        raise InputError(
            "The LaTeX has no \\end{document}, so it is cut short or only part of a paper. "
            "Give the whole file, or an archive of all the paper's files."
        )
    early = re.search(r"\\begin\{abstract\}.*\\end\{abstract\}", preamble, re.S)
    return (early[0] if early else "") + rest[: rest.rindex(_END)]


def _front_matter(source: str, prose: Prose) -> list[Block]:
    titles, authors = extract(source, "(?:icml)?title")[1], extract(source, "author")[1]
    # Under each name stands an address.
    people = [rows(one)[0] for field in authors for one in re.split(r"\\(?:and|And|AND)\b", field)]
    return [
        Block(kind="title", text=prose.line(titles[0]) if titles else ""),
        Block(kind="authors", text=", ".join(filter(None, map(prose.line, people)))),
    ]


def _references(entries: list[bibliography.Entry], prose: Prose) -> list[Block]:
    blocks = [
        Block(kind="reference", text=f"[{number}] {prose.line(text)}")
        for number, (_, text) in enumerate(entries, 1)
    ]
    return [Block(kind="heading", text="References", level=1), *blocks] if blocks else []


def _resolved(block: Block, numbering: Numbering) -> Block:
    fields = {"text": block.text, "caption": block.caption, "label": block.label}
    resolved = {k: v and numbering.resolve(v) for k, v in fields.items()}
    grids = tuple(_resolved_grid(grid, numbering) for grid in block.grids)
    return block.model_copy(update={**resolved, "grids": grids})


def _resolved_grid(grid: Grid, numbering: Numbering) -> Grid:
    cells = tuple(
        cell.model_copy(
            update={
                "text": numbering.resolve(cell.text),
                "heads": tuple(map(numbering.resolve, cell.heads)),
                "labels": tuple(map(numbering.resolve, cell.labels)),
            }
        )
        for cell in grid.cells
    )
    title = grid.title and numbering.resolve(grid.title)
    return grid.model_copy(update={"cells": cells, "title": title})
