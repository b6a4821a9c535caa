"""Matches as a data frame, as CSV, JSON and ELAN files, and as clips."""

from poseseek.io.exports.clips import save_clips
from poseseek.io.exports.files import check_matches_path, save_matches
from poseseek.io.exports.tables import matches_frame

__all__ = ["check_matches_path", "matches_frame", "save_clips", "save_matches"]
