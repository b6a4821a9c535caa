"""What a detector reads of a recording: the default method's features, pooled into steps.

cpp/core/detect/steps.hpp has the layout of a step's inputs.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from poseseek import _checks
from poseseek._checks import FloatArray
from poseseek._core import detect as _native
from poseseek._core.patterns import Component, Descriptor, MotionDescriptor, Quantity
from poseseek.description import Description
from poseseek.pose import PoseSequence, Setup, Skeleton
from poseseek.retrieval.methods.base import joint_layout
from poseseek.retrieval.methods.measurements import Program

Floats = NDArray[np.float32]

_NO_STATISTICS: Floats = np.zeros(0, np.float32)
# An input that hardly varies in training would otherwise magnify another day's noise.
_LEAST_DEVIATION = 0.1
_DEVIATION_OF_SHARES = 0.5


class InputMasks(NamedTuple):
    """For each input, whether it is of the pose or one of these summaries."""

    pose: NDArray[np.bool_]
    missing: NDArray[np.bool_]  # the share of a set of features that is missing
    overall: NDArray[np.bool_]  # how much a whole body, hand or animal moves


@dataclass(frozen=True, eq=False)
class Inputs:
    """It holds its own program, so that a saved detector outlives any change to the recipes.

    Attributes:
        rate: steps a second.
        sets: lists of features that are summarised. Of the first `moving` of them, which are
            rates or nearnesses, the mean magnitude is an input too.
        exchangeable: lists of inputs that measure the same on different individuals.
        centres, scales: what standardises each input; empty before `standardised`.
    """

    skeleton: Skeleton
    dimensions: int
    rate: float
    program: Program
    sets: list[list[int]]
    moving: int
    exchangeable: list[list[int]]
    centres: Floats = field(default_factory=_NO_STATISTICS.copy)
    scales: Floats = field(default_factory=_NO_STATISTICS.copy)

    @cached_property
    def native(self) -> _native.Inputs:
        return _native.Inputs(self.description())

    def description(self) -> Description:
        return {
            "features": sum(len(components) for *_, components in self.program.measurements),
            "sets": [{"members": each} for each in self.sets],
            "moving": self.moving,
            "centres": self.centres,
            "scales": self.scales,
            "exchangeable": [{"members": each} for each in self.exchangeable],
        }

    def source(self, up: str, fps: float) -> tuple[Descriptor, float]:
        """What the C++ core needs to read joints on this skeleton."""
        return _descriptor(self, up, fps), fps / self.rate

    def describe(self, joints: FloatArray, up: str, fps: float) -> Floats:
        """`(steps, inputs)`."""
        try:
            return self.native.describe(self.source(up, fps), joints)
        except OverflowError:
            raise _checks.overflow_error(joints, "a recording") from None

    def standardised(self, recordings: Iterable[PoseSequence], masks: InputMasks) -> "Inputs":
        """With the centres and scales of these recordings."""
        counts, sums, squares = totals = np.zeros((3, len(masks.pose)))
        for each in recordings:
            values = self.describe(each.joints, each.up, each.fps)
            counts += np.count_nonzero(~np.isnan(values), axis=0)
            sums += np.nansum(values, 0, np.float64)
            squares += np.nansum(values * values, 0, np.float64)
        if not counts[~masks.missing].any():
            raise ValueError("nobody is seen in any frame of the recordings")
        for places in self.exchangeable:
            totals[:, places] = totals[:, places].sum(1, keepdims=True)
        centres = np.where(masks.missing, 0, sums / np.maximum(counts, 1))
        variances = squares / np.maximum(counts, 1) - centres**2
        variances[masks.missing] = _DEVIATION_OF_SHARES**2
        # An input that was never seen has taught nothing, and so must stay at 0.
        scales = (counts > 0) / np.sqrt(variances + _LEAST_DEVIATION**2)
        return replace(self, centres=centres.astype(np.float32), scales=scales.astype(np.float32))

    def header(self) -> dict[str, Any]:
        points, groups, measurements, from_above = self.program
        return {
            "skeleton": self.skeleton.arguments(),
            "dimensions": self.dimensions,
            "rate": self.rate,
            "points": points,
            "groups": groups,
            "measurements": [
                [quantity.name, *link, [each.name for each in components]]
                for quantity, *link, components in measurements
            ],
            "from_above": from_above,
            "sets": self.sets,
            "moving": self.moving,
            "exchangeable": self.exchangeable,
        }

    @staticmethod
    def from_header(header: Mapping[str, Any], centres: Floats, scales: Floats) -> "Inputs":
        measurements = [
            (Quantity[quantity], start, end, group, [Component[each] for each in components])
            for quantity, start, end, group, components in header["measurements"]
        ]
        return Inputs(
            Skeleton(**header["skeleton"]),
            int(header["dimensions"]),
            _checks.positive_number(header["rate"], "the rate"),
            Program(header["points"], header["groups"], measurements, header["from_above"]),
            header["sets"],
            header["moving"],
            header["exchangeable"],
            centres,
            scales,
        )


@lru_cache(maxsize=64)
def _descriptor(inputs: Inputs, up: str, fps: float) -> Descriptor:
    layout = joint_layout(Setup(inputs.skeleton, inputs.dimensions, up, fps))
    return MotionDescriptor(layout, fps, *inputs.program, frozenset())
