"""The published method: bone directions, compared in a pyramid of window lengths."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from poseseek import _windows
from poseseek._checks import FloatArray
from poseseek._core import patterns as _native
from poseseek.pose import PoseSequence, Skeleton
from poseseek.retrieval.features import Described, Features, Layout
from poseseek.retrieval.request import Request

# Well above what a value differs by between two performances of one gesture.
_MISSING_COST = 0.35
# The distance of a frame in which every joint was bridged rises by this.
BRIDGE_COST = 0.05


@lru_cache(maxsize=256)
def features(skeleton: Skeleton, dimensions: int) -> Features:
    bones = np.repeat(skeleton.bones, 2, axis=0)
    needs = np.zeros((len(bones), len(skeleton.joints)), bool)
    np.put_along_axis(needs, bones, True, axis=1)
    missing_costs = np.full(len(bones), _MISSING_COST)
    ranges = np.tile([-1.0 if dimensions == 3 else -math.sqrt(2), math.sqrt(2)], (len(bones), 1))
    return Features(
        np.ones(len(bones)), missing_costs, bones[:, [1, 1]], needs, ranges, paired=True
    )


def descriptor(layout: Layout, cost_if_bridged: FloatArray) -> _native.Descriptor:
    return _native.bone_descriptor(layout.native(cost_if_bridged), layout.skeleton.bones)


def row_frames(example: PoseSequence) -> Sequence[int]:
    return range(len(example))


def pattern(
    request: Request, example: Described, weights: FloatArray, fps: float, longest_recording: int
) -> _native.Pattern | None:
    sequence, rows = example.sequence, example.values
    ratio = fps / sequence.fps
    if request.speed is None:
        lengths = _windows.scaled_lengths(len(rows), request.scales, ratio)
    else:
        shortest, longest = _windows.length_limits(len(rows) * ratio, request.speed)
        slowest, fastest = request.speed
        steps = range(math.floor(-4 * math.log2(fastest)), math.ceil(-4 * math.log2(slowest)) + 1)
        lengths = _windows.scaled_lengths(
            len(rows), tuple(2 ** (step / 4) for step in steps), ratio
        )
        lengths = tuple(min(max(length, shortest), longest) for length in lengths)
    fitting = [length for length in set(lengths) if length <= longest_recording]
    if not fitting:
        return None
    missing_costs = features(sequence.skeleton, sequence.dimensions).missing_costs
    return _native.pyramid(rows, weights, missing_costs, fitting, request.linear)
