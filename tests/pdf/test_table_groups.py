"""Groups of rows and of columns that only white space, rules or repeats show.

The sketches are those of `test_table_styles`.
"""

import pymupdf
import pytest

from paperlathe_ingest.pdf.device import read_ink
from paperlathe_ingest.pdf.phrases import phrase_page
from tests.pdf.test_journal_styles import press
from tests.pdf.test_table_structure import LEFTS, base, check, paths, post, put, rule
from tests.pdf.test_table_styles import PLAIN, SIZE, START, draw, table_of

__all__ = ["press"]

CASES = {
    "a group goes on under the rule over its total": (
        """---
        Soil | Crop | Mass
        ---
        | Oats | 1.5
        Clay | Rye | 2.5
        | Flax | 3.5
        ---
        | Gain | 4.5
        ---
        | Oats | 5.5
        Sand | Rye | 6.5
        | Flax | 7.5
        ---
        | Gain | 8.5
        ---""",
        {4.5: ("Mass", "Clay", "Gain"), 5.5: ("Mass", "Sand", "Oats")},
    ),
    "a total of all groups is in none": (
        """---
        Soil | Crop | Mass
        ---
        Clay | Oats | 1.5
        | Rye | 2.5
        ---
        Sand | Oats | 5.5
        | Rye | 6.5
        ---
        | Total | 8.5
        ---""",
        {6.5: ("Mass", "Sand", "Rye"), 8.5: ("Mass", "Total")},
    ),
    "blanks repeat a label though every row is ruled": (
        """---
        Soil | Crop | Mass
        ---
        Clay | Oats | 1.5
        ---
        | Rye | 2.5
        ---
        | Flax | 3.5
        ---
        Sand | Oats | 5.5
        ---
        | Peas | 6.5
        ---""",
        {3.5: ("Mass", "Clay", "Flax"), 6.5: ("Mass", "Sand", "Peas")},
    ),
    "white space parts groups whose labels have two lines": (
        """---
        Soil | Crop | Mass
        ---
        | Oats | 1.5
        | Rye | 2.5
        Clay | Flax | 3.5
        North field | Peas | 3.6
        | Hemp | 3.7
        /
        | Kale | 4.5
        Sand | Beans | 5.5
        East field | Corn | 6.5
        | Rice | 7.5
        | Leeks | 8.5
        ---""",
        {1.5: ("Mass", "Clay North field", "Oats"), 4.5: ("Mass", "Sand East field", "Kale")},
    ),
    "a title stays over heads that come again": (
        """---
        Yield in the dry years of the long trial
        ---
        Rows | Mass | Water
        ---
        10 | 1.5 | 2.5
        20 | 3.5 | 4.5
        ---
        Depth | Mass | Water
        ---
        30 | 5.5 | 6.5
        40 | 7.5 | 8.5
        ---""",
        {8.5: ("Yield in the dry years of the long trial", "Water", "40")},
    ),
    "new heads divide the earlier ones": (
        """---
        | Clay | | Sand
        ---
        Plots | 12 | | 14
        Seeds | 15 | | 16
        ---
        | Mean | Most | Mean | Most
        ---
        Mass | 1.5 | 2.5 | 3.5 | 4.5
        Water | 5.5 | 6.5 | 7.5 | 8.5
        ---""",
        {2.5: ("Clay", "Most", "Mass"), 7.5: ("Sand", "Mean", "Water")},
    ),
    "settings come again as heads under a new name": (
        """---
        Clay | 0.1 | 0.2 | 0.3
        ---
        Oats | 1.55 | 2.55 | 3.55
        ---
        Rye | 4.55 | 5.55 | 6.55
        ---
        Sand | 0.1 | 0.2 | 0.3
        ---
        Oats | 7.55 | 8.55 | 9.55
        ---""",
        {8.55: ("0.2", "Oats"), 0.2: None},
    ),
    "a last row with a long label is no note": (
        """---
        Crop | | | Mass
        ---
        Oats | | | 1.5
        ---
        Rye that was sown late and cut in the rain of a cold year | | | 2.5""",
        {2.5: ("Mass", "Rye that was sown late and cut in the rain of a cold year")},
    ),
    "a list with units has no heads": (
        "---\nd | Depth | 13.5 | cm\nw | Width | 6.5 | cm\nm | Mass | 115 | g\n---",
        {13.5: ("d", "Depth"), 115: ("m", "Mass")},
    ),
    "a head at the left of columns with none is theirs too": (
        """---
        Crop | Plots | | | Mean
        ---
        Oats | 1.5 | 2.5 | 3.5 | 2.6
        Rye | 4.5 | 5.5 | 6.5 | 5.6
        ---""",
        {6.5: ("Plots", "Rye"), 5.6: ("Mean", "Rye")},
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_numbers_are_in_their_groups(press, name):
    sketch, wanted = CASES[name]
    draw(press, sketch, LEFTS)
    check(press, wanted)


def test_spreads_join_their_values_past_the_lines_of_a_label(press):
    rows = "Oats sown | 1.5 | 2.5\n_late in\n_spring\n| (0.1) | (0.2)"
    rows += "\nRye | 4.5 | 5.5\n| (0.3) | (0.4)"
    draw(press, f"---\nCrop | Mass | Water\n---\n{rows}\n---", LEFTS)
    assert [cell.spread for cell in table_of(press).find_cells(heads=["Water"])] == [0.2, 0.4]


def test_heads_that_start_with_columns_and_share_a_rule_reach_the_next(press):
    rows = "Oats | 1.5 | 2.5 | 3.5 | 4.5 | 5.5 | 6.5\nRye | 1.1 | 2.1 | 3.1 | 4.1 | 5.1 | 6.1"
    heads = "| Clay | | | Sand and gravel of the river bank\nCrop | A | B | C | D | E | F"
    draw(press, f"---\n{heads}\n---\n{rows}\n---", (100, 150, 200, 250, 300, 350, 400))
    rule(press, 148, 460, base(1, 1) + 3)
    check(
        press, {3.5: ("Clay", "C", "Oats"), 6.5: ("Sand and gravel of the river bank", "F", "Oats")}
    )


def test_a_panel_is_known_by_the_second_line_of_its_heads(press):
    def panel(name, rates, values):
        rows = f"Oats | {values}\nRye | 0.1 | 0.2 | 0.3 | 0.4"
        return f"{name} | Lime | | Salt\nCrop | {rates}\n---\n{rows}"

    first = panel("Clay", "10% | 20% | 10% | 20%", "1.5 | 2.5 | 3.5 | 4.5")
    second = panel("Sand", "10% | 15% | 10% | 15%", "5.5 | 6.5 | 7.5 | 8.5")
    draw(press, f"---\n{first}\n---\n{second}\n---", LEFTS)
    check(press, {8.5: ("Salt", "15%", "Oats")})


def test_a_group_head_on_the_top_rule_is_read_over_a_caption_below(press):
    end = draw(press, PLAIN, LEFTS, caption=False)
    put(press, "What was measured in the autumn", 270, START + 1, align=0.5)
    press.line("Table 1: What the plots gave.", 235, end + 14, size=9)
    check(press, {5.5: ("What was measured in the autumn", "Water", "Rye")})


def test_heads_under_a_title_are_found_over_rows_of_centred_cells(press):
    rows = "| | Heavy and\n/Oats | 70\n/| | wet\n---\n| | Light and\n/Rye | 60\n/| | dry"
    draw(press, f"---\n| The plots\n---\nCrop | Seeds | Soil\n---\n{rows}\n---", LEFTS)
    assert paths(table_of(press))[60][-2:] == ("Seeds", "Rye")


def test_heads_a_space_apart_are_cut_though_one_has_a_second_line(press):
    heads, lefts = ["Mass", "Cost", "Rain", "Heat"], [100, 190]
    for head in heads:
        lefts.append(lefts[-1] + pymupdf.get_text_length(head, "tiro", SIZE) + 2.5)
    rows = "Oats | 1.5 | 2.5 | 3.5 | 4.5\nRye | 5.5 | 6.5 | 7.5 | 8.5"
    draw(press, f"---\nCrop\n| | | (mm)\n---\n{rows}\n---", [100, *(x + 2 for x in lefts[1:])])
    for x, head in zip(lefts[1:], heads, strict=False):
        put(press, head, x, base(1, 1))
    check(press, {6.5: ("Cost", "Rye"), 7.5: ("Rain (mm)", "Rye")})


def box_in(press, end, lefts=(97, 187, 257, 327)):
    for x in lefts:
        post(press, x, START + 4, end)


def test_the_lines_in_a_box_beside_ruled_rows_are_one_label(press):
    rows = "Heavy | Oats | 1.5\nClay | Rye | 2.5"
    box_in(press, draw(press, f"---\nSoil | Crop | Mass\n---\n{rows}\n---", LEFTS, right=327))
    rule(press, 187, 327, base(2, 2) + 3)
    check(press, {1.5: ("Mass", "Heavy Clay", "Oats")})


def test_the_lines_of_boxed_cells_are_joined_whatever_their_length(press):
    rows = "Oats | 1.5 | Dry\nLate | | Windy\n---\nRye | 2.5 | Wet\nEarly | | Calm\n---"
    rows += "\nFlax of the second year | 3.5 | Wet for all the year"
    box_in(press, draw(press, f"---\nCrop | Mass | Sky\n---\n{rows}\n---", LEFTS, right=327))
    check(press, {2.5: ("Mass", "Rye Early")})


def test_titled_tables_beside_each_other_need_only_one_rule_each(press):
    for x, title, values in ((100, "(a) Lime", "1.5 2.5 3.5"), (280, "(b) Salt", "4.5 5.5 6.5")):
        rows = "\n".join(f"0.{at} | {value}" for at, value in enumerate(values.split(), 1))
        draw(press, f"Dose | Mass\n---\n{rows}\n{title}", (x, x + 70), x + 120, caption=x == 100)
    assert [grid.title for grid in table_of(press).grids] == ["(a) Lime", "(b) Salt"]


def test_a_space_that_takes_no_room_does_not_cut_a_number(press):
    draw(press, PLAIN.replace("5.5", ""), LEFTS)
    put(press, "5 ", LEFTS[2], base(3, 2))
    put(press, ".5", LEFTS[2] + SIZE / 2, base(3, 2))
    check(press, {5.5: ("Water", "Rye")})


def test_a_raised_mark_after_a_space_stays_with_its_number(press):
    draw(press, PLAIN, LEFTS)
    put(press, "*", LEFTS[2] + 14, base(3, 2) - 3, size=5)
    cells = table_of(press).find_cells(heads=["Water"], labels=["Rye"])
    assert [(cell.value, "^" in cell.text) for cell in cells] == [(5.5, True)]


def test_the_end_of_a_justified_line_makes_no_column(press):
    full = "It stood in water all the spring"
    rows = f"Oats | Heavy | 1.5\n| {full}\n---\nRye | Sandy | 2.5\n| {full}"
    rows += "\n---\nFlax | Light | 3.5"
    draw(press, f"---\nCrop | Soil | Mass\n---\n{rows}\n---", (100, 190, 330))
    for line, rules in ((2, 2), (4, 3), (6, 4)):
        put(
            press, "ground", 190 + pymupdf.get_text_length(full, "tiro", SIZE), base(line, rules), 1
        )
    assert table_of(press).grids[0].width == 3


def test_a_sideways_rule_that_is_drawn_a_cell_at_a_time_is_one(press):
    lefts = (600, 520, 460, 400, 340, 280)
    rows = [
        ["Table 1: What the plots gave in the dry years."],
        ["", "Clay", "", "Sand"],
        ["Crop", "Mass", "Water", "Height", "Cost"],
        ["Oats", "1.5", "2.5", "3.5", "4.5"],
        ["Rye", "5.5", "6.5", "7.5", "8.5"],
    ]
    press.page = press.page.parent.new_page()
    for at, row in enumerate(rows):
        for y, text in zip(lefts, row, strict=False):
            put(press, text, 200 + 14 * at, y, rotate=90)
    for x, first in ((204, 0), (218, 1), (232, 0), (260, 0)):
        for start, stop in zip(lefts[first:], lefts[first + 1 :], strict=False):
            post(press, x, stop + 2, start + 2)
    check(press, {6.5: ("Clay", "Water", "Rye"), 8.5: ("Sand", "Cost", "Rye")})


def test_two_lists_beside_each_other_start_under_their_heads(press):
    rows = "Oats | 1,200 | Tall | 310\n---\nRye | 2,400 | Short | 44\n---\nFlax | 3,600 | Dead | 12"
    box_in(press, draw(press, f"---\n|\n---\n{rows}\n---", LEFTS, right=380), (97, 257, 380))
    for x, head in ((177, "Seeds"), (318, "Plants")):
        put(press, head, x, base(1, 1), align=0.5)
    check(press, {310: ("Plants", "Tall")})


def test_a_row_of_whole_numbers_beside_a_setting_is_no_head(press):
    rows = "\n---\n".join(f"0.{at} | {at}1 | {at}2 | {at}3 | {at}4" for at in (1, 2, 3))
    draw(press, f"---\nLime\n---\n{rows}\n---", LEFTS)
    put(press, "Plots", 299, base(1, 1), align=0.5)
    check(press, {12: ("Plots", "0.1")})


def test_a_row_with_a_word_of_the_heads_in_its_label_is_no_head(press):
    rows = "Oats | 1.5 | 2.5\n---\nLate\nCrop | 3.5 | 4.5\nRye\n---\nFlax | 5.5 | 6.5"
    draw(press, f"---\nCrop | Mass | Water\n---\n{rows}\n---", LEFTS)
    check(press, {6.5: ("Water", "Flax")})


def test_words_under_the_rule_divide_the_head_over_them(press):
    rows = "| | Mean | Most\nOats | | 1.5 | 2.5\nRye | 32 | 3.5 | 4.5"
    draw(press, f"---\nCrop | Plots | Yield in tonnes for each hectare\n---\n{rows}\n---", LEFTS)
    check(press, {2.5: ("Yield in tonnes for each hectare", "Most", "Oats")})


def test_a_space_that_takes_no_room_parts_no_word_from_its_comma(press):
    draw(press, PLAIN.replace("Rye", ""), LEFTS)
    put(press, "Rye ", LEFTS[0], base(3, 2))
    put(press, ", late", LEFTS[0] + pymupdf.get_text_length("Rye", "tiro", SIZE), base(3, 2))
    check(press, {5.5: ("Water", "Rye, late")})


def test_a_head_that_fills_columns_with_no_other_is_doubted(press):
    rows = "Oats | 1.5 | 2.5 | 3.5\nRye | 4.5 | 5.5 | 6.5"
    heads = "Crop | Unthreshed sheaves outstanding\n| | | (t)"
    draw(press, f"---\n{heads}\n---\n{rows}\n---", (100, 190, 212, 275))
    assert table_of(press).doubtful


def test_new_group_heads_stay_over_the_earlier_heads(press):
    rows = "Oats | {0}.1 | {0}.2 | {0}.3 | {0}.4\nRye | {0}.5 | {0}.6 | {0}.7 | {0}.8"
    first = f"Crop\n| Mass | Cost | Mass | Cost\n---\n{rows.format(1)}"
    draw(press, f"---\n{first}\n---\nCrop\n---\n{rows.format(2)}\n---", LEFTS)
    for line, rules, heads in ((1, 1, ("Clay", "Sand")), (5, 3, ("Peat", "Loam"))):
        post(press, 300, base(line, rules) - SIZE, base(line, rules) + 3)
        post(press, 180, base(line, rules) - SIZE, base(line, rules) + 3)
        for x, head in zip((231, 371), heads, strict=True):
            put(press, head, x, base(line, rules), align=0.5)
    check(press, {2.8: ("Loam", "Cost", "Rye")})


def test_the_dashes_of_a_broken_rule_are_no_bars_of_fractions(press):
    put(press, "1", 105, START, font="tiit")
    put(press, "2", 105, START + 9, font="tiit")
    for x in range(97, 300, 8):
        rule(press, x, x + 4, START + 2)
    phrases = phrase_page(read_ink(press.page)).phrases
    assert {"1", "2"} <= {phrase.plain for phrase in phrases if not phrase.rules}
