"""Lists the places where a PDF's text crosses a column or a page, for someone to judge.

    python bench/reading_crossings.py PAPER.pdf...

`joined` is a sentence that the reader carried over, and is right if it reads on. `apart` is a
column that ends, or one that starts, in mid-sentence with nothing joined to it.
"""

import sys
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from paperlathe_ingest.pdf.continuations import join_continuations
from paperlathe_ingest.pdf.file import open_pdf
from paperlathe_ingest.pdf.flow import TextLine
from paperlathe_ingest.pdf.pages import PageReader
from paperlathe_ingest.pdf.paragraphs import SENTENCE_END, Paragraph, join_paragraphs
from paperlathe_ingest.pdf.survey import find_typography

SHOWN = 36


def paragraphs_of(path: Path) -> list[Paragraph | None]:
    """The running text, with none in the place of an equation or code."""
    with open_pdf(path, 1000) as document:
        reader = PageReader(document)
        seen = [reader.glance(index, None) for index in range(document.page_count)]
        usual = find_typography([each.survey for each in seen], [each.scanned for each in seen])
        flow = [item for page in enumerate(usual) for item in reader.read(*page).flow]
    return [
        part if isinstance(part, Paragraph) else None
        for part in join_continuations(list(join_paragraphs(flow, usual[0])))
        if part.kind in ("paragraph", "equation", "code")
    ]


def crossings(paragraphs: list[Paragraph | None]) -> Iterator[tuple[str, TextLine, TextLine]]:
    for before, paragraph in pairwise([None, *paragraphs]):
        if not paragraph:
            continue
        if before and _crosses(before.last, paragraph.first):
            broken = not SENTENCE_END.search(before.plain) and _is_full(before.last)
            if broken or (paragraph.plain[0].islower() and _is_full(paragraph.first)):
                yield "apart", before.last, paragraph.first
        for last, line in pairwise(paragraph.lines):
            if _crosses(last, line) and not SENTENCE_END.search(last.plain):
                yield "joined", last, line


def _crosses(last: TextLine, line: TextLine) -> bool:
    return last.page != line.page or line.base < last.base - 2 * last.size


def _is_full(line: TextLine) -> bool:
    return line.width > 0.6 * line.column.width


def main() -> None:
    for name in sys.argv[1:]:
        print(name)
        for verdict, last, line in crossings(paragraphs_of(Path(name))):
            print(f"  {verdict} p{last.page} {last.plain[-SHOWN:]} | {line.plain[:SHOWN]}")


if __name__ == "__main__":
    main()
