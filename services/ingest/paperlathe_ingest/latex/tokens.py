"""LaTeX source as tokens that a macro's expansion can be pushed back onto."""

import re
from collections.abc import Iterable

CODE = r"(?:[BL]?V|v|spv)erbatim\*?|lstlisting|minted|tcblisting"
VERBATIM = (
    rf"\\begin\{{(?P<raw>{CODE}|comment|filecontents\*?)\}}.*?(?:\\end\{{(?P=raw)\}}|\Z)"
    r"|\\(?:verb\*?|lstinline)(?P<bar>[^\w\s{\[])[^\n]*?(?P=bar)"
)
_TOKEN = re.compile(
    rf"{VERBATIM}"
    r"|\\(?:url|href)\{[^{}\s#\\]*(?:[#\\][^{}\s\d][^{}\s]*)?\}(?<!\{\})"
    r"|(?P<comment>%[^\n]*(?:\n[ \t]*(?![ \t\n]))?)"
    r"|\\[A-Za-z@]+|\\.|#+\d|\s+|.",
    re.S,
)
_COMMAND = re.compile(r"\\[A-Za-z@]+")


def tokenize(source: str) -> list[str]:
    """Comments are dropped. Verbatim text and URLs stay whole, out of the reach of macros."""
    return [found[0] for found in _TOKEN.finditer(source) if not found["comment"]]


def untokenize(tokens: Iterable[str]) -> str:
    parts = [""]
    for token in tokens:
        if token[0].isalpha() and _COMMAND.fullmatch(parts[-1]):
            parts.append(" ")
        parts.append(token)
    return "".join(parts)


class Stream:
    def __init__(self, tokens: list[str]) -> None:
        self._left = tokens[::-1]

    def __bool__(self) -> bool:
        return bool(self._left)

    def take(self) -> str:
        return self._left.pop() if self._left else ""

    def push(self, tokens: list[str]) -> None:
        self._left += reversed(tokens)

    def accept(self, token: str) -> bool:
        """Takes the token if it comes next, white space aside."""
        for at in range(len(self._left) - 1, -1, -1):
            if self._left[at] == token:
                del self._left[at:]
                return True
            if not self._left[at].isspace():
                break
        return False

    def until(self, end: str) -> list[str]:
        """The tokens before the next `end` that is outside braces."""
        tokens, depth = [], 0
        while (token := self.take()) and not (token == end and depth <= 0):
            depth += (token == "{") - (token == "}")
            tokens.append(token)
        return tokens

    def argument(self) -> list[str]:
        while (token := self.take()).isspace():
            pass
        return self.until("}") if token == "{" else [token] if token else []

    def optional(self) -> list[str] | None:
        return self.until("]") if self.accept("[") else None

    def word(self) -> str:
        return "".join(self.argument()).strip()
