"""The dense results tables of machine-learning papers.

The sketches are those of `test_table_styles`.
"""

import pytest

from paperlathe.tables.numbers import read_number
from paperlathe_ingest.pdf.fonts import UNKNOWN, face_of
from paperlathe_ingest.pdf.mislabelled import Metrics, relabel
from tests.pdf.test_journal_styles import press
from tests.pdf.test_table_structure import LEFTS, base, check, paths, post, put, rule
from tests.pdf.test_table_styles import PITCH, PLAIN, SIZE, START, draw, table_of

__all__ = ["press"]

CASES = {
    "results over the first rule are no heads": (
        """Rank | Model | Dev | Test
        | Lead | 1.5 | 2.5
        | Full | 3.5 | 4.5
        ---
        8 | Thin | 5.5 | 6.5
        9 | Wide | 7.5 | 8.5
        ---""",
        {3.5: ("Dev", "Full"), 8.5: ("Test", "9", "Wide")},
    ),
    "fine settings that come again name the rows": (
        """---
        Model | Level | Dev | Test
        ---
        Thin | 2.25 | 1.5 | 2.5
        Wide | 2.25 | 3.5 | 4.5
        Thin | 3.75 | 5.5 | 6.5
        Wide | 3.75 | 7.5 | 8.5
        ---""",
        {6.5: ("Test", "Thin", "3.75")},
    ),
    "sizes tell rows of one name apart": (
        """---
        Model | Params | Dev | Test
        ---
        Thin | 125 | 1.5 | 2.5
        Wide | 127 | 3.5 | 4.5
        Thin | 351 | 5.5 | 6.5
        Wide | 358 | 7.5 | 8.5
        ---""",
        {6.5: ("Test", "Thin", "351")},
    ),
    "results do not, whatever rows they tell apart": (
        """---
        Model | Time | Dev | Test
        ---
        Thin | 12.5 | 1.5 | 2.5
        Thin | 12.7 | 3.5 | 4.5
        Wide | 35.1 | 5.5 | 6.5
        Wide | 35.8 | 7.5 | 8.5
        ---""",
        {35.1: ("Time", "Wide")},
    ),
    "words after the results name the rows": (
        """---
        Model | Dev | Test | Metric
        ---
        Thin | 1.5 | 2.5 | Loss
        Thin | 3.5 | 4.5 | Error
        Wide | 5.5 | 6.5 | Loss
        Wide | 7.5 | 8.5 | Error
        ---""",
        {4.5: ("Test", "Thin", "Error")},
    ),
    "a number centred between rules is that of its group": (
        """---
        Model | Depth | Dev | Test
        ---
        Thin | | 1.1 | 2.1
        Wide | 7 | 1.2 | 2.2
        Deep | | 1.3 | 2.3
        ---
        Thin | | 1.4 | 2.4
        Wide | 10 | 1.5 | 2.5
        Deep | | 1.6 | 2.6
        ---""",
        {2.6: ("Test", "Deep", "10")},
    ),
    "heads come again with a letter missing": (
        """---
        Draft = 9 | News | Dolly-15k | Code
        ---
        Thin | 1.5 | 2.5 | 3.5
        Wide | 4.5 | 5.5 | 6.5
        ---
        Draft = 7 | News | Dolly-15 | Code
        ---
        Thin | 1.1 | 2.1 | 3.1
        Wide | 4.1 | 5.1 | 6.1
        ---""",
        {5.1: ("Dolly-15", "Wide")},
    ),
    "a plus sign ends a name": (
        """---
        Model | Kept | Dev | Test
        ---
        Full | No | 1.1 | 2.1
        Thin | No | 1.2 | 2.2
        Wide | Some | 1.3 | 2.3
        Thin+ | No | 1.4 | 2.4
        Wide+ | Some | 1.5 | 2.5
        ---""",
        {2.5: ("Test", "Wide+", "Some")},
    ),
    "a section between rules is sure": (
        """---
        Model | Dev | Test
        ---
        Full | 1.1 | 2.1
        ---
        Pruned
        ---
        Thin | 1.2 | 2.2
        Wide | 1.3 | 2.3
        ---""",
        {2.3: ("Test", "Pruned", "Wide")},
    ),
}


