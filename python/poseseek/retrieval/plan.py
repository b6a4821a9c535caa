"""What is looked for (a `Request`), and that made ready for one setup of recordings (a `Plan`).

The recordings decide the features. Each example is put on their skeleton by its joints' standard
names, and what it lacks there is left out, just as its missing joints are. What it shows and their
skeleton lacks costs as much as if it were hidden in every frame.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from poseseek import _windows
from poseseek._checks import FloatArray
from poseseek._core import judge as _judge
from poseseek._core import patterns as _native
from poseseek._core.search import has_gap
from poseseek.description import Description
from poseseek.pose import PoseSequence, Setup, Skeleton
from poseseek.pose.sequence import Sequences, as_sequences
from poseseek.pose.together import in_every_order
from poseseek.pose.transform import Places, lacking_joints, mirrored, on_skeleton, placements
from poseseek.retrieval.methods import METHODS, Method
from poseseek.retrieval.methods.base import Described, Lacking
from poseseek.retrieval.options import Matching

# Of the poorer skeleton's features, the share that two skeletons must have in common.
_LEAST_SHARED = 0.25
# What is left must still tell places apart.
_MOST_LACKING = 0.99
_NOTHING_LACKING = Lacking()


class UnsuitedError(ValueError):
    """The query cannot be compared with recordings of this setup."""


@dataclass(frozen=True, eq=False)
class Request:
    """Checked and cleaned examples, and how they are to be matched."""

    original_examples: tuple[PoseSequence, ...]  # before cleaning
    examples: tuple[PoseSequence, ...]
    counter_examples: tuple[PoseSequence, ...]
    matching: Matching
    # (False,), or (False, True) if the mirror image is searched for too.
    mirror_states: tuple[bool, ...]
    # Less probable matches are left out. The driver sets it for "auto".
    least_probability: float = 0.0

    @staticmethod
    def of(
        query: Sequences, matching: Matching, counter_examples: Iterable[PoseSequence] = ()
    ) -> "Request":
        examples = as_sequences(query, "the query")
        if not examples:
            raise ValueError("the query must have at least one example, got an empty list")
        for example in (*examples, *counter_examples):
            _windows.check_query_length(len(example))
        for example in examples:
            _joint_weights(matching, example.skeleton)  # which checks the parts' names
        cleaned = METHODS[matching.method].cleaned
        return Request(
            tuple(examples),
            tuple(map(cleaned, examples)),
            tuple(map(cleaned, counter_examples)),
            matching,
            (False, True) if matching.mirror else (False,),
        )

    @property
    def method(self) -> Method:
        return METHODS[self.matching.method]

    def joint_weights(self, number: int, flipped: bool) -> FloatArray | None:
        """From 0 to 1 for each joint of an example or its mirror image. None if all count alike."""
        skeleton = self.examples[number].skeleton
        weights = _joint_weights(self.matching, skeleton)
        return weights[list(skeleton.anatomy.twins)] if flipped and weights is not None else weights

    def for_example(self, example: PoseSequence) -> "Request":
        """For one of the examples, without the mirror and the limits on the pace."""
        free = self.method.at_any_speed(self.matching)
        return replace(self, examples=(example,), matching=free, mirror_states=(False,))

    def for_counter_examples(self, flipped: bool) -> "Request":
        """The search for what could overrule a plain or a mirrored match."""
        # With parts, a counter-example of the other flip would be judged on the other limb.
        mirror_states = (
            (flipped,) if self.matching.parts or self.matching.weights else self.mirror_states
        )
        return replace(
            self, examples=self.counter_examples, counter_examples=(), mirror_states=mirror_states
        )

    def compared(self, setup: Setup) -> Iterator[tuple[int, PoseSequence, bool, "SharedFeatures"]]:
        """What each example shares with this setup: in each order, mirror image and placement.

        Raises UnsuitedError if that is too little.
        """
        for number, example in enumerate(self.examples):
            if example.dimensions != setup.dimensions:
                raise UnsuitedError(
                    f"the query is {example.dimensions}D, so the recordings must be too, "
                    f"got one in {setup.dimensions}D"
                )
            for ordered, flipped in product(in_every_order(example), self.mirror_states):
                skeletons = ordered.skeleton, setup.skeleton
                for places in placements(*skeletons):
                    compared = _compared(
                        self.matching, *skeletons, places, setup.dimensions, flipped
                    )
                    yield number, ordered, flipped, compared


class SharedFeatures(NamedTuple):
    """What is compared between an example and the recordings, on their skeleton."""

    weights: FloatArray  # of each feature
    joints: NDArray[np.intp]
    joint_set: frozenset[int]
    places: Places  # of the example's joints
    joint_weights: FloatArray | None  # the user's
    unread: frozenset[int]  # the features without weight
    lacking: tuple[int, ...]  # the example's joints that their skeleton lacks


class Variant(NamedTuple):
    """One example, plain or mirrored, on the recordings' skeleton."""

    example: int
    mirrored: bool
    sequence: PoseSequence
    compared: SharedFeatures
    pattern: _native.Pattern
    lacking: Lacking
    lacking_parts: dict[str, float]  # each one's share of `lacking.distance`
    fps: float  # of the recordings

    def native(self) -> _judge.Variant:
        return _judge.Variant(
            self.pattern,
            self.sequence.joints,
            self.compared.joints,
            self.lacking,
            self.sequence.duration,
            self.fps,
            self.example,
            self.mirrored,
        )

    def coverage(self, window: FloatArray) -> float:
        """The share of the compared joints that are there on both sides, at an even pace."""
        return self.native().coverage(window)

    def description(self, label: int) -> Description:
        """Only the default method's has one."""
        return {
            "label": label,
            "pattern": self.pattern,
            "poses": self.sequence.joints,
            "compared_joints": self.compared.joints,
            "seconds": self.sequence.duration,
            "mirrored": self.mirrored,
        }


