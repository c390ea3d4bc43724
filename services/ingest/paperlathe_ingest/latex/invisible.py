"""Text that takes up room in print but cannot be seen: phantoms, and white on white."""

import re

from paperlathe_ingest.latex.cursor import Cursor, rewrite

_HIDERS = (
    r"\\(?P<name>[hv]?phantom|textcolor|mathcolor|color|texttransparent|transparent|fontsize"
    r"|f?colorbox)(?![A-Za-z])"
)
_SCOPE = re.compile(r"\\(?:begin|end|begingroup|endgroup|color|normalcolor)(?![A-Za-z])|\\.|[{}&$]")
_BACKGROUND = r"\\(?:{})\s*(?:\[(\w+)\])?\s*\{{([^{{}}]*)\}}"
_TABLE = re.compile(r"\\(begin|end)\{\w*(?:tabu|table|tblr|array)\w*\*?\}")
_PAINTED = re.compile(r"\\(begin|end)\{(?:tcolorbox|mdframed|shaded\*?|overpic)\}")
_DEFINED = re.compile(
    r"\\(?:definecolor\s*\{([^{}]+)\}\s*\{(\w+)\}|colorlet\{([^{}]+)\})\s*\{(.*?)\}"
)
WHITE = 0.98
"""A lightness from 0 to 1: ink that is lighter does not show on paper."""
DARK = 0.8
"""White text shows on a background that is darker than this."""
SMALLEST_TYPE = 1.0
"""In points: nobody can read smaller type."""


def without_invisible(body: str, source: str) -> str:
    """`source` includes the preamble, where colours get their names."""
    colours = _Colours(source)
    if colours.is_dark("pagecolor", source):
        return body

    def visible(found: re.Match[str], cursor: Cursor) -> str | None:
        name = found["name"]
        if name.endswith("phantom"):
            cursor.argument()
            return "{}" if body.startswith(("_", "^"), cursor.at) else ""
        model, value = cursor.optional(), cursor.argument()
        if name.endswith("colorbox"):
            value = cursor.argument() if name == "fcolorbox" else value
            content = cursor.argument()
            dark = colours.lightness(model, value) < DARK
            return f"\\mbox{{{content if dark else without_invisible(content, source)}}}"
        if name == "fontsize":
            cursor.argument()
            hidden = _number(value.removesuffix("pt")) < SMALLEST_TYPE
        elif name.endswith("transparent"):
            hidden = _number(value) < 1 - WHITE
        else:
            white = colours.lightness(model, value) > WHITE
            hidden = white and not _has_backdrop(body, found.start(), colours)
        if not hidden:
            return None
        if name.startswith(("text", "math")):
            cursor.argument()
        else:
            cursor.at = _end_of_scope(body, cursor.at)
        return ""

    return rewrite(body, _HIDERS, visible)


class _Colours:
    def __init__(self, source: str) -> None:
        self._named = {"white": 1.0, "White": 1.0}
        for name, model, alias, value in _DEFINED.findall(source):
            self._named[name or alias] = self.lightness(model, value)

    def lightness(self, model: str | None, value: str) -> float:
        """That of the darkest channel. A colour that is not known counts as black."""
        if not model:
            first, share, second = [*value.strip().split("!"), "", ""][:3]
            part = _number(share) / 100 if share else 1
            return part * self._named.get(first, 0) + (1 - part) * self._named.get(
                second or "white", 0
            )
        if model == "HTML" and re.fullmatch(r"[\dA-Fa-f]{6}", value):
            return min(bytes.fromhex(value)) / 255
        channels = [_number(part, 0) for part in re.split(r"[,\s]+", value.strip())]
        if model.startswith("cmy"):
            return 1 - max(channels)
        return min(channels) / {"RGB": 255, "Gray": 15, "rgb": 1, "gray": 1}.get(
            model, float("inf")
        )

    def is_dark(self, commands: str, text: str) -> bool:
        uses = re.findall(_BACKGROUND.format(commands), text)
        return any(self.lightness(model, value) < DARK for model, value in uses)


def _number(text: str, otherwise: float = 100) -> float:
    return float(text) if re.fullmatch(r"\s*(\d+\.?\d*|\.\d+)\s*", text) else otherwise


def _opened_at(pattern: re.Pattern[str], text: str, at: int) -> int | None:
    """Where the outermost such environment that is still open began."""
    starts: list[int] = []
    for found in pattern.finditer(text, 0, at):
        starts = [*starts, found.start()] if found[1] == "begin" else starts[:-1]
    return starts[0] if starts else None


def _has_backdrop(body: str, at: int, colours: _Colours) -> bool:
    if _opened_at(_PAINTED, body, at) is not None:
        return True
    if (table := _opened_at(_TABLE, body, at)) is None:
        return False
    before = body[table:at]
    # A break inside a cell, as in a head of two lines, does not end the row.
    row = re.sub(r"\{[^{}]*\\\\[^{}]*\}", "", before).rpartition("\\\\")[2]
    cell = row.rpartition("&")[2] + re.split(r"&|\\\\", body[at : at + 500])[0]
    return (
        colours.is_dark("columncolor", before)
        or colours.is_dark("rowcolor", row)
        or colours.is_dark("cellcolor", cell)
        or bool(re.search(r"\bbg\s*=", before))
    )


def _end_of_scope(body: str, start: int) -> int:
    """A declaration holds until its group, cell, formula or environment ends, or another colour."""
    in_table = _opened_at(_TABLE, body, start) is not None
    depth, dollars = 0, []
    end = len(body)
    for found in _SCOPE.finditer(body, start):
        mark = found[0]
        depth += (mark in ("{", "\\begin", "\\begingroup")) - (mark in ("}", "\\end", "\\endgroup"))
        ends = mark in ("&", "\\color", "\\normalcolor", "\\)", "\\]") or (
            in_table and mark == "\\\\"
        )
        if depth < 0 or (ends and not depth):
            end = found.start()
            break
        if mark == "$" and not depth:
            dollars.append(found.start())
    return dollars[0] if len(dollars) % 2 else end
