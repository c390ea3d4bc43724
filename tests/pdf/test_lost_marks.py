"""Ligatures, underlines, outsize scripts and wordy displays, on pages that the tests draw."""

import pytest

from paperlathe_ingest.pdf.fonts import face_of, identify
from tests.pdf.printing import of_kind
from tests.pdf.setting import BASE, Formula, built_in
from tests.pdf.test_flow import LEFT
from tests.pdf.test_journal_styles import WIDTH, press

__all__ = ["press"]


def text_with(press, word):
    [block] = [block for block in press.read().blocks if word in block.text]
    return block.text


def underline(formula, letter, script="", depth=1.6):
    start = formula.x
    formula.put(letter)
    if script:
        formula.put(script, size=7, up=-1.7)
        depth += 1.7
    return formula.stroke((start, -depth), (formula.x, -depth))


@pytest.mark.parametrize(
    ("name", "claim", "text"),
    [
        ("f_f_i", "f", "ffi"),
        ("fl", "f", "fl"),
        ("uniFB01", "f", "fi"),
        ("T_h.liga", "T", "Th"),
        ("f.sc", "f", "f"),
        ("fi", "x", "x"),
    ],
)
def test_a_ligature_has_all_the_letters_of_its_name(name, claim, text):
    assert identify(face_of("Serif", False, False), name, ord(claim))[0] == text


@pytest.mark.parametrize("claim", ["0066", "00660069"])
def test_a_ligature_is_read_whole_and_once_whatever_the_page_claims(press, claim):
    Formula(press, LEFT).put("The \ufb01rst lathe was made of wood.", "tiro")
    document = press.page.parent
    maps = [document.xref_get_key(font[0], "ToUnicode") for font in press.page.get_fonts()]
    [xref] = [int(value.split()[0]) for kind, value in maps if kind == "xref"]
    entry = f"1 beginbfchar <{built_in('tiro').has_glyph(0xFB01):04x}> <{claim}> endbfchar endcmap"
    document.update_stream(xref, document.xref_stream(xref).replace(b"endcmap", entry.encode()))
    assert "The first lathe" in text_with(press, "of wood")


@pytest.mark.parametrize(("script", "latex"), [("", "Q"), ("A", "Q_A")])
def test_an_underlined_variable_in_a_display(press, script, latex):
    formula = underline(Formula(press).put("y = "), "Q", script, depth=2.5 if not script else 1.6)
    equation = formula.put("Z + b").read()
    assert (equation.text, equation.doubtful) == (rf"y = \underline{{{latex}}}Z + b", False)


def test_an_underlined_variable_in_prose(press):
    formula = Formula(press, LEFT).put("The lower bound ", "tiro")
    underline(formula, "H").put("Z").put(" is never reached by the lathe.", "tiro")
    assert r"$\underline{H}Z$" in text_with(press, "never reached")


def test_the_underlined_letter_of_an_acronym_stays_in_its_word(press):
    formula = Formula(press, LEFT).put("We call it the ", "tiro")
    start = formula.x
    formula.put("Turning lathe").put(" from here on.", "tiro")
    formula.stroke((start, -1.6), (start + 5.56, -1.6))
    assert "Turning lathe" in text_with(press, "from here on")


def test_a_numerator_that_lost_its_denominator_is_doubtful(press):
    formula = Formula(press).put("y = ")
    start = formula.x
    formula.put("H", up=4.5).stroke((start, 2.5), (formula.x, 2.5))
    assert formula.put(" + b").read().doubtful


def test_a_script_from_a_font_that_is_scaled_up_stays_in_its_line(press):
    formula = Formula(press, LEFT).put("It is known that the weight ", "tiro").put("w")
    formula.put("λ", "symb", size=9, up=3.6).put(" is never reached by the lathe.", "tiro")
    assert r"$w^{\lambda}$ is never" in text_with(press, "never reached")


def test_a_numbered_display_may_start_with_a_long_name(press):
    formula = Formula(press, LEFT).put("Spindle error: Wear (Tool, Turning Speed) = ", "tiro")
    equation = formula.put("a + b").read()
    assert equation.label == "4"
    assert "Spindle" in equation.text


def test_a_sentence_that_ends_in_a_number_is_no_display(press):
    Formula(press, LEFT).put("Spindle wear grows when the speed ", "tiro").put("v = a")
    press.line("(4)", LEFT + WIDTH - 12, BASE)
    assert not of_kind(press.read(), "equation")


@pytest.mark.parametrize(
    ("words", "taken"), [("Spindle Wear (Tool, Speed)", True), ("Spindle wear is then", False)]
)
def test_a_name_on_its_own_line_is_the_left_side_of_the_next(press, words, taken):
    press.line(words, LEFT, BASE - 15)
    assert ("Spindle" in Formula(press, LEFT + 12).put("= a + b").read().text) == taken
