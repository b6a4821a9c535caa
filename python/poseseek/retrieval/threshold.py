"""Thresholds for "all occurrences", without a number from the user.

The constants were fitted for F1; docs/benchmarks/search.md has the method and the results.
"""

import math

import numpy as np

from poseseek._checks import FloatArray
from poseseek._core import patterns as _native
from poseseek.pose import PoseSequence
from poseseek.retrieval.collection import Collection
from poseseek.retrieval.features import Layout
from poseseek.retrieval.plan import Plan, described
from poseseek.retrieval.recipes import recipe_for
from poseseek.retrieval.request import Request

# A match this near is the query's own place or a copy, and says nothing about other performances.
COPY = 1e-3
_EXCERPTS = 48
_EXCERPT_FRAMES = 512
# In compressed body sizes a second. Sensor noise stays well below it, and any gesture passes it.
_MOVING = 0.8


def for_collection(request: Request, collection: Collection, nearest: float) -> float:
    """Between the best match that is no copy, and the distance of an ordinary place."""
    ordinary = max(
        _median_distance(request, collection),
        min(_distance_to_stillness(request, example) for example in request.examples),
    )
    return max(COPY, min(0.6 * nearest + 0.4 * ordinary, 0.8 * ordinary))


def for_template(request: Request, example: PoseSequence) -> float:
    """From one example alone. For a movement it stays below the distance of standing still."""
    still = _distance_to_stillness(request, example)
    first_rate = recipe_for(example.skeleton, example.dimensions).pose_features()
    rates = described("motion", example).values[:, first_rate:]
    moves = np.any(np.abs(rates) > _MOVING)
    return max(COPY, min(0.125 + 0.45 * still, 0.9 * still if moves else math.inf))


def _curve(plan: Plan, joints: FloatArray) -> FloatArray:
    curve = _native.curve(*plan.native(), joints, 1)
    return curve[np.isfinite(curve)]


def _distance_to_stillness(request: Request, example: PoseSequence) -> float:
    """To the nearest of a few of the example's own poses, held without moving."""
    frames = len(example)
    plan = Plan(request.plain(example), Layout.of(example), frames)
    poses = example.joints[np.linspace(0, frames - 1, 5).astype(int)]
    holds = (np.broadcast_to(pose, (frames, *pose.shape)) for pose in poses)
    return min(float(_curve(plan, hold).min(initial=math.inf)) for hold in holds)


def _median_distance(request: Request, collection: Collection) -> float:
    """Over excerpts spread evenly through the collection, so its size does not matter."""
    lengths = collection.lengths()
    ends = np.cumsum(lengths)
    total = int(ends[-1]) if len(ends) else 0
    seconds = 3 * max(example.duration for example in request.examples)
    plans: dict[Layout, Plan] = {}
    curves: list[FloatArray] = [np.empty(0)]
    for spot in range(0, total, max(_EXCERPT_FRAMES, total // _EXCERPTS)):
        position = int(np.searchsorted(ends, spot, "right"))
        whole = collection[position]
        size = _EXCERPT_FRAMES + int(seconds * whole.fps)
        first = max(0, min(spot - int(ends[position] - len(whole)), len(whole) - size))
        layout = Layout.of(whole)
        if layout not in plans:
            plans[layout] = Plan(request, layout, collection.longest)
        curves.append(_curve(plans[layout], whole.joints[first : first + size]))
    distances = np.concatenate(curves)
    return float(np.median(distances)) if len(distances) else 0.0
