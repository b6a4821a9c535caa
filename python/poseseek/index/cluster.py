"""Tasks for Dask workers that see the index's folder under the same path. Dask is never imported:
a client is only asked to submit, and a task that is lost with its worker is run again."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar, cast

from poseseek._progress import Progress, or_silent
from poseseek.index.catalogue import State
from poseseek.index.parts import Ids, Keep, ShardPart
from poseseek.index.records import Shard
from poseseek.index.searching import MOST_SHARDS_TOGETHER, Searcher
from poseseek.index.store import Labelled, Store
from poseseek.index.writer import Written
from poseseek.retrieval.driver import Wanted
from poseseek.retrieval.results import Match

_Result = TypeVar("_Result")
_MOST_LOST_WORKERS = 3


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


def thread_count(client: Any) -> int:
    _check(client)
    return max(1, int(sum(client.nthreads().values())))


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


def shares(shards: Sequence[Shard], client: Any) -> list[Sequence[Shard]]:
    """The shards of each task of a search. Every thread gets equally many tasks, and few, since
    a task takes Dask longer than a shard's coarse level takes to scan."""
    threads = thread_count(client)
    count = min(len(shards), threads * -(-len(shards) // (threads * MOST_SHARDS_TOGETHER)))
    by_size = sorted(shards, key=lambda shard: shard.live_frames)
    return [by_size[first::count] for first in range(count)]


def search_shards(
    folder: Path,
    chosen: Sequence[tuple[Shard, Ids | None]],
    state: State,
    batch: Sequence[Wanted],
    exact: bool,
    threads: int,
    keep: Keep,
) -> list[list[Match]]:
    store, by_name = opened(folder), {shard.name: (shard, ids) for shard, ids in chosen}

    def part_named(name: str) -> ShardPart:
        shard, ids = by_name[name]
        return ShardPart(store.reader(shard, state), ids, keep)

    searcher = Searcher(batch, [shard for shard, _ in chosen], exact, threads, folder)
    searcher.search(part_named, or_silent(None))
    return searcher.found


def write_shards(
    client: Any, folder: Path, runs: Iterable[list[Labelled]], threads: int
) -> Iterator[Written]:
    """The recordings go straight to the workers, and only as many as those can work on at once.

    So Dask has no copy of them when a worker is lost, and they are sent again from here.
    """
    at_once = thread_count(client)
    pending: deque[tuple[_Task, Any]] = deque()

    def send(task: _Task) -> Any:
        """None if the worker was lost while it received them."""
        with suppress(OSError, CancelledError):
            return client.submit(_poseseek, client.scatter(task, hash=False), pure=False)

    def result(task: _Task, future: Any) -> Written:
        for attempt in range(1 + _MOST_LOST_WORKERS):
            future = send(task) if attempt else future
            if future is not None:
                with suppress(CancelledError):
                    return cast(Written, future.result())
        raise ConnectionError("the Dask workers were lost again and again, so nothing was added")

    try:
        for recordings in runs:
            task = _Task(_write_shard, (folder, recordings, threads))
            pending.append((task, send(task)))
            if len(pending) > at_once:
                yield result(*pending.popleft())
        while pending:
            yield result(*pending.popleft())
    finally:
        client.cancel([future for _, future in pending if future is not None])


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
