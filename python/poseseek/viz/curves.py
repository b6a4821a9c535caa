"""The distance along a recording, at the resolution of a picture."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from poseseek.pose import PoseSequence
from poseseek.retrieval import distance_curve
from poseseek.retrieval.request import Examples


def pooled_curve(
    query: Examples, recording: PoseSequence, points: int, options: Mapping[str, Any]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Seconds, and the least distance around each, so that no dip is lost. NaN where none fits."""
    curve = distance_curve(query, recording, **options)
    edges = np.linspace(0, len(curve), min(points, len(curve)) + 1).astype(np.intp)
    least = np.minimum.reduceat(curve, edges[:-1]).astype(np.float64)
    return (edges[:-1] + edges[1:] + 1) / 2 / recording.fps, np.where(least < np.inf, least, np.nan)
