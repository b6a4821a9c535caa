"""Learns a skeleton's build from training clips: the arrays of cpp/core/classify/figure.hpp."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from poseseek._core import classify as _core
from poseseek.classify.inputs import Clips, Floats
from poseseek.pose import PRESETS, Skeleton
from poseseek.pose.anatomy import Anatomy
from poseseek.pose.graph import steps_between
from poseseek.pose.presets import FINGERS

_MOST_PAIRS = 256
_KNUCKLES = [f"{finger}_mcp" for finger in FINGERS[1:]]
_SHOULDERS, _HIPS = (("left_shoulder", "right_shoulder"), ("left_hip", "right_hip"))
# Limbs say little about the heading, but are all there is if the trunk is hidden.
_LIMB_WEIGHT = 0.01


def _used_joints(skeleton: Skeleton, seen: NDArray[np.bool_]) -> NDArray[np.intp]:
    """Presets leave the points of the face without bones, because they would outweigh the body."""
    boned = np.isin(np.arange(len(seen)), skeleton.bones)
    is_preset = any(skeleton.joints == layout.joints for layout in PRESETS.values())
    return np.flatnonzero(seen & boned if is_preset and (seen & boned).sum() > 1 else seen)


def _mean(values: Floats) -> Floats:
    """Over the first axis, without NaN; 0 where there is nothing else."""
    counts = np.maximum(np.sum(~np.isnan(values), axis=0, dtype=np.float32), 1)
    return np.asarray(np.nansum(values, axis=0) / counts)


def _steadiest_lines(poses: Floats, pairs: NDArray[np.intp]) -> tuple[list[int], list[int]]:
    """Two long, rigid lines between joints: a level one, and one at right angles to it."""
    lines = poses[:, pairs[:, 1]] - poses[:, pairs[:, 0]]
    lengths = np.linalg.norm(lines, axis=-1)
    wobble = np.sqrt(_mean((lengths - _mean(lengths)) ** 2)) + 0.05
    across = np.argmax(_mean(np.hypot(lines[..., 0], lines[..., 2])) / wobble)
    along = np.argmax(_mean(np.linalg.norm(np.cross(lines, lines[:, [across]]), axis=-1)) / wobble)
    return pairs[across].tolist(), pairs[along].tolist()


def _axes(
    names: dict[str, int], anatomy: Anatomy, poses: Floats, pairs: NDArray[np.intp]
) -> dict[str, NDArray[Any]]:
    """The trunk or palm and the lines across it: by name, or else from how the joints move."""

    def found(*joints: str) -> list[int]:
        return [names[joint] for joint in joints if joint in names]

    base = found(*_HIPS) or found("wrist", "palm")[:1]
    top = found(*_SHOULDERS) or found(*_KNUCKLES)
    lines = [found(*line) for line in (_SHOULDERS, _HIPS, (_KNUCKLES[0], _KNUCKLES[-1]))]
    sides = [line for line in lines if len(line) == 2]
    if not (base and top and sides):
        across, along = _steadiest_lines(poses, pairs)
        sides = sides or [across]
        base, top = (base, top) if base and top else (along[:1], along[1:])
    limbs = [
        found(name, anatomy.names[twin])
        for name, side, twin in zip(anatomy.names, anatomy.sides, anatomy.twins, strict=True)
        if side == "left" and anatomy.names[twin] != name
    ]
    limbs = [line for line in limbs if len(line) == 2]
    trunk = np.zeros(len(names), np.float32)
    trunk[base], trunk[top] = -1 / len(base), 1 / len(top)
    return {
        "trunk": trunk,
        "sides": np.array(sides + limbs, np.int32),
        "side_weights": np.array([1] * len(sides) + [_LIMB_WEIGHT] * len(limbs), np.float32),
    }


def learn_figure(
    sample: Clips, turns: bool, rng: np.random.Generator, threads: int
) -> dict[str, NDArray[Any]]:
    skeleton = sample.skeleton
    poses = _core.resample(sample.views, len(skeleton.joints), 4, 0, 0, threads)
    used = _used_joints(skeleton, np.asarray(~np.isnan(poses).all(axis=(0, 1, 3))))
    standard, twins = skeleton.anatomy.names, skeleton.anatomy.twins
    names = {standard[joint]: index for index, joint in enumerate(used)}
    ends = [[names.get(standard[end], -1) for end in bone] for bone in skeleton.bones]
    bones = np.array([bone for bone in ends if -1 not in bone], np.int32)
    if not len(bones):
        raise ValueError("the training clips must show both ends of at least one bone, got none")
    poses = poses[:, :, used]
    lengths = np.linalg.norm(poses[:, :, bones[:, 1]] - poses[:, :, bones[:, 0]], axis=-1).mean(1)
    sizes = _mean(lengths.T)
    size = np.median(sizes[sizes > 0]) if sizes.any() else np.float32(1)
    sizes[sizes == 0] = size
    pairs = np.column_stack(np.triu_indices(len(used), 1))
    some_poses = (poses / sizes[:, None, None, None])[:64].reshape(-1, len(used), 3)
    figure = {
        "joints": used.astype(np.int32),
        "mirrors": np.array(
            [names.get(standard[twins[joint]], at) for at, joint in enumerate(used)], np.int32
        ),
        "nearest": steps_between(skeleton)[used][:, used].argsort(kind="stable").astype(np.int32),
        "bones": bones,
        "pairs": rng.permutation(pairs)[:_MOST_PAIRS].astype(np.int32),
        "bone_lengths": _mean(lengths / sizes[:, None]),
        **_axes(names, skeleton.anatomy, some_poses, rng.permutation(pairs)[: 16 * _MOST_PAIRS]),
        "rest": np.zeros((len(used), 3), np.float32),
        "size": np.array(size, np.float32),
        "flat": np.array(sample.dimensions == 2),
        "turns": np.array(turns and sample.dimensions == 3),
    }
    channels = _core.Figure(figure, len(skeleton.joints)).measure(sample.views, threads)
    mean_poses = channels[:, : 3 * len(used)].mean(axis=2).reshape(len(sample), -1, 3)
    figure["rest"] = np.nan_to_num(_mean(mean_poses + 0 * poses[:, 0]))  # NaN where unseen
    return figure
