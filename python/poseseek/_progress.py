"""Callbacks that hear the finished share of long work."""

from collections.abc import Callable

Progress = Callable[[float], object]


def heard(progress: Progress | None) -> Progress:
    return progress or (lambda share: None)


def part_of(progress: Progress, before: float, size: float) -> Progress:
    """For a step that makes up `size` of the whole, after `before` is done."""
    return lambda share: progress(before + share * size)
