"""Searching shards: bound every window from the codes, then score only what might win."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from poseseek._checks import FloatArray
from poseseek._core import index as _index
from poseseek._core import search as _native
from poseseek._progress import Progress
from poseseek.pose import PoseSequence
from poseseek.retrieval.collection import NativePlans
from poseseek.retrieval.features import Layout
from poseseek.retrieval.index.cache import cache_for
from poseseek.retrieval.index.reader import ShardReader
from poseseek.retrieval.index.stamps import present_source
from poseseek.retrieval.match import Match
from poseseek.retrieval.plan import Plan
from poseseek.retrieval.ranking import Ranking
from poseseek.retrieval.request import Request

# Bounds take a byte for every 8 frames and query, so a batch goes over a shard in such groups.
_MOST_BOUND_BYTES = 32 << 20
_NO_BOUNDS = np.empty(0, np.float32)

Ids = NDArray[np.int64]


class Wanted(NamedTuple):
    """One query of a batch."""

    request: Request
    most: int
    limit: float


class Selected:
    """Some of a shard's recordings."""

    def __init__(self, reader: ShardReader, ids: Ids | None) -> None:
        """`ids` None means all of them."""
        self.reader = reader
        self.places = (
            reader.places if ids is None else reader.places[np.isin(reader.places[:, 0], ids)]
        )
        self._joints: FloatArray | None = None

    @property
    def joints(self) -> FloatArray:
        if self._joints is None:
            self._joints = self.reader.joints()
        return self._joints

    def __getitem__(self, position: int) -> PoseSequence:
        return self.reader.sequence(self.reader.row(int(self.places[position, 0])), self.joints)


class _Bounded:
    """A selection as a collection, with one query's lower bounds."""

    def __init__(self, selected: Selected, bounds: FloatArray, limit: float) -> None:
        self._selected, self._bounds, self._limit = selected, bounds, limit
        self.layouts, self.longest = [selected.reader.shard.layout], selected.reader.shard.longest
        self._native: _native.Ranking | None = None

    def __getitem__(self, position: int) -> PoseSequence:
        return self._selected[position]

    def layout_number(self, position: int) -> int:
        return 0

    def ranking(self, plans: NativePlans) -> _native.Ranking:
        reader, places, joints = self._selected.reader, self._selected.places, self._selected.joints
        if len(joints) < reader.shard.frames:  # the file is cut short
            reader.check_frames(np.cumsum(places[:, 1:], axis=1))
        extents = np.minimum(places[:, 1:], len(joints))
        self._native = _native.Ranking(plans[0], joints, extents, self._bounds, self._limit)
        return self._native

    def check_what_was_read(self, margin: int) -> None:
        """`margin` frames more on either side were read for counter-examples."""
        if self._native is not None and len(read := self._native.frames_read()):
            _, first, frames = self._selected.places[read[:, 0]].T
            ranges = np.minimum(np.maximum(read[:, 1:] + [-margin, margin], 0), frames[:, None])
            self._selected.reader.check_frames(first[:, None] + ranges)


class Searcher:
    """A batch of queries on its way through shards. What it has found prunes the next one."""

    def __init__(
        self, batch: Sequence[Wanted], longest: int, threads: int, folder: Path | None
    ) -> None:
        self._folder = folder
        self._batch, self._longest, self._threads = batch, longest, threads
        self._prepared: dict[Layout, list[tuple[Plan, list[_index.Bound] | None]]] = {}
        self.found: list[list[Match]] = [[] for _ in batch]

    def search(self, shard: Selected, progress: Progress | None = None) -> None:
        if not len(shard.places):
            return
        layout = shard.reader.shard.layout
        if layout not in self._prepared:
            self._prepared[layout] = [
                self._prepare(wanted.request, shard) for wanted in self._batch
            ]
        prepared = self._prepared[layout]
        # Few recordings are quicker to score than their whole shard is to bound.
        worthwhile = 8 * shard.places[:, 2].sum() >= shard.reader.shard.frames
        codes = (
            shard.reader.codes(cache_for(self._batch[0].request.method, layout))
            if worthwhile
            else None
        )
        step = max(1, 8 * _MOST_BOUND_BYTES // max(1, shard.reader.shard.frames))
        for first in range(0, len(prepared), step):
            group = range(first, min(first + step, len(prepared)))
            bounded = {n: own for n in group if (own := prepared[n][1])}
            bounds = {}
            if codes is not None and bounded:
                rows = _index.lower_bounds(list(bounded.values()), codes, self._threads, progress)
                bounds = dict(zip(bounded, rows, strict=True))
            for number in group:
                own_bounds, plan = bounds.get(number, _NO_BOUNDS), prepared[number][0]
                self._rank(number, plan, shard, own_bounds, None if bounds else progress)

    def merge(self, found: Sequence[Iterable[Match]]) -> None:
        for number, matches in enumerate(found):
            self._keep(number, matches)

    def _prepare(self, request: Request, shard: Selected) -> tuple[Plan, list[_index.Bound] | None]:
        layout = shard.reader.shard.layout
        plan = Plan.naming(request, layout, self._longest, lambda: shard[0].name)
        codebook = cache_for(request.method, layout).codebook
        bounds = [_index.Bound.of(variant.pattern, codebook) for variant in plan.variants]
        possible = [bound for bound in bounds if bound is not None]
        return plan, possible if len(possible) == len(bounds) else None

    def _rank(
        self,
        number: int,
        plan: Plan,
        shard: Selected,
        bounds: FloatArray,
        progress: Progress | None,
    ) -> None:
        request, most, limit = self._batch[number]
        if len(self.found[number]) == most:
            limit = min(limit, self.found[number][-1].distance)
        bounded = _Bounded(shard, bounds, limit)
        matches: list[Match] = []
        try:
            matches = Ranking(request, bounded, self._threads, progress, [plan]).take(most, limit)
        finally:  # also after an error, which damaged poses may have caused
            bounded.check_what_was_read(bounded.longest if request.counter_examples else 0)
        self._keep(number, (self._placed(match, shard) for match in matches))

    def _placed(self, match: Match, shard: Selected) -> Match:
        row = shard.reader.row(int(shard.places[match.position, 0]))
        match.position, match.source = row.id, present_source(row.label, self._folder)
        return match

    def _keep(self, number: int, matches: Iterable[Match]) -> None:
        found = self.found[number]
        found += matches
        found.sort(key=lambda match: (match.distance, match.position, match.start, match.stop))
        del found[self._batch[number].most :]


class InOrder:
    """The selected recordings of all shards in the order of their ids, for sampling."""

    def __init__(self, shards: Sequence[Selected]) -> None:
        self._shards = shards
        places = np.concatenate([np.empty((0, 3), np.int64), *(shard.places for shard in shards)])
        self._order = np.argsort(places[:, 0])
        self._ends = np.cumsum([len(shard.places) for shard in shards])
        self.lengths = places[self._order, 2]

    def excerpt(self, position: int, frames: Callable[[PoseSequence], slice]) -> PoseSequence:
        place = int(self._order[position])
        number = int(np.searchsorted(self._ends, place, "right"))
        shard = self._shards[number]
        place -= int(self._ends[number]) - len(shard.places)
        whole = shard[place]
        chosen = frames(whole)
        shard.reader.check_frames(shard.places[place, 1] + np.array(chosen.indices(len(whole))[:2]))
        return whole[chosen]
