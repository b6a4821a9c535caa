"""Excerpts of C3D files. A frame's bytes hold its markers and its analog samples."""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

_BLOCK = 512
_FULL_WORD = 65535
_DEC, _MIPS = 85, 86
# Offsets in the header.
_POINTS, _FIRST_FRAME, _SCALE, _DATA_BLOCK, _EVENT_COUNT = 2, 6, 12, 16, 300
# A segment's rotation is a 4 by 4 matrix and its reliability, as floats.
_ROTATION_BYTES = 17 * 4


class _Value(NamedTuple):
    """Where a parameter's numbers are."""

    offset: int
    # The bytes of each: 2 for words, 4 for floats.
    width: int
    length: int


def _padded(data: bytes | bytearray) -> bytes:
    return bytes(data) + bytes(-len(data) % _BLOCK)


class C3dExcerpts:
    """Frames keep their numbers, so that the file's events stay at their times."""

    def __init__(self, path: Path) -> None:
        self._data = data = path.read_bytes()
        self._parameters = (data[0] - 1) * _BLOCK
        self._processor = data[self._parameters + 3]
        self._order = ">" if self._processor == _MIPS else "<"
        self._start = (self._word(_DATA_BLOCK) - 1) * _BLOCK
        if self._start <= self._parameters:
            raise ValueError("expected the parameters before the frames")
        words = 4 * self._word(_POINTS) + self._word(_POINTS + 2)
        self._frame_bytes = words * (4 if self._float(_SCALE) < 0 else 2)
        records = list(self._records())
        groups = {-group: name for group, name, _ in records if group < 0}
        self._values = {
            f"{groups.get(group)}:{name}": self._value_at(offset)
            for group, name, offset in records
            if group > 0
        }

    def _word(self, offset: int) -> int:
        return int(struct.unpack_from(f"{self._order}H", self._data, offset)[0])

    def _float(self, offset: int) -> float:
        data = self._data[offset : offset + 4]
        if self._processor == _DEC:  # its halves are swapped, and its exponent is larger by two
            return float(struct.unpack("<f", data[2:] + data[:2])[0] / 4)
        return float(struct.unpack(f"{self._order}f", data)[0])

    def _float_bytes(self, value: float) -> bytes:
        if self._processor == _DEC:
            data = struct.pack("<f", 4 * value)
            return data[2:] + data[:2]
        return struct.pack(f"{self._order}f", value)

    def _records(self) -> Iterator[tuple[int, str, int]]:
        """The group's number (negative for the group itself), the name and where the rest is."""
        at = self._parameters + 4
        while at + 2 < self._start:
            letters, group = struct.unpack_from("bb", self._data, at)
            if not letters or not group:
                return
            link = at + 2 + abs(letters)
            yield group, self._data[at + 2 : link].decode("latin-1").upper(), link + 2
            if not self._word(link):
                return
            at = link + self._word(link)

    def _value_at(self, offset: int) -> _Value:
        width, axes = struct.unpack_from("bB", self._data, offset)
        return _Value(offset + 2 + axes, width, self._data[offset + 2] if axes else 1)

    def _number(self, name: str) -> float:
        value = self._values.get(name)
        if value is None or not value.length:
            return 0
        return self._float(value.offset) if value.width == 4 else self._word(value.offset)

    def _set(self, head: bytearray, name: str, number: int) -> None:
        """A count is stored as a float, or as one or two words with the low one first."""
        value = self._values.get(name)
        if value is None or not value.length or value.width not in (2, 4):
            return
        if value.width == 4:
            head[value.offset : value.offset + 4] = self._float_bytes(number)
        elif value.length == 1:
            struct.pack_into(f"{self._order}H", head, value.offset, min(number, _FULL_WORD))
        else:
            struct.pack_into(f"{self._order}2H", head, value.offset, number & 0xFFFF, number >> 16)

    def _rotations(self, start: int, stop: int) -> bytes:
        """The rotations of segments, which some files have after their frames."""
        block = int(self._number("ROTATION:DATA_START"))
        per_frame = self._number("ROTATION:RATIO") or round(
            self._number("ROTATION:RATE") / (self._number("POINT:RATE") or 1)
        )
        size = int(self._number("ROTATION:USED") * per_frame) * _ROTATION_BYTES
        begin = (block - 1) * _BLOCK
        return self._data[begin + start * size : begin + stop * size] if block else b""

    def __call__(self, start: int, stop: int) -> bytes:
        head, count = bytearray(self._data[: self._start]), stop - start
        first = max(self._word(_FIRST_FRAME), 1) + start
        if first + count > _FULL_WORD:
            # The header cannot hold these numbers. Events would not fit the new ones.
            first = 1
            head[_EVENT_COUNT : _EVENT_COUNT + 2] = bytes(2)
            self._set(head, "EVENT:USED", 0)
        last = first + count - 1
        struct.pack_into(f"{self._order}2H", head, _FIRST_FRAME, first, min(last, _FULL_WORD))
        self._set(head, "POINT:FRAMES", count)
        self._set(head, "POINT:LONG_FRAMES", count)
        self._set(head, "TRIAL:ACTUAL_START_FIELD", first)
        self._set(head, "TRIAL:ACTUAL_END_FIELD", last)
        begin = self._start + start * self._frame_bytes
        frames = _padded(self._data[begin : begin + count * self._frame_bytes])
        if self._number("ROTATION:DATA_START"):
            self._set(head, "ROTATION:DATA_START", (len(head) + len(frames)) // _BLOCK + 1)
        return bytes(head) + frames + _padded(self._rotations(start, stop))
