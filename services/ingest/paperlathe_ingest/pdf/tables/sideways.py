"""Turns the sideways part of a page level, where the rest of the page is level already."""

from collections.abc import Iterator
from dataclasses import replace

from paperlathe_ingest.pdf.columns import Column
from paperlathe_ingest.pdf.device import join_rules
from paperlathe_ingest.pdf.geometry import Box, around, turned
from paperlathe_ingest.pdf.ink import Ink
from paperlathe_ingest.pdf.phrases import find_phrases
from paperlathe_ingest.pdf.sheet import Sheet

FEWEST_GLYPHS = 60
"""Less sideways text than this is a label or two."""


def sideways_sheets(sheet: Sheet) -> Iterator[Sheet]:
    ink = sheet.ink
    for angle in (90, -90):
        glyphs = ink.rotated.get(angle, [])
        if len(glyphs) < FEWEST_GLYPHS:
            continue

        def level(boxes: list[Box], angle: int = angle) -> list[Box]:
            return [turned(box, angle) for box in boxes]

        rules = join_rules(level(ink.posts))
        own = Ink(turned(ink.page, angle), glyphs, rules, level(ink.rules), turn=angle)
        own.shades, own.images = level(ink.shades), level(ink.images)
        text = around(glyphs)
        columns = [Column(text.x0, text.x1)]
        typography = replace(sheet.typography, columns=columns)
        yield Sheet(own, typography, columns, *find_phrases(glyphs, own.rules))
