"""Ridge regression from features to one score a class, with scores of clips that it did not see.

Scores are deviations from the classes' shares. Features come centred, with a variance of about 1.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve, cholesky
from scipy.linalg.blas import ssyrk
from scipy.linalg.lapack import strtri
from sklearn.kernel_ridge import KernelRidge

from poseseek._progress import Progress
from poseseek.classify.inputs import Floats

Indices = NDArray[np.intp]
FeaturesOf = Callable[[Indices], Floats]

_PENALTY = 0.2
_CONSTANT = 0.1  # in the Gram matrix, for an intercept: a fold's mean is not 0
_FOLDS = 5
_BATCH = 512
MOST_HELD_OUT = 4000
# How much a clip's difference from its mirror image counts. The first stands unless another wins.
_ASYMMETRIES = (0.3, 0.05, 1.0)


class Regression(NamedTuple):
    weights: Floats  # (classes, features)
    intercepts: Floats
    held_out: Indices  # clips that were also scored by a fit without them
    scores: Floats  # those scores


def held_out_order(targets: Indices, rng: np.random.Generator) -> Indices:
    """The clips in a random order that spreads each class evenly, so that any run is stratified."""
    order = rng.permutation(len(targets))
    order = order[np.argsort(targets[order], kind="stable")]
    counts = np.bincount(targets)
    ranks = np.arange(len(order)) - np.repeat(np.cumsum(counts) - counts, counts)
    return order[np.argsort((ranks + rng.random(len(order))) / np.repeat(counts, counts))]


def solve(gram: Floats, right: Floats, penalty: float = _PENALTY) -> Floats:
    """(gram + penalty I)^-1 right."""
    return np.asarray(KernelRidge(alpha=penalty, kernel="precomputed").fit(gram, right).dual_coef_)


def out_of_fold(gram: Floats, wanted: Floats, held: Indices, penalty: float = _PENALTY) -> Floats:
    """Cross-validated predictions for the rows `held`, with folds that are runs of them.

    One factorisation serves every fold: for H = (gram + penalty I)^-1, a fit without the rows f
    misses them by H[f, f]^-1 (H wanted)[f].
    """
    system = gram.copy()
    system.flat[:: len(gram) + 1] += penalty
    factor = cholesky(system.T, lower=True, overwrite_a=True, check_finite=False)
    root = strtri(factor, lower=True, overwrite_c=True)[0].T  # H = root root'
    duals = root @ (root.T @ wanted)
    predicted = []
    for fold in np.array_split(held, min(_FOLDS, len(held))):
        rows = root[fold]
        predicted.append(wanted[fold] - np.linalg.solve(rows @ rows.T, duals[fold]))
    return np.concatenate(predicted)


def _soft_accuracy(scores: Floats, targets: Indices) -> float:
    """Accuracy in which near ties count in part, which makes it steadier on few clips."""
    rows, others = np.arange(len(targets)), scores.copy()
    others[rows, targets] = -np.inf
    return float(np.tanh(10 * (scores[rows, targets] - others.max(axis=1))).mean())


def fit_by_clips(
    features: Floats, wanted: Floats, mirrored: bool, rng: np.random.Generator, progress: Progress
) -> Regression:
    """Solve in the dual, with every clip's features in memory.

    If `mirrored`, the features' second half is the part that a mirror negates.
    """
    targets = wanted.argmax(axis=1)
    progress(0)
    grams = [part @ part.T for part in np.split(features, 1 + mirrored, axis=1)]
    grams[0] += _CONSTANT
    held = held_out_order(targets, rng)
    held = held[np.bincount(targets)[targets[held]] > 1]

    def gram_for(asymmetry: float) -> Floats:
        return grams[0] + asymmetry * grams[1] if mirrored else grams[0]

    choices = _ASYMMETRIES if mirrored else (1.0,)
    asymmetry, scores, best = choices[0], wanted[:0], -np.inf
    for number, choice in enumerate(choices if len(held) else ()):
        progress(0.5 + 0.5 * number / len(choices))
        trial = out_of_fold(gram_for(choice), wanted, held)
        if (quality := _soft_accuracy(trial, targets[held])) > best:
            asymmetry, scores, best = choice, trial, quality
    dual = solve(gram_for(asymmetry), wanted)
    weights = dual.T @ features
    weights[:, features.shape[1] // (1 + mirrored) :] *= asymmetry
    return Regression(weights, _CONSTANT * dual.sum(axis=0), held, scores)


def fit_by_features(
    features_of: FeaturesOf, wanted: Floats, rng: np.random.Generator, progress: Progress
) -> Regression:
    """Solve the normal equations, summed a batch at a time: memory is the same for any count."""
    count, width = len(wanted), features_of(np.arange(1)).shape[1]
    products = np.zeros((width, width), np.float32, order="F")  # only the upper triangle is used
    np.fill_diagonal(products, _PENALTY)
    right = np.zeros((width, wanted.shape[1]), np.float32)

    def add_and_solve(clips: Indices, done: int) -> Floats:
        for start in range(0, len(clips), _BATCH):
            progress((done + start) / count)
            batch = clips[start : start + _BATCH]
            features = features_of(batch)
            ssyrk(1, features.T, beta=1, c=products, overwrite_c=True)
            right[:] += features.T @ wanted[batch]
        # scikit-learn's solver would hold three more copies of this gigabyte.
        factor = cho_factor(products, check_finite=False)
        return np.asarray(cho_solve(factor, right, check_finite=False))

    held, rest = np.split(
        held_out_order(wanted.argmax(axis=1), rng), [min(MOST_HELD_OUT, count // 4)]
    )
    early = add_and_solve(rest, 0)
    batches = np.array_split(held, len(held) // _BATCH + 1)
    scores = np.concatenate([features_of(batch) @ early for batch in batches])
    weights = np.ascontiguousarray(add_and_solve(held, len(rest)).T)
    return Regression(weights, np.zeros(len(weights), np.float32), held, scores)
