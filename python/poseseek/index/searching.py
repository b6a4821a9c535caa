"""Searching shards: bound every window from the codes, then score only what might win."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from poseseek._checks import FloatArray
from poseseek._core import index as _index
from poseseek._core import search as _native
from poseseek._progress import Progress, part_of
from poseseek.index import shortlists
from poseseek.index.cache import Cache, cache_for
from poseseek.index.parts import Prepared, ShardPart, frames_read
from poseseek.index.records import Shard
from poseseek.index.source_stamps import present_source
from poseseek.pose import Setup
from poseseek.retrieval.driver import Wanted
from poseseek.retrieval.plan import Plan
from poseseek.retrieval.ranking import Ranking
from poseseek.retrieval.results import Match

# Bounds take a byte for every 8 frames and query, so a batch goes over a shard in such groups.
_MOST_BOUND_BYTES = 32 << 20
_NO_BOUNDS = np.empty(0, np.float32)
# An approximate search makes one list for so many shards. Their poses may then be open together.
MOST_SHARDS_TOGETHER = 100


class Searcher:
    """A batch of queries on its way through shards. What it has found prunes the next shard."""

    def __init__(
        self,
        batch: Sequence[Wanted],
        shards: Sequence[Shard],
        exact: bool,
        threads: int,
        folder: Path | None,
    ) -> None:
        self._batch, self._shards, self._exact = batch, shards, exact
        self._threads, self._folder = threads, folder
        self.found: list[list[Match]] = [[] for _ in batch]

    def search(self, part_named: Callable[[str], ShardPart], progress: Progress) -> None:
        longest = max((shard.longest for shard in self._shards), default=0)
        done, share = 0, 1 / max(1, len(self._shards))
        for cache, shards in self._kinds():
            plans = (Plan(wanted.request, shards[0].setup, longest) for wanted in self._batch)
            prepared = [Prepared.of(plan, cache) for plan in plans]
            for group in self._groups(shards):
                progress(done * share)
                own = part_of(progress, done * share, len(group) * share)
                self._search([part_named(shard.name) for shard in group], prepared, own)
                done += len(group)

    def keep(self, number: int, matches: Iterable[Match]) -> None:
        """Merge matches into those of one query."""
        found = self.found[number]
        found += matches
        found.sort(key=lambda match: (match.distance, match.position, match.start, match.stop))
        del found[self._batch[number].most :]

    def _kinds(self) -> Iterator[tuple[Cache, list[Shard]]]:
        """The shards that have one setup and one order of their codes."""
        by_setup: dict[Setup, list[Shard]] = {}
        # A large shard gives a tight limit for the rest.
        for shard in sorted(self._shards, key=lambda shard: -shard.live_frames):
            by_setup.setdefault(shard.setup, []).append(shard)
        for setup, shards in by_setup.items():
            cache = cache_for(self._batch[0].request.matching.method, setup)
            old = [s for s in shards if s.file(cache.format_1_suffix) and not s.file(cache.suffix)]
            if len(old) < len(shards):
                yield cache, [shard for shard in shards if shard not in old]
            if old:
                yield cache.in_format_1(), old

    def _groups(self, shards: list[Shard]) -> Iterator[list[Shard]]:
        """The shards that are searched together."""
        count = math.ceil(len(shards) / MOST_SHARDS_TOGETHER)
        size = 1 if self._exact else math.ceil(len(shards) / count)
        return (shards[first : first + size] for first in range(0, len(shards), size))

    def _search(self, parts: list[ShardPart], prepared: list[Prepared], progress: Progress) -> None:
        """Each query is searched for exactly, wherever the coarse level does not serve."""
        cache, everyone = prepared[0].cache, range(len(prepared))
        pooled = [] if self._exact else [part for part in parts if part.has(cache.coarse_suffix)]
        unserved = []
        for number in everyone if pooled else ():
            own = part_of(progress, number / len(prepared), 1 / len(prepared))
            wanted = self._still_wanted(number)
            found = shortlists.approximate(pooled, prepared[number], wanted, self._threads, own)
            if found is None:
                unserved.append(number)
            self.keep(number, (self._with_id_and_source(m, part) for part, m in found or ()))
            for part in pooled:
                part.release()
        for done, part in enumerate(parts):
            if part.frames and (numbers := unserved if part in pooled else list(everyone)):
                own = part_of(progress, done / len(parts), 1 / len(parts))
                self._search_exactly(part, {number: prepared[number] for number in numbers}, own)
                part.release()

    def _search_exactly(
        self, part: ShardPart, prepared: dict[int, Prepared], progress: Progress
    ) -> None:
        numbers, step = list(prepared), max(1, 8 * _MOST_BOUND_BYTES // part.reader.shard.frames)
        for first in range(0, len(numbers), step):
            group = {number: prepared[number] for number in numbers[first : first + step]}
            bounds = self._bounds(part, group, progress)
            for number, own in group.items():
                self._rank(
                    part, number, own, bounds.get(number, _NO_BOUNDS), None if bounds else progress
                )

    def _bounds(
        self, part: ShardPart, prepared: dict[int, Prepared], progress: Progress
    ) -> dict[int, FloatArray]:
        """For the queries to which they may be of use."""
        cache = next(iter(prepared.values())).cache
        # Few recordings are quicker to score than their whole shard is to bound.
        if 8 * part.frames < part.reader.shard.frames or not part.has(cache.suffix):
            return {}
        searches = {}
        for number, own in prepared.items():
            _, most, likely = self._still_wanted(number)
            if not own.bounds:
                continue
            if most * own.longest_window > part.frames:
                if math.isinf(likely):
                    continue  # nearly every frame is scored anyway
            elif len(self.found[number]) < most:
                likely = min(likely, shortlists.likely_distance(part, own, most, self._threads))
            searches[number] = own.bounds, likely, most
        if not searches:
            return {}
        rows = _index.lower_bounds([*searches.values()], part.codes(cache), self._threads, progress)
        return dict(zip(searches, rows, strict=True))

    def _rank(
        self,
        part: ShardPart,
        number: int,
        prepared: Prepared,
        bounds: FloatArray,
        progress: Progress | None,
    ) -> None:
        """Only the frames that the search has read are checked against their checksums."""
        (request, most, limit), plan = self._still_wanted(number), prepared.plan
        extents = np.minimum(part.extents, len(part.joints))
        native = _native.Ranking(plan.native(), part.joints, extents, bounds, limit)
        ranking = Ranking(request, native, part.__getitem__, lambda _: plan, self._threads)
        try:
            matches = ranking.take(most, limit, progress)
        finally:  # also after an error, which damaged poses may have caused
            part.check_read(frames_read(request, native, ranking))
        self.keep(number, (self._with_id_and_source(match, part) for match in matches))

    def _still_wanted(self, number: int) -> Wanted:
        """Once there are enough matches, only those that beat the last are."""
        wanted, found = self._batch[number], self.found[number]
        full = len(found) == wanted.most
        return wanted._replace(max_distance=found[-1].distance) if full else wanted

    def _with_id_and_source(self, match: Match, part: ShardPart) -> Match:
        row = part.reader.row(int(part.places[match.position, 0]))
        match.position, match.source = row.id, present_source(row.label, self._folder)
        return match
