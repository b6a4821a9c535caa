"""Finds the rows of tables and indexes in the bytes of a catalogue that SQLite can no longer read.

https://www.sqlite.org/fileformat2.html gives the layout: a row is its id, a header with the type
of each column, and the values. What does not fit its page goes on in a chain of further pages.
Rows are found by their headers, so they outlive the pages that point to them. Outdated copies of
rows are found too.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from poseseek.index.records import Label, Row, Shard, text_checksum

_PAGE = 4096  # SQLite's default, which catalogues keep
# The header's size, a NULL in place of an id for recordings, and the type of a shard's name.
_SHARD = re.compile(rb"(?=[\x04-\x06]\x2d[\x81-\xff])")
_RECORDING = re.compile(rb"(?=[\x0c-\x20]\x00\x2d[\x01-\x09]{2})")
# Entries of the catalogue's indexes by shard and by name. Each ends in its recording's id.
_PLACE = re.compile(rb"(?=\x07\x2d[\x01-\x09]{5}[0-9a-f]{16})")
_NAME = re.compile(rb'(?=[\x04-\x06][\x11-\xff][\x01-\xff]{1,3}[\x01-\x09]")')
_INTEGER_BYTES = {1: 1, 2: 2, 3: 3, 4: 4, 5: 6, 6: 8}
_CONSTANTS = {0: None, 8: 0, 9: 1}
_LONGEST_ID_BYTES = 6


def shards_in(data: bytes) -> Iterator[Shard]:
    """A shard's record has no checksum of its own, so these may be damaged."""
    for found in _SHARD.finditer(data):
        with suppress(ValueError, TypeError, LookupError):
            _, record = _values(data, found.start(), 2)
            yield Shard.from_json(record)


def rows_in(data: bytes) -> Iterator[tuple[Row, bool]]:
    """Recordings that pass their checksum, and whether each is marked as removed."""
    for found in _RECORDING.finditer(data):
        with suppress(ValueError, LookupError):
            _, *fields, stored, removed = _values(data, found.start(), 11)
            for length in range(1, _LONGEST_ID_BYTES + 1):
                id, _ = _varint(data, found.start() - length)
                if text_checksum(id, *fields) == stored:
                    yield Row._make([id, *fields[:3], Label(*fields[3:])]), removed != 0
                    break


def bare_rows_in(data: bytes) -> Iterator[tuple[Row, bool]]:
    """As `rows_in`, from the indexes: without metadata or checksum, and perhaps without a name."""
    labels = {}
    for found in _NAME.finditer(data):
        with suppress(ValueError, TypeError, LookupError):
            name, person, id = _values(data, found.start(), 3)
            if isinstance(json.loads(name), str) and isinstance(json.loads(person), str | None):
                labels[id] = Label.of(json.loads(name), json.loads(person))
    for found in _PLACE.finditer(data):
        with suppress(ValueError, LookupError):
            shard, first, id, frames, removed, same_id = _values(data, found.start(), 6)
            if id == same_id:
                label = labels.get(id) or Label.of(f"recovered/{shard}-{first}", None)
                yield Row(id, shard, first, frames, label), removed != 0


def _varint(data: bytes, at: int) -> tuple[int, int]:
    """The number, and the offset after it."""
    value = 0
    for stop, byte in enumerate(data[at : at + 8], at + 1):
        value = value << 7 | byte & 0x7F
        if byte < 0x80:
            return value, stop
    raise ValueError("a number does not end")


def _values(data: bytes, start: int, columns: int) -> list[Any]:
    header, at = _varint(data, start)
    types = []
    for _ in range(columns):
        type, at = _varint(data, at)
        types.append(type)
    if at != start + header:
        raise ValueError("not a row's header")
    sizes = [(type - 12) // 2 if type >= 12 else _INTEGER_BYTES.get(type, 0) for type in types]
    payload, at = _payload(data, start, header + sum(sizes)), header
    values: list[Any] = []
    for type, size in zip(types, sizes, strict=True):
        value, at = payload[at : at + size], at + size
        if type >= 12:
            values.append(value.decode())
        else:
            values.append(int.from_bytes(value, "big", signed=True) if size else _CONSTANTS[type])
    return values


def _payload(data: bytes, start: int, size: int) -> bytes:
    most, least = _PAGE - 35, (_PAGE - 12) * 32 // 255 - 23
    if size <= most:
        return data[start : start + size]
    if size > len(data):
        raise ValueError("a row is longer than its file")
    local = least + (size - least) % (_PAGE - 4)
    local = local if local <= most else least
    parts, link = [data[start : start + local]], start + local
    for _ in range(local, size, _PAGE - 4):
        link = (int.from_bytes(data[link : link + 4], "big") - 1) * _PAGE
        if not 0 <= link < len(data):
            raise ValueError("a row goes on in a page that is lost")
        parts.append(data[link + 4 : link + _PAGE])
    return b"".join(parts)[:size]
