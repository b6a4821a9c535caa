"""Poses in a mirror, and on another skeleton."""

from functools import lru_cache

import numpy as np

from poseseek.pose.anatomy.kinds import LIMB_BONES
from poseseek.pose.anatomy.words import SIDES
from poseseek.pose.presets import FINGERS
from poseseek.pose.sequence import PoseSequence
from poseseek.pose.skeleton import Skeleton

# For each joint of one skeleton, the joint of another that stands for it, if there is one.
Places = tuple[int | None, ...]
_ON_EVERY_TRACKER = (
    *(f"{side}_{joint}" for side in SIDES for bone in LIMB_BONES for joint in bone),
    *(f"{finger}_{joint}" for finger in FINGERS for joint in ("mcp", "pip", "ip", "dip", "tip")),
)


@lru_cache(maxsize=256)
def placements(ours: Skeleton, theirs: Skeleton) -> tuple[Places, ...]:
    """Each way to put our joints on their skeleton. A hand on its own may be either of theirs."""
    own_hands, sided = ours.anatomy.hands, [hand for hand in theirs.anatomy.hands if hand.side]
    if not (sided and ours.kind == "hand" and len(own_hands) == 1):
        return (tuple(ours.anatomy.places_of(theirs.anatomy)),)
    own = own_hands[0].joints
    ways = [{at: own[name] for name, at in hand.joints.items() if name in own} for hand in sided]
    return tuple(tuple(map(way.get, range(len(theirs.joints)))) for way in ways)


def lacking_joints(ours: Skeleton, theirs: Skeleton, places: Places) -> tuple[int, ...]:
    """Our joints that have no place on their skeleton.

    Each tracker has points of its own on a person's head, trunk, hands and feet, and at the base
    of a hand. Those are not lacking from a skeleton that has the same part.
    """
    anatomy, their_parts = ours.anatomy, set(theirs.anatomy.main_parts)

    def is_lacking(joint: int) -> bool:
        name = anatomy.names[joint]
        if ours.kind not in ("body", "hand") or name.endswith(_ON_EVERY_TRACKER):
            return True
        return ours.kind == "body" and anatomy.main_parts[joint] not in their_parts

    return tuple(filter(is_lacking, sorted(set(range(len(ours.joints))).difference(places))))


def mirrored(sequence: PoseSequence) -> PoseSequence:
    """The movement as a mirror shows it: x is reversed (y if x is up), and the sides swap."""
    joints = sequence.joints[:, sequence.skeleton.anatomy.twins]
    joints[..., 1 if sequence.up[1] == "x" else 0] *= -1
    return sequence.replace(joints=joints)


def on_skeleton(
    sequence: PoseSequence, skeleton: Skeleton, places: Places | None = None
) -> PoseSequence:
    """The joints that both skeletons have, in the other's order; the rest are missing.

    Without `places`, joints meet by their standard names.
    """
    own = sequence.skeleton
    if places is None:
        places = tuple(own.anatomy.places_of(skeleton.anatomy))
    if own == skeleton and places == tuple(range(len(places))):
        return sequence
    shape = len(sequence), len(skeleton.joints), sequence.dimensions
    joints = np.full(shape, np.nan, sequence.joints.dtype)
    for theirs, ours in enumerate(places):
        if ours is not None:
            joints[:, theirs] = sequence.joints[:, ours]
    return sequence.replace(joints=joints, skeleton=skeleton)
