"""Tasks for Dask workers that see the index's folder under the same path. Dask is never imported:
a client is only asked to submit, and a task that is lost with its worker is run again."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from poseseek._progress import Progress
from poseseek.retrieval.index.catalogue import State
from poseseek.retrieval.index.records import Shard
from poseseek.retrieval.index.searching import Ids, Searcher, Selected, Wanted
from poseseek.retrieval.index.store import Labelled, Store
from poseseek.retrieval.index.writer import Written
from poseseek.retrieval.match import Match

_Result = TypeVar("_Result")


def shared_folder(store: Store) -> Path:
    if store.folder is None:
        raise ValueError(
            "client= needs an index in a folder that the workers see, got one in memory"
        )
    return store.folder


class _Task:
    """Keeps Dask from looking into the arguments, which it would rebuild as plain containers."""

    def __init__(self, function: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
        self.function, self.arguments = function, arguments


def _poseseek(task: _Task) -> Any:
    return task.function(*task.arguments)


def _check(client: Any) -> None:
    if not hasattr(client, "submit"):
        raise TypeError(f"client must be a dask.distributed.Client, got {type(client).__name__}")


def run(
    client: Any,
    function: Callable[..., _Result],
    calls: Sequence[tuple[Any, ...]],
    progress: Progress,
) -> Iterator[_Result]:
    """The results in order."""
    _check(client)
    futures = [client.submit(_poseseek, _Task(function, call), pure=False) for call in calls]
    try:
        for number, future in enumerate(futures):
            progress(number / len(futures))
            yield future.result()
    finally:
        client.cancel(futures)


@lru_cache(maxsize=8)
def _opened(folder: Path) -> Store:
    return Store(folder, create=False)


def opened(folder: Path) -> Store:
    """A worker keeps the index open, and with it what it has mapped and checked."""
    if not folder.is_dir():
        raise FileNotFoundError(
            f"a worker does not see {folder}: it must be shared under that path"
        )
    return _opened(folder)


def search_shard(
    folder: Path, shard: Shard, state: State, ids: Ids | None, batch: Sequence[Wanted], threads: int
) -> list[list[Match]]:
    searcher = Searcher(batch, shard.longest, threads)
    searcher.search(Selected(opened(folder).reader(shard, state), ids))
    return searcher.found


def write_shards(
    client: Any, folder: Path, runs: Iterable[list[Labelled]], threads: int
) -> Iterator[Written]:
    """The recordings go straight to the workers, and only as many as those can work on at once."""
    _check(client)
    pending: deque[Any] = deque()
    at_once = max(1, sum(client.nthreads().values()))
    try:
        for recordings in runs:
            task = client.scatter(_Task(_write_shard, (folder, recordings, threads)), hash=False)
            pending.append(client.submit(_poseseek, task, pure=False))
            if len(pending) > at_once:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        client.cancel(list(pending))


def _write_shard(folder: Path, recordings: Sequence[Labelled], threads: int) -> Written:
    return opened(folder).write(recordings, threads)


def runs(
    items: Iterable[_Result], size: Callable[[_Result], int], share: int
) -> Iterator[list[_Result]]:
    """Consecutive items, in lists that end once they have reached `share`."""
    run: list[_Result] = []
    total = 0
    for item in items:
        run.append(item)
        total += size(item)
        if total >= share:
            yield run
            run, total = [], 0
    if run:
        yield run
