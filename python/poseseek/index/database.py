"""The SQLite file that holds the catalogue: creating it, connections and locks.

It uses the rollback journal, since the write-ahead log does not work in a shared folder.

SQLite goes on with the file that it opened, and with the pages that it has cached, even when the
folder has been swapped or overwritten. So a connection is used again only while the file at the
path has the same stamp, and a change always gets a new connection. Where an open file would
keep the folder from being moved or removed, no connection outlasts its transaction.
"""

import errno
import os
import sqlite3
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import NamedTuple, TypeVar
from urllib.parse import quote

from poseseek._index_files import CATALOGUE, JOURNAL
from poseseek._platform import OPEN_FILES_ARE_PINNED, sync_path
from poseseek.files import check_folder
from poseseek.index.errors import ReplacedIndexError, catalogue_error
from poseseek.index.forks import between_forks
from poseseek.index.records import FILE_NAME, text_checksum

_Result = TypeVar("_Result")

FORMAT_VERSION = 2
# A higher version than this is taken for damage, and not for a later release.
_LAST_VERSION = 31
_APPLICATION_ID = 0x50534958  # "PSIX"
_LOCK_SECONDS = 3600.0
_IGNORED = {".DS_Store", "Thumbs.db", "desktop.ini", "lost+found"}

SCHEMA = f"""
PRAGMA application_id = {_APPLICATION_ID};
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
""".split(";")
# What version 2 adds to version 1. A stamp starts with its file's size and checksum.
UPGRADE = [
    "CREATE INDEX by_content ON recordings (substr(stamp, 1, 48)) WHERE removed = 0",
    f"PRAGMA user_version = {FORMAT_VERSION}",
]


class FileStamp(NamedTuple):
    """Differs once a file has been written to or replaced."""

    identity: tuple[int, int]
    content: tuple[int, int, int]


class Connection(sqlite3.Connection):
    """With the catalogue's stamp and format version, as of the transaction's start."""

    stamp: FileStamp | None = None
    version = 0