@pytest.mark.parametrize(("sketch", "wanted"), CASES.values(), ids=CASES)
def test_numbers_are_in_place_and_not_doubted(press, sketch, wanted):
    draw(press, sketch, LEFTS)
    assert not check(press, wanted).doubtful


@pytest.mark.parametrize(
    "text",
    [
        "76.3 -1.2",
        "76.3 +1.2",
        "76.3↑1.2",
        r"$76.3_{\uparrow 1.2}$",
        r"$\mathbf{76.3}^{\downarrow 1.2}$",
        r"76.3 ($\downarrow$ 1.2)",
        r"76.3% (1.2% $\uparrow$)",
    ],
)
def test_a_gain_after_a_result_is_no_spread(text):
    assert read_number(text)[:2] == (76.3, None)


def test_a_range_is_no_result_with_a_loss():
    assert [read_number(text) for text in ("1.0-0.1", "1.2 -3.4", "3.4 - 1.2")] == [None] * 3
    assert read_number(r"76.3 (1.2) $\uparrow$")[:2] == (76.3, 1.2)


def test_a_loss_stays_in_its_results_cell(press):
    rows = "Thin | 51.5 | 52.5 -0.2\nWide | 53.5 | 54.5 -1.7\nDeep | 55.5 | 56.5 +0.3"
    draw(press, f"---\nModel | Dev | Avg\n---\n{rows}\n---", LEFTS)
    table = check(press, {54.5: ("Avg", "Wide"), 56.5: ("Avg", "Deep")})
    assert (table.grids[0].width, table.doubtful) == (3, False)


def test_a_second_number_in_small_type_is_the_spread(press):
    draw(press, PLAIN, LEFTS)
    put(press, "0.4", LEFTS[2] + 12, base(3, 2), size=5)
    [cell] = table_of(press).find_cells(heads=["Water"], labels=["Rye"])
    assert (cell.value, cell.spread) == (5.5, 0.4)


@pytest.mark.parametrize("head", ["Dev", ""])
def test_results_a_space_from_their_labels_are_parted_or_doubted(press, head):
    rows = "\n".join(f"Net-{n} 7{n}.5 | 8{n}.5 | 9{n}.5" for n in range(1, 5))
    draw(press, f"---\nNet | Test | Hard\n---\n{rows}\n---", (100, 150, 190))
    put(press, head, 127, base(1, 1), align=0.5)
    table = table_of(press)
    assert paths(table).get(72.5) == (("Dev", "Net-2") if head else None)
    assert table.doubtful == (not head)


def test_a_label_between_rows_has_a_column_though_a_head_runs_across(press):
    rows = "\n".join(f"| {n}.25% | {n}.1 | {n}.2" for n in range(1, 5))
    heads = "Oversubscription | | Dev | Test"
    draw(press, f"---\n{heads}\n---\n{rows}\n---", (100, 140, 260, 330))
    put(press, "Warm-up", 100, base(3.5, 2))
    check(press, {3.2: ("Test", "Warm-up", "3.25%")})


def test_runs_of_heads_leave_out_a_last_column_of_their_own(press):
    rows = "Thin | 1.1 | 1.2 | 1.3 | 1.4 | 1.5\nWide | 2.1 | 2.2 | 2.3 | 2.4 | 2.5"
    heads = "| Wrong answers | | All the categories\n| Dev | Test | Dev | Test | Tokens"
    draw(press, f"---\n{heads}\n---\n{rows}\n---", (100, 190, 225, 260, 290, 340))
    check(press, {2.4: ("All the categories", "Test", "Wide"), 2.5: ("Tokens", "Wide")})


