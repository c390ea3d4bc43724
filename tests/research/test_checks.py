import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from paperlathe.rendering.markup import markdown_to_html
from paperlathe.research import Finding, Notes, Origin, Quote
from paperlathe.research.evidence import Evidence
from paperlathe.research.links import without_links
from paperlathe.research.numbers import unbacked_numbers
from paperlathe_researcher.report.checks import SentenceChecker
from paperlathe_researcher.report.composer import Composer, Draft
from paperlathe_researcher.report.labels import labels_for


@pytest.mark.parametrize(
    ("sentence", "quote", "unbacked"),
    [
        ("It scores 28.4.", "a BLEU of 28.4,", []),
        ("It scores 28.5.", "a BLEU of 28.4", ["28.5"]),
        ("About 28, not 30.", "28.4", ["30"]),
        ("It is 1.", "0.9", ["1"]),
        ("It is 0.9.", "0.999", ["0.9"]),
        ("12.3% of 4,000 steps", "0.1234 of 4000", []),
        ("5 billion", "5 million", ["5 billion"]),
        ("450万个句子，6层", "4.5 million pairs and six layers", []),
        ("速度为99公里", "63 km/h", ["99"]),
        ("$\\epsilon = 10^{-8}$, $\\beta_2=0.999$", "ε = 1e-8 and β₂ = 0.999", []),
        ("$\\epsilon = 10^{-9}$", "$10^{-8}$", ["10^-9"]),
        ("2.3×10¹⁹ FLOPs", "$2.3 \\cdot 10^{19}$", []),
        ("$1-\\beta_1^t$ and $O(n^2)$ in Table 2 for ResNet-50", "", []),
        ("$N = 2$", "$N = 6$", ["2"]),
        ("It costs $5 or $70.", "$5", ["70"]),
        ("from 10-20 in 2014", "10 and 20", ["2014"]),
    ],
)
def test_numbers(sentence, quote, unbacked):
    assert unbacked_numbers(sentence, [quote]) == unbacked


@pytest.mark.parametrize(
    "link",
    [
        "https://made.example/a?b=1",
        "www.made.example",
        "made.org/paper",
        "[x](//made.example)",
        "![x](made.png)",
        "<img src=made>",
        "$\\href{made}{x}$",
        "made@made.example",
    ],
)
def test_links_are_removed_and_marked(link):
    cleaned = without_links(f"See {link}.")
    assert "made" not in cleaned
    assert "⚠ link removed" in cleaned


def composed(text):
    origin = Origin(kind="web", title="T", name="https://birds.example/a (b)")
    findings = [
        Finding(statement="", origin=origin, quotes=[Quote(text=quote)])
        for quote in ("The kestrel flies at 63 km/h.", "The heron flies at 42 km/h.")
    ]
    composer = Composer(
        SentenceChecker(Evidence([Notes(findings=findings)]), "Why?"), labels_for("en")
    )
    return composer.section(Draft("ANALYSIS", "", text)).markdown, composer


@pytest.mark.parametrize(
    ("text", "marked"),
    [
        ("It is 63 km/h, e.g. in Spain [F1]. The other is 42 [F2].", []),
        ("It is 63 km/h. [F1] The other is 42. [F2]", []),
        ("Both: 63 and\n42 [F1, F2].", []),
        ("It is 42 [F1]. The other is 42 [F2].", ["It is 42 [F1]."]),
        ("红隼为63公里【F1】。苍鹭为63公里[F2]。", ["苍鹭为63公里[F2]。"]),
        ("It is 63 km/h.", ["It is 63 km/h."]),
        ("It is quick [7].", ["It is quick [7]."]),
        ("> The heron is the fastest [F2]", ["The heron is the fastest [F2]"]),
        ("| Bird | km/h |\n|-|-|\n| a | 63 [F1] |\n| b | 63 [F2] |", ["| b | 63 [F2] |"]),
    ],
)
def test_each_sentence_and_row_answers_for_itself(text, marked):
    markdown, composer = composed(text)
    assert [each.text for each in composer.unsupported] == marked
    assert markdown_to_html(markdown).count("⚠ unsupported") == len(marked)


PIECES = ["[F1]", "[F9]", "https://x.example", "<b>", "<a href=x>", "www.", "**", "![a]", "\n\n"]


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.lists(st.sampled_from([*PIECES, *"[]()!$`|\\<>:#-*&x1 .\n"]), max_size=14).map("".join))
def test_only_code_writes_links_and_tags(text):
    markdown, _ = composed(text)
    for page in (MarkdownIt().enable("table").render(markdown), markdown_to_html(markdown)):
        assert set(re.findall(r'<a href="([^"]*)', page)) <= {"#cite-1"}
        assert not re.search(r"<(img|b)\b|<a href=x", page)
    assert "https://x" not in markdown
