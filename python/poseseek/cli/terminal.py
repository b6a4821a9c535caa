"""Results go to standard output; progress, warnings and errors go to standard error."""

import io
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from poseseek._platform import use_posix_streams


@contextmanager
def standard_streams() -> Iterator[None]:
    """Prepares the streams for a command, and raises if its output could not be written."""
    use_posix_streams()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # names that its encoding lacks
    try:
        yield
    finally:
        try:
            print(end="", flush=True)
        except OSError:
            # Python flushes once more at exit, and would print that failure too.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            raise


def plain(text: object) -> str:
    """Text on one line, with characters that a terminal would act on spelled out."""
    line = " ".join(str(text).splitlines())
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in line)


def complain(kind: str, message: object) -> None:
    """Print a line such as "warning: ..." or "wrote: ..." to standard error."""
    print(f"{kind}: {plain(message)}", file=sys.stderr)


def print_table(
    columns: Sequence[str], rows: Iterable[Sequence[object]], text: Sequence[str] = ()
) -> None:
    """Columns are right-aligned unless named in `text`. No cell is cut short or read as markup."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, header_style="bold", pad_edge=False)
    for column in columns:
        table.add_column(
            Text(plain(column)), justify="left" if column in text else "right", overflow="fold"
        )
    for row in rows:
        table.add_row(*(Text(plain(cell)) for cell in row))
    Console(width=None if sys.stdout and sys.stdout.isatty() else 100_000).print(table)


@contextmanager
def progress(label: str) -> Iterator[Callable[[float], None]]:
    """Gives a function that takes the finished share. The bar shows only on a terminal."""
    if not sys.stderr.isatty():
        yield lambda share: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bars:
        task = bars.add_task(escape(plain(label)), total=1.0)
        yield lambda share: bars.update(task, completed=share)
