"""report.html: one file that runs no script and loads nothing."""

import base64
from collections.abc import Mapping, Sequence
from functools import partial

from markupsafe import Markup

from paperlathe.document import Document
from paperlathe.rendering.html_templates import html_templates
from paperlathe.rendering.markup import latex_to_mathml, markdown_to_html, printable
from paperlathe.report import Report, TestResult
from paperlathe_coder.python.source import Files
from paperlathe_coder.reporting.listings import code_listing, test_listing
from paperlathe_coder.reporting.wording import summary

MAX_IMAGE_BYTES = 5 << 20
_SIGNATURES = {b"\x89PNG\r\n\x1a\n": "png", b"\xff\xd8\xff": "jpeg", b"GIF8": "gif"}


def render_html(
    report: Report, files: Files, document: Document, crops: Mapping[str, bytes]
) -> str:
    templates = html_templates("paperlathe_coder.reporting")
    templates.filters |= {
        "markdown": lambda text: Markup(markdown_to_html(text)),
        "maths": lambda text: Markup(latex_to_mathml(text, display=True)),
    }
    templates.globals |= summary(report) | {
        "blocks": document.by_id,
        "crop": lambda block: _data_url(block.crop, crops.get(block.crop, b"")),
        "plot": lambda path: _data_url(path, files.get(path, b"")),
        "code_listing": partial(code_listing, files),
        "test_listing": partial(test_listing, files),
        "by_function": _by_function,
    }
    return printable(templates.get_template("report.html").render())


def _data_url(name: str | None, data: bytes) -> str:
    kind = next((kind for start, kind in _SIGNATURES.items() if data.startswith(start)), None)
    # As the source of an `img`, an SVG can neither run a script nor load anything.
    kind = kind or ("svg+xml" if name and name.endswith(".svg") and data else None)
    if kind is None or len(data) > MAX_IMAGE_BYTES:
        return ""
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"


def _by_function(tests: Sequence[TestResult]) -> list[tuple[str, list[TestResult]]]:
    """The cases of each test function by its name, with failures first."""
    order = ["failed", "error", "skipped", "passed"]
    cases: dict[str, list[TestResult]] = {}
    for test in sorted(tests, key=lambda test: order.index(test.outcome)):
        cases.setdefault(test.id.partition("[")[0], []).append(test)
    return [(id.partition("::")[2] or id, found) for id, found in cases.items()]
