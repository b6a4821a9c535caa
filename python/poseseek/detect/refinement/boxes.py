"""A window's features: means of the motion descriptor over boxes of time in and around it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from poseseek._checks import FloatArray
from poseseek._core.patterns import Quantity
from poseseek.detect.refinement.aligner import Aligner, View
from poseseek.pose.means import mean_of_seen
from poseseek.retrieval.methods import METHODS
from poseseek.retrieval.methods.recipes import recipe_for
from poseseek.retrieval.options import Matching
from poseseek.retrieval.plan import Plan, Request

_MOTION = METHODS["motion"]
# The boxes' edges, in window lengths from its start. What lies before and after a window tells a
# whole gesture from a part of a longer one.
_STEPS, _BEYOND = 6, np.array([1, 2, 3, 4.5, 6]) / 3
_EDGES = np.r_[-_BEYOND[::-1], np.linspace(0, 1, _STEPS + 1), 1 + _BEYOND]
_INSIDE = slice(len(_BEYOND), len(_BEYOND) + _STEPS)
# How much these count beside the movement within the window.
_SURROUNDINGS, _POSTURE, _DURATION = 0.8, 0.7, 0.3
# A box's difference from the window's mean is replaced by its root, so that a few large
# differences do not drown the rest. One of this size is left as it is.
_USUAL_DIFFERENCE = 0.3


class Boxes(NamedTuple):
    """For each window: `(boxes, features)` values, NaN where unseen, and its seconds' logarithm."""

    values: FloatArray
    log_seconds: FloatArray


def by_motion(matching: Matching, speed: tuple[float, float] | None = None) -> Matching:
    """The same body parts and mirroring, compared by the default method."""
    return replace(matching, method="motion", speed=speed, scales=None, interpolation="nearest")


class Pooler:
    """Makes the boxes of windows, with the weights that the default method gives the query."""

    def __init__(self, request: Request) -> None:
        first = request.examples[0]
        alike = [each for each in request.examples if each.skeleton == first.skeleton]
        plain = Request.of(alike, replace(by_motion(request.matching), mirror=False))
        plan = Plan(plain, first.setup, 0)
        weights = np.array([variant.pattern.weights() for variant in plan.variants])
        weights = (weights / weights.sum(1, keepdims=True)).mean(0)
        self._read, self._unread = np.flatnonzero(weights), plan.unread
        self._scales = np.sqrt(weights[self._read], dtype=np.float32)
        table = recipe_for(first.skeleton, first.dimensions).table
        self._is_pose = table.of(Quantity.direction, Quantity.offset)[self._read]
        self._features = len(weights)

    def boxes(self, aligner: Aligner, views: Sequence[View]) -> Boxes:
        means = np.empty((len(views), len(_EDGES), self._features), np.float32)
        log_seconds = np.empty(len(views), np.float32)
        starts, stops = np.array([view.window[1:] for view in views]).reshape(-1, 2).T[..., None]
        all_edges = np.rint(starts + (stops - starts) * _EDGES).astype(np.intp)
        for at, (view, edges) in enumerate(zip(views, all_edges, strict=True)):
            first = max(int(edges[0]), 0)
            clip = aligner.clip(view, first, int(edges[-1]))
            descriptor = _MOTION.descriptor(clip.setup, skipped=self._unread)
            values = descriptor.describe(clip.joints, 0, len(clip), 1)[0][..., 0]
            _pool(values, edges - first, means[at])
            log_seconds[at] = np.log(view.window.frames / clip.fps)
        return Boxes(self._shaped(means[..., self._read]), log_seconds)

    def _shaped(self, means: FloatArray) -> FloatArray:
        """Each box as a difference from the window's mean; then that mean, and the deviation."""
        boxes, squares = means[:, :-1], means[:, -1:]
        mean = mean_of_seen(boxes[:, _INSIDE], 1, np.nan)[:, None]
        deviation = np.sqrt(np.maximum(squares - mean**2, 0))
        boxes = boxes - mean
        boxes = np.copysign(np.sqrt(np.abs(boxes) * (_USUAL_DIFFERENCE / _STEPS)), boxes)
        boxes[:, : _INSIDE.start] *= _SURROUNDINGS
        boxes[:, _INSIDE.stop :] *= _SURROUNDINGS
        mean[..., self._is_pose] *= _POSTURE
        values: FloatArray = np.concatenate([boxes, mean, deviation], 1) * self._scales
        return values


def _pool(values: FloatArray, edges: NDArray[np.intp], means: FloatArray) -> None:
    """Writes the mean of each box, and last the mean square within the window.

    A box without a frame of its own, as beyond the recording's end, takes the nearest frame.
    """
    bounded = np.minimum(np.maximum(edges, 0), len(values))
    firsts = np.minimum(bounded[:-1], len(values) - 1)
    stops = np.maximum(bounded[1:], firsts + 1)
    inside = slice(bounded[_INSIDE.start], bounded[_INSIDE.stop])
    frames = np.arange(len(values))
    members = ((frames >= firsts[:, None]) & (frames < stops[:, None])).astype(np.float32)
    sums, counts, length = members @ values, (stops - firsts)[:, None], inside.stop - inside.start
    if np.isnan(sums).any():
        seen = ~np.isnan(values)
        values, counts, length = np.where(seen, values, 0), members @ seen, seen[inside].sum(0)
        sums = members @ values
        counts, length = (np.where(each, each, np.nan) for each in (counts, length))
    means[:-1] = sums / counts
    means[-1] = np.einsum("ij,ij->j", values[inside], values[inside]) / length


class Embedding:
    """Turns boxes into unit vectors, whose dot product says how alike two windows are.

    They are centred on some typical windows, so that what all candidates share does not count.
    """

    def __init__(self, typical: Boxes) -> None:
        self._centre = mean_of_seen(typical.values, 0, np.nan)
        self._usual_length = typical.log_seconds.mean()
        self._spread = np.sqrt(np.square(self._centred(typical)).sum(1).mean()) or 1.0

    def __call__(self, boxes: Boxes) -> FloatArray:
        lengths = _DURATION * self._spread * (boxes.log_seconds - self._usual_length)
        return unit_rows(np.column_stack([self._centred(boxes), lengths]))

    def _centred(self, boxes: Boxes) -> FloatArray:
        values = (boxes.values - self._centre).reshape(len(boxes.values), self._centre.size)
        values[np.isnan(values)] = 0
        return values


def unit_rows(vectors: FloatArray) -> FloatArray:
    norms = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    scaled: FloatArray = vectors / np.maximum(norms, 1e-12)[:, None]
    return scaled
