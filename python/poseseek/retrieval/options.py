"""The options of a search, checked once and then passed on as one frozen object."""

import math
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from numpy.typing import ArrayLike

from poseseek import _checks, _windows
from poseseek._progress import Progress, or_silent
from poseseek.pose import PoseSequence
from poseseek.pose.sequence import Sequences, as_sequences
from poseseek.retrieval.methods import DEFAULT_METHOD, METHODS, MethodName
from poseseek.retrieval.sensitivity import DEFAULT, Sensitivity

if TYPE_CHECKING:
    from typing_extensions import Unpack

Interpolation = Literal["nearest", "linear"]
Names = str | Iterable[str]
Where = Mapping[str, Any] | Callable[[dict[str, Any]], object]


class CommonKeywords(TypedDict, total=False):
    """The keywords that `search` and `Spotter` share."""

    parts: Names | None
    weights: Mapping[str, float] | None
    mirror: bool
    speed: Sequence[float] | None


class MatchingKeywords(CommonKeywords, total=False):
    """The keywords of `search` that decide a distance."""

    method: MethodName
    scales: ArrayLike | None
    interpolation: Interpolation


class SearchKeywords(MatchingKeywords, total=False):
    """Every keyword of `search` and `Index.search`, for the functions that pass them on."""

    k: int | None
    max_distance: float | Literal["auto"] | None
    sensitivity: Sensitivity | None
    counter_examples: Sequences | None
    include: Names | None
    exclude: Names | None
    where: Where | None
    exact: bool
    client: Any
    threads: int | None
    progress: Progress | None


@dataclass(frozen=True)
class Matching:
    """How movements are compared. `search` describes the fields."""

    method: MethodName
    parts: tuple[str, ...] | None
    weights: tuple[tuple[str, float], ...]
    mirror: bool
    speed: tuple[float, float] | None
    scales: tuple[float, ...] | None
    interpolation: Interpolation

    @staticmethod
    def of(
        *,
        method: MethodName = DEFAULT_METHOD,
        parts: Names | None = None,
        weights: Mapping[str, float] | None = None,
        mirror: bool = False,
        speed: Sequence[float] | None = None,
        scales: ArrayLike | None = None,
        interpolation: Interpolation = "nearest",
    ) -> "Matching":
        """Check a user's keywords, and turn them into values that can be hashed."""
        _checks.one_of(method, "method", tuple(METHODS))
        _windows.is_linear(interpolation)
        return _shared_matching(
            method,
            None if parts is None else (parts,) if isinstance(parts, str) else (*map(str, parts),),
            () if weights is None else _checked_weights(weights),
            bool(mirror),
            None if speed is None else _windows.checked_speeds(speed),
            None if scales is None else _windows.checked_scales(scales),
            interpolation,
        )

    def keywords(self) -> MatchingKeywords:
        """The keywords from which `Matching.of` would make an equal object."""
        return {**vars(self), "weights": dict(self.weights)}  # type: ignore[typeddict-item]


@lru_cache(maxsize=256)
def _shared_matching(*fields: Any) -> Matching:
    """Equal options give the same object, which the caches that are keyed by it find quickest."""
    matching = Matching(*fields)
    METHODS[matching.method].check(matching)
    return matching


@dataclass(frozen=True)
class SearchOptions:
    """Every argument of a search except its query and its recordings.

    Attributes:
        count: the most matches to return, which the user calls `k`.
        max_distance: the largest distance to return. It is inf for no limit, and None for "auto".
        sensitivity: what "auto" lets through.
        include, exclude, where: which of an index's recordings are searched.
        exact: whether an index must find every match, or may go by its coarse level.
        client: the Dask client that searches an index.
        threads: 0 stands for the default.
    """

    matching: Matching
    counter_examples: tuple[PoseSequence, ...]
    count: int
    max_distance: float | None
    sensitivity: Sensitivity
    include: frozenset[str] | None
    exclude: frozenset[str]
    where: Where | None
    exact: bool
    client: Any
    threads: int
    progress: Progress

    @staticmethod
    def of(
        *,
        k: int | None = 10,
        max_distance: float | Literal["auto"] | None = None,
        sensitivity: Sensitivity | None = None,
        counter_examples: Sequences | None = None,
        include: Names | None = None,
        exclude: Names | None = None,
        where: Where | None = None,
        exact: bool = True,
        client: Any = None,
        threads: int | None = None,
        progress: Progress | None = None,
        **matching: "Unpack[MatchingKeywords]",
    ) -> "SearchOptions":
        """Check a user's keywords, and fill in the defaults."""
        if not (where is None or callable(where) or isinstance(where, Mapping)):
            raise TypeError(f"where must be a dict or a function of the metadata, got {where!r}")
        unwanted = (
            () if counter_examples is None else as_sequences(counter_examples, "counter_examples")
        )
        return SearchOptions(
            Matching.of(**matching),
            tuple(unwanted),
            sys.maxsize if k is None else min(_checks.whole_number(k, "k", 1), sys.maxsize),
            _checked_limit(max_distance, sensitivity),
            DEFAULT if sensitivity is None else sensitivity,
            None if include is None else name_set(include),
            frozenset() if exclude is None else name_set(exclude),
            where,
            bool(exact),
            client,
            _checks.thread_count(threads),
            or_silent(progress),
        )

    def takes_name(self, name: str | None) -> bool:
        """Whether `include` and `exclude` allow a recording of this name."""
        return name not in self.exclude and (self.include is None or name in self.include)


def name_set(names: Names) -> frozenset[str]:
    """One recording's name, or several, as a set."""
    listed = list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    for name in listed:
        if not isinstance(name, str):
            raise TypeError(f"a recording's name must be text, got {name!r:.80}")
    return frozenset(listed)


def _checked_weights(weights: Mapping[str, float]) -> tuple[tuple[str, float], ...]:
    if not isinstance(weights, Mapping):
        raise TypeError(f"weights must be like {{'right arm': 2.0}}, got {weights!r}")
    for part, weight in weights.items():
        if _checks.non_negative_number(weight, f"the weight of {part!r}") == math.inf:
            raise ValueError(f"the weight of {part!r} must be finite, got {weight!r}")
    return tuple((part, float(weight)) for part, weight in weights.items())


def _checked_limit(
    max_distance: float | str | None, sensitivity: Sensitivity | None
) -> float | None:
    if max_distance is None:
        return math.inf if sensitivity is None else None
    if not isinstance(max_distance, str):
        if sensitivity is not None:
            raise ValueError(
                f"sensitivity chooses the threshold, so max_distance must be 'auto' or left out, "
                f"got {max_distance!r}"
            )
        return _checks.non_negative_number(max_distance, "max_distance")
    if max_distance != "auto":
        raise ValueError(f"max_distance must be a number or 'auto', got {max_distance!r}")
    return None
