"""Habits of journals that typeset with other tools than TeX, on pages that the tests draw."""

import shutil

import pymupdf
import pytest

from paperlathe_ingest.pdf import ocr
from paperlathe_ingest.pdf.fonts import face_of
from paperlathe_ingest.pdf.geometry import Box
from paperlathe_ingest.pdf.ink import Glyph
from paperlathe_ingest.pdf.maths.formula import display_latex, read_rows
from paperlathe_ingest.pdf.tables.bitmap import Bitmap
from tests.pdf.printing import of_kind
from tests.pdf.test_flow import LEFT, RIGHT, TOP, Press, prose, texts

needs_tesseract = pytest.mark.skipif(not shutil.which("tesseract"), reason="needs Tesseract")
WIDTH = 470
YIELDS = {
    47.5: (("Weight",), ("Barley",)),
    812: (("Height",), ("Barley",)),
    63.25: (("Weight",), ("Wheat (sown late)",)),
    904: (("Height",), ("Wheat (sown late)",)),
    58.75: (("Weight",), ("Clover (sown early)",)),
    366: (("Height",), ("Clover (sown early)",)),
}


@pytest.fixture
def press(tmp_path):
    """A page with prose at its top and its foot, and room from 160 to 340 points."""
    press = Press(tmp_path)
    press.new_page()
    press.paragraph(prose(6), LEFT, TOP, width=WIDTH)
    press.paragraph(prose(9, 1), LEFT, 360, width=WIDTH)
    return press


def draw_yields(page, left=180, right=420):
    """Two of its labels have two lines, with their numbers half way between them."""
    for y in (200, 216, 274):
        page.draw_line((left, y), (right, y), width=0.5)
    rows = {
        211: ("Crop", "Weight", "Height"),
        227: ("Barley", "47.5", "812"),
        237.5: ("Wheat", "", ""),
        242.5: ("", "63.25", "904"),
        247.5: ("(sown late)", "", ""),
        258: ("Clover", "", ""),
        263: ("", "58.75", "366"),
        268: ("(sown early)", "", ""),
    }
    for y, row in rows.items():
        for x, text in zip((left + 4, left + 110, left + 180), row, strict=True):
            page.insert_text((x, y), text, fontsize=8.5, fontname="tiro")


def places(table):
    return {cell.value: (cell.heads, cell.labels) for cell in table.find_cells()}


def add_pictured_yields(press, kind):
    press.line("Table 1: What the plots gave.", 235, 190, size=9)
    with pymupdf.open() as source:
        original, area = source.new_page(), pymupdf.Rect(178, 198, 422, 276)
        draw_yields(original)
        if kind == "image":
            press.page.insert_image(area, pixmap=original.get_pixmap(clip=area, dpi=300))
            return
        drawing = pymupdf.open(stream=original.get_svg_image().encode(), filetype="svg")
        press.page.show_pdf_page(press.page.rect, pymupdf.open(stream=drawing.convert_to_pdf()))


def test_labels_of_two_lines_keep_to_their_own_rows(press):
    press.line("Table 1: What the plots gave.", 235, 190, size=9)
    draw_yields(press.page)
    [table] = of_kind(press.read(), "table")
    assert (places(table), table.doubtful) == (YIELDS, False)


@needs_tesseract
@pytest.mark.parametrize("kind", ["outlines", "image"])
def test_a_table_without_text_is_read_by_ocr_and_stays_doubtful(press, kind):
    add_pictured_yields(press, kind)
    assert "Barley" not in press.page.get_text()
    [table] = of_kind(press.read(), "table")
    assert (places(table), table.doubtful) == (YIELDS, True)


def test_without_an_engine_such_a_table_is_its_crop(press, monkeypatch):
    monkeypatch.setattr(ocr, "has_engine", lambda: False)
    add_pictured_yields(press, "outlines")
    [table] = of_kind(press.read(), "table")
    assert (table.text, table.doubtful, bool(table.crop)) == ("", True, True)


def test_a_ragged_caption_in_the_margin_stays_out_of_the_heads(press):
    for at, line in enumerate(["Table 1 Mean", "harvests of all three crops", "in June"]):
        press.line(line, LEFT, 206 + 10 * at, size=8.5)
    draw_yields(press.page, right=LEFT + WIDTH)
    [table] = of_kind(press.read(), "table")
    assert table.caption == "Table 1 Mean harvests of all three crops in June"
    assert table.grids[0].heads(0) == ("Crop",)


