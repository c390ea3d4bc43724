"""Finds the title, the authors and the headings, with their levels."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from paperlathe_ingest.pdf.paragraphs import BULLET, SAME_SIZE, Paragraph
from paperlathe_ingest.pdf.survey import Typography

NUMBERED = re.compile(
    r"(?:(?P<part>(?i:chapter|appendix|part) (?:\d+|[A-Z]|[IVX]+)\b[.:]?"
    r"|第.{1,4}[章部]|附录 ?[A-Z]|[一二三四五六七八九十]+、)"
    r"|(?P<dotted>(?:\d{1,2}|[A-Z])(?:\.\d{1,2})+|\d{1,2})[.．、]?(?= |[^\x00-\u2e7f])"
    r"|(?P<bracketed>[（(][一二三四五六七八九十]+[）)])"
    r"|(?P<roman>[IVX]+)\.(?= )|(?P<letter>[A-Z])\.?(?= ))\s*(?P<name>.*)"
)
BIBLIOGRAPHY = re.compile(
    r"(references?( cited| and notes)?|bibliography|literature( cited)?|works cited|refer[eê]ncias"
    r"|références|literatur(verzeichnis)?|参 ?考 ?文 ?献)[:：]?",
    re.I,
)
APPENDIX = re.compile(r"appendi(x|ces)|supplement(ary|al)|附 ?录", re.I)
HEADING_REACH = 8
"""In ems: how far under a heading its text starts, at most, with a subheading between them."""
ABSTRACT = re.compile(r"abstract\b|summary\b|resumo\b|摘 ?要", re.I)
USUAL = re.compile(
    r"(abstract|introduction|conclusions?|acknowledge?ments?|appendix|appendices|limitations"
    r"|(table of )?contents|摘 ?要|引 ?言|结 ?论|致 ?谢|附 ?录|目 ?录)[:：]?",
    re.I,
)
STATEMENT = re.compile(
    r"(theorem|lemma|proof|definition|corollary|proposition|remark|figure|fig\.|table|algorithm"
    r"|keywords|key words|index terms|ACM reference|定理|引理|关键词)"
    r"(\b|(?<=[^\x00-\u2e7f]))(?! of [a-z])",
    re.I,
)


class Style(NamedTuple):
    size: float
    bold: bool
    capitals: bool
    italic: bool
    family: str


def style_of(paragraph: Paragraph) -> Style:
    line = paragraph.first
    return Style(round(line.size * 2) / 2, line.bold, line.capitals, line.italic, line.family)


def heading_key(text: str) -> str:
    match = NUMBERED.match(text)
    return re.sub(r"[\W_]", "", (match and match["name"]) or text).casefold()


def mark_front(paragraphs: Sequence[Paragraph], typography: Typography) -> None:
    if not paragraphs:
        return
    opening = [p for p in paragraphs if p.first.page == paragraphs[0].first.page][:25]
    named = [p for p in opening[:12] if len(p.lines) < 6 and len(heading_key(p.plain)) > 3]
    title = max(named, key=lambda p: (round(p.first.size), p.first.bold), default=None)
    if not title or _is_usual(title) or re.match(r"1\.? ", title.plain):
        return
    if title.first.size < 1.1 * typography.size and not (title.first.bold or title.first.capitals):
        return
    title.kind = "title"
    for paragraph in opening[opening.index(title) + 1 :]:
        text = paragraph.plain
        if ABSTRACT.match(text) or _is_usual(paragraph) or _is_prose(paragraph):
            break
        if re.match(r"(1|I)\.? \w", text) and len(text) < 60 and _stands_out(paragraph, typography):
            break
        paragraph.kind = "authors"


def _is_prose(paragraph: Paragraph) -> bool:
    words = paragraph.plain.split()
    lower = sum(word.isalpha() and word.islower() for word in words)
    return (lower > 0.55 * len(words) and len(words) > 7) or "。" in paragraph.plain


def _is_usual(paragraph: Paragraph) -> bool:
    match = NUMBERED.match(paragraph.plain)
    name = match["name"] if match else paragraph.plain
    return bool(USUAL.fullmatch(name) or BIBLIOGRAPHY.fullmatch(name))


def _stands_out(paragraph: Paragraph, typography: Typography) -> bool:
    line = paragraph.first
    return line.size > 1.08 * typography.size or line.bold or line.capitals


def _could_be_heading(paragraph: Paragraph, typography: Typography) -> bool:
    text, line = paragraph.plain, paragraph.first
    if len(paragraph.lines) > 3 or len(text) > 160 or line.size < 0.78 * typography.size:
        return False
    in_contents = re.search(r"(\. ?){4}|…{2}", text) or (
        text[-1].isdigit() and paragraph.lines[-1].widest_gap > 3 * line.size
    )
    name = _number(paragraph, "name") or text
    letters = sum(char.isalpha() for char in name)
    if in_contents or BULLET.match(text) or letters < max(2, 0.4 * len(name)) or "。" in text:
        return False
    return not text[0].islower() and text[-1] not in ",;，；。" and line.widest_gap < 5 * line.size


def mark_headings(
    paragraphs: Sequence[Paragraph], typography: Typography, outline: dict[str, int]
) -> None:
    """`outline` holds the level of each of the PDF's bookmarks."""
    small = _over_small_type(paragraphs, typography)
    candidates = [
        p
        for p in paragraphs
        if p.kind == "paragraph" and _could_be_heading(p, small.get(p, typography))
    ]
    numbered = [p for p in candidates if _is_numbered(p, small.get(p, typography))]
    listed = _in_contents(numbered)
    numbered = [p for p in numbered if p not in listed]
    # Under `I.` and `A.`, or their Chinese equivalents, a bare `1.` is the third level.
    lettered = (
        sum(
            bool(
                _number(p, "roman") or "、" in (_number(p, "part") or "") or _number(p, "bracketed")
            )
            for p in numbered
        )
        > 1
    )
    levels: dict[Style, Counter[int]] = {}
    for paragraph in numbered:
        paragraph.kind, paragraph.level = "heading", _depth(paragraph, lettered)
        levels.setdefault(style_of(paragraph), Counter())[paragraph.level] += 1
    rest = [p for p in candidates if p.kind == "paragraph" and p not in listed]
    found = [p for p in rest if _is_unnumbered(p, small.get(p, typography), levels, outline)]
    styles = sorted({*levels, *(style_of(p) for p in found if not _is_usual(p))}, reverse=True)
    for paragraph in found:
        style = style_of(paragraph)
        paragraph.kind = "heading"
        if style in levels:
            paragraph.level = levels[style].most_common(1)[0][0]
        elif _is_usual(paragraph):
            paragraph.level = 1
        else:
            paragraph.level = outline.get(heading_key(paragraph.plain)) or _rank(style, styles)


