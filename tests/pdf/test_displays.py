"""Displays as equation editors and publishers set them, on pages that the tests draw."""

import pytest

from paperlathe_ingest.pdf.device import read_ink
from paperlathe_ingest.pdf.maths.doubts import latex_doubts
from paperlathe_ingest.pdf.maths.proofs import misplaced, parted
from paperlathe_ingest.pdf.maths.terms import parse
from tests.pdf.printing import of_kind
from tests.pdf.setting import BASE, Formula
from tests.pdf.test_flow import LEFT, texts
from tests.pdf.test_journal_styles import press

__all__ = ["press"]


def prime_then_subscript(f):
    f.put("w").put("′", "symb", skip=2.2).put("i", size=7, up=-2)
    return "w'_i"


def two_superscripts(f):
    f.put("u").put("+", "tiro", size=7, up=3.6).put("T", size=7, up=5)
    return "{u^{+}}^T"


def nested_script_hardly_smaller(f):
    f.put("Q").put("p", size=8, up=-2.4).put("k", size=7.3).put("(s)", skip=0.5)
    return "Q_{p^k}(s)"


def power_after_a_long_subscript(f):
    f.put("b").put("f(t)", size=7, up=-2).put("2", size=6, up=4)
    return "b_{f(t)}^2"


def subscript_on_the_baseline(f):
    f.put("S").put("ij", size=5.8).put(" + D").put("t", size=5.8)
    return "S_{ij}+D_t"


def mostly_scripts(f):
    f.put("e").put("i,j,k", size=5.8, up=-2.5).put("m").put("r,s,t,u", size=5.8, up=-2.5)
    return "e_{i,j,k}m_{r,s,t,u}"


def capital_with_a_small_power(f):
    f.put("A").put("T", size=5.5, up=4).put("x")
    return "A^Tx"


def star_between_factors(f):
    f.put("a*b + (c)*(d)")
    return "a*b+(c)*(d)"


def comma_under_an_exponent(f):
    f.put("x").put("12", size=7, up=4).put(",", skip=-4.5)
    return "x^{12},"


def stop_on_the_baseline_of_the_text(f):
    f.put("x + z").put(".", "tiro", up=-4, skip=2)
    return "x+z."


def struck_letter(f):
    f.put("I").put("E", skip=-1.6).put("[x]")
    return r"\mathbb{E}[x]"


def enlarged_sum_in_a_denominator(f):
    f.at(240).stroke((240, 2.5), (266, 2.5)).at(250).put("a", up=6)
    f.at(244).put("m", size=5.8, up=-3).at(241).put("∑", "symb", size=15, up=-16)
    f.put("s", up=-14, skip=9).at(245).put("k", size=5.8, up=-23)
    return r"\frac{a}{\sum_k^ms}"


def overline_as_wide_as_the_fraction(f):
    f.at(241).put("n", up=6.5).stroke((240, 2.5), (247, 2.5)).stroke((240, 0.5), (247, 0.5))
    f.at(240).put("N", up=-7.5)
    return r"\frac{n}{\overline{N}}"


def drawn_root(f):
    f.stroke((240, 3), (242, -2)).stroke((242, -2), (245, 9)).stroke((245, 9), (268, 9))
    f.at(246).put("a + b")
    return r"\sqrt{a+b}"


def root_as_wide_as_its_fraction(f):
    f.stroke((240, 0), (242, -9)).stroke((242, -9), (245, 14)).stroke((245, 14), (255, 14))
    f.stroke((244.9, 2.5), (255, 2.5)).at(247.5).put("a", up=6).at(247.5).put("b", up=-7)
    return r"\sqrt{\frac{a}{b}}"


def drawn_norm_beside_a_fraction(f):
    f.at(240).put("a", up=6).stroke((239, 2.5), (246, 2.5)).at(240).put("b", up=-7)
    for x in (250, 251.5, 259.5, 261):
        f.stroke((x, -3), (x, 9))
    f.at(253).put("u")
    return r"\frac{a}{b}\left\|u\right\|"


