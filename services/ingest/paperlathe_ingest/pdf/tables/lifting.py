"""Lifts the tables off a page."""

import re
from collections.abc import Sequence
from itertools import takewhile

from paperlathe_ingest.pdf.captions import Caption, take_captions
from paperlathe_ingest.pdf.geometry import Box, around, turned
from paperlathe_ingest.pdf.inline import line_text
from paperlathe_ingest.pdf.lines import Line, levels_of, rows_of
from paperlathe_ingest.pdf.regions import pictures, ruled_regions
from paperlathe_ingest.pdf.sheet import Piece, Sheet
from paperlathe_ingest.pdf.tables.crowding import is_overprinted, with_covered_row
from paperlathe_ingest.pdf.tables.extent import Walk
from paperlathe_ingest.pdf.tables.locate import from_top, locate_tables, rest_of_caption
from paperlathe_ingest.pdf.tables.reading import read_table
from paperlathe_ingest.pdf.tables.sideways import sideways_sheets

NUMBER = re.compile(r"[-+−]?\d[\d.,]*%?( ?± ?[\d.]+)?")
WIDEST_LIST = 3
"""A table of more columns has heads, so they were missed if it seems to have none."""
STRAY_GAP = 2
"""In ems: a label that the rules leave out is closer to them than this."""
PARTED_GAP = 12
"""In ems: notes or a short paragraph between a table and its caption take less room than this."""
FEWEST_BARE_ROWS = 3
"""Without a caption or rules, it takes this many lines with numbers in columns to be a table."""


def lift_captioned(
    sheet: Sheet, captions: Sequence[Caption], ruled: Sequence[Box]
) -> list[Caption]:
    """Gives the captions whose tables were found."""
    wanted = [caption for caption in captions if caption.name == "Table"]
    if not wanted:
        return []
    walk = Walk(sheet, [*captions, *sheet.pieces], ruled, pictures(sheet))
    found = locate_tables(walk, wanted)
    for caption, box in found.items():
        rest = rest_of_caption(sheet, caption, box)
        sheet.remove(rest)
        caption.lines += rows_of(rest)
        top = max([box.y0, *(line.y1 for line in rest)])
        table = _without_stray(sheet, Box(box.x0, top, box.x1, box.y1))
        lift_table(sheet, with_covered_row(sheet, caption, table), caption)
    return list(found)


def _without_stray(sheet: Sheet, box: Box) -> Box:
    """Leaves out a lone text far beside the rules, such as a page number in the margin."""
    rules = [rule for rule in sheet.rules if box.holds(rule, 1)]
    if len(rules) < 2:
        return box
    phrases = [phrase for phrase in sheet.phrases if box.holds(phrase, 1)]
    frame = around(rules)
    strays = [phrase for phrase in phrases if phrase.x_gap(frame) > 0]
    if len(strays) != 1 or strays[0].x_gap(frame) < STRAY_GAP * sheet.typography.size:
        return box
    kept = around([frame, *(phrase for phrase in phrases if phrase not in strays)])
    return Box(kept.x0, box.y0, kept.x1, box.y1)


def lift_table(sheet: Sheet, box: Box, caption: Caption | None) -> None:
    rules = [rule for rule in sheet.rules if box.holds(rule, 1)]
    box = around([box, *(p for p in sheet.phrases if box.holds(p, 1))])
    box.x0 = min(box.x0, _rotated_labels(sheet, box))
    phrases = sheet.take(box)
    piece = Piece(*around([box, *(caption.lines if caption else [])]).edges, "table", "")
    piece.doubtful = True
    if phrases:
        table = read_table(phrases, rules, sheet.ink, box)
        piece.text, piece.grids, piece.doubtful = table.text, table.grids, bool(table.doubts)
        piece.doubtful |= is_overprinted([*phrases, *(caption.lines if caption else [])])
        continued = not caption or "cont" in caption.lines[0].plain.lower()
        wide = (grid for grid in table.grids if grid.width > WIDEST_LIST)
        piece.doubtful |= not continued and any(not grid.head_rows for grid in wide)
    else:
        piece.pictured = box
    if caption:
        piece.label, piece.caption = caption.label, [line_text(line) for line in caption.lines]
    sheet.pieces.append(piece)


