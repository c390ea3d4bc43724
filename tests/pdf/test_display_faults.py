"""Displays that publishers set in ways that are easily misread, on pages that the tests draw."""

import pytest

from paperlathe_ingest.pdf.fonts import face_of
from paperlathe_ingest.pdf.maths.doubts import latex_doubts
from paperlathe_ingest.pdf.mislabelled import Metrics, relabel
from tests.pdf.printing import of_kind
from tests.pdf.setting import BASE, Formula, disguised_font
from tests.pdf.test_flow import LEFT, prose
from tests.pdf.test_journal_styles import WIDTH, press

__all__ = ["press"]


def read_surely(formula):
    equation = formula.read()
    assert not equation.doubtful
    return equation.text


@pytest.mark.parametrize(("size", "latex"), [(7, "{V^k}^T"), (5, "V^{k^T}")])
def test_a_script_as_large_as_the_one_before_it_belongs_to_the_whole(press, size, latex):
    formula = Formula(press).put("C = V").put("k", size=7, up=4).put("T", size=size, up=6)
    assert read_surely(formula) == f"C = {latex}"


def test_the_entries_of_a_row_vector_stay_apart(press):
    formula = Formula(press).put("v = ").put("[1", "tiro").put("0", "tiro", skip=7)
    formula.put("−", "symb", skip=7).put("a").put("]", "tiro")
    assert read_surely(formula) == r"v = [1 \quad 0 \quad -a]"


def test_an_arrow_over_a_letter_takes_its_shaft_along(press):
    formula = Formula(press).put("g = ")
    start = formula.x
    formula.put("−", "symb", up=6, skip=1).at(start).put("→", "symb", up=6)
    formula.at(start + 2).put("h").put("t", size=7, up=-2, skip=2).put(" + b")
    assert read_surely(formula) == r"g = \vec{h}_t + b"


def test_an_ellipsis_far_from_the_number_does_not_lead_to_it(press):
    assert "\\ldots" in read_surely(Formula(press).put("k = 0, 1, 2 . . . ."))


def test_a_first_row_at_the_margin_belongs_to_the_row_that_goes_on_from_it(press):
    press.line("Its loss is", LEFT, BASE - 34)
    press.line("L(B, t) = (X - BS)(X + Y) + b(t + 1)", LEFT, BASE - 14, font="tiit")
    equation = Formula(press, LEFT + 30).put("= X + b").read()
    assert "L(B, t)" in equation.text


def test_a_formula_that_ends_a_paragraph_is_no_row_of_the_display_under_it(press):
    press.line(prose(1) + " It holds at the point", LEFT, BASE - 27, width=WIDTH)
    press.line("(x, y) = (a, b):", LEFT, BASE - 15, font="tiit")
    assert read_surely(Formula(press, LEFT).put("z = x + y")) == "z = x + y"


def test_a_number_short_of_the_margin_needs_no_relation_beside_it(press):
    Formula(press).put("a + ").put("λ", "symb").put("(b + c)").put("(9)", "tiro", skip=90)
    assert [equation.label for equation in of_kind(press.read(), "equation")] == ["9"]


@pytest.mark.parametrize(
    ("misread", "right"),
    [
        (r"a = b, \quad (17) \quad c = d", r"a = b(17) \quad c = d"),
        (r"y = (a + b)(9)", r"y = (a + b)(x)"),
        (r"\sum_{\in V} a", r"\sum_{l\in V} a"),
        (r"\sum_{m=1}^{l \prime} a", r"\sum_{m=1}^{l'} a"),
        (r"u^T\text{ë}", r"u^T\text{ für }x"),
        (r"\sum_{I\cap} \sum_{J=0} a", r"\sum_{I\cap J=0} a"),
        (r"\max_{t_{x}*} a", r"\max_{t_{x^{*}}} a"),
        (r"\begin{cases} a \\ b \end{cases}^2", r"\begin{pmatrix} a \\ b \end{pmatrix}^2"),
        (r"x\bar{(}m)", r"\bar{x}(m)"),
        (r"R_{\iota}", r"\iota_c(u)"),
        (r"F = u\ldots\ldots\ldots\ldots", r"k = 1, 2, \ldots"),
        (r"I(u = = = , b)", r"I(u == b)"),
    ],
)
def test_what_a_misreading_leaves_is_doubted(misread, right):
    assert list(latex_doubts(misread))
    assert not list(latex_doubts(right))


