"""Builds the report's sections from checked sentences, and writes every link in them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from urllib.parse import quote

from paperlathe.rendering.markup import code_span, escape_markdown
from paperlathe.report import Citation, Unsupported
from paperlathe.research import Chart, Computation, Origin, Quote, Table
from paperlathe.research.links import without_links
from paperlathe_researcher.report.checks import SentenceChecker
from paperlathe_researcher.report.prose import (
    Kind,
    Line,
    cells_of,
    citations_in,
    inline,
    lines_of,
    sentences_of,
)


@dataclass(frozen=True)
class Draft:
    """A section as the model wrote it."""

    kind: str
    title: str
    text: str


@dataclass(frozen=True)
class Section:
    title: str
    """Plain text."""
    pieces: list[str | Chart]
    """Safe Markdown, and charts."""

    @property
    def markdown(self) -> str:
        return "\n\n".join(
            piece if isinstance(piece, str) else f"![{escape_markdown(piece.title)}]({piece.path})"
            for piece in self.pieces
        )


def web_address(origin: Origin) -> str | None:
    return origin.url and quote(origin.url, safe="/:?#@!&=+,;%")


@dataclass
class Composer:
    checker: SentenceChecker
    labels: dict[str, str]
    citations: dict[str, Citation] = field(default_factory=dict)
    """By the evidence's id, numbered in the order of first use."""
    unsupported: list[Unsupported] = field(default_factory=list)
    _shown: set[str] = field(default_factory=set)

    @property
    def mark(self) -> str:
        return f"[⚠ {self.labels['unsupported']}]"

    def faults(self, draft: Draft) -> list[Unsupported]:
        trial = Composer(self.checker, self.labels)
        trial.section(draft)
        return trial.unsupported

    def section(self, draft: Draft, *, show_rest: bool = False) -> Section:
        """`show_rest` adds the computations that no section has placed."""
        title = self.heading(draft.title)
        pieces: list[str | Chart] = []
        lines: list[str] = []
        for line in lines_of(draft.text):
            if line.kind == "show":
                pieces += ["\n".join(lines).strip("\n"), *self._show([line.text])]
                lines = []
            else:
                lines.append(self._line(line, must_cite=draft.kind == "KEYPOINTS"))
        pieces.append("\n".join(lines).strip("\n"))
        pieces += self._show(self.checker.evidence.computations if show_rest else [])
        return Section(title, [piece for piece in pieces if piece])

    def heading(self, text: str) -> str:
        failed = self._fails(text, self.checker.reasons(text, "heading"))
        plain = " ".join(citations_in(without_links(text))[1].split())
        return f"{plain} {self.mark}" if failed else plain

    def sources(self, *, anchors: bool) -> Section:
        lines = []
        for origin, citations in self.by_source().items():
            lines += ["", f"### {self._name(origin)}", ""]
            for each in citations:
                anchor = f'<a id="cite-{each.number}"></a>' if anchors else ""
                said = [self._quoted(quote) for quote in each.quotes]
                if result := each.computation:
                    said = [code_span(result.program), *map(inline, self.results(result))]
                lines.append(f"- {anchor}\\[{each.number}\\] {'; '.join(said)}")
        return Section(self.labels["sources"], ["\n".join(lines).strip()])

    def by_source(self) -> dict[Origin | None, list[Citation]]:
        grouped: dict[Origin | None, list[Citation]] = {}
        for citation in self.citations.values():
            grouped.setdefault(citation.source, []).append(citation)
        return grouped

    def results(self, result: Computation) -> list[str]:
        values = [f"{name} = {value}" for name, value in result.values.items()]
        return [*values, *(table.title for table in result.tables), *self._assumed(result)]

    def _assumed(self, result: Computation) -> list[str]:
        return [f"{self.labels['assumed']}: {k} = {v}" for k, v in result.assumed.items()]

    def _name(self, origin: Origin | None) -> str:
        if origin is None:
            return self.labels["computed"]
        title = escape_markdown(origin.title)
        if url := web_address(origin):
            return f"[{title}]({url})"
        return title if origin.name == origin.title else f"{title} ({escape_markdown(origin.name)})"

    def _quoted(self, quote: Quote) -> str:
        page = f" ({self.labels['page'].format(quote.page)})" if quote.page else ""
        return f"“{inline(quote.text)}”{page}"

    def _line(self, line: Line, *, must_cite: bool) -> str:
        if line.kind in ("blank", "rule"):
            return line.text
        if line.kind in ("head", "row"):
            cells = [self._inline(cell).strip() for cell in cells_of(line.text)] or [""]
            if self._fails(line.text, self.checker.reasons(line.text, line.kind)):
                # Viewers drop cells beyond the header's, so only the first is sure to show.
                cells[0] += f" {escape_markdown(self.mark)}"
            return "\n" * (line.kind == "head") + f"| {' | '.join(cells)} |"
        uncited = must_cite and line.kind == "item" and not citations_in(line.text)[0]
        sentences = [line.text] if line.kind == "quote" or uncited else sentences_of(line.text)
        written = "".join(self._sentence(each, line.kind, uncited) for each in sentences)
        # Straight after a table, a line would become one of its rows.
        return "\n" * (line.kind == "text") + line.prefix + written.strip()

    def _sentence(self, sentence: str, kind: Kind, uncited: bool) -> str:
        reasons = self.checker.reasons(sentence, kind) + ["A key point needs a citation."] * uncited
        written = self._inline(sentence)
        if self._fails(sentence, reasons):
            return f"{written.rstrip()} {escape_markdown(self.mark)} "
        return written

    def _fails(self, text: str, reasons: list[str]) -> bool:
        if reasons:
            self.unsupported.append(Unsupported(text=without_links(text.strip()), reasons=reasons))
        return bool(reasons)

    def _inline(self, text: str) -> str:
        return inline(without_links(text), self._cite)

    def _cite(self, name: str) -> str:
        evidence = self.checker.evidence
        if name not in evidence.ids:
            return r"\[?\]"
        if name not in self.citations:
            finding = evidence.findings.get(name)
            self.citations[name] = Citation(
                number=len(self.citations) + 1,
                source=finding.origin if finding else None,
                quotes=finding.quotes if finding else [],
                computation=evidence.computations.get(name),
            )
        number = self.citations[name].number
        return f"[\\[{number}\\]](#cite-{number})"

    def _show(self, names: Iterable[str]) -> Iterator[str | Chart]:
        for name in names:
            if name in self._shown or not (result := self.checker.evidence.computations.get(name)):
                continue
            self._shown.add(name)
            cited = self._cite(name)
            for table in result.tables:
                yield f"**{inline(table.title).strip()}** {cited}\n\n{_table(table)}"
            for chart in result.charts:
                yield from (chart, f"*{inline(chart.title).strip()}* {cited}")
            values = [] if result.tables else [f"{k} = {v}" for k, v in result.values.items()]
            listed = [*values, *self._assumed(result)]
            yield "\n".join(f"- {inline(each)} {cited}" for each in listed)


def _table(table: Table) -> str:
    head, *body = [" | ".join(map(inline, row)) for row in (table.columns, *table.rows)]
    return "\n".join(f"| {row} |" for row in (head, " | ".join("-" * len(table.columns)), *body))
