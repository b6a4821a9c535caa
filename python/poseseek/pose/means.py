"""Means of values with gaps."""

import numpy as np

from poseseek._checks import FloatArray


def mean_of_seen(values: FloatArray, axis: int | tuple[int, ...], unseen: float = 0) -> FloatArray:
    """As `np.nanmean`, but it gives `unseen` and no warning where all values are NaN."""
    is_seen = ~np.isnan(values)
    if values.size and is_seen.all():  # much quicker
        return np.asarray(values.mean(axis))
    counts = np.sum(is_seen, axis, values.dtype)
    return np.where(counts, np.nansum(values, axis) / np.maximum(counts, 1), unseen)


def centred(joints: FloatArray) -> FloatArray:
    """Poses `(..., joints, axes)`, each with the mean of its seen joints at the origin."""
    return joints - mean_of_seen(joints, -2)[..., None, :]
