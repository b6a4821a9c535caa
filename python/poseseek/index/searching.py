"""Searching shards: bound every window from the codes, then score only what might win."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from poseseek._checks import FloatArray
from poseseek._core import index as _index
from poseseek._core import search as _native
from poseseek._progress import Progress
from poseseek.index.cache import cache_for
from poseseek.index.reader import ShardReader
from poseseek.index.source_stamps import present_source
from poseseek.pose import PoseSequence, Setup
from poseseek.retrieval.driver import Wanted
from poseseek.retrieval.plan import Plan, Request
from poseseek.retrieval.ranking import Ranking
from poseseek.retrieval.results import Match

# Bounds take a byte for every 8 frames and query, so a batch goes over a shard in such groups.
_MOST_BOUND_BYTES = 32 << 20
_NO_BOUNDS = np.empty(0, np.float32)

Ids = NDArray[np.int64]


class ShardPart:
    """Some of a shard's recordings, by position. `ids` None means all of them."""

    def __init__(self, reader: ShardReader, ids: Ids | None) -> None:
        self.reader = reader
        # (id, first frame, frames) for each.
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

    def best(
        self,
        wanted: Wanted,
        plan: Plan,
        bounds: FloatArray,
        threads: int,
        progress: Progress | None,
    ) -> list[Match]:
        """Only the frames that the search has read are checked against their checksums."""
        request, most, limit = wanted
        if len(self.joints) < self.reader.shard.frames:  # the file is cut short
            self.reader.check_frames(np.cumsum(self.places[:, 1:], axis=1))
        extents = np.minimum(self.places[:, 1:], len(self.joints))
        native = _native.Ranking(plan.native(), self.joints, extents, bounds, limit)
        ranking = Ranking(request, native, self.__getitem__, lambda position: plan, threads)
        try:
            return ranking.take(most, limit, progress)
        finally:  # also after an error, which damaged poses may have caused
            if ranking.judge.sampled:
                sampled = np.array(ranking.judge.sampled)
                self.reader.check_frames(self.places[sampled[:, 0], 1:2] + sampled[:, 1:])
            if len(read := native.frames_read()):
                # Counter-examples are looked for on either side of a match too.
                margin = self.reader.shard.longest if request.counter_examples else 0
                _, first, frames = self.places[read[:, 0]].T
                ranges = np.minimum(np.maximum(read[:, 1:] + [-margin, margin], 0), frames[:, None])
                self.reader.check_frames(first[:, None] + ranges)


class Searcher:
    """A batch of queries on its way through shards. What it has found prunes the next shard."""

    def __init__(
        self, batch: Sequence[Wanted], longest: int, threads: int, folder: Path | None
    ) -> None:
        self._batch, self._longest, self._threads, self._folder = batch, longest, threads, folder
        self._prepared: dict[Setup, list[tuple[Plan, list[_index.Bound]]]] = {}
        self.found: list[list[Match]] = [[] for _ in batch]

    def search(self, part: ShardPart, progress: Progress | None = None) -> None:
        if not len(part.places):
            return
        shard = part.reader.shard
        if shard.setup not in self._prepared:
            self._prepared[shard.setup] = [
                self._prepare(w.request, shard.setup) for w in self._batch
            ]
        prepared = self._prepared[shard.setup]
        codes = None
        # Few recordings are quicker to score than their whole shard is to bound.
        if 8 * part.places[:, 2].sum() >= shard.frames:
            codes = part.reader.codes(
                cache_for(self._batch[0].request.matching.method, shard.setup)
            )
        step = max(1, 8 * _MOST_BOUND_BYTES // max(1, shard.frames))
        for first in range(0, len(prepared), step):
            group = range(first, min(first + step, len(prepared)))
            bounded = {number: own for number in group if (own := prepared[number][1])}
            bounds = {}
            if codes is not None and bounded:
                rows = _index.lower_bounds(list(bounded.values()), codes, self._threads, progress)
                bounds = dict(zip(bounded, rows, strict=True))
            for number in group:
                matches = part.best(
                    self._still_wanted(number),
                    prepared[number][0],
                    bounds.get(number, _NO_BOUNDS),
                    self._threads,
                    None if bounds else progress,
                )
                self.keep(number, (self._with_id_and_source(match, part) for match in matches))

    def keep(self, number: int, matches: Iterable[Match]) -> None:
        """Merge matches into those of one query."""
        found = self.found[number]
        found += matches
        found.sort(key=lambda match: (match.distance, match.position, match.start, match.stop))
        del found[self._batch[number].most :]

    def _prepare(self, request: Request, setup: Setup) -> tuple[Plan, list[_index.Bound]]:
        """The bounds are of use only if every variant has one."""
        plan = Plan(request, setup, self._longest)
        codebook = cache_for(request.matching.method, setup).codebook
        bounds = [_index.Bound.of(variant.pattern, codebook) for variant in plan.variants]
        possible = [bound for bound in bounds if bound is not None]
        return plan, possible if len(possible) == len(bounds) else []

    def _still_wanted(self, number: int) -> Wanted:
        """Once there are enough matches, only those that beat the last are."""
        wanted, found = self._batch[number], self.found[number]
        full = len(found) == wanted.most
        return wanted._replace(max_distance=found[-1].distance) if full else wanted

    def _with_id_and_source(self, match: Match, part: ShardPart) -> Match:
        row = part.reader.row(int(part.places[match.position, 0]))
        match.position, match.source = row.id, present_source(row.label, self._folder)
        return match
