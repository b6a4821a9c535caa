"""A request made ready for the recordings of one layout.

The recordings decide the features. Each example is put on their skeleton by joint name, and what
it lacks there is left out, just as its missing joints are.
"""

import itertools
import warnings
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from poseseek import _checks
from poseseek._checks import FloatArray
from poseseek._core import patterns as _native
from poseseek._core.search import has_gap
from poseseek.pose import PoseSequence, Skeleton
from poseseek.pose.transform import mirrored, on_skeleton
from poseseek.retrieval import motion, paper
from poseseek.retrieval.features import Described, Layout, Method
from poseseek.retrieval.request import Request

METHODS: dict[str, Method] = {"motion": motion, "paper": paper}
# Of the poorer skeleton's features, the share that two skeletons must have in common.
_LEAST_SHARED = 0.25


class Unsuited(ValueError):
    """The query cannot be compared with a recording of this layout."""

    def naming(self, recording: object) -> "Unsuited":
        return Unsuited(f"{self} (in recording {recording!r})")


class Variant(NamedTuple):
    """One example, plain or mirrored, on the recordings' skeleton."""

    example: int
    mirrored: bool
    sequence: PoseSequence
    weights: FloatArray
    joints: NDArray[np.intp]  # those that are compared
    complete: bool  # whether the example has no gap
    pattern: _native.Pattern

    def coverage(self, window: FloatArray) -> float:
        """The share of the compared joints that are there on both sides, at an even pace."""
        sides = self.sequence.joints, window
        steps = max(map(len, sides))
        ours, theirs = (
            side[np.arange(steps) * len(side) // steps][:, self.joints] for side in sides
        )
        return float(1 - np.mean((np.isnan(ours) | np.isnan(theirs)).any(2)))


class Plan:
    def __init__(
        self,
        request: Request,
        layout: Layout,
        longest_recording: int,
    ) -> None:
        method = METHODS[request.method]
        self.variants: list[Variant] = []
        compared, lacked = frozenset[int](), set[int]()
        for number, example in enumerate(request.examples):
            complete = not has_gap(example.joints)
            for flipped in request.flips:
                weights, joints, joint_set = _compared(request, example, flipped, layout)
                compared |= joint_set
                sequence = on_skeleton(mirrored(example) if flipped else example, layout.skeleton)
                if not complete:
                    lacked.update(np.flatnonzero(np.isnan(sequence.joints).any((0, 2))).tolist())
                values = described(request.method, sequence)
                pattern = method.pattern(request, values, weights, layout.fps, longest_recording)
                if pattern is not None:
                    self.variants.append(
                        Variant(number, flipped, sequence, weights, joints, complete, pattern)
                    )
        # Bridging is free in joints where an example has gaps too, or it could miss its own place.
        self.costly_to_bridge = compared - lacked
        self.descriptor = descriptor(request.method, layout, self.costly_to_bridge)

    @staticmethod
    def naming(
        request: Request, layout: Layout, longest: int, name: Callable[[], object]
    ) -> "Plan":
        """A plan whose error names a recording, if it is that which does not fit the query."""
        try:
            return Plan(request, layout, longest)
        except Unsuited as error:
            raise error.naming(name()) from None

    def native(self) -> tuple[_native.Descriptor, list[_native.Pattern]]:
        return self.descriptor, [variant.pattern for variant in self.variants]


def suited_layouts(request: Request, names: Mapping[Layout, Callable[[], object]]) -> set[Layout]:
    """Those of a mixed collection that the query can meet; `names` gives a recording of each.

    The others are passed over with one warning, unless that leaves none.
    """
    if len(names) <= 1:  # the search itself will tell if it does not suit
        return set(names)
    suited, errors = set(), []
    for layout, name in names.items():
        try:
            for example, flipped in itertools.product(request.examples, request.flips):
                _compared(request, example, flipped, layout)
            suited.add(layout)
        except Unsuited as error:
            errors.append(error.naming(name()))
    if errors and not suited:
        raise errors[0]
    if errors:
        warnings.warn(f"recordings of another kind were not searched: {errors[0]}", stacklevel=2)
    return suited


@lru_cache(maxsize=256)
def descriptor(
    method: str, layout: Layout, costly_to_bridge: frozenset[int] = frozenset()
) -> _native.Descriptor:
    """Bridging costs something only for the `costly_to_bridge` joints."""
    costs = np.zeros(len(layout.skeleton.joints))
    costs[list(costly_to_bridge)] = METHODS[method].BRIDGE_COST / max(len(costly_to_bridge), 1)
    return METHODS[method].descriptor(layout, costs)


def described(method: str, example: PoseSequence) -> Described:
    own = descriptor(method, Layout.of(example))
    try:
        return Described(example, own, own.describe(example.joints, 0, len(example), 1)[0])
    except OverflowError:
        raise _checks.overflow_error(example.joints, "the query") from None


def _compared(
    request: Request, example: PoseSequence, flipped: bool, layout: Layout
) -> tuple[FloatArray, NDArray[np.intp], frozenset[int]]:
    if example.dimensions != layout.dimensions:
        raise Unsuited(
            f"the query is {example.dimensions}D, so the recordings must be too, "
            f"got one in {layout.dimensions}D"
        )
    chosen = request.joint_weights(example.skeleton, flipped)
    by_joint = None if chosen is None else tuple(chosen.items())
    return _weights(request.method, example.skeleton, layout.skeleton, layout.dimensions, by_joint)


@lru_cache(maxsize=256)
def _weights(
    method: str,
    ours: Skeleton,
    theirs: Skeleton,
    dimensions: int,
    joint_weights: tuple[tuple[str, float], ...] | None,
) -> tuple[FloatArray, NDArray[np.intp], frozenset[int]]:
    """The weight of each of their features, and the joints that coverage counts."""
    features = METHODS[method].features(theirs, dimensions)
    lacking = np.array([joint not in ours for joint in theirs.joints])
    shared = ~features.needs[:, lacking].any(1)
    poorer = min(len(features.weights), len(METHODS[method].features(ours, dimensions).weights))
    if shared.sum() < _LEAST_SHARED * poorer:
        names = ", ".join(joint for joint in theirs.joints if joint in ours) or "no joint names"
        raise Unsuited(
            f"the query's skeleton {ours} and a recording's {theirs} have too little in common: "
            f"expected at least a quarter of their bones, but they share {names}"
        )
    weights = features.weights * shared
    compared = np.isin(np.arange(len(lacking)), theirs.bones) & ~lacking
    if joint_weights:
        own = {ours.index(joint): weight for joint, weight in joint_weights}
        by_index = np.array(
            [own.get(ours.index(joint), 0.0) if joint in ours else 0.0 for joint in theirs.joints]
        )
        weights = weights * by_index[features.owners].min(1)
        compared &= by_index > 0
        if not weights.any():
            raise Unsuited(f"no bone of the recordings' {theirs} ends in the chosen parts")
    joints = np.flatnonzero(compared | features.needs[weights > 0].any(0))
    return weights, joints, frozenset(joints.tolist())
