"""The classifiers that GestureClassifier is measured against."""

import numpy as np
import pytest

from poseseek.classify.inputs import checked_clips


def as_series(clips):
    """(clips, channels, 60 frames) from the first place of joint 1, in mean bone lengths."""
    points = checked_clips(clips, None, None, None).resampled(60)
    starts, ends = np.array(clips[0].skeleton.bones).T
    sizes = np.linalg.norm(points[:, :, ends] - points[:, :, starts], axis=-1).mean(axis=(1, 2))
    points = (points - points[:, :1, 1:2]) / sizes[:, None, None, None]
    return np.ascontiguousarray(points.reshape(len(clips), 60, -1).transpose(0, 2, 1))


def minirocket(seed=0, threads=1):
    convolution = pytest.importorskip("aeon.classification.convolution_based")
    return convolution.MiniRocketClassifier(random_state=seed, n_jobs=threads)


def dtw_distances(queries, examples):
    """Dependent multivariate DTW between series, in a band of a fifth of their length."""
    dtw_ndim = pytest.importorskip("dtaidistance.dtw_ndim")
    series = np.ascontiguousarray(np.concatenate([queries, examples]).transpose(0, 2, 1), float)
    block = (0, len(queries)), (len(queries), len(series))
    distances = dtw_ndim.distance_matrix_fast(
        series, window=12, block=block, compact=True, parallel=False
    )
    return np.reshape(distances, (len(queries), len(examples)))
