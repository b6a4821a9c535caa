"""Poses in a mirror, and on another skeleton."""

import numpy as np

from poseseek.pose.sequence import PoseSequence
from poseseek.pose.skeleton import Skeleton


def mirrored(sequence: PoseSequence) -> PoseSequence:
    """The movement as a mirror shows it: x is reversed (y if x is up), and the sides swap."""
    joints = sequence.joints[:, sequence.skeleton.anatomy.twins]
    joints[..., 1 if sequence.up[1] == "x" else 0] *= -1
    return sequence.replace(joints=joints)


def on_skeleton(sequence: PoseSequence, skeleton: Skeleton) -> PoseSequence:
    """The joints that both skeletons have, in the other's order; the rest are missing."""
    own = sequence.skeleton
    if own == skeleton:
        return sequence
    shape = len(sequence), len(skeleton.joints), sequence.dimensions
    joints = np.full(shape, np.nan, sequence.joints.dtype)
    for theirs, ours in enumerate(own.anatomy.places_of(skeleton.anatomy)):
        if ours is not None:
            joints[:, theirs] = sequence.joints[:, ours]
    return sequence.replace(joints=joints, skeleton=skeleton)
