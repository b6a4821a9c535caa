"""Skeletons and sequences of poses."""

from poseseek.pose.presets import PRESETS
from poseseek.pose.sequence import PoseSequence, Setup
from poseseek.pose.skeleton import Skeleton, as_skeleton

__all__ = ["PRESETS", "PoseSequence", "Setup", "Skeleton", "as_skeleton"]
