"""Joins the parts of a paragraph that a column, a page, a float or a footnote has separated.

Whatever stood between the parts comes after the paragraph. It need not have been recognised: the
labels of a drawing, a table's note or a publisher's imprint are passed over like a float.
"""

import re
from collections.abc import Sequence

from paperlathe.document import Block
from paperlathe_ingest.pdf.flow import TextLine
from paperlathe_ingest.pdf.ink import SCAN
from paperlathe_ingest.pdf.maths.symbols import is_cjk
from paperlathe_ingest.pdf.paragraphs import (
    BULLET,
    ENUMERATOR,
    LONGEST_STEP,
    NOTE_MARK,
    NOTE_STEP,
    SAME_SIZE,
    SECTION,
    SENTENCE_END,
    Paragraph,
    is_short,
)

Part = Paragraph | Block

SAME_SCANNED_SIZE = 0.16
"""As `SAME_SIZE`, between two pages of a scan, whose sizes are each estimated on their own."""
INDENT = 0.6
"""In ems: less than the first line of a paragraph is indented, more than a margin wanders."""
FIRST_INDENT = 2.2
"""In ems: a paragraph's first line is indented by less, and the labels of a drawing by more."""
DEEPEST_INDENT = 5
"""In ems: a list within a list starts no further in. Centred labels and titles do."""
CENTRED = 2.2
"""In ems: a short line with this much white at both ends is a title or a label."""
LONG_WORD = 5
"""In ems: the most that is left at the end of a ragged line."""
FULL_LINE = 0.6
"""The share of its column that a line of running text fills, even if it is ragged or in a list."""
MOST_PARTS_BETWEEN = 80
"""The labels of one drawing in a scan can come to this many."""
MOST_PAGES_APART = 3
LONGEST_NOTE = 12
"""Lines in the type of the text that may be a footnote. More are the text itself."""
LONGEST_INSET, INSET_GAP = 60, 3.3
"""Lines, and ems between baselines: more text is a float if this much white sets it off."""
PUNCTUATION = ".,;:!?()[]“”‘’\"'"
ABBREVIATION = re.compile(
    r"\b(al|e\.g|i\.e|cf|vs|[Ff]igs?|[Ee]qs?|Sect?|[Rr]efs?|resp|(?<!\w-)[A-Z])\.$"
)


def join_continuations(parts: Sequence[Part]) -> list[Part]:
    joined: list[Part] = []
    # What a later part may still go on from, which excludes the text that has been passed over.
    open_parts: list[Part] = []
    for part in parts:
        del open_parts[:-MOST_PARTS_BETWEEN]
        if isinstance(part, Block) or not (start := _start_of(part, open_parts)):
            joined.append(part)
            open_parts.append(part)
            continue
        if part.kind != "footnote":
            after = next(at for at, other in enumerate(open_parts) if other is start) + 1
            between = [other for other in open_parts[after:] if isinstance(other, Paragraph)]
            notes = [other for other in between if _is_at_foot(other, start, part)]
            if sum(len(note.lines) for note in notes) <= 2 * LONGEST_NOTE:
                for note in notes:
                    note.kind = "footnote"
            open_parts[after:] = filter(_is_aside, open_parts[after:])
        start.lines += part.lines
    return joined


def _is_at_foot(other: Paragraph, start: Paragraph, rest: Paragraph) -> bool:
    """Text under the last line of a column, where the paragraph goes on in the next one."""
    last, line = start.last, other.first
    under = line.page == last.page and line.base > last.base and line.x_gap(last) < 0
    return under and not _is_below(rest.first, last) and len(other.plain.split()) > 2


def _start_of(rest: Paragraph, before: list[Part]) -> Paragraph | None:
    if rest.kind == "footnote":
        return _start_of_note(rest, before)
    text = [part for part in before if not _is_aside(part)]
    if not text or BULLET.match(rest.first.plain):
        return None
    nearest = text[-1] if isinstance(text[-1], Paragraph) and _follows(text[-1], rest) else None
    if nearest and _is_prose(nearest):
        return nearest
    # Text after an equation goes on from the equation.
    after_display = isinstance(text[-1], Block) and (
        before[-1] is text[-1] or not _starts_mid_sentence(rest.first)
    )
    return (None if after_display else _start_further_back(rest, text)) or nearest


