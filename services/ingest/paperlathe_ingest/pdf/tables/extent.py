"""Finds how far a table reaches, by walking away from its caption a row at a time."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median
from typing import Literal

from paperlathe_ingest.pdf.captions import Caption
from paperlathe_ingest.pdf.geometry import Box, around, cluster, split_at_gaps, turned
from paperlathe_ingest.pdf.lines import PHRASE_GAP, Line, join_lines, levels_of
from paperlathe_ingest.pdf.sheet import Sheet
from paperlathe_ingest.pdf.tables.columns import PLAIN_GAP

# Lengths are in ems of the body type.
CAPTION_GAP = 3.5
"""A table is closer than this to its caption."""
FRAME_GAP = 4.5
"""A table between rules may be this far, as JMLR sets it."""
ROW_GAP = 2.2
"""Rows with no rules round them are closer than this."""
LOOSE_GAP = 1.3
"""Past a table's last rule, rows that belong to it are closer than this, unless all cells match."""
DOUBLE_RULE = 0.7
"""Rules closer than this are one double rule."""
PADDING = 0.9
"""Text is closer than this to a rule of its own table."""
BARE_LABEL = 7
"""A narrower caption is only a label, such as `Table 1`."""
SMALL_TYPE = 0.93
"""Type under this size is not that of running text."""
SHORTEST_RULE = 4
"""A shorter rule underlines a word or a group head, and bounds nothing."""
SAME_EDGE = 0.35
"""The ends of two rules of one table are this close."""
PROSE_LINE = 14
"""A line this long, with no gap in it, is prose."""
SMALLEST_PICTURE = 2
"""A higher drawing is a picture, and a lower one may be a mark in a cell."""

RESULT = re.compile(r"[-−]?\d+\.\d{3,}")
PANEL = re.compile(r"\([a-h]\)")
HEADING = re.compile(r"[A-Z\d]{1,2}(\.\d+)*\.? [A-Z][a-z]+ [A-Za-z]")


@dataclass(slots=True, eq=False)
class Strip(Box):
    """What lies across the zone at one height."""

    kind: Literal["rule", "cells", "line", "prose", "picture", "rotated"]
    phrases: list[Line]


@dataclass(slots=True, eq=False)
class Extent(Box):
    rows: int
    """How many of its lines have several cells."""
    ruled: bool
    drawn: bool
    headless: bool = False
    """Its first line is a row of results."""


