"""Passing scores between windows that resemble one another.

Performances of one gesture form a cluster. A poor match inside the cluster of the best ones is
likely to be right, and a good one inside a cluster of poor ones is likely to be wrong.
"""

import numpy as np

from poseseek._checks import FloatArray
from poseseek.detect.refinement.boxes import unit_rows

# A link's strength is exp(-(the sum of the two windows' ranks for each other) / this).
_NEIGHBOURS = 7
# The share of its score that a window takes from its neighbours.
_SHARED = 0.85
# The best this many windows show which features stay alike within a gesture.
_BEST_WINDOWS = 40
# Scores are passed on this often. `_SHARED` to this power, 0.15%, is left.
_PASSES = 40
# Bounds on a link's two factors. They keep numbers from becoming subnormal, which is slow.
_MOST_WEAKENING, _LEAST_LIKENESS = 12, 1e-3


def diffused(vectors: FloatArray, seeds: FloatArray) -> FloatArray:
    """Each window's seed, plus what reaches it along links. Seeds are at least 0."""
    if len(vectors) < 3:
        return seeds
    links, seeds = _links(vectors), seeds.astype(np.float32)
    vectors = unit_rows(vectors * _reliability(vectors, links, _spread(links, seeds)))
    return _spread(_links(vectors), seeds)


def _ranks(scores: FloatArray) -> FloatArray:
    """Along the last axis, 0 for the highest."""
    places = np.empty(scores.shape, np.float32)
    np.put_along_axis(places, np.argsort(-scores), np.arange(scores.shape[-1], dtype="f4"), -1)
    return places


def _links(vectors: FloatArray) -> FloatArray:
    """Strong between windows that are each among the other's nearest."""
    likeness = vectors @ vectors.T
    np.fill_diagonal(likeness, -1)
    # A bland window is fairly near to many, and would join clusters that do not belong together.
    count = min(_NEIGHBOURS, len(vectors) - 1)
    crowding = np.partition(likeness, -count)[:, -count:].mean(1)
    places = _ranks(likeness - crowding / 2)
    weakening = np.minimum((places + places.T) / _NEIGHBOURS, _MOST_WEAKENING)
    links = np.exp(-weakening) * np.maximum(likeness, _LEAST_LIKENESS)
    scales = 1 / np.sqrt(links.sum(1))
    normalised: FloatArray = links * scales * scales[:, None]
    return normalised


def _spread(links: FloatArray, seeds: FloatArray) -> FloatArray:
    scores = seeds
    for _ in range(_PASSES):
        scores = seeds + _SHARED * (links @ scores)
    return scores


def _reliability(vectors: FloatArray, links: FloatArray, scores: FloatArray) -> FloatArray:
    """For each feature, its deviation among the best windows over that between linked ones."""
    weights = np.sqrt(1 / (1 + (_ranks(scores) / _BEST_WINDOWS) ** 3))
    links = links * weights * weights[:, None]
    degrees = links.sum(1)
    squares = degrees @ np.square(vectors)
    overall = squares - np.square(degrees @ vectors) / degrees.sum()
    linked = squares - np.einsum("ij,ij->j", links @ vectors, vectors)
    ratios: FloatArray = (np.maximum(overall, 0) + 1e-7) / (np.maximum(linked, 0) + 1e-7)
    return np.sqrt(ratios)
