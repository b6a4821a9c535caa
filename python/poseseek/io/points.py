"""From the values that a file holds for each point to coordinates, NaN where missing."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from poseseek._checks import FloatArray
from poseseek._core.io import confident_points
from poseseek.io.confidence import confident
from poseseek.io.parsed import Hints

# A rig may keep its spine and both hips at the very place of its pelvis.
_MOST_ROOTS = 4


def sampled(frames: NDArray[Any], count: int = 256) -> NDArray[np.float64]:
    """Evenly spread frames, so that looking at a memory-mapped file does not read all of it."""
    sample = np.array(frames[:: max(1, len(frames) // count)], np.float64)
    sample[~(np.abs(sample) < 1e30)] = np.nan
    return sample


def single(values: NDArray[Any]) -> FloatArray:
    """A packed float32 copy of (frames, points, values), with NaN for what does not fit one."""
    return confident_points(values, None, 0)


def _at_origin(points: FloatArray) -> Any:
    return (points[..., 0] == 0) & (points[..., 1] == 0) & (points[..., -1] == 0)


def blank_zeros(points: FloatArray) -> FloatArray:
    """Mark as missing, in place, the points that a tracker put at the origin when it lost them."""
    points[_at_origin(points)] = np.nan
    return points


def _in_a_picture(points: FloatArray, seen: NDArray[np.bool_]) -> bool:
    """Whether the origin is a corner, as it is for pixels and for shares of a picture."""
    frames = np.flatnonzero(seen.any(axis=1))
    frames = frames[:: max(1, len(frames) // 256)]
    sample = points[frames][seen[frames]]
    # Some points may be off the screen.
    return len(sample) > 0 and bool(((sample >= 0).mean(axis=0) >= 0.75).all())


def _reaches_origin(points: FloatArray, seen: NDArray[np.bool_]) -> bool:
    """Whether the origin is about as near to the body as its joints are to one another."""
    fullest = seen.sum(axis=1).argmax()
    pose = points[fullest, seen[fullest]][:256].astype(np.float64)
    apart = np.linalg.norm(pose[:, None] - pose, axis=2)
    np.fill_diagonal(apart, np.inf)
    return len(pose) > 0 and np.linalg.norm(pose, axis=1).min() < 1.5 * apart.min(axis=1).max()


def without_lost(points: FloatArray) -> FloatArray:
    """As `blank_zeros`, where a joint may also truly be at the origin, as a centred pelvis is.

    In a picture, some trackers put a lost point at -1, -1 instead. Copies only if one is lost.
    """
    x = points[..., 0]
    if not ((x == 0) | (x == -1)).any():
        return points
    at_origin, is_missing = _at_origin(points), np.isnan(x)
    lost = at_origin | ((x == -1) & (points[..., 1] == -1))
    if not lost.any():
        return points
    seen = ~(lost | is_missing)
    roots = (at_origin | is_missing).all(axis=0) & at_origin.any(axis=0)
    if points.shape[2] == 2 and _in_a_picture(points, seen):
        if roots.sum() == 1 and not lost[:, ~roots].any() and _reaches_origin(points, seen):
            return points
    else:
        is_centred = 0 < roots.sum() <= _MOST_ROOTS and _reaches_origin(points, seen)
        # A joint can pass through the origin, but several cannot at once.
        count = at_origin[:, ~roots].sum(axis=1) + 1 if is_centred else at_origin.sum(axis=1)
        lost = at_origin & (count >= min(4, points.shape[1]))[:, None]
    if lost.any():
        points = np.array(points)
        points[lost] = np.nan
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


def numbers(nested: object, what: str) -> NDArray[np.float64]:
    """An array from JSON lists, with NaN for null."""
    try:
        return np.array(nested, np.float64)
    except (ValueError, TypeError, OverflowError) as error:
        word = str(error).partition("string to float: ")[2][:40]
        got = word and f", got {word}"
        raise ValueError(f"expected {what} to be equally long lists of numbers{got}") from None
