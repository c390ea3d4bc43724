"""Rewrites a user's CSV file in one form, however it was saved, a row at a time.

The form: UTF-8, `\\n`, commas (tabs in a .tsv file), decimal points, and only the table's rows.
Generated repositories get a copy of this file, so it imports only the standard library.
"""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Literal

SAMPLE_ROWS = 200
SAMPLE_BYTES = 1 << 16
MOST_TITLE_ROWS = 10
LONGEST_LINE = 1 << 24
SEPARATORS = "\t;,|"
NO_SEPARATOR = "\x1f"
_DIGITS = r"(?:(?:[1-9]\d{{0,2}}(?:[{0}'’ \xa0\u202f]\d{{3}})+|\d+)(?:{1}\d*)?|{1}\d+)"
_NUMBER = rf"[-+−]?{_DIGITS}(?:[eE][-+]?\d+)?|\({_DIGITS}\)|{_DIGITS}-"
NUMBERS = {".": re.compile(_NUMBER.format(",", r"\.")), ",": re.compile(_NUMBER.format(".", ","))}
"""By decimal mark. Accountants put a negative number in brackets, or its sign last."""
_LOCAL_SIGNS = re.compile(r"[,−'’ \xa0\u202f(０-９]|-(?:\t|$)")
_TOTAL = re.compile(r"(?i)(grand )?totals?:?|sum:?|mean:?|average:?")
_PLAIN = {
    ".": str.maketrans("−", "-", ",'’ \xa0\u202f"),
    ",": str.maketrans("−,", "-.", ".'’ \xa0\u202f"),
}
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "?", "-"}
_AS_IT_IS = "or rename the file to .txt to have it passed on unchanged"
Row = tuple[int, list[str]]
"""The number of its last line in the file, and its cells."""

csv.field_size_limit(max(LONGEST_LINE, csv.field_size_limit()))


class UnclearCsv(Exception):
    """The file is damaged or ambiguous. The message has the line and the remedy."""


def is_number(cell: str) -> bool:
    return any(pattern.fullmatch(cell) for pattern in NUMBERS.values())


def has_header(rows: Sequence[Sequence[str]]) -> bool | None:
    """Whether the first row names the columns. None if a table of text does not show it."""
    numeric = _numeric_columns(rows[1:])
    cells = [cell for column, cell in enumerate(rows[0]) if column in numeric]
    if any(cell.lower() not in _MISSING and not is_number(cell) for cell in cells):
        return True
    counts = [cell for cell in rows[0] if cell][:3] == ["0", "1", "2"]  # As pandas names them.
    return False if cells and not counts else None


def clean_csv(source: Path, target: Path, name: str, encoding_of: Callable[[bytes], str]) -> None:
    file = _File(source, name, encoding_of(_telling_bytes(source)))
    file = replace(file, separator=_separator(file))
    try:
        _rewrite(file, target)
    except UnclearCsv:
        if file.separator != "\t":
            raise
        # Many tab-separated corpora quote nothing, and their text has quotation marks.
        _rewrite(replace(file, quoting=csv.QUOTE_NONE), target)


@dataclass(frozen=True)
class _File:
    path: Path
    name: str
    encoding: str
    separator: str = ","
    quoting: Literal[0, 3] = csv.QUOTE_MINIMAL

    def refusal(self, line: int, what: str) -> UnclearCsv:
        return UnclearCsv(f"{self.name}, line {line}: {what}.")

    def lines(self) -> Iterator[str]:
        with self.path.open(encoding=self.encoding, errors="surrogateescape") as file:
            number = 1
            try:
                while line := file.readline(LONGEST_LINE):
                    line = line.strip("\ufeff\x1a\x00")
                    if "\x00" in line or len(line.encode()) >= LONGEST_LINE:
                        raise UnicodeError
                    yield unicodedata.normalize("NFC", line)
                    number += 1
            except UnicodeError:
                what = "this is not text in one encoding. Save the file again as CSV in UTF-8"
                raise self.refusal(number, what) from None

    def rows(self, strict: bool = True) -> Iterator[Row]:
        """Those that are not blank."""
        lines = (
            "\n" if number == 0 and _declared_separator(line) else line
            for number, line in enumerate(self.lines())
        )
        reader = csv.reader(
            lines,
            delimiter=self.separator,
            quoting=self.quoting,
            skipinitialspace=True,
            strict=strict,
        )
        last = 0
        try:
            for row in reader:
                last = reader.line_num
                if any(cells := list(map(str.strip, row))):
                    yield last, cells
        except csv.Error:
            what = f"a quotation mark is not closed where its cell ends. Correct it, {_AS_IT_IS}"
            raise self.refusal(last + 1, what) from None


