"""An index's catalogue and files together: consistent reads, and writes that are all or nothing."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from poseseek._core.index import CODE_FRAMES
from poseseek.index import catalogue, writer
from poseseek.index.cache import caches_for
from poseseek.index.catalogue import Change, State
from poseseek.index.database import FORMAT_VERSION, Database
from poseseek.index.errors import DamagedIndexError, ReplacedIndexError, catalogue_error
from poseseek.index.files import Files, Folder, Memory
from poseseek.index.journal_writer import JournalWriter
from poseseek.index.reader import ShardReader
from poseseek.index.records import Label, Row, Shard
from poseseek.index.writer import Kind, ShardWriter, Written
from poseseek.pose import PoseSequence

_Result = TypeVar("_Result")
Labelled = tuple[PoseSequence, Label]
# Each kind of recording has a writer. Together they hold back no more poses than this.
_MOST_PENDING_BYTES = 64 << 20
# A read that fails while the index changes, though no shard came or went, is tried this often.
_MOST_TRIES = 3
# Readers of shards that were compacted away pile up until there are this many.
_MOST_READERS = 1024


class Store:
    def __init__(self, folder: Path | None, create: bool) -> None:
        self.folder = folder
        self.database = Database(folder, create)
        self.files: Files = (
            Memory() if folder is None else Folder(folder, self.database.check_in_place)
        )
        self._readers: dict[str, ShardReader] = {}
        self._listing: tuple[object, list[Row]] = (None, [])
        self.state()

    def state(self) -> State:
        with self.database.transaction() as sql:
            return catalogue.read_state(sql)

    def listing(self) -> tuple[State, list[Row]]:
        with self.database.transaction() as sql:
            state, (listed, rows) = catalogue.read_state(sql), self._listing
            if listed != (state.head, state.stamp):
                rows = catalogue.read_all(sql, state)
                self._listing = (state.head, state.stamp), rows
        return state, rows

    def reader(self, shard: Shard, state: State) -> ShardReader:
        reader = self._readers.get(shard.name)
        if reader is None or reader.shard != shard:
            if len(self._readers) > max(_MOST_READERS, 2 * len(state.shards)):
                self._readers = {}
            reader = self._readers[shard.name] = ShardReader(
                self.database, self.files, shard, state
            )
        reader.follow(state)
        return reader

    def sequences(self, rows: list[Row]) -> list[PoseSequence]:
        """The recordings, memory-mapped, with their checksums verified."""
        state = self.state()
        return [self.sequence(row, state) for row in rows]

    def sequence(self, row: Row, state: State) -> PoseSequence:
        if row.shard not in state.shards:
            raise catalogue_error(f"the catalogue has lost shard {row.shard}")
        reader = self.reader(state.shards[row.shard], state)
        reader.check_frames([row.first, row.first + row.frames])
        return reader.sequence(row, reader.joints())

    def retrying(self, read: Callable[[State], _Result]) -> _Result:
        """Call `read` with the present state.

        A shard that is compacted or swapped away meanwhile looks damaged or lost, so it starts
        again then.
        """
        tries = 0
        while True:
            before = self.state()
            try:
                return read(before)
            except (DamagedIndexError, FileNotFoundError):
                now = self.state()
                tries += now.shards.keys() == before.shards.keys()
                if now == before or tries >= _MOST_TRIES:
                    raise

    @contextmanager
    def changing(self) -> Iterator[Change]:
        """Holds the write lock. After a failure, what was written to shards is swept away."""
        began = False
        try:
            with self._locked() as (change, journal_writer):
                if journal_writer:
                    journal_writer.upgrade(change)
                began = True
                yield change
                if change.finish() and journal_writer:
                    self.database.check_in_place()
                    journal_writer.write(change)
        except Exception as error:
            if began and not isinstance(error, ReplacedIndexError):
                with suppress(OSError, ValueError):
                    self.sweep()
            raise

    @contextmanager
    def _locked(self) -> Iterator[tuple[Change, JournalWriter | None]]:
        if not isinstance(self.files, Folder):
            with self.database.transaction(write=True) as sql:
                yield Change(sql), None
            return
        with closing(JournalWriter(self.files)) as journal_writer:
            with self.database.transaction(write=True) as sql:
                journal_writer.begin(change := Change(sql))
                yield change, journal_writer
            journal_writer.confirm()

    def sweep(self) -> None:
        with self._locked() as (change, _):
            shards = change.shards.values()
            self.files.sweep(
                {f"{s.name}.{suffix}": size for s in shards for suffix, size, _ in s.files}
            )

    def shorten_journal(self) -> None:
        """Leaves out the history, and with it the names and metadata of removed recordings."""
        with self._locked() as (change, journal_writer):
            if journal_writer:
                journal_writer.restart(change)

    def upgrade(self) -> None:
        """Brings an index of an earlier format up to date, as any change does."""
        with self.database.transaction() as sql:
            is_outdated = sql.version < FORMAT_VERSION
        if is_outdated:
            with self.changing():
                pass

    def write(
        self, recordings: Iterable[Labelled], threads: int, change: Change | None = None
    ) -> Written:
        """To new shards or, within a change, onto shards that still have room."""
        written = Written()
        roomy = _with_room(change.before.shards.values()) if change else {}
        writers: dict[Kind, ShardWriter] = {}
        pending = 0
        for sequence, label in recordings:
            kind = writer.kind_of(sequence)
            if kind not in writers:
                shard = roomy.pop(kind, None)
                resumed = self._resume(shard, change, written) if shard and change else None
                writers[kind] = resumed or ShardWriter.new(self.files, written, kind)
            writers[kind].append(sequence, label)
            if writers[kind].frames >= writer.SHARD_FRAMES:
                writers.pop(kind).finish(threads)
            pending += sequence.joints.nbytes
            if pending > _MOST_PENDING_BYTES:
                pending = 0
                for unfinished in writers.values():
                    unfinished.flush()
        for kind in list(writers):
            writers.pop(kind).finish(threads)
        return written

    def _resume(self, shard: Shard, change: Change, written: Written) -> ShardWriter | None:
        for cache in caches_for(shard.setup):
            codes = shard.file(cache.suffix)
            # Codes that are filled up beyond the poses belong to a shard that was once full.
            if codes is None or codes[0] > shard.frames * cache.planes:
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
    return {(s.setup, s.dtype): s for s in shards if s.frames < writer.SHARD_FRAMES}


def _spelled(row: Row) -> str:
    return repr(row.name) + ("" if row.person is None else f" (person {row.person})")