class Database:
    """Safe in several threads, and in a forked child."""

    def __init__(self, folder: Path | None, create: bool) -> None:
        self._folder = folder
        self._path = None if folder is None else os.fspath(folder / CATALOGUE)
        # By process, because a child must not use its parent's connections.
        self._idle: dict[int, list[Connection]] = {}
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
                for statement in SCHEMA + UPGRADE if _is_blank(sql) else ():
                    sql.execute(statement)

    def _check_not_emptied(self, folder: Path) -> None:
        with self.transaction(check=False) as sql:  # another process may have just made it
            if _is_blank(sql):
                raise catalogue_error(f"{folder / CATALOGUE} is empty")

    def close(self) -> None:
        """Let go of the file. It is opened again when needed."""
        if self._folder is not None:
            _close(self._idle)

    @contextmanager
    def transaction(self, write: bool = False, check: bool = True) -> Iterator[Connection]:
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
            sql = retry_while_locked(lambda: self._begin(idle, write))
            try:
                if check and sql.version not in (1, FORMAT_VERSION):
                    check_not_newer(sql, self._folder)
                    raise catalogue_error(f"{self._path} is not a poseseek catalogue")
                self._writing.sql = sql if write else outer
                yield sql
                if write:
                    self.check_in_place()
                retry_while_locked(lambda: sql.execute("COMMIT"))
            except Exception:
                if write:  # a swap is the cause of whatever else went wrong
                    self._check_identity(sql)
                raise
            finally:
                self._writing.sql = outer
                sql.rollback()
                if self._folder and (write or OPEN_FILES_ARE_PINNED):
                    sql.close()
                else:
                    idle.append(sql)

    def check_in_place(self) -> None:
        """Within a change: raises unless the folder still holds the catalogue that is locked.

        Nothing is written to that file before the commit, so its stamp must not have changed.
        """
        sql = getattr(self._writing, "sql", None)
        if sql is not None and self._stamp() != sql.stamp:
            raise self._replaced()

    def _check_identity(self, sql: Connection) -> None:
        if sql.stamp and ((now := self._stamp()) is None or now.identity != sql.stamp.identity):
            raise self._replaced()

    def _replaced(self) -> ReplacedIndexError:
        return ReplacedIndexError(
            f"{self._folder} was replaced or removed in the middle of a change, which was given up"
        )

    def _stamp(self) -> FileStamp | None:
        try:
            status = os.stat(self._path) if self._path else None
        except (FileNotFoundError, NotADirectoryError):
            return None
        return status and FileStamp(
            (status.st_dev, status.st_ino), (status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        )

    def _begin(self, idle: list[Connection], write: bool) -> Connection:
        """A transaction on the file that is at the path now.

        A wait for a lock starts again from here. SQLite finds its rollback journal by path, so a
        connection that waited through a swap would play another catalogue's journal into its own.
        """
        while True:
            before = self._stamp()
            if self._folder and before is None:
                _prepare(self._folder, create=False)
            sql = None if write and self._folder else _take_current(idle, before)
            sql = sql or self._connect()
            try:
                sql.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                sql.version = sql.execute("PRAGMA user_version").fetchone()[0]
                sql.stamp = self._stamp()
            except BaseException:
                sql.close() if self._folder else idle.append(sql)
                raise
            if not self._folder or (before and sql.stamp and before.identity == sql.stamp.identity):
                return sql
            sql.close()

    def _connect(self) -> Connection:
        return connect(self._folder and self._folder / CATALOGUE)

    @contextmanager
    def _clear_errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            check_not_the_system(error, self._folder)
            raise catalogue_error(f"{self._path}: {error}") from None


def connect(path: Path | None, mode: str = "rw") -> Connection:
    sql = sqlite3.connect(
        # Not as_uri(): SQLite refuses the host that it gives to a Windows network path.
        ":memory:" if path is None else f"file:{quote(os.fsencode(path), safe='')}?mode={mode}",
        timeout=0,
        isolation_level=None,
        check_same_thread=False,
        factory=Connection,
        uri=True,
    )
    try:
        # Spilling would take the lock that shuts readers out, long before the commit.
        for pragma in (
            "synchronous = EXTRA",
            "fullfsync = ON",
            "cache_spill = OFF",
            "trusted_schema = OFF",
        ):
            sql.execute(f"PRAGMA {pragma}")
    except BaseException:
        sql.close()
        raise
    return sql


def check_not_newer(sql: sqlite3.Connection, folder: Path | None) -> None:
    [kind], [version] = (
        sql.execute(f"PRAGMA {name}").fetchone() for name in ("application_id", "user_version")
    )
    if kind == _APPLICATION_ID and FORMAT_VERSION < version <= _LAST_VERSION:
        raise ValueError(
            f"{folder} has index format {version}, and this poseseek reads up to "
            f"{FORMAT_VERSION}: install a newer one"
        )


def check_not_the_system(error: Exception, folder: Path | None) -> None:
    """Raises an OSError for those of SQLite's errors that do not mean damage."""
    where = f"{folder}/{CATALOGUE}"
    causes = {"is full": errno.ENOSPC, "I/O": errno.EIO}
    causes |= {"unable to open": errno.EACCES, "is locked": errno.ETIMEDOUT}
    # A damaged header, too, can make SQLite take a file for read-only.
    if not (folder and os.access(where, os.W_OK) and os.access(folder, os.W_OK)):
        causes["readonly"] = errno.EACCES
    for words, code in causes.items():
        if words in str(error):
            raise OSError(code, str(error), where) from None


def _take_current(idle: list[Connection], stamp: FileStamp | None) -> Connection | None:
    while True:
        try:
            sql = idle.pop()
        except IndexError:
            return None
        if sql.stamp == stamp:
            return sql
        sql.close()


def _is_blank(sql: sqlite3.Connection) -> bool:
    return not sql.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]


def retry_while_locked(attempt: Callable[[], _Result]) -> _Result:
    """Tries again for as long as the catalogue is locked."""
    deadline, pause = time.monotonic() + _LOCK_SECONDS, 0.001
    while True:
        try:
            return attempt()
        except sqlite3.OperationalError as error:
            if "locked" not in str(error) or time.monotonic() > deadline:
                raise
        time.sleep(pause)
        pause = min(1.5 * pause, 0.02)


def _close(idle: dict[int, list[Connection]]) -> None:
    for own in idle.pop(os.getpid(), []), idle.pop(0, []):
        while own:
            own.pop().close()


def has_shards(folder: Path) -> bool:
    names = (path.name for path in folder.glob("shards/*"))
    return any(name == JOURNAL or FILE_NAME.fullmatch(name) for name in names)


def _prepare(folder: Path, create: bool) -> None:
    """Leaves a catalogue file there, which may be blank. Never writes beside other files."""
    if folder.exists() and not folder.is_dir():
        raise NotADirectoryError(f"an index is a folder, but {folder} is a file")
    names = set(os.listdir(folder)) - _IGNORED if folder.exists() else set()
    if CATALOGUE in names:
        return
    if has_shards(folder):
        raise catalogue_error(f"{folder / CATALOGUE} is missing")
    if names:
        raise ValueError(
            f"{folder} is not an index: it has no {CATALOGUE}, but other files such as "
            f"{min(names)!r}; a new index needs a new or empty folder"
        )
    if not create:
        raise FileNotFoundError(f"there is no index in {folder}")
    check_folder(folder)
    made = [path for path in (folder, *folder.parents) if not path.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    # SQLite makes the file: closing it here would drop the locks that other threads hold on it.
    sqlite3.connect(folder / CATALOGUE).close()
    for path in [folder, *(path.parent for path in made)]:
        sync_path(path)
