"""Poses made ready to draw.

A stage is `(frames, joints, 3)` with x to the right, y up and z towards the viewer. It is centred,
NaN where a joint is missing or not drawn, and has z = 0 for 2D poses. Where a clip is staged with
the frames around it, `core` picks the clip's own, which alone decide the size, place and heading.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from poseseek._checks import FloatArray, whole_number
from poseseek._core.patterns import upright_axes
from poseseek.pose import PoseSequence, Skeleton
from poseseek.pose.axes import axis_and_sign
from poseseek.pose.means import centred, mean_of_seen
from poseseek.pose.transform import Places

Stage = FloatArray
Core = slice | NDArray[np.intp]
_ALL = slice(None)

# A body is seen from a little to one side, so that movement to its front shows.
_THREE_QUARTERS = np.radians(25)
# A figure that walks is followed, so that it travels at most this share of its size.
_MOST_TRAVEL = 0.4
# Through a whole recording, the camera follows a figure's mean place over this time.
_FOLLOWED_SECONDS = 2.0
# A point that lies further from the centre, in a stage's units, was thrown off by the tracker.
_FARTHEST = 12


def spread_frames(length: int, count: int) -> NDArray[np.intp]:
    return np.linspace(0, length - 1, min(count, length)).round().astype(np.intp)


def _radius(stage: Stage) -> float:
    """The usual distance of a joint from its pose's centre; a few wild frames leave it alone."""
    radii = mean_of_seen(np.linalg.norm(centred(stage), axis=2), 1)
    return float(np.median(radii[radii > 0])) if (radii > 0).any() else 1.0


def drawn_joints(skeleton: Skeleton) -> NDArray[np.intp]:
    """Those with a bone. Others, such as markers on the floor, must not set a size or a centre."""
    return np.unique(np.array(skeleton.bones, np.intp))


def _upright(sequence: PoseSequence, joints: NDArray[Any]) -> tuple[Stage, float]:
    """Some of a sequence's points in a stage's axes, and the length that has become 1."""
    joints = joints.astype(np.float64)
    joints[~np.isfinite(joints).all(2)] = np.nan
    unit = float(np.nanmax(np.abs(joints), initial=1e-300))  # so that no square overflows
    axes = upright_axes(sequence.dimensions, *axis_and_sign(sequence.up))
    basis = np.stack([sign * np.eye(3)[source] for source, sign in axes], axis=1)
    return np.asarray(joints / unit @ basis[: sequence.dimensions]), unit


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


def _facing(stage: Stage, skeleton: Skeleton) -> float:
    """The angle that turns a body to the viewer, and of anything else its widest side."""
    if across := _across(stage, skeleton):
        return float(_THREE_QUARTERS - np.angle(across))
    return -float(np.angle(np.nansum(_from_above(centred(stage)) ** 2))) / 2


def _followed(stage: Stage, core: Core) -> Stage:
    # Steps of the joints that two frames share, since a centre jumps when a joint is lost.
    seen = np.flatnonzero(np.isfinite(stage).any((1, 2)))
    if not len(seen):
        return stage
    travel = np.zeros((len(stage), 3))
    travel[seen[1:]] = mean_of_seen(np.diff(stage[seen], axis=0), 1)
    travel = travel.cumsum(0)
    low, high = travel[core].min(0), travel[core].max(0)
    reach = float(np.linalg.norm(high - low)) / (4 * _radius(stage[core]))
    kept = travel.clip(low, high) * _MOST_TRAVEL / max(reach, _MOST_TRAVEL)
    stage = stage - (travel - kept)[:, None]
    return np.asarray(stage - np.nanmedian(stage[core], (0, 1)))


def staged(
    sequence: PoseSequence, frames: NDArray[np.intp], core: Core = _ALL, hidden: Sequence[int] = ()
) -> Stage:
    """These frames, with a joint usually at 1 from its pose's centre."""
    is_drawn = np.zeros(len(sequence.skeleton.joints), bool)
    is_drawn[drawn_joints(sequence.skeleton)] = True
    is_drawn[list(hidden)] = False
    stage, _ = _upright(sequence, np.where(is_drawn[:, None], sequence.joints[frames], np.nan))
    core = core if np.isfinite(stage[core]).any() else _ALL
    stage = _followed(stage, core)
    stage /= _radius(stage[core])
    is_solid = sequence.dimensions == 3
    return _turned(stage, _facing(stage[core], sequence.skeleton)) if is_solid else stage