@pytest.mark.parametrize(
    ("font", "name", "true"),
    [
        ("MT-Extra", "h", "ℏ"),
        ("AdvPi1", "q", "∂"),
        ("OnemtmiguAAAA", "caron", "β"),
        ("LASY10", "a48", "℧"),
    ],
)
def test_a_sign_that_looks_like_a_letter_is_known_by_its_font(font, name, true):
    assert relabel(font, name, name, face_of(font, False, False), Metrics(0.5, 0, 0.7))[0] == true


def test_a_short_formula_at_the_margin_with_white_round_it_is_a_display(press):
    press.line(prose(1) + " It gives the rule", LEFT, BASE - 18, width=WIDTH)
    press.line("where b is the height.", LEFT, BASE + 18)
    assert Formula(press, LEFT).put("k(x) = u + b").read(number=None).text == "k(x) = u + b"


def test_words_at_the_margin_that_define_a_name_are_doubtful(press):
    press.line("Yield = harvested weight / planted area", LEFT, BASE)
    assert [block.text[:5] for block in press.read().blocks if block.doubtful] == ["Yield"]


def test_a_row_that_ends_in_a_sign_goes_under_the_next_number(press):
    for up, text, number in ((28, "a = b + c", "(1)"), (15, "u = v +", ""), (0, "w(x + y)", "(2)")):
        Formula(press).put(text, up=up).at(LEFT + WIDTH - 12).put(number, "tiro", up=up)
    first, second = of_kind(press.read(), "equation")
    assert (first.text, "u = v +" in second.text) == ("a = b + c", True)


def test_a_wide_limit_is_within_the_crop_and_raises_no_doubt(press):
    formula = (
        Formula(press)
        .put("max", "tiro")
        .at(192)
        .put("i = 1, 2, 3, 4, 5, 6, 7, 8, 9, N", size=6, up=-7)
    )
    equation = formula.at(270).put("s(x) + b").read()
    assert (equation.box[0] <= 192, equation.doubtful) == (True, False)


@pytest.mark.parametrize("row", ["y = Cz,", "subject to a + b = 1, c = 0", "+ f(k) + constant"])
def test_a_second_row_with_words_in_it_stays_with_its_display(press, row):
    press.line(row, LEFT + 20, BASE + 14, font="tiit")
    assert Formula(press, LEFT + 20).put("x = a + b").read().text.count("\\\\") == 1


def test_a_typed_star_between_a_letter_and_a_bracket_is_doubtful(press):
    assert Formula(press).put("y = a").put("*(", "tiro").put("b + c)").read().doubtful


def test_a_number_that_touches_its_formula_makes_it_doubtful(press):
    assert Formula(press, 260).put("y = a + b + c").put("(13)", "tiro").read(number=None).doubtful


def test_a_formula_under_a_bar_that_nothing_explains_is_doubtful(press):
    formula = Formula(press).put("a + b + c")
    assert formula.stroke((180, 10), (formula.x + 40, 10)).read().doubtful


def test_a_column_does_not_start_inside_brackets(press):
    formula = Formula(press).put("v = ")
    start = formula.x
    for piece, up in (("\uf8f1", 8), ("\uf8f2", 0), ("\uf8f3", -8)):
        formula.at(start).put(piece, "symb", up=up)
    start = formula.x
    formula.put("0", up=7).put("if M[a", up=7, skip=10).put("i] = 0", up=7, skip=10)
    formula.at(start).put("1", up=-7).put("else", up=-7, skip=10)
    assert formula.read().text.count("&") == 2


def test_a_doubt_within_a_limit_is_the_formula_s(press):
    formula = Formula(press).put("y = ").put("max", "tiro").put(" s(x)").at(238)
    formula.put("T", size=7, up=-7).put("c", size=5, up=-7.7)
    formula.at(242).put("n", size=5, up=-11)
    equation = formula.read()
    assert "\\substack" in equation.text
    assert equation.doubtful


