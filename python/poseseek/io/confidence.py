"""Points that a tracker reports but did not really see."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from poseseek._checks import FloatArray
from poseseek._core.io import confident_points, points_of_columns
from poseseek.io.parsed import Hints
from poseseek.pose.sampling import evenly_spaced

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


def _must_leave_enough(hints: Hints, tracker: str) -> bool:
    """Only a default is checked, and not in a stream, where nobody may be in view for long."""
    return tracker in _LEAST and hints.min_confidence is None and not hints.is_live


def _check_enough_is_left(reported: int, kept: int, least: float) -> None:
    if kept < min(_ENOUGH_SHARE * reported, _ENOUGH_POINTS):
        raise ValueError(
            f"only {kept:,} of its {reported:,} points reach a confidence of {least:g}, the "
            "default for its tracker: set min_confidence= or --min-confidence (0 keeps them all)"
        )


def unless_unscored(scores: NDArray[Any]) -> NDArray[Any]:
    """The scores, or NaN if none is above 0: a writer that has no scores fills in zeros."""
    return scores if (scores > 0).any() else np.full_like(scores, np.nan, np.float32)


def confident(
    coordinates: NDArray[Any], confidence: NDArray[Any], hints: Hints, tracker: str = ""
) -> FloatArray:
    """Coordinates without the points whose confidence is 0, or below the least that is wanted.

    It is an error if the tracker's default leaves next to nothing. For a single live frame, where
    that is no fault, give `least_confidence` as the hint.
    """
    shape = (math.prod(confidence.shape[:-1]), confidence.shape[-1])
    confidence, least = confidence.reshape(shape), least_confidence(hints, tracker)
    # Counting every point is slow, so it is done only if a sample loses most of its points.
    sample = evenly_spaced(confidence, 16)
    if _must_leave_enough(hints, tracker) and 4 * np.count_nonzero(sample >= least) <= sample.size:
        _check_enough_is_left(int((confidence > 0).sum()), int((confidence >= least).sum()), least)
    points = confident_points(coordinates.reshape(*shape, coordinates.shape[-1]), confidence, least)
    return points.reshape(coordinates.shape)


def confident_columns(
    coordinates: Sequence[NDArray[Any]],
    confidences: Sequence[NDArray[Any] | None],
    hints: Hints,
    tracker: str,
) -> FloatArray:
    """As `confident`, from columns: each point's x, y and perhaps z, and its confidence."""
    least = least_confidence(hints, tracker)
    points, reported, kept = points_of_columns(coordinates, confidences, least)
    if _must_leave_enough(hints, tracker):
        _check_enough_is_left(reported, kept, least)
    return points