class Plan:
    """A request as the C++ core takes it: one descriptor, and a pattern for each variant."""

    def __init__(self, request: Request, setup: Setup, longest_recording: int) -> None:
        self._made_for = request, setup, longest_recording
        method, fps = request.method, setup.fps
        self.variants: list[Variant] = []
        joints, with_gaps = frozenset[int](), set[int]()
        unread: list[frozenset[int]] = []
        for number, given, flipped, by_skeletons in request.compared(setup):
            example = mirrored(given) if flipped else given
            sequence = on_skeleton(example, setup.skeleton, by_skeletons.places)
            described = method.described(sequence)
            compared = _attended(method, described, by_skeletons)
            lacking, parts = _lacking(request, example, flipped, compared.lacking)
            joints |= compared.joint_set
            unread.append(compared.unread)
            if has_gap(example.joints):
                with_gaps.update(np.flatnonzero(np.isnan(sequence.joints).any((0, 2))).tolist())
            pattern = method.pattern(
                request.matching, described, compared.weights, fps, longest_recording, lacking
            )
            if pattern is not None:
                self.variants.append(
                    Variant(number, flipped, sequence, compared, pattern, lacking, parts, fps)
                )
        # Bridging is free in joints where an example has gaps too, or it could miss its own place.
        self.costly_to_bridge = joints - with_gaps
        self.unread = frozenset.intersection(*unread)
        self.descriptor = method.descriptor(setup, self.costly_to_bridge, self.unread)

    def native(self) -> tuple[_native.Descriptor, list[_native.Pattern]]:
        """What a scan needs."""
        return self.descriptor, [variant.pattern for variant in self.variants]

    def examples(self) -> tuple[_native.Descriptor, list[_judge.Variant]]:
        """What a judge needs."""
        return self.descriptor, [variant.native() for variant in self.variants]

    def of_counter_examples(self) -> list["Plan"]:
        """For what could overrule a plain match, and then a mirrored one. Empty if nothing can."""
        request, setup, longest = self._made_for
        states = request.mirror_states if request.counter_examples else ()
        try:
            return [Plan(request.for_counter_examples(each), setup, longest) for each in states]
        except UnsuitedError as error:
            raise UnsuitedError(f"a counter-example does not work as a query: {error}") from None


def _attended(method: Method, example: Described, compared: SharedFeatures) -> SharedFeatures:
    """With the weights that the example itself calls for."""
    attention = method.attention(example, compared.joint_weights)
    if attention is None or not (weights := compared.weights * attention.factors).any():
        return compared
    joints = compared.joint_set - attention.ignored_joints
    return compared._replace(
        weights=weights,
        joints=np.array(sorted(joints), np.intp),
        joint_set=joints,
        unread=frozenset(np.flatnonzero(weights == 0).tolist()),
    )


