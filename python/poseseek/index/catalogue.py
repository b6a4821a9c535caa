"""Reading and changing the catalogue. All that is read is checked against its checksum."""

import dataclasses
import json
import sqlite3
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from poseseek.index.database import Connection, FileStamp
from poseseek.index.errors import catalogue_error
from poseseek.index.journal import Contents, Head
from poseseek.index.records import Label, Row, Shard, membership, text_checksum

_COLUMNS = "id, shard, first, frames, name, person, metadata, source, stamp, checksum"
_parsed = lru_cache(maxsize=4096)(Shard.from_json)


class State(NamedTuple):
    """The index at one commit. A removed recording keeps its row, marked with the generation that
    removed it, so a reader can go on with an earlier state until its shard is compacted."""

    generation: int
    next_id: int
    shards: dict[str, Shard]
    checksum: int
    stamp: FileStamp | None  # tells apart copies that differ only in their recordings' labels

    @property
    def head(self) -> Head:
        return Head(self.generation, self.next_id, self.checksum)


def read_state(sql: Connection) -> State:
    heads = sql.execute("SELECT generation, next_id, checksum FROM state").fetchall()
    records = _records(sql)
    if len(heads) != 1 or heads[0][2] != text_checksum(*heads[0][:2], records):
        raise catalogue_error("the catalogue's list of shards fails its checksum")
    try:
        shards = {shard.name: shard for shard in map(_parsed, records)}
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise catalogue_error(f"the catalogue describes a shard wrongly: {error}") from None
    return State(heads[0][0], heads[0][1], shards, heads[0][2], sql.stamp)


def _records(sql: sqlite3.Connection) -> list[str]:
    return [record for (record,) in sql.execute("SELECT record FROM shards ORDER BY name")]


def read_rows(sql: sqlite3.Connection, condition: str, *values: Any) -> list[Row]:
    rows = []
    for *fields, stored in sql.execute(
        f"SELECT {_COLUMNS} FROM recordings WHERE {condition} ORDER BY id", values
    ):
        if stored != text_checksum(*fields):
            raise catalogue_error(f"the catalogue's entry for {fields[4]!s:.80} fails its checksum")
        rows.append(Row._make([*fields[:4], Label(*fields[4:])]))
    return rows


def named(sql: sqlite3.Connection, name: str) -> list[Row]:
    return read_rows(sql, "name = ? AND removed = 0", json.dumps(name))


def read_all(sql: sqlite3.Connection, state: State) -> list[Row]:
    """Every recording of the current state."""
    rows = read_rows(sql, "removed = 0")
    expected = sum(shard.members for shard in state.shards.values())
    if (membership([(row.id, row.first, row.frames) for row in rows]) - expected) % 2**64:
        raise catalogue_error("the catalogue has lost or gained recordings")
    return rows


def read_contents(sql: sqlite3.Connection, state: State) -> Contents:
    blocks = sql.execute("SELECT file, number, checksum FROM blocks")
    return Contents(
        state.head,
        dict(state.shards),
        {row.id: row for row in read_all(sql, state)},
        {(file, number): stored for file, number, stored in blocks},
    )


def read_places(sql: sqlite3.Connection, shard: Shard, state: State) -> NDArray[np.int64]:
    """The (id, first, frames) of the recordings that a shard had in that state, in order."""
    found = sql.execute(
        "SELECT id, first, frames FROM recordings WHERE shard = ? AND id < ? "
        "AND (removed = 0 OR removed > ?) ORDER BY first, id",
        (shard.name, state.next_id, state.generation),
    )
    try:
        places = np.fromiter(chain.from_iterable(found), np.int64).reshape(-1, 3)
        if membership(places) == shard.members and (np.diff(places[:, 0]) > 0).all():
            return places
    except (TypeError, ValueError, OverflowError):
        pass
    raise catalogue_error(
        f"the catalogue's list of recordings in shard {shard.name} fails its checksum"
    )


