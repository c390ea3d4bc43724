"""Lifts algorithms, tables and figures off the page, so that the text can flow round them."""

from collections.abc import Sequence

from paperlathe.document import BlockKind
from paperlathe_ingest.pdf.captions import Caption, take_captions
from paperlathe_ingest.pdf.geometry import Box, around
from paperlathe_ingest.pdf.inline import line_text
from paperlathe_ingest.pdf.lines import Line, levels_of, rows_of
from paperlathe_ingest.pdf.listings import (
    algorithm_text,
    code_text,
    is_code,
    is_doubtful_algorithm,
    is_pseudocode,
)
from paperlathe_ingest.pdf.regions import (
    beside,
    pictures,
    ruled_algorithm,
    ruled_regions,
    unruled_algorithm,
)
from paperlathe_ingest.pdf.sheet import Piece, Sheet
from paperlathe_ingest.pdf.tables import lifting
from paperlathe_ingest.pdf.tables.crowding import cut_shared_rules
from paperlathe_ingest.pdf.tables.extent import BARE_LABEL


def lift_floats(sheet: Sheet) -> None:
    lifting.lift_sideways(sheet)
    captions = take_captions(sheet)
    waiting = []
    for caption in captions:
        if caption.name == "Algorithm" and (
            box := ruled_algorithm(sheet, caption, captions) or unruled_algorithm(sheet, caption)
        ):
            _lift(sheet, "algorithm", box, caption)
        else:
            waiting.append(caption)
    cut_shared_rules(sheet, captions)
    ruled = ruled_regions(sheet, captions)
    placed = lifting.lift_captioned(sheet, captions, ruled)
    ruled = [region for region in ruled if not any(p.holds(region) for p in sheet.pieces)]
    waiting = [caption for caption in waiting if caption not in placed]
    for caption in sorted(waiting, key=lambda caption: caption.name == "Figure"):
        if caption.name == "Table" and lifting.lift_parted(sheet, caption, ruled):
            ruled = [other for other in ruled if not sheet.pieces[-1].holds(other)]
            continue
        box = None if caption.name == "Table" else beside(sheet, caption, captions, ruled)
        ruled = [region for region in ruled if not (box and box.holds(region))]
        is_bare = caption.width < BARE_LABEL * sheet.typography.size
        if box:
            _lift(sheet, _kind(sheet, box, caption), box, caption)
        elif caption.name == "Figure" or (caption.name == "Table" and is_bare):
            _lift(sheet, "figure" if caption.name == "Figure" else "table", caption, caption)
        else:
            sheet.phrases += caption.lines
    _lift_uncaptioned(sheet, ruled)
    lifting.lift_bare(sheet)


def _inside(sheet: Sheet, box: Box) -> list[Line]:
    return [phrase for phrase in sheet.phrases if box.holds(phrase, 1)]


def _is_drawn(sheet: Sheet, box: Box) -> bool:
    marks = [mark for mark in sheet.ink.images + sheet.ink.drawings if box.holds(mark)]
    return len(marks) > 12 or any(mark.height > 2 * sheet.typography.size for mark in marks)


def _kind(sheet: Sheet, box: Box, caption: Caption) -> BlockKind:
    if caption.name == "Algorithm":
        return "algorithm"
    rows = rows_of(_inside(sheet, box))
    if caption.name == "Listing" or (not _is_drawn(sheet, box) and is_code(rows)):
        return "code"
    return "algorithm" if not _is_drawn(sheet, box) and is_pseudocode(rows) else "figure"


def _lift_uncaptioned(sheet: Sheet, ruled: Sequence[Box]) -> None:
    for box in ruled:
        phrases = _inside(sheet, box)
        levels = levels_of(phrases)
        if not levels or _is_drawn(sheet, box):
            continue
        if len(levels) > 1 and is_code(rows_of(phrases)):
            _lift(sheet, "code", box, None)
        elif len(levels) > 1 and is_pseudocode(rows_of(phrases)):
            _lift(sheet, "algorithm", box, None)
        elif sum(len(level) > 1 for level in levels) > 0.5 * len(levels):
            lifting.lift_uncaptioned(sheet, box)
    for box in pictures(sheet):
        free = not any(piece.holds(box) or box.holds(piece) for piece in sheet.pieces)
        prose = sum(phrase.width > 15 * phrase.size for phrase in _inside(sheet, box))
        if free and prose < 2 and min(box.width, box.height) > 4 * sheet.typography.size:
            _lift(sheet, "figure", box, None)


def _lift(sheet: Sheet, kind: BlockKind, box: Box, caption: Caption | None) -> None:
    rules = [rule for rule in sheet.rules if box.holds(rule, 1)]
    phrases = sheet.take(box)
    doubtful = any(glyph.unsure for phrase in phrases for glyph in phrase.glyphs)
    if not phrases:
        text, doubtful = "", kind != "figure"
    elif kind == "algorithm":
        text = algorithm_text(rows_of(phrases))
        doubtful |= is_doubtful_algorithm(rows_of(phrases), rules)
    elif kind == "code":
        text = code_text(rows_of(phrases))
    else:
        text, doubtful = _figure_text(phrases), False
    piece = Piece(*around([box, *phrases, caption or box]).edges, kind, text, doubtful=doubtful)
    if caption:
        piece.label, piece.caption = caption.label, [line_text(line) for line in caption.lines]
    sheet.pieces.append(piece)


def _figure_text(phrases: list[Line]) -> str:
    """Axis labels mean nothing without the picture, but sentences, as in a prompt, do."""
    letters = sum(len(phrase.glyphs) for phrase in phrases)
    in_sentences = sum(len(p.glyphs) for p in phrases if len(p.plain.split()) > 5)
    if in_sentences < 0.5 * letters:
        return ""
    return "\n".join(line_text(row) for row in rows_of(phrases))
