"""Stretches of time, shared out among as few lanes as hold them without an overlap."""

import heapq
from collections.abc import Callable, Iterable
from typing import TypeVar

Item = TypeVar("Item")


def in_lanes(
    items: Iterable[Item], span_of: Callable[[Item], tuple[float, float]]
) -> list[list[Item]]:
    """In order of its half-open span, each item joins the first lane that is free."""
    lanes: list[list[Item]] = []
    free: list[int] = []
    busy_until: list[tuple[float, int]] = []
    for item in sorted(items, key=span_of):
        start, stop = span_of(item)
        while busy_until and busy_until[0][0] <= start:
            heapq.heappush(free, heapq.heappop(busy_until)[1])
        if not free:
            free.append(len(lanes))
            lanes.append([])
        lane = heapq.heappop(free)
        lanes[lane].append(item)
        heapq.heappush(busy_until, (stop, lane))
    return lanes
