"""A recording of MediaPipe's results: the frames, their people and their times."""

import re
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from poseseek._checks import FloatArray
from poseseek.io import limits
from poseseek.io.clocks import seconds_of, stamps_by_frame
from poseseek.io.formats.arrays import from_array
from poseseek.io.formats.landmarks import (
    IMAGE,
    WORLD,
    bodies_in,
    field_of,
    in_one_order,
    is_list,
    is_point,
    points_of,
)
from poseseek.io.formats.picture_path import Size, along_path
from poseseek.io.meaning.skeletons import with_hands_and_face
from poseseek.io.parsed import Hints, Parsed
from poseseek.io.people import into_tracks
from poseseek.io.points import as_float32, number_array
from poseseek.io.stray_stamps import mend_strays
from poseseek.io.text import number_in
from poseseek.io.timing import frame_indices, frame_step
from poseseek.pose import Skeleton
from poseseek.pose.lost import without_lost

_HANDS = (
    ("left_hand_landmarks", "leftHandLandmarks", "left_hand"),
    ("right_hand_landmarks", "rightHandLandmarks", "right_hand"),
)
_FRAME = ("frame", "frame_index", "frame_idx", "frame_id", "frame_number")
_FRAME_KEY = re.compile(r"(?:frame[_ -]?)?([0-9]{1,18})", re.IGNORECASE)
_TIME = ("timestamp_ms", "time_ms", "timestamp_us", "time_s", "time_sec", "timestamp", "time")
_DATE = re.compile(r"20\d\d[01]\d[0-3]\d[0-2]\d[0-5]\d[0-5]\d")  # YYYYMMDDhhmmss
_LISTS = ("frames", "poses", "results", "data", "landmarks", "keypoints", "joints")


class _Bodies(NamedTuple):
    bodies: list[Any]
    # For each body, the place of its result.
    rows: NDArray[np.intp]


def _bodies(results: Sequence[Any], keys: Sequence[str]) -> _Bodies:
    in_frames = [bodies_in(result, keys) for result in results]
    rows = np.arange(len(results)).repeat([len(frame) for frame in in_frames])
    return _Bodies([body for frame in in_frames for body in frame], rows)