@pytest.mark.parametrize(("middle", "doubtful"), [("x + y + z + w : ", True), ("", False)])
def test_a_set_whose_conditions_are_stacked_is_no_sure_matrix(press, middle, doubtful):
    formula = Formula(press).put("S = ")
    left = formula.x
    start = formula.at(left + 8).put(middle).x
    for up, opening, closing in zip(
        (11, 0, -11), "\uf8f1\uf8f2\uf8f3", "\uf8fc\uf8fd\uf8fe", strict=True
    ):
        formula.at(start).put("a < b", up=up)
        formula.put(closing, "symb", up=0.9 * up, skip=3).at(left).put(opening, "symb", up=0.9 * up)
    equation = formula.read()
    assert ("Bmatrix" in equation.text, equation.doubtful) == (True, doubtful)


def test_a_full_line_that_explains_a_display_is_no_row_of_it(press):
    sums = ", ".join(f"{name} = a + b + c + d" for name in "uvwxyz")
    press.line(f"Let {sums},", LEFT + 10, BASE + 16, font="tiit", width=WIDTH - 10)
    assert read_surely(Formula(press).put("z = x + y")) == "z = x + y"


def test_dots_alone_are_only_a_fragment(press):
    assert Formula(press).put("…", "tiro").put("+ …", "tiro").read().doubtful


@pytest.mark.parametrize(("name", "doubtful"), [("Fd7182-Identity-H", True), ("Garden", False)])
def test_a_formula_in_a_font_that_ocr_made_is_doubtful(press, name, doubtful):
    font = disguised_font(name, "tiit", {letter: letter for letter in "wxb"})
    formula = Formula(press).put("w", font).put(" = ").put("x", font).put(" + ").put("b", font)
    assert formula.read().doubtful == doubtful


def test_a_number_may_end_in_a_capital(press):
    assert Formula(press).put("y = a + b").read(number="(1A)").label == "1A"


def test_a_row_of_words_belongs_to_the_row_that_it_is_aligned_with(press):
    formula = Formula(press).put("x").at(250).put("= a + b")
    formula.at(225).put("cost", "tiro", up=-15).at(250).put("=", up=-15)
    formula.put(" price of the goods", "tiro", up=-15)
    assert "goods" in read_surely(formula)


def test_a_row_that_opens_with_any_relation_goes_on_from_the_last(press):
    formula = Formula(press).put("x = a + b").at(233).put("≈", "symb", up=-17)
    assert "cost" in formula.put(" mean cost", "tiro", up=-17).read().text


def test_an_objective_at_the_margin_belongs_to_its_further_rows(press):
    Formula(press, LEFT).put("minimize: ", "tiro", up=16).put("W(a) = a + b + c", up=16)
    assert "W(a)" in read_surely(Formula(press, LEFT + 80).put("+ x + y"))


def test_a_wordy_row_that_is_left_out_makes_its_display_doubtful(press):
    press.line("total cost = price of all goods", 200, BASE + 14)
    assert Formula(press).put("z = x + y").read().doubtful


def test_a_number_may_wrap_to_the_left_margin(press):
    press.line(prose(1), LEFT, BASE - 12, width=WIDTH)
    press.line("(5)", LEFT, BASE + 12)
    assert (
        Formula(press, LEFT).put("p(x) = a + b").put(" − ", "symb").put("c").read("").label == "5"
    )


def test_a_wide_sign_is_no_quotation_mark(press):
    font = disguised_font("AdvP586B", "symb", {"’": "approxequal"})
    formula = Formula(press).put("y ").put("’", font).put(" a + b")
    assert read_surely(formula) == r"y \approx a + b"


@pytest.mark.parametrize(("gap", "row"), [(3.2, "a & b"), (1.7, "a b")])
def test_letters_in_a_matrix_need_little_space_to_be_two_columns(press, gap, row):
    formula = Formula(press).put("H = ")
    left = formula.x
    for up, opening, closing in zip((6, -4), "\uf8ee\uf8f0", "\uf8f9\uf8fb", strict=True):
        formula.at(left).put(opening, "symb", up=up).put("a", up=up, skip=1)
        formula.put("b", up=up, skip=gap).put(closing, "symb", up=up, skip=1)
    assert f"{{bmatrix}} {row} " in formula.read().text


@pytest.mark.parametrize(
    ("before", "after", "latex"), [("impor", "ce", "importance"), ("a", "x", r"a\tan x")]
)
def test_a_function_inside_a_word_is_only_letters(press, before, after, latex):
    formula = Formula(press).put(f"y = {before}").put("tan", "tiro").put(after)
    assert read_surely(formula) == f"y = {latex}"


