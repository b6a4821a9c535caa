"""Means of positive definite matrices, with pyRiemann's names and argument order."""

import numpy as np
from numpy.typing import ArrayLike

from poseseek._checks import FloatArray, float_array, non_negative_number, whole_number
from poseseek._warn import warn
from poseseek.spd import _codes as codes
from poseseek.spd._engine import apply
from poseseek.spd._geometry import EXP, INVSQRT, SQRT, log_vectors, whitened_log
from poseseek.spd._layout import matrices, unupper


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
    return apply(unupper(weights @ log_vectors(X, "X", threads)), EXP, threads)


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

    Example:
        >>> mean_riemann([np.eye(2), 4 * np.eye(2)]).diagonal().round(6).tolist()
        [2.0, 2.0]
    """
    X, weights = _weighted_stack(X, sample_weight)
    maxiter = whole_number(maxiter, "maxiter", 1)
    tol = non_negative_number(tol, "tol")
    if init is not None:
        init = matrices(init, "init").astype(X.dtype, copy=False)
        if init.shape != X.shape[-2:]:
            raise ValueError(f"init must have shape {X.shape[-2:]}, got {init.shape}")
    means = np.empty(X.shape[:-3] + X.shape[-2:], X.dtype)
    for index in np.ndindex(X.shape[:-3]):
        means[index], converged = _descend(X[index], weights, init, tol, maxiter, threads)
        if not converged:
            warn(f"Convergence not reached in {maxiter} steps")
    return means


def _descend(
    X: FloatArray,
    weights: FloatArray,
    init: FloatArray | None,
    tol: float,
    maxiter: int,
    threads: int | None,
) -> tuple[FloatArray, bool]:
    """Gradient descent with Barzilai-Borwein step sizes. Returns the mean and whether it converged.

    The mean is kept as F Fᵀ, and each step updates F. That amounts to parallel transport, so the
    gradients of successive steps are in the same coordinates and can be subtracted directly.
    """
    try:
        start = np.einsum("k,kij->ij", weights, X) if init is None else init
        whitener = apply(start, INVSQRT, threads, "mean(X)" if init is None else "init")
    except ValueError:
        log_vectors(X, "X", threads)  # names the matrix at fault, if there is one
        raise
    factor = apply(start, SQRT, threads)
    rate, previous, previous_norm = 1.0, None, np.inf
    noise = np.sqrt(np.finfo(X.dtype).eps) * X.shape[-1]
    converged = False
    for _ in range(maxiter):
        gradient = weights @ whitened_log(X, whitener, codes.VECTOR, "X", threads)
        norm = float(np.linalg.norm(gradient))
        if previous is not None:
            # The Hessian is at least the identity, so a longer step than 1 is never right.
            change = previous - gradient
            curvature = float(previous @ change)
            rate = (
                min(1.0, rate * curvature / float(change @ change)) if curvature > 0 else rate / 2
            )
        half_step = unupper(gradient) * (rate / 2)
        forth, back = apply(np.stack([half_step, -half_step]), EXP, threads)
        factor, whitener = factor @ forth, back @ whitener
        converged = norm <= tol or previous_norm <= norm <= noise
        if converged:
            break
        previous, previous_norm = gradient, norm
    mean = factor @ factor.T
    return mean / 2 + mean.T / 2, converged
