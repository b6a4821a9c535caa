"""Callbacks that are told the finished share of long work."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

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


@contextmanager
def reporting(progress: Progress | None, verbose: bool) -> Iterator[Progress]:
    """A callback that tells `progress`, and with `verbose` also draws a bar on standard error."""
    tell = or_silent(progress)
    if not verbose:
        yield tell
        return
    import rich.console
    import rich.progress

    with rich.progress.Progress(console=rich.console.Console(stderr=True)) as bar:
        task = bar.add_task("Fitting", total=1.0)

        def show(share: float) -> None:
            bar.update(task, completed=share)
            tell(share)

        yield show