def long_arrow_to_the_left(f):
    f.at(240).put("←", "symb", up=7).put("−", "symb", up=7, skip=-2)
    f.put("−", "symb", up=7, skip=-2).at(241).put("abc")
    return r"\overleftarrow{abc}"


def tight_matrix(f):
    for x, top, foot in ((240, "\uf8ee", "\uf8f0"), (276, "\uf8f9", "\uf8fb")):
        f.at(x).put(top, "symb", up=3).at(x).put(foot, "symb", up=-7)
    for up, cells in ((6, ("1.5", "2.5")), (-6, ("3.5", "4.5"))):
        f.at(245).put(cells[0], "tiro", up=up).put(cells[1], "tiro", up=up, skip=4.5)
    return r"\begin{bmatrix}1.5&2.5\\3.5&4.5\end{bmatrix}"


@pytest.mark.parametrize(
    "draw",
    [
        prime_then_subscript,
        two_superscripts,
        nested_script_hardly_smaller,
        power_after_a_long_subscript,
        subscript_on_the_baseline,
        mostly_scripts,
        capital_with_a_small_power,
        star_between_factors,
        comma_under_an_exponent,
        stop_on_the_baseline_of_the_text,
        struck_letter,
        enlarged_sum_in_a_denominator,
        overline_as_wide_as_the_fraction,
        drawn_root,
        root_as_wide_as_its_fraction,
        drawn_norm_beside_a_fraction,
        long_arrow_to_the_left,
        tight_matrix,
    ],
)
def test_a_construction_is_read_and_not_doubted(press, draw):
    formula = Formula(press).put("y = ")
    latex = draw(formula)
    equation = formula.read()
    assert (equation.text.replace(" ", ""), equation.doubtful) == (f"y={latex}", False)


def test_drawn_angle_brackets_are_doubted_and_not_read_as_bars(press):
    formula = Formula(press).put("y = ").stroke((241, 9), (239, 2.5), (241, -4)).at(242).put("u, v")
    equation = formula.stroke((258, 9), (260, 2.5), (258, -4)).read()
    assert equation.doubtful
    assert "|" not in equation.text


@pytest.mark.parametrize(("leader", "skip"), [("", 12), ("." * 30, 2), ("-" * 12 + "Eq.", 2)])
def test_a_number_that_is_short_of_the_margin_is_the_equations(press, leader, skip):
    equation = Formula(press).put("y = a + b").put(f"{leader}(7)", "tiro", skip=skip).read(None)
    assert (equation.text, equation.label) == ("y = a + b", "7")


def test_a_fraction_of_words_at_the_margin_is_a_display(press):
    formula = Formula(press, LEFT).put("Yield = ", "tiro").put("Grain", up=6.5)
    formula.stroke((LEFT + 32, 2.5), (LEFT + 57, 2.5)).at(LEFT + 34).put("Plots", up=-7)
    assert formula.read(None).text == r"\mathrm{Yield} = \frac{Grain}{Plots}"


def test_a_formula_of_words_at_the_margin_is_a_display_after_a_colon(press):
    press.line("The harvest is reckoned thus:", LEFT, BASE - 12)
    formula = Formula(press, LEFT).put("Harvest = Weight of grain / Number of plots", "tiro")
    assert "Harvest" in formula.read(None).text


def test_a_definition_in_words_that_is_set_in_is_doubtful_prose(press):
    press.line("h(x) = the weight of the grain that was threshed on the plot", 110, BASE)
    assert [block.doubtful for block in press.read().blocks if "threshed" in block.text] == [True]


def test_formulas_after_the_dashes_of_a_list_are_no_display(press):
    Formula(press, LEFT + 9).put("–", "tiro").put("y = a + b + c", skip=6)
    assert not of_kind(press.read(), "equation")


def test_the_line_that_introduces_a_display_is_not_a_row_of_it(press):
    formula = (
        Formula(press, LEFT + 12).put("So, ", "tiro", up=12).put("r = s + t + u + v + w", up=12)
    )
    formula.put(" is:", "tiro", up=12).at(220).put("y = a + b")
    assert formula.read().text == "y = a + b"
    assert any(text.endswith("is:") for text in texts(press.read()))


