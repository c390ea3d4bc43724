"""The outline of the data frames and arrays in an R data file (XDR, versions 2 and 3).

The `rdata` package would load them whole, and needs pandas and xarray. This skips the values.
"""

import struct
from dataclasses import dataclass, field
from itertools import groupby
from typing import IO

from paperlathe.resources.table import MOST_CLASSES, Table, label_columns

SYMBOL, PAIRS, STRING, STRINGS, LIST, COMPACT, NULL, REFERENCE = 1, 2, 9, 16, 19, 238, 254, 255
VECTORS = {10: ("logical", 4), 13: ("integer", 4), 14: ("numeric", 8), 24: ("raw", 1)}
"""The name and the size of an element, by R's number for the type."""


@dataclass
class _Object:
    kind: str = ""
    length: int = 0
    texts: list[str] = field(default_factory=list)
    start: bytes = b""
    items: list["_Object"] = field(default_factory=list)
    named: dict[str, "_Object"] = field(default_factory=dict)
    """Its attributes, or the items of a pair list."""

    def texts_of(self, attribute: str) -> list[str]:
        return self.named.get(attribute, _Object()).texts


@dataclass
class _Reader:
    stream: IO[bytes]
    symbols: list[_Object] = field(default_factory=list)

    def integer(self) -> int:
        return int(struct.unpack(">i", self.stream.read(4))[0])

    def skip(self, size: int) -> bytes:
        """Returns the first of the bytes."""
        start = b""
        while size > 0:
            if not (chunk := self.stream.read(min(size, 1 << 20))):
                raise EOFError
            start, size = start or chunk[:200], size - len(chunk)
        return start

    def read(self) -> _Object:
        flags = self.integer()
        kind, has_attributes, found = flags & 255, flags & 512, _Object()
        if kind == NULL:
            return found
        if kind == REFERENCE and 0 < flags >> 8 <= len(self.symbols):
            return self.symbols[(flags >> 8) - 1]
        if kind == SYMBOL:
            self.symbols.append(self.read())
            return self.symbols[-1]
        if kind == PAIRS and not has_attributes:
            tag = "".join(self.read().texts) if flags & 1024 else ""
            return _Object(named={tag: self.read()} | self.read().named)
        if kind == COMPACT:
            self.read(), self.read()
            return _Object("vector", named=self.read().named)
        found.length = self.integer()
        if kind == STRING:
            found.texts = [self.skip(found.length).decode(errors="replace")]
        elif kind == STRINGS:
            found.kind = "character"
            for _ in range(found.length):
                found.texts += self.read().texts[: MOST_CLASSES + 1 - len(found.texts)]
        elif kind == LIST and found.length <= MOST_CLASSES:
            found.kind, found.items = "list", [self.read() for _ in range(found.length)]
        elif kind in VECTORS and found.length >= 0:
            found.kind, found.start = VECTORS[kind][0], self.skip(found.length * VECTORS[kind][1])
        else:
            raise ValueError(f"R's type {kind} is not read.")
        if has_attributes:
            found.named = self.read().named
        return found


def r_objects(stream: IO[bytes]) -> list[Table]:
    """Raises `ValueError` for a file that holds anything but plain data."""
    is_workspace = stream.read(2) == b"RD"
    reader = _Reader(stream)
    reader.skip(5 if is_workspace else 0)
    version, _, _ = reader.integer(), reader.integer(), reader.integer()
    if version == 3:
        reader.skip(reader.integer())
    top = reader.read()
    objects = top.named if is_workspace else {"": top}
    return [table for name, each in objects.items() for table in _tables(name, each)]


def _tables(name: str, found: _Object) -> list[Table]:
    names = found.texts_of("names")
    if "data.frame" in found.texts_of("class") and len(names) == len(found.items):
        labels = {
            names[column]: set(levels)
            for column in label_columns(names, len(names))
            if (levels := found.items[column].texts_of("levels"))
        }
        columns = zip(names, map(_type, found.items), strict=True)
        runs = [(kind, [n for n, _ in run]) for kind, run in groupby(columns, lambda c: c[1])]
        types = (f"{run[0]}{f' to {run[-1]}' if run[1:] else ''}: {kind}" for kind, run in runs)
        shape = (max((each.length for each in found.items), default=0), len(names))
        return [Table(name, shape, names, labels, f"a data frame; {'; '.join(types)}")]
    if found.items:
        parts = zip(names or map(str, range(found.length)), found.items, strict=False)
        return [table for part, each in parts for table in _tables(f"{name}${part}", each)]
    sizes = found.named.get("dim", _Object()).start
    dimensions = tuple(size for (size,) in struct.iter_unpack(">i", sizes))
    return [Table(name, dimensions or (found.length,), details=_type(found))]


def _type(found: _Object) -> str:
    levels = found.texts_of("levels")
    return f"factor of {levels[:12]}{' and more' * (len(levels) > 12)}" if levels else found.kind
