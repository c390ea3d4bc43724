"""Grids: how they are built from a reader's cells, looked up and quoted."""

from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from paperlathe.document import Block
from paperlathe.retrieval.quotes import QuoteFinder
from paperlathe.retrieval.table_rows import heads_above
from paperlathe.tables import RawCell, build_grid, place_rows, table_block
from paperlathe.tables.numbers import read_number

RESULTS = [
    ["", "", RawCell("Barley", column_span=2), RawCell("Millet", column_span=2)],
    ["Size", "Mesh", "Yield", "Purity", "Yield", "Purity"],
    ["Coarse", "1", r"$77.8 \pm 0.4$", "70.1", "64.5", "58.3"],
    ["", "2", "78.8", "71.1", "65.5", "59.3"],
    ["Fine", "1", "**81.9**", "73.6", "66.2", "$|x|$"],
    ["", "2", "82.9", "74.6", "67.2", "60.8"],
]


def grid_of(rows, **options):
    return build_grid(place_rows(rows), **options)


def labels_of(grid):
    return [cell.labels for cell in grid.find()]


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("76.9", (76.9, None, None)),
        ("−.5", (-0.5, None, None)),
        ("1,234.5", (1234.5, None, None)),
        ("0,75", (0.75, None, None)),
        ("**12.5%**", (12.5, None, "%")),
        ("3.2M", (3.2, None, "M")),
        ("2e-4", (0.0002, None, None)),
        (r"$1.5 \times 10^{-3}$", (0.0015, None, None)),
        ("$10^{-3}$", (0.001, None, None)),
        (r"$\mathbf{76.9} \pm 2.5\%$", (76.9, 2.5, "%")),
        (r"$68.1_{\pm1.2}$", (68.1, 1.2, None)),
        ("4.5 (0.3)", (4.5, 0.3, None)),
        ("$31.4_{-0.9}^{+1.2}$", (31.4, 1.2, None)),
        (r"86.1$^{\dagger}$", (86.1, None, None)),
        ("7.1 (+1.2)", (7.1, None, None)),
        ("45 (23%)", (45, None, None)),
        ("3.1 (1.1-18.0)", (3.1, None, None)),
        *[(text, None) for text in ("T5", "1-5", "38.6/17.0", "$2^{10}$", "<0.01", "-", "1e999")],
    ],
)
def test_numbers(text, number):
    assert read_number(text) == number


def test_a_cell_is_found_by_its_heads_and_labels():
    block = table_block([grid_of(RESULTS)])
    [cell] = block.find_cells(["barley", "YIELD"], ["Coarse", "1"])
    assert (cell.value, cell.spread, cell.heads) == (77.8, 0.4, ("Barley", "Yield"))
    assert [each.value for each in block.find_cells(["Yield"], ["Fine", "2"])] == [82.9, 67.2]
    assert block.find_cells(["Oats"]) == []


def test_each_line_of_the_markdown_stands_alone():
    lines = grid_of(RESULTS).markdown.split("\n")
    heads = "| Size | Mesh | Barley / Yield | Barley / Purity | Millet / Yield | Millet / Purity |"
    assert lines[0] == heads
    assert lines[3] == "| Coarse | 2 | 78.8 | 71.1 | 65.5 | 59.3 |"
    assert lines[4].endswith(r"| $\vert x\vert$ |")


@pytest.mark.parametrize("at", range(3))
def test_a_label_in_any_row_of_its_group_names_them_all(at):
    rows = [[name * (row == at), "abc"[row], "1.5"] for name in "XY" for row in range(3)]
    grid = grid_of([["Set", "Part", "Score"], *rows])
    assert labels_of(grid) == list(product("XY", "abc"))


def test_a_blank_repeats_neither_a_tick_nor_a_label_over_a_rule():
    ticks = grid_of([["Aug", "Score"], ["✓", "1.5"], ["", "2.5"]])
    assert labels_of(ticks) == [("Aug: ✓",), ()]
    ruled = grid_of([["Set", "Score"], ["X", "1.5"], ["", "2.5"]], rules={1, 2})
    assert labels_of(ruled) == [("X",), ()]


