"""A second copy of what the catalogue says, kept beside the shards, from which it can be rebuilt.

The journal is a series of entries, one for each commit; the first describes the whole index. An
entry is lines of a checksum and a JSON array, and then a line that names the state it leads to.
That line ends in "?" while the catalogue has yet to commit, and in "!" once it has.
"""

import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

from poseseek._platform import read_at, write_at
from poseseek.index.records import Label, Row, Shard, checksum

_ITEMS_A_LINE = 64
_END = re.compile(rb"([0-9a-f]{16}) (commit (\d+) (\d+) (\d+)) ([?!])\n")
_SEARCH_BYTES = 1 << 12


class Head(NamedTuple):
    """The catalogue's `state` row. Its checksum covers the records of all shards."""

    generation: int
    next_id: int
    checksum: int


class End(NamedTuple):
    """The last line of an entry."""

    head: Head
    is_confirmed: bool
    stop: int  # the offset after it


@dataclass
class Contents:
    """A whole index, or what one commit changes."""

    head: Head = field(default_factory=lambda: Head(0, 0, 0))
    shards: dict[str, Shard] = field(default_factory=dict)
    rows: dict[int, Row] = field(default_factory=dict)
    blocks: dict[tuple[str, int], int] = field(default_factory=dict)
    removed: set[int] = field(default_factory=set)
    dropped: set[str] = field(default_factory=set)

    def without_the_removed(self) -> "Contents":
        shards = {name: shard for name, shard in self.shards.items() if name not in self.dropped}
        rows = {id: row for id, row in self.rows.items() if id not in self.removed}
        return Contents(
            self.head,
            shards,
            {id: row for id, row in rows.items() if row.shard in shards},
            {at: value for at, value in self.blocks.items() if at[0].partition(".")[0] in shards},
        )


def entry(contents: Contents, is_confirmed: bool) -> bytes:
    lines = [
        *_lines("shards", (shard.to_json() for shard in contents.shards.values())),
        *_lines("rows", (row.values() for row in contents.rows.values())),
        *_lines("blocks", ((*at, value) for at, value in contents.blocks.items())),
        *_lines("removed", sorted(contents.removed)),
        *_lines("dropped", sorted(contents.dropped)),
        _checked(b"commit %d %d %d" % contents.head) + (b" !" if is_confirmed else b" ?"),
    ]
    return b"\n".join(lines) + b"\n"


def _lines(kind: str, items: Iterable[Any]) -> Iterator[bytes]:
    rest = iter(items)
    while some := list(islice(rest, _ITEMS_A_LINE)):
        yield _checked(json.dumps([kind, some]).encode())


def _checked(text: bytes) -> bytes:
    return b"%016x %b" % (checksum(text), text)


def _ends(data: bytes, offset: int = 0) -> list[End]:
    return [
        End(Head(*map(int, found.group(3, 4, 5))), found[6] == b"!", offset + found.end())
        for found in _END.finditer(data)
        if int(found[1], 16) == checksum(found[2])
    ]


def committed_size(descriptor: int, head: Head) -> int | None:
    """How much of a journal leads to this state, or None if it belongs to another state.

    What follows that is left of one change that was never committed.
    """
    size, count = os.fstat(descriptor).st_size, _SEARCH_BYTES
    while True:
        first = max(0, size - count)
        ends = _ends(read_at(descriptor, first, size - first), first)
        if ends and ends[-1].head != head and not ends[-1].is_confirmed:
            ends.pop()
        if ends:
            return ends[-1].stop if ends[-1].head == head else None
        if first == 0:
            return 0
        count *= 8


def confirm(descriptor: int, stop: int) -> None:
    """Not synced, and allowed to fail: the mark only tells an outdated catalogue from a crash."""
    with suppress(OSError):
        write_at(descriptor, stop - 2, b"!")


def replay(data: bytes, head: Head | None = None) -> tuple[Contents, bool]:
    """What a journal says, and whether it is undamaged. `head` is the catalogue's, if known.

    The contents still list what was removed and dropped. An unconfirmed last entry counts unless
    the catalogue says otherwise, because its poses were on the disk before it was.
    """
    ends = _ends(data)
    if head and ends and ends[-1].head != head and not ends[-1].is_confirmed:
        ends.pop()
    contents, is_whole = Contents(), bool(ends)
    if not ends:
        return contents, False
    contents.head = ends[-1].head
    for line in data[: ends[-1].stop].splitlines():
        if line[17:].startswith(b"commit"):
            is_whole &= bool(_ends(line + b"\n"))
        elif _checked(line[17:]) == line:
            _apply(contents, *json.loads(line[17:]))
        else:
            is_whole = False
    return contents, is_whole


def _apply(contents: Contents, kind: str, items: list[Any]) -> None:
    if kind == "shards":
        contents.shards |= {shard.name: shard for shard in map(Shard.from_json, items)}
    elif kind == "rows":
        contents.rows |= {item[0]: Row._make([*item[:4], Label(*item[4:])]) for item in items}
    elif kind == "blocks":
        contents.blocks |= {(file, number): value for file, number, value in items}
    elif kind == "removed":
        contents.removed.update(items)
    else:
        contents.dropped.update(items)
