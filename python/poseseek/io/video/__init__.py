"""Poses from video, found by MediaPipe on this machine and cached."""

from poseseek.io.video.reading import read

__all__ = ["read"]
