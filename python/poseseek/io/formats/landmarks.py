"""MediaPipe's results: live objects from either of its APIs, and the JSON that people dump them to.

There is no standard dump, so objects and dictionaries are walked alike.
"""

import re
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from poseseek._checks import FloatArray
from poseseek.io import limits
from poseseek.io.body.skeletons import with_hands_and_face
from poseseek.io.formats.arrays import from_array
from poseseek.io.parsed import Hints, Parsed
from poseseek.io.people import tracked
from poseseek.io.points import (
    at_steady_rate,
    blank_lost,
    confident,
    coordinates_of,
    numbers,
    single,
)
from poseseek.io.timing import frame_indices, frame_step, rate_of, seconds_of, steady
from poseseek.pose import Skeleton

_IMAGE = (
    *("pose_landmarks", "poseLandmarks", "multi_hand_landmarks", "multiHandLandmarks"),
    *("hand_landmarks", "landmarks", "keypoints", "pose", "hands"),
)
_WORLD = (
    *("pose_world_landmarks", "poseWorldLandmarks", "multi_hand_world_landmarks"),
    *("multiHandWorldLandmarks", "hand_world_landmarks", "world_landmarks", "worldLandmarks"),
    "keypoints3D",
)
_HANDS = (
    ("left_hand_landmarks", "leftHandLandmarks", "left_hand"),
    ("right_hand_landmarks", "rightHandLandmarks", "right_hand"),
)
_FRAME = ("frame", "frame_index", "frame_idx", "frame_id", "frame_number")
_FRAME_KEY = re.compile(r"(?:frame[_ -]?)?([0-9]{1,18})", re.IGNORECASE)
_TIME = ("timestamp_ms", "time_ms", "timestamp", "time")
_LISTS = ("frames", "poses", "results", "data", "landmarks", "keypoints", "joints")
_SCORE = ("visibility", "score", "confidence")


def _field(item: Any, names: Sequence[str]) -> Any:
    if isinstance(item, Mapping):
        return next((item[name] for name in names if item.get(name) is not None), None)
    return next((v for name in names if (v := getattr(item, name, None)) is not None), None)


def _is_list(item: object) -> bool:
    """The older API's result is a named tuple's class, which only looks like one."""
    is_record = isinstance(item, (Mapping, str, bytes)) or hasattr(item, "_fields")
    return hasattr(item, "__len__") and not is_record


def _is_point(item: Any) -> bool:
    if _is_list(item):
        return 2 <= len(item) <= 5 and not hasattr(item[0], "__len__") and not _is_point(item[0])
    return _field(item, "x") is not None


def _bodies(item: Any, keys: Sequence[str], depth: int = 0) -> list[Any]:
    """The lists of points in a frame's result, or in a part of it."""
    if item is None or isinstance(item, (str, bytes, int, float)) or depth > 4:
        return []
    if _is_list(item):
        first = next((one for one in item if one is not None), None)
        if first is not None and _is_point(first):
            return [] if keys is _WORLD and not depth else [item]
        return [body for one in item for body in _bodies(one, keys, depth + (depth > 0))]
    if (inner := _field(item, keys)) is not None:
        return _bodies(inner, keys, depth + 1)
    if keys is _WORLD and not depth:
        return []
    if isinstance(item, Mapping) and sum(map(_is_point, item.values())) > 1:
        return [{name: point for name, point in item.items() if _is_point(point)}]
    return _bodies(_field(item, ["landmark"]), keys, depth + 1)


def _values(body: Any) -> Any:
    """x, y, z and a score for each point, or the numbers as they stand if they have no names."""
    points = list(body.values()) if isinstance(body, Mapping) else body
    first = next(point for point in points if point is not None)
    if _is_list(first):
        return [[None] * len(first) if point is None else point for point in points]
    if isinstance(first, Mapping):
        score = next((name for name in _SCORE if name in first), "")
        return [
            (p.get("x"), p.get("y"), p.get("z"), p.get(score)) for p in (q or {} for q in points)
        ]
    return [(p.x, p.y, getattr(p, "z", None), getattr(p, "visibility", None)) for p in points]


