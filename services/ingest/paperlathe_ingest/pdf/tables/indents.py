"""Finds which of a table's labels belong under others."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from paperlathe.tables.roles import SUMMARY
from paperlathe_ingest.pdf.geometry import cluster
from paperlathe_ingest.pdf.tables.fragments import ALIGNED, Fragment

VARIANT = re.compile(r"([-–−+•]|w/o?) ?[^\W\d]")
NOTE_MARKS = frozenset("*∗⋆★†‡")
INDENT = 0.3
"""In ems: labels whose left edges differ by more are at different depths."""


def find_indents(body: Sequence[Fragment]) -> dict[Fragment, int]:
    """How deep each label in the first column stands."""
    labels = sorted((c for c in body if c.first == 0 and not c.rotated), key=lambda c: c.top)
    if not labels:
        return {}
    depths = dict.fromkeys(labels, 0) | _printed(labels)
    counts = Counter(label.plain for label in labels)
    # A total that closes each group of indented rows is one of them.
    for before, label, after in zip(labels, labels[1:], [*labels[2:], None], strict=False):
        opens = after and depths[after] > depths[label]
        if (
            counts[label.plain] > 1
            and depths[before] > depths[label]
            and not (opens or before.last)
        ):
            depths[label] = depths[before]
    parent = None
    parents = _restyled_parents(labels, body)
    for label in labels:
        if label in parents:
            parent = label
        elif parent and label.face != parent.face and depths[label] == depths[parent]:
            depths[label] += 1
        else:
            parent = None
    if SUMMARY.match(labels[-1].plain) and sum(map(bool, depths.values())) == 1:
        depths[labels[-1]] = 0
    return depths


def _after_mark(label: Fragment) -> float:
    """A note's mark may hang in the margin."""
    glyphs = label.lines[0].glyphs
    return glyphs[1].x0 if glyphs[1:] and glyphs[0].text in NOTE_MARKS else label.x0


def _restyled_parents(labels: Sequence[Fragment], body: Sequence[Fragment]) -> set[Fragment]:
    """Labels in a type of their own, whose rows fill only columns that the next row leaves blank,
    as a variable's p-value does over the counts of its levels."""
    filled: dict[int, set[int]] = {}
    for cell in body:
        if cell.first:
            filled.setdefault(cell.top, set()).update(cell.columns)
    found = {
        label
        for label, after in pairwise(labels)
        if label.face != after.face
        and 0 < len(filled.get(label.top, ())) < len(filled.get(after.top, ()))
        and filled[label.top].isdisjoint(filled[after.top])
    }
    return found if len(found) > 1 else set()


def _printed(labels: Sequence[Fragment]) -> dict[Fragment, int]:
    """How deep each label is indented, if the labels are set flush left at a few depths. A
    variant that comes again under several labels counts as indented."""
    size = labels[0].size
    starts = (lambda label: label.x0), _after_mark
    depths = min((cluster(labels, start, INDENT * size) for start in starts), key=len)
    edges = (lambda label: label.x), (lambda label: label.x1)
    if len(depths) > 1 and all(
        len(cluster(labels, e, ALIGNED * size)) > len(depths) for e in edges
    ):
        return {label: at for at, depth in enumerate(depths) for label in depth}
    items = [label for label in labels if VARIANT.match(label.plain)]
    return dict.fromkeys(items, 1) if len({item.plain for item in items}) < len(items) else {}
