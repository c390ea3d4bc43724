import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import html
from markdown_it import MarkdownIt

from paperlathe.rendering.markup import (
    code_span,
    escape_markdown,
    latex_to_mathml,
    markdown_to_html,
    text_to_html,
)

PIECES = [*'\\`*_[]()<>|~$#&!-+=.:{}^"1a \n', "<b>", "&lt;", "http://a.example", "---"]
TEXTS = st.lists(st.sampled_from(PIECES), min_size=1).map("".join).filter(str.strip)
LATEX = [r"\text{", r"\href{", r"\style{", r"\color{", r"\frac{", r"\hspace{", "}", "}{", "x", "^"]
LATEX += ["<script>", '" onclick="', "javascript:a", "&#x3c;b&#x3e;", r"\class{"]


def parsed(markup):
    return html.fragment_fromstring(markup, create_parent="div")


@settings(derandomize=True, max_examples=300, deadline=None)
@given(TEXTS)
def test_escaped_text_reads_as_itself(text):
    for escape, tags in ((escape_markdown, ["p"]), (code_span, ["p", "code"])):
        page = parsed(MarkdownIt().enable(["table", "strikethrough"]).render(escape(text)))
        assert [node.tag for node in page.iterdescendants()] == tags
        assert page.text_content().strip() == " ".join(text.split())


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(LATEX)).map("".join))
def test_latex_gives_only_maths(latex):
    for node in parsed(latex_to_mathml(latex)).iterdescendants():
        assert node.tag == "code" or node.tag.startswith("m")
        assert not {"href", "style", "onclick"} & set(node.attrib)


def test_maths_is_rendered_and_prices_are_not():
    page = parsed(markdown_to_html(r"$\frac{a}{b} < 1$ costs $5 or $10."))
    assert len(page.xpath("//mfrac")) == len(page.xpath("//math")) == 1
    assert page.text_content().strip() == "ab<1 costs $5 or $10."


@pytest.mark.parametrize(
    "text", ["<script>a</script>", "[a](javascript:b)", "![a](https://a.example/b.png)"]
)
def test_markdown_runs_and_loads_nothing(text):
    assert not parsed(markdown_to_html(text)).xpath("//script|//img|//a[contains(@href,'script')]")


def test_plain_text_keeps_its_stars():
    assert text_to_html("x**2 + y**2 in __init__ `<f>`") == (
        "x**2 + y**2 in __init__ <code>&lt;f&gt;</code>"
    )
