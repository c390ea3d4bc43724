"""Splits SEARCH and REPLACE pairs, whose own text may have lines that look like the markers."""

import re
from dataclasses import dataclass

from paperlathe.errors import BadReply

OPENING = re.compile(r"^(<{5,}) ?SEARCH *$", re.M)
DIVIDER = re.compile(r"^(={5,}) *$", re.M)
CLOSING = re.compile(r"^(>{5,}) ?REPLACE *$", re.M)
USUAL_LENGTH = 7
REMEDY = (
    "Nothing was changed. Give each edit one SEARCH line, one divider and one REPLACE line, inside "
    "one code fence. If the text has lines like those, or a fence, make all three markers and the "
    "fence longer than any such line, and the markers equally long."
)


@dataclass(frozen=True)
class Edit:
    search: str
    replacement: str


def edits_in(body: str, file: str) -> list[Edit]:
    """The edits in a fenced block. A block that could be split in two ways is refused."""
    edits: list[Edit] = []
    at, all_are_long = 0, True
    while opening := OPENING.search(body, at):
        if CLOSING.search(body, at, opening.start()):
            break
        length = len(opening[1])
        closings = list(CLOSING.finditer(body, opening.end()))
        as_long = [each for each in closings if len(each[1]) == length > USUAL_LENGTH]
        if not closings:
            raise BadReply(f"An edit has no REPLACE line. {REMEDY}")
        closing = (as_long or closings)[0]
        inside = body[opening.end() + 1 : closing.start()]
        if any(not as_long or len(each[1]) >= length for each in OPENING.finditer(inside)):
            raise BadReply(f"An edit has a second SEARCH line inside it. {REMEDY}")
        divider = _divider(inside, length, file)
        edits.append(Edit(inside[: divider.start()], inside[divider.end() + 1 :]))
        at, all_are_long = closing.end(), all_are_long and bool(as_long)
    if CLOSING.search(body, at):
        raise BadReply(f"There is a REPLACE line that closes no edit. {REMEDY}")
    if len(edits) > 1 and not all_are_long and CLOSING.search(file):
        raise BadReply(f"The file has a REPLACE line, so an edit's end is unclear. {REMEDY}")
    return edits


def _divider(inside: str, length: int, file: str) -> re.Match[str]:
    found = list(DIVIDER.finditer(inside))
    if not found:
        raise BadReply(f"An edit has no divider. {REMEDY}")
    in_file = set(DIVIDER.findall(file.replace("\r", "")))
    as_long = [each for each in found if len(each[1]) == length]
    first = (as_long or found)[0]
    # A line that the file lacks cannot be part of the text to search for.
    cannot_be_text = first[1] not in in_file
    earlier_are_text = all(each[1] in in_file for each in found[: found.index(first)])
    if not (earlier_are_text and (cannot_be_text or len(as_long) == 1)):
        raise BadReply(f"It is unclear which line of `=` divides an edit. {REMEDY}")
    if first is not found[-1] and _is_stray(inside, found[-1], length):
        raise BadReply(f"An edit ends in a second divider. {REMEDY}")
    return first


def _is_stray(inside: str, last: re.Match[str], length: int) -> bool:
    """Models sometimes repeat the divider just before the REPLACE line."""
    return len(last[1]) == length and not inside[last.end() :].strip()
