"""Tells which of an index's recordings, if any, came from each file that is being added.

A file is known by its path. Failing that, it is known by its content if the earlier file is gone
or had the same name, or by its place if its neighbours or the index have moved in the same way.
"""

import json
import os
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from poseseek.index import catalogue, source_stamps
from poseseek.index.errors import DamagedIndexError
from poseseek.index.records import Row, checksum
from poseseek.index.source_stamps import Stamp
from poseseek.index.store import Store
from poseseek.io.errors import is_fault_of_file
from poseseek.pose import PoseSequence

# As the catalogue's index by content spells it.
_STAMP_BETWEEN = "substr(stamp, 1, 48) BETWEEN ? AND ?"


@dataclass(eq=False)
class Known:
    """A file as the index remembers it, with a row for each of its people."""

    rows: list[Row]
    path: Path
    stamp: Stamp


@dataclass(eq=False)
class Source:
    """A file that is being added. `path` is its real path."""

    name: str
    path: Path
    stamp: Stamp
    known: Known | None = None

    @cached_property
    def digest(self) -> str:
        """Empty if the file cannot be read, which loading it will then report."""
        try:
            return source_stamps.digest_of(self.path)
        except OSError as error:
            if not is_fault_of_file(error):
                raise
            return ""

    @property
    def is_up_to_date(self) -> bool:
        """Whether the index has what today's readers make of this content."""
        if self.known is None or (earlier := self.known.stamp).readers != source_stamps.READERS:
            return False
        if (earlier.size, earlier.time, self.known.path) == (
            self.stamp.size,
            self.stamp.time,
            self.path,
        ):
            return True
        return earlier.digest == self.digest


def rows_from(sql: sqlite3.Connection, path: Path) -> list[Row]:
    """Those that were added as this file, and not read from it by the caller."""
    rows = catalogue.read_rows(sql, "source = ? AND removed = 0", json.dumps(os.fspath(path)))
    return [row for each in _by_file(rows) for row in each.rows]


def _by_file(rows: list[Row]) -> list[Known]:
    files: dict[str, Known] = {}
    for row in rows:
        if (stamp := Stamp.stored(row.label)) and stamp.readers:
            path = Path(json.loads(row.label.source))
            files.setdefault(row.label.source, Known([], path, stamp)).rows.append(row)
    return list(files.values())


def _has_moved_with_its_folder(source: Source, known: Known) -> bool:
    return (
        known.path != source.path
        and known.path.name == source.path.name
        and (not known.path.parent.exists() or known.rows[0].name == source.name)
    )


def _checksum_of(people: Sequence[PoseSequence]) -> int:
    """A checksum of poses alone."""
    return sum(checksum(one.joints.tobytes()) for one in people)


