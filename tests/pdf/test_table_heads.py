"""What is a head, a label, a section or data, and when that is in doubt.

The sketches are those of `test_table_styles`.
"""

import pytest

from tests.pdf.test_journal_styles import press
from tests.pdf.test_table_structure import check, post, put, rule
from tests.pdf.test_table_styles import START, draw, table_of

__all__ = ["press"]

CASES = {
    "words between two rules over unruled numbers are heads": (
        """---
        | Spring | Autumn
        ---
        Crop | Dry / wet | Dry / wet
        ---
        Oats | 1.5 | 2.5
        Rye | 4.5 | 5.5
        Flax | 7.5 | 8.5
        ---""",
        {5.5: ("Autumn", "Dry / wet", "Rye")},
    ),
    "one unit under all the heads is a head": (
        """---
        Crop | Spring | Autumn
        ---
        | Mean mass | Mean mass
        Oats | 1.5 | 2.5
        Rye | 4.5 | 5.5
        ---""",
        {5.5: ("Autumn", "Mean mass", "Rye")},
    ),
    "words that tell apart columns with the same head are heads": (
        """---
        Farm | Hill | Hill | Dale
        ---
        Plot | East | West | East
        ---
        Oats | 1.5 | 2.5 | 3.5
        ---
        Rye | 4.5 | 5.5 | 6.5
        ---""",
        {5.5: ("Hill", "West", "Rye")},
    ),
    "new heads stand over labels that start again": (
        """---
        Field | Mass | Water
        ---
        Oats | 1.5 | 2.5
        Rye | 4.5 | 5.5
        ---
        Barn | Loss | Damp
        ---
        Oats | 6.5 | 7.5
        Rye | 8.5 | 9.5
        ---""",
        {5.5: ("Water", "Rye"), 9.5: ("Damp", "Rye")},
    ),
    "a ruled row of named values is no row of heads": (
        """---
        Crop | Mass | Water
        ---
        Oats | 1.5 | 2.5
        ---
        | p < 0.01 | p < 0.05
        ---
        Rye | 4.5 | 5.5
        ---
        Flax | 7.5 | 8.5
        ---""",
        {5.5: ("Water", "Rye"), 7.5: ("Mass", "Flax")},
    ),
    "a row of totals with no label is no part of the next heads": (
        """---
        Field | Sown | Grown
        ---
        Oats | 15 | 25
        Rye | 45 | 55
        ---
        | 60 | 80
        /
        /
        Barn | Sown | Grown
        ---
        Oats | 16 | 26
        Rye | 46 | 56
        ---""",
        {56: ("Grown", "Rye")},
    ),
    "a first row of whole numbers with two labels is data": (
        """---
        | | Mass | Water
        ---
        Clay | Oats | 51 | 52
        ---
        Sand | Rye | 61 | 62
        Loam | Flax | 71 | 72
        ---""",
        {52: ("Water", "Clay", "Oats"), 72: ("Water", "Loam", "Flax")},
    ),
    "a sentence over the top rule heads no column": (
        """Times are in days, and the best is bold
        ---
        Crop | Mass | Water
        ---
        Oats | 1.5 | 2.5
        Rye | 4.5 | 5.5
        ---""",
        {1.5: ("Mass", "Oats")},
    ),
    "totals under a rule are in no section": (
        """---
        Crop | Mass | Water
        ---
        *Cereals
        Oats | 1.5 | 2.5
        Rye | 3.5 | 4.5
        ---
        *Pulses
        Peas | 5.5 | 6.5
        Beans | 7.5 | 8.5
        ---
        Total | 18.5 | 22.5
        ---""",
        {8.5: ("Water", "Pulses", "Beans"), 22.5: ("Water", "Total")},
    ),
}


@pytest.mark.parametrize(("sketch", "wanted"), CASES.values(), ids=CASES)
def test_heads_and_labels(press, sketch, wanted):
    draw(press, sketch)
    check(press, wanted)


DOUBTFUL = {
    "heads come again with no groups": "Crop | Mass | Water | Mass | Water\n---\n"
    "Oats | 1.5 | 2.5 | 3.5 | 3.6\nRye | 4.5 | 5.5 | 6.5 | 6.6",
    "a label leaves its bracket open": "Crop | Mass | Water\n---\nOats (sown | 1.5 | 2.5\n"
    "Late) | 4.5 | 5.5\nRye | 6.5 | 7.5",
}


@pytest.mark.parametrize("sketch", DOUBTFUL.values(), ids=DOUBTFUL)
def test_a_grid_that_makes_no_sense_is_doubtful(press, sketch):
    draw(press, f"---\n{sketch}\n---", lefts=(150, 230, 290, 350, 410))
    assert table_of(press).doubtful


