"""An index's catalogue and files together: consistent reads, and writes that are all or nothing."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from poseseek._core.index import CODE_FRAMES
from poseseek.pose import PoseSequence
from poseseek.retrieval.index import catalogue, writer
from poseseek.retrieval.index.cache import caches_for
from poseseek.retrieval.index.catalogue import Change, State
from poseseek.retrieval.index.database import Database
from poseseek.retrieval.index.errors import DamagedIndexError
from poseseek.retrieval.index.files import Files, Folder, Memory
from poseseek.retrieval.index.reader import ShardReader
from poseseek.retrieval.index.records import Label, Row, Shard
from poseseek.retrieval.index.writer import Kind, ShardWriter, Written

_Result = TypeVar("_Result")
Labelled = tuple[PoseSequence, Label]
# Writers keep a few megabytes each, so with more kinds than this the oldest is finished early.
_MOST_WRITERS = 16
# Readers of shards that were compacted away pile up until there are this many.
_MOST_READERS = 1024


class Store:
    def __init__(self, folder: Path | None, create: bool) -> None:
        self.folder = folder
        self.database = Database(folder, create)
        self.files: Files = Memory() if folder is None else Folder(folder)
        self._readers: dict[str, ShardReader] = {}
        self._listing: tuple[int, list[Row]] = (-1, [])
        self.state()

    def state(self) -> State:
        with self.database.transaction() as sql:
            return catalogue.read_state(sql)

    def listing(self) -> tuple[State, list[Row]]:
        with self.database.transaction() as sql:
            state, (generation, rows) = catalogue.read_state(sql), self._listing
            if generation != state.generation:
                rows = catalogue.read_all(sql, state)
                self._listing = state.generation, rows
        return state, rows

    def reader(self, shard: Shard, state: State) -> ShardReader:
        reader = self._readers.get(shard.name)
        if reader is None or reader.shard != shard:
            if len(self._readers) > max(_MOST_READERS, 2 * len(state.shards)):
                self._readers = {}
            reader = self._readers[shard.name] = ShardReader(
                self.database, self.files, shard, state
            )
        return reader

    def retrying(self, read: Callable[[], _Result]) -> _Result:
        """A shard that is compacted away in mid-read looks damaged. Then the read starts again."""
        while True:
            shards = self.state().shards.keys()
            try:
                return read()
            except DamagedIndexError:
                if self.state().shards.keys() == shards:
                    raise

    @contextmanager
    def changing(self) -> Iterator[Change]:
        """Holds the write lock. After a failure, what was written to shards is swept away."""
        began = False
        try:
            with self.database.transaction(write=True) as sql:
                change, began = Change(sql), True
                yield change
                change.finish()
        except Exception:
            if began:
                with suppress(OSError, ValueError):
                    self.sweep()
            raise

    def sweep(self) -> None:
        with self.database.transaction(write=True) as sql:
            shards = catalogue.read_state(sql).shards.values()
            self.files.sweep(
                {f"{s.name}.{suffix}": size for s in shards for suffix, size, _ in s.files}
            )

    def write(
        self, recordings: Iterable[Labelled], threads: int, change: Change | None = None
    ) -> Written:
        """To new shards or, within a change, onto shards that still have room."""
        written = Written()
        roomy = _with_room(change.before.shards.values()) if change else {}
        writers: dict[Kind, ShardWriter] = {}
        for sequence, label in recordings:
            kind = writer.kind_of(sequence)
            if kind not in writers:
                if len(writers) >= _MOST_WRITERS:
                    writers.pop(next(iter(writers))).finish(threads)
                shard = roomy.pop(kind, None)
                resumed = self._resume(shard, change, written) if shard and change else None
                writers[kind] = resumed or ShardWriter.new(self.files, written, kind)
            writers[kind].append(sequence, label)
            if writers[kind].frames >= writer.SHARD_FRAMES:
                writers.pop(kind).finish(threads)
        for unfinished in writers.values():
            unfinished.finish(threads)
        return written

    def _resume(self, shard: Shard, change: Change, written: Written) -> ShardWriter | None:
        if not all(shard.file(cache.suffix) for cache in caches_for(shard.layout)):
            return None
        coded = shard.frames - shard.frames % CODE_FRAMES
        last = change.sql.execute(
            "SELECT coalesce(max(first), 0) FROM recordings WHERE shard = ? AND first <= ?",
            (shard.name, coded),
        ).fetchone()[0]
        rows = catalogue.read_rows(
            change.sql, "shard = ? AND first >= ? AND removed = 0", shard.name, last
        )
        try:
            return ShardWriter(
                self.files, written, shard, [(row.first, row.frames) for row in rows]
            )
        except DamagedIndexError:
            return None  # damage elsewhere is no reason to refuse a new recording

    def register(self, change: Change, written: Written, replace: bool) -> list[str]:
        """Enters what was written under new ids, and returns the names."""
        change.store(written.shards, written.blocks)
        rows, seen, names = [], set(), set()
        for row in written.rows:
            unnamed = row.label.name == "null"
            label = (
                row.label._replace(name=json.dumps(f"#{change.next_id}")) if unnamed else row.label
            )
            row = row._replace(id=change.next_id, label=label)
            change.next_id += 1
            if label.name not in names and (earlier := catalogue.named(change.sql, row.name)):
                if unnamed or not replace:
                    raise ValueError(
                        f"the index already has {row.name!r}; remove it first, or pass replace=True"
                    )
                change.remove(earlier)
            if label[:2] in seen:
                raise ValueError(
                    f"each recording needs a name of its own, got {_spelled(row)} twice"
                )
            seen.add(label[:2])
            names.add(label.name)
            rows.append(row)
        change.insert(rows)
        return [row.name for row in rows]


def _with_room(shards: Iterable[Shard]) -> dict[Kind, Shard]:
    return {(s.layout, s.dtype): s for s in shards if s.frames < writer.SHARD_FRAMES}


def _spelled(row: Row) -> str:
    return repr(row.name) + ("" if row.person is None else f" (person {row.person})")
