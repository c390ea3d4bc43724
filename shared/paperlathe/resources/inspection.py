"""What a data file holds, read a piece at a time. Nothing in it is ever run or unpickled."""

import ast
import bz2
import csv
import gzip
import io
import json
import lzma
import math
import re
import struct
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import IO, cast

from paperlathe.errors import InputError
from paperlathe.resources.clean_csv import has_header, is_number
from paperlathe.resources.r_data import r_objects
from paperlathe.resources.table import MOST_CLASSES, Table, label_columns
from paperlathe.text import decode, is_binary

HEAD_BYTES = 1 << 13
LONGEST_LINE = 1 << 24
COMPRESSIONS = {b"\x1f\x8b": "gzip", b"BZh": "bzip2", b"\xfd7zXZ": "xz"}
IDX_TYPES = {8: "u1", 9: "i1", 11: ">i2", 12: ">i4", 13: ">f4", 14: ">f8"}
OPAQUE = {
    b"PAR1": "Parquet, which `pyarrow` reads",
    b"ARROW1": "Arrow, which `pyarrow` reads",
    b"\x89HDF": "HDF5, which `h5py` reads",
    b"MATLAB 5": "MATLAB 5, which `scipy.io.loadmat` reads",
    b"MATLAB 7.3": "MATLAB 7.3, which `h5py` reads",
    b"SQLite": "SQLite",
    b"\x89PNG": "PNG",
    b"\xff\xd8\xff": "JPEG",
    b"PK": "zip",
    b"\x80": "probably a Python pickle",
}
_DAMAGE = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, gzip.BadGzipFile, struct.error)


@dataclass
class Inspection:
    format: str
    tables: list[Table] = field(default_factory=list)
    """Empty if the format cannot be read here."""
    sample: str = ""
    """The first lines of text, or the words that stand in a binary file's start."""


def inspect(folder: Path, name: str) -> Inspection:
    """Raises `InputError` if the file is cut short or damaged."""
    with (folder / name).open("rb") as raw:
        start = raw.read(8)
        raw.seek(0)
        packed = next((c for magic, c in COMPRESSIONS.items() if start.startswith(magic)), None)
        opened = {"gzip": gzip.open, "bzip2": bz2.open, "xz": lzma.open}
        stream = cast(IO[bytes], opened[packed](raw)) if packed else raw  # type: ignore[operator]
        try:
            found = _inspect(stream, re.sub(r"\.(gz|bz2|xz)$", "", name.lower()))
        except (*_DAMAGE, OSError):
            raise InputError(f"{name} is damaged or cut short. Download it again.") from None
    if packed:
        found.format += f", compressed with {packed}"
    return found


def refuse_placeholder(name: str, head: bytes) -> None:
    """What a failed download leaves under the name of a data file."""
    if head.startswith(b"version https://git-lfs"):
        raise InputError(f"{name} is a Git LFS pointer, not the file itself. Run `git lfs pull`.")
    may_be_page = name.lower().endswith((".html", ".htm", ".md", ".txt"))
    if not may_be_page and re.match(rb"(?i)\s*<(!doctype )?html", head):
        raise InputError(f"{name} is a web page, perhaps a login page. Download the file itself.")


def _inspect(stream: IO[bytes], name: str) -> Inspection:
    head = stream.read(HEAD_BYTES)
    stream.seek(0)
    suffix = Path(name).suffix
    refuse_placeholder(name, head)
    try:
        if known := _binary_format(stream, head, suffix):
            return known
    except (ValueError, KeyError, TypeError, SyntaxError, RecursionError, NotImplementedError):
        pass  # A variant that is not read here may still be one that the program can read.
    if is_binary(head):
        kind = next((kind for magic, kind in OPAQUE.items() if head.startswith(magic)), "binary")
        words = dict.fromkeys(re.findall(rb"[A-Za-z_][\w.]{3,40}", head))
        return Inspection(kind, sample=b" ".join(words).decode())
    sample = decode(head)
    text = io.TextIOWrapper(stream, "utf-8-sig", errors="replace")
    lines = (line for line in iter(lambda: text.readline(LONGEST_LINE), "") if line.strip())
    try:
        kind, tables = _text_format(lines, sample, suffix)
    except (ValueError, csv.Error, RecursionError):
        kind, tables = "text", []
    return Inspection(kind, tables, sample)


