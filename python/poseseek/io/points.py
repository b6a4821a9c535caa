"""From the values that a file holds for each point to coordinates, NaN where missing."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from poseseek._checks import FloatArray
from poseseek._core.io import confident_points
from poseseek.io import limits
from poseseek.io.parsed import Hints


def sampled(frames: NDArray[Any], count: int = 256) -> NDArray[np.float64]:
    """Evenly spread frames, so that looking at a memory-mapped file does not read all of it."""
    sample = np.array(frames[:: max(1, len(frames) // count)], np.float64)
    sample[~(np.abs(sample) < 1e30)] = np.nan
    return sample


def single(values: NDArray[Any]) -> FloatArray:
    """A packed float32 copy of (frames, points, values), with NaN for what does not fit one."""
    return confident_points(values, None, 0)


def confident(coordinates: NDArray[Any], confidence: NDArray[Any], hints: Hints) -> FloatArray:
    """Coordinates without the points whose confidence is 0, or below the hint."""
    shape = (math.prod(confidence.shape[:-1]), confidence.shape[-1])
    points = confident_points(
        coordinates.reshape(*shape, coordinates.shape[-1]),
        confidence.reshape(shape),
        hints.min_confidence or 0,
    )
    return points.reshape(coordinates.shape)


def _at_origin(points: FloatArray) -> Any:
    return (points[..., 0] == 0) & (points[..., 1] == 0) & (points[..., -1] == 0)


def blank_zeros(points: FloatArray) -> FloatArray:
    """Mark as missing, in place, the points that a tracker put at the origin when it lost them."""
    points[_at_origin(points)] = np.nan
    return points


def blank_lost(points: FloatArray) -> FloatArray:
    """As `blank_zeros`, where a joint may also truly be at the origin, as a centred pelvis is.

    Among pixels, some trackers put a lost point at -1, -1 instead.
    """
    is_flagged = (points[..., 0] == -1) & (points[..., 1] == -1)
    at_origin = _at_origin(points)
    if not (is_flagged.any() or at_origin.any()):
        return points
    if points.shape[2] == 2 and np.nanmax(points) > 30 and np.nanmin(points) > -30:
        points[is_flagged | at_origin] = np.nan
    else:
        points[at_origin & (at_origin.sum(axis=1, keepdims=True) >= min(4, points.shape[1]))] = (
            np.nan
        )
    return points


def third_is_confidence(values: NDArray[Any]) -> bool:
    """Whether (frames, points, 3) holds pixels and a score, rather than x, y and z."""
    sample = sampled(values).reshape(-1, 3)
    sample = sample[np.isfinite(sample).all(axis=1)]
    if not len(sample):
        return False
    score, pixels = sample[:, 2], np.ptp(sample[:, :2], axis=0).max()
    return bool(score.min() >= 0 and 0.1 < score.max() <= 1.5 and pixels > 30)


def coordinates_of(values: FloatArray, hints: Hints) -> FloatArray:
    """Coordinates from unlabelled (frames, points, values). Bare coordinates are not copied."""
    width = values.shape[2]
    if width == 3 and hints.dimensions != 3 and third_is_confidence(values):
        return confident(values[..., :2], values[..., 2], hints)
    if width == 4 and (values[..., 3] > 0).any():
        return confident(values[..., :3], values[..., 3], hints)
    return values if width <= 3 else single(values[..., :3])


def picked(values: FloatArray, indices: Sequence[int] | NDArray[Any], axis: int = 1) -> FloatArray:
    """A copy of some points, or frames, with NaN for the index -1."""
    chosen: FloatArray = np.take(values, indices, axis=axis)
    chosen.swapaxes(0, axis)[np.asarray(indices) < 0] = np.nan
    return chosen


def at_steady_rate(
    tracks: dict[str, FloatArray], shown: NDArray[np.int64]
) -> dict[str, FloatArray]:
    """The tracks at the frames that `timing.steady` chose."""
    if all(np.array_equal(shown, np.arange(len(track))) for track in tracks.values()):
        return tracks
    held = sum(track.size for track in tracks.values())
    size = len(shown) * sum(track[0].size for track in tracks.values())
    limits.check_count(size, limits.padded_values(held), "values at a steady rate")
    return {label: picked(track, shown, axis=0) for label, track in tracks.items()}


def numbers(nested: object, what: str) -> NDArray[np.float64]:
    """An array from JSON lists, with NaN for null."""
    try:
        return np.array(nested, np.float64)
    except (ValueError, TypeError, OverflowError) as error:
        word = str(error).partition("string to float: ")[2][:40]
        got = word and f", got {word}"
        raise ValueError(f"expected {what} to be equally long lists of numbers{got}") from None


def spread(points: FloatArray, frames: NDArray[np.int64]) -> FloatArray:
    """Put each pose at its frame, no two at the same one, and leave the other frames missing."""
    if np.array_equal(frames, np.arange(len(points))):
        return points
    length = int(frames.max()) + 1
    most = limits.padded_values(points.size) // max(points[0].size, 1)
    limits.check_count(length, most, f"frames for {len(points):,} rows")
    placed = np.full((length, *points.shape[1:]), np.nan, points.dtype)
    placed[frames] = points
    return placed
