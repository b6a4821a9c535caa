"""Matches as a data frame, as CSV, JSON and ELAN files, and as clips."""

from poseseek.outputs.clips import save_clips
from poseseek.outputs.files import check_matches_path, save_matches
from poseseek.outputs.tables import matches_frame

__all__ = ["check_matches_path", "matches_frame", "save_clips", "save_matches"]
