import pytest

from tests.support.sources import of_kind, read


def page(body):
    return f"<!DOCTYPE html><html><head><title>Tab</title></head><body>{body}</body></html>"


@pytest.mark.parametrize(
    ("mathml", "latex"),
    [
        (
            '<mi mathvariant="normal">a</mi><mi mathvariant="normal">b</mi>'
            '<mi mathvariant="bold">𝐱</mi>',
            r"\mathrm{ab}\mathbf{x}",
        ),
        ("<mfrac><mi>α</mi><msqrt><mi>d</mi></msqrt></mfrac>", r"\frac{\alpha}{\sqrt{d}}"),
        (
            "<munderover><mo>∑</mo><mi>i</mi><mi>n</mi></munderover><msub><mi>𝐱</mi><mi>i</mi></msub>",
            r"\sum_{i}^{n}\mathbf{x}_{i}",
        ),
        (
            "<mover><mi>m</mi><mo>^</mo></mover><mspace/><mo>&le;</mo><mi>ℝ</mi>",
            r"\hat{m} \leq\mathbb{R}",
        ),
        ("<mi>log</mi><mo>&ApplyFunction;</mo><mi>x</mi><mo>−</mo><mn>1</mn>", r"\log x-1"),
        (
            "<mo>{</mo><mtable><mtr><mtd><mn>1</mn></mtd>"
            "<mtd><mtext>if so</mtext></mtd></mtr></mtable>",
            r"\begin{cases} 1 & \text{if so} \end{cases}",
        ),
        (
            '<semantics><mi>x</mi><annotation encoding="application/x-tex">\\vec x</annotation>'
            "</semantics>",
            r"\vec x",
        ),
    ],
)
def test_mathml(tmp_path, mathml, latex):
    document, _ = read(page(f'<p>So <math display="block">{mathml}</math> (2)</p>'), tmp_path)
    assert of_kind(document, "equation", "text", "label") == [(latex, "2")]


def test_a_page_loses_its_furniture_and_keeps_its_content(tmp_path):
    document, _ = read(
        page(r"""<nav>Home</nav><script>alert(1)</script><p hidden>No</p><h1>Lathes</h1>
        <h2>1 Cuts</h2><div>Take 10<sup>-8</sup> of <b>it</b><!-- c -->, \(y\):
        \[z = 1\] <a href="https://example.org/code">code</a></div>
        <ul><li>A<ol><li>B</li></ol></li></ul><pre>if x:
  y</pre><table><caption>Table 1: Rates</caption><tr><th>a<th>b<tr><td>c<td>2</table>
        <footer>Legal</footer>"""),
        tmp_path,
    )
    assert [block.markdown for block in document.blocks] == [
        "# Lathes",
        "## 1 Cuts",
        "Take $10^{-8}$ of it, $y$:",
        "$$\nz = 1\n$$",
        "code",
        "- A\n  1. B",
        "```\nif x:\n  y\n```",
        "Table 1: Rates\n\n| a | b |\n| --- | --- |\n| c | 2 |",
    ]
    assert [link.url for link in document.links] == ["https://example.org/code"]


def test_latexml(tmp_path):
    document, _ = read(
        page(r"""<article><h1 class="ltx_title ltx_title_document">Lathes</h1>
        <p>Turn<span class="ltx_note"><sup class="ltx_note_mark">1</sup>Slowly.</span> it.</p>
        <table class="ltx_equationgroup"><tr>
        <td><math class="ltx_Math" alttext="\displaystyle a"><mi>a</mi></math></td>
        <td><math class="ltx_Math" alttext="=b"><mi>b</mi></math></td><td>(1)</td></tr></table>
        <figure class="ltx_float"><figcaption>Algorithm 1 Turn</figcaption><div class="ltx_listing">
        <div class="ltx_listingline">while rough</div><div class="ltx_listingline">&emsp;cut</div>
        </div></figure><ul class="ltx_biblist"><li class="ltx_bibitem"><span>[1]</span>
        <span>Ada Oak. Turning wood. 2020.</span></li></ul></article>"""),
        tmp_path,
    )
    assert of_kind(document, "paragraph") + of_kind(document, "footnote") == ["Turn it.", "Slowly."]
    assert of_kind(document, "equation", "text", "label") == [("a =b", "1")]
    assert of_kind(document, "algorithm", "label", "text") == [
        ("Algorithm 1", "while rough\n  cut")
    ]
    assert [entry.title for entry in document.references] == ["Turning wood"]


def test_a_page_with_no_body_tag_is_read(tmp_path):
    document, _ = read("<!doctype html><title>Note</title><main><p>Some text.</p></main>", tmp_path)
    assert [block.text for block in document.blocks] == ["Note", "Some text."]


def test_what_styles_hide_is_left_out(tmp_path):
    document, _ = read(
        page("""<style>.gone, #x { opacity: 0 } @media print { .kept { display: none } }
        .dark { background: #123 }</style><p class="kept">The lathe turns the wood at
        <span style="color: #FFF">1</span>38 turns<span class="gone">a</span> a
        minute<span style="font-size:0px">b</span><i style="visibility:hidden">c</i>, and
        <b class="dark"><font color="white">no faster</font></b>.</p>"""),
        tmp_path,
    )
    assert of_kind(document, "paragraph") == [
        "The lathe turns the wood at 38 turns a minute, and no faster."
    ]


TABLE = """<table><tfoot><tr><td>Ash<td>Fine<td>5.5<td>6.5</tfoot><thead>
<tr><th colspan=2 rowspan=2>Wood<th colspan=2>Cut<tr><th>Dry<th>Wet</thead>
<tbody><tr><td rowspan=0>Oak<td>Rough<td>1.5<td>2.5<tr><td>Fine<td>3.5<td>4.5</tbody></table>"""


@pytest.mark.parametrize(
    "source", [page(TABLE), page(f"<table><tr><td>{TABLE}</table>"), f"# Lathes\n\n{TABLE}"]
)
def test_a_table_keeps_its_spans(tmp_path, source):
    table = read(source, tmp_path)[0].blocks[-1]
    assert [cell.value for cell in table.find_cells(["Cut", "Wet"], ["Fine"])] == [4.5, 6.5]
    assert [cell.value for cell in table.find_cells(["Dry"], ["Oak"])] == [1.5, 3.5]


def test_a_page_with_only_the_abstract_names_the_pdf(tmp_path):
    source = page('<meta name="citation_pdf_url" content="/a.pdf"><h1>Lathes</h1><p>They turn.</p>')
    assert "only the abstract" in read(source, tmp_path)[1].warnings[0]
    assert not read(source.replace("They turn.", "They turn. " * 900), tmp_path)[1].warnings