@dataclass
class Walk:
    sheet: Sheet
    walls: Sequence[Box]
    """Captions and other floats."""
    ruled: Sequence[Box]
    pictures: Sequence[Box]

    def extents(self, start: Box, zone: Box, down: int) -> list[Extent]:
        """All that could be the table, only its first frame, and what comes before a chart."""
        strips = self._reachable(start, self._strips(start, zone, down))
        ends = [len(strips)]
        size = self.sheet.typography.size
        for at in range(2, len(strips)):
            gap = (DOUBLE_RULE if strips[at].kind == "rule" else PADDING) * size
            if strips[at - 1].kind == "rule" and strips[at].y_gap(strips[at - 1]) > gap:
                ends.append(at)
        drawn = next((at for at, strip in enumerate(strips) if strip.kind == "picture"), 0)
        spaced = [
            at for at in range(1, drawn + 1) if strips[at].y_gap(strips[at - 1]) > PADDING * size
        ]
        ends = [*ends[:2], *spaced[-1:]]
        return [_extent(kept) for end in ends if (kept := self._trimmed(strips[:end]))]

    def _strips(self, start: Box, zone: Box, down: int) -> list[Strip]:
        sheet, size = self.sheet, self.sheet.typography.size

        def is_ahead(item: Box) -> bool:
            return zone.holds(item) and down * (item.y - (start.y1 if down > 0 else start.y0)) > 0

        walls = [w for w in self.walls if down * (w.y - start.y) > 0 and w.x_gap(zone) < -size]
        limit = min((wall.y_gap(start) for wall in walls if wall.y_gap(start) > 0), default=1e9)
        rules = [r for r in sheet.rules if r.width > SHORTEST_RULE * size and is_ahead(r)]
        strips = [
            Strip(*around(level).edges, "rule", []) for level in cluster(rules, lambda r: r.y, 0.5)
        ]
        for level in levels_of(filter(is_ahead, sheet.phrases)):
            strips.append(Strip(*around(level).edges, self._kind(level), level))
        # What runs past the caption is a watermark.
        high = (box for box in self.pictures if box.height > SMALLEST_PICTURE * size)
        high = (box for box in high if not (box.y0 < start.y0 - size and start.y1 + size < box.y1))
        strips += [Strip(*box.edges, "picture", []) for box in high if is_ahead(box)]
        heads = self._rotated_heads(is_ahead, rules)
        strips += [Strip(*box.edges, "rotated", []) for box in heads]
        near = (strip for strip in strips if strip.y_gap(start) < limit)
        return sorted(near, key=start.y_gap)

    def _rotated_heads(self, is_ahead: Callable[[Box], bool], rules: Sequence[Box]) -> list[Box]:
        """Rows of rotated text on a rule, with another rule over them or a level head at their
        foot, which a chart's labels lack."""
        size, rotated = self.sheet.typography.size, self.sheet.ink.rotated
        glyphs = (turned(glyph, -angle) for angle, some in rotated.items() for glyph in some)
        # A publisher's stamp runs down the margin, beyond all rules and past their frames.
        inside = (
            glyph
            for line in split_at_gaps(filter(is_ahead, glyphs), 0)
            if (box := around(line))
            and (
                any(rule.x_gap(box) < size for rule in rules)
                or any(
                    r.x_gap(box) < FRAME_GAP * size and r.y0 < box.y0 < box.y1 < r.y1
                    for r in self.ruled
                )
            )
            for glyph in line
        )
        rows = [
            around(turned(glyph, -90) for glyph in row)
            for row in split_at_gaps((turned(glyph, 90) for glyph in inside), size / 2)
        ]
        return [
            row
            for row in rows
            if row.width > SHORTEST_RULE * size
            and any(r.near(row, LOOSE_GAP * size) and r.y > row.y for r in rules)
            and (
                any(r.near(row, CAPTION_GAP * size) and r.y < row.y for r in rules)
                or self._has_stub(row)
            )
        ]

    def _has_stub(self, row: Box) -> bool:
        slack = SAME_EDGE * self.sheet.typography.size
        return any(
            stub.x1 < row.x0 and abs(stub.base - row.y1) < slack and frame.spans(stub)
            for frame in self.ruled
            if frame.y > row.y and frame.near(row, LOOSE_GAP * self.sheet.typography.size)
            for stub in self.sheet.phrases
        )

    def _kind(self, level: list[Line]) -> Literal["cells", "line", "prose"]:
        line, size = join_lines(level), self.sheet.typography.size
        walled = any(
            line.x0 < post.x < line.x1 and post.y0 < line.y0 and line.y1 < post.y1
            for post in self.sheet.ink.posts
        )
        words = line.plain.split()
        dense = 2 * sum(word[0].isdigit() or word[-1].isdigit() for word in words) > len(words) > 2
        long = max(phrase.width for phrase in level) > PROSE_LINE * size
        wordy = long or 2 * sum(word.islower() for word in words) > len(words) > 5
        loose = wordy and line.widest_gap < PLAIN_GAP * line.size and self.sheet.is_body(line)
        columns = any(p.size > SMALL_TYPE * size and self.sheet.is_body(p) for p in level)
        if columns and len(self.sheet.columns) > 1 and not (walled or dense):
            return "prose"
        if walled or dense or (len(level) > 1 and not loose):
            return "cells"
        running = line.size > SMALL_TYPE * size and line.width > 2 * PROSE_LINE * size
        return "prose" if running or (long and self.sheet.is_body(line)) else "line"

    def _reachable(self, start: Box, strips: list[Strip]) -> list[Strip]:
        size = self.sheet.typography.size
        taken: list[Strip] = []
        front = start
        for at, strip in enumerate(strips):
            if strip.kind == "picture" and strip.x_gap(front) > 0:
                continue
            last = next((s for s in reversed(taken) if s.kind == "rule"), None)
            enclosed = last and any(r.near(last, 1) and r.holds(strip, 1) for r in self.ruled)
            if not enclosed and not self._is_framed(strips, at):
                framed = any(r.near(strip, 1) and strip.kind == "rule" for r in self.ruled)
                reach = ROW_GAP if taken else FRAME_GAP if framed else CAPTION_GAP
                if strip.y_gap(front) > reach * size:
                    break
                if (
                    strip.kind == "picture"
                    and any(s.kind == "picture" for s in taken)
                    and self.is_over_figure(strip, CAPTION_GAP)
                ):
                    break
                if strip.kind == "picture" and any(s.kind == "cells" for s in taken):
                    return [s for s in self._without_figure([*taken, strip]) if s is not strip]
                if strip.kind == "prose" and not self._ends_caption(start, strips[: at + 1]):
                    break
            taken.append(strip)
            front = around([front, strip])
        return taken

    def is_over_figure(self, box: Box, within: float) -> bool:
        """Whether a figure's caption stands under it, closer than `within` ems."""
        reach = within * self.sheet.typography.size
        return any(
            isinstance(wall, Caption)
            and wall.name == "Figure"
            and wall.x_gap(box) < 0
            and 0 < wall.y0 - box.y1 < reach
            for wall in self.walls
        )

    def _ends_caption(self, caption: Box, strips: Sequence[Strip]) -> bool:
        """Whether all may be the rest of the caption: small type, or a title under a bare label."""
        size = self.sheet.typography.size
        below = 0 < strips[-1].y - caption.y < 2 * ROW_GAP * size
        title = below and caption.width < BARE_LABEL * size
        return all(
            strip.kind in ("line", "prose") and (title or strip.phrases[0].size < SMALL_TYPE * size)
            for strip in strips
        )

    def _is_framed(self, strips: Sequence[Strip], at: int) -> bool:
        """Whether it is between twin rules, both of which the text comes close to. Prose after
        white space is the page's own, and the second rule that of its foot."""
        before = next((i for i in range(at - 1, -1, -1) if strips[i].kind == "rule"), None)
        if before is None:
            return False
        rule, size = strips[before], self.sheet.typography.size
        after = next((i for i in range(at, len(strips)) if self._are_alike(rule, strips[i])), None)
        return (
            after is not None
            and rule.y_gap(strips[before + 1]) < PADDING * size
            and strips[after].y_gap(strips[after - 1]) < ROW_GAP * size
            and all(rule.spans(strip, size) for strip in strips[before:after])
            and not any(
                b.kind == "prose" and b.y_gap(a) > ROW_GAP * size
                for a, b in pairwise(strips[before:after])
            )
        )

    def _are_alike(self, one: Strip, other: Strip) -> bool:
        slack = SAME_EDGE * self.sheet.typography.size
        same = abs(one.x0 - other.x0) < slack and abs(one.x1 - other.x1) < slack
        return same and one.kind == other.kind == "rule"

    def _trimmed(self, strips: list[Strip]) -> list[Strip]:
        """Leaves out what merely lies between the table and the prose."""
        size = self.sheet.typography.size
        strips = self._without_figure(strips)
        while len(strips) > 1 and strips[-1].kind == strips[-2].kind == "rule":
            if strips[-1].y_gap(around(strips[:-1])) < DOUBLE_RULE * size:
                break
            strips = strips[:-1]
        end = self._frame_end(strips)
        rows = [strip for strip in strips[:end] if strip.kind == "cells"]
        for at, strip in enumerate(strips[end:], end):
            if at == end > 0 and rows and _titles_panels(strip, strips[at - 1], size):
                end = at + 1
                continue
            alike = not rows or any(2 < len(strip.phrases) == len(r.phrases) for r in rows[-2:])
            if strip.kind == "line" and at > 0 and strips[at - 1].kind != "rule":
                # A section's name has space over it, and a row like the earlier ones under it.
                count = sum(len(after.phrases) for after in strips[at + 1 : at + 2])
                alike |= count > 2 and count in {len(row.phrases) for row in rows}
            if at and strip.y_gap(strips[at - 1]) > (ROW_GAP if alike else LOOSE_GAP) * size:
                break
            closed = at == end > 0 and strips[at - 1].kind == "rule" and len(rows) > 2
            if closed and strip.kind == "cells" and strip.y_gap(strips[at - 1]) > PADDING * size:
                break
            if strip.kind == "cells" and rows and not _lines_up(strip, rows, size):
                break
            if strip.kind == "cells":
                rows.append(strip)
            closes = strip.kind == "rule" and rows and end == at
            if (
                strip.kind in ("cells", "picture", "rotated")
                or closes
                or self._hangs(strip, strips[:end], rows)
            ):
                end = at + 1
        return strips[:end]

    def _without_figure(self, strips: list[Strip]) -> list[Strip]:
        """A chart after the table has rules and numbers too, but in a frame of its own."""
        rules = [strip for strip in strips if strip.kind == "rule"]
        picture = next((strip for strip in strips if strip.kind == "picture"), None)
        own = [rule for rule in rules if self._are_alike(rule, rules[0])]
        if len(own) > 1 and (foreign := _in_other_type(strips, strips.index(own[-1]))):
            picture = min(filter(None, [picture, foreign]), key=strips.index)
        if picture and len(own) > 1 and strips.index(own[-1]) < strips.index(picture):
            end, close = strips.index(own[-1]) + 1, PADDING * self.sheet.typography.size
            # A table with no rule at its foot has its last rows close under one.
            while (
                strips[end] is not picture
                and strips[end].kind == "cells"
                and (strips[end].y_gap(strips[end - 1]) < min(close, strips[end].y_gap(picture)))
            ):
                end += 1
            return strips[:end]
        return strips

    def _frame_end(self, strips: Sequence[Strip]) -> int:
        """Where the last rule is that has a twin before it, with text between them."""
        end = 0
        for at, strip in enumerate(strips):
            twin = next((i for i in range(at) if self._are_alike(strips[i], strip)), None)
            if twin is not None and any(s.kind != "rule" for s in strips[twin:at]):
                end = at + 1
        return end

    def _hangs(self, strip: Strip, kept: Sequence[Strip], rows: Sequence[Strip]) -> bool:
        """Whether a single text is a sub-table's title, a group head or a cell's last line."""
        if strip.kind != "line" or not rows:
            return False
        last, table = kept[-1], around(kept)
        if strip.phrases[0].plain[:3] in ("(a)", "(b)", "(c)", "(d)"):
            return True
        inset = strip.x0 - table.x0 > SHORTEST_RULE * strip.phrases[0].size and table.spans(strip)
        close = strip.y_gap(last) < LOOSE_GAP * strip.phrases[0].size
        closed = last.kind == "rule" and last.width > 0.95 * table.width and len(kept) > 1
        # A group head stands on the top rule as closely as a row does on any other.
        stands = strip.y < last.y and strip.y_gap(last) < DOUBLE_RULE * strip.phrases[0].size
        return inset and close and (stands or not closed)


