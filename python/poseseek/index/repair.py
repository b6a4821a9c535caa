"""Rebuilds a damaged catalogue. Nothing is deleted: what is replaced goes to a folder beside it."""

import sqlite3
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from poseseek._index_files import CATALOGUE, JOURNAL
from poseseek._platform import OPEN_FILES_ARE_PINNED, locked_folder, move, sync_path
from poseseek.index import catalogue, database, journal
from poseseek.index.database import FORMAT_VERSION, SCHEMA, UPGRADE, Connection
from poseseek.index.errors import DamagedIndexError
from poseseek.index.files import Folder
from poseseek.index.journal import Contents
from poseseek.index.journal_writer import is_ahead
from poseseek.index.records import FILE_NAME, POSES, text_checksum
from poseseek.index.salvage import Salvage
from poseseek.index.store import Store


@dataclass
class Repaired:
    """What a repair did.

    Attributes:
        recordings: how many the index now holds.
        set_aside: the folder with what was replaced, or None if nothing was damaged.
        losses: a line for each thing that could not be recovered or checked.
    """

    recordings: int
    set_aside: Path | None = None
    losses: list[str] = field(default_factory=list)


def repair(folder: Path) -> Repaired:
    if not (folder / CATALOGUE).exists() and not database.has_shards(folder):
        raise FileNotFoundError(f"there is no index in {folder}")
    # Repairs take turns by the folder's lock, since a damaged catalogue may not give one.
    with locked_folder(folder), ExitStack() as locks:
        files = Folder(folder)
        listed, version = _locked_contents(folder, locks)
        logged, is_whole = journal.replay(files.read_journal(), listed.head if listed else None)
        present = logged.without_the_removed()
        if listed and (present == listed if is_whole else version == 1 or not listed.shards):
            report = Repaired(len(listed.rows))
        # The two differ in one state only if a checksum of poses was damaged in the catalogue.
        elif is_whole and (
            not listed or present.head == listed.head or is_ahead(present, listed, files)
        ):
            report = _replace(folder, locks, present, [])
        elif listed:
            report = _replace(folder, locks, listed, [])
        else:
            report = _replace(folder, locks, *_salvaged(folder, logged))
    Store(folder, create=False).upgrade()
    return report


def _locked_contents(folder: Path, locks: ExitStack) -> tuple[Contents | None, int]:
    """What the catalogue says if it is sound, and its version. Writers wait, if SQLite can lock."""

    def begin() -> Connection:
        with ExitStack() as attempt:
            sql = attempt.enter_context(closing(database.connect(folder / CATALOGUE)))
            sql.execute("BEGIN IMMEDIATE")
            locks.push(attempt.pop_all())
            return sql

    if not (folder / CATALOGUE).exists():
        return None, 0
    try:
        sql = database.retry_while_locked(begin)
        database.check_not_newer(sql, folder)
        [version] = sql.execute("PRAGMA user_version").fetchone()
        if _is_well_formed(sql, version):
            return catalogue.read_contents(sql, catalogue.read_state(sql)), version
    except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
        database.check_not_the_system(error, folder)
    except DamagedIndexError:
        pass
    return None, 0


def _is_well_formed(sql: Connection, version: int) -> bool:
    def tables(of: Connection) -> list[tuple[object, ...]]:
        return of.execute("SELECT name, sql FROM sqlite_master ORDER BY name").fetchall()

    with closing(database.connect(None)) as model:
        for statement in SCHEMA + UPGRADE * (version == FORMAT_VERSION):
            model.execute(statement)
        return (
            version in (1, FORMAT_VERSION)
            and tables(sql) == tables(model)
            and sql.execute("PRAGMA integrity_check(1)").fetchall() == [("ok",)]
        )


def _salvaged(folder: Path, logged: Contents) -> tuple[Contents, list[str]]:
    data = (folder / CATALOGUE).read_bytes() if (folder / CATALOGUE).exists() else b""
    found = Salvage(data, logged, Folder(folder))
    poses = {path.stem for path in folder.glob(f"shards/*.{POSES}")}
    if poses and not found.contents.shards:
        raise DamagedIndexError(
            f"nothing can be recovered in {folder}, so nothing was changed: no journal or "
            "catalogue is left that tells the skeletons, frame rates and names of its poses. "
            "Restore a backup, or add the files to a new index"
        )
    if found.contents.shards:
        found.losses.append(
            "there was no whole journal, so the poses, skeletons and frame rates could not be "
            "checked against checksums; `poseseek index compact` makes searches fast again"
        )
    return found.contents, found.losses


def _replace(folder: Path, locks: ExitStack, contents: Contents, losses: list[str]) -> Repaired:
    """In an order that leaves, after a kill, something that another repair can finish."""
    files, shards = Folder(folder), folder / "shards"
    aside = next(path for n in count(1) if not (path := folder / f"damaged-{n}").exists())
    aside.mkdir()
    _write_catalogue(aside / "new.partial", contents)
    if logged := files.read_journal():
        (aside / JOURNAL).write_bytes(logged)
        sync_path(aside / JOURNAL)
    files.replace_journal(journal.entry(contents, is_confirmed=True) if contents.shards else b"")
    # The next sweep would delete what the new catalogue does not list.
    for shard in contents.shards.values():
        name, size = f"{shard.name}.{POSES}", shard.frames * shard.frame_bytes
        if (shards / name).exists() and (stop := (shards / name).stat().st_size) > size:
            (rest := aside / f"{name}.rest").write_bytes(files.find(name, stop).view()[size:].data)
            sync_path(rest)
            losses.append(f"the poses in {rest} belong to no known recording")
    for path in sorted(shards.iterdir()):
        if FILE_NAME.fullmatch(path.name) and path.stem not in contents.shards:
            move(path, aside / path.name)
            if path.suffix == f".{POSES}":
                losses.append(f"the poses in {aside / path.name} belong to no known recording")
    if OPEN_FILES_ARE_PINNED:
        # A change that slips in here puts the journal ahead, which the next repair follows.
        locks.close()
    for suffix in "-journal", "-wal", "-shm", "":
        with suppress(FileNotFoundError):
            move(folder / f"{CATALOGUE}{suffix}", aside / f"{CATALOGUE}{suffix}")
    sync_path(aside)
    sync_path(shards)
    move(aside / "new.partial", folder / CATALOGUE)
    sync_path(folder)
    losses += [
        f"shards/{shard.name}.{POSES} is missing or cut short; `poseseek index verify` names "
        "its recordings"
        for shard in contents.shards.values()
        if not files.holds([shard])
    ]
    return Repaired(len(contents.rows), aside, losses)


def _write_catalogue(path: Path, contents: Contents) -> None:
    with closing(database.connect(path, "rwc")) as sql:
        sql.execute("BEGIN")
        for statement in SCHEMA + UPGRADE:
            sql.execute(statement)
        records = sorted((name, shard.to_json()) for name, shard in contents.shards.items())
        head = contents.head[:2]
        sql.execute(
            "UPDATE state SET generation = ?, next_id = ?, checksum = ?",
            (*head, text_checksum(*head, [record for _, record in records])),
        )
        sql.executemany("INSERT INTO shards VALUES (?, ?)", records)
        blocks = ((*at, value) for at, value in contents.blocks.items())
        sql.executemany("INSERT INTO blocks VALUES (?, ?, ?)", blocks)
        catalogue.insert_rows(sql, contents.rows.values())
        sql.execute("COMMIT")
