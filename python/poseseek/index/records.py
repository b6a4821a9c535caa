"""What the catalogue says about shards and recordings, and the checksums of that."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from xxhash import xxh3_64_intdigest

from poseseek.pose import Setup, Skeleton

POSES = "poses"
BLOCK_BYTES = 1 << 17
FILE_NAME = re.compile(r"[0-9a-f]{16}\.(poses|[a-z]+-[0-9a-f]{16})")
MAX_TEXT = 1 << 20
_MAX_NESTING = 32


def checksum(data: Any) -> int:
    """XXH3-64 without its lowest bit, so that it fits an SQLite integer."""
    return xxh3_64_intdigest(data) >> 1


def text_checksum(*values: object) -> int:
    return checksum(json.dumps(values, default=repr).encode())


def membership(places: ArrayLike) -> int:
    """A checksum of (id, first, frames) rows, to which rows can be added and from which taken."""
    mixed = np.zeros(np.size(places) // 3, np.uint64)
    for column in np.asarray(places, np.int64).reshape(-1, 3).T.astype(np.uint64):
        mixed = (mixed + column + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> np.uint64(32)
    return int(mixed.sum())


@dataclass(frozen=True)
class Shard:
    """Recordings of one setup and precision, end to end, as they stood at some commit."""

    name: str
    setup: Setup
    dtype: str
    frames: int = 0  # with those of removed recordings
    longest: int = 0
    recordings: int = 0
    live_frames: int = 0
    members: int = 0  # the membership of its recordings
    # For each file's suffix, its size and the checksum of its last, unfinished block.
    files: tuple[tuple[str, int, int], ...] = ()

    @property
    def frame_bytes(self) -> int:
        values = len(self.setup.skeleton.joints) * self.setup.dimensions
        return values * np.dtype(self.dtype).itemsize

    def file(self, suffix: str) -> tuple[int, int] | None:
        return next(((size, tail) for kind, size, tail in self.files if kind == suffix), None)

    def to_json(self) -> str:
        skeleton = self.setup.skeleton.arguments()
        layout = {"skeleton": skeleton.pop("name"), **skeleton}
        layout |= {"dimensions": self.setup.dimensions, "up": self.setup.up, "fps": self.setup.fps}
        # The stored format calls the setup "layout".
        fields = {"layout" if key == "setup" else key: value for key, value in vars(self).items()}
        return json.dumps(fields | {"layout": layout})

    @staticmethod
    def from_json(text: str) -> "Shard":
        fields = json.loads(text)
        given = fields.pop("layout")
        name, kind = given["skeleton"], given.get("kind")
        skeleton = Skeleton(given["joints"], given["bones"], name=name, kind=kind)
        setup = Setup(skeleton, given["dimensions"], given["up"], given["fps"])
        shard = Shard(**{**fields, "setup": setup, "files": tuple(map(tuple, fields["files"]))})
        if shard.dtype not in ("<f4", "<f8") or not all(
            FILE_NAME.fullmatch(f"{shard.name}.{suffix}") for suffix, _, _ in shard.files
        ):
            raise ValueError("a shard has an unknown number type or file name")
        return shard


class Label(NamedTuple):
    """A recording's texts as they are stored: JSON, which can spell any string."""

    name: str
    person: str
    metadata: str
    source: str  # the real path of the file that it came from
    stamp: str  # that file's size and time, and the hints

    @staticmethod
    def of(
        name: str | None,
        person: str | None,
        metadata: Mapping[str, Any] | None = None,
        source: str | None = None,
        stamp: object = None,
    ) -> "Label":
        if metadata is not None and not isinstance(metadata, Mapping):
            raise TypeError(f"metadata must be a dict, got {type(metadata).__name__}")
        label = Label(*map(json.dumps, (name, person, plain(metadata or {}), source, stamp)))
        if max(map(len, label)) > MAX_TEXT:
            raise ValueError(
                f"a name or metadata may have {MAX_TEXT:,} characters, got {max(map(len, label)):,}"
            )
        return label


def plain(value: Any, depth: int = 0) -> Any:
    """A value as JSON gives it back. What JSON would change silently is refused."""
    if depth > _MAX_NESTING:
        raise ValueError(f"metadata may be nested {_MAX_NESTING} deep, got more")
    value = value.tolist() if isinstance(value, (np.generic, np.ndarray)) else value
    if isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
        return {key: plain(item, depth + 1) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [plain(item, depth + 1) for item in value]
    if value is None or isinstance(value, (str, int, float)):
        return value
    raise TypeError(
        f"metadata holds text, numbers, lists and dicts with text keys, got {value!r:.80}"
    )


class Row(NamedTuple):
    """A recording in the catalogue. Ids rise in the order of adding."""

    id: int
    shard: str
    first: int
    frames: int
    label: Label

    @property
    def name(self) -> str:
        return str(json.loads(self.label.name))

    @property
    def person(self) -> str | None:
        person: str | None = json.loads(self.label.person)
        return person

    def values(self) -> tuple[Any, ...]:
        return (*self[:4], *self.label)


@dataclass(frozen=True)
class Entry:
    """What an index lists about a recording, without reading its poses."""

    name: str
    person: str | None
    frames: int
    fps: float
    skeleton: Skeleton
    metadata: dict[str, Any]