def test_sections_nest_and_give_way_to_the_next():
    rows = [["Model", "Score"], ["Small"], ["Old"], ["a", "1.5"], ["New"], ["b", "2.5"]]
    grid = grid_of([*rows, ["Large"], ["Old"], ["c", "3.5"]], head_rows=1)
    paths = [("Small", "Old", "a"), ("Small", "New", "b"), ("Large", "Old", "c")]
    assert labels_of(grid) == paths


def test_a_block_stored_without_a_grid_opens():
    block = Block.model_validate_json('{"kind": "table", "text": "| a |\\n| --- |\\n| 1.5 |"}')
    assert (block.grids, block.find_cells()) == ((), [])
    assert QuoteFinder([block]).find("1.5").cells == []


def test_a_quote_comes_with_its_own_heads_and_labels():
    other = grid_of([["Mill", "Cost"], ["Stone", "9.25"]], title="(b) Costs")
    finder = QuoteFinder([table_block([grid_of(RESULTS), other], caption="Table 1: Sieves")])
    assert finder.find("71.1 | 65.5").cells == [
        ["Size", "Mesh", "Barley / Purity", "Millet / Yield"],
        ["Coarse", "2", "71.1", "65.5"],
    ]
    assert finder.find("9.25").cells == [["Mill", "Cost"], ["Stone", "9.25"]]
    assert finder.find("Sieves").cells == finder.find("Barley / Yield").cells == []


def test_a_piece_of_a_long_table_can_get_its_heads_back():
    text = table_block(
        [grid_of([["Mill", "Cost"], ["Stone", "1"], ["Steel", "2"]])], notes="x"
    ).text
    assert heads_above(text, text.index("| Steel")) == "| Mill | Cost |\n| --- | --- |\n"
    assert heads_above(text, 0) == heads_above(text, text.index("x")) == ""


TEXTS = st.sampled_from(["", "a", "Set", "1.5", "20", "✓", "a|b", "$|x|$", "x\ny"])
PLACES, SPANS = st.integers(0, 6), st.integers(-1, 4)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    st.lists(st.builds(RawCell, TEXTS, PLACES, PLACES, SPANS, SPANS, st.integers(0, 2))),
    st.none() | PLACES,
    st.sets(PLACES),
)
def test_any_cells_make_a_sound_grid(cells, head_rows, rules):
    grid = build_grid(cells, head_rows=head_rows, rules=rules)
    places = [place for cell in grid.cells for place in product(cell.rows, cell.columns)]
    assert len(places) == len(set(places))
    assert set(places) <= set(product(range(grid.height), range(grid.width)))
    words = sorted(word for cell in cells for word in cell.text.split())
    assert sorted(word for cell in grid.cells for word in cell.text.split()) == words
    if grid.cells:
        page = MarkdownIt().enable("table").render(grid.markdown)
        assert page.count("<td>") == (grid.height - grid.head_rows) * grid.width


def span(text, down=1, across=1):
    return RawCell(text, row_span=down, column_span=across)


