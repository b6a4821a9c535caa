from itertools import pairwise

import numpy as np

from poseseek.retrieval.recipe import ends
from poseseek.retrieval.recipes import recipe_for

STILLNESS, EMPHASIS, PACE_PENALTY = 0.5, 0.6, 0.015


def bridged(joints, longest):
    joints = joints.astype(float)
    for track in joints.transpose(1, 0, 2):
        missing = np.isnan(track).any(1)
        track[missing] = np.nan
        seen = np.flatnonzero(~missing)
        for before, after in pairwise(seen):
            if after - before - 1 <= longest:
                track[before : after + 1] = np.linspace(
                    track[before], track[after], after - before + 1
                )
    return joints


def velocity_taps(fps):
    reach = max(0.18 * fps, 1.5)
    last = int(np.ceil(reach - 1e-6)) - 1
    spacing = -(-last // 6)
    offsets = np.arange(spacing, last + 1, spacing)
    weights = offsets * (1 - offsets / reach)
    return offsets, weights * fps / (2 * offsets @ weights)


def describe(sequence):
    """The motion features of a sequence with +y up."""
    recipe = recipe_for(sequence.skeleton, sequence.dimensions)
    joints = bridged(sequence.joints, max(1, int(0.3 * sequence.fps + 0.5)))
    if sequence.dimensions == 2:
        joints = np.insert(joints, 1 if recipe.from_above else 2, 0, axis=2)
    frames = np.arange(len(joints))
    velocities = sum(
        weight
        * (joints[np.minimum(frames + offset, frames[-1])] - joints[np.maximum(frames - offset, 0)])
        for offset, weight in zip(*velocity_taps(sequence.fps), strict=True)
    )

    def vector(values, link):
        start, end = (
            values[:, [sequence.skeleton.index(j) for j in ends(point)]].mean(1) if point else 0
            for point in link[:2]
        )
        return end - start

    def length(vectors):
        return np.linalg.norm(vectors, axis=1, keepdims=True)

    def compressed(rate):
        return rate / np.sqrt(length(rate) + 0.1)

    lengths = np.hstack([length(vector(joints, link)) for link, _ in recipe.rulers])
    columns = []
    with np.errstate(invalid="ignore", divide="ignore"):
        size = (np.nansum(lengths, 1) / ((lengths > 0) @ [usual for _, usual in recipe.rulers]))[
            :, None
        ]
        heading = vector(joints, recipe.heading) * [1, 0, 1] if recipe.heading else np.zeros((1, 3))
        heading = heading / np.sqrt(length(heading) ** 2 + 0.01 * size**2)
        for quantity, link, parts in recipe.probes():
            offset, change = vector(joints, link), vector(velocities, link)
            unit = offset / length(offset)
            radial = (unit * change).sum(1, keepdims=True)
            if quantity == "stretch":
                columns.append(compressed(radial / size)[:, 0])
            elif quantity == "tilt":
                rate = (change - unit * radial)[:, 1:2] / np.fmax(length(offset), size / 4)
                columns.append(compressed(rate)[:, 0])
            else:
                v = {
                    "direction": unit,
                    "offset": offset / size,
                    "velocity": compressed(change / size),
                }[quantity]
                side = v[:, 0] * heading[:, 2] - v[:, 2] * heading[:, 0]
                read = {
                    "right": v[:, 0],
                    "up": v[:, 1],
                    "depth": v[:, 2],
                    "side": side,
                    "across": abs(side),
                }
                read |= {
                    "level": np.hypot(v[:, 0], v[:, 2]),
                    "length": length(v)[:, 0],
                    "along": (v * heading).sum(1),
                }
                columns += [read[part] for part in parts]
    return np.stack(columns, 1).clip(-8, 8)


def weighted_rows(query):
    """A complete query's chosen frames, their features and weights, and which are rates."""
    recipe = recipe_for(query.skeleton, query.dimensions)
    weights = recipe.features().weights.copy()
    moving = np.arange(len(weights)) >= recipe.count("direction", "offset")
    count = min(len(query), max(12, int(len(query) * min(1, 20 / query.fps))))
    frames = (2 * np.arange(count) * (len(query) - 1) + count - 1) // (2 * (count - 1))
    rows = describe(query)[frames]
    edge = velocity_taps(query.fps)[0][-1]
    present = ~(moving & ((frames < edge) | (frames >= len(query) - edge))[:, None])
    variation = (abs(rows - ~moving * rows.mean(0)) * present).sum(0) / np.maximum(
        present.sum(0), 1
    )
    for kind in moving, ~moving:
        emphasised = weights[kind] * (variation[kind] + 0.1) ** EMPHASIS
        weights[kind] = emphasised * weights[kind].sum() / emphasised.sum()
    return frames, rows, weights * present / (weights * present).sum(), moving


def costs(query, recording):
    """Each row's time, and its weighted cost against each frame."""
    frames, rows, weights, moving = weighted_rows(query)
    series = describe(recording)
    each = [
        (abs(series - q) + STILLNESS * moving * (abs(q) - abs(series))) @ w
        for q, w in zip(rows, weights, strict=True)
    ]
    return frames * recording.fps / query.fps, each
