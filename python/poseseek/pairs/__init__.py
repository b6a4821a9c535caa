"""Comparing everything with everything: distances between clips, and movements that recur."""

from poseseek.pairs.matrix import distance_matrix

__all__ = ["distance_matrix"]
