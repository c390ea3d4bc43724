"""Tables that TeX typeset, and random ones that the tests draw."""

import random

import pymupdf
import pytest

from tests.pdf.printing import of_kind, printed, read


def table(number):
    [found] = [b for b in of_kind(printed("tables"), "table") if b.label == f"Table {number}"]
    return found


def cell_of(block, value):
    [found] = [cell for grid in block.grids for cell in grid.cells if cell.value == value]
    return found


@pytest.mark.parametrize(
    ("number", "value", "heads", "labels"),
    [
        (1, 11.1, ("Stoneware", "Cup"), ("Ash",)),
        (1, 23.3, ("Stoneware", "Jug"), ("Salt",)),
        (1, 14.4, ("Porcelain", "Tile"), ("Ash",)),
        (1, 23.9, ("Mean",), ("Salt",)),
        (3, 0.12, ("Cracks", "Spring", "20"), ("Wood",)),
        (3, 0.23, ("Cracks", "Autumn", "10"), ("Gas",)),
        (3, 120, ("Fuel used (kg)",), ("Gas",)),
        (4, 42.5, ("Hue",), ("White",)),
        (5, 52.5, ("Tuesday",), ("Red",)),
        (5, 56.5, ("Sunday",), ("Red",)),
        (6, 61.2, ("Heat",), ("Wood", "Low")),
        (6, 62.1, ("Heat",), ("Gas", "Top")),
        (7, 71.3, ("Whole",), ("Slow", "30")),
        (7, 4.5, ("Broken",), ("Fast", "10")),
        (8, 81.2, ("Bowls",), ("Before firing", "Dry")),
        (8, 82.2, ("Bowls",), ("After firing", "Dry")),
        (8, 83.3, ("Jugs",), ("Total",)),
        (12, 19.1, ("Price",), ("Red",)),
        (13, 20.1, ("Stock",), ("Red",)),
        (14, 27.2, ("Evening",), ("Gas",)),
    ],
)
def test_a_number_has_its_heads_and_labels(number, value, heads, labels):
    cell = cell_of(table(number), value)
    assert (cell.heads, cell.labels) == (heads, labels)


def test_a_head_over_its_rule_is_no_fraction_but_a_fraction_is():
    heads, _, red, _ = table(2).text.split("\n")
    assert "frac" not in heads
    assert "Shrinkage" in cell_of(table(2), 7.5).heads[0]
    assert red == r"| Red | 7.5 | $\frac{1}{2}$ |"


def test_a_value_centred_across_columns_spans_them():
    [cell] = table(8).find_cells(labels=["Trim"])
    assert (cell.text, cell.columns) == ("by hand", range(1, 4))


def test_spreads():
    def numbers(number):
        return [(cell.value, cell.spread) for cell in table(number).find_cells()]

    means = [91.1, 91.2, 91.3, 92.1, 92.2, 92.3, 93.1, 93.2, 93.3]
    assert numbers(9) == [(mean, tenths / 10) for tenths, mean in enumerate(means, 1)]
    stacked = [(14.1, 1.5), (14.2, 0.6), (15.1, 2.5), (15.2, 0.7)]
    assert numbers(10) == [*stacked, (16.1, 0.25), (16.2, 0.35)]


def test_sub_tables_have_grids_and_titles_of_their_own():
    assert [grid.title for grid in table(11).grids] == ["(a) Thrown", "(b) Cast"]
    assert [cell.value for cell in table(11).find_cells(["(b) Cast"], ["White"])] == [18.2]


def test_a_sideways_table_has_a_level_crop():
    crop = pymupdf.Pixmap(printed("tables").crops[table(14).crop])
    assert crop.width > crop.height


def test_only_a_drawn_mark_and_a_missing_head_are_doubted():
    doubted = [block.label for block in of_kind(printed("tables"), "table") if block.doubtful]
    assert doubted == ["Table 15", "Table 16"]


@pytest.mark.parametrize(("number", "head", "first"), [(17, "Mass", 100), (18, "Height", 200)])
def test_a_table_over_pages_is_one_grid(number, head, first):
    block = table(number)
    assert len(block.grids) == 1
    rows = [(cell.labels, cell.value) for cell in block.find_cells([head])]
    assert rows == [((f"pot {n}",), n + 0.5) for n in range(first, first + 60)]
    assert not any("continued" in each.markdown.lower() for each in printed("tables").blocks)
    crop = pymupdf.Pixmap(printed("tables").crops[block.crop])
    assert crop.height > 2.1 * (block.box[3] - block.box[1])


def test_a_rule_inside_an_algorithm_does_not_end_it():
    [algorithm] = of_kind(printed("tables"), "algorithm")
    assert "Input" in algorithm.text
    assert algorithm.text.endswith("place a pot")


