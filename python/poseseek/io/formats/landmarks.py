"""The bodies in one MediaPipe result: a live object of either API, or the JSON it was dumped to.

There is no standard dump, so objects and dictionaries are walked alike.
"""

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np

from poseseek._checks import FloatArray
from poseseek.io import limits
from poseseek.io.confidence import confident, least_confidence
from poseseek.io.formats.picture_path import POOLED_FRAMES, Size, at_places, centres_and_variances
from poseseek.io.meaning.fields import coordinates_of
from poseseek.io.parsed import Hints
from poseseek.io.points import as_float32, number_array

# The keys under which results hold the landmarks in the picture, and those in metres.
IMAGE = (
    *("pose_landmarks", "poseLandmarks", "multi_hand_landmarks", "multiHandLandmarks"),
    *("hand_landmarks", "landmarks", "keypoints", "pose", "hands"),
)
WORLD = (
    *("pose_world_landmarks", "poseWorldLandmarks", "multi_hand_world_landmarks"),
    *("multiHandWorldLandmarks", "hand_world_landmarks", "world_landmarks", "worldLandmarks"),
    "keypoints3D",
)
_SCORE = ("visibility", "score", "confidence")


def field_of(item: Any, names: Sequence[str]) -> Any:
    if isinstance(item, Mapping):
        return next((item[name] for name in names if item.get(name) is not None), None)
    return next((v for name in names if (v := getattr(item, name, None)) is not None), None)


def is_list(item: object) -> bool:
    """Whether it is a list. The older API's result has a length too, as a named tuple has."""
    is_record = isinstance(item, (Mapping, str, bytes)) or hasattr(item, "_fields")
    return hasattr(item, "__len__") and not is_record


def is_point(item: Any) -> bool:
    if is_list(item):
        return 2 <= len(item) <= 5 and not hasattr(item[0], "__len__") and not is_point(item[0])
    if isinstance(item, Mapping):
        return "x" in item or ("part" in item and "position" in item)
    return hasattr(item, "x")


def bodies_in(item: Any, keys: Sequence[str], depth: int = 0) -> list[Any]:
    """The lists of points in a frame's result, or in a part of it."""
    if item is None or isinstance(item, (str, bytes, int, float)) or depth > 4:
        return []
    if is_list(item):
        first = next((one for one in item if one is not None), None)
        if first is not None and is_point(first):
            return [] if keys is WORLD and not depth else [item]
        return [body for one in item for body in bodies_in(one, keys, depth + (depth > 0))]
    if (inner := field_of(item, keys)) is not None:
        return bodies_in(inner, keys, depth + 1)
    if keys is WORLD and not depth:
        return []
    if isinstance(item, Mapping) and sum(map(is_point, item.values())) > 1:
        return [{name: point for name, point in item.items() if is_point(point)}]
    return bodies_in(field_of(item, ["landmark"]), keys, depth + 1)


def _values(body: Any) -> Any:
    """x, y, z and a score for each point, or the numbers as they stand if they have no names."""
    points = list(body.values()) if isinstance(body, Mapping) else body
    first = next(point for point in points if point is not None)
    if is_list(first):
        return [[None] * len(first) if point is None else point for point in points]
    if isinstance(first, Mapping):
        score = next((name for name in _SCORE if name in first), "")
        if "x" not in first:  # PoseNet's
            points = [point and point | point["position"] for point in points]
        return [
            (p.get("x"), p.get("y"), p.get("z"), p.get(score)) for p in (q or {} for q in points)
        ]
    return [(p.x, p.y, getattr(p, "z", None), getattr(p, "visibility", None)) for p in points]


def _tracker(body: Any) -> str:
    """The tracker whose default confidence applies: MediaPipe's only for a body of its own."""
    points = body.values() if isinstance(body, Mapping) else body
    has_visibility = field_of(next(p for p in points if p is not None), ["visibility"]) is not None
    return "mediapipe" if len(body) == 33 or (has_visibility and len(body) != 21) else ""


def points_of(bodies: list[Any], hints: Hints) -> FloatArray:
    values = number_array([_values(body) for body in bodies], "the landmarks of every frame")
    if values.ndim != 3:
        raise ValueError(f"expected x, y and z for each landmark, got the shape {values.shape}")
    points = bodies[0].values() if isinstance(bodies[0], Mapping) else bodies[0]
    if is_list(next(point for point in points if point is not None)):
        return as_float32(coordinates_of(values[..., :4], hints))
    coordinates = values[..., : 2 if np.isnan(values[..., 2]).all() else 3]
    if not (values[..., 3] > 0).any():  # hands have no visibility, and it reads as 0
        return as_float32(coordinates)
    return confident(coordinates, values[..., 3], hints, _tracker(bodies[0]))


def _names(body: Any) -> list[str] | None:
    if isinstance(body, Mapping):
        return list(map(str, body))
    names = [p.get("name") or p.get("part") if isinstance(p, Mapping) else None for p in body]
    return list(map(str, names)) if all(names) else None


def in_one_order(bodies: list[Any]) -> tuple[list[Any], list[str] | None]:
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


def _first_points(result: Any, keys: Sequence[str]) -> FloatArray | None:
    """The first body in a result as (1, points, 2 or 3), or None."""
    if not (bodies := bodies_in(result, keys)):
        return None
    hints = Hints(min_confidence=least_confidence(Hints(), _tracker(bodies[0])))
    return points_of(bodies[:1], hints)


class LiveLandmarks:
    """`landmarks_of` for the results of one camera, in their order.

    It remembers the picture's scale. That keeps a still body or hand still, also at the picture's
    edge, where one result alone gives a place that trembles.

    Args:
        dimensions: 3 for world landmarks on their path through the picture, or 2 for the picture's.
        image_size: the picture's (width, height), which makes the path in 3D more exact.
    """

    def __init__(self, *, dimensions: int = 3, image_size: Size = None) -> None:
        self._dimensions, self._size = dimensions, Hints(image_size=image_size).image_size
        self._pooled = np.zeros((1, 2, 2))

    def push(self, result: Any) -> FloatArray | None:
        """The first body or hand in the next result as (joints, dimensions), or None."""
        image = _first_points(result, IMAGE)
        world = _first_points(result, WORLD) if self._dimensions == 3 else None
        if world is not None and image is not None and world.shape[1] == image.shape[1]:
            centres, variances = centres_and_variances(world, image, self._size)
            self._pooled = self._pooled * (1 - 2 / POOLED_FRAMES) + variances
            world = at_places(world, centres, self._pooled, self._size)
        points = image if world is None else world
        return None if points is None else points[0, :, : self._dimensions]
