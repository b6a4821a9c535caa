"""What an index remembers of the file that a recording came from, and where that file is now."""

import ast
import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from xxhash import xxh3_64

from poseseek._platform import relative_path
from poseseek.index.records import Label, plain
from poseseek.pose import Setup, Skeleton

# Raise this in a release whose readers make something else of some files: all are then read again.
READERS = 2
# These hints do not change what is stored.
_PASSING_HINTS = {"cache", "name", "progress"}
_CHUNK_BYTES = 1 << 20
# To tell where a file is, a search reads no file larger than this.
_MOST_COMPARED_BYTES = 64 << 20


class Stamp(NamedTuple):
    """Stored as a JSON array, by whose first two items the catalogue finds equal files."""

    size: int
    digest: str  # of the content; empty if it is not known
    time: int  # of the last change, in nanoseconds
    relative: str | None  # the path from the index's folder, which stays when both move together
    readers: int  # READERS at the time, or 0 if the caller read the file
    hints: dict[str, Any]

    @staticmethod
    def of(path: Path, index: Path | None) -> "Stamp":
        """Without reading the file. `path` is a real path."""
        relative = None if index is None else relative_path(path, index)
        size, time = _size_and_time(path)
        return Stamp(size, "", time, relative, 0, {})

    @staticmethod
    def stored(label: Label) -> "Stamp | None":
        fields = json.loads(label.stamp)
        if fields is None:
            return None
        if len(fields) == 3:  # format 1
            return Stamp(fields[0], "", fields[1], None, 1, _hints_of_format_1(fields[2]))
        return Stamp(*fields)


def _parts(path: Path) -> list[Path]:
    """A folder with a file for each frame is one source."""
    return sorted(path.iterdir()) if path.is_dir() else [path]


def _size_and_time(path: Path) -> tuple[int, int]:
    statuses = [part.stat() for part in _parts(path)]
    return sum(each.st_size for each in statuses), sum(each.st_mtime_ns for each in statuses)


def digest_of(path: Path) -> str:
    digest = xxh3_64()
    for part in filter(Path.is_file, _parts(path)):  # a pipe can be read only once
        digest.update(os.fsencode(part.name) if part != path else b"")
        with part.open("rb", buffering=0) as file:
            while chunk := file.read(_CHUNK_BYTES):
                digest.update(chunk)
    return digest.hexdigest()


def storable(hints: Mapping[str, Any]) -> dict[str, Any]:
    """The hints that are given and worth keeping, as JSON values."""
    return {
        hint: plain(value.arguments() if isinstance(value, Skeleton) else value)
        for hint, value in hints.items()
        if value is not None and hint not in _PASSING_HINTS
    }


def usable(hints: Mapping[str, Any]) -> dict[str, Any]:
    """Stored hints as `load` takes them."""
    own = {hint: tuple(v) if isinstance(v, list) else v for hint, v in hints.items()}
    if isinstance(hints.get("skeleton"), dict):
        return own | {"skeleton": Skeleton(**hints["skeleton"])}
    return own


@lru_cache(maxsize=64)
def _hints_of_format_1(text: str) -> dict[str, Any]:
    """The text is the repr of (hint, repr of its value) pairs. What is no literal becomes None."""
    hints: dict[str, Any] = {}
    for hint, spelled in ast.literal_eval(text):
        if hint not in _PASSING_HINTS:
            hints[hint] = None
            with suppress(ValueError, SyntaxError, TypeError):
                # NumPy spells its values as np.float64(120.0) and array([640, 480]).
                literal = re.sub(r"\b(np\.\w+|array)\(", "(", spelled)
                hints[hint] = plain(ast.literal_eval(literal))
    return hints


def completed(hints: Mapping[str, Any], setup: Setup) -> dict[str, Any]:
    """Where format 1 did not keep a hint's value, the recording itself shows it."""
    shown = setup._asdict()
    return storable({hint: shown.get(hint) if v is None else v for hint, v in hints.items()})


def present_source(label: Label, index: Path | None) -> str | None:
    """Where a recording's file is now: where it was, unless it has moved with the index."""
    source, relative = _places(label, index)
    if source is None or relative is None or relative == source:
        return source
    stamp = Stamp.stored(label)
    if stamp and _is_the_same_file(Path(relative), Path(source), stamp):
        return relative
    return source


@lru_cache(maxsize=4096)
def _places(label: Label, index: Path | None) -> tuple[str | None, str | None]:
    source, stamp = json.loads(label.source), Stamp.stored(label)
    if stamp is None or index is None:
        return source, None
    # Format 1 has only the name, which is a path from where the index was most likely made.
    relative = stamp.relative or os.path.join(os.pardir, json.loads(label.name))
    return source, os.path.normpath(os.path.join(index, relative))


def _is_the_same_file(path: Path, source: Path, stamp: Stamp) -> bool:
    try:
        size, time = _size_and_time(path)
        if size != stamp.size or time == stamp.time:
            return size == stamp.size
        if size <= _MOST_COMPARED_BYTES and (stamp.digest or source.exists()):
            digest = stamp.digest or _digest_at(source, _size_and_time(source)[1])
            return _digest_at(path, time) == digest
        return not source.exists()
    except OSError:
        return False


@lru_cache(maxsize=4096)
def _digest_at(path: Path, time: int) -> str:
    return digest_of(path)
