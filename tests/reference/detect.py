"""The detector's steps and network in plain NumPy, from the descriptor's features."""

import math

import numpy as np


def steps(features, frames_per_step, sets, moving):
    """`(steps, inputs)` before they are standardised."""
    rows, step = [], 0
    while (first := math.floor(step * frames_per_step + 1e-6)) < len(features):
        step += 1
        frames = features[first : max(math.floor(step * frames_per_step + 1e-6), first + 1)]
        means = np.ma.masked_invalid(frames.astype(float)).mean(0)
        missing = [np.ma.getmaskarray(means)[each].mean() for each in sets]
        sizes = [np.ma.filled(np.abs(means[each]).mean(), np.nan) for each in sets[:moving]]
        rows.append([*means.filled(np.nan), *missing, *np.log(np.add(sizes, 0.02))])
    return np.array(rows)


def standardised(rows, centres, scales, exchangeable):
    rows = np.nan_to_num(np.clip((rows - centres) * scales, -5, 5))
    for places in exchangeable:
        rows[:, places] = np.sort(rows[:, places], axis=1)
    return rows


def convolved(rows, weights, biases, dilation):
    result = np.tile(biases.astype(float), (len(rows), 1))
    for step in range(len(rows)):
        for tap, matrix in enumerate(weights):
            if step >= tap * dilation:
                result[step] += rows[step - tap * dilation] @ matrix
    return result


def log_odds(network, rows):
    """`(steps, delays * classes)`."""
    entry, *hidden, heads = network
    rows = np.maximum(convolved(rows, *entry), 0)
    for layer in hidden:
        rows = rows + np.maximum(convolved(rows, *layer), 0)
    return convolved(rows, *heads)


def sketch(rows):
    rows, parts = rows[-100:], range(6)
    spans = [(part * len(rows) // 6, math.ceil((part + 1) * len(rows) / 6)) for part in parts]
    return np.array([rows[start:stop].mean(0) for start, stop in spans])


def sketch_distance(one, examples, weights):
    both = (one != 0) & (examples != 0) & (weights > 0)
    return math.sqrt(
        ((weights * (one - examples) ** 2 * both).sum((1, 2)) / both.sum((1, 2))).min()
    )
