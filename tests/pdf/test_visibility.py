"""Pages drawn operator by operator, with words that a reader of the page can or cannot see."""

import pymupdf
import pytest

from paperlathe_ingest.pdf.device import read_ink
from tests.pdf.printing import read

WORDS = "BT /helv {size} Tf {mode} 72 {y} Td (Purple walruses juggle) Tj ET"
BOX = "60 690 300 24 re"
IMAGE = "q 300 0 0 36 60 685 cm /fzImg0 Do Q"


def words(size=10, mode="", y=700):
    return WORDS.format(size=size, mode=mode, y=y)


def text_of(path, operators):
    with pymupdf.open() as document:
        page = document.new_page()
        page.insert_text((72, 72), "This sentence is plain to see.")
        picture = pymupdf.Pixmap(pymupdf.csGRAY, (0, 0, 2, 2), False)
        picture.clear_with(90)
        page.insert_image((500, 800, 504, 804), pixmap=picture)
        resources = int(document.xref_get_key(page.xref, "Resources")[1].split()[0])
        states = "<</Clear<</ca 0>>/Half<</ca 0.4>>/Marker<</BM/Multiply>>>>"
        document.xref_set_key(resources, "ExtGState", states)
        tint = "<</FunctionType 2/Domain[0 1]/C0[1]/C1[0]/N 1>>"
        spot = f"<</Spot[/Separation/Black/DeviceGray{tint}]>>"
        document.xref_set_key(resources, "ColorSpace", spot)
        stream = page.get_contents()[-1]
        document.update_stream(stream, document.xref_stream(stream) + operators.encode())
        document.save(path / "page.pdf")
    text = " ".join(block.markdown for block in read(path / "page.pdf").blocks)
    assert "This sentence is plain to see." in text
    return text.replace("This sentence is plain to see.", "")


UNSEEN = {
    "white": f"1 g {words()}",
    "nearly white": f"0.98 0.99 0.97 rg {words()}",
    "no process ink": f"0 0 0 0 k {words()}",
    "no spot ink": f"/Spot cs 0 scn {words()}",
    "white outline": f"1 G {words(mode='1 Tr')}",
    "transparent": f"/Clear gs {words()}",
    "the colour of its box": f"0 0 0.5 rg {BOX} f {words()}",
    "white on a white box on a dark one": f"{BOX} f 1 g {BOX} f {words()}",
    "render mode 3": words(mode="3 Tr"),
    "render mode 3 on a picture": f"{IMAGE} {words(mode='3 Tr')}",
    "render mode 7": f"q {words(mode='7 Tr')} Q",
    "no size": words(size=0),
    "tiny": words(size=0.5),
    "no width": words(mode="0.1 Tz"),
    "clipped": f"q 0 0 10 10 re W n {words()} Q",
    "clipped to nothing": f"q 72 703 0 0 re W n {words()} Q",
    "off the page": words(y=900),
    "under a white box": f"{words()} 1 g {BOX} f",
    "under a black box": f"{words()} {BOX} f",
    "under a picture": f"{words()} {IMAGE}",
}
SEEN = {
    "pale grey": f"0.8 g {words()}",
    "yellow": f"1 1 0 rg {words()}",
    "spot ink": f"/Spot cs 1 scn {words()}",
    "small": words(size=4),
    "white on a dark box": f"{BOX} f 1 g {words()}",
    "white on a dark shape": f"0 680 m 500 680 l 100 800 l f 1 g {words()}",
    "white on a thick line": f"20 w 60 703 m 300 703 l S 1 g {words()}",
    "white on a picture": f"{IMAGE} 1 g {words()}",
    "white with a dark outline": f"1 g 0 G {words(mode='2 Tr')}",
    "under a translucent box": f"{words()} /Half gs 1 1 0 rg {BOX} f",
    "under a marker pen": f"{words()} /Marker gs 1 1 0 rg {BOX} f",
    "inside a frame drawn later": f"{words()} {BOX} 62 692 296 20 re f*",
    "covered and printed again": f"{words()} 1 g {BOX} f 0 g {words()}",
    "the text of a pictured word": f"q 110 0 0 12 70 697 cm /fzImg0 Do Q {words(mode='3 Tr')}",
}


@pytest.mark.parametrize("how", UNSEEN)
def test_text_that_cannot_be_seen_is_left_out(tmp_path, how):
    assert not text_of(tmp_path, UNSEEN[how]).strip()


@pytest.mark.parametrize("how", SEEN)
def test_text_that_can_be_seen_is_read_once(tmp_path, how):
    assert text_of(tmp_path, SEEN[how]).count("Purple walruses juggle") == 1


def test_sideways_text_is_judged_in_the_same_way():
    with pymupdf.open() as document:
        page = document.new_page()
        page.draw_rect((280, 100, 320, 300), fill=(0, 0, 0))
        for x, word, grey in [(100, "black", 0), (200, "unseen", 1), (300, "white", 1)]:
            page.insert_text((x, 250), word, rotate=90, color=(grey, grey, grey))
        [glyphs] = read_ink(page).rotated.values()
    assert "".join(glyph.text for glyph in glyphs) == "blackwhite"
