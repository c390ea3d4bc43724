"""The text of a table in pieces: first words, then the lines of cells, then cells."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from paperlathe_ingest.pdf.fonts import Face
from paperlathe_ingest.pdf.geometry import Box, around, left_to_right
from paperlathe_ingest.pdf.lines import Line, join_lines

SAME_LINE = 0.3
"""In ems between baselines: less is one line, and more is a cell centred between two."""
ALIGNED = 0.12
"""In ems: edges or centres this close were aligned on purpose."""

_NUMBER = re.compile(r"[(\[]?[~∼≈<>≤≥$▲△▼▽○●◦†‡*∗]? ?[-+−–±↑↓]? ?[.·,]?\d")
_DECIMAL = re.compile(r"[(\[]?[~∼≈<>≤≥$▲△▼▽○●◦†‡*∗]? ?[-+−–±↑↓]? ?\d*[.·]\d(?!\d*-[a-z]{3})")
OPEN_END = re.compile(r"([-–,;/&=±(]|(?<!\+)\+|\b(and|or|of|for|the|in|to|with|by|on|vs\.?))$")
BROKEN_NUMBER = re.compile(r"[-−]?\d+\. \d+%?")
_PLACEHOLDER = re.compile(r"[-–—−✓✔✗✘×√•]+|N/?A|n/a|OOM")


@dataclass(slots=True, eq=False)
class Fragment(Box):
    lines: list[Line]
    """A rotated line lies in its own frame; the box is where it is in the table."""
    plain: str
    size: float
    base: float
    last_base: float
    rotated: bool = False
    first: int = 0
    last: int = 0
    """Its first and last columns."""
    top: int = 0
    bottom: int = 0
    """Its first and last rows."""

    @property
    def columns(self) -> range:
        return range(self.first, self.last + 1)

    @property
    def middle(self) -> float:
        """The baseline that one line would have in its place."""
        return (self.base + self.last_base) / 2

    @property
    def face(self) -> Face:
        return self.lines[0].glyphs[0].face

    @property
    def opens_with_number(self) -> bool:
        return _NUMBER.match(self.plain) is not None

    @property
    def is_decimal(self) -> bool:
        return _DECIMAL.match(self.plain) is not None

    @property
    def is_number(self) -> bool:
        """A number may have a short unit, but `5-shot` is a name."""
        if not self.opens_with_number:
            return False
        return self.is_decimal or sum(map(str.isalpha, self.plain)) < 3

    @property
    def is_spread(self) -> bool:
        return self.plain[0] in "([±" and self.is_number

    @property
    def is_value(self) -> bool:
        """A number of its own, or a dash or a tick in a number's place."""
        return (self.is_number and not self.is_spread) or bool(_PLACEHOLDER.fullmatch(self.plain))

    def shares_column(self, other: "Fragment") -> bool:
        return self.first <= other.last and other.first <= self.last


Row = list[Fragment]
"""What stands on one baseline, from left to right."""


def fragment_of(line: Line) -> Fragment:
    return Fragment(*line.edges, [line], line.plain, line.size, line.base, line.base)


def join_across(words: Sequence[Fragment]) -> Fragment:
    if len(words) == 1:
        return words[0]
    main = max(words, key=lambda word: word.size)
    lines = [line for word in words for line in word.lines]
    rotated = any(word.rotated for word in words)
    if not rotated and len(lines) == len(words):
        lines = [replace(join_lines(lines), base=main.lines[0].base, size=main.size)]
    plain = " ".join(word.plain for word in words)
    joined = Fragment(*around(words).edges, lines, plain, main.size, main.base, main.base, rotated)
    joined.first, joined.last = words[0].first, words[-1].last
    return joined


def add_below(upper: Fragment, lower: Fragment) -> None:
    upper.x0, upper.y0, upper.x1, upper.y1 = around([upper, lower]).edges
    upper.lines = [*upper.lines, *lower.lines]
    upper.plain, upper.last_base = f"{upper.plain} {lower.plain}", lower.last_base
    upper.last, upper.bottom = max(upper.last, lower.last), max(upper.bottom, lower.bottom)


def by_baseline(fragments: Iterable[Fragment]) -> list[Row]:
    rows: list[Row] = []
    for fragment in sorted(fragments, key=lambda fragment: fragment.base):
        if not rows or fragment.base - rows[-1][0].base > SAME_LINE * fragment.size:
            rows.append([])
        rows[-1].append(fragment)
    return [left_to_right(row) for row in rows]


def misalignment(one: Box, other: Box) -> float:
    """How far two boxes are from sharing a left edge, a centre or a right edge."""
    return min(abs(one.x0 - other.x0), abs(one.x - other.x), abs(one.x1 - other.x1))


def runs_on(upper: Fragment, lower: Fragment) -> bool:
    """Whether the words alone show that the lower line goes on from the upper."""
    unclosed = upper.plain.count("(") > upper.plain.count(")")
    open_end = len(upper.plain) > 2 and OPEN_END.search(upper.plain)
    aside = re.match(r"[(\[](?!\w\))|%$", lower.plain) and lower.plain[0] != upper.plain[0]
    return bool(unclosed or open_end or aside) and upper.plain != lower.plain


def is_lowered(upper: Fragment, lower: Fragment) -> bool:
    """Whether the upper starts as a sentence does and the lower does not."""
    word = lower.plain.split()[0].rstrip(",.;")
    return upper.plain[0].isupper() and word.islower() and word.isalpha()


def awaits_digits(upper: Fragment, lower: Fragment) -> bool:
    """Whether a number breaks off at its `±` or its point, and the lower line has the rest."""
    broken = BROKEN_NUMBER.fullmatch(f"{upper.plain} {lower.plain}") is not None
    spread = upper.plain.endswith("±") and lower.is_number and "±" not in lower.plain
    return broken or (spread and upper.is_number)
