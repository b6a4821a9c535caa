"""Tells how much of a fit is done."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

Progress = Callable[[float], object]


def unheard(share: float) -> None:
    """The progress of work that nobody follows."""


def part(progress: Progress, start: float, stop: float) -> Progress:
    """The progress of a step that takes the whole from `start` to `stop`."""
    return lambda share: progress(start + (stop - start) * share)


@contextmanager
def reporting(progress: Progress | None, verbose: bool) -> Iterator[Progress]:
    tell = progress or unheard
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