def _holistic(results: Sequence[Any], hands: list[_Bodies], hints: Hints) -> FloatArray:
    """One body and its hands. Only the picture's coordinates are common to them."""
    limits.check_count(len(results), limits.padded_values(0) // 75, "frames")
    points = np.full((len(results), 33 + 2 * 21, 3), np.nan, np.float32)
    parts = zip([_bodies(results, IMAGE), *hands], (0, 33, 54), (33, 21, 21), strict=True)
    for found, start, count in parts:
        if found.bodies:
            part = points_of(found.bodies, hints)
            if part.shape[1] != count:
                raise ValueError(f"expected {count} landmarks, got {part.shape[1]}")
            points[found.rows, start : start + count, : part.shape[2]] = part
    return points[..., : 2 if np.isnan(points[..., 2]).all() else 3]


def _number(item: Any, names: Sequence[str]) -> float | None:
    """A field's number, which a script may have written as text."""
    value = field_of(item, names)
    if isinstance(value, str):
        return number_in(value)
    return float(value) if isinstance(value, Real) else None


def _stamps(results: Sequence[Any], keys: Sequence[str], what: str) -> NDArray[np.float64] | None:
    """Each result's number or time. None if one is text such as a name or a date."""
    values = [field_of(result, keys) for result in results]
    for row, value in enumerate(values):
        if isinstance(value, str):
            values[row] = number_in(value)
            if values[row] is None or _DATE.match(value):
                return None
    return number_array(values, what)


def _entry(row: int) -> str:
    return f"entry {row + 1}"


def _set_times(parsed: Parsed, results: Sequence[Any], frames: NDArray[np.int64]) -> None:
    first = next((one for one in results if one is not None and not is_list(one)), None)
    key = next((key for key in _TIME if _number(first, [key]) is not None), None)
    if key is None or (times := _stamps(results, [key], "the times")) is None:
        return
    parsed.notes += mend_strays(times, key, _entry)
    parsed.seconds = seconds_of(stamps_by_frame(frames, times), key)


def _people(results: Sequence[Any], frames: NDArray[np.int64], hints: Hints, size: Size) -> Parsed:
    """The world landmarks on their paths through the picture, or else whichever kind there is."""
    image = _bodies(results, IMAGE)
    world = _bodies(results if hints.dimensions != 2 else [], WORLD)
    bodies, rows = world if world.bodies else image
    if not bodies:
        return Parsed({})
    bodies, names = in_one_order(bodies)
    points = without_lost(points_of(bodies, hints))
    located = None
    if world.bodies and np.array_equal(image.rows, rows):
        located = without_lost(points_of(in_one_order(image.bodies)[0], hints))[..., :2]
    has_path = located is not None and located.shape[1] == points.shape[1]
    if located is not None and has_path:
        points = np.concatenate([points, located], axis=2)
    # World landmarks are centred on each body, so only the picture tells people apart.
    parsed = into_tracks(points, frames[rows], length=int(frames.max()) + 1, located=located)
    if has_path:
        parsed.tracks = {
            label: along_path(track[..., :-2], track[..., -2:], size)
            for label, track in parsed.tracks.items()
        }
        parsed.may_be_shares = False
    parsed.points = names
    return parsed


def _from_frames(results: Sequence[Any], hints: Hints, size: Size) -> Parsed:
    frames, step = np.arange(len(results)), 1
    notes: list[str] = []
    are_numbered = _number(results[0], _FRAME) is not None
    counts = _stamps(results, _FRAME, "the frame numbers") if are_numbered else None
    if counts is not None and (np.modf(counts)[0] > 0).any():  # times under another name
        counts = None
    if counts is not None:
        notes = mend_strays(counts, _FRAME[0], _entry)
        frames = frame_indices(counts)
        step = frame_step(counts, frames)
    hands = [_bodies([{"hands": field_of(r, keys)} for r in results], IMAGE) for keys in _HANDS]
    if any(found.bodies for found in hands):
        parsed = into_tracks(_holistic(results, hands, hints), frames)
        parsed.points = with_hands_and_face(Skeleton.preset("mediapipe33"), 0, hands=True)
    else:
        parsed = _people(results, frames, hints, size)
        if not parsed.tracks:
            return parsed
    parsed.frame_step = step
    parsed.notes += notes
    _set_times(parsed, results, frames)
    return parsed


def _is_one_result(source: Any) -> bool:
    """A list is one frame if it holds numbers or points. Four numbers may be a frame's row."""
    if not is_list(source):
        return True
    if not len(source):
        return False
    if is_list(first := source[0]):
        return 0 < len(first) <= 3 and isinstance(first[0], Real)
    return isinstance(first, Real) or all(
        is_point(p) and not (bodies_in(p, IMAGE) or bodies_in(p, WORLD)) for p in source
    )


def from_results(source: Any, hints: Hints) -> Parsed:
    """A list with a result for each frame, one result, or a dictionary around the list."""
    about = source if isinstance(source, Mapping) else {}
    listed = field_of(about, _LISTS)
    if is_list(listed) and len(listed) and not is_point(listed[0]):
        results = listed
    elif about and all(keys := [_FRAME_KEY.fullmatch(str(key)) for key in about]):
        frames = zip(filter(None, keys), about.values(), strict=True)
        results = [{"frame": int(key[1]), "pose": frame} for key, frame in frames]
    else:
        results = [source] if _is_one_result(source) else source
    if not len(results):
        return Parsed({})
    about = {**about, **(about.get("metadata") or about.get("video_info") or {})}
    width, height = _number(about, ["width"]) or 0, _number(about, ["height"]) or 0
    size = (width, height) if 0 < width < 1e9 and 0 < height < 1e9 else None
    try:
        is_plain = isinstance(results[0], list) and isinstance(results[0][0], (list, int, float))
        array = number_array(results, "the frames") if is_plain else None
    except (IndexError, ValueError):  # some frames are empty, or hold several people
        array = None
    if array is not None and array.ndim in (2, 3):
        parsed = from_array(array, hints)
        parsed.tracks = {"0": as_float32(parsed.tracks["0"])}
    else:
        parsed = _from_frames(results, hints, hints.image_size or size)

    counts = {track.shape[1] for track in parsed.tracks.values()}
    if counts & {21, 33, 75}:
        parsed.format, parsed.usual = "mediapipe", ("hand21",)
        parsed.up, parsed.up_is = "-y", "usual"
    if counts == {33} and parsed.points is None:
        parsed.points = Skeleton.preset("mediapipe33")
    if rate := _number(about, ("fps", "frame_rate")):
        parsed.declare_rate(rate)
    if not parsed.is_exact:
        parsed.image_size = size
    return parsed
