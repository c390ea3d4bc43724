"""Sentences that a margin, a rule or an odd line could break, on pages that the tests draw."""

import pytest

from tests.pdf.setting import BASE, Formula
from tests.pdf.test_flow import LEFT, RIGHT, TOP, Press, prose, texts, wrap

BROKEN = "The last plot of the row was the one that we had to measure by"


@pytest.fixture
def press(tmp_path):
    press = Press(tmp_path)
    press.new_page()
    return press


def test_notes_in_a_wide_margin_stay_out_of_the_text_beside_them(press):
    note = "Received in the spring and accepted in the autumn of the same year by the editor."
    press.paragraph(prose(12), 170, TOP, width=380)
    press.paragraph(note, 36, TOP + 26, size=7, width=115)
    reading = press.read()
    assert (texts(reading), texts(reading, "footnote")) == ([prose(12)], [note])


def columns(press, last, rest):
    y = press.lines(wrap(prose(14))[:-1], LEFT, TOP)
    press.line(last, LEFT, y, width=230)
    press.line(rest, RIGHT, TOP)
    press.paragraph(prose(14, 1), RIGHT, TOP + 30)
    return y


@pytest.mark.parametrize(
    ("last", "rest"),
    [
        ("It is made by taking bits before", "the point of the cut."),
        (BROKEN[9:], "the LAI method"),
        (BROKEN[9:], "LIDAR."),
        ("the same was seen on the plots that are in Sections 3.3.2", "and 3.3.3 of this work."),
    ],
)
def test_a_sentence_goes_on_in_the_next_column(press, last, rest):
    columns(press, last, rest)
    assert any(f"{last} {rest}" in text for text in texts(press.read()))


def test_a_rule_between_the_text_and_its_notes_is_no_fraction(press):
    y = columns(press, BROKEN[9:], "hand in the rain.")
    press.page.draw_line((LEFT, y + 6), (LEFT + 230, y + 6), width=0.4)
    press.paragraph(prose(2, 3), LEFT, y + 15, size=7)
    assert any("measure by hand in the rain." in text for text in texts(press.read()))


def test_a_prime_in_a_name_is_an_apostrophe(press):
    press.paragraph(prose(8), LEFT, TOP)
    formula = Formula(press, LEFT).put("This is Euler", "tiro").put("′", "symb", size=9, up=3)
    formula.put("s rule for it.", "tiro")
    press.paragraph(prose(8), LEFT, BASE + 30)
    assert "This is Euler’s rule for it." in texts(press.read())


def test_the_first_page_s_copyright_line_is_passed_over(press):
    press.lines(
        [*wrap(prose(14), width=470)[:-1], f"{prose(1)} {BROKEN[:24]}"], LEFT, TOP, width=470
    )
    press.line("0123-4567/$25.00 © 2008 The Society of Growers", LEFT, 790, width=470)
    press.new_page()
    press.paragraph("was the best. " + prose(14, 1), LEFT, TOP, width=470)
    reading = press.read()
    assert any("of the row was the best." in text for text in texts(reading))
    assert "Growers" in texts(reading, "footnote")[0]


def test_keywords_beside_an_abstract_are_no_notes_in_a_margin(press):
    y = press.paragraph(prose(6), 200, TOP, width=345)
    press.paragraph("Keywords: soil and barley, rain gauges, hares", LEFT, TOP, size=7, width=100)
    press.paragraph(prose(14, 1), LEFT, y + 30)
    press.paragraph(prose(14, 2), RIGHT, y + 30)
    assert not texts(press.read(), "footnote")


def test_a_table_s_notes_in_the_type_of_the_text_take_no_sentence(press):
    y = press.lines(wrap(prose(14))[:-1], LEFT, TOP)
    press.line(BROKEN[9:], LEFT, y, width=230)
    press.line("Table 1: Yields of the plots.", RIGHT, TOP)
    for rule in (88, 103, 131):
        press.page.draw_line((RIGHT, rule), (RIGHT + 230, rule), width=0.4)
    for base, row in {99: "Plot Oats Rye", 114: "North 1.5 2.5", 126: "South 3.5 4.5"}.items():
        for at, cell in enumerate(row.split()):
            press.line(cell, RIGHT + 5 + 90 * at, base)
    notes = {"a": "Sown in the autumn on the far side of the river", "b": "Sown late"}
    for at, (mark, note) in enumerate(notes.items()):
        press.line(mark, RIGHT + 8, 139 + 12 * at, 7)
        press.line(note, RIGHT + 14, 143 + 12 * at)
    press.paragraph(f"hand in the rain. {prose(12, 1)}", RIGHT, 185)
    reading = press.read()
    assert any("measure by hand in the rain." in text for text in texts(reading))
    assert [text.split("$ ")[1] for text in texts(reading, "footnote")] == [*notes.values()]


def test_a_caption_that_fills_its_rule_is_no_numerator(press):
    press.paragraph(prose(14), LEFT, TOP)
    for rule in (72, 85, 125):
        press.page.draw_line((RIGHT, rule), (RIGHT + 230, rule), width=0.4)
    press.line("Algorithm 3 Weighing the sheaves of each plot by day", RIGHT, 82, width=230)
    press.line("1: Input: the plots of the farm and the days of a week", RIGHT + 4, 95, width=226)
    press.line("2: Weigh each sheaf", RIGHT + 4, 107)
    press.line("3: Add up the weights", RIGHT + 4, 119)
    press.paragraph(prose(12, 1), RIGHT, 155)
    [algorithm] = texts(press.read(), "algorithm")
    assert [line[:2] for line in algorithm.splitlines()] == ["1:", "2:", "3:"]


def test_numbered_steps_under_a_caption_are_an_algorithm_without_rules(press):
    y = press.paragraph(prose(6), LEFT, TOP) + 6
    press.line("Algorithm 1. Weighing the sheaves.", LEFT, y, font="tibo")
    steps = ["Input: The plots.", "Step 1: Cut the oats and", "bind them.", "Step 2: Weigh them."]
    for at, (step, indent) in enumerate(zip(steps, (12, 16, 46, 16), strict=True)):
        press.line(step, LEFT + indent, y + 24 + 12 * at)
    press.paragraph(prose(6, 1), LEFT, y + 80)
    press.paragraph(prose(14, 2), RIGHT, TOP)
    reading = press.read()
    assert [line.strip() for line in texts(reading, "algorithm")[0].splitlines()] == steps
    assert texts(reading)[:2] == [prose(6), prose(6, 1)]


def inline(press):
    press.lines(wrap(prose(8))[:5], LEFT, BASE - 60)
    press.paragraph(f"rain. {prose(3)}", LEFT, BASE + 12)
    return Formula(press, LEFT)


def test_a_script_nearly_as_large_as_the_text_stays_in_its_line(press):
    formula = inline(press).put("and so the weight of the sheaf is ", "tiro").put("x")
    formula.put("λ", "symb", size=9, up=6).put(" when it is dry after", "tiro")
    [text] = texts(press.read())
    assert r"is $x^{\lambda}$ when it is dry after rain." in text


def test_a_sign_from_a_larger_font_does_not_end_a_paragraph(press):
    formula = inline(press).put("{", "symb", size=12).put("A", up=0.6).put("}", "symb", size=12)
    formula.put(" is the set of the plots that were weighed after the", "tiro", up=0.6)
    [text] = texts(press.read())
    assert "weighed after the rain." in text