class KnownFiles:
    """Sets `known` for each source. `read` gives a file's people under an earlier file's hints."""

    def __init__(self, store: Store, read: Callable[[Source, Known], list[PoseSequence]]) -> None:
        self._store, self._read = store, read
        self._claimed: set[Path] = set()
        self._adding: set[Path] = set()
        # The files whose stamps start with a text, by their last names, their times, and all.
        self._groups: dict[str, dict[object, list[Known]]] = {}
        self._fingerprints: dict[object, int | None] = {}

    def recognise(self, sources: list[Source]) -> None:
        self._claim(sources, lambda source: self._at(source.path))
        if all(source.known for source in sources) or not self._store.state().shards:
            return
        self._store.upgrade()  # for its look-up by content
        self._adding = {source.path for source in sources}
        self._claim(sources, self._of_the_same_name)
        # Equal files are paired by their names first, so that each keeps its own metadata.
        for depth in 2, 1, 0:
            self._claim(sources, partial(self._gone, depth=depth))
        moves = {
            source.path.parent: source.known.path.parent
            for source in sources
            if source.known and _has_moved_with_its_folder(source, source.known)
        }
        self._claim(sources, lambda source: self._beside(source, moves))

    def _claim(self, sources: list[Source], find: Callable[[Source], Iterator[Known]]) -> None:
        for source in sources:
            if source.known is None:
                free = (known for known in find(source) if known.path not in self._claimed)
                if known := next(free, None):
                    source.known = known
                    self._claimed.add(known.path)

    def _select(self, condition: str, *values: str) -> list[Known]:
        with self._store.database.transaction() as sql:
            return _by_file(catalogue.read_rows(sql, f"{condition} AND removed = 0", *values))

    def _at(self, path: Path) -> Iterator[Known]:
        return iter(self._select("source = ?", json.dumps(os.fspath(path))))

    def _of_the_same_name(self, source: Source) -> Iterator[Known]:
        """Recordings of this name from another path, as after a project has moved."""
        for known in self._select("name = ?", json.dumps(source.name)):
            is_in_its_place = known.stamp.relative and known.stamp.relative == source.stamp.relative
            if (is_in_its_place and not known.path.exists()) or self._is_equal(source, known):
                yield known

    def _gone(self, source: Source, depth: int) -> Iterator[Known]:
        """Equal files that are no longer there, whose paths end in the same `depth` names."""
        size = source.stamp.size
        key = source.path.parts[-depth:] if depth else None
        groups = []
        if self._has_digests(size) and source.digest:
            start = f'[{size}, "{source.digest}"'
            groups.append(self._group(start, f"{start}~").get(key, []))
        # Stamps of format 1 have a time where the digest is. Comparing those takes a reading.
        groups.append(self._group(f"[{size}, -", f"[{size}, :").get(key or source.stamp.time, []))
        for group in groups:
            while group and group[-1].path in self._claimed:
                group.pop()
            for known in reversed(group):
                if known.path not in self._claimed and self._is_equal(source, known):
                    yield known

    def _has_digests(self, size: int) -> bool:
        with self._store.database.transaction() as sql:
            query = f"SELECT 1 FROM recordings WHERE {_STAMP_BETWEEN} AND removed = 0"
            return bool(sql.execute(f"{query} LIMIT 1", (f'[{size}, "', f"[{size}, #")).fetchone())

    def _group(self, first: str, last: str) -> dict[object, list[Known]]:
        """The files that have moved, of those with a stamp in this range. The earliest is last."""
        if first not in self._groups:
            groups = self._groups[first] = {}
            for known in reversed(self._select(_STAMP_BETWEEN, first, last)):
                if not os.path.exists(self._present(known)) or self._present(known) in self._adding:
                    parts = known.path.parts
                    for key in parts[-2:], parts[-1:], None, known.stamp.time:
                        groups.setdefault(key, []).append(known)
        return self._groups[first]

    def _present(self, known: Known) -> Path:
        return Path(
            source_stamps.present_source(known.rows[0].label, self._store.folder) or known.path
        )

    def _beside(self, source: Source, moves: dict[Path, Path]) -> Iterator[Known]:
        if earlier := moves.get(source.path.parent):
            yield from self._at(earlier / source.path.name)

    def _is_equal(self, source: Source, known: Known) -> bool:
        if known.stamp.size != source.stamp.size:
            return False
        if known.stamp.digest:
            return known.stamp.digest == source.digest
        # Format 1 kept no digest. The earlier file itself, its time or its poses must do.
        with suppress(OSError):
            if Stamp.of(known.path, None).time == known.stamp.time:
                return source_stamps.digest_of(known.path) == source.digest
        if (known.stamp.time, known.path.name) == (source.stamp.time, source.path.name):
            return True
        stored = self._fingerprint(known, lambda: self._store.sequences(known.rows))
        key = source, json.dumps(known.stamp.hints)
        return stored is not None and stored == self._fingerprint(
            key, lambda: self._read(source, known)
        )

    def _fingerprint(self, key: object, read: Callable[[], list[PoseSequence]]) -> int | None:
        if key not in self._fingerprints:
            self._fingerprints[key] = None
            with suppress(DamagedIndexError):
                self._fingerprints[key] = _checksum_of(people) if (people := read()) else None
        return self._fingerprints[key]
