"""One shard in one state. Its bytes are checked block by block, the first time they are needed."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from poseseek._checks import FloatArray
from poseseek.index import catalogue
from poseseek.index.database import Database
from poseseek.index.errors import DamagedIndexError, catalogue_error
from poseseek.index.files import Bytes, Files, Found
from poseseek.index.records import BLOCK_BYTES, POSES, Row, Shard, checksum
from poseseek.pose import PoseSequence

_MOST_NAMED = 20
_MOST_ROWS = 4096
_ROUND_OUTWARDS = np.array([0, BLOCK_BYTES - 1])  # added to a (first, stop) of bytes


def as_joints(data: Bytes, shard: Shard) -> FloatArray:
    whole_frames = data[: len(data) - len(data) % shard.frame_bytes]
    return whole_frames.view(shard.dtype).reshape(
        -1, len(shard.setup.skeleton.joints), shard.setup.dimensions
    )


class _Blocks:
    """The checksums of a file's blocks, and which have not been checked since the file changed."""

    def __init__(self, found: Found, checksums: NDArray[np.int64]) -> None:
        self.version, self._checksums = found[:2], checksums
        self._unchecked = np.arange(len(checksums))

    def bad(self, found: Found, ranges: NDArray[np.int64]) -> list[int]:
        """Of the blocks that hold these (first, stop) of bytes."""
        unchecked = self._unchecked
        if not (len(ranges) and len(unchecked)):
            return []
        ranges = ranges[ranges[:, 0] < ranges[:, 1]]
        firsts, stops = unchecked.searchsorted((ranges + _ROUND_OUTWARDS) // BLOCK_BYTES).T
        if (firsts == stops).all():
            return []
        opening, closing = (np.bincount(at, minlength=len(unchecked) + 1) for at in (firsts, stops))
        is_due = np.cumsum(opening - closing)[:-1] > 0
        if not is_due.all():
            found.prefetch((unchecked[is_due] * BLOCK_BYTES).tolist(), BLOCK_BYTES)
        data = found.view(keep=False)
        bad = [
            block
            for block in unchecked[is_due].tolist()
            if checksum(data[block * BLOCK_BYTES :][:BLOCK_BYTES]) != self._checksums[block]
        ]
        is_due[unchecked.searchsorted(bad)] = False
        self._unchecked = unchecked[~is_due]
        return bad


class ShardReader:
    def __init__(
        self, database: Database, files: Files, shard: Shard, state: catalogue.State
    ) -> None:
        self._database, self._files, self.shard = database, files, shard
        self._state = state._replace(shards={})
        self._blocks: dict[str, _Blocks] = {}  # by suffix
        self._places: NDArray[np.int64] | None = None
        self._rows: dict[int, Row] = {}

    def follow(self, state: catalogue.State) -> None:
        """Go on in another state that has the same shard. Its labels may differ."""
        if (state.head, state.stamp) != (self._state.head, self._state.stamp):
            self._state, self._rows = state._replace(shards={}), {}

    @property
    def places(self) -> NDArray[np.int64]:
        """(id, first, frames) for each recording."""
        # Not cached_property: before Python 3.12 its one lock for all readers could deadlock.
        if self._places is None:
            with self._database.transaction() as sql:
                self._places = catalogue.read_places(sql, self.shard, self._state)
        return self._places

    def row(self, id: int) -> Row:
        if (row := self._rows.get(id)) is None:
            with self._database.transaction() as sql:
                found = catalogue.read_rows(sql, "id = ? AND shard = ?", id, self.shard.name)
            if not found:
                raise catalogue_error(
                    f"the catalogue has lost a recording of shard {self.shard.name}"
                )
            if len(self._rows) >= _MOST_ROWS:
                self._rows = {}
            row = self._rows[id] = found[0]
        return row

    def joints(self, keep: bool = True) -> FloatArray:
        """Not checked, and short if the file is: call `check_frames` for what is used."""
        return as_joints(self._find(POSES).view(keep), self.shard)

    def sequence(self, row: Row, joints: FloatArray) -> PoseSequence:
        """Cut from what `joints()` gave, and not checked either."""
        skeleton, _, up, fps = self.shard.setup
        joints = joints[row.first : row.first + row.frames]
        if len(joints) < row.frames:
            self.check_frames([row.first, row.first + row.frames])
        return PoseSequence(
            joints, skeleton, fps=fps, up=up, name=row.name, person=row.person, keep_zeros=True
        )

    def check_frames(self, ranges: ArrayLike) -> None:
        """Each range is the (first, stop) of frames in the shard."""
        in_bytes = np.reshape(ranges, (-1, 2)) * self.shard.frame_bytes
        bad = self._bad_blocks(POSES, self._find(POSES), in_bytes)
        if not bad:
            return
        first, frames = self.places[:, 1:].T * self.shard.frame_bytes
        before = np.searchsorted(bad, [first // BLOCK_BYTES, -(-(first + frames) // BLOCK_BYTES)])
        ids = self.places[(before[0] < before[1]) & (frames > 0), 0].tolist()
        names = ", ".join(repr(self.row(id).name) for id in ids[:_MOST_NAMED])
        more = f" and {len(ids) - _MOST_NAMED} more" * (len(ids) > _MOST_NAMED)
        raise DamagedIndexError(
            f"{self._fault(POSES)} in the poses of "
            f"{names or 'removed recordings'}{more}; remove those and compact, "
            "unless `poseseek index repair` finds that the catalogue was at fault"
        )

    def cache(self, suffix: str) -> Found:
        """Whole, but not checked: call `check_cache` for what is used."""
        if (found := self._find(suffix)).size < self._size(suffix):
            raise self._damaged_cache(suffix)
        return found

    def check_cache(self, suffix: str, ranges: NDArray[np.int64] | None = None) -> None:
        """The bytes in these (first, stop) ranges, or else all."""
        found = self.cache(suffix)
        ranges = np.array([[0, found.size]]) if ranges is None else ranges
        if self._bad_blocks(suffix, found, ranges):
            raise self._damaged_cache(suffix)

    def check_file(self, suffix: str) -> None:
        if suffix == POSES:
            self.check_frames([0, self.shard.frames])
        else:
            self.check_cache(suffix)

    def _damaged_cache(self, suffix: str) -> DamagedIndexError:
        return DamagedIndexError(f"{self._fault(suffix)}; it is a cache, which compact rebuilds")

    def _size(self, suffix: str) -> int:
        return (self.shard.file(suffix) or (0, 0))[0]

    def _fault(self, suffix: str) -> str:
        present, size = self._find(suffix).size, self._size(suffix)
        fault = (
            f"is missing {size - present:,} of its {size:,} bytes"
            if present < size
            else "fails its checksum"
        )
        return f"shards/{self.shard.name}.{suffix} {fault}"

    def _find(self, suffix: str) -> Found:
        return self._files.find(f"{self.shard.name}.{suffix}", self._size(suffix))

    def _bad_blocks(self, suffix: str, found: Found, ranges: NDArray[np.int64]) -> list[int]:
        blocks = self._blocks.get(suffix)
        if blocks is None or blocks.version != found[:2]:
            size, tail = self.shard.file(suffix) or (0, 0)
            with self._database.transaction() as sql:
                whole = catalogue.read_blocks(
                    sql, f"{self.shard.name}.{suffix}", size // BLOCK_BYTES
                )
            checksums = np.append(whole, tail) if size % BLOCK_BYTES else whole
            blocks = self._blocks[suffix] = _Blocks(found, checksums)
        return blocks.bad(found, ranges)
