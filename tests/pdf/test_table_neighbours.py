"""Tables among their captions, their panels' titles and other tables.

The sketches are those of `test_table_styles`.
"""

import pytest

from tests.pdf.printing import of_kind
from tests.pdf.test_journal_styles import press
from tests.pdf.test_table_structure import check, put
from tests.pdf.test_table_styles import START, draw, table_of

__all__ = ["press"]

PLAIN = "---\nCrop | Mass | Water\n---\nOats | 1.5 | 2.5\nRye | 4.5 | 5.5\n---"
OTHER = "---\nTree | Girth | Age\n---\nOak | 6.5 | 7.5\nAsh | 8.5 | 9.5\n---"
PANELS = """---
Crop | Mass | Water | Mass | Water | Cost
---
Oats | 1.5 | 2.5 | 3.5 | 4.5 | 5.5
Rye | 1.6 | 2.6 | 3.6 | 4.6 | 5.6
---"""
PANEL_LEFTS = (150, 210, 260, 320, 370, 420)
REMARK = "The plots were weighed twice in every week of the season, and all by the same hands. " * 3


def test_panels_that_share_their_labels_keep_their_titles(press):
    foot = draw(press, PANELS, PANEL_LEFTS)
    put(press, "(a) On the hill", 241, foot + 18, 0.5)
    put(press, "(b) In the dale", 376, foot + 18, 0.5)
    wanted = {2.5: ("(a) On the hill", "Water", "Oats"), 3.6: ("(b) In the dale", "Mass", "Rye")}
    assert not check(press, wanted).doubtful


def test_titles_that_fit_no_runs_of_columns_are_kept_and_doubtful(press):
    foot = draw(press, PANELS, PANEL_LEFTS)
    put(press, "(a) Hill", 150, foot + 18)
    put(press, "(b) Dale", 200, foot + 18)
    table = table_of(press)
    assert table.doubtful and "(b) Dale" in table.text


def test_a_caption_finds_its_table_past_a_short_paragraph(press):
    press.line("Table 1: What the plots gave.", 235, START - 6, size=9)
    top = press.paragraph(REMARK, 72, START + 16, width=450)
    draw(press, PLAIN, top=top + 6, caption=False)
    paper = press.read()
    [table] = of_kind(paper, "table")
    assert table.label == "Table 1"
    assert [cell.value for cell in table.find_cells(["Water"], ["Rye"])] == [5.5]
    assert any("weighed twice" in block.text for block in of_kind(paper, "paragraph"))


@pytest.mark.parametrize("drop", [3, 6])
def test_a_caption_printed_over_the_first_row_leaves_it_to_the_table(press, drop):
    draw(press, PLAIN, caption=False)
    press.line(
        "Table 1: What the plots gave in the second year of the trial.",
        170,
        START + 15.1 - drop,
        size=9,
    )
    table = table_of(press)
    assert table.caption == "Table 1: What the plots gave in the second year of the trial."
    assert [cell.value for cell in table.find_cells(["Water"], ["Rye"])] == [5.5]


def test_a_caption_that_is_mixed_with_the_first_row_makes_its_table_doubtful(press):
    draw(press, PLAIN, caption=False)
    press.line("Table 1: What the plots gave in the second year of the trial.", 170, START + 15.1)
    assert table_of(press).doubtful


def test_tables_whose_rules_touch_go_to_their_own_captions(press):
    draw(press, PLAIN, (150, 210, 260), right=303, caption=False)
    draw(press, OTHER, (306, 366, 416), caption=False)
    for number, x in ((1, 170), (2, 330)):
        press.line(f"Table {number}: What was found.", x, START - 6, size=9)
    crops, trees = of_kind(press.read(), "table")
    assert (crops.label, trees.label) == ("Table 1", "Table 2")
    assert [cell.labels for cell in crops.find_cells(["Water"])] == [("Oats",), ("Rye",)]
    assert [cell.labels for cell in trees.find_cells(["Age"])] == [("Oak",), ("Ash",)]


def test_a_wide_table_over_two_captions_keeps_its_rules(press):
    foot = draw(press, PANELS, PANEL_LEFTS)
    for number, x in ((2, 170), (3, 330)):
        press.line(f"Table {number}: What was found.", x, foot + 28, size=9)
    draw(press, PLAIN, (150, 200, 250), right=290, top=foot + 32, caption=False)
    draw(press, OTHER, (320, 370, 420), top=foot + 32, caption=False)
    tables = {table.label: table for table in of_kind(press.read(), "table")}
    assert [cell.value for cell in tables["Table 1"].find_cells(["Cost"], ["Rye"])] == [5.6]
    assert [cell.value for cell in tables["Table 3"].find_cells(["Age"], ["Ash"])] == [9.5]
