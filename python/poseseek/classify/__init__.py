"""Gesture classifiers with scikit-learn's interface."""

from poseseek.classify.base import ClipClassifier

load = ClipClassifier.load

__all__ = ["ClipClassifier", "load"]
