"""Seeded, generic inputs: those on which no two readings of a formula agree by accident."""

import random
from collections.abc import Sequence
from typing import Any, TypeVar

T = TypeVar("T")
SPECIAL = (-1.0, -0.5, 0.0, 0.5, 1.0)
MARGIN = 0.02
"""The share of a range, around each special value, that is never drawn."""


class Draw:
    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed)
        self._sizes = [*self._random.sample(range(2, 7), 5), *range(7, 30)]

    def size(self) -> int:
        """The length of an axis: small, above 1, and unlike every size drawn before."""
        return self._sizes.pop(0)

    def number(self, low: float = -2.0, high: float = 2.0) -> float:
        if not low < high:
            raise ValueError(f"`low` must be less than `high`, but they are {low} and {high}.")
        margin = MARGIN * min(high - low, 1)
        while True:
            value = self._random.uniform(low, high)
            if all(abs(value - special) > margin for special in SPECIAL):
                return value

    def array(self, *shape: int, low: float = -2.0, high: float = 2.0) -> Any:
        if not shape:
            return self.number(low, high)
        return [self.array(*shape[1:], low=low, high=high) for _ in range(shape[0])]

    def integer(self, low: int, high: int) -> int:
        return self._random.randint(low, high)

    def choice(self, options: Sequence[T]) -> T:
        return self._random.choice(options)

    def covariance(self, size: int) -> list[list[float]]:
        """Symmetric, positive definite and well conditioned, with no zero in it."""
        rows = self.array(size, size + 2)
        return [
            [
                sum(a * b for a, b in zip(left, right, strict=True)) / size + 0.3 * (i == j)
                for j, right in enumerate(rows)
            ]
            for i, left in enumerate(rows)
        ]
