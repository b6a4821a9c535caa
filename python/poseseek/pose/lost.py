"""Points that a tracker lost, and wrote as 0, 0, 0 or -1, -1, -1."""

import numpy as np

from poseseek._checks import FloatArray
from poseseek._core.survey import lost_points


def without_lost(points: FloatArray) -> FloatArray:
    """(frames, points, 2 or 3) with NaN for those. It is copied only if there are any.

    The root of centred data stays, and so does a point that moves through the origin.
    """
    if (lost := lost_points(points)) is not None:
        points = np.array(points)
        points[lost] = np.nan
    return points
