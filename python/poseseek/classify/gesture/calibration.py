"""From the ridge's scores to calibrated logits.

A ridge is poor at classes that combine traits, such as a path and a hand shape: it spreads a
clip's score over all that share either. The pattern of that spread still tells the class, so a
small kernel ridge learns to correct it, from the scores of clips that the first one did not see.

A ridge also gives a class lower scores the fewer clips it has. `class_gains` makes up for that,
and in the correction every class counts alike. cpp/core/classify/classifier.hpp applies it.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from poseseek._core.classify import corrected
from poseseek.classify.gesture.ridge import MOST_HELD_OUT, Indices, out_of_fold, solve
from poseseek.classify.inputs import Floats

_PENALTY = 0.3
_LEAST_EXAMPLES = 5  # a class, on average; with fewer the corrections do harm
_LEAST_PENALTY = 0.003  # keeps the system solvable in float32
_SCARCE_SHARE = 0.25  # of the largest class's clips
_USUAL_SHARPNESS = 8.0


def _rbf_gram(scores: Floats, gamma: float) -> Floats:
    """exp(−gamma ‖a − b‖²) for all pairs of rows, in float32 throughout."""
    squares = gamma * np.einsum("ij,ij->i", scores, scores)
    exponent = (2 * gamma * scores) @ scores.T
    exponent -= squares
    exponent -= squares[:, None]
    return np.asarray(np.exp(exponent, out=exponent))


def class_gains(counts: Indices) -> Floats:
    """Factors for the scores. A class's scores grow about as the root of its number of clips."""
    return np.asarray(np.sqrt(counts.max() / counts), np.float32)


def _sharpness(scores: Floats, targets: Indices) -> float:
    """The factor that makes the softmax of held-out scores fit best, with a log-normal prior."""

    def loss(exponent: float) -> float:
        logs = log_softmax(_USUAL_SHARPNESS * np.exp(exponent) * scores, axis=1)
        return float(2 * exponent**2 - logs[np.arange(len(targets)), targets].sum())

    return _USUAL_SHARPNESS * float(np.exp(minimize_scalar(loss, bounds=(-5, 1.5)).x))


def learn_calibration(scores: Floats, targets: Indices, counts: Indices) -> dict[str, NDArray[Any]]:
    """Learn from held-out scores that aim at 1 for the right class and 0 for the others.

    `counts` is the number of training clips in each class.
    """
    scores, targets = scores[:MOST_HELD_OUT], targets[:MOST_HELD_OUT]
    landmarks, corrections, gamma = scores[:0], scores[:0], 1.0
    scarce = (counts < _LEAST_EXAMPLES) & (counts <= _SCARCE_SHARE * counts.max())
    if len(scores) >= _LEAST_EXAMPLES * scores.shape[1]:
        landmarks, gamma = scores, 1 / max(float(scores.var(axis=0).sum()), 0.01)
        errors = np.eye(scores.shape[1], dtype=np.float32)[targets] - scores
        gram = _rbf_gram(scores, gamma)
        # A clip counts for less the greater its penalty, which is added to the diagonal.
        gram.flat[:: len(gram) + 1] += _PENALTY * (counts / counts.mean())[targets]
        corrections = solve(gram, errors, _LEAST_PENALTY)
        unseen = out_of_fold(gram, errors, np.arange(len(scores)), _LEAST_PENALTY)
        scores = corrected(scores, unseen, scarce)
    return {
        "landmarks": landmarks,
        "corrections": np.ascontiguousarray(corrections),
        "scarce": scarce,
        "gamma": np.array(gamma),
        "sharpness": np.array(_sharpness(scores, targets)),
    }
