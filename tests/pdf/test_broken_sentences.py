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
