import pytest

from paperlathe_ingest.pdf.fonts import UNKNOWN, face_of, identify
from paperlathe_ingest.pdf.mislabelled import ROOT_BAR, Metrics, relabel


def test_a_j_in_a_publishers_text_font_is_no_bar():
    def read(font, *size):
        return relabel(font, "j", "j", face_of(font, False, False), Metrics(*size))[0]

    assert read("AdvGulliv-R", 0.302, -0.21, 0.774) == "j"
    assert read("AdvP1234", 0.278, -0.25, 0.75) == "|"


@pytest.mark.parametrize(
    ("font", "name", "claimed", "size", "true"),
    [
        ("AdvPS1234", "e", "e", (0.75, 0.27, 0.33), "–"),
        ("AdvPS1234", "e", "e", (0.44, -0.01, 0.47), "e"),
        ("AdvPS3F4C13", "m", "m", (0.56, -0.19, 0.45), "μ"),
        ("AdvMT_MI", "C11", UNKNOWN, (0.56, -0.01, 0.45), "α"),
        ("TeX_CM_Maths_Symbols", "C3", UNKNOWN, (0.5, 0.04, 0.47), "∗"),
        ("MT2SYT", "NUL", UNKNOWN, (0.78, 0.22, 0.28), "−"),
        ("MT2MIT", "ESC", UNKNOWN, (0.55, -0.01, 0.44), "σ"),
        ("MSTT31", "Zcaron", "Ž", (0.33, -0.22, 0.72), "("),
        ("MT2MIT", "caron", "ˇ", (0.55, -0.2, 0.68), "β"),
        ("MT2SYT", "colon", ":", (0.67, 0.1, 0.4), "¬"),
        ("TeX_CM_Maths_Symbols", "backslash", "\\", (0.67, -0.02, 0.6), "∩"),
        ("MT2EXA", "two", "2", (0.67, -1.76, 0.04), "⎡"),
        ("TeX-matha10", "quotedblleft", "“", (0.78, 0.13, 0.37), "="),
        ("TeX-mathx10", "ydieresis", "ÿ", (1.44, -1.4, 0), "∑"),
        ("AdvP4C4E46", "ffl", "ffl", (0.2, 0, 0.12), ROOT_BAR),
    ],
)
def test_a_sign_in_a_tables_number_is_known_by_its_place_or_outline(
    font, name, claimed, size, true
):
    assert relabel(font, name, claimed, face_of(font, False, False), Metrics(*size))[0] == true


def test_a_large_operator_of_lucidas_extension_font_is_known_by_its_name():
    face = face_of("ABCDEF+QwertyBLEX", False, False)
    assert identify(face, "summationdisplay", 0)[0] == "∑"


@pytest.mark.parametrize("name", ["1870", "g1870", "glyph01870"])
def test_a_glyph_of_cambria_math_is_known_by_the_number_in_its_name(name):
    face = face_of("Cambria Math", False, False)
    assert relabel("Cambria Math", name, UNKNOWN, face, Metrics(0.48, 0, 0.48))[0] == "r"
