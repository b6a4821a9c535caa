"""Which way is up, from the way that the body stands."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from poseseek._checks import FloatArray
from poseseek.io.points import sampled
from poseseek.pose.axes import axis_and_sign

_LEVELS = (
    ("ankle", "heel", "foot", "big_toe", "knee"),
    ("pelvis", "hip"),
    ("neck", "shoulder", "chest"),
    ("head", "nose", "eye", "ear"),
)
# The mean direction from the feet to the head must be at least this much along one axis.
_DECISIVE = 0.6


def _mean(points: NDArray[np.float64]) -> NDArray[np.float64]:
    """The mean over axis 1 of what is there; NaN, without a warning, where nothing is."""
    count = np.isfinite(points).sum(axis=1)
    mean: NDArray[np.float64] = np.nansum(points, axis=1) / np.where(count, count, np.nan)
    return mean


def _rests_on_floor(sample: NDArray[np.float64], up: str) -> bool:
    """Whether the lowest point stays near 0, where a laboratory puts its floor."""
    axis, sign = axis_and_sign(up)
    lowest = np.fmin.reduce(sample[..., axis] * sign, axis=1)
    size = np.fmax.reduce(np.fmax.reduce(sample, axis=1) - np.fmin.reduce(sample, axis=1), axis=1)
    return bool(np.mean(np.abs(lowest) < 0.1 * size) > 0.9 * np.mean(size > 0))


def up_from_body(joints: FloatArray, parts: Sequence[str | None], expected: str) -> str | None:
    """The axis along which a person stands, or None if the points do not show it.

    `parts` names the joint, without its side, that each point is at or near.
    """
    levels = [[i for i, part in enumerate(parts) if part in level] for level in _LEVELS]
    sample = sampled(joints)
    if not len(sample):
        return None
    centres = [_mean(sample[:, level]) for level in levels if level]
    centres = [centre for centre in centres if np.isfinite(centre).any()]
    if len(centres) < 2:
        return None
    rise = np.nansum(np.diff(centres, axis=0), axis=0)
    length = np.linalg.norm(rise, axis=1, keepdims=True)
    if not (length > 0).any():
        return None
    direction = (rise / np.where(length > 0, length, 1)).sum(axis=0) / (length > 0).sum()
    axis = int(np.abs(direction).argmax())
    # In a picture, a body along x is lying down.
    if abs(direction[axis]) < _DECISIVE or (len(direction) == 2 and axis == 0):
        return None
    up = ("+" if direction[axis] > 0 else "-") + "xyz"[axis]
    if len(direction) == 3 and up[1] != expected[1] and not _rests_on_floor(sample, up):
        # Push-ups and sit-ups: the body lies on a floor that is plain to see.
        lying = [floor for floor in (expected, "+z", "+y") if _rests_on_floor(sample, floor)]
        if lying and lying[0][1] != up[1]:
            return lying[0]
    return up
