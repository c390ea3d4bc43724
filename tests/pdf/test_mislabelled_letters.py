from paperlathe_ingest.pdf.fonts import face_of
from paperlathe_ingest.pdf.mislabelled import Metrics, relabel


def test_a_j_in_a_publishers_text_font_is_no_bar():
    def read(font, *size):
        return relabel(font, "j", "j", face_of(font, False, False), Metrics(*size))[0]

    assert read("AdvGulliv-R", 0.302, -0.21, 0.774) == "j"
    assert read("AdvP1234", 0.278, -0.25, 0.75) == "|"