def _points(bodies: list[Any], hints: Hints) -> FloatArray:
    values = numbers([_values(body) for body in bodies], "the landmarks of every frame")
    if values.ndim != 3:
        raise ValueError(f"expected x, y and z for each landmark, got the shape {values.shape}")
    points = bodies[0].values() if isinstance(bodies[0], Mapping) else bodies[0]
    if _is_list(next(point for point in points if point is not None)):
        return single(coordinates_of(values[..., :4], hints))
    coordinates = values[..., : 2 if np.isnan(values[..., 2]).all() else 3]
    if not (values[..., 3] > 0).any():  # hands have no visibility, and it reads as 0
        return single(coordinates)
    return confident(coordinates, values[..., 3], hints)


def _names(body: Any) -> list[str] | None:
    if isinstance(body, Mapping):
        return list(map(str, body))
    names = [point.get("name") if isinstance(point, Mapping) else None for point in body]
    return list(map(str, names)) if all(names) else None


def _aligned(bodies: list[Any]) -> tuple[list[Any], list[str] | None]:
    """Named points in one order, since a dump may leave out the hidden ones; and their names."""
    if (names := _names(bodies[0])) is None:
        return bodies, None
    listed = [_names(body) or names for body in bodies]
    if all(own == names for own in listed):
        return bodies, names
    fullest = max(listed, key=len)
    names = list(dict.fromkeys(chain(fullest, *listed)))
    limits.check_count(len(names), limits.MAX_POINTS, "points")
    limits.check_count(
        len(names) * len(bodies), limits.padded_values(sum(map(len, listed))) // 8, "points"
    )
    by_name = (
        dict(zip(own, body.values() if isinstance(body, Mapping) else body, strict=False))
        for own, body in zip(listed, bodies, strict=True)
    )
    return [[points.get(name) for name in names] for points in by_name], names


class _Found(NamedTuple):
    bodies: list[Any]
    rows: NDArray[np.intp]


def _found(results: Sequence[Any], keys: Sequence[str]) -> _Found:
    in_frames = [_bodies(result, keys) for result in results]
    rows = np.arange(len(results)).repeat([len(frame) for frame in in_frames])
    return _Found([body for frame in in_frames for body in frame], rows)


