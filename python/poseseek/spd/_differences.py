"""Divided differences of any order, from which a spectral function's derivatives are made.

f[x] is f(x), and f[x₀, …, xₖ] is (f[x₁, …, xₖ] − f[x₀, …, xₖ₋₁]) / (xₖ − x₀). The order of the
points does not matter, so only rising choices of eigenvalues are stored.
"""

import math
from functools import lru_cache
from itertools import pairwise, permutations

import numpy as np
from numpy.typing import NDArray

from poseseek._checks import FloatArray
from poseseek.spd import _codes as codes

Doubles = NDArray[np.float64]

_MOST_ENTRIES = 1 << 26
_ENTRIES_AT_ONCE = 1 << 18
# For points closer than this, the quotient loses precision and a Taylor series is used instead.
# At that spacing, this many terms make its error smaller than rounding error.
_CLOSE = 0.02
_TAYLOR_TERMS = 9


@lru_cache(maxsize=16)
def _choices(n: int, order: int) -> tuple[NDArray[np.intp], NDArray[np.int32]]:
    """The rising choices `(order + 1, count)` of indices, and any choice's place among them."""
    rising = np.ones((n,) * (order + 1), bool)
    for earlier, later in pairwise(np.indices(rising.shape, sparse=True)):
        rising &= earlier <= later
    choices, places = np.array(np.nonzero(rising)), np.empty(rising.shape, np.int32)
    for shuffled in permutations(choices):
        places[shuffled] = np.arange(choices.shape[1])
    return choices, places


def _by_taylor(function: codes.Function, points: Doubles) -> Doubles:
    """For close points `(order + 1, count)`, from the series about their middle.

    The divided difference of the power order + j is the sum of all products of j offsets.
    """
    kind, order = function[0], len(points) - 1
    middle = points[0] / 2 + points[-1] / 2
    offsets, degrees = points - middle, range(order, order + _TAYLOR_TERMS)
    if kind == codes.EXP:
        scale, coefficients = np.exp(middle), [1 / math.factorial(m) for m in degrees]
    else:
        offsets /= np.where(middle == 0, 1, middle)
        if kind == codes.LOG:
            scale, coefficients = middle**-order, [(-1) ** (m - 1) / m for m in degrees]
        else:
            power = codes.power_of(function)
            coefficients = [math.prod((power - i) / (i + 1) for i in range(m)) for m in degrees]
            scale = middle ** (power - order if coefficients[0] else 0)
    products = np.zeros((_TAYLOR_TERMS, len(middle)))
    products[0] = 1
    for offset in offsets:
        for degree in range(1, _TAYLOR_TERMS):
            products[degree] += offset * products[degree - 1]
    return np.asarray(scale * (np.array(coefficients) @ products))


def _table(function: codes.Function, values: Doubles, order: int) -> Doubles:
    kind, floor, _ = function
    power, floored = codes.power_of(function), np.maximum(values, floor)
    table = (
        np.log(floored)
        if kind == codes.LOG
        else np.exp(floored)
        if kind == codes.EXP
        else floored**power
    )
    for step in range(1, order + 1):
        choices, places = _choices(values.shape[1], step)[0], _choices(values.shape[1], step - 1)[1]
        least, greatest = values[:, choices[0]], values[:, choices[-1]]
        table = table[:, places[tuple(choices[1:])]] - table[:, places[tuple(choices[:-1])]]
        table /= greatest - least
        reach = _CLOSE if kind == codes.EXP else _CLOSE / max(1, abs(power)) * np.abs(least)
        rows, columns = np.nonzero((greatest - least <= reach) & (least > floor))
        table[rows, columns] = _by_taylor(function, values[rows, choices[:, columns]])
        table[greatest <= floor] = 0
    return np.asarray(table)


def divided_differences(
    function: codes.Function, values: FloatArray, order: int
) -> tuple[FloatArray, NDArray[np.int32]]:
    """(table, places) for rising eigenvalues (..., n). See `Spectral.divided_differences`."""
    n, floor = values.shape[-1], function[1]
    if n ** (order + 1) > _MOST_ENTRIES:
        raise ValueError(
            f"derivatives of order {order} take matrices of up to "
            f"{int(_MOST_ENTRIES ** (1 / (order + 1)))} rows, got {n}"
        )
    flat = values.reshape(math.prod(values.shape[:-1]), n).astype(np.float64)
    error = 2 * np.finfo(values.dtype).eps * np.abs(flat).max(axis=1, keepdims=True, initial=0)
    if floor > 0:
        # An earlier ReEig leaves eigenvalues on this floor. Rounding must not split them across it.
        flat[np.abs(flat - floor) <= np.minimum(4 * n * error, floor / 100)] = floor
    elif codes.is_root(function):
        flat[flat <= error] = 0  # as in the kernels: a root would magnify rounding error
    choices, places = _choices(n, order)
    table = np.empty((len(flat), choices.shape[1]), values.dtype)
    step = 1 + _ENTRIES_AT_ONCE // max(1, table.shape[1])
    with np.errstate(all="ignore"):
        for start in range(0, len(flat), step):
            table[start : start + step] = _table(function, flat[start : start + step], order)
    failed = ~np.isfinite(table).all(axis=1)
    if failed.any():
        raise np.linalg.LinAlgError(
            f"a matrix has no finite derivative of order {order} in {values.dtype}: its least "
            f"eigenvalue is {flat[failed][0, 0]:.3g}. Put a floor under the eigenvalues with eps="
        )
    return table.reshape(values.shape[:-1] + table.shape[1:]), places
