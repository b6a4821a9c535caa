"""Reading pose files and data sets."""

from poseseek.io.detection import find_recordings, is_video
from poseseek.io.errors import LoadWarning
from poseseek.io.formats.landmarks import LiveLandmarks
from poseseek.io.loading import Description, describe, landmarks_of, load, load_all
from poseseek.io.parsed import Format, Hints, Parsed
from poseseek.io.registry import register_format
from poseseek.io.saving import save

__all__ = [
    "Description",
    "Format",
    "Hints",
    "LiveLandmarks",
    "LoadWarning",
    "Parsed",
    "describe",
    "find_recordings",
    "is_video",
    "landmarks_of",
    "load",
    "load_all",
    "register_format",
    "save",
]
