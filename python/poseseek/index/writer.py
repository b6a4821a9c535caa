"""Appends recordings to shards. Nothing counts until the catalogue commits it."""

import dataclasses
import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from poseseek import _checks
from poseseek._core import index as _native
from poseseek.index.cache import Cache, caches_for
from poseseek.index.errors import DamagedIndexError
from poseseek.index.files import Bytes, Files
from poseseek.index.reader import as_joints
from poseseek.index.records import BLOCK_BYTES, POSES, Label, Row, Shard, checksum
from poseseek.pose import PoseSequence, Setup

# A shard takes no more recordings once it has this many frames. It is the unit of a task.
SHARD_FRAMES = 1 << 20
_CHUNK_BYTES = 8 << 20

Kind = tuple[Setup, str]


def kind_of(sequence: PoseSequence) -> Kind:
    return sequence.setup, sequence.joints.dtype.newbyteorder("<").str


def check_storable(sequence: PoseSequence) -> None:
    """One recording that no search can read would make every search of the index fail."""
    joints = sequence.joints
    if joints.size:
        largest = max(joints.max(), -joints.min())
        if np.isnan(largest):
            largest = max(np.fmax.reduce(joints, None), -np.fmin.reduce(joints, None))
        if largest >= _native.LARGEST_COORDINATE:
            raise _checks.overflow_error(joints, f"recording {sequence.name!r}")
    caches_for(sequence.setup)


@dataclass
class Written:
    """What the catalogue has to learn. The rows have no ids yet."""

    shards: list[Shard] = field(default_factory=list)
    blocks: list[tuple[str, int, int]] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)

    @staticmethod
    def joined(parts: Iterable["Written"]) -> "Written":
        whole = Written()
        for part in parts:
            whole.shards += part.shards
            whole.blocks += part.blocks
            whole.rows += part.rows
        return whole


class _Appender:
    """The end of one file, with the checksums of its blocks."""

    def __init__(self, files: Files, shard: Shard, suffix: str, written: Written) -> None:
        self._files, self._written, self.name = files, written, f"{shard.name}.{suffix}"
        self.size, expected = shard.file(suffix) or (0, checksum(b""))
        self.first_size = self._flushed = self.size
        present = files.find(self.name, self.size).view()
        self._tail = present[self.size - self.size % BLOCK_BYTES :].tobytes()
        if len(present) < self.size or checksum(self._tail) != expected:
            raise DamagedIndexError(f"shards/{self.name} fails its checksum")
        self._pending: list[Any] = []

    def append(self, array: np.ndarray[Any, Any]) -> None:
        # Small arrays are copied, because the caller may fill its array again before the flush.
        data = array.reshape(-1).view(np.uint8)
        self.size += len(data)
        is_last = self.size - self._flushed >= _CHUNK_BYTES // 2
        self._pending.append(data if is_last else data.tobytes())
        if is_last:
            self.flush()

    def contents(self) -> Bytes:
        self.flush()
        return self._files.find(self.name, self.size).view(keep=False)

    def flush(self) -> int:
        """Returns the checksum of the unfinished block."""
        if self._flushed < self.size:
            data = memoryview(b"".join([self._tail, *self._pending]))
            self._files.write(self.name, self._flushed, data[len(self._tail) :])
            whole = len(data) // BLOCK_BYTES
            self._written.blocks += [
                (
                    self.name,
                    self._flushed // BLOCK_BYTES + n,
                    checksum(data[n * BLOCK_BYTES : (n + 1) * BLOCK_BYTES]),
                )
                for n in range(whole)
            ]
            self._tail, self._pending, self._flushed = (
                bytes(data[whole * BLOCK_BYTES :]),
                [],
                self.size,
            )
        return checksum(self._tail)


class ShardWriter:
    def __init__(
        self, files: Files, written: Written, shard: Shard, extents: Iterable[tuple[int, int]] = ()
    ) -> None:
        """`extents` are the (first, frames) of the recordings that are not yet wholly in codes."""
        self._files, self._written, self._shard = files, written, shard
        self._extents = list(extents)
        self._poses = _Appender(files, shard, POSES, written)
        self._appenders = {POSES: self._poses} | {
            suffix: _Appender(files, shard, suffix, written)
            for cache in caches_for(shard.setup)
            for suffix in (cache.suffix, cache.coarse_suffix)
        }
        self.frames, self._longest = shard.frames, shard.longest

    @staticmethod
    def new(files: Files, written: Written, kind: Kind) -> "ShardWriter":
        return ShardWriter(files, written, Shard(os.urandom(8).hex(), *kind))

    def append(self, sequence: PoseSequence, label: Label) -> None:
        step = max(1, _CHUNK_BYTES // self._shard.frame_bytes)
        for first in range(0, len(sequence), step):
            chunk = sequence.joints[first : first + step]
            self._poses.append(np.ascontiguousarray(chunk, self._shard.dtype))
        self._written.rows.append(Row(-1, self._shard.name, self.frames, len(sequence), label))
        self._extents.append((self.frames, len(sequence)))
        self.frames += len(sequence)
        self._longest = max(self._longest, len(sequence))

    def flush(self) -> None:
        self._poses.flush()

    def finish(self, threads: int) -> None:
        """Caches grow by whole tiles and sections, so committed bytes never change. Only in a full
        shard, which takes no more recordings, are the last ones filled up."""
        appenders = self._appenders
        for cache in caches_for(self._shard.setup):
            self._extend_codes(cache, threads)
            self._extend_coarse(cache, threads)
        ends = tuple((suffix, each.size, each.flush()) for suffix, each in appenders.items())
        grown = [each for each in appenders.values() if each.size > each.first_size]
        self._files.sync(
            {each.name for each in grown}, new=any(each.first_size == 0 for each in grown)
        )
        self._written.shards.append(
            dataclasses.replace(self._shard, frames=self.frames, longest=self._longest, files=ends)
        )

    def _units(self, frames_each: int) -> int:
        """How many tiles or sections the shard has."""
        whole, rest = divmod(self.frames, frames_each)
        return whole + (rest > 0 and self.frames >= SHARD_FRAMES)

    def _extend_codes(self, cache: Cache, threads: int) -> None:
        codes, tiles = self._appenders[cache.suffix], self._units(_native.CODE_FRAMES)
        joints = as_joints(self._poses.contents(), self._shard)
        extents, step = np.array(self._extents), max(1, _CHUNK_BYTES // cache.tile_bytes)
        for first in range(codes.size // cache.tile_bytes, tiles, step):
            count = min(step, tiles - first)
            codes.append(
                _native.encode(
                    cache.descriptor, cache.codebook, joints, extents, first, count, threads
                )
            )

    def _extend_coarse(self, cache: Cache, threads: int) -> None:
        coarse, layout = self._appenders[cache.coarse_suffix], cache.coarse
        first, stop = coarse.size // layout.section_bytes, self._units(layout.section_frames)
        if first < stop:
            codes = self._appenders[cache.suffix].contents()
            tiles = codes.reshape(-1, cache.tile_bytes)
            each = layout.section_frames // _native.CODE_FRAMES
            coarse.append(layout.encode(tiles[first * each : stop * each], threads))