def test_cases_at_the_margin_are_one_display(press):
    press.line("y =", LEFT + 10, 240)
    brace = pymupdf.Point(LEFT + 28, 245)
    press.page.insert_text(brace, "{", fontsize=10, morph=(brace, pymupdf.Matrix(1, 3)))
    press.line("1, if the plot was measured twice", LEFT + 40, 232)
    press.line("0, otherwise.", LEFT + 40, 248)
    [equation] = of_kind(press.read(), "equation")
    assert r"\begin{cases} 1," in equation.text
    assert r"\\ 0," in equation.text


def test_a_display_that_is_read_as_prose_is_doubtful(press):
    press.line("harvest is the weight of grain from one plot", LEFT, 240)
    press.line("(4)", LEFT + WIDTH - 12, 240)
    [doubtful] = [block for block in press.read().blocks if block.doubtful]
    assert "one plot (4)" in doubtful.text


def test_a_numbered_picture_is_a_doubtful_equation(press):
    picture = pymupdf.Pixmap(pymupdf.csGRAY, (0, 0, 60, 12), False)
    picture.clear_with(90)
    press.page.insert_image((240, 225, 360, 249), pixmap=picture)
    press.line("(4)", LEFT + WIDTH - 12, 240)
    [equation] = of_kind(press.read(), "equation")
    assert (equation.label, equation.doubtful, equation.box[0]) == ("4", True, 240)


@pytest.mark.parametrize("section", ["Section III-C.", "Appendix C."])
def test_a_sections_letter_is_no_initial_before_a_heading(tmp_path, section):
    press = Press(tmp_path)
    press.new_page()
    y = press.paragraph(prose(20), LEFT, TOP)
    press.line(f"The rest of the trial on the farm is told in {section}", LEFT, y, width=230)
    press.line("B. Planting The Second Row Of Young Trees", RIGHT, TOP, font="tiit")
    press.paragraph(prose(20, 1), RIGHT, TOP + 18)
    assert any(text.endswith(section) for text in texts(press.read()))


def latex_of(*glyphs):
    """Each is its text, left edge, width, baseline, size and height."""
    face = face_of("MyriadPro-It8", False, False)
    placed = [
        Glyph(x, base - height, x + width, base, text, base, size, face)
        for text, x, width, base, size, height in glyphs
    ]
    return display_latex(read_rows(placed, []))


def test_a_long_superscript_in_a_subscript_stays_there():
    subscript = [("m", 5, 7, 102, 7, 3), ("k", 24, 4, 102, 7, 5)]
    on_the_baseline = [(t, 12 + 4 * at, 4, 100, 5, 3.5) for at, t in enumerate("l−1")]
    assert latex_of(("a", 0, 5, 100, 10, 5), *subscript, *on_the_baseline) == "a_{m^{l-1}k}"


@pytest.mark.parametrize(
    ("head", "x", "command"), [("\u20d7", 8, "overrightarrow"), ("\u20d6", 0, "overleftarrow")]
)
def test_an_arrow_in_pieces_is_one_accent(head, x, command):
    shaft = [("\u20d6", left, 2, 91.3, 10, 0.5) for left in (2, 4, 6, 8)]
    letters = [("h", 0, 6, 100, 10, 7), ("k", 6, 6, 100, 10, 7)]
    assert latex_of(*letters, *shaft, (head, x, 4, 91.3, 10, 2)) == rf"\{command}{{hk}}"


def test_tall_rotated_heads_belong_to_their_table(press):
    press.line("Table 1: What the plots gave.", 235, 180, size=9)
    heads = ["Weight when dry", "Height at harvest", "Stems per metre"]
    for y in (188, 256, 290):
        press.page.draw_line((200, y), (390, y), width=0.5)
    for column, head in enumerate(heads):
        x = 280 + 40 * column
        press.page.insert_text((x + 8, 252), head, fontsize=8.5, fontname="tiro", rotate=90)
        press.line(f"1{column}.5", x, 270, size=8.5)
        press.line(f"2{column}.5", x, 284, size=8.5)
    press.line("Barley", 204, 270, size=8.5)
    press.line("Wheat", 204, 284, size=8.5)
    [table] = of_kind(press.read(), "table")
    assert (table.label, places(table)[21.5]) == ("Table 1", (("Height at harvest",), ("Wheat",)))


