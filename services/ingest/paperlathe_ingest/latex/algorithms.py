"""Pseudocode in algorithmic, algpseudocode and algorithm2e, as indented lines."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from paperlathe_ingest.latex.code import read_listing
from paperlathe_ingest.latex.cursor import Cursor
from paperlathe_ingest.latex.maths import DISPLAYS, Equations
from paperlathe_ingest.latex.numbering import Numbering
from paperlathe_ingest.latex.prose import PIECE, Prose
from paperlathe_ingest.latex.tokens import CODE

_OPENERS = {
    "if": "if {} then",
    "for": "for {} do",
    "forall": "for all {} do",
    "foreach": "for each {} do",
    "while": "while {} do",
    "elsif": "else if {} then",
    "elseif": "else if {} then",
    "switch": "switch {} do",
    "case": "case {} do",
    "function": "function {}",
    "procedure": "procedure {}",
    "else": "else",
    "other": "otherwise",
    "loop": "loop",
    "begin": "begin",
    "repeat": "repeat",
}
_HEADERS = {
    **{name: f"{name.capitalize()}: " for name in ("require", "ensure", "input", "output")},
    "kwin": "Input: ",
    "kwout": "Output: ",
    "kwdata": "Data: ",
    "kwresult": "Result: ",
}
_WORDS = {
    name: f" {name} " for name in ("to", "and", "or", "not", "true", "false", "return", "print")
}
_WORDS |= {"kwto": " to ", "kwret": " return "}
_DECLARATION = re.compile(r"\\SetKw(\w*)\s*\{(\w+)\}\s*\{([^{}]*)\}(?:\{[^{}]*\})*")
_SIDE_COMMENT = re.compile(r"\((?=\\tc)(.*?)\)(?=\s*\{)", re.S)
_DISPLAY_NAMES = re.compile(rf"{DISPLAYS.pattern}|subequations")
DISPLAY = re.compile(rf"\\begin\{{({_DISPLAY_NAMES.pattern})\}}.*?\\end\{{\1\}}", re.S)
INDENT = "  "


class _Line(NamedTuple):
    depth: int
    counted: bool
    """Whether it takes a number."""
    parts: list[str]
    verbatim: bool = False


class Pseudocode:
    def __init__(
        self, prose: Prose, numbering: Numbering, equations: Equations, source: str
    ) -> None:
        self._prose, self._numbering, self._equations = prose, numbering, equations
        self._declared = {name: (kind, text) for kind, name, text in _DECLARATION.findall(source)}
        self._lines: list[_Line] = []
        self._depth = 0
        self._flat = False

    def text(self, body: str) -> str:
        self._lines, self._depth = [], 0
        self._flat = "\\begin{algorithmic}" in body
        self._new_line(counted=False)
        self._walk(_DECLARATION.sub("", body))
        # Numbers are shown where the paper prints them in this way, or refers to them.
        numbered = re.search(r"\{algorithmic\}\s*\[[1-9]|\\label\b", DISPLAY.sub("", body))
        return "\n".join(self._printed(bool(numbered)))

    def _counted(self) -> list[bool]:
        return [
            counted if self._flat or verbatim else bool("".join(parts).strip())
            for _, counted, parts, verbatim in self._lines
        ]

    def _printed(self, numbered: bool) -> Iterator[str]:
        number = 0
        for (depth, _, parts, verbatim), counted in zip(self._lines, self._counted(), strict=True):
            number += counted
            if verbatim:
                yield (" " * len(" 1: ") * numbered + INDENT * depth + parts[0]).rstrip()
            elif text := " ".join("".join(parts).split()):
                yield (f"{number:2}: " if numbered and counted else "") + INDENT * depth + text

    def _new_line(self, text: str = "", *, counted: bool = True) -> None:
        self._lines.append(_Line(max(0, self._depth), counted, [text]))

    def _add(self, text: str) -> None:
        self._lines[-1].parts.append(text)

    def _walk(self, latex: str) -> None:
        cursor = Cursor(latex)
        while found := cursor.match(PIECE):
            name = found["command"] or ""
            if name == "\\" or (not self._flat and (name == ";" or found[0].count("\n") > 1)):
                self._prose.piece(found, cursor)
                self._new_line(counted=False)
            elif name == "begin" and self._environment(cursor):
                continue
            elif found[0] in ("$$", "\\["):
                self._display("displaymath", cursor.until("$" if found[0] == "$$" else "\\]"))
                cursor.at += found[0] == "$$"
            elif name == "item":
                self._new_line(self._prose.line(cursor.optional() or "") + " ", counted=False)
            elif name == "label":
                self._numbering.current = ("Line", str(sum(self._counted())))
                self._numbering.label(cursor.argument())
            elif name in ("begin", "end") or not (name and self._keyword(name, cursor)):
                self._add(self._prose.piece(found, cursor))

    def _environment(self, cursor: Cursor) -> bool:
        start, name = cursor.at, cursor.argument()
        if name == "algorithmic":
            cursor.optional()
        elif DISPLAYS.fullmatch(name):
            self._display(name, cursor.environment(name))
        elif name == "subequations":
            self._equations.group(opening=True)
            self._walk(cursor.environment(name))
            self._equations.group(opening=False)
        elif re.fullmatch(CODE, name):
            self._set_apart(read_listing(name, cursor.environment(name)).text.split("\n"), 0)
        elif name in ("enumerate", "itemize", "description"):
            cursor.optional()
            inner = any("".join(line.parts).strip() for line in self._lines)
            self._depth += inner
            self._walk(cursor.environment(name))
            self._depth -= inner
            self._new_line(counted=False)
        else:
            cursor.at = start
            return False
        return True

    def _display(self, environment: str, body: str) -> None:
        blocks = self._equations.blocks(environment, body)
        self._set_apart([f"${b.text}$" + (f" ({b.label})" if b.label else "") for b in blocks], 1)

    def _set_apart(self, lines: list[str], indent: int) -> None:
        self._lines += [_Line(max(0, self._depth) + indent, False, [line], True) for line in lines]
        self._new_line(counted=False)

    def _keyword(self, name: str, cursor: Cursor) -> bool:
        lower = name.lower()
        if name in self._declared:
            self._own_keyword(*self._declared[name], cursor)
        elif name == lower and name not in ("tcp", "tcc"):
            return False
        elif lower in ("comment", "tcp", "tcc", "linecomment"):
            beside = cursor.star()
            cursor.optional()
            self._add(f" // {self._inline(cursor.argument())}")
            if beside or not self._flat:
                self._new_line(counted=False)
        elif lower == "call":
            self._add(f"{self._inline(cursor.argument())}({self._inline(cursor.argument())})")
        elif name == "RETURN" or (name == "Return" and "".join(self._lines[-1].parts).strip()):
            self._new_line("return ")
        elif lower in _WORDS:
            self._add(_WORDS[lower])
        elif name.startswith("Set"):
            while cursor.group() is not None:
                pass
        else:
            return self._flat_step(lower, cursor) if self._flat else self._nested_step(name, cursor)
        return True

    def _inline(self, latex: str) -> str:
        self._new_line(counted=False)
        start = len(self._lines) - 1
        self._walk(latex)
        text = " ".join("".join(line.parts) for line in self._lines[start:])
        del self._lines[start:]
        return " ".join(text.split())

    def _flat_step(self, name: str, cursor: Cursor) -> bool:
        """algorithmic and algpseudocode close each block with a command of its own."""
        self._depth -= name.startswith(("end", "els", "until"))
        if name in ("state", "statex") or name in _HEADERS:
            self._new_line(_HEADERS.get(name, ""), counted=name == "state")
        elif name == "until":
            self._new_line(f"until {self._inline(cursor.argument())}")
        elif name.startswith("end"):
            self._new_line(f"end {name[3:]}")
        elif name in _OPENERS:
            comment = cursor.optional()
            head = self._inline(cursor.argument()) if "{}" in _OPENERS[name] else ""
            if name in ("function", "procedure") and (given := cursor.group()) is not None:
                head += f"({self._inline(given)})"
            remark = f" // {self._inline(comment)}" if comment else ""
            self._new_line(_OPENERS[name].format(head) + remark)
            self._depth += 1
        else:
            return False
        return True

    def _nested_step(self, name: str, cursor: Cursor) -> bool:
        """algorithm2e takes a block's body as an argument."""
        base = re.sub(r"^(?:le|[leu])(?=[A-Z])", "", name).lower()
        if base in _HEADERS:
            self._whole_line(_HEADERS[base] + self._inline(cursor.argument()))
            return True
        if base not in _OPENERS:
            return False
        side = cursor.match(_SIDE_COMMENT)
        has_head = "{}" in _OPENERS[base] or base == "repeat"
        head = self._inline(cursor.argument()) if has_head else ""
        self._block(
            f"{_OPENERS[base].format(head)} {self._inline(side[1]) if side else ''}", cursor
        )
        if name in ("eIf", "leIf"):
            self._block("else", cursor)
        if base == "repeat":
            self._whole_line(f"until {head}")
        return True

    def _own_keyword(self, kind: str, text: str, cursor: Cursor) -> None:
        text = self._prose.line(text)
        if kind in ("InOut", "Input"):
            self._whole_line(f"{text}: {self._inline(cursor.argument())}")
        elif kind in ("Prog", "For", "Repeat", "Block"):
            head = "" if kind == "Block" else self._inline(cursor.argument())
            self._block(f"{text} {head}", cursor)
        elif kind == "Function" and (given := cursor.group()) is not None:
            self._add(f"{text}({self._inline(given)})")
        else:
            self._add(f"{text} ")

    def _whole_line(self, text: str) -> None:
        self._new_line(text)
        self._new_line()

    def _block(self, head: str, cursor: Cursor) -> None:
        self._new_line(head)
        self._depth += 1
        self._new_line()
        self._walk(cursor.argument())
        self._depth -= 1
        self._new_line()
