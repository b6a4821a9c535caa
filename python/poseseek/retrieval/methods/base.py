"""What a search method has to provide."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from poseseek import _checks, _windows
from poseseek._checks import FloatArray
from poseseek._core import patterns as _native
from poseseek.pose import PoseSequence, Setup, Skeleton
from poseseek.pose.axes import axis_and_sign

if TYPE_CHECKING:
    from poseseek.retrieval.options import Matching

# A joint that is missing for no longer than this is bridged: it moves straight across the gap.
_BRIDGED_SECONDS = 0.3
# The distance of a frame in which every joint was bridged rises by this.
_BRIDGE_COST = 0.05


@dataclass(frozen=True, eq=False)
class Features:
    """What a method measures on one skeleton. Each array has an entry for each feature.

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

    def by_part(
        self, skeleton: Skeleton, values: FloatArray, chosen: NDArray[np.bool_]
    ) -> dict[str, float]:
        """The sums of the chosen features' values by body part."""
        names = skeleton.anatomy.main_parts
        parts: dict[str, float] = {}
        for pair, value in zip(self.owners[chosen], values[chosen].tolist(), strict=True):
            for joint in pair:
                parts[names[joint]] = parts.get(names[joint], 0.0) + value / 2
        return parts


class Described(NamedTuple):
    """An example with the values of its features, and the descriptor that computed them."""

    sequence: PoseSequence
    descriptor: _native.Descriptor
    values: FloatArray


class Attention(NamedTuple):
    """How much of what can be compared matters to one example."""

    factors: FloatArray  # of each feature's weight
    ignored_joints: frozenset[int]


class Lacking(NamedTuple):
    """What an example shows and the recordings' skeleton has no joints for."""

    share: float = 0.0  # of the example's weight
    distance: float = 0.0  # what it adds to every match


class Method(ABC):
    """A way to compare movements. The abstract methods must be written; the rest have defaults."""

    @abstractmethod
    def features(self, skeleton: Skeleton, dimensions: int) -> Features:
        """What is measured in each frame. It is asked often, so it should be cached."""

    @abstractmethod
    def new_descriptor(
        self, setup: Setup, joints: _native.JointLayout, skipped: frozenset[int]
    ) -> _native.Descriptor:
        """The C++ object that computes those features from joints. It may leave out `skipped`."""

    @abstractmethod
    def pattern(
        self,
        matching: "Matching",
        example: Described,
        weights: FloatArray,
        fps: float,
        longest_recording: int,
        lacking: Lacking,
    ) -> _native.Pattern | None:
        """The C++ object that lays an example over recordings at `fps`, and bounds its distances.

        It may be None if no window fits in the longest recording.
        """

    @abstractmethod
    def check(self, matching: "Matching") -> None:
        """Raise ValueError for options that this method does not take."""

    def window_lengths(
        self, matching: "Matching", example: PoseSequence, fps: float
    ) -> Sequence[int]:
        """The frames that a match of this example may have at `fps`, in rising order."""
        speeds = matching.speed or _windows.DEFAULT_SPEEDS
        shortest, longest = _windows.length_limits(example.duration * fps, speeds)
        return range(shortest, longest + 1)

    def at_any_speed(self, matching: "Matching") -> "Matching":
        """The same options without those that limit the pace of a match."""
        return replace(matching, speed=None)

    def cleaned(self, example: PoseSequence) -> PoseSequence:
        """An example without what would mislead this method."""
        return example

    def attention(self, example: Described, joint_weights: FloatArray | None) -> Attention | None:
        """None if the example changes no weight.

        `joint_weights` are what the user chose with parts and weights.
        """
        return None

    def row_frames(self, example: PoseSequence) -> Sequence[int]:
        """The frames of an example that become the rows of its pattern."""
        return range(len(example))

    def moves(self, example: PoseSequence) -> bool:
        """Whether an example is known to be a movement, and not a pose that is held."""
        return False

    def descriptor(
        self,
        setup: Setup,
        costly_to_bridge: frozenset[int] = frozenset(),
        skipped: frozenset[int] = frozenset(),
    ) -> _native.Descriptor:
        """A shared descriptor, in which bridging costs something only for the given joints.

        The values of the features that are `skipped` mean nothing.
        """
        return _descriptor(self, setup, costly_to_bridge, skipped)

    def described(self, example: PoseSequence) -> Described:
        descriptor = self.descriptor(example.setup)
        try:
            values = descriptor.describe(example.joints, 0, len(example), 1)[0]
        except OverflowError:
            raise _checks.overflow_error(example.joints, "the query") from None
        return Described(example, descriptor, values)


def longest_bridge(fps: float) -> int:
    """The longest gap that is bridged, in frames."""
    return int(min(max(1.0, _BRIDGED_SECONDS * fps + 0.5), 1e4))


@lru_cache(maxsize=256)
def _descriptor(
    method: Method, setup: Setup, costly: frozenset[int], skipped: frozenset[int]
) -> _native.Descriptor:
    return method.new_descriptor(setup, joint_layout(setup, costly), skipped)


def joint_layout(setup: Setup, costly: frozenset[int] = frozenset()) -> _native.JointLayout:
    """What a descriptor reads. Bridging a gap costs something only for the `costly` joints."""
    costs = np.zeros(len(setup.skeleton.joints))
    costs[list(costly)] = _BRIDGE_COST / max(len(costly), 1)
    return _native.JointLayout(
        len(costs),
        setup.dimensions,
        *axis_and_sign(setup.up),
        longest_bridge(setup.fps),
        costs.tolist(),
    )
