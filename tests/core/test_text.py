import random
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paperlathe.net.locator import arxiv_id, is_remote
from paperlathe.settings import load_settings
from paperlathe.text import decode, is_binary, printable
from paperlathe_ingest.latex.files import Files

WESTERN = "Größe – “naïve” café at 20°C ± 1\nSecond line.\n"
CHINESE = "# 注意力机制\n本文提出一种新的方法，其中 α 是学习率。\n"
RUSSIAN = "Мы предлагаем новый метод оптимизации, который сходится быстрее прежних.\n"
UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((text, name) for text in (WESTERN, CHINESE) for name in UNICODE),
        (WESTERN, "cp1252"),
        ("Müller", "cp1252"),
        ("Größe", "cp1252"),
        (CHINESE, "gbk"),
        ("方法", "gbk"),
        (RUSSIAN, "cp1251"),
    ],
)
def test_text_reads_the_same_however_it_was_saved(text, encoding, ending):
    data = text.replace("\n", ending).encode(encoding)
    assert decode(data) == text
    assert not is_binary(data)


def test_one_stray_byte_does_not_garble_text_that_is_declared_as_utf8():
    assert decode(CHINESE.encode() + b"\x92 more", "utf8").startswith(CHINESE)


@pytest.mark.parametrize("text", ["A +LoRAv2Ft 3.1", "x = a+bcdEfgHi-1\n", "See Fig.~{12~}\n"])
@pytest.mark.parametrize("declared", [None, "utf-8", "utf-7"])
def test_ascii_that_looks_like_a_mail_encoding_stays_as_it_is(text, declared):
    assert decode(text.encode(), declared) == text


def test_an_accent_far_into_a_long_file_counts():
    assert decode(("word " * 60_000 + WESTERN).encode()).endswith(WESTERN)


@pytest.mark.parametrize(
    "head",
    [
        '<meta charset="iso-8859-15">',
        '<?xml version="1.0" encoding="ISO-8859-15"?>',
        "# coding: l9",
    ],
)
@pytest.mark.parametrize("encoding", ["iso8859-15", "utf-8"])
def test_a_declaration_in_the_file_counts_unless_it_is_valid_unicode(head, encoding):
    assert decode(f"{head}\nIt costs 5 €.".encode(encoding)).endswith("5 €.")


def test_inputenc_holds_for_every_file_of_a_paper():
    main = b"% \\usepackage[utf8]{inputenc}\r\\usepackage[latin1,latin9]{inputenc}"
    assert Files({"main.tex": main, "a.tex": b"5 \xa4"}, "main.tex").text("a.tex") == "5 €"


@pytest.mark.parametrize(("encoding", "ending"), [("utf-16", "\r\n"), ("cp1252", "\r")])
def test_a_settings_file_is_decoded_like_any_text(tmp_path, monkeypatch, encoding, ending):
    monkeypatch.chdir(tmp_path)
    text = f"# Réglages{ending}max_calls = 40{ending}"
    (tmp_path / "paperlathe.toml").write_bytes(text.encode(encoding))
    assert load_settings().max_calls == 40


def test_decomposed_accents_are_composed():
    assert decode(unicodedata.normalize("NFD", WESTERN).encode()) == WESTERN


def test_a_declared_encoding_counts_only_where_the_bytes_leave_doubt():
    assert decode("Łódź".encode("iso8859-2"), "iso8859-2") == "Łódź"
    assert decode("Łódź".encode(), "iso8859-2") == "Łódź"
    for name in ("no-such", "latin1"):
        assert decode(WESTERN.encode("cp1252"), name) == WESTERN


@pytest.mark.parametrize("data", [random.Random(1).randbytes(4000), bytes(100), bytes(range(256))])
def test_binary_is_told_from_text(data):
    assert is_binary(data)


def test_terminal_controls_are_removed():
    assert decode(b"\x1b[32mgreen\x1b[0m") == "green"
    assert printable("a\x1b[2J\x07\tb\n") == "a[2J\tb\n"
    assert printable("one\ftwo\u202e\r\n") == "one two\n"


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.binary(max_size=60))
def test_any_bytes_give_storable_text(data):
    assert b"\r" not in decode(data).encode()


@pytest.mark.parametrize(
    ("text", "paper", "remote"),
    [
        ("2401.01234", "2401.01234", True),
        (" arXiv:2401.01234v2 ", "2401.01234v2", True),
        ("https://arxiv.org/pdf/2401.01234v2.pdf", "2401.01234v2", True),
        ("arxiv.org/abs/hep-th/9901001", "hep-th/9901001", True),
        ("https://example.org/abs/2401.01234", None, True),
        ("2401.01234.pdf", None, False),
        ("file:///paper.pdf", None, False),
    ],
)
def test_locators(text, paper, remote):
    assert (arxiv_id(text), is_remote(text)) == (paper, remote)
