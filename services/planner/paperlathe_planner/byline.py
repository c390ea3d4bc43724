"""Who wrote a paper and when. The model reads the byline, and code looks each name up in it."""

import re
import unicodedata
from collections.abc import Sequence

from paperlathe.document import Document

FRONT_BLOCKS, FRONT_CHARS = 12, 3000
_NAME = re.compile(r"[^\W\d_][\w.'’-]*(?: [^\W\d_][\w.'’-]*){1,3}")


def front_matter(document: Document) -> str:
    """The bylines, and the first blocks in case a reader did not tell them from prose."""
    blocks = document.blocks
    first = [each for each in blocks[:FRONT_BLOCKS] if each.kind in ("paragraph", "footnote")]
    lines = [each.text for each in blocks if each.kind == "authors"]
    return "\n".join([*lines, *(each.text[:300] for each in first)])[:FRONT_CHARS]


def authors_in(document: Document, named: Sequence[str]) -> list[str]:
    """The names if each is printed. A list with one missing would be a wrong citation."""
    printed = _letters(front_matter(document))
    words = [_letters(word) for name in named for word in re.split(r"[\s,]+", name.strip())]
    if named and all(map(_letters, named)) and all(word in printed for word in words):
        return list(dict.fromkeys(" ".join(name.split()) for name in named))
    return _plain_byline(document)


def year_in(document: Document, year: int | None) -> int | None:
    printed = re.findall(r"\b(?:19|20)\d\d\b", front_matter(document))
    return year if str(year) in printed else None


def _plain_byline(document: Document) -> list[str]:
    """The names in a byline of one line that holds nothing else."""
    byline = "\n".join(each.text for each in document.blocks if each.kind == "authors")
    pieces = re.split(r"[,;&]|\band\b", re.sub(r"\$[^$]*\$|[*∗†‡]", "", byline))
    names = [name for piece in pieces if (name := piece.strip(" "))]
    plain = all(_NAME.fullmatch(name) and name.split()[-1][0].isupper() for name in names)
    return names if plain else []


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, unicodedata.normalize("NFKD", text).casefold()))
