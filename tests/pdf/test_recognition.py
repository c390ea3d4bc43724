"""Glyphs that are known by their looks, in fonts that the tests make."""

import pytest

from tests.pdf.setting import Formula, disguised_font
from tests.pdf.test_flow import LEFT, texts
from tests.pdf.test_journal_styles import press

__all__ = ["press"]


@pytest.mark.parametrize(
    ("source", "outlines", "latex"),
    [
        ("tiit", {"m": "mu", "l": "lambda", "a": "alpha"}, r"\mu\lambda\alpha"),
        ("symb", {"a": "alpha"}, r"\alpha"),
        ("symb", {"Q": "Theta"}, r"\Theta"),
        ("symb", {"A": "element"}, r"\in"),
        ("symb", {"D": "lessequal"}, r"\le"),
        ("symb", {"\xa0": "minus"}, "-"),
        ("symb", {"–": "notequal"}, r"\ne"),
        ("symb", {"¹": "minus"}, "-"),
        ("symb", {"\ue001": "multiply"}, r"\times"),
        ("symb", {"\uf0c7": "intersection"}, r"\cap"),
    ],
)
def test_a_glyph_is_the_character_that_it_looks_like(press, source, outlines, latex):
    font = disguised_font("Pub17", source, outlines)
    formula = Formula(press).put("y = x").put("".join(outlines), font, skip=2).put("z", skip=2)
    equation = formula.read()
    assert (equation.text.replace(" ", ""), equation.doubtful) == (f"y=x{latex}z", False)


def test_a_glyph_that_is_like_no_character_makes_its_equation_doubtful(press):
    font = disguised_font("Pub17", "symb", {"k": "club"})
    assert Formula(press).put("y = x").put("k", font, skip=2).put("z", skip=2).read().doubtful


def test_a_font_with_no_telling_name_is_italic_if_its_letters_are(press):
    font = disguised_font("Pub17", "tiit", {letter: letter for letter in "abmst"})
    equation = Formula(press).put("y = ").put("abmst", font).read()
    assert (equation.text, equation.doubtful) == ("y = abmst", False)


def test_a_digit_is_never_taken_for_a_corner(press):
    font = disguised_font("Pub17", "symb", {"1": "bracketrighttp"})
    assert Formula(press).put("y = x + ").put("1", font).read().text == "y = x + 1"


def test_small_capitals_keep_their_letters(press):
    font = disguised_font("Pub17", "tiro", {letter: letter.upper() for letter in "barley"})
    Formula(press, LEFT).put("barley", font, size=8).put(" was sown in spring.", "tiro")
    assert "barley was sown in spring." in texts(press.read())
