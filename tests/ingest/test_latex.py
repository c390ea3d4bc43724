import gzip

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paperlathe.errors import InputError
from paperlathe_ingest.latex import read_latex
from tests.support.sources import of_kind, png, read, tarred, zipped


def tex(body, preamble=""):
    return f"\\documentclass{{article}}\n{preamble}\n\\begin{{document}}\n{body}\n\\end{{document}}"


@pytest.fixture
def paper(tmp_path):
    return lambda body, preamble="": read(tex(body, preamble), tmp_path)[0]


@pytest.mark.parametrize(
    ("preamble", "body", "text"),
    [
        ("", r"G\"odel---Erd\H{o}s \& na\"{\i}ve ``50\%''% gone", "Gödel—Erdős & naïve “50%”"),
        ("", r"\textbf{A} {\em b}\vspace{2mm} \textcolor{red}{c} \(x\)", "A b c $x$"),
        (
            "",
            r"At \url{https://example.org/a%20b_c#d} \verb|\x%|",
            r"At https://example.org/a%20b_c#d `\x%`",
        ),
        (r"\newcommand{\n}[2][2]{\|#2\|_#1}", r"$\n{x} \n[1]y$", r"$\|x\|_2 \|y\|_1$"),
        (r"\def\p(#1,#2){#1\cdot#2}", r"$\p(a,b)$", r"$a\cdot b$"),
        (r"\DeclareMathOperator*{\am}{argmin}", r"$\am_x$", r"$\operatorname*{argmin}_x$"),
        (r"\DeclarePairedDelimiter\abs{|}{|}", r"$\abs*{x}$", r"$\left|x\right|$"),
        (r"\let\old\phi\renewcommand\phi{\old_0}", r"$\phi$", r"$\phi_0$"),
        (r"\newcommand\R{\ensuremath{\mathbb R}\xspace}", r"In \R now", r"In $\mathbb R$ now"),
        (r"\def\1{\mathbf{1}}", r"$\1$ 10$^{-8}$ \ding{51}", r"$\mathbf{1}$ $10^{-8}$ ✓"),
        (r"\newif\iflong\longtrue", r"\iflong A\iffalse B\fi\else C\fi", "A"),
        (r"\newenvironment{aside}[1]{#1: }{!}", r"\begin{aside}{Note}x\end{aside}", "Note: x!"),
        (r"\makeatletter\def\section{\@startsection{x}}", r"\section{S}Text", "Text"),
        (
            r"\newtheorem{thm}{Theorem}[section]",
            r"\section{S}\begin{thm}[Oak]\label{t}See \cref{t}.\end{thm}",
            "**Theorem 1.1 (Oak).** See Theorem 1.1.",
        ),
    ],
)
def test_prose_and_macros(paper, preamble, body, text):
    assert of_kind(paper(body, preamble), "paragraph") == [text]


def test_equations_take_the_numbers_that_latex_gives(paper):
    document = paper(r"""
        See \eqref{c}, \ref{e} and Section~\ref{s}.
        \section{One}\subsection{Two}\label{s}
        \begin{equation} a = \begin{cases} 1 & x \\ 0 & y \end{cases} \end{equation}
        \[ u \] $$ v $$
        \begin{align} b &= 1 \nonumber \\ &= 2 \\[2pt] c &= 3 \label{c} \\ k \tag{K} \end{align}
        \begin{subequations}\begin{gather} d \\ e \label{e} \end{gather}\end{subequations}
        \appendix\section{Proofs}\begin{eqnarray} f &=& 4 \end{eqnarray}""")
    assert of_kind(document, "equation", "label", "text") == [
        ("1", r"a = \begin{cases} 1 & x \\ 0 & y \end{cases}"),
        (None, "u"),
        (None, "v"),
        ("2", r"\begin{aligned} b &= 1 \\ &= 2 \end{aligned}"),
        ("3", "c = 3"),
        ("K", "k"),
        ("4a", "d"),
        ("4b", "e"),
        ("5", "f = 4"),
    ]
    assert of_kind(document, "paragraph") == ["See (3), 4b and Section 1.1."]
    assert of_kind(document, "heading", "text", "level", "appendix") == [
        ("1 One", 1, False),
        ("1.1 Two", 2, False),
        ("A Proofs", 1, True),
    ]