def _start_further_back(rest: Paragraph, text: list[Part]) -> Paragraph | None:
    """A sentence that breaks off in a full line has to go on somewhere."""
    line = rest.first
    mid_sentence = _starts_mid_sentence(line)
    if not _may_resume(rest):
        return None
    passed: list[TextLine] = []
    after: Part = rest
    for part in reversed(text):
        if isinstance(part, Block):
            if not mid_sentence:
                return None
        elif _same_type(part.last, line) and _is_prose(part):
            in_column = _is_below(line, part.last)
            if _breaks_off(part, line) and not _goes_on_in(after, part.last):
                # Less than a float's height between them is a display that was not recognised.
                far = line.base - part.last.base > LONGEST_STEP * line.size
                fits = after is not rest and (not in_column or (mid_sentence and far))
                near = line.page - part.last.page <= MOST_PAGES_APART
                return part if fits and near and _are_notes(passed, part.last) else None
            passed = part.lines + passed
            may_be_note = mid_sentence or NOTE_MARK.match(part.first.text)
            if in_column or not may_be_note or len(passed) > LONGEST_INSET:
                return None
        elif _is_heading(part, line) and (not mid_sentence or SECTION.match(part.plain)):
            return None
        after = part
    return None


def _are_notes(lines: list[TextLine], last: TextLine) -> bool:
    """Whether they could be notes or an inset, by standing under the last line of the text."""
    set_off = bool(lines) and lines[0].base - last.base > INSET_GAP * last.size
    return (len(lines) <= LONGEST_NOTE or set_off) and all(_is_below(o, last) for o in lines)


def _may_resume(rest: Paragraph) -> bool:
    line = rest.first
    if _starts_mid_sentence(line):
        return _is_prose(rest) or (_is_text(rest) and bool(SENTENCE_END.search(rest.plain)))
    wrapped, ends = len(rest.lines) > 1 and _is_full(line), bool(SENTENCE_END.search(rest.plain))
    # A list of names or places has too few plain words to be known as prose.
    sentence = (wrapped and ends) or (_is_prose(rest) and (wrapped or ends))
    return sentence and not (line.lead or line.bold) and _inset(line) < INDENT


def _is_text(rest: Paragraph) -> bool:
    """Prose, or the last few words of a sentence, or those that lead up to a formula."""
    near_margin = _inset(rest.first) < DEEPEST_INDENT
    words = re.findall(r"[^\W\d_]{2,}", rest.plain)
    plain = all(word.islower() or is_cjk(word) for word in words) and not rest.first.spread
    ends = bool(SENTENCE_END.search(rest.plain))
    return _is_prose(rest) or (near_margin and (ends or plain or _is_full(rest.first)))


def _follows(start: Paragraph, rest: Paragraph) -> bool:
    """Whether the rest goes on from the start, when only floats and notes are between them."""
    last, line = start.last, rest.first
    if not rest.after_break:
        return False
    ended = _ends_sentence(last, line)
    short = is_short(last, line, [*start.lines[-3:], *rest.lines[:3]])
    if not _same_type(last, line) or not (_is_text(rest) or _takes_up(start, line)):
        return False
    if ENUMERATOR.match(line.plain) and (ended or short):
        return False
    if SECTION.match(line.plain) and (ended or short or line.bold):
        return False
    if last.bold or line.bold:
        return not (ended or short) and _starts_mid_sentence(line) and _is_prose(start)
    if last.capitals != line.capitals and len(start.lines if last.capitals else rest.lines) < 3:
        sentence = _is_full(line) or bool(SENTENCE_END.search(line.plain))
        return not (ended or short or last.capitals) and sentence
    if not ended:
        afresh = not _is_full(last) or (_is_indented(rest) and _inset(last) < INDENT)
        return not short and (_starts_mid_sentence(line) or not afresh)
    if _starts_mid_sentence(line):
        return not short and _is_prose(start) and last.plain[-1] in ":;"
    flush = last.column.right - last.x1 < INDENT * last.size
    level = _inset(line) - _inset(last) < INDENT
    full = line.width > 0.8 * line.column.width
    return flush and level and full and not (short or line.lead) and line.italic == last.italic


def _takes_up(start: Paragraph, line: TextLine) -> bool:
    """A small letter at the indent of a line that broke off, however few or set in the words."""
    shifts = (_inset(line) - _inset(start.last), (line.x0 - start.last.x0) / line.size)
    level = min(map(abs, shifts)) < FIRST_INDENT
    return level and _starts_mid_sentence(line) and not line.spread and _breaks_off(start, line)


