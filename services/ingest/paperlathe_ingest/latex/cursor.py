"""Walking through expanded LaTeX."""

import re
from collections.abc import Callable

from paperlathe_ingest.latex.tokens import VERBATIM

_NESTING = re.compile(
    r"\\(?:begin|end)(?![A-Za-z])|\\item(?![A-Za-z])|\\tabularnewline|\\.|[{}&$\];,]", re.S
)
LENGTH = (
    r"\s*[-+]?\s*(?:[\d.]+\s*(?:pt|bp|pc|mm|cm|in|em|ex|mu|sp)"
    r"|[\d.]*\s*\\(?:jot|[a-z]*(?:skip|skipamount|sep|height|width))|\\dimexpr[^\]]*)\s*"
)
_ROW_SPACE = re.compile(rf"\A\*?\s*\[{LENGTH}(?:(?:plus|minus){LENGTH})*\]|\A\*")
_SINGLE = re.compile(r"\s*(\\[A-Za-z]+|\\.|[^}])?", re.S)
_OPTIONAL = re.compile(r"[ \t]*\n?[ \t]*\[")
_GROUP = re.compile(r"\s*\{")


class Cursor:
    def __init__(self, text: str) -> None:
        self.text = text
        self.at = 0

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.text, self.at):
            self.at = found.end()
        return found

    def star(self) -> bool:
        starred = self.text.startswith("*", self.at)
        self.at += starred
        return starred

    def until(self, end: str) -> str:
        """The text before the next `end` that is outside braces."""
        start, depth = self.at, 0
        for found in _NESTING.finditer(self.text, start):
            if found[0] == end and depth <= 0:
                self.at = found.end()
                return self.text[start : found.start()]
            depth += (found[0] == "{") - (found[0] == "}")
        self.at = len(self.text)
        return self.text[start:]

    def group(self) -> str | None:
        return self.until("}") if self.match(_GROUP) else None

    def argument(self) -> str:
        if (group := self.group()) is not None:
            return group
        found = self.match(_SINGLE)
        return (found[1] or "") if found else ""

    def optional(self) -> str | None:
        return self.until("]") if self.match(_OPTIONAL) else None

    def skip(self, arguments: int) -> None:
        """Passes a star, so many arguments, and the optional ones before each."""
        self.star()
        for _ in range(arguments):
            while self.optional() is not None:
                pass
            self.argument()

    def environment(self, name: str) -> str:
        """The body of the environment that has just begun."""
        start, depth = self.at, 1
        for found in re.compile(rf"\\(begin|end)\{{{re.escape(name)}\}}").finditer(
            self.text, start
        ):
            depth += 1 if found[1] == "begin" else -1
            if not depth:
                self.at = found.end()
                return self.text[start : found.start()]
        self.at = len(self.text)
        return self.text[start:]


def split(text: str, *separators: str) -> list[str]:
    """Splits at the separators that are outside braces and inner environments."""
    parts, start, depth = [], 0, 0
    for found in _NESTING.finditer(text):
        if found[0] in separators and depth <= 0:
            parts.append(text[start : found.start()])
            start = found.end()
        depth += (found[0] in ("{", "\\begin")) - (found[0] in ("}", "\\end"))
    return [*parts, text[start:]]


def rows(text: str) -> list[str]:
    first, *rest = split(text, "\\\\", "\\tabularnewline")
    return [first.strip(), *(_ROW_SPACE.sub("", part).strip() for part in rest)]


def extract(text: str, command: str) -> tuple[str, list[str]]:
    """The text without a command, and the argument of each use of it. `command` is a pattern."""
    cursor, kept, arguments = Cursor(text), [], []
    pattern = re.compile(rf"\\(?:{command})(?![A-Za-z])\*?")
    while found := pattern.search(text, cursor.at):
        kept.append(text[cursor.at : found.start()])
        cursor.at = found.end()
        cursor.optional()
        arguments.append(cursor.argument())
    return "".join(kept) + text[cursor.at :], arguments


def options_of(text: str) -> dict[str, str]:
    """A list such as `language=C, caption={A, B}`."""
    pairs = (option.partition("=") for option in split(text, ","))
    return {key.strip(): re.sub(r"(?s)\A\{(.*)\}\Z", r"\1", v.strip()) for key, _, v in pairs}


def rewrite(text: str, pattern: str, new: Callable[[re.Match[str], Cursor], str | None]) -> str:
    """Replaces each match, and what `new` reads after it, unless `new` gives none.

    Verbatim text is left alone.
    """
    cursor, kept, start = Cursor(text), [], 0
    wanted = re.compile(rf"{pattern}|(?P<literal>{VERBATIM}|\\\\)", re.S)
    while found := wanted.search(text, cursor.at):
        cursor.at = found.end()
        if found["literal"] or (replacement := new(found, cursor)) is None:
            cursor.at = found.end()
            continue
        before = text[start : found.start()]
        # A command just before must not run into the letters that now follow it.
        joins = re.search(r"\\[A-Za-z]+\Z", before[-40:]) and not replacement.startswith(
            ("{", "\\")
        )
        kept += [before, " " if joins else "", replacement]
        start = cursor.at
    return "".join(kept) + text[start:]
