import pytest

from paperlathe.errors import InputError
from tests.support.sources import of_kind, png, read, tarred

ARTICLE = r"""<?xml version="1.0"?><!DOCTYPE article PUBLIC "-//NLM//DTD" "absent.dtd">
<article xmlns:m="urn:m" xmlns:x="urn:x"><front><article-meta>
<title-group><article-title>Lathes &amp; &alpha;</article-title></title-group>
<contrib-group><contrib><name><surname>Oak</surname><given-names>Ada</given-names></name>
<xref ref-type="aff">1</xref></contrib></contrib-group><abstract><p>They turn.</p></abstract>
</article-meta></front><body><sec><label>1</label><title>Cuts</title>
<p>Take 10<sup>-8</sup> [<xref ref-type="bibr">1</xref>] as<disp-formula><label>(2)</label>
<alternatives><tex-math>\documentclass{minimal}\begin{document}$$a = b$$\end{document}</tex-math>
<graphic/></alternatives></disp-formula>where <inline-formula><m:math><m:mi>b</m:mi></m:math>
</inline-formula> is <ext-link x:href="https://example.org/code">known</ext-link>
<sup><xref ref-type="bibr">1</xref></sup>.</p><sec><title>Depth</title>
<list list-type="order"><list-item><p>Cut<list><list-item><p>Sand</p></list-item></list></p>
</list-item></list><table-wrap><label>Table 1.</label><caption><title>Rates.</title></caption>
<table><thead><tr><th rowspan="2">Wood</th><th colspan="2">Cut</th></tr>
<tr><th>Dry</th><th>Wet</th></tr></thead><tbody><tr><td>Elm</td><td>1.5</td><td>2.5</td></tr></tbody>
</table><table-wrap-foot><fn><p>In mm.</p></fn></table-wrap-foot></table-wrap>
<fig><label>Figure 1</label><caption><p>A lathe.</p></caption><graphic x:href="f.1"/></fig>
</sec></sec></body><back><app-group><app><title>Proofs</title><code>if x:
  y</code></app></app-group><ref-list><ref><label>1</label><element-citation><person-group><name>
<surname>Elm</surname><given-names>B</given-names></name></person-group><article-title>On turning
wood</article-title><year>2019</year></element-citation></ref></ref-list></back></article>"""


@pytest.mark.parametrize("wrapped", [False, True])
def test_an_article(tmp_path, wrapped):
    inner = ARTICLE.partition("\n")[2]
    document, _ = read(
        f"<pmc-articleset>{inner}</pmc-articleset>" if wrapped else ARTICLE, tmp_path
    )
    assert [block.markdown for block in document.blocks] == [
        "# Lathes & α",
        "Ada Oak",
        "## Abstract",
        "They turn.",
        "## 1 Cuts",
        "Take $10^{-8}$ [1] as",
        "$$\na = b \\tag{2}\n$$",
        "where $b$ is known [1].",
        "### Depth",
        "1. Cut\n   - Sand",
        "Table 1: Rates.\n\n| Wood | Cut / Dry | Cut / Wet |\n| --- | --- | --- |\n"
        "| Elm | 1.5 | 2.5 |\n\nIn mm.",
        "Figure 1: A lathe.",
        "## Proofs",
        "```\nif x:\n  y\n```",
        "## References",
        "[1] Elm B. On turning wood. 2019.",
    ]
    assert of_kind(document, "code", "appendix", "text")[0][0]
    assert [link.url for link in document.links] == ["https://example.org/code"]
    assert (document.references[0].title, document.references[0].year) == ("On turning wood", 2019)


def test_a_package_gives_the_article_once_with_its_figures(tmp_path):
    files = {"PMC1/a.nxml": ARTICLE, "PMC1/f.1.png": png(), "PMC1/license.txt": "Free."}
    document, _ = read(tarred(files), tmp_path)
    assert of_kind(document, "figure", "crop", "label")[0][0]
    assert "Free." not in document.markdown


def test_a_formula_that_is_only_a_picture_is_doubtful(tmp_path):
    document, reading = read(ARTICLE.replace("tex-math", "alt-text"), tmp_path)
    assert of_kind(document, "equation", "text", "doubtful") == [("[equation]", True)]
    assert "only pictures" in reading.warnings[0]


def test_an_entity_cannot_bring_in_a_file(tmp_path):
    (tmp_path / "note").write_text("private")
    declared = f'[<!ENTITY own-note SYSTEM "file://{tmp_path}/note">]>'
    source = ARTICLE.replace('"absent.dtd">', f'"absent.dtd" {declared}')
    assert "private" not in read(source.replace("They", "&own-note;"), tmp_path)[0].markdown


def test_a_cut_article_is_refused(tmp_path):
    with pytest.raises(InputError, match="damaged or cut short"):
        read(ARTICLE[:900], tmp_path)
