"""Signs that numbers are the positions of a moving figure. Each looks at a few frames only."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from poseseek._core.survey import stretch
from poseseek.pose.sampling import usable

Sample = NDArray[np.float64]

_RUNS, _RUN_FRAMES = 16, 3


def sample_of(frames: NDArray[Any]) -> Sample:
    """(runs, frames in a run, ...): short runs of consecutive frames, spread over the recording."""
    length = min(_RUN_FRAMES, len(frames))
    room = len(frames) - length
    starts = np.arange(0, room + 1, max(1, room // _RUNS))
    return usable(frames[starts[:, None] + np.arange(length)])


def mean_size(values: Sample) -> float:
    """The mean magnitude of the values that are not missing; NaN if none is."""
    sizes = np.abs(values[~np.isnan(values)])
    return float(sizes.sum() / sizes.size) if sizes.size else np.nan


def jitter(sample: Sample) -> float:
    """How much the figure's shape changes from frame to frame, as a share of that shape.

    It is about 1.4 in noise, and far less where frames follow one another. NaN for a single frame.
    """
    shapes = sample[:, :, 1:] - sample[:, :, :-1]
    size = mean_size(shapes)
    return mean_size(shapes[:, 1:] - shapes[:, :-1]) / size if size else np.nan


def is_motion(sample: Sample) -> bool:
    """Whether the frames follow one another, as those of noise or of separate pictures do not."""
    return not jitter(sample) > 0.7


def are_rotations(sample: Sample) -> bool:
    """Whether three values for each joint are angles in radians, as body models store them.

    They are small and change smoothly, yet hold no shape: either the distances between neighbours
    keep changing, or all the points roam through the same place.
    """
    if sample.shape[1:2] != (_RUN_FRAMES,) or sample.shape[2] < 15 or sample.shape[3] != 3:
        return False
    if not np.abs(sample).max() <= 2 * np.pi or abs(sample.mean(axis=(0, 1, 2))).max() > 0.3:
        return False
    steps = sample[:, 1:] - sample[:, :-1]
    if not mean_size(steps[:, 1] - steps[:, 0]) < mean_size(steps):
        return False
    poses = sample[:, 0] - sample[:, 0].mean(axis=1, keepdims=True)
    shape = poses.mean(axis=0)
    return stretch(poses) > 0.35 or mean_size(poses - shape) > 2 * mean_size(shape)