def _rotated_labels(sheet: Sheet, box: Box) -> float:
    """Where they start, if they stand just left of the rules and the level text. On a page that
    was turned, such text is the running head or foot."""
    if sheet.ink.turn:
        return box.x0
    reach = Box(box.x0 - 2 * sheet.typography.size, box.y0, box.x0, box.y1)
    frame = turned(reach, 90)
    labels = [glyph for glyph in sheet.ink.rotated.get(90, []) if frame.holds(glyph)]
    return turned(around(labels), -90).x0 if labels else box.x0


def lift_parted(sheet: Sheet, caption: Caption, ruled: Sequence[Box]) -> bool:
    """Gives a caption that has no table beside it the nearest that has no caption, if only a few
    lines of prose or of notes part them. Says whether it found one."""
    size = sheet.typography.size
    near = [r for r in ruled if r.x_gap(caption) < 0 < r.y_gap(caption) < PARTED_GAP * size]
    region = min(near, key=caption.y_gap, default=None)
    if not region or any(around([region, caption]).holds(piece) for piece in sheet.pieces):
        return False
    # A caption at the foot of its column belongs to a table at the top of the next.
    followed = any(p.y > caption.y1 and p.x_gap(caption) < 0 for p in sheet.phrases)
    extents = from_top(Walk(sheet, [*sheet.pieces, caption], [region], []), region)
    if (region.y < caption.y and not followed) or not any(e.rows > 1 for e in extents):
        return False
    lift_table(sheet, around([region, *extents]), None)
    table = sheet.pieces[-1]
    table.label, table.caption = caption.label, [line_text(line) for line in caption.lines]
    return True


def lift_uncaptioned(sheet: Sheet, region: Box) -> None:
    """The part of a long table on a later page has rules round its heads, but maybe no others."""
    extents = from_top(Walk(sheet, sheet.pieces, [region], []), region)
    if any(extent.rows > 1 for extent in extents):
        lift_table(sheet, around([region, *extents]), None)


def lift_bare(sheet: Sheet) -> None:
    """Rows of numbers that open a page are the rest of a table from the page before."""
    size = sheet.typography.size
    levels = levels_of(sheet.phrases)
    if not levels or any(piece.y < levels[0][0].y for piece in sheet.pieces):
        return
    top, page = around(levels[0]), sheet.ink.page
    start = Box(top.x0, top.y0 - size, top.x1, top.y0 - size)
    rows = list(takewhile(lambda level: not any(map(sheet.is_body, level)), levels))
    if len(levels[0]) < 2 or sum(map(_is_numbered_row, rows[: 2 * FEWEST_BARE_ROWS])) < 2:
        return
    for extent in Walk(sheet, sheet.pieces, [], pictures(sheet)).extents(start, page, 1)[:1]:
        inside = [level for level in levels if extent.holds(level[0], 1)]
        formula = any(g.floats for level in inside for phrase in level for g in phrase.glyphs)
        count = sum(map(_is_numbered_row, inside))
        enough = count >= FEWEST_BARE_ROWS or extent.ruled
        if enough and 2 * count > len(inside) and not (formula or extent.drawn):
            lift_table(sheet, extent, None)


def _is_numbered_row(level: Sequence[Line]) -> bool:
    return any(NUMBER.fullmatch(phrase.plain) for phrase in level[1:])


def lift_sideways(sheet: Sheet) -> None:
    for own in sideways_sheets(sheet):
        captions = take_captions(own)
        ruled = ruled_regions(own, captions)
        if not lift_captioned(own, captions, ruled):
            for region in ruled:
                upright = turned(region, -own.ink.turn)
                if not any(upright.holds(phrase) for phrase in sheet.phrases):
                    lift_uncaptioned(own, region)
        for piece in own.pieces:
            piece.x0, piece.y0, piece.x1, piece.y1 = turned(piece, -own.ink.turn).edges
            piece.turn, piece.pictured = own.ink.turn, None
            piece.doubtful |= any(piece.holds(phrase) for phrase in sheet.phrases)
            sheet.rules = [rule for rule in sheet.rules if not piece.holds(rule, 1)]
            sheet.pieces.append(piece)
