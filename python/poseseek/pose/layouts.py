"""The skeletons that files use without naming their points, and how to tell them apart."""

import math
from functools import cache
from itertools import permutations

import numpy as np

from poseseek._checks import FloatArray, one_of
from poseseek._core import survey as _core
from poseseek.pose.anatomy.names import face_names, hand_names
from poseseek.pose.anatomy.words import SIDES, side_and_rest
from poseseek.pose.presets import FILE_LAYOUTS, FINGERS, PRESETS
from poseseek.pose.sampling import evenly_spaced
from poseseek.pose.skeleton import Skeleton

# An adult at rest, in centimetres: to the left, up and forward. Only proportions are used.
_BODY = {
    "pelvis": (0, 95, 0),
    "spine": (0, 113, 0),
    "chest": (0, 130, 0),
    "neck": (0, 145, 0),
    "upper_neck": (0, 153, 0),
    "head": (0, 168, 0),
    "nose": (0, 160, 10),
    "eye": (3, 164, 8),
    "ear": (8, 162, 0),
    "shoulder": (18, 143, 0),
    "elbow": (20, 115, 0),
    "wrist": (21, 90, 0),
    "hand": (21, 82, 0),
    "hand_tip": (21, 74, 0),
    "thumb": (21, 84, 5),
    "index": (21, 81, 2),
    "little": (21, 82, -2),
    "hip": (10, 92, 0),
    "knee": (10, 50, 0),
    "ankle": (10, 9, 0),
    "heel": (10, 3, -4),
    "foot": (10, 3, 11),
    "big_toe": (8, 2, 16),
    "small_toe": (14, 2, 13),
}
_HAND = {
    "wrist": (0, 0, 0),
    "palm": (0, 4.5, 0),
    **{
        f"thumb_{joint}": (2.5 + 1.8 * step, 2 + 2.6 * step, 0)
        for step, joint in enumerate(("cmc", "mcp", "ip", "tip"))
    },
    **{
        f"{finger}_{joint}": (2.5 - 2 * across, height, 0)
        for across, finger in enumerate(FINGERS[1:])
        for joint, height in (("mcp", 8.5), ("pip", 12.3), ("dip", 14.7), ("tip", 16.7))
    },
}
# The mean deviation of log(length / expected length) that a real body stays below.
_PLAUSIBLE = 0.40
# Joints in another order are further off than this.
_REFUTED = 0.6
_CLEARLY_BETTER = 1.3
# MediaPipe Holistic's body and two hands, and the points of its face: none, without or with irises.
_HOLISTIC_POINTS, _HOLISTIC_FACES = 33 + 2 * 21, (0, 468, 478)


@cache
def layouts() -> dict[str, Skeleton]:
    """The presets, and the layouts that only files need."""
    others = {name: Skeleton(*layout, name=name) for name, layout in FILE_LAYOUTS.items()}
    return {name: Skeleton.preset(name) for name in PRESETS} | others


def layout(name: str) -> Skeleton:
    return layouts()[one_of(name.lower(), "skeleton", tuple(layouts()))]


def with_count(count: int) -> list[Skeleton]:
    return [skeleton for skeleton in layouts().values() if len(skeleton.joints) == count]


def _rest_position(joint: str, is_hand: bool) -> tuple[float, float, float]:
    side, part = side_and_rest(joint)
    x, y, z = (_HAND if is_hand else _BODY).get(part, (math.nan,) * 3)
    return (-x if side == "right" else x), y, z


@cache
def _rest_bones(skeleton: Skeleton) -> list[tuple[int, int, float]]:
    # Leap's fingers start from one point, which lies at the wrist although it is called the palm.
    joints = (
        j if j != "palm" or "wrist" in skeleton.joints else "wrist" for j in skeleton.anatomy.names
    )
    rest = [_rest_position(joint, skeleton.kind == "hand") for joint in joints]
    return [(start, end, math.dist(rest[start], rest[end])) for start, end in skeleton.bones]