def read_blocks(sql: sqlite3.Connection, file: str, count: int) -> NDArray[np.int64]:
    """The checksums of a file's whole blocks. Those that are lost read as -1, which none is."""
    checksums = np.full(count, -1, np.int64)
    for number, stored in sql.execute(
        "SELECT number, checksum FROM blocks WHERE file = ?", (file,)
    ):
        if isinstance(number, int) and isinstance(stored, int) and 0 <= number < count:
            checksums[number] = stored
    return checksums


def insert_rows(sql: sqlite3.Connection, rows: Iterable[Row]) -> None:
    values = [(*row.values(), text_checksum(*row.values())) for row in rows]
    sql.executemany(f"INSERT INTO recordings VALUES ({'?, ' * 10}0)", values)


class Change:
    """The changes of one write transaction. `made` lists them for the journal."""

    def __init__(self, sql: Connection) -> None:
        self.sql, self.before, self.made = sql, read_state(sql), Contents()
        self.shards, self.next_id = dict(self.before.shards), self.before.next_id

    def store(self, shards: Iterable[Shard], blocks: list[tuple[str, int, int]]) -> None:
        """Record what was written to shards. Their members are counted by `insert`."""
        for shard in shards:
            known = self.shards.get(shard.name, shard)
            self.shards[shard.name] = dataclasses.replace(
                known, frames=shard.frames, longest=shard.longest, files=shard.files
            )
        self.sql.executemany("INSERT INTO blocks VALUES (?, ?, ?)", blocks)
        self.made.blocks |= {(file, number): stored for file, number, stored in blocks}

    def insert(self, rows: list[Row]) -> None:
        insert_rows(self.sql, rows)
        self._count(rows, +1)
        self.made.rows |= {row.id: row for row in rows}

    def relabel(self, rows: list[Row]) -> None:
        """Give recordings other labels. They keep their poses and their place in the order."""
        self.sql.executemany(
            "UPDATE recordings SET name = ?, person = ?, metadata = ?, source = ?, stamp = ?, "
            "checksum = ? WHERE id = ?",
            [(*row.label, text_checksum(*row.values()), row.id) for row in rows],
        )
        self.made.rows |= {row.id: row for row in rows}

    def remove(self, rows: list[Row]) -> None:
        marks = [(self.before.generation + 1, row.id) for row in rows]
        self.sql.executemany("UPDATE recordings SET removed = ? WHERE id = ?", marks)
        self._count(rows, -1)
        self.made.removed.update(row.id for row in rows)

    def drop(self, shard: Shard) -> None:
        del self.shards[shard.name]
        self.made.dropped.add(shard.name)
        self.sql.execute("DELETE FROM recordings WHERE shard = ?", (shard.name,))
        self.sql.execute("DELETE FROM shards WHERE name = ?", (shard.name,))
        files = [(f"{shard.name}.{suffix}",) for suffix, _, _ in shard.files]
        self.sql.executemany("DELETE FROM blocks WHERE file = ?", files)

    def finish(self) -> bool:
        """Returns whether anything has changed."""
        changed = [s for s in self.shards.values() if s is not self.before.shards.get(s.name)]
        if not changed and not self.made.dropped and not self.made.rows:
            return False
        records = [(shard.name, shard.to_json()) for shard in changed]
        self.sql.executemany("INSERT OR REPLACE INTO shards VALUES (?, ?)", records)
        head = self.before.generation + 1, self.next_id
        self.made.head = Head(*head, text_checksum(*head, _records(self.sql)))
        self.made.shards = {shard.name: shard for shard in changed}
        self.sql.execute(
            "UPDATE state SET generation = ?, next_id = ?, checksum = ?", self.made.head
        )
        return True

    def _count(self, rows: list[Row], sign: int) -> None:
        places: dict[str, list[tuple[int, int, int]]] = {}
        for row in rows:
            places.setdefault(row.shard, []).append((row.id, row.first, row.frames))
        for name, own in places.items():
            shard = self.shards[name]
            self.shards[name] = dataclasses.replace(
                shard,
                recordings=shard.recordings + sign * len(own),
                live_frames=shard.live_frames + sign * sum(place[2] for place in own),
                members=(shard.members + sign * membership(own)) % 2**64,
            )