@pytest.mark.parametrize(
    ("body", "ends"),
    [
        (
            r"""\begin{algorithmic}\INPUT $x$ \WHILE{$x>0$} \IF{odd \AND big} \STATE cut \COMMENT{a}
            \ELSE \STATE rest \ENDIF \ENDWHILE \RETURN $x$ \end{algorithmic}""",
            True,
        ),
        (
            r"""\begin{algorithmic}\Input $x$ \While{$x>0$} \If{odd and big} \State cut \Comment{a}
            \Else \State rest \EndIf \EndWhile \State \Return $x$ \end{algorithmic}""",
            True,
        ),
        (
            r"""\SetAlgoLined\SetKwInOut{In}{Input}\In{$x$}
            \While{$x>0$}{\eIf{odd and big}{cut \tcp*{a}}{rest\;}} \KwRet{$x$}\;""",
            False,
        ),
    ],
    ids=["algorithmic", "algpseudocode", "algorithm2e"],
)
def test_algorithms_keep_their_lines_and_depth(paper, body, ends):
    document = paper(
        rf"\begin{{algorithm}}[t]\caption{{Turn}}\label{{a}}{body}\end{{algorithm}}\ref{{a}}"
    )
    lines = ["Input: $x$", "while $x>0$ do", "  if odd and big then", "    cut // a", "  else"]
    lines += ["    rest", *(["  end if", "end while"] if ends else []), "return $x$"]
    assert of_kind(document, "algorithm", "caption", "text") == [
        ("Algorithm 1: Turn", "\n".join(lines))
    ]
    assert of_kind(document, "paragraph") == ["1"]


def test_a_reference_to_a_line_names_that_line(paper):
    document = paper(
        r"\begin{algorithm}cut\; rest\; \label{l} go\;\caption{T}\label{a}\end{algorithm}"
        r"\ref{a}, \ref{l}"
    )
    assert of_kind(document, "algorithm") == [" 1: cut\n 2: rest\n 3: go"]
    assert of_kind(document, "paragraph") == ["1, 2"]


def test_tables_lists_and_footnotes(paper):
    document = paper(r"""
        \begin{table*}[t]\centering\resizebox{\linewidth}{!}{\begin{tabular}{l|c@{}c}\toprule
        \multirow{2}{*}{Wood} & \multicolumn{2}{c}{Speed} \\ \cmidrule(lr){2-3}
        Oak \& elm & $|x|$ & \textbf{2} \\ \bottomrule\end{tabular}}\caption{Rates}\end{table*}
        \begin{enumerate}\item One\footnote{Really.} \begin{itemize}\item Inner\end{itemize}
        \item Two\end{enumerate}""")
    assert of_kind(document, "table", "caption", "text") == [
        (
            "Table 1: Rates",
            "| Wood | Speed | Speed |\n| --- | --- | --- |\n| Oak & elm | $\\vert x\\vert$ | 2 |",
        )
    ]
    assert of_kind(document, "list") == ["1. One\n   - Inner\n2. Two"]
    assert of_kind(document, "footnote") == ["Really."]


BIBLIOGRAPHIES = {
    "paper/refs.bib": """@article{other, title={Unused}}
        @article{oak, author = {Oak, Ada and Bo Elm}, title = "Turning {W}ood", year = 2020}""",
    "paper/ms.bbl": r"""\begin{thebibliography}{1}\providecommand{\x}[1]{#1}
        \bibitem[{Oak(2020)}]{oak} Ada Oak and Bo~Elm. \newblock Turning {W}ood.
        \newblock \emph{Lathes}, 2020.\end{thebibliography}""",
    "paper/biber.bbl": r"""\entry{oak}{article}{}
        family={Oak},
        familyi={O\bibinitperiod},
        given={Ada},
        family={Elm},
        familyi={E\bibinitperiod},
        given={Bo},
        \field{title}{Turning Wood}
        \field{year}{2020}
        \endentry""",
}


