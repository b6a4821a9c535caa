"""The published method: bone directions, compared in a pyramid of window lengths."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from poseseek import _windows
from poseseek._checks import FloatArray
from poseseek._core import patterns as _native
from poseseek.pose import PoseSequence, Setup, Skeleton
from poseseek.retrieval.methods.base import Described, Features, Lacking, Method

if TYPE_CHECKING:
    from poseseek.retrieval.options import Matching

# Well above what a value differs by between two performances of one gesture.
_MISSING_COST = 0.35


class Paper(Method):
    """Its features are bounded, so a tracker's glitch in an example needs no cleaning."""

    def features(self, skeleton: Skeleton, dimensions: int) -> Features:
        return _features(skeleton, dimensions)

    def new_descriptor(
        self, setup: Setup, joints: _native.JointLayout, skipped: frozenset[int]
    ) -> _native.Descriptor:
        return _native.bone_descriptor(joints, setup.skeleton.bones)

    def check(self, matching: "Matching") -> None:
        if matching.scales is not None and matching.speed is not None:
            raise ValueError("give either scales or speed, got both")

    def window_lengths(
        self, matching: "Matching", example: PoseSequence, fps: float
    ) -> Sequence[int]:
        return sorted(set(_window_lengths(matching, len(example), fps / example.fps)))

    def at_any_speed(self, matching: "Matching") -> "Matching":
        return replace(matching, speed=None, scales=None, interpolation="nearest")

    def pattern(
        self,
        matching: "Matching",
        example: Described,
        weights: FloatArray,
        fps: float,
        longest_recording: int,
        lacking: Lacking,
    ) -> _native.Pattern | None:
        sequence = example.sequence
        lengths = self.window_lengths(matching, sequence, fps)
        fitting = [length for length in lengths if length <= longest_recording]
        if not fitting:
            return None
        missing_costs = _features(sequence.skeleton, sequence.dimensions).missing_costs
        is_linear = matching.interpolation == "linear"
        return _native.pyramid(example.values, weights, missing_costs, fitting, is_linear, lacking)


@lru_cache(maxsize=256)
def _features(skeleton: Skeleton, dimensions: int) -> Features:
    """Two for each bone: its direction across gravity, and along it."""
    bones = np.repeat(skeleton.bones, 2, axis=0)
    needs = np.zeros((len(bones), len(skeleton.joints)), bool)
    np.put_along_axis(needs, bones, True, axis=1)
    missing_costs = np.full(len(bones), _MISSING_COST)
    ranges = np.tile([-1.0 if dimensions == 3 else -math.sqrt(2), math.sqrt(2)], (len(bones), 1))
    return Features(
        np.ones(len(bones)), missing_costs, bones[:, [1, 1]], needs, ranges, paired=True
    )


def _window_lengths(matching: "Matching", frames: int, rate_ratio: float) -> tuple[int, ...]:
    """One for each scale. Limits on the speed give four scales to the octave between them."""
    if matching.speed is None:
        scales = matching.scales or _windows.DEFAULT_SCALES
        return _windows.scaled_lengths(frames, scales, rate_ratio)
    shortest, longest = _windows.length_limits(frames * rate_ratio, matching.speed)
    slowest, fastest = matching.speed
    steps = range(math.floor(-4 * math.log2(fastest)), math.ceil(-4 * math.log2(slowest)) + 1)
    lengths = _windows.scaled_lengths(frames, tuple(2 ** (step / 4) for step in steps), rate_ratio)
    return tuple(min(max(length, shortest), longest) for length in lengths)
