"""What files hold, and how it compares with the sizes that a paper states."""

import contextlib
import gzip
import io
import lzma
import random
import struct

import numpy as np
import pytest

from paperlathe.errors import InputError
from paperlathe.plan import Resource
from paperlathe.resources.description import describe
from paperlathe.resources.inspection import inspect
from paperlathe.resources.sizes import check_sizes


def idx(array):
    head = bytes([0, 0, 8, array.ndim]) + struct.pack(f">{array.ndim}I", *array.shape)
    return gzip.compress(head + array.astype("u1").tobytes())


def saved(save, *arrays, **named):
    buffer = io.BytesIO()
    save(buffer, *arrays, **named)
    return buffer.getvalue()


def table(rows, header="a,b,c,d,e,f,label\n"):
    return (header + "".join(f"{n / 7},2,3,4,5,6,{n % 3}\n" for n in range(rows))).encode()


def r_frame():
    """As R saves `frame`: six numeric columns and a factor, of 12 rows."""

    def ints(*values):
        return struct.pack(f">{len(values)}i", *values)

    def text(value):
        return ints(0x40009, len(value)) + value.encode()

    def texts(*values):
        return ints(16, len(values)) + b"".join(map(text, values))

    def pairs(**items):
        return b"".join(ints(0x402, 1) + text(k) + v for k, v in items.items()) + ints(254)

    factor = ints(0x30D, 12, *[1, 2, 3] * 4) + pairs(levels=texts(*"xyz"))
    attributes = pairs(names=texts(*"abcdef", "Class"), **{"class": texts("data.frame")})
    frame = ints(0x313, 7) + (ints(14, 12) + bytes(96)) * 6 + factor + attributes
    return b"RDX2\nX\n" + ints(2, 0x30000, 0x20300) + pairs(frame=frame)


LABELS = np.arange(12) % 3
ARFF = "".join(f"@ATTRIBUTE {name} real\n" for name in [*"abcdef", "class"]) + "@DATA\n% note\n"
RECORD = '{"a": 1, "b": 1, "c": 1, "d": 1, "e": 1, "f": 1, "y": %d}\n'
FORMS = {
    "header": {"d.csv": table(12), "README.md": b"Notes"},
    "no header": {"d.data": table(12, "")},
    "splits": {"train.csv": table(9), "test.csv.gz": gzip.compress(table(3))},
    "index": {
        "d.csv": b",a,b,c,d,e,f,y\n"
        + b"".join(b"%d,1,1,1,1,1,1,%d\n" % (n, n % 3) for n in range(12))
    },
    "idx": {
        "train-idx3-ubyte.gz": idx(np.zeros((9, 2, 3))),
        "train-idx1-ubyte.gz": idx(LABELS[:9]),
        "test-idx3-ubyte.gz": idx(np.zeros((3, 2, 3))),
        "test-idx1-ubyte.gz": idx(LABELS[9:]),
    },
    "npy": {"x.npy": saved(np.save, np.zeros((12, 6))), "y.npy": saved(np.save, LABELS)},
    "npz": {"d.npz": saved(np.savez_compressed, x=np.zeros((12, 6)), y=LABELS)},
    "arff": {"d.arff": table(12, ARFF)},
    "json lines": {"d.jsonl": "".join(RECORD % each for each in LABELS).encode()},
    "white space": {"d.txt": table(12, "").replace(b",", b"  ")},
    "r": {"d.rda": lzma.compress(r_frame())},
}


def check(folder, files, **sizes):
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return check_sizes(Resource(name="d", **sizes), {name: inspect(folder, name) for name in files})


@pytest.mark.parametrize("form", FORMS)
def test_the_papers_sizes_are_found_and_others_are_not(tmp_path, form):
    same = check(tmp_path, FORMS[form], rows=12, columns=6, classes=3)
    assert (same.agreed, same.mismatches) == (["12 rows", "6 columns", "3 classes"], [])
    other = check(tmp_path, FORMS[form], rows=13, columns=4, classes=4)
    assert not other.agreed and len(other.mismatches) == 3
    assert other.mismatches[0] == "It has 12 rows, and the paper's has 13."


def test_files_that_cannot_be_read_give_no_ruling(tmp_path):
    found = check(tmp_path, {"test.csv": table(3), "train.pkl": b"\x80\x04\0\0\0\0"}, rows=12)
    assert (found.agreed, found.mismatches) == ([], [])


@pytest.mark.parametrize("form", ["idx", "npy", "npz", "r"])
def test_a_file_that_is_cut_short_is_named_and_no_damage_crashes(tmp_path, form):
    name, whole = next(iter(FORMS[form].items()))
    with pytest.raises(InputError, match=f"{name} is damaged or cut short"):
        check(tmp_path, {name: whole[:-30]})
    generator, whole = random.Random(1), r_frame() if form == "r" else whole
    for _ in range(100):
        damaged = bytearray(whole)
        damaged[generator.randrange(len(whole))] = generator.randrange(256)
        with contextlib.suppress(InputError):
            check(tmp_path, {name: damaged}, rows=12, columns=6, classes=3)


def test_a_description_has_what_a_loader_needs_and_stays_short(tmp_path):
    check(tmp_path, FORMS["r"] | FORMS["header"])
    (tmp_path / "cats").mkdir()
    for number in range(500):
        (tmp_path / "cats" / f"{number}.png").write_bytes(b"\x89PNG" + bytes(99))
    text = describe(tmp_path)
    assert "rdata.read_rda" in text and "a to f: numeric; Class: factor of ['x', 'y', 'z']" in text
    assert "shape (12, 7); a header row" in text and "| 0.0,2,3,4,5,6,0" in text
    assert "491 more like cats/*.png" in text and len(text) < 2000
