"""The two sides of a search of an index: some of a shard's recordings, and a query made ready."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from poseseek._checks import FloatArray
from poseseek._core import index as _native
from poseseek._core.search import Ranking as NativeRanking
from poseseek._windows import MAX_WINDOW_FRAMES
from poseseek.index.cache import Cache
from poseseek.index.files import MOST_MAPPED_FILES, Bytes, FileOrBytes
from poseseek.index.reader import ShardReader
from poseseek.index.records import Shard
from poseseek.pose import PoseSequence
from poseseek.retrieval.methods import MethodName
from poseseek.retrieval.plan import Plan, Request
from poseseek.retrieval.ranking import Ranking

Ids = NDArray[np.int64]
# The pages that are read from a mapped file count as the process's memory, so a level that is
# larger than this does not stay mapped.
MOST_MAPPED_BYTES = 850_000_000


class Keep(NamedTuple):
    """Which files stay mapped for the next search."""

    coarse: bool
    codes_and_poses: bool

    @staticmethod
    def for_search(shards: Sequence[Shard], method: MethodName) -> "Keep":
        def sizes(prefix: str) -> list[int]:
            files = (file for shard in shards for file in shard.files)
            return [size for suffix, size, _ in files if size and suffix.startswith(prefix)]

        coarse, codes = sizes(f"{method}coarse-"), sizes(f"{method}-")
        all_files = len(coarse) + len(codes) + len(shards)
        return Keep(
            sum(coarse) <= MOST_MAPPED_BYTES and len(coarse) <= MOST_MAPPED_FILES,
            sum(codes) <= MOST_MAPPED_BYTES and all_files <= MOST_MAPPED_FILES,
        )


class Prepared(NamedTuple):
    """A request for the shards of one setup. A list is empty unless every variant has an entry."""

    plan: Plan
    cache: Cache
    bounds: list[_native.Bound]
    coarse: list[_native.CoarseQuery]

    @staticmethod
    def of(plan: Plan, cache: Cache) -> "Prepared":
        patterns = [variant.pattern for variant in plan.variants]
        bounds = [b for each in patterns if (b := _native.Bound.of(each, cache.codebook))]
        if len(bounds) < len(patterns):
            return Prepared(plan, cache, [], [])
        coarse = [c for each in patterns if (c := _native.CoarseQuery.of(each, cache.coarse))]
        return Prepared(plan, cache, bounds, coarse if len(coarse) == len(patterns) else [])

    @property
    def longest_window(self) -> int:
        return max(bound.longest for bound in self.bounds)


class ShardPart:
    """Some of a shard's recordings, by position. `ids` None means all of them."""

    def __init__(self, reader: ShardReader, ids: Ids | None, keep: Keep) -> None:
        self.reader, self._keep = reader, keep
        # (id, first frame, frames) for each.
        self.places = (
            reader.places if ids is None else reader.places[np.isin(reader.places[:, 0], ids)]
        )
        self.frames = int(self.places[:, 2].sum())
        self._joints: FloatArray | None = None

    @property
    def joints(self) -> FloatArray:
        """Not checked, except that they hold these recordings: see `check_read`."""
        if self._joints is None:
            joints = self.reader.joints(self._keep.codes_and_poses)
            if len(joints) < self.reader.shard.frames:  # the file is cut short
                self.reader.check_frames(np.cumsum(self.places[:, 1:], axis=1))
            self._joints = joints
        return self._joints

    def release(self) -> None:
        """Unmaps the poses, unless they are to be kept. `joints` maps them again."""
        self._joints = None

    @property
    def extents(self) -> NDArray[np.int64]:
        """(first frame, frames) for each."""
        return self.places[:, 1:]

    def __getitem__(self, position: int) -> PoseSequence:
        return self.reader.sequence(self.reader.row(int(self.places[position, 0])), self.joints)

    def has(self, suffix: str) -> bool:
        """Whether the shard has this cache. It has not if another release wrote it."""
        return bool((self.reader.shard.file(suffix) or (0, 0))[0])

    def codes(self, cache: Cache) -> Bytes:
        """Tiles of codes, checked."""
        data = self.reader.cache(cache.suffix).view(self._keep.codes_and_poses)
        self.reader.check_cache(cache.suffix)
        return data.reshape(-1, cache.tile_bytes)

    def unchecked_codes(self, cache: Cache) -> FileOrBytes:
        """For reading a few chunks: call the reader's `check_cache` for those."""
        return self.reader.cache(cache.suffix).in_pieces(self._keep.codes_and_poses)

    def unchecked_sections(self, cache: Cache, most: int | None = None) -> FileOrBytes:
        """The coarse level, or its first sections."""
        size = most and most * cache.coarse.section_bytes
        return self.reader.cache(cache.coarse_suffix).in_pieces(self._keep.coarse, size)

    def check_read(self, read: NDArray[np.int64]) -> None:
        """Check the (position, first, stop) of frames that a search has read."""
        if len(read):
            _, first, frames = self.places[read[:, 0]].T
            ranges = np.minimum(np.maximum(read[:, 1:], 0), frames[:, None])
            self.reader.check_frames(first[:, None] + ranges)


def frames_read(request: Request, native: NativeRanking, ranking: Ranking) -> NDArray[np.int64]:
    """(recording, first, stop) for all that a ranking has read so far. It may reach too far."""
    read = native.frames_read().astype(np.int64)
    if request.counter_examples:  # which are looked for on either side of a match too
        read[:, 1:] += [-MAX_WINDOW_FRAMES, MAX_WINDOW_FRAMES]
    return np.concatenate([read, np.array(ranking.judge.sampled, np.int64).reshape(-1, 3)])
