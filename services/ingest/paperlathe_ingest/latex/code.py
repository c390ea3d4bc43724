"""Verbatim text and program listings."""

import re
import textwrap
from typing import NamedTuple

from paperlathe_ingest.latex.cursor import Cursor, options_of
from paperlathe_ingest.latex.tokens import CODE

LISTING = re.compile(rf"\\begin\{{({CODE})\}}(.*?)\\end\{{\1\}}", re.S)
_OPTIONS = re.compile(r"[ \t]*(?=\[)|[ \t]*\n[ \t]*(?=\[\s*\w+\s*=[^\n=]*[,\]])")
_DECLARED = re.compile(
    r"\\(?:lstnewenvironment|DefineVerbatimEnvironment|(?:new|New|Declare)(?:tcbl|TCBL)isting"
    r"(?:\[[^\]]*\])?)\s*\{(\w+)\}|\\newminted\s*(?:\[(\w+)\])?\{(\w+)\}"
)


class Listing(NamedTuple):
    text: str
    options: dict[str, str]


def read_listing(environment: str, body: str) -> Listing:
    cursor = Cursor(body)
    takes_options = not environment.startswith("verbatim") and cursor.match(_OPTIONS)
    options = options_of(cursor.optional() or "") if takes_options else {}
    cursor.skip(environment in ("minted", "tcblisting"))
    text = re.sub(r"\A\s*\n", "", body[cursor.at :].expandtabs(4))
    return Listing(textwrap.dedent(text).rstrip(), options)


def declared_listings(source: str) -> set[str]:
    """The environments that the author makes for code."""
    return {own or named or f"{language}code" for own, named, language in _DECLARED.findall(source)}
