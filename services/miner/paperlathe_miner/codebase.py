"""One repository as snippets: built from its files, cached by commit, trimmed for a job."""

import contextlib
import os
import secrets
import time
from collections import defaultdict
from pathlib import Path

from paperlathe.errors import InputError
from paperlathe.formats import Stored, digest_of
from paperlathe.mining import Repository, Snippet
from paperlathe.retrieval.search import Index
from paperlathe.retrieval.snippets import SIDE_CODE
from paperlathe.text import decode
from paperlathe_miner.archive import SourceTree, is_readme
from paperlathe_miner.licence import licence_of
from paperlathe_miner.symbols import snippets_of

PARSED_BYTES = 30_000_000
"""Bounds the memory that one repository takes. A notebook is mostly output, and counts a tenth."""
INDEX_SECONDS = 60
SNIPPET_OVERHEAD = 60
README_CHARS = 3000
CACHED_CODEBASES = 50


class Codebase(Stored):
    repository: Repository
    readme: str = ""
    """Its beginning, which says whose code it is."""
    symbols: list[Snippet]
    whole: bool = True


def index_tree(origin: str, tree: SourceTree, folder: str = "") -> Codebase:
    """With a folder, only the code in it; a licence or README there outranks the repository's."""
    prefix = f"{folder}/" if any(path.startswith(f"{folder}/") for path in tree.files) else ""
    inside = {
        p.removeprefix(prefix): data for p, data in tree.files.items() if p.startswith(prefix)
    }
    symbols: list[Snippet] = []
    size, whole, until = 0, True, time.thread_time() + INDEX_SECONDS
    for path in sorted(inside, key=_precedence):
        if size > PARSED_BYTES or time.thread_time() > until:
            whole = False
            break
        found = snippets_of(origin, prefix + path, inside[path])
        symbols += found
        size += len(inside[path]) // (10 if path.endswith(".ipynb") else 1)
    if not symbols:
        raise InputError("The repository has no source code in a language that is indexed.")
    licence, restricts = own if (own := licence_of(inside))[0] else licence_of(tree.files)
    readme = next((data for path, data in sorted(inside.items()) if is_readme(path)), b"")
    return Codebase(
        repository=Repository(
            origin=origin, commit=tree.commit, licence=licence, restricts_reuse=restricts
        ),
        readme=decode(readme)[:README_CHARS],
        symbols=symbols,
        whole=whole,
    )


def trim(codebase: Codebase, subject: str, megabytes: float) -> Codebase:
    """Keeps whole files that fit: those nearest the subject first, tests and examples last."""
    files = defaultdict(list)
    for snippet in codebase.symbols:
        files[snippet.path].append(snippet)
    weights = {path: sum(map(_weight, snippets)) for path, snippets in files.items()}
    room = megabytes * 1e6
    if sum(weights.values()) <= room:
        return codebase
    paths = list(files)
    outlines = [" ".join([path, *(s.symbol for s in files[path])]) for path in paths]
    scores = {paths[number]: score for number, score in Index(outlines).search(subject, len(paths))}
    kept = set()
    for path in sorted(paths, key=lambda p: (bool(SIDE_CODE.search(p)), -scores.get(p, 0))):
        if weights[path] <= room:
            room -= weights[path]
            kept.add(path)
    symbols = [snippet for snippet in codebase.symbols if snippet.path in kept]
    return codebase.model_copy(update={"symbols": symbols, "whole": False})


def _precedence(path: str) -> tuple[bool, int, str]:
    return bool(SIDE_CODE.search(path)), path.count("/"), path


def _weight(snippet: Snippet) -> int:
    labels = snippet.origin + snippet.path + snippet.symbol
    return len((snippet.text + labels).encode()) + SNIPPET_OVERHEAD


class Cache:
    """Public repositories that were indexed lately. A fault in it costs only a download."""

    def __init__(self, home: Path) -> None:
        self._home = home

    def get(self, origin: str, commit: str, folder: str) -> Codebase | None:
        path = self._path(origin, commit, folder)
        try:
            codebase = Codebase.model_validate_json(path.read_bytes())
            os.utime(path)
        except (OSError, ValueError, InputError):
            return None
        return codebase

    def put(self, origin: str, commit: str, folder: str, codebase: Codebase) -> None:
        with contextlib.suppress(OSError):
            self._home.mkdir(parents=True, exist_ok=True)
            draft = self._home / secrets.token_hex(8)
            draft.write_bytes(codebase.model_dump_json().encode())
            draft.replace(self._path(origin, commit, folder))
            by_age = sorted(self._home.iterdir(), key=lambda path: -path.stat().st_mtime)
            for stale in by_age[CACHED_CODEBASES:]:
                stale.unlink()

    def _path(self, origin: str, commit: str, folder: str) -> Path:
        # With the origin in the name, no site can plant code under another's commit.
        return self._home / f"{digest_of(f'{origin} {commit} {folder}'.encode())}.json"
