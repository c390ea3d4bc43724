"""The running text of a JATS article, with its maths as LaTeX."""

import re

from lxml.etree import _Element as Element

from paperlathe_ingest.markup import (
    tag_of,
    text_of,
)
from paperlathe_ingest.structure import UNREAD_EQUATION, tidy
from paperlathe_ingest.web.inline import script
from paperlathe_ingest.web.mathml import to_latex

_UNREAD = ("object-id", "alt-text", "long-desc", "permissions", "sec-meta", "graphic")
_SPACED = ("p", "break", "title", "label", "td", "th", "list-item", "term", "def", "surname", "fn")
_TEX_BODY = re.compile(r"\\begin\{document\}(.*)\\end\{document\}", re.S)
_DELIMITED = re.compile(r"\$\$?(.*?)\$\$?|\\[\[(](.*)\\[\])]", re.S)


def line_of(node: Element | None) -> str:
    return "" if node is None else tidy(_content(node))


def _content(node: Element) -> str:
    return (node.text or "") + "".join(inline(child) + (child.tail or "") for child in node)


def inline(node: Element) -> str:
    tag = tag_of(node)
    if not tag or tag in _UNREAD:
        return ""
    if tag in ("inline-formula", "disp-formula", "math", "tex-math"):
        latex = formula_latex(node)
        return latex if latex in ("", UNREAD_EQUATION) else f"${latex}$"
    text = _content(node)
    if tag == "xref" and node.get("ref-type") == "bibr" and text.strip().isdecimal():
        return text if _is_bracketed(node) else f"[{text.strip()}]"
    if tag == "xref" and node.get("ref-type") in ("table-fn", "fn") and 0 < len(text.strip()) < 3:
        raised = any(tag_of(above) == "sup" for above in node.iterancestors())
        return text if raised else script(text.strip(), "^")
    if tag in ("sub", "sup") and text.strip():
        cites = any(xref.get("ref-type") == "bibr" for xref in [*node, *node.iterancestors()])
        return text if cites else script(text.strip(), "_" if tag == "sub" else "^")
    if tag == "monospace" and "`" not in text:
        return f"`{text}`"
    return f" {text} " if tag in _SPACED else text


def _is_bracketed(citation: Element) -> bool:
    """Some journals print the brackets in the text, and others leave them to the style."""
    node = citation
    while (before := node.getprevious()) is not None and not (before.tail or "").strip(" ,;-–"):
        node = before
    parent = node.getparent()
    text = before.tail if before is not None else parent.text if parent is not None else ""
    return (text or "").rstrip().endswith(("[", "("))


def formula_latex(node: Element) -> str:
    forms = {tag_of(inner): inner for inner in reversed(list(node.iter()))}
    if (tex := forms.get("tex-math")) is not None:
        latex = (body[1] if (body := _TEX_BODY.search(text_of(tex))) else text_of(tex)).strip()
        bare = _DELIMITED.fullmatch(latex)
        return " ".join((bare[1] or bare[2] or "" if bare else latex).split())
    if "math" in forms:
        return to_latex(forms["math"])
    parts = (
        ("" if tag_of(child) == "label" else inline(child)) + (child.tail or "") for child in node
    )
    typed = tidy((node.text or "") + "".join(parts)).replace("$", "")
    return typed or UNREAD_EQUATION
