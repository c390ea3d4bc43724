import pytest

from paperlathe_ingest.formats import sniff
from paperlathe_ingest.mathpix import read_mathpix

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