def _telling_bytes(path: Path) -> bytes:
    """Of a long file, only the start and the lines beyond ASCII say anything of its encoding."""
    with path.open("rb") as file:
        sample = file.read(SAMPLE_BYTES) + file.readline(SAMPLE_BYTES)
        while b"\0" not in sample and len(sample) < 3 * SAMPLE_BYTES:
            if not (chunk := file.read(SAMPLE_BYTES) + file.readline(SAMPLE_BYTES)):
                break
            if not chunk.isascii():
                sample += b"".join(line for line in chunk.splitlines(True) if not line.isascii())
    return sample


def _declared_separator(line: str) -> str | None:
    declared = re.fullmatch(r'"?sep=([^"\n])"?[,;\t ]*\n?', line, re.IGNORECASE)
    return declared[1] if declared else None


def _width(rows: Iterable[Row]) -> int:
    """The commonest, and among equals the latest, since titles come first."""
    return Counter(reversed([len(cells) for _, cells in rows])).most_common(1)[0][0]


def _separator(file: _File) -> str:
    if declared := _declared_separator(next(file.lines(), "")):
        return declared
    samples = {
        each: rows
        for each in (*SEPARATORS, NO_SEPARATOR)
        if (rows := list(islice(replace(file, separator=each).rows(strict=False), SAMPLE_ROWS)))
    }
    if len(samples) <= len(SEPARATORS):
        raise UnclearCsv(f"{file.name} has no rows. Save or download it again.")
    whole = samples.pop(NO_SEPARATOR)
    fits = {
        each: sum(len(cells) == width for _, cells in rows) / len(rows)
        for each, rows in samples.items()
        if (width := _width(rows)) > 1
    }
    best = [each for each in fits if fits[each] == max(fits.values())]
    first, *rest = (cells[0] for _, cells in whole)
    if best == [","] and rest and all(map(NUMBERS[","].fullmatch, rest)):
        # Every line could be one number with a decimal comma.
        is_heading = "," not in first and not is_number(first)
        if is_heading and all("," in each for each in rest):
            what = "this may be one number with a decimal comma, or two numbers. Put `sep=;` "
            raise file.refusal(whole[1][0], what + "above it all for one, or `sep=,` for two")
        if (is_heading or is_number(first)) and not all("," in each for each in [first, *rest]):
            return NO_SEPARATOR
    if len(best) > 1 and best[0] != "\t":
        # Commas that all stand within numbers are decimal commas.
        cells = [cell for _, row in samples[best[0]] for cell in row if best[1] in cell]
        other = [cell for _, row in samples[best[1]] for cell in row if best[0] in cell]
        if not other:
            return best[1]
        if not all(map(is_number, cells)) and not any('"' in line for line in other):
            what = f"both `{best[0]}` and `{best[1]}` could separate the cells. Put a first line "
            raise file.refusal(whole[0][0], what + f"such as `sep={best[0]}` above it")
    return best[0] if best else NO_SEPARATOR


def _numeric_columns(rows: Sequence[Sequence[str]]) -> set[int]:
    votes: Counter[int] = Counter()
    for cells in rows:
        for column, cell in enumerate(cells):
            if cell.lower() not in _MISSING:
                votes[column] += 1 if is_number(cell) else -4
    return {column for column, vote in votes.items() if vote > 0}


def _title_rows(sample: Sequence[Row], width: int) -> int:
    """How many rows stand above the table."""
    for count in range(min(MOST_TITLE_ROWS, len(sample) - 1), 0, -1):
        above = [cells for _, cells in sample[:count]]
        table = [cells for _, cells in sample[count:]]
        filled = max(sum(map(bool, cells)) for cells in above)
        if any(is_number(cells[0]) for cells in above) or len(table[0]) < width - 1:
            continue
        set_apart = sample[count][0] > sample[count - 1][0] + 1
        headed = has_header(table) is True and sum(map(bool, table[0])) >= min(2, width - 1)
        if width == 1:
            if headed:
                return count
        elif all(cells[0] for cells in above) and filled < width:
            lone = filled == 1 and (max(map(len, above)) == 1 or 0 in _numeric_columns(table))
            if lone or headed or (set_apart and filled <= 2):
                return count
    return 0


