"""Pieces an index together when neither its catalogue nor its journal is whole."""

import dataclasses
from collections.abc import Iterable, Iterator
from itertools import pairwise

from poseseek.index import sqlite_recovery
from poseseek.index.files import Folder
from poseseek.index.journal import Contents, Head
from poseseek.index.records import (
    BLOCK_BYTES,
    POSES,
    Label,
    Row,
    Shard,
    checksum,
    membership,
    text_checksum,
)


class Salvage:
    """`contents` is what was found, and `losses` has a line for each thing that was not."""

    def __init__(self, catalogue: bytes, logged: Contents, files: Folder) -> None:
        """`logged` is what is left of the journal."""
        self._files, self.contents = files, Contents()
        self.losses: list[str] = []
        recovered = list(sqlite_recovery.rows_in(catalogue))
        labelled = {row.id for row, _ in recovered} | logged.rows.keys()
        recovered += [
            each for each in sqlite_recovery.bare_rows_in(catalogue) if each[0].id not in labelled
        ]
        known = [row for row, _ in recovered] + list(logged.rows.values())
        removed = {row.id for row, is_removed in recovered if is_removed} | logged.removed
        shards = self._latest([*sqlite_recovery.shards_in(catalogue), *logged.shards.values()])
        shards = {name: shard for name, shard in shards.items() if name not in logged.dropped}
        rows = {row.id: row for row in known if row.shard in shards and row.id in labelled}
        rows |= _fitting([row for row in known if row.id not in labelled], rows.values(), shards)
        # Of rows with one name and person, the later has replaced the earlier.
        live = {row.label[:2]: id for id, row in sorted(rows.items()) if id not in removed}
        self._live = set(live.values())
        self._next_id = max(logged.head.next_id, max((row.id + 1 for row in known), default=0))
        by_shard: dict[str, list[Row]] = {name: [] for name in shards}
        for row in rows.values():
            by_shard[row.shard].append(row)
        for name, own in by_shard.items():
            self._add(shards[name], sorted(own, key=lambda row: (row.first, row.id)))
        if bare := [rows[id].name for id in sorted(self._live - labelled)]:
            self.losses.append(
                f"{len(bare):,} recording(s), such as {bare[0]!r}, have lost their metadata and "
                "source; those named recovered/... have lost their names too"
            )
        if left := {row.name for row in known if row.id not in rows and row.id not in removed}:
            self.losses.append(
                f"{len(left):,} recording(s), such as {min(left)!r}, are left out, because their "
                "shard or its skeleton and frame rate are lost"
            )
        records = [shard.to_json() for _, shard in sorted(self.contents.shards.items())]
        head = logged.head.generation + 1, self._next_id
        self.contents.head = Head(*head, text_checksum(*head, records))

    def _latest(self, records: Iterable[Shard]) -> dict[str, Shard]:
        """The newest record of each shard whose poses still exist.

        A newer record has more frames, or as many with fewer in use.
        """
        sound = sorted(filter(_is_plausible, records), key=lambda s: (s.frames, -s.live_frames))
        return {s.name: s for s in sound if not s.frames or len(self._poses(s, 1))}

    def _poses(self, shard: Shard, frames: int) -> memoryview:
        return self._files.find(f"{shard.name}.{POSES}", frames * shard.frame_bytes).view().data

    def _add(self, shard: Shard, known: list[Row]) -> None:
        """`known` are the shard's rows in order, with the removed ones."""
        rows = [row for row in known if row.id in self._live]
        frames = max([shard.frames, *(row.first + row.frames for row in known)])
        if _members(rows) != shard.members:
            gaps = list(_gaps(known, frames))
            if gaps and sum(row.frames for row in rows) < shard.live_frames:
                self._add_unnamed(shard, gaps)
            else:
                self.losses.append(
                    f"the list of recordings in shard {shard.name} fails its checksum, so some "
                    "that were removed may be back"
                )
        self._store(shard, frames, rows)

    def _add_unnamed(self, shard: Shard, gaps: list[tuple[int, int]]) -> None:
        """Copies them to a new shard, since ids must rise along a shard and theirs are lost."""
        name = f"{checksum(shard.name.encode()):016x}"
        rows, size = [], 0
        for first, stop in gaps:
            data = self._poses(shard, stop)[first * shard.frame_bytes :]
            if frames := len(data) // shard.frame_bytes:
                self._files.write(f"{name}.{POSES}", size * shard.frame_bytes, data)
                label = Label.of(f"recovered/{shard.name}-{first}", None)
                rows.append(Row(self._next_id, name, size, frames, label))
                self._next_id, size = self._next_id + 1, size + frames
                self.losses.append(
                    f"{frames:,} frames are now {rows[-1].name!r}: their names, metadata and the "
                    "cuts between them are lost, and they may include removed recordings"
                )
        if rows:
            self._files.sync({f"{name}.{POSES}"}, new=True)
            self._store(dataclasses.replace(shard, name=name), size, rows)

    def _store(self, shard: Shard, frames: int, rows: list[Row]) -> None:
        """Record a recovered shard with new checksums. Its codes are left out."""
        data, size = self._poses(shard, frames), frames * shard.frame_bytes
        whole = size // BLOCK_BYTES
        *blocks, tail = (
            checksum(data[n * BLOCK_BYTES : (n + 1) * BLOCK_BYTES]) for n in range(whole + 1)
        )
        if len(data) < size:  # so that reading names the recordings that are cut short
            blocks[len(data) // BLOCK_BYTES :], tail = [], -1
        self.contents.blocks |= {(f"{shard.name}.{POSES}", n): v for n, v in enumerate(blocks)}
        self.contents.rows |= {row.id: row for row in rows}
        self.contents.shards[shard.name] = dataclasses.replace(
            shard,
            frames=frames,
            longest=max((row.frames for row in rows), default=0),
            recordings=len(rows),
            live_frames=sum(row.frames for row in rows),
            members=_members(rows),
            files=((POSES, size, tail),),
        )


def _is_plausible(shard: Shard) -> bool:
    _, dimensions, up, fps = shard.setup
    counts = shard.frames, shard.live_frames, shard.members, dimensions
    return (
        all(isinstance(count, int) for count in counts)
        and up in [sign + axis for sign in "+-" for axis in "xyz"[:dimensions]]
        and isinstance(fps, float)
        and fps > 0
        and (shard.file(POSES) or (-1,))[0] == shard.frames * shard.frame_bytes
    )


def _fitting(bare: list[Row], sound: Iterable[Row], shards: dict[str, Shard]) -> dict[int, Row]:
    """Rows without a checksum count if, with ids that rise, they fill a gap exactly."""
    starting = {(row.shard, row.first): row for row in bare if row.frames > 0}
    by_shard: dict[str, list[Row]] = {name: [] for name in shards}
    for row in sorted(sound, key=lambda row: (row.first, row.id)):
        by_shard[row.shard].append(row)
    fitting: dict[int, Row] = {}
    for name, own in by_shard.items():
        for first, stop in _gaps(own, shards[name].frames):
            chain: list[Row] = []
            while first < stop and (name, first) in starting:
                chain.append(starting[name, first])
                first += chain[-1].frames
            if first == stop and all(a.id < b.id for a, b in pairwise(chain)):
                fitting |= {row.id: row for row in chain}
    return fitting


def _members(rows: list[Row]) -> int:
    return membership([(row.id, row.first, row.frames) for row in rows])


def _gaps(rows: list[Row], frames: int) -> Iterator[tuple[int, int]]:
    """The (first, stop) of frames that none of these rows has."""
    starts = [row.first for row in rows] + [frames]
    stops = [0] + [row.first + row.frames for row in rows]
    return ((stop, start) for stop, start in zip(stops, starts, strict=True) if stop < start)
