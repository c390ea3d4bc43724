"""Decides which table each caption on a page belongs to."""

from collections.abc import Sequence
from itertools import combinations, product
from math import inf
from typing import NamedTuple

from paperlathe_ingest.pdf.captions import FLUSH, SAME_TYPE, Caption
from paperlathe_ingest.pdf.geometry import Box, around, cluster, merge_near
from paperlathe_ingest.pdf.lines import Line, join_lines, levels_of
from paperlathe_ingest.pdf.regions import spaces_between_rules, zone_of
from paperlathe_ingest.pdf.sheet import Sheet
from paperlathe_ingest.pdf.tables.columns import PLAIN_GAP, WIDEST_SPACE
from paperlathe_ingest.pdf.tables.extent import (
    BARE_LABEL,
    CAPTION_GAP,
    LOOSE_GAP,
    PADDING,
    SHORTEST_RULE,
    SMALLEST_PICTURE,
    Extent,
    Walk,
)
from paperlathe_ingest.pdf.tables.fragments import misalignment
from paperlathe_ingest.pdf.tables.parts import TITLE

CAPTIONS_AT_ONCE = 4
"""All ways to pair this many captions with tables are tried."""
LEVEL_TOPS = 1.5
"""In ems: a caption in the margin starts this close to the height at which its table does."""
WHOLE_SHARE = 0.8
"""A table's top rule covers this share of its widest row, and one under a group head less."""
LONG_SHARE = 0.5
"""A line over this share of the table's width is prose, and a shorter one may be a group head."""
FEWEST_OUTLINES = 2
"""A drawing may be a whole line of letters, and a table has a line of heads and a row."""
TALLEST_OUTLINE = 1.5
"""In ems: a higher drawing is no letter."""


class Choice(NamedTuple):
    extent: Extent
    side: str
    merit: float


def locate_tables(walk: Walk, captions: Sequence[Caption]) -> dict[Caption, Box]:
    """A caption between two tables is often nearer the wrong one, so all are paired together."""
    found: dict[Caption, Box] = {}
    outlined = _outlined_tables(walk.sheet, walk.walls)
    for start in range(0, len(captions), CAPTIONS_AT_ONCE):
        some = captions[start : start + CAPTIONS_AT_ONCE]
        taken = list(found.values())
        options = [
            [None, *(c for c in _choices(walk, caption, outlined) if _is_free(c, taken))]
            for caption in some
        ]
        best = max(product(*options), key=_merit)
        found |= {caption: c.extent for caption, c in zip(some, best, strict=True) if c}
    return found


def _outlined_tables(sheet: Sheet, walls: Sequence[Box]) -> list[Extent]:
    """Rules of one width with outlines of letters between them, and no text or larger drawing."""
    ink, size = sheet.ink, sheet.typography.size
    if len(ink.drawings) < FEWEST_OUTLINES:
        return []
    others = [*sheet.phrases, *walls, *ink.images]
    others += [mark for mark in ink.drawings if mark.height > TALLEST_OUTLINE * size]
    outlines = [mark for mark in ink.drawings if mark.height <= TALLEST_OUTLINE * size]
    spaces = [
        space
        for space in spaces_between_rules(sheet)
        if not any(space.holds(other) for other in others)
    ]
    tables = []
    for frame in merge_near(spaces, PADDING * size):
        near = [mark for mark in outlines if frame.spans(mark, size)]
        # Heads may stand on the top rule.
        marks = [m for m in near if m.y < frame.y1 and m.y_gap(frame) < PADDING * size]
        if len(marks) >= FEWEST_OUTLINES:
            under = _outlines_under(frame, near, others, size)
            # Notes are fewer lines than their table, so these are rows and the frame has the heads.
            if _count_lines(under, size) > _count_lines(marks, size):
                marks += under
            rows = _count_lines(marks, size)
            tables.append(Extent(*around([frame, *marks]).edges, max(rows, 2), True, False))
    return tables


def _count_lines(outlines: Sequence[Box], size: float) -> int:
    return len(cluster(outlines, lambda mark: mark.y, size))