def _over_small_type(
    paragraphs: Sequence[Paragraph], typography: Typography
) -> dict[Paragraph, Typography]:
    """An appendix may be set small, headings and all. Those are judged by the text under them."""
    found: dict[Paragraph, Typography] = {}
    closing = False
    for index, paragraph in enumerate(paragraphs):
        text = paragraph.plain
        name = _number(paragraph, "name") or text
        closing = closing or bool(APPENDIX.match(text) or BIBLIOGRAPHY.fullmatch(name))
        if not (closing or NUMBERED.match(text)) or paragraph.first.size > 1.08 * typography.size:
            continue
        under = next((p for p in paragraphs[index + 1 : index + 4] if _is_prose(p)), None)
        if under and under.first.size < (1 - SAME_SIZE) * typography.size and not under.first.bold:
            local = replace(typography, size=under.first.size, family=under.first.family)
            near = 0 < under.first.base - paragraph.last.base < HEADING_REACH * local.size
            if near and _stands_out(paragraph, local) and not _is_prose(paragraph):
                found[paragraph] = local
    return found


def _in_contents(numbered: list[Paragraph]) -> set[Paragraph]:
    """A list of contents with no page numbers is a page's worth of headings that all recur."""
    last = {p.plain.casefold(): p for p in numbered}
    early = [p for p in numbered if last[p.plain.casefold()] is not p and p.first.page < 4]
    return set(early) if 2 < len(early) < 0.55 * len(numbered) else set()


def _rank(style: Style, styles: list[Style]) -> int:
    return min(1 + len({other[:3] for other in styles if other[:3] > style[:3]}), 4)


def _number(paragraph: Paragraph, group: str) -> str | None:
    match = NUMBERED.match(paragraph.plain)
    return match[group] if match else None


def _is_numbered(paragraph: Paragraph, typography: Typography) -> bool:
    match, line = NUMBERED.match(paragraph.plain), paragraph.first
    if not match or (not match["part"] and not re.match(r"[^\W\d]|[\"“(]|\d+\w", match["name"])):
        return False
    sentence = paragraph.plain.endswith(".") and not line.bold
    if match["letter"] and "." not in paragraph.plain[:2] and line.widest_gap < 0.6 * line.size:
        return False
    if _stands_out(paragraph, typography):
        return not (sentence and len(paragraph.plain) > 40)
    if sentence or re.search(r"[:：]$|，", paragraph.plain) or match["name"][:1].islower():
        return False
    if line.size < 0.88 * typography.size or len(paragraph.lines) > 2:
        return False
    deep = "." in (match["dotted"] or "") or match["roman"] or match["part"] or match["bracketed"]
    other_face = line.italic or line.family != typography.family
    return bool(other_face or (deep and len(paragraph.lines) == 1 and len(paragraph.plain) < 70))


def _depth(paragraph: Paragraph, lettered: bool) -> int:
    if dotted := _number(paragraph, "dotted"):
        return dotted.count(".") + (3 if lettered and "." not in dotted else 1)
    return (
        2 if lettered and (_number(paragraph, "letter") or _number(paragraph, "bracketed")) else 1
    )


def _is_unnumbered(
    paragraph: Paragraph,
    typography: Typography,
    levels: dict[Style, Counter[int]],
    outline: dict[str, int],
) -> bool:
    text, line, style = paragraph.plain, paragraph.first, style_of(paragraph)
    if _is_usual(paragraph):
        return True
    stands_out = _stands_out(paragraph, typography)
    if heading_key(text) in outline and (stands_out or line.italic):
        return True
    if (
        not stands_out
        or "，" in text
        or text[-1] in ".:："
        or line.unsure
        or line.text.count("$") > 4
    ):
        return False
    large = line.size > 1.08 * typography.size
    if (STATEMENT.match(text) and (not large or ":" in text)) or len(text.encode()) < 4:
        return False
    if style in levels or (large and line.bold):
        return True
    if line.size < 0.95 * typography.size:
        return False
    return len(paragraph.lines) < 3 and len(text) < 90 and "=" not in text
