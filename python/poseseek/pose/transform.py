"""Poses in a mirror, and on another skeleton."""

import numpy as np

from poseseek.pose.parts import other_side
from poseseek.pose.sequence import PoseSequence
from poseseek.pose.skeleton import Skeleton


def mirrored(sequence: PoseSequence) -> PoseSequence:
    """The movement as a mirror shows it: x is reversed (y if x is up), and the sides swap."""
    skeleton = sequence.skeleton
    swapped = [skeleton.index(other_side(joint, skeleton)) for joint in skeleton.joints]
    joints = sequence.joints[:, swapped]
    joints[..., 1 if sequence.up[1] == "x" else 0] *= -1
    return sequence.replace(joints=joints)


def on_skeleton(sequence: PoseSequence, skeleton: Skeleton) -> PoseSequence:
    """The joints that both skeletons name, in the other's order; the rest are missing."""
    own = sequence.skeleton
    if own == skeleton:
        return sequence
    shape = len(sequence), len(skeleton.joints), sequence.dimensions
    joints = np.full(shape, np.nan, sequence.joints.dtype)
    for index, joint in enumerate(skeleton.joints):
        if joint in own:
            joints[:, index] = sequence.joints[:, own.index(joint)]
    return sequence.replace(joints=joints, skeleton=skeleton)
