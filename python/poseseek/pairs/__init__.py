"""Comparing everything with everything: distances between clips, and movements that recur."""

from poseseek.pairs.discovery import discover
from poseseek.pairs.matrix import distance_matrix
from poseseek.pairs.results import Duplicate, Motif, Motifs

__all__ = ["Duplicate", "Motif", "Motifs", "discover", "distance_matrix"]
