"""Sentences that cross a column or a page, on pages drawn line by line."""

import textwrap

import pymupdf
import pytest

from tests.pdf.printing import of_kind, read

SENTENCES = [
    "The trial ran for one season on a small farm beside the river, and nothing was left out.",
    "Every plot was measured twice a week by the same two people from Northfield College.",
    "Readings that were taken in heavy rain were thrown away before any sum was formed.",
    "A larger farm would need more readings, but the cost of each of them stays the same.",
    "The work can be shared among as many hands as happen to be free on that day.",
    "We expect the gains to carry over to other soils, though we have not tried them yet.",
    "Hares stripped the bark from some of the stems, which are now wrapped in wire.",
]
LEFT, RIGHT, TOP = 60, 315, 80


def prose(sentences, start=0):
    return " ".join(SENTENCES[(start + 3 * n) % len(SENTENCES)] for n in range(sentences))


class Press:
    """Sets justified lines. As a scan, the text is hidden and claims one size throughout."""

    def __init__(self, path, scanned=False):
        self.path, self.scanned = path / "paper.pdf", scanned
        self.document, self.claimed = pymupdf.open(), 10

    def new_page(self):
        self.page = self.document.new_page()
        if self.scanned:
            picture = pymupdf.Pixmap(pymupdf.csGRAY, (0, 0, 60, 85), False)
            picture.clear_with(255)
            self.page.insert_image(self.page.rect, pixmap=picture)

    def line(self, text, x, y, size=10, font="tiro", width=None):
        words = text.split()
        widths = [pymupdf.get_text_length(word, font, size) for word in words]
        space = (width - sum(widths)) / (len(words) - 1) if width else size / 4
        shape = self.page.new_shape()
        for word, advance in zip(words, widths, strict=True):
            style = {"fontsize": size}
            if self.scanned:
                fit = (pymupdf.Point(x, y), pymupdf.Matrix(size / self.claimed, 1))
                style = {"fontsize": self.claimed, "render_mode": 3, "morph": fit}
            shape.insert_text((x, y), word, fontname=font, **style)
            x += advance + space
        shape.commit()

    def lines(self, lines, x, y, size=10, width=230, ends=False):
        for at, text in enumerate(lines):
            last = ends and at == len(lines) - 1
            self.line(text, x, y + 1.2 * size * at, size, width=None if last else width)
        return y + 1.2 * size * len(lines)

    def paragraph(self, text, x, y, size=10, width=230):
        return self.lines(wrap(text, size, width), x, y, size, width, ends=True)

    def read(self):
        self.document.save(self.path)
        return read(self.path)


def wrap(text, size=10, width=230):
    return textwrap.wrap(text, int(width / size / 0.43))


def texts(reading, kind="paragraph"):
    return [block.text for block in of_kind(reading, kind)]


def unmarked_note(press, y):
    press.paragraph("Letters should be sent to the first author at the farm.", LEFT, y + 6, 8)


def imprint(press, y):
    text = "Permission to copy all or part of this material is granted provided that the copies"
    press.paragraph(f"{text} are not made for profit and that this notice appears", LEFT, y, 8)


def note_in_body_type(press, y):
    press.page.draw_line((LEFT, y + 4), (LEFT + 144, y + 4))
    press.line("1", LEFT, y + 14, 6.5)
    press.paragraph("The river floods in most winters, and then nothing is measured.", 66, y + 18)


def labels_of_a_drawing(press, y):
    for at, label in enumerate(["GATE", "north field", "Barn 2", "to the river"]):
        press.line(label, LEFT + 40 * at, y + 20 + 22 * at, 7)


@pytest.mark.parametrize("scanned", [False, True], ids=["typeset", "scanned"])
@pytest.mark.parametrize("cut", ["twice", "Northfield"], ids=["lower case", "a name"])
@pytest.mark.parametrize("draw", [unmarked_note, imprint, note_in_body_type, labels_of_a_drawing])
def test_a_sentence_goes_on_past_what_stands_under_its_column(tmp_path, draw, cut, scanned):
    press = Press(tmp_path, scanned)
    press.new_page()
    before, after = SENTENCES[1].split(cut)
    head, tail = f"{prose(12)} {before.strip()}", f"{cut}{after} {prose(12, 2)}"
    # Wrapped from the end, so that the column's last line is full.
    lines = [line[::-1] for line in wrap(head[::-1])][::-1]
    press.line(lines[0], LEFT + 230 - pymupdf.get_text_length(lines[0], "tiro", 10), 388)
    draw(press, press.lines(lines[1:], LEFT, 400))
    press.paragraph(tail, RIGHT, 388)
    reading = press.read()
    assert any(f"{SENTENCES[1]} {prose(12, 2)}" in text for text in texts(reading))
    if draw is not labels_of_a_drawing:
        assert len(texts(reading, "footnote")) == 1


