"""The text of a paragraph, in Word's markup or PowerPoint's."""

import re
from collections.abc import Callable, Iterator
from itertools import groupby

from lxml.etree import _Element as Element

from paperlathe_ingest import symbols
from paperlathe_ingest.markup import attribute, children, descendants, find, tag_of, text_of
from paperlathe_ingest.office.omml import to_latex
from paperlathe_ingest.office.package import shown
from paperlathe_ingest.structure import UNREAD_EQUATION

_MONOSPACE = re.compile(
    r"courier|consol|\bmono(?:space)?\b|[a-z]mono\b|menlo|monaco|\bcode\b|cascadia|typewriter"
    r"|fixedsys|iosevka|^hack$|cousine|^cmtt",
    re.I,
)
_CHARACTERS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_SYMBOL_FONT = dict(
    zip("abgdezhqiklmnxprstufcywDGQLPSFYW£³´±", "αβγδεζηθικλμνξπρστυφχψωΔΓΘΛΠΣΦΨΩ≤≥×±", strict=True)
)


def paragraph_text(paragraph: Element, *, maths: bool = True) -> str:
    """With its tabs and line breaks."""
    parts = []
    for mark, run in groupby(_pieces(paragraph, "", maths), key=lambda piece: piece[0]):
        text = "".join(piece[1] for piece in run)
        scripted = mark and text.strip() and not text.startswith("[") and "$" not in text
        parts.append(f"${mark}{{{symbols.symbols(text.strip())}}}$" if scripted else text)
    return "".join(parts)


def is_code(paragraph: Element, font_of: Callable[[Element], str]) -> bool:
    """Whether it is typed in a monospace font, and is no address."""
    runs = [(run, "".join(map(text_of, children(run, "t")))) for run in descendants(paragraph, "r")]
    text = "".join(words for _, words in runs)
    typed = sum(len(words) for run, words in runs if _MONOSPACE.search(font_of(run)))
    return typed > 0.8 * len(text) and not re.fullmatch(r"\s*(https?://\S+|\S+@\S+\.\w+)\s*", text)


def code_line(paragraph: Element) -> str:
    return paragraph_text(paragraph).replace("\xa0", " ").expandtabs(4).rstrip()


def _pieces(node: Element, mark: str, maths: bool) -> Iterator[tuple[str, str]]:
    for child in shown(node):
        match tag := tag_of(child):
            case "t":
                yield mark, text_of(child)
            case "r":
                yield from _pieces(child, _script_mark(child), maths)
            case "oMath":
                yield "", f"${latex}$" if maths and (latex := to_latex(child)) else ""
            case "sym":
                char = chr(int(attribute(child, "char") or "20", 16) & 0xFF)
                yield mark, _SYMBOL_FONT.get(char, char if char.isascii() else "")
            case "footnoteReference" | "endnoteReference":
                yield "", f"[^{attribute(child, 'id')}]"
            case "object":
                kinds = (attribute(ole, "ProgID") or "" for ole in descendants(child, "OLEObject"))
                yield "", UNREAD_EQUATION if any("Equation" in kind for kind in kinds) else ""
            case _ if tag in _CHARACTERS:
                yield "", _CHARACTERS[tag]
            case _ if not tag.endswith("Pr") and tag not in ("drawing", "pict"):
                yield from _pieces(child, mark, maths)


def _script_mark(run: Element) -> str:
    if baseline := (attribute(find(run, "rPr"), "baseline") or "").strip("0%"):
        return "_" if baseline.startswith("-") else "^"
    return {"subscript": "_", "superscript": "^"}.get(
        attribute(find(run, "rPr/vertAlign")) or "", ""
    )
