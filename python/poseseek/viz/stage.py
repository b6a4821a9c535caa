"""Poses made ready to draw.

A stage is `(frames, joints, 3)` with x to the right, y up and z towards the viewer. It is centred,
NaN where a joint is missing or not drawn, and has z = 0 for 2D poses.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from poseseek._checks import whole_number
from poseseek._core.patterns import upright_axes
from poseseek.pose import PoseSequence, Skeleton
from poseseek.pose.axes import axis_and_sign
from poseseek.pose.transform import Places

Stage = NDArray[np.float64]

# A body is seen from a little to one side, so that movement to its front shows.
_THREE_QUARTERS = np.radians(25)
# A figure that walks is followed, so that it travels at most this share of its size.
_MOST_TRAVEL = 0.4


def spread_frames(length: int, count: int) -> NDArray[np.intp]:
    return np.linspace(0, length - 1, min(count, length)).round().astype(np.intp)


def _mean(values: Stage, axis: int | tuple[int, ...]) -> Stage:
    """Of the values that are there, or 0."""
    return np.asarray(np.nansum(values, axis) / np.maximum(np.isfinite(values).sum(axis), 1))


def _centred(stage: Stage) -> Stage:
    return stage - _mean(stage, 1)[:, None]


def _radius(stage: Stage) -> float:
    """The usual distance of a joint from its pose's centre; a few wild frames leave it alone."""
    radii = _mean(np.linalg.norm(_centred(stage), axis=2), 1)
    return float(np.median(radii[radii > 0])) if (radii > 0).any() else 1.0


def _upright(sequence: PoseSequence, frames: NDArray[np.intp], hidden: Sequence[int]) -> Stage:
    joints = sequence.joints[frames].astype(np.float64)
    # Points without a bone, such as markers on the floor, must not set the size or the centre.
    boneless = set(range(joints.shape[1])).difference(*sequence.skeleton.bones)
    joints[:, [*boneless, *hidden]] = np.nan
    joints[~np.isfinite(joints).all(2)] = np.nan
    joints /= np.nanmax(np.abs(joints), initial=1e-300)  # so that no square overflows
    axes = upright_axes(sequence.dimensions, *axis_and_sign(sequence.up))
    basis = np.stack([sign * np.eye(3)[source] for source, sign in axes], axis=1)
    return np.asarray(joints @ basis[: sequence.dimensions])


def _turned(stage: Stage, angle: float) -> Stage:
    cos, sin = np.cos(angle), np.sin(angle)
    return np.asarray(stage @ [[cos, 0, sin], [0, 1, 0], [-sin, 0, cos]])


def _from_above(stage: Stage) -> NDArray[Any]:
    """As complex numbers, which `_turned` multiplies by exp(i angle)."""
    return stage[..., 0] + 1j * stage[..., 2]


def _across(stage: Stage, skeleton: Skeleton) -> complex:
    """From a body's right to its left, seen from above; 0 without shoulders or hips."""
    anatomy = skeleton.anatomy
    return sum(
        np.nansum(_from_above(stage[:, anatomy.index(left)] - stage[:, anatomy.index(right)]))
        for left, right in (("left_shoulder", "right_shoulder"), ("left_hip", "right_hip"))
        if left in anatomy and right in anatomy
    )


def _facing(stage: Stage, skeleton: Skeleton) -> Stage:
    """A body turned to the viewer; anything else with its widest side to the viewer."""
    if across := _across(stage, skeleton):
        return _turned(stage, _THREE_QUARTERS - float(np.angle(across)))
    return _turned(stage, -float(np.angle(np.nansum(_from_above(_centred(stage)) ** 2))) / 2)


