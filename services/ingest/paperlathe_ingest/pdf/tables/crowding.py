"""Parts a table from a caption that is printed over it, and from a table that touches it."""

from collections.abc import Sequence
from itertools import combinations, pairwise

from paperlathe_ingest.pdf.captions import Caption
from paperlathe_ingest.pdf.geometry import Box, around, left_to_right, split_at_gaps
from paperlathe_ingest.pdf.lines import PHRASE_GAP, Line
from paperlathe_ingest.pdf.regions import spaces_between_rules
from paperlathe_ingest.pdf.sheet import Sheet
from paperlathe_ingest.pdf.tables.extent import CAPTION_GAP, LOOSE_GAP, PADDING

# Lengths are in ems.
OVERLAP = 0.25
"""Texts that reach further than this into each other are printed over each other. Close lines and
kerned letters reach less far."""
ONE_BASELINE = 0.2
"""Letters of one line are closer than this in height, and those of stacked scripts further."""
FEWEST_OVERPRINTED = 3
"""So many letters on others are no composed sign."""
CUT = 0.5
"""What is taken out of a rule that two tables share, so that neither reaches the other."""


def with_covered_row(sheet: Sheet, caption: Caption, table: Box) -> Box:
    """Takes in the row that the caption is printed over, and the rule beyond that."""
    size = sheet.typography.size
    near = [p for p in sheet.phrases if table.spans(p, size) and not table.holds(p, 1)]
    covered = [p for p in near if any(p.near(line, -OVERLAP * size) for line in caption.lines)]
    if not covered or around(covered).y_gap(table) > LOOSE_GAP * size:
        return table
    row = around([*covered, *(p for p in near if around(covered).y_gap(p) < -OVERLAP * size)])
    rules = (r for r in sheet.rules if table.spans(r, size) and r.near(row, PADDING * size))
    return around([table, row, *rules])


def is_overprinted(lines: Sequence[Line]) -> bool:
    """Whether the letters of two texts were read as one line."""
    return any(
        sum(
            b.x_gap(a) < -OVERLAP * line.size
            and abs(a.base - b.base) < ONE_BASELINE * line.size
            and a.text != b.text
            and (a.text + b.text).isalnum()
            for a, b in pairwise(line.glyphs)
        )
        >= FEWEST_OVERPRINTED
        for line in lines
    )


def cut_shared_rules(sheet: Sheet, captions: Sequence[Caption]) -> None:
    """The rules of two tables that touch are drawn as one. They are cut in the white between the
    columns that is nearest to the white between the tables' captions."""
    size = sheet.typography.size
    tables = left_to_right(caption for caption in captions if caption.name == "Table")
    for left, right in combinations(tables, 2):
        if left.label == right.label or left.y_gap(right) > 0 or left.x_gap(right) < 0:
            continue
        both, middle = around([left, right]), (left.x1 + right.x0) / 2
        spaces = [s for s in spaces_between_rules(sheet) if s.x0 < left.x and right.x < s.x1]
        frame = _frame_beside(both, spaces, captions, size)
        over_both = (caption for caption in captions if caption.x0 < middle < caption.x1)
        # A wide table with a caption of its own may stand next to the captions of two others.
        if not frame or any(caption.y_gap(frame) < CAPTION_GAP * size for caption in over_both):
            continue
        runs = split_at_gaps((p for p in sheet.phrases if frame.holds(p)), PHRASE_GAP * size / 2)
        gaps = [Box(around(a).x1, 0, around(b).x0, 0) for a, b in pairwise(runs)]
        gap = min(gaps, key=Box(middle, 0, middle, 0).x_gap, default=None)
        if gap and left.x < gap.x < right.x:
            x = min(max(middle, gap.x0 + CUT * size / 2), gap.x1 - CUT * size / 2)
            shared = [r for r in sheet.rules if frame.holds(r, 1) and r.x0 < x < r.x1]
            sheet.rules = [rule for rule in sheet.rules if rule not in shared]
            for rule in shared:
                sheet.rules.append(Box(rule.x0, rule.y0, x - CUT * size / 2, rule.y1))
                sheet.rules.append(Box(x + CUT * size / 2, rule.y0, rule.x1, rule.y1))


def _frame_beside(
    both: Box, spaces: Sequence[Box], captions: Sequence[Caption], size: float
) -> Box | None:
    """The nearest run of ruled spaces over or under two captions, up to any other caption."""
    free = [space for space in spaces if not any(space.holds(caption) for caption in captions)]
    frame = min(free, key=both.y_gap, default=None)
    if not frame or frame.y_gap(both) > CAPTION_GAP * size:
        return None
    for space in sorted(free, key=both.y_gap):
        frame = around([frame, space]) if space.near(frame, 1) else frame
    return frame
