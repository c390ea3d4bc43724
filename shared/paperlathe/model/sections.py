"""Splits a model's reply into headed sections, each with its prose and fenced blocks.

Code travels in fences rather than JSON strings, where models write it measurably worse.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass, field

from paperlathe.document import fenced
from paperlathe.errors import BadReply

HEADING = re.compile(r"^ {0,3}(?:#{1,6}\s*\**|\*\*)([A-Za-z]+)\b[\s:*]*(.*)$")
FENCE = re.compile(r"^( {0,3})(`{3,}|~{3,})\s*([\w+.-]*)[^`]*$")


@dataclass
class Fence:
    language: str
    text: str


@dataclass
class Section:
    keyword: str
    """In capitals; empty for what comes before the first heading."""
    subject: str = ""
    lines: list[str] = field(default_factory=list)
    fences: list[Fence] = field(default_factory=list)

    @property
    def prose(self) -> str:
        return "\n".join(self.lines).strip()

    @property
    def markdown(self) -> str:
        """Reads back as the same section, though its prose comes before all its blocks."""
        blocks = (fenced(each.text, each.language) for each in self.fences)
        return "\n".join(filter(None, [f"### {self.keyword} {self.subject}", self.prose, *blocks]))

    @property
    def code(self) -> str:
        if not self.fences:
            raise BadReply(f"`### {self.keyword} {self.subject}` has no fenced block under it.")
        return self.fences[0].text


def split_sections(
    reply: str, keywords: Collection[str], *, may_break_off: bool = False
) -> list[Section]:
    """With `may_break_off`, a last section whose block is never closed is left out."""
    sections = [Section("")]
    lines = iter(reply.replace("\r\n", "\n").split("\n"))
    for line in lines:
        if opening := FENCE.match(line):
            indent, marks, language = opening.groups()
            closing = re.compile(rf" {{0,{len(indent)}}}{marks}{marks[0]}*\s*")
            body: list[str] = []
            for inner in lines:
                if closing.fullmatch(inner):
                    break
                body.append(inner.removeprefix(indent) + "\n")
            else:
                if may_break_off:
                    return sections[:-1]
                raise BadReply("A fenced block is never closed. Send it again, whole.")
            sections[-1].fences.append(Fence(language.lower(), "".join(body)))
        elif (heading := HEADING.match(line)) and heading[1].upper() in keywords:
            subject = heading[2].strip().strip("`*:\"' ")
            sections.append(Section(heading[1].upper(), subject))
        else:
            sections[-1].lines.append(line)
    return sections