def _outlines_under(
    frame: Box, outlines: Sequence[Box], others: Sequence[Box], size: float
) -> list[Box]:
    """The lines that follow a frame closely, as far as the next text or larger drawing."""
    ahead = (other.y0 for other in others if other.y > frame.y1 and other.x_gap(frame) < 0)
    foot, limit = frame.y1, min(ahead, default=inf)
    under = []
    for mark in sorted((m for m in outlines if frame.y1 <= m.y < limit), key=lambda m: m.y0):
        if mark.y0 - foot > LOOSE_GAP * size:
            break
        under.append(mark)
        foot = max(foot, mark.y1)
    return under


def _is_free(choice: Choice, taken: Sequence[Box]) -> bool:
    return not any(choice.extent.near(box, -1) for box in taken)


def _merit(pairing: Sequence[Choice | None]) -> float:
    chosen = [choice for choice in pairing if choice]
    if any(one.extent.near(other.extent, -1) for one, other in combinations(chosen, 2)):
        return -1
    return sum(choice.merit for choice in chosen) - 0.5 * len({choice.side for choice in chosen})


def _choices(walk: Walk, caption: Caption, outlined: Sequence[Extent]) -> list[Choice]:
    size = walk.sheet.typography.size
    found = [
        (extent, "above" if down < 0 else "below", extent.y_gap(caption))
        for down in (-1, 1)
        for extent in walk.extents(caption, _zone(walk, caption, down), down)
    ]
    found = [each for each in found if not any(table.holds(each[0]) for table in outlined)]
    if any(side == "below" and extent.rows > 1 for extent, side, _ in found):
        # Rows with no heads over the caption are the end of the table before.
        found = [each for each in found if each[1] == "below" or not each[0].headless]
    found += [
        (table, "above" if table.y < caption.y else "below", table.y_gap(caption))
        for table in outlined
        if table.x_gap(caption) < 0 and table.y_gap(caption) < CAPTION_GAP * size
    ]
    for region in walk.ruled:
        gap = region.x_gap(caption)
        if abs(region.y0 - caption.y0) < LEVEL_TOPS * size and 0 < gap < 2 * CAPTION_GAP * size:
            found += [(extent, "beside", CAPTION_GAP * size) for extent in from_top(walk, region)]

    def reach(extent: Extent) -> float:
        """More rows are better, unless they stand right over a figure's caption."""
        return -0.01 if walk.is_over_figure(extent, LEVEL_TOPS) else 0.001 * extent.rows

    return [
        Choice(extent, side, worth - 0.1 * gap / size + reach(extent))
        for extent, side, gap in found
        if (worth := _worth(extent))
    ]


def _worth(extent: Extent) -> float:
    """Rows between rules are surely a table; a picture may be one for want of anything else."""
    if extent.drawn:
        return 2
    if extent.rows > 1:
        return 5 if extent.ruled else 4
    return 3 if extent.ruled and extent.height > 10 else 0


def from_top(walk: Walk, region: Box) -> list[Extent]:
    """The table that starts with a ruled region, and may go on under it."""
    top = Box(region.x0, region.y0 - 2, region.x1, region.y0 - 1)
    page = walk.sheet.ink.page
    return walk.extents(top, Box(region.x0, page.y0, region.x1, page.y1), 1)[:1]


