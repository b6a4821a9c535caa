"""Find and recognise gestures in pose data."""

from poseseek import runtime, spd
from poseseek.io import load, load_all, save
from poseseek.pose import PoseSequence, Skeleton

__version__ = "0.1.0"

__all__ = ["PoseSequence", "Skeleton", "load", "load_all", "runtime", "save", "spd"]
