"""Tables, units, drawings, invisible text and algorithms in LaTeX."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paperlathe_ingest.latex import read_latex
from tests.support.sources import png


def blocks(body, preamble="", **files):
    source = rf"\documentclass{{article}}{preamble}\begin{{document}}{body}\end{{document}}"
    files = {name.replace("_", "."): data for name, data in files.items()}
    reading = read_latex({"main.tex": source.encode(), **files}, "main.tex")
    return [block for block in reading.blocks if block.text or block.caption]


def text(body, preamble=""):
    return "\n\n".join(block.text for block in blocks(body, preamble))


def paths(block):
    cells = (cell for grid in block.grids for cell in grid.cells if cell.role == "data")
    return {cell.text: (*cell.labels, *cell.heads) for cell in cells}


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (r"\num{3e-4} \num{e5} \num{1.23(4)}", r"$3 \times 10^{-4}$ $10^{5}$ $1.23 \pm 0.04$"),
        (r"\SI[mode=text]{12.5}{\kilo\metre} \qty{5}{\percent}", "12.5 km 5%"),
        (r"\qty{9.8}{\metre\per\second\squared} \si{kg.m}", "9.8 m/$s^{2}$ kg m"),
        (r"\qtyrange{1}{4}{\micro\second}, \numlist{1;2}", "1 µs to 4 µs, 1, 2"),
        (r"At \ang{30} or \SI{2}\kelvin", "At 30° or 2 K"),
        (r"$t = \SI{2e3}{\milli\second}$", r"$t = 2 \times 10^{3}\,\mathrm{ms}$"),
        (r"$\qty(a) + \qty{b}$", r"$\qty(a) + \qty{b}$"),
        (r"Go \tikz[x=1pt]{\node[draw, fill=red] (n) at (0,0) {1};} on", "Go 1 on"),
        (r"Go \tikz\draw (0,0) circle (2pt); on", "Go on"),
        (r"Go \begin{tikzpicture}\node{a};\node{b};\end{tikzpicture} on", "Go on"),
        (r"\tikzstyle{a}=[draw]\usetikzlibrary{calc}Go \verb|\tikz a;|", r"Go `\tikz a;`"),
        (r"A\textcolor[rgb]{1,1,1}{x} {\color[HTML]{FFFFFF}y}B", "A B"),
        (r"A {\color{white}x \color{black}B} {\transparent{0}y}", "A B"),
        (r"A {\fontsize{0.1pt}{1pt}\selectfont x} \textcolor{black!0}{y}", "A"),
        (r"\colorbox{black}{\textcolor{white}{A}} \textcolor{black!30}{B}", "A B"),
        (r"$\phantom{0}7 + \color{white} 1$ and $\textcolor{red}{x}$", "$7 +$ and ${x}$"),
        (
            r"$\mleft(a\mright) \mathopen{}\left[b\right]\mathclose{}$",
            r"$\left(a\right) \left[b\right]$",
        ),
    ],
)
def test_prose(body, expected):
    assert text(body) == expected


def test_the_authors_own_colours_and_units():
    preamble = r"\definecolor{paper}{gray}{1}\DeclareSIUnit[a=b]\flop{FLOP}"
    assert text(r"\SI{3}{\giga\flop}\textcolor{paper}{0}", preamble) == "3 GFLOP"


def test_redefined_brackets_leave_no_grouping_commands():
    preamble = r"\let\ol\left\let\oright\right\def\lp{\mathopen{}\mathclose\bgroup\ol(}"
    preamble += r"\def\rp{\aftergroup\egroup\oright)}"
    assert text(r"$f\lp x\rp$", preamble) == r"$f\left( x\right)$"


@pytest.mark.parametrize("start", [r"[1 - \rho]", r"[2\rho]", "[0, 1]"])
@pytest.mark.parametrize("space", ["", "\n", "[2pt]", r"*[-\jot] "])
def test_a_row_may_open_with_a_bracket(start, space):
    assert (
        blocks(rf"\begin{{align}} a &= b \\{space}{start} &= c \end{{align}}")[1].text
        == f"{start} = c"
    )


ROWS = r"Oak & 1.5 & 2.5 \\ Elm & 3.5 & 4.5 \\"


@pytest.mark.parametrize(
    "table",
    [
        rf"\begin{{tabularx}}{{\linewidth}}{{lXX}} & \multicolumn{{2}}{{c}}{{Cut}} \\"
        r"\cmidrule(lr){2-3}"
        rf"Wood & \makecell[c]{{Dry\\run}} & \rotatebox[origin=c]{{90}}{{Wet}} \\"
        rf"\midrule {ROWS}\end{{tabularx}}",
        r"\begin{tblr}{lcc} \SetCell[r=2]{c} Wood & \SetCell[c=2]{c} Cut & \\ & Dry run & Wet \\"
        rf"\hline {ROWS}\end{{tblr}}",
        r"\begin{NiceTabular}{lcc}[hvlines] \Block{2-1}{Wood} & \Block{1-2}{Cut} & \\"
        rf" & \thead{{Dry run}} & \begin{{turn}}{{45}}Wet\end{{turn}} \\ {ROWS}\end{{NiceTabular}}",
        r"\begin{tabu} to \linewidth {lcc} \rowcolor{black} & \multicolumn2c{\color{white}Cut} \\"
        r"\multirow{-2}*[1ex]{Wood} & \begin{tabular}[c]{@{}c@{}}Dry\\run\end{tabular} &"
        rf"\raisebox{{1ex}}[0pt][0pt]{{Wet}} \\[2pt] \Xhline{{1pt}} {ROWS}\end{{tabu}}",
        r"\begin{longtable}[c]{lcc} \multicolumn{3}{r}{Continued} \\ \endfoot"
        r" & \multicolumn{2}{c}{Cut} \\ Wood & Dry run & Wet \\ \hline \endfirsthead"
        rf"\caption[]{{Again}} \\ Wood & D & W \\ \endhead {ROWS}\end{{longtable}}",
        r"\tablehead{ & \multicolumn{2}{c}{Cut} \\ Wood & Dry run & Wet \\ \hline}\tabletail{More}"
        rf"\begin{{supertabular}}{{lcc}} {ROWS}\end{{supertabular}}",
    ],
)
def test_each_number_is_under_its_heads(table):
    [block] = blocks(table)
    assert paths(block) == {
        "1.5": ("Oak", "Cut", "Dry run"),
        "2.5": ("Oak", "Cut", "Wet"),
        "3.5": ("Elm", "Cut", "Dry run"),
        "4.5": ("Elm", "Cut", "Wet"),
    }
    assert block.caption is None
    assert block.text.endswith("| 4.5 |")


def test_labels_span_up_and_down_and_citations_are_resolved():
    table, *_ = blocks(r"""\begin{tabular}{llS} Set & Way & {Loss} \\ \hline
        \parbox[t]{2mm}{\multirow{2}{*}{\rotatebox{90}{Big}}} & A \cite{k} & 1.5(2) \\ & B & 2.5 \\
        & [C] & {\color{white}1}3.5 \\ \multirow{-2}{*}{Small} & D & 4.5\tnote{a} \end{tabular}
        \begin{thebibliography}{1}\bibitem{k} K.\end{thebibliography}""")
    assert paths(table) == {
        r"$1.5 \pm 0.2$": ("Big", "A [1]", "Loss"),
        "2.5": ("Big", "B", "Loss"),
        "3.5": ("Small", "[C]", "Loss"),
        "$4.5^{a}$": ("Small", "D", "Loss"),
    }


def test_a_long_table_with_pictures_keeps_its_rows_and_its_number():
    table, mention = blocks(
        r"""\begin{longtable}{lll}\caption{Woods}\label{t}\\ Wood & Grain & Cost \\ \endhead
        Oak & \includegraphics[width=1cm]{oak} & 1.5 \\ \end{longtable} See \ref{t}.""",
        oak_png=png(),
    )
    assert (table.caption, mention.text) == ("Table 1: Woods", "See 1.")
    assert paths(table) == {"1.5": ("Oak", "Cost")}


PART = r"\begin{tabular}{lc} Wood & Cost \\ Oak & 1.5 \end{tabular}"


@pytest.mark.parametrize(
    "parts",
    [
        rf"\begin{{tabular}}{{cc}} {PART} & \scalebox{{1}}{{{PART}}} \\ Old & New \end{{tabular}}",
        rf"\subfloat[Old]{{{PART}}} \subcaptionbox{{New}}[2cm]{{{PART}}}",
        rf"\begin{{subtable}}{{2cm}}\caption{{Old}}{PART}\end{{subtable}}"
        rf"\begin{{subtable}}{{2cm}}{PART}\subcaption{{New}}\end{{subtable}}",
    ],
)
def test_each_sub_table_is_a_grid_with_its_title(parts):
    [block] = blocks(rf"\begin{{table}}\caption{{Costs}}{parts}\end{{table}}")
    assert block.caption == "Table 1: Costs"
    assert [(grid.title, grid.at(1, 1).value) for grid in block.grids] == [
        ("Old", 1.5),
        ("New", 1.5),
    ]
    assert block.text.endswith("| 1.5 |")


@pytest.mark.parametrize(
    "steps",
    [
        r"\begin{algorithmic}\While{x}\State Set DISPLAYS \EndWhile\end{algorithmic}",
        r"\While{x}{Set DISPLAYS}",
    ],
)
def test_displays_stay_in_an_algorithm_with_their_numbers(steps):
    displays = r"\begin{equation}\label{e} a = \frac{b}{c} \end{equation} \[ d\;e \]"
    algorithm, equation, mention = blocks(
        rf"\begin{{algorithm}}\caption{{A}}\label{{a}}{steps.replace('DISPLAYS', displays)}"
        r"\end{algorithm}\begin{equation}z\end{equation}See \cref{e} in \cref{a}."
    )
    lines = ["while x do", "  Set", r"    $a = \frac{b}{c}$ (1)", r"    $d\;e$"]
    assert algorithm.text.split("\n")[:4] == lines
    assert (equation.label, mention.text) == ("2", "See Equation (1) in Algorithm 1.")


CODE = "def f(x):\n    y = {}  # 5 % 2\n\n    return y"


@pytest.mark.parametrize(
    "listing",
    [
        f"\\begin{{lstlisting}}[language={{[3]Python}},\n a=b]\n{CODE}\n\\end{{lstlisting}}",
        f"\\begin{{minted}}[linenos]{{python}}\n{CODE}\n\\end{{minted}}",
        f"\\begin{{own}}\n{CODE}\n\\end{{own}}",
        r"\lstinputlisting[firstline=2]{f.py}",
    ],
)
@pytest.mark.parametrize("float_", ["algorithm", "figure", "center"])
def test_a_listing_keeps_its_lines(listing, float_):
    body = rf"\begin{{{float_}}}{listing}\end{{{float_}}}"
    [block] = blocks(body, r"\lstnewenvironment{own}{}{}", f_py=f"import os\n{CODE}".encode())
    assert block.text == CODE


PIECES = r"""{ } [ ] & \\ $ ; a 1 -9 \begin{tabular} \end{tabular} \begin{longtable} \endhead
\multirow \multicolumn \SI \num{1(9)} \ang \tikz node \color{white} \phantom \colorbox \subfloat
\begin{algorithm} \begin{table} \begin{equation} \begin{minted} \per \Block{0-0} \item"""


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(PIECES.split()), max_size=25))
def test_broken_markup_never_costs_the_text_before_it(pieces):
    assert text("Kept.\n\n" + " ".join(pieces)).startswith("Kept.")
