"""Tables whose letters are outlines, which are found by their rules and read by OCR."""

import pymupdf
import pytest

from paperlathe_ingest.pdf.fonts import Face
from paperlathe_ingest.pdf.geometry import Box, around
from paperlathe_ingest.pdf.ink import SCAN, Glyph
from paperlathe_ingest.pdf.tables.bitmap import Bitmap, find_point, find_signs, find_texts
from paperlathe_ingest.pdf.tables.spelling import respelled
from tests.pdf.test_journal_styles import needs_tesseract, press
from tests.pdf.test_table_structure import paths
from tests.pdf.test_table_styles import table_of

__all__ = ["press"]
ZOOM, SIZE = 5, 9
ROWS = [
    ["Crop", "Mass", "F1"],
    ["Oats", "12.52±0.25", "0.75"],
    ["Barley", "14.25±0.52", "0.25"],
    ["Flax", "16.75±0.12", "0.52"],
]


def add_outlined(press, step=14, heads=None, colour=0, foot=(180, 420)):
    """`heads` is the grey of the band behind the heads, `colour` that of the last row, and `foot`
    the ends of the last rule."""
    press.line("Table 1: What the plots gave.", 235, 190, size=9)
    with pymupdf.open() as source:
        page = source.new_page()
        if heads is not None:
            page.draw_rect((180, 200, 420, 214), color=None, fill=heads)
        colours = [float(heads is not None and heads < 0.5), 0, 0, colour]
        for at, row in enumerate(ROWS):
            for x, text in zip((184, 260, 360), row, strict=True):
                place = x, 210 + min(at, 1) * 14 + max(at - 1, 0) * step
                page.insert_text(place, text, fontsize=SIZE, fontname="tiro", color=colours[at])
        for y in (200, 214):
            page.draw_line((180, y), (420, y), width=0.5)
        if foot:
            page.draw_line(*((x, 229 + 2 * step) for x in foot), width=0.5)
        drawing = pymupdf.open(stream=page.get_svg_image().encode(), filetype="svg")
        press.page.show_pdf_page(press.page.rect, pymupdf.open(stream=drawing.convert_to_pdf()))


@needs_tesseract
@pytest.mark.parametrize(
    "style",
    [{"step": 36}, {"heads": 0.7}, {"heads": 0.2}, {"colour": (0, 1, 0)}],
    ids=["open rows", "grey heads", "white heads on black", "green numbers"],
)
def test_outlines_are_read_with_their_spreads(press, style):
    add_outlined(press, **style)
    table = table_of(press)
    assert (paths(table)[12.52], paths(table)[0.52]) == (("Mass", "Oats"), ("F1", "Flax"))
    assert [cell.spread for cell in table.find_cells(heads=["Mass"])] == [0.25, 0.52, 0.12]


@needs_tesseract
@pytest.mark.parametrize(
    "style",
    [{"foot": (179.3, 420), "step": 36}, {"foot": (172, 428)}, {"foot": None}],
    ids=["last rule a hair longer", "last rule much longer", "no last rule"],
)
def test_outlined_rows_are_not_cut_off_under_their_heads(press, style):
    add_outlined(press, **style)
    # Another rule on the page starts nearly where the table's do.
    press.page.draw_line((176.6, 500), (423, 500), width=0.5)
    cells = table_of(press).find_cells(heads=["Mass"])
    assert [(*cell.labels, cell.value) for cell in cells] == [
        ("Oats", 12.52),
        ("Barley", 14.25),
        ("Flax", 16.75),
    ]


def printed(text, font="tiro"):
    with pymupdf.open() as document:
        page = document.new_page(width=300, height=20)
        writer = pymupdf.TextWriter(page.rect)
        writer.append((5, 14), text, pymupdf.Font(font), SIZE)
        writer.write_text(page)
        picture = page.get_pixmap(matrix=pymupdf.Matrix(ZOOM, ZOOM), colorspace=pymupdf.csGRAY)
    image = Bitmap(bytearray(picture.samples), 0, 0, picture.w, picture.h)
    box = around(find_texts(image, ZOOM * SIZE))
    return image, box


@pytest.mark.parametrize("font", ["tiro", "tibo", "helv", "hebo"])
def test_only_the_plus_minus_sign_is_taken_for_one(font):
    image, box = printed("1.4 ± 0.7 + 1 = 2 I T L Y t r f i l E F # ÷ [ ] 4 7", font)
    [(place, sign)] = find_signs(image, box, ZOOM * SIZE).items()
    assert (sign, place.x0 < 30 * ZOOM) == ("±", True)


def test_arrows_are_told_from_greek_letters():
    image, box = printed("↑ φ ψ τ Φ Υ γ ↓", "symb")
    assert list(find_signs(image, box, ZOOM * SIZE).values()) == ["↑", "↓"]


@pytest.mark.parametrize(
    ("text", "before"), [("272.4", 3), ("2.74", 1), ("2724", None), ("2,724", None), ("2-74", None)]
)
def test_a_decimal_point_is_found_by_its_pixels(text, before):
    image, box = printed(text, "helv")
    assert find_point(image, box, sum(map(str.isdigit, text)), ZOOM * SIZE) == before


def glyphs_of(text):
    return [
        Glyph(*Box(at, 0, at + 1, 1).edges, char, 1, 1, Face(SCAN), text[at - 1] == " ")
        for at, char in enumerate(text)
        if char != " "
    ]


@pytest.mark.parametrize(
    ("read", "wanted"),
    [
        ("le-7 Se—2 —0.35 0.l5", "1e-7 5e−2 −0.35 0.15"),
        ("Al A2 Fl-score", "A1 A2 F1-score"),
        ("SEGMENTS minilmageNet", "SEGMENT5 miniImageNet"),
        ("Al All SOS 10l —", "Al All SOS 10l —"),
    ],
)
def test_lookalikes_are_spelled_as_the_page_and_the_table_have_them(read, wanted):
    mended = respelled(glyphs_of(read), glyphs_of("On SEGMENT5 and miniImageNet"))
    assert "".join(glyph.text for glyph in mended) == wanted.replace(" ", "")
