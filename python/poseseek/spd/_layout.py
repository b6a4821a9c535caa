"""Stacks of square matrices, and symmetric ones as vectors of the same norm."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from poseseek._checks import FloatArray, float_array


def matrices(value: ArrayLike, name: str) -> FloatArray:
    array = float_array(value, name)
    shape = array.shape
    if len(shape) < 2 or shape[-1] != shape[-2]:
        raise ValueError(f"{name} must hold square matrices, of shape (..., n, n), got {shape}")
    return array


@lru_cache(maxsize=8)
def triangle(n: int) -> tuple[NDArray[np.intp], NDArray[np.intp], FloatArray]:
    """Tables between an (n, n) matrix and its `upper` vector.

    They are each vector entry's index in the flattened matrix, each matrix entry's index in the
    vector, and each vector entry's factor (1 or √2).
    """
    rows, columns = np.triu_indices(n)
    entries = np.empty((n, n), np.intp)
    entries[rows, columns] = entries[columns, rows] = np.arange(len(rows))
    return rows * n + columns, entries, np.where(rows == columns, 1.0, math.sqrt(2))


def order_of(length: int) -> int:
    """The n of the (n, n) matrices whose `upper` vectors have this length."""
    n = math.isqrt(2 * length)
    if n * (n + 1) != 2 * length:
        raise ValueError(f"the vectors must have n(n + 1)/2 entries for some n, got {length}")
    return n


def upper(X: ArrayLike) -> FloatArray:
    """The upper triangles of (..., n, n) matrices, row by row, off-diagonal entries times √2."""
    X = matrices(X, "X")
    n = X.shape[-1]
    places, _, weights = triangle(n)
    vectors: FloatArray = X.reshape(*X.shape[:-2], n * n).take(places, axis=-1)
    vectors *= weights.astype(X.dtype)
    return vectors


def unupper(T: ArrayLike) -> FloatArray:
    """The symmetric matrices whose `upper` is T, of shape (..., n(n + 1)/2)."""
    T = float_array(T, "T")
    if T.ndim == 0:
        raise ValueError("T must hold vectors, of shape (..., n(n + 1)/2), got a scalar")
    _, entries, weights = triangle(order_of(T.shape[-1]))
    result: FloatArray = (T / weights.astype(T.dtype)).take(entries, axis=-1)
    return result