@pytest.mark.parametrize("scanned", [False, True], ids=["typeset", "scanned"])
def test_a_foot_of_three_rows_is_dropped(tmp_path, scanned):
    press, text = Press(tmp_path, scanned), prose(34)
    lines = wrap(text, width=460)
    for number, at in enumerate(range(0, len(lines), 9)):
        press.new_page()
        press.lines(lines[at : at + 9], LEFT, 600, width=460, ends=at + 9 >= len(lines))
        volume = "of Volume l8" if scanned and number % 2 else "of Volume 18"
        for row, foot in enumerate([f"{334 + number} Transactions June", volume, "the Farm Club"]):
            press.line(foot, RIGHT, 740 + 10 * row + 4 * scanned * (number % 3), 9)
    assert [block.text for block in press.read().blocks] == [text]


def test_the_note_of_a_table_does_not_take_the_rest_of_the_sentence(tmp_path):
    press, text = Press(tmp_path), prose(14)
    lines = wrap(text)
    press.new_page()
    press.lines(lines[:11], LEFT, TOP)
    note = "all of the values are means over the plots that were measured in the first year"
    press.lines(wrap(f"Note that {note} and {note}", 8)[:2], RIGHT, TOP, 8)
    press.paragraph(" ".join(lines[11:]), RIGHT, TOP + 40)
    assert text in texts(press.read())


def test_a_heading_parts_an_unfinished_line_from_the_next_section(tmp_path):
    press = Press(tmp_path)
    press.new_page()
    press.line("Orchards", 260, TOP - 30, 18)
    press.lines(wrap(prose(8))[:11], LEFT, TOP)
    press.line("2 Findings", RIGHT, TOP, 12, "tibo")
    press.paragraph(prose(7, 1), RIGHT, TOP + 18)
    reading = press.read()
    assert [block.kind for block in reading.blocks][-2:] == ["heading", "paragraph"]
    assert reading.blocks[-1].text == prose(7, 1)


def test_text_is_not_taken_for_notes_to_reach_an_unfinished_line(tmp_path):
    press = Press(tmp_path)
    press.new_page()
    y = press.lines(wrap(prose(8))[:6], LEFT, TOP)
    y = press.paragraph(prose(3, 1), LEFT, y + 24)
    press.paragraph(f"where the weights are known. {prose(3, 2)}", LEFT, y + 24)
    reading = press.read()
    assert [block.kind for block in reading.blocks] == ["paragraph"] * 3


def test_a_scanned_column_beside_pictures_keeps_their_labels_out(tmp_path):
    press, text = Press(tmp_path, scanned=True), prose(12)
    for _ in range(3):
        press.new_page()
        press.paragraph(prose(7, 1), LEFT, 300)
        press.paragraph(prose(7, 2), RIGHT, 300)
    press.new_page()
    press.paragraph(text, RIGHT + 3, 300)
    press.line("Hit rate", LEFT + 40, 336)
    assert text in texts(press.read())


