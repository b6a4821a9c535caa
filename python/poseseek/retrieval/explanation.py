"""A closer look at a search: why a match has its distance, and the distance at every frame."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from poseseek import _checks
from poseseek._checks import FloatArray
from poseseek._core import patterns as _native
from poseseek.pose import PoseSequence
from poseseek.pose.parts import main_part
from poseseek.retrieval.features import Layout
from poseseek.retrieval.match import Match
from poseseek.retrieval.plan import METHODS, Plan
from poseseek.retrieval.request import Examples, Request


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


def explain(query: Examples, recording: PoseSequence, match: Match, **options: Any) -> Explanation:
    """Align a match with the query. Give the query and the options that `search` was given."""
    request, plan = _plan(query, recording, options)
    variants = {(variant.example, variant.mirrored): variant for variant in plan.variants}
    if (match.example, match.mirrored) not in variants or match.stop > len(recording):
        raise ValueError(f"expected the query, recording and options that gave {match}")
    variant = variants[match.example, match.mirrored]
    window = plan.descriptor.describe(recording.joints, match.start, match.stop - match.start, 1)
    path, shares = variant.pattern.explain(*window)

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
