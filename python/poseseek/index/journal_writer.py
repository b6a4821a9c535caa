"""Keeps a folder's journal in step with its catalogue, during one change."""

import os

from poseseek._platform import write_at
from poseseek.index import catalogue, journal
from poseseek.index.catalogue import Change
from poseseek.index.database import FORMAT_VERSION, UPGRADE
from poseseek.index.errors import DamagedIndexError, catalogue_error
from poseseek.index.files import Folder
from poseseek.index.journal import Contents


def mismatch_error() -> DamagedIndexError:
    return catalogue_error(
        "the catalogue and shards/journal do not agree, as when a folder is copied only in part"
    )


def is_ahead(logged: Contents, listed: Contents | catalogue.State, files: Folder) -> bool:
    """Whether a journal describes the folder's shards better than a sound catalogue does."""
    if not logged.shards or not files.holds(logged.shards.values()):
        return False
    is_related = not listed.shards or not logged.shards.keys().isdisjoint(listed.shards)
    is_later = logged.head.generation > listed.head.generation
    return (is_related and is_later) or not files.holds(listed.shards.values())


class JournalWriter:
    def __init__(self, files: Folder) -> None:
        self._files = files
        self._descriptor: int | None = None
        self._size = 0
        self._has_entry = False

    def begin(self, change: Change) -> None:
        """Refuses a catalogue that is not the one that these shards were last written under."""
        state = change.before
        if change.sql.version < FORMAT_VERSION:  # which kept no journal
            logged, _ = journal.replay(self._files.read_journal(), state.head)
            if is_ahead(logged.without_the_removed(), state, self._files):
                raise mismatch_error()
            return
        self._descriptor = self._files.open_journal()
        size = (
            0 if self._descriptor is None else journal.committed_size(self._descriptor, state.head)
        )
        if size is None or (state.shards and not size):
            raise mismatch_error()
        self._size = size
        # An uncommitted entry goes before the poses that it describes are overwritten.
        if self._descriptor is not None and os.fstat(self._descriptor).st_size > size:
            os.ftruncate(self._descriptor, size)
            os.fsync(self._descriptor)

    def upgrade(self, change: Change) -> None:
        """Gives an index of version 1 its journal. Releases that keep none then refuse it."""
        if change.sql.version < FORMAT_VERSION:
            self.restart(change)
            for statement in UPGRADE:
                change.sql.execute(statement)

    def restart(self, change: Change) -> None:
        """Replaces the journal by one entry for the state before the change."""
        contents = catalogue.read_contents(change.sql, change.before)
        data = journal.entry(contents, is_confirmed=True) if contents.shards else b""
        self.close()
        self._files.replace_journal(data)
        self._descriptor, self._size = self._files.open_journal(), len(data)

    def write(self, change: Change) -> None:
        """After the shards are synced, and before the catalogue commits."""
        data = journal.entry(change.made, is_confirmed=False)
        if self._descriptor is None:
            self._files.replace_journal(data)
            self._descriptor = self._files.open_journal()
        else:
            write_at(self._descriptor, self._size, data)
            os.fsync(self._descriptor)
        self._size, self._has_entry = self._size + len(data), True

    def confirm(self) -> None:
        if self._has_entry and self._descriptor is not None:
            journal.confirm(self._descriptor, self._size)

    def close(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None