@pytest.mark.parametrize(
    ("pack", "name"), list(zip([zipped, tarred, tarred], BIBLIOGRAPHIES, strict=True))
)
def test_an_archive(tmp_path, pack, name):
    files = {
        "paper/figure.tex": "\\documentclass{standalone}\\begin{document}No\\end{document}",
        "paper/ms.tex": tex(
            r"\maketitle\input{parts/one}\bibliography{refs}",
            r"\usepackage{own}\title{On \tool}\author{Ada Oak\\Mill \and Bo Elm}",
        ),
        "paper/own.sty": r"\newcommand{\tool}{Lathes}\def\maketitle{\@junk}",
        "paper/parts/one.tex": (
            r"Café \citep[p.~2]{oak}.\begin{figure}\includegraphics[width=1cm]{plot}"
            r"\caption{Plot}\end{figure}"
        ).encode("cp1252"),
        "paper/plot.png": png(),
        name: BIBLIOGRAPHIES[name],
    }
    document, reading = read(pack(files), tmp_path)
    assert (document.title, of_kind(document, "authors")) == ("On Lathes", ["Ada Oak, Bo Elm"])
    assert of_kind(document, "paragraph") == ["Café [1, p. 2]."]
    assert of_kind(document, "figure", "label", "crop") == [("Figure 1", *reading.crops)]
    assert [(r.authors, r.title, r.year) for r in document.references] == [
        (["Ada Oak", "Bo Elm"], "Turning Wood", 2020)
    ]


def test_a_single_gzipped_file(tmp_path):
    assert read(gzip.compress(tex("Hello").encode()), tmp_path)[0].markdown == "Hello\n"


def test_nothing_outside_the_upload_is_read_or_written(tmp_path, monkeypatch):
    outside, folder = tmp_path / "outside.tex", tmp_path / "work"
    outside.write_text("PRIVATE")
    folder.mkdir()
    monkeypatch.chdir(folder)
    body = rf"Text \input{{{outside}}} \input{{../outside}} \input{{link}}"
    archive = tarred({"main.tex": tex(body), "../escaped.tex": "x"}, {"link.tex": outside})
    document, reading = read(archive, folder)
    assert document.markdown == "Text\n"
    assert len(reading.warnings) == 3
    assert set(tmp_path.rglob("*")) == {outside, folder}


@pytest.mark.parametrize("body", [r"\def\a{\a}\a", r"\def\a#1{\a{#1#1}}\a x", r"\input{main}"])
def test_endless_expansion_is_refused(body, monkeypatch):
    monkeypatch.setattr("paperlathe_ingest.latex.expand._SPARE_TOKENS", 1000)
    with pytest.raises(InputError, match="without end"):
        read_latex({"main.tex": body.encode()}, "main.tex")


MARKUP = r"""{ } $ $$ [ ] & \\ \[ x # #1 % \ \item \section \caption \label \ref \cite \verb \" \If
    \State \eIf \tcp \newcommand \let \iffalse \fi \footnote \tag \multicolumn \begin \end"""
PIECES = MARKUP.split() + [
    f"\\{edge}{{{name}}}"
    for edge in ("begin", "end")
    for name in ("align", "table", "tabular", "algorithm", "algorithmic", "itemize", "verbatim")
]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=20))
def test_broken_latex_keeps_the_text_before_it(pieces):
    reading = read_latex({"main.tex": f"Kept.\n\n{' '.join(pieces)}".encode()}, "main.tex")
    assert "Kept." in [block.text for block in reading.blocks]