def _lacking(
    request: Request, example: PoseSequence, flipped: bool, joints: tuple[int, ...]
) -> tuple[Lacking, dict[str, float]]:
    """What it costs the example, on its own skeleton, to meet itself with these joints hidden."""
    if not joints:
        return _NOTHING_LACKING, {}
    method, skeleton, frames = request.method, example.skeleton, len(example)
    features = method.features(skeleton, example.dimensions)
    hidden = np.asarray(features.needs[:, joints].any(1))
    matching, described = request.for_example(example).matching, method.described(example)
    itself = tuple(range(len(skeleton.joints)))
    compared = _compared(matching, skeleton, skeleton, itself, example.dimensions, flipped)
    weights = _attended(method, described, compared).weights
    if np.isnan(described.values[:, hidden & (weights > 0)]).all():
        return _NOTHING_LACKING, {}
    pattern = method.pattern(matching, described, weights, example.fps, frames, _NOTHING_LACKING)
    assert pattern is not None
    window = np.where(hidden[:, None], np.float32("nan"), described.values)
    _, shares, distance = pattern.explain(window, np.zeros(frames, np.float32))
    share = float(np.average(hidden, weights=pattern.weights()))
    parts = features.by_part(skeleton, shares.sum(0), hidden & (weights > 0))
    total = sum(parts.values()) or 1.0
    lacking = Lacking(min(share, _MOST_LACKING), max(distance, 0.0))
    return lacking, {part: value / total for part, value in parts.items()}


def _joint_weights(matching: Matching, skeleton: Skeleton) -> FloatArray | None:
    """From 0 to 1 for each of an example's joints, or None if all count alike."""
    if matching.parts is None and not matching.weights:
        return None
    weights = np.full(len(skeleton.joints), float(matching.parts is None))
    for part in matching.parts or ():
        weights[list(skeleton.anatomy.joints_of(part))] = 1
    for part, weight in matching.weights:
        weights[list(skeleton.anatomy.joints_of(part))] *= weight
    if not weights.any():
        raise ValueError("parts and weights must leave at least one joint to compare, got none")
    return np.asarray(weights / weights.max())


@lru_cache(maxsize=256)
def _compared(
    matching: Matching,
    ours: Skeleton,
    theirs: Skeleton,
    places: Places,
    dimensions: int,
    flipped: bool,
) -> SharedFeatures:
    method = METHODS[matching.method]
    counts = [len(skeleton.anatomy.individuals) or 1 for skeleton in (ours, theirs)]
    if counts[0] != counts[1]:
        raise UnsuitedError(
            f"the query shows {counts[0]} individual(s) and a recording {counts[1]}: use together "
            "or --together on both, or on neither"
        )
    features = method.features(theirs, dimensions)
    lacking = np.array([place is None for place in places])
    shared = ~features.needs[:, lacking].any(1)
    poorer = min(len(features.weights), len(method.features(ours, dimensions).weights))
    if shared.sum() < _LEAST_SHARED * poorer:
        names = ", ".join(np.array(theirs.joints)[~lacking]) or "no joint names"
        raise UnsuitedError(
            f"the query's skeleton {ours} and a recording's {theirs} have too little in common: "
            f"expected at least a quarter of their bones, but they share {names}"
        )
    weights = features.weights * shared
    is_compared = np.isin(np.arange(len(lacking)), theirs.bones) & ~lacking
    of_theirs = None
    if (of_ours := _joint_weights(matching, ours)) is not None:
        of_ours = of_ours[list(ours.anatomy.twins)] if flipped else of_ours
        of_theirs = np.array([0.0 if place is None else of_ours[place] for place in places])
        weights = weights * of_theirs[features.owners].min(1)
        is_compared &= of_theirs > 0
        if not weights.any():
            raise UnsuitedError(f"no bone of the recordings' {theirs} ends in the chosen parts")
    joints = np.flatnonzero(is_compared | features.needs[weights > 0].any(0))
    unread = frozenset(np.flatnonzero(weights == 0).tolist())
    unplaced = lacking_joints(ours, theirs, places)
    return SharedFeatures(
        weights, joints, frozenset(joints.tolist()), places, of_theirs, unread, unplaced
    )
