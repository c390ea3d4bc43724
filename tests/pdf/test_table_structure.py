"""Tables whose heads, labels or cells are more than one plain row or column.

The sketches are those of `test_table_styles`.
"""

import pymupdf
import pytest

from tests.pdf.printing import of_kind
from tests.pdf.setting import disguised_font
from tests.pdf.test_flow import LEFT, TOP, Press, prose
from tests.pdf.test_journal_styles import WIDTH, press
from tests.pdf.test_table_styles import PITCH, PLAIN, SIZE, START, draw, table_of

__all__ = ["press"]
LEFTS = (100, 190, 260, 330, 400)


def paths(table):
    return {cell.value: (*cell.heads, *cell.labels) for cell in table.find_cells()}


def check(press, wanted):
    found = paths(table := table_of(press))
    assert {value: found.get(value) for value in wanted} == wanted
    return table


def put(press, text, x, y, align=0.0, size=SIZE, font="tiro", **style):
    """`align` is 0.5 for a text that is centred on `x`, and 1 for one that ends there."""
    x -= align * pymupdf.get_text_length(text, font, size)
    press.page.insert_text((x, y), text, fontsize=size, fontname=font, **style)


def rule(press, x0, x1, y):
    press.page.draw_line((x0, y), (x1, y), width=0.4)


def post(press, x, y0, y1):
    press.page.draw_line((x, y0), (x, y1), width=0.4)


def base(line, rules):
    """The baseline of a sketch's line, counted from 1, with so many rules over it."""
    return START + line * PITCH + 4.5 * rules


