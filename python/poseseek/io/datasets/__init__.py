"""Loaders for public data sets. Each reads a folder that the user has obtained."""

from poseseek.io.datasets.labelled import Gesture, LabelledRecordings
from poseseek.io.datasets.sfinge3d import load_sfinge3d, load_sfinge3d_dictionary
from poseseek.io.datasets.utkinect import load_utkinect

__all__ = [
    "Gesture",
    "LabelledRecordings",
    "load_sfinge3d",
    "load_sfinge3d_dictionary",
    "load_utkinect",
]