LABEL_COLUMNS = {
    "numbers name the rows of a label that is repeated": (
        [["Year", "Plot", "Mass"], ["3", "21", "1.5"], ["3", "22", "9.5"], ["3", "23", "2.5"]],
        ("3", "22"),
    ),
    "numbers beside several rows name their groups": (
        [
            ["Part", "Depth", "Mass"],
            *(["Root", span("1", 2), "1.5"], ["Leaf", "2.5"]),
            *(["Root", span("2", 2), "3.5"], ["Leaf", "9.5"]),
        ],
        ("Leaf", "2"),
    ),
    "numbers name groups within groups": (
        [
            ["Soil", "Depth", "Rows", "Mass"],
            *(["Clay", "1", "20", "1.5"], ["", "", "30", "2.5"]),
            *(["", "2", "20", "3.5"], ["", "", "30", "9.5"]),
        ],
        ("Clay", "2", "30"),
    ),
    "a setting tells rows of one name apart": (
        [
            ["Crop", "Rows", "Mass"],
            *(["Oats", "20", "1.5"], ["Rye", "20", "2.5"]),
            *(["Oats", "30", "3.5"], ["Rye", "30", "9.5"]),
        ],
        ("Rye", "30"),
    ),
    "a blank among an ablation's settings repeats nothing": (
        [
            ["Trial", "Rows", "Depth", "Mass"],
            *(["A", "", "1", "1.5"], ["", "", "2", "2.5"]),
            *(["B", "20", "", "3.5"], ["", "30", "", "4.5"], ["", "", "4", "9.5"]),
        ],
        ("B",),
    ),
    "round decimals tell the rows of a group apart": (
        [
            ["Crop", "Lime", "Mass"],
            *(["Oats", "0.2", "11.5"], ["", "0.3", "12.5"]),
            *(["Rye", "2.2", "13.5"], ["", "8.8", "9.5"]),
        ],
        ("Rye", "8.8"),
    ),
    "results as round as the others tell no rows apart": (
        [
            ["Crop", "Cost", "Mass"],
            *(["Oats", "0.2", "1.5"], ["", "0.3", "2.5"]),
            *(["Rye", "2.2", "3.5"], ["", "8.8", "9.5"]),
        ],
        ("Rye",),
    ),
    "a second setting follows the first": (
        [
            ["Crop", "Lime", "Salt", "Mass"],
            *(["Oats", "0.2", "1.0", "11.5"], ["Flax", "0.2", "1.0", "12.5"]),
            *(["Rye", "2.0", "1.0", "13.5"], ["Rye", "4.0", "0.0", "9.5"]),
        ],
        ("Rye", "4.0", "0.0"),
    ),
    "an ablation's ticks and names come after a number": (
        [
            ["Crop", "Rows", "Lime", "Soil", "Mass"],
            *(["Rye", "2", "✓", "Clay", "1.5"], ["Rye", "2", "", "Clay", "2.5"]),
            *(["Rye", "2", "", "Sand", "3.5"], ["Rye", "2", "✓", "Sand", "9.5"]),
        ],
        ("Rye", "2", "Lime: ✓", "Sand"),
    ),
    "results that are not available make no labels": (
        [
            ["Crop", "Cost", "Mass"],
            *(["Oats", "NA", "1.5"], ["Flax", "NA", "2.5"], ["Rye", "4.25", "9.5"]),
        ],
        ("Rye",),
    ),
    "one row of results has no label": ([["Mass", "Cost"], ["1.5", "9.5"]], ()),
    "settings share a group head with the first column": (
        [
            *([span("Sowing", across=2), span("Yield", across=2)], ["Rows", "Gap", "Mass", "Cost"]),
            *(["3", "20", "1.5", "2.5"], ["4", "30", "9.5", "3.5"]),
        ],
        ("4", "30"),
    ),
    "the labels come again among the data": (
        [
            ["Depth", "Mass", "Depth", "Cost"],
            ["0.1", "1.5", "0.3", "9.5"],
            ["0.2", "2", "0.4", "3"],
        ],
        ("0.3",),
    ),
    "the first column holds only sections": (
        [["Soil", "Rows", "Mass"], ["Clay"], ["", "2", "1.5"], ["", "3", "9.5"]],
        ("Clay", "3"),
    ),
    "a column of dashes is no column of labels": (
        [["Crop", "Cost", "Mass"], ["Oats", "-", "1.5"], ["Rye", "-", "9.5"]],
        ("Rye",),
    ),
    "marked numbers are no labels": (
        [["Crop", "Cost", "Mass"], ["Oats", "$1.5^{\\wr}$", "1.5"], ["Rye", "▼ 2.5 (3.1)", "9.5"]],
        ("Rye",),
    ),
    "a reference level stands in a number's place": (
        [["Soil", "Odds", "Mass"], ["Clay", "Reference", "1.5"], ["Sand", "1.2", "9.5"]],
        ("Sand",),
    ),
}


@pytest.mark.parametrize("case", LABEL_COLUMNS)
def test_the_columns_that_name_the_rows(case):
    rows, labels = LABEL_COLUMNS[case]
    assert [cell.labels for cell in grid_of(rows).cells if cell.value == 9.5] == [labels]


@pytest.mark.parametrize("text", ["▼ 2.5", "$2.5^{\\vartriangleright}$", "$\\blacktriangle 2.5$"])
def test_a_mark_of_significance_leaves_the_value(text):
    assert read_number(text).value == 2.5
