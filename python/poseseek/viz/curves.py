"""The distance along a recording, at the resolution of a picture."""

import numpy as np
from numpy.typing import NDArray

from poseseek.retrieval.explanation import Comparison


def pooled_curve(
    comparison: Comparison, points: int, threads: int
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The distance curve, reduced to at most `points` points, as (seconds, distances).

    Each point has the least distance of the frames that it stands for, so no match's dip is lost.
    It is NaN where no window fits.
    """
    curve, recording = comparison.curve(threads), comparison.recording
    edges = np.linspace(0, len(curve), min(points, len(curve)) + 1).astype(np.intp)
    least = np.minimum.reduceat(curve, edges[:-1]).astype(np.float64)
    return (edges[:-1] + edges[1:] + 1) / 2 / recording.fps, np.where(least < np.inf, least, np.nan)