@pytest.mark.parametrize(("count", "size"), [(3, 10), (3, 12), (4, 9)])
def test_many_columns_under_a_short_title(tmp_path, count, size):
    press, text = Press(tmp_path), prose(12)
    width = (500 - 10 * (count - 1)) / count
    lines = wrap(text, size, width)
    each = -(-len(lines) // count)
    press.new_page()
    press.line("Orchards", 300 - pymupdf.get_text_length("Orchards", "tiro", 18) / 2, TOP, 18)
    for at in range(count):
        part = lines[at * each :][:each]
        press.lines(part, 50 + at * (width + 10), TOP + 50, size, width, ends=at == count - 1)
    assert [block.text for block in press.read().blocks] == ["Orchards", text]


def test_an_abstract_over_two_of_three_columns(tmp_path):
    press, abstract, text = Press(tmp_path), prose(4, 5), prose(30)
    lines = wrap(text, width=160)
    each = (len(lines) - 8) // 3
    press.new_page()
    press.paragraph(abstract, 50, TOP, width=330)
    press.lines(lines[:each], 50, TOP + 96, width=160)
    press.lines(lines[each : 2 * each], 220, TOP + 96, width=160)
    press.lines(lines[2 * each :], 390, TOP, width=160, ends=True)
    assert texts(press.read()) == [abstract, text]


@pytest.mark.parametrize("heading", ["A Settings of the clamp", "Settings of the clamp", None])
@pytest.mark.parametrize("size", [5, 7, 8])
def test_an_appendix_in_small_type(tmp_path, size, heading):
    press = Press(tmp_path)
    press.new_page()
    press.line("1 Introduction", LEFT, TOP, 14, "tibo")
    y = press.paragraph(prose(10), LEFT, TOP + 20, width=460)
    press.line("References", LEFT, y + 20, 14, "tibo")
    entries = ["[1] Farm Circle. Clamps and cellars. 2018.", "[2] Root Society. Sprouts. 2021."]
    for at, entry in enumerate(entries):
        press.line(entry, LEFT, y + 40 + 14 * at, 9)
    if heading:
        press.line(heading.replace("A ", "A. "), LEFT, y + 78, size, "tibo")
    press.paragraph(prose(14, 1), LEFT, y + 90, size, 460)
    reading = press.read()
    assert texts(reading, "reference") == entries
    appendix = [(block.kind, block.text) for block in reading.blocks if block.appendix]
    headings = [("heading", heading.replace("A ", "A. "))] if heading else []
    assert appendix == [*headings, ("paragraph", prose(14, 1))]


def test_words_of_a_text_layer_that_overlap_keep_their_letters(tmp_path):
    press = Press(tmp_path, scanned=True)
    press.new_page()
    for x, word in [(60, "demonstrate "), (100, "its "), (108, "tolerant "), (135, "behaviour.")]:
        press.page.insert_text((x, 100), word, fontsize=10, render_mode=3)
    assert press.read().blocks[0].text == "demonstrate its tolerant behaviour."


def test_a_line_with_wide_spaces_is_prose_and_the_next_is_no_caption(tmp_path):
    press, before = Press(tmp_path), wrap(prose(8))[:8]
    press.new_page()
    y = press.lines([*before, "the yields are as shown in the plot of"], LEFT, TOP)
    press.paragraph(f"Fig. 3. {prose(5, 1)}", LEFT, y)
    [block] = press.read().blocks
    assert "the plot of Fig. 3. Every plot" in block.text


def test_pages_of_a_scan_that_claim_different_sizes_are_one_text(tmp_path):
    press, text = Press(tmp_path, scanned=True), prose(20)
    lines = wrap(text)
    for claimed, part in ((8, lines[:17]), (11, lines[17:])):
        press.claimed = claimed
        press.new_page()
        press.lines(part, LEFT, 300, ends=claimed == 11)
    assert [block.text for block in press.read().blocks] == [text]


def test_a_line_that_ocr_read_across_the_gutter_is_parted(tmp_path):
    press, text = Press(tmp_path, scanned=True), prose(20)
    lines = wrap(text)
    left, right = lines[:17], lines[17:]
    press.new_page()
    for at, line in enumerate(left):
        press.line(line, LEFT, 300 + 12 * at, width=230)
        if at == 8:
            press.line(right[at], 302, 300 + 12 * at, width=230)
    press.lines(right[:8], 302, 300)
    press.lines(right[9:], 302, 408, ends=True)
    assert [block.text for block in press.read().blocks] == [text]


def test_a_sentence_goes_on_past_a_long_inset_of_text(tmp_path):
    press, text, inset = Press(tmp_path), prose(12), prose(16, 4)
    lines = wrap(text)
    press.new_page()
    y = press.lines(lines[:11], LEFT, TOP)
    press.paragraph(inset, LEFT, y + 36)
    press.lines(lines[11:], RIGHT, TOP, ends=True)
    assert texts(press.read()) == [text, inset]
