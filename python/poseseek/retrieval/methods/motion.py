"""The default method: pose and motion, matched elastically."""

from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from poseseek._checks import FloatArray
from poseseek._core import patterns as _native
from poseseek._core.patterns import Component, Quantity
from poseseek._core.search import glitches, has_gap
from poseseek.pose import PoseSequence, Setup, Skeleton
from poseseek.retrieval.methods.attention import hand_factors
from poseseek.retrieval.methods.base import (
    Attention,
    Described,
    Features,
    Lacking,
    Method,
    longest_bridge,
)
from poseseek.retrieval.methods.recipes import recipe_for

if TYPE_CHECKING:
    from poseseek.retrieval.options import Matching

# In compressed body sizes a second. Sensor noise stays well below it, and any gesture passes it.
_MOVING = 0.8


class Motion(Method):
    def features(self, skeleton: Skeleton, dimensions: int) -> Features:
        return _features(skeleton, dimensions)

    def new_descriptor(
        self, setup: Setup, joints: _native.JointLayout, skipped: frozenset[int]
    ) -> _native.Descriptor:
        program = recipe_for(setup.skeleton, setup.dimensions).program
        return _native.MotionDescriptor(joints, setup.fps, *program, skipped)

    def check(self, matching: "Matching") -> None:
        if matching.scales is not None or matching.interpolation != "nearest":
            raise ValueError(
                "scales and interpolation belong to method='paper', got "
                f"method={matching.method!r}; limit its pace with speed=(slowest, fastest)"
            )

    def cleaned(self, example: PoseSequence) -> PoseSequence:
        """Without a tracker's glitches: one point far off would count as the main movement."""
        if not (points := glitches(example.joints)):
            return example
        joints = example.joints.copy()
        joints.reshape(-1, example.dimensions)[points] = np.nan
        return example.replace(joints=joints, keep_zeros=True)

    def attention(self, example: Described, joint_weights: FloatArray | None) -> Attention | None:
        recipe = recipe_for(example.sequence.skeleton, example.sequence.dimensions)
        if not recipe.hands:
            return None
        groups = recipe.table.groups
        factors, seen = np.ones(len(groups)), ~np.isnan(example.values[..., 0])
        in_body_axes = recipe.table.of(Component.along, Component.side)
        in_sensor_axes = recipe.table.of(Component.right, Component.depth)
        ignored: list[str] = []
        for hand, factor in zip(
            recipe.hands, hand_factors(recipe, example, joint_weights), strict=True
        ):
            own = groups == hand.group
            ignored += () if factor else hand.joints
            factors[own] = factor
            # A hand turns with its body, unless the example shows none.
            factors[
                own & (in_sensor_axes if seen[:, own & in_body_axes].any() else in_body_axes)
            ] = 0
        return Attention(factors, frozenset(map(recipe.anatomy.index, ignored)))

    def row_frames(self, example: PoseSequence) -> Sequence[int]:
        return _native.motion_rows(len(example), example.fps)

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
        missing_costs = _features(sequence.skeleton, sequence.dimensions).missing_costs
        assert isinstance(example.descriptor, _native.MotionDescriptor)
        values = _without_uncertain_ends(example)
        recipe = recipe_for(sequence.skeleton, sequence.dimensions)
        on_a_body = recipe.hands_on_a_body()
        of_hands = np.isin(recipe.table.groups, on_a_body).tolist() if on_a_body else []
        return _native.motion_pattern(
            example.descriptor,
            values,
            weights,
            missing_costs,
            fps,
            lengths[0],
            lengths[-1],
            of_hands,
            lacking,
        )

    def moves(self, example: PoseSequence) -> bool:
        is_pose = recipe_for(example.skeleton, example.dimensions).table.of(
            Quantity.direction, Quantity.offset
        )
        described = self.described(example)
        is_fast = np.abs(described.values[..., 0]) > _MOVING
        if attention := self.attention(described, None):
            is_fast &= attention.factors > 0
        return bool(is_fast[:, ~is_pose].any())


@lru_cache(maxsize=256)
def _features(skeleton: Skeleton, dimensions: int) -> Features:
    return recipe_for(skeleton, dimensions).features()


def _without_uncertain_ends(example: Described) -> FloatArray:
    """The example's features, with NaN where they could differ in the recording it was cut from.

    A short gap at a clip's end cannot be bridged in the clip, but may be in the recording. That
    changes a group's measured size, and so all its features but the directions.
    """
    sequence, values = example.sequence, example.values
    if not has_gap(sequence.joints[:: len(sequence) - 1]):
        return values
    recipe = recipe_for(sequence.skeleton, sequence.dimensions)
    values = values.copy()
    for group in range(len(recipe.groups)):
        seen = ~np.isnan(sequence.joints[:, recipe.size_joints(group)].sum(2))
        sized = (recipe.table.groups == group) & ~recipe.table.of(Quantity.direction)
        for inwards in slice(None), slice(None, None, -1):
            gaps = seen[inwards].argmax(0)
            frames = gaps[gaps <= longest_bridge(sequence.fps)].max(initial=0)
            values[inwards][:frames, sized] = np.nan
    return example.values if np.isnan(values).all() else values
