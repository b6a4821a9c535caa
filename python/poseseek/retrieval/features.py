"""What a method compares in a skeleton, and the layout of the recordings that it meets."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from poseseek._checks import FloatArray
from poseseek._core import patterns as _native
from poseseek.pose import PoseSequence, Skeleton
from poseseek.pose.axes import axis_and_sign
from poseseek.retrieval.request import Request

# A joint that is missing for no longer than this moves straight across the gap.
_BRIDGED_SECONDS = 0.3


class Layout(NamedTuple):
    """All that decides a recording's features, apart from its joints."""

    skeleton: Skeleton
    dimensions: int
    up: str
    fps: float

    @staticmethod
    def of(sequence: PoseSequence) -> "Layout":
        return Layout(sequence.skeleton, sequence.dimensions, sequence.up, sequence.fps)

    @property
    def longest_bridge(self) -> int:
        return int(min(max(1.0, _BRIDGED_SECONDS * self.fps + 0.5), 1e4))

    def native(self, cost_if_bridged: FloatArray) -> _native.JointLayout:
        return _native.JointLayout(
            len(self.skeleton.joints),
            self.dimensions,
            *axis_and_sign(self.up),
            self.longest_bridge,
            cost_if_bridged.tolist(),
        )


@dataclass(frozen=True, eq=False)
class Features:
    """A method's features for one skeleton. Each array has an entry for each feature.

    Attributes:
        weights: before the user's.
        missing_costs: what a missing value costs, on top of standing at the query's mean.
        owners: `(features, 2)`, the joints whose movement it shows. It takes the lesser of their
            weights, and counts towards their body parts.
        needs: `(features, joints)`, whether it is made from that joint.
        ranges: `(features, 2)`, the values that an index's bytes resolve. Others still work, but
            are pruned less well. A rate's range starts at 0 or is centred on it.
        paired: whether an index keeps each pair of features as their difference and their sum.
    """

    weights: FloatArray
    missing_costs: FloatArray
    owners: NDArray[np.intp]
    needs: NDArray[np.bool_]
    ranges: FloatArray
    paired: bool = False


class Described(NamedTuple):
    """An example with its features."""

    sequence: PoseSequence
    descriptor: _native.Descriptor
    values: FloatArray


class Method(Protocol):
    """What the modules `paper` and `motion` both provide."""

    BRIDGE_COST: float

    @property
    def features(self) -> Callable[[Skeleton, int], Features]: ...

    def descriptor(self, layout: Layout, cost_if_bridged: FloatArray) -> _native.Descriptor: ...

    def row_frames(self, example: PoseSequence) -> Sequence[int]:
        """The frames of an example that become the rows of its pattern."""

    def pattern(
        self,
        request: Request,
        example: Described,
        weights: FloatArray,
        fps: float,
        longest_recording: int,
    ) -> _native.Pattern | None:
        """For recordings at `fps`. It may be None if no window fits in the longest of them."""