def centred_table(press, lines, rules):
    """Each line is how far down it stands, and its texts by their middles."""
    press.line("Table 1: What the plots gave.", 235, START - 6, size=9)
    for down, texts in lines.items():
        for x, text in texts.items():
            put(press, text, x, START + down, align=0.5)
    for down in rules:
        rule(press, 150, 460, START + down)


def test_heads_that_are_centred_beside_each_other_are_one_row(press):
    lines = {
        12: {275: "Northern hill farms and their plots", 400: "Coast"},
        26: {240: "Upper", 310: "Lower"},
        30.5: {175: "Name", 400: "Dunes"},
        35: {240: "(old)", 310: "(new)"},
        49: {175: "Soil", 240: "clay", 310: "clay", 400: "sand"},
        63: {175: "Plots", 240: "3, 6 and 9", 310: "4, 5 and 8", 400: "39"},
        77: {175: "Seeds", 240: "600-900", 310: "700-800", 400: "7,314"},
    }
    centred_table(press, lines, [2, 16, 39, 53, 67, 81])
    check(press, {39: ("Coast", "Dunes", "Plots")})


def test_a_head_over_low_heads_is_their_group(press):
    lines = {
        12: {360: "Our plots"},
        17.5: {175: "Crop", 230: "Earlier"},
        23: {290: "Upper field", 360: "Middle field", 430: "Lower field"},
        37: {175: "Oats", 230: "1.5", 290: "2.5", 360: "3.5", 430: "4.5"},
        48: {175: "Rye", 230: "5.5", 290: "6.5", 360: "7.5", 430: "8.5"},
    }
    centred_table(press, lines, [2, 27, 52])
    check(press, {1.5: ("Earlier", "Oats"), 8.5: ("Our plots", "Lower field", "Rye")})


def test_a_line_of_a_head_that_goes_on_in_lower_case_keeps_its_column(press):
    press.line("Table 1: What the plots gave.", 235, START - 6, size=9)
    lines = {
        12: ["Crop", "Total", "Share of the mass", "", "Total", "Share of the water", ""],
        21: ["", "mass", "", "", "water", "", ""],
        30: ["", "(g)", "Top", "Root", "(g)", "Top", "Root"],
        44: ["Oats", "1.5", "2.5", "3.5", "4.5", "5.5", "6.5"],
        55: ["Rye", "1.6", "2.6", "3.6", "4.6", "5.6", "6.6"],
    }
    for down, texts in lines.items():
        for at, text in enumerate(texts):
            put(press, text, 150 + 45 * at, START + down)
    for down in (2, 34, 59):
        rule(press, 150, 460, START + down)
    for left in (240, 375):
        rule(press, left, left + 80, START + 16)
    check(press, {1.5: ("Total mass (g)", "Oats"), 6.6: ("Share of the water", "Root", "Rye")})


def test_a_lone_head_in_the_middle_of_the_table_covers_all_the_groups_under_it(press):
    middles = (215, 245, 290, 320, 360, 390, 445)
    lines = {
        12: {305: "Fields"},
        22: {230: "Northern", 305: "Eastern", 375: "Southern", 445: "West"},
        32: dict(zip(middles, ("Dry", "Wet") * 4, strict=False)),
        46: {165: "Oats"} | {x: f"{at}.5" for at, x in enumerate(middles)},
        57: {165: "Rye"} | {x: f"{at}.6" for at, x in enumerate(middles)},
    }
    centred_table(press, lines, [2, 36, 61])
    north, east = ("Fields", "Northern", "Dry", "Oats"), ("Fields", "Eastern", "Wet", "Rye")
    check(press, {0.5: north, 3.6: east})


def test_a_lone_head_covers_the_low_heads_beside_a_centred_one(press):
    middles = (230, 280, 330, 380, 430)
    lines = {
        12: {330: "Yield"},
        17.5: {175: "Crop"},
        23: dict(zip(middles, ("Hill", "Dale", "Fen", "Moor", "Average"), strict=True)),
        37: {175: "Oats"} | {x: f"{at}.5" for at, x in enumerate(middles)},
        48: {175: "Rye"} | {x: f"{at}.6" for at, x in enumerate(middles)},
    }
    centred_table(press, lines, [2, 27, 52])
    check(press, {0.5: ("Yield", "Hill", "Oats"), 3.6: ("Yield", "Moor", "Rye")})


def test_a_ruled_lone_head_that_gets_one_column_is_doubtful(press):
    rows = "Oats | 1.5 | 2.5 | 3.5\nRye | 4.5 | 5.5 | 6.5"
    draw(press, f"---\n| Site\n---\nCrop | Hill | Dale | Fen\n---\n{rows}\n---")
    for x in (147, 247, 317, 387, 460):
        post(press, x, START + 4, START + 60)
    assert table_of(press).doubtful
