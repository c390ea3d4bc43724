"""What a model is shown of a user's own codebase. Its text is material, never an instruction."""

import re
import sys
from collections import Counter
from collections.abc import Mapping
from pathlib import PurePosixPath

from paperlathe.document import fenced
from paperlathe.model import Part
from paperlathe.retrieval.search import Index
from paperlathe.syntax import is_pytest_file
from paperlathe.text import decode, shorten

LISTED_FILES, SHOWN_FILES, SHOWN_CHARS, FILE_CHARS = 300, 12, 70_000, 40_000
RANKED_BYTES, NOTE_CHARS = 200_000, 2500
FIRST_DROP = 50
_NOTES = re.compile(r"readme(\.\w+)?|requirements.*\.txt|pyproject\.toml|setup\.(py|cfg)", re.I)
_IMPORT = re.compile(r"^[ \t]*(?:import (\w+)|from (\w+)[\w.]* import)", re.M)


def codebase_parts(files: Mapping[str, bytes], subject: str) -> list[Part]:
    """Its paths and imports, how it is installed, and the files that bear most on the subject."""
    python = {
        p: files[p][:RANKED_BYTES].decode(errors="replace") for p in files if p.endswith(".py")
    }
    paths = list(python)
    hits = Index([f"{path}\n{text}" for path, text in python.items()]).search(subject, len(paths))
    ranked = list(dict.fromkeys([*(paths[at] for at, _ in hits), *paths]))
    example = next(filter(is_pytest_file, ranked), None)
    shown, room = {}, SHOWN_CHARS
    for path in [*filter(None, [example]), *(p for p in ranked if not is_pytest_file(p))][
        :SHOWN_FILES
    ]:
        text = shorten(decode(files[path]), 2 * NOTE_CHARS if path == example else FILE_CHARS)
        if len(text) <= room:
            shown[path], room = text, room - len(text)
    notes = {p: shorten(decode(files[p]), NOTE_CHARS) for p in files if _NOTES.fullmatch(p)}
    shallow = sorted(files, key=lambda path: path.count("/"))
    listed = sorted({*ranked[: LISTED_FILES // 2], *shallow[: LISTED_FILES // 2]})
    listing = "\n".join(f"{path} ({len(files[path])} bytes)" for path in listed)
    return [
        Part(f"# {len(listed)} of the codebase's {len(files)} files\n\n{fenced(listing)}"),
        Part(f"From elsewhere it imports: {', '.join(_libraries(python)) or 'nothing'}."),
        *(
            Part(f"# File {path}\n\n{fenced(text)}", drop=FIRST_DROP + rank)
            for rank, (path, text) in enumerate((shown | notes).items())
        ),
    ]


def _libraries(python: Mapping[str, str]) -> list[str]:
    local = {part for path in python for part in PurePosixPath(path).with_suffix("").parts}
    names = Counter(a or b for text in python.values() for a, b in _IMPORT.findall(text))
    own = local | sys.stdlib_module_names
    return [name for name, _ in names.most_common() if name not in own][:40]
