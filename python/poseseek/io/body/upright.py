"""Which way is up, from the way that the body stands."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from poseseek._checks import FloatArray
from poseseek._core.io import mean_rise
from poseseek.io.body.regions import is_animal, place_of
from poseseek.io.points import sampled
from poseseek.pose.axes import axis_and_sign

_LEVELS = (
    ("foot", "ankle", "shank", "knee", "thigh"),
    ("pelvis", "hip"),
    ("chest", "shoulder"),
    ("head",),
)
# The mean direction from the feet to the head must be at least this much along one axis.
_DECISIVE = 0.6


def _rests_on_floor(sample: NDArray[np.float64], up: str) -> bool:
    """Whether the lowest point stays near 0, where a laboratory puts its floor."""
    axis, sign = axis_and_sign(up)
    lowest = np.fmin.reduce(sample[..., axis] * sign, axis=1)
    extents = np.fmax.reduce(sample, axis=1) - np.fmin.reduce(sample, axis=1)
    size = np.fmax.reduce(extents, axis=1)
    rests = (-0.02 * size < lowest) & (lowest < 0.08 * size) & (extents[:, axis] > 0.05 * size)
    return bool(rests.sum() > 0.9 * (size > 0).sum())


@lru_cache(maxsize=64)
def _levels(names: tuple[str, ...]) -> list[list[int]]:
    """The points at each height that has any, from the feet up."""
    places = [] if is_animal(names) else [place_of(name) for name in names]
    levels = [[i for i, at in enumerate(places) if at and at[1] in level] for level in _LEVELS]
    return [level for level in levels if level]


def up_from_body(joints: FloatArray, names: tuple[str, ...], expected: str) -> str | None:
    """The axis along which a person stands, or None if the points do not show it."""
    direction = mean_rise(joints, _levels(names))
    axis = max(range(3), key=lambda axis: abs(direction[axis]))
    is_flat = joints.shape[2] == 2
    # In a picture, a body along x is lying down.
    if abs(direction[axis]) < _DECISIVE or (is_flat and axis == 0):
        return None
    up = ("+" if direction[axis] > 0 else "-") + "xyz"[axis]
    if is_flat or up[1] == expected[1]:
        return up
    sample = sampled(joints, 32)
    if not _rests_on_floor(sample, up):
        # Push-ups and sit-ups: the body lies on a floor that is plain to see.
        lying = [floor for floor in (expected, "+z", "+y") if _rests_on_floor(sample, floor)]
        if lying and lying[0][1] != up[1]:
            return lying[0]
    return up