def _holistic(results: Sequence[Any], hands: list[_Found], hints: Hints) -> FloatArray:
    """One body and its hands. Only the picture's coordinates are common to them."""
    limits.check_count(len(results), limits.padded_values(0) // 75, "frames")
    points = np.full((len(results), 33 + 2 * 21, 3), np.nan, np.float32)
    parts = zip([_found(results, _IMAGE), *hands], (0, 33, 54), (33, 21, 21), strict=True)
    for found, start, count in parts:
        if found.bodies:
            part = _points(found.bodies, hints)
            if part.shape[1] != count:
                raise ValueError(f"expected {count} landmarks, got {part.shape[1]}")
            points[found.rows, start : start + count, : part.shape[2]] = part
    return points[..., : 2 if np.isnan(points[..., 2]).all() else 3]


def _set_rate(parsed: Parsed, results: Sequence[Any], frames: NDArray[np.int64] | None) -> None:
    """From the results' times. Without frame numbers, uneven times are put on a steady rate."""
    first = next((one for one in results if one is not None and not _is_list(one)), None)
    key = next((key for key in _TIME if isinstance(_field(first, [key]), (int, float))), None)
    seconds = key and seconds_of(numbers([_field(r, [key]) for r in results], "the times"), key)
    if not isinstance(seconds, np.ndarray):
        return
    if frames is None and (np.diff(seconds) > 0).all():
        shown, parsed.fps = steady(seconds, reach=0.75)
        parsed.tracks = at_steady_rate(parsed.tracks, shown)
    else:
        parsed.fps = rate_of(np.arange(len(results)) if frames is None else frames, seconds)


def _from_frames(results: Sequence[Any], hints: Hints) -> Parsed:
    frames, step = np.arange(len(results)), 1
    if are_numbered := isinstance(_field(results[0], _FRAME), int):
        counts = numbers([_field(result, _FRAME) for result in results], "the frame numbers")
        frames = frame_indices(counts)
        step = frame_step(counts, frames)
    length = int(frames.max()) + 1
    hands = [_found([{"hands": _field(r, keys)} for r in results], _IMAGE) for keys in _HANDS]
    if any(found.bodies for found in hands):
        parsed = tracked(_holistic(results, hands, hints), frames, length=length)
        parsed.points = with_hands_and_face(Skeleton.preset("mediapipe33"), 0, hands=True)
    else:
        image = _found(results, _IMAGE)
        world = _found(results if hints.dimensions != 2 else [], _WORLD)
        bodies, rows = world if world.bodies else image
        if not bodies:
            return Parsed({})
        # World landmarks are centred on each body, so only the picture tells people apart.
        is_crowd = world.bodies and len(set(rows)) < len(rows) and np.array_equal(image.rows, rows)
        located = _points(_aligned(image.bodies)[0], hints) if is_crowd else None
        bodies, names = _aligned(bodies)
        points = blank_lost(_points(bodies, hints))
        parsed = tracked(points, frames[rows], length=length, located=located)
        parsed.points = names
    parsed.frame_step = step
    _set_rate(parsed, results, frames if are_numbered else None)
    return parsed


def from_results(source: Any, hints: Hints) -> Parsed:
    """A list with a result for each frame, one result, or a dictionary around the list."""
    about = source if isinstance(source, Mapping) else {}
    listed = _field(about, _LISTS)
    if _is_list(listed) and len(listed) and not _is_point(listed[0]):
        results = listed
    elif about and all(keys := [_FRAME_KEY.fullmatch(str(key)) for key in about]):
        frames = zip(filter(None, keys), about.values(), strict=True)
        results = [{"frame": int(key[1]), "pose": frame} for key, frame in frames]
    else:
        results = source if _is_list(source) else [source]
    if not len(results):
        return Parsed({})
    try:
        is_plain = isinstance(results[0], list) and isinstance(results[0][0], (list, int, float))
        array = numbers(results, "the frames") if is_plain else None
    except (IndexError, ValueError):  # some frames are empty, or hold several people
        array = None
    if array is not None and array.ndim in (2, 3):
        parsed = from_array(array, hints)
        parsed.tracks = {"0": blank_lost(single(parsed.tracks["0"]))}
    else:
        parsed = _from_frames(results, hints)

    counts = {track.shape[1] for track in parsed.tracks.values()}
    if counts & {21, 33, 75}:
        parsed.format, parsed.usual, parsed.up, parsed.up_is = (
            "mediapipe",
            ("hand21",),
            "-y",
            "usual",
        )
    about = {**about, **(about.get("metadata") or about.get("video_info") or {})}
    rate, width, height = (
        _field(about, ("fps", "frame_rate")),
        about.get("width"),
        about.get("height"),
    )
    # Frames that were put on a steady rate by their times no longer count at a stated one.
    was_resampled = parsed.fps and any(len(t) != len(results) for t in parsed.tracks.values())
    if isinstance(rate, (int, float)) and not was_resampled:
        parsed.declare_rate(rate)
    if all(isinstance(side, (int, float)) and 0 < side < 1e9 for side in (width, height)):
        parsed.image_size = about["width"], about["height"]
    return parsed


def first_body(result: Any, dimensions: int) -> FloatArray | None:
    bodies = (dimensions == 3 and _bodies(result, _WORLD)) or _bodies(result, _IMAGE)
    return _points(bodies[:1], Hints())[0, :, :dimensions] if bodies else None
