"""The outline of a table or an array in a data file."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

MOST_CLASSES = 25_000
_LABEL = re.compile(r"(?i)(\w+_)?(labels?|class(es)?|targets?|category|species|y)")


@dataclass
class Table:
    name: str
    """Within its file; empty if it is all that the file holds."""
    shape: tuple[int, ...]
    names: list[str] = field(default_factory=list)
    labels: dict[str, set[str]] = field(default_factory=dict)
    """The distinct values of each column that may be the label, up to just over `MOST_CLASSES`."""
    details: str = ""
    may_count_header: bool = False
    has_index: bool = False
    """Its first column only numbers the rows."""

    @property
    def rows(self) -> int:
        return self.shape[0]

    @property
    def columns(self) -> int:
        return math.prod(self.shape[1:])


def label_columns(names: Sequence[str], width: int) -> list[int]:
    """Those that are named like a label, or else the last and the first."""
    named = [column for column, name in enumerate(names) if _LABEL.fullmatch(name)]
    return named or list(dict.fromkeys([width - 1, 0] if width else []))
