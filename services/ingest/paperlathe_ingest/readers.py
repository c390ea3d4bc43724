"""Handing a source to the reader of its format.

Readers are imported on use, so that a Markdown file does not wait for a PDF engine.
"""

from dataclasses import dataclass
from pathlib import Path

from paperlathe.archives import unpack
from paperlathe.errors import InputError, LimitExceeded
from paperlathe.text import decode
from paperlathe_ingest.formats import Limits, sniff
from paperlathe_ingest.reading import PageProgress, Reading

_FORMATS = "Give a PDF, LaTeX, HTML, JATS, Word, PowerPoint, Markdown or text file."
_DOCUMENTS = (
    ".pdf",
    ".docx",
    ".doc",
    ".pptx",
    ".html",
    ".htm",
    ".md",
    ".markdown",
    ".mmd",
    ".txt",
    ".nxml",
)
_MOST_DOCUMENTS = 20
_MOST_ENTRIES = 20_000


@dataclass(frozen=True)
class Readers:
    folder: Path
    """For the files that other programs need to see."""
    limits: Limits
    progress: PageProgress
    workers: int

    def read(self, data: bytes, *, packed: bool = False) -> Reading:
        match sniff(data):
            case "pdf":
                (self.folder / "paper.pdf").write_bytes(data)
                return self._pdf(self.folder / "paper.pdf")
            case "image":
                from paperlathe_ingest.pictures import scan_as_pdf

                return self._pdf(scan_as_pdf(data, self.folder / "scan.pdf"))
            case "archive":
                return self._archive(data, packed)
            case "legacy":
                return self._through_libreoffice(data)
            case "html":
                from paperlathe_ingest.web import read_html

                return read_html(data)
            case "jats":
                from paperlathe_ingest.jats import read_jats

                return read_jats(data)
            case "latex":
                from paperlathe_ingest.latex import read_latex

                return read_latex({"main.tex": data}, "main.tex")
            case "mathpix":
                from paperlathe_ingest.mathpix import read_mathpix

                return read_mathpix(decode(data))
            case "markdown":
                from paperlathe_ingest.markdown import read_markdown

                return read_markdown(decode(data))
            case "binary":
                raise InputError(f"This is a binary file of an unknown format. {_FORMATS}")

    def _pdf(self, path: Path) -> Reading:
        from paperlathe_ingest.pdf import read_pdf

        pages = self.limits.pages
        return read_pdf(path, max_pages=pages, progress=self.progress, workers=self.workers)

    def _through_libreoffice(self, data: bytes) -> Reading:
        from paperlathe_ingest.office.legacy import modernise

        reading = self._archive(modernise(data, self.folder), packed=True)
        # A picture may be a link to a file on this machine, which LibreOffice would copy in.
        reading.crops = {}
        reading.blocks = [
            block.model_copy(
                update={"crop": None, "doubtful": block.doubtful or block.kind == "equation"}
            )
            for block in reading.blocks
        ]
        if any(block.kind == "equation" for block in reading.blocks):
            reading.warnings.append(
                "LibreOffice may drop parts of equations. Check them, or give a DOCX or a PDF."
            )
        return reading

    def _archive(self, data: bytes, packed: bool) -> Reading:
        files = unpack(
            data,
            self.limits.unpacked_bytes,
            _MOST_ENTRIES,
            lone_name="document",
            memory_is_limited=True,
        ).files
        if "[Content_Types].xml" in files:
            from paperlathe_ingest.office import read_office

            return read_office(files, self.limits.pages)
        from paperlathe_ingest.latex import main_file, read_latex

        if main := main_file(files):
            return read_latex(files, main)
        articles = [body for name, body in files.items() if name.lower().endswith("xml")]
        if len(articles := [body for body in articles if sniff(body) == "jats"]) == 1:
            from paperlathe_ingest.jats import read_jats

            return read_jats(articles[0], files)
        if packed:
            raise InputError("The archive holds another archive. Unpack it and give the paper.")
        if list(files) == ["document"]:
            return self.read(files["document"], packed=True)
        return self._together(
            {n: body for n, body in files.items() if n.lower().endswith(_DOCUMENTS)}
        )

    def _together(self, files: dict[str, bytes]) -> Reading:
        if not files:
            raise InputError(f"The archive holds no document. {_FORMATS}")
        if len(files) > _MOST_DOCUMENTS:
            raise InputError(f"The archive holds {len(files)} documents. Give the ones to read.")
        whole = Reading([])
        for name, data in files.items():
            try:
                part = self.read(data, packed=True)
            except InputError as error:
                raise type(error)(f"{name}: {error}") from None
            source = {"source": name if len(files) > 1 else None}
            whole.blocks += [block.model_copy(update=source) for block in part.blocks]
            whole.links += part.links
            whole.warnings += part.warnings
            whole.crops |= part.crops
            whole.pages = (whole.pages or 0) + (part.pages or 0) or None
            if (whole.pages or 0) > self.limits.pages:
                raise LimitExceeded(
                    f"The archive's documents have more than {self.limits.pages} pages. "
                    "Give fewer, or raise PAPERLATHE_MAX_PAGES."
                )
        return whole