def test_vertical_rules_in_the_body_part_the_groups(press):
    rows = [f"Net{n} | " + " | ".join(f"{n}.{at}" for at in range(1, 7)) for n in (1, 2)]
    lefts = (100, 190, 204, 218, 240, 254, 268)
    end = draw(press, "\n".join(["---", "Data", "---", *rows, "---"]), lefts, 285)
    for x, head in ((186, "RT"), (236, "QA")):
        post(press, x, base(1, 2), end)
        put(press, head, x + 23, base(1, 1), align=0.5)
    check(press, {2.1: ("RT", "Net2"), 2.3: ("RT", "Net2"), 2.4: ("QA", "Net2")})


def test_two_levels_of_heads_come_again_under_the_first_level(press):
    rows = "Thin | {0}.1 | {0}.2 | {0}.3 | {0}.4\nWide | {0}.5 | {0}.6 | {0}.7 | {0}.8"
    heads = "\nModel | Vote | Mean | Half | Most\n---\n"
    draw(press, f"---\n|\n|{heads}{rows.format(1)}\n---\n|{heads}{rows.format(2)}\n---", LEFTS)
    for x, top, middle in ((232, "Base", "Pooled"), (372, "Ours", "Pruned")):
        for text, y in ((top, base(1, 1)), (middle, base(2, 1)), (middle, base(6, 3))):
            put(press, text, x, y, align=0.5)
            rule(press, x - 45, x + 50, y + 3.6)
    check(press, {2.8: ("Ours", "Pruned", "Most", "Wide")})


def test_rotated_heads_need_no_rule_over_them(press):
    rows = "Thin | 1.5 | 2.5 | 3.5\nWide | 4.5 | 5.5 | 6.5"
    end = draw(press, f"Model\n---\n{rows}\n---", LEFTS, top=START + 20, caption=False)
    for x, head in zip(LEFTS[1:], ("Agents", "Physics", "Space"), strict=False):
        put(press, head, x + SIZE, START + 20 + PITCH, rotate=90)
    press.line("Table 1: What the nets gave.", 235, end + 14, size=9)
    check(press, {5.5: ("Physics", "Wide")})


def test_a_ruled_table_may_stand_far_under_its_caption(press):
    press.line("Table 1: What the nets gave.", 235, START - 6, size=9)
    draw(press, PLAIN, LEFTS, top=START + 32, caption=False)
    assert table_of(press).label == "Table 1"


def test_a_chart_beside_the_table_is_no_part_of_it(press):
    draw(press, PLAIN, (200, 240, 270, 300), 340)
    press.page.draw_polyline([(400, START), (430, START + 40), (480, START + 10)])
    for line in (1, 2, 3):
        put(press, f"0.{line}", 380, base(line, 2))
    table = table_of(press)
    assert (table.grids[0].width, table.doubtful) == (4, False)


def test_results_that_were_read_as_heads_are_doubted(press):
    sketch = (
        "---\nModel | Dev | Test\n| 1.5 | 2.5\n| 3.5 | 4.5\n---\nThin | 5.5 | 6.5\nWide | 7.5 | 8.5"
    )
    draw(press, f"{sketch}\n---", LEFTS)
    assert table_of(press).doubtful


def test_the_ticks_of_bbding_are_known():
    face, size = face_of("bbding", False, False), Metrics(0.8, 0, 0.7)
    assert [relabel("ABCDEF+bbding", f"enc-{n}", UNKNOWN, face, size)[0] for n in (33, 37)] == [
        "✓",
        "✗",
    ]


def test_a_bracketed_pair_of_settings_is_no_spread(press):
    rows = "Relative position buckets | 125\nAdam eps | 1e-6\nAdam betas | (0.9, 0.98)\nClip | 2.0"
    draw(press, f"---\nSetting | Base\n---\n{rows}\n---", LEFTS)
    assert [cell.text for cell in table_of(press).find_cells(labels=["Adam eps"])] == ["1e-6"]


def test_a_broken_word_ends_the_line_of_a_justified_head(press):
    rows = "Thin | 1.5 | | 2.5\nWide | 3.5 | | 4.5"
    heads = "Model | Tiny | (base- | Ours\n| line)"
    draw(press, f"---\n{heads}\n---\n{rows}\n---", (100, 190, 220, 260))
    assert paths(table_of(press))[3.5][0].replace("-", "") == "Tiny (baseline)"
