"""Rectangles on a page. The origin is at the top left, and the unit is the point."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from operator import attrgetter
from typing import TypeVar

import pymupdf


@dataclass(slots=True, eq=False)
class Box:
    x0: float
    y0: float
    x1: float
    y1: float

    @property
    def width(self) -> float:
        return self.x1 - self.x0

    @property
    def height(self) -> float:
        return self.y1 - self.y0

    @property
    def x(self) -> float:
        return (self.x0 + self.x1) / 2

    @property
    def y(self) -> float:
        return (self.y0 + self.y1) / 2

    @property
    def edges(self) -> tuple[float, float, float, float]:
        return self.x0, self.y0, self.x1, self.y1

    def x_gap(self, other: "Box") -> float:
        """Negative where the two overlap."""
        return (self.x0 if self.x0 > other.x0 else other.x0) - (
            self.x1 if self.x1 < other.x1 else other.x1
        )

    def y_gap(self, other: "Box") -> float:
        return (self.y0 if self.y0 > other.y0 else other.y0) - (
            self.y1 if self.y1 < other.y1 else other.y1
        )

    def holds(self, other: "Box", slack: float = 0) -> bool:
        """Whether the other's centre is inside."""
        return (
            self.x0 - slack <= (other.x0 + other.x1) / 2 <= self.x1 + slack
            and self.y0 - slack <= (other.y0 + other.y1) / 2 <= self.y1 + slack
        )

    def spans(self, other: "Box", slack: float = 0) -> bool:
        return self.x0 - slack <= other.x0 and other.x1 <= self.x1 + slack

    def near(self, other: "Box", distance: float) -> bool:
        return self.x_gap(other) <= distance and self.y_gap(other) <= distance


T = TypeVar("T")
B = TypeVar("B", bound=Box)


def around(boxes: Iterable[Box]) -> Box:
    first, *rest = boxes
    x0, y0, x1, y1 = first.x0, first.y0, first.x1, first.y1
    for box in rest:
        # This runs for every glyph many times over, and `min` and `max` take four times as long.
        x0 = box.x0 if box.x0 < x0 else x0
        y0 = box.y0 if box.y0 < y0 else y0
        x1 = box.x1 if box.x1 > x1 else x1
        y1 = box.y1 if box.y1 > y1 else y1
    return Box(x0, y0, x1, y1)


def turned(box: Box | pymupdf.Rect, degrees: int) -> Box:
    """The box after the page is rotated about the origin."""
    rect = pymupdf.Rect(box.x0, box.y0, box.x1, box.y1) * pymupdf.Matrix(degrees)
    return Box(rect.x0, rect.y0, rect.x1, rect.y1)


def left_to_right(boxes: Iterable[B]) -> list[B]:
    return sorted(boxes, key=attrgetter("x0"))


def split_at_gaps(boxes: Iterable[B], gap: float) -> list[list[B]]:
    """Groups, from left to right, with more than `gap` of white between them."""
    groups: list[list[B]] = []
    edge = float("-inf")
    for box in left_to_right(boxes):
        if box.x0 - edge > gap:
            groups.append([])
        groups[-1].append(box)
        edge = max(edge, box.x1)
    return groups


def cluster(items: Iterable[T], value: Callable[[T], float], tolerance: float) -> list[list[T]]:
    """Groups, in rising order, whose values are within `tolerance` of the group's first."""
    groups: list[list[T]] = []
    for item in sorted(items, key=value):
        if not groups or value(item) - value(groups[-1][0]) > tolerance:
            groups.append([])
        groups[-1].append(item)
    return groups


def merge_near(boxes: Iterable[Box], distance: float) -> list[Box]:
    # A scatter plot has thousands of marks, so those in one small square are merged first.
    squares: dict[tuple[int, ...], list[Box]] = {}
    for box in boxes:
        square = tuple(int(edge // max(distance, 0.5)) for edge in box.edges)
        squares.setdefault(square, []).append(box)
    merged: list[Box] = []
    for box in sorted(map(around, squares.values()), key=lambda box: -box.width * box.height):
        while touching := [other for other in merged if other.near(box, distance)]:
            merged = [other for other in merged if other not in touching]
            box = around([box, *touching])
        merged.append(box)
    return merged
