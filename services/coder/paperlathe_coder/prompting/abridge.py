"""Shortens what a prompt repeats from the rest of the plan, which grows with the plan's size."""

import ast
import re
from collections.abc import Sequence

from paperlathe.retrieval.search import Index
from paperlathe.syntax import parse_python

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


def most_relevant(texts: Sequence[str], subject: str, chars: int) -> list[str]:
    """All the texts if they fit, else those that bear most on the subject, in their order."""
    if sum(map(len, texts)) <= chars:
        return list(texts)
    kept = set()
    for at, _ in Index(texts).search(subject, len(texts)):
        if (chars := chars - len(texts[at])) < 0:
            break
        kept.add(at)
    return [text for at, text in enumerate(texts) if at in kept]


def abridged(contracts: Sequence[str], subject: str, chars: int) -> list[str]:
    """Python contracts with every signature, and docstrings of at most `chars` in all.

    The docstrings of what the subject names come first, then those most like it.
    """
    trees = [parse_python(contract) for contract in contracts]
    nodes = [n for tree in trees for n in ast.walk(tree) if isinstance(n, Definition | ast.Module)]
    notes = [ast.get_docstring(node) or "" for node in nodes]
    if sum(map(len, notes)) <= chars:
        return list(contracts)
    names, words = [getattr(node, "name", "") for node in nodes], set(re.findall(r"\w+", subject))
    texts = [f"{name} {note}" for name, note in zip(names, notes, strict=True)]
    score = dict(Index(texts).search(subject, len(texts)))
    order = sorted(range(len(nodes)), key=lambda at: (names[at] not in words, -score.get(at, 0)))
    cut: dict[int, list[ast.stmt]] = {}
    for at in (at for at in order if notes[at]):
        if len(notes[at]) <= chars:
            chars -= len(notes[at])
        else:
            cut[id(nodes[at])] = nodes[at].body
    return [
        _without(contract, [cut[id(node)] for node in ast.walk(tree) if id(node) in cut])
        for contract, tree in zip(contracts, trees, strict=True)
    ]


def _without(contract: str, bodies: list[list[ast.stmt]]) -> str:
    """The text less the docstrings that open these bodies. Unparsing would lose its comments."""
    lines = contract.split("\n")
    for docstring, *rest in sorted(bodies, key=lambda body: -body[0].lineno):
        start = lines[docstring.lineno - 1].encode()[: docstring.col_offset].decode()
        stand_in = [] if rest and not start.strip() else [f"{start}..."]
        lines[docstring.lineno - 1 : docstring.end_lineno] = stand_in
    compact = re.sub(r":\n\s+\.\.\.$", ": ...", "\n".join(lines), flags=re.M)
    return re.sub(r"\n\s*\n", "\n", compact)
