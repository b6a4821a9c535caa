"""Reading pose files and data sets."""

from poseseek.io.detection import find_recordings
from poseseek.io.formats.npz import save
from poseseek.io.loading import load, load_all
from poseseek.io.parsed import LoadWarning

__all__ = ["LoadWarning", "find_recordings", "load", "load_all", "save"]
