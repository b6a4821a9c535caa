"""Find and recognise gestures in pose data."""

from poseseek import kernels, runtime, spd
from poseseek.io import load, load_all, save
from poseseek.pose import PoseSequence, Skeleton
from poseseek.retrieval import Match, search

__version__ = "0.1.0"

__all__ = [
    "Match",
    "PoseSequence",
    "Skeleton",
    "kernels",
    "load",
    "load_all",
    "runtime",
    "save",
    "search",
    "spd",
]
