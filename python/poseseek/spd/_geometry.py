"""Distances, means and tangent spaces, with pyRiemann's names and argument order."""

import warnings

import numpy as np
from numpy.typing import ArrayLike

from poseseek._checks import FloatArray, float_array, one_of, whole_number
from poseseek.spd import _codes as codes
from poseseek.spd._engine import apply, flatten, function, matrices, transform
from poseseek.spd._layout import unupper

_METRICS = ("riemann", "logeuclid")
_LOG, _EXP = function("logm"), function("expm")
_SQRT, _INVSQRT = function("sqrtm"), function("invsqrtm")
_BLOCK_VALUES = 1 << 17  # the differences held at once by log-Euclidean pairwise distances


def _pair(
    a: ArrayLike, b: ArrayLike, names: tuple[str, str], *, broadcast: bool = True
) -> tuple[FloatArray, FloatArray]:
    a, b = matrices(a, names[0]), matrices(b, names[1])
    batches = zip(a.shape[-3::-1], b.shape[-3::-1], strict=False)
    clash = broadcast and any(i != j and 1 not in (i, j) for i, j in batches)
    if clash or a.shape[-1] != b.shape[-1]:
        raise ValueError(f"{names[0]} and {names[1]} do not match: shapes {a.shape} and {b.shape}")
    dtype = np.promote_types(a.dtype, b.dtype)
    return a.astype(dtype, copy=False), b.astype(dtype, copy=False)


def _log_vectors(a: FloatArray, name: str, threads: int | None) -> FloatArray:
    vectors: FloatArray = transform(a, _LOG, codes.VECTOR, threads, name=name)[0]
    return vectors.reshape(a.shape[:-2] + vectors.shape[1:])


def _whitened_log(
    a: FloatArray, whiteners: FloatArray, wanted: int, name: str, threads: int | None
) -> FloatArray:
    """log(W a W) with the batch axes broadcast, as vectors or as their squared norms."""
    shape = np.broadcast_shapes(a.shape, whiteners.shape)
    shared = whiteners.size == shape[-1] ** 2 > 0
    result: FloatArray = transform(
        np.broadcast_to(a, shape),
        _LOG,
        wanted,
        threads,
        name=name,
        whiteners=flatten(whiteners if shared else np.broadcast_to(whiteners, shape)),
        pairing=codes.CROSSED if shared else codes.MATCHED,
    )[0]
    return result.reshape(shape[:-2] + result.shape[1:])


def distance_riemann(
    A: ArrayLike, B: ArrayLike, squared: bool = False, *, threads: int | None = None
) -> FloatArray:
    """The affine-invariant distance ‖log(B^(−1/2) A B^(−1/2))‖. Batch axes broadcast."""
    A, B = _pair(A, B, ("A", "B"))
    names = "AB"
    if A.size < B.size:
        A, B, names = B, A, "BA"
    whiteners = apply(B, _INVSQRT, threads, names[1])
    squares = _whitened_log(A, whiteners, codes.NORMS, names[0], threads)[()]
    return squares if squared else np.sqrt(squares)


def distance_logeuclid(
    A: ArrayLike, B: ArrayLike, squared: bool = False, *, threads: int | None = None
) -> FloatArray:
    """The log-Euclidean distance ‖log A − log B‖. Batch axes broadcast."""
    A, B = _pair(A, B, ("A", "B"))
    difference = _log_vectors(A, "A", threads) - _log_vectors(B, "B", threads)
    squares: FloatArray = np.einsum("...k,...k", difference, difference)
    return squares if squared else np.sqrt(squares)


def _squared_euclidean(x: FloatArray, y: FloatArray) -> FloatArray:
    """By one matrix product, and directly for the close pairs, where that product cancels."""
    centre = x.mean(axis=0) if len(x) else 0
    x, y = x - centre, y - centre
    sizes = np.square(x).sum(axis=1)[:, None] + np.square(y).sum(axis=1)
    squares: FloatArray = sizes - 2 * (x @ y.T)
    rows, columns = np.nonzero(squares < sizes / 64)
    block = _BLOCK_VALUES // max(x.shape[1], 1) + 1
    for first in range(0, len(rows), block):
        i, j = rows[first : first + block], columns[first : first + block]
        squares[i, j] = np.square(x[i] - y[j]).sum(axis=1)
    return squares


def pairwise_distance(
    X: ArrayLike,
    Y: ArrayLike | None = None,
    metric: str = "riemann",
    squared: bool = False,
    *,
    threads: int | None = None,
) -> FloatArray:
    """The (len(X), len(Y)) distances between two stacks of matrices, or within X."""
    x, y = _pair(X, X if Y is None else Y, ("X", "Y"), broadcast=False)
    if x.ndim != 3 or y.ndim != 3:
        raise ValueError(f"X and Y must have shape (count, n, n), got {x.shape} and {y.shape}")
    if one_of(metric, "metric", _METRICS) == "logeuclid":
        logs = _log_vectors(x, "X", threads)
        squares = _squared_euclidean(logs, logs if Y is None else _log_vectors(y, "Y", threads))
    elif len(x) == 0 or len(y) == 0:
        squares = np.zeros((len(x), len(y)), x.dtype)
    else:
        # The longer stack fills the lanes.
        swap = len(x) > len(y)
        few, many, names = (y, x, "YX") if swap else (x, y, "XX" if Y is None else "XY")
        squares = transform(
            many,
            _LOG,
            codes.NORMS,
            threads,
            name=names[1],
            whiteners=apply(few, _INVSQRT, threads, names[0]),
            pairing=codes.CROSSED_UPPER if Y is None else codes.CROSSED,
        )[0].reshape(len(few), len(many))
        squares = np.ascontiguousarray(squares.T) if swap else squares
    if Y is None:
        squares = np.triu(squares, 1)
        squares = squares + squares.T
    return squares if squared else np.sqrt(squares)


