"""Collects a page's ink. PyMuPDF's text extraction has neither glyph names nor true outlines."""

import math
from collections import Counter, defaultdict
from itertools import pairwise
from statistics import median
from typing import Any, NamedTuple

import pymupdf
from pymupdf import mupdf

from paperlathe_ingest.pdf.geometry import Box, around, cluster, split_at_gaps, turned
from paperlathe_ingest.pdf.ink import AXIS, Glyph, Ink
from paperlathe_ingest.pdf.maths.symbols import ACCENTS, FENCES, LARGE_OPERATORS, PIECES
from paperlathe_ingest.pdf.mislabelled import ROOT_BAR
from paperlathe_ingest.pdf.shapes import Shape, Shapes
from paperlathe_ingest.pdf.text_layer import tidy_layer
from paperlathe_ingest.pdf.visibility import (
    PAPER,
    Colour,
    Paint,
    Printed,
    contrasts,
    split_by_visibility,
)

THIN = 2.0
SEAM = 0.9
"""In points: the pieces of a thin rule are closer than this, and two rules are not."""
HEAVY, HEAVY_LENGTH = 3.1, 5
"""In points, and in its own thicknesses: Word's heavy borders are thinner and longer than this."""
MAX_WALKED_PATHS = 2000
SMALLEST_TYPE = 1 / 400
"""As a share of the page's shorter side, so 1.5 points on A4. Smaller type cannot be read."""
NARROWEST_TYPE = 0.05
"""In ems of its height. A scan's text layer squeezes words to fit, but never this far."""
FAINTEST = 0.05
"""The opacity below which nothing is seen."""
WORD_PICTURE = 3
"""In ems: an image no higher than this, with hidden text on it, is a picture of those words."""
OVERPRINT = 0.07
"""In ems: `\\pmb` shifts its copies of a glyph by less, and `|\\!|` sets two bars further apart."""
LEAST_OVERPRINT, STRIP = 0.75, 4
"""In points: a word processor's shift in any type, and the width in which copies are sought."""
NOWHERE = Box(-1e6, -1e6, -1e6, -1e6)


class Clip(NamedTuple):
    box: Box
    plain: bool
    """What is painted inside arrives unchanged: no outline, mask or blend lets less through."""


def read_ink(page: pymupdf.Page, shapes: Shapes | None = None) -> Ink:
    """Only what can be seen, except that a scan is read from its hidden text."""
    shapes = shapes or Shapes()
    device = _run(page, 0, shapes)
    turn = max(device.directions, key=device.directions.__getitem__, default=0)
    if turn and device.directions[turn] > 2 * device.directions[0] + 100:
        device = _run(page, turn, shapes)
    ink = device.ink
    shown, hidden = split_by_visibility(device.runs, device.paints)
    smallest = SMALLEST_TYPE * min(ink.page.width, ink.page.height)
    if angles := {glyph: run.angle for run in device.runs if run.angle for glyph in run.glyphs}:
        for glyph in shown:
            if glyph in angles and glyph.size >= smallest:
                ink.rotated.setdefault(angles[glyph], []).append(glyph)
        shown, hidden = ([g for g in glyphs if g not in angles] for glyphs in (shown, hidden))
    layer = [glyph for glyph in hidden if any(image.holds(glyph) for image in ink.images)]
    if len(layer) > 2 * len(shown) and _is_scan(ink, shown):
        ink.glyphs, ink.scanned = _once_each(layer), True
        tidy_layer(ink)
        ink.images = [image for image in ink.images if not _is_page_picture(image, ink)]
    else:
        ink.glyphs = _once_each(_with_pictured_words(ink, device.runs, shown, layer))
    if bars := [glyph for glyph in ink.glyphs if glyph.text == ROOT_BAR]:
        ink.glyphs = [glyph for glyph in ink.glyphs if glyph.text != ROOT_BAR]
        ink.rules += [Box(*bar.edges) for bar in bars]
    ink.rules = join_rules(ink.rules)
    _rescale_bitmap_fonts(ink.glyphs)
    ink.glyphs = [glyph for glyph in ink.glyphs if glyph.size >= smallest]
    return ink


