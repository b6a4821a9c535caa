"""Points that a tracker reports but did not really see."""

import math
from typing import Any

from numpy.typing import NDArray

from poseseek._checks import FloatArray
from poseseek._core.io import confident_points
from poseseek.io.parsed import Hints

# By tracker, the confidence below which a point is missing. For any other it is 0.
_LEAST: dict[str, float] = {}


def confident(
    coordinates: NDArray[Any], confidence: NDArray[Any], hints: Hints, tracker: str = ""
) -> FloatArray:
    """Coordinates without the points whose confidence is 0, or below the least that is wanted."""
    shape = (math.prod(confidence.shape[:-1]), confidence.shape[-1])
    points = confident_points(
        coordinates.reshape(*shape, coordinates.shape[-1]),
        confidence.reshape(shape),
        _LEAST.get(tracker, 0) if hints.min_confidence is None else hints.min_confidence,
    )
    return points.reshape(coordinates.shape)
