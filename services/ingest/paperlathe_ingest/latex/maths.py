"""Displayed equations, with the numbers that LaTeX would give them."""

import re
from collections.abc import Iterator

from paperlathe.document import Block
from paperlathe_ingest.latex import units
from paperlathe_ingest.latex.cursor import Cursor, extract, rows, split
from paperlathe_ingest.latex.numbering import Numbering, slot
from paperlathe_ingest.structure import numeral

DISPLAYS = re.compile(
    r"(equation|displaymath|dmath|multline|(?:fl)?align(?:at)?|gather|(?:IEEE)?eqnarray)\*?"
)
_UNNUMBERED = re.compile(r"\\(?:nonumber|notag|IEEEnonumber)(?![A-Za-z])")
_NOISE = re.compile(
    r"\\(?:ensuremath|qedhere|allowbreak|displaybreak|small|footnotesize|begingroup|endgroup"
    r"|aftergroup\s*\\(?:egroup|endgroup)|mathopen\s*\{\}\s*(?:\\mathclose\s*\\bgroup)?"
    r"|mathclose\s*\{\})(?:(?<=\W)|(?![A-Za-z]))"
)


def clean(latex: str) -> str:
    latex = extract(units.in_maths(latex), "label|vspace|color|textcolor|mathcolor")[0]
    latex = _NOISE.sub(_word_break, _UNNUMBERED.sub("", latex))
    latex = re.sub(r"\\([be])group(?![A-Za-z])", lambda m: "{" if m[1] == "b" else "}", latex)
    latex = re.sub(r"\\m(left|right)(?![A-Za-z])", r"\\\1", latex)
    latex = re.sub(r"\\eqref\{([^{}]*)\}", lambda m: f"({slot('ref', m[1])})", latex)
    latex = re.sub(r"\\ref\{([^{}]*)\}", lambda m: slot("ref", m[1]), latex)
    latex = re.sub(r"\\bm(?![A-Za-z])", r"\\boldsymbol", latex)
    latex = re.sub(r"(\\(?:begin|end))\{split\}", r"\1{aligned}", latex)
    return re.sub(r"(?<!\\)\\$", "", " ".join(latex.split()))


def _word_break(noise: re.Match[str]) -> str:
    return " " if noise.string[noise.end() : noise.end() + 1].isalpha() else ""


class Equations:
    def __init__(self, numbering: Numbering) -> None:
        self._numbering = numbering
        self._group: str | None = None
        self._letter = 0

    def group(self, opening: bool) -> None:
        """Opens or closes `subequations`."""
        self._group = self._numbering.step("equation") if opening else None
        self._letter = 0

    def blocks(self, environment: str, body: str) -> Iterator[Block]:
        """One block for each number, so that "Eq. 4" names one block."""
        if environment.startswith(("alignat", "IEEE")):
            cursor = Cursor(body)
            cursor.skip(1)
            body = body[cursor.at :]
        counted = not environment.endswith("*") and environment != "displaymath"
        whole = not re.search("align|gather|eqnarray", environment)
        lines = [body] if whole else [row for row in rows(body) if row]
        held: list[str] = []
        for at, line in enumerate(lines, 1):
            line, tags = extract(line, "tag")
            label = self._number(tags, counted and not _UNNUMBERED.search(line))
            for key in extract(line, "label")[1]:
                self._numbering.label(key)
            held += filter(None, rows(clean(re.sub(r"\\(short)?intertext", r"\\text", line))))
            if held and (label or at == len(lines)):
                yield Block(kind="equation", text=_joined(held), label=label)
                held = []

    def _number(self, tags: list[str], counted: bool) -> str | None:
        if tags:
            label = clean(tags[0]).replace("$", "")
        elif not counted:
            return None
        elif self._group:
            self._letter += 1
            label = self._group + numeral(self._letter, "a")
        else:
            label = self._numbering.step("equation")
        self._numbering.current = ("Equation", label)
        return label


def _joined(lines: list[str]) -> str:
    if len(lines) == 1:
        return " ".join(filter(None, map(str.strip, split(lines[0], "&"))))
    kind = "aligned" if any(split(line, "&")[1:] for line in lines) else "gathered"
    return f"\\begin{{{kind}}} " + " \\\\ ".join(lines) + f" \\end{{{kind}}}"