def draw(path, texts, rules):
    with pymupdf.open() as document:
        page = document.new_page()
        prose = (
            "The kiln was fired on every dry day, and each batch was weighed before and after it"
        )
        for y in (60, 72, 84, 96, 700, 712, 724, 736):
            page.insert_text((60, y), prose, fontsize=11)
        page.insert_text((60, 140), "Table 1: What was measured.", fontsize=10)
        shape = page.new_shape()
        for x, y, text, size, turn in texts:
            shape.insert_text((x, y), text, fontsize=size, rotate=turn)
        for x0, y0, x1, y1 in rules:
            shape.draw_line((x0, y0), (x1, y1))
        shape.finish(width=0.4, closePath=False)
        shape.commit()
        document.save(path)
    return read(path)


@pytest.mark.parametrize("seed", range(25))
def test_every_number_of_a_random_table_is_in_place(tmp_path, seed):
    chance = random.Random(seed)
    groups = [chance.randint(2, 3) for _ in range(chance.randint(1, 3))]
    size, width = chance.choice([7, 8, 9]), chance.uniform(40, 48)
    pitch, underlined = size * chance.uniform(1.2, 1.8), chance.random() < 0.5
    heads = [(f"Set{g}", f"m{g}{c}") for g, count in enumerate(groups) for c in range(count)]
    right, top = 130 + width * len(heads), 150 + pitch
    texts, rules, wanted = [], [(60, 148, right, 148)], {}

    def centre(x, y, text):
        texts.append((x - pymupdf.get_text_length(text, fontsize=size) / 2, y, text, size, 0))

    left = 130
    for group, count in enumerate(groups):
        centre(left + count * width / 2, top, f"Set{group}")
        rules += [(left + 3, top + 3, left + count * width - 3, top + 3)] * underlined
        left += count * width
    y = top + pitch + 4
    for column, (_, leaf) in enumerate(heads):
        centre(130 + (column + 0.5) * width, y, leaf)
    rules.append((60, y + 4, right, y + 4))
    y += 4
    for row in range(chance.randint(3, 8)):
        y += pitch
        texts.append((62, y, f"Model {'ABCDEFGH'[row]}", size, 0))
        for column, path in enumerate(heads):
            if row == 0 or column == 0 or chance.random() < 0.85:
                value = round(100 * row + 10 * column + chance.randint(1, 9) + 0.25, 2)
                centre(130 + (column + 0.5) * width, y, f"{value:.2f}")
                wanted[value] = (path, (f"Model {'ABCDEFGH'[row]}",))
    rules.append((60, y + 5, right, y + 5))
    [block] = of_kind(draw(tmp_path / "table.pdf", texts, rules), "table")
    assert {cell.value: (cell.heads, cell.labels) for cell in block.find_cells()} == wanted


@pytest.mark.parametrize("seed", range(40))
def test_no_number_is_lost_from_a_jumble(tmp_path, seed):
    chance = random.Random(seed)
    words = [
        "(a) Left",
        "and",
        "Model",
        "-",
        "(0.3)",
        "x,",
        "a long line of several words",
        "(",
        "%",
    ]
    texts, numbers = [], []
    for line in range(chance.randint(1, 14)):
        x, y = 60, 162 + 14 * line
        while (x := x + chance.choice([0, 3, 8, 30, 70])) < chance.choice([300, 380]):
            text = chance.choice([*words, *[f"{7000 + len(texts)}.5"] * 6])
            numbers += [text] * (text[0] == "7")
            texts.append((x, y + chance.choice([0, 0, 0, 0, 6]), text, 8, 0))
            x += pymupdf.get_text_length(text, fontsize=8) + 3
    texts += [(chance.uniform(60, 400), 200, "Turned", 8, 90)] * chance.randint(0, 1)
    rules = [(55, y, 500, y) for y in (148, 151 + 14 * chance.randint(1, 4), 174 + 14 * line)]
    rules += [(x, 151 + 14 * line, x + 90, 151 + 14 * line) for x in (60, 200)][: seed % 3]
    reading = draw(tmp_path / "jumble.pdf", texts, rules)
    everything = " ".join(block.markdown for block in reading.blocks)
    assert [number for number in numbers if number not in everything] == []


def test_heads_that_open_several_pages_are_no_running_head(tmp_path):
    with pymupdf.open() as document:
        for number in range(1, 5):
            page = document.new_page()
            rows = [["Clay", "Mass", "Width"], [f"Pot {'ABCD'[number - 1] * 4}", "1.5", "2.5"]]
            for y, row in zip((60, 84), rows, strict=True):
                for x, text in zip((70, 170, 270), row, strict=True):
                    page.insert_text((x, y), text, fontsize=10)
            for x in (160, 260):
                page.draw_line((x, 48), (x, 90))
            page.insert_text((70, 110), f"Table {number}: {'ABCD'[number - 1] * 6}.", fontsize=10)
            page.insert_text((70, 300 + 20 * number), "A line of prose. " * 5, fontsize=10)
        document.save(tmp_path / "heads.pdf")
    tables = of_kind(read(tmp_path / "heads.pdf"), "table")
    assert [cell_of(block, 2.5).heads for block in tables] == [("Width",)] * 4
