"""`load` and `load_all`."""

import csv
import dataclasses
import importlib
import os
import warnings
from pathlib import Path
from typing import Any

from poseseek._checks import one_of
from poseseek.io import limits
from poseseek.io.assemble import assemble, listed
from poseseek.io.detection import FORMATS, format_of
from poseseek.io.parsed import Hints, LoadWarning, Parsed
from poseseek.pose import PoseSequence


def _checked(hints: dict[str, Any]) -> Hints:
    known = [field.name for field in dataclasses.fields(Hints)]
    if unknown := [hint for hint in hints if hint not in known]:
        raise TypeError(f"the hints are {', '.join(known)}, got {unknown[0]!r}")
    if hints.get("format") is not None:
        one_of(hints["format"], "format", tuple(FORMATS))
    return Hints(**hints)


def _parse(path: Path, hints: Hints) -> Parsed:
    if not path.exists():
        raise FileNotFoundError(f"{path}: no such file or folder")
    format = hints.format or format_of(path)
    if format not in ("npy", "npz", "video"):
        limits.check_count(path.stat().st_size, limits.MAX_FILE_BYTES, "bytes")
    parsed: Parsed = importlib.import_module(f"poseseek.io.formats.{FORMATS[format]}").read(
        path, hints
    )
    return parsed


def _load(source: Any, hints: Hints) -> list[PoseSequence]:
    where = os.fspath(source)
    try:
        parsed = _parse(Path(source), hints)
        people = assemble(parsed, hints, where if hints.name is None else hints.name)
    except (ValueError, csv.Error) as error:
        raise ValueError(f"{where}: {error}") from None
    if parsed.notes:
        warnings.warn(f"{where}: {'; '.join(parsed.notes)}", LoadWarning, stacklevel=3)
    return people


def load_all(path: Any, **hints: Any) -> list[PoseSequence]:
    """Read every person in a recording, the most complete track first. See `load`."""
    return _load(path, _checked(hints))


def load(path: Any, **hints: Any) -> PoseSequence:
    """Read one person's poses. docs/formats.md describes the formats.

    What the file says is used unless a hint overrides it; a hint of None is not given. What
    cannot be known is assumed, with one LoadWarning.

    Args:
        path: a pose file.
        skeleton: a Skeleton or a preset's name.
        fps: frames per second.
        up: the axis that points up, such as "+z".
        name: what matches call the recording; by default the path as given.
        person: the label of one of several people.
        format: the format's name, where the file's name and content mislead.
        dimensions: 2 keeps x and y only; 3 says that a third value is z and not a confidence.
        min_confidence: points below it are missing. By default only those at 0 are.
        key: the array to read from an .npz file.
    """
    people = _load(path, _checked(hints))
    if len(people) > 1:
        raise ValueError(
            f"{people[0].name or 'the recording'} holds {len(people)} people: choose one of "
            f"{listed([str(one.person) for one in people])} with person= or --person, "
            "or use load_all"
        )
    return people[0]
