"""The running text of a web page, with its maths as LaTeX."""

import re

from lxml.etree import _Element as Element

from paperlathe_ingest.markup import descendants, tag_of, text_of
from paperlathe_ingest.web.mathml import to_latex

BLOCK_TAGS = frozenset(
    re.findall(
        r"\w+",
        "address article aside blockquote body center dd details div dl dt figcaption figure "
        "footer form h1 h2 h3 h4 h5 h6 header hr li main ol p "
        "pre section summary table td th tr ul",
    )
)


def classes(node: Element) -> set[str]:
    return set(node.get("class", "").split()) if tag_of(node) else set()


def line_of(node: Element) -> str:
    return " ".join(inline(node).split())


def formula(node: Element) -> tuple[str, bool] | None:
    """The LaTeX of a formula, and whether it is displayed; None for any other element."""
    tag = tag_of(node)
    if tag == "math":
        return to_latex(node), node.get("display") == "block"
    if tag == "script":
        return text_of(node).strip(), "display" in node.get("type", "")
    if tag == "mjx-container" or classes(node) & {"katex", "katex-display", "mwe-math-element"}:
        # These show a picture of the formula and hide its MathML beside that.
        for math in descendants(node, "math"):
            return to_latex(math), math.get("display") == "block" or "katex-display" in classes(
                node
            )
    return None


def inline(node: Element) -> str:
    tag = tag_of(node)
    if not tag:
        return ""
    if found := formula(node):
        return f"${found[0]}$" if found[0] else ""
    text = (node.text or "") + "".join(inline(child) + (child.tail or "") for child in node)
    if tag == "sup" and text.strip().isdecimal() and _is_linked(node):
        return f"[^{text.strip()}]"
    if tag in ("sub", "sup") and text.strip():
        return script(text.strip(), "_" if tag == "sub" else "^")
    if tag == "code" and "`" not in text:
        return f"`{text}`"
    if tag == "img" and any(re.search("math|tex|formula", name) for name in classes(node)):
        return f"${node.get('alt', '').strip('$ ')}$"
    return f" {text} " if tag == "br" or tag in BLOCK_TAGS else text


def _is_linked(node: Element) -> bool:
    parent = node.getparent()
    return any(other is not None and tag_of(other) == "a" for other in (parent, *node))


def script(text: str, mark: str) -> str:
    if text.startswith("[") or text in ("st", "nd", "rd", "th"):
        return text
    return f"${mark}{{{text.replace('$', '').replace('−', '-')}}}$"
