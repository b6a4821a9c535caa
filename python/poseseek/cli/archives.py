"""What the commands need in order to use an index: filters, a cluster, and searching it."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import poseseek
from poseseek._index_files import CATALOGUE, JOURNAL
from poseseek.cli.terminal import complain
from poseseek.io.errors import extra_module

if TYPE_CHECKING:
    from poseseek import Index

Only = Annotated[
    list[str] | None, Option("--only", help="In an index, names such as 'day2/*'. Repeatable.")
]
Exclude = Annotated[
    list[str] | None, Option("--exclude", help="In an index, names to leave out. Repeatable.")
]
Where = Annotated[
    list[str] | None,
    Option("--where", help="In an index, metadata such as subject=s01. Repeatable."),
]
Scheduler = Annotated[
    str | None, Option("--scheduler", help="Run on Dask, such as tcp://127.0.0.1:8786.")
]


def opened(folder: Path, create: bool = False) -> "Index":
    return poseseek.Index(folder, create=create)


def is_index(path: Path) -> bool:
    """Whether a folder is an index. This avoids importing `poseseek.index`, which is slow."""
    return (path / CATALOGUE).is_file() or (path / "shards" / JOURNAL).is_file()


def keys_and_values(texts: Sequence[str], option: str) -> dict[str, str]:
    """Parse the KEY=VALUE texts of a repeated option."""
    for text in texts:
        if not text.partition("=")[0] or "=" not in text:
            raise ValueError(f"{option} must be like subject=s01, got {text!r}")
    return dict(text.split("=", 1) for text in texts)


def filters(
    index: "Index",
    only: Sequence[str] | None,
    where: Sequence[str] | None,
    exclude: Sequence[str] | None = None,
) -> tuple[list[str] | None, Callable[[dict[str, Any]], bool] | None]:
    """Turn --only, --where and --exclude into the `include` and `where` of `Index.search`.

    A value on the command line is text, so `day=2` matches both the text "2" and the number 2.
    """
    wanted = keys_and_values(where or (), "--where")

    def is_wanted(metadata: dict[str, Any]) -> bool:
        return all(
            key in metadata and text in (metadata[key], json.dumps(metadata[key]))
            for key, text in wanted.items()
        )

    names = None
    if only or exclude:
        every = index.names
        taken, left_out = _names_matching(every, only or ()), _names_matching(every, exclude or ())
        names = [name for name in every if (name in taken or not only) and name not in left_out]
    return names, is_wanted if wanted else None


def _names_matching(names: Sequence[str], patterns: Sequence[str]) -> set[str]:
    found: set[str] = set()
    for pattern in patterns:
        spellings = {pattern, Path(pattern).as_posix()}
        own = {n for n in names for text in spellings if n == text or fnmatchcase(n, text)}
        if not own:
            complain("warning", f"no name in the index fits {pattern!r}")
        found |= own
    return found


@contextmanager
def client_of(scheduler: str | None) -> Iterator[Any]:
    """A Dask client that is connected to the scheduler, or None without one."""
    if scheduler is None:
        yield None
        return
    distributed = extra_module("distributed", "--scheduler", "distributed")
    with distributed.Client(scheduler, timeout=20, set_as_default=False) as client:
        yield client