def _start_of_note(rest: Paragraph, before: list[Part]) -> Paragraph | None:
    notes = [part for part in before if isinstance(part, Paragraph) and part.kind == "footnote"]
    if not notes or NOTE_MARK.match(rest.first.text) or not _starts_mid_sentence(rest.first):
        return None
    start = notes[-1]
    near = rest.first.page - start.last.page < 2 and not _is_below(rest.first, start.last)
    return start if near and _is_prose(start) and _breaks_off(start, rest.first) else None


def _is_aside(part: Part) -> bool:
    if isinstance(part, Paragraph):
        return part.kind == "footnote"
    return bool(part.caption) or part.kind not in ("equation", "code")


def _starts_mid_sentence(line: TextLine) -> bool:
    """OCR reads the dagger before a note as a small letter, so the next letter counts too."""
    text = line.plain
    return text[0].islower() and text[:2].islower() and not ENUMERATOR.match(text)


def _ends_sentence(line: TextLine, after: TextLine) -> bool:
    """`Appendix C.` looks like an initial, but no sentence goes on in the type of a heading."""
    restyled = (line.bold, line.italic) != (after.bold, after.italic)
    return bool(SENTENCE_END.search(line.plain)) and (
        restyled or not ABBREVIATION.search(line.plain)
    )


def _breaks_off(part: Paragraph, rest: TextLine) -> bool:
    last = part.last
    ended = _ends_sentence(last, rest)
    # One line that stops well short of the margin is a heading, or code.
    wrapped = len(part.lines) > 1 or last.column.right - last.x1 < LONG_WORD * last.size
    return wrapped and not ended and _is_full(last) and not is_short(last, rest, part.lines[-3:])


def _is_prose(part: Paragraph) -> bool:
    """Running text, as opposed to a label, a row of a table, an address or a journal's name."""
    full = [line for line in part.lines if _is_full(line) and not line.spread]
    # Lines that start far in are a cell or a label, unless they are many and go round a figure.
    if len(full) < 3 and all(_is_centred(line) or _inset(line) > DEEPEST_INDENT for line in full):
        return False
    text = " ".join(line.plain for line in part.lines[-8:])
    words = (token.strip(PUNCTUATION).replace("-", "") for token in text.split())
    lower = sum(len(word) for word in words if word.isalpha() and word.islower())
    lower += sum(map(is_cjk, text))
    return lower > 0.4 * len(text.replace(" ", ""))


def _is_heading(part: Paragraph, body: TextLine) -> bool:
    """The last thing above the text, in type that is no smaller, unless it is an address."""
    line = part.last
    above = _is_below(body, line) and body.base - line.base < 3 * body.size
    return above and line.size > (1 - SAME_SIZE) * body.size and "@" not in line.plain


def _goes_on_in(part: Part, line: TextLine) -> bool:
    """Whether a display, or text that was taken for another size, comes straight after the line."""
    if isinstance(part, Paragraph):
        under = _is_below(part.first, line) and _starts_mid_sentence(part.first)
        return under and part.first.base - line.base < NOTE_STEP * line.size
    top = part.box[1] if part.box and part.page == line.page else 0
    return 0 < top - line.base < NOTE_STEP * line.size


def _same_type(one: TextLine, other: TextLine) -> bool:
    slack = SAME_SCANNED_SIZE if one.family == SCAN and one.page != other.page else SAME_SIZE
    return abs(one.size - other.size) <= slack * max(one.size, other.size)


def _is_full(line: TextLine) -> bool:
    return line.width > min(FULL_LINE * line.column.width, 15 * line.size)


def _is_indented(part: Paragraph) -> bool:
    return len(part.lines) > 1 and _inset(part.first) - _inset(part.lines[1]) > INDENT


def _is_centred(line: TextLine) -> bool:
    margin = min(_inset(line), (line.column.right - line.x1) / line.size)
    return margin > CENTRED and line.width < 0.75 * line.column.width


def _is_below(line: TextLine, other: TextLine) -> bool:
    return line.page == other.page and line.base > other.base and line.x_gap(other) < 0


def _inset(line: TextLine) -> float:
    return (line.x0 - line.column.left) / line.size
