"""Reference code at work: the best snippets for a prompt, and copies of it in a result."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import PurePosixPath

from paperlathe.formats import Value
from paperlathe.mining import SNIPPET_CHARS, Findings, Snippet
from paperlathe.retrieval.search import Index

NAME_WEIGHT = 3
"""A word in a symbol's name counts as this many in its body."""
SIDE_WEIGHT = 0.5
"""Tests and examples repeat the words of the code that they call."""
CANDIDATES = 100
DOCSTRING_CHARS = 500
SIDE_CODE = re.compile(
    r"(^|/)(tests?|testing|examples?|benchmarks?|docs?)/|(^|/)test_[^/]*$|[._](test|spec)\.\w+$"
)

COPY_TOKENS = 120
"""About a dozen lines. Shorter runs arise by themselves when two people code one equation."""
_WINDOW = COPY_TOKENS // 2
_PLACES_TRIED = 8
_CHECKED_BYTES = 1_000_000
"""A larger file is data."""
_PYTHON = (".py", ".ipynb")
_CODE = r"""("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\w+|\S)"""
_PYTHON_TOKEN = re.compile(r"#[^\n]*|[rR]?(?:\"{3}.*?\"{3}|'{3}.*?'{3})|" + _CODE, re.DOTALL)
_C_TOKEN = re.compile(r"//[^\n]*|/\*.*?(?:\*/|\Z)|" + _CODE, re.DOTALL)


class SnippetIndex:
    def __init__(self, findings: Findings) -> None:
        self._snippets = findings.symbols
        self._starts = _starts(self._snippets)
        self._index = Index([_searchable(snippet) for snippet in self._snippets])

    def best(self, queries: Sequence[str], limit: int) -> list[Snippet]:
        """Each query's best match comes before any query's second best."""
        ranked = sorted(
            (rank, -score, number)
            for query in queries
            for rank, (number, score) in enumerate(self._matches(query, limit))
        )
        numbers = self._distinct(number for _, _, number in ranked)[:limit]
        return [self._shown(number) for number in numbers]

    def _matches(self, query: str, limit: int) -> list[tuple[int, float]]:
        scores = {
            number: score * (SIDE_WEIGHT if SIDE_CODE.search(self._snippets[number].path) else 1)
            for number, score in self._index.search(query, limit + CANDIDATES)
        }
        numbers = self._distinct(sorted(scores, key=lambda number: (-scores[number], number)))
        return [(number, scores[number]) for number in numbers[:limit]]

    def _distinct(self, numbers: Iterable[int]) -> list[int]:
        """The first part that is met of each definition."""
        firsts: dict[int, int] = {}
        for number in numbers:
            firsts.setdefault(self._starts[number], number)
        return list(firsts.values())

    def _shown(self, number: int) -> Snippet:
        """Prose is what a requirement matches, but the code under it is what a prompt needs."""
        start = self._starts[number]
        parts = self._snippets[start : bisect_right(self._starts, start)]
        texts = [part.text for part in parts]
        whole = "\n".join(texts)
        if len(whole) > SNIPPET_CHARS and parts[0].path.endswith(_PYTHON):
            whole = _PYTHON_TOKEN.sub(_abridged, whole)
        shown, text = self._snippets[number], texts[number - start]
        if len(whole) <= SNIPPET_CHARS or number == start or text[:DOCSTRING_CHARS] not in whole:
            shown, text = parts[0], whole
        return shown.model_copy(update={"text": text[:SNIPPET_CHARS]})


def _starts(snippets: Sequence[Snippet]) -> list[int]:
    """For each snippet, the number of the first part of its definition."""
    starts: list[int] = []
    for _, parts in groupby(snippets, lambda one: (one.origin, one.path, one.symbol)):
        starts += [len(starts)] * len(list(parts))
    return starts


def _abridged(token: re.Match[str]) -> str:
    text = token[0]
    is_long = len(text) > DOCSTRING_CHARS and text.endswith(('"""', "'''"))
    return f"{text[:DOCSTRING_CHARS]} [...]{text[-3:]}" if is_long else text


