"""Gesture classifiers with scikit-learn's interface."""

from poseseek.classify.base import ClipClassifier
from poseseek.classify.gesture.estimator import GestureClassifier
from poseseek.classify.sru.estimator import SRUHOSClassifier

load = ClipClassifier.load

__all__ = ["ClipClassifier", "GestureClassifier", "SRUHOSClassifier", "load"]
