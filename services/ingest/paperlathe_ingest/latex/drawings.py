"""Pictures that are drawn by commands, as in TikZ. Their source is no part of the text."""

import re

from paperlathe_ingest.latex.cursor import Cursor, rewrite

_DRAWINGS = (
    r"\\begin\{(?P<environment>tikzpicture|pgfpicture|pspicture\*?|picture|circuitikz|forest)\}"
    r"|\\(?P<command>tikz(?:style|set|mark|marknode|setnextfilename)?|usetikzlibrary"
    r"|pgf(?:plotsset|keys|mathsetmacro|mathparse|declarelayer|setlayers))(?![A-Za-z])"
)
_NODE = re.compile(r"\bnode(?:\s*(?:\[[^\]]*\]|at\b|\([^()]*\)))*\s*(?=\{)")
_TABULAR = re.compile(r"\\begin\{(tabular[x*]?)\}.*?\\end\{\1\}", re.S)
_STYLE = re.compile(r"\s*\+?=")
LONGEST_LABEL = 60
"""In characters of source: a circled number or a boxed word is shorter, and is kept."""


def without_drawings(body: str) -> str:
    return rewrite(body, _DRAWINGS, _kept)


def _kept(found: re.Match[str], cursor: Cursor) -> str:
    if found["environment"]:
        return _words(cursor.environment(found["environment"]))
    if found["command"] == "tikz":
        cursor.optional()
        return _words(group if (group := cursor.group()) is not None else cursor.until(";"))
    cursor.skip(2 if found["command"] == "pgfmathsetmacro" else 1)
    if found["command"] == "tikzstyle":
        cursor.match(_STYLE)
        cursor.optional()
    return ""


def _words(picture: str) -> str:
    """What a picture adds to the text round it: its one label, or a table that it frames."""
    if tables := [found[0] for found in _TABULAR.finditer(picture) if "&" in found[0]]:
        return "".join(tables)
    labels = [Cursor(picture[node.end() :]).argument() for node in _NODE.finditer(picture)]
    labels = [label for label in labels if label.strip()]
    images = "".join(label for label in labels if "\\includegraphics" in label)
    return images or (
        f"{{{labels[0]}}}" if len(labels) == 1 and len(labels[0]) < LONGEST_LABEL else ""
    )
