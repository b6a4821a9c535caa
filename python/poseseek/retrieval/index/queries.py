"""A search of a whole index: which recordings, on which machines, and up to what distance."""

import json
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from poseseek._progress import Progress, part_of
from poseseek.retrieval import threshold
from poseseek.retrieval.features import Layout
from poseseek.retrieval.index import cluster
from poseseek.retrieval.index.catalogue import State
from poseseek.retrieval.index.records import Row, plain
from poseseek.retrieval.index.searching import Ids, InOrder, Searcher, Selected, Wanted
from poseseek.retrieval.index.store import Store
from poseseek.retrieval.match import Match
from poseseek.retrieval.plan import suited_layouts
from poseseek.retrieval.request import Request

Names = str | Iterable[str]
Where = Mapping[str, Any] | Callable[[dict[str, Any]], object]


class Filter:
    def __init__(
        self, include: Names | None = None, exclude: Names | None = (), where: Where | None = None
    ) -> None:
        self._include = None if include is None else name_set(include)
        self._exclude = name_set(() if exclude is None else exclude)
        if not (where is None or callable(where) or isinstance(where, Mapping)):
            raise TypeError(f"where must be a dict or a function of the metadata, got {where!r}")
        self._where = plain(where) if isinstance(where, Mapping) else where
        self.takes_all = include is None and not self._exclude and where is None

    def takes(self, row: Row) -> bool:
        name = row.label.name
        if name in self._exclude or not (self._include is None or name in self._include):
            return False
        if self._where is None:
            return True
        metadata = json.loads(row.label.metadata)
        if callable(self._where):
            return bool(self._where(metadata))
        return all(key in metadata and metadata[key] == value for key, value in self._where.items())


def name_set(names: Names) -> set[str]:
    """As they are stored."""
    listed = list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    for name in listed:
        if not isinstance(name, str):
            raise TypeError(f"a recording's name must be text, got {name!r:.80}")
    return set(map(json.dumps, listed))


def rising(progress: Progress) -> Progress:
    """Stands still while work is done again, as for another query or after a compaction."""
    highest = 0.0

    def report(share: float) -> object:
        nonlocal highest
        highest = max(highest, min(share, 1.0))
        return progress(highest)

    return report


@dataclass
class Queries:
    """Searches of one state of an index."""

    store: Store
    state: State
    ids: dict[str, Ids | None]  # by shard; None means all of its recordings
    threads: int
    client: Any

    @staticmethod
    def select(store: Store, chosen: Filter) -> tuple[State, dict[str, Ids | None]]:
        if chosen.takes_all:
            state = store.state()
            return state, {name: None for name, shard in state.shards.items() if shard.recordings}
        state, rows = store.listing()
        ids: dict[str, list[int]] = {}
        for row in filter(chosen.takes, rows):
            ids.setdefault(row.shard, []).append(row.id)
        return state, {name: np.array(own) for name, own in ids.items()}

    def by_suitability(self, requests: Sequence[Request]) -> Iterator[tuple[list[int], "Queries"]]:
        """The requests' numbers in groups, each with the shards that they can be compared with."""
        shards = self.state.shards
        names = {shards[name].layout: partial(self._first_name, name) for name in self.ids}
        groups: dict[frozenset[Layout], list[int]] = {}
        for number, request in enumerate(requests):
            groups.setdefault(frozenset(suited_layouts(request, names)), []).append(number)
        for layouts, numbers in groups.items():
            ids = {name: own for name, own in self.ids.items() if shards[name].layout in layouts}
            yield numbers, replace(self, ids=ids)

    def _first_name(self, shard: str) -> str | None:
        return self._selected(shard)[0].name

    def run(self, batch: Sequence[Wanted], report: Progress) -> list[list[Match]]:
        shards = [self.state.shards[name] for name in self.ids]
        longest = max((shard.longest for shard in shards), default=0)
        searcher = Searcher(batch, longest, self.threads, self.store.folder)
        if self.client is not None:
            folder, state = cluster.shared_folder(self.store), self.state._replace(shards={})
            calls = [(folder, s, state, self.ids[s.name], batch, self.threads or 1) for s in shards]
            for found in cluster.run(self.client, cluster.search_shard, calls, report):
                searcher.merge(found)
            return searcher.found
        for number, name in enumerate(self.ids):
            report(number / len(shards))
            searcher.search(
                self._selected(name), part_of(report, number / len(shards), 1 / len(shards))
            )
        return searcher.found

    def suggested_threshold(self, request: Request, progress: Progress) -> float:
        nearest = threshold.nearest_other(
            lambda count: self.run([Wanted(request, count, math.inf)], progress)[0]
        )
        everything = InOrder([self._selected(name) for name in self.ids])
        return threshold.for_collection(request, everything.lengths, everything.excerpt, nearest)

    def _selected(self, name: str) -> Selected:
        return Selected(self.store.reader(self.state.shards[name], self.state), self.ids[name])