def _run(page: pymupdf.Page, turn: int, shapes: Shapes) -> "_Device":
    device = _Device(Ink(turned(page.rect, turn), turn=turn), shapes)
    mupdf.fz_run_page_contents(page.this, device, mupdf.fz_rotate(turn), mupdf.FzCookie())
    mupdf.fz_close_device(device)
    return device


def _is_line(thickness: float, length: float) -> bool:
    heavy = thickness <= HEAVY and length > HEAVY_LENGTH * thickness
    return heavy or (thickness <= THIN and length > 1.5 * thickness)


def _is_scan(ink: Ink, shown: list[Glyph]) -> bool:
    pictured = sum(image.width * image.height for image in ink.images)
    return not shown or pictured > 0.4 * ink.page.width * ink.page.height


def _is_page_picture(image: Box, ink: Ink) -> bool:
    """Some scanners store a page as a stack of strips."""
    return image.height >= 0.7 * ink.page.height or image.width > 0.95 * ink.page.width


def _with_pictured_words(
    ink: Ink, runs: list[Printed], shown: list[Glyph], layer: list[Glyph]
) -> list[Glyph]:
    """Some OCR programs typeset the words that they are sure of, and keep pictures of the rest."""
    words = {
        glyph: image
        for glyph in layer
        for image in ink.images
        if image.height < WORD_PICTURE * glyph.size and image.holds(glyph)
    }
    if not words:
        return shown
    kept, pictures = {*shown, *words}, set(words.values())
    ink.images = [image for image in ink.images if image not in pictures]
    return [glyph for run in runs for glyph in run.glyphs if glyph in kept]


