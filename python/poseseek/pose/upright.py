"""Which way is up, from the way that a body stands."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from poseseek._checks import FloatArray
from poseseek._core.survey import mean_rise, misfit
from poseseek._warn import warn
from poseseek.pose.axes import axis_and_sign, checked_up
from poseseek.pose.lost import without_lost
from poseseek.pose.sampling import evenly_spaced, usable
from poseseek.pose.skeleton import Skeleton

_LEVELS = (
    ("foot", "ankle", "shank", "knee", "thigh"),
    ("pelvis", "hip"),
    ("chest", "shoulder"),
    ("head",),
)
# The mean direction from the feet to the head must be at least this much along one axis.
_DECISIVE = 0.6
_USUAL_AXES = ("+y", "-y", "+z")
_SAMPLED_FRAMES = 32


class Stance(NamedTuple):
    up: str
    # Whether legs and a trunk show it. A trunk or a head alone may well lean.
    by_whole_body: bool


def _sample(joints: FloatArray) -> NDArray[np.float64]:
    return usable(evenly_spaced(joints, _SAMPLED_FRAMES))


def _rests_on_floor(sample: NDArray[np.float64], up: str) -> bool:
    """Whether the lowest point stays near 0, where a laboratory puts its floor."""
    axis, sign = axis_and_sign(up)
    lowest = np.fmin.reduce(sample[..., axis] * sign, axis=1)
    extents = np.fmax.reduce(sample, axis=1) - np.fmin.reduce(sample, axis=1)
    size = np.fmax.reduce(extents, axis=1)
    rests = (-0.02 * size < lowest) & (lowest < 0.08 * size) & (extents[:, axis] > 0.05 * size)
    return bool(rests.sum() > 0.9 * (size > 0).sum())


def above_floor(joints: FloatArray) -> str | None:
    """Of "+y" and "+z", the only one along which the points stay above 0, if just one is."""
    points = _sample(joints).reshape(-1, 3)
    points = points[~np.isnan(points).any(axis=1)]
    if not len(points):
        return None
    below = (points < -0.02 * np.ptp(points, axis=0).max()).mean(axis=0)
    return {(True, False): "+z", (False, True): "+y"}.get((below[1] > 0.05, below[2] > 0.05))


@lru_cache(maxsize=64)
def _levels(skeleton: Skeleton) -> list[list[int]]:
    """The points at each height, from the feet up."""
    regions = skeleton.anatomy.regions
    return [[i for i, at in enumerate(regions) if at and at.name in level] for level in _LEVELS]


def up_from_body(joints: FloatArray, skeleton: Skeleton, expected: str) -> Stance | None:
    """The axis along which a person stands, or None if the points do not show it."""
    legs, pelvis, chest, head = levels = _levels(skeleton)
    direction = mean_rise(joints, levels)
    axis = max(range(3), key=lambda axis: abs(direction[axis]))
    up = ("+" if direction[axis] > 0 else "-") + "xyz"[axis]
    is_flat, has_legs = joints.shape[2] == 2, bool(legs and (pelvis or chest or head))
    # In a picture, a body along x is lying down.
    if abs(direction[axis]) < _DECISIVE or (up not in _USUAL_AXES and (is_flat or not has_legs)):
        return None
    if not is_flat and up[1] != expected[1] and not _rests_on_floor(sample := _sample(joints), up):
        # Push-ups and sit-ups: the body lies on a floor that is plain to see.
        lying = [floor for floor in (expected, "+z", "+y") if _rests_on_floor(sample, floor)]
        if lying and lying[0][1] != up[1]:
            return Stance(lying[0], True)
    return Stance(up, has_legs)


def _stands(pose: FloatArray, skeleton: Skeleton, up: str) -> bool:
    axis, sign = axis_and_sign(up)
    return mean_rise(pose[None], _levels(skeleton))[axis] * sign > 0.9


def likely_up(joints: FloatArray, skeleton: Skeleton) -> str:
    """The usual axis, unless a body plainly stands along another one that is in common use."""
    usual = checked_up(None, joints.shape[2])
    if not len(joints) or not any(_levels(skeleton)) or _stands(joints[0], skeleton, usual):
        return usual
    sample = without_lost(evenly_spaced(joints, _SAMPLED_FRAMES))
    shown = up_from_body(sample, skeleton, usual)
    if shown is None or shown.up == usual:
        return usual
    is_noise = misfit(sample, [(*bone, 1.0) for bone in skeleton.bones]) == np.inf
    # Someone who stands along the usual axis at times has lain down in between.
    if is_noise or 10 * sum(_stands(pose, skeleton, usual) for pose in sample) >= len(sample):
        return usual
    if shown.up in _USUAL_AXES:
        return shown.up
    warn(f"the body lies along {shown.up}, and {usual} is assumed to be up: set up=")
    return usual
