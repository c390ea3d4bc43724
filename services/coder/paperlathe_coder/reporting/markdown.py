"""REPORT.md. It holds no usage, time or job id, so equal work gives an equal repository."""

import re
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from paperlathe.document import fenced
from paperlathe.rendering.markup import code_span, escape_markdown
from paperlathe.report import Report
from paperlathe.text import printable
from paperlathe_coder.reporting.summary import summary

# Maths is kept only if a viewer that knows no maths would find no tag, link or cell border in it.
_KEPT = re.compile(
    r"((?<![\\`])`[\w .,:=()/-]+`(?!`)"
    r"|(?<![\\$])\$(?![\s$])(?:(?!\]\(|\]\[|://|www\.)[^$<`|&\n])+(?<![\s\\])\$(?![\d$]))"
)


class _Markdown(str):
    """Text that the template writes as it is. All other text is escaped."""


def render_markdown(report: Report) -> str:
    return _template().render(summary(report)).strip() + "\n"


@cache
def _template() -> Template:
    templates = Environment(
        loader=PackageLoader("paperlathe_coder.reporting"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: value if isinstance(value, _Markdown) else _prose(str(value)),
    )
    templates.filters["code"] = lambda text: _Markdown(code_span(text))
    templates.filters["diff"] = lambda text: _Markdown(fenced(printable(text), "diff"))
    return templates.get_template("report.md")


def _prose(text: str) -> str:
    parts = _KEPT.split(" ".join(printable(text).split()))
    return "".join(part if index % 2 else _escaped(part) for index, part in enumerate(parts))


def _escaped(part: str) -> str:
    before, after = " " * part.startswith(" "), " " * part.endswith(" ")
    return f"{before}{escape_markdown(part)}{after}" if part.strip() else part