def staged_like(
    sequence: PoseSequence,
    frames: NDArray[np.intp],
    core: Core,
    model: Stage,
    model_skeleton: Skeleton,
    places: Places,
) -> Stage:
    """These frames, turned about the up axis, scaled and moved so that the core lies on a model.

    `places` has for each joint the model's joint that it was compared with.
    """
    # At the size of a lone hand, the rest of a body would only be lines across the picture.
    unplaced = [joint for joint, place in enumerate(places) if place is None]
    is_cut_out = model_skeleton.kind == "hand" and any(
        h.side for h in sequence.skeleton.anatomy.hands
    )
    stage = staged(sequence, frames, core, unplaced if is_cut_out else ())
    own = [joint for joint, place in enumerate(places) if place is not None]
    theirs = model[:, [place for place in places if place is not None]]
    ours = stage[core][:, own] + 0 * theirs  # each is NaN where either is
    theirs = theirs + 0 * ours
    stage *= _radius(theirs) / _radius(ours)
    both_face = _across(stage, sequence.skeleton) and _across(model, model_skeleton)
    if sequence.dimensions == 3 and not both_face:
        agreement = np.nansum(_from_above(centred(theirs)) * _from_above(centred(ours)).conj())
        stage = _turned(stage, float(np.angle(agreement)))
    return stage + mean_of_seen(theirs - stage[core][:, own], (0, 1))


class Whole(NamedTuple):
    """A long recording as a camera sees it that follows the figure.

    Attributes:
        poses: a stage of the drawn joints alone.
        path: the camera's place at each frame, in the stage's units.
        size: the stage's unit in the recording's own, which relates people who share a scene.
        turn: the angle at which the figure is best seen.
        box: the corners between which nearly all of its poses lie.
    """

    poses: Stage
    path: Stage
    size: float
    turn: float
    box: tuple[Stage, Stage]


def whole(sequence: PoseSequence, frames: NDArray[np.intp]) -> Whole:
    """Evenly spaced frames of a recording of any length."""
    drawn = drawn_joints(sequence.skeleton)
    stage, unit = _upright(sequence, sequence.joints[np.ix_(frames, drawn)])
    seen = np.flatnonzero(np.isfinite(stage[..., 0]).any(1))
    sample = seen[spread_frames(len(seen), 1000)]
    radius = _radius(stage[sample])
    steps = np.arange(len(stage))
    path = np.zeros((len(stage), 3))
    if len(seen):
        half = _FOLLOWED_SECONDS / 2 * sequence.fps * len(frames) / (frames[-1] - frames[0] + 1)
        window = np.hanning(2 * min(round(half), len(frames)) + 3)
        for axis, centres in enumerate(mean_of_seen(stage[seen], 1).T):
            padded = np.pad(np.interp(steps, seen, centres), len(window) // 2, "edge")
            path[:, axis] = np.convolve(padded, window / window.sum(), "valid")
    stage -= path[:, None]
    stage /= radius
    corners = stage[sample]
    if len(seen):
        lows, highs = np.nanmin(corners, 1), np.nanmax(corners, 1)
        corners = np.stack([np.quantile(lows, 0.02, axis=0), np.quantile(highs, 0.98, axis=0)])
    on_skeleton = np.full((len(sample), len(sequence.skeleton.joints), 3), np.nan)
    on_skeleton[:, drawn] = stage[sample]
    turn = _facing(on_skeleton, sequence.skeleton) if sequence.dimensions == 3 else 0.0
    return Whole(stage, path / radius, radius * unit, turn, bounds(corners))


def bounds(*stages: Stage) -> tuple[Stage, Stage]:
    """The least and the greatest x, y and z, without points that a tracker has thrown far off."""
    points = np.concatenate([stage.reshape(-1, 3) for stage in stages])
    points = points[np.linalg.norm(points, axis=1) < _FARTHEST]
    if not len(points):
        return -np.ones(3), np.ones(3)
    return points.min(0) - 0.15, points.max(0) + 0.15


def strip(sequence: PoseSequence, count: int) -> tuple[NDArray[np.intp], Stage, Stage]:
    """Evenly spread frames, their poses as (x, y) in a row of cells, and a cell's size."""
    if not isinstance(sequence, PoseSequence):
        raise TypeError(f"expected a PoseSequence, got {type(sequence).__name__}")
    frames = spread_frames(len(sequence), whole_number(count, "count", 1))
    stage = staged(sequence, frames)
    stage[..., 0] = centred(stage)[..., 0]
    low, high = bounds(stage)
    cell = np.maximum((high - low)[:2], 0.5 * (high - low)[:2].max())
    poses = (stage - (low + high) / 2)[..., :2] + cell / 2
    poses[..., 0] += cell[0] * np.arange(len(frames))[:, None]
    return frames, poses, cell


def bones_by_shade(skeleton: Skeleton) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The bones that are drawn lighter, and the others.

    Lighter are the left side's, or of several individuals every other's.
    """
    anatomy, bones = skeleton.anatomy, np.array(skeleton.bones)
    if anatomy.individuals:
        lighter = [joint for span in anatomy.individuals[1::2] for joint in span]
    else:
        lighter = [joint for joint, side in enumerate(anatomy.sides) if side == "left"]
    is_lighter = np.isin(bones[:, 1], lighter)
    return bones[is_lighter], bones[~is_lighter]