def _followed(stage: Stage) -> Stage:
    # Steps of the joints that two frames share, since a centre jumps when a joint is lost.
    seen = np.flatnonzero(np.isfinite(stage).any((1, 2)))
    if not len(seen):
        return stage
    travel = np.zeros((len(stage), 3))
    travel[seen[1:]] = _mean(np.diff(stage[seen], axis=0), 1)
    travel = travel.cumsum(0)
    reach = np.linalg.norm(np.ptp(travel, axis=0)) / (4 * _radius(stage))
    stage = stage - travel[:, None] * (1 - _MOST_TRAVEL / max(float(reach), _MOST_TRAVEL))
    return np.asarray(stage - np.nanmedian(stage, (0, 1)))


def staged(sequence: PoseSequence, frames: NDArray[np.intp], hidden: Sequence[int] = ()) -> Stage:
    """These frames, with a joint usually at 1 from its pose's centre."""
    stage = _followed(_upright(sequence, frames, hidden))
    stage /= _radius(stage)
    return _facing(stage, sequence.skeleton) if sequence.dimensions == 3 else stage


def staged_like(
    sequence: PoseSequence,
    frames: NDArray[np.intp],
    model: Stage,
    model_skeleton: Skeleton,
    places: Places,
) -> Stage:
    """These frames, turned about the up axis, scaled and moved to lie on as many of a model's.

    `places` has for each joint the model's joint that it was compared with.
    """
    # At the size of a lone hand, the rest of a body would only be lines across the picture.
    unplaced = [joint for joint, place in enumerate(places) if place is None]
    is_cut_out = model_skeleton.kind == "hand" and any(
        h.side for h in sequence.skeleton.anatomy.hands
    )
    stage = staged(sequence, frames, unplaced if is_cut_out else ())
    own = [joint for joint, place in enumerate(places) if place is not None]
    theirs = model[:, [place for place in places if place is not None]]
    ours, theirs = stage[:, own] + 0 * theirs, theirs + 0 * stage[:, own]  # NaN where either is
    stage *= _radius(theirs) / _radius(ours)
    both_face = _across(stage, sequence.skeleton) and _across(model, model_skeleton)
    if sequence.dimensions == 3 and not both_face:
        agreement = np.nansum(_from_above(_centred(theirs)) * _from_above(_centred(ours)).conj())
        stage = _turned(stage, float(np.angle(agreement)))
    return stage + _mean(theirs - stage[:, own], (0, 1))


def bounds(*stages: Stage) -> tuple[Stage, Stage]:
    """The least and the greatest x, y and z, without points that a tracker has thrown far off."""
    points = np.concatenate([stage.reshape(-1, 3) for stage in stages])
    points = points[np.linalg.norm(points, axis=1) < 12]
    if not len(points):
        return -np.ones(3), np.ones(3)
    return points.min(0) - 0.15, points.max(0) + 0.15


def strip(sequence: PoseSequence, count: int) -> tuple[NDArray[np.intp], Stage, Stage]:
    """Evenly spread frames, their poses as (x, y) in a row of cells, and a cell's size."""
    if not isinstance(sequence, PoseSequence):
        raise TypeError(f"expected a PoseSequence, got {type(sequence).__name__}")
    frames = spread_frames(len(sequence), whole_number(count, "count", 1))
    stage = staged(sequence, frames)
    stage[..., 0] = _centred(stage)[..., 0]
    low, high = bounds(stage)
    cell = np.maximum((high - low)[:2], 0.5 * (high - low)[:2].max())
    poses = (stage - (low + high) / 2)[..., :2] + cell / 2
    poses[..., 0] += cell[0] * np.arange(len(frames))[:, None]
    return frames, poses, cell


def lighter_bones(skeleton: Skeleton) -> Sequence[bool]:
    """Which bones are drawn lighter: the left side's, or of several individuals every other's."""
    anatomy = skeleton.anatomy
    if anatomy.individuals:
        return [any(end in span for span in anatomy.individuals[1::2]) for _, end in skeleton.bones]
    return [anatomy.sides[end] == "left" for _, end in skeleton.bones]
