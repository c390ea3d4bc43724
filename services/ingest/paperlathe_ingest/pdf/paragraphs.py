"""Joins the lines that stand one under another into paragraphs."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from paperlathe.document import Block, BlockKind
from paperlathe_ingest.pdf.flow import TextLine
from paperlathe_ingest.pdf.survey import Typography

BULLET = re.compile(r"[•◦▪∙●■‣◆➢]\s*|[–—∗·] ")
ENUMERATOR = re.compile(r"\(?([a-z]|[ivx]+|\d{1,2})[.)] |[(（]\d{1,2}[)）]|\[\d{1,3}\]")
SECTION = re.compile(r"(\d{1,2}|[A-Z])(\.\d{1,2})+\.? ?[^\W\da-z]")
SENTENCE_END = re.compile(r"(?!(?<=\d)[.:]\d)[.!?:;。！？：；][\"”’)）\]]?\d{0,2}( ?[□■∎⊓⊔]+)?$")
"""A note's mark or a proof's box may follow the stop, but a number's decimal point ends nothing."""
CITING = ("et al.", "Eq.", "Eqs.", "Ref.", "Refs.")
NOTE_MARK = re.compile(r"\$(\{\})?\^|[∗†‡§]|\\\*|\d{1,2}[. ] ?[A-Z]")
SAME_SIZE = 0.07
"""The share by which two sizes of one type may differ. Nine points and ten differ by more."""
NOTE_STEP = 1.7
"""In ems, between baselines: more than within a footnote, even if its size was guessed low."""
OPEN_NOTE_STEP = 2.1
"""The same before a small letter, since notes in a margin are often set on the text's lines."""
STRAY_STEP = 0.7
"""In ems, between baselines. No lines are set this close."""
LONGEST_STEP = 6
"""In ems, between baselines. No spacing is this wide, so a float came between."""


@dataclass(eq=False)
class Paragraph:
    lines: list[TextLine]
    kind: BlockKind = "paragraph"
    level: int | None = None
    after_break: bool = False
    """It starts a column or follows a float, so it may be the rest of an earlier paragraph."""

    @property
    def first(self) -> TextLine:
        return self.lines[0]

    @property
    def last(self) -> TextLine:
        return self.lines[-1]

    @property
    def plain(self) -> str:
        return " ".join(line.plain for line in self.lines)


def join_paragraphs(
    flow: Sequence[TextLine | Block], typography: Typography
) -> Iterator[Paragraph | Block]:
    """A float or a footnote that interrupts a paragraph comes after it."""
    paragraph: Paragraph | None = None
    held: list[Paragraph | Block] = []
    for index, item in enumerate(flow):
        if isinstance(item, TextLine) and item.note:
            _add_note(held, item)
            continue
        if isinstance(item, Block) and (item.caption or item.kind not in ("equation", "code")):
            held.append(item)
            continue
        broken = False
        if paragraph and isinstance(item, TextLine):
            near = [o for o in flow[max(index - 3, 0) : index + 3] if isinstance(o, TextLine)]
            broken = _is_break(paragraph.last, item)
            if not broken and _continues(paragraph.lines, item, near, typography):
                paragraph.lines.append(item)
                continue
        yield from [paragraph, *held] if paragraph else held
        paragraph = Paragraph([item], after_break=broken) if isinstance(item, TextLine) else None
        held = []
        if isinstance(item, Block):
            yield item
    yield from [paragraph, *held] if paragraph else held


def _is_break(last: TextLine, line: TextLine) -> bool:
    step = (line.base - last.base) / max(last.size, line.size)
    return (last.page, last.column) != (line.page, line.column) or not 0 < step < LONGEST_STEP