def _once_each(glyphs: list[Glyph]) -> list[Glyph]:
    """Printing two or three times, or filling and then stroking, is how bold is faked."""
    kept: list[Glyph] = []
    strips: defaultdict[str, dict[int, list[Glyph]]] = defaultdict(dict)
    for glyph in glyphs:
        x, base, reach, own = glyph.x0, glyph.base, OVERPRINT * glyph.size, strips[glyph.text]
        reach = reach if reach > LEAST_OVERPRINT else LEAST_OVERPRINT
        for twin in own.get(int(x) // STRIP, ()):
            if -reach < twin.base - base < reach and -reach < twin.x0 - x < reach:
                twin.face = twin.face._replace(bold=True)
                break
        else:
            kept.append(glyph)
            first, last = int(x - reach) // STRIP, int(x + reach) // STRIP
            own.setdefault(first, []).append(glyph)
            while first < last:
                own.setdefault(first := first + 1, []).append(glyph)
    return kept


def join_rules(rules: list[Box]) -> list[Box]:
    """Tables and long root bars are often drawn a piece at a time. Word leaves a square
    between the pieces, as wide as the rule is thick."""
    levels = cluster(rules, lambda rule: rule.y, 0.3)
    return [
        around(group)
        for level in levels
        for group in split_at_gaps(level, max(SEAM, 1.1 * min(rule.height for rule in level)))
    ]


def _rescale_bitmap_fonts(glyphs: list[Glyph]) -> None:
    """A Type 3 font may state any size, so its letters' widths have to tell."""
    fonts: dict[tuple[str, float], list[Glyph]] = {}
    for glyph in glyphs:
        if glyph.face.family.startswith("type3"):
            fonts.setdefault((glyph.face.family, glyph.size), []).append(glyph)
    for (_, size), members in fonts.items():
        guess = 2 * median(glyph.width for glyph in members)
        if guess > 0 and not 0.4 < guess / size < 2.5:
            for glyph in members:
                glyph.size = round(guess)


class _Outline(mupdf.FzPathWalker2):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        for name in ("moveto", "lineto", "curveto", "closepath"):
            getattr(self, f"use_virtual_{name}")()
        self.strokes: list[list[tuple[float, float]]] = []
        self.curved = False

    def moveto(self, _: Any, x: float, y: float) -> None:
        self.strokes.append([(x, y)])

    def lineto(self, _: Any, x: float, y: float) -> None:
        self.strokes[-1].append((x, y))

    def curveto(self, *_: Any) -> None:
        self.curved = True

    def closepath(self, _: Any) -> None:
        self.strokes[-1].append(self.strokes[-1][0])


class _Device(mupdf.FzDevice2):  # type: ignore[misc]
    def __init__(self, ink: Ink, shapes: Shapes) -> None:
        super().__init__()
        for name in vars(_Device):
            if listen := getattr(self, f"use_virtual_{name}", None):
                listen()
        self.ink = ink
        self.runs: list[Printed] = []
        self.paints: list[Paint] = []
        self.directions: Counter[int] = Counter()
        self.clips = [Clip(ink.page, True)]
        self.opacities = [1.0]
        self.shapes = shapes
        self.rgb, self.intent = mupdf.fz_device_rgb(), mupdf.FzColorParams()
        self.spaced = False
        self.walked = 0

    def fill_text(
        self, _: Any, text: Any, ctm: Any, space: Any, colour: Any, alpha: float, *__: Any
    ) -> None:
        self._text(text, ctm, self._colour(space, colour, alpha))

    def stroke_text(self, _: Any, text: Any, stroke: Any, *rest: Any) -> None:
        self.fill_text(_, text, *rest)

    def ignore_text(self, _: Any, text: Any, ctm: Any) -> None:
        self._text(text, ctm, None)

    def fill_path(
        self, _: Any, path: Any, odd: int, ctm: Any, space: Any, values: Any, alpha: float, *__: Any
    ) -> None:
        if not (colour := self._colour(space, values, alpha)):
            return
        rect = mupdf.ll_fz_bound_path(path, None, ctm)
        if min(rect.x1 - rect.x0, rect.y1 - rect.y0) > THIN:
            self._paint(rect, colour, alpha == 1 and bool(mupdf.ll_fz_path_is_rect(path, ctm)))
        if min(colour) < 0.99:
            self._path(path, rect, ctm, filled=True)

    def stroke_path(
        self,
        _: Any,
        path: Any,
        stroke: Any,
        ctm: Any,
        space: Any,
        values: Any,
        alpha: float,
        *__: Any,
    ) -> None:
        if stroke.linewidth * mupdf.ll_fz_matrix_expansion(ctm) > 2 * THIN:
            colour = self._colour(space, values, alpha)
            if colour and contrasts(colour, PAPER):
                self._paint(mupdf.ll_fz_bound_path(path, stroke, ctm), colour, False)
        self._path(path, mupdf.ll_fz_bound_path(path, None, ctm), ctm, filled=False)

    def fill_shade(self, _: Any, shade: Any, ctm: Any, *__: Any) -> None:
        self._paint(mupdf.ll_fz_bound_shade(shade, ctm), None, False)

    def fill_image(self, _: Any, image: Any, ctm: Any, alpha: float, *__: Any) -> None:
        upright = mupdf.ll_fz_is_rectilinear(ctm)
        self._image(ctm, bool(alpha == 1 and upright and not image.use_colorkey))

    def fill_image_mask(self, _: Any, image: Any, ctm: Any, *__: Any) -> None:
        self._image(ctm, False)

    def clip_path(self, _: Any, path: Any, odd: int, ctm: Any, *__: Any) -> None:
        box = self._visible(mupdf.ll_fz_bound_path(path, None, ctm))
        plain = self.clips[-1].plain and bool(mupdf.ll_fz_path_is_rect(path, ctm))
        self.clips.append(Clip(box if box and box.width and box.height else NOWHERE, plain))

    def clip_text(self, *_: Any) -> None:
        self.clips.append(Clip(self.clips[-1].box, False))

    clip_stroke_path = clip_stroke_text = clip_image_mask = begin_mask = clip_text

    def pop_clip(self, _: Any) -> None:
        if len(self.clips) > 1:
            self.clips.pop()

    def begin_group(
        self, _: Any, area: Any, space: Any, alone: int, knockout: int, blend: int, alpha: float
    ) -> None:
        box, plain = self.clips[-1]
        self.clips.append(Clip(box, plain and alpha == 1 and not blend))
        self.opacities.append(self.opacities[-1] * alpha)

    def end_group(self, _: Any) -> None:
        self.pop_clip(_)
        if len(self.opacities) > 1:
            self.opacities.pop()

    def begin_tile(self, _: Any, area: Any, *__: Any) -> int:
        self._paint(self.clips[-1].box, None, False)
        self.clip_text()
        return 0

    end_tile = pop_clip

    def _colour(self, space: Any, values: Any, alpha: float) -> Colour | None:
        if alpha * self.opacities[-1] < FAINTEST:
            return None
        if not space:
            return 0, 0, 0
        red, green, blue, *_ = mupdf.ll_fz_convert_color(
            space, values, self.rgb.m_internal, None, self.intent.internal()
        )
        return red, green, blue

    def _paint(self, rect: Any, colour: Colour | None, solid: bool) -> None:
        if box := self._visible(rect):
            solid = solid and self.clips[-1].plain
            self.paints.append(Paint(box.x0, box.y0, box.x1, box.y1, colour, solid, len(self.runs)))

    def _image(self, ctm: Any, solid: bool) -> None:
        rect = mupdf.ll_fz_transform_rect(mupdf.fz_unit_rect, ctm)
        self._paint(rect, None, solid)
        self._add(rect, self.ink.images)

    def _visible(self, rect: Any) -> Box | None:
        clip = self.clips[-1].box
        x0, y0 = max(rect.x0, clip.x0), max(rect.y0, clip.y0)
        x1, y1 = min(rect.x1, clip.x1), min(rect.y1, clip.y1)
        return Box(x0, y0, x1, y1) if x0 <= x1 and y0 <= y1 else None

    def _add(self, rect: Any, otherwise: list[Box]) -> None:
        if not (box := self._visible(rect)):
            return
        if _is_line(box.height, box.width):
            self.ink.rules.append(box)
        elif _is_line(box.width, box.height):
            self.ink.posts.append(box)
        elif max(box.width, box.height) > THIN:
            otherwise.append(box)

    def _path(self, path: Any, rect: Any, ctm: Any, filled: bool) -> None:
        if max(rect.x1 - rect.x0, rect.y1 - rect.y0) < 8 or self.walked > MAX_WALKED_PATHS:
            self._add(rect, self.ink.drawings)
            return
        self.walked += 1
        outline = _Outline()
        mupdf.ll_fz_walk_path(path, outline.m_internal, outline.m_internal)
        sides = [side for stroke in outline.strokes for side in pairwise(stroke)]
        if outline.curved or any(min(abs(a[0] - b[0]), abs(a[1] - b[1])) > 0.1 for a, b in sides):
            self._add(rect, self.ink.drawings)
            return
        for points in outline.strokes if filled else sides:
            xs, ys = zip(*points, strict=True)
            part = mupdf.ll_fz_make_rect(min(xs), min(ys), max(xs), max(ys))
            self._add(mupdf.ll_fz_transform_rect(part, ctm), self.ink.shades)

    def _text(self, text: Any, ctm: Any, colour: Colour | None) -> None:
        run = Printed([], colour)
        span = text.head
        while span:
            matrix = mupdf.ll_fz_concat(span.trm, ctm)
            angle = -math.degrees(math.atan2(matrix.b, matrix.a))
            self.directions[round(angle / 90) * 90 % 360] += span.len
            if abs(angle) < 4 and matrix.a > NARROWEST_TYPE * abs(matrix.d) > 0:
                self._span(mupdf.FzTextSpan(span), matrix, ctm, self.clips[-1].box, run)
            elif abs(angle) >= 4 and colour:
                self._rotated_span(span, ctm, round(angle), colour)
            span = span.next
        self.runs.append(run)

    def _rotated_span(self, span: Any, ctm: Any, angle: int, colour: Colour) -> None:
        level = mupdf.ll_fz_concat(ctm, mupdf.ll_fz_rotate(angle))
        matrix = mupdf.ll_fz_concat(span.trm, level)
        if matrix.a > NARROWEST_TYPE * abs(matrix.d) > 0:
            self.runs.append(run := Printed([], colour, angle))
            clip = turned(self.clips[-1].box, angle)
            self._span(mupdf.FzTextSpan(span), matrix, level, clip, run)

    def _span(self, span: Any, matrix: Any, ctm: Any, clip: Box, run: Printed) -> None:
        font = self.shapes.of(span.font())
        shapes, into = font.shapes, run.glyphs
        a, b, c, d, e, f = ctm.a, ctm.b, ctm.c, ctm.d, ctm.e, ctm.f
        wide, tall, slanted = matrix.a, matrix.d, abs(matrix.c) > 0.1 * abs(matrix.d)
        left, top, right, bottom = clip.x0, clip.y0 - 1, clip.x1, clip.y1 + 1
        last: Glyph | None = None
        for item in map(span.items, range(span.m_internal.len)):
            gid, code = item.gid, item.ucs
            if gid < 0:
                # The rest of a ligature, unless the glyph's name already gave it all.
                if last and not last.face.maths and code > 32 and last.text in _OPEN_LIGATURES:
                    last.text += chr(code) if chr(code) in "filtjhkb" else ""
                continue
            if not (shape := shapes.get((gid, code))):
                shape = shapes[gid, code] = font.look_up(gid, code, run.colour is not None)
            if shape.text.isspace():
                self.spaced = True
                continue
            x, y = item.x, item.y
            x, y = x * a + y * c + e, x * b + y * d + f
            if shape.plain and tall < 0:
                # This is all that `_place` would do, for nine glyphs in ten.
                text, face, _, low, _, high, advance, _, _ = shape
                end = x + advance * wide
                glyph = Glyph(x, y + high * tall, end, y + low * tall, text, y, -tall, face)
            else:
                glyph = _place(shape, x, y, wide, tall)
            if slanted:
                glyph.face = glyph.face._replace(italic=True)
            last = glyph if len(shape.text) == 1 else None
            glyph.spaced, self.spaced = self.spaced, False
            if (
                glyph.x1 >= left
                and glyph.x0 <= right
                and top <= (glyph.y0 + glyph.y1) / 2 <= bottom
            ):
                into.append(glyph)


_OPEN_LIGATURES = ("f", "ff", "t", "T", "s", "c")


def _place(shape: Shape, x: float, y: float, wide: float, tall: float) -> Glyph:
    text = shape.text
    top, bottom = y + shape.high * tall, y + shape.low * tall
    if tall > 0:
        top, bottom = bottom, top
    size = wide if text in FENCES and abs(tall) > 1.1 * wide else abs(tall)
    left, right = (shape.left, shape.right) if text in ACCENTS else (0, shape.advance)
    glyph = Glyph(x + left * wide, top, x + right * wide, bottom, text, y, size, shape.face)
    glyph.unsure = shape.unsure
    stretched = text in FENCES and (shape.face.maths == "extension" or bottom - top > 1.15 * size)
    if stretched or text in LARGE_OPERATORS or text in PIECES or text == "√":
        glyph.floats, glyph.base = True, glyph.y + AXIS * size
    return glyph
