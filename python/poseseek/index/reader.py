"""One shard in one state. Its bytes are checked block by block, the first time they are needed."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from poseseek._checks import FloatArray
from poseseek.index import catalogue
from poseseek.index.database import Database
from poseseek.index.errors import DamagedIndexError, catalogue_error
from poseseek.index.files import Bytes, Files
from poseseek.index.records import BLOCK_BYTES, POSES, Row, Shard, checksum
from poseseek.pose import PoseSequence

_MOST_NAMED = 20
_MOST_ROWS = 4096


def as_joints(data: Bytes, shard: Shard) -> FloatArray:
    whole_frames = data[: len(data) - len(data) % shard.frame_bytes]
    return whole_frames.view(shard.dtype).reshape(
        -1, len(shard.setup.skeleton.joints), shard.setup.dimensions
    )


class ShardReader:
    def __init__(
        self, database: Database, files: Files, shard: Shard, state: catalogue.State
    ) -> None:
        self._database, self._files, self.shard = database, files, shard
        self._state = state._replace(shards={})
        # By suffix: the file's stamp, and the checksums of the blocks that are still unchecked.
        self._unchecked: dict[str, tuple[object, NDArray[np.int64], NDArray[np.bool_]]] = {}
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
        return as_joints(self._view(POSES, keep)[0], self.shard)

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
        bad = self._bad_blocks(POSES, in_bytes, *self._view(POSES))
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

    def cached(self, suffix: str, keep: bool, ranges: NDArray[np.int64] | None = None) -> Bytes:
        """A cache's bytes. Those in the (first, stop) `ranges` are checked, or else all."""
        view, size = self._view(suffix, keep), self._size(suffix)
        ranges = np.array([[0, size]]) if ranges is None else np.minimum(ranges, size)
        if len(view[0]) < size or self._bad_blocks(suffix, ranges, *view):
            raise DamagedIndexError(f"{self._fault(suffix)}; it is a cache, which compact rebuilds")
        return view[0]

    def check_file(self, suffix: str) -> None:
        if suffix == POSES:
            self.check_frames([0, self.shard.frames])
        else:
            self.cached(suffix, keep=False)

    def _size(self, suffix: str) -> int:
        return (self.shard.file(suffix) or (0, 0))[0]

    def _fault(self, suffix: str) -> str:
        present, size = len(self._view(suffix)[0]), self._size(suffix)
        fault = (
            f"is missing {size - present:,} of its {size:,} bytes"
            if present < size
            else "fails its checksum"
        )
        return f"shards/{self.shard.name}.{suffix} {fault}"

    def _view(self, suffix: str, keep: bool = False) -> tuple[Bytes, object]:
        return self._files.view(f"{self.shard.name}.{suffix}", self._size(suffix), keep)

    def _bad_blocks(
        self, suffix: str, ranges: NDArray[np.int64], data: Bytes, stamp: object
    ) -> list[int]:
        stamp = stamp, len(data)
        if suffix not in self._unchecked or self._unchecked[suffix][0] != stamp:
            with self._database.transaction() as sql:
                whole = catalogue.read_blocks(
                    sql, f"{self.shard.name}.{suffix}", self._size(suffix) // BLOCK_BYTES
                )
            _, tail = self.shard.file(suffix) or (0, 0)
            self._unchecked[suffix] = stamp, np.append(whole, tail), np.ones(len(whole) + 1, bool)
        _, checksums, unchecked = self._unchecked[suffix]
        if not (len(ranges) and unchecked.any()):
            return []
        ranges = ranges[ranges[:, 0] < ranges[:, 1]]
        opening, closing = (
            np.bincount(blocks, minlength=len(unchecked) + 1)
            for blocks in (ranges[:, 0] // BLOCK_BYTES, -(-ranges[:, 1] // BLOCK_BYTES))
        )
        bad = []
        for block in np.flatnonzero((np.cumsum(opening - closing)[:-1] > 0) & unchecked).tolist():
            if checksum(data[block * BLOCK_BYTES : (block + 1) * BLOCK_BYTES]) == checksums[block]:
                unchecked[block] = False
            else:
                bad.append(block)
        return bad