def _add_note(held: list[Paragraph | Block], line: TextLine) -> None:
    last = held[-1] if held else None
    if isinstance(last, Paragraph) and not NOTE_MARK.match(line.text):
        above = last.lines[-1]
        step = OPEN_NOTE_STEP if line.plain[0].islower() else NOTE_STEP
        if above.page == line.page and 0 < line.base - above.base < step * line.size:
            last.lines.append(line)
            return
    held.append(Paragraph([line], "footnote"))


def _continues(
    lines: list[TextLine], line: TextLine, near: list[TextLine], typography: Typography
) -> bool:
    lines = _without_strays(lines[-5:])
    last = lines[-1]
    size = max(last.size, line.size)
    ended = bool(SENTENCE_END.search(last.plain))
    short = is_short(last, line, near)
    step = line.base - last.base
    if abs(last.size - line.size) > SAME_SIZE * size and not (last.capitals and line.capitals):
        close = step < 1.14 * typography.pitch and line.plain[0].islower()
        return close and not (short or ended or last.bold or line.bold)
    if BULLET.match(line.plain) or _changes_style(lines, line, short or ended):
        return False
    cites = line.plain[0] in "[(" and last.plain.endswith(CITING)
    if ENUMERATOR.match(line.plain) and ((ended and not cites) or short):
        return False
    if SECTION.match(line.plain) and (ended or short or line.bold):
        return False
    indent = line.x0 - last.x0
    prominent = (last.bold and line.bold) or last.capitals or size > 1.15 * typography.size
    pitch = typography.pitch * size / typography.size
    if len(lines) > 1 and 0 < last.base - lines[-2].base < 2.7 * size:
        pitch = max(last.base - lines[-2].base, 1.1 * size)
    if step > (max(1.5 * size, pitch * 1.1) if prominent else 1.14 * pitch):
        tall = line.y_gap(last) < 0.3 * size or (not ended and line.plain[0].islower())
        return tall and not short and step < 2 * pitch
    if prominent:
        if last.plain.lower() == "appendix":
            return False
        return not re.match(r"(\d+|[A-Z]|[IVX]+)\.? ", line.plain) or not short
    if short:
        return False
    hanging = len(lines) == 1 and (indent < 0 or last.x0 - last.column.left < 0.5 * size)
    item = len(lines) == 1 and (BULLET.match(last.plain) or ENUMERATOR.match(last.plain))
    return abs(indent) < 0.6 * size or hanging or bool(item) or not ended


def _without_strays(lines: list[TextLine]) -> list[TextLine]:
    """A sign that hangs under a line without being tied to it is no line of the paragraph."""
    return lines[:1] + [
        line
        for above, line in pairwise(lines)
        if line.base - above.base > STRAY_STEP * above.size or line.width > above.width / 4
    ]


def _changes_style(lines: list[TextLine], line: TextLine, stopped: bool) -> bool:
    last = lines[-1]
    if last.plain.endswith("-"):
        return False
    if last.bold and not line.bold and not line.lead:
        return len(lines) < 4 or stopped
    if last.capitals != line.capitals and len(lines) < 3 and last.capitals:
        return True
    return stopped and line.bold and not last.bold


def is_short(line: TextLine, after: TextLine, near: list[TextLine]) -> bool:
    """Whether the next line's first word would have fitted on this one."""
    # Beside a wrapped figure, lines are short although they are full.
    justified = any(
        o is not line and abs(o.x1 - line.x1) < 0.3 and o.page == line.page for o in near
    )
    runs_on = after.plain[0].islower() and not SENTENCE_END.search(line.plain)
    if line.width > 15 * line.size and (
        runs_on or (justified and not SENTENCE_END.search(line.plain))
    ):
        return False
    right = max(o.x1 for o in [line, *near] if (o.page, o.column) == (line.page, line.column))
    inset = line.x0 - line.column.left
    if right < line.column.right - inset - 0.15 * line.column.width:
        right = line.column.right - inset
    elif inset > line.size and after.column == line.column:
        right = min(right, max(line.column.right - inset, after.x1))
    return right - line.x1 > after.first_word + 1.2 * line.size
