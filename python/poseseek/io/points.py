"""From the values that a file holds for each point to coordinates, NaN where missing."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from poseseek._checks import FloatArray
from poseseek._core.io import confident_points


def as_float32(values: NDArray[Any]) -> FloatArray:
    """A packed float32 copy of (frames, points, values), with NaN for what does not fit one."""
    return confident_points(values, None, 0)


def blank_zeros(points: FloatArray) -> FloatArray:
    """Mark as missing, in place, the points that a tracker put at the origin when it lost them."""
    points[(points[..., 0] == 0) & (points[..., 1] == 0) & (points[..., -1] == 0)] = np.nan
    return points


def take_or_nan(
    values: FloatArray, indices: Sequence[int] | NDArray[Any], axis: int = 1
) -> FloatArray:
    """A copy of some points, or frames, with NaN for the index -1."""
    chosen: FloatArray = np.take(values, indices, axis=axis)
    chosen.swapaxes(0, axis)[np.asarray(indices) < 0] = np.nan
    return chosen


def number_array(nested: object, what: str) -> NDArray[np.float64]:
    """An array from JSON lists, with NaN for null."""
    try:
        return np.array(nested, np.float64)
    except (ValueError, TypeError, OverflowError) as error:
        word = str(error).partition("string to float: ")[2][:40]
        got = word and f", got {word}"
        raise ValueError(f"expected {what} to be equally long lists of numbers{got}") from None
