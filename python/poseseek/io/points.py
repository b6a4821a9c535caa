"""From the values that a file holds for each point to coordinates, NaN where missing."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from poseseek._checks import FloatArray
from poseseek.io.parsed import Hints


def sampled(frames: NDArray[Any], count: int = 256) -> NDArray[np.float64]:
    """Evenly spread frames, so that looking at a memory-mapped file does not read all of it."""
    sample = np.array(frames[:: max(1, len(frames) // count)], np.float64)
    sample[~(np.abs(sample) < 1e30)] = np.nan
    return sample


def single(values: NDArray[Any]) -> NDArray[np.float32]:
    """A float32 copy. What is infinite, or too large for float32, becomes missing."""
    with np.errstate(over="ignore", invalid="ignore"):
        copy = np.array(values, np.float32, order="C")
    copy[np.isinf(copy)] = np.nan
    return copy


def confident(coordinates: NDArray[Any], confidence: NDArray[Any], hints: Hints) -> FloatArray:
    """Coordinates without the points whose confidence is 0, or below the hint."""
    points = single(coordinates)
    points[(confidence <= 0) | (confidence < (hints.min_confidence or 0))] = np.nan
    return points


def blank_zeros(points: FloatArray) -> FloatArray:
    """Mark as missing, in place, the points that a tracker put at the origin when it lost them."""
    at_origin = (points[..., 0] == 0) & (points[..., 1] == 0) & (points[..., -1] == 0)
    points[at_origin] = np.nan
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
