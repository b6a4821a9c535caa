"""Changes a network's weights along their gradients.

The inner layers' steps are made orthogonal (the Muon method), so that every direction is learnt at
one pace. With plain Adam the longest dilations took more than twice the updates. Biases and the
heads, whose classes differ in how often they occur, use Adam.
"""

from collections.abc import Sequence

import numpy as np

from poseseek.detect.inputs import Floats

_ORTHOGONAL_RATE, _ADAM_RATE, _WEIGHT_DECAY = 0.025, 6e-3, 1e-3
# The share of the updates in which the rates rise. They then fall to zero.
_WARM_UP = 0.08
# How much of the running mean of the gradients, and of their squares, outlasts an update.
_MEAN_KEPT, _SQUARE_KEPT = 0.9, 0.98
# Of x, x³ and x⁵. Five rounds of this polynomial bring singular values from (0, 1] to about 1.
_NEWTON_SCHULZ = 3.4445, -4.775, 2.0315


class Optimiser:
    """`values` are each layer's weights and biases in turn, with the heads' last."""

    def __init__(self, values: Sequence[Floats], updates: int) -> None:
        self._values, self._updates, self._done = values, updates, 0
        self._means, self._squares = ([np.zeros_like(each) for each in values] for _ in range(2))

    def step(self, gradients: Sequence[Floats]) -> None:
        left = 1 - self._done / self._updates
        self._done += 1
        pace = min(self._done / self._updates / _WARM_UP, left / (1 - _WARM_UP))
        unbiased = (1 - _SQUARE_KEPT**self._done) ** 0.5 / (1 - _MEAN_KEPT**self._done)
        for value, gradient, mean, square in zip(
            self._values, gradients, self._means, self._squares, strict=True
        ):
            mean += (1 - _MEAN_KEPT) * (gradient - mean)
            if value.ndim > 1 and value is not self._values[-2]:
                value *= 1 - pace * _WEIGHT_DECAY
                ahead = mean + (1 - _MEAN_KEPT) * (gradient - mean)
                value -= pace * _ORTHOGONAL_RATE * _orthogonal(ahead)
            else:
                square += (1 - _SQUARE_KEPT) * (gradient * gradient - square)
                value -= pace * _ADAM_RATE * unbiased * mean / (np.sqrt(square) + 1e-4)


def _orthogonal(weights: Floats) -> Floats:
    matrix = weights.reshape(-1, weights.shape[-1])
    matrix = matrix / (np.linalg.norm(matrix) + 1e-12)
    first, third, fifth = _NEWTON_SCHULZ
    for _ in range(5):
        gram = matrix.T @ matrix
        matrix = first * matrix + matrix @ (third * gram + fifth * gram @ gram)
    return np.asarray(matrix.reshape(weights.shape))