CASES = {
    "new heads of two lines stand right under a row": (
        """---
        Crop | Sun=1 | Sun=2 | Sun=3
        | Rain=1 | Rain=1 | Rain=1
        ---
        Oats | 1.5 | 2.5 | 3.5
        Rye | 4.5 | 5.5 | 6.5
        | Sun=4 | Sun=5 | Sun=6
        | Rain=2 | Rain=2 | Rain=2
        ---
        Oats | 7.5 | 8.5 | 9.5
        Rye | 7.1 | 8.1 | 9.1
        ---""",
        {5.5: ("Sun=2 Rain=1", "Rye"), 8.5: ("Sun=5 Rain=2", "Oats")},
    ),
    "wrapped cells over a rule are no new heads": (
        """---
        Crop | Soil | Seed | Mass
        ---
        Oats | Heavy | Saved | 1.5
        | clay | seed
        ---
        Rye | Sand | Bought | 4.5
        ---""",
        {4.5: ("Mass", "Rye", "Sand", "Bought")},
    ),
    "a panel has heads that are the values of a setting": (
        """---
        Panel (a): Yield
        ---
        Crop | Mass | Water | Height
        ---
        Oats | 1.5 | 2.5 | 3.5
        ---
        Panel (b): Loss
        ---
        | Share of the seed that was sown by hand on the plot
        ---
        Crop | 0.1 | 0.2 | 0.3
        ---
        Oats | 7.5 | 8.5 | 9.5
        ---""",
        {8.5: ("Share of the seed that was sown by hand on the plot", "0.2", "Oats")},
    ),
    "two lines of numbers with no label are heads": (
        """---
        | 1 | 2 | 3
        | 1990 | 2000 | 2010
        ---
        Oats | 1.5 | 2.5 | 3.5
        Rye | 4.5 | 5.5 | 6.5
        ---""",
        {5.5: ("2 2000", "Rye")},
    ),
    "a column with few numbers has a head between two lines": (
        """---
        | Dry | Wet
        /Crop | | | p value
        /| plots | plots
        ---
        Oats | | | 0.01
        _Early | 1.5 | 2.5
        _Late | 4.5 | 5.5
        ---""",
        {0.01: ("p value", "Oats"), 5.5: ("Wet plots", "Oats", "Late")},
    ),
    "spreads have a ruled line of their own": (
        """---
        Crop | Mass | Water | Height
        ---
        Oats | 1.5 | 2.5 | 3.5
        ---
        | (0.1) | (0.2) | (0.3)
        ---
        Rye | 4.5 | 5.5 | 6.5
        ---
        | (0.4) | (0.5) | (0.6)
        ---""",
        {5.5: ("Water", "Rye"), 0.5: None},
    ),
    "a labelled row of bracketed numbers is no row of spreads": (
        """---
        Crop | Mass | Water | Height | Cost
        ---
        Oats | 1.5 | 2.5 | 3.5 | 1.1
        Rye | (4.5) | (5.5) | (6.5) | 1.2
        Flax | 7.5 | 8.5 | 9.5 | 1.3
        ---""",
        {1.1: ("Cost", "Oats"), 1.2: ("Cost", "Rye")},
    ),
    "citations and names that end in plus signs do not run on": (
        """---
        Crop | Source | Soil | Mass
        ---
        Oats++ | [12] | Clay | 1.5
        Rye++ | [13] | Sand | 2.5
        Flax | [14] | Loam | 3.5
        ---""",
        {2.5: ("Mass", "Rye++", "[13]", "Sand")},
    ),
    "a total that closes each section is in it": (
        """---
        Crop | Mass | Water
        ---
        North
        _Oats | 1.5 | 2.5
        _Buckwheat | 1.6 | 2.6
        _Spring barley | 1.7 | 2.7
        Total | 1.1 | 2.1
        South
        _Oats | 4.5 | 5.5
        Total | 4.1 | 5.1
        ---""",
        {1.1: ("Mass", "North", "Total"), 5.1: ("Water", "South", "Total")},
    ),
    "a bold label with a number of its own names the rows under it": (
        """---
        Plot | Mass | Water | p
        ---
        *Soil | | | 0.01
        Clay | 1.5 | 2.5
        Sand | 1.1 | 2.1
        *Seed | | | 0.02
        Saved | 4.5 | 5.5
        ---""",
        {2.1: ("Water", "Soil", "Sand"), 4.5: ("Mass", "Seed", "Saved"), 0.02: ("p", "Seed")},
    ),
    "a bold section is no first line of a label in lower case": (
        """---
        Setting | Mass | Water
        ---
        Depth | 1.5 | 2.5
        ---
        *Sowing parameters
        k | 4.5 | 5.5
        Width | 4.1 | 5.1
        ---""",
        {4.5: ("Mass", "Sowing parameters", "k"), 5.1: ("Water", "Sowing parameters", "Width")},
    ),
    "a group's label of three lines is off its middle": (
        """---
        Kind | Crop | Mass
        ---
        | Oats | 1.5
        | Rye | 2.5
        | Flax | 3.5
        Winter | Peas | 4.5
        Field | Hemp | 5.5
        Crops | Kale | 6.5
        | Beet | 7.5
        ---""",
        {1.5: ("Mass", "Winter Field Crops", "Oats")},
    ),
    "labels of two lines open groups that white space parts": (
        """---
        Plots | Mass | Water
        ---
        All | 1.1 | 2.1
        Fields | 1.2 | 2.2
        | 1.3 | 2.3
        /
        Wet | 3.1 | 4.1
        Fields | 3.2 | 4.2
        | 3.3 | 4.3
        ---""",
        {1.2: ("Mass", "All Fields"), 4.3: ("Water", "Wet Fields")},
    ),
    "a number at the middle of each group is the group's": (
        """---
        Plot | Part | Mass | p
        ---
        | Low | 1.1
        North | Mean | 1.2 | 0.01
        | High | 1.3
        | Low | 2.1
        South | Mean | 2.2 | 0.02
        | High | 2.3
        ---""",
        {0.02: ("p", "South"), 2.2: ("Mass", "South", "Mean")},
    ),
    "a label in the second column has a second line": (
        """---
        Plot | Crop | Mass
        ---
        North | Common | 1.5
        | Barley
        South | Spring | 2.5
        | Vetch
        ---""",
        {1.5: ("Mass", "North", "Common Barley")},
    ),
    "a column of bracketed names is no column of spreads": (
        """---
        | | Mass | Water
        ---
        Oats | [dry] | 1.5 | 2.5
        Rye | [wet] | 4.5 | 5.5
        ---""",
        {4.5: ("Mass", "Rye", "[wet]")},
    ),
    "a range in brackets under one number is no section": (
        """---
        Crop | Mass | Water | Height
        ---
        Oats | 1.5 (1.0-2.0) | 2.5 | 3.5
        Rye | 4.5 | 5.5 | 6.5
        | _(4.0-5.0)
        Flax | 7.5 (7.0-8.0) | 8.5 | 9.5
        ---""",
        {8.5: ("Water", "Flax")},
    ),
    "a label goes on beside the spreads of its numbers": (
        """---
        Crop | Mass | Water
        ---
        Oats | 1.5 | 2.5
        Rye | 1.1 | 2.1
        Winter | 4.5 ± | 5.5 ±
        _barley | 0.4 | 0.3
        ---""",
        {1.1: ("Mass", "Rye"), 5.5: ("Water", "Winter barley")},
    ),
    "heads of five lines stand between two rules": (
        """---
        Crop | In the first of the years in which the trial was run
        ---
        | Mass | Water
        | of | that
        | all | the
        | dry | plot
        | grain | used
        ---
        Oats | 1.5 | 2.5
        Rye | 4.5 | 5.5
        ---""",
        {
            5.5: (
                "In the first of the years in which the trial was run",
                "Water that the plot used",
                "Rye",
            )
        },
    ),
    "whole numbers end the heads of a table with no rules": (
        """Crop | East | North | West
        | 0 | 90 | 180
        Oats | 1.5 | 2.5 | 3.5
        Rye | 4.5 | 5.5 | 6.5""",
        {5.5: ("North 90", "Rye")},
    ),
    "white space under a short line of heads does not end the table": (
        """Crop | Mass | Water | Height
        | sown | used
        |
        /
        Oats | 1.5 | 2.5 | 3.5
        Rye | 4.5 | 5.5 | 6.5""",
        {5.5: ("Water used", "Rye")},
    ),
    "a head that cites a figure is no caption": (
        PLAIN.replace(
            "Crop | Mass | Water | Height", "Crop (see | Mass | Water | Height\nFig. 2 for"
        ),
        {5.5: ("Water", "Rye")},
    ),
    "a unit in brackets over the top rule is no head": (
        f"| | (in tonnes)\n{PLAIN}",
        {5.5: ("Water", "Rye")},
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_numbers_have_their_heads_and_labels(press, case):
    sketch, wanted = CASES[case]
    draw(press, sketch, lefts=LEFTS)
    check(press, wanted)


def test_a_number_is_in_one_cell_with_its_name_on_the_line_over_it(press):
    sketch = "Oats | mean: | share:\n| 1.5 | 12.5%\nRye | mean: | share:\n| 4.5 | 22.5%"
    draw(press, f"---\nCrop | Mass | Result\n---\n{sketch}\n---", lefts=LEFTS)
    [cell] = table_of(press).find_cells(heads=["Result"], labels=["Rye"])
    assert cell.text == "share: 22.5%"


DOUBTFUL = {
    "the same labels come again with no name for their group": (
        "Oats | 1.1 | 2.1\nRye | 1.2 | 2.2\nFlax | 1.3 | 2.3\n" * 2
    ),
    "nothing shows where a section ends": (
        "Mass of all the grain | 1.1 | 2.1\nWater | 1.2 | 2.2\nKind of soil:\n"
        "Clay | 1.3 | 2.3\nDepth | 1.4 | 2.4\n"
    ),
    "a smaller table stands in its body": (
        "Oats | 1.1 | 2.1\nRye | 1.2 | 2.2\nFlax | 1.5 | 2.5\n| t | P\n| 1.3 | 2.3\n| 1.4 | 2.4\n"
    ),
}


@pytest.mark.parametrize("case", DOUBTFUL)
def test_an_uncertain_structure_is_doubted(press, case):
    draw(press, f"---\nCrop | Mass | Water\n---\n{DOUBTFUL[case]}---", lefts=LEFTS)
    assert table_of(press).doubtful


GROUPED = """---
    |
    Crop | Mass | Water | Height | Cost
    ---
    Oats | 1.5 | 2.5 | 3.5 | 4.5
    Rye | 1.1 | 2.1 | 3.1 | 4.1
    ---"""
AGAIN = "\nOats | 5.5 | 6.5 | 7.5 | 8.5\nRye | 5.1 | 6.1 | 7.1 | 8.1\n---"


def put_groups(press, names, y):
    for name, x in zip(names, (235, 375), strict=True):
        put(press, name, x, y, 0.5)


def test_heads_that_come_again_keep_their_group_heads(press):
    draw(press, f"{GROUPED}\nCrop | Mass | Water | Height | Cost\n---{AGAIN}", lefts=LEFTS)
    put_groups(press, ("Dry", "Wet"), base(1, 1))
    check(press, {8.5: ("Wet", "Cost", "Oats"), 5.1: ("Dry", "Mass", "Rye")})


def test_short_names_in_the_body_take_the_places_of_the_group_heads(press):
    rows = [" | ".join(f"{row}.{at}" for at in range(1, 7)) for row in (1, 2)]
    heads = "Crop" + " | Low | Mid | Top" * 2
    sketch = f"---\n|\n{heads}\n---\nOats | {rows[0]}\n---\n|\n---\nOats | {rows[1]}\n---"
    draw(press, sketch, lefts=(100, 150, 200, 250, 300, 350, 400))
    for x, name in ((205, "A"), (355, "B")):
        rule(press, x - 57, x + 62, base(1, 1) + 3)
        put(press, f"{name}1", x, base(1, 1), 0.5)
        put(press, f"{name}2", x, base(4, 3), 0.5)
    check(press, {1.6: ("B1", "Top", "Oats"), 2.1: ("A2", "Low", "Oats")})


def test_a_section_like_the_top_head_takes_its_place(press):
    draw(press, f"{GROUPED}\n|\n---{AGAIN}", lefts=LEFTS)
    rule(press, 188, 460, base(1, 1) + 3)
    put(press, "k = 5", 335, base(1, 1), 0.5)
    put(press, "k = 9", 335, base(5, 3), 0.5)
    check(press, {1.5: ("k = 5", "Mass", "Oats"), 8.1: ("k = 9", "Cost", "Rye")})


def test_a_title_in_the_frame_is_over_every_column(press):
    draw(press, GROUPED.replace("|\n", "|\n---\n", 1), lefts=(100, 235, 270, 305, 345))
    put(press, "Northern plots", 278.5, base(1, 1), 0.5)
    check(press, {1.5: ("Northern plots", "Mass", "Oats"), 4.1: ("Northern plots", "Cost", "Rye")})


def test_rules_beside_a_group_head_show_its_columns(press):
    draw(press, GROUPED, lefts=LEFTS)
    put(press, "Grain", 300, base(1, 1))
    rule(press, 188, 298, base(1, 1) - 2)
    rule(press, 320, 356, base(1, 1) - 2)
    check(press, {1.5: ("Grain", "Mass", "Oats"), 4.5: ("Cost", "Oats")})


def test_a_unit_under_a_short_rule_is_that_of_all_its_columns(press):
    draw(press, GROUPED.replace("|\n", "", 1).replace("Cost", "Cost\n| Score | | | (euro)"), LEFTS)
    rule(press, 188, 356, base(1, 1) + 3)
    check(press, {3.5: ("Height", "Score", "Oats"), 4.5: ("Cost (euro)", "Oats")})


def test_heads_of_numbers_end_at_the_rule_that_takes_in_the_labels(press):
    heads = "| 0.9 | 0.8 | 0.7 | 0.6\n| 0.1 | 0.2 | 0.3 | 0.4"
    sketch = GROUPED.replace("Crop | Mass | Water | Height | Cost", heads)
    draw(press, sketch, lefts=(100, 140, 230, 320, 410))
    put(press, "Shares", 140, base(1, 1))
    rule(press, 138, 460, base(1, 1) + 3)
    check(press, {2.5: ("Shares", "0.8 0.2", "Oats")})


def test_dashed_vertical_rules_bound_a_group_head(press):
    draw(press, GROUPED, lefts=LEFTS)
    put(press, "Dry", 266, base(1, 1))
    for x in (180, 365):
        for y in range(START + 3, START + 58, 6):
            post(press, x, y, y + 3.5)
    check(press, {1.5: ("Dry", "Mass", "Oats"), 3.5: ("Dry", "Height", "Oats")})


def test_a_justified_head_stays_in_its_box(press):
    end = draw(press, PLAIN.replace("Water | Height", "Water | Height\n| | used"), lefts=LEFTS)
    put(press, "then", 322, base(1, 1), 1)
    for x in (185, 255, 325):
        post(press, x, START + 4, end)
    check(press, {5.5: ("Water then used", "Rye")})


def test_crowded_heads_between_the_lines_of_others_keep_their_columns(press):
    draw(press, "---\n| first\n/Crop\n/| day\n---\nOats | 1\nRye | 2\n---", LEFTS)
    right = 240
    for column, head in enumerate(["#plots", "#plants", "#seeds"]):
        right += pymupdf.get_text_length(f" {head}", "tiro", SIZE)
        put(press, head, right + 2, base(1.5, 1), 1)
        for row in (3, 4):
            put(press, f"{row}{column}5", right, base(row, 2), 1)
    check(press, {405: ("#plots", "Rye"), 315: ("#plants", "Oats"), 425: ("#seeds", "Rye")})


@pytest.mark.parametrize("first", ["12,345", "1.5 (0.2)"])
def test_whole_numbers_a_space_apart_are_two_cells(press, first):
    draw(press, "---\nCrop\n---\nOats\nRye\n---", LEFTS)
    for line, rules, texts in (
        (1, 1, ("Plants", "Seeds")),
        (2, 2, (first, "2,500")),
        (3, 2, (first, "3,500")),
    ):
        put(press, texts[0], 250, base(line, rules), 1)
        put(press, texts[1], 270, base(line, rules), 1)
    check(press, {3500: ("Seeds", "Rye")})


def test_two_columns_of_rotated_labels_are_kept_apart(press):
    rows = "\n".join(f"| | {crop} | {at}.5" for at, crop in enumerate(["Oats", "Rye", "Flax"] * 2))
    draw(press, f"---\n| | Crop | Mass\n---\n{rows}\n---", lefts=(100, 125, 150, 260))
    for name, x, line in (("North", 108, 4.5), ("Dry", 133, 3), ("Wet", 133, 6)):
        y = base(line, 2) - 2 + pymupdf.get_text_length(name, "tiro", SIZE) / 2
        put(press, name, x, y, rotate=90)
    check(press, {0.5: ("Mass", "North", "Dry", "Oats"), 5.5: ("Mass", "North", "Wet", "Flax")})


def test_a_short_vertical_rule_parts_two_columns_of_labels(press):
    sketch = """---
        Treatment of the seed and of the soil | | Mass
        ---
        None at all, as in the years before | | 1.5
        Only the seed, with the usual dose | | 2.5
        ---
        | Dry | 3.5
        /Both
        /| Wet | 4.5
        ---"""
    end = draw(press, sketch, lefts=(100, 140, 300))
    post(press, 134, end - 25, end)
    check(press, {4.5: ("Mass", "Both", "Wet")})


def test_rows_closer_than_their_type_is_high_stay_apart(press):
    draw(press, "---\nCrop | Mass | Water\n---\n|\n|\n---", LEFTS)
    for at, crop in enumerate(["Oats", "Rye", "Flax"]):
        for x, text in zip(LEFTS, (crop, f"{at}.1", f"{at}.2"), strict=False):
            put(press, text, x, base(2, 2) - 2 + 6.6 * at)
    check(press, {1.2: ("Water", "Rye"), 2.1: ("Mass", "Flax")})


def test_a_short_rule_between_a_head_and_a_number_is_no_fraction(press):
    draw(press, "---\n|\nOats\nRye\n---", LEFTS)
    for x, head, first in ((200, "A", "11.55"), (280, "B", "22.55")):
        put(press, head, x, base(1, 1), 0.5, font="tiit")
        rule(press, x - 10, x + 10, base(1, 1) + 3)
        put(press, first, x, base(2, 1), 0.5)
        put(press, first.replace("55", "66"), x, base(3, 1), 0.5)
    assert paths(table_of(press))[22.55][-1] == "Oats"


def test_sub_tables_beside_each_other_and_under_them_have_their_titles(press):
    press.line("Table 1: What the plots gave.", 235, START - 6, size=9)
    for at, (x, top) in enumerate([(90, START), (320, START), (200, START + 56)]):
        sketch = f"---\nCrop | Mass | Cost\n---\nOats | {at}.1 | {at}.2\nRye | {at}.3 | {at}.4\n---"
        end = draw(press, sketch, (x, x + 60, x + 120), x + 160, top, caption=False)
        put(press, f"({'abc'[at]}) Field {at}", x + 80, end + 9, 0.5)
    table = check(press, {1.4: ("Cost", "Rye"), 2.1: ("Mass", "Oats")})
    assert [grid.title for grid in table.grids] == ["(a) Field 0", "(b) Field 1", "(c) Field 2"]


def test_a_last_row_of_tight_numbers_is_no_note(press):
    draw(press, "---\nCrop\n---\nOats\nRye\n---\nAll\n---", LEFTS, right=260)
    for at in range(8):
        put(press, "ABCDEFGH"[at], 128 + 17 * at, base(1, 1), 0.5)
        for row, rules in ((2, 2), (3, 2), (4, 3)):
            put(press, f"{row}{at}.5", 128 + 17 * at, base(row, rules), 0.5)
    check(press, {47.5: ("H", "All")})


def test_a_justified_note_under_the_last_rule_is_no_row(press):
    end = draw(press, PLAIN, LEFTS)
    press.line("0 = none, 0.5 = some of the plants, 1 = all of them", 100, end + 8, SIZE, width=355)
    [grid] = check(press, {5.5: ("Water", "Rye")}).grids
    assert (grid.height, grid.width) == (3, 4)


@pytest.mark.parametrize(("words", "lefts"), [(("Table 1.",), (90,)), (("Table", "1."), (90, 125))])
def test_a_caption_with_wide_gaps_is_found(press, words, lefts):
    for word, x in zip(words, lefts, strict=True):
        put(press, word, x, START - 6, size=9)
    put(press, "What the plots gave in the first year of the trial", 148, START - 6, size=9)
    draw(press, PLAIN, caption=False)
    table = check(press, {5.5: ("Water", "Rye")})
    assert table.label == "Table 1" and table.caption.endswith("of the trial")


def test_a_caption_leaves_the_rows_over_it_that_end_an_earlier_table(press):
    rest = "---\nPeas | 1.125 | 2.125\nFlax | 3.125 | 4.125\nHemp | 5.125 | 6.125\n---"
    end = draw(press, rest, top=START - 20, caption=False)
    press.line("Table 2: What the plots gave.", 235, end + 12, size=9)
    draw(press, PLAIN, top=end + 22, caption=False)
    [table] = [block for block in of_kind(press.read(), "table") if block.label]
    assert paths(table)[5.5] == ("Water", "Rye")


def test_a_manuscript_has_a_widely_spaced_caption_and_a_watermark(tmp_path):
    press = Press(tmp_path)
    press.new_page()
    words = prose(24).split()
    for at, y in enumerate([*range(TOP, 150, 20), *range(270, 500, 20)]):
        press.line(" ".join(words[14 * at : 14 * at + 16]), LEFT, y, width=WIDTH)
    title = (
        "Table 1: What the plots gave in the first year of the trial, when they were sown late and"
    )
    press.line(title, LEFT, 165, width=WIDTH)
    press.line("not watered.", LEFT, 185)
    draw(press, PLAIN, top=190, caption=False)
    press.page.draw_circle((300, 260), 110, color=(0.9, 0.9, 0.9))
    assert check(press, {5.5: ("Water", "Rye")}).caption.endswith("not watered.")


def test_ordinals_in_the_margin_are_no_line_numbers(press):
    ordinals = ["1st", "2nd", "3rd", "4th", "5th", "6th"]
    rows = "\n".join(f"{name} sowing | {at}.5" for at, name in enumerate(ordinals, 1))
    draw(press, f"Sowing | Mass\n{rows}", lefts=(LEFT - 25, 260))
    check(press, {4.5: ("Mass", "4th sowing")})


def test_a_spread_in_small_type_keeps_its_decimals(press):
    draw(press, PLAIN, LEFTS)
    x = LEFTS[2] + 11
    for text, font in (("±0", "tiro"), (".", "tiit"), ("04", "tiro")):
        put(press, text, x, base(3, 2), size=5, font=font)
        x += pymupdf.get_text_length(text, font, 5)
    [cell] = table_of(press).find_cells(heads=["Water"], labels=["Rye"])
    assert (cell.value, cell.spread) == (5.5, 0.04)


def test_a_chart_close_under_an_open_table_is_left_out(press):
    sketch = "Crop | Mass | Water\n---\nOats | 1.5 | 2.5\nRye | 4.5 | 5.5"
    end = draw(press, sketch, LEFTS)
    for at, x in enumerate(LEFTS):
        put(press, f"{at}0", x, end + 15, size=5)
    press.page.draw_bezier((100, end + 20), (200, end + 90), (300, end + 10), (400, end + 80))
    assert check(press, {5.5: ("Water", "Rye")}).grids[0].height == 3


def test_rotated_heads_under_a_line_of_level_ones_are_read(press):
    end = draw(
        press,
        "---\n| 1 | 2 | 3\n|\n|\n|\n---\nOats | 1.5 | 2.5 | 3.5\nRye | 4.5 | 5.5 | 6.5\n---",
        LEFTS,
        caption=False,
    )
    press.line("Table 1: What the plots gave.", 235, end + 14, size=9)
    for x, head in zip(LEFTS[1:], ("Mass", "Water", "Height"), strict=False):
        put(press, head, x + 6, base(4, 1), rotate=90)
    assert "Water" in " ".join(paths(table_of(press))[5.5])


def test_a_wide_table_with_no_heads_is_doubted(press):
    rows = "Oats | 1.5 | 2.5 | 3.5\nRye | 4.5 | 5.5 | 6.5\nFlax | 7.5 | 8.5 | 9.5"
    draw(press, f"---\n{rows}\n---", LEFTS)
    assert table_of(press).doubtful


def test_a_table_with_no_caption_and_results_for_heads_is_doubted(press):
    rows = "Oats | 1.5 | 2.5\n---\nRye | 4.5 | 5.5\nFlax | 7.5 | 8.5"
    draw(press, f"---\n{rows}\n---", LEFTS, caption=False)
    assert table_of(press).doubtful


def test_a_space_in_a_group_head_over_a_column_s_edge_does_not_cut_it(press):
    draw(press, GROUPED, lefts=(100, 190, 216, 250, 290))
    put(press, "Crop", 100, base(1, 1))
    put(press, "Grown", 190, base(1, 1))
    put(press, "in pots", 190 + pymupdf.get_text_length("Grown", "tiro", SIZE) + 3.6, base(1, 1))
    rule(press, 190, 320, base(1, 1) + 3)
    check(press, {4.5: ("Grown in pots", "Cost", "Oats")})


def test_a_minus_sign_that_claims_to_be_a_space_is_read(press):
    draw(press, PLAIN, LEFTS)
    font = disguised_font("F9", "symb", {" ": "minus"})
    writer = pymupdf.TextWriter(press.page.rect)
    writer.append((LEFTS[2] - 4.5, base(3, 2)), " ", font, SIZE)
    writer.write_text(press.page)
    check(press, {-5.5: ("Water", "Rye")})


def test_a_row_of_answers_over_a_rule_is_not_new_heads(press):
    sketch = """---
Stage | Setting | Oats | Rye
---
Sowing | depth | 2.5 | 3.5
| drilled | no | no
---
Harvest | height | 4.5 | 5.5
| moisture | 6.5 | 7.5
---"""
    draw(press, sketch, lefts=LEFTS)
    check(press, {5.5: ("Rye", "Harvest", "height")})
