"""The files of an upload. LaTeX commands look names up here and never on a disk."""

import posixpath
import re
from collections.abc import Sequence

from paperlathe.text import decode

_INPUTENC = re.compile(rb"(?:^|[\r\n])[^%\r\n]*?\\usepackage\s*\[([^\]]*)\]\s*\{inputen[cx]\}")
_INPUTENC_NAMES = {"ansinew": "cp1252", "applemac": "mac-roman", "utf8x": "utf-8"}
"""Those that Python knows by other names."""


def _declared_encoding(main: bytes) -> str | None:
    """Of several options to `inputenc`, the last is in force."""
    if not (found := _INPUTENC.search(main)):
        return None
    name = found[1].rpartition(b",")[2].strip().decode("ascii", errors="replace")
    return _INPUTENC_NAMES.get(name, name)


class Files:
    def __init__(self, files: dict[str, bytes], main: str) -> None:
        self._files = files
        self._folded = {name.lower(): name for name in files}
        self.main = main
        self._encoding = _declared_encoding(files[main])

    def locate(self, name: str, suffixes: Sequence[str], folders: Sequence[str] = ()) -> str | None:
        for folder in (*folders, ""):
            for base in (posixpath.dirname(self.main), ""):
                for suffix in (*suffixes, ""):
                    path = posixpath.normpath(
                        posixpath.join(base, folder, name.strip(' "') + suffix)
                    )
                    if found := path if path in self._files else self._folded.get(path.lower()):
                        return found
        return None

    def ending(self, suffix: str) -> list[str]:
        return [name for name in self._files if name.lower().endswith(suffix)]

    def data(self, path: str) -> bytes:
        return self._files[path]

    def text(self, path: str) -> str:
        return decode(self._files[path], self._encoding)
