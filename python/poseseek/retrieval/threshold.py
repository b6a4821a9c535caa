"""Thresholds for "all occurrences", without a number from the user.

The constants were fitted for F1; docs/benchmarks/search.md has the method and the results.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from poseseek._checks import FloatArray
from poseseek._core import patterns as _native
from poseseek.pose import PoseSequence, Setup
from poseseek.retrieval.methods import Method
from poseseek.retrieval.methods.base import Lacking
from poseseek.retrieval.plan import Plan, Request
from poseseek.retrieval.results import Match

# A match this near is the query's own place or a copy, and says nothing about other performances.
COPY_DISTANCE = 1e-3
# Recordings whose skeleton lacks more of the query than this cannot show that it occurs.
_MOST_EXCUSED = 0.5
_EXCERPTS = 48
_EXCERPT_FRAMES = 512


class Excerpts(NamedTuple):
    """A way to sample a collection."""

    # The frames of each recording.
    lengths: NDArray[np.int64]
    # For a recording's place in `lengths` and a function that chooses its frames, that clip.
    cut: Callable[[int, Callable[[PoseSequence], slice]], PoseSequence]


def nearest_other(best: Callable[[int], Sequence[Match]]) -> float:
    """The distance of the best match that is no copy, or 0. best(n) gives the first n matches."""
    for count in 8, 64, 1024:
        matches = best(count)
        if len(matches) < count or matches[-1].distance > COPY_DISTANCE:
            break
    return next((match.distance for match in matches if match.distance > COPY_DISTANCE), 0.0)


def for_collection(request: Request, excerpts: Excerpts, nearest: float) -> float:
    """Between the best match that is no copy, and the distance of an ordinary place.

    Where the gesture is absent that is still above the best match, so the examples cap it too.
    """
    stills = [distance_to_stillness(request, example) for example in request.examples]
    median, lacking = _ordinary_place(request, excerpts)
    # What even the best of the skeletons lacks raises all distances alike, and is set aside.
    share, floor = lacking if lacking.share <= _MOST_EXCUSED else Lacking()
    nearest, median = (max(each - floor, 0) / (1 - share) for each in (nearest, median))
    ordinary = max(median, min(stills))
    cap = 1.15 * request.method.usual_distance(max(stills))
    limit = max(COPY_DISTANCE, min(0.6 * nearest + 0.4 * ordinary, 0.8 * ordinary, cap))
    return floor + (1 - share) * limit


def for_template(method: Method, example: PoseSequence, to_stillness: float) -> float:
    """For the Spotter, from one example alone. For a movement it stays below standing still."""
    below_stillness = 0.9 * to_stillness if method.moves(example) else math.inf
    return max(COPY_DISTANCE, min(method.usual_distance(to_stillness), below_stillness))


def _curve(plan: Plan, joints: FloatArray) -> FloatArray:
    curve = _native.curve(*plan.native(), joints, 1)
    return curve[np.isfinite(curve)]


def distance_to_stillness(request: Request, example: PoseSequence) -> float:
    """The least distance between the example and one of five of its own poses, held still."""
    frames = len(example)
    plan = Plan(request.for_example(example), example.setup, frames)
    poses = example.joints[np.linspace(0, frames - 1, 5).astype(int)]
    holds = (np.broadcast_to(pose, (frames, *pose.shape)) for pose in poses)
    return min(float(_curve(plan, hold).min(initial=math.inf)) for hold in holds)


def _ordinary_place(request: Request, excerpts: Excerpts) -> tuple[float, Lacking]:
    """The median distance, and the least that a skeleton lacks.

    Both are over excerpts spread evenly through the collection, so its size does not matter.
    """
    lengths = excerpts.lengths
    ends, total = np.cumsum(lengths), int(lengths.sum())
    seconds = 3 * max(example.duration for example in request.examples)

    def frames(offset: int, whole: PoseSequence) -> slice:
        size = _EXCERPT_FRAMES + int(seconds * whole.fps)
        first = max(0, min(offset, len(whole) - size))
        return slice(first, first + size)

    plans: dict[Setup, Plan] = {}
    curves: list[FloatArray] = [np.empty(0)]
    # A long query's excerpts would otherwise cover each frame many times.
    step = max(_EXCERPT_FRAMES, total // _EXCERPTS, 2 * max(map(len, request.examples)))
    for spot in range(0, total, step):
        position = int(np.searchsorted(ends, spot, "right"))
        offset = spot - int(ends[position] - lengths[position])
        clip = excerpts.cut(position, partial(frames, offset))
        setup = clip.setup
        if setup not in plans:
            plans[setup] = Plan(request, setup, int(lengths.max()))
        curves.append(_curve(plans[setup], clip.joints))
    distances = np.concatenate(curves)
    lacking = min((v.lacking for plan in plans.values() for v in plan.variants), default=Lacking())
    return float(np.median(distances)) if len(distances) else 0.0, lacking
