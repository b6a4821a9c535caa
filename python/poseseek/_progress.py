"""Callbacks that are told the finished share of long work."""

from collections.abc import Callable

Progress = Callable[[float], object]


def or_silent(progress: Progress | None) -> Progress:
    return progress or (lambda share: None)


def part_of(progress: Progress, before: float, size: float) -> Progress:
    """For a step that makes up `size` of the whole, after `before` is done."""
    return lambda share: progress(before + share * size)


def rising(progress: Progress) -> Progress:
    """Stands still while work is done again, as for another query or after a compaction."""
    highest = 0.0

    def report(share: float) -> object:
        nonlocal highest
        highest = max(highest, min(share, 1.0))
        return progress(highest)

    return report
