"""A closer look at a search: why a match has its distance, and the distance at every frame."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from poseseek import _checks
from poseseek._checks import FloatArray
from poseseek._core import patterns as _native
from poseseek.pose import PoseSequence
from poseseek.pose.parts import main_part
from poseseek.retrieval.features import Layout
from poseseek.retrieval.match import Match
from poseseek.retrieval.plan import METHODS, Plan, Variant
from poseseek.retrieval.request import Examples, Request, reusable, sequences

_T = TypeVar("_T")
# A distance that is computed again differs by rounding at most.
_SAME_DISTANCE = 1e-4


@dataclass(frozen=True, eq=False)
class Explanation:
    """How a match lines up with the query.

    Attributes:
        frames: for each frame of the query, the frame of the recording that it meets.
        costs: for each frame of the query, how unlike that frame it is, on the distance's scale.
        parts: each body part's share of the difference, largest first; they add up to 1, or are
            all 0 for an exact copy. Parts are named as they are in the recording.
    """

    frames: NDArray[np.intp]
    costs: FloatArray
    parts: dict[str, float]


def _likely_options(options: Mapping[str, Any], matches: Iterable[Match]) -> list[dict[str, Any]]:
    """The options as given, with each way to fill in what the matches themselves can tell."""
    # With parts and gaps, the mirror has a say in the distance of a plain match too.
    mirrors = [True] if any(match.mirrored for match in matches) else [False, True]
    kept = reusable(options)
    return [
        kept | {"method": method, "mirror": mirror}
        for mirror in ([options["mirror"]] if "mirror" in options else mirrors)
        for method in ([options["method"]] if "method" in options else METHODS)
    ]


def as_searched(
    work: Callable[[dict[str, Any]], _T], options: Mapping[str, Any], matches: Iterable[Match]
) -> _T:
    """The result of `work` for the first likely options with which it raises no ValueError."""
    errors = []
    for each in _likely_options(options, matches):
        try:
            return work(each)
        except ValueError as error:
            errors.append(error)
    raise errors[0]


def _aligned(
    plan: Plan, recording: PoseSequence, match: Match
) -> tuple[Variant, list[int], FloatArray]:
    """The variant that matched, its rows' frames, and each feature's share of the distance."""
    variants = {(variant.example, variant.mirrored): variant for variant in plan.variants}
    variant, cause = variants.get((match.example, match.mirrored)), "they allow no such match"
    if variant and 0 <= match.start < match.stop <= len(recording):
        window = plan.descriptor.describe(
            recording.joints, match.start, match.stop - match.start, 1
        )
        try:
            path, shares, distance = variant.pattern.explain(*window)
        except ValueError as error:
            cause = str(error)
        else:
            # The shares alone give a pyramid's distance, even at a scale that was not passed on.
            either = np.array([distance, shares.sum()])
            if not np.abs(either - match.distance).min() > _SAME_DISTANCE:
                return variant, path, shares
            cause = f"with these its distance is {distance:.4f}"
    raise ValueError(
        f"expected the query, recording and options (such as parts, weights and speed) that gave "
        f"{match}, but {cause}"
    )


def found_in(
    query: Examples,
    recording: PoseSequence,
    tracks: Sequence[Sequence[Match]],
    options: Mapping[str, Any],
) -> tuple[int | None, dict[str, Any]]:
    """Which of the tracks' matches are this recording's, if any, and the options that gave them."""
    likely = _likely_options(options, (match for track in tracks for match in track))
    plans: dict[int, Plan] = {}
    for number, track in enumerate(tracks):
        for attempt, each in enumerate(likely):
            with suppress(ValueError):
                if attempt not in plans:
                    plans[attempt] = _plan(query, recording, each)[1]
                for match in track:
                    _aligned(plans[attempt], recording, match)
                return number, each
    return None, likely[0]


def explain(query: Examples, recording: PoseSequence, match: Match, **options: Any) -> Explanation:
    """Align a match with the query. Give the query and the options that `search` was given.

    `method` and `mirror` may be left out. If the rest does not give the match's distance, that is
    a ValueError.
    """
    examples = sequences(query, "the query")
    return as_searched(lambda each: _explain(examples, recording, match, each), options, [match])


def _explain(
    query: Examples, recording: PoseSequence, match: Match, options: dict[str, Any]
) -> Explanation:
    request, plan = _plan(query, recording, options)
    variant, path, shares = _aligned(plan, recording, match)
    method, skeleton = METHODS[request.method], recording.skeleton
    parts: dict[str, float] = {}
    total = float(shares.sum(dtype=np.float64))
    owners = method.features(skeleton, recording.dimensions).owners
    for pair, share, weight in zip(owners, shares.sum(0).tolist(), variant.weights, strict=True):
        for joint in pair if weight else ():
            part = main_part(skeleton.joints[joint])
            parts[part] = parts.get(part, 0.0) + (share / 2 / total if total > 1e-6 else 0.0)
    rows, every_frame = method.row_frames(variant.sequence), np.arange(len(variant.sequence))
    return Explanation(
        match.start + np.rint(np.interp(every_frame, rows, path)).astype(np.intp),
        np.interp(every_frame, rows, shares.sum(1) * len(rows)),
        dict(sorted(parts.items(), key=lambda part: -part[1])),
    )


def distance_curve(
    query: Examples, recording: PoseSequence, *, threads: int | None = None, **options: Any
) -> FloatArray:
    """For each frame, the distance of the best window that ends there, or inf if none fits.

    Takes the options of `search`.
    """
    descriptor, patterns = _plan(query, recording, options)[1].native()
    try:
        return _native.curve(descriptor, patterns, recording.joints, _checks.thread_count(threads))
    except OverflowError:
        raise _checks.overflow_error(recording.joints, "the recording") from None


def _plan(
    query: Examples, recording: PoseSequence, options: dict[str, Any]
) -> tuple[Request, Plan]:
    if not isinstance(recording, PoseSequence):
        raise TypeError(f"the recording must be one PoseSequence, got {type(recording).__name__}")
    request = Request.of_search(query, options)
    return request, Plan(request, Layout.of(recording), len(recording))
