"""Reads a scanned page with Tesseract, into the same ink that a typeset page has."""

import os
import re
import shutil
import subprocess
from collections import Counter
from functools import cache
from itertools import pairwise
from statistics import median

import pymupdf
from lxml import etree

from paperlathe.errors import InputError
from paperlathe_ingest.pdf.fonts import Face
from paperlathe_ingest.pdf.geometry import Box, around, turned
from paperlathe_ingest.pdf.ink import SCAN, Glyph, Ink
from paperlathe_ingest.pdf.maths.symbols import is_cjk

DPI = 300
MAX_PIXELS = 5000
SURE = 60
FEWEST_TO_JUDGE = 300
"""With this many glyphs, the commonest ones show whether a page is in any language."""
COMMON_CHARACTERS = frozenset("etaoinsrhldu0123456789.,()оеаинтср")
LINES = ("ocr_line", "ocr_header", "ocr_caption", "ocr_textfloat")
SCRIPTS = {"Han": "chi_sim", "Japanese": "jpn", "Korean": "kor", "Hangul": "kor", "Cyrillic": "rus"}
NO_ENGINE = (
    "is a scan, or its text cannot be decoded, and Tesseract is not installed. "
    "Install it (`apt install tesseract-ocr` or `brew install tesseract`) and try again."
)


def needs_ocr(ink: Ink) -> bool:
    if sum(glyph.unsure for glyph in ink.glyphs) > 0.3 * len(ink.glyphs) or _is_scrambled(ink):
        return True
    pictured = sum(image.width * image.height for image in ink.images)
    outlined = not ink.glyphs and len(ink.drawings) > 500
    # A small page may have been scanned onto a large sheet.
    least = (0.7 if ink.glyphs else 0.4) * ink.page.width * ink.page.height
    return outlined or (len(ink.glyphs) < 150 and pictured > least)


def _is_scrambled(ink: Ink) -> bool:
    """Bitmap fonts may number their glyphs in order of use, which reads as the wrong letters."""
    counts = Counter(g.text for g in ink.glyphs if g.face.family.startswith("type3"))
    if counts.total() < max(FEWEST_TO_JUDGE, len(ink.glyphs) / 2):
        return False
    commonest = [text for text, _ in counts.most_common(6)]
    return sum(text in COMMON_CHARACTERS or is_cjk(text) for text in commonest) < 4


def has_engine() -> bool:
    return shutil.which("tesseract") is not None


def recognise(page: pymupdf.Page) -> Ink:
    zoom = min(DPI / 72, MAX_PIXELS / max(page.rect.width, page.rect.height))
    image = _render(page, zoom, 0)
    ink = _read(page, image, zoom, 0, "eng")
    if sum(glyph.unsure for glyph in ink.glyphs) > 0.3 * len(ink.glyphs):
        turn, language = _detect(image)
        if turn or language != "eng":
            return _read(page, _render(page, zoom, turn), zoom, turn, language)
    return ink


def _render(page: pymupdf.Page, zoom: float, turn: int) -> pymupdf.Pixmap:
    matrix = pymupdf.Matrix(zoom, zoom).prerotate(turn)
    image: pymupdf.Pixmap = page.get_pixmap(matrix=matrix, colorspace=pymupdf.csGRAY)
    return image


def _tesseract(image: bytes, *options: str) -> subprocess.CompletedProcess[bytes]:
    # Pages are already spread over the cores, and its threads mostly wait for each other.
    environment = os.environ | {"OMP_THREAD_LIMIT": "1"}
    command = ["tesseract", *options]
    return subprocess.run(command, input=image, capture_output=True, env=environment, check=False)


@cache
def _languages() -> list[str]:
    return _tesseract(b"", "--list-langs").stdout.decode(errors="replace").split()


def _detect(image: pymupdf.Pixmap) -> tuple[int, str]:
    done = _tesseract(image.tobytes("pnm"), "-", "-", "--dpi", str(DPI), "--psm", "0")
    report = dict(re.findall(r"(?m)^(\w+): (\w+)", done.stdout.decode(errors="replace")))
    language = SCRIPTS.get(report.get("Script", ""))
    return int(report.get("Rotate", 0)), f"{language}+eng" if language in _languages() else "eng"


def _hocr(image: pymupdf.Pixmap, zoom: float, *options: str) -> etree._Element:
    common = ["--dpi", str(round(72 * zoom)), "-c", "tessedit_create_hocr=1"]
    done = _tesseract(image.tobytes("pnm"), "-", "-", *options, *common)
    if done.returncode or not done.stdout:
        reason = " ".join(done.stderr.decode(errors="replace").split())[:300]
        raise InputError(
            f"Tesseract could not read a scanned page. Check its installation: {reason}"
        )
    return etree.fromstring(done.stdout, etree.XMLParser(recover=True, resolve_entities=False))


def _lines(root: etree._Element) -> list[etree._Element]:
    return [element for element in root.iter("{*}span") if element.get("class") in LINES]


