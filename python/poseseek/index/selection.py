"""The recordings of an index that a search is to look through."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from poseseek._progress import Progress
from poseseek.index import cluster
from poseseek.index.catalogue import State
from poseseek.index.parts import Ids, Keep, ShardPart
from poseseek.index.records import Row, plain
from poseseek.index.searching import Searcher
from poseseek.index.store import Store
from poseseek.pose import Setup
from poseseek.retrieval.driver import Wanted
from poseseek.retrieval.options import SearchOptions
from poseseek.retrieval.results import Match


def chosen_rows(rows: list[Row], options: SearchOptions) -> list[Row]:
    """Those that `include`, `exclude` and `where` let through."""
    # Names are stored as JSON, and spelling the few that were given is quicker than parsing all.
    if options.include is not None:
        wanted = set(map(json.dumps, options.include))
        rows = [row for row in rows if row.label.name in wanted]
    if unwanted := set(map(json.dumps, options.exclude)):
        rows = [row for row in rows if row.label.name not in unwanted]
    if (where := options.where) is None:
        return rows
    test = where if callable(where) else partial(_has_items, plain(where))
    return [row for row in rows if test(json.loads(row.label.metadata))]


def _has_items(wanted: Mapping[str, Any], metadata: Mapping[str, Any]) -> bool:
    return all(key in metadata and metadata[key] == value for key, value in wanted.items())


@dataclass
class Selection:
    """Some recordings of one state of an index, as a `driver.Collection`."""

    store: Store
    state: State
    ids: dict[str, Ids | None]  # by shard; None means all of its recordings
    options: SearchOptions

    def __post_init__(self) -> None:
        shards = [self.state.shards[name] for name in self.ids]
        self._keep = Keep.for_search(shards, self.options.matching.method)

    @staticmethod
    def of(store: Store, state: State, options: SearchOptions) -> "Selection":
        if options.include is None and not options.exclude and options.where is None:
            filled = (name for name, shard in state.shards.items() if shard.recordings)
            return Selection(store, state, dict.fromkeys(filled), options)
        state, rows = store.listing()
        ids: dict[str, list[int]] = {}
        for row in chosen_rows(rows, options):
            ids.setdefault(row.shard, []).append(row.id)
        return Selection(store, state, {name: np.array(own) for name, own in ids.items()}, options)

    @property
    def setups(self) -> Iterable[Setup]:
        return dict.fromkeys(self.state.shards[name].setup for name in self.ids)

    def name_with(self, setup: Setup) -> str:
        shard = next(name for name in self.ids if self.state.shards[name].setup == setup)
        return str(self._part(shard)[0].name)

    def only(self, setups: frozenset[Setup]) -> "Selection":
        shards = self.state.shards
        return replace(
            self, ids={n: ids for n, ids in self.ids.items() if shards[n].setup in setups}
        )

    def best(self, batch: Sequence[Wanted], progress: Progress) -> list[list[Match]]:
        shards = [self.state.shards[name] for name in self.ids]
        threads, client, exact = self.options.threads, self.options.client, self.options.exact
        searcher = Searcher(batch, shards, exact, threads, self.store.folder)
        if client is None:
            searcher.search(self._part, progress)
            return searcher.found
        folder, state = cluster.shared_folder(self.store), self.state._replace(shards={})
        common = state, batch, exact, threads or 1, self._keep
        calls = [
            (folder, [(shard, self.ids[shard.name]) for shard in share], *common)
            for share in cluster.shares(shards, client)
        ]
        for found in cluster.run(client, cluster.search_shards, calls, progress):
            for number, matches in enumerate(found):
                searcher.keep(number, matches)
        return searcher.found

    def _part(self, shard: str) -> ShardPart:
        reader = self.store.reader(self.state.shards[shard], self.state)
        return ShardPart(reader, self.ids[shard], self._keep)
