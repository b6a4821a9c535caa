"""Reading pose files and data sets."""

from poseseek.io.detection import find_recordings, is_video
from poseseek.io.loading import Description, describe, landmarks_of, load, load_all
from poseseek.io.parsed import LoadWarning
from poseseek.io.saving import save

__all__ = [
    "Description",
    "LoadWarning",
    "describe",
    "find_recordings",
    "is_video",
    "landmarks_of",
    "load",
    "load_all",
    "save",
]
