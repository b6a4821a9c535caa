"""The default method: pose and motion, matched elastically."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from poseseek import _windows
from poseseek._checks import FloatArray
from poseseek._core import patterns as _native
from poseseek._core.search import has_gap
from poseseek.pose import PoseSequence, Skeleton
from poseseek.retrieval.features import Described, Features, Layout
from poseseek.retrieval.measurements import Link, Point, ends
from poseseek.retrieval.recipes import recipe_for
from poseseek.retrieval.request import Request

# The distance of a frame in which every joint was bridged rises by this.
BRIDGE_COST = 0.05
_NO_POINT = -1


@lru_cache(maxsize=256)
def features(skeleton: Skeleton, dimensions: int) -> Features:
    return recipe_for(skeleton, dimensions).features()


def descriptor(layout: Layout, cost_if_bridged: FloatArray) -> _native.MotionDescriptor:
    recipe = recipe_for(layout.skeleton, layout.dimensions)
    points: dict[Point, int] = {}

    def numbered(link: Link) -> tuple[int, int]:
        start = _NO_POINT if link.start is None else points.setdefault(link.start, len(points))
        return start, points.setdefault(link.end, len(points))

    size_bones = [(*numbered(link), usual) for link, usual in recipe.size_bones]
    heading = numbered(recipe.heading) if recipe.heading else (_NO_POINT, _NO_POINT)
    measurements = [
        (quantity, *numbered(link), list(weights))
        for quantity, link, weights in recipe.measurements()
    ]
    joints = [[layout.skeleton.index(joint) for joint in ends(point)] for point in points]
    return _native.MotionDescriptor(
        layout.native(cost_if_bridged),
        layout.fps,
        joints,
        size_bones,
        heading,
        measurements,
        recipe.from_above,
    )


def row_frames(example: PoseSequence) -> Sequence[int]:
    return _native.motion_rows(len(example), example.fps)


def pattern(
    request: Request, example: Described, weights: FloatArray, fps: float, longest_recording: int
) -> _native.Pattern | None:
    sequence = example.sequence
    speeds = request.speed or _windows.DEFAULT_SPEEDS
    shortest, longest = _windows.length_limits(sequence.duration * fps, speeds)
    missing_costs = features(sequence.skeleton, sequence.dimensions).missing_costs
    assert isinstance(example.descriptor, _native.MotionDescriptor)
    return _native.motion_pattern(
        example.descriptor,
        _without_uncertain_ends(example),
        weights,
        missing_costs,
        fps,
        shortest,
        longest,
    )


def _without_uncertain_ends(example: Described) -> FloatArray:
    """The example's features, with NaN where they could differ in the recording it was cut from.

    A short gap at a clip's end cannot be bridged in the clip, but may be in the recording. That
    changes the body's measured size, and so every feature but the directions.
    """
    sequence, values = example.sequence, example.values
    if not has_gap(sequence.joints[:: len(sequence) - 1]):
        return values
    recipe = recipe_for(sequence.skeleton, sequence.dimensions)
    directions = recipe.count("direction")
    seen = ~np.isnan(sequence.joints[:, recipe.size_joints()].sum(2))
    values = values.copy()
    for inwards in slice(None), slice(None, None, -1):
        gaps = seen[inwards].argmax(0)
        frames = gaps[gaps <= Layout.of(sequence).longest_bridge].max(initial=0)
        values[inwards][:frames, directions:] = np.nan
    return example.values if np.isnan(values).all() else values
