"""Callbacks that are told the finished share of long work."""

from collections.abc import Callable

Progress = Callable[[float], object]


def or_silent(progress: Progress | None) -> Progress:
    """The given callback, or one that does nothing."""
    return progress or (lambda share: None)


def part_of(progress: Progress, before: float, size: float) -> Progress:
    """A callback for one step, which maps its 0 to 1 onto `before` to `before + size`."""
    return lambda share: progress(before + share * size)


def rising(progress: Progress) -> Progress:
    """A callback that never reports less than before, for work that may start again from 0."""
    highest = 0.0

    def report(share: float) -> object:
        nonlocal highest
        highest = max(highest, min(share, 1.0))
        return progress(highest)

    return report