def misfit(layout: Skeleton, joints: FloatArray) -> float:
    """How far the lengths of the bones are from a human's proportions; NaN if unknown."""
    return _core.misfit(joints, _rest_bones(layout))


def clear_winner(misfits: list[float]) -> int | None:
    """The index of the misfit that is plausible and well below the others, if one is."""
    best, second = sorted([*(m for m in misfits if not math.isnan(m)), math.inf, math.inf])[:2]
    return misfits.index(best) if best < min(_PLAUSIBLE, second / _CLEARLY_BETTER) else None


def is_refuted(layout: Skeleton, joints: FloatArray) -> bool:
    """Whether the points are too far from the layout's proportions to be its joints."""
    return misfit(layout, joints) > _REFUTED


def possible_presets(joints: FloatArray) -> list[Skeleton]:
    """The presets that these unnamed points could be.

    The limit is stricter where several layouts have that many joints.
    """
    same_size = with_count(joints.shape[1])
    limit = _PLAUSIBLE if len(same_size) > 1 else _REFUTED
    return [s for s in same_size if s.name in PRESETS and not misfit(s, joints) > limit]


def recognised(joints: FloatArray) -> Skeleton | None:
    """The one layout whose proportions these unnamed points have."""
    candidates = with_count(joints.shape[1])
    winner = clear_winner([misfit(skeleton, joints) for skeleton in candidates])
    return None if winner is None else candidates[winner]


def _misfit_in_any_depth(layout: Skeleton, joints: FloatArray) -> float:
    """MediaPipe's depth may be on another scale than x and y."""
    flat = np.ascontiguousarray(joints[..., :2])
    return float(np.fmin(misfit(layout, np.ascontiguousarray(joints)), misfit(layout, flat)))


def _hand_misfit(body: FloatArray, hand: FloatArray, side: str) -> float:
    """How unlike a hand the points are, and how far from that wrist, in lengths of the arm."""
    places = map(Skeleton.preset("mediapipe33").index, (f"{side}_wrist", f"{side}_shoulder"))
    wrist, shoulder = (body[:, place] for place in places)
    arm = np.fmax.reduce(np.linalg.norm(wrist - shoulder, axis=1))
    # The hand's depth may have an origin of its own, so x and y count by themselves as well.
    gaps = sum(
        np.minimum(np.linalg.norm((hand[:, 0] - wrist)[:, :axes], axis=1) / arm, 1)
        for axes in (2, 3)
    )
    seen = np.extract(np.isfinite(gaps), gaps)
    if not len(seen):  # it fits anywhere, though less well than a hand at its wrist
        return 1.0
    return float(np.median(seen) + np.fmin(_misfit_in_any_depth(layout("hand21"), hand), 1))


def holistic_names(joints: FloatArray) -> tuple[str, ...] | None:
    """Names for MediaPipe Holistic's body, face and hands, if the points are those end to end.

    Programs join them in any order, so the proportions find the body and the hands, and each hand
    goes to the nearer wrist.
    """
    face = joints.shape[1] - _HOLISTIC_POINTS
    if face not in _HOLISTIC_FACES:
        return None
    body, sample = layout("mediapipe33"), evenly_spaced(joints, 64)
    groups = {"body": list(body.joints), "face": face_names(face)}
    groups |= {side: hand_names(side) for side in SIDES}
    best, least = None, math.inf
    for order in permutations(groups):
        ends = np.cumsum([len(groups[group]) for group in order])
        points = dict(zip(order, np.split(sample, ends[:-1], axis=1), strict=True))
        if (total := _misfit_in_any_depth(body, points["body"])) < _PLAUSIBLE:
            total += sum(_hand_misfit(points["body"], points[side], side) for side in SIDES)
            if total < least:
                best, least = tuple(name for group in order for name in groups[group]), total
    return best
