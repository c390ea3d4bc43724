"""The lines that are drawn in a table."""

from collections.abc import Sequence
from dataclasses import dataclass

from paperlathe_ingest.pdf.bars import dashed_runs
from paperlathe_ingest.pdf.geometry import Box, around, cluster, split_at_gaps
from paperlathe_ingest.pdf.ink import AXIS
from paperlathe_ingest.pdf.tables.fragments import Fragment

# Lengths are in ems.
UNDERLINE_DROP = 0.42
"""An underline is closer than this to its baseline, and a rule under a row is further."""
UNDERLINE_FIT = 0.25
"""An underline ends this close to the ends of words, and a rule takes in a cell's padding."""
ONE_HEIGHT = 0.1
"""Pieces of one rule are this close in height."""
WIDE_SHARE = 0.7
"""The share of the table's width that a rule across it covers. It may leave out the labels."""
LONGEST_DASH = 0.7
"""The dashes of a broken rule, and the gaps between them, are shorter than this."""
FEWEST_DASHES = 4
LONGEST_MARK = 2
"""A shorter rule may be a dash or a bar in a cell."""


def join_dashes(rules: Sequence[Box], size: float) -> list[Box]:
    """Makes one rule of each level row of dashes."""
    runs = dashed_runs(rules, LONGEST_DASH * size, FEWEST_DASHES)
    dashes = {dash for run in runs for dash in run}
    return [*(rule for rule in rules if rule not in dashes), *map(around, runs)]


@dataclass
class Ruling:
    size: float
    """The table's usual font size."""
    rules: list[Box]
    posts: list[Box]
    shades: list[Box]

    def walls(self, base: float) -> list[float]:
        """Where vertical rules cross a line of text."""
        height = base - AXIS * self.size
        return sorted(post.x for post in self.posts if post.y0 < height < post.y1)

    def between(self, upper: float, lower: float) -> list[Box]:
        """The rules between two baselines."""
        return [rule for rule in self.rules if upper < rule.y < lower - AXIS * self.size]

    def strikes(self, base: float) -> bool:
        """Whether a rule is at the height of a line's small letters."""
        reach = AXIS * self.size
        long = (rule for rule in self.rules if rule.width > LONGEST_MARK * self.size)
        return any(abs(base - reach - rule.y) < reach for rule in long)

    def parts(self, upper: float, lower: float, x: float) -> bool:
        return any(rule.x0 <= x <= rule.x1 for rule in self.between(upper, lower))

    def crosses(self, upper: float, lower: float, table: Box, share: float = WIDE_SHARE) -> bool:
        """Whether a rule runs across the table between two baselines."""
        levels = cluster(self.between(upper, lower), lambda rule: rule.y, ONE_HEIGHT * self.size)
        return any(
            sum(max(0, -around(run).x_gap(table)) for run in split_at_gaps(level, 0))
            > share * table.width
            for level in levels
        )

    def band_ends(self, upper: float, lower: float, table: Box) -> bool:
        """Whether a shaded band across the table starts or ends between two baselines."""
        wide = (shade for shade in self.shades if shade.width > WIDE_SHARE * table.width)
        return any(upper < y < lower for shade in wide for y in (shade.y0, shade.y1))

    def drop_underlines(self, words: Sequence[Fragment]) -> None:
        width = around(words).width
        self.rules = [r for r in self.rules if r.width >= width or not self._underlines(r, words)]

    def _underlines(self, rule: Box, words: Sequence[Fragment]) -> bool:
        fit = UNDERLINE_FIT * self.size
        over = [
            word
            for word in words
            if 0 < rule.y - word.base < UNDERLINE_DROP * self.size and word.x_gap(rule) < 0
        ]
        if len(split_at_gaps(over, 2 * fit)) != 1:
            return False
        return min(w.x0 for w in over) - fit < rule.x0 and rule.x1 < max(w.x1 for w in over) + fit
