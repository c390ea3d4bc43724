import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paperlathe.resources.clean_csv import UnclearCsv, clean_csv
from paperlathe.text import encoding_of

CLEAN = 'city,length,weight\nZürich,5.1,1200.5\n"Málaga, old",-4.9,30\nKöln,0.5,17.25\n'
GERMAN = "city;length;weight\nZürich;5,1;1.200,5\nMálaga, old;−4,9;30\nKöln;0,5;17,25\n"


@pytest.fixture(scope="module")
def cleaned(tmp_path_factory):
    folder = tmp_path_factory.mktemp("csv")

    def clean(saved, name="a.csv"):
        (folder / "in").write_bytes(saved if isinstance(saved, bytes) else saved.encode())
        clean_csv(folder / "in", folder / "out", name, encoding_of)
        return (folder / "out").read_bytes().decode()

    return clean


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN,
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r").encode("utf-8-sig"),
        CLEAN.replace("\n", ",\r\n,,,\r\n") + "\x1a",
        CLEAN.replace("-4.9", "(4.9)").replace("1200.5", '"1,200.5"').replace("30", "３０"),
        GERMAN,
        GERMAN.replace(";", "\t").encode("utf-16"),
        f"sep=;\n{GERMAN}",
        f"Cities;;\nExported;2024;\n;;\n{GERMAN}",
        f"Cities, 2024\n{GERMAN}",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(cleaned, saved):
    assert cleaned(saved) == CLEAN


@pytest.mark.parametrize(
    ("saved", "clean"),
    [
        ("1\n2\n3\n", "1\n2\n3\n"),
        ("1,5\n2,6\n", "1,5\n2,6\n"),
        ("x\n1,5\n2,5\n3\n", "x\n1.5\n2.5\n3\n"),
        ("1,5;2,5\n3,5;4\n", "1.5,2.5\n3.5,4\n"),
        ("x;y\n1,234;1\n2,345;2\n", "x,y\n1.234,1\n2.345,2\n"),
        ("x;y\n1.234;1,5\n2;2\n", "x,y\n1234,1.5\n2,2\n"),
        ("x;y\n1.234;1\n2;2\n", "x,y\n1.234,1\n2,2\n"),
        ("5,,\n1,2,3\n4,5,6\n", "5,,\n1,2,3\n4,5,6\n"),
        ("x;y\nr1;1;2\nr2;3;4\n", ",x,y\nr1,1,2\nr2,3,4\n"),
        ('t,n\n"1,5",1\nsome; text,2\nmore,3\n', 't,n\n"1,5",1\nsome; text,2\nmore,3\n'),
    ],
)
def test_values_keep_their_meaning(cleaned, saved, clean):
    assert cleaned(saved) == clean


def test_a_late_accent_decides_the_encoding(cleaned):
    text = "name,n\n" + "plain words here,1\n" * 5000 + "Le café de la forêt était fermé,2\n"
    assert cleaned(text.encode("cp1252")) == text


def test_a_corpus_that_quotes_nothing_keeps_its_quotation_marks(cleaned):
    corpus = 'text\tlabel\n"Well" he said\t1\n"Never closed\t0\n'
    assert cleaned(corpus.replace("\n", "\r\n"), "a.tsv") == corpus


@pytest.mark.parametrize(
    ("saved", "said"),
    [
        ("\n \n", "has no rows"),
        ("x\n1,5\n2,5\n", "line 2: .*sep=;"),
        ("a,b;c\nd,e;f\n", "line 1: both"),
        ('x,y\n1,2\n"1,234",3\n', "line 3: the comma in 1,234"),
        ("x;y\n1,5;1\n2.5;2\n", "line 3: column 1 has both"),
        ("x,y,z\n1,2,3\n\n4,5,6\n7,8", "line 5: most rows have 3"),
        ('x,y\n1,2\n3,"a\n4,b\n', "line 3: a quotation mark"),
        ("x,y\nkg,m\n1,2\n3,4\n", "line 2: .*units"),
        ("n,x,y\na,1,b\nc,2,d\nTotal,3,\n", "line 4: .*totals"),
    ],
)
def test_what_is_unclear_is_refused_with_its_line(cleaned, saved, said):
    with pytest.raises(UnclearCsv, match=said):
        cleaned(saved)


WORDS = st.text('abé,;" \n', max_size=6).map("w{}d".format)
NUMBERS = st.integers(-99_999, 99_999).map(lambda number: f"{number / 100:.2f}")


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    rows=st.lists(st.tuples(NUMBERS, WORDS, NUMBERS), min_size=2, max_size=6),
    separator=st.sampled_from(",;\t"),
    mark=st.sampled_from(".,"),
    end=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8-sig", "utf-16"]),
)
def test_any_dialect_gives_the_cells_back(cleaned, rows, separator, mark, end, encoding):
    saved = io.StringIO()
    local = [(a.replace(".", mark), text, b.replace(".", mark)) for a, text, b in rows]
    csv.writer(saved, delimiter=separator, lineterminator=end).writerows([tuple("xty"), *local])
    read = csv.reader(io.StringIO(cleaned(saved.getvalue().encode(encoding))))
    assert list(map(tuple, read)) == [tuple("xty"), *rows]
