"""Points that a tracker reports but did not really see."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from poseseek._checks import FloatArray
from poseseek._core.io import confident_points
from poseseek.io.parsed import Hints

# By tracker, the confidence below which a point is missing. For any other it is 0.
# docs/confidence.md gives the reason for each.
_LEAST = {
    "deeplabcut": 0.5,
    "mediapipe": 0.5,
    "alphapose": 0.2,
    "mmpose": 0.2,
    "ultralytics": 0.25,
    "openpose": 0.05,
    "coco": 0.05,
}
# A default must leave this share of a file's points, or this many: an animal may seldom be in view.
_ENOUGH_SHARE = 0.05
_ENOUGH_POINTS = 1000


def least_confidence(hints: Hints, tracker: str) -> float:
    return _LEAST.get(tracker, 0) if hints.min_confidence is None else hints.min_confidence


def _check_enough_is_left(confidence: NDArray[Any], least: float) -> None:
    """`confidence` is (frames, points), and NaN for a point that is kept without one."""
    sample = confidence[:: max(1, len(confidence) // 16)]
    if 4 * np.count_nonzero(sample >= least) > sample.size:
        return
    reported = np.count_nonzero(confidence > 0)
    kept = np.count_nonzero(confidence >= least)
    if kept < min(_ENOUGH_SHARE * reported, _ENOUGH_POINTS):
        raise ValueError(
            f"only {kept:,} of its {reported:,} points reach a confidence of {least:g}, the "
            "default for its tracker: set min_confidence= or --min-confidence (0 keeps them all)"
        )


def confident(
    coordinates: NDArray[Any], confidence: NDArray[Any], hints: Hints, tracker: str = ""
) -> FloatArray:
    """Coordinates without the points whose confidence is 0, or below the least that is wanted.

    It is an error if the tracker's default leaves next to nothing. For a single live frame, where
    that is no fault, give `least_confidence` as the hint.
    """
    shape = (math.prod(confidence.shape[:-1]), confidence.shape[-1])
    confidence, least = confidence.reshape(shape), least_confidence(hints, tracker)
    if least and hints.min_confidence is None:
        _check_enough_is_left(confidence, least)
    points = confident_points(coordinates.reshape(*shape, coordinates.shape[-1]), confidence, least)
    return points.reshape(coordinates.shape)
