"""Which way is up, from the way that the body stands."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from poseseek._checks import FloatArray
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


def _mean(points: NDArray[np.float64]) -> NDArray[np.float64]:
    """The mean over axis 1 of what is there; NaN, without a warning, where nothing is."""
    count = np.isfinite(points).sum(axis=1)
    mean: NDArray[np.float64] = np.nansum(points, axis=1) / np.where(count, count, np.nan)
    return mean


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
    levels = _levels(names)
    if len(levels) < 2:
        return None
    sample = sampled(joints, 32)
    if not len(sample):
        return None
    centres = [_mean(sample[:, level]) for level in levels]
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
