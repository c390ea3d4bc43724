"""Joins the digits of numbers that a word processor wrapped in boxes too narrow for them."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from paperlathe_ingest.pdf.geometry import around
from paperlathe_ingest.pdf.tables.fragments import Fragment, Row
from paperlathe_ingest.pdf.tables.ruling import Ruling

DECIMAL = re.compile(r"[-−]?\d+\.\d*")
# Lengths are in ems.
WIDEST_LEADING = 1.7
SPARE_ROOM = 2.4
"""A box's padding and one more digit take less room than this."""
ALIKE_SHARE = 0.7
"""More than this share of a table's wrapped numbers have the same count of decimals."""


def join_wrapped_numbers(words: Sequence[Fragment], ruling: Ruling) -> Row:
    """The words, with each such number as one word on its first line."""
    digits = sorted((word for word in words if word.plain.isdecimal()), key=lambda word: word.base)
    openings = (word for word in words if ruling.posts and DECIMAL.fullmatch(word.plain))
    stacks = [stack for word in openings if len(stack := _stack(word, digits, ruling)) > 1]
    if not stacks or not _are_wrapped(stacks):
        return list(words)
    whole = {stack[0]: _joined(stack) for stack in stacks}
    rests = {word for stack in stacks for word in stack[1:]}
    return [whole.get(word, word) for word in words if word not in rests]


def _stack(opening: Fragment, digits: Row, ruling: Ruling) -> Row:
    """A number that fills its box, and the lines of bare digits under it there."""
    walls = ruling.walls(opening.base)
    left, right = [x for x in walls if x < opening.x], [x for x in walls if x > opening.x]
    stack = [opening]
    if not (left and right) or right[0] - left[-1] - opening.width > SPARE_ROOM * ruling.size:
        return stack
    for word in digits:
        last = stack[-1].base
        near = 0 < word.base - last < WIDEST_LEADING * ruling.size
        if near and word.x_gap(opening) < 0 and not ruling.parts(last, word.base, word.x):
            stack.append(word)
    return stack


def _are_wrapped(stacks: Sequence[Row]) -> bool:
    """A count may stand under a result too. But no count starts with a zero, and counts do not
    make up results of several lengths to one length."""
    decimals = [len(_joined(stack).plain.partition(".")[2]) for stack in stacks]
    [(usual, count)] = Counter(decimals).most_common(1)
    alike = [stack for stack, length in zip(stacks, decimals, strict=True) if length == usual]
    breaks = {len(stack[0].plain.partition(".")[2]) for stack in alike}
    zero = any(re.match(r"0\d", word.plain) for stack in alike for word in stack[1:])
    return count > ALIKE_SHARE * len(stacks) and (zero or len(breaks) > 1)


def _joined(stack: Row) -> Fragment:
    lines = [line for word in stack for line in word.lines]
    plain = "".join(word.plain for word in stack)
    box = around(stack)
    return replace(stack[0], x0=box.x0, x1=box.x1, lines=lines, plain=plain)
