"""Results as plain data, and whether two of them are the same."""

import dataclasses
import math
import numbers
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from statistics import fmean, median, stdev
from typing import Any

RELATIVE, ABSOLUTE = 1e-4, 1e-5
"""Wide enough for float32. `ABSOLUTE` is a share of the result's typical magnitude."""
STANDARD_ERRORS = 6
"""Chance alone puts a mean this far out about once in 10^8 trials."""
Entries = dict[str, Any]
"""A result's numbers and texts, in order, each by its place, such as `[1][0]`."""


def plain(value: Any) -> Any:
    """Arrays, tensors, tuples and dataclasses as lists and dicts."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, numbers.Real):
        return float(value)
    if isinstance(value, complex):
        return [value.real, value.imag]
    if dataclasses.is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return {str(key): plain(value[key]) for key in sorted(value, key=str)}
    if isinstance(value, Sequence):
        return [plain(each) for each in value]
    raise TypeError(f"A {type(value).__name__} cannot be compared. Use numbers, lists or dicts.")


def entries(value: Any, place: str = "") -> Entries:
    if isinstance(value, list | dict):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        return {at: x for key, each in items for at, x in entries(each, f"{place}[{key}]").items()}
    return {place: value}


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and math.isfinite(value)


def says_something(value: Any) -> bool:
    """It holds a finite number and no NaN. Anything else would be equal to too much."""
    found = entries(value).values()
    return any(map(is_number, found)) and all(each == each for each in found)


def shape_of(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {shape_of(each)}" for key, each in value.items()) + "}"
    if not isinstance(value, list):
        return "number" if isinstance(value, int | float) else type(value).__name__
    shapes = [shape_of(each) for each in value]
    return f"{len(shapes)} x {shapes[0]}" if len(set(shapes)) == 1 else f"[{', '.join(shapes)}]"


def difference(expected: Any, actual: Any) -> str | None:
    """The first entry that differs. Axes of length 1 and kinds of container do not matter."""
    wanted, found = entries(expected), entries(actual)
    if len(wanted) != len(found):
        return f"The reading gives {shape_of(expected)}, and the code gives {shape_of(actual)}."
    typical = median([abs(each) for each in wanted.values() if is_number(each) and each] or [1e-3])
    for (place, a), b in zip(wanted.items(), found.values(), strict=True):
        if is_number(a) and is_number(b):
            if math.isclose(a, b, rel_tol=RELATIVE, abs_tol=ABSOLUTE * typical):
                continue
        elif a == b:
            continue
        return _sentence(f"result{place}", a, b)
    return None


def difference_in_distribution(expected: Sequence[Any], actual: Sequence[Any]) -> str | None:
    """Compares means, variances and neighbours' covariances over samples paired by seed.

    The test is valid whether or not the two sides use their random draws in the same order.
    """
    wanted, found = [entries(each) for each in expected], [entries(each) for each in actual]
    for a, b, row, other in zip(expected, actual, wanted, found, strict=True):
        if len(row) != len(wanted[0]) or not all(map(is_number, row.values())):
            raise ValueError("A random result must hold as many finite numbers for every seed.")
        if len(other) != len(row) or not all(map(is_number, other.values())):
            return difference(a, b)
    for (name, left), (_, right) in zip(_moments(wanted), _moments(found), strict=True):
        gaps = [a - b for a, b in zip(left, right, strict=True)]
        chance = STANDARD_ERRORS * stdev(gaps) / math.sqrt(len(gaps))
        if abs(fmean(gaps)) > chance + RELATIVE * fmean(map(abs, left)) + 1e-12:
            return _sentence(f"{name} over {len(gaps)} seeds", fmean(left), fmean(right))
    return None


def _moments(samples: list[Entries]) -> Iterator[tuple[str, Sequence[float]]]:
    columns = zip(*(sample.values() for sample in samples), strict=True)
    centred = {}
    for place, column in zip(samples[0], columns, strict=True):
        mean = fmean(column)
        centred[place] = [each - mean for each in column]
        yield f"the mean of result{place}", column
        yield f"the variance of result{place}", [each * each for each in centred[place]]
    for first, second in pairwise(centred):
        products = [a * b for a, b in zip(centred[first], centred[second], strict=True)]
        yield f"the covariance of result{first} and result{second}", products


def _sentence(subject: str, expected: Any, actual: Any) -> str:
    a, b = (f"{each:.6g}" if isinstance(each, float) else each for each in (expected, actual))
    return f"For {subject} the reading gives {a}, and the code gives {b}."
