import pytest

from paperlathe_ingest.formats import sniff
from paperlathe_ingest.mathpix import read_mathpix
from tests.support.sources import read, zipped

PAPER = r"""\title{
Leaning Lines
}

\author{
A. Model \\ B. Model
}

\begin{abstract}
We fit lines to 90% of the points & more.
\end{abstract}

\section*{1. Method}

A line leans by its slope.
![](assets/asset_1.jpg)
Figure 1. The architecture of a line.
It is given by
\[
y=a x+b \tag{1}
\]
\footnotetext{
${ }^{1}$ Lines are straight.
}
```
Algorithm 1 Leaning
    repeat
        $a \leftarrow a / 2$
```
```

\subsection*{1.1. Results}

Table 3 has them.
Table 3: Errors of two fits.
\begin{tabular}{lcc}
\hline Method & \begin{tabular}{c}
Test \\
error
\end{tabular} & Kept \\
\hline Flat & 2.50 & 10% \\
Leaning & $\mathbf{1 . 2 5}$ & 20% \\
\hline
\end{tabular}

\begin{table}
\caption{Table 7: Sizes.}
\begin{tabular}{lc}
Set & Rows \\ \hline
Train & 12
\end{tabular}
\end{table}
"""


@pytest.fixture(scope="module")
def blocks():
    return read_mathpix(PAPER).blocks


def test_it_is_told_from_latex_and_from_markdown():
    assert sniff(PAPER.encode()) == "mathpix"
    assert sniff(rb"\section*{Method} A line. % Or two.") == "latex"
    assert sniff(b"\\begin{document}\n\\section*{1. Method}\n\\end{document}") == "latex"
    assert sniff(b"# Lines\n\n```\n\\section*{1. Method}\n```") == "markdown"


def test_each_part_is_a_block_with_its_printed_label(blocks):
    assert [(each.kind, each.label or each.level) for each in blocks] == [
        ("title", None),
        ("authors", None),
        ("heading", 1),
        ("paragraph", None),
        ("heading", 1),
        ("paragraph", None),
        ("figure", "Figure 1"),
        ("paragraph", None),
        ("equation", "1"),
        ("footnote", None),
        ("algorithm", "Algorithm 1"),
        ("heading", 2),
        ("paragraph", None),
        ("table", "Table 3"),
        ("table", "Table 7"),
    ]
    assert blocks[1].text == "A. Model, B. Model"
    assert blocks[10].text.splitlines()[1] == r"        $a \leftarrow a / 2$"


def test_a_per_cent_sign_starts_no_comment_and_a_spaced_number_has_its_value(blocks):
    assert blocks[3].text == "We fit lines to 90% of the points & more."
    cells = blocks[-2].find_cells(labels=["Leaning"])
    assert [(each.heads, each.value) for each in cells] == [
        (("Test error",), 1.25),
        (("Kept",), 20),
    ]


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("\\documentclass{article}\n\\begin {document}\n\\section*{1. Method}", "latex"),
        ("\\section*{1. Method}\nAs \\cite{a} says. % Or not.", "latex"),
        ("\\section{3 ways to lean}\nText.", "latex"),
        ("\\section*{II. METHOD}\nWe keep 90% of it.", "mathpix"),
        ("\\section{1 Method}\nWe keep 90% of it.", "mathpix"),
        ("\\section*{Method}\nTable 1: Errors.", "mathpix"),
        ("\\section*{Method}\n```\n\\begin{document}\n\\cite{a}\n```", "mathpix"),
    ],
)
def test_typed_numbers_mean_mathpix_unless_an_author_wrote_the_latex(text, kind):
    assert sniff(text.encode()) == kind


@pytest.mark.parametrize(
    "data",
    [
        PAPER.replace("\n", "\r\n").encode("utf-8-sig"),
        PAPER.replace("\n", " \n").encode(),
        PAPER.replace("Table 3: ", "Table\xa03:\xa0").encode(),
        zipped({"paper.mmd": PAPER, "images/1.jpg": b"\xff\xd8\xff"}),
    ],
    ids=["windows", "trailing spaces", "no-break spaces", "archive"],
)
def test_it_reads_alike_however_it_was_saved(data, blocks, tmp_path):
    found = read(data, tmp_path)[0].blocks
    assert [(b.kind, b.label, b.text) for b in found] == [(b.kind, b.label, b.text) for b in blocks]


@pytest.mark.parametrize(
    "opening", ["\\footnotetext{ a { b }", "\\title{A", "\\begin{tabular}{l}\na", "\\begin{figure}"]
)
def test_what_is_never_closed_ends_with_its_paragraph(opening):
    found = read_mathpix(f"{opening}\n\nProse.\n\\section*{{2. Next}}\nMore.").blocks
    assert [each.text for each in found[-3:]] == ["Prose.", "2. Next", "More."]


def table(number, first_row=""):
    rows = f"{first_row}Set & Rows \\\\ \\hline\nTrain & {number}"
    return f"\\begin{{tabular}}{{lc}}\n{rows}\n\\end{{tabular}}"


@pytest.mark.parametrize(
    ("layout", "labels"),
    [
        ("t1 c1 t2 c2 t3 c3", [1, 2, 3]),
        ("c1 t1 c2 t2", [1, 2]),
        ("t1 c1 Prose. c2 t3 c3 t4 c4", [1, 3, 4]),
        ("c1 t1 Prose. t0 c2 t2", [1, None, 2]),
        ("r1 t2 c2", [1, 2]),
    ],
)
def test_each_table_gets_its_own_caption_from_above_below_or_its_first_row(layout, labels):
    forms = {
        "t": table,
        "c": "Table {}: Sizes.".format,
        "r": lambda n: table(n, f"\\multicolumn{{2}}{{c}}{{ Table {n}. Sizes. }} \\\\\n"),
    }
    text = "\n\n".join(forms[w[0]](w[1]) if w[0] in forms else w for w in layout.split())
    tables = [each for each in read_mathpix(text).blocks if each.kind == "table"]
    assert [each.label for each in tables] == [n and f"Table {n}" for n in labels]
    assert [each.find_cells(heads=["Rows"])[0].value for each in tables] == [n or 0 for n in labels]


def test_the_panels_of_a_table_share_its_caption():
    (found,) = read_mathpix(f"Table 4: Sizes.\n(a) Oak\n{table(5)}\n(b) Elm\n{table(6)}").blocks
    assert found.label == "Table 4"
    assert [each.value for each in found.find_cells(labels=["(b) Elm", "Train"])] == [6]
