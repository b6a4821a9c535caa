"""The entry points for reading poses: from a path or an object in memory, and hints."""

import dataclasses
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from poseseek._checks import FloatArray
from poseseek._platform import portable
from poseseek._warn import warn
from poseseek.io import limits
from poseseek.io.assemble import assemble
from poseseek.io.detection import format_of
from poseseek.io.errors import LoadWarning
from poseseek.io.formats import arrays, data_frame, json_text, mediapipe
from poseseek.io.formats.landmarks import LiveLandmarks
from poseseek.io.formats.typed_table import from_table
from poseseek.io.parsed import HintKeywords, Hints, Parsed
from poseseek.io.registry import format_named
from poseseek.pose import PoseSequence
from poseseek.pose.layouts import layout
from poseseek.pose.naming import some_of

if TYPE_CHECKING:
    from typing_extensions import Unpack

_HINTS = [field.name for field in dataclasses.fields(Hints)]


class Description(NamedTuple):
    """What was understood of a recording."""

    format: str
    people: list[PoseSequence]
    # What had to be assumed or was lost.
    notes: list[str]


def _checked(given: HintKeywords) -> Hints:
    hints: dict[str, Any] = dict(given)
    if unknown := [hint for hint in hints if hint not in _HINTS]:
        raise TypeError(f"the hints are {', '.join(_HINTS)}, got {unknown[0]!r}")
    if hints.get("format") is not None:
        format_named(hints["format"])
    if isinstance(hints.get("skeleton"), str):
        hints = hints | {"skeleton": layout(hints["skeleton"])}
    return Hints(**hints)


def _parse_in_memory(source: object, hints: Hints) -> tuple[str, Parsed]:
    if isinstance(source, np.ndarray):
        return "array", arrays.from_array(source, hints)
    if hasattr(source, "columns"):
        return "data frame", from_table(data_frame.table_of(source), hints)
    if isinstance(source, (type(None), bytes, int, float, PoseSequence)) or hasattr(source, "read"):
        raise TypeError(
            "expected a path, an array, a data frame or MediaPipe's results, "
            f"got {type(source).__name__}"
        )
    results = list(source) if isinstance(source, Iterator) else source
    with json_text.structure_errors():
        return "landmarks", mediapipe.from_results(results, hints)


def _parse(source: object, hints: Hints) -> tuple[str, Parsed]:
    if not isinstance(source, (str, os.PathLike)):
        return _parse_in_memory(source, hints)
    try:
        size = os.stat(source).st_size
    except (FileNotFoundError, NotADirectoryError):
        raise FileNotFoundError(f"{os.fspath(source)}: no such file or folder") from None
    path = source if isinstance(source, Path) else Path(source)
    format = format_named(hints.format) if hints.format else format_of(path)
    if format.is_size_limited:
        limits.check_count(size, limits.MAX_FILE_BYTES, "bytes")
    return format.name, format.read(path, hints)


def _describe(source: object, hints: Hints, *, warns: bool) -> Description:
    path = os.fspath(source) if isinstance(source, (str, os.PathLike)) else None
    name = (path and portable(path)) if hints.name is None else hints.name
    where = path or name or "the data"
    try:
        # Overflow in a damaged file's numbers gives missing points, and needs no warning.
        with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
            format, parsed = _parse(source, hints)
            parsed.format = parsed.format or format
            people = assemble(parsed, hints, name)
    except ValueError as error:
        raise ValueError(f"{where}: {error}") from None
    if warns and parsed.notes:
        warn(f"{where}: {'; '.join(parsed.notes)}", LoadWarning)
    return Description(parsed.format, people, parsed.notes)


def describe(path: object, **hints: "Unpack[HintKeywords]") -> Description:
    """As `load_all`, with the format's name, and with notes in place of the warning."""
    return _describe(path, _checked(hints), warns=False)


def load_all(path: object, **hints: "Unpack[HintKeywords]") -> list[PoseSequence]:
    """Read every person in a recording, the most complete track first. See `load`."""
    return _describe(path, _checked(hints), warns=True).people


def load(path: object, **hints: "Unpack[HintKeywords]") -> PoseSequence:
    """Read one person's poses. docs/formats.md describes the formats.

    What the file says is used unless a hint overrides it; a hint of None is not given. What
    cannot be known is assumed, with one LoadWarning.

    Args:
        path: a pose file, an OpenPose folder or a video; or an array, a data frame, or a list
            with a MediaPipe result for each frame.
        skeleton: a Skeleton or a preset's name.
        fps: frames per second.
        up: the axis that points up, such as "+z".
        name: what matches call the recording; by default the path as given.
        person: the label of one of several people.
        pick, drop, rename: as in `PoseSequence.select`, but a name that the file lacks only warns.
        together: gives the people two by two, as `together` does; `person` is then like "ann+bo".
        format: the format's name, where the file's name and content mislead.
        dimensions: 2 keeps x and y only; 3 says that a third value is z and not a confidence.
        min_confidence: points below it are missing. By default that depends on the tracker.
        image_size: (width, height) of the picture, where x and y are shares of it.
        key: which array, table or video, in a file or folder that holds several.
        cache: False neither reads nor keeps a video's cached poses.
        progress: called with the finished share while poses are found in a video.

    Example:
        >>> import poseseek as ps
        >>> joints = ps.synthetic.perform([("wave", 1)]).recordings["synthetic"].joints
        >>> ps.load(joints[:60, :, [0, 2, 1]], fps=30)  # or a path, such as "take1.bvh"
        <PoseSequence: 60 frames at 30 fps, kinect20, 3D, up +z>
    """
    people = load_all(path, **hints)
    if len(people) > 1:
        raise ValueError(
            f"{people[0].name or 'the recording'} holds {len(people)} people: choose one of "
            f"{some_of(str(one.person) for one in people)} with person= or --person, "
            "or use load_all"
        )
    return people[0]


def landmarks_of(result: object, *, dimensions: int = 3) -> FloatArray | None:
    """The first body or hand in one live MediaPipe result as (joints, dimensions), or None.

    In 3D these are the world landmarks if the result has them, moved along their path through the
    picture as with `load`. For a stream, `LiveLandmarks` is steadier.
    """
    return LiveLandmarks(dimensions=dimensions).push(result)
