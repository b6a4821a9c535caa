"""Where shards' bytes are kept: in a folder or in memory. Files only ever grow at their ends."""

import mmap
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from poseseek.retrieval.index.records import FILE_NAME

Bytes = NDArray[np.uint8]


class Files(Protocol):
    def view(self, name: str, size: int) -> tuple[Bytes, object]:
        """A file's first bytes, as far as it has them, and a stamp that changes with it."""

    def write(self, name: str, offset: int, data: Any) -> None: ...

    def sync(self, names: set[str], new: bool) -> None:
        """Make what was written to these survive a power cut, and their names too if `new`."""

    def sweep(self, sizes: Mapping[str, int]) -> None:
        """Drop all but these files' first bytes. Only under the catalogue's write lock."""


@contextmanager
def _opened(path: Path | str, flags: int) -> Iterator[int]:
    descriptor = os.open(path, flags, 0o666)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def sync_path(path: Path) -> None:
    with _opened(path, os.O_RDONLY) as descriptor:
        os.fsync(descriptor)


# Each mapping holds a file descriptor, so only so many are kept for the whole process.
@lru_cache(maxsize=128)
def _mapped(path: str, size: int, inode: int) -> Bytes:
    with _opened(path, os.O_RDONLY) as descriptor:
        return np.frombuffer(mmap.mmap(descriptor, size, access=mmap.ACCESS_READ), np.uint8)


class Folder:
    def __init__(self, index: Path) -> None:
        self._path = index / "shards"

    def view(self, name: str, size: int) -> tuple[Bytes, object]:
        path = os.path.join(self._path, name)
        with suppress(FileNotFoundError):
            status = os.stat(path)
            if size := min(size, status.st_size):
                return _mapped(path, size, status.st_ino), (status.st_ino, status.st_ctime_ns)
        return np.empty(0, np.uint8), None

    def write(self, name: str, offset: int, data: Any) -> None:
        if offset == 0:
            self._path.mkdir(exist_ok=True)
        with _opened(self._path / name, os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW) as descriptor:
            rest = memoryview(data)
            while rest:
                rest = rest[os.pwrite(descriptor, rest, offset + len(data) - len(rest)) :]

    def sync(self, names: set[str], new: bool) -> None:
        for path in [self._path / name for name in names] + [self._path, self._path.parent] * new:
            sync_path(path)

    def sweep(self, sizes: Mapping[str, int]) -> None:
        for path in self._path.glob("*"):
            if not FILE_NAME.fullmatch(path.name):
                continue
            if not sizes.get(path.name):
                path.unlink()
                _mapped.cache_clear()  # a mapping would keep the space in use
            elif not path.is_symlink() and path.stat().st_size > sizes[path.name]:
                os.truncate(path, sizes[path.name])


class Memory:
    def __init__(self) -> None:
        self._buffers: dict[str, Bytes] = {}

    def view(self, name: str, size: int) -> tuple[Bytes, object]:
        view = self._buffers.get(name, np.empty(0, np.uint8))[:size]
        view.flags.writeable = False
        return view, None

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
