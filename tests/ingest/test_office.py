import shutil

import pytest

from paperlathe.errors import InputError
from tests.support.sources import of_kind, png, read, zipped

SPACES = " ".join(f'xmlns:{prefix}="urn:{prefix}"' for prefix in "wmapr")


def xml(tag, body):
    return f"<{tag} {SPACES}>{body}</{tag}>"


def relationships(**targets):
    rows = (f'<R Id="{k}" Type="x/{k.rstrip("12")}" Target="{v}"/>' for k, v in targets.items())
    return xml("Relationships", "".join(rows))


def office(main, parts):
    return zipped(
        {"[Content_Types].xml": "", "_rels/.rels": relationships(officeDocument=main), **parts}
    )


def docx(body):
    heading = '<w:name w:val="heading 1"/><w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr>'
    return office(
        "word/d.xml",
        {
            "word/d.xml": xml("w:document", f"<w:body>{body}</w:body>"),
            "word/_rels/d.xml.rels": relationships(
                styles="s.xml", numbering="n.xml", image="i.png"
            ),
            "word/s.xml": xml("w:styles", f'<w:style w:styleId="1">{heading}</w:style>'),
            "word/n.xml": xml(
                "w:numbering",
                '<w:abstractNum w:abstractNumId="0"><w:lvl><w:lvlText w:val="%1"/></w:lvl>'
                '</w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>',
            ),
            "word/i.png": png() if "blip" in body else b"",
        },
    )


def run(text, prefix="w"):
    return f"<{prefix}:r><{prefix}:t>{text}</{prefix}:t></{prefix}:r>"


def m(tag, options="", **parts):
    inner = (f"<m:{k}>{v if v[0] == '<' else run(v, 'm')}</m:{k}>" for k, v in parts.items())
    return f"<m:{tag}><m:{tag}Pr>{options}</m:{tag}Pr>{''.join(inner)}</m:{tag}>"


@pytest.mark.parametrize(
    ("omml", "latex"),
    [
        (m("f", num="α", den=m("rad", e="d")), r"\frac{\alpha}{\sqrt{d}}"),
        (m("nary", '<m:chr m:val="∑"/>', sub="i", e=m("sSup", e="x", sup="2")), r"\sum_{i} x^{2}"),
        (m("func", fName="log", e=m("d", e=m("acc", e="y"))), r"\log (\hat{y})"),
        (
            m(
                "d",
                '<m:begChr m:val="["/><m:endChr m:val="]"/>',
                e=m("m", mr=m("box", e="1").replace("m:box", "m:e")),
            ),
            r"\begin{bmatrix} 1 \end{bmatrix}",
        ),
    ],
)
def test_word_equations(tmp_path, omml, latex):
    numbered = m("eqArr", e=omml + run("#", "m") + m("d", e="3"))
    body = f"<w:p><m:oMathPara><m:oMath>{numbered}</m:oMath></m:oMathPara></w:p>"
    assert of_kind(read(docx(body), tmp_path)[0], "equation", "text", "label") == [(latex, "3")]


def test_a_word_document(tmp_path):
    heading = '<w:p><w:pPr><w:pStyle w:val="1"/></w:pPr>{}</w:p>'
    maths = f"<m:oMath>{run('β', 'm')}</m:oMath>"
    body = [
        heading.format(run("方法")),
        f"<w:p>{run('Set ')}{maths}<w:del>{run('old')}</w:del><w:ins>{run(' now')}</w:ins></w:p>",
        f"<w:p>{maths}<w:r><w:tab/></w:r>{run('（1）')}</w:p>",
        heading.format(run("实验")),
        f"<w:p>{run('表1 结果')}</w:p>",
        f"<w:tbl><w:tr><w:tc><w:p>{run('a')}</w:p></w:tc></w:tr></w:tbl>",
        '<w:p><w:r><w:drawing><a:blip r:embed="image"/></w:drawing></w:r></w:p>',
        f"<w:p>{run('Figure 1. Plot')}</w:p>",
        '<w:p><w:r><w:object><w:OLEObject ProgID="Equation.DSMT4"/></w:object></w:r></w:p>',
    ]
    document, reading = read(docx("".join(body)), tmp_path)
    assert of_kind(document, "heading") == ["1 方法", "2 实验"]
    assert of_kind(document, "paragraph", "text", "doubtful") == [
        (r"Set $\beta$ now", False),
        ("[equation]", True),
    ]
    assert of_kind(document, "equation", "text", "label") == [(r"\beta", "1")]
    assert of_kind(document, "table", "label") == [("表1",)]
    assert of_kind(document, "figure", "label", "crop") == [("Figure 1", *reading.crops)]
    assert "MathType" in reading.warnings[0]


def test_slides_come_in_the_order_of_the_show(tmp_path):
    def slide(**shapes):
        shape = '<p:sp><p:nvSpPr><p:nvPr><p:ph type="{}"/></p:nvPr></p:nvSpPr><p:txBody><a:p>{}'
        tree = (
            shape.format(k, run(v, "a")) + "</a:p></p:txBody></p:sp>" for k, v in shapes.items()
        )
        return xml("p:sld", f"<p:cSld><p:spTree>{''.join(tree)}</p:spTree></p:cSld>")

    order = (
        '<p:sldIdLst><p:sldId id="9" r:id="slide2"/><p:sldId id="8" r:id="slide1"/></p:sldIdLst>'
    )
    parts = {
        "p.xml": xml("p:presentation", order),
        "_rels/p.xml.rels": relationships(slide1="1.xml", slide2="/2.xml"),
        "1.xml": slide(body="Slowly", title="Cuts", sldNum="2"),
        "2.xml": slide(ctrTitle="Lathes"),
    }
    document, _ = read(office("p.xml", parts), tmp_path)
    assert [(b.markdown, b.page) for b in document.blocks] == [
        ("# Lathes", 1),
        ("## Cuts", 2),
        ("Slowly", 2),
    ]


