"""Reads whole files and search-and-replace edits out of a reply."""

import re
from collections.abc import Sequence
from textwrap import indent

from rapidfuzz import fuzz

from paperlathe.document import fenced
from paperlathe.errors import BadReply
from paperlathe.model.sections import Section, split_sections
from paperlathe_coder.prompting.edit_markers import OPENING, edits_in

MAX_FILE_CHARS = 400_000


def whole_files(reply: str, paths: Sequence[str]) -> dict[str, bytes]:
    """The files among `paths` that the reply holds. A lone file needs no heading."""
    first, *headed = split_sections(reply, ["FILE"])
    files = {path: encoded(each.code) for each in headed if (path := path_in(each, paths))}
    if not headed and first.fences:
        files[paths[0]] = encoded(max((fence.text for fence in first.fences), key=len))
    if not files:
        raise BadReply(f"Send `### FILE {paths[0]}` and under it the file, in a fenced block.")
    return files


def files_under_headings(reply: str, paths: Sequence[str]) -> str:
    """The part of a reply for several modules that holds these files."""
    sections = split_sections(reply, ["FILE"], may_break_off=True)
    return "\n\n".join(each.markdown for each in sections if each.fences and path_in(each, paths))


def path_in(section: Section, paths: Sequence[str]) -> str | None:
    """The one of `paths` that the section's heading names, perhaps without its folders."""
    name = section.subject.partition("::")[0].removeprefix("./")
    matches = [path for path in paths if path == name or path.endswith(f"/{name}")]
    return matches[0] if len(matches) == 1 else None


def encoded(text: str) -> bytes:
    if len(text) > MAX_FILE_CHARS:
        raise BadReply(f"A file may have at most {MAX_FILE_CHARS} characters.")
    return text.encode(errors="replace")


def edited(text: str, section: Section) -> str:
    """The text after a `FILE` or `EDIT` section."""
    bodies = [fence.text for fence in section.fences] or [section.prose]
    if section.keyword == "FILE" and not OPENING.match(bodies[0].lstrip("\n")):
        if any(map(OPENING.search, bodies)) and text and not OPENING.search(text):
            raise BadReply(
                f"`### FILE {section.subject}` has a SEARCH line, so it may be a file or an edit. "
                "Send the change under `### EDIT`."
            )
        return section.code
    edits = [edit for body in bodies for edit in edits_in(body, text)]
    if not edits:
        raise BadReply(f"`### EDIT {section.subject}` holds no SEARCH and REPLACE pair.")
    for edit in edits:
        text = replaced(text, edit.search, edit.replacement)
    return text


def replaced(text: str, search: str, replacement: str) -> str:
    """Replace the one place that has these lines, whatever their white space."""
    lines, wanted = text.splitlines(keepends=True), search.strip("\n").splitlines()
    if not search.strip():
        raise BadReply("The text to search for is empty. Quote the lines to replace.")
    starts = range(max(len(lines) - len(wanted), 0) + 1)
    windows = [[line.rstrip("\n") for line in lines[at : at + len(wanted)]] for at in starts]
    hits = [at for at in starts if windows[at] == wanted] or [
        at for at in starts if _squeezed(windows[at]) == _squeezed(wanted)
    ]
    if not hits and text.count(search.strip()) == 1:
        return text.replace(search.strip(), replacement.strip())
    if len(hits) > 1:
        raise BadReply(f"These lines occur {len(hits)} times. Quote more:\n{fenced(search)}")
    if not hits:
        nearest = max(map("\n".join, windows), key=lambda window: fuzz.ratio(window, search))
        raise BadReply(
            f"These lines are not in the file:\n{fenced(search)}\n"
            f"The nearest are:\n{fenced(nearest)}"
        )
    at = hits[0]
    body = _shifted(replacement, _indentation(windows[at]) - _indentation(wanted))
    body += "\n" if body and not body.endswith("\n") else ""
    return "".join([*lines[:at], body, *lines[at + len(wanted) :]])


def _squeezed(lines: list[str]) -> list[str]:
    return ["".join(line.split()) for line in lines]


def _indentation(lines: list[str]) -> int:
    first = next(line for line in lines if line.strip())
    return len(first) - len(first.lstrip())


def _shifted(text: str, by: int) -> str:
    return indent(text, " " * by) if by >= 0 else re.sub(rf"(?m)^ {{1,{-by}}}", "", text)
