"""Where a table ends, and how it falls into columns, rows and cells.

The sketches are those of `test_table_styles`.
"""

import pytest

from tests.pdf.printing import of_kind
from tests.pdf.test_flow import LEFT
from tests.pdf.test_journal_styles import WIDTH, press
from tests.pdf.test_table_structure import LEFTS, base, check, post, put, rule
from tests.pdf.test_table_styles import PITCH, PLAIN, SIZE, START, draw, table_of

__all__ = ["press"]

CASES = {
    "a head that is an algorithm's name is no caption": (
        """---
        Crop | Algorithm 1 | Algorithm 2 | Ours
        ---
        Oats | 1.5 | 2.5 | 3.5
        Rye | 4.5 | 5.5 | 6.5
        ---""",
        {2.5: ("Algorithm 2", "Oats"), 6.5: ("Ours", "Rye")},
    ),
    "nor is such a label": (
        """---
        Method | Mass | Water | Height
        ---
        Algorithm 1 | 1.5 | 2.5 | 3.5
        ---
        Algorithm 2 | 4.5 | 5.5 | 6.5
        ---""",
        {2.5: ("Water", "Algorithm 1"), 4.5: ("Mass", "Algorithm 2")},
    ),
    "a bold line over a bracketed label is a section": (
        """---
        Term | Mass | Water | Height
        ---
        *Fixed effects
        (Intercept) | 1.5 | 2.5 | 3.5
        Rain | 4.5 | 5.5 | 6.5
        ---""",
        {1.5: ("Mass", "Fixed effects", "(Intercept)"), 5.5: ("Water", "Fixed effects", "Rain")},
    ),
    "a lone line over rows that come again is a section": (
        """---
        Cause | Mass | Water | Height
        ---
        Drought
        plots | 1.5 | 2.5 | 3.5
        Mean | 4.5 | 5.5 | 6.5
        Wildfire
        plots | 7.5 | 8.5 | 9.5
        Mean | 7.1 | 8.1 | 9.1
        ---""",
        {1.5: ("Mass", "Drought", "plots"), 8.1: ("Water", "Wildfire", "Mean")},
    ),
    "a sign with no spread after it takes none from the next row": (
        """---
        Crop | Mass | Water
        ---
        Oats | 1.5 ± | 2.5 ±
        Rye | 3.5 ± 0.2 | 4.5 ± 0.1
        Flax | 5.5 ± 0.3 | 6.5 ± 0.4
        ---""",
        {3.5: ("Mass", "Rye"), 4.5: ("Water", "Rye")},
    ),
    "citations name rows of their own": (
        """---
        Work | Tool | Score
        ---
        Ours | Spade | 1.5
        [25] | Spade | 2.5
        [26] | Rake | 3.5
        [27] | Hoe | 4.5
        [28] | Fork | 5.5
        ---""",
        {1.5: ("Score", "Ours", "Spade"), 2.5: ("Score", "[25]", "Spade")},
    ),
    "a group's label hangs beside its second row": (
        """---
        Question | Used | Mean | Spread
        ---
        Plots sown with | Yes | 1.5 | 2.5
        _Oats | No | 3.5 | 4.5
        /
        Summer yield of | Yes | 5.5 | 6.5
        _Rye | No | 7.5 | 8.5
        ---""",
        {
            1.5: ("Mean", "Plots sown with Oats", "Yes"),
            8.5: ("Spread", "Summer yield of Rye", "No"),
        },
    ),
    "a label of two lines opens a long group and a short one": (
        """---
        Kind | Event | Dry | Wet
        ---
        Field | Sown | 1.5 | 2.5
        Counts | Grown | 3.5 | 4.5
        | Cut | 5.5 | 6.5
        ---
        Barn | Dried | 7.5 | 8.5
        Weights | Sold | 7.1 | 8.1
        ---""",
        {6.5: ("Wet", "Field Counts", "Cut"), 7.5: ("Dry", "Barn Weights", "Dried")},
    ),
    "a fold's number stands at one of its two middle rows": (
        """---
        Crop | Fold | Mass | Water
        ---
        Oats | | 1.1 | 2.1
        Rye | 1 | 1.2 | 2.2
        Flax | | 1.3 | 2.3
        Peas | | 1.4 | 2.4
        ---
        Oats | | 3.1 | 4.1
        Rye | 2 | 3.2 | 4.2
        Flax | | 3.3 | 4.3
        Peas | | 3.4 | 4.4
        ---""",
        {1.4: ("Mass", "Peas", "1"), 4.1: ("Water", "Oats", "2")},
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_a_sketch_is_cut_as_it_is_printed(press, name):
    sketch, wanted = CASES[name]
    draw(press, sketch, LEFTS)
    check(press, wanted)


def test_further_lines_of_a_cell_among_the_numbers_are_no_sections(press):
    rows = [f"{name} | 201{at} | 76 | {at}.5\n| | Dry ones: 50" for at, name in enumerate("ABC")]
    sketch = "---\nStudy | Year | Plots | Mass\n---\n" + "\n".join(rows) + "\n---"
    draw(press, sketch, (100, 190, 252, 345))
    assert table_of(press).find_cells(heads=["Plots"], labels=["A"])[0].text == "76 Dry ones: 50"


def lattice(press, rows, edges=(100, 190, 260, 330)):
    """Each cell is a list of lines, centred in its box. A tab fills a justified line."""
    put(press, "Table 1: What the plots gave.", 215, START - 6, 0.5, size=9)
    y = START
    for row in rows:
        height = max(map(len, row)) * PITCH + 4
        rule(press, edges[0], edges[-1], y)
        for at, lines in enumerate(row):
            for down, line in enumerate(lines):
                level = y + height / 2 + (down - (len(lines) - 1) / 2) * PITCH + SIZE / 4
                first, _, last = line.partition("\t")
                put(press, first, edges[at] + 3, level)
                put(press, last, edges[at + 1] - 3, level, 1)
        y += height
    rule(press, edges[0], edges[-1], y)
    for x in edges:
        post(press, x, START, y)


def test_all_lines_in_a_drawn_box_are_one_cell(press):
    rows = [
        [["Kind\tof", "plot"], ["Mass"], ["Water"]],
        [["Northern\tSlope", "Field"], ["1.5"], ["2.5"]],
        [["Southern\tMarsh", "Meadow"], ["3.5"], ["4.5"]],
        [["Yard"], ["5.5"], ["6.5"]],
    ]
    lattice(press, rows)
    table = check(press, {1.5: ("Mass", "Northern Slope Field"), 6.5: ("Water", "Yard")})
    assert table.grids[0].width == 3


def test_numbers_over_each_other_in_a_box_are_rows(press):
    single = [
        [[name], [f"{at}.1"], [f"{at}.2"]] for at, name in enumerate(["Flax", "Peas", "Kale"])
    ]
    stacked = [["Oats", "Rye"], ["7.5", "8.5"], ["7.1", "8.1"]]
    lattice(press, [[["Crop"], ["Mass"], ["Water"]], *single, stacked])
    check(press, {8.5: ("Mass", "Rye"), 7.1: ("Water", "Oats")})


def narrow_boxes(press, *cells):
    """Each cell's lines are parted by spaces."""
    pairs = zip(["Oats", "Rye", "Flax"], cells[::2], cells[1::2], strict=True)
    rows = [[[name], mass.split(), water.split()] for name, mass, water in pairs]
    lattice(press, [[["Crop"], ["Mass"], ["Rain"]], *rows], (150, 220, 248, 276))


@pytest.mark.parametrize(
    "cells",
    [
        ("0.61 25", "0.712 5", "0.62 50", "0.725 1", "0.63 75", "0.737 5"),
        ("0.61 25", "0.71 25", "0.62 50", "0.72 51", "0.63 05", "0.7 37 5"),
    ],
)
def test_a_number_wrapped_in_a_narrow_box_is_whole(press, cells):
    narrow_boxes(press, *cells)
    check(press, {0.6125: ("Mass", "Oats"), 0.7251: ("Rain", "Rye"), 0.7375: ("Rain", "Flax")})


def test_a_count_under_a_result_is_not_its_last_digits(press):
    narrow_boxes(press, "0.61 25", "0.71 25", "0.62 50", "0.72 51", "0.63 75", "0.73 75")
    table = table_of(press)
    assert "0.61" in table.text and "0.6125" not in table.text


def test_a_rule_typed_as_hyphens_is_no_head(press):
    rows = "Oats | 1.5 | 2.5 | 3.5\nRye | 4.5 | 5.5 | 6.5"
    draw(
        press,
        f"---\n| | Yield\n| {'-' * 62}\nCrop | Mass | Water | Height\n---\n{rows}\n---",
        LEFTS,
    )
    check(press, {1.5: ("Yield", "Mass", "Oats"), 6.5: ("Yield", "Height", "Rye")})


def test_an_interval_without_its_comma_is_one_cell(press):
    rows = "Oats | 1.5 (1.25 1.75) | 2.5 (2.25 2.75)\nRye | 4.5 (4.25 4.75) | 5.5 (5.25 5.75)"
    draw(press, f"---\nCrop | Mass | Water\n---\n{rows}\n---", LEFTS)
    assert table_of(press).grids[0].width == 3


def test_speed_ups_a_space_apart_are_cells_of_their_own(press):
    rows = "Oats | 11.5 | 12.5\nRye | 14.5 | 15.5\nGain | 21.25× | 22.75×"
    draw(press, f"---\nCrop | Old | New\n---\n{rows}\n---", (100, 190, 215))
    check(press, {22.75: ("New", "Gain")})


def test_a_stamp_down_the_margin_is_no_part_of_the_table(press):
    draw(press, PLAIN)
    put(
        press, "Fetched from the county library on a day in May. " * 4, 575, 150, size=6, rotate=270
    )
    put(press, "Mass of grain", 160, 420, size=7, rotate=90)
    rule(press, 170, 400, 440)
    assert table_of(press).box[2:] < (470, 300)


def test_a_page_number_beside_the_rules_is_no_cell(press):
    draw(press, PLAIN)
    put(press, "21", 500, base(2, 2))
    assert 21 not in [cell.value for cell in table_of(press).find_cells()]


def test_a_title_wider_than_its_table_is_the_captions(press):
    put(press, "Table 1:", 280, START - 22, 0.5, size=9)
    put(
        press,
        "What the plots gave in the three years  of the trial at the upper farm",
        280,
        START - 6,
        0.5,
        size=9,
    )
    sketch = "---\nCrop | Mass\n---\nOats | 1.5\nRye | 4.5\n---"
    draw(press, sketch, (240, 290), right=320, caption=False)
    assert "upper farm" in check(press, {4.5: ("Mass", "Rye")}).caption


def test_labels_between_open_rows_have_a_column_under_a_shared_head(press):
    rows = (f"| {name} | {at}.5\n/" for at, name in enumerate(["Oats", "Rye"] * 2))
    draw(press, "---\n| | Mass\n---\n" + "\n".join(rows) + "\n---", (100, 150, 220))
    put(press, "Plots and their crops", 105, base(1, 1))
    for name, line in (("North", 2.75), ("South", 5.75)):
        put(press, name, 100, base(line, 2))
    check(press, {0.5: ("Mass", "North", "Oats"), 3.5: ("Mass", "South", "Rye")})


def test_a_bare_name_in_a_chart_is_no_table(press):
    put(press, "Algorithm 2", 300, START, size=7)
    assert not of_kind(press.read(), "table")


def test_short_rules_show_an_outer_label_that_others_run_across(press):
    rows = "Direct sowing here | | 1.5\n---\n| Early | 2.5\nPlanted | Middle | 3.5\n| Late | 4.5"
    draw(press, f"---\nWay of starting it | | Mass\n---\n{rows}\n---", (100, 131, 220))
    for line in (3, 4):
        rule(press, 128, 460, base(line, 3) + 3)
    check(press, {2.5: ("Mass", "Planted", "Early"), 4.5: ("Mass", "Planted", "Late")})


def test_long_labels_run_into_a_column_of_few_numbers(press):
    long = "\n".join(f"Mass of the grain in year {at} | | {at}.5 | {at}.25" for at in range(1, 7))
    rows = f"North | 48 | 7.5 | 7.25\nSouth | 36 | 8.5 | 8.25\n{long}"
    draw(press, f"---\nPlot | Total | Dry | Wet\n---\n{rows}\n---", (100, 160, 220, 280))
    check(press, {48: ("Total", "North"), 8.5: ("Dry", "South")})


def test_a_bracket_in_line_with_its_column_is_a_cell(press):
    rows = "Oats | 1.5 | (2, 4)\nRye | 4.5 | (4, 8)\nFlax | 125.25 | (6, 8)\nPeas | 2.5 | (1, 2)"
    draw(press, f"---\nCrop | Mass | Setting\n---\n{rows}\n---", (100, 190, 215))
    check(press, {125.25: ("Mass", "Flax")})


def test_a_sections_name_has_a_hanging_line(press):
    rows = "Yes | 1.5 | 2.5\nNo | 3.5 | 4.5"
    body = f"*Drained\n{rows}\n*Watered Every\n|\n{rows.replace('.5', '.25')}"
    draw(press, f"---\nPlots | Mass | Water\n---\n{body}\n---", LEFTS)
    put(press, "Day", LEFTS[0] + SIZE, base(6, 2), font="tibo")
    check(press, {1.25: ("Mass", "Watered Every Day", "Yes")})


def test_a_number_broken_at_its_point_is_one_number(press):
    rows = [[["Oats"], ["0.", "3252"], ["2.5"]], [["Rye"], ["3.5"], ["4.5"]]]
    lattice(press, [[["Crop"], ["Mass"], ["Water"]], *rows, [["Flax"], ["5.5"], ["6.5"]]])
    check(press, {0.3252: ("Mass", "Oats")})


def test_a_small_caption_keeps_the_step_of_the_body(press):
    y = draw(press, PLAIN, caption=False)
    first = (
        "Table 1: What the plots gave in the three years of the trial at the upper farm, where the"
    )
    press.line(first, LEFT, y + 16, size=8, width=WIDTH)
    press.line("soil is thin.", LEFT, y + 28, size=8)
    assert table_of(press).caption.endswith("soil is thin.")
