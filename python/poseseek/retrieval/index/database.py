"""The SQLite file that holds the catalogue: creating it, connections and locks.

It uses the rollback journal, since the write-ahead log does not work in a shared folder.
"""

import errno
import os
import sqlite3
import threading
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from poseseek.retrieval.collection import CATALOGUE
from poseseek.retrieval.index.errors import DamagedIndexError
from poseseek.retrieval.index.files import sync_path
from poseseek.retrieval.index.forks import between_forks
from poseseek.retrieval.index.records import text_checksum

FORMAT_VERSION = 1
_APPLICATION_ID = 0x50534958  # "PSIX"
_LOCK_SECONDS = 3600.0
_IGNORED = {".DS_Store", "Thumbs.db", "desktop.ini", "lost+found"}

_SCHEMA = f"""
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE state (
  generation INTEGER NOT NULL, next_id INTEGER NOT NULL, checksum INTEGER NOT NULL);
INSERT INTO state VALUES (0, 0, {text_checksum(0, 0, [])});
CREATE TABLE shards (name TEXT PRIMARY KEY, record TEXT NOT NULL);
CREATE TABLE blocks (
  file TEXT, number INTEGER, checksum INTEGER NOT NULL, PRIMARY KEY (file, number)) WITHOUT ROWID;
CREATE TABLE recordings (
  id INTEGER PRIMARY KEY, shard TEXT NOT NULL, first INTEGER NOT NULL, frames INTEGER NOT NULL,
  name TEXT NOT NULL, person TEXT NOT NULL, metadata TEXT NOT NULL, source TEXT NOT NULL,
  stamp TEXT NOT NULL, checksum INTEGER NOT NULL, removed INTEGER NOT NULL DEFAULT 0);
CREATE UNIQUE INDEX by_name ON recordings (name, person) WHERE removed = 0;
CREATE INDEX by_source ON recordings (source) WHERE removed = 0;
CREATE INDEX by_shard ON recordings (shard, first, id, frames, removed)
"""


class Database:
    """Safe in several threads, and in a forked child."""

    def __init__(self, folder: Path | None, create: bool) -> None:
        self._folder = folder
        # By process, because a child must not use its parent's connections.
        self._idle: dict[int, list[sqlite3.Connection]] = {}
        self._memory_lock = threading.RLock()
        self._writing = threading.local()
        weakref.finalize(self, _close, self._idle)
        if folder is not None:
            _prepare(folder, create)
        with self.transaction(check=False) as sql:
            is_new = _is_blank(sql)
        if is_new:
            if folder is not None and (not create or (folder / "shards").exists()):
                self._check_not_emptied(folder)
            with self.transaction(write=True, check=False) as sql:
                for statement in _SCHEMA.split(";") if _is_blank(sql) else ():
                    sql.execute(statement)

    def _check_not_emptied(self, folder: Path) -> None:
        with self.transaction(check=False) as sql:  # another process may have just made it
            if _is_blank(sql):
                raise DamagedIndexError(f"{folder / CATALOGUE} is empty")

    def close(self) -> None:
        """Let go of the file. It is opened again when needed."""
        if self._folder is not None:
            _close(self._idle)

    @contextmanager
    def transaction(self, write: bool = False, check: bool = True) -> Iterator[sqlite3.Connection]:
        """Writers take turns. Readers wait only while one commits."""
        outer = getattr(self._writing, "sql", None)
        if outer is not None and write:
            raise RuntimeError("an index cannot be changed from within one of its own changes")
        if outer is not None and self._folder is None:  # memory has only the one connection
            yield outer
            return
        idle = self._idle.setdefault(os.getpid() if self._folder else 0, [])
        lock = nullcontext() if self._folder else self._memory_lock
        with between_forks(self._folder or self), lock, self._clear_errors():
            try:
                sql = idle.pop()
            except IndexError:
                sql = self._connect()
            try:
                _patiently(sql, "BEGIN IMMEDIATE" if write else "BEGIN")
                version = _patiently(sql, "PRAGMA user_version").fetchone()[0]
                if check and version != FORMAT_VERSION:
                    self._refuse(sql, version)
                self._writing.sql = sql if write else outer
                yield sql
                _patiently(sql, "COMMIT")
            finally:
                self._writing.sql = outer
                sql.rollback()
                idle.append(sql)

    def _connect(self) -> sqlite3.Connection:
        target = (
            ":memory:" if self._folder is None else f"{(self._folder / CATALOGUE).as_uri()}?mode=rw"
        )
        sql = sqlite3.connect(
            target, timeout=0.2, isolation_level=None, check_same_thread=False, uri=True
        )
        try:
            # Spilling would take the lock that shuts readers out, long before the commit.
            for pragma in (
                "synchronous = EXTRA",
                "fullfsync = ON",
                "cache_spill = OFF",
                "trusted_schema = OFF",
            ):
                _patiently(sql, f"PRAGMA {pragma}")
        except BaseException:
            sql.close()
            raise
        return sql

    def _refuse(self, sql: sqlite3.Connection, version: int) -> None:
        if (
            sql.execute("PRAGMA application_id").fetchone()[0] == _APPLICATION_ID
            and version > FORMAT_VERSION
        ):
            raise ValueError(
                f"{self._folder} has index format {version}, and this poseseek reads up to "
                f"{FORMAT_VERSION}: install a newer one"
            )
        raise DamagedIndexError(f"{self._folder}/{CATALOGUE} is not a poseseek catalogue")

    @contextmanager
    def _clear_errors(self) -> Iterator[None]:
        where = f"{self._folder}/{CATALOGUE}"
        try:
            yield
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            causes = {"full": errno.ENOSPC, "I/O": errno.EIO, "readonly": errno.EACCES}
            causes |= {"unable to open": errno.EACCES, "locked": errno.ETIMEDOUT}
            for words, code in causes.items():
                if words in str(error):
                    raise OSError(code, str(error), where) from None
            raise DamagedIndexError(f"{where}: {error}") from None


def _is_blank(sql: sqlite3.Connection) -> bool:
    return not sql.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]


def _patiently(sql: sqlite3.Connection, statement: str) -> sqlite3.Cursor:
    """Waits for locks in short spells, so that Ctrl-C works."""
    deadline = time.monotonic() + _LOCK_SECONDS
    while True:
        try:
            return sql.execute(statement)
        except sqlite3.OperationalError as error:
            if "locked" not in str(error) or time.monotonic() > deadline:
                raise


def _close(idle: dict[int, list[sqlite3.Connection]]) -> None:
    for own in idle.pop(os.getpid(), []), idle.pop(0, []):
        while own:
            own.pop().close()


def _prepare(folder: Path, create: bool) -> None:
    """Leaves a catalogue file there, which may be blank. Never writes beside other files."""
    if folder.exists() and not folder.is_dir():
        raise NotADirectoryError(f"an index is a folder, but {folder} is a file")
    names = set(os.listdir(folder)) - _IGNORED if folder.exists() else set()
    if CATALOGUE in names:
        return
    if names:
        raise ValueError(
            f"{folder} is not an index: it has no {CATALOGUE}, but other files such as "
            f"{min(names)!r}; a new index needs a new or empty folder"
        )
    if not create:
        raise FileNotFoundError(f"there is no index in {folder}")
    made = [path for path in (folder, *folder.parents) if not path.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    # SQLite makes the file: closing it here would drop the locks that other threads hold on it.
    sqlite3.connect(folder / CATALOGUE).close()
    for path in [folder, *(path.parent for path in made)]:
        sync_path(path)
