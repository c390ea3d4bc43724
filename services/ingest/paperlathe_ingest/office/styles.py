"""Word's styles, and the numbers that it puts before headings and list items."""

import re
from collections import defaultdict

from lxml.etree import _Element as Element

from paperlathe_ingest.markup import attribute, children, descendants, find, tag_of
from paperlathe_ingest.office.package import Part
from paperlathe_ingest.structure import numeral

_DEEPEST_STYLE = 10
_NUMERALS = {"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I"}


class Styles:
    def __init__(self, document: Part) -> None:
        styles = children(document.related("styles").root, "style")
        self._styles = {attribute(style, "styleId"): style for style in styles}
        numbering = document.related("numbering").root
        shapes = {attribute(s, "abstractNumId"): s for s in children(numbering, "abstractNum")}
        self._lists = {
            attribute(entry, "numId"): children(
                shapes.get(attribute(find(entry, "abstractNumId"))), "lvl"
            )
            for entry in children(numbering, "num")
        }
        self._counts: dict[str, dict[int, int]] = defaultdict(dict)

    def name(self, paragraph: Element) -> str:
        id_ = attribute(find(paragraph, "pPr/pStyle"))
        return (attribute(find(self._styles.get(id_), "name")) or id_ or "").lower()

    def heading_level(self, paragraph: Element) -> int | None:
        if named := re.fullmatch(r"(?:heading|标题) ?(\d)", self.name(paragraph)):
            return int(named[1])
        outline = self._inherited(paragraph, "outlineLvl")
        return int(outline) + 1 if outline and outline != "9" else None

    def marker(self, paragraph: Element) -> tuple[int, str] | None:
        """The depth and the number or bullet. It counts, so call it once for each paragraph."""
        list_id = self._inherited(paragraph, "numPr/numId") or ""
        depth = int(self._inherited(paragraph, "numPr/ilvl") or 0)
        levels = self._lists.get(list_id, [])
        if depth >= len(levels):
            return None
        starts = [int(attribute(find(level, "start")) or 1) for level in levels]
        counts = {at: count for at, count in self._counts[list_id].items() if at <= depth}
        self._counts[list_id] = counts | {depth: counts.get(depth, starts[depth] - 1) + 1}
        forms = [attribute(find(level, "numFmt")) or "" for level in levels]
        text = "-" if forms[depth] == "bullet" else attribute(find(levels[depth], "lvlText")) or ""
        for at in range(depth + 1):
            number = numeral(
                self._counts[list_id].get(at, starts[at]), _NUMERALS.get(forms[at], "1")
            )
            text = text.replace(f"%{at + 1}", "" if forms[at] == "none" else number)
        return (depth, text) if text.strip() else None

    def font(self, run: Element) -> str:
        return attribute(self.of_run(run, "rFonts", "ascii"), "ascii") or ""

    def of_run(self, run: Element, name: str, having: str | None = None) -> Element | None:
        """A property of the run, of its style or of its paragraph's."""
        paragraph = next((node for node in run.iterancestors() if tag_of(node) == "p"), None)
        holders = [run, *self._lineage(find(run, "rPr/rStyle"))]
        holders += self._lineage(find(paragraph, "pPr/pStyle"))
        found = (value for holder in holders for value in children(find(holder, "rPr"), name))
        return next((value for value in found if not having or attribute(value, having)), None)

    def of_paragraph(self, paragraph: Element, path: str) -> Element | None:
        holders = [paragraph, *self._lineage(find(paragraph, "pPr/pStyle"))]
        found = (find(holder, f"pPr/{path}") for holder in holders)
        return next((value for value in found if value is not None), None)

    def table_shades(self, table: Element) -> list[Element]:
        styles = self._lineage(find(table, "tblPr/tblStyle"))
        return [shade for style in styles for shade in descendants(style, "shd")]

    def _inherited(self, paragraph: Element, path: str) -> str | None:
        return attribute(self.of_paragraph(paragraph, path))

    def _lineage(self, reference: Element | None) -> list[Element]:
        """The style that is referred to, and those that it is based on."""
        styles: list[Element] = []
        while reference is not None and len(styles) < _DEEPEST_STYLE:
            if (style := self._styles.get(attribute(reference))) is None:
                break
            styles.append(style)
            reference = find(style, "basedOn")
        return styles
