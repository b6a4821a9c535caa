"""Poses from video, found by MediaPipe on this machine and cached."""
