"""Which columns name a table's rows, whatever its format."""

import pytest

from paperlathe.tables import RawCell, build_grid, place_rows

CASES = {
    "rows of words do not make labels of data columns": (
        "Farm|North|South\nSoil|clay|sand\nSlope|flat|steep\nUse|hay|oats\nPlots|3, 6 and 9|39"
        "\nArea|12-15 GB|41\nSeeds|12|43\nBags|7|44",
        {39: ("Plots",)},
    ),
    "words after a setting are labels too": (
        "Crop|Rows|Soil|Mass\nOats|4|clay|1.25\nOats|8|loam|2.25\nRye|4|sand|3.25\nRye|8|silt|4.25",
        {4.25: ("Rye", "8", "silt")},
    ),
    "a label that follows each of several belongs to it": (
        "Crop|Mass\nOats|1.25\nSD|0.11\nRye|2.25\nSD|0.12",
        {0.12: ("Rye", "SD"), 2.25: ("Rye",)},
    ),
    "labels that come again before their totals belong to none": (
        "Crop|Mass\nOats|1.25\nRye|1.35\nNorth|2.65\nOats|1.45\nRye|1.55\nSouth|3.05",
        {1.45: ("Oats",)},
    ),
    "labels may come last": (
        "Mass|Water|Crop\n5.41|15.48|Oats\n21.85|23.28|Rye\n20.33|21.81|Flax",
        {21.85: ("Rye",)},
    ),
    "results that tell one pair of rows apart are no settings": (
        "Source|Strain|Stress\nAda|0.57|1.975\nBo|0.59|1.955\nCy|0.23|1.395\nDi|0.45|1.815"
        "\nDi|0.56|1.095",
        {0.56: ("Di",), 1.095: ("Di",)},
    ),
    "round results after the columns that tell the rows apart are data": (
        "Crop|Rate|Season|Loss|Mass\nOats|0.98|dry|0.91|34.6\nRye|0.98|dry|0.89|39.4"
        "\nOats|0.70|dry|0.91|35.4\nRye|0.70|dry|0.89|39.5\nOats|0.98|wet|0.91|35.7"
        "\nRye|0.98|wet|0.88|39.6",
        {0.88: ("Rye", "0.98", "wet")},
    ),
    "a column of citations is no setting for results to follow": (
        "Source|Ref|Strain|Stress\nAda|[14]|0.57|1.975\nBo|[27]|0.45|1.955\nCy|[23]|0.45|1.395",
        {0.57: ("Ada", "[14]")},
    ),
    "numbered names before many ticks are labels": (
        "#|Model|A|B|C|D|E|F|Score\n1|Full|✓|✓|✓|✓|✓|✓|0.91\n2|Bare|✗|✗|✗|✗|✗|✓|0.82",
        {0.82: ("2", "Bare", "A: ✗", "B: ✗", "C: ✗", "D: ✗", "E: ✗", "F: ✓")},
    ),
    "ticks in different columns give different labels": (
        "Crop|Lime|Dung|Mass\nOats|✓||1.25\nOats||✓|2.25\nOats|✓|✓|3.25",
        {1.25: ("Oats", "Lime: ✓"), 2.25: ("Oats", "Dung: ✓")},
    ),
    "settings with blanks are labels, named by their columns": (
        "Trial|Rows|Depth|Gap|Mass\nUsual|6|20|0.1|4.92\nA|2|||6.11\nA|4|||5.19\nB||10||5.75"
        "\nB||40||4.66\nC|||0.2|5.77\nC|||0.3|4.95\nC||40|0.3|4.33",
        {6.11: ("A", "Rows: 2"), 4.33: ("C", "Depth: 40", "Gap: 0.3")},
    ),
    "several settings tell a few rows apart together": (
        "Long|Wide|Deep|Days|Mass\n30|18|6|102|83.25\n25|12|6|81|83.24\n25|12|1|61|81.21"
        "\n16|8|6|76|81.11\n16|8|4|71|81.16\n16|8|2|62|81.03",
        {81.16: ("16", "8", "4"), 71: ("16", "8", "4")},
    ),
    "counts with blanks beside distinct names are data": (
        "Crop|Bags|Carts|Mass\nOats|20||1.25\nRye||4|2.25\nFlax|20||3.25\nPeas||4|4.25",
        {4.25: ("Peas",)},
    ),
}


def labels_of(rows, head_rows=1):
    grid = build_grid(place_rows(rows), head_rows=head_rows)
    return {cell.value: cell.labels for cell in grid.cells if cell.role == "data"}


@pytest.mark.parametrize(("sketch", "wanted"), CASES.values(), ids=CASES)
def test_labels(sketch, wanted):
    found = labels_of([line.split("|") for line in sketch.split("\n")])
    assert {value: found.get(value) for value in wanted} == wanted


def test_counts_under_the_head_of_distinct_names_are_data():
    groups = [RawCell("Field", column_span=2), RawCell("Yield", column_span=2)]
    rows = [["Name", "Plots", "Dry", "Wet"], ["Hill", "4", "15", "25"], ["Dale", "7", "35", "45"]]
    assert labels_of([groups, *rows], 2)[7] == ("Dale",)


def test_a_named_tick_is_found_with_or_without_its_head():
    rows = [["Crop", "Lime", "Dung", "Mass"], ["Oats", "✓", "", "1.25"], ["Oats", "", "✓", "2.25"]]
    grid = build_grid(place_rows(rows), head_rows=1)
    assert [cell.value for cell in grid.find(labels=["Dung: ✓"])] == [2.25]
    assert [cell.value for cell in grid.find(labels=["Oats", "✓"])] == [1.25, 2.25]
