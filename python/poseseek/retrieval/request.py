"""What a user asks for, checked once: the examples and how they are to be matched."""

import copy
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from poseseek import _checks, _windows
from poseseek._core.search import glitches
from poseseek.pose import PoseSequence, Skeleton
from poseseek.pose.parts import joints_of_part, other_side

METHODS = ("motion", "paper")

# These choose among recordings and matches, or say where the work runs. They change no distance.
# A function whose answer depends on the collection must apply or refuse them itself.
_OF_THE_RANKING = {
    "k",
    "max_distance",
    "progress",
    "threads",
    "include",
    "exclude",
    "where",
    "client",
}

Examples = PoseSequence | Iterable[PoseSequence]


def sequences(value: Examples, name: str) -> list[PoseSequence]:
    """The sequences as they are to be compared, without the joints that a tracker lost."""
    if isinstance(value, PoseSequence):
        return [value.without_lost()]
    if hasattr(value, "search_batch"):
        raise TypeError(f"{name} must be in memory, got an Index; call its own search method")
    is_list = (
        isinstance(value, Iterable) and not isinstance(value, str) and not hasattr(value, "dtype")
    )
    listed = list(value) if is_list else [value]
    for item in listed:
        if not isinstance(item, PoseSequence):
            raise TypeError(
                f"{name} must be a PoseSequence or a list of them, got {type(item).__name__}; "
                "use load(path) for a file and PoseSequence(joints, skeleton) for an array"
            )
    return [item.without_lost() for item in listed]  # type: ignore[union-attr]


def reusable(options: Mapping[str, Any]) -> dict[str, Any]:
    """With lists for iterators, which would serve only the first request."""
    return {
        name: list(value) if isinstance(value, Iterator) else value
        for name, value in options.items()
    }


def _without_glitches(example: PoseSequence) -> PoseSequence:
    """One point far off would count as the example's main movement."""
    if not (points := glitches(example.joints)):
        return example
    joints = example.joints.copy()
    joints.reshape(-1, example.dimensions)[points] = np.nan
    return example.replace(joints=joints)


class Request:
    """`search` describes the keywords."""

    def __init__(
        self,
        query: Examples,
        *,
        method: str = "motion",
        parts: str | Iterable[str] | None = None,
        weights: Mapping[str, float] | None = None,
        mirror: bool = False,
        speed: Sequence[float] | None = None,
        scales: ArrayLike | None = None,
        interpolation: str = "nearest",
        counter_examples: Examples | None = None,
    ) -> None:
        self.examples = sequences(query, "the query")
        if not self.examples:
            raise ValueError("the query must have at least one example, got an empty list")
        self.counter_examples = (
            [] if counter_examples is None else sequences(counter_examples, "counter_examples")
        )
        for example in self.examples + self.counter_examples:
            _windows.check_query_length(len(example))
        self.method = _checks.one_of(method, "method", METHODS)
        if method == "motion":  # the published method's features are bounded, so it needs none
            self.examples = list(map(_without_glitches, self.examples))
            self.counter_examples = list(map(_without_glitches, self.counter_examples))
        self.flips = (False, True) if mirror else (False,)
        self.linear = _windows.is_linear(interpolation)
        self.scales = _windows.checked_scales(scales)
        self.speed = None if speed is None else _windows.checked_speeds(speed)
        if method != "paper" and (scales is not None or self.linear):
            raise ValueError(
                f"scales and interpolation belong to method='paper', got method={method!r}; "
                "limit its pace with speed=(slowest, fastest)"
            )
        if scales is not None and speed is not None:
            raise ValueError("give either scales or speed, got both")
        self.parts = None if parts is None else [parts] if isinstance(parts, str) else list(parts)
        if weights is not None and not isinstance(weights, Mapping):
            raise TypeError(f"weights must be like {{'right arm': 2.0}}, got {weights!r}")
        self.weights = dict(weights or {})
        for example in self.examples:
            self.joint_weights(example.skeleton, mirrored=False)

    @staticmethod
    def of_search(query: Examples, options: Mapping[str, Any]) -> "Request":
        """From all the options of a search, of which some have no say in a distance."""
        return Request(
            query, **{name: value for name, value in options.items() if name not in _OF_THE_RANKING}
        )

    @staticmethod
    def each(queries: Iterable[Examples], **options: Any) -> list["Request"]:
        kept = reusable(options)
        return [Request(query, **kept) for query in queries]

    def plain(self, example: PoseSequence) -> "Request":
        """For one example, without the mirror and the limits on the pace."""
        return Request(example, method=self.method, parts=self.parts, weights=self.weights)

    def opposed(self, mirrored: bool) -> "Request":
        """The search for the counter-examples that could overrule a plain or a mirrored match."""
        opposed = copy.copy(self)
        opposed.examples, opposed.counter_examples = self.counter_examples, []
        if self.parts or self.weights:  # in the other flip they may be judged on another limb
            opposed.flips = (mirrored,)
        return opposed

    def joint_weights(self, skeleton: Skeleton, mirrored: bool) -> dict[str, float] | None:
        """Weights by the name of an example's joints, or None if all count alike."""
        if self.parts is None and not self.weights:
            return None
        chosen = dict.fromkeys(skeleton.joints, float(self.parts is None))
        for part in self.parts or ():
            chosen |= dict.fromkeys(joints_of_part(skeleton, part), 1.0)
        for part, weight in self.weights.items():
            if _checks.non_negative_number(weight, f"the weight of {part!r}") == math.inf:
                raise ValueError(f"the weight of {part!r} must be finite, got {weight!r}")
            for joint in joints_of_part(skeleton, part):
                chosen[joint] *= weight
        largest = max(chosen.values())
        if not largest:
            raise ValueError("parts and weights must leave at least one joint to compare, got none")
        return {
            other_side(joint, skeleton) if mirrored else joint: weight / largest
            for joint, weight in chosen.items()
        }
