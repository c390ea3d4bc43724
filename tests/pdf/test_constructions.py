"""Rarer constructions and fonts, and the doubt that is owed where the reader fails."""

import re

import pytest

from paperlathe_ingest.pdf.equations import Row, _owners
from paperlathe_ingest.pdf.fonts import UNKNOWN, face_of
from paperlathe_ingest.pdf.geometry import around
from paperlathe_ingest.pdf.ink import Glyph
from paperlathe_ingest.pdf.lines import Line
from paperlathe_ingest.pdf.maths.doubts import is_unbalanced, latex_doubts, misses_glyphs
from paperlathe_ingest.pdf.maths.formula import read_rows
from paperlathe_ingest.pdf.mislabelled import Metrics, relabel
from tests.pdf.printing import of_kind, printed
from tests.pdf.roundtrip import canonical
from tests.pdf.typeset.constructions import CONSTRUCTIONS, SOURCE

each_font = pytest.mark.parametrize("name", CONSTRUCTIONS)


@each_font
def test_displays_are_rebuilt_without_doubt(name):
    typeset = re.findall(r"\\begin\{equation\}(.*)\\end\{equation\}(?: %(.*))?", SOURCE)
    numbered = [block for block in of_kind(printed(name), "equation") if block.label]
    assert [canonical(b.text) for b in numbered] == [
        canonical(read or own) for own, read in typeset
    ]
    assert [block.text for block in numbered if block.doubtful] == []


@each_font
def test_inline_constructions(name):
    prose = " ".join(block.text for block in of_kind(printed(name), "paragraph"))
    assert (
        r"Inline $\left[ \begin{smallmatrix} 1 & 2 \\ 3 & 4 \end{smallmatrix} \right]$ and "
        r"$\binom{n}{k}$ and $s = 2a$ and 93.4 and $\underbrace{a + b}_n$ end."
    ) in prose


@each_font
def test_what_cannot_be_rebuilt_is_doubtful(name):
    unnumbered = [block for block in of_kind(printed(name), "equation") if not block.label]
    assert [block.doubtful for block in unnumbered] == [True] * 4


@each_font
def test_an_algorithm_keeps_cases_in_their_step_and_is_checked_too(name):
    clipping, stacking = of_kind(printed(name), "algorithm")
    assert clipping.text.split("\n") == [
        r"1: $w \leftarrow \begin{cases} 0 & x < 1 \\ x & x < 2 \\ 2 & x \ge 2 \end{cases}$",
        "2: return $w$",
    ]
    assert (clipping.doubtful, stacking.doubtful) == (False, True)


@pytest.mark.parametrize(
    ("font", "name", "claimed", "metrics", "expected"),
    [
        ("AnyName", "onequarter", "¼", (0.77, 0.13, 0.37), "="),
        ("AnyName", "thorn", "þ", (0.77, -0.08, 0.58), "+"),
        ("AnyName", "eth", "ð", (0.38, -0.25, 0.75), "("),
        ("AnyName", "C138", UNKNOWN, (0.27, -0.25, 0.75), "]"),
        ("AnyName", "X", "X", (1.44, -1.4, 0), "∑"),
        ("Times-Roman", "onequarter", "¼", (0.75, -0.01, 0.68), "¼"),
        ("Times-Roman", "thorn", "þ", (0.5, -0.22, 0.68), "þ"),
        ("Times-Roman", "Thorn", "Þ", (0.56, 0, 0.66), "Þ"),
        ("ABCDEF+AdvP4C4E74", "C20", UNKNOWN, (0.77, -0.14, 0.64), "≤"),
        ("AdvP4C4E74", "two", "2", (0.66, -0.04, 0.54), "∈"),
        ("AdvP4C4E74", "two", "2", (0.5, 0, 0.67), "2"),
        ("AdvOTunheardof", "f", "f", (0.5, -0.25, 0.75), "{"),
        ("AdvP6EC0", "eight", "8", (0.55, -0.02, 0.7), "8"),
        ("AdvP4C4E51", "C11", UNKNOWN, (0.63, -0.01, 0.44), "α"),
        ("AdvP4C4E51", "semicolon", ";", (0.27, -0.19, 0.11), ","),
        ("AdvPSMP10", "b", "b", (0.55, -0.21, 0.71), "β"),
        ("AdvPSMP13", "l", "l", (0.55, -0.21, 0.46), "μ"),
        ("AdvPSMP13", "X", "X", (0.77, 0, 0.68), "Ω"),
        ("AdvPSMP4", "P", "P", (1, -0.11, 0.61), UNKNOWN),
        ("MathematicalPi-One", "H11350", UNKNOWN, (0.83, 0.07, 0.59), "≥"),
        ("TeX-cmex9", "quotedblleft", "“", (0.61, -1.76, 0.04), "("),
        ("Cambria Math", "1876", " ", (0.53, -0.01, 0.48), "x"),
        ("Cambria Math", "9999", " ", (0.53, -0.01, 0.48), UNKNOWN),
    ],
)
def test_a_mislabelled_glyph_is_known_by_its_place_and_outline(
    font, name, claimed, metrics, expected
):
    assert (
        relabel(font, name, claimed, face_of(font, False, False), Metrics(*metrics))[0] == expected
    )


@pytest.mark.parametrize(
    ("latex", "doubtful"),
    [
        (r"x \in (0, 1] \cup \{\text{été}\}", False),
        (r"\langle a | b \rangle + |c\rangle + \mathrm{top}\_k", False),
        (r"\left\{\begin{array}{ll} a & b \end{array}\right.", False),
        (r"f(x + \left[y\right]", True),
        (r"a \quad {}_i", True),
        (r"L_{reд}", True),
        (r"\hat{} + \overline{\frac{a}{b}}", True),
        (r"a = b (12)", True),
    ],
)
def test_latex_that_gives_itself_away(latex, doubtful):
    assert (any(latex_doubts(latex)) or is_unbalanced(latex)) == doubtful


def test_a_lost_glyph_is_noticed():
    face = face_of("CMMI10", False, True)
    glyphs = [Glyph(0, 0, 5, 7, text, 7, 10, face) for text in "α22"]
    assert not misses_glyphs(glyphs, r"\alpha_2^2")
    assert misses_glyphs(glyphs, r"\alpha_2")
    assert misses_glyphs(glyphs, "a_2^2")


def test_a_number_on_a_line_of_its_own_belongs_to_the_row_above():
    face = face_of("CMMI10", False, True)

    def line(text, x, base):
        glyphs = [
            Glyph(x + 5 * at, base - 7, x + 5 * at + 5, base, char, base, 10, face)
            for at, char in enumerate(text)
        ]
        return Line(*around(glyphs).edges, glyphs, base, 10)

    rows = read_rows([*line("a=b", 50, 100).glyphs, *line("=c", 55, 130).glyphs], [])
    numbers = [
        Row(line("(3)", 200, 115), None, "3", 0),
        Row(line("=c(4)", 55, 130), line("=c", 55, 130), "4", 0),
    ]
    assert _owners(rows, numbers) == [0, 1]