def test_a_system_in_a_brace_of_many_pieces_is_one_display(press):
    top, stem, middle, bottom = "\xec\xef\xed\xee"
    for at, piece in enumerate([top, stem, stem, middle, stem, stem, bottom]):
        press.page.insert_text((LEFT, 206 + 9 * at), piece, fontsize=10, fontname="symb")
    for at, name in enumerate("abcd"):
        press.page.insert_text((LEFT + 12, 207 + 17 * at), f"{name} = {at} + t", fontname="tiit")
    [equation] = of_kind(press.read(), "equation")
    assert all(f"{name} = {at} + t" in equation.text for at, name in enumerate("abcd"))


def test_a_label_with_a_line_in_each_gap_between_loose_rows_is_one_label(press):
    press.line("Table 1: What the plots gave.", 235, 180, size=9)
    for y in (188, 204, 248, 292):
        press.page.draw_line((180, y), (420, y), width=0.5)
    press.line("Crop", 280, 199, size=8.5)
    press.line("Weight", 360, 199, size=8.5)
    for group, (top, soil) in enumerate([(216, "Clay"), (260, "Sand")]):
        press.line(f"{soil} Field", 184, top + 6.5, size=8.5)
        press.line("North Farm", 184, top + 19.5, size=8.5)
        for row, crop in enumerate(["Barley", "Wheat", "Clover"]):
            press.line(crop, 280, top + 13 * row, size=8.5)
            press.line(f"{group + 1}{row}.5", 360, top + 13 * row, size=8.5)
    [table] = of_kind(press.read(), "table")
    assert places(table)[20.5][1] == ("Sand Field North Farm", "Barley")


def test_erasing_beyond_a_bitmaps_edges_touches_only_what_is_on_it():
    bitmap = Bitmap(bytearray(16), 10, 10, 4, 4)
    bitmap.erase([Box(-50, 11, 2, 12), Box(30, 11, 40, 12), Box(13, 13, 90, 90)])
    assert bitmap.pixels == bytes(8) + b"\0\0\xff\xff" * 2


def test_boxed_tables_of_outlines_go_whole_to_their_own_captions(press, monkeypatch):
    monkeypatch.setattr(ocr, "has_engine", lambda: False)
    for number, top in ((1, 180), (2, 268)):
        press.line(f"TABLE {number}. What the plots gave.", LEFT, top - 9, size=8)
        for row in range(4):
            for column in range(3):
                x, y = LEFT + 150 * column, top + 15 * row
                press.page.draw_rect((x, y, x + 150, y + 15), width=0.5)
                for letter in range(4):
                    press.page.draw_circle((x + 60 + 5 * letter, y + 6), 2.2, fill=0, width=0)
    tables = of_kind(press.read(), "table")
    assert [(t.label, round(t.box[3])) for t in tables] == [("Table 1", 240), ("Table 2", 328)]


def test_a_variable_does_not_end_a_caption_in_capitals(press):
    press.line("TABLE I", 285, 180, size=8)
    press.line("YIELDS OF THE n PLOTS", 262, 190, size=6.4)
    draw_yields(press.page)
    [table] = of_kind(press.read(), "table")
    assert (table.caption, places(table)) == ("TABLE I YIELDS OF THE n PLOTS", YIELDS)


@pytest.mark.parametrize(("widths", "warnings"), [(range(3, 9), 1), ([5] * 6, 0)])
def test_symbols_that_are_images_are_reported_but_icons_are_not(press, widths, warnings):
    picture = pymupdf.Pixmap(pymupdf.csGRAY, (0, 0, 8, 8), False)
    picture.clear_with(90)
    for row, width in enumerate(widths):
        y = 200 + 12 * row
        press.line("is the weight of the grain that one plot gave", LEFT + width + 3, y)
        area = (LEFT, y - 6, LEFT + width, y)
        press.page.insert_image(area, pixmap=picture, keep_proportion=False)
    assert sum("on these pages: 1." in each for each in press.read().warnings) == warnings


def test_a_pictured_table_leaves_the_figure_under_it_alone(press):
    add_pictured_yields(press, "image")
    chart = pymupdf.Pixmap(pymupdf.csGRAY, (0, 0, 240, 32), False)
    chart.clear_with(90)
    press.page.insert_image((180, 286, 420, 318), pixmap=chart)
    press.line("Figure 1: How the plots grew.", 235, 332, size=9)
    reading = press.read()
    [table], [figure] = of_kind(reading, "table"), of_kind(reading, "figure")
    assert table.box[3] < figure.box[1] <= 286
