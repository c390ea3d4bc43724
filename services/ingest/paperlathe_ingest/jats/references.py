"""An entry of a JATS bibliography as a line of text."""

import re
from itertools import pairwise

from lxml.etree import _Element as Element

from paperlathe_ingest.jats.inline import line_of
from paperlathe_ingest.markup import (
    children,
    descendants,
    find,
    tag_of,
)


def reference_text(node: Element) -> str:
    label = line_of(find(node, "label")).strip("[]. ")
    kinds = ("mixed-citation", "element-citation", "nlm-citation", "citation")
    citation = next(descendants(node, *kinds), node)
    loose = (citation.text or "") + "".join(child.tail or "" for child in citation)
    if loose.strip() or not children(citation):
        # It brings its own punctuation, though some publishers leave none between the fields.
        for part in (citation, *children(citation, "person-group")):
            for one, after in pairwise(children(part)):
                if not one.tail and tag_of(one) not in ("italic", "sub", "sup", "bold"):
                    one.tail = ", " if tag_of(one) == tag_of(after) == "name" else " "
        text = re.sub(r"(,\s*)+,", ",", line_of(citation))
    else:
        text = _punctuated(citation)
    return f"[{label}] {text}" if label else text


def _punctuated(citation: Element) -> str:
    def field(*tags: str) -> str:
        return line_of(next(descendants(citation, *tags), None))

    names = ", ".join(map(line_of, descendants(citation, "name", "string-name", "collab")))
    pages = "–".join(filter(None, [field("fpage", "elocation-id"), field("lpage")]))
    place = ", ".join(filter(None, [field("source"), field("volume"), pages, field("year")]))
    dois = [
        f"doi:{line_of(i)}"
        for i in descendants(citation, "pub-id")
        if i.get("pub-id-type") == "doi"
    ]
    parts = [names, field("article-title", "chapter-title"), place, field("publisher-name")]
    parts += [field("comment", "ext-link"), *dois]
    return ". ".join(part.rstrip(".") for part in parts if part) + "."
