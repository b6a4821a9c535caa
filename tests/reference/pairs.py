"""Plain NumPy versions of the all-pairs kernels."""

import numpy as np

STEPS, BAND, LEVELS = 16, 4, 25


def pool(features, pose_features, steps):
    """Means of (frames, features) and of the rates' absolute values, in equal steps of time."""
    values = np.concatenate([features, np.abs(features[:, pose_features:])], 1)
    # With each frame repeated `steps` times, a step is a whole number of rows.
    ticks = np.repeat(values, steps, 0).reshape(steps, len(values), -1).astype(float)
    with np.errstate(invalid="ignore"):
        return np.nansum(ticks, 1) / np.isfinite(ticks).sum(1)


def sketch(means, is_pose, weights, missing_costs):
    """The rows of a sketch before rounding, from (STEPS, columns) means."""
    seen = np.isfinite(means).any(0)
    steps = np.zeros_like(means)
    for column in np.flatnonzero(seen):
        known = np.flatnonzero(np.isfinite(means[:, column]))
        steps[:, column] = np.interp(np.arange(STEPS), known, means[known, column])
    variation = np.abs(steps - is_pose * steps.mean(0)).mean(0)
    weights = weights * seen
    kept = 0.1 / (0.1 + np.average(variation, weights=weights))
    rows = [
        *(128 + LEVELS * steps),
        np.maximum(64 * weights / weights.max(), 1),
        np.full(len(seen), 255),
        LEVELS * variation,
        np.rint(LEVELS * variation) + LEVELS * kept * missing_costs,
    ]
    return np.clip(rows, 0, 255) * seen


def sketch_distance(a, b):
    a, b = a.astype(float), b.astype(float)
    (weight_a, seen_a, variation_a, hidden_a), (weight_b, seen_b, variation_b, hidden_b) = (
        each[STEPS:] for each in (a, b)
    )
    weights = np.ceil((weight_a + weight_b) / 2) * (seen_a > 0) * (seen_b > 0)
    only_a, only_b = weight_a * (seen_b == 0), weight_b * (seen_a == 0)
    costs = np.abs(a[:STEPS, None] - b[:STEPS]) @ weights
    penalty = 0.05 * LEVELS * weights.sum()
    best = np.full((STEPS + 1, STEPS + 1), np.inf)
    best[0, 0] = 0
    for i in range(STEPS):
        for j in range(max(0, i - BAND), min(STEPS, i + BAND + 1)):
            sideways = min(best[i, j + 1], best[i + 1, j]) + costs[i, j] + penalty
            best[i + 1, j + 1] = min(best[i, j] + 2 * costs[i, j], sideways)
    unshared = only_a.sum() + only_b.sum()
    total = max(weights.sum() + unshared, 1)
    cost = best[-1, -1] / (2 * STEPS) + only_a @ hidden_a + only_b @ hidden_b
    variation = variation_a @ weight_a / max(weight_a.sum(), 1)
    variation += variation_b @ weight_b / max(weight_b.sum(), 1)
    scale = total * LEVELS * np.sqrt(0.1 + variation / LEVELS)
    return cost / scale + max(2 * unshared / total - 1, 0)


def nearest(fingerprints, starts, stops, query, count):
    """(squared distance, window) of the nearest others, by cpp/core/pairs/nearest.hpp."""
    distances = ((fingerprints.astype(int) - fingerprints[query]) ** 2).sum(1).tolist()
    kept, limit = [], np.inf
    for window, distance in enumerate(distances):
        overlaps = (starts < stops[window]) & (stops > starts[window])
        if (
            distance >= limit
            or overlaps[query]
            or any(overlaps[w] and d <= distance for d, w in kept)
        ):
            continue
        kept = sorted([*(each for each in kept if not overlaps[each[1]]), (distance, window)])[
            :count
        ]
        if len(kept) == count:
            limit = kept[-1][0]
    return kept
