"""Gesture classifiers with scikit-learn's interface."""

from poseseek.classify.base import ClipClassifier
from poseseek.classify.gesture.estimator import GestureClassifier

load = ClipClassifier.load

__all__ = ["ClipClassifier", "GestureClassifier", "load"]