def test_a_limit_under_a_relation_has_lost_its_operator():
    assert "a limit without its operator" in latex_doubts(r"a \le_{e\in E} w_e")
    assert not list(latex_doubts(r"a \le_p w_e"))


def test_a_bitmap_glyph_without_a_width_is_not_lost(press):
    formula = Formula(press).put("y = a")
    x, y = formula.x + 2, press.page.rect.height - BASE
    formula.put("b + c", skip=14)
    file, page = press.page.parent, press.page
    file.update_object(glyph := file.get_new_xref(), "<<>>")
    file.update_stream(glyph, b"0 0 0 0 90 90 d1 0 0 90 90 re f")
    file.update_object(
        font := file.get_new_xref(),
        "<</Type/Font/Subtype/Type3/FontBBox[0 0 90 90]/FontMatrix[1 0 0 1 0 0]/FirstChar 1"
        f"/LastChar 1/Widths[0]/Encoding<</Differences[1/g]>>/CharProcs<</g {glyph} 0 R>>>>",
    )
    kind, resources = file.xref_get_key(page.xref, "Resources")
    assert kind == "xref"
    file.xref_set_key(int(resources.split()[0]), "Font/Bitmap", f"{font} 0 R")
    last = page.get_contents()[-1]
    shown = f" BT /Bitmap 0.1 Tf {x} {y} Td <01> Tj ET".encode()
    file.update_stream(last, file.xref_stream(last) + shown)
    assert formula.read().doubtful


@pytest.mark.parametrize(("size", "up", "doubtful"), [(10, 0, True), (7, -1, False)])
def test_an_accent_in_full_size_over_a_script_is_doubtful(press, size, up, doubtful):
    formula = Formula(press).put("y = u")
    start = formula.x
    formula.put("n", size=7, up=-2).at(start + 1).put("˜", size=size, up=up - 1)
    assert formula.at(start + 5).put(" + b").read().doubtful == doubtful


def test_the_bars_of_two_conditions_are_no_pair(press):
    formula = Formula(press).put("y = ")
    for name in "pq":
        formula.put(f"{name}(a")
        start = formula.x
        formula.put("|", "symb", up=3).at(start).put("|", "symb", up=-3).put("b)")
    assert "\\left" not in formula.read().text


@pytest.mark.parametrize(("stop", "below"), [(";", "return the best document"), ("", "else")])
def test_a_statement_between_the_lines_of_a_listing_is_doubtful(press, stop, below):
    press.line(below, LEFT + 10, BASE + 11)
    assert Formula(press).put(f"m = f(d, k) + b{stop}").read("").doubtful


def test_a_row_may_have_a_label_at_the_margin(press):
    Formula(press, LEFT).put("parameter", "tiro", up=-15).put("z = b", up=-15, skip=15)
    assert "parameter" in read_surely(Formula(press, LEFT + 55).put("y = a + x"))


def test_a_labelled_formula_that_is_read_as_prose_is_doubtful(press):
    Formula(press, LEFT).put("Mass matrix", "tiro").put("M = a + b", skip=12)
    [block] = [block for block in press.read().blocks if "Mass" in block.text]
    assert block.doubtful


def test_digits_that_are_hardly_apart_are_doubtful(press):
    formula = Formula(press).put("v = ").put("[0", "tiro").put("1", "tiro", skip=2.2)
    assert formula.put("0]", "tiro", skip=2.2).read().doubtful


@pytest.mark.parametrize(("skip", "doubtful"), [(2.5, True), (7, False)])
def test_a_bare_product_in_square_brackets_may_be_a_row_vector(press, skip, doubtful):
    formula = Formula(press).put("v = ").put("[", "tiro").put("a").put("t", size=7, up=-2)
    formula.put("b", skip=skip).put("t", size=7, up=-2).put("]", "tiro")
    assert formula.read().doubtful == doubtful


@pytest.mark.parametrize(("rise", "latex"), [(0.289, "V^{k^T}"), (0.22, "{V^k}^T")])
def test_a_denominator_raises_a_script_of_a_script_less(press, rise, latex):
    formula = Formula(press).put("C = V", size=8).put("k", size=6, up=3)
    assert formula.put("T", size=6, up=3 + 6 * rise).read().text == f"C = {latex}"
