import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paperlathe_ingest.pdf.fonts import UNKNOWN, Face, face_of, identify
from paperlathe_ingest.pdf.geometry import Box
from paperlathe_ingest.pdf.ink import Glyph
from paperlathe_ingest.pdf.maths.doubts import formula_doubts
from paperlathe_ingest.pdf.maths.formula import display_latex, read_rows
from tests.pdf.printing import of_kind, printed
from tests.pdf.roundtrip import canonical, mismatches
from tests.pdf.typeset.build import FONTS, HERE, seed_of


@pytest.mark.parametrize("font", FONTS)
def test_generated_formulas_survive_the_round_trip(font):
    assert mismatches(printed(f"formulas-{font}").blocks, seed_of(font)) == []


def test_the_comparison_tells_scripts_and_fonts_apart():
    assert canonical(r"\left( x_{i} \right)") == canonical("(x_i)")
    assert canonical("x_{ij}") != canonical("x_i j")
    assert canonical(r"\mathbf{x}") != canonical("x")


def test_rarer_constructions_are_rebuilt():
    source = (HERE / "oddities.tex").read_text(encoding="utf-8")
    typeset = re.findall(r"\\begin\{equation\}(.*)\\end\{equation\}", source)
    equations = of_kind(printed("oddities"), "equation")
    assert [canonical(block.text) for block in equations] == list(map(canonical, typeset))
    assert not any(block.doubtful for block in equations)


@pytest.mark.parametrize(
    ("font", "name", "claimed", "expected"),
    [
        ("QTZSHX+CMEX10", "summationdisplay", "X", "∑"),
        ("VTXLCT+CMMI7", "alpha", "↵", "α"),
        ("CMSY10", "element", "2", "∈"),
        ("CMMI10", "epsilon1", "\x0f", "ϵ"),
        ("NimbusRomNo9L-Regu", "fi", "\ufb01", "fi"),
        ("SymbolMT", "68", "\uf061", "α"),
        ("SymbolMT", "167", "\uf8eb", "⎛"),
        ("CambriaMath", "1876", "𝑥", "x"),
        ("CambriaMath", "1876", "\u0754", "x"),
        ("Unheard-Of", "g17", "\x03", UNKNOWN),
    ],
)
def test_a_glyph_is_what_its_font_says(font, name, claimed, expected):
    assert identify(face_of(font, False, False), name, ord(claimed))[0] == expected


def glyph(text, x, base, size=10.0, height=0.7, floats=False):
    face = Face("cmmi", italic=True, maths="letters")
    box = (x, base - height * size, x + size / 2, base)
    return Glyph(*box, text, base, size, face, floats=floats, unsure=text == UNKNOWN)


def is_doubtful(rows):
    return any(formula_doubts(rows, display_latex(rows)))


def test_an_unknown_glyph_makes_an_equation_doubtful():
    assert not is_doubtful(read_rows([glyph("x", 0, 0), glyph("2", 5, -4, 7)], []))
    assert is_doubtful(read_rows([glyph("x", 0, 0), glyph(UNKNOWN, 5, -4, 7)], []))


def test_the_order_of_printing_does_not_matter():
    """Word prints a formula's glyphs in no useful order, and builds brackets from pieces."""
    pieces = [glyph(text, x, y, height=1, floats=True) for text, x, y in
              [("⎞", 20, -2.5), ("⎝", 0, 7.5), ("⎠", 20, 7.5), ("⎛", 0, -2.5)]]  # fmt: skip
    glyphs = [glyph("b", 10, 7), *pieces, glyph("a", 10, -6)]
    latex = display_latex(read_rows(glyphs, [Box(9, -2.7, 16, -2.3)]))
    assert latex.replace(" ", "") == r"\left(\frac{a}{b}\right)"


PLACES = st.integers(0, 30)
SCATTERED = st.builds(
    glyph,
    st.sampled_from("+=()[|√∑⎛⎜⎝⏜⏝ˆ.*~x\u0338"),
    PLACES,
    PLACES,
    st.sampled_from([5.0, 7.0, 10.0]),
    st.sampled_from([0.1, 0.7, 2.4]),
    st.booleans(),
)
BARS = st.builds(lambda x, y, width: Box(x, y, x + width + 1, y + 0.4), PLACES, PLACES, PLACES)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(SCATTERED, max_size=14), st.lists(BARS, max_size=3), PLACES, PLACES)
def test_any_scatter_of_glyphs_gives_balanced_latex_and_loses_no_digit(glyphs, bars, x, y):
    latex = display_latex(read_rows([*glyphs, glyph("7", x, y)], bars))
    assert latex.count("{") == latex.count("}")
    assert latex.count("7") == 1
