"""Compares the rows, columns and classes that a paper states with those of the files."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from paperlathe.plan import Resource
from paperlathe.resources.inspection import Inspection
from paperlathe.resources.table import MOST_CLASSES, Table

MOST_SPLITS = 12
_NOTES = re.compile(r"(?i)(readme|licen[cs]e|citation|index$).*|.*\.(md|names|rst|pdf|ya?ml|py)")


@dataclass
class SizeCheck:
    agreed: list[str] = field(default_factory=list)
    mismatches: list[str] = field(default_factory=list)


def check_sizes(resource: Resource, files: Mapping[str, Inspection | None]) -> SizeCheck:
    """A size that is not found is a mismatch only if every data file could be read."""
    data = [each for name, each in files.items() if not _NOTES.fullmatch(Path(name).name)]
    tables = [table for each in data if each for table in each.tables]
    all_read = all(each and each.tables for each in data)
    check = SizeCheck()
    if not tables:
        return check
    for noun, stated, (allowed, seen) in (
        ("rows", resource.rows, _rows(tables)),
        ("columns", resource.columns, _columns(tables)),
        ("classes", resource.classes, _classes(tables)),
    ):
        if stated in allowed:
            check.agreed.append(f"{stated:,} {noun}")
        elif stated and seen is not None and all_read:
            noun = re.sub("e?s$", "", noun) if seen == 1 else noun
            check.mismatches.append(f"It has {seen:,} {noun}, and the paper's has {stated:,}.")
    return check


def _rows(tables: Sequence[Table]) -> tuple[set[int], int]:
    """Tables of one width may be splits of one set. Those of another are its labels or the like."""
    widths = defaultdict(list)
    for table in tables:
        widths[table.columns].append(table)
    allowed = {total for splits in widths.values() for total in _totals(splits)}
    return allowed, sum(table.rows for table in widths[max(widths)])


def _totals(splits: Sequence[Table]) -> Iterator[int]:
    for headers in (False, True):
        counts = [each.rows - (headers and each.may_count_header) for each in splits]
        totals = {0}
        for count in counts[:MOST_SPLITS]:
            totals |= {total + count for total in totals}
        yield from (totals | {*counts, sum(counts)}) - {0}


def _columns(tables: Sequence[Table]) -> tuple[set[int], int]:
    """A paper may count the label or leave it out, and may give an image's side."""
    allowed: set[int] = set()
    labels_apart = any(table.columns == 1 for table in tables)
    for table in [each for each in tables if each.columns > 1] or tables:
        columns = table.columns - table.has_index
        allowed |= {table.columns, columns, *table.shape[1:]}
        allowed.add(columns + 1 if labels_apart and columns > 1 else columns - 1)
    return allowed, max(table.columns for table in tables)


def _classes(tables: Sequence[Table]) -> tuple[set[int], int | None]:
    columns: dict[str, set[str]] = defaultdict(set)
    for table in tables:
        for name, values in table.labels.items():
            columns[name] |= values
    if "" in columns:  # Labels that have an array to themselves.
        columns = {"": columns[""]}
    counts = [len(values) for values in columns.values()]
    most = min(MOST_CLASSES, sum(table.rows for table in tables) // 2)
    allowed = {*counts, *(count - 1 for count in counts if any(t.may_count_header for t in tables))}
    return allowed, next((count for count in counts if 0 < count <= most), None)
