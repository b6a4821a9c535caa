"""Thresholds for "all occurrences", without a number from the user.

The constants were fitted for F1; docs/benchmarks/search.md has the method and the results.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from numpy.typing import ArrayLike, NDArray

from poseseek._checks import FloatArray
from poseseek._core import patterns as _native
from poseseek.pose import PoseSequence
from poseseek.retrieval.features import Layout
from poseseek.retrieval.match import Match
from poseseek.retrieval.plan import Plan, described
from poseseek.retrieval.recipes import recipe_for
from poseseek.retrieval.request import Request

# A match this near is the query's own place or a copy, and says nothing about other performances.
COPY = 1e-3
_EXCERPTS = 48
_EXCERPT_FRAMES = 512
# In compressed body sizes a second. Sensor noise stays well below it, and any gesture passes it.
_MOVING = 0.8


# excerpt(position, frames) gives the part of a recording that frames(recording) chooses.
Excerpt = Callable[[int, Callable[[PoseSequence], slice]], PoseSequence]


def nearest_other(best: Callable[[int], Sequence[Match]]) -> float:
    """The distance of the best match that is no copy, or 0. best(n) gives the first n matches."""
    for count in 8, 64, 1024:
        matches = best(count)
        if len(matches) < count or matches[-1].distance > COPY:
            break
    return next((match.distance for match in matches if match.distance > COPY), 0.0)


def for_collection(request: Request, lengths: ArrayLike, excerpt: Excerpt, nearest: float) -> float:
    """Between the best match that is no copy, and the distance of an ordinary place.

    Where the gesture is absent that is still above the best match, so the examples cap it too.
    """
    stills = [distance_to_stillness(request, example) for example in request.examples]
    ordinary = max(_median_distance(request, np.asarray(lengths, np.int64), excerpt), min(stills))
    cap = 1.15 * _usual_limit(max(stills)) if request.method == "motion" else math.inf
    return max(COPY, min(0.6 * nearest + 0.4 * ordinary, 0.8 * ordinary, cap))


def _usual_limit(still: float) -> float:
    """What other people's performances stay within, for an example this far from stillness."""
    return 0.125 + 0.45 * still


def for_template(example: PoseSequence, still: float) -> float:
    """From one example and its distance to stillness. For a movement it stays below that."""
    first_rate = recipe_for(example.skeleton, example.dimensions).count("direction", "offset")
    rates = described("motion", example).values[:, first_rate:]
    moves = np.any(np.abs(rates) > _MOVING)
    return max(COPY, min(_usual_limit(still), 0.9 * still if moves else math.inf))


def _curve(plan: Plan, joints: FloatArray) -> FloatArray:
    curve = _native.curve(*plan.native(), joints, 1)
    return curve[np.isfinite(curve)]


def distance_to_stillness(request: Request, example: PoseSequence) -> float:
    """To the nearest of a few of the example's own poses, held without moving."""
    frames = len(example)
    plan = Plan(request.plain(example), Layout.of(example), frames)
    poses = example.joints[np.linspace(0, frames - 1, 5).astype(int)]
    holds = (np.broadcast_to(pose, (frames, *pose.shape)) for pose in poses)
    return min(float(_curve(plan, hold).min(initial=math.inf)) for hold in holds)


def _median_distance(request: Request, lengths: NDArray[np.int64], excerpt: Excerpt) -> float:
    """Over excerpts spread evenly through the collection, so its size does not matter."""
    ends, total = np.cumsum(lengths), int(lengths.sum())
    seconds = 3 * max(example.duration for example in request.examples)

    def frames(offset: int, whole: PoseSequence) -> slice:
        size = _EXCERPT_FRAMES + int(seconds * whole.fps)
        first = max(0, min(offset, len(whole) - size))
        return slice(first, first + size)

    plans: dict[Layout, Plan] = {}
    curves: list[FloatArray] = [np.empty(0)]
    # A long query's excerpts would otherwise cover each frame many times.
    step = max(_EXCERPT_FRAMES, total // _EXCERPTS, 2 * max(map(len, request.examples)))
    for spot in range(0, total, step):
        position = int(np.searchsorted(ends, spot, "right"))
        clip = excerpt(position, partial(frames, spot - int(ends[position] - lengths[position])))
        layout = Layout.of(clip)
        if layout not in plans:
            plans[layout] = Plan(request, layout, int(lengths.max()))
        curves.append(_curve(plans[layout], clip.joints))
    distances = np.concatenate(curves)
    return float(np.median(distances)) if len(distances) else 0.0
