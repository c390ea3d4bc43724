"""The body of a LaTeX document as blocks."""

import re
from collections.abc import Iterable

from paperlathe.document import Block, BlockKind
from paperlathe_ingest.latex import bibliography
from paperlathe_ingest.latex.cursor import Cursor, split
from paperlathe_ingest.latex.floats import FLOATS, Floats
from paperlathe_ingest.latex.maths import DISPLAYS, Equations
from paperlathe_ingest.latex.numbering import SECTIONS, Numbering
from paperlathe_ingest.latex.prose import LAYOUT_ARGUMENTS, PIECE, Prose
from paperlathe_ingest.latex.tabular import TABULAR
from paperlathe_ingest.latex.tokens import CODE
from paperlathe_ingest.structure import tidy

_LISTS = re.compile(r"(?:compact|inpara)?(?:itemize|enumerate|description|item|enum)\*?")
_UNREAD = re.compile(r"comment|filecontents\*?|CCSXML")
_THEOREMS = re.compile(r"theorem|lemma|proposition|corollary|definition|remark|example|assumption")


class Body:
    def __init__(
        self, prose: Prose, numbering: Numbering, equations: Equations, floats: Floats
    ) -> None:
        self._prose, self._numbering, self._floats = prose, numbering, floats
        self._equations = equations
        self._run: list[str] = []
        self._markers: list[str] = []
        """One for each open list."""
        self._marker = ""
        self._in_list = False
        self.blocks: list[Block] = []
        self.entries: list[bibliography.Entry] = []
        self.bibliography_at: int | None = None

    def read(self, latex: str) -> None:
        cursor = Cursor(latex)
        while found := cursor.match(PIECE):
            name = found["command"]
            if name == "par" or (not name and found[0].count("\n") > 1):
                self.end_paragraph()
            elif found[0] in ("$$", "\\["):
                self._display(cursor, found[0])
            elif not (name and self._structure(name, cursor)):
                self._run.append(self._prose.piece(found, cursor))

    def end_paragraph(self) -> None:
        text = tidy("".join(self._run))
        self._run = []
        if re.search(r"\w", text) and self._markers:
            line = "   " * (len(self._markers) - 1) + (self._marker or "  ") + text
            earlier = self.blocks.pop().text + "\n" if self._in_list else ""
            self._add("list", earlier + line if earlier or self._marker else text)
            self._marker, self._in_list = "", True
        elif re.search(r"\w", text):
            self._add("paragraph", text)
        if not self._markers:
            notes, self._prose.footnotes = self._prose.footnotes, []
            self._extend(Block(kind="footnote", text=note) for note in notes)

    def _add(self, kind: BlockKind, text: str, level: int | None = None) -> None:
        self._extend([Block(kind=kind, text=text, level=level)])

    def _extend(self, blocks: Iterable[Block]) -> None:
        for block in blocks:
            self.blocks.append(block.model_copy(update={"appendix": self._numbering.appendix}))
            self._in_list = False

    def _display(self, cursor: Cursor, opening: str) -> None:
        self.end_paragraph()
        latex = cursor.until("$" if opening == "$$" else "\\]")
        cursor.at += opening == "$$"
        self._extend(self._equations.blocks("displaymath", latex))

    def _structure(self, name: str, cursor: Cursor) -> bool:
        if name in SECTIONS:
            self.end_paragraph()
            self._heading(name, cursor)
        elif name in ("paragraph", "subparagraph"):
            self.end_paragraph()
            cursor.star()
            cursor.optional()
            title = self._prose.line(cursor.argument())
            self._run.append(f"**{title}** " if title else "")
        elif name == "appendix" or name == "appendices":
            self.end_paragraph()
            self._numbering.start_appendix()
        elif name in ("bibliography", "printbibliography"):
            self.end_paragraph()
            cursor.optional()
            cursor.skip(name == "bibliography")
            self.bibliography_at = len(self.blocks)
        elif name == "twocolumn":
            self.read(cursor.optional() or "")
        elif name == "begin":
            self._environment(cursor.argument(), cursor)
        else:
            return False
        return True

    def _heading(self, name: str, cursor: Cursor) -> None:
        number = "" if cursor.star() else self._numbering.step(name)
        cursor.optional()
        level = SECTIONS.index(name) - SECTIONS.index(self._numbering.top) + 1
        self._add("heading", f"{number} {self._prose.line(cursor.argument())}".strip(), level)

    def _environment(self, name: str, cursor: Cursor) -> None:
        self.end_paragraph()
        body, outer = Cursor(cursor.environment(name)), self._numbering.current
        if DISPLAYS.fullmatch(name):
            self._extend(self._equations.blocks(name, body.text))
        elif TABULAR.fullmatch(name) or name == "algorithmic":
            self._extend(
                self._floats.blocks("table", f"\\begin{{{name}}}{body.text}\\end{{{name}}}")
            )
        elif kind := FLOATS.fullmatch(name):
            body.optional()
            self._extend(self._floats.blocks(kind[1], body.text[body.at :]))
        elif name == "minipage" and "\\captionof" in body.text:
            self._extend(self._floats.blocks("figure", body.text))
        elif re.fullmatch(CODE, name):
            self._extend([self._floats.listing(name, body.text)])
        elif _LISTS.fullmatch(name):
            self._list(name, body.text)
        elif name == "thebibliography":
            self.entries += bibliography.items(body.text)
            self.bibliography_at = len(self.blocks)
        elif not _UNREAD.fullmatch(name):
            self._wrapper(name, body)
        self._numbering.current = outer

    def _wrapper(self, name: str, body: Cursor) -> None:
        note = body.optional()
        body.skip(LAYOUT_ARGUMENTS.get(name, 0))
        if name == "abstract":
            self._add("heading", "Abstract", 1)
        elif name in ("appendix", "appendices"):
            self._numbering.start_appendix()
        elif name == "subequations":
            self._equations.group(opening=True)
        elif name in self._numbering.theorems or name == "proof" or _THEOREMS.fullmatch(name):
            usual = (name.capitalize(), None if name == "proof" else name)
            title, counter = self._numbering.theorems.get(name, usual)
            number = f" {self._numbering.step(counter, title)}" if counter else ""
            aside = f" ({self._prose.line(note)})" if note else ""
            self._run.append(f"**{self._prose.line(title)}{number}{aside}.** ")
        self.read(body.text[body.at :])
        self.end_paragraph()
        if name == "subequations":
            self._equations.group(opening=False)

    def _list(self, name: str, latex: str) -> None:
        self._markers.append(name)
        for number, item in enumerate(split(latex, "\\item")[1:], 1):
            cursor = Cursor(item)
            term = cursor.optional()
            self._marker = f"{number}. " if "enum" in name else "- "
            if "enum" in name:
                self._numbering.current = ("Item", str(number))
            self.read(f"{term or ''} {item[cursor.at :].strip()}")
            self.end_paragraph()
        self._markers.pop()
        self._in_list = self._in_list and bool(self._markers)