def test_an_undeclared_prefix_is_read_but_broken_xml_is_refused(tmp_path):
    assert read(docx(f"<w:p><x:y>{run('Hi.')}</x:y></w:p>"), tmp_path)[0].markdown == "Hi.\n"
    with pytest.raises(InputError, match="damaged"):
        read(docx(f"<w:p>{run('Hi.')}"), tmp_path)


RTF = rb"{\rtf1\ansi The caf\'e9 has a lathe.\par}"


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_old_formats_go_through_libreoffice_and_bring_no_local_picture(tmp_path):
    picture = tmp_path / "private.png"
    picture.write_bytes(png())
    link = rf'{{\field{{\*\fldinst INCLUDEPICTURE "{picture.as_uri()}"}}{{\fldrslt }}}}'
    document, reading = read(RTF[:-1] + link.encode() + b"}", tmp_path)
    assert (document.markdown, reading.crops) == ("The café has a lathe.\n", {})


def test_without_libreoffice_the_message_says_what_to_do(tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda _: None)
    with pytest.raises(InputError, match=r"needs LibreOffice.*save the file as \.docx"):
        read(RTF, tmp_path)


def styled(text, look="", layout=""):
    return f"<w:p><w:pPr>{layout}</w:pPr><w:r><w:rPr>{look}</w:rPr><w:t>{text}</w:t></w:r></w:p>"


def table(*rows):
    def cell(text, options="", look=""):
        return f"<w:tc><w:tcPr>{options}</w:tcPr>{styled(text, look)}</w:tc>"

    lines = ("".join(cell(*c.split("|")) for c in row) for row in rows)
    return "<w:tbl>" + "".join(f"<w:tr>{line}</w:tr>" for line in lines) + "</w:tbl>"


MONO, WHITE = '<w:rFonts w:ascii="Consolas"/>', '<w:color w:val="FFFFFF"/>'


def test_paragraphs_in_a_monospace_font_are_code(tmp_path):
    code = styled("if x:", MONO) + styled("y", MONO, '<w:ind w:left="720"/>') + "<w:p/>"
    code += styled("\xa0\xa0z", MONO)
    document, _ = read(docx(styled("The lathe does as follows.") + code), tmp_path)
    assert of_kind(document, "code") == ["if x:\n    y\n\n  z"]
    typed = docx(styled("The lathe does as follows.", MONO) + styled("It turns.", MONO))
    assert not of_kind(read(typed, tmp_path)[0], "code")


def test_word_text_that_cannot_be_seen_is_left_out(tmp_path):
    hidden = (WHITE, "<w:vanish/>", '<w:sz w:val="2"/>')
    body = "".join(styled("No.", look) for look in hidden) + styled("A.", '<w:vanish w:val="0"/>')
    body += styled("B.", WHITE, '<w:shd w:fill="000000"/>')
    assert of_kind(read(docx(body), tmp_path)[0], "paragraph") == ["A.", "B."]


def test_merged_cells_in_word(tmp_path):
    start, more = '<w:vMerge w:val="restart"/>', "|<w:vMerge/>"
    group = f'Cut|<w:gridSpan w:val="2"/><w:shd w:fill="112233"/>|{WHITE}'
    rows = [[f"Wood|{start}", f"Grit|{start}", group], [more, more, "Dry", "Wet"]]
    rows += [[f"Oak|{start}", "Rough", "1.5", "2.5"], [more, "Fine", "3.5", "4.5"]]
    block = read(docx(table(*rows)), tmp_path)[0].blocks[-1]
    assert [cell.value for cell in block.find_cells(["Cut", "Wet"], ["Oak", "Fine"])] == [4.5]


def test_merged_cells_and_code_on_a_slide(tmp_path):
    def cell(text, span=""):
        return f"<a:tc {span}><a:p>{run(text, 'a')}</a:p></a:tc>"

    rows = [
        cell("Wood", 'rowSpan="2"') + cell("Cut", 'gridSpan="2"') + cell("", 'hMerge="1"'),
        cell("", 'vMerge="1"') + cell("Dry") + cell("Wet"),
        cell("Oak") + cell("1.5") + cell("2.5"),
    ]
    shapes = (
        f"<p:graphicFrame><a:tbl><a:tr>{'</a:tr><a:tr>'.join(rows)}</a:tr></a:tbl></p:graphicFrame>"
    )
    typed = '<a:p><a:r><a:rPr><a:latin typeface="Menlo"/></a:rPr><a:t>{}</a:t></a:r></a:p>'.format
    shapes += f"<p:sp><p:txBody>{typed('if x:')}{typed('  y')}</p:txBody></p:sp>"
    parts = {
        "p.xml": xml("p:presentation", '<p:sldIdLst><p:sldId r:id="slide1"/></p:sldIdLst>'),
        "_rels/p.xml.rels": relationships(slide1="s.xml"),
        "s.xml": xml("p:sld", f"<p:cSld><p:spTree>{shapes}</p:spTree></p:cSld>"),
    }
    *_, grid, code = read(office("p.xml", parts), tmp_path)[0].blocks
    assert [cell.value for cell in grid.find_cells(["Cut", "Wet"], ["Oak"])] == [2.5]
    assert (code.kind, code.text) == ("code", "if x:\n  y")
