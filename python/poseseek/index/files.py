"""Where shards' bytes are kept: in a folder or in memory. Files only ever grow at their ends."""

import mmap
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, Protocol
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from poseseek._index_files import JOURNAL
from poseseek._platform import (
    OPEN_FILES_ARE_PINNED,
    HeldFolder,
    change_time,
    opened,
    patiently,
    read_ahead,
    sync_path,
    unless_pinned,
    write_at,
)
from poseseek.index.records import FILE_NAME, POSES, Shard

Bytes = NDArray[np.uint8]
FileOrBytes = tuple[str, int] | Bytes  # a path and a size
# Each mapping holds a file descriptor, so only so many are kept for the whole process.
MOST_MAPPED_FILES = 128


class Found(NamedTuple):
    """A file's first bytes, as far as it has them."""

    size: int
    stamp: object  # changes with the file
    place: tuple[str, int] | Bytes  # its path and inode, or the bytes themselves

    def view(self, keep: bool = True) -> Bytes:
        """`keep` leaves the file mapped for the next call. That is quicker, but the pages that
        were read then count as the process's memory."""
        if not isinstance(self.place, tuple):
            return self.place
        with suppress(FileNotFoundError):
            return (_kept if keep else _mapped)(*self.place, self.size)
        return _NOTHING.view()

    def prefetch(self, offsets: Iterable[int], size: int) -> None:
        if isinstance(self.place, tuple):
            read_ahead(self.place[0], offsets, size)

    def in_pieces(self, keep: bool, most_bytes: int | None = None) -> FileOrBytes:
        """For the core, which reads what it needs of a file that would not stay mapped."""
        if isinstance(self.place, tuple) and (OPEN_FILES_ARE_PINNED or not keep):
            return self.place[0], min(self.size, most_bytes or self.size)
        return self.view()[:most_bytes]


_NOTHING = Found(0, None, np.empty(0, np.uint8))


class Files(Protocol):
    def find(self, name: str, size: int) -> Found: ...

    def write(self, name: str, offset: int, data: Any) -> None: ...

    def sync(self, names: set[str], new: bool) -> None:
        """Make what was written to these survive a power cut, and their names too if `new`."""

    def sweep(self, sizes: Mapping[str, int]) -> None:
        """Drop all but these files' first bytes. Only under the catalogue's write lock."""


_in_use: WeakValueDictionary[tuple[str, int, int], Bytes] = WeakValueDictionary()


def _mapped(path: str, inode: int, size: int) -> Bytes:
    if (data := _in_use.get((path, inode, size))) is None:
        with opened(path, os.O_RDONLY) as descriptor:
            data = np.frombuffer(mmap.mmap(descriptor, size, access=mmap.ACCESS_READ), np.uint8)
        _in_use[path, inode, size] = data
    return data


# Where a mapping would keep everyone from removing its file, none is kept.
_kept = lru_cache(maxsize=0 if OPEN_FILES_ARE_PINNED else MOST_MAPPED_FILES)(_mapped)


class Folder:
    """`check_in_place` raises if the index is no longer the one that is being changed."""

    def __init__(self, index: Path, check_in_place: Callable[[], None] = lambda: None) -> None:
        self._path, self._check_in_place = index / "shards", check_in_place

    @contextmanager
    def _held(self) -> Iterator[HeldFolder]:
        """The folder, opened before it is checked: a later swap cannot redirect what is done."""
        if not self._path.is_dir():
            self._check_in_place()
            self._path.mkdir(exist_ok=True)
        with closing(HeldFolder(self._path)) as folder:
            self._check_in_place()
            yield folder

    def find(self, name: str, size: int) -> Found:
        path = f"{self._path}{os.sep}{name}"
        with suppress(FileNotFoundError):
            status = patiently(os.stat, path)
            if size := min(size, status.st_size):
                return Found(size, (status.st_ino, change_time(status)), (path, status.st_ino))
        return _NOTHING

    def write(self, name: str, offset: int, data: Any) -> None:
        with self._held() as folder, folder.opened(name, os.O_WRONLY | os.O_CREAT) as descriptor:
            write_at(descriptor, offset, data)

    def sync(self, names: set[str], new: bool) -> None:
        for path in [self._path / name for name in names] + [self._path, self._path.parent] * new:
            sync_path(path)

    def sweep(self, sizes: Mapping[str, int]) -> None:
        if not self._path.is_dir():
            return
        with self._held() as folder:
            for file in [each for each in folder.entries() if FILE_NAME.fullmatch(each.name)]:
                self._check_in_place()
                with unless_pinned():  # a later sweep takes it
                    if not sizes.get(file.name):
                        folder.remove(file.name)
                        _kept.cache_clear()  # a mapping would keep the space in use
                    elif not file.is_symlink() and file.stat().st_size > sizes[file.name]:
                        with folder.opened(file.name, os.O_WRONLY) as descriptor:
                            os.ftruncate(descriptor, sizes[file.name])

    def read_journal(self) -> bytes:
        try:
            return patiently((self._path / JOURNAL).read_bytes)
        except FileNotFoundError:
            return b""

    def open_journal(self) -> int | None:
        """A descriptor for the caller to close, or None if there is no journal."""
        if not (self._path / JOURNAL).exists():
            return None
        with self._held() as folder:
            return folder.open(JOURNAL, os.O_RDWR)

    def replace_journal(self, data: bytes) -> None:
        """Whole or not at all. No data leaves no journal."""
        partial, flags = f"{JOURNAL}.partial", os.O_WRONLY | os.O_CREAT | os.O_TRUNC
        with self._held() as folder:
            try:
                with folder.opened(partial, flags) as descriptor:
                    write_at(descriptor, 0, data)
                    os.fsync(descriptor)
                folder.replace(partial, JOURNAL)
            finally:
                with suppress(FileNotFoundError):
                    folder.remove(partial)
            if not data:
                patiently(folder.remove, JOURNAL)
            folder.sync()

    def holds(self, shards: Iterable[Shard]) -> bool:
        """Whether these shards' poses are all there, going by their sizes."""
        sizes = {f"{shard.name}.{POSES}": shard.frames * shard.frame_bytes for shard in shards}
        return all(self.find(name, size).size == size for name, size in sizes.items())


class Memory:
    def __init__(self) -> None:
        self._buffers: dict[str, Bytes] = {}

    def find(self, name: str, size: int) -> Found:
        view = self._buffers.get(name, np.empty(0, np.uint8))[:size]
        view.flags.writeable = False
        return Found(len(view), None, view)

    def write(self, name: str, offset: int, data: Any) -> None:
        buffer, stop = self._buffers.get(name, np.empty(0, np.uint8)), offset + len(data)
        if stop > len(buffer):
            grown = np.empty(max(stop, 2 * len(buffer)), np.uint8)
            grown[:offset] = buffer[:offset]
            buffer = self._buffers[name] = grown
        buffer[offset:stop] = np.frombuffer(data, np.uint8)

    def sync(self, names: set[str], new: bool) -> None:
        pass

    def sweep(self, sizes: Mapping[str, int]) -> None:
        self._buffers = {name: data for name, data in self._buffers.items() if name in sizes}