def _zone(walk: Walk, caption: Caption, down: int) -> Box:
    """The caption's strip of the page, widened to its table's rules and shading."""
    sheet, size = walk.sheet, walk.sheet.typography.size
    captions = [wall for wall in walk.walls if isinstance(wall, Caption)]
    zone = zone_of(sheet, caption, captions)
    for region in walk.ruled:
        if region.y0 < caption.y < region.y1 and region.x_gap(caption) > 0:
            if region.x < caption.x:
                zone.x0 = max(zone.x0, region.x1)
            else:
                zone.x1 = min(zone.x1, region.x0)
    level = [other for other in captions if other is not caption and other.y_gap(caption) < size]
    marks = [
        mark
        for mark in [*sheet.rules, *walk.ruled, *_bands(sheet)]
        if down * (mark.y - caption.y) > 0
        and mark.x_gap(caption) < 0
        and mark.y_gap(caption) < 1.5 * CAPTION_GAP * size
        and mark.width > SHORTEST_RULE * size
        and all(mark.x_gap(other) > 0 for other in level)
    ]
    if not marks:
        return zone
    nearest = min(marks, key=caption.y_gap)
    _leave_out_figures(walk, nearest, zone)
    band = around(
        [
            nearest,
            Box(nearest.x0, nearest.y + down * 3 * size, nearest.x1, nearest.y + down * 3 * size),
        ]
    )
    prose = sum(band.holds(p) and sheet.is_body(p) and not zone.holds(p) for p in sheet.phrases)
    if prose > 1 and nearest not in walk.ruled and not any(r.near(nearest, 1) for r in walk.ruled):
        return zone
    return Box(min(zone.x0, nearest.x0), zone.y0, max(zone.x1, nearest.x1), zone.y1)


def _leave_out_figures(walk: Walk, rule: Box, zone: Box) -> None:
    """Ends the zone at the table's rules on a side where a picture is, whose caption may be far."""
    size = walk.sheet.typography.size
    for frame in (region for region in walk.ruled if region.near(rule, 1)):
        for picture in walk.pictures:
            if picture.y_gap(frame) < -SMALLEST_PICTURE * size and picture.x_gap(frame) > 0:
                if picture.x < frame.x:
                    zone.x0 = max(zone.x0, frame.x0)
                else:
                    zone.x1 = min(zone.x1, frame.x1)


def _bands(sheet: Sheet) -> list[Box]:
    """Shading is drawn a cell at a time."""
    bands: dict[tuple[int, int], Box] = {}
    for shade in sorted(sheet.ink.shades, key=lambda shade: shade.x0):
        key = round(shade.y0), round(shade.y1)
        if key not in bands:
            bands[key] = shade
        elif bands[key].x_gap(shade) < 2:
            bands[key] = around([bands[key], shade])
    return [band for band in bands.values() if band.height < 0.5 * sheet.ink.page.height]


def rest_of_caption(sheet: Sheet, caption: Caption, table: Box) -> list[Line]:
    """The lines between a caption and the table's top rule, such as a title under `Table 1`."""
    rules = [rule for rule in sheet.rules if table.holds(rule, 1)]
    # A long title makes the box wider than the table.
    rows = (
        level for level in levels_of(p for p in sheet.phrases if table.holds(p, 1)) if level[1:]
    )
    width = max((around(row).width for row in rows), default=table.width)
    wide = [rule for rule in rules if rule.width > WHOLE_SHARE * width]
    bare = caption.width < BARE_LABEL * sheet.typography.size
    if caption.y > table.y0 or not wide or not (bare or len(wide) > 2):
        return []
    top = min(rule.y for rule in wide)
    rest: list[Line] = []
    for level in levels_of(p for p in sheet.phrases if table.holds(p, 1) and p.y < top):
        line = level[0]
        placed = (
            misalignment(line, caption) < line.size
            or around(level).width > LONG_SHARE * table.width
        )
        walled = any(line.near(post, 0) for post in sheet.ink.posts)
        gapped = len(level) > 1 or line.widest_gap > WIDEST_SPACE * line.size
        # Under a bare label and over a full frame, even a loosely justified line is the title.
        flush = abs(line.x0 - caption.x0) < FLUSH * line.size
        titled = bare and len(wide) > 2 and (flush or not around(wide).spans(line, line.size))
        last = caption.lines[-1]
        whole = join_lines(level)
        # So is a long one that may finish the caption's sentence.
        loose = whole.widest_gap < PLAIN_GAP * line.size and whole.width > LONG_SHARE * table.width
        titled |= loose and len(wide) > 2 and not last.plain.endswith(".")
        if walled or (gapped and not titled):
            break
        retyped = abs(line.size - last.size) > SAME_TYPE * last.size and last.plain.endswith(".")
        if TITLE.match(line.plain) or not placed or (retyped and not bare):
            break
        rest += level
    return rest