def recognise_rows(image: pymupdf.Pixmap, zoom: float, place: Box) -> list[Glyph]:
    """Reads a part of a page as rows of words, without looking for columns or pictures."""
    return _Scan(image, zoom, place).glyphs(_lines(_hocr(image, zoom, "--psm", "6")))


def _read(page: pymupdf.Page, image: pymupdf.Pixmap, zoom: float, turn: int, language: str) -> Ink:
    ink = Ink(turned(page.rect, turn), turn=turn, scanned=True)
    root = _hocr(image, zoom, "-l", language)
    scan = _Scan(image, zoom, ink.page)
    for element in root.iter("{*}div"):
        if element.get("class") == "ocr_photo":
            ink.images.append(scan.box(element))
        elif element.get("class") == "ocr_separator":
            box = scan.box(element)
            (ink.rules if box.width > box.height else ink.posts).append(box)
    ink.glyphs = scan.glyphs(_lines(root))
    return ink


def _numbers(element: etree._Element, name: str) -> list[float]:
    match = re.search(rf"\b{name} ([-\d. e]+)", element.get("title", ""))
    return [float(number) for number in match[1].split()] if match else []


def snap_size(size: float, usual: float, long: bool) -> float:
    """OCR's sizes wander, the more so on a short line."""
    return max(round(usual if (0.9 if long else 0.8) < size / usual < 1.22 else size), 1)


def _untangle(letters: list[Glyph]) -> list[Glyph]:
    """The boxes of Chinese words overlap at random, though their order is right."""
    if sum(is_cjk(letter.text) for letter in letters) < 0.3 * len(letters) or not letters:
        return letters
    box = around(letters)
    if any(b.x0 - a.x1 > 2 * a.size for a, b in pairwise(letters)):
        return letters
    widths = [2 if is_cjk(letter.text) else 1 for letter in letters]
    x, unit = box.x0, box.width / sum(widths)
    for letter, width in zip(letters, widths, strict=True):
        letter.x0, letter.x1 = x, x + width * unit
        letter.spaced &= letter.text.isalnum()
        x = letter.x1
    return letters


class _Scan:
    """Turns Tesseract's pixels into points, level lines and a few distinct type sizes."""

    def __init__(self, image: pymupdf.Pixmap, zoom: float, page: Box) -> None:
        self.samples, self.stride, self.zoom, self.page = image.samples, image.stride, zoom, page
        self.skew = 0.0

    def box(self, element: etree._Element) -> Box:
        x0, y0, x1, y1 = (value / self.zoom for value in _numbers(element, "bbox"))
        dx = self.page.x0 + self.skew * ((y0 + y1) / 2 - self.page.height / 2)
        dy = self.page.y0 - self.skew * ((x0 + x1) / 2 - self.page.width / 2)
        return Box(x0 + dx, y0 + dy, x1 + dx, y1 + dy)

    def glyphs(self, lines: list[etree._Element]) -> list[Glyph]:
        lines = [line for line in lines if _numbers(line, "baseline") and len(line)]
        if not lines:
            return []
        long = [line for line in lines if len(line) > 5] or lines
        self.skew = median(_numbers(line, "baseline")[0] for line in long)
        usual, weight = median(map(self._size, long)), median(map(self._stroke, long))
        glyphs = []
        for line in lines:
            size = self._size(line)
            size = snap_size(size, usual, len(line) > 6)
            face = Face(SCAN, bold=self._stroke(line) > 1.27 * weight and len(line) < 12)
            slope, offset = _numbers(line, "baseline")
            box = self.box(line)
            base = box.y1 + offset / self.zoom + slope * box.width / 2
            letters = [g for word in line for g in self._letters(word, base, size, face)]
            glyphs += _untangle(letters)
        return glyphs

    def _size(self, line: etree._Element) -> float:
        return (_numbers(line, "x_size") or [40])[0] / self.zoom / 0.92

    def _stroke(self, line: etree._Element) -> float:
        """The mean width of the dark runs across the line, which is greater in bold type."""
        x0, y0, x1, y1 = map(int, _numbers(line, "bbox"))
        rows = range(y0 + (y1 - y0) // 3, y1 - (y1 - y0) // 3)
        pixels = b"\xff".join(
            self.samples[y * self.stride + x0 : y * self.stride + x1] for y in rows
        )
        runs = sorted(map(len, re.findall(rb"[\x00-\x7f]+", pixels)))
        stems = runs[: 3 * len(runs) // 4]
        return sum(stems) / len(stems) if stems else 0

    def _letters(self, word: etree._Element, base: float, size: float, face: Face) -> list[Glyph]:
        text = "".join(map(str, word.itertext())).strip().strip("|")
        box = self.box(word)
        unsure = (_numbers(word, "x_wconf") or [0])[0] < SURE
        step = box.width / max(len(text), 1)
        top, bottom = max(box.y0, base - size), min(box.y1, base + 0.3 * size)
        return [
            Glyph(x, top, x + step, bottom, char, base, size, face, not index, unsure=unsure)
            for index, char in enumerate(text)
            for x in [box.x0 + index * step]
        ]