def test_a_remark_that_is_taken_into_a_display_makes_it_doubtful(press):
    formula = Formula(press).put("y = a + b").at(LEFT + 10).put("where ", "tiro", up=-13)
    assert formula.put("a = (p + q) / (r + s) + (t + u) / (v + w)", up=-13).read().doubtful


def test_a_remark_that_is_aligned_with_a_display_is_a_row_of_it(press):
    formula = Formula(press, 240).put("y").at(250).put("= a + b")
    formula.at(212).put("where ", "tiro", up=-14).at(240).put("a", up=-14)
    equation = formula.at(250).put("= p + q + r", up=-14).read()
    assert ("where" in equation.text, equation.doubtful) == (True, False)


def test_symbols_in_a_row_with_no_operator_are_doubtful(press):
    formula = Formula(press, 240)
    for letter in "αβγ":
        formula.put(letter).put("1", size=7, up=-2).put(" ", skip=35)
    press.line("y = a + b", 275, BASE + 50, font="tiit")
    assert [block.doubtful for block in of_kind(press.read(), "equation")] == [True, False]


@pytest.mark.parametrize(
    ("latex", "agrees"),
    [
        ("ab_{ij}^2 c", True),
        (r"\sqrt{a}b_{ij}^2 c", True),
        ("ab^{ij}_2 c", False),
        ("abij^2 c", False),
        ("ab_{ij}^{2c}", False),
        ("ab_i^2 jc", False),
        ("ab_{i^j}^2 c", False),
        (r"\frac{a}{b_{ij}^2} c", False),
    ],
)
def test_latex_is_held_against_the_print(press, latex, agrees):
    formula = Formula(press).put("ab").put("2", size=7, up=4).put("ij", size=7, up=-2, skip=-3.5)
    formula.put("c", skip=1)
    glyphs = [glyph for glyph in read_ink(press.page).glyphs if abs(glyph.base - BASE) < 10]
    faults = [*misplaced(parse(latex), glyphs), *parted(parse(latex), glyphs)]
    assert (not faults) == agrees


@pytest.mark.parametrize(
    ("misread", "right"),
    [
        (r"\frac{a s_i}{b}^j", r"\left(\frac{a}{b}\right)^j"),
        (r"y =^c x", r"y \times_1 x"),
        (r"w^{\prime_i}", r"w'_i"),
        (r"f^{(} x)", r"f^{(k)}(x)"),
        (r"p = , s \ge 0", r"p = +1, s \ge -1"),
        (r"y = \sum_{i=1}^n = 0", r"y = \sum_{i=1}^n -x_i"),
        (r"x + \imath_s", r"x + \hat{\imath}"),
        ('n + "_k', r"n + \varepsilon_k"),
        (r"\mathrm{fflfflffl}", r"\mathrm{shuffle}"),
        (r"x^{.}", r"x_{i.}"),
        (r"X \prime = 1", r"X^{\prime2} = 1"),
        (r"\begin{cases} 1 \quad a \\ 2b \end{cases}", r"\begin{cases} 1 & a \\ 2 & b \end{cases}"),
        (r"x_{i\in} S", r"x_{<t}"),
        (
            r"\begin{pmatrix} a & b \\ c \end{pmatrix}",
            r"\begin{pmatrix} a & b \\ \vdots \end{pmatrix}",
        ),
        (
            r"\begin{pmatrix} a \quad b \\ c \end{pmatrix}",
            r"\begin{pmatrix} a & b \\ c & d \end{pmatrix}",
        ),
        (
            r"\begin{aligned} &n \\ y &= x \end{aligned}",
            r"\begin{aligned} y &= x \\ &= n \end{aligned}",
        ),
    ],
)
def test_a_formula_that_makes_no_sense_is_doubted(misread, right):
    assert list(latex_doubts(misread))
    assert not list(latex_doubts(right))
