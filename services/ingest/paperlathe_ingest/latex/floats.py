"""Tables, figures and algorithm boxes."""

import re
from collections.abc import Iterator

from paperlathe.document import Block, Grid
from paperlathe.tables import table_block
from paperlathe_ingest.latex.algorithms import DISPLAY, Pseudocode
from paperlathe_ingest.latex.code import LISTING, read_listing
from paperlathe_ingest.latex.cursor import Cursor, extract
from paperlathe_ingest.latex.files import Files
from paperlathe_ingest.latex.numbering import Numbering
from paperlathe_ingest.latex.prose import Prose
from paperlathe_ingest.latex.tabular import TABULAR, after_tables, read_grids
from paperlathe_ingest.pictures import add_crop

FLOATS = re.compile(r"(?:wrap|sideways|SC|teaser)?(table|figure|algorithm|listing)(?:2e)?\*?")
_PANEL = re.compile(r"\\begin\{(subfigure|subtable)\}.*?\\end\{\1\}", re.S)
_TITLED = re.compile(r"\\begin\{(subtable|subfigure)\}|\\sub(?:float|table|captionbox)(?![a-z])")
_CAPTION = r"(?:sub)?caption(?:of\{\w+\})?"
_LINE_LABEL = r"\\;\s*\\label\{[^{}]*\}|\\label\{[^{}]*\}\s*\\;"
_IMAGE_SUFFIXES = (".pdf", ".png", ".jpg", ".jpeg")


class Floats:
    def __init__(
        self,
        files: Files,
        source: str,
        prose: Prose,
        numbering: Numbering,
        pseudocode: Pseudocode,
        crops: dict[str, bytes],
    ) -> None:
        self._files, self._prose, self._numbering, self._crops = files, prose, numbering, crops
        self._pseudocode = pseudocode
        paths = " ".join(extract(source, "graphicspath")[1])
        self._image_folders = re.findall(r"\{([^{}]*)\}", paths)

    def blocks(self, kind: str, body: str) -> Iterator[Block]:
        """Parts that have captions of their own, such as two tables side by side, come apart."""
        inner = list(re.finditer(r"\\begin\{(minipage|algorithm)\}(.*?)\\end\{\1\}", body, re.S))
        parts = [part for part in inner if "\\caption" in _PANEL.sub("", part[2])]
        for part in parts:
            body = body.replace(part[0], "")
            cursor = Cursor(part[2])
            cursor.optional()
            cursor.skip(1 if part[1] == "minipage" else 0)
            yield from self.blocks(
                kind if part[1] == "minipage" else "algorithm", part[2][cursor.at :]
            )
        if not parts or "\\caption" in body:
            named = re.search(r"\\captionof\{(table|figure|algorithm)\}", body)
            yield from self._float(named[1] if named else kind, body)

    def listing(self, environment: str, body: str) -> Block:
        text, options = read_listing(environment, body)
        label, caption = self._caption(
            "listing", [options["caption"]] if "caption" in options else []
        )
        if "label" in options:
            self._numbering.label(options["label"])
        return Block(kind="code", text=text, caption=caption, label=label)

    def _caption(self, kind: str, parts: list[str]) -> tuple[str | None, str | None]:
        if not parts:
            return None, None
        label = f"{kind.capitalize()} {self._numbering.step(kind)}"
        return label, f"{label}: {self._prose.line(' '.join(parts))}"

    def _float(self, kind: str, body: str) -> Iterator[Block]:
        panels = [panel[0] for panel in _PANEL.finditer(body)]
        notes = [text for p in panels if not _has_table(p) for text in extract(p, _CAPTION)[1]]
        captions = extract(_PANEL.sub("", body), _CAPTION)[1]
        label, caption = self._caption(kind, captions and [*captions, *notes])
        steps = re.search(r"\\begin\{algorithmic\}.*\\end\{algorithmic\}", body, re.S)
        outside = body.replace(steps[0], "") if steps else re.sub(_LINE_LABEL, "", body)
        for key in extract(DISPLAY.sub("", outside), "label")[1]:
            self._numbering.label(key)
            body = body.replace(f"\\label{{{key}}}", "")
        if kind == "algorithm" or steps:
            text = self._pseudocode.text(_without_captions(body))
            yield Block(kind="algorithm", text=text, caption=caption, label=label)
        elif listings := [self.listing(*code.groups()) for code in LISTING.finditer(body)]:
            named = {"caption": caption, "label": label} if caption else {}
            text = "\n\n".join(listing.text for listing in listings)
            yield listings[0].model_copy(update={"text": text, **named})
        else:
            yield self._table_or_figure(kind, body, caption, label)

    def _table_or_figure(
        self, kind: str, body: str, caption: str | None, label: str | None
    ) -> Block:
        crop = self._crop(body)
        # In a figure, a tabular that holds pictures only arranges them.
        arranges = kind != "table" and "\\includegraphics" in body
        grids = [] if arranges else list(self._grids(body))
        if not grids and (kind != "table" or (crop and not caption)):
            return Block(kind="figure", text="", caption=caption, label=label, crop=crop)
        notes = self._prose.line(after_tables(_without_captions(body))) if grids else ""
        return table_block(grids, caption=caption, label=label, notes=notes, crop=crop)

    def _grids(self, body: str) -> Iterator[Grid]:
        """Each sub-table has its own caption as its title."""
        cursor, start = Cursor(body), 0
        while found := _TITLED.search(body, cursor.at):
            yield from read_grids(_without_captions(body[start : found.start()]), self._prose)
            cursor.at = found.end()
            if found[1]:
                content, titles = extract(cursor.environment(found[1]), _CAPTION)
            else:
                titles = [cursor.argument() if "box" in found[0] else cursor.optional() or ""]
                while cursor.optional() is not None:
                    pass
                content = cursor.argument()
            yield from read_grids(content, self._prose, self._prose.line(" ".join(titles)))
            start = cursor.at
        yield from read_grids(_without_captions(body[start:]), self._prose)

    def _crop(self, body: str) -> str | None:
        names = (re.sub("[{}]", "", name) for name in extract(body, "includegraphics")[1])
        paths = (self._files.locate(name, _IMAGE_SUFFIXES, self._image_folders) for name in names)
        return add_crop(self._crops, [self._files.data(path) for path in paths if path])


def _without_captions(body: str) -> str:
    return extract(body.replace("\\caption", "{}\\caption"), _CAPTION)[0]


def _has_table(panel: str) -> bool:
    return bool(TABULAR.search(panel)) and "\\includegraphics" not in panel