def _rewrite(file: _File, target: Path) -> None:
    sample = list(islice(file.rows(), SAMPLE_ROWS))
    width = _width(sample)
    titles = _title_rows(sample, width)
    head = [cells for _, cells in sample[titles:]]
    # R leaves out the heading above its row names.
    unnamed = len(head[0]) == width - 1 > 0 and not any(map(is_number, head[0]))
    unnamed = unnamed and any(cells[-1] for cells in head[1:])

    def table() -> Iterator[Row]:
        for index, (line, cells) in enumerate(islice(file.rows(), titles, None)):
            if index == 0 and len(cells) == width - 1:
                cells = ["", *cells] if unnamed else cells if has_values(cells) else [*cells, ""]
            if len(cells) < width or any(cells[width:]):
                what = f"most rows have {width} cells, and this has {len(cells)}. Correct or remove"
                raise file.refusal(line, f"{what} it, {_AS_IT_IS}")
            yield line, cells

    def has_values(cells: list[str]) -> bool:
        return any(map(is_number, cells))

    if len(head) > 3 and has_header([head[0], *head[2:]]) and _is_units_row(head[1], head[2:]):
        what = "this looks like a second row of headings or units. Remove it"
        raise file.refusal(sample[titles + 1][0], f"{what}, {_AS_IT_IS}")
    used, marks = _survey(file, table(), _numeric_columns(head[1:] or head))
    separator = "\t" if file.name.lower().endswith(".tsv") else ","
    with target.open("w", encoding="utf-8", newline="") as out:
        writer = csv.writer(out, delimiter=separator, lineterminator="\n")
        for line, cells in table():
            for column, mark in marks.items():
                if NUMBERS[mark].fullmatch(cell := cells[column]):
                    cells[column] = _plain(cell, mark)
                elif is_number(cell):
                    what = f"column {column + 1} has both decimal points and decimal commas"
                    raise file.refusal(line, f"{what}. Write {cell} as the others are written")
            if file.quoting == csv.QUOTE_NONE and separator == "\t":
                out.write("\t".join(cells[:used]) + "\n")
            else:
                writer.writerow(cells[:used])
    if _TOTAL.fullmatch(cells[0]) and (not all(cells[:used]) or 0 in _numeric_columns(head)):
        raise file.refusal(line, f"this looks like a row of totals. Remove it, {_AS_IT_IS}")


def _is_units_row(cells: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    numeric = _numeric_columns(below)
    above_numbers = [cell for column, cell in enumerate(cells) if column in numeric]
    others = [cell for column, cell in enumerate(cells) if column not in numeric]
    has_words = any(cell.lower() not in _MISSING for cell in above_numbers)
    return not any(map(is_number, cells)) and (has_words or (bool(others) and not any(others)))


def _plain(number: str, mark: str) -> str:
    digits = unicodedata.normalize("NFKC", number.translate(_PLAIN[mark]))
    return f"-{digits.strip('()-')}" if digits.endswith((")", "-")) else digits


def _survey(file: _File, rows: Iterable[Row], numeric: set[int]) -> tuple[int, dict[int, str]]:
    """The columns up to the last that is used, and the decimal mark of each to be rewritten."""
    used, certain = 0, dict[int, str]()
    doubtful: dict[int, tuple[int, str]] = {}
    local: set[int] = set()
    for line, cells in rows:
        while any(cells[used:]):
            used += 1
        if line > SAMPLE_ROWS and not _LOCAL_SIGNS.search("\t".join(cells)):
            continue
        for column in numeric - (certain.keys() & local):
            cell = cells[column] if column < len(cells) else ""
            if cell.isascii() and cell.isdecimal():
                continue
            marks = [mark for mark, pattern in NUMBERS.items() if pattern.fullmatch(cell)]
            if marks and _LOCAL_SIGNS.search(cell):
                local.add(column)
            if len(marks) == 1:
                certain.setdefault(column, marks[0])
            elif marks and ("," in cell or "." in cell):
                doubtful.setdefault(column, (line, cell))
    seen = set(certain.values())
    usual = next(iter(seen)) if len(seen) == 1 else None
    chosen = dict.fromkeys(local, ".") | {c: certain[c] for c in local if c in certain}
    for column, (line, cell) in doubtful.items():
        if column in certain or ("." in cell and usual != ","):
            continue
        if not (mark := usual or ("," if file.separator == ";" else None)):
            what = f"the comma in {cell} may be a decimal mark or may group thousands. Save the "
            raise file.refusal(line, what + "file with decimal points and no thousands separators")
        chosen[column] = mark
    return used, chosen