def _binary_format(stream: IO[bytes], head: bytes, suffix: str) -> Inspection | None:
    if head.startswith(b"\x93NUMPY"):
        return Inspection("NumPy array", [_npy(stream, "")])
    if suffix == ".npz":
        with zipfile.ZipFile(stream) as archive:
            names = archive.namelist()
            arrays = [_npy(archive.open(each), each.removesuffix(".npy")) for each in names]
        return Inspection("NumPy archive", arrays)
    if re.match(rb"\0\0[\x08\x09\x0b-\x0e][\x01-\x04]", head) and re.search("idx|ubyte|^$", suffix):
        shape = struct.unpack(f">{head[3]}I", stream.read(4 + 4 * head[3])[4:])
        return Inspection("IDX", [_array(stream, "", shape, IDX_TYPES[head[2]])])
    if head.startswith((b"RDX2\nX\n", b"RDX3\nX\n", b"X\n\0\0\0")):
        reader = "read_rda" if head.startswith(b"R") else "read_rds"
        kind = f"R data, which `rdata.{reader}(path)` reads, a factor as a categorical of strings"
        try:
            return Inspection(kind, r_objects(stream))
        except (ValueError, RecursionError):
            return Inspection(kind)
    if suffix == ".safetensors":
        (length,) = struct.unpack("<Q", stream.read(8))
        tensors = json.loads(stream.read(min(length, LONGEST_LINE)))
        tensors.pop("__metadata__", None)
        end = max((each["data_offsets"][1] for each in tensors.values()), default=0)
        if stream.seek(0, io.SEEK_END) < 8 + length + end:
            raise EOFError
        return Inspection(f"safetensors with {len(tensors)} tensors")
    if head.startswith(b"PAR1") and (stream.seek(-4, io.SEEK_END), stream.read())[1] != b"PAR1":
        raise EOFError
    return None


def _npy(stream: IO[bytes], name: str) -> Table:
    size = "<H" if stream.read(8)[6:7] == b"\x01" else "<I"
    (length,) = struct.unpack(size, stream.read(struct.calcsize(size)))
    header = ast.literal_eval(stream.read(min(length, HEAD_BYTES)).decode())
    return _array(stream, name, tuple(map(int, header["shape"])), str(header["descr"]))


def _array(stream: IO[bytes], name: str, shape: tuple[int, ...], dtype: str) -> Table:
    table = Table(name, shape or (1,), details=f"dtype {dtype}")
    if not (plain := re.fullmatch(r"[<>|=]?[biuf](\d+)", dtype)):
        return table
    item, left = int(plain[1]), math.prod(shape) * int(plain[1])
    values: set[str] = set()
    is_vector = table.columns == 1
    while left:
        if not (chunk := stream.read(min(left, item << 16))):
            raise EOFError
        left -= len(chunk)
        if is_vector and len(values) <= MOST_CLASSES:
            values.update(chunk.hex(" ", -item).split())
    if is_vector:
        table.labels = {"": values}
    stream.read(1)  # A compressed file's checksum comes last.
    return table


def _text_format(lines: Iterator[str], sample: str, suffix: str) -> tuple[str, list[Table]]:
    if suffix == ".arff":
        names = []
        for line in lines:
            if line.lower().startswith("@data"):
                break
            if attribute := re.match(r"""(?i)\s*@attribute\s+('.*?'|".*?"|\S+)""", line):
                names.append(attribute[1].strip("'\""))
        data = (line for line in lines if not line.startswith("%"))
        rows = ([] if r[0].startswith("{") else r for r in csv.reader(data, quotechar="'"))
        return "ARFF", [_table(rows, names, len(names))]
    if suffix in (".jsonl", ".ndjson"):
        records = (dict(json.loads(line)) if line[0] == "{" else {} for line in lines)
        first = next(records, {})
        cells = ([str(each.get(key)) for key in first] for each in chain([first], records))
        return "JSON lines", [_table(cells, list(first), len(first))]
    if suffix in (".csv", ".tsv", ".data"):
        separator = max(",\t;", key=sample.partition("\n")[0].count)
        if separator == "\t":
            return "tab-separated", _delimited(line.rstrip("\n").split("\t") for line in lines)
        if suffix != ".data" or separator in sample:
            return "CSV", _delimited(csv.reader(lines, delimiter=separator))
    words = sample.split()[:-1]
    if words and all(map(is_number, words)) and "," not in sample:
        return "numbers separated by white space", _delimited(map(str.split, lines))
    return "text", []


def _delimited(rows: Iterator[list[str]]) -> list[Table]:
    if not (head := list(islice(rows, 100))):
        return []
    header = has_header(head)
    table = _table(chain(head[bool(header) :], rows), head[0] if header else [], len(head[0]))
    table.may_count_header = header is None
    table.has_index |= len(head) > 9 and all(
        a[0].isdecimal() and b[0] == str(int(a[0]) + 1) for a, b in pairwise(head[1:])
    )
    said = {True: "a header row", False: "no header row", None: "the first row may be a header"}
    table.details = said[header]
    return [table]


def _table(rows: Iterable[Sequence[str]], names: list[str], width: int) -> Table:
    seen: dict[int, set[str]] = {column: set() for column in label_columns(names, width)}
    count = 0
    for cells in rows:
        count += 1
        for column, values in seen.items():
            if column < len(cells) and len(values) <= MOST_CLASSES:
                values.add(cells[column].strip()[:100])
    labels = {
        names[column] if names else f"column {column + 1}": values - {"", "?", "NA", "None"}
        for column, values in seen.items()
    }
    has_index = bool(names) and names[0].lower() in ("", "id", "idx", "index", "unnamed: 0")
    return Table("", (count, width), names, labels, has_index=has_index)