def _searchable(snippet: Snippet) -> str:
    names = [snippet.symbol] * NAME_WEIGHT
    return " ".join([*names, PurePosixPath(snippet.path).stem, snippet.text])


class Copy(Value):
    """A run of a result's lines that a reference repository also has."""

    path: str
    line: int
    lines: int
    origin: str
    origin_path: str


def verbatim_copies(files: Mapping[str, bytes], findings: Findings) -> list[Copy]:
    """The long runs that match token for token, whatever their layout and comments."""
    if not findings.symbols:
        return []
    ours = {
        path: _tokens(path, data.decode(errors="replace"))
        for path, data in files.items()
        if len(data) <= _CHECKED_BYTES and b"\0" not in data
    }
    windows: dict[int, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for path, (tokens, _) in ours.items():
        for start in range(len(tokens) - _WINDOW + 1):
            windows[hash(tokens[start : start + _WINDOW])][path].append(start)
    copies = []
    for (origin, origin_path), text in _reference_files(findings).items():
        theirs, _ = _tokens(origin_path, text)
        for path, first, last in _shared_runs(theirs, ours, windows):
            line, end = ours[path][1][first], ours[path][1][last]
            lines = end - line + 1
            copies.append(
                Copy(path=path, line=line, lines=lines, origin=origin, origin_path=origin_path)
            )
    return _without_repeats(copies)


_Tokens = tuple[tuple[str, ...], list[int]]
"""A file's tokens, and the line of each."""


def _tokens(path: str, text: str) -> _Tokens:
    pattern = _PYTHON_TOKEN if path.endswith(_PYTHON) else _C_TOKEN
    tokens, lines, line, counted = [], [], 1, 0
    for match in pattern.finditer(text):
        if token := match[1]:
            line += text.count("\n", counted, match.start())
            counted = match.start()
            tokens.append(token.replace("'", '"'))
            lines.append(line)
    return tuple(tokens), lines


def _reference_files(findings: Findings) -> dict[tuple[str, str], str]:
    parts = defaultdict(list)
    for snippet in sorted(findings.symbols, key=lambda snippet: snippet.line):
        parts[snippet.origin, snippet.path].append(snippet.text)
    return {file: "\n".join(texts) for file, texts in parts.items()}


def _shared_runs(
    theirs: tuple[str, ...],
    ours: Mapping[str, _Tokens],
    windows: Mapping[int, Mapping[str, list[int]]],
) -> Iterator[tuple[str, int, int]]:
    """A run twice as long as a window holds an aligned window, so only those are looked up."""
    reached: dict[str, int] = defaultdict(int)
    for at in range(0, len(theirs), _WINDOW):
        for path, starts in windows.get(hash(theirs[at : at + _WINDOW]), {}).items():
            if at < reached[path]:
                continue
            for start in starts[:_PLACES_TRIED]:
                before = _agreement(ours[path][0], start - 1, theirs, at - 1, -1)
                after = _agreement(ours[path][0], start, theirs, at, 1)
                if before + after >= COPY_TOKENS:
                    reached[path] = max(reached[path], at + after)
                    yield path, start - before, start + after - 1


def _agreement(left: Sequence[str], i: int, right: Sequence[str], j: int, step: int) -> int:
    count = 0
    while 0 <= i < len(left) and 0 <= j < len(right) and left[i] == right[j]:
        i, j, count = i + step, j + step, count + 1
    return count


def _without_repeats(copies: list[Copy]) -> list[Copy]:
    """Drops a run that lies within another run from the same repository."""
    kept = []
    ends: dict[tuple[str, str], int] = defaultdict(int)
    for copy in sorted(copies, key=lambda c: (c.path, c.line, -c.lines, c.origin, c.origin_path)):
        if copy.line + copy.lines > ends[copy.path, copy.origin]:
            ends[copy.path, copy.origin] = copy.line + copy.lines
            kept.append(copy)
    return kept
