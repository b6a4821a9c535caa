"""A check of the heaps in which HDF5 keeps strings. On a wrong size in one, it loops for ever."""

import io
import os
import struct
from pathlib import Path
from typing import Any

_SIGNATURE = b"GCOL\x01"
# Of a heap and of each object in it. An object's starts with its number, which is 0 for free space.
_HEADER = struct.Struct("<H6xQ")


def _is_whole(heap: bytes) -> bool:
    """Whether its objects follow one another up to its end."""
    at = _HEADER.size
    while at + _HEADER.size <= len(heap):
        number, size = _HEADER.unpack_from(heap, at)
        step = _HEADER.size + -(-size // 8) * 8 if number else size
        if not step:
            return False
        at += step
    return at <= len(heap)


class CheckedFile(io.BufferedReader):
    """A file for h5py. Only the heaps that it reads are checked, just before it sees them.

    It is buffered because h5py takes each read to be whole, and a raw one stops at 2 GiB.
    """

    def __init__(self, path: Path) -> None:
        super().__init__(io.FileIO(path))

    def readinto(self, buffer: Any) -> int:
        count = super().readinto(buffer)
        opening = bytes(memoryview(buffer)[: _HEADER.size])
        if opening.startswith(_SIGNATURE) and count >= _HEADER.size:
            end, size = self.tell(), _HEADER.unpack(opening)[1]
            self.seek(end - count)
            if size > os.fstat(self.fileno()).st_size or not _is_whole(self.read(size)):
                raise ValueError("the text in it is damaged")
            self.seek(end)
        return count