def _titles_panels(strip: Strip, last: Strip, size: float) -> bool:
    """Whether it is a line of titles such as `(a) Small   (b) Large`, close under the table."""
    titles = sum(bool(PANEL.match(phrase.plain)) for phrase in strip.phrases)
    return titles > 1 and 0 < strip.y0 - last.y1 < ROW_GAP * size


def _in_other_type(strips: Sequence[Strip], end: int) -> Strip | None:
    """The first row under a frame that is smaller and in other typefaces, as a chart's scale."""
    framed = [phrase for strip in strips[:end] for phrase in strip.phrases]
    under = [s for s in strips[end:] if s.kind == "cells" and s.y > strips[0].y]
    if not (framed and under):
        return None
    families = {glyph.face.family for phrase in framed for glyph in phrase.glyphs}
    small = SMALL_TYPE * median(phrase.size for phrase in framed)
    for row in under:
        glyphs = (glyph for phrase in row.phrases for glyph in phrase.glyphs)
        if all(glyph.size < small and glyph.face.family not in families for glyph in glyphs):
            return row
    return None


def _lines_up(strip: Strip, rows: Sequence[Strip], size: float) -> bool:
    """Whether a line goes with the rows before it, as a heading or an equation does not."""
    table = around(rows)
    line = join_lines(strip.phrases)
    cells = [around(group) for group in split_at_gaps(line.glyphs, PHRASE_GAP * line.size)]
    usual = max(phrase.size for row in rows for phrase in row.phrases)
    heading = len(cells) == 2 and (line.size > 1.05 * usual or HEADING.match(line.plain))
    within = 2 * sum(cell.x_gap(table) < 0 for cell in cells) >= len(cells) or len(rows) == 1
    return within and not (heading and cells[0].width < 3 * size)


def _extent(strips: Sequence[Strip]) -> Extent:
    kinds = [strip.kind for strip in strips]
    first = min((s for s in strips if s.phrases), key=lambda strip: strip.y, default=None)
    results = sum(bool(RESULT.fullmatch(p.plain)) for p in first.phrases) if first else 0
    rows, box = kinds.count("cells"), around(strips)
    return Extent(*box.edges, rows, "rule" in kinds, "picture" in kinds, results > 1)
