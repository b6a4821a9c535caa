"""Distances and tangent spaces, with pyRiemann's names and argument order."""

import numpy as np
from numpy.typing import ArrayLike

from poseseek._checks import FloatArray, one_of
from poseseek.spd import _codes as codes
from poseseek.spd._engine import apply, flatten, function, transform
from poseseek.spd._layout import matrices, unupper

_METRICS = ("riemann", "logeuclid")
LOG, EXP = function("logm"), function("expm")
SQRT, INVSQRT = function("sqrtm"), function("invsqrtm")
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


def log_vectors(a: FloatArray, name: str, threads: int | None) -> FloatArray:
    vectors: FloatArray = transform(a, LOG, codes.VECTOR, threads, name=name)[0]
    return vectors.reshape(a.shape[:-2] + vectors.shape[1:])


def whitened_log(
    a: FloatArray, whiteners: FloatArray, wanted: int, name: str, threads: int | None
) -> FloatArray:
    """log(W a W) with the batch axes broadcast, as vectors or as their squared norms."""
    shape = np.broadcast_shapes(a.shape, whiteners.shape)
    shared = whiteners.size == shape[-1] ** 2 > 0
    result: FloatArray = transform(
        np.broadcast_to(a, shape),
        LOG,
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
    """The affine-invariant distance ‖log(B^(−1/2) A B^(−1/2))‖. Batch axes broadcast.

    Example:
        >>> round(float(distance_riemann(np.diag([np.e, 1]), np.eye(2))), 6)
        1.0
    """
    A, B = _pair(A, B, ("A", "B"))
    names = "AB"
    if A.size < B.size:
        A, B, names = B, A, "BA"
    whiteners = apply(B, INVSQRT, threads, names[1])
    squares = whitened_log(A, whiteners, codes.NORMS, names[0], threads)[()]
    return squares if squared else np.sqrt(squares)


def distance_logeuclid(
    A: ArrayLike, B: ArrayLike, squared: bool = False, *, threads: int | None = None
) -> FloatArray:
    """The log-Euclidean distance ‖log A − log B‖. Batch axes broadcast."""
    A, B = _pair(A, B, ("A", "B"))
    difference = log_vectors(A, "A", threads) - log_vectors(B, "B", threads)
    squares: FloatArray = np.einsum("...k,...k", difference, difference)
    return squares if squared else np.sqrt(squares)


def _squared_euclidean(x: FloatArray, y: FloatArray) -> FloatArray:
    """The squared distances between the rows of x and of y.

    One matrix product gives them all. It loses precision for close pairs, which are computed again
    from their differences.
    """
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
    """The (len(X), len(Y)) distances between two stacks of matrices, or within X.

    Example:
        >>> pairwise_distance([np.eye(2), np.diag([np.e, 1])]).round(6).tolist()
        [[0.0, 1.0], [1.0, 0.0]]
    """
    x, y = _pair(X, X if Y is None else Y, ("X", "Y"), broadcast=False)
    if x.ndim != 3 or y.ndim != 3:
        raise ValueError(f"X and Y must have shape (count, n, n), got {x.shape} and {y.shape}")
    if one_of(metric, "metric", _METRICS) == "logeuclid":
        logs = log_vectors(x, "X", threads)
        squares = _squared_euclidean(logs, logs if Y is None else log_vectors(y, "Y", threads))
    elif len(x) == 0 or len(y) == 0:
        squares = np.zeros((len(x), len(y)), x.dtype)
    else:
        # SIMD lanes run along the stack that is whitened, so that should be the longer one.
        swap = len(x) > len(y)
        few, many, names = (y, x, "YX") if swap else (x, y, "XX" if Y is None else "XY")
        squares = transform(
            many,
            LOG,
            codes.NORMS,
            threads,
            name=names[1],
            whiteners=apply(few, INVSQRT, threads, names[0]),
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
    """upper(log(Cref^(−1/2) X Cref^(−1/2))): (..., n, n) to (..., n(n + 1)/2).

    Example:
        >>> abs(tangent_space(np.diag([np.e, 1]), np.eye(2))).round(6).tolist()
        [1.0, 0.0, 0.0]
    """
    one_of(metric, "metric", ("riemann",))
    X, Cref = _pair(X, Cref, ("X", "Cref"))
    return whitened_log(X, apply(Cref, INVSQRT, threads, "Cref"), codes.VECTOR, "X", threads)


def untangent_space(
    T: ArrayLike, Cref: ArrayLike, *, metric: str = "riemann", threads: int | None = None
) -> FloatArray:
    """The matrices whose `tangent_space` at Cref is T."""
    one_of(metric, "metric", ("riemann",))
    tangent, Cref = _pair(unupper(T), Cref, ("unupper(T)", "Cref"))
    root = apply(Cref, SQRT, threads, "Cref")
    point = root @ apply(tangent, EXP, threads, "unupper(T)") @ root
    return point / 2 + point.swapaxes(-1, -2) / 2
