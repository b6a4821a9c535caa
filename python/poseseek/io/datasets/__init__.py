"""Loaders for public data sets. Each reads a folder that the user has obtained."""

from poseseek.io.datasets.folders import load_class_folders
from poseseek.io.datasets.fpha import load_fpha
from poseseek.io.datasets.sfinge3d import load_sfinge3d, load_sfinge3d_dictionary
from poseseek.io.datasets.shrec17 import load_dhg, load_shrec17
from poseseek.io.datasets.utkinect import load_utkinect
from poseseek.pose.labels import LabelledClips, LabelledRecordings, Split

__all__ = [
    "LabelledClips",
    "LabelledRecordings",
    "Split",
    "load_class_folders",
    "load_dhg",
    "load_fpha",
    "load_sfinge3d",
    "load_sfinge3d_dictionary",
    "load_shrec17",
    "load_utkinect",
]