def tangent_space(
    X: ArrayLike, Cref: ArrayLike, *, metric: str = "riemann", threads: int | None = None
) -> FloatArray:
    """upper(log(Cref^(−1/2) X Cref^(−1/2))): (..., n, n) to (..., n(n + 1)/2)."""
    one_of(metric, "metric", ("riemann",))
    X, Cref = _pair(X, Cref, ("X", "Cref"))
    return _whitened_log(X, apply(Cref, _INVSQRT, threads, "Cref"), codes.VECTOR, "X", threads)


def _exp_map(tangent: FloatArray, root: FloatArray, threads: int | None) -> FloatArray:
    point = root @ apply(tangent, _EXP, threads, "T") @ root
    return point / 2 + point.swapaxes(-1, -2) / 2


def untangent_space(
    T: ArrayLike, Cref: ArrayLike, *, metric: str = "riemann", threads: int | None = None
) -> FloatArray:
    """The matrices whose `tangent_space` at Cref is T."""
    one_of(metric, "metric", ("riemann",))
    tangent, Cref = _pair(unupper(T), Cref, ("unupper(T)", "Cref"))
    return _exp_map(tangent, apply(Cref, _SQRT, threads, "Cref"), threads)


def _weighted_stack(X: ArrayLike, sample_weight: ArrayLike | None) -> tuple[FloatArray, FloatArray]:
    X = matrices(X, "X")
    if X.ndim < 3 or X.shape[-3] == 0:
        raise ValueError(f"X must have shape (..., count, n, n) with count >= 1, got {X.shape}")
    count = X.shape[-3]
    if sample_weight is None:
        return X, np.full(count, 1 / count, X.dtype)
    weights = float_array(sample_weight, "sample_weight")
    if weights.shape != (count,):
        raise ValueError(f"sample_weight must have shape ({count},), got {weights.shape}")
    if not (weights.min() >= 0 and 0 < weights.sum() < np.inf):
        raise ValueError("sample_weight must be finite, not negative and not all zero")
    return X, (weights / weights.sum(dtype=np.float64)).astype(X.dtype)


def mean_logeuclid(
    X: ArrayLike, sample_weight: ArrayLike | None = None, *, threads: int | None = None
) -> FloatArray:
    """exp(Σ wᵢ log Xᵢ): (..., count, n, n) to (..., n, n)."""
    X, weights = _weighted_stack(X, sample_weight)
    return apply(unupper(weights @ _log_vectors(X, "X", threads)), _EXP, threads)


def mean_riemann(
    X: ArrayLike,
    *,
    tol: float = 1e-8,
    maxiter: int = 50,
    init: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    threads: int | None = None,
) -> FloatArray:
    """The least-squares centre under the Riemannian distance: (..., count, n, n) to (..., n, n).

    Gradient descent from `init` or the arithmetic mean, until the gradient's norm is at most `tol`
    or is lost in rounding error. Warns if `maxiter` steps do not get there.
    """
    X, weights = _weighted_stack(X, sample_weight)
    maxiter = whole_number(maxiter, "maxiter", 1)
    if init is not None:
        init = matrices(init, "init").astype(X.dtype, copy=False)
        if init.shape != X.shape[-2:]:
            raise ValueError(f"init must have shape {X.shape[-2:]}, got {init.shape}")
    means = np.empty(X.shape[:-3] + X.shape[-2:], X.dtype)
    for index in np.ndindex(X.shape[:-3]):
        means[index], converged = _descend(X[index], weights, init, tol, maxiter, threads)
        if not converged:
            warnings.warn(f"Convergence not reached in {maxiter} steps", stacklevel=2)
    return means


def _descend(
    X: FloatArray,
    weights: FloatArray,
    init: FloatArray | None,
    tol: float,
    maxiter: int,
    threads: int | None,
) -> tuple[FloatArray, bool]:
    """Barzilai-Borwein steps. The mean is F Fᵀ, and moving F along with it carries the frame in
    parallel, so that successive gradients can be compared as they are."""
    try:
        start = np.einsum("k,kij->ij", weights, X) if init is None else init
        whitener = apply(start, _INVSQRT, threads, "mean(X)" if init is None else "init")
    except ValueError:
        _log_vectors(X, "X", threads)  # names the matrix at fault, if there is one
        raise
    factor = apply(start, _SQRT, threads)
    rate, previous, previous_norm = 1.0, None, np.inf
    noise = np.sqrt(np.finfo(X.dtype).eps) * X.shape[-1]
    converged = False
    for _ in range(maxiter):
        gradient = weights @ _whitened_log(X, whitener, codes.VECTOR, "X", threads)
        norm = float(np.linalg.norm(gradient))
        if previous is not None:
            # The Hessian is at least the identity, so a longer step than 1 is never right.
            change = previous - gradient
            curvature = float(previous @ change)
            rate = (
                min(1.0, rate * curvature / float(change @ change)) if curvature > 0 else rate / 2
            )
        half_step = unupper(gradient) * (rate / 2)
        forth, back = apply(np.stack([half_step, -half_step]), _EXP, threads)
        factor, whitener = factor @ forth, back @ whitener
        converged = norm <= max(tol, 0) or previous_norm <= norm <= noise
        if converged:
            break
        previous, previous_norm = gradient, norm
    mean = factor @ factor.T
    return mean / 2 + mean.T / 2, converged
