"""report.md, and report.html: one file that runs no script and loads nothing."""

import base64
import re
from collections.abc import Mapping, Sequence

from markupsafe import Markup

from paperlathe.rendering.html_templates import html_templates
from paperlathe.rendering.markup import escape_markdown, markdown_to_html
from paperlathe.report import Report
from paperlathe.text import printable
from paperlathe_researcher.report.composer import Composer, Section, web_address

_CITATION = re.compile(r'<a href="#cite-(\d+)"[^<>]*>\[\d+\]</a>')
_BUTTON = r'<button class="cite" popovertarget="cite-\1">\1</button>'


def _remarks(report: Report, labels: Mapping[str, str]) -> list[str]:
    problems = [each.message for each in report.problems if each.message != labels["nothing"]]
    assumed = [f"{labels['assumed']}: {each}" for each in report.assumptions]
    return [*problems, *report.warnings, *assumed]


def render_markdown(report: Report, sections: Sequence[Section], composer: Composer) -> str:
    closing = [composer.sources(anchors=True)] if composer.citations else []
    if remarks := _remarks(report, composer.labels):
        listed = "\n".join(f"- {escape_markdown(each)}" for each in remarks)
        closing.append(Section(composer.labels["notes"], [listed]))
    blocks = [report.title and f"# {escape_markdown(report.title)}"]
    for section in (*sections, *closing):
        blocks += [section.title and f"## {escape_markdown(section.title)}", section.markdown]
    return re.sub(r"\n{3,}", "\n\n", "\n\n".join(filter(None, blocks))) + "\n"


def render_html(
    report: Report, sections: Sequence[Section], composer: Composer, images: Mapping[str, bytes]
) -> str:
    templates = html_templates("paperlathe_researcher.report")
    templates.filters |= {
        "body": _body,
        "address": web_address,
        "image": lambda path: f"data:image/png;base64,{base64.b64encode(images[path]).decode()}",
    }
    page = templates.get_template("report.html").render(
        report=report,
        sections=sections,
        composer=composer,
        labels=composer.labels,
        remarks=_remarks(report, composer.labels),
    )
    return printable(page)


def _body(markdown: str) -> Markup:
    page = _CITATION.sub(_BUTTON, markdown_to_html(markdown))
    return Markup(re.sub(r"\[(⚠ [^\[\]<>]{1,40})\]", r"<mark>\1</mark>", page))
