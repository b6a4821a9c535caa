"""The search methods. Each owns its rules, and nothing outside this package tests for its name."""

from typing import Literal

from poseseek.retrieval.methods.base import Described, Features, Method
from poseseek.retrieval.methods.motion import Motion
from poseseek.retrieval.methods.paper import Paper

MethodName = Literal["motion", "paper"]
METHODS: dict[MethodName, Method] = {"motion": Motion(), "paper": Paper()}
DEFAULT_METHOD: MethodName = "motion"

__all__ = ["DEFAULT_METHOD", "METHODS", "Described", "Features", "Method", "MethodName"]
